"""How quickly the widgets answer, with painting included."""

import time
from itertools import cycle

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.widgets.data.owrank import OWRank

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from .common import as_table, bulk, cells, seconds, table


def wait(until):
    """Returns the longest that the GUI thread was busy meanwhile."""
    longest = 0.0
    while True:
        start = time.perf_counter()
        QApplication.processEvents()
        longest = max(longest, time.perf_counter() - start)
        if until():
            return longest
        time.sleep(0.002)


def shown(kind, **settings):
    widget = kind.__new__(kind, stored_settings=settings)
    widget.__init__()
    widget.show()
    wait(lambda: True)
    return widget


def frame(action):
    return 1000 * seconds(lambda: (action(), wait(lambda: True)), 15)


def to_list(data):
    ours, theirs = [], []
    for _ in range(3):
        widget, rank = shown(OWGaussianKernels), shown(OWRank, selected_methods={"ANOVA"})
        start = time.perf_counter()
        widget.insert_data(0, data)
        widget.handleNewSignals()
        wait(lambda widget=widget: widget.genes.model().rowCount())
        widget.repaint()
        ours.append(time.perf_counter() - start)
        widget.onDeleteWidget()
        start = time.perf_counter()
        rank.set_data(data)
        rank.handleNewSignals()
        wait(lambda rank=rank: rank.task is None)
        rank.repaint()
        theirs.append(time.perf_counter() - start)
        rank.onDeleteWidget()
        widget.hide()
        rank.hide()
    row = [
        "200 x 20,000 x 5",
        np.median(ours),
        np.median(theirs),
        np.median(theirs) / np.median(ours),
    ]
    table(["Data in to list shown", "Ours, s", "Rank with ANOVA, s", "Times as fast"], [row], 2)


def gene_list():
    widget, data = shown(OWGaussianKernels), as_table(*bulk(200, 60_000, 5))
    widget.insert_data(0, data)
    widget.handleNewSignals()
    stall = wait(lambda: widget.chance is not None)
    genes, slider = widget.genes, widget.panel.slider
    columns, texts, steps = (
        cycle(range(1, 7)),
        cycle(["g", "gene1", "gene12", ""]),
        cycle(range(-8, 8)),
    )
    rows = [
        ["Longest stall while scoring and shuffling", 1000 * stall],
        ["Step to the next gene", frame(lambda: QTest.keyClick(genes, Qt.Key_Down))],
        ["Filter", frame(lambda: genes.filter.setText(next(texts)))],
        ["Sort", frame(lambda: genes.sortByColumn(next(columns), Qt.DescendingOrder))],
    ]
    slider.setSliderDown(True)
    rows.append(["Drag the width", frame(lambda: slider.setValue(next(steps)))])
    widget.onDeleteWidget()
    widget.hide()
    table(["60,000 genes", "Milliseconds"], rows, 0)


def many_cells():
    training, data = cells(50_000), as_table(*cells(100_000, seed=1))
    predictors = core.train(*training, [gene.name for gene in data.domain.attributes])
    widget, keeper = shown(OWPrediction), shown(OWClassPredictors)
    keeper.insert_predictors(0, predictors)
    keeper.handleNewSignals()
    widget.set_predictors(predictors)
    widget.set_data(data)
    start = time.perf_counter()
    widget.handleNewSignals()
    stall = wait(lambda: widget.task is None)
    bar, columns = widget.grid.verticalScrollBar(), cycle(range(3))
    rows = [
        ["Data in to calls shown", 1000 * (time.perf_counter() - start)],
        ["Longest stall meanwhile", 1000 * stall],
        ["Scroll", frame(lambda: bar.setValue(bar.value() + 5_000))],
        [
            "Select and explain the next sample",
            frame(lambda: QTest.keyClick(widget.grid, Qt.Key_Down)),
        ],
        ["Sort", frame(lambda: widget.grid.sortByColumn(next(columns), Qt.DescendingOrder))],
        [
            "Step through a predictor's training cells",
            frame(lambda: QTest.keyClick(keeper.details.values, Qt.Key_Down)),
        ],
    ]
    widget.onDeleteWidget()
    table(["100,000 cells", "Milliseconds"], rows, 0)


def main():
    _application = QApplication.instance() or QApplication([])
    to_list(as_table(*bulk(200, 20_000, 5)))
    gene_list()
    many_cells()
