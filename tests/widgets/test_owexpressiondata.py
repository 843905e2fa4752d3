"""The Expression Data widget."""

import ast
import shutil
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from AnyQt.QtCore import QMimeData, QPointF, Qt, QUrl
from AnyQt.QtGui import QDropEvent, QPalette
from AnyQt.QtWidgets import QApplication, QFileDialog
from numpy.testing import assert_allclose, assert_array_equal
from Orange.widgets.tests import base
from orangecanvas.styles import breeze_dark

from orangecontrib.gaussian_kernels.tables.reading import TREATED
from orangecontrib.gaussian_kernels.widgets.common import side_task
from orangecontrib.gaussian_kernels.widgets.expression import loading as expression_loading
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import DropHandler, OWExpressionData

from ..files.geo_server import local_geo
from ..files.test_cases import FOLDER
from ..files.test_classes import CLASSES, CLS, SHEET
from ..files.test_formats import GCT_13, SAMPLES, TSV, VALUES, genes, labels, write, write_h5ad
from ..files.test_many_files import files
from . import helpers


class TestExpressionData(base.WidgetTest):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.widget = self.create_widget(OWExpressionData)

    def file(self, content, name="data.txt"):
        return str(write(self.folder, content, name))

    def output(self, widget=None):
        widget = widget or self.widget
        self.process_events(lambda: widget.task is None, timeout=20_000)
        return self.get_output(widget.Outputs.data, widget=widget)

    def open(self, content, sheet=""):
        self.widget.open_data(self.file(content), sheet and self.file(sheet, "sheet.txt"))
        return self.output()

    def choose(self, combo, value):
        index = [combo.itemData(i) for i in range(combo.count())].index(value)
        combo.setCurrentIndex(index)
        combo.activated.emit(index)
        return self.output()

    def said(self):
        return " ".join(self.widget.summary.toPlainText().split())

    def saved(self, widget=None):
        widget = widget or self.widget
        return ast.literal_eval(repr(widget.settingsHandler.pack_data(widget)))

    def reopened(self, settings, folder):
        with patch.object(OWExpressionData, "workflowEnv", lambda _: {"basedir": str(folder)}):
            return self.create_widget(OWExpressionData, stored_settings=settings)

    def test_the_example_is_listed_and_saved_without_a_path(self):
        self.assertIsNone(self.output())
        data = self.choose(self.widget.files.data.combo, "example:khan-training")
        self.assertEqual((data.name, data.X.shape), ("khan-training", (63, 2308)))
        self.assertEqual(data.attributes[TREATED]["kind"], "none")
        self.assertNotIn("/", repr([v for v in self.saved().values() if not isinstance(v, bytes)]))
        self.assertEqual(len(self.output(self.reopened(self.saved(), self.folder))), 63)

    def test_it_shows_what_it_understood(self):
        self.open(TSV, SHEET)
        self.choose(self.widget.files.treatment, "none")
        for words in ("4 samples, 3 genes", "genes in rows", "ill (2)", "batch, age"):
            self.assertIn(words, self.said())
        model = self.widget.preview.model()
        row = [model.index(3, column).data() for column in range(model.columnCount())]
        self.assertEqual(row, ["ill", "KO_2", "4.250", "1200.750", "2.000"])
        assert_array_equal(self.widget.plot.medians.getData()[1][::2], [3, 4.25, 1.5, 2])

    def test_choices_change_the_output_and_are_saved(self):
        self.open(TSV, SHEET)
        self.assertEqual(labels(self.choose(self.widget.files.class_name, "batch")), list("1212"))
        self.widget.roles_view.row_menu(2).actions()[1].trigger()
        for data in (self.output(), self.output(self.reopened(self.saved(), self.folder))):
            self.assertEqual((genes(data), labels(data)), (["TP53", "ACTB"], list("1212")))
        self.assertIsNone(self.choose(self.widget.files.class_name, "").domain.class_var)

    def test_orientation_can_be_switched_in_plain_tables_only(self):
        self.open(TSV)
        self.assertEqual(genes(self.choose(self.widget.files.layout, False)), SAMPLES)
        self.widget.open_data(self.file(GCT_13, "other.gct"))
        self.output()
        self.assertTrue(self.widget.files.layout.isHidden())
        self.assertIsNone(self.widget.genes_in_rows)

    def test_classes_of_one_file_never_go_to_the_next(self):
        self.open(TSV, CLS)
        self.widget.open_data(self.file(TSV, "other.txt"))
        self.assertEqual(labels(self.output()), ["WT", "WT", "KO", "KO"])

    def test_counts_are_treated_and_that_is_said(self):
        counts = np.random.default_rng(0).lognormal(4, 2, (300, 1)).round() * [1, 2, 2, 3]
        data = self.open(pd.DataFrame(counts, columns=SAMPLES).rename_axis("Gene").to_csv())
        assert_allclose(data.X, np.log2(1 + counts[:, [1, 1, 1, 1]]).T)
        self.assertIn("Counts were scaled", self.said())
        self.assertTrue(self.widget.Information.treated.is_shown())
        assert_array_equal(self.choose(self.widget.files.treatment, "none").X, counts.T)
        self.assertFalse(self.widget.Information.treated.is_shown())

    def test_sparse_data(self):
        self.widget.open_data(str(write_h5ad(self.folder / "data.h5ad")))
        self.assertTrue(self.choose(self.widget.files.treatment, "none").is_sparse())
        self.assertEqual(self.widget.preview.model().index(0, 2).data(), "1.500")
        self.assertIsNone(self.choose(self.widget.files.treatment, "intensities"))
        self.assertIn("no such values", self.said())

    def test_a_bad_file_leaves_nothing_of_the_last(self):
        self.open(TSV)
        self.assertIsNone(self.open(TSV.replace("70", "x")))
        self.assertIn("Line 3", str(self.widget.Error.unreadable))
        self.assertIsNone(self.widget.preview.model())
        self.assertEqual(self.widget.plot.tips, [])
        self.assertIsNotNone(self.open(TSV))
        self.assertFalse(self.widget.Error.active)

    def test_a_bad_sheet_shows_the_samples_but_sends_nothing(self):
        self.assertIsNone(self.open(TSV, "id,class\nx,a\ny,b\n"))
        self.assertEqual(self.widget.preview.model().rowCount(), 4)
        self.assertIsNotNone(self.choose(self.widget.files.samples.combo, ""))

    def test_unmatched_samples_are_a_warning(self):
        self.open(TSV, SHEET.replace("KO_1", "K0_1"))
        self.assertIn("K0_1", str(self.widget.Warning.check))

    def test_cancel_stops_the_worker_and_sends_nothing(self):
        self.open(TSV)
        started, go, stopped = threading.Event(), threading.Event(), threading.Event()

        def slow(paths, options, progress):
            started.set()
            go.wait(10)
            with self.assertRaises(side_task.Cancelled):
                progress(0.5)
            stopped.set()
            raise side_task.Cancelled

        with patch.object(expression_loading, "read_matrix", slow):
            self.widget.files.reload.click()
            self.assertTrue(started.wait(10))
            self.assertEqual(self.widget.files.reload.text(), "Cancel")
            self.widget.files.reload.click()
            go.set()
            self.assertTrue(stopped.wait(10))
        self.assertIsNone(self.output())
        self.assertTrue(self.widget.Warning.cancelled.is_shown())
        self.widget.files.reload.click()
        self.assertIsNotNone(self.output())

    def test_the_last_file_opened_wins(self):
        self.widget.open_data("example:khan-training")
        self.assertEqual(len(self.open(TSV)), 4)

    def test_files_follow_a_workflow_that_was_copied_or_moved(self):
        first, second = self.folder / "first", self.folder / "second"
        (first / "data").mkdir(parents=True)
        self.widget.open_data(self.file(TSV, "first/data/a.txt"), self.file(CLS, "first/a.cls"))
        self.widget.workflowEnvChanged("basedir", str(first), None)
        self.choose(self.widget.files.treatment, "none")
        settings = self.saved()
        self.assertEqual(labels(self.output(self.reopened(dict(settings), self.folder))), CLASSES)
        shutil.copytree(first, second)
        self.file(TSV.replace("1.5", "9.5"), "second/data/a.txt")
        self.assertEqual(self.output(self.reopened(dict(settings), second)).X[0, 0], 9.5)
        shutil.rmtree(first)
        self.assertEqual(labels(self.output(self.reopened(dict(settings), second))), CLASSES)
        lost = self.reopened(dict(settings), self.folder)
        self.assertIsNone(self.output(lost))
        self.assertIn("a.txt is not in", str(lost.Error.unreadable))

    def test_a_workflow_from_another_system(self):
        self.file(TSV)
        settings = {"data_path": "C:/Users/ann/data.txt", "workflow_folder": "C:/Users/ann"}
        settings["treatment"] = "none"
        assert_array_equal(self.output(self.reopened(settings, self.folder)).X, VALUES.T)

    def drop(self, *paths):
        mime = QMimeData()
        mime.setUrls([QUrl.fromLocalFile(path) for path in paths])
        at = QPointF(self.widget.width() - 1, self.widget.height() + 1)
        self.widget.dropEvent(QDropEvent(at, Qt.CopyAction, mime, Qt.LeftButton, Qt.NoModifier))
        return self.output()

    def test_dropped_files(self):
        self.assertEqual(len(self.drop(self.file(TSV))), 4)
        self.assertEqual(labels(self.drop(self.file(CLS, "a.cls"))), CLASSES)
        both = self.file(CLS.replace("ill", "bad"), "b.cls"), self.file(TSV, "b.txt")
        self.assertEqual(labels(self.drop(*both))[-1], "bad")

    def test_the_open_button(self):
        for paths in ([self.file(TSV)], []):
            with patch.object(QFileDialog, "getOpenFileNames", return_value=(paths, "")):
                self.widget.files.data.button.click()
            self.assertEqual(len(self.output()), 4)

    def test_a_folder_or_its_files_with_a_choice_of_measure(self):
        paths = list(map(str, files(self.folder, "salmon")))
        self.assertEqual(len(self.drop(*paths[:2])), 2)
        self.assertEqual(len(self.output(self.reopened(self.saved(), self.folder))), 2)
        self.assertEqual(len(self.drop(str(self.folder))), 4)
        self.choose(self.widget.files.treatment, "none")
        self.assertEqual(set(self.choose(self.widget.files.measure, "NumReads").X.flat), {7})

    def test_a_table_that_fails_can_be_mended_by_its_roles(self):
        self.assertIsNone(self.open(TSV.replace("70", "x")))
        view = self.widget.roles_view
        self.assertIs(self.widget.tabs.currentWidget(), view)
        self.assertEqual(view.model().headerData(3, Qt.Horizontal), "KO_1\nExpression ▾")
        view.column_menu(3).actions()[1].trigger()
        self.assertEqual(len(self.output()), 3)

    def test_the_first_releases_list_of_annotations_becomes_roles(self):
        settings = {"data_path": self.file(TSV), "not_expression": "FOS, ", "__version__": 1}
        self.assertEqual(genes(self.output(self.reopened(settings, self.folder))), ["TP53", "ACTB"])

    def test_the_output_has_the_organism_and_entrez_ids(self):
        data = self.open(TSV.replace("TP53", "ENSG00000141510").replace("ACTB", "ENSG00000075624"))
        self.assertEqual(data.attributes["taxonomy_id"], "9606")
        known = data.domain[0].attributes
        self.assertEqual(
            (known["Symbol"], known[data.attributes["gene_id_attribute"]]), ("TP53", "7157")
        )
        self.widget.open_data("example:khan-training")
        self.assertNotIn("taxonomy_id", self.output().attributes)

    def download(self, accession):
        self.widget.files.geo.accession.setText(accession)
        self.widget.files.geo.button.click()
        return self.downloaded()

    def downloaded(self):
        self.output()
        QApplication.processEvents()
        return self.output()

    def test_a_download_reopens_from_the_cache_and_never_by_itself(self):
        geo = self.enterContext(local_geo(self.folder / "cache"))
        self.assertEqual(genes(self.download("GSE14001"))[0], "TP53 (1_at)")
        geo.asked.clear()
        self.assertNotIn(self.folder.name, repr(self.saved()))
        self.assertEqual(
            genes(self.output(self.reopened(self.saved(), self.folder)))[0], "TP53 (1_at)"
        )
        shutil.rmtree(self.folder / "cache")
        self.widget = self.reopened(self.saved(), self.folder)
        self.assertIsNone(self.output())
        self.assertIn("Press Download", self.said())
        self.assertFalse(geo.asked)
        self.widget.files.geo.button.click()
        self.assertEqual(len(self.downloaded()), 4)

    def test_a_download_asks_for_the_platform_and_says_what_is_missing(self):
        self.enterContext(local_geo(self.folder / "cache"))
        self.assertIsNone(self.download("GSE2"))
        self.choose(self.widget.files.geo.platforms, "GPL1002")
        self.assertEqual(genes(self.downloaded())[0], "MYC (1_at)")
        self.widget.files.geo.offer([])
        self.download("GSE3")
        self.assertIn("Fetch the counts", self.said())
        self.assertEqual(labels(self.open(TSV)), ["liver", "liver", "lung", "lung"])

    def test_a_file_dropped_on_the_canvas_makes_the_widget(self):
        handler, path = DropHandler(), self.file(GCT_13, "a.gct")
        self.assertTrue(handler.canDropFile(path))
        self.assertFalse(handler.canDropFile("a.ows"))
        self.assertEqual(
            len(self.output(self.reopened(handler.parametersFromFile(path), self.folder))), 4
        )

    def test_markup_stays_text(self):
        sheet = SHEET.replace("ill", "<i>ill</i>").replace("WT_1", "<b>x</b>") + "<u>y</u>,1,1,a\n"
        self.open(TSV.replace("WT_1", "<b>x</b>"), sheet)
        self.assertIn("<i>ill</i> (2)", self.said())
        self.assertIn("<u>y</u>", self.said())
        self.assertIn("&lt;b&gt;x&lt;/b&gt;", "".join(self.widget.plot.tips))
        self.assertNotIn("<u>", str(self.widget.Warning.check))
        self.widget.create_report_html()
        self.assertIn("&lt;i&gt;ill", self.widget.report_html)
        self.assertNotIn("<u>", self.widget.report_html)

    def test_medians_follow_the_palette(self):
        self.open(TSV)
        self.widget.plot.setPalette(breeze_dark())
        colour = self.widget.plot.medians.opts["pen"].color()
        self.assertEqual(colour.name(), breeze_dark().color(QPalette.Text).name())


class TestPlates(helpers.Bench):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWExpressionData, stored_settings={"treatment": "none"})

    def test_a_stray_well_is_put_back_and_stays_so(self):
        self.widget.open_data(str(FOLDER / "stray_well.csv"))
        self.settle()
        before = self.widget.loaded.matrix.values[0, 0]
        helpers.tick(self.widget.files.strays, "ctrl_1, TP53: 37.3 in A3")
        self.process_events(lambda: self.widget.put_back)
        self.settle(copy := self.reopened())
        self.assertAlmostEqual(copy.loaded.matrix.values[0, 0] - before, 7.9 / 3)
        self.assertNotIn("replicates", self.said("Warning", copy))

    def test_a_layout_names_the_wells(self):
        self.widget.open_data(str(FOLDER / "lightcycler480.txt"))
        self.assertIsNone(self.out("data"))
        self.assertIn("plate layout", self.said("Error"))
        for name in ("TP53", "ESR1"):
            (path := self.folder / f"{name}.csv").write_text(
                f"Well,Sample,Gene\nA1,a,{name}\nA2,b,{name}\n"
            )
            self.widget.open_samples(str(path))
            self.assertIn(name, self.out("data").domain)
