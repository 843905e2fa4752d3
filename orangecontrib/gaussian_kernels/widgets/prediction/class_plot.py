"""New samples among the training classes."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent, QSize
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QGraphicsPathItem, QToolTip
from Orange.widgets.visualize.utils.plotutils import AxisItem, PlotWidget

from ...core.calling.explanation import INSIDE, ClassMap
from ...text.phrases import brief
from ..common.colors import GREY, PINK, filled, shade
from ..common.markup import as_tip
from .calls import Calls

ENDS = ("other classes", "this class")  # of a row of the class map
_ABOUT = (
    f"Each shaded area is where {INSIDE:.0%} of a class are expected.\n"
    "Dots are the new samples, hollow without a call. Click one to select it."
)


class _Names(AxisItem):
    """Of names that would overlap, the one that was given first is drawn."""

    def generateDrawSpecs(self, painter: Any) -> Any:
        if (specs := super().generateDrawSpecs(painter)) is None:
            return None
        line, ticks, texts = specs
        drawn: list[Any] = []
        for box, *rest in texts:
            letters = box.adjusted(0, box.height() / 5, 0, -box.height() / 5)
            if not any(letters.intersects(other) for other, *_ in drawn):
                drawn.append((box, *rest))
        return line, ticks, drawn


class ClassPlot(PlotWidget):
    clicked = Signal(int)  # a sample

    def __init__(self) -> None:
        self.calls: Calls | None = None
        self.selected = np.arange(0)
        axes = {"left": _Names("left"), "bottom": AxisItem("bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        title, layout = self.plotItem.titleLabel, self.plotItem.layout
        title.updateMin = lambda: None
        layout.removeItem(title)
        layout.addItem(title, 0, 0, 1, 3)  # over the class names too, which may take half the width
        self.dots, self.rings = pg.ScatterPlotItem(size=8), pg.ScatterPlotItem(size=14, brush=None)
        self.dots.sigClicked.connect(lambda _, spots, *__: self.clicked.emit(spots[0].data()))
        self.setMinimumSize(200, 120)

    def sizeHint(self) -> QSize:
        return QSize(340, 240)

    def show_calls(self, calls: Calls | None) -> None:
        self.calls = calls
        self.plotItem.clear()
        for side in ("left", "bottom"):
            self.hideAxis(side)
        expected = calls and calls.result.findings[0].training.signature
        title = f"Dots: new samples. Shade: {'expected' if expected else 'training'}."
        self.setTitle(title if calls else " ", size="9pt", color=GREY)
        if calls is None:
            return
        shown, training = calls.class_map, calls.result.findings[0].training
        colors, ink = filled(training.colors), self.palette().color(QPalette.Text)
        areas = shown.with_colors(colors, GREY)
        for corners, color in areas:
            area = QGraphicsPathItem(pg.arrayToQPath(*corners.T))
            area.setPen(pg.mkPen(None))
            area.setBrush(shade(color, 0.5))
            self.addItem(area)
        brushes = [*map(pg.mkBrush, colors), pg.mkBrush(None)]
        self.dots.setData(
            pos=shown.points,
            brush=[brushes[code] for code in shown.calls],
            pen=pg.mkPen(ink, width=0.7),
            data=shown.rows.tolist(),
        )
        self.addItem(self.dots)
        self.addItem(self.rings)
        self._name_classes(shown, brief([training.labels[code] for code in shown.codes], 16))
        edges = np.vstack([shown.points, *(corners for corners, _ in areas)])
        low, high = edges.min(axis=0), edges.max(axis=0)
        padding = 0.17 if shown.others is None else 0.03
        self.setRange(xRange=(low[0], high[0]), yRange=(low[1], high[1]), padding=padding)
        self.show_selected(self.selected)

    def _name_classes(self, shown: ClassMap, names: list[str]) -> None:
        if shown.others is not None:
            self.showAxis("bottom")
            ends = [end.replace(" ", "\n") for end in ENDS]
            self.getAxis("bottom").setTicks([list(enumerate(ends))])
            self.getAxis("bottom").setHeight(3 * self.fontMetrics().height())
            self.showAxis("left")
            dots = np.bincount(np.rint(-shown.points[:, 1]).astype(int), minlength=len(names))
            fullest_first = np.argsort(-dots, stable=True).tolist()
            self.getAxis("left").setTicks([[(-row, names[row]) for row in fullest_first]])
            return
        for code, (name, corners) in enumerate(zip(names, shown.areas, strict=True)):
            (x, y), ink = corners.mean(axis=0), self.palette().color(QPalette.Text)
            up = y > -np.ptp(shown.areas[..., 1]) / 10
            text = pg.TextItem(name, ink, anchor=(0.5, 1 if up else 0))
            covered = np.r_[corners[:, 1], shown.points[shown.calls == code, 1]]
            text.setPos(x, covered.max() if up else covered.min())
            self.addItem(text)

    def show_selected(self, samples: np.ndarray) -> None:
        self.selected = samples
        if self.calls:
            points = self.calls.class_map.points[np.isin(self.calls.class_map.rows, samples)]
            self.rings.setData(pos=points, pen=pg.mkPen(PINK, width=2), brush=None)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange and self.calls:
            self.show_calls(self.calls)

    def viewportEvent(self, event: Any) -> bool:
        if event.type() != QEvent.ToolTip or self.calls is None:
            return super().viewportEvent(event)
        spots = self.dots.pointsAt(self.getViewBox().mapSceneToView(self.mapToScene(event.pos())))
        samples = [spot.data() for spot in spots[:8]]
        names = [
            f"{self.calls.names[row]}: nearest to {self.calls.winners[row]}" for row in samples
        ]
        QToolTip.showText(event.globalPos(), as_tip("\n".join(names) or _ABOUT), self)
        return True
