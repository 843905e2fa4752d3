"""Whether a sample resembles the class that won it, on all the shared genes."""

from dataclasses import dataclass

import numpy as np

from ..data.expression import as_run
from ..data.moments import row_correlations
from ..predictors.record import ENOUGH_FOR_PROFILE
from .align import Alignment, Placed
from .cohort import MIXED, VAGUE
from .evidence import bends

_GENES_PER_AXIS = 10  # with fewer, taking the axes out would leave too little
_BLUR = 2.0  # standard errors
_WHOLE_GAP = 0.2  # a correlation this far under the cohort's usual one leaves no likeness
_USUAL = 0.75  # the quantile that stands for a usual member, since many may be of unknown classes


@dataclass(frozen=True, eq=False)
class _Directions:
    unit: np.ndarray  # genes
    ordinary: np.ndarray  # genes x axes, orthonormal: how members of one class differ anyway
    classes: np.ndarray  # genes x classes, of length 1 and clear of those axes
    expected: np.ndarray  # classes: a usual member's cosine
    demanded: float  # the share of it that is sure to reach this platform


class Likeness:
    """1 for a class's usual member, 0 for no resemblance.

    It is the cosine with the class's direction, over the usual one. A cohort from another platform
    shows what is usual there, and adds a second sign: the correlation with the class's means.
    """

    def __init__(self, alignment: Alignment) -> None:
        self.alignment, self.genes = alignment, alignment.shared.genes
        self._directions: dict[float, _Directions] = {}
        self._usual: np.ndarray | None = None
        if cohort := alignment.cohort:
            platform, codes = cohort.platform, cohort.platform.winners
            # Where levels say nothing, only aligned values can be compared with the classes.
            # Nor do an assay's few genes average their offsets out, if the cohort can show them.
            shown = alignment.shared.is_assay and platform.structure > MIXED
            self._by_aligned = platform.vagueness > VAGUE or shown
            values = platform.apply(cohort.alone) if self._by_aligned else cohort.alone
            cosines, expected, _ = self._cosines(
                values, cohort.offsets * (not self._by_aligned), codes
            )
            signs = [cosines / expected, self._correlations(values, codes)]
            self._usual = np.quantile(signs, _USUAL, axis=1)

    def __call__(self, placed: Placed, codes: np.ndarray) -> np.ndarray:
        if self._usual is None or self.alignment.near_home:
            # On the training platform, offsets are no excuse for being unlike.
            offsets = placed.offsets * (not self.alignment.near_home)
            cosines, expected, demanded = self._cosines(placed.alone, offsets, codes)
            return np.where(placed.flat, 0, self._ratio(cosines, expected * demanded))
        moved = placed.offsets > 0
        values = placed.aligned if self._by_aligned else placed.alone
        offsets = placed.offsets * (not self._by_aligned)
        cosines, expected, demanded = self._cosines(values, offsets, codes)
        usual = np.maximum(self._usual[0], 0.01 if self._by_aligned else demanded)
        by_direction = self._ratio(cosines, expected * np.where(moved, usual, 1))
        by_means = 1 + (self._correlations(values, codes) - self._usual[1]) / _WHOLE_GAP
        return np.select([placed.flat, moved], [0, (by_direction + by_means) / 2], by_direction)

    def _ratio(self, cosines: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Pulled toward 1 where noise could hide the usual cosine, as for a class of two humps."""
        blur = (_BLUR * (1 - np.minimum(usual, 1) ** 2)) ** 2 / len(self.genes)
        return (cosines * usual + blur) / (usual**2 + blur)

    def _correlations(self, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        markers = self.alignment.markers
        return row_correlations(values[:, markers], self.genes.means[markers].T[codes])

    def _cosines(self, values: np.ndarray, offsets: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """3 x samples: the cosine, the expected one, and the share of it that is demanded."""
        found = np.zeros((3, len(codes)))
        for spread in np.unique(offsets).tolist():
            if spread not in self._directions:
                self._directions[spread] = self._fit(spread)
            rows, along = np.flatnonzero(offsets == spread), self._directions[spread]
            apart = np.subtract(values[as_run(rows)], self.genes.level)
            apart = np.clip(np.divide(apart, along.unit, out=apart), -20, 20, out=apart)
            own, length = (np.arange(len(rows)), codes[rows]), np.ones(len(rows))
            if np.isnan(squares := np.vecdot(apart, apart)).any():
                gaps = np.isnan(apart)
                apart[gaps], length = 0, (~gaps @ along.classes**2)[own]
                squares = np.vecdot(apart, apart)
            rest = squares - np.sum((apart @ along.ordinary) ** 2, axis=1)
            cosines = (apart @ along.classes)[own] / np.sqrt(np.maximum(rest * length, 1e-12))
            found[:2, rows], found[2, rows] = (cosines, along.expected[codes[rows]]), along.demanded
        return found

    def _fit(self, offsets: float) -> _Directions:
        genes, alignment = self.genes, self.alignment
        unit = np.hypot(genes.noise, offsets)
        axes = genes.axes[:, ::-1][:, : len(genes) // _GENES_PER_AXIS] / unit[:, None]
        noise = np.sum((genes.spread / unit) ** 2) - np.sum(axes**2)
        if offsets and len(genes) >= ENOUGH_FOR_PROFILE:
            axes = np.hstack([axes, bends(genes) / unit[:, None]])
        ordinary = np.linalg.qr(axes)[0]
        classes = genes.effects / unit[:, None]
        classes = classes - ordinary @ (ordinary.T @ classes)
        lengths = np.maximum(np.linalg.norm(classes, axis=0), 1e-12)
        rest = max(noise, 0) + np.sum((offsets / unit) ** 2)
        expected = (
            alignment.shared.training.rehearsal.likeness * lengths / np.sqrt(lengths**2 + rest)
        )
        demanded = (1 - alignment.strangeness(offsets)) ** 2
        return _Directions(unit, ordinary, classes / lengths, expected, max(demanded, 0.01))
