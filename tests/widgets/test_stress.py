"""Seeded random use of all five widgets, linked as on the canvas.

For a longer run, set STRESS_SEEDS to a range such as 0-100, and STRESS_STEPS.
"""

import os
import random
import threading
import traceback
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QApplication
from numpy.testing import assert_equal
from Orange.data import Domain, StringVariable, Table
from Orange.evaluation import Results
from orangewidget.utils.signals import LazyValue

from orangecontrib.gaussian_kernels.core import PredictorSet
from orangecontrib.gaussian_kernels.widgets.common.controls import Choice
from orangecontrib.gaussian_kernels.widgets.common.grid import Grid
from orangecontrib.gaussian_kernels.widgets.common.tasks import WorkingWidget
from orangecontrib.gaussian_kernels.widgets.figures import paper
from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import OWExpressionData
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from ..files.geo_server import local_geo
from . import helpers
from .helpers import changed, click_rows, edit, pick, samples

SEEDS = range(*map(int, os.environ.get("STRESS_SEEDS", "0-3").split("-")))
STEPS = int(os.environ.get("STRESS_STEPS", "50"))

WIDGETS = {
    "file": OWExpressionData,
    "kernels": OWGaussianKernels,
    "sizes": OWPanelSize,
    "list": OWClassPredictors,
    "calls": OWPrediction,
}
# From a widget's output to a widget's input, and the link's key where the input takes several.
LINKS = [
    ("file", "data", "kernels", "data", (1,)),
    ("kernels", "learner", "sizes", "learner", ()),
    ("kernels", "predictors", "list", "predictors", (1,)),
    ("sizes", "predictors", "list", "predictors", (2,)),
    ("list", "predictors", "calls", "predictors", ()),
]


@cache
def tables():
    rng = np.random.default_rng(0)
    dense, other = samples(per_class=6), samples(1, per_class=6, effect=2)
    X, gaps = other.X, rng.random(other.X.shape) < 0.25
    flat = dense.X.copy()
    flat[:, ::2], flat[:, 1], flat[0, 3], flat[:, 5] = 0, 5 * (dense.Y == 0), 1e6, np.nan
    return {
        "dense": dense,
        "other": other,
        "two classes": samples(2, classes=2, per_class=7),
        "csr": changed(other, sp.csr_matrix(X * (X > 8))),
        "csc counts": changed(other, sp.csc_matrix(rng.poisson(2 ** (X - 8)).astype(float))),
        "gappy": changed(other, np.where(gaps, np.nan, X), np.where(gaps[:, 0], np.nan, other.Y)),
        "counts": changed(other, np.rint(2**X)),
        "flat genes": changed(dense, flat),
        "ct": changed(other, np.minimum(40 - X + 2.5 * (X < 7), 40)),
        "platform": changed(other, X + rng.normal(0, 2, X.shape[1])),
        "repeats": dense[np.repeat(np.arange(len(dense)), 2)],
        "zeros": changed(dense, 0 * X),
        "unknown": changed(dense, np.nan * X),
        "minute": changed(dense, dense.X * 1e-9),
        "odd names": helpers.oddly_named(),
        "tiny": samples(3, classes=2, per_class=3, genes=2, markers={"high": 1}),
        "one gene": helpers.with_genes(dense, dense.domain.attributes[:1]),
        "one sample": other[:1],
        "empty": dense[:0],
        "classless": helpers.classless(other),
        "none": None,
    }


def content(value):
    """An output as plain values to compare."""
    if isinstance(value, Table):
        X = value.X.toarray() if sp.issparse(value.X) else value.X
        return [str(value.domain), X, value.Y, value.metas.astype(str)]
    if isinstance(value, PredictorSet):
        return [value.validation] + [
            [
                (p.name, p.label, p.enabled, p.election, p.training.id, p.training.held_out),
                *((gene.name, gene.curves.width, gene.curves.centres) for gene in p.genes),
            ]
            for p in value
        ]
    if isinstance(value, Results):
        return [value.row_indices, value.actual, value.predicted, value.probabilities]
    if hasattr(value, "predictors"):
        return content(value.predictors)
    settings = value and {key: item for key, item in vars(value).items() if key[0] != "_"}
    return settings and settings | {"hand_picked": content(PredictorSet(value.hand_picked))}


class Walk:
    def __init__(self, bench, seed):
        self.bench, self.random, self.log = bench, random.Random(seed), []
        self.widgets = {name: bench.create_widget(kind) for name, kind in WIDGETS.items()}
        self.inputs = {name: {} for name in WIDGETS}
        self.passed = {}
        self.flow()
        for name, table in (("kernels", "dense"), ("calls", "other")):
            self.give(name, "data", tables()[table])
        self.flow()

    def choose(self, options):
        self.log.append(chosen := self.random.choice(list(options)))
        return chosen

    def give(self, name, signal, value, key=()):
        if signal == "data" and name != "calls":
            key = key or (1,)
        self.inputs[name][signal, key] = value
        self.bench.give(signal, value, *key, widget=self.widgets[name], settle=False)

    def flow(self):
        for link in LINKS:
            source, output, sink, signal, key = link
            value = self.bench.out(output, self.widgets[source])
            if self.passed.get(link) is not value:
                self.passed[link] = value
                self.give(sink, signal, value, key)
        self.bench.settle(self.widgets["calls"])

    def step(self):
        actions = {"data": 4, "choice": 4, "grid": 4, "kernels": 6, "shelf": 5, "file": 1}
        actions |= {"stop": 1, "delete": 1, "compare": 2, "flow": 4, "look": 1}
        actions |= {"study": 2, "side_input": 2, "calibrate": 2, "download": 1, "draw": 2}
        getattr(self, self.choose(name for name, n in actions.items() for _ in range(n)))()
        if self.random.random() < 0.5:
            QApplication.processEvents()

    def data(self):
        name = self.choose(["kernels", "kernels", "calls", "calls", "sizes"])
        self.give(name, "data", tables()[self.choose([*tables(), *["dense", "other"] * 3])])

    def study(self):
        name, table = self.choose(["kernels", "sizes"]), self.choose([*tables(), "none", "none"])
        self.give(name, "data", tables()[table], (2,))

    def side_input(self):
        signature = Table.from_list(
            Domain([], metas=[StringVariable("Gene"), StringVariable("Class")]),
            [["gene0", "A"], ["gene1", "b"], ["absent", "B"], ["gene2", "Z"]],
        )
        if self.choose([True, False]):
            self.give("kernels", "signature", self.choose([signature, tables()["tiny"], None]))
        else:
            self.give("kernels", "new_data", tables()[self.choose(tables())])

    def calibrate(self):
        self.give("calls", "data", tables()[self.choose(["platform", "ct", "counts", "gappy"])])
        if made := self.bench.out("calibrated", self.widgets["calls"]):
            made.save(path := self.bench.folder / "calibrated.json")
            self.widgets["list"].load(str(path))
            self.bench.assertFalse(self.bench.said("Error", self.widgets["list"]))

    def download(self):
        widget = self.widgets["file"]
        widget.download(self.choose(["GSE14001", "GDS9000", "GSE404", "nonsense"]), "")
        if self.choose([True, False]):
            self.bench.settle(widget)
            QApplication.processEvents()
        # A failed download leaves the window empty until the last file is read again.
        widget.reload()

    def draw(self):
        widget = self.widgets[self.choose(WIDGETS)]
        self.bench.settle(widget)
        figures = widget.figures()
        if getattr(widget, "calls", None):
            figures["page"] = lambda: patient_page(widget.calls, 0)
        if figures:
            paper.save(figures[self.choose(figures)], self.bench.folder / "figure.svg")

    def file(self):
        widget, data = self.widgets["file"], tables()["other"]
        rows = ["\t".join(["gene", *(f"{'ABC'[int(y)]}_{i}" for i, y in enumerate(data.Y))])]
        rows += ["\t".join([f"gene{g}", *map(str, column)]) for g, column in enumerate(data.X.T)]
        path = self.bench.folder / f"{self.choose(['whole', 'whole', 'cut', 'absent'])}.txt"
        if path.stem != "absent" and not path.exists():
            path.write_text("\n".join(rows)[: 900 if path.stem == "cut" else None])
        widget.open_data(str(path))
        combo = getattr(widget.files, self.choose(["treatment", "layout", "class_name"]))
        if self.choose([True, False]):
            combo.setCurrentIndex(self.choose(range(combo.count())))
            combo.activated.emit(combo.currentIndex())

    def choice(self):
        choices = self.widgets[self.choose(["kernels", "kernels", "sizes", "calls"])].findChildren(
            Choice
        )
        choice = choices[self.choose(range(len(choices)))]
        if keys := [key for key in choice.keys if "list" not in str(key)]:
            pick(choice, self.choose(keys))

    def grid(self):
        grids = self.widgets[self.choose(list(WIDGETS)[1:])].findChildren(Grid)
        grid = grids[self.choose(range(len(grids)))]
        if rows := grid.model().rowCount():
            if grid.horizontalHeader().sectionsClickable():
                order = self.choose([Qt.AscendingOrder, Qt.DescendingOrder])
                grid.sortByColumn(self.choose(range(grid.model().columnCount())), order)
            many = self.choose(range(4 if grid.selectionMode() == Grid.ExtendedSelection else 2))
            click_rows(grid, *(self.choose(range(rows)) for _ in range(many)))

    def kernels(self):
        widget = self.widgets["kernels"]
        panel = widget.panel

        def toggle(check_list):
            if check_list.count():
                item = check_list.item(self.choose(range(check_list.count())))
                if item.flags() & Qt.ItemIsEnabled:
                    item.setCheckState(self.choose([Qt.Checked, Qt.Unchecked]))

        def drag():
            panel.slider.setSliderDown(self.choose([True, False]))
            panel.slider.setValue(self.choose(range(-20, 21)))
            panel.slider.setSliderDown(False)

        def make():
            self.bench.settle(widget)
            widget.select_genes([f"gene{self.choose(range(62))}" for _ in range(3)])
            widget.predictor_name.setText(self.choose(["", "A", "<b>x</b>"]))
            widget.make_button.click()

        actions = {
            "drag": drag,
            "make": make,
            "make now": widget.make_button.click,
            "remove": widget.own.remove_button.click,
            "retrain": widget.own.retrain_button.click,
            "class": lambda: toggle(panel.classes),
            "covariate": lambda: toggle(panel.covariates),
            "size": lambda: panel.size.setValue(self.choose([1, 3, 100])),
            "diverse": panel.diverse.toggle,
            "filter": lambda: widget.genes.filter.setText(self.choose(["", "kinase", "?"])),
            "panel size": lambda: self.widgets["sizes"].choose_size(self.choose([0, 1, 10])),
        }
        actions[self.choose(actions)]()

    def shelf(self):
        widget, path = self.widgets["list"], str(self.bench.folder / "predictors.json")

        def swap():
            if widget.details.swap_button.isEnabled():
                menu = widget.details.swap_button.menu()
                menu.aboutToShow.emit()
                menu.actions()[0].trigger()

        def mark():
            if widget.entries:
                row = self.choose(range(len(widget.entries)))
                edit(widget.grid, row, self.choose([True, False, "A", "=1+1", " "]))

        actions = {
            "swap": swap,
            "mark": mark,
            "drop": widget.details.drop_button.click,
            "delete": widget.delete_button.click,
            "undo": widget.undo_button.click,
            "restore": widget.restore,
            "retrain": widget.retrain,
            "names": widget.names_box.toggle,
            "tab": lambda: widget.tabs.setCurrentIndex(self.choose([0, 1])),
            "save": lambda: (widget.save(path), self.bench.settle(widget)),
            "load": lambda: widget.load(path),
            "save workflow": lambda: self.bench.saved(widget),
        }
        actions[self.choose(actions)]()

    def stop(self):
        self.widgets[self.choose(["kernels", "sizes", "calls"])].stop_button.click()

    def look(self):
        widget = self.widgets[self.choose(WIDGETS)]
        widget.grab()
        self.bench.assertNotIn("<b>x</b>", self.bench.report(widget))

    def copy(self, name):
        copy = self.bench.reopened(self.widgets[name])
        for (signal, key), value in self.inputs[name].items():
            self.bench.give(signal, value, *key, widget=copy, settle=False)
        return copy

    def delete(self):
        name = self.choose(WIDGETS)
        old, self.widgets[name] = self.widgets[name], self.copy(name)
        self.bench.delete(old)

    def outputs(self, widget):
        self.bench.settle(widget)
        values = {
            s.name: self.bench.get_output(s, widget=widget) for s in widget.get_signals("outputs")
        }
        return {
            name: content(value.get_value() if LazyValue.is_lazy(value) else value)
            for name, value in values.items()
        }

    def compare(self, name=None):
        """A fresh widget has no past, so whatever is stale in the used one differs from it."""
        name = name or self.choose(WIDGETS)
        widget = self.widgets[name]
        if hasattr(widget, "stop_button") and widget.stop_button.text() == "Resume":
            widget.stop_button.click()
        used, copy = self.outputs(widget), self.copy(name)
        assert_equal(self.outputs(copy), used, name)
        self.bench.assertFalse(widget.isInvalidated())
        if name in ("sizes", "calls"):
            self.bench.assertEqual(copy.summary.text(), widget.summary.text())
        if name != "list":
            self.bench.assertEqual(self.bench.said("Error", copy), self.bench.said("Error", widget))
        self.bench.delete(copy)


class TestStress(helpers.Bench):
    def use_at_random(self, seed):
        show = WorkingWidget.on_exception

        def show_deliberate(widget, error):
            # A library's ValueError would otherwise pass for one of our messages.
            for last in traceback.extract_tb(error.__traceback__)[-1:]:
                if "gaussian_kernels" not in last.filename or not last.line.startswith("raise"):
                    self.swallowed.append("".join(traceback.format_exception(error)))
            show(widget, error)

        self.enterContext(patch.object(WorkingWidget, "on_exception", show_deliberate))
        threads = set(threading.enumerate())
        geo = self.enterContext(ExitStack())
        geo.enter_context(local_geo(self.folder / "cache"))
        walk = Walk(self, seed)
        try:
            for _ in range(STEPS):
                walk.step()
                self.assertFalse(self.swallowed, "".join(self.swallowed[:1]))
            walk.flow()
            for name in WIDGETS:
                walk.compare(name)
        except Exception as error:
            error.add_note(f"After: {walk.log}")
            raise
        for widget in walk.widgets.values():
            self.delete(widget)
        geo.close()
        self.assertEqual(set(threading.enumerate()) - threads, set())


for _seed in SEEDS:
    setattr(TestStress, f"test_seed_{_seed}", lambda self, seed=_seed: self.use_at_random(seed))
