"""The Class Predictors widget."""

from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from html import escape
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QIcon, QKeySequence
from AnyQt.QtWidgets import (
    QAction,
    QCheckBox,
    QFileDialog,
    QInputDialog,
    QMenu,
    QPushButton,
    QTabWidget,
    QWidget,
)
from Orange.base import Model
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ..core import Predictor, PredictorSet, Update, load
from ..datasets import MARKERS, markers_path
from ..files import signatures
from ..learner import GaussianKernelsModel
from ..text.findings import carried_validation, signature_sentence
from ..text.phrases import counted, listed
from . import ICONS, icon_path
from .common import spreadsheets
from .common.colors import RED, color_of, swatch
from .common.controls import button, note, row, split
from .common.grid import Column, Grid
from .common.markup import as_message
from .common.offer import is_current, pack, unpack
from .common.saving import PREDICTOR_FILES, Draw, SavingWidget, drawn
from .common.side_task import SideTask
from .predictors.assay import Assay
from .predictors.details import Details
from .predictors.shelf import Edits, Entry, Shelf
from .predictors.updating import UpdateBar, comparison

FILE_FILTER = (
    "Predictors and signatures (*.json *.gmt *.gmx *.csv *.tsv *.txt *.xlsx);;All files (*)"
)


class OWClassPredictors(SavingWidget):
    name = "Class Predictors"
    description = "Keep, edit, save and load class predictors."
    icon = icon_path("ClassPredictors")
    priority = 30
    keywords = "class predictors, signature, panel, save, load"

    class Inputs:
        predictors = MultiInput("Predictors", PredictorSet, filter_none=True)
        samples = Input("More Samples", Table, explicit=True)
        signature = Input("Signature", Table, explicit=True)

    class Outputs:
        predictors = Output("Predictors", PredictorSet, default=True, dynamic=False)
        model = Output("Model", Model, dynamic=False)
        panel = Output("Panel", Table)

    class Error(SavingWidget.Error):
        not_loaded = Msg("{} was not loaded. {}")
        no_signature = Msg("The linked table was not read. {}")
        not_retrained = Msg("{} was not retrained. {}")

    class Warning(OWWidget.Warning):
        stale = Msg("The training data of {} changed. Press Retrain to update the curves.")

    settings_version = 1
    marks: dict[str, dict[str, Any]] = Setting({}, schema_only=True)
    kept: dict[str, Any] = Setting({}, schema_only=True)
    sample_names: bool = Setting(False, schema_only=True)

    want_control_area = False
    graph_name = "details.chart.sceneObj"

    def __init__(self) -> None:
        super().__init__()
        self.inputs_now: list[PredictorSet] = []
        self.shelf = Shelf(Edits(self.marks, unpack(self.kept)))
        self.entries: list[Entry] = []
        self._packed_with_names: bool | None = None  # None: `kept` is out of date
        self.assay: Callable[[], Assay]
        self.lister = SideTask(self)  # the rates of false discoveries take long
        self.lister.done.connect(lambda assay: self._offer_assay(lambda: assay))
        self.settingsAboutToBePacked.connect(self._pack)

        self.grid = Grid(many=True, sortable=False)
        self.grid.chosen.connect(self._show_details)
        # Queued, since the handler rebuilds the table that is still finishing the edit.
        self.grid.model().edited.connect(self._on_edited, Qt.QueuedConnection)
        self.details = Details()
        self.details.dropped.connect(self.drop_gene)
        self.details.swapped.connect(self.swap_gene)
        self.summary = note()
        self.samples: Table | None = None
        self.linked: list[PredictorSet] = []  # of the Signature input
        self._pasted = ""
        self.updated = ""  # what the last update gained
        self.update_bar = UpdateBar()
        self.update_bar.accepted.connect(self._on_update)
        listing = row(self.grid, self.update_bar, self._buttons(), vertical=True, stretch=0)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.details, "Details")
        self.tabs.addTab(self._panel_tab(), "Panel for the Bench")
        self.tabs.currentChanged.connect(self._show_assay)
        self.mainArea.layout().addWidget(split(Qt.Vertical, (listing, 240), (self.tabs, 400)))
        for keys, action in ((QKeySequence.Undo, self.undo), (QKeySequence.Delete, self.delete)):
            self.addAction(
                QAction(
                    self, shortcut=QKeySequence(keys), triggered=lambda _=False, do=action: do()
                )
            )
        self._update()

    def _buttons(self) -> QWidget:
        self.save_button = button("Save…", self._ask_save)
        self.rename_button = button(
            "Rename", lambda: self.grid.edit(self.grid.currentIndex().siblingAtColumn(0))
        )
        self.delete_button = button("Delete", self.delete)
        self.group_button = button(
            "Group…",
            self._ask_parent,
            "Give the selected classes a broader class, for samples between them",
        )
        self.undo_button = button("Undo", self.undo)
        self.restore_button = button("Restore Deleted", self.restore)
        self.retrain_button = button(
            "Retrain", self.retrain, "Fit the same genes to the changed data"
        )
        self.names_box = QCheckBox("Save samples", checked=self.sample_names)
        self.names_box.setToolTip(
            "The training samples' values, names and annotations may identify patients.\n"
            "Files and workflows hold them only if this is ticked."
        )
        self.names_box.toggled.connect(lambda on: setattr(self, "sample_names", on))
        edits = (
            self.rename_button,
            self.delete_button,
            self.group_button,
            self.undo_button,
            self.restore_button,
            self.retrain_button,
        )
        self.markers_button = QPushButton("Marker Lists", autoDefault=False)
        self.markers_button.setToolTip("Call samples by published markers, with no training data")
        self.markers_button.setMenu(menu := QMenu(self))
        for key, title in MARKERS.items():
            menu.addAction(title).triggered.connect(lambda _=False, key=key: self.add_markers(key))
        menu.addSeparator()
        menu.addAction("Paste My Own…").triggered.connect(lambda: self._ask_lists())
        files = (
            self.names_box,
            self.markers_button,
            button("Load…", self._ask_load),
            self.save_button,
        )
        return row(
            row(*edits, QWidget(), stretch=len(edits)),
            row(self.summary, *files, stretch=0),
            vertical=True,
        )

    def _panel_tab(self) -> QWidget:
        self.panel, self.panel_note = Grid(many=True), note()
        self.panel_buttons = row(
            button("Copy", lambda: self.panel.copy(everything=True)),
            button("Save Table…", self._ask_table),
            button("Save Figure…", self.save_graph),
        )
        below = row(self.panel_note, self.panel_buttons, stretch=0)
        return row(self.panel, below, vertical=True, stretch=0)

    def sizeHint(self) -> QSize:
        return QSize(1080, 640)

    @Inputs.predictors
    def set_predictors(self, index: int, predictors: PredictorSet) -> None:
        self.inputs_now[index] = predictors

    @Inputs.predictors.insert
    def insert_predictors(self, index: int, predictors: PredictorSet) -> None:
        self.inputs_now.insert(index, predictors)

    @Inputs.predictors.remove
    def remove_predictors(self, index: int) -> None:
        del self.inputs_now[index]

    @Inputs.samples
    def set_samples(self, samples: Table | None) -> None:
        self.samples = samples

    @Inputs.signature
    def set_signature(self, table: Table | None) -> None:
        self.linked = []
        self.Error.no_signature.clear()
        try:
            self.linked = (
                [] if table is None else [signatures.of_table(table).predictors(table.name)]
            )
        except ValueError as error:
            self.Error.no_signature(as_message(str(error)))

    def _on_update(self, found: Update) -> None:
        pairs = zip(self.entries, found.predictors, strict=True)
        self.shelf.keep({entry.key: new for entry, new in pairs if new.enabled})
        self._update()
        self.updated = comparison(found)

    def handleNewSignals(self) -> None:
        self.shelf.receive([*self.inputs_now, *self.linked])
        self._update()

    def predictors(self) -> PredictorSet:
        return PredictorSet(entry.predictor for entry in self.entries)

    def _on_edited(self, item: int, value: str | bool) -> None:
        if item >= len(self.entries):
            return
        entry = self.entries[item]
        if isinstance(value, bool):
            self.shelf.mark(entry.key, enabled=value)
        elif value.strip() not in ("", entry.predictor.name):
            self.shelf.mark(entry.key, name=value.strip())
        self._update()

    def delete(self) -> None:
        if keys := [self.entries[item].key for item in self.grid.selected()]:
            self.shelf.delete(keys)
            self._update()

    def _ask_parent(self) -> None:
        chosen = [self.entries[item] for item in self.grid.selected()]
        prompt, now = "Their broader class, or nothing for none:", chosen[0].predictor.parent
        parent, accepted = QInputDialog.getText(self, "Group Classes", prompt, text=now)
        if accepted:
            self.shelf.group([entry.key for entry in chosen], parent.strip())
            self._update()

    def undo(self) -> None:
        self.shelf.undo()
        self._update()

    def restore(self) -> None:
        self.shelf.restore()
        self._update()

    def drop_gene(self, gene: str) -> None:
        if entry := self.details.entry:
            self.shelf.keep({entry.key: entry.predictor.without(gene)})
            self._update()

    def swap_gene(self, gene: str, stand_in: str) -> None:
        if (entry := self.details.entry) and entry.trainer:
            self.shelf.keep({entry.key: entry.trainer.swapped(entry.predictor, gene, stand_in)})
            self._update()

    def retrain(self) -> None:
        retrained, problems = {}, {}
        for entry in self.entries:
            try:
                if entry.stale and entry.trainer:
                    retrained[entry.key] = entry.trainer.retrained(entry.predictor)
            except ValueError as error:
                problems[entry.predictor.name] = str(error)
        if retrained:
            self.shelf.keep(retrained)
        self._update()
        if problems:
            causes = " ".join(dict.fromkeys(problems.values()))
            self.Error.not_retrained(as_message(listed(problems)), as_message(causes))

    def _ask_load(self) -> None:
        for path in QFileDialog.getOpenFileNames(
            self, "Load Predictors", self.start_folder(), FILE_FILTER
        )[0]:
            if not self.load(path):
                break

    def _ask_save(self) -> None:
        if path := self.ask_path("Save Predictors", "predictors", PREDICTOR_FILES):
            self.save(path)

    def _ask_table(self) -> None:
        if path := self.ask_path("Save the Panel", "panel", spreadsheets.FILES):
            self.save_table(path)

    def _ask_lists(self) -> None:
        prompt = "A class on each line, such as “T cell: CD3D, CD3E, CD19-”, or a table:"
        text, accepted = QInputDialog.getMultiLineText(self, "Paste Markers", prompt, self._pasted)
        if accepted and text.strip():
            added = self._add(
                "The list", lambda: signatures.of_lines(text.splitlines()).predictors("pasted")
            )
            self._pasted = "" if added else text  # to be corrected

    def add_markers(self, key: str) -> None:
        lines = markers_path(key).read_text(encoding="utf-8").splitlines()
        self._add(MARKERS[key], lambda: signatures.of_lines(lines).predictors(MARKERS[key]))

    def load(self, path: str) -> bool:
        self.last_folder = str(Path(path).parent)
        read = (
            load
            if path.lower().endswith(".json") or _starts_as_json(path)
            else signatures.read_signature
        )
        return self._add(Path(path).name, lambda: read(path))

    def _add(self, name: str, read: Callable[[], PredictorSet]) -> bool:
        try:
            self.shelf.add(read())
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error).removeprefix(f"{name}: ")
            self.Error.not_loaded(as_message(name), as_message(cause))
            return False
        self._update()
        return True

    def save(self, path: str | Path) -> None:
        write = partial(self.predictors().save, sample_names=self.sample_names)
        self.write_files({Path(path): write})

    def save_table(self, path: str | Path) -> None:
        self.write_files({Path(path): partial(spreadsheets.save_rows, self.assay().rows())})

    def figures(self) -> dict[str, Draw]:
        """Of the selected predictor's training."""
        if not (entry := self.details.entry):
            return {}
        key = entry.predictor.training.key
        same = [p for p in self.predictors().active if p.training.key == key] or [entry.predictor]
        figures: dict[str, Draw] = {
            "Curves of the Panel": drawn("panel_figure", same),
            "Heat Map of the Panel": drawn("training_heat_map", same),
        }
        if self.details.chart.plots:
            figures["Curves of This Gene"] = drawn("curves_figure", self.details.chart.shown)
        return figures

    def _pack(self) -> None:
        self.marks = {key: dict(marks) for key, marks in self.shelf.edits.marks.items()}
        if self._packed_with_names != self.sample_names:
            self.kept = pack(self.shelf.kept(), self.sample_names)
            self._packed_with_names = self.sample_names

    def _update(self) -> None:
        self._packed_with_names = None
        chosen = {self.entries[item].key for item in self.grid.selected()}
        self.entries = entries = self.shelf.entries()
        self.grid.show_items(_columns(entries), len(entries))
        self.grid.select([item for item, entry in enumerate(entries) if entry.key in chosen] or [0])
        self._show_details()

        stale = [entry.predictor.name for entry in entries if entry.stale]
        for error in (self.Error.not_loaded, self.Error.not_retrained, self.Error.not_saved):
            error.clear()
        self.Warning.stale(as_message(listed(stale)), shown=bool(stale))
        self.retrain_button.setVisible(bool(stale))
        self.restore_button.setVisible(bool(self.shelf.deleted()))
        self.undo_button.setEnabled(bool(self.shelf.history))
        self.save_button.setEnabled(bool(entries))
        predictors = self.predictors()
        self.summary.setText(_summary(predictors))
        self.Outputs.predictors.send(predictors if predictors.active else None)
        self.Outputs.model.send(GaussianKernelsModel(predictors) if predictors.active else None)
        self.updated = ""
        self.update_bar.offer(predictors, self.samples)
        self.lister.cancel()
        active = predictors.active
        trainers = [e.trainer for e in entries if e.trainer and is_current(e.predictor, e.trainer)]
        if active and trainers:
            self.lister.start(Assay, active, trainers)
        self._offer_assay(cache(partial(Assay, active)))

    def _offer_assay(self, assay: Callable[[], Assay]) -> None:
        self.assay, active = assay, self.predictors().active
        self.Outputs.panel.send(LazyValue[Table](lambda: assay().table()) if active else None)
        self.panel_buttons.setEnabled(bool(active))
        self._show_assay()

    def _show_assay(self) -> None:
        predictors = self.predictors()
        if not predictors.active or self.tabs.currentWidget() is self.details:
            self.panel.clear()
            self.panel_note.clear()
            return
        assay, gaps = self.assay(), ""
        self.panel.show_items(assay.grid_columns(), assay.length)
        if not any(rate == rate for rate in assay.columns["FDR"]):
            linked = any(is_current(entry.predictor, entry.trainer) for entry in self.entries)
            gaps = "are on their way" if linked else "need the training data upstream"
            gaps = f" FDR and stand-ins {gaps}."
        self.panel_note.setText(
            f"{counted(len(predictors.assay_genes), 'gene')} to order, with reference genes.{gaps}"
        )

    def _show_details(self) -> None:
        item = self.grid.current()
        self.details.show_entry(None if item is None else self.entries[item])
        self.rename_button.setEnabled(item is not None)
        self.delete_button.setEnabled(item is not None)
        self.group_button.setEnabled(item is not None)

    def send_report(self) -> None:
        rows = [["Name", "Class", "Genes", "Notes"]]
        for entry in self.entries:
            p = entry.predictor
            rows.append([p.name, str(p.label), ", ".join(p.gene_names), _notes(entry)])
        self.report_table("Predictors", [list(map(escape, cells)) for cells in rows], header_rows=1)
        if validation := self.predictors().validation:
            text = f"{_summary(self.predictors())} {validation.method}"
            self.report_paragraph("Validation", escape(text))
        if text := self.updated or self.update_bar.text.text():
            self.report_paragraph("Updated" if self.updated else "Update on offer", escape(text))
        if self.details.chart.plots:
            self.report_plot()

    def onDeleteWidget(self) -> None:
        self.lister.shutdown()
        self.update_bar.trial.shutdown()
        super().onDeleteWidget()


def _starts_as_json(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(100).lstrip(BOM_UTF8 + b" \r\n").startswith(b"{")
    return False


def _summary(predictors: PredictorSet) -> str:
    if not len(predictors):
        return "Link Gaussian Kernels or Panel Size, load a file, or choose a marker list."
    if published := [p.training for p in predictors.active if p.training.signature]:
        return signature_sentence(published[0])
    calibrated = any(predictor.training.calibration for predictor in predictors.active)
    return carried_validation(found, calibrated) if (found := predictors.validation) else ""


def _notes(entry: Entry) -> str:
    predictor: Predictor = entry.predictor
    notes = {
        "training data changed": entry.stale,
        "unreliable: under 5 samples": predictor.unreliable,
        "switched off": not predictor.enabled,
        "from a file": entry.key.startswith("file/") and not predictor.training.signature,
        "signature": predictor.training.signature,
        f"a kind of {predictor.parent}": predictor.parent,
        "calibrated": predictor.training.calibration is not None,
        "hand-picked": predictor.hand_picked,
        "one gene, one vote": predictor.election == "votes",
    }
    return "; ".join(text for text, applies in notes.items() if applies)


def _columns(entries: list[Entry]) -> list[Column]:
    predictors, magnifier = (
        [entry.predictor for entry in entries],
        QIcon(str(ICONS / "Magnifier.svg")),
    )
    return [
        Column(
            "Name",
            lambda i: predictors[i].name,
            "Untick a predictor to switch it off",
            checked=lambda i: predictors[i].enabled,
            editable=True,
        ),
        Column(
            "Class",
            lambda i: str(predictors[i].label),
            icon=lambda i: swatch(color_of(predictors[i])),
        ),
        Column("Genes", lambda i: str(len(predictors[i].genes)), numeric=True),
        Column(
            "Details",
            lambda _: "",
            icon=lambda _: magnifier,
            tip=lambda _: "Show the details below",
        ),
        Column("From", lambda i: predictors[i].training.name),
        Column(
            "Notes",
            lambda i: _notes(entries[i]),
            stretch=True,
            color=lambda i: RED if entries[i].stale or predictors[i].unreliable else None,
        ),
    ]
