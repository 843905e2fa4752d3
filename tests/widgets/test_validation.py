"""The Validation tab, in both widgets."""

from unittest.mock import patch

import numpy as np
from AnyQt.QtWidgets import QFileDialog, QPushButton
from openpyxl import load_workbook
from Orange.data import ContinuousVariable, DiscreteVariable

from orangecontrib.gaussian_kernels.text.phrases import abridged, shorten
from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import OWExpressionData
from orangecontrib.gaussian_kernels.widgets.owpanelsize import OWPanelSize
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from . import helpers
from .helpers import cells, pick, samples, trained
from .test_bench_and_paper import texts_of

WEAK = {"classes": 2, "effect": 0.4, "per_class": 30}


class TestValidation(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget, self.new = self.create_widget(OWPrediction), samples(1, **WEAK)
        self.give("predictors", trained(samples(**WEAK)))
        self.view = self.widget.validation

    def shown(self, title):
        self.view.validated()
        return cells(self.view.measures, title)

    def test_prevalence_comparison_report_and_table(self):
        noise = np.random.default_rng(0).normal(size=60)
        self.give("data", self.new.add_column(ContinuousVariable("<b>x</b>"), noise, to_metas=True))
        here = self.shown("PPV")
        self.view.prevalence.setValue(1)
        self.assertLess(
            int(self.shown("PPV")[0].partition("%")[0]), int(here[0].partition("%")[0]) / 2
        )
        pick(self.view.rival_choice, "<b>x</b>")
        self.assertRegex(self.report(), "prevalence of 1%.*same 60 patients: ")
        self.assert_names_stay_text(self.report(), ["<b>x</b>"])
        self.assertIn("AUC", texts_of(self.view.figures()["ROC and Calibration"]))
        with patch.object(
            QFileDialog, "getSaveFileName", return_value=(str(self.folder / "v.xlsx"), "")
        ):
            self.view.findChild(QPushButton).click()
        self.settle()
        head, first, *_ = load_workbook(self.folder / "v.xlsx").active.values
        self.assertEqual(f"{first[head.index('AUC')]:.2f}", self.shown("AUC")[0][:4])

    def test_a_patients_repeats_leave_too_few(self):
        patients = DiscreteVariable("Patient", list("pqrstu"))
        self.give("data", self.new.add_column(patients, np.arange(60) // 10, to_metas=True))
        self.assertEqual(self.shown("AUC"), ["– only 3 of this class"] * 2)

    def test_a_threshold_from_panel_size_is_used_and_named_on_the_page(self):
        sizer = self.create_widget(OWPanelSize)
        self.give("data", samples(**WEAK), 1, widget=sizer)
        sizer.wanted_spin.setValue(99)
        pick(sizer.threshold_choice, "sensitivity")
        self.assertIsNone(self.out("predictors", sizer).validation.threshold)
        self.assertIn("needs 99 samples of A", self.said("Warning", sizer))
        sizer.wanted_spin.setValue(95)
        self.give("predictors", self.out("predictors", sizer))
        self.give("data", self.new)
        self.assertIn("sensitivity of 95%", texts_of(lambda: patient_page(self.widget.calls, 0)))

    def test_a_wide_letter_counts_twice_where_names_are_cut(self):
        name = "急性骨髄性白血病" * 2
        self.assertEqual(abridged(name, 13), "急性骨…白血病")
        self.assertEqual(shorten(name, 17), "急性骨髄性白血病…")
        self.assertEqual(abridged("Острый лейкоз", 13), "Острый лейкоз")

    def test_long_names_in_other_scripts_wrap_on_the_page(self):
        names = ["急性骨髄性白血病" * 6, "Острый лимфобластный лейкоз " * 3]
        self.give("predictors", trained(samples(labels=names, classes=2)))
        self.give("data", samples(1, labels=names, classes=2))
        self.assertIn(
            names[0], texts_of(lambda: patient_page(self.widget.calls, 0)).replace(" ", "")
        )

    def test_a_workflow_holds_no_path_of_an_earlier_file(self):
        self.widget = self.create_widget(OWExpressionData)
        for name in ("earlier", "present"):
            (self.folder / f"{name}.csv").write_text("gene,a,b\nTP53,1,2\nEGFR,3,4\n")
            self.widget.open_data(str(self.folder / f"{name}.csv"))
        self.settle()
        self.assertIn("earlier", repr(self.widget.recent))
        self.assertNotIn("earlier", repr(self.saved()))
