"""The Gaussian Kernels widget."""

from unittest.mock import patch

import numpy as np
import scipy.sparse as sp
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QInputDialog, QPushButton
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.gaussian_kernels.core import area_scores
from orangecontrib.gaussian_kernels.tables.treating import treated_table
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels

from . import helpers
from .helpers import ODD_NAMES, cells, changed, click_rows, panels, pick, samples, tick


def pasted(text):
    return patch.object(QInputDialog, "getMultiLineText", lambda *_: (text or "", text is not None))


class TestGaussianKernels(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWGaussianKernels)
        self.data = samples()

    def selected(self, widget=None):
        data = self.out("selected", widget)
        return [] if data is None else [gene.name for gene in data.domain.attributes]

    def scores(self, label="A", title="Score"):
        return self.out("scores").get_column(f"{title} ({label})")

    def make(self, name, genes):
        self.widget.select_genes(genes)
        self.widget.predictor_name.setText(name)
        self.widget.make_button.click()

    def sort(self, title, order=Qt.AscendingOrder):
        self.widget.genes.sortByColumn(helpers.section(self.widget.genes, title), order)

    def hover(self, value, code):
        chart = self.widget.chart
        self.widget.resize(self.widget.sizeHint())
        self.widget.grab()
        plot = chart.plots[0]
        point = QPointF(value, float(np.mean(plot.item._lane_of(code))))
        return chart.names_at(chart.mapFromScene(plot.vb.mapViewToScene(point)))

    def test_data_alone_give_a_list_and_every_output(self):
        self.give("data", self.data)
        expected = area_scores(self.data.X, self.data.Y)[:, 0]
        assert_allclose(self.scores(), expected, atol=1e-6)
        best = [f"gene{gene}" for gene in np.argsort(-expected)]
        self.assertEqual(cells(self.widget.genes, "Gene")[:10], best[:10])
        self.assertEqual(cells(self.widget.genes, "Score")[0], f"{expected.max():.2f}")
        self.assertEqual(cells(self.widget.genes, "Pattern")[0], "high")
        sent = panels(self.out("predictors"))
        self.assertEqual(list(sent), ["A", "B", "C"])
        self.assertGreater(len(sent["A"]), 50)
        rows = zip(cells(self.widget.genes, "Gene"), cells(self.widget.genes, ""), strict=True)
        self.assertEqual({gene for gene, dot in rows if dot}, set(sent["A"]))
        self.assertEqual(self.selected(), best[:1])
        assert_array_equal(self.out("selected").X[:, 0], self.data.get_column(best[0]))
        self.assertEqual(panels(self.out("learner")(self.data).predictors), sent)

    def test_unusable_data_give_the_cause_and_clear_everything(self):
        data = self.data
        numeric = Table.from_numpy(
            Domain(data.domain.attributes, ContinuousVariable("Dose")), data.X, data.Y
        )
        for cause, bad in [
            ("", None),
            ("no class", helpers.classless(data)),
            ("numeric, not a class", numeric),
            ("no samples", data[:0]),
            ("no numeric features", helpers.with_genes(data, [])),
            ("two classes", data[:10]),
        ]:
            self.give("data", data)
            self.assertEqual(self.said("Error"), "")
            self.give("data", bad)
            self.assertIn(cause, self.said("Error").lower())
            for output in ("predictors", "selected", "scores"):
                self.assertIsNone(self.out(output), cause)
            self.assertEqual(
                (self.widget.genes.model().rowCount(), self.widget.chart.plots), (0, [])
            )

    def test_small_classes_and_unlabelled_samples_are_named(self):
        y = self.data.Y.copy()
        y[21:] = np.nan
        self.give("data", changed(self.data, y=y))
        self.assertIn("fewer than 3 samples: C", self.said("Warning"))
        self.assertIn("no class or failed reference genes: 9 samples", self.said("Warning"))
        self.assertEqual(list(panels(self.out("predictors"))), ["A", "B"])

    def test_classes_and_class_variable_can_be_chosen(self):
        self.give("data", self.data)
        tick(self.widget.panel.classes, "B", False)
        self.assertEqual(list(panels(self.out("predictors"))), ["A", "C"])
        pick(self.widget.panel.class_variable, "Batch")
        self.assertEqual(list(panels(self.out("predictors"))), ["first", "second"])

    def test_sparse_data_give_the_same_as_dense(self):
        X = 2**self.data.X * (self.data.X > 7)
        for values in ("none", "counts", "intensities"):
            pick(self.widget.panel.values, values)
            self.give("data", changed(self.data, X))
            self.widget.select_genes(["gene0"])
            scores, selected = self.scores(), self.out("selected").X
            self.give("data", changed(self.data, sp.csr_matrix(X)))
            assert_allclose(self.scores(), scores, atol=1e-3, err_msg=values)
            assert_allclose(self.out("selected").to_dense().X, selected, err_msg=values)

    def test_counts_are_logged_and_that_is_said(self):
        self.give("data", changed(self.data, np.rint(2**self.data.X)))
        self.assertIn("log2", self.said("Information"))
        self.assertLess(self.out("selected").X.max(), 30)
        pick(self.widget.panel.values, "none")
        self.assertGreater(self.out("selected").X.max(), 30)
        self.assertEqual(self.said("Information"), "")

    def test_the_shaded_area_is_the_score(self):
        self.give("data", samples(markers={"high": 3, "middle": 3, "split": 3}, effect=2))
        for label, steps in (("A", 0), ("C", -8)):
            pick(self.widget.class_choice, label)
            self.widget.panel.slider.setValue(steps)
            scores = self.scores(label)
            self.widget.select_genes([f"gene{gene}" for gene in range(12)])
            self.assertEqual(len(self.widget.chart.plots), 12)
            for plot, gene in zip(
                self.widget.chart.plots, self.widget.genes.selected(), strict=True
            ):
                x, y = plot.item.area
                area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
                tallest = plot.item.drawing.curves.outline()[1].max()
                self.assertAlmostEqual(area * tallest, scores[gene], delta=0.01)

    def test_ticks_name_their_samples(self):
        shuffled = self.data[np.random.default_rng(0).permutation(30)]
        self.give("data", shuffled)
        values = self.data.get_column(self.selected()[0])
        names = self.hover(values[14], 1)
        self.assertIn(f"patient0-14 (B): {values[14]:.4g}", names)
        self.assertTrue(all("(B)" in name for name in names))
        self.assertEqual(self.hover(values[:10].max(), 1), [])

    def test_the_width_follows_rule_typing_and_drag(self):
        self.give("data", self.data)
        panel, X, y = self.widget.panel, self.data.X, self.data.Y
        pick(panel.rule, "silverman")
        assert_allclose(self.scores(), area_scores(X, y, width="silverman")[:, 0], atol=1e-6)
        pick(panel.rule, "typed")
        for text in ("0,8", "-1", "nan", "wide"):
            panel.typed.setText(text)
            panel.typed.editingFinished.emit()
            self.assertEqual(panel.typed.text(), "0.8")
        self.settle()
        panel.slider.setSliderDown(True)
        panel.slider.setValue(10)
        self.assertAlmostEqual(self.widget.chart.plots[0].item.drawing.curves.width, 1.6, 2)
        self.assertTrue(self.widget.isInvalidated())
        panel.slider.setSliderDown(False)
        assert_allclose(self.scores(), area_scores(X, y, width=1.6)[:, 0], atol=1e-6)

    def test_sorting_and_filtering_keep_the_selection(self):
        self.give("data", self.data)
        genes, chosen = self.widget.genes, self.selected()
        self.sort("Score")
        self.assertEqual(cells(genes, "Score"), sorted(cells(genes, "Score")))
        self.assertEqual(cells(genes, "Gene")[-1:], chosen)
        self.sort("Gene")
        genes.filter.setText(" KINASE")
        self.assertEqual(cells(genes, "Gene"), [f"gene{gene}" for gene in range(0, 60, 10)])
        self.assertEqual(self.selected(), chosen)

    def test_arrow_keys_step_also_from_the_filter(self):
        self.give("data", self.data)
        names = cells(self.widget.genes, "Gene")
        QTest.keyClick(self.widget.genes, Qt.Key_Down)
        QTest.keyClick(self.widget.genes.filter, Qt.Key_Down)
        self.assertEqual(self.selected(), [names[2]])
        self.assertIn(f"{names[2]},", self.widget.chart.plots[0].titleLabel.text)

    def test_a_pasted_list_selects_and_names_strangers(self):
        self.give("data", self.data)
        self.widget.genes.filter.setText("kinase")
        button = next(b for b in self.widget.findChildren(QPushButton) if "by List" in b.text())
        with pasted("GENE3, gene7\nTP53"):
            button.click()
        self.assertEqual(sorted(self.selected()), ["gene3", "gene7"])
        self.assertIn("Not in the data: TP53", self.said("Warning"))

    def test_what_is_selected_is_what_reopens(self):
        self.give("data", self.data)
        self.sort("Score")
        for act in (
            lambda: pick(self.widget.class_choice, "B"),
            lambda: click_rows(self.widget.genes, 0, 5, 9),
            self.widget.genes.clearSelection,
        ):
            act()
            again = self.reopened()
            self.give("data", self.data, widget=again)
            self.assertEqual(self.selected(again), self.selected())

    def test_automatic_predictors_follow_their_controls(self):
        self.give("data", self.data)
        panel = self.widget.panel
        panel.size.setValue(2)
        panel.diverse.setChecked(False)
        pick(panel.election, "weighted")
        self.assertEqual(self.out("predictors").election, "weighted")
        self.assertEqual(panels(self.out("predictors"))["A"], cells(self.widget.genes, "Gene")[:2])
        with pasted(None):
            pick(panel.pool, "list")
        self.assertEqual(panel.pool.currentText(), "All genes")
        with pasted("gene0 gene1 gene2 TP53"):
            pick(panel.pool, "high list")
        self.assertEqual(
            panels(self.out("predictors")), {"A": ["gene0"], "B": ["gene1"], "C": ["gene2"]}
        )
        self.assertIn("not in the data: TP53", self.said("Warning"))

    def test_a_hand_picked_predictor_replaces_the_automatic_one_until_removed(self):
        self.give("data", self.data)
        automatic = panels(self.out("predictors"))
        self.make("mine", ["gene3"])
        sent = panels(self.out("predictors"))
        self.assertEqual(sent, {"mine": ["gene3"], "B": automatic["B"], "C": automatic["C"]})
        self.assertEqual(panels(self.out("learner")(self.data).predictors), automatic)
        self.widget.own.remove_button.click()
        self.assertEqual(panels(self.out("predictors")), automatic)

    def test_a_hand_picked_predictor_survives_is_marked_and_retrains(self):
        self.give("data", self.data)
        self.make("mine", ["gene3"])
        centres = self.out("predictors")[0].genes[0].curves.centres
        self.give("data", None)
        self.assertNotIn("patient", repr(self.saved()))
        self.widget = self.reopened()
        self.assertEqual(panels(self.out("predictors")), {"mine": ["gene3"]})
        self.give("data", self.data)
        self.assertNotIn("Retrain", self.said("Warning"))

        self.give("data", helpers.with_genes(samples(1), self.data.domain.attributes[4:]))
        self.widget.own.retrain_button.click()
        self.assertIn("mine was not retrained", self.said("Warning"))
        self.give("data", samples(1))
        self.assertIn("made: mine. Press Retrain", self.said("Warning"))
        self.assertEqual(cells(self.widget.own.grid, "Genes"), ["old data"])
        assert_array_equal(self.out("predictors")[0].genes[0].curves.centres, centres)
        self.widget.own.retrain_button.click()
        assert_allclose(
            np.sort(self.out("predictors")[0].genes[0].values), np.sort(samples(1).X[:, 3])
        )
        self.assertNotIn("Retrain", self.said("Warning"))

    def test_predictors_of_different_widths_reopen_with_their_own_curves(self):
        self.give("data", samples(genes=400))
        for name, steps in (("narrow", -20), ("wide", 20)):
            self.widget.panel.slider.setValue(steps)
            self.settle()
            self.make(name, ["gene0", "gene3"])
        widths = [p.genes[0].curves.width for p in self.widget.own.predictors.values()]
        self.assertNotEqual(*widths)
        again = self.reopened().own.predictors.values()
        self.assertEqual([p.genes[0].curves.width for p in again], widths)

    def test_logged_values_are_not_logged_again_unannounced(self):
        self.give("data", self.data)
        helpers.pick(self.widget.panel.values, "amounts")
        self.settle()
        self.assertIn("look logged already", self.said("Warning"))
        logged, _ = treated_table(helpers.changed(self.data, X=2**self.data.X), "amounts")
        self.give("data", logged)
        self.widget.select_genes(["gene0"])
        assert_allclose(self.out("selected").X, logged.X[:, :1])
        self.assertFalse(self.widget.panel.values.isEnabled())

    def test_a_gene_with_too_many_gaps_is_refused(self):
        X = self.data.X.copy()
        X[:8, 3] = np.nan
        self.give("data", changed(self.data, X))
        self.make("mine", ["gene3"])
        self.assertIn("gene3 misses more than half", self.said("Warning"))
        self.assertIn("missing", self.widget.chart.legend.text)
        self.assertNotIn("mine", panels(self.out("predictors")))

    def test_controlling_for_a_batch_demotes_its_genes(self):
        options = {"markers": {"high": 5}, "effect": 1.5, "batch_genes": 10, "batch_effect": 8}
        self.give("data", samples(per_class=30, classes=2, confounding=0.9, **options))
        self.widget.panel.size.setValue(3)
        self.widget.panel.diverse.setChecked(False)
        batch = {f"gene{gene}" for gene in range(5, 15)}
        self.assertTrue(batch & set(panels(self.out("predictors"))["B"]))
        tick(self.widget.panel.covariates, "Batch")
        self.assertFalse(batch & set(panels(self.out("predictors"))["B"]))
        self.assertLess(self.scores("A", "Adjusted score")[5:15].max(), self.scores()[5:15].min())
        self.assertEqual(len(cells(self.widget.genes, "Adjusted")), 60)
        self.assertEqual(self.out("learner").covariates, ("Batch",))

        self.give("data", samples(classes=2, confounding=1))
        self.assertIn("Batch", self.said("Error"))
        self.assertIsNone(self.out("predictors"))

    def test_a_covariate_that_is_not_on_offer_is_not_applied(self):
        self.give("data", self.data)
        tick(self.widget.panel.covariates, "Batch")
        domain = Domain(
            self.data.domain.attributes, self.data.domain.class_var, [StringVariable("Batch")]
        )
        self.give(
            "data", Table.from_numpy(domain, self.data.X, self.data.Y, self.data.metas[:, :1])
        )
        self.assertEqual(self.said("Error"), "")
        self.assertEqual(self.out("learner").covariates, ())

    def test_selected_genes_keep_a_class_that_is_a_feature(self):
        data = self.data
        domain = Domain([*data.domain.attributes, DiscreteVariable("Kind", "xyz")])
        self.give("data", Table.from_numpy(domain, np.c_[data.X, data.Y]))
        pick(self.widget.panel.class_variable, "Kind")
        assert_array_equal(self.out("selected").get_column("Kind"), data.Y)

    def test_predictors_of_noise_get_the_chance_warning(self):
        self.give("data", samples(markers={}, genes=300))
        self.assertIn("chance (FDR over 5%): 100 of 100 genes in A", self.said("Warning"))
        self.assertGreater(self.scores("A", "FDR").min(), 0.05)
        self.give("data", self.data)
        self.assertEqual(self.said("Warning"), "")
        self.assertLess(self.scores("A", "FDR")[0], 0.05)
        self.assertIn("%", cells(self.widget.genes, "FDR")[0])

    def test_stop_and_resume(self):
        self.give("data", self.data)
        self.assert_stops_and_resumes(lambda: self.widget.panel.slider.setValue(5), "scores")

    def test_a_change_during_a_run_leaves_only_the_new_results(self):
        with helpers.held_run() as reached:
            self.give("data", samples(1, classes=2), settle=False)
            self.assertTrue(reached.wait(60))
            self.widget.panel.slider.setValue(10)
            self.give("data", self.data, settle=False)
        expected = area_scores(self.data.X, self.data.Y, scale=2)[:, 0]
        assert_allclose(self.scores(), expected, atol=1e-6)

    def test_deletion_during_a_run(self):
        def start():
            widget = self.create_widget(OWGaussianKernels)
            self.give("data", self.data, widget=widget, settle=False)
            return widget

        self.assert_deletion_ends_the_run(start)

    def test_lists_filter_and_outputs_know_genes_by_their_other_names(self):
        ids = ["ENSG00000141510", "ENSG00000118058", "ENSG00000075624"]
        self.give("data", samples(names=ids, genes=6, markers={"high": 6}))
        self.widget.genes.filter.setText("MLL")
        self.assertEqual(cells(self.widget.genes, "Gene"), ids[1:2])
        self.assertTrue(cells(self.widget.genes, "Description")[0].startswith("KMT2A: "))
        self.widget.select_genes(["tp53", "ACTB"])
        selected, scores = self.out("selected"), self.out("scores")
        key = selected.attributes["gene_id_attribute"]
        self.assertEqual({v.attributes[key] for v in selected.domain.attributes}, {"7157", "60"})
        self.assertEqual(scores.get_column(scores.attributes["gene_id_column"])[0], "7157")

    def test_odd_names_stay_text(self):
        self.give("data", helpers.oddly_named())
        widget, odd = self.widget, ODD_NAMES[0]
        self.make(odd, [odd, "gene9"])
        self.assertEqual(cells(widget.genes, "Gene")[0], odd)
        self.assert_names_stay_text(cells(widget.genes, "Gene", Qt.ToolTipRole)[0], [odd])
        self.assert_names_stay_text(widget.chart.legend.text)
        self.assert_names_stay_text(widget.chart.plots[0].titleLabel.text, [odd])
        self.assert_names_stay_text(self.report())
        self.assertIn("1 of 2 genes in ＜b>x", self.said("Warning"))
        self.assertNotIn("<b>", self.said("Warning"))
        self.assertEqual(panels(self.out("predictors", self.reopened())), {odd: [odd, "gene9"]})

    def test_report_and_picture(self):
        self.assertIn("No scores", self.report())
        self.give("data", self.data)
        for text in ("A (10), B (10), C (10)", "Scott", "kinase 10"):
            self.assertIn(text, helpers.plain(self.report()))
        self.assertIn("<img", self.report())
        self.assert_exports_a_picture()
