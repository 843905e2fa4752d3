"""The Expression Data widget."""

from html import escape
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSize, Qt, pyqtSignal
from AnyQt.QtWidgets import QTabWidget, QTextBrowser
from Orange.data import Table
from Orange.widgets.settings import Setting, SettingsHandler
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin
from Orange.widgets.widget import Msg, Output, OWWidget
from orangecanvas.scheme.signalmanager import SignalManager
from orangewidget.workflow.drophandler import SingleFileDropHandler

from ..files.geo_download import Download, SeveralPlatforms
from ..files.matrix import ANNOTATION, NAMES, Glimpse, Matrix, Options
from ..text.findings import treatment_sentence, units
from . import icon_path
from .common.controls import split
from .common.markup import as_message
from .common.saving import Draw, SavingWidget, drawn
from .expression import places, summary
from .expression.controls import ENDINGS, FileControls
from .expression.loading import Loaded, Request, fetch, load
from .expression.plot import SpreadPlot
from .expression.preview import Preview
from .expression.roles import RolesView

MAX_RECENT = 8


class _WithoutRecent(SettingsHandler):
    """Recent files belong to this computer, and a workflow may be passed on."""

    def pack_data(self, widget: Any) -> dict[str, Any]:
        return {key: item for key, item in super().pack_data(widget).items() if key != "recent"}


class OWExpressionData(SavingWidget, ConcurrentWidgetMixin):
    name = "Expression Data"
    description = "Open a file of gene expression values, with the classes of its samples."
    icon = icon_path("ExpressionData")
    priority = 10
    keywords = "expression data, file, load, gct, cls, geo, counts, h5ad, sample sheet, qpcr"

    class Outputs:
        data = Output("Data", Table)

    class Error(SavingWidget.Error):
        unreadable = Msg("No data are sent. {}")

    class Warning(OWWidget.Warning):
        check = Msg("Check: {}")
        several_platforms = Msg("Nothing was downloaded yet. {}")
        cancelled = Msg("Loading was cancelled. Press Reload to read the file.")

    class Information(OWWidget.Information):
        treated = Msg("The values were changed. {}")

    settings_version = 2
    # Paths are as `places` describes them.
    data_path: str = Setting("", schema_only=True)
    more_paths: list[str] = Setting([], schema_only=True)  # with a file for each sample
    samples_path: str = Setting("", schema_only=True)
    genes_path: str = Setting("", schema_only=True)
    workflow_folder: str = Setting("", schema_only=True)
    # None leaves these to be recognised; a class named "" is no class.
    genes_in_rows: bool | None = Setting(None, schema_only=True)
    class_name: str | None = Setting(None, schema_only=True)
    measure: str | None = Setting(None, schema_only=True)
    part: str | None = Setting(None, schema_only=True)
    roles: dict[str, str] = Setting({}, schema_only=True)
    put_back: list[str] = Setting([], schema_only=True)  # wells far from their replicates
    treatment: str = Setting("auto", schema_only=True)
    reference_genes: list[str] | None = Setting(None, schema_only=True)
    cells_per_class: int | None = Setting(None, schema_only=True)  # of a file too large to load
    recent: list[str] = Setting([])
    settingsHandler = _WithoutRecent()

    graph_name = "plot.sceneObj"
    downloaded = pyqtSignal(object)

    def __init__(self) -> None:
        SavingWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.loaded: Loaded | None = None
        self._matrix: Matrix | None = None
        self._download_remark, self._clearing = "", False
        self.files = FileControls(self)
        self._add_views()
        self.setAcceptDrops(True)
        self.downloaded.connect(self._open_download, Qt.QueuedConnection)
        self._follow_workflow(self.workflowEnv().get("basedir"))
        self.files.geo.accession.setText(places.accession_of(self.data_path))
        self.reload()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if names := settings.pop("not_expression", ""):
            settings["roles"] = dict.fromkeys(
                filter(None, map(str.strip, names.split(","))), ANNOTATION
            )

    def _add_views(self) -> None:
        self.summary = QTextBrowser(openLinks=False, acceptDrops=False)
        self.preview = Preview()
        self.roles_view = RolesView()
        self.roles_view.changed.connect(self.set_role)
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tabs.addTab(self.preview, "Samples")
        self.tabs.addTab(self.roles_view, "File")
        self.plot = SpreadPlot(self)
        self.plot.setAcceptDrops(False)
        views = (self.summary, 170), (self.tabs, 240), (self.plot, 200)
        self.mainArea.layout().addWidget(split(Qt.Vertical, *views))

    def sizeHint(self) -> QSize:
        return QSize(1000, 660)

    def figures(self) -> dict[str, Draw]:
        if not (loaded := self.loaded):
            return {}
        label = (
            units(loaded.treatment) if loaded.treatment.changes_values else "Value, as in the file"
        )
        return {"Samples": drawn("spread_figure", loaded.data, loaded.spread, label)}

    def open_data(self, path: str, samples: str = "", genes: str = "", more: Any = ()) -> None:
        """Open another file. What was chosen for the last one does not carry over."""
        path, more = places.stored(path), list(map(places.stored, more))
        if (path, more) != (self.data_path, self.more_paths) or samples or genes:
            # A series without values was fetched to describe the samples of this file.
            if self.loaded and not self.loaded.matrix.genes and places.is_own(path):
                samples = samples or self.data_path
            if self.data_path or samples:
                self.samples_path = places.stored(samples)
            if self.data_path or genes:
                self.genes_path = places.stored(genes)
            self.genes_in_rows = self.class_name = self.measure = self.part = None
            self.cells_per_class = None
            self.roles, self.put_back, self.treatment, self.reference_genes = {}, [], "auto", None
        self.data_path, self.more_paths, self._download_remark = path, more, ""
        if places.is_own(path) and not more:
            self.recent = list(dict.fromkeys([path, *self.recent]))[:MAX_RECENT]
        self.reload()

    def open_several(self, paths: list[str]) -> None:
        data, samples = places.sorted_out(paths)
        self.open_data(data[0], samples, more=data[1:])

    def open_samples(self, path: str) -> None:
        self.samples_path, self.class_name = places.stored(path), None
        self.rework()

    def open_gene_names(self, path: str) -> None:
        self.genes_path = places.stored(path)
        self.rework()

    def set_reference_genes(self, names: list[str] | None) -> None:
        self.reference_genes = names
        self.rework()

    def set_role(self, name: str, role: str) -> None:
        kept = {n: r for n, r in self.roles.items() if not r == role == NAMES}
        self.roles = kept | {name: role}
        self.reload()

    def draw_cells(self, each: int) -> None:
        self.cells_per_class = each
        self.rework()

    def count_well(self, well: str, counts: bool) -> None:
        self.put_back = [other for other in self.put_back if other != well] + [well] * counts
        self.reload()

    def download(self, accession: str, platform: str) -> None:
        self._begin("Downloading…", fetch, accession, platform)

    def reload(self) -> None:
        self._matrix = None
        self.rework()

    def rework(self) -> None:
        """Make the table anew, from the file as it was last read."""
        if not self.data_path:
            self.cancel()
            self._show(None, summary.WELCOME)
            return
        request = Request(
            [self.data_path, *self.more_paths],
            self.samples_path,
            self.genes_path,
            Options(
                self.genes_in_rows, dict(self.roles), self.measure, self.part, tuple(self.put_back)
            ),
            self.class_name,
            self.treatment,
            self.reference_genes,
            self.cells_per_class,
        )
        self._begin("Reading…", load, request, self._matrix)

    def _begin(self, text: str, *task: Any) -> None:
        had_output = self.loaded is not None
        self.cancel()
        self._show(None, text)
        self.start(*task)
        self.files.show_busy()
        # While a widget is busy, Orange holds back all signals, and so would leave the last file's
        # results on show. So this one counts as busy only once its empty output has gone round.
        manager = self.signalManager
        if (
            had_output
            and isinstance(manager, SignalManager)
            and manager.has_pending()
            and not self._clearing
        ):
            manager.finished.connect(self._on_cleared)
            self._clearing = True
        if self._clearing:
            self.progressBarFinished()
            self.setInvalidated(False)

    def _on_cleared(self) -> None:
        self.signalManager.finished.disconnect(self._on_cleared)
        self._clearing = False
        if self.task is not None:
            self.progressBarInit()
            self.setInvalidated(True)

    def progressBarSet(self, value: float) -> None:
        if not self._clearing:
            super().progressBarSet(value)

    def reload_or_cancel(self) -> None:
        if self.task is None:
            self.reload()
        else:
            self.cancel()
            self._show(None, "")
            self.Warning.cancelled()

    def on_done(self, loaded: Loaded | Download) -> None:
        if isinstance(loaded, Download):
            # A new task may not start before this one has wholly ended.
            self.downloaded.emit(loaded)
            return
        self._matrix = loaded.matrix
        if self._download_remark:
            loaded.reading.remarks.warnings.insert(0, self._download_remark)
        self._show(loaded, summary.summary_html(loaded))
        if loaded.problem:
            self.Error.unreadable(as_message(loaded.problem))
        if warnings := loaded.reading.remarks.warnings:
            self.Warning.check(as_message("\n".join(warnings)))
        if loaded.treatment.changes_values:
            self.Information.treated(as_message(treatment_sentence(loaded.treatment)))

    def _open_download(self, found: Download) -> None:
        self.open_data(
            *(n and places.GEO + n for n in (found.data, found.samples, found.gene_names))
        )
        self._download_remark = found.remark

    def on_exception(self, error: Exception) -> None:
        problem = str(error) if isinstance(error, ValueError) else f"Reading failed: {error!r}"
        self._show(None, summary.problem_html(problem), getattr(error.__cause__, "glimpse", None))
        if isinstance(error, SeveralPlatforms):
            self.files.geo.offer(error.platforms)
            self.Warning.several_platforms(as_message(problem))
        else:
            self.Error.unreadable(as_message(problem))

    def _show(self, loaded: Loaded | None, html: str, glimpse: Glimpse | None = None) -> None:
        """Bring the screen and the output to one state."""
        self.loaded = loaded
        self.clear_messages()
        self.summary.setHtml(html)
        self.preview.show_table(loaded.data if loaded else None)
        if loaded or glimpse or not self.data_path:
            self.roles_view.show_glimpse(shown := loaded.matrix.glimpse if loaded else glimpse)
            self.tabs.setTabVisible(1, shown is not None)
            if glimpse:
                self.tabs.setCurrentIndex(1)
        if loaded:
            self.plot.show_samples(loaded.data, loaded.spread, loaded.treatment.changes_values)
        else:
            self.plot.clear_samples()
        self.files.show_state(loaded, self._matrix)
        self.Outputs.data.send(loaded.data if loaded and not loaded.problem else None)

    def _follow_workflow(self, folder: str | None) -> None:
        if folder:
            old, new = self.workflow_folder, places.stored(folder)
            paths = self.data_path, self.samples_path, self.genes_path, *self.more_paths
            moved = [places.relocated(path, old, new) for path in paths]
            self.data_path, self.samples_path, self.genes_path, *self.more_paths = moved
            self.workflow_folder = new

    def workflowEnvChanged(self, key: str, value: Any, old: Any) -> None:
        # Saving elsewhere moves no data, so the files stay the ones on the screen.
        if key == "basedir" and value:
            self.workflow_folder = places.stored(value)

    def dragEnterEvent(self, event: Any) -> None:
        if _dropped(event):
            event.acceptProposedAction()

    def dropEvent(self, event: Any) -> None:
        if not (paths := _dropped(event)):
            return
        event.acceptProposedAction()
        at = event.position().toPoint()
        on_classes, on_genes = (
            len(paths) == 1 and box.rect().contains(box.mapFrom(self, at))
            for box in (self.files.classes_box, self.files.genes_box)
        )
        if on_genes:
            self.open_gene_names(paths[0])
        elif on_classes or (len(paths) == 1 and paths[0].lower().endswith(".cls")):
            self.open_samples(paths[0])
        else:
            self.open_several(paths)

    def send_report(self) -> None:
        if self.loaded is None:
            self.report_raw("No data.")
            return
        files = {
            "Expression": self.data_path,
            "Classes": self.samples_path,
            "Gene names": self.genes_path,
        }
        shown = (
            (role, p if places.is_own(p) else places.title(p)) for role, p in files.items() if p
        )
        self.report_items("Files", [(role, escape(path)) for role, path in shown])
        self.report_raw("Data", summary.summary_html(self.loaded))
        if self.plot.tips:
            self.report_plot("Values in each sample")

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()


class DropHandler(SingleFileDropHandler):
    """Makes the widget for a file or a folder that is dropped on the canvas."""

    WIDGET = OWExpressionData

    def canDropFile(self, path: str) -> bool:
        return Path(path).is_dir() or path.lower().endswith(ENDINGS)

    def parametersFromFile(self, path: str) -> dict[str, Any]:
        return {"data_path": places.stored(path), "__version__": OWExpressionData.settings_version}


def _dropped(event: Any) -> list[str]:
    paths = [url.toLocalFile() for url in event.mimeData().urls()]
    return paths if all(path and Path(path).exists() for path in paths) else []
