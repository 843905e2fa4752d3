"""What a chart of one gene's curves holds, whether for the screen or for print."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core import Predictor, Study, Width
from ...core.predictors.record import Training
from ...core.scoring.curves import Curves, fit_curves
from ...text.findings import units
from ...text.phrases import shorten
from .colors import filled

MOST_CHARTS = 12
_OWN_CALLS = "These curves are drawn from this table's own calls."
_CALIBRATED = "These curves are drawn from the calls in the calibrating batch."
_NO_CURVES = "Prediction draws curves for classes with several calls."


@dataclass(frozen=True, eq=False)
class Ticks:
    values: np.ndarray
    codes: np.ndarray  # -1 for a new sample
    name: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Drawing:
    title: str
    curves: Curves
    scored: int  # the class whose own area is shaded
    ticks: Ticks
    line: float = np.nan
    classes: Sequence[int] | None = None  # those that have a curve, where some have none
    named: tuple[int, ...] = ()  # classes that the legend must hold, besides the scored one
    span: tuple[float, ...] = ()  # values that the axis must hold, to match its neighbours'

    def outline(self, n_classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grid, some, second = self.curves.outline()
        heights = np.zeros((len(grid), n_classes))
        heights[:, slice(None) if self.classes is None else self.classes] = some
        return grid, heights, second


def drawing_of(
    predictor: Predictor,
    index: int,
    title: str = "{}",
    line: float = np.nan,
    new: Ticks | None = None,
    named: tuple[int, ...] = (),
) -> Drawing:
    """A saved gene with its training samples, and optionally new samples among them."""
    gene, training = predictor.genes[index], predictor.training
    if training.samples and gene.values is not None:
        known, classes = gene.values, training.samples.codes
        names = next(iter(training.samples.annotations.values()), None)
    else:
        known, classes, names = gene.curves.centres, gene.curves.codes, None

    def name(tick: int) -> str:
        if new and tick >= len(known):
            return new.name(tick - len(known))
        label = training.labels[classes[tick]]
        return f"{names[tick]} ({label})" if names else str(label)

    values = np.r_[known, new.values] if new else known
    codes = np.r_[classes, new.codes] if new else classes
    return Drawing(
        title.format(shorten(gene.name, 28)),
        gene.curves,
        predictor.code,
        Ticks(values, codes, name),
        line,
        named=named,
    )


def study_drawings(study: Study, width: Width, genes: np.ndarray, scored: int) -> list[Drawing]:
    """Curves fitted on the spot, so that they follow a dragged width."""
    classes, names = study.classes, next(iter(study.notes.samples.values()))
    values = study.data.values(classes.rows, genes)
    curves = fit_curves(values, classes, width)

    def name(tick: int) -> str:
        return f"{names[classes.rows[tick]]} ({classes.labels[classes.codes[tick]]})"

    return [
        Drawing(
            f"{shorten(study.genes.names[gene], 28)}, width {fitted.width:.3g}",
            fitted,
            scored,
            Ticks(column, classes.codes, name),
        )
        for gene, column, fitted in zip(genes, values.T, curves, strict=True)
    ]


def drawings_by_study(study: Study, width: Width, gene: int, scored: int) -> list[Drawing]:
    """One gene in each study that has it, on the common scale and with the common width."""
    assert study.studies
    (whole,) = study_drawings(study, width, np.array([gene]), scored)
    classes, ticks, drawings = study.classes, whole.ticks, []
    for code, name in enumerate(study.studies.names):
        own = (study.studies.codes[classes.rows] == code) & np.isfinite(ticks.values)
        if own.any():
            part = classes.subset(own).without_empty()
            (curves,) = fit_curves(ticks.values[own, None], part, Width(whole.curves.width))
            title = f"{shorten(study.genes.names[gene], 16)} in {shorten(name, 20)}"
            shown = replace(ticks, values=np.where(own, ticks.values, np.nan))
            present = np.unique(classes.codes[own]).tolist()
            drawings.append(Drawing(title, curves, scored, shown, classes=present))
    span = tuple(whole.curves.outline()[0][[0, -1]])
    return [replace(drawing, span=span) for drawing in drawings[:MOST_CHARTS]]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Drawings of one training, side by side."""

    drawings: Sequence[Drawing] = ()
    labels: Sequence[Any] = ()
    colors: Sequence[str] = ()
    units: str = ""
    note: str = ""
    source: str = ""  # of curves that are not a training's

    @classmethod
    def of(cls, training: Training, drawings: Sequence[Drawing], note: str = "") -> "Sheet":
        colors = filled(training.colors)
        if training.signature:
            if not (drawings := [one for one in drawings if len(one.curves.centres)]):
                return cls(note=_NO_CURVES)
            own = _CALIBRATED if training.calibration else _OWN_CALLS
            return cls(drawings, training.labels, colors, "Standardised expression", own, own)
        return cls(drawings, training.labels, colors, units(training.treatment), note)

    def of_classes(self, codes: list[int]) -> "Sheet":
        """For one drawing with a line. The class that is tallest there is shaded."""
        if not self.drawings or not self.drawings[0].curves.lengths[codes].any():
            return Sheet(note=_NO_CURVES)
        (drawing,) = self.drawings
        curves, kept = (
            drawing.curves.of_classes(codes),
            np.flatnonzero(np.isin(drawing.ticks.codes, codes)),
        )
        ticks = Ticks(
            drawing.ticks.values[kept],
            np.searchsorted(codes, drawing.ticks.codes[kept]),
            lambda tick: drawing.ticks.name(kept[tick]),
        )
        tallest = int(curves.log_heights(np.array([drawing.line])).argmax())
        drawing = replace(drawing, curves=curves, ticks=ticks, scored=tallest, named=())
        lacking = [
            f"{shorten(str(self.labels[code]), 18)} has too few calls for a curve."
            for code, length in zip(codes, curves.lengths, strict=True)
            if not length
        ]
        return Sheet(
            [drawing],
            [self.labels[c] for c in codes],
            [self.colors[c] for c in codes],
            self.units,
            "\n".join([self.source or "The pink line is this sample.", *lacking]),
        )
