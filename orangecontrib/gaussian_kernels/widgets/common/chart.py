"""The one chart of class curves, for one gene or several side by side."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QRectF, QSize, Qt
from AnyQt.QtGui import QPainter, QPalette
from AnyQt.QtWidgets import QToolTip
from Orange.widgets.visualize.utils.plotutils import AxisItem, GraphicsView

from ...core import Predictor
from ...text.phrases import brief
from .colors import PINK, shade
from .drawings import Drawing, Sheet, drawing_of
from .markup import as_tip

_LEGEND_LINES = 3
_MOST_TICKS = 2_000
_LANE = 0.045  # of the tallest curve: the height of one class's row of ticks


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
        names = [f"{ticks.name(tick)}: {ticks.values[tick]:.4g}" for tick in near[:8].tolist()]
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
        self.shown = Sheet()
        self.plots: list[GenePlot] = []
        super().__init__()
        self.sheet = pg.GraphicsLayout()
        self.sheet.setContentsMargins(4, 2, 4, 2)
        self.setCentralItem(self.sheet)
        self.legend = self.sheet.addLabel("", 0, 0)
        self.legend.updateMin = lambda: None
        self.cells = self.sheet.addLayout(1, 0)
        self.cells.setContentsMargins(0, 0, 0, 0)
        self._spare: list[GenePlot] = []
        self.setMinimumSize(220, 150)

    def sizeHint(self) -> QSize:
        return QSize(420, 260)

    def clear(self, note: str = "") -> None:
        self.show_curves(Sheet(note=note))

    def show_curves(self, shown: Sheet) -> None:
        self.shown, ink = shown, self.palette().color(QPalette.Text)
        self._show_legend()
        if len(shown.drawings) != len(self.plots):
            self._arrange(len(shown.drawings))
        for plot, drawing in zip(self.plots, shown.drawings, strict=True):
            plot.setTitle(escape(drawing.title), color=ink, size="9pt")
            plot.item.show_drawing(drawing, shown.colors)
            plot.setRange(plot.item.bounds, padding=0)

    def _show_legend(self) -> None:
        """Where the classes do not all fit, those that the drawings are about come first."""
        shown, metrics = self.shown, self.fontMetrics()
        names = brief(shown.labels, 18)
        widest = max((metrics.horizontalAdvance(f"■ {name}    ") for name in names), default=1)
        across, codes = max((self.width() - 10) // widest, 1), list(range(len(names)))
        if len(codes) > across * _LEGEND_LINES:
            first = [code for one in shown.drawings[:1] for code in (*one.named, one.scored)]
            codes = list(dict.fromkeys(first + codes))[: across * _LEGEND_LINES - 1]
        keys = [
            f"<span style='color: {shown.colors[c]}'>■</span> {escape(names[c])}" for c in codes
        ]
        if len(codes) < len(names):
            keys.append(f"and {len(names) - len(codes)} more")
        lines = [" &nbsp; ".join(keys[at : at + across]) for at in range(0, len(keys), across)]
        lines += escape(shown.note).splitlines()
        self.legend.setText("<br>".join(lines), color=self.palette().color(QPalette.Text))
        self.legend.setFixedHeight(metrics.height() * max(len(lines), 1) + 6)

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
            self.show_curves(self.shown)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_spare"):
            self._show_legend()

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

    def show_gene(
        self,
        predictor: Predictor,
        gene: int,
        line: float = np.nan,
        named: tuple[int, ...] = (),
        pair: bool = False,
    ) -> None:
        """With `pair`, only the two named classes are drawn, and the taller at the line is
        shaded."""
        drawing = drawing_of(predictor, gene, line=line, named=named)
        sheet = Sheet.of(predictor.training, [drawing])
        if pair:
            sheet = sheet.of_classes(sorted(named))
        self.show_curves(sheet)
