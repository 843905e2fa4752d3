"""The Gaussian Kernels widget's control area. It reads and writes the widget's settings."""

from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QCheckBox, QLabel, QLineEdit, QSlider, QSpinBox
from Orange.data import Table

from ...core.data.classes import MAX_CLASSES, MIN_CLASS_SIZE, usual_spellings
from ...core.predictors.choosing import MAX_GENES_PER_CLASS
from ...tables.reading import (
    DEPTH,
    annotation_variables,
    broader_columns,
    class_colors,
    covariate_names,
    treatment_of,
)
from ...text.phrases import brief
from ..common.colors import swatch
from ..common.controls import CheckList, Choice, ask_genes, button, form
from ..common.wording import ABOUT_ELECTION, ELECTION_CHOICES, TREATMENT_CHOICES
from .pairing import PairingDialog

WIDTH_RULES = {"scott": "Automatic (Scott)", "silverman": "Robust (Silverman)", "typed": "Typed"}
POOLS = {
    "all": "All genes",
    "high": "High in the class",
    "list": "My list…",
    "high list": "My list, high in the class…",
}
STEPS_PER_DOUBLING = 10


class KernelControls:
    def __init__(self, widget: Any) -> None:
        self.widget = widget
        self._add_classes()
        self._add_curves()

    def _add_classes(self) -> None:
        widget = self.widget
        self.class_variable = Choice(widget, "class_name", {}, widget.on_samples)
        self.classes = CheckList(most_rows=5)
        self.classes.toggled.connect(lambda name, on: self._toggle("left_out", name, not on))
        self.pair_button = button(
            "Pair Classes…", self._ask_pairs, "Join classes that are the same"
        )
        self.parents = Choice(widget, "parents", {}, widget.on_design)
        self.parents.setToolTip(
            "A sample between two classes of one broader class is called as that"
        )
        rows = [
            ("", self.class_variable),
            ("", self.classes),
            ("", self.pair_button),
            ("Broader:", self.parents),
            ("Studies:", widget.study_choice),
            ("Patients:", widget.group_choice),
        ]
        self._samples = form(widget.controlArea, "Samples", rows).layout()
        self.covariates = CheckList(most_rows=3)
        self.covariates.setToolTip("Genes are scored again without the effects of what you tick")
        self.covariates.toggled.connect(lambda name, on: self._toggle("covariates", name, on))
        self.covariates_box = form(widget.controlArea, "Control for", [("", self.covariates)])
        self.covariates_box.hide()

    def _add_curves(self) -> None:
        widget = self.widget
        self.values = Choice(widget, "values", TREATMENT_CHOICES, widget.on_design)
        self.rule = Choice(widget, "width_rule", WIDTH_RULES, self._on_rule)
        self.rule.setToolTip(
            "Each sample adds a bell of this width to its class's curve.\nRobust suits genes "
            "with outliers."
        )
        self.typed = QLineEdit(f"{widget.typed_width:g}", toolTip="In the data's units")
        self.typed.editingFinished.connect(self._on_typed)
        self.slider = QSlider(
            Qt.Horizontal,
            minimum=-2 * STEPS_PER_DOUBLING,
            maximum=2 * STEPS_PER_DOUBLING,
            pageStep=5,
            tickInterval=STEPS_PER_DOUBLING,
            tickPosition=QSlider.TicksBelow,
        )
        self.slider.setToolTip("Narrow curves follow single samples; wide ones blur the classes")
        self.slider.setValue(round(np.log2(widget.scale) * STEPS_PER_DOUBLING))
        self.slider.valueChanged.connect(self._on_slider)
        self.factor = QLabel()
        self.factor.setMinimumWidth(self.factor.fontMetrics().horizontalAdvance("× 0.000"))
        rows = [
            ("Values:", self.values),
            ("Smoothing:", self.rule),
            (" ", self.typed),
            (self.factor, self.slider),
        ]
        self._curves = form(widget.controlArea, "Curves", rows).layout()
        self._show_width()

    def add_recipe(self) -> None:
        widget = self.widget
        self.size = QSpinBox(
            minimum=1,
            maximum=MAX_GENES_PER_CLASS,
            value=widget.genes_per_class,
            keyboardTracking=False,
        )
        self.size.valueChanged.connect(lambda size: self._set("genes_per_class", size))
        self._pool = widget.pool
        self.pool = Choice(widget, "pool", POOLS, self._on_pool)
        self.diverse = QCheckBox("Pass over genes that repeat others", checked=widget.diverse)
        self.diverse.setToolTip(
            "Favours genes that add something new.\nOff, the top of the list is taken as it stands."
        )
        self.diverse.toggled.connect(lambda on: self._set("diverse", on))
        self.election = Choice(widget, "election", ELECTION_CHOICES, widget.on_recipe)
        self.election.setToolTip(ABOUT_ELECTION)
        rows = [
            ("Genes per class:", self.size),
            ("From:", self.pool),
            ("To call:", self.election),
            ("", self.diverse),
        ]
        form(widget.controlArea, "Automatic predictors", rows)

    def offer(self, data: Table | None) -> None:
        """Fill in what these data have. Settings for what they lack are kept for other data."""
        widget = self.widget
        variables = annotation_variables(data) if data is not None else []
        treated = treatment_of(data) if data is not None else None
        if treated and treated.changes_values:
            self.values.offer({widget.values: "Already on a log scale"})
        else:
            self.values.offer(TREATMENT_CHOICES)
        self.values.setEnabled(self.values.count() > 1)
        categorical = {v.name: v.name for v in variables if v.is_discrete}
        self.class_variable.offer(categorical)
        target = widget.class_variable()
        self.class_variable.setCurrentIndex(list(categorical).index(target.name) if target else -1)
        if data is None or target is None:
            self.classes.offer({}, ())
        else:
            column = data.get_column(target)
            counts = np.bincount(
                column[~np.isnan(column)].astype(int), minlength=len(target.values)
            )
            sizes = dict(zip(target.values[: 2 * MAX_CLASSES], counts, strict=False))
            for label, other in (usual_spellings(sizes) | widget.same_classes).items():
                if label in sizes and sizes.get(other):
                    sizes[other] += sizes.pop(label)
            colors = class_colors(target)
            self.classes.offer(
                {
                    value: f"{name} ({sizes[value]:,})"
                    for value, name in zip(sizes, brief(sizes, 22), strict=True)
                },
                set(sizes) - set(widget.left_out),
                [swatch(colors[value]) for value in sizes],
                {value for value, size in sizes.items() if size < MIN_CLASS_SIZE},
            )
        columns = broader_columns(data, target) if data is not None and target else []
        self.parents.offer({"": "No broader classes"} | {name: name for name in columns})
        self.parents.setCurrentIndex(max(self.parents.currentIndex(), 0))
        for part in (self.parents, self._samples.labelForField(self.parents)):
            part.setVisible(bool(columns))
        several = len(widget.tables) > 1 or widget.sample_settings()["studies"]
        self.pair_button.setVisible(target is not None and bool(several or widget.same_classes))
        others = {name: name for name in covariate_names(data, target)} if data is not None else {}
        others |= {DEPTH: DEPTH} if DEPTH in widget.covariates else {}
        self.covariates.offer(others, widget.covariates)
        self.covariates_box.setVisible(bool(others))

    def _toggle(self, setting: str, name: str, among: bool) -> None:
        others = [other for other in getattr(self.widget, setting) if other != name]
        setattr(self.widget, setting, [*others, name] if among else others)
        self.widget.on_design()

    def _ask_pairs(self) -> None:
        widget = self.widget
        labels = widget.class_variable().values[: 2 * MAX_CLASSES]
        dialog = PairingDialog(widget, labels, widget.same_classes)
        if dialog.exec():
            widget.same_classes = dialog.pairs()
            widget.on_samples()

    def _set(self, setting: str, value: Any) -> None:
        setattr(self.widget, setting, value)
        self.widget.on_recipe()

    def _on_pool(self) -> None:
        widget = self.widget
        if "list" in widget.pool:
            genes = ask_genes(widget, "Genes that predictors may use", widget.allowed)
            if not genes:
                widget.pool = self._pool
                self.pool.show_setting()
                return
            widget.allowed = genes
        self._pool = widget.pool
        widget.on_recipe()

    def _on_rule(self) -> None:
        self._show_width()
        self.widget.on_width()

    def _on_typed(self) -> None:
        try:
            width = float(self.typed.text().replace(",", "."))
        except ValueError:
            width = 0
        if 0 < width < 1e100 and width != self.widget.typed_width:
            self.widget.typed_width = width
            self.widget.on_width()
        self.typed.setText(f"{self.widget.typed_width:g}")

    def _on_slider(self, steps: int) -> None:
        self.widget.scale = 2 ** (steps / STEPS_PER_DOUBLING)
        self._show_width()
        self.widget.on_width(dragging=self.slider.isSliderDown())

    def _show_width(self) -> None:
        self.factor.setText(f"× {self.widget.scale:.2f}")
        for part in (self.typed, self._curves.labelForField(self.typed)):
            part.setVisible(self.widget.width_rule == "typed")
