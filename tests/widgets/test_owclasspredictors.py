"""The Class Predictors widget."""

import errno
from unittest.mock import patch

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog
from numpy.testing import assert_allclose, assert_array_equal
from Orange.widgets.evaluate.owpredictions import OWPredictions

from orangecontrib.gaussian_kernels.core import load
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize

from ..test_released import Release
from . import helpers
from .helpers import ODD_NAMES, cells, click_rows, edit, panels, samples, trained


class TestClassPredictors(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWClassPredictors)
        self.source = None
        self.path = self.folder / "predictors.json"

    def link(self, data):
        """Gives Gaussian Kernels these data, and passes its predictors on."""
        self.source = self.source or self.create_widget(
            OWGaussianKernels, stored_settings={"genes_per_class": 10}
        )
        self.give("data", data, widget=self.source)
        self.give("predictors", self.out("predictors", self.source), 1)

    def sent(self, widget=None):
        predictors = self.out("predictors", widget)
        return panels(predictors.active) if predictors else {}

    def test_inputs_are_merged_and_namesakes_told_apart(self):
        self.assertIsNone(self.out("model"))
        self.give("predictors", trained(samples(0)), 1)
        self.give("predictors", trained(samples(1)), 2)
        self.assertEqual(len(set(cells(self.widget.grid, "Name"))), 6)
        self.assertEqual(cells(self.widget.grid, "From"), ["study 0"] * 3 + ["study 1"] * 3)
        self.give("predictors", None, 1)
        self.assertEqual(self.sent(), panels(trained(samples(1))))
        self.give("predictors", None, 2)
        self.assertEqual((self.out("predictors"), self.out("model")), (None, None))
        self.assertEqual(self.widget.details.chart.plots, [])

    def test_every_edit_is_sent_and_can_be_undone(self):
        self.link(samples())
        widget, states = self.widget, [self.sent()]
        for act in (
            lambda: edit(widget.grid, 0, " mine "),
            lambda: edit(widget.grid, 1, False),
            widget.details.drop_button.click,
            widget.delete_button.click,
        ):
            act()
            states.append(self.sent())
        self.assertEqual(
            [list(state) for state in states[1:]],
            [["mine", "B", "C"], ["mine", "C"], ["mine", "C"], ["C"]],
        )
        self.assertEqual(states[3]["mine"], states[0]["A"][1:])
        for state in states[-2::-1]:
            widget.undo_button.click()
            self.assertEqual(self.sent(), state)
        self.assertFalse(widget.undo_button.isEnabled())

    def test_names_and_switches_follow_the_source(self):
        self.link(samples())
        edit(self.widget.grid, 0, "mine")
        edit(self.widget.grid, 1, False)
        click_rows(self.widget.grid, 2)
        self.widget.delete_button.click()
        self.link(None)
        self.widget, self.source = self.reopened(), self.reopened(self.source)
        self.link(samples(1))
        self.assertEqual(self.sent(), {"mine": panels(self.out("predictors", self.source))["A"]})
        self.assertEqual(self.said("Warning"), "")
        self.widget.restore_button.click()
        self.assertEqual(list(self.sent()), ["mine", "C"])

    def test_an_edited_predictor_survives_is_marked_and_retrains(self):
        self.link(samples())
        self.widget.details.drop_button.click()
        genes = self.sent()["A"]
        self.link(None)
        self.widget, self.source = self.reopened(), self.reopened(self.source)
        self.assertEqual(self.sent(), {"A": genes})
        self.link(samples())
        self.assertEqual(self.said("Warning"), "")
        self.link(samples(1))
        self.assertEqual(self.sent()["A"], genes)
        self.assertIn("training data of A changed", self.said("Warning"))
        self.assertIn("training data changed", cells(self.widget.grid, "Notes")[0])
        self.widget.retrain_button.click()
        self.assertEqual((self.sent()["A"], self.said("Warning")), (genes, ""))
        assert_allclose(self.out("predictors")[0].genes[0].values, samples(1).get_column(genes[0]))

    def test_an_edit_undone_after_saving_does_not_come_back(self):
        trained(samples()).save(self.path)
        self.widget.load(str(self.path))
        edit(self.widget.grid, 0, False)
        edit(self.widget.grid, 1, "mine")
        self.assertEqual(list(self.sent(self.reopened())), ["mine", "C"])
        self.widget.undo()
        self.widget.undo()
        self.assertEqual(list(self.sent(self.reopened())), ["A", "B", "C"])

    def test_a_stand_in_can_be_swapped_in(self):
        self.link(samples())
        before, menu = self.sent()["A"], self.widget.details.swap_button.menu()
        menu.aboutToShow.emit()
        name = menu.actions()[0].text().split()[0]
        menu.actions()[0].trigger()
        self.assertNotIn(name, before)
        self.assertEqual(self.sent()["A"], [name, *before[1:]])
        self.link(None)
        self.assertFalse(self.widget.details.swap_button.isEnabled())

    def test_details_show_each_training_sample(self):
        data = samples()[::-1]
        self.link(data)
        click_rows(self.widget.grid, 1)
        details = self.widget.details
        self.assertEqual(cells(details.genes, "Gene"), self.sent()["B"])
        click_rows(details.genes, 2)
        row = cells(details.values, "Sample").index("patient0-14")
        value = samples().get_column(self.sent()["B"][2])[14]
        self.assertEqual(cells(details.values, "Value")[row], f"{value:.4g}")
        self.assertEqual([cells(details.values, c)[row] for c in "ABC"], ["", "✓", ""])
        click_rows(details.values, row)
        self.assertAlmostEqual(details.chart.plots[0].item.drawing.line, value)

    def test_sample_names_are_saved_only_when_ticked(self):
        self.link(samples())
        self.widget.details.drop_button.click()
        for ticked in (False, True, False):
            self.widget.names_box.setChecked(ticked)
            with patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(self.path), "")):
                self.widget.save_button.click()
                self.settle()
            self.assertEqual("patient0" in self.path.read_text(encoding="utf-8"), ticked)
            self.assertEqual("patient0" in repr(self.saved()), ticked)
        self.assertEqual(panels(load(self.path)), self.sent())
        self.assertFalse(any(p.training.samples for p in self.out("model").predictors))

    def test_a_failed_load_or_save_keeps_the_list_and_the_file(self):
        self.give("predictors", trained(samples()), 1)
        self.widget.save(str(self.path))
        self.settle()
        before, text, bad = self.sent(), self.path.read_text(), self.folder / "bad.json"
        for content, cause in [
            (None, "No such file"),
            (text[:500], "cut short"),
            ("{}", "no predictor file"),
            (text.replace('"version": 3', '"version": 99'), "version 99"),
        ]:
            if content:
                bad.write_text(content)
            self.widget.load(str(bad))
            self.assertIn(cause, self.said("Error"))
            self.assertEqual(self.sent(), before)
        edit(self.widget.grid, 0, "mine")
        with patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")):
            self.widget.save(str(self.path))
            self.settle()
        self.assertIn("was not saved. No space", self.said("Error"))
        self.assertEqual((self.path.read_text(), len(self.sent())), (text, 3))

    def test_loaded_predictors_outlive_their_file(self):
        trained(samples()).save(self.path)
        self.widget.load(str(self.path))
        self.path.unlink()
        self.assertEqual(self.sent(self.reopened()), panels(trained(samples())))

    def test_a_file_without_samples_shows_curves_and_says_so(self):
        trained(samples()).save(self.path)
        self.widget.load(str(self.path))
        details = self.widget.details
        self.assertIn("values were not saved", details.title.text())
        self.assertTrue(details.values.isHidden())
        self.assertEqual(len(details.chart.plots[0].item.drawing.ticks.values), 30)

    def test_an_error_from_an_earlier_method_is_shown_as_such(self):
        self.path.write_bytes(Release("0.1").file("predictors.json"))
        self.widget.load(str(self.path))
        for widget in (self.widget, self.reopened()):
            self.assertIn("earlier version's method", widget.summary.text())

    def test_a_name_typed_without_an_ending_gets_one(self):
        self.give("predictors", trained(samples()), 1)
        with patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(self.folder / "p"), "")):
            self.widget.save_button.click()
            self.settle()
        self.assertEqual(len(load(self.folder / "p.json")), 3)

    def test_validation_reaches_the_file_and_ends_at_an_edit(self):
        source = self.create_widget(OWPanelSize)
        self.give("data", samples(classes=2), widget=source)
        source.choose_size(3)
        self.give("predictors", self.out("predictors", source), 1)
        edit(self.widget.grid, 0, "mine")
        for act in (
            self.widget.details.drop_button.click,
            lambda: edit(self.widget.grid, 1, False),
        ):
            act()
            self.widget.save(str(self.path))
            self.settle()
            self.assertIsNone(load(self.path).validation)
            self.assertNotIn("Expected error", self.widget.summary.text())
            self.widget.undo()
            self.assertIn("Expected error", self.widget.summary.text())
        self.widget.save(str(self.path))
        self.settle()
        other = self.create_widget(OWClassPredictors)
        other.load(str(self.path))
        self.assertIn("Expected error", self.reopened(other).summary.text())

    def test_the_model_works_in_predictions(self):
        self.give("predictors", trained(samples()), 1)
        new, predictions = samples(1), self.create_widget(OWPredictions)
        self.give("data", new, widget=predictions)
        self.give("predictors", self.out("model"), 1, widget=predictions)
        assert_array_equal(self.out("evaluation_results", predictions).predicted[0], new.Y)

    def test_odd_names_stay_text_in_the_list_and_report(self):
        self.link(helpers.oddly_named())
        self.assertEqual(cells(self.widget.grid, "Name"), ODD_NAMES)
        self.assert_names_stay_text("".join(cells(self.widget.grid, "Name", Qt.ToolTipRole)))
        self.assert_names_stay_text(self.widget.details.chart.legend.text)
        self.assertEqual(self.widget.details.title.textFormat(), Qt.PlainText)
        self.assert_names_stay_text(self.report())
        self.assert_exports_a_picture()
