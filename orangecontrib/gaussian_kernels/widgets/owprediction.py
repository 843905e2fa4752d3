"""The Prediction widget."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QCheckBox, QFileDialog, QLabel, QTabWidget, QWidget
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ..core import Doubt, PredictorSet
from ..core.constants import SMALLEST_BATCH
from ..core.threads import stage
from ..files.atlas import Atlas
from ..tables.predicting import predict_table, true_classes
from ..tables.reading import groupings
from ..text import findings
from . import icon_path
from .common import offer  # noqa: F401 (offer registers the input's summary)
from .common.controls import Choice, MultiChoice, button, note, row, split
from .common.grid import Grid
from .common.markup import paragraphs
from .common.saving import PREDICTOR_FILES, Draw, drawn, free_paths
from .common.side_task import progress_of
from .common.tasks import WorkingWidget
from .common.wording import ABOUT_ELECTION, ELECTION_CHOICES
from .prediction import wording as call_wording
from .prediction.calls import MAX_VOTE_ROWS, Calls
from .prediction.class_plot import ClassPlot
from .prediction.groups import group_columns, group_table
from .prediction.question import DirectionQuestion, table_mark
from .prediction.sample_panel import SamplePanels
from .prediction.views import GenesView, call_columns
from .validation.view import ValidationSettings, ValidationView

ALIGN_CHOICES = {
    "auto": "Automatic",
    "alone": "Each sample alone",
    "none": "None",
    "scale": "Convert the scale only",
    "sample": "Each sample by LOWESS",
    "cohort": "Gene by gene",
}
STRICTNESS_CHOICES = {"lenient": "Lenient", "normal": "Normal", "strict": "Strict"}
_ANCHOR = (
    "Samples of known class show how this platform differs from the training's.\n"
    "Each of them is called without its own class, so the accuracy stays honest."
)
_CALIBRATE = (
    "Save predictors that keep what this batch shows of its platform,\n"
    "so that later samples can be called one at a time"
)


def run(
    predictors: PredictorSet,
    data: Table,
    mapping: Table | None,
    options: dict[str, Any],
    use_known: bool,
    pool_by: str,
    linked: set[str],
    atlas: Atlas | None,
    state: TaskState,
) -> Calls:
    """Outputs are lazy. Those that are `linked` are made here, off the GUI thread."""
    progress, truth = progress_of(state), true_classes(predictors, atlas.cells if atlas else data)
    options = options | {"known": truth[1] if use_known and truth[0] else None}
    options |= {
        "whole": atlas and atlas.values.opened(),
        "progress": stage(progress, 0, 0.9 if atlas else 0.4),
    }
    result = predict_table(predictors, data, mapping, **options)
    calls = Calls(result, atlas.cells if atlas else data, truth, pool_by, in_brief=bool(atlas))
    if linked & {"Data", "Selected Samples", "Panel Genes", "Evaluation Results"}:
        if not atlas:
            result.count_votes(stage(progress, 0.4, 0.95))
        _ = calls.annotated
    if "Calibrated Predictors" in linked and calls.result.is_elsewhere:
        _ = calls.calibrated
    return calls


class OWPrediction(WorkingWidget, ValidationSettings):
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
        calibrated = Output("Calibrated Predictors", PredictorSet, dynamic=False)

    class Warning(WorkingWidget.Warning):
        table_fault = Msg("Calls are withheld. {}")
        missing = Msg("Missing genes: {}.")
        only_zeros = Msg("All zeros, so taken as not measured: {}.")
        ambiguous = Msg("Ambiguous genes, not used: {}.")
        dates = Msg("A spreadsheet seems to have turned these into dates: {}.")
        no_predictor = Msg("No predictor is switched on for: {}.")
        unread = Msg("Not used, since the data have too few of their genes: {}.")
        contradicted = Msg("The values contradict the known class of: {}. It was not used.")
        calibration = Msg("Calibrating: {}")
        unreliable = Msg("Unreliable, with under 5 training samples: {}.")

    class Information(OWWidget.Information):
        some_votes = Msg(
            "With so many samples, the Votes output holds only selected ones, up to {:,}."
        )

    settings_version = 1
    election: str = Setting("", schema_only=True)  # empty: as the predictors were made
    align: str = Setting("auto", schema_only=True)
    strictness: str = Setting("normal", schema_only=True)
    pool_by: str = Setting("", schema_only=True)
    use_known: bool = Setting(False, schema_only=True)
    whole_file: bool = Setting(False, schema_only=True)  # where the data were drawn from one
    ruled_out: list[str] = Setting([], schema_only=True)  # classes that no sample can be of
    direction: tuple[int, str] = Setting((0, "auto"), schema_only=True)  # a `table_mark`'s answer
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
        self.summary, self.question = note(html=True), DirectionQuestion()
        self.question.answered.connect(self._on_direction)
        self.known_box = QCheckBox("Let known classes anchor the rest", checked=self.use_known)
        self.known_box.setToolTip(_ANCHOR)
        self.known_box.clicked.connect(self._on_known)
        self.whole_box = QCheckBox(checked=self.whole_file)
        self.whole_box.setToolTip("The linked cells are only a sample of a large file")
        self.whole_box.clicked.connect(self._on_whole)
        self.pages_button = button("Save Pages…", self._ask_pages, "A PDF for each selected sample")
        self.calibrate_button = button("Calibrate…", self._ask_calibrated, _CALIBRATE)

        self.grid, self.plot, self.panels = Grid(many=True), ClassPlot(), SamplePanels()
        self.grid.chosen.connect(self._on_selection)
        self.plot.clicked.connect(self._on_dot)
        self.validation, self.groups, self.genes = ValidationView(self), Grid(), GenesView()
        self.groups.chosen.connect(self._on_group)
        self.genes.corrected.connect(self.correct)
        self.genes.layout().insertWidget(0, self._settings())
        cohort = split(Qt.Horizontal, (self.grid, 660), (self.plot, 520))
        self.tabs = QTabWidget()
        self.tabs.addTab(split(Qt.Vertical, (cohort, 240), (self.panels, 310)), "Calls")
        self.tabs.addTab(self.validation, "Validation")
        self.tabs.addTab(self.groups, "Groups")
        self.tabs.addTab(self.genes, "Settings and Genes")
        self.tabs.currentChanged.connect(self._on_tab)
        self.tabs.setCornerWidget(
            row(
                self.whole_box,
                self.known_box,
                self.calibrate_button,
                self.pages_button,
                self.stop_button,
            )
        )
        for part in (self.summary, self.question):
            self.mainArea.layout().addWidget(part)
        self.mainArea.layout().addWidget(self.tabs, 1)
        self.handleNewSignals()

    def _settings(self) -> QWidget:
        self.strictness_choice = Choice(self, "strictness", STRICTNESS_CHOICES, self.refresh)
        self.pool_choice = Choice(self, "pool_by", {}, self.refresh)
        self.among_choice = MultiChoice("classes", self._on_among)
        self.election_choice = Choice(self, "election", {}, self.refresh)
        self.align_choice = Choice(self, "align", ALIGN_CHOICES, self.refresh)
        columns: dict[str, tuple[QWidget, str]] = {
            "Withholding": (
                self.strictness_choice,
                "The stricter, the more doubtful calls are withheld",
            ),
            "Pool by": (self.pool_choice, "Also give one call to each cluster, or to each patient"),
            "Call among": (self.among_choice, "Untick the classes that these samples cannot be of"),
            "To call": (self.election_choice, ABOUT_ELECTION),
            "Alignment": (
                self.align_choice,
                "How values from another platform are brought to the training's scale",
            ),
        }
        for control, tip in columns.values():
            control.setToolTip(tip)
        return row(
            *(row(QLabel(title), control, vertical=True) for title, (control, _) in columns.items())
        )

    def sizeHint(self) -> QSize:
        return QSize(1200, 690)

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
        atlas = Atlas.behind(self.data) if self.whole_file else None
        self.pool_choice.offer({"": "Nothing", **groupings(atlas.cells if atlas else self.data)})
        self.pool_choice.setCurrentIndex(max(self.pool_choice.currentIndex(), 0))
        self.refresh()

    @property
    def values(self) -> str:
        mark, answer = self.direction
        return answer if self.data is not None and mark == table_mark(self.data) else "auto"

    def _on_direction(self, answer: str) -> None:
        self.direction = table_mark(self.data), answer
        self.refresh()

    def _on_known(self, use: bool) -> None:
        self.use_known = use
        self.refresh()

    def _on_whole(self, whole: bool) -> None:
        self.whole_file, self.selection = whole, [0]
        self.handleNewSignals()

    def _on_among(self, ruled_out: list[str]) -> None:
        self.ruled_out = ruled_out
        self.refresh()

    def refresh(self) -> None:
        self.cancel()
        made = ELECTION_CHOICES[self.predictors.election if self.predictors else "weighted"]
        self.election_choice.offer({"": f"As made ({made.lower()})", **ELECTION_CHOICES})
        self.election_choice.setSizeAdjustPolicy(Choice.AdjustToContents)
        active = self.predictors.active if self.predictors else []
        labels = list(dict.fromkeys(str(label) for p in active for label in p.training.labels))
        among = [label for label in labels if label not in self.ruled_out]
        self.among_choice.offer(labels, among)
        atlas = Atlas.behind(self.data)
        self.whole_box.setText(f"Call all {len(atlas.cells):,} cells" if atlas else "")
        self.whole_box.setVisible(bool(atlas))
        if self.predictors is None or self.data is None:
            self.clear_results()
            return
        self._show(None)
        options = {
            "election": self.election or None,
            "values": self.values,
            "among": None if among == labels else among,
            "align": self.align,
            "strictness": self.strictness,
            "corrections": dict(self.corrections),
        }
        self.start(
            run,
            self.predictors,
            self.data,
            self.mapping,
            options,
            self.use_known,
            self.pool_choice.key,
            self.linked_outputs(),
            atlas if self.whole_file else None,
        )

    def correct(self, gene: str, column: str | None) -> None:
        self.corrections = {g: c for g, c in self.corrections.items() if g != gene}
        if column is not None:
            self.corrections[gene] = column
        self.refresh()

    def clear_results(self) -> None:
        self._show(None)
        self._send()

    def explain(self, problem: str) -> None:
        self.summary.setText(paragraphs(["Nothing could be called.", problem]))

    def on_done(self, calls: Calls) -> None:
        super().on_done(calls)
        self._show(calls)
        self._send()

    def figures(self) -> dict[str, Draw]:
        tab = self.tabs.currentWidget()
        if not (calls := self.calls) or tab is self.validation:
            return self.validation.figures()
        if tab is self.groups:
            return {"Composition of the Groups": drawn("composition_figure", calls)}
        figures = {
            "Samples among the Classes": drawn("map_figure", calls.result, calls.class_map),
            "Heat Map of the Calls": drawn("calls_heat_map", calls.result, calls.class_map),
        }
        figures = figures if len(calls.class_map.rows) else {}
        chart = self.genes.chart if tab is self.genes else self.panels.chart
        if chart.plots:
            figures["Curves of This Gene"] = drawn("curves_figure", chart.shown)
        return figures

    def _ask_pages(self) -> None:
        samples = self.grid.selected()
        if self.calls and len(samples) == 1:
            name = str(self.calls.names[samples[0]])
            if path := self.ask_path("Save the Sample's Page", name, {"pdf": "PDF"}):
                self.save_figures({path: drawn("patient_page", self.calls, int(samples[0]))})
        elif folder := QFileDialog.getExistingDirectory(self, "Save Pages", self.start_folder()):
            self.save_pages(Path(folder))

    def save_pages(self, folder: Path) -> None:
        """A PDF for each selected sample, by its name. No file is replaced."""
        if calls := self.calls:
            self.last_folder, samples = str(folder), self.grid.selected().tolist()
            paths = free_paths(folder, [str(calls.names[s]) for s in samples], "pdf")
            pages = (drawn("patient_page", calls, sample) for sample in samples)
            self.save_figures(dict(zip(paths, pages, strict=True)))

    def _ask_calibrated(self) -> None:
        if not self.calls:
            return
        predictors, remark = self.calls.calibrated
        self.warn({"calibration": remark})
        if predictors and (
            path := self.ask_path("Save Calibrated Predictors", "calibrated", PREDICTOR_FILES)
        ):
            self.write_files({path: predictors.save})

    def _show(self, calls: Calls | None) -> None:
        self.calls, elsewhere = calls, bool(calls and calls.result.is_elsewhere)
        known = bool(calls and len(calls.judged))
        unsure = bool(calls and calls.result.unfit.any())
        self.calibrate_button.setVisible(elsewhere and self.selected_of >= SMALLEST_BATCH)
        self.known_box.setVisible(self.use_known or (known and (elsewhere or unsure)))
        self.plot.setVisible(not calls or calls.result.election == "weighted")
        self.tabs.setTabVisible(
            self.tabs.indexOf(self.validation),
            known or self.tabs.currentWidget() is self.validation,
        )
        self.validation.offer(lambda: calls.tested if calls else None)
        self.question.ask(bool(calls and Doubt.MAY_BE_CT in calls.result.doubt), self.values)
        if calls is None:
            self.grid.clear()
            waiting = self.predictors is None or self.data is None
            self.summary.setText("Link predictors and the samples to classify." if waiting else "")
        else:
            self.grid.show_items(call_columns(calls), len(calls.names))
            self.grid.select([row for row in self.selection if row < len(calls.names)])
            self.summary.setText(paragraphs(call_wording.summary(calls)))
            fault = findings.table_fault(calls.result)
            rows = np.unique(np.concatenate([one.contradicted for one in calls.result.findings]))
            self.warn({"table_fault": fault, "contradicted": calls.names[rows].tolist()})
            self.warn(call_wording.matching(calls.result)[1])
        self.tabs.setTabVisible(self.tabs.indexOf(self.groups), bool(calls and calls.groups))
        if calls and calls.groups:
            self.groups.show_items(group_columns(calls, calls.groups), len(calls.groups.names))
        else:
            self.groups.clear()
        self.genes.show_calls(calls)
        self.plot.show_calls(calls)
        self._show_selected()

    def _show_selected(self) -> None:
        samples = self.grid.selected()
        self.panels.show_samples(self.calls, samples)
        self.plot.show_selected(samples)
        self.pages_button.setEnabled(len(samples) > 0)

    def _on_selection(self) -> None:
        self.selection = self.grid.selected().tolist()
        self._show_selected()
        self._send_selected()

    def _on_dot(self, sample: int) -> None:
        self.grid.select([sample])
        self._on_selection()

    def _on_group(self) -> None:
        if self.calls and self.calls.groups:
            self.grid.select(np.flatnonzero(self.calls.groups.member_of == self.groups.current()))
            self._on_selection()

    def _on_tab(self, index: int) -> None:
        genes = self.tabs.widget(index) is self.genes
        self.genes.set_in_sight(genes)
        self.graph_name = "genes.chart.sceneObj" if genes else "panels.chart.sceneObj"

    def _send(self) -> None:
        calls, outputs = self.calls, self.Outputs
        size = len(calls.names) if calls else 0
        outputs.data.send(calls and LazyValue[Table](lambda: calls.annotated, length=size))
        outputs.panel.send(
            LazyValue[Table](calls.panel_genes, length=size)
            if calls and not calls.in_brief
            else None
        )
        outputs.groups.send(calls and calls.groups and group_table(calls, calls.groups))
        outputs.evaluation.send(
            LazyValue[Results](calls.evaluation) if calls and len(calls.judged) else None
        )
        outputs.calibrated.send(
            LazyValue[PredictorSet](lambda: calls.calibrated[0])
            if calls and calls.result.is_elsewhere
            else None
        )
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
                "To call": ELECTION_CHOICES[self.calls.result.election],
                "Alignment": ALIGN_CHOICES[self.calls.result.findings[0].align],
                "Withholding": STRICTNESS_CHOICES[self.strictness],
                "Called among": escape(self.among_choice.text()),
                "Ridge": "; ".join(
                    findings.ridge_phrase(one.training) for one in self.calls.result.findings
                ),
            }
        )
        lines = [*call_wording.summary(self.calls), self.genes.summary.text(), *self.warnings()]
        self.report_raw(paragraphs(lines))
        self.report_table("Calls", self.grid.report_rows(), header_rows=1)
        if self.calls.groups:
            self.report_table("Groups", self.groups.report_rows(), header_rows=1)
            self.report_figure(drawn("composition_figure", self.calls))
        self.validation.report()
        if len(self.panels.samples):
            self.report_paragraph("Selected sample", escape(self.panels.verdict.text()))
            grid = self.panels.why.grid if self.panels.why.bars else self.panels.votes.votes
            self.report_table(grid.report_rows(), header_rows=1)
            self.report_plot()
