"""From a marker list to explained calls."""

from unittest.mock import patch

import numpy as np
from AnyQt.QtGui import QPainter, QPicture
from AnyQt.QtWidgets import QInputDialog
from Orange.data import Domain, StringVariable, Table

from orangecontrib.gaussian_kernels.datasets import example_path
from orangecontrib.gaussian_kernels.files import read_expression
from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction
from orangecontrib.gaussian_kernels.widgets.prediction.class_plot import ClassPlot
from orangecontrib.gaussian_kernels.widgets.prediction.why import WhyView

from . import helpers
from .helpers import cells, click_rows, edit, panels, plain
from .test_bench_and_paper import texts_of

TYPED = "T: CD3D, CD3E, CD3G, CD19-\nB: MS4A1, CD79A, CD19\nMono: CD14, S100A8, FCN1, NOSUCH"


class TestSignatures(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWClassPredictors)

    def paste(self, text):
        with patch.object(QInputDialog, "getMultiLineText", return_value=(text, True)):
            self.widget.markers_button.menu().actions()[-1].trigger()

    def prediction(self):
        widget = self.create_widget(OWPrediction)
        self.give("predictors", self.out("predictors"), widget=widget)
        self.give("data", read_expression(example_path("example:simulated-blood")), widget=widget)
        return widget

    def test_pasted_lists_are_renamed_grouped_and_saved(self):
        self.paste(TYPED)
        edit(self.widget.grid, 0, "T cell")
        click_rows(self.widget.grid, 0, 1)
        with patch.object(QInputDialog, "getText", return_value=("Lymphocyte", True)):
            self.widget.group_button.click()
        sent = [(p.label, p.parent) for p in self.out("predictors", self.reopened())]
        self.assertEqual(sent, [("T cell", "Lymphocyte"), ("B", "Lymphocyte"), ("Mono", "")])
        prediction = self.prediction()
        self.assertIn("Lymphocyte", self.out("data", prediction).domain["Call"].values)
        for text in (
            plain(self.report(prediction)),
            texts_of(lambda: patient_page(prediction.calls, 0)),
        ):
            self.assertIn("publisher", str(text))
        self.assertIn("NOSUCH", self.report(prediction) + self.said("Warning", prediction))

    def test_built_in_markers_name_cells_and_their_parents(self):
        self.widget.markers_button.menu().actions()[0].trigger()
        data = self.out("data", self.prediction())
        calls = [data.domain["Call"].str_val(v) for v in data.get_column("Call")[:60]]
        self.assertGreater(np.isin(calls, ["T cell", "CD4 Naive T cell"]).mean(), 0.7)

    def test_a_file_and_a_linked_table_are_read_and_bad_text_is_kept(self):
        (path := self.folder / "lists.txt").write_text(TYPED)
        self.assertTrue(self.widget.load(str(path)))
        rows = [["ESR1", "LumA"], ["PGR", "LumA"], ["KRT5", "Basal"]]
        domain = Domain([], None, [StringVariable("Gene"), StringVariable("Class")])
        self.give("signature", Table.from_list(domain, rows))
        self.assertEqual(set(cells(self.widget.grid, "Name")), {"T", "B", "Mono", "LumA", "Basal"})
        self.assertEqual(list(panels(self.out("predictors"))["LumA"]), ["ESR1", "PGR"])
        self.paste("Dear all,\nhere are the results, at last.")
        self.assertIn("GMT", self.said("Error"))

    def test_a_class_without_a_curve_is_named_beside_the_chart(self):
        self.paste(TYPED + "\nNK: NKG7, GNLY, KLRD1")
        prediction = self.prediction()
        data = prediction.data
        calls = prediction.calls.winners
        rows = np.r_[np.flatnonzero(calls == "B")[:1], np.flatnonzero(calls != "B")]
        self.give("data", data[rows], widget=prediction)
        why = prediction.findChild(WhyView)
        why.show_sample(prediction.calls, 0)
        self.assertIn("B has too few calls for a curve", why.chart.legend.text)
        why.show_sample(prediction.calls, 1)
        self.assertNotIn("T has too few", why.chart.legend.text)

    def test_names_of_many_classes_do_not_overlap(self):
        self.widget.markers_button.menu().actions()[0].trigger()
        calls, plot = self.prediction().calls, ClassPlot()
        self.addCleanup(plot.deleteLater)
        plot.resize(340, 120)
        plot.show_calls(calls)
        plot.show()
        for _ in range(2):  # the axis widens once it has been drawn
            plot.grab()
            self.process_events()
        picture = QPicture()
        with QPainter(picture) as painter:
            *_, texts = plot.getAxis("left").generateDrawSpecs(painter)
        middles = np.sort([box.center().y() for box, *_ in texts])
        self.assertGreater(len(texts), 1)
        self.assertGreater(np.diff(middles).min(), plot.fontMetrics().capHeight())
        names, counts = np.unique(calls.winners, return_counts=True)
        self.assertEqual(texts[0][2][:5], names[counts.argmax()][:5])
