"""The one chart of class curves, for one gene or several side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QRectF, QSize, Qt
from AnyQt.QtGui import QPainter, QPalette
from AnyQt.QtWidgets import QToolTip
from Orange.widgets.visualize.utils.plotutils import AxisItem, GraphicsView

from ...core import Predictor, Study, Width
from ...core.scoring.curves import Curves, fit_curves
from ...phrases import shorten
from .colors import PINK, filled, shade
from .markup import as_tip

MOST_CHARTS = 12
_MOST_IN_LEGEND = 14
_MOST_TICKS = 2_000
_LANE = 0.045  # of the tallest curve: the height of one class's row of ticks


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
    span: tuple[float, ...] = ()  # values that the axis must hold, to match its neighbours'

    def outline(self, n_classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        grid, some, second = self.curves.outline()
        heights = np.zeros((len(grid), n_classes))
        heights[:, slice(None) if self.classes is None else self.classes] = some
        return grid, heights, second


class CurvesItem(pg.GraphicsObject):
    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[tuple[Any, Any, Any]] = []  # path, pen, brush
        self.bounds = QRectF()
        self.drawing: Drawing | None = None

    def show_drawing(self, drawing: Drawing, colors: Sequence[str]) -> None:
        self.drawing = drawing
        grid, heights, second = drawing.outline(len(colors))
        # Heights are drawn relative to the tallest, so any units suit Qt's coordinates.
        heights, second = heights / heights.max(), second / heights.max()
        own = np.maximum(heights[:, drawing.scored], second)
        self.area = np.r_[grid, grid[::-1]], np.r_[own, second[::-1]]
        self.strokes = [
            (pg.arrayToQPath(*self.area), pg.mkPen(None), shade(colors[drawing.scored], 0.7))
        ]
        for code in sorted(range(len(colors)), key=lambda code: code == drawing.scored):
            pen = pg.mkPen(colors[code], width=2.4 if code == drawing.scored else 1.4)
            self.strokes.append((pg.arrayToQPath(grid, heights[:, code]), pen, Qt.NoBrush))

        ticks = drawing.ticks
        self.lane = min(_LANE, 0.35 / len(colors))
        for code in np.unique(ticks.codes):
            values = ticks.values[(ticks.codes == code) & np.isfinite(ticks.values)]
            values = values[:: len(values) * len(colors) // _MOST_TICKS + 1]
            top, bottom = self._lane_of(code)
            path = pg.arrayToQPath(
                np.repeat(values, 2), np.tile([top, bottom], len(values)), "pairs"
            )
            self.strokes.append((path, pg.mkPen(PINK if code < 0 else colors[code]), Qt.NoBrush))
        floor = self._lane_of(len(colors) - 1)[1] - 0.02
        if np.isfinite(drawing.line):
            line = pg.arrayToQPath(np.full(2, drawing.line), np.array([floor, 1.05]))
            self.strokes.append((line, pg.mkPen(PINK, width=2.5), Qt.NoBrush))
        shown = np.r_[grid[[0, -1]], ticks.values[ticks.codes < 0], drawing.line, drawing.span]
        low, high = np.nanmin(shown), np.nanmax(shown)
        self.prepareGeometryChange()
        self.bounds = QRectF(low, floor, high - low, 1.05 - floor).adjusted(
            (low - high) / 50, 0, (high - low) / 50, 0
        )
        self.update()

    def _lane_of(self, code: int) -> tuple[float, float]:
        """New samples stand on the axis, among the curves; each class has a row beneath it."""
        return (
            (0.15, 0) if code < 0 else (-0.02 - code * self.lane, -0.02 - (code + 0.9) * self.lane)
        )

    def names_at(self, x: float, y: float, reach: float) -> list[str]:
        if self.drawing is None or y > 0.15:
            return []
        ticks = self.drawing.ticks
        code = -1 if y > 0 else max(int((-0.02 - y) // self.lane), 0)
        near = np.flatnonzero((ticks.codes == code) & (np.abs(ticks.values - x) <= reach))
        names = [f"{ticks.name(tick)}: {ticks.values[tick]:.4g}" for tick in near[:8]]
        return [*names, f"and {len(near) - 8:,} more"] if len(near) > 8 else names

    def boundingRect(self) -> QRectF:
        return self.bounds

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.Antialiasing)
        for path, pen, brush in self.strokes:
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.drawPath(path)


class GenePlot(pg.PlotItem):
    def __init__(self) -> None:
        super().__init__(axisItems={"bottom": AxisItem("bottom")}, enableMenu=False)
        self.hideAxis("left")
        self.hideButtons()
        self.setMouseEnabled(False, False)
        self.item = CurvesItem()
        self.addItem(self.item)
        # A long title must not push the neighbours aside.
        self.titleLabel.updateMin = lambda: None


class CurveChart(GraphicsView):
    def __init__(self) -> None:
        self._last: tuple[Any, ...] = ([], [], [], "")
        self.plots: list[GenePlot] = []
        super().__init__()
        self.sheet = pg.GraphicsLayout()
        self.sheet.setContentsMargins(4, 2, 4, 2)
        self.setCentralItem(self.sheet)
        self.legend = self.sheet.addLabel("", 0, 0)
        self.legend.updateMin = lambda: None
        self.legend.setFixedHeight(self.fontMetrics().height() + 6)
        self.cells = self.sheet.addLayout(1, 0)
        self.cells.setContentsMargins(0, 0, 0, 0)
        self._spare: list[GenePlot] = []
        self.setMinimumSize(220, 150)

    def sizeHint(self) -> QSize:
        return QSize(420, 260)

    def clear(self, note: str = "") -> None:
        self.show_curves([], [], [], note)

    def show_curves(
        self,
        drawings: Sequence[Drawing],
        labels: Sequence[Any],
        colors: Sequence[str],
        note: str = "",
    ) -> None:
        self._last = (drawings, labels, colors, note)
        ink = self.palette().color(QPalette.Text)
        keys = [
            f"<span style='color: {color}'>■</span>&nbsp;{escape(shorten(str(label), 16))}"
            for label, color in zip(labels[:_MOST_IN_LEGEND], colors, strict=False)
        ]
        self.legend.setText(" &nbsp; ".join([*keys, escape(note)]), color=ink)
        if len(drawings) != len(self.plots):
            self._arrange(len(drawings))
        for plot, drawing in zip(self.plots, drawings, strict=True):
            plot.setTitle(escape(drawing.title), color=ink, size="9pt")
            plot.item.show_drawing(drawing, colors)
            plot.setRange(plot.item.bounds, padding=0)

    def _arrange(self, count: int) -> None:
        for plot in self.plots:
            self.cells.removeItem(plot)
        self._spare += [GenePlot() for _ in range(count - len(self._spare))]
        self.plots = self._spare[:count]
        across = count if count <= 3 else -(-count // (2 if count <= 8 else 3))
        for index, plot in enumerate(self.plots):
            self.cells.addItem(plot, *divmod(index, across))
            plot.getAxis("bottom").setPalette(self.palette())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and hasattr(self, "_spare"):
            self.show_curves(*self._last)

    def viewportEvent(self, event: Any) -> bool:
        if event.type() != QEvent.ToolTip:
            return super().viewportEvent(event)
        QToolTip.showText(event.globalPos(), as_tip("\n".join(self.names_at(event.pos()))), self)
        return True

    def names_at(self, position: Any) -> list[str]:
        point = self.mapToScene(position)
        for plot in self.plots:
            if plot.vb.sceneBoundingRect().contains(point):
                at = plot.vb.mapSceneToView(point)
                return plot.item.names_at(at.x(), at.y(), 3 * plot.vb.viewPixelSize()[0])
        return []

    def show_gene(self, predictor: Predictor, gene: int, line: float = np.nan) -> None:
        self.show_predictor(predictor, [drawing_of(predictor, gene, line=line)])

    def show_predictor(
        self, predictor: Predictor, drawings: Sequence[Drawing], note: str = ""
    ) -> None:
        self.show_curves(
            drawings, predictor.training.labels, filled(predictor.training.colors), note
        )


def drawing_of(
    predictor: Predictor,
    index: int,
    title: str = "{}",
    line: float = np.nan,
    new: Ticks | None = None,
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
