"""A box for each sample's values, in the colour of its class."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QEvent
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QToolTip
from Orange.data import Table
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...files.spread import Spread

NO_CLASS = (150, 150, 150)


class SpreadPlot(PlotWidget):
    def __init__(self, parent: Any = None) -> None:
        self.medians: Any = None
        self.tips: list[str] = []
        super().__init__(parent, enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.plotItem.setContentsMargins(6, 10, 10, 4)
        self.getAxis("bottom").setTicks([[]])
        self.getAxis("left").enableAutoSIPrefix(False)
        self.clear_samples()

    def clear_samples(self) -> None:
        self.plotItem.clear()
        self.medians, self.tips = None, []
        for side in ("left", "bottom"):
            self.plotItem.hideAxis(side)

    def show_samples(self, data: Table, spread: Spread, logged: bool) -> None:
        self.clear_samples()
        known = ~np.isnan(spread.quantiles[:, 0])
        if not known.any():
            return
        variable = data.domain.class_var
        labels = data.Y[spread.rows] if variable else np.full(len(spread.rows), np.nan)
        order = np.argsort(labels, kind="stable")
        rows, labels, quantiles = spread.rows[order], labels[order], spread.quantiles[order]
        shown = np.flatnonzero(known[order])
        for label in np.unique(labels[shown]):
            unknown = np.isnan(label)
            at = shown[np.isnan(labels[shown]) if unknown else labels[shown] == label]
            colour = NO_CLASS if unknown else variable.colors[int(label)]
            self._add_boxes(at, quantiles[at], QColor(*map(int, colour)))
        self.medians = pg.PlotCurveItem(
            np.repeat(shown, 2) + np.tile([-0.35, 0.35], len(shown)),
            np.repeat(quantiles[shown, 2], 2),
            connect="pairs",
        )
        self.addItem(self.medians)
        self._colour_medians()
        self.tips = [_tip(data, *sample) for sample in zip(rows, quantiles, strict=True)]

        some = f"{len(rows)} of {len(data):,} samples" if len(rows) < len(data) else "Samples"
        self.setLabel("bottom", f"{some}: median, middle half and middle 90% of values")
        unit = "Value, log2" if logged else "Value"
        self.setLabel("left", f"{unit}, without zeros" if spread.without_zeros else unit)
        self.setRange(
            xRange=(-0.5, len(rows) - 0.5), yRange=(np.nanmin(quantiles), np.nanmax(quantiles))
        )

    def _add_boxes(self, at: np.ndarray, quantiles: np.ndarray, colour: QColor) -> None:
        ends = quantiles[:, [0, 4]].ravel()
        self.addItem(pg.PlotCurveItem(np.repeat(at, 2), ends, connect="pairs", pen=colour))
        low, high = quantiles[:, 1], quantiles[:, 3]
        self.addItem(pg.BarGraphItem(x=at, width=0.7, y0=low, y1=high, brush=colour, pen=colour))

    def _colour_medians(self) -> None:
        if self.medians is not None:
            self.medians.setPen(pg.mkPen(self.palette().color(QPalette.Text), width=2))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.PaletteChange:
            self._colour_medians()

    def viewportEvent(self, event: Any) -> bool:
        if event.type() != QEvent.ToolTip:
            return super().viewportEvent(event)
        at = round(self.getViewBox().mapSceneToView(self.mapToScene(event.pos())).x())
        QToolTip.showText(event.globalPos(), self.tips[at] if 0 <= at < len(self.tips) else "")
        return True


def _tip(data: Table, row: int, quantiles: np.ndarray) -> str:
    lines = [f"<b>{escape(data.metas[row, 0])}</b>"]
    if data.domain.class_var:
        lines.append(escape(data.domain.class_var.str_val(data.Y[row])))
    _, low, median, high, _ = quantiles
    if not np.isnan(median):
        lines.append(f"Median {median:.4g}, middle half {low:.4g} to {high:.4g}")
    return f"<nobr>{'<br>'.join(lines)}</nobr>"
