"""The Validation tab."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QDoubleSpinBox, QLabel, QVBoxLayout, QWidget
from Orange.widgets.settings import Setting

from ...core.validation.diagnostics import FEWEST
from ...text.phrases import brief, shorten
from ..common import spreadsheets
from ..common.colors import GREY, PINK, shade, swatch
from ..common.controls import Choice, button, note, row, split
from ..common.grid import Column, Grid
from ..common.line_plots import LinePlot
from ..common.saving import Draw, drawn
from .figures import MEASURES, Tested, Validated, shown

AXES = {
    "roc": ("False positives (1 − specificity)", "Sensitivity"),
    "calibration": ("Stated probability", "Share that is of the class"),
}


class ValidationSettings:
    """For the widget that holds the tab."""

    tested_class: str = Setting("", schema_only=True)
    prevalence: float = Setting(0.0, schema_only=True)  # percent; 0 is as in the data
    compared_with: str = Setting("", schema_only=True)


class ValidationView(QWidget):
    """Nothing is computed until the tab is seen, saved or reported."""

    def __init__(self, widget: Any, on_class: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self.widget, self.on_class = widget, on_class
        self._source: Callable[[], Tested | None] = lambda: None
        self._validated: Validated | None = None
        self._stale = True
        self.class_choice = Choice(widget, "tested_class", {}, self._on_class)
        self.rival_choice = Choice(widget, "compared_with", {}, self._changed)
        self.rival_choice.setToolTip(
            "A clinical score or another predictor's column, on the same samples"
        )
        self.prevalence = QDoubleSpinBox(
            maximum=99.99, suffix="%", specialValueText="as here", keyboardTracking=False
        )
        self.prevalence.setValue(widget.prevalence)
        self.prevalence.setToolTip("How common this class is where the test will be used")
        self.prevalence.valueChanged.connect(self._on_prevalence)
        controls = (
            *(QLabel("Class:"), self.class_choice, QLabel("  Prevalence:"), self.prevalence),
            *(QLabel("  Compare with:"), self.rival_choice, QWidget()),
        )
        self.confusion, self.measures, self.note = (
            Grid(sortable=False),
            Grid(sortable=False),
            note(),
        )
        self.roc, self.calibration = (LinePlot(*titles) for titles in AXES.values())
        tables = split(Qt.Vertical, (self.confusion, 200), (self.measures, 200))
        plots = split(Qt.Vertical, (self.roc, 200), (self.calibration, 200))
        layout = QVBoxLayout(self)
        layout.addWidget(
            row(*controls, button("Save Table…", self._ask_table), stretch=len(controls) - 1)
        )
        layout.addWidget(self.note)
        layout.addWidget(split(Qt.Horizontal, (tables, 840), (plots, 300)), 1)

    def offer(self, source: Callable[[], Tested | None]) -> None:
        self._source = source
        self._changed()

    def _changed(self) -> None:
        self._stale = True
        if self.isVisible():
            self.validated()

    def _on_class(self) -> None:
        self._changed()
        self.on_class()

    def _on_prevalence(self, percent: float) -> None:
        self.widget.prevalence = percent
        self._changed()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.validated()

    def validated(self) -> Validated | None:
        if self._stale:
            self._stale, tested = False, self._source()
            self._validated = self._with_choices(tested) if tested else None
            self._show(self._validated)
        return self._validated

    def _with_choices(self, tested: Tested) -> Validated:
        labels = tested.diagnostics.labels[: tested.diagnostics.n_classes]
        self.class_choice.offer(
            dict(zip(labels, brief(labels, 24), strict=True)), list(map(swatch, tested.colors))
        )
        self.rival_choice.offer(
            {"": "Nothing"} | {name: shorten(name, 30) for name in tested.rivals}
        )
        if self.class_choice.currentIndex() < 0:
            self.class_choice.setCurrentIndex(
                0
                if len(labels) == 2
                else tested.diagnostics.confusion[: len(labels)].sum(axis=1).argmax()
            )
        self.rival_choice.setCurrentIndex(max(self.rival_choice.currentIndex(), 0))
        code, prevalence = self.class_choice.currentIndex(), self.widget.prevalence / 100
        return Validated(tested, code, prevalence or None, self.rival_choice.key)

    def _show(self, found: Validated | None) -> None:
        for plot in (self.roc, self.calibration):
            plot.plotItem.clear()
            plot.line([0, 1], [0, 1], GREY, dashed=True)
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
        self.note.setText(f"{found.coverage} {found.comparison}".strip() if found else "")
        self.note.setVisible(bool(self.note.text()))
        if found is None:
            self.confusion.clear()
            self.measures.clear()
            return
        diagnostics, color = found.tested.diagnostics, found.tested.colors[found.code]
        self.confusion.show_items(_confusion_columns(found.tested), len(diagnostics.labels))
        self.measures.show_items(_measure_columns(found), diagnostics.n_classes)
        inks = list(zip(found.curves, (color, PINK), strict=False))
        for name, ink in inks:
            self.roc.line(found.curves[name][0], found.curves[name][1], ink)
        lacking = found.tested.auc(found.code).reason
        self.roc.key(
            *(
                [(f"No ROC curve: {lacking}", GREY)]
                if lacking
                else [(f"— {shorten(n, 20)}", i) for n, i in inks]
            )
        )
        stated, share, low, high = diagnostics.calibration(found.code)
        self.calibration.line(
            stated, share, color, symbol="o", symbolSize=7, symbolBrush=color, symbolPen=None
        )
        self.calibration.addItem(
            pg.ErrorBarItem(x=stated, y=share, top=high - share, bottom=share - low, pen=color)
        )
        self.calibration.key(
            (
                "True probabilities lie on the dashed line"
                if len(stated)
                else f"A point needs {FEWEST} patients",
                GREY,
            )
        )

    def figures(self) -> dict[str, Draw]:
        found = self.validated()
        return {"ROC and Calibration": drawn("validation_figure", found)} if found else {}

    def _ask_table(self) -> None:
        found = self.validated()
        if found and (
            path := self.widget.ask_path("Save the Validation", "validation", spreadsheets.FILES)
        ):
            self.widget.write_files({path: partial(spreadsheets.save_rows, found.rows())})

    def report(self) -> None:
        if found := self.validated():
            self.widget.report_paragraph("Validation", escape(found.methods()))
            for grid in (self.confusion, self.measures):
                self.widget.report_table(grid.report_rows(), header_rows=1)
            self.widget.report_figure(drawn("validation_figure", found))


def _class_column(title: str, tested: Tested) -> Column:
    labels, colors = (
        tested.diagnostics.labels,
        [*tested.colors, *[GREY] * len(tested.diagnostics.labels)],
    )
    names = brief(labels, 24)
    return Column(
        title, names.__getitem__, tip=labels.__getitem__, icon=lambda i: swatch(colors[i])
    )


def _confusion_columns(tested: Tested) -> list[Column]:
    counts, called = tested.diagnostics.confusion, tested.diagnostics.labels[: len(tested.colors)]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    used = np.flatnonzero(counts[:, : len(called)].any(axis=0) | (len(called) < 7)).tolist()
    titles = brief(called, 12)
    titles, colors = [*(f"as {title}" for title in titles), "withheld"], [*tested.colors, GREY]

    def column(code: int) -> Column:
        return Column(
            titles[code],
            lambda i: f"{counts[i, code]:,}",
            f"Samples called {called[code]}" if code < len(called) else "Samples without a call",
            numeric=True,
            color=lambda i: None if counts[i, code] else GREY,
            background=lambda i: shade(colors[code], shares[i, code]),
        )

    return [_class_column("True class", tested), *map(column, [*used, len(called)])]


def _measure_columns(found: Validated) -> list[Column]:
    def column(title: str) -> Column:
        about = f"{MEASURES[title]}. In brackets, the 95% interval."
        return Column(
            title, lambda i: shown(found.measures[i][title], title == "AUC"), about, stretch=True
        )

    return [_class_column("Class", found.tested), *map(column, MEASURES)]
