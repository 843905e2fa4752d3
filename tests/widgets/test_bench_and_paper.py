"""From a panel to its table, a qPCR file, a patient's page and figures."""

import itertools
import re
from unittest.mock import patch

import matplotlib as mpl
import numpy as np
from AnyQt.QtWidgets import QApplication, QFileDialog
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from openpyxl import load_workbook

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.predictors.predictor import fingerprint
from orangecontrib.gaussian_kernels.text.about import SOFTWARE
from orangecontrib.gaussian_kernels.widgets.figures import paper
from orangecontrib.gaussian_kernels.widgets.figures.page import patient_page
from orangecontrib.gaussian_kernels.widgets.owclasspredictors import OWClassPredictors
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import OWExpressionData
from orangecontrib.gaussian_kernels.widgets.owgaussiankernels import OWGaussianKernels
from orangecontrib.gaussian_kernels.widgets.owprediction import OWPrediction

from . import helpers
from .helpers import cells, click_rows, plain, samples, trained

LONG = [f"Acute lymphoblastic leukaemia with fusion number {n} $x$" for n in range(10)]


def texts_of(draw):
    """Each visible text, after checking that it lies on the sheet and covers no other."""
    with mpl.rc_context(paper.style()):
        figure = paper.with_fonts(draw())
        FigureCanvasAgg(figure).draw()
        drawn = []
        with patch.object(Text, "draw", lambda text, _: drawn.append(text)):
            figure.canvas.draw()
        texts = [text for text in drawn if text.get_visible() and text.get_text().strip()]
        boxes = [text.get_window_extent().padded(-1) for text in texts]
    for text, box in zip(texts, boxes, strict=True):
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    for (one, first), (two, second) in itertools.combinations(zip(texts, boxes, strict=True), 2):
        assert not first.overlaps(second), (one, two)
    return " ".join(text.get_text().replace("\n", " ") for text in texts)


class TestPanel(helpers.Bench):
    def linked(self, data):
        kernels = self.create_widget(OWGaussianKernels, stored_settings={"genes_per_class": 4})
        self.give("data", data, 1, widget=kernels)
        self.widget = self.create_widget(OWClassPredictors)
        self.give("predictors", self.out("predictors", kernels), 1)
        return kernels

    def test_the_table_has_each_genes_figures_and_the_reference_genes(self):
        data = samples(names=["TP53", "EGFR", "MYC"], effect=3)
        scores = self.out("scores", self.linked(data))
        table, predictors = self.out("panel"), self.out("predictors")
        self.assertEqual(list(dict.fromkeys(table.get_column("Gene"))), predictors.assay_genes)
        first, values = table[0], data.get_column(predictors[0].gene_names[0])
        fold = 2 ** (values[data.Y == 0].mean() - values[data.Y > 0].mean())
        self.assertAlmostEqual(first["Fold change (if log2)"].value, fold)
        own = scores[list(scores.get_column("Gene")).index(first["Gene"].value)]
        self.assertAlmostEqual(first["FDR"].value, own["FDR (A)"].value)
        self.assertAlmostEqual(table.get_column("Weight")[:4].sum(), 1)
        self.assertEqual((first["Direction"], table[-1]["Class"]), ("high", "reference gene"))
        stand_ins = first["Stand-ins"].value.split(", ")
        self.assertEqual(
            [
                data.get_column(g)[:10].mean() > data.get_column(g)[10:].mean() + 2
                for g in stand_ins
            ],
            [True] * 3,
        )

    def test_names_stay_text_in_copies_and_files(self):
        self.linked(helpers.oddly_named())
        self.widget.tabs.setCurrentIndex(1)
        self.widget.panel.setFocus()
        self.widget.copy_to_clipboard()
        for name in ("panel.xlsx", "panel.csv"):
            self.widget.save_table(self.folder / name)
            self.settle()
        for text in (
            QApplication.clipboard().text(),
            (self.folder / "panel.csv").read_text("utf-8"),
        ):
            self.assertIn("'=1+1", text)
            self.assertIsNone(re.search(r"(^|[\t,])=", text, re.MULTILINE))
        sheet = load_workbook(self.folder / "panel.xlsx").active
        self.assertEqual({c.data_type for r in sheet for c in r if c.value == "=1+1"}, {"s"})

    def test_figures_are_whole_with_two_and_ten_classes(self):
        for count in (2, 10):
            self.linked(samples(classes=count, labels=LONG[:count], per_class=5))
            prediction = self.create_widget(OWPrediction)
            self.give("predictors", self.out("predictors"), widget=prediction)
            self.give("data", samples(1, classes=count, per_class=3), widget=prediction)
            prediction.panels.votes_button.click()  # its chart has every class
            for draw in [*self.widget.figures().values(), *prediction.figures().values()]:
                text = texts_of(draw)
                self.assertTrue(all(label in text for label in LONG[:count]))
                self.assertRegex(text, "Expression|Position|Sensitivity")
            page = texts_of(lambda calls=prediction.calls: patient_page(calls, 0))
            for part in (
                f"Call: {LONG[0]}",
                "research use",
                SOFTWARE,
                "study 0",
                "What decided",
                "multiplies the odds",
            ):
                self.assertIn(part, page)
            self.assertIn(fingerprint(self.out("predictors").active), page)

    def test_save_image_ignores_the_windows_size(self):
        self.widget = self.linked(samples())
        for name, width in (("narrow.png", 700), ("wide.png", 1500), ("a.svg", 700), ("a", 700)):
            self.widget.resize(width, 600)
            answer = (str(self.folder / name), "PDF (*.pdf)")
            with patch.object(QFileDialog, "getSaveFileName", return_value=answer):
                self.widget.save_graph()
            self.settle()
        narrow, wide = ((self.folder / f"{name}.png").read_bytes() for name in ("narrow", "wide"))
        self.assertEqual(narrow, wide)
        self.assertIn(">Density<", (self.folder / "a.svg").read_text(encoding="utf-8"))
        self.assertTrue((self.folder / "a.pdf").read_bytes().startswith(b"%PDF"))


class TestAssay(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.predictors = trained(samples(genes=2000, per_class=20))
        self.genes, new = self.predictors.assay_genes, samples(1, genes=2000)
        self.ct = 33 - np.column_stack([new.get_column(gene) for gene in self.genes])
        self.ct += np.random.default_rng(0).normal(0, 1, (30, 1))
        self.ct += np.random.default_rng(1).normal(0, 1, len(self.genes))
        self.file, self.widget = (
            self.create_widget(OWExpressionData),
            self.create_widget(OWPrediction),
        )
        self.give("predictors", self.predictors)

    def open(self, rows, measure="Ct"):
        lines = [f"Sample Name,Target Name,{measure}"] + [
            f"p/{row},{gene},{'Undetermined' if ct > 40 else ct}"
            for row in rows
            for gene, ct in zip(self.genes, self.ct[row], strict=True)
        ]
        (path := self.folder / f"{len(rows)}.csv").write_text("\n".join(lines))
        self.file.open_data(str(path))
        self.give("data", self.out("data", self.file))

    def test_from_a_qpcr_export_to_calibrated_calls_and_pages(self):
        self.ct[1] += 25
        self.open(range(30))
        self.assertIn("failed in p/1", self.said("Warning", self.file))
        self.assertEqual(
            cells(self.widget.grid, "Call")[:2], ["A", "no call: its reference genes failed"]
        )
        self.assertIn("another platform", plain(self.widget.summary.text()))
        with patch.object(
            QFileDialog, "getSaveFileName", return_value=(str(self.folder / "c"), "")
        ):
            self.widget.calibrate_button.click()
        self.settle()
        self.assertEqual(
            self.out("calibrated").to_json(), (self.folder / "c.json").read_text("utf-8")
        )

        (pages := self.folder / "pages").mkdir()
        (pages / "P-0.pdf").write_text("kept")
        click_rows(self.widget.grid, 0, 1)
        self.widget.save_pages(pages)
        self.settle()
        self.assertEqual({p.name for p in pages.iterdir()}, {"P-0.pdf", "p-0 (2).pdf", "p-1.pdf"})
        self.assertIn(b"/Count 1 ", (pages / "p-1.pdf").read_bytes())
        self.assertNotIn("What decided", texts_of(lambda: patient_page(self.widget.calls, 1)))

        self.give("predictors", core.load(self.folder / "c.json"))
        self.open([25])
        self.assertEqual(cells(self.widget.grid, "Call"), ["C"])
        self.assertIn("fit the calibration", plain(self.widget.summary.text()))

    def test_the_users_reference_genes_are_used(self):
        self.open(range(30))
        for text, names in ((f"{self.genes[-1].upper()}", [self.genes[-1].upper()]), ("none", [])):
            self.file.files.reference.setText(text)
            self.file.files.reference.editingFinished.emit()
            self.give("data", self.out("data", self.file))
            self.assertEqual(self.widget.calls.result.findings[0].reference_genes, names)

    def test_values_that_may_be_ct_wait_for_the_users_word(self):
        self.ct += 27 - self.ct.mean(axis=0)
        self.open(range(30), "Value")
        self.assertIn("size of Ct", self.said("Warning", self.file))
        self.assertRegex(
            plain(self.widget.summary.text()), "^Nothing could be called.\n.*under Values"
        )
        self.widget.question.buttons["ct"].click()
        self.settle()
        self.assertEqual(cells(self.widget.grid, "Call")[::10], ["A", "B", "C"])
        self.widget = self.reopened()
        self.give("predictors", self.predictors)
        self.give("data", self.out("data", self.file))
        self.assertTrue(self.widget.question.buttons["ct"].isChecked())
        self.open(range(29), "Value")  # the answer was for the other table
        self.assertIn("Nothing could be called", self.widget.summary.text())
        self.file.treatment = "ct"
        self.file.rework()
        self.give("data", self.out("data", self.file))
        self.assertEqual(cells(self.widget.grid, "Call")[::10], ["A", "B", "C"])

    def test_the_verdict_follows_the_genes_and_the_known_classes(self):
        new = samples(1, genes=2000)
        verdicts = {
            "^Expect 9[05] to 100% of these calls to be right": new,
            "^Only 0% of the calls agree": helpers.changed(new, y=np.roll(new.Y, 10)),
            "^Expect [1-9].*6 of 15 genes": helpers.with_genes(
                new, [new.domain[g] for p in self.predictors for g in p.gene_names[:2]]
            ),
            "Nothing could be called.*No gene": samples(names=[f"x{i}" for i in range(60)]),
        }
        for pattern, data in verdicts.items():
            self.give("data", data)
            self.assertRegex(plain(self.widget.summary.text()).replace("\n", " "), pattern)

    def test_most_new_samples_lie_in_their_classes_areas(self):
        for count in (2, 3, 6):
            options = {"classes": count, "effect": 2, "per_class": 60}
            self.give("predictors", trained(samples(**options)))
            self.give("data", new := samples(1, **options))
            shown = self.widget.calls.class_map
            pairs = zip(shown.points, new.Y[shown.rows].astype(int), strict=True)
            inside = [mpl.path.Path(shown.areas[y]).contains_point(at) for at, y in pairs]
            self.assertAlmostEqual(np.mean(inside), 0.9, delta=0.08)
