"""Try chosen panels on held-out samples of the same study, at any panel size."""

from functools import cached_property

import numpy as np

from ..calling.election import Readings
from ..calling.weights import Ridge, support
from ..data.classes import Classes
from ..predictors.predictor import Election
from ..scoring.blocks import DenseBlock
from ..scoring.curves import EXACT_CENTRES, Curves, log_heights
from ..scoring.study import Study
from ..scoring.widths import Width


def gene_widths(values: np.ndarray, classes: Classes, width: Width) -> np.ndarray:
    """Widths in the data's units; the rows of `values` are `classes.rows`."""
    block = DenseBlock(values.copy(), classes, exact=True)
    return width.relative(block) * np.where(block.span > 0, block.span, 1)


def fit_curves(values: np.ndarray, classes: Classes, width: Width) -> list[Curves]:
    pairs = zip(values.T, gene_widths(values, classes, width), strict=True)
    return [Curves.fit(column, classes.codes, len(classes.labels), h) for column, h in pairs]


class Trial:
    """What predictors of these genes would say, without the records that saving them needs."""

    def __init__(
        self, study: Study, width: Width, panels: list[np.ndarray], rows: np.ndarray
    ) -> None:
        self.classes, self.width = study.classes, width
        genes = np.unique(np.concatenate(panels))
        self.panels = [np.searchsorted(genes, panel) for panel in panels]
        self.training = study.as_predicted(self.classes.rows, genes)
        self.readings = self._read(study.as_predicted(rows, genes))

    @cached_property
    def left_out(self) -> Readings:
        sampled = self.classes.sampled
        return self._read(self.training[np.isin(self.classes.rows, sampled.rows)], sampled.codes)

    @cached_property
    def ridge(self) -> Ridge:
        return Ridge(self.left_out, self.classes.sampled.codes)

    def results(
        self, size: int, election: Election, readings: Readings | None = None
    ) -> np.ndarray:
        """samples x classes; the highest wins."""
        readings = readings or self.readings
        panels = [panel[:size] for panel in self.panels]
        if election == "weighted":
            return readings.weighted(self.ridge.weights(np.unique(np.concatenate(panels))))
        return support([readings.tally(panel, code) for code, panel in enumerate(panels)])

    def _read(self, values: np.ndarray, leave_out: np.ndarray | None = None) -> Readings:
        codes, n_classes = self.classes.codes, len(self.classes.labels)
        if len(codes) > EXACT_CENTRES:
            return Readings.of(self._curves, values, leave_out)
        # All genes at once. A gap becomes a centre of no weight on top of a real one.
        known = np.isfinite(self.training.T)
        lowest = np.fmin.reduce(self.training, axis=0)[:, None]
        present = np.isfinite(values.T)
        heights = log_heights(
            np.where(present, values.T, lowest),
            np.where(known, self.training.T, lowest),
            np.eye(n_classes)[codes] * known[:, :, None],
            self._widths,
            None if leave_out is None else np.broadcast_to(leave_out, present.shape),
        )
        return Readings.from_heights(heights, present)

    @cached_property
    def _widths(self) -> np.ndarray:
        return gene_widths(self.training, self.classes, self.width)

    @cached_property
    def _curves(self) -> list[Curves]:
        return fit_curves(self.training, self.classes, self.width)
