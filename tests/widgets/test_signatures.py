"""From a marker list to explained calls."""

from unittest.mock import patch

import numpy as np
from AnyQt.QtWidgets import QInputDialog
from Orange.data import Domain, StringVariable, Table

from orangecontrib.gaussian_kernels.datasets import example_path
from orangecontrib.gaussian_kernels.files import read_expression
from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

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
