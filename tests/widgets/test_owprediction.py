"""The Prediction widget."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.visualize.owheatmap import OWHeatMap
from scipy.special import expit

from orangecontrib.gaussian_kernels.core import PredictorSet
from orangecontrib.gaussian_kernels.widgets import owprediction
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from . import helpers
from .helpers import ODD_NAMES, cells, changed, click_rows, pick, samples, trained


class TestPrediction(helpers.Bench):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.predictors = trained(samples())

    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWPrediction)
        self.new = samples(1)
        self.give("predictors", self.predictors)

    def summary(self):
        return helpers.plain(self.widget.summary.text())

    def assert_nothing_is_shown_or_sent(self):
        for output in ("data", "selected", "votes", "panel", "evaluation"):
            self.assertIsNone(self.out(output), output)
        self.assertEqual(self.widget.grid.model().rowCount(), 0)
        self.assertEqual((self.widget.panels.chart.plots, self.widget.genes.chart.plots), ([], []))

    def test_a_class_without_a_predictor_is_named_and_not_counted_wrong(self):
        self.give("predictors", type(self.predictors)(list(self.predictors)[:2]))
        self.give("data", self.new)
        self.assertIn("No predictor is switched on for: C", self.said("Warning"))
        self.assertIn("Of 10 from other classes, 10 withheld", self.summary())

    def test_calls_are_shown_and_sent(self):
        y = self.new.Y.copy()
        y[:2] = 1, np.nan
        self.give("data", changed(self.new, y=y))
        grid, data = self.widget.grid, self.out("data")
        self.assertEqual(cells(grid, "Call"), list("A" * 10 + "B" * 10 + "C" * 10))
        self.assertEqual(cells(grid, "True class")[:3], ["✗ B", "", "✓ A"])
        self.assertEqual(len(grid.model().columns), 4)  # no votes beside what decided
        assert_allclose(
            expit(data.get_column("Score (B)").astype(float)),
            data.get_column("Probability (B)").astype(float),
            atol=1e-12,
        )
        assert_array_equal(data.get_column("Winner"), self.new.Y)
        assert_array_equal(data.get_column("Call"), self.new.Y)
        self.assertEqual(cells(grid, "Probability")[0], "over 99%")
        self.assertAlmostEqual(
            data.get_column("Probability")[0], data.get_column("Probability (A)")[0]
        )
        self.assertIn("Of 29 samples of known class", self.summary())
        self.assertIn("1 wrong", self.summary())

    def test_no_class_is_needed(self):
        self.give("data", helpers.classless(self.new))
        assert_array_equal(self.out("data").get_column("Winner"), self.new.Y)
        self.assertIsNone(self.out("evaluation"))

    def test_training_samples_are_no_validation(self):
        self.give("data", samples())
        self.assertEqual(set(cells(self.widget.grid, "True class")), {"training sample"})
        self.assertIn("Left out of accuracy: 30", self.summary())
        self.assertIsNone(self.out("evaluation"))

    def test_unusable_inputs_give_the_cause_and_clear_everything(self):
        renamed = samples(1, names=[f"ENSG{gene}" for gene in range(60)])
        in_rows = Table.transpose(helpers.classless(self.new), "Sample")
        for cause, bad in [("ENSG0", renamed), ("in rows", in_rows), ("no samples", self.new[:0])]:
            self.give("data", self.new)
            self.assertEqual(self.said("Error"), "")
            self.give("data", bad)
            self.assertIn(cause, self.said("Error"))
            self.assert_nothing_is_shown_or_sent()
        self.give("data", self.new)
        self.give("predictors", None)
        self.assert_nothing_is_shown_or_sent()

    def test_a_mapping_table_matches_other_names(self):
        self.give("data", samples(1, names=[f"ENSG{gene}" for gene in range(60)]))
        names = np.array([[f"gene{gene}", f"ENSG{gene}"] for gene in range(60)], dtype=object)
        domain = Domain([], None, [StringVariable("Symbol"), StringVariable("Ensembl")])
        self.give("mapping", Table.from_numpy(domain, np.empty((60, 0)), metas=names))
        assert_array_equal(self.out("data").get_column("Winner"), self.new.Y)
        self.assertIn("ENSG", cells(self.widget.genes.grid, "In the new data")[0])

    def test_a_match_can_be_corrected_or_refused(self):
        self.give("data", self.new)
        view, gene = self.widget.genes, self.predictors[0].gene_names[0]
        view.refuse_button.click()
        self.settle()
        self.assertEqual(cells(view.grid, "In the new data")[0], "not used, as you chose")
        self.widget.panels.votes_button.click()
        self.assertIn("/4 ", cells(self.widget.panels.votes.predictors, "Share")[0])
        self.widget.correct(gene, "gene59")
        self.widget = self.reopened()
        self.give("predictors", self.predictors)
        self.give("data", self.new)
        self.assertEqual(
            cells(self.widget.genes.grid, "In the new data")[0], "gene59, by your choice"
        )
        self.widget.genes.reset_button.click()
        self.settle()
        self.assertEqual(cells(self.widget.genes.grid, "In the new data")[0], f"{gene}, by name")

    def test_missing_genes_are_named_and_withhold_the_calls(self):
        gone = self.predictors[1].gene_names
        genes = [gene for gene in self.new.domain.attributes if gene.name not in gone]
        self.give("data", helpers.with_genes(self.new, genes))
        self.assertIn(gone[0], self.said("Warning"))
        self.assertIn("too few of the genes for B", self.summary())
        self.assertEqual(set(cells(self.widget.grid, "Call")), {"no call: too few genes"})
        self.assertTrue(np.isnan(self.out("data").get_column("Call").astype(float)).all())

    def test_a_changed_scale_is_converted_and_drawn_unless_switched_off(self):
        self.give("predictors", trained(samples(genes=400)))
        new = samples(1, genes=400)
        self.give("data", changed(new, 2**new.X))
        assert_array_equal(self.out("data").get_column("Winner"), new.Y)
        self.assertIn("log", self.summary())
        self.widget.tabs.setCurrentWidget(self.widget.genes)
        self.assertEqual(len(self.widget.genes.chart.plots), 2)
        self.assertLess(self.out("panel").X.max(), 30)
        pick(self.widget.align_choice, "none")
        self.settle()
        self.assertIn("0 of 30 samples called", self.summary())

    def test_leaning_on_the_cohort_is_said_and_can_be_switched_off(self):
        self.give("predictors", trained(samples(genes=400)))
        new = samples(1, genes=400)
        self.give("data", changed(new, new.X + np.random.default_rng(0).normal(0, 1.5, 400)))
        self.assertIn("with each other, which seem to be 33% A", self.summary())
        pick(self.widget.align_choice, "alone")
        assert_array_equal(self.out("data").get_column("Winner"), new.Y)
        self.assertIn("30 samples had to be rescaled, each by itself", self.summary())

    def test_one_tick_lets_known_classes_anchor_the_rest(self):
        self.give("predictors", trained(samples(genes=400)))
        new = samples(1, genes=400)
        y = np.where(np.arange(30) % 10 < 3, new.Y, np.nan)
        y[0] = 2
        self.give("data", changed(new, new.X + np.random.default_rng(0).normal(0, 1.5, 400), y))
        self.widget.known_box.click()
        self.settle()
        self.assertIn("8 samples of known class anchor the rest", self.summary())
        self.assertIn("contradict the known class of: patient1-0", self.said("Warning"))
        self.assertEqual(cells(self.widget.grid, "Call")[0], "A")

    def test_classes_can_be_ruled_out(self):
        self.give("data", self.new[:20])
        self.widget.among_choice.menu().actions()[2].trigger()
        self.assertEqual(self.out("data").domain["Call"].values, ("A", "B"))
        self.assertEqual(self.said("Warning"), "")
        self.assertIn("2 of 3 classes", self.report())
        self.assertIn("Ridge", self.report())

    def test_a_flip_and_genes_filled_with_zeros_are_said(self):
        self.give("predictors", trained(samples(genes=400)))
        new = samples(1, genes=400)
        self.give("data", changed(new, 38 - new.X))
        assert_array_equal(self.out("data").get_column("Winner"), new.Y)
        self.assertIn("flipped", self.summary())
        self.give("data", changed(new, new.X * (np.arange(400) % 2)))
        self.assertIn("All zeros, so taken as not measured: gene", self.said("Warning"))

    def test_confusion_matrix_gets_known_samples_and_the_withheld(self):
        X, y = self.new.X.copy(), self.new.Y.copy()
        X[25], y[:3] = 50, np.nan
        self.give("data", changed(self.new, X, y))
        results, matrix = self.out("evaluation"), self.create_widget(OWConfusionMatrix)
        self.assertEqual(results.domain.class_var.values, ("A", "B", "C", "withheld"))
        self.give("evaluation_results", results, widget=matrix)
        matrix.select_wrong()
        calls = zip(*(cells(self.widget.grid, c)[3:] for c in ("Sample", "Call")), strict=True)
        withheld = [name for name, call in calls if call.startswith("no call")]
        self.assertIn("patient1-25", withheld)
        self.assertEqual(self.out("selected_data", matrix).get_column("Sample").tolist(), withheld)

    def test_results_do_not_pass_one_annotation_off_as_another(self):
        new = self.new.domain
        self.give("data", self.new.transform(Domain(new.attributes, new["Batch"], [new["Type"]])))
        tested = self.out("evaluation").data
        self.assertIn("Type", tested.domain.class_var.name)
        assert_array_equal(tested.Y, self.new.Y)

    def test_heat_map_takes_the_panel(self):
        self.give("data", self.new)
        panel, heat_map = self.out("panel"), self.create_widget(OWHeatMap)
        genes = [gene for predictor in self.predictors for gene in predictor.gene_names]
        self.assertEqual([gene.name for gene in panel.domain.attributes], genes)
        assert_allclose(panel.X, self.new[:, genes].X)
        self.give("data", panel, widget=heat_map)
        self.assertEqual((self.said("Error", heat_map), heat_map.data.X.shape), ("", (30, 15)))

    def test_added_columns_do_not_clash(self):
        domain = Domain(
            [*self.new.domain.attributes, ContinuousVariable("Share")],
            DiscreteVariable("Call", "ABC"),
        )
        self.give("data", Table.from_numpy(domain, np.c_[self.new.X, self.new.Y], self.new.Y))
        assert_array_equal(self.out("data").get_column("Share"), self.new.Y)
        self.assertEqual(len(self.out("panel")), 30)

    def test_selected_samples_get_panels_with_their_votes(self):
        self.give("data", self.new)
        pick(self.widget.election_choice, "votes")
        self.settle()
        grid, panels = self.widget.grid, self.widget.panels
        grid.sortByColumn(helpers.section(grid, "Call"), Qt.DescendingOrder)
        click_rows(grid, 0, 10)
        names = ["patient1-10", "patient1-20"]
        self.assertEqual(self.out("selected").get_column("Sample").tolist(), names)
        tabs = [panels.tabs.tabText(tab) for tab in range(panels.tabs.count())]
        panels.tabs.setCurrentIndex(tabs.index("patient1-20"))
        self.assertEqual(cells(grid, "Share")[0], f"{cells(grid, 'C')[0]} (1.000)")
        self.assertNotIn("Probability", [column.title for column in grid.model().columns])
        self.assertTrue(self.widget.plot.isHidden() and not panels.why.bars)
        panels = panels.votes
        self.assertEqual(cells(panels.predictors, "Predictor")[0], "C")
        genes = self.predictors[2].gene_names
        self.assertEqual(cells(panels.votes, "Gene"), ["Votes", *genes])
        green = [c is not None for c in cells(panels.votes, "C", Qt.BackgroundRole)]
        self.assertEqual(cells(panels.votes, "C")[0], str(sum(green)))
        click_rows(panels.votes, 2)
        line = panels.chart.plots[0].item.drawing.line
        self.assertAlmostEqual(line, self.new.get_column(genes[1])[20], 5)

        self.assertNotIn("patient", repr(self.saved()))
        self.widget = self.reopened()
        self.give("data", self.new)
        self.give("predictors", self.predictors)
        self.assertEqual(self.out("selected").get_column("Sample").tolist(), names)

    def test_a_selected_row_is_only_tinted(self):
        self.give("data", self.new)
        grid = self.widget.grid
        picture = grid.viewport().grab().toImage()
        selected, other = (picture.pixelColor(1, grid.rowViewportPosition(r) + 1) for r in (0, 1))
        solid = grid.palette().highlight().color()
        self.assertGreater(selected.lightness(), (solid.lightness() + other.lightness()) / 2)
        self.assertNotEqual(selected, other)

    def test_the_vote_table_gives_the_shares(self):
        self.give("data", samples(1, effect=2))
        votes = self.out("votes")
        self.assertEqual(len(votes), 30 * 15)
        ours = votes.get_column("Vote")[votes.get_column("Predictor") == "B"].reshape(30, 5)
        assert_allclose((ours == 1).mean(axis=1), self.out("data").get_column("Share (B)"))
        with patch.object(owprediction, "MAX_VOTE_ROWS", 100):
            click_rows(self.widget.grid, 4)
        self.assertEqual(set(self.out("votes").get_column("Sample")), {"patient1-4"})
        self.assertIn("only selected", self.said("Information"))

    def test_the_bars_add_up_and_each_gene_agrees_with_its_curves(self):
        self.give("predictors", predictors := trained(samples(effect=1.5, programs=3), 20))
        self.give("data", samples(1, effect=1.5, programs=3))
        self.assertGreater(len(predictors[0].genes), 8)
        for sample in range(0, 30, 4):
            click_rows(self.widget.grid, sample)
            why, result = self.widget.panels.why, self.widget.calls.result
            *bars, total = why.bars
            odds = np.sort(result.probabilities[sample])
            self.assertAlmostEqual(total.lead, np.log(odds[-1] / odds[-2]))
            self.assertAlmostEqual(sum(bar.lead for bar in bars), total.lead)
            self.assertRegex(bars[0].title, "is high$")
            for row, bar in enumerate(bar for bar in bars if bar.ground):
                click_rows(why.grid, row)
                shaded = why.chart.shown.labels[why.chart.shown.drawings[0].scored]
                self.assertEqual(shaded == result.winner[sample], bar.lead > 0)

    def test_a_gene_in_two_predictors_contributes_once(self):
        self.give("predictors", PredictorSet([*self.predictors, replace(self.predictors[0])]))
        self.give("data", self.new)
        votes, odds = self.out("votes"), self.widget.calls.result.log_odds[0, 0]
        ours = votes.get_column("Sample") == "patient1-0"
        self.assertAlmostEqual(np.nansum(votes.get_column("Contribution (A)")[ours]), odds)

    def test_pooling_puts_the_groups_call_on_each_sample_and_gives_its_composition(self):
        clusters = np.repeat([0, 1], [12, 18])
        self.give(
            "data", self.new.add_column(DiscreteVariable("Cluster", "xy"), clusters, to_metas=True)
        )
        pick(self.widget.pool_choice, "Cluster")
        assert_array_equal(self.out("data").get_column("Group call")[:12], 0)
        assert_allclose(self.out("groups").get_column("Share (B)"), [2 / 12, 8 / 18])
        self.assertEqual(cells(self.widget.groups, "Its samples' own calls")[0], "A 83%, B 17%")
        self.assertIn("image/png", self.report())

    def test_it_fits_a_small_screen_with_ten_long_names(self):
        names = [f"Acute lymphoblastic leukaemia with fusion number {n}" for n in range(10)]
        self.give("predictors", trained(samples(classes=10, labels=names, genes=200)))
        new = samples(1, classes=10, labels=names, genes=200)
        self.give("data", changed(new, new.X + np.random.default_rng(0).normal(0, 1, 200)))
        self.widget.show()
        self.widget.validation.validated()
        size = self.widget.minimumSizeHint()
        self.assertTrue(size.width() <= 1300 and size.height() <= 700, size)

    def test_stop_and_resume(self):
        self.give("data", self.new)
        self.assert_stops_and_resumes(lambda: pick(self.widget.strictness_choice, "strict"), "data")

    def test_a_change_during_a_run_leaves_only_the_new_results(self):
        with helpers.held_run() as reached:
            self.give("data", self.new, settle=False)
            self.assertTrue(reached.wait(60))
            self.give("data", self.new[:7], settle=False)
        self.assertEqual(len(self.out("data")), 7)

    def test_deletion_during_a_run(self):
        def start():
            widget = self.create_widget(OWPrediction)
            self.give("predictors", self.predictors, widget=widget)
            self.give("data", self.new, widget=widget, settle=False)
            return widget

        self.assert_deletion_ends_the_run(start)

    def test_odd_names_stay_text_in_the_list_and_report(self):
        self.assertIn("No calls", self.report())
        self.give("predictors", trained(helpers.oddly_named(), 1))
        self.give("data", helpers.oddly_named(1))
        grid = self.widget.grid
        self.assertEqual(cells(grid, "Sample")[:3], ODD_NAMES)
        self.assert_names_stay_text("".join(cells(grid, "Call", Qt.ToolTipRole)))
        self.assert_names_stay_text(self.widget.panels.chart.legend.text, ODD_NAMES[:2])
        self.assertEqual(self.widget.panels.verdict.textFormat(), Qt.PlainText)
        self.assert_names_stay_text(self.report())
        for tab in (0, 3):
            self.widget.tabs.setCurrentIndex(tab)
            self.assert_exports_a_picture()
