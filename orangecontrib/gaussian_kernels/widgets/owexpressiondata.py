"""The Expression Data widget."""

from html import escape
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QSplitter,
    QTableView,
    QTextBrowser,
)
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin
from Orange.widgets.widget import Msg, Output, OWWidget

from ..datasets import EXAMPLES
from ..files.matrix import Matrix
from ..phrases import listed, shorten
from . import icon_path
from .common.markup import as_message
from .common.wording import TREATMENT_CHOICES, treatment_sentence
from .expression import summary
from .expression.chooser import FileChooser, fill, short_combo
from .expression.loading import Loaded, Request, file_of, load, relocated
from .expression.plot import SpreadPlot
from .expression.preview import PreviewModel

TABLES = "*.txt *.tsv *.tab *.csv *.xlsx *.xls *.gz"
MAX_RECENT = 8


class OWExpressionData(OWWidget, ConcurrentWidgetMixin):
    name = "Expression Data"
    description = "Open a file of gene expression values, with the classes of its samples."
    icon = icon_path("ExpressionData")
    priority = 10
    keywords = "expression data, file, load, gct, cls, geo, counts, h5ad, sample sheet"

    class Outputs:
        data = Output("Data", Table)

    class Error(OWWidget.Error):
        unreadable = Msg("{}")

    class Warning(OWWidget.Warning):
        check = Msg("{}")
        cancelled = Msg("Loading was cancelled. Press Reload to read the file.")

    class Information(OWWidget.Information):
        treated = Msg("{}")

    # Paths have forward slashes. `data_path` may also be a key of EXAMPLES.
    data_path: str = Setting("", schema_only=True)
    samples_path: str = Setting("", schema_only=True)
    workflow_folder: str = Setting("", schema_only=True)
    # None leaves these two to be recognised; a class named "" is no class.
    genes_in_rows: bool | None = Setting(None, schema_only=True)
    class_name: str | None = Setting(None, schema_only=True)
    not_expression: str = Setting("", schema_only=True)
    treatment: str = Setting("auto", schema_only=True)
    recent: list[str] = Setting([])

    graph_name = "plot.sceneObj"

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.loaded: Loaded | None = None
        self._matrix: Matrix | None = None
        self._add_file_controls()
        self._add_reading_controls()
        self._add_views()
        self.setAcceptDrops(True)
        self._follow_workflow(self.workflowEnv().get("basedir"))
        self.reload()

    def _add_file_controls(self) -> None:
        self.data_chooser = FileChooser("Expression data", f"{TABLES} *.gct *.h5ad", "No file")
        self.data_chooser.chosen.connect(self.open_data)
        self.samples_chooser = FileChooser("Classes", f"{TABLES} *.cls", "No file of classes")
        self.samples_chooser.chosen.connect(self.open_samples)
        self.samples_chooser.setToolTip("A sample sheet, a CLS file or a GEO series matrix")
        self.class_combo = self._combo("class_name", reread=False)
        gui.vBox(self.controlArea, "Expression").layout().addWidget(self.data_chooser)
        self.classes_box = gui.vBox(self.controlArea, "Classes")
        self.classes_box.layout().addWidget(self.samples_chooser)
        self.classes_box.layout().addWidget(self.class_combo)

    def _add_reading_controls(self) -> None:
        self.layout_combo = self._combo("genes_in_rows", reread=True)
        self.annotations_edit = QLineEdit()
        self.annotations_edit.setToolTip(
            "Names of rows or columns whose numbers are not expression,\nsuch as: dose, score"
        )
        self.annotations_edit.editingFinished.connect(self._on_annotations_edited)
        self.treatment_combo = self._combo("treatment", reread=False)
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        form.addRow("Genes are in:", self.layout_combo)
        form.addRow("Not expression:", self.annotations_edit)
        gui.widgetBox(self.controlArea, "Layout", orientation=form)
        gui.vBox(self.controlArea, "Values").layout().addWidget(self.treatment_combo)
        gui.rubber(self.controlArea)
        self.reload_button = gui.button(
            self.buttonsArea, self, "Reload", callback=self._on_button, autoDefault=False
        )

    def _combo(self, setting: str, reread: bool) -> QComboBox:
        def on_choice() -> None:
            setattr(self, setting, combo.currentData())
            self.reload() if reread else self._start()

        combo = short_combo()
        combo.activated.connect(on_choice)
        return combo

    def _add_views(self) -> None:
        self.summary = QTextBrowser(openLinks=False, acceptDrops=False)
        self.preview = QTableView(editTriggers=QTableView.NoEditTriggers, wordWrap=False)
        self.preview.setModel(PreviewModel(self))
        self.preview.verticalHeader().hide()
        self.preview.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.preview.horizontalHeader().setResizeContentsPrecision(20)
        self.preview.horizontalHeader().setMaximumSectionSize(240)
        self.plot = SpreadPlot(self)
        self.plot.setAcceptDrops(False)
        splitter = QSplitter(Qt.Vertical)
        for view in (self.summary, self.preview, self.plot):
            splitter.addWidget(view)
        splitter.setSizes([170, 200, 230])
        self.mainArea.layout().addWidget(splitter)

    def sizeHint(self) -> QSize:
        return QSize(980, 640)

    def open_data(self, path: str, samples: str = "") -> None:
        """Open another file. What was chosen for the last one does not carry over."""
        path = _posix(path)
        if path != self.data_path or samples:
            if self.data_path or samples:
                self.samples_path = _posix(samples)
            self.genes_in_rows = self.class_name = None
            self.not_expression, self.treatment = "", "auto"
        self.data_path = path
        if path and path not in EXAMPLES:
            self.recent = list(dict.fromkeys([path, *self.recent]))[:MAX_RECENT]
        self.reload()

    def open_samples(self, path: str) -> None:
        self.samples_path, self.class_name = _posix(path), None
        self._start()

    def reload(self) -> None:
        self._matrix = None
        self._start()

    def _start(self) -> None:
        self.cancel()
        self._show(None, "Reading…" if self.data_path else summary.WELCOME)
        if self.data_path:
            request = Request(
                file_of(self.data_path),
                Path(self.samples_path) if self.samples_path else None,
                self.genes_in_rows,
                tuple(filter(None, map(str.strip, self.not_expression.split(",")))),
                self.class_name,
                self.treatment,
            )
            self.start(load, request, self._matrix)
            self.reload_button.setText("Cancel")

    def _on_button(self) -> None:
        if self.task is None:
            self.reload()
        else:
            self.cancel()
            self._show(None, "")
            self.Warning.cancelled()

    def _on_annotations_edited(self) -> None:
        if self.annotations_edit.text() != self.not_expression:
            self.not_expression = self.annotations_edit.text()
            self.reload()

    def on_done(self, loaded: Loaded) -> None:
        self._matrix = loaded.matrix
        self._show(loaded, summary.summary_html(loaded))
        if loaded.problem:
            self.Error.unreadable(as_message(loaded.problem))
        if warnings := loaded.reading.remarks.warnings:
            self.Warning.check(as_message("\n".join(warnings)))
        if loaded.treatment.kind != "none":
            self.Information.treated(treatment_sentence(loaded.treatment))

    def on_exception(self, error: Exception) -> None:
        problem = str(error) if isinstance(error, ValueError) else f"Reading failed: {error!r}"
        self._show(None, summary.problem_html(problem))
        self.Error.unreadable(as_message(problem))

    def _show(self, loaded: Loaded | None, html: str) -> None:
        """Bring the screen and the output to one state."""
        self.loaded = loaded
        self.clear_messages()
        self.summary.setHtml(html)
        self.preview.model().show_table(loaded.data if loaded else None)
        self.preview.resizeColumnsToContents()
        if loaded:
            self.plot.show_samples(loaded.data, loaded.spread, loaded.treatment.kind != "none")
        else:
            self.plot.clear_samples()
        self._show_files()
        self._show_choices()
        self.Outputs.data.send(loaded.data if loaded and not loaded.problem else None)

    def _show_files(self) -> None:
        self.data_chooser.show_files(self.data_path, [*self.recent, *EXAMPLES])
        self.samples_chooser.show_files(self.samples_path, [])
        own = self.data_path and self.data_path not in EXAMPLES
        folder = str(Path(self.data_path).parent) if own else self.workflow_folder
        self.data_chooser.folder = self.samples_chooser.folder = folder
        self.reload_button.setText("Reload")
        self.reload_button.setEnabled(bool(self.data_path))

    def _show_choices(self) -> None:
        reading, matrix = self.loaded and self.loaded.reading, self._matrix
        classes = [("No class", "")]
        for choice in reading.choices if reading else []:
            classes.append((f"{choice.title}: {shorten(listed(choice.sizes, 3))}", choice.title))
        fill(self.class_combo, classes, reading.chosen.title if reading and reading.chosen else "")
        self.class_combo.setEnabled(len(classes) > 1)
        found = matrix.genes_in_rows if matrix else self.genes_in_rows
        fill(self.layout_combo, [("Rows", True), ("Columns", False)], found)
        if found is None:
            self.layout_combo.setCurrentIndex(-1)
        self.annotations_edit.setText(self.not_expression)
        for control in (self.layout_combo, self.annotations_edit):
            control.setEnabled(bool(self.data_path) and not (matrix and matrix.layout_is_fixed))
        choices = [(text, kind) for kind, text in TREATMENT_CHOICES.items()]
        fill(self.treatment_combo, choices, self.treatment)

    def _follow_workflow(self, folder: str | None) -> None:
        if folder:
            old, new = self.workflow_folder, _posix(folder)
            self.data_path = relocated(self.data_path, old, new)
            self.samples_path = relocated(self.samples_path, old, new)
            self.workflow_folder = new

    def workflowEnvChanged(self, key: str, value: Any, old: Any) -> None:
        # Saving elsewhere moves no data, so the files stay the ones on the screen.
        if key == "basedir" and value:
            self.workflow_folder = _posix(value)

    def dragEnterEvent(self, event: Any) -> None:
        if _dropped(event):
            event.acceptProposedAction()

    def dropEvent(self, event: Any) -> None:
        # Of two files, the smaller describes the samples.
        paths = sorted(_dropped(event), key=lambda path: -Path(path).stat().st_size)
        if not paths:
            return
        event.acceptProposedAction()
        at = event.position().toPoint() if hasattr(event, "position") else event.pos()
        on_classes = self.classes_box.rect().contains(self.classes_box.mapFrom(self, at))
        if len(paths) == 1 and (on_classes or paths[0].lower().endswith(".cls")):
            self.open_samples(paths[0])
        else:
            self.open_data(*paths)

    def send_report(self) -> None:
        if self.loaded is None:
            self.report_raw("No data.")
            return
        files = [("Expression", EXAMPLES.get(self.data_path, self.data_path))]
        files += [("Classes", self.samples_path)] if self.samples_path else []
        self.report_items("Files", [(role, escape(path)) for role, path in files])
        self.report_raw("Data", summary.summary_html(self.loaded))
        if self.plot.tips:
            self.report_plot("Values in each sample")

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()


def _posix(path: str) -> str:
    return path if not path or path in EXAMPLES else Path(path).absolute().as_posix()


def _dropped(event: Any) -> list[str]:
    paths = [url.toLocalFile() for url in event.mimeData().urls()]
    return paths if len(paths) <= 2 and all(Path(path).is_file() for path in paths) else []
