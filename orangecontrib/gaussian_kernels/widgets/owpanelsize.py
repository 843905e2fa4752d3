"""The Panel Size widget."""

import uuid
from dataclasses import dataclass
from html import escape

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QLabel, QWidget
from Orange.base import Learner
from Orange.data import Table, Variable
from Orange.evaluation import Results
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Input, Output

from ..core import PredictorSet, Trainer, Width, panel_sizes
from ..core.threads import stage
from ..core.validation.panel_size import SIZES, PanelSizes
from ..learner import GaussianKernelsLearner
from ..tables import annotation_variables, study_of, texts
from . import icon_path
from .common import wording
from .common.controls import Choice, button, note, row, split
from .common.grid import Grid
from .common.line_plots import ErrorPlot
from .common.markup import paragraphs
from .common.offer import Offer
from .common.tasks import WorkingWidget, progress_of
from .panel_size import wording as size_wording
from .prediction.calls import evaluation_results


def can_group(data: Table, variable: Variable) -> bool:
    """An annotation that differs in every sample, or in none, keeps nothing together."""
    known = [cell for cell in data.get_column(variable).tolist() if cell == cell and cell != ""]
    return 1 < len(set(known)) < len(known)


@dataclass(frozen=True, eq=False)
class Outcome:
    found: PanelSizes
    size: int  # an index into SIZES
    predictors: PredictorSet
    trainer: Trainer
    methods: str
    results: Results


def run(
    data: Table,
    learner: GaussianKernelsLearner,
    group: str,
    picked: dict[str, int],
    found: PanelSizes | None,
    state: TaskState,
) -> Outcome:
    progress = progress_of(state)
    if found is None:
        if learner.class_name is not None and learner.class_name not in data.domain:
            raise ValueError(
                f"The learner is set to '{learner.class_name}', which these data lack."
            )
        groups = texts(data, data.domain[group]) if group else None
        study, width = study_of(data, learner.design), Width(learner.width, learner.scale)
        found = panel_sizes(
            study, width, learner.recipe, groups=groups, progress=stage(progress, 0, 0.9)
        )
        progress = stage(progress, 0.9, 1)
    genes = picked.get(found.study.fingerprint, 0)
    size = SIZES.index(genes) if genes in SIZES else found.chosen.size
    methods = size_wording.methods(found, size, group)
    predictors, trainer = found.predictors(size, methods, progress)
    estimate, classes = found.estimate(size), found.study.classes
    labels = [str(label) for label in classes.labels]
    truth = np.array(labels)[classes.codes]
    results = evaluation_results(
        data,
        classes.rows,
        found.study.notes.class_name,
        labels,
        truth,
        estimate.predicted,
        estimate.probabilities,
    )
    return Outcome(found, size, predictors, trainer, methods, results)


class OWPanelSize(WorkingWidget):
    name = "Panel Size"
    description = "Find how few genes will do, and how well they will work on new samples."
    icon = icon_path("PanelSize")
    priority = 50
    keywords = "panel size, cross-validation, nested, validate, error, signature"

    class Inputs:
        data = Input("Data", Table)
        learner = Input("Learner", Learner)

    class Outputs:
        predictors = Output("Predictors", PredictorSet, default=True, dynamic=False)
        evaluation = Output("Evaluation Results", Results)

    group: str = Setting("", schema_only=True)
    genes_per_class: int = Setting(0, schema_only=True)  # 0 is the advised size
    picked_for: str = Setting("", schema_only=True)  # the study that the size was picked for
    origin: str = Setting("", schema_only=True)

    want_control_area = False
    graph_name = "plot.sceneObj"

    def __init__(self) -> None:
        super().__init__()
        self.origin = self.origin or uuid.uuid4().hex
        self.data: Table | None = None
        self.learner: Learner | None = None
        self.found: PanelSizes | None = None
        self.outcome: Outcome | None = None

        self.group_choice = Choice(self, "group", {}, self.handleNewSignals)
        self.group_choice.setToolTip(
            "Samples of one patient or batch are then never on both sides of a test"
        )
        self.advised_button = button("Back to the Advised Size", lambda: self.choose_size(0))
        self.summary = note(html=True)
        self.plot, self.classes, self.genes = ErrorPlot(), Grid(sortable=False), Grid()
        self.plot.clicked.connect(lambda index: self.choose_size(SIZES[index]))
        controls = row(
            QLabel("Keep together in folds:"),
            self.group_choice,
            QWidget(),
            self.advised_button,
            self.stop_button,
            stretch=2,
        )
        tables = split(Qt.Vertical, (self.classes, 150), (self.genes, 300))
        self.mainArea.layout().addWidget(controls)
        self.mainArea.layout().addWidget(self.summary)
        self.mainArea.layout().addWidget(split(Qt.Horizontal, (self.plot, 480), (tables, 520)), 1)
        self.handleNewSignals()

    def sizeHint(self) -> QSize:
        return QSize(1020, 600)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner = learner

    def handleNewSignals(self) -> None:
        variables = [] if self.data is None else annotation_variables(self.data)
        target = getattr(self.learner, "class_name", None) or (
            self.data is not None and getattr(self.data.domain.class_var, "name", "")
        )
        groups = {v.name: v.name for v in variables if v.name != target and can_group(self.data, v)}
        self.group_choice.offer({"": "Nothing", **groups})
        # A group that these data lack is kept for other data: losing it would flatter the error.
        if self.group not in groups:
            self.group_choice.setCurrentIndex(0)
        self.found = None
        self.refresh()

    def choose_size(self, genes_per_class: int) -> None:
        if self.found is not None:
            self.genes_per_class, self.picked_for = genes_per_class, self.found.study.fingerprint
            self.refresh()

    def refresh(self) -> None:
        self.cancel()
        learner = self.learner or GaussianKernelsLearner()
        if not isinstance(learner, GaussianKernelsLearner):
            self.on_exception(ValueError("The learner must come from the Gaussian Kernels widget."))
        elif self.data is None:
            self.clear_results()
        else:
            if self.found is None:
                self._show(None)
            group = self.group_choice.keys[self.group_choice.currentIndex()]
            picked = {self.picked_for: self.genes_per_class}
            self.start(run, self.data, learner, group, picked, self.found)

    def clear_results(self) -> None:
        self._show(None)
        self.Outputs.predictors.send(None)
        self.Outputs.evaluation.send(None)

    def on_done(self, outcome: Outcome) -> None:
        super().on_done(outcome)
        self.found = outcome.found
        self._show(outcome)
        by_key = {f"class {predictor.label}": predictor for predictor in outcome.predictors}
        self.Outputs.predictors.send(Offer(self.origin, by_key, outcome.trainer))
        self.Outputs.evaluation.send(outcome.results)

    def _show(self, outcome: Outcome | None) -> None:
        self.outcome = outcome
        self.advised_button.setVisible(bool(outcome and outcome.size != outcome.found.chosen.size))
        if outcome is None:
            self.summary.setText("Link samples with known classes." if self.data is None else "")
            self.plot.show_sizes(None)
            self.classes.clear()
            self.genes.clear()
            return
        found, size = outcome.found, outcome.size
        self.summary.setText(paragraphs(size_wording.summary(found, size)))
        self.plot.show_sizes(found, size)
        self.classes.show_items(
            size_wording.class_columns(found, size), len(found.study.classes.labels)
        )
        sent: set[tuple[object, str]] = {
            (p.label, gene) for p in outcome.predictors for gene in p.gene_names
        }
        self.genes.show_items(*size_wording.gene_columns(found, size, sent))
        doubt = []
        if not size_wording.beats_chance(found, size):
            doubt.append("These predictors are not clearly better than chance.")
        if self.group and self.group not in self.group_choice.keys:
            doubt.append(f"The folds are not grouped: '{self.group}' joins no samples here.")
        self.warn(doubt + wording.study_findings(found.study))

    def send_report(self) -> None:
        if self.outcome is None:
            self.report_raw("No results.")
            return
        self.report_paragraph("Methods", escape(self.outcome.methods))
        self.report_plot()
        self.report_table("Classes", self.classes.report_rows(), header_rows=1)
        self.report_table("Genes", self.genes.report_rows(), header_rows=1)
