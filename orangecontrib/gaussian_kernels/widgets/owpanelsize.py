"""The Panel Size widget."""

from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QLabel, QSpinBox, QTabWidget, QWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Input, Msg, Output

from ..core import Predictor, PredictorSet, Study, Trainer, Width, panel_sizes
from ..core.data.classes import class_key
from ..core.threads import stage
from ..core.validation.panel_size import SIZES, PanelSizes
from ..learner import GaussianKernelsLearner
from ..tables.predicting import predict_table
from ..tables.reading import Design, study_of
from ..text.findings import threshold_sentence
from . import icon_path
from .common import wording
from .common.colors import filled
from .common.controls import Choice, button, note, row, split
from .common.evaluation import evaluation_results
from .common.grid import Grid
from .common.line_plots import ErrorPlot
from .common.markup import paragraphs
from .common.saving import Draw, drawn
from .common.side_task import progress_of
from .common.training_input import TrainingWidget, one_table
from .panel_size import wording as size_wording
from .validation.figures import Tested
from .validation.view import ValidationSettings, ValidationView


@dataclass(frozen=True, eq=False)
class Outcome:
    data: Table
    found: PanelSizes
    size: int  # an index into SIZES
    predictors: PredictorSet
    trainer: Trainer
    methods: str
    results: Results
    flattered: list[str]  # given predictors whose genes were picked on these samples
    tested: Tested
    no_threshold: str  # why the wanted one could not be set


def _panels(given: list[Predictor], study: Study) -> dict[Any, list[str]]:
    labels = {class_key(label): label for label in study.classes.labels}
    panels: dict[Any, list[str]] = {}
    for predictor in given:
        if class_key(predictor.label) in labels:
            panels.setdefault(labels[class_key(predictor.label)], []).extend(predictor.gene_names)
    if given and not panels:
        raise ValueError("The data have none of the linked predictors' classes.")
    return panels


def _picked_here(given: list[Predictor], data: Table, study: Study) -> list[str]:
    def knows(predictor: Predictor) -> bool:
        if predictor.training.id == study.fingerprint:
            return True
        some = data[study.sampled.rows]
        return bool(predict_table(PredictorSet([predictor]), some, align="alone").is_training.any())

    trainings = {p.training.key: p for p in given if not p.published}
    same = {key for key, predictor in trainings.items() if knows(predictor)}
    return [p.name for p in given if p.training.key in same and not p.published]


def run(
    tables: list[Table],
    learner: GaussianKernelsLearner,
    design: Design,
    given: list[Predictor],
    picked: dict[str, int],
    aim: tuple[str, str, float],
    before: Outcome | None,
    state: TaskState,
) -> Outcome:
    progress = progress_of(state)
    if before is None:
        data = one_table(tables, design, stage(progress, 0, 0.05))
        if design.class_name is not None and design.class_name not in data.domain:
            raise ValueError(f"The learner is set to '{design.class_name}', which these data lack.")
        study, width = study_of(data, design), Width(learner.width, learner.scale)
        recipe = learner.recipe(study)
        recipe = replace(recipe, given={**recipe.given, **_panels(given, study)})
        found = panel_sizes(study, width, recipe, progress=stage(progress, 0.05, 0.9))
        flattered = _picked_here(given, data, study)
        progress = stage(progress, 0.9, 1)
    else:
        data, found, flattered = before.data, before.found, before.flattered
    genes = picked.get(found.study.fingerprint, 0)
    size = SIZES.index(genes) if genes in SIZES else found.chosen.size
    methods = size_wording.methods(found, size, flattered)
    estimate, threshold, no_threshold = found.estimate(size), None, ""
    if aim[1] and len(labels := estimate.classes.labels) == 2:
        try:
            threshold = estimate.threshold(aim[0] if aim[0] in labels else labels[0], *aim[1:])
        except ValueError as error:
            no_threshold = str(error)
    predictors, trainer = found.predictors(size, methods, progress, threshold)
    if flattered:  # so that no page or verdict quotes it
        predictors = PredictorSet(replace(p, validation=None) for p in predictors)
    classes, diagnostics, notes = (
        estimate.classes,
        estimate.diagnostics(threshold),
        found.study.notes,
    )
    results = evaluation_results(
        data,
        classes.rows,
        found.study.notes.class_name,
        list(diagnostics.labels),
        np.array(diagnostics.labels)[classes.codes],
        diagnostics.calls,
        estimate.probabilities,
    )
    how = "Each was called in nested cross-validation, by genes and weights that had not seen it."
    how = size_wording.flattery(flattered) if flattered else how
    how += (
        f" {threshold_sentence(threshold)} Its figures here come from those same samples."
        if threshold
        else ""
    )
    colors = filled([notes.colors.get(label, "") for label in classes.labels])
    tested = Tested(diagnostics, colors, data, classes.rows, notes.class_name, how)
    return Outcome(
        data, found, size, predictors, trainer, methods, results, flattered, tested, no_threshold
    )


class OWPanelSize(TrainingWidget, ValidationSettings):
    name = "Panel Size"
    description = "Find how few genes will do, and how well they will work on new samples."
    icon = icon_path("PanelSize")
    priority = 50
    keywords = "panel size, cross-validation, nested, validate, error, signature"

    class Inputs(TrainingWidget.Inputs):
        learner = Input("Learner", Learner)
        predictors = Input("Predictors", PredictorSet, explicit=True)

    class Outputs:
        predictors = Output("Predictors", PredictorSet, default=True, dynamic=False)
        evaluation = Output("Evaluation Results", Results)

    class Warning(TrainingWidget.Warning):
        by_chance = Msg("These predictors are not clearly better than chance.")
        not_grouped = Msg("The folds are not grouped: '{}' joins no samples here.")
        none_held_out = Msg(
            "No study can be held out, since the others lack its classes. The error holds for "
            "these studies only."
        )
        flattered = Msg("Picked on these same samples, so the error is too low: {}.")
        not_found = Msg("Given genes that these data lack: {}.")
        no_threshold = Msg("No threshold was set. {}")
        untested = Msg("Left out of the error, since one study alone has enough: {}.")

    settings_version = 2
    genes_per_class: int = Setting(0, schema_only=True)  # 0 is the advised size
    picked_for: str = Setting("", schema_only=True)  # the study that the size was picked for
    threshold_for: str = Setting("", schema_only=True)  # "sensitivity", "specificity" or neither
    wanted: int = Setting(90, schema_only=True)  # percent

    want_control_area = False
    graph_name = "plot.sceneObj"

    def __init__(self) -> None:
        super().__init__(self.handleNewSignals)
        self.learner: Learner | None = None
        self.predictors: PredictorSet | None = None
        self.done: Outcome | None = None  # outlasts a change of size
        self.outcome: Outcome | None = None

        self.advised_button = button("Back to the Advised Size", lambda: self.choose_size(0))
        self.summary = note(html=True)
        self.plot, self.genes = ErrorPlot(), Grid()
        self.plot.clicked.connect(lambda index: self.choose_size(SIZES[index]))
        controls = row(
            QLabel("Studies:"),
            self.study_choice,
            QLabel("  Patients:"),
            self.group_choice,
            QWidget(),
            self.advised_button,
            self.stop_button,
            stretch=4,
        )
        self.validation = ValidationView(
            self, lambda: self.refresh() if self.threshold_for else None
        )
        self.validation.layout().insertWidget(1, self._threshold_row())
        self.tabs = QTabWidget()
        self.tabs.addTab(split(Qt.Horizontal, (self.plot, 560), (self.genes, 440)), "Size")
        self.tabs.addTab(self.validation, "Validation")
        self.mainArea.layout().addWidget(controls)
        self.mainArea.layout().addWidget(self.summary)
        self.mainArea.layout().addWidget(self.tabs, 1)
        self.handleNewSignals()

    def _threshold_row(self) -> QWidget:
        aims = {
            "": "the likelier class",
            "sensitivity": "a sensitivity of",
            "specificity": "a specificity of",
        }
        self.threshold_choice = Choice(self, "threshold_for", aims, self.refresh)
        self.threshold_choice.setMinimumContentsLength(16)
        self.threshold_choice.setToolTip(
            "The threshold is chosen on held-out samples, and kept with the predictors"
        )
        self.wanted_spin = QSpinBox(
            minimum=50, maximum=99, suffix="%", value=self.wanted, keyboardTracking=False
        )
        self.wanted_spin.valueChanged.connect(self._on_wanted)
        self.threshold_note = note()
        self.threshold_row = row(
            QLabel("Call for"),
            self.threshold_choice,
            self.wanted_spin,
            self.threshold_note,
            stretch=3,
        )
        return self.threshold_row

    def _on_wanted(self, percent: int) -> None:
        self.wanted = percent
        self.refresh()

    def sizeHint(self) -> QSize:
        return QSize(1120, 660)

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner = learner

    @Inputs.predictors
    def set_predictors(self, predictors: PredictorSet | None) -> None:
        self.predictors = predictors

    def handleNewSignals(self) -> None:
        self.describe_samples(getattr(self.learner, "class_name", None))
        self.done = None
        self.refresh()

    def choose_size(self, genes_per_class: int) -> None:
        if self.done is not None:
            self.genes_per_class = genes_per_class
            self.picked_for = self.done.found.study.fingerprint
            self.refresh()

    def refresh(self) -> None:
        self.cancel()
        learner = self.learner or GaussianKernelsLearner()
        if not isinstance(learner, GaussianKernelsLearner):
            self.on_exception(ValueError("The learner must come from the Gaussian Kernels widget."))
        elif self.data is None:
            self.clear_results()
        else:
            if self.done is None:
                self._show(None)
            # What is chosen here goes before the learner's choice.
            own = {key: name for key, name in self.sample_settings().items() if name is not None}
            design, picked = replace(learner.design, **own), {self.picked_for: self.genes_per_class}
            aim = self.tested_class, self.threshold_for, self.wanted / 100
            given = [*learner.hand_picked, *(self.predictors.active if self.predictors else ())]
            self.start(run, list(self.tables), learner, design, given, picked, aim, self.done)

    def clear_results(self) -> None:
        self._show(None)
        self.Outputs.predictors.send(None)
        self.Outputs.evaluation.send(None)

    def explain(self, problem: str) -> None:
        self.summary.setText(paragraphs(["Nothing could be measured.", problem]))

    def figures(self) -> dict[str, Draw]:
        if self.tabs.currentWidget() is self.validation:
            return self.validation.figures()
        done = self.outcome
        return {"Error by Panel Size": drawn("error_figure", done.found, done.size)} if done else {}

    def on_done(self, outcome: Outcome) -> None:
        super().on_done(outcome)
        self.done = outcome
        self._show(outcome)
        by_key = {f"class {predictor.label}": predictor for predictor in outcome.predictors}
        self.Outputs.predictors.send(self.offer(by_key, outcome.trainer))
        self.Outputs.evaluation.send(outcome.results)

    def _show(self, outcome: Outcome | None) -> None:
        self.outcome = outcome
        self.validation.offer(lambda: outcome.tested if outcome else None)
        carried = outcome and outcome.predictors.validation
        threshold = carried.threshold if carried else None
        self.threshold_row.setVisible(
            bool(outcome and len(outcome.tested.colors) == 2 and not outcome.flattered)
        )
        self.wanted_spin.setVisible(bool(self.threshold_for))
        self.threshold_note.setText(threshold_sentence(threshold) if threshold else "")
        self.advised_button.setVisible(bool(outcome and outcome.size != outcome.found.chosen.size))
        if outcome is None:
            self.summary.setText("Link samples with known classes." if self.data is None else "")
            self.plot.show_sizes(None)
            self.genes.clear()
            return
        found, size = outcome.found, outcome.size
        self.summary.setText(paragraphs(size_wording.summary(found, size, outcome.flattered)))
        self.plot.show_sizes(found, size)
        self.warn({"no_threshold": outcome.no_threshold})
        sent: set[tuple[object, str]] = {
            (p.label, gene) for p in outcome.predictors for gene in p.gene_names
        }
        self.genes.show_items(*size_wording.gene_columns(found, size, sent))
        self.warn(wording.study_findings(found.study) | size_wording.gaps(found, size))
        ungrouped = self.group and self.group not in self.group_choice.keys
        self.warn({"not_grouped": ungrouped and self.group, "flattered": outcome.flattered})

    def send_report(self) -> None:
        if self.outcome is None:
            self.report_raw("No results.")
            return
        self.report_paragraph("Methods", escape(self.outcome.methods))
        self.report_plot()
        self.validation.report()
        self.report_table("Genes", self.genes.report_rows(), header_rows=1)
