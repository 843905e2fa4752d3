"""The Gaussian Kernels widget."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize, Qt, QTimer
from AnyQt.QtWidgets import QInputDialog, QLabel, QLineEdit
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ..core import Predictor, PredictorSet, Width
from ..core.predictors.choosing import DEFAULT_GENES_PER_CLASS, LEADERS
from ..core.predictors.predictor import DEFAULT_ELECTION
from ..core.scoring.chance import BELIEVABLE, Chance
from ..learner import GaussianKernelsLearner
from ..tables.reading import DEPTH, annotation_variables, covariate_names, sample_keys
from ..text.findings import ridge_phrase, treatment_sentence, units
from ..text.phrases import brief, counted
from . import icon_path
from .common import wording
from .common.chart import CurveChart
from .common.colors import swatch
from .common.controls import Choice, ask_genes, button, form, hint, row, split
from .common.drawings import MOST_CHARTS, Sheet, drawings_by_study, study_drawings
from .common.line_plots import ChancePlot
from .common.markup import as_message
from .common.offer import pack, unpack
from .common.saving import Draw, drawn
from .common.side_task import SideTask
from .common.training_input import TrainingWidget
from .kernels import wording as kernel_wording
from .kernels.controls import KernelControls
from .kernels.findings import FindingList, Line, can_control_for, suspects
from .kernels.gene_list import GeneList
from .kernels.own_predictors import OwnPredictors
from .kernels.work import Work, compute, score_table, selected_data, shuffle

DRAG_MILLISECONDS = 150  # between scorings while the width is dragged


class OWGaussianKernels(TrainingWidget):
    name = "Gaussian Kernels"
    description = "Find the genes that set each class apart, and make predictors of them."
    icon = icon_path("GaussianKernels")
    priority = 20
    keywords = "gaussian kernels, markers, rank, genes, density, differential expression"

    class Inputs(TrainingWidget.Inputs):
        new_data = Input("Genes of New Data", Table, explicit=True)
        signature = Input("Signature", Table, explicit=True)

    class Outputs:
        predictors = Output("Predictors", PredictorSet, default=True, dynamic=False)
        learner = Output("Learner", Learner, dynamic=False)
        selected = Output("Selected Genes", Table, default=True)
        scores = Output("Scores", Table)
        suspects = Output("Suspect Samples", Table)

    class Warning(TrainingWidget.Warning):
        stale = Msg("The data changed after these were made: {}. Press Retrain to update them.")
        not_on_list = Msg("On your list but not in the data: {}.")
        signature_genes = Msg("In the signature, but not usable in the data: {}.")
        signature_classes = Msg("The data lack these classes of the signature: {}.")
        not_in_signature = Msg("Not in the signature, so their genes are chosen automatically: {}.")
        lucky = Msg(f"May be there by chance (FDR over {BELIEVABLE:.0%}): {{}}.")
        not_selected = Msg("Not in the data: {}.")
        not_made = Msg("No predictor was made. {}")

    class Information(OWWidget.Information):
        treated = Msg("The values were changed. {}")
        samples = Msg("{} Test and Score knows nothing of that, and would flatter. Use Panel Size.")

    settings_version = 3
    same_classes: dict[str, str] = Setting({}, schema_only=True)
    studies_apart: bool = Setting(False, schema_only=True)
    class_name: str = Setting("", schema_only=True)
    left_out: list[str] = Setting([], schema_only=True)
    covariates: list[str] = Setting([], schema_only=True)
    values: str = Setting("auto", schema_only=True)
    width_rule: str = Setting("scott", schema_only=True)
    typed_width: float = Setting(0.5, schema_only=True)
    scale: float = Setting(1.0, schema_only=True)
    genes_per_class: int = Setting(DEFAULT_GENES_PER_CLASS, schema_only=True)
    pool: str = Setting("all", schema_only=True)
    allowed: list[str] = Setting([], schema_only=True)
    diverse: bool = Setting(True, schema_only=True)
    parents: str = Setting("", schema_only=True)
    leaders: int = Setting(LEADERS, schema_only=True)  # see `Recipe`
    election: str = Setting(DEFAULT_ELECTION, schema_only=True)
    shown_class: str = Setting("", schema_only=True)
    selection: list[str] | None = Setting(None, schema_only=True)  # None means the best gene
    without: list[int] = Setting([], schema_only=True)  # see `sample_keys`
    accepted: list[str] = Setting([], schema_only=True)  # findings that the user knows of
    meanings: dict[str, str] = Setting({}, schema_only=True)  # of ambiguous gene names
    hand_picked: dict[str, Any] = Setting({}, schema_only=True)

    # Scenes are exported by Qt itself; pyqtgraph's SVG exporter fails with recent Qt.
    graph_name = "chart.sceneObj"

    def __init__(self) -> None:
        super().__init__(self.on_samples)
        self.new_data: Table | None = None
        self.signature: Table | None = None
        self.work = Work()
        self.shown = Work()  # what the list shows; it lags behind `work` during a drag
        self.chance: Chance | None = None
        self.shuffler = SideTask(self)
        self.shuffler.done.connect(self._on_chance)
        self.shuffler.advanced.connect(
            lambda done: self.chance_plot.show_note(f"Shuffling labels… {done}%")
        )
        self.drag_timer = QTimer(
            self, singleShot=True, interval=DRAG_MILLISECONDS, timeout=self.refresh
        )

        self.panel = KernelControls(self)
        self.own = OwnPredictors(unpack(self.hand_picked), lambda: self.work.trainer)
        self.own.changed.connect(self._on_own_changed)
        self.own.failed.connect(lambda text: self.warn({"not_made": text}))
        self.own_box = form(self.controlArea, "Hand-picked predictors", [("", self.own)])
        self.panel.add_recipe()
        gui.rubber(self.controlArea)
        self.buttonsArea.layout().addWidget(self.stop_button)
        self._add_views()
        self.on_samples()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        super().migrate_settings(settings, version)
        if (version or 1) < 3:
            settings["leaders"] = 0  # its panel may have been ordered, and must stay as it was

    def _add_views(self) -> None:
        self.class_choice = Choice(self, "shown_class", {}, self._on_shown_class)
        self.class_choice.setSizeAdjustPolicy(Choice.AdjustToContents)
        self.genes = GeneList()
        self.genes.chosen.connect(self._on_selection)
        self.predictor_name = QLineEdit(maximumWidth=200)
        self.predictor_name.returnPressed.connect(self.make_predictor)
        self.make_button = button(
            "Make Predictor",
            self.make_predictor,
            "It takes the place of this class's automatic predictor",
        )
        self.selection_label = QLabel()
        self.apart_box = gui.checkBox(
            None, self, "studies_apart", "Draw each study", callback=self._draw
        )
        self.chart, self.chance_plot = CurveChart(), ChancePlot()
        paste = button("Select by List…", self._ask_selection)
        self.findings = FindingList()
        self.mainArea.layout().addWidget(self.findings)
        self.mainArea.layout().addWidget(
            row(QLabel("Genes for"), self.class_choice, self.genes.filter, paste)
        )
        listing = row(
            self.genes,
            row(
                self.selection_label,
                self.apart_box,
                self.predictor_name,
                self.make_button,
                stretch=0,
            ),
            vertical=True,
        )
        plots = split(Qt.Horizontal, (self.chart, 520), (self.chance_plot, 240))
        self.mainArea.layout().addWidget(split(Qt.Vertical, (listing, 360), (plots, 290)), 1)

    def sizeHint(self) -> QSize:
        return QSize(1080, 700)

    @Inputs.new_data
    def set_new_data(self, data: Table | None) -> None:
        self.new_data = data

    @Inputs.signature
    def set_signature(self, signature: Table | None) -> None:
        self.signature = signature

    def handleNewSignals(self) -> None:
        if self.tables_changed:
            self.on_samples()
        else:
            self.on_recipe()

    def class_variable(self) -> DiscreteVariable | None:
        """The chosen one, else the target, else (where there is no target) none."""
        variables = [] if self.data is None else annotation_variables(self.data)
        chosen = next((v for v in variables if v.name == self.class_name and v.is_discrete), None)
        target = self.data is not None and self.data.domain.has_discrete_class
        return chosen or (variables[0] if target else None)

    def learner(self) -> GaussianKernelsLearner:
        """The present settings; selected rows and hand-picked predictors are not among them."""
        variable, typed = self.class_variable(), self.width_rule == "typed"
        usable = self.covariates if self.data is None else covariate_names(self.data, variable)
        learner = GaussianKernelsLearner(
            self.genes_per_class,
            self.typed_width * self.scale if typed else self.width_rule,
            1.0 if typed else self.scale,
            self.election,  # type: ignore[arg-type]
            self.diverse,
            "high" in self.pool,
            tuple(self.meanings.get(name, name) for name in self.allowed)
            if "list" in self.pool
            else None,
            tuple(name for name in self.covariates if name in (*usable, DEPTH)),
            tuple(self.left_out),
            self.values,
            variable.name if variable else None,
            same_classes=dict(self.same_classes),
            new_genes=None if self.new_data is None else self.new_data.domain.attributes,
            without=tuple(self.without),
            parents=self.panel.parents.key,
            **self.sample_settings(),
        )
        learner.leaders = self.leaders
        return learner

    def on_samples(self) -> None:
        self.describe_samples(self.class_name or None)
        self.panel.offer(self.data)
        self.on_design()

    def on_design(self) -> None:
        self.work = Work()
        self._show(self.work)
        self.refresh()

    def on_width(self, dragging: bool = False) -> None:
        self.cancel()
        self.work = Work(self.work.data, self.work.study, self.work.texts)
        self._draw()
        if not dragging:
            self.refresh()
        elif not self.drag_timer.isActive():
            self.drag_timer.start()
        self.setInvalidated(self.data is not None)

    def on_recipe(self) -> None:
        self.work = replace(self.work, automatic=None, published=())
        self.refresh()

    def refresh(self) -> None:
        self.cancel()
        self.drag_timer.stop()
        self._send_learner()
        if self.work.scores is None:
            self.shuffler.cancel()
            self.chance = None
        if self.data is None:
            self.clear_results()
        else:
            self.start(
                compute,
                list(self.tables),
                self.learner(),
                self.signature,
                dict(self.meanings),
                self.work,
            )

    def clear_results(self) -> None:
        if self.shown.scores is not self.work.scores:
            self._show(self.work)
        self._send_all()

    def explain(self, problem: str) -> None:
        if self.shown.scores is None:
            self.genes.say(problem)

    def figures(self) -> dict[str, Draw]:
        return {"Curves": drawn("curves_figure", self.chart.shown)} if self.chart.plots else {}

    def on_partial_result(self, work: Work) -> None:
        self.work = work
        if work.scores is not self.shown.scores:
            self._show(work)

    def on_done(self, work: Work) -> None:
        super().on_done(work)
        self.on_partial_result(work)
        self._send_all()
        if self.signature is not None:
            self._send_learner()
        if self.chance is None and self.shuffler.task is None:
            self.shuffler.start(shuffle, work.scores)

    def _on_chance(self, chance: Chance) -> None:
        if self.work.scores is not None:
            self.chance = chance
            self._show_chance()
            self._send_scores()
            self._show_findings()

    def _show(self, work: Work) -> None:
        self.shown = work
        study = work.study if work.scores else None
        labels = [str(label) for label in study.classes.labels] if study else []
        if labels and self.shown_class not in labels:
            self.shown_class, self.selection = labels[0], None
        self.class_choice.offer(
            dict(zip(labels, brief(labels, 22), strict=True)),
            [swatch(color) for color in self._colors()],
        )
        self._show_list()

    def _colors(self) -> list[str]:
        scores = self.shown.scores
        return [scores.study.notes.colors[c] for c in scores.study.classes.labels] if scores else []

    def _on_shown_class(self) -> None:
        self.selection = None
        self._show_list()
        # With the list sorted or filtered, its first row need not be the best gene.
        if len(top := self.genes.model().items[:1]) and top[0] != self.genes.current():
            self.genes.select(top)
            self._on_selection()
        self._send_selected()
        self.genes.setFocus()

    def _show_list(self) -> None:
        scores, code = self.shown.scores, self.class_choice.currentIndex()
        if scores is None or self.shown.texts is None:
            self.genes.clear()
        else:
            self.genes.show_scores(scores, self.shown.texts, code, self._colors()[code])
            if self.selection != []:
                self.genes.select(self._columns(self.selection or []) or scores.order(code)[:1])
            self._mark_genes()
        self._show_chance()
        self._draw()

    def _columns(self, names: list[str]) -> list[int]:
        columns = self.shown.study.genes.columns if self.shown.study else {}
        return [columns[name] for name in names if name in columns]

    def _selected_names(self) -> list[str]:
        names = self.shown.study.genes.names if self.shown.study else []
        return [names[gene] for gene in self.genes.selected()]

    def _show_chance(self) -> None:
        code = self.class_choice.currentIndex()
        if self.chance is None or self.shown.scores is None:
            self.chance_plot.show_note("")
        else:
            self.chance_plot.show_chance(self.chance, code, self._colors()[code])
            self.genes.show_rates(self.chance, code)

    def _draw(self) -> None:
        study, genes = self.shown.study, self.genes.selected()
        self.selection_label.setText(f"{counted(len(genes), 'gene')} selected")
        self.apart_box.setVisible(bool(study and study.studies))
        self.make_button.setEnabled(len(genes) > 0)
        hint(self.predictor_name, f"{self.shown_class} markers" if study else "Name")
        if study is None or self.shown.scores is None:
            self.chart.clear()
            return
        drawn = genes[np.isfinite(self.shown.scores.plain[genes, 0])][:MOST_CHARTS]
        if not len(drawn):
            self.chart.clear("Too many values are missing to draw curves." if len(genes) else "")
            return
        settings, code = self.learner(), self.class_choice.currentIndex()
        width = Width(settings.width, settings.scale)
        if self.studies_apart and study.studies:
            drawn = drawn[:1]
            drawings = drawings_by_study(study, width, drawn[0], code)
        else:
            drawings = study_drawings(study, width, drawn, code)
        note = f"{len(drawn)} of {len(genes):,} genes" if len(drawn) < len(genes) else ""
        labels = study.classes.labels
        self.chart.show_curves(
            Sheet(drawings, labels, self._colors(), units(study.treatment), note)
        )

    def _on_selection(self) -> None:
        self.warn({"not_selected": "", "not_made": ""})
        self.selection = self._selected_names()
        self._draw()
        self._send_selected()

    def _ask_selection(self) -> None:
        if names := ask_genes(self, "Select genes"):
            self.select_genes(names)

    def select_genes(self, names: list[str]) -> None:
        if self.shown.study is None or self.shown.scores is None:
            return
        self.genes.filter.clear()
        named = self.shown.study.genes.named(names)
        self.genes.select(np.flatnonzero(self.shown.scores.best_probes(named)))
        self._on_selection()
        self.warn({"not_selected": self.shown.study.genes.unknown(names)})

    def make_predictor(self) -> None:
        if self.work.trainer is None:
            self.Warning.not_made("The genes are still being scored. Try again in a moment.")
            return
        name = self.predictor_name.text().strip() or self.predictor_name.placeholderText()
        try:
            self.own.add(
                self.work.trainer.predictor(name, self.shown_class, self._selected_names())
            )
            self.predictor_name.clear()
        except ValueError as error:
            self.warn({"not_made": str(error)})

    def _on_own_changed(self) -> None:
        self.Warning.not_made.clear()
        self.hand_picked = pack(self.own.predictors)
        self._send_predictors()
        self._send_learner()

    def _send_learner(self) -> None:
        """With a signature, it waits for the genes that the data have of it."""
        learner = self.learner()
        learner.panels = {p.label: p.gene_names for p in self.work.published}
        learner.hand_picked = list(self.own.predictors.values())
        waiting = self.signature is not None and self.work.automatic is None
        self.Outputs.learner.send(None if waiting else learner)

    def _predictors(self) -> dict[str, Predictor]:
        own = {f"signature {p.label}": p for p in self.work.published} | self.own.predictors
        own = {key: replace(p, election=self.election) for key, p in own.items()}  # type: ignore[arg-type]
        taken = {predictor.label for predictor in own.values()}
        automatic = {
            f"class {p.label}": p for p in self.work.automatic or () if p.label not in taken
        }
        return dict(sorted((automatic | own).items(), key=lambda entry: str(entry[1].label)))

    def _mark_genes(self) -> None:
        ours = [p for p in self._predictors().values() if p.label == self.shown_class]
        self.genes.mark(self._columns([name for p in ours for name in p.gene_names]))

    def _send_all(self) -> None:
        self._send_predictors()
        self._send_scores()
        self._send_selected()
        data, found = self.work.data, self.work.trainer and self.work.trainer.findings
        self.Outputs.suspects.send(suspects(data, found) if found else None)

    def _send_predictors(self) -> None:
        predictors = self._predictors()
        self.own.show_predictors()
        self.own_box.setVisible(bool(self.own.predictors))
        self._mark_genes()
        self._show_findings()
        self.Outputs.predictors.send(
            self.offer(predictors, self.work.trainer) if predictors else None
        )

    def _send_scores(self) -> None:
        scores, texts = self.work.scores, self.work.texts
        self.Outputs.scores.send(
            score_table(scores, texts, self.chance) if scores and texts else None
        )

    def _send_selected(self) -> None:
        data, study, genes = self.shown.data, self.shown.study, self.genes.selected()
        if data is None or study is None or not len(genes):
            self.Outputs.selected.send(None)
        else:
            self.Outputs.selected.send(
                LazyValue[Table](lambda: selected_data(data, study, genes), length=len(data))
            )

    def _show_findings(self) -> None:
        self.findings.show_lines(list(self._finding_lines()))
        if (study := self.work.study) is None:
            return
        predictors = self._predictors().values()
        own = {
            "stale": self.own.stale(),
            "not_on_list": study.genes.unknown(self.learner().allowed or ())
            if "list" in self.pool
            else [],
            "lucky": self.chance and kernel_wording.lucky_genes(study, predictors, self.chance),
        }
        self.warn(wording.study_findings(study) | self.work.signature_gaps | own)
        treatment, together = study.data.treatment, " ".join(wording.sample_sentences(study))
        changed = as_message(treatment_sentence(treatment))
        self.Information.treated(changed, shown=treatment.changes_values)
        self.Information.samples(as_message(together), shown=bool(together))

    def _finding_lines(self) -> Iterator[Line]:
        work = self.work
        for found in work.trainer.findings if work.trainer else ():
            assert work.study
            text, title = found.named(work.study), found.annotation
            if found.notes:
                yield Line(text, "Leave Out", partial(self.leave_out, found.rows))
            elif (
                title
                and can_control_for(work.study, title)
                and title in (*covariate_names(self.data, None), DEPTH)
            ):
                yield Line(text, "Control for It", partial(self._control_for, title))
            elif found.text not in self.accepted:
                yield Line(text, "I Know", partial(self._accept, found.text))
        for name, genes in work.ambiguous.items():
            text = f"'{name}' can mean {' or '.join(genes)}, so it is not used."
            yield Line(text, "Choose…", partial(self._ask_meaning, name, genes))
        if self.without and self.data is not None:
            text = f"You left out {counted(len(self.without), 'suspect sample')}."
            yield Line(text, "Put Back", lambda: self.leave_out(None))

    def leave_out(self, rows: np.ndarray | None) -> None:
        """None puts all back."""
        self.without = (
            [] if rows is None else [*self.without, *sample_keys(self.work.data)[rows].tolist()]
        )
        self.on_design()

    def _control_for(self, title: str) -> None:
        self.covariates = [*self.covariates, title]
        self.on_samples()

    def _accept(self, text: str) -> None:
        self.accepted = [*self.accepted, text]
        self._show_findings()

    def _ask_meaning(self, name: str, genes: tuple[str, ...]) -> None:
        gene, chosen = QInputDialog.getItem(
            self, "Choose a Gene", "Which gene is meant?", genes, editable=False
        )
        if chosen:
            self.meanings = self.meanings | {name: gene}
            self.on_recipe()

    def send_report(self) -> None:
        scores = self.work.scores
        if scores is None:
            self.report_raw("No scores.")
            return
        self.report_items([(key, escape(text)) for key, text in kernel_wording.settings(scores)])
        self.report_items(
            "Predictors",
            [
                (escape(p.name), escape(", ".join(p.gene_names)))
                for p in self._predictors().values()
            ],
        )
        if predictors := list(self._predictors().values()):
            self.report_items({"Ridge": ridge_phrase(predictors[0].training)})
        if trainer := self.work.trainer:
            lines = [finding.named(scores.study) for finding in trainer.findings]
            lines += [line.text for line in self.findings.lines if line.text not in lines]
            self.report_paragraph(
                "Check of the study", escape(" ".join(lines) or "Nothing was found.")
            )
        for line in self.warnings():
            self.report_paragraph(escape(line))
        if self.chart.plots:
            self.report_plot()
        self.report_table(
            f"Genes for {escape(self.shown_class)}", self.genes.report_rows(), header_rows=1
        )

    def onDeleteWidget(self) -> None:
        self.drag_timer.stop()
        self.shuffler.shutdown()
        super().onDeleteWidget()
