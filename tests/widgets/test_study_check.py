"""The check of the study, given genes and updates, through the widgets."""

from unittest.mock import patch

import numpy as np
from AnyQt.QtWidgets import QInputDialog
from Orange.data import Domain, StringVariable, Table

from orangecontrib.gaussian_kernels.tables.treating import treated_table
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize

from . import helpers
from .helpers import changed, panels, plain, samples, trained


def signature(**genes):
    rows = [[gene, label] for label, some in genes.items() for gene in some]
    domain = Domain([], None, [StringVariable("Gene"), StringVariable("Class")])
    return Table.from_numpy(domain, np.empty((len(rows), 0)), metas=np.array(rows, dtype=object))


class TestFindings(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWGaussianKernels)

    def press(self, action):
        next(line for line in self.widget.findings.lines if line.action == action).act()
        self.settle()

    def sizes(self):
        return self.out("predictors")[0].training.sizes

    def test_suspects_are_listed_sent_left_out_and_put_back(self):
        data = samples()
        y = data.Y.copy()
        y[[0, 10]] = 1, 0
        self.give("data", swapped := changed(data, y=y), 1)
        self.assertIn("patient0-0 (B, looks like A)", self.report())
        self.assertEqual(
            self.out("suspects").get_column("Sample").tolist(), ["patient0-0", "patient0-10"]
        )
        self.press("Leave Out")
        self.assertNotIn("patient", repr(self.saved()))
        self.widget = self.reopened()
        self.give("data", swapped, 1)
        self.assertEqual(self.sizes(), (9, 9, 10))
        self.assertEqual(self.out("learner")(swapped).predictors[0].training.sizes, (9, 9, 10))
        self.press("Put Back")
        self.assertEqual(self.sizes(), (10, 10, 10))

    def test_a_batch_is_controlled_for_where_that_can_be(self):
        self.give("data", samples(classes=2, per_class=20, confounding=0.9), 1)
        self.press("Control for It")
        self.assertEqual((self.widget.covariates, self.widget.findings.lines), (["Batch"], []))
        self.widget = self.create_widget(OWGaussianKernels)
        self.give("data", samples(classes=2, confounding=1), 1)
        self.press("I Know")
        self.assertEqual(self.widget.findings.lines, [])
        self.assertIn("alone tells the classes apart", self.report())

    def test_depth_is_seen_in_counts_that_were_already_logged(self):
        data, rng = samples(genes=600), np.random.default_rng(0)
        depth = np.where(data.Y == 0, 3, 1) * rng.lognormal(0, 0.1, 30)
        counts = rng.poisson(np.outer(depth, rng.lognormal(4, 2.5, 600)))
        self.give("data", treated_table(changed(data, counts))[0], 1)
        self.assertIn("A was sequenced", self.widget.findings.lines[0].text)
        self.press("Control for It")
        self.assertIn("Adjusted score (A)", self.out("scores").domain)

    def test_an_ambiguous_name_is_asked_about(self):
        self.give("data", samples(names=["ACTA2", "SMN1", "TP53", "EGFR"]), 1)
        self.give("signature", signature(A=["SMA", "EGFR"]))
        self.assertEqual(panels(self.out("predictors"))["A signature"], ["EGFR"])
        with patch.object(QInputDialog, "getItem", return_value=("ACTA2", True)):
            self.press("Choose…")
        self.assertEqual(panels(self.out("predictors"))["A signature"], ["ACTA2", "EGFR"])

    def test_panel_size_validates_given_genes_and_says_where_they_were_picked(self):
        data, sizer = samples(), self.create_widget(OWPanelSize)
        self.give("data", data, 1)
        noise = {"A": ["gene50", "gene51"], "B": ["gene52"], "C": ["gene53"]}
        self.give("signature", signature(**noise))
        self.give("learner", self.out("learner"), widget=sizer)
        self.give("data", data, 1, widget=sizer)
        self.assertEqual(panels(self.out("predictors", sizer)), noise)
        self.assertGreater(self.out("predictors", sizer).validation.error, 0.4)
        self.assertNotIn("same samples", plain(sizer.summary.text()))
        self.widget.make_predictor()
        self.give("learner", self.out("learner"), widget=sizer)
        self.assertIn("A markers were picked on these same samples", plain(sizer.summary.text()))
        self.assertIsNone(self.out("predictors", sizer).validation)
        self.give("learner", None, widget=sizer)
        for seed, flattered in ((0, True), (1, False)):
            self.give("predictors", given := trained(samples(seed)[1:], 2), widget=sizer)
            self.assertEqual(panels(self.out("predictors", sizer)), panels(given))
            self.assertEqual("same samples" in self.said("Warning", sizer), flattered)


class TestUpdate(helpers.Bench):
    def test_more_samples_update_the_same_genes_and_can_be_undone(self):
        self.widget, predictors = self.create_widget(OWClassPredictors), trained(samples())
        self.give("predictors", predictors, 1)
        self.give("samples", samples(1))
        self.assertRegex(
            self.widget.update_bar.text.text(), "^30 samples can be added.*0% now and 0%"
        )
        self.widget.update_bar.button.click()
        self.assertEqual(panels(self.out("predictors")), panels(predictors))
        self.assertIn("already part of the training", self.widget.update_bar.text.text())
        self.assertEqual(self.out("predictors", self.reopened())[0].training.sizes, (20, 20, 20))
        self.widget.undo()
        self.assertEqual(self.out("predictors")[0].training.sizes, (10, 10, 10))
