"""Several tables, patients and published signatures, through the widgets."""

from unittest.mock import patch

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner
from orangecontrib.gaussian_kernels.widgets.kernels.pairing import PairingDialog
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from .helpers import (
    Bench,
    cells,
    changed,
    classless,
    panels,
    pick,
    plain,
    samples,
    trained,
    with_genes,
)


def elsewhere(seed, **options):
    """Raw values with offsets, and the genes in lower case and backwards, less the first six."""
    data = samples(seed, **options)
    X = 2 ** (data.X + np.random.default_rng(seed).normal(3, 2, data.X.shape[1]))
    genes = [ContinuousVariable(v.name.upper()) for v in data.domain.attributes[:5:-1]]
    domain = Domain(genes, data.domain.class_var, data.domain.metas)
    table = Table.from_numpy(domain, X[:, :5:-1], data.Y, data.metas)
    table.name = data.name
    return table


def text_table(**columns):
    metas = np.array(list(columns.values()), dtype=object).T
    domain = Domain([], metas=list(map(StringVariable, columns)))
    return Table.from_numpy(domain, np.empty((len(metas), 0)), metas=metas)


class TestKernels(Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWGaussianKernels, stored_settings={"genes_per_class": 4})
        self.give("data", samples(), 0)

    def test_tables_are_joined_and_each_study_can_be_drawn(self):
        self.give("data", elsewhere(1, labels=["a", "b", "c"]), 1)
        self.assertEqual(self.out("predictors")[0].training.sizes, (20, 20, 20))
        holds = dict(
            zip(cells(self.widget.genes, "Gene"), cells(self.widget.genes, "Holds in"), strict=True)
        )
        self.assertEqual((holds["gene0"], holds["gene9"]), ("1 of 1", "2 of 2"))
        self.assertIn("study 0 (30), study 1 (30)", self.said("Information"))
        self.widget.select_genes(["gene9"])
        self.widget.apart_box.click()
        titles = [plot.titleLabel.text for plot in self.widget.chart.plots]
        self.assertEqual(titles, ["gene9 in study 0", "gene9 in study 1"])
        selected = self.out("selected")
        self.assertLess(abs(selected.X[:30].mean() - selected.X[30:].mean()), 0.01)
        self.give("data", None, 1)
        self.assertEqual(self.out("predictors")[0].training.sizes, (10, 10, 10))

    def test_classes_of_other_names_are_refused_until_paired(self):
        self.give("data", elsewhere(1, labels=["x", "y", "z"]), 1)
        self.assertIn("cannot be told from its classes", self.said("Error"))

        def choose(dialog):
            for label, other in zip("xyz", "ABC", strict=True):
                dialog.choices[label].setCurrentIndex(dialog.choices[label].findData(other))
            return True

        with patch.object(PairingDialog, "exec", choose):
            self.widget.panel.pair_button.click()
        self.assertEqual(self.out("predictors")[0].training.sizes, (20, 20, 20))
        self.assertEqual(self.saved()["same_classes"], {"x": "A", "y": "B", "z": "C"})

    def test_a_column_names_the_study_for_the_learner_and_its_model(self):
        data = samples(per_class=20)
        second = data.get_column("Batch") == 1
        data = changed(data, X=np.where(second[:, None], 2**data.X, data.X))
        self.give("data", data, 0)
        self.assertIn("parts on different scales", self.said("Warning"))
        pick(self.widget.study_choice, "Batch")
        self.assertIn(
            "first (30), second (30)", self.out("predictors") and self.said("Information")
        )
        np.testing.assert_equal(self.out("learner")(data)(data), data.Y)

    def test_only_the_genes_of_new_data_are_used(self):
        new = classless(samples(1))
        self.give("new_data", with_genes(new, new.domain.attributes[18:]))
        for predictors in (self.out("predictors"), self.out("learner")(samples()).predictors):
            used = {int(name[4:]) for names in panels(predictors).values() for name in names}
            self.assertGreaterEqual(min(used), 18)

    def test_a_signature_makes_predictors_and_names_what_is_missing(self):
        long = text_table(Marker=["GENE0", "gene3", "XYZ1", "gene1", "gene5"], Type=[*"aaaBQ"])
        wide = text_table(A=["gene0", "gene3", "XYZ1"], b=["gene1", "", ""], Q=["gene5", "", ""])
        for signature in (long, wide):
            self.give("signature", signature)
            found = panels(self.out("predictors"))
            self.assertEqual(
                (found["A signature"], found["B signature"]), (["gene0", "gene3"], ["gene1"])
            )
            for part in ("data: XYZ1.", "signature: Q.", "automatically: C."):
                self.assertIn(part, self.said("Warning"))

    def test_patients_are_named_with_what_test_and_score_would_do(self):
        self.assertNotIn("Test and Score", self.said("Information"))
        data = samples().add_column(
            DiscreteVariable("Donor", [*"abcdefghij"]), np.arange(30) % 10, True
        )
        self.give("data", data, 0)
        self.assertIn("By Donor, the 30 samples come from 10", self.said("Information"))
        self.assertIn("Test and Score", self.said("Information"))


class TestOthers(Bench):
    def test_panel_size_holds_out_each_table(self):
        self.widget = self.create_widget(OWPanelSize)
        self.give("learner", GaussianKernelsLearner())
        self.give("data", samples(), 0, settle=False)
        self.give("data", elsewhere(1), 1)
        self.assertIn(
            "Each study was held out in turn. Errors: study 0 ", plain(self.widget.summary.text())
        )
        self.assertIn("holding out 2 whole studies", self.out("predictors").validation.method)
        self.assertEqual(len(self.out("evaluation").actual), 60)

    def test_prediction_pools_by_an_annotation(self):
        self.widget = self.create_widget(OWPrediction)
        self.give("predictors", trained(samples()))
        self.give("data", samples(1))
        self.assertIsNone(self.out("groups"))
        pick(self.widget.pool_choice, "Type")
        self.assertEqual([str(row["Call"]) for row in self.out("groups")], [*"ABC"])
        self.assertEqual(self.out("groups").get_column("Agreement").tolist(), [1] * 3)
