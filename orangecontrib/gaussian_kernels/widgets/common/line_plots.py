"""Small line plots: real against shuffled scores, and error against panel size."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...core.scoring.chance import Chance
from ...core.validation.panel_size import SIZES, PanelSizes
from .colors import BLUE, GREY, PINK, shade


class LinePlot(PlotWidget):
    def __init__(self, across: str, up: str) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.plotItem.setContentsMargins(2, 4, 10, 2)
        self.plotItem.titleLabel.updateMin = lambda: None
        for side, text in (("bottom", across), ("left", up)):
            self.setLabel(side, text)
            self.getAxis(side).enableAutoSIPrefix(False)

    def line(self, x: Any, y: Any, color: str, dashed: bool = False, **symbols: Any) -> None:
        pen = pg.mkPen(color, width=2, style=Qt.DashLine if dashed else Qt.SolidLine)
        self.plot(x, y, pen=pen, antialias=True, **symbols)

    def key(self, *entries: tuple[str, str]) -> None:
        parts = [f"<span style='color: {color}'>{escape(text)}</span>" for text, color in entries]
        self.setTitle(" &nbsp; ".join(parts) or " ", size="9pt")


class ChancePlot(LinePlot):
    def __init__(self) -> None:
        super().__init__("Score", "Genes that reach it")
        self.setToolTip(
            "Where the solid line runs above the dashed one, scores are more than luck."
        )
        self.getAxis("left").setTicks([[(power, f"{10**power:,}") for power in range(7)]])
        self.getAxis("bottom").setTicks([[(x, f"{x:g}") for x in (0, 0.5, 1)]])
        self.setXRange(0, 1, padding=0.05)
        self.setMinimumWidth(200)

    def sizeHint(self) -> QSize:
        return QSize(240, 200)

    def show_note(self, note: str) -> None:
        self.plotItem.clear()
        self.key((note, GREY))

    def show_chance(self, chance: Chance, code: int, color: str) -> None:
        self.plotItem.clear()
        for counts, ink in ((chance.shuffled[:, code], GREY), (chance.real[:, code], color)):
            shown = counts >= 0.1
            self.line(chance.levels[shown], np.log10(counts[shown]), ink, dashed=ink == GREY)
        self.setYRange(-0.3, np.log10(max(chance.real[0, code], 10)))
        self.key(("— real", color), ("- - shuffled", GREY))


class ErrorPlot(LinePlot):
    clicked = Signal(int)  # an index into SIZES

    def __init__(self) -> None:
        super().__init__("Genes per class", "Error, % (each class counts the same)")
        self.places = np.log(SIZES)
        self.getAxis("bottom").setTicks([list(zip(self.places, map(str, SIZES), strict=True))])
        self.setXRange(self.places[0], self.places[-1], padding=0.04)
        self.setCursor(Qt.PointingHandCursor)
        self.scene().sigMouseClicked.connect(self._on_click)

    def show_sizes(self, found: PanelSizes | None, selected: int = 0) -> None:
        self.plotItem.clear()
        if found is None:
            self.key()
            return
        error, spread = 100 * found.curve
        edges = [
            pg.PlotCurveItem(self.places, np.maximum(error + side * spread, 0)) for side in (-1, 1)
        ]
        self.addItem(pg.FillBetweenItem(*edges, brush=shade(BLUE, 0.4)))
        self.line(self.places, 100 * found.shuffled, GREY, dashed=True)
        self.line(
            self.places, error, BLUE, symbol="o", symbolSize=8, symbolBrush=BLUE, symbolPen=None
        )
        self.addItem(pg.InfiniteLine(self.places[selected], pen=pg.mkPen(PINK, width=2)))
        self.setYRange(0, 1.05 * max(100 * found.shuffled.max(), (error + spread).max()))
        self.key(
            ("● on held-out samples, ± 1 standard error", BLUE),
            ("- - shuffled labels", GREY),
            ("| sent", PINK),
        )

    def _on_click(self, event: Any) -> None:
        at = self.plotItem.vb.mapSceneToView(event.scenePos()).x()
        self.clicked.emit(int(np.abs(self.places - at).argmin()))
