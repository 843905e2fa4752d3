"""The Prediction widget."""

from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QLabel, QTabWidget, QWidget
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from .. import findings
from ..core import PredictorSet
from ..core.threads import stage
from ..tables import groupings, predict_table
from . import icon_path
from .common import offer  # noqa: F401 (offer registers the input's summary)
from .common.controls import Choice, note, row, split
from .common.grid import Grid
from .common.markup import paragraphs
from .common.tasks import WorkingWidget, progress_of
from .common.wording import ELECTION_CHOICES
from .prediction import wording as call_wording
from .prediction.calls import MAX_VOTE_ROWS, Calls
from .prediction.groups import group_columns, group_table
from .prediction.sample_panel import SamplePanels
from .prediction.views import GenesView, call_columns

ALIGN_CHOICES = {
    "auto": "Automatic",
    "alone": "Each sample alone",
    "none": "None",
    "scale": "Convert the scale only",
    "sample": "Each sample by LOWESS",
    "cohort": "Gene by gene",
}
STRICTNESS_CHOICES = {"lenient": "Lenient", "normal": "Normal", "strict": "Strict"}


def run(
    predictors: PredictorSet,
    data: Table,
    mapping: Table | None,
    options: dict[str, Any],
    pool_by: str,
    state: TaskState,
) -> tuple[Calls, Results | None]:
    progress = progress_of(state)
    result = predict_table(predictors, data, mapping, progress=stage(progress, 0, 0.4), **options)
    result.count_votes(stage(progress, 0.4, 1))
    calls = Calls(result, data, pool_by)
    _ = calls.annotated  # made here, off the GUI thread
    return calls, calls.evaluation()


class OWPrediction(WorkingWidget):
    name = "Prediction"
    description = "Classify new samples with class predictors, and see the reason for each call."
    icon = icon_path("Prediction")
    priority = 40
    keywords = "prediction, classify, vote, align, gaussian kernels"

    class Inputs:
        predictors = Input("Predictors", PredictorSet)
        data = Input("Data", Table, default=True)
        mapping = Input("Gene Mapping", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        selected = Output("Selected Samples", Table)
        groups = Output("Groups", Table)
        votes = Output("Votes", Table)
        panel = Output("Panel Genes", Table)
        evaluation = Output("Evaluation Results", Results)

    class Information(OWWidget.Information):
        some_votes = Msg(
            "With so many samples, the Votes output holds only selected ones, up to {:,}."
        )

    election: str = Setting("", schema_only=True)  # empty: as the predictors were made
    align: str = Setting("auto", schema_only=True)
    strictness: str = Setting("normal", schema_only=True)
    pool_by: str = Setting("", schema_only=True)
    corrections: dict[str, str] = Setting({}, schema_only=True)  # see `Resolver`
    # Rows, not names, which may identify patients. They hold for a table of `selected_of` rows.
    selection: list[int] = Setting([0], schema_only=True)
    selected_of: int = Setting(0, schema_only=True)

    want_control_area = False
    graph_name = "panels.chart.sceneObj"

    def __init__(self) -> None:
        super().__init__()
        self.predictors: PredictorSet | None = None
        self.data: Table | None = None
        self.mapping: Table | None = None
        self.calls: Calls | None = None

        self.election_choice = Choice(self, "election", {}, self.refresh)
        self.align_choice = Choice(self, "align", ALIGN_CHOICES, self.refresh)
        self.strictness_choice = Choice(self, "strictness", STRICTNESS_CHOICES, self.refresh)
        self.strictness_choice.setToolTip("The stricter, the more doubtful calls are withheld")
        self.pool_choice = Choice(self, "pool_by", {}, self.refresh)
        self.pool_choice.setToolTip("Also give one call to each cluster, or to each patient")
        controls = (
            *(QLabel("Withholding:"), self.strictness_choice),
            *(QLabel("  Pool by:"), self.pool_choice),
        )
        self.summary = note(html=True)
        self.grid, self.panels, self.genes = Grid(many=True), SamplePanels(), GenesView()
        self.grid.chosen.connect(self._on_selection)
        self.genes.corrected.connect(self.correct)
        self.tabs = QTabWidget()
        self.tabs.addTab(split(Qt.Vertical, (self.grid, 300), (self.panels, 330)), "Calls")
        seldom = (
            *(QLabel("Election:"), self.election_choice),
            *(QLabel("  Alignment:"), self.align_choice),
        )
        self.genes.layout().insertWidget(0, row(*seldom, QWidget(), stretch=len(seldom)))
        self.tabs.addTab(self.genes, "Genes and Alignment")
        self.groups = Grid()
        self.groups.chosen.connect(self._on_group)
        self.tabs.addTab(self.groups, "Groups")
        self.tabs.currentChanged.connect(self._on_tab)
        for part in (
            row(*controls, QWidget(), self.stop_button, stretch=len(controls)),
            self.summary,
        ):
            self.mainArea.layout().addWidget(part)
        self.mainArea.layout().addWidget(self.tabs, 1)
        self.handleNewSignals()

    def sizeHint(self) -> QSize:
        return QSize(1120, 760)

    @Inputs.predictors
    def set_predictors(self, predictors: PredictorSet | None) -> None:
        self.predictors = predictors

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        if data is not None and len(data) != self.selected_of:
            self.selection, self.selected_of = [0], len(data)

    @Inputs.mapping
    def set_mapping(self, mapping: Table | None) -> None:
        self.mapping = mapping

    def handleNewSignals(self) -> None:
        self.pool_choice.offer({"": "Nothing", **groupings(self.data)})
        self.pool_choice.setCurrentIndex(max(self.pool_choice.currentIndex(), 0))
        self.refresh()

    def refresh(self) -> None:
        self.cancel()
        made = ELECTION_CHOICES[self.predictors.election if self.predictors else "weighted"]
        self.election_choice.offer({"": f"As made ({made.lower()})", **ELECTION_CHOICES})
        self.election_choice.setSizeAdjustPolicy(Choice.AdjustToContents)
        if self.predictors is None or self.data is None:
            self.clear_results()
            return
        self._show(None)
        options = {
            "election": self.election or None,
            "align": self.align,
            "strictness": self.strictness,
            "corrections": dict(self.corrections),
        }
        self.start(run, self.predictors, self.data, self.mapping, options, self.pool_choice.key)

    def correct(self, gene: str, column: str | None) -> None:
        self.corrections = {g: c for g, c in self.corrections.items() if g != gene}
        if column is not None:
            self.corrections[gene] = column
        self.refresh()

    def clear_results(self) -> None:
        self._show(None)
        self._send(None)

    def on_done(self, result: tuple[Calls, Results | None]) -> None:
        super().on_done(result)
        self._show(result[0])
        self._send(result[1])

    def _show(self, calls: Calls | None) -> None:
        self.calls = calls
        if calls is None:
            self.grid.clear()
            waiting = self.predictors is None or self.data is None
            self.summary.setText("Link predictors and the samples to classify." if waiting else "")
        else:
            self.grid.show_items(call_columns(calls), len(calls.names))
            self.grid.select(self.selection)
            self.summary.setText(paragraphs(self._sentences(calls)))
            fault = findings.table_fault(calls.result)
            self.warn([*filter(None, [fault]), *call_wording.matching(calls.result)[1]])
        self.tabs.setTabVisible(self.tabs.indexOf(self.groups), bool(calls and calls.groups))
        if calls and calls.groups:
            self.groups.show_items(group_columns(calls, calls.groups), len(calls.groups.names))
        else:
            self.groups.clear()
        self.genes.show_calls(calls)
        self.panels.show_samples(calls, self.grid.selected())

    def _sentences(self, calls: Calls) -> list[str]:
        result = calls.result
        lines = [
            *call_wording.headline(calls),
            findings.table_fault(result),
            f"{call_wording.matching(result)[0]} {findings.alignment(result)}",
        ]
        return list(filter(None, lines))

    def _on_selection(self) -> None:
        self.selection = self.grid.selected().tolist()
        self.panels.show_samples(self.calls, self.grid.selected())
        self._send_selected()

    def _on_group(self) -> None:
        if self.calls and self.calls.groups:
            self.grid.select(np.flatnonzero(self.calls.groups.member_of == self.groups.current()))
            self._on_selection()

    def _on_tab(self, index: int) -> None:
        self.graph_name = "genes.chart.sceneObj" if index else "panels.chart.sceneObj"

    def _send(self, evaluation: Results | None) -> None:
        calls = self.calls
        self.Outputs.data.send(calls and calls.annotated)
        self.Outputs.panel.send(
            calls and LazyValue[Table](calls.panel_genes, length=len(calls.names))
        )
        self.Outputs.groups.send(calls and calls.groups and group_table(calls, calls.groups))
        self.Outputs.evaluation.send(evaluation)
        self._send_selected()

    def _send_selected(self) -> None:
        calls, rows = self.calls, np.sort(self.grid.selected())
        if calls is None:
            self.Outputs.selected.send(None)
            self.Outputs.votes.send(None)
            return
        self.Outputs.selected.send(
            LazyValue[Table](lambda: calls.annotated[rows], length=len(rows)) if len(rows) else None
        )
        most = max(MAX_VOTE_ROWS // calls.votes_per_sample, 1)
        voters = np.arange(len(calls.names)) if len(calls.names) <= most else rows[:most]
        self.Information.some_votes(most, shown=len(calls.names) > most)
        length = len(voters) * calls.votes_per_sample
        self.Outputs.votes.send(
            LazyValue[Table](lambda: calls.votes(voters), length=length) if length else None
        )

    def send_report(self) -> None:
        if self.calls is None:
            self.report_raw("No calls.")
            return
        self.report_items(
            {
                "Election": ELECTION_CHOICES[self.calls.result.election],
                "Alignment": ALIGN_CHOICES[self.align],
                "Withholding": STRICTNESS_CHOICES[self.strictness],
            }
        )
        self.report_raw(
            paragraphs(self._sentences(self.calls) + call_wording.matching(self.calls.result)[1])
        )
        self.report_table("Calls", self.grid.report_rows(), header_rows=1)
        if self.calls.groups:
            self.report_table("Groups", self.groups.report_rows(), header_rows=1)
        if self.panels.ballot:
            self.report_paragraph(
                escape(str(self.calls.names[self.panels.sample])),
                escape(self.panels.verdict.text()),
            )
            self.report_table("Votes", self.panels.votes.report_rows(), header_rows=1)
            self.report_plot()
