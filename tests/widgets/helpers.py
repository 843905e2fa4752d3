"""Data, controls and checks that the widgets' tests share."""

import ast
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import QItemSelectionModel, Qt
from AnyQt.QtGui import QImage, QTextDocumentFragment
from AnyQt.QtWidgets import QApplication
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.tests import base
from Orange.widgets.utils.concurrent import TaskState
from orangecanvas.scheme.readwrite import literal_dumps
from orangewidget.io import PngFormat, SvgFormat
from orangewidget.utils import getdeepattr
from orangewidget.utils.signals import LazyValue

from orangecontrib.gaussian_kernels.core import simulate
from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner
from orangecontrib.gaussian_kernels.widgets.common.side_task import SideTask

ODD_NAMES = ["<b>x</b>", "=1+1", "β-catenin"]


def samples(seed=0, *, labels=None, names=None, **options):
    """Three well parted classes, unless told otherwise. `names` renames the first genes."""
    defaults = {"per_class": 10, "classes": 3, "genes": 60, "markers": {"high": 36}, "effect": 5}
    made = simulate(seed=seed, **defaults | options)
    found, y = np.unique(made.y, return_inverse=True)
    genes = [ContinuousVariable(n) for n in [*(names or []), *made.genes[len(names or []) :]]]
    for number, gene in enumerate(genes):
        gene.attributes["description"] = f"{'kinase' if number % 10 == 0 else 'protein'} {number}"
    domain = Domain(
        genes,
        DiscreteVariable("Type", labels or found.tolist()),
        [StringVariable("Sample"), DiscreteVariable("Batch", ["first", "second"])],
    )
    metas = [[f"patient{seed}-{i}", float(b == "second")] for i, b in enumerate(made.batch)]
    data = Table.from_numpy(domain, made.X, y.astype(float), np.array(metas, dtype=object))
    data.name = f"study {seed}"
    return data


def oddly_named(seed=0):
    """Its classes, first genes and first samples bear names that invite interpretation."""
    data = samples(seed, labels=ODD_NAMES, names=ODD_NAMES, markers={"high": 3}, effect=8)
    with data.unlocked():
        data.metas[:3, 0] = ODD_NAMES
    data.name = ODD_NAMES[0]
    return data


def changed(data, X=None, y=None):
    X, y = data.X if X is None else X, data.Y if y is None else y
    result = Table.from_numpy(data.domain, X, y, data.metas)
    result.name = data.name
    return result


def with_genes(data, genes):
    return data.transform(Domain(genes, data.domain.class_vars, data.domain.metas))


def classless(data):
    return data.transform(Domain(data.domain.attributes, None, data.domain.metas[:1]))


def trained(data, genes_per_class=5, **options):
    return GaussianKernelsLearner(genes_per_class, **options)(data).predictors


def panels(predictors):
    return {predictor.name: predictor.gene_names for predictor in predictors}


def plain(html):
    """What Qt shows of rich text."""
    return QTextDocumentFragment.fromHtml(html).toPlainText()


def section(grid, title):
    return [c.title for c in grid.model().columns].index(title)


def cells(grid, title, role=Qt.DisplayRole):
    model, column = grid.model(), section(grid, title)
    return [model.index(row, column).data(role) for row in range(model.rowCount())]


def click_rows(grid, *rows):
    grid.clearSelection()
    for row in rows:
        grid.selectionModel().setCurrentIndex(
            grid.model().index(row, 0), QItemSelectionModel.Select | QItemSelectionModel.Rows
        )


def pick(choice, key):
    index = choice.keys.index(key)
    choice.setCurrentIndex(index)
    choice.activated.emit(index)


def tick(check_list, key, on=True):
    items = map(check_list.item, range(check_list.count()))
    item = next(item for item in items if item.data(Qt.UserRole) == key)
    item.setCheckState(Qt.Checked if on else Qt.Unchecked)


def edit(grid, row, value):
    """Type a name into a row, or tick or untick it."""
    index = grid.model().index(row, 0)
    if isinstance(value, bool):
        grid.model().setData(index, Qt.Checked if value else Qt.Unchecked, Qt.CheckStateRole)
    else:
        grid.model().setData(index, value)
    QApplication.processEvents()


def busy(widget):
    workers, timer = [widget, *widget.findChildren(SideTask)], getattr(widget, "drag_timer", None)
    return any(getattr(one, "task", None) for one in workers) or bool(timer and timer.isActive())


@contextmanager
def held_run():
    """Runs wait at their first report of progress until they are interrupted."""
    reached, released = threading.Event(), threading.Event()

    def wait(state, _value):
        if threading.current_thread() is not threading.main_thread():
            reached.set()
            while not (state.is_interruption_requested() or released.wait(0.002)):
                pass

    with patch.object(TaskState, "set_progress_value", wait):
        try:
            yield reached
        finally:
            released.set()


class Bench(base.WidgetTest):
    """Fails a test for any exception that Qt's slots would have swallowed."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.swallowed = []

        def note(*error):
            self.swallowed.append("".join(traceback.format_exception(*error)))

        self.enterContext(patch.object(sys, "excepthook", note))
        self.addCleanup(self.assert_nothing_swallowed)

    def assert_nothing_swallowed(self):
        QApplication.processEvents()
        self.assertFalse(self.swallowed, "\n".join(self.swallowed[:1]))

    def settle(self, widget=None):
        widget = widget or self.widget
        self.process_events(lambda: not busy(widget), timeout=120_000)

    def give(self, name, value, *args, widget=None, settle=True):
        widget = widget or self.widget
        self.send_signal(getattr(widget.Inputs, name), value, *args, widget=widget)
        if settle:
            self.settle(widget)

    def out(self, name, widget=None):
        widget = widget or self.widget
        self.settle(widget)
        value = self.get_output(getattr(widget.Outputs, name), widget=widget)
        return value.get_value() if LazyValue.is_lazy(value) else value

    def said(self, group, widget=None):
        return "\n".join(map(str, getattr(widget or self.widget, group).active))

    def saved(self, widget=None):
        """As a workflow holds them. This raises for anything that would need a pickle."""
        widget = widget or self.widget
        return ast.literal_eval(literal_dumps(widget.settingsHandler.pack_data(widget)))

    def reopened(self, widget=None):
        widget = widget or self.widget
        # `create_widget` wraps each class in a subclass of its own.
        return self.create_widget(type(widget).__base__, stored_settings=self.saved(widget))

    def delete(self, widget):
        self.widgets.remove(widget)
        widget.onDeleteWidget()
        widget.deleteLater()

    def report(self, widget=None):
        widget = widget or self.widget
        widget.create_report_html()
        return widget.report_html

    def assert_names_stay_text(self, html, names=ODD_NAMES):
        self.assertNotIn(ODD_NAMES[0], html)
        for name in names:
            self.assertIn(name, plain(html))

    def assert_exports_a_picture(self):
        self.widget.resize(self.widget.sizeHint())
        self.widget.grab()
        graph = getdeepattr(self.widget, self.widget.graph_name)
        PngFormat.write(str(self.folder / "chart.png"), graph)
        SvgFormat.write(str(self.folder / "chart.svg"), graph)
        image = QImage(str(self.folder / "chart.png"))
        points = ((x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 3))
        self.assertTrue(any(image.pixelColor(x, y).saturation() > 100 for x, y in points))
        self.assertIn("<path", (self.folder / "chart.svg").read_text(encoding="utf-8"))

    def assert_stops_and_resumes(self, start, output):
        """`start` begins a run that would replace the present `output`."""
        self.assertIsNotNone(self.out(output))
        with held_run() as reached:
            start()
            self.assertTrue(reached.wait(60))
            self.widget.stop_button.click()
            self.assertIsNone(self.out(output))
        self.assertIn("Stopped", self.said("Warning"))
        self.assertEqual(self.widget.stop_button.text(), "Resume")
        self.widget.stop_button.click()
        self.assertIsNotNone(self.out(output))
        self.assertNotIn("Stopped", self.said("Warning"))
        self.assertFalse(self.widget.stop_button.isEnabled())

    def assert_deletion_ends_the_run(self, start):
        """`start` begins a run in a widget of its own, and returns that."""
        before = set(threading.enumerate())
        with held_run() as reached:
            widget = start()
            self.assertTrue(reached.wait(60))
            self.delete(widget)
            self.assertEqual(set(threading.enumerate()) - before, set())
