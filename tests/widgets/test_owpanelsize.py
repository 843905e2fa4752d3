"""The Panel Size widget."""

import numpy as np
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from numpy.testing import assert_array_equal
from Orange.classification import MajorityLearner
from Orange.data import Domain
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix

from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize

from . import helpers
from .helpers import cells, panels, pick, samples


class TestPanelSize(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWPanelSize)
        self.data = samples(classes=2, effect=2)

    def sizes(self, widget=None):
        return {len(predictor.genes) for predictor in self.out("predictors", widget)}

    def test_a_picked_size_does_not_carry_over_to_other_data(self):
        self.give("data", self.data)
        self.widget.choose_size(20)
        self.assertEqual(self.sizes(), {20})
        self.give("data", samples(1, classes=2))
        self.assertNotIn("You picked", self.widget.summary.text())

    def test_an_annotation_without_repeats_is_no_grouping(self):
        self.widget.group = "Sample"
        self.give("data", self.data)
        self.assertEqual(self.widget.group_choice.keys, [None, "", "Batch"])
        self.assertIn("not grouped", self.said("Warning"))
        self.assertNotIn("grouped by", self.report())

    def test_the_screen_and_the_outputs_agree(self):
        data = samples(classes=2, effect=0.6)[np.random.default_rng(0).permutation(20)]
        self.give("data", data)
        predictors, results = self.out("predictors"), self.out("evaluation")
        assert_array_equal(results.actual, data.Y[results.row_indices])
        right = results.predicted[0] == results.actual
        self.assertFalse(right.all())
        self.assertAlmostEqual(predictors.validation.error, 1 - right.mean())
        self.assertIn(f"Expected error {1 - right.mean():.1%}", self.widget.summary.text())
        self.widget.validation.validated()
        self.assertEqual(
            [cell.split()[0] for cell in cells(self.widget.validation.measures, "Sensitivity")],
            [f"{right[results.actual == code].mean():.0%}" for code in (0, 1)],
        )
        rows = zip(*(cells(self.widget.genes, c) for c in ("Class", "Gene", "Sent")), strict=True)
        self.assertEqual(
            {(label, gene) for label, gene, sent in rows if sent},
            {(p.label, gene) for p in predictors for gene in p.gene_names},
        )
        matrix = self.create_widget(OWConfusionMatrix)
        self.give("evaluation_results", results, widget=matrix)
        matrix.select_wrong()
        self.assertEqual(
            set(self.out("selected_data", matrix).ids), set(data.ids[results.row_indices[~right]])
        )

    def test_clicking_the_curve_sends_that_size_also_when_reopened(self):
        self.give("data", self.data)
        advised, plot = self.sizes(), self.widget.plot
        self.assertNotEqual(advised, {10})
        self.widget.show()
        self.widget.grab()
        at = plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(np.log(10), 20)))
        QTest.mouseClick(plot.viewport(), Qt.LeftButton, pos=at)
        self.assertEqual(self.sizes(), {10})
        self.assertIn("You picked this size", self.widget.summary.text())
        again = self.reopened()
        self.give("data", self.data, widget=again)
        self.assertEqual(panels(self.out("predictors", again)), panels(self.out("predictors")))
        self.widget.advised_button.click()
        self.assertEqual(self.sizes(), advised)

    def test_noise_is_called_chance(self):
        self.give("data", samples(classes=2, per_class=20, genes=300, markers={}))
        self.assertIn("not clearly better than chance", self.said("Warning"))
        self.assertGreater(self.out("predictors").validation.error, 0.3)

    def test_unusable_inputs_give_the_cause_and_clear_everything(self):
        self.give("data", self.data)
        self.assertIsNotNone(self.out("predictors"))
        for name, bad, cause in [
            ("learner", MajorityLearner(), "must come from"),
            ("learner", GaussianKernelsLearner(class_name="Stage"), "'Stage'"),
            ("learner", GaussianKernelsLearner(covariates=["Age"]), "'Age'"),
            ("data", helpers.classless(self.data), "no class"),
        ]:
            self.give(name, bad)
            self.assertIn(cause, self.said("Error"))
            self.assertEqual((self.out("predictors"), self.out("evaluation")), (None, None))
            self.assertEqual(self.widget.genes.model().rowCount(), 0)
            self.assertNotIn("Expected", self.widget.summary.text())

    def test_the_learner_sets_class_and_genes(self):
        data, domain = samples(), samples().domain
        allowed = [f"gene{gene}" for gene in range(12)]
        self.give(
            "learner", GaussianKernelsLearner(allowed=allowed, left_out="B", class_name="Type")
        )
        self.give(
            "data", data.transform(Domain(domain.attributes, domain["Batch"], [domain["Type"]]))
        )
        sent = panels(self.out("predictors"))
        self.assertEqual(list(sent), ["A", "C"])
        self.assertLessEqual({*sent["A"], *sent["C"]}, set(allowed))
        self.assertIn("Type", self.out("evaluation").domain.class_var.name)

    def test_groups_stay_together_and_the_choice_outlasts_other_data(self):
        with self.data.unlocked():
            self.data.metas[:, 0] = [f"patient{row // 2}" for row in range(20)]
        self.give("data", self.data, settle=False)
        pick(self.widget.group_choice, "Sample")
        self.assertIn("grouped by Sample", self.out("predictors").validation.method)
        folds = self.widget.done.found.folds.codes
        assert_array_equal(folds[::2], folds[1::2])
        self.assertNotIn("patient", repr(self.saved()))
        self.give(
            "data",
            self.data.transform(Domain(self.data.domain.attributes, self.data.domain.class_var)),
        )
        self.assertEqual(self.widget.group_choice.currentText(), "Recognise")
        self.assertNotIn("grouped", self.out("predictors").validation.method)
        self.give("data", self.data)
        self.assertIn("grouped by Sample", self.out("predictors").validation.method)

    def test_stop_and_resume(self):
        self.give("data", self.data)
        self.assert_stops_and_resumes(
            lambda: self.give("data", samples(1, classes=2), settle=False), "predictors"
        )
        self.assertEqual(self.out("predictors")[0].training.name, "study 1")

    def test_deletion_during_a_run(self):
        def start():
            widget = self.create_widget(OWPanelSize)
            self.give("data", self.data, widget=widget, settle=False)
            return widget

        self.assert_deletion_ends_the_run(start)

    def test_report_and_picture_with_odd_names(self):
        self.assertIn("No results", self.report())
        self.give("data", helpers.oddly_named())
        self.assertIn("nested balanced error", self.report())
        self.assert_names_stay_text(self.report())
        self.assert_exports_a_picture()
