"""The Expression Data widget's control area. It reads and writes the widget's settings."""

from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget
from Orange.widgets import gui

from ...core.data.treatment import MOST_IN_ASSAY
from ...datasets import EXAMPLES
from ...files.atlas import Atlas
from ...files.matrix import Matrix, Pick
from ...text.phrases import listed, shorten
from ..common.controls import CheckList, button, form, hint, split_genes
from ..common.wording import TREATMENT_CHOICES
from .chooser import FileChooser, GeoChooser, fill, short_combo
from .loading import Loaded
from .places import is_own

_NO_GENES = "none"
_TABLES = (".txt", ".tsv", ".tab", ".csv", ".xlsx", ".xls", ".gz")
ENDINGS = (
    *(*_TABLES, ".gct", ".res", ".cdt", ".soft", ".h5ad", ".h5", ".loom", ".mtx", ".sf"),
    *(".results", ".rcc", ".rdml", ".rds", ".rda", ".rdata", ".bz2", ".xz"),
)


def _patterns(*endings: str) -> str:
    return " ".join(f"*{ending}" for ending in endings)


class FileControls:
    def __init__(self, widget: Any) -> None:
        self.widget = widget
        self._add_files()
        self.layout, self.measure = self._combo("genes_in_rows"), self._combo("measure")
        self.part, self.treatment = self._combo("part"), self._combo("treatment", reread=False)
        self.reference = QLineEdit(toolTip="Their names, with commas between, or the word none")
        self.reference.editingFinished.connect(self._on_reference)
        self.cells = QSpinBox(minimum=3, maximum=1_000_000, singleStep=500, keyboardTracking=False)
        self.cells.setToolTip("How many cells of each class are drawn from this large file")
        self.cells.valueChanged.connect(widget.draw_cells)
        rows = [
            ("Cells per class:", self.cells),
            ("Read from:", self.part),
            ("Genes are in:", self.layout),
            ("Measure:", self.measure),
            ("Values:", self.treatment),
            ("Reference genes:", self.reference),
        ]
        self._form = form(widget.controlArea, "Reading", rows).layout()
        self.strays = CheckList(5)
        self.strays.setToolTip("These lie far from their replicates. Tick one to put it back.")
        # Queued, since the list is filled anew.
        self.strays.toggled.connect(widget.count_well, Qt.QueuedConnection)
        self.strays_box = form(widget.controlArea, "Stray wells to put back", [("", self.strays)])
        gui.rubber(widget.controlArea)
        self.reload = button("Reload", widget.reload_or_cancel)
        widget.buttonsArea.layout().addWidget(self.reload)

    def _add_files(self) -> None:
        widget = self.widget
        self.data = FileChooser(
            "Expression data",
            _patterns(*ENDINGS, ".RCC", ".RData", ".RDS"),
            "No file",
            several=True,
        )
        self.data.chosen.connect(widget.open_data)
        self.data.several_chosen.connect(widget.open_several)
        self.folder = button(
            "Folder…", self.data.browse_folder, "A file for each sample, or Cell Ranger's"
        )
        self.data.layout().addWidget(self.folder)
        self.geo = GeoChooser()
        self.geo.asked.connect(widget.download)
        form(widget.controlArea, "Expression", [("", self.data), ("", self.geo)])

        self.samples = FileChooser(
            "Classes", _patterns(*_TABLES, ".cls", ".soft"), "No file of classes"
        )
        self.samples.chosen.connect(widget.open_samples)
        self.samples.setToolTip("A sample sheet, a CLS file, a GEO series or a plate layout")
        self.class_name = self._combo("class_name", reread=False)
        self.classes_box = form(
            widget.controlArea, "Classes", [("", self.samples), ("", self.class_name)]
        )

        self.genes = FileChooser(
            "Gene names", _patterns(*_TABLES, ".annot", ".chip", ".soft"), "As in the data"
        )
        self.genes.chosen.connect(widget.open_gene_names)
        self.genes.setToolTip(
            "For probes or transcripts: the platform's table, or any table of names"
        )
        self.genes_box = form(widget.controlArea, "Gene names", [("", self.genes)])

    def _combo(self, setting: str, reread: bool = True) -> QComboBox:
        def on_choice() -> None:
            setattr(self.widget, setting, combo.currentData())
            if setting == "part":  # another table, with columns of its own
                self.widget.measure, self.widget.roles = None, {}
            self.widget.reload() if reread else self.widget.rework()

        combo = short_combo()
        combo.activated.connect(on_choice)
        return combo

    def show_busy(self) -> None:
        self.reload.setText("Cancel")
        self.reload.setEnabled(True)

    def show_state(self, loaded: Loaded | None, matrix: Matrix | None) -> None:
        widget = self.widget
        self.data.show_files(widget.data_path, [*widget.recent, *EXAMPLES], len(widget.more_paths))
        self.samples.show_files(widget.samples_path, [])
        self.genes.show_files(widget.genes_path, [])
        own = is_own(widget.data_path)
        folder = str(Path(widget.data_path).parent) if own else widget.workflow_folder
        self.data.folder = self.samples.folder = self.genes.folder = folder
        self.reload.setText("Reload")
        self.reload.setEnabled(bool(widget.data_path))

        reading, classes = loaded and loaded.reading, [("No class", "")]
        for choice in reading.choices if reading else []:
            classes.append((f"{choice.title}: {shorten(listed(choice.sizes, 3))}", choice.title))
        fill(self.class_name, classes, reading.chosen.title if reading and reading.chosen else "")
        self.class_name.setEnabled(len(classes) > 1)
        found = matrix.genes_in_rows if matrix else widget.genes_in_rows
        fill(self.layout, [("Rows", True), ("Columns", False)], found)
        if found is None:
            self.layout.setCurrentIndex(-1)
        self._show_row(self.layout, matrix.can_turn if matrix else bool(widget.data_path))
        self._show_pick(self.measure, matrix and matrix.measure, widget.measure)
        self._show_pick(self.part, matrix and matrix.part, widget.part)
        fill(
            self.treatment,
            [(text, kind) for kind, text in TREATMENT_CHOICES.items()],
            widget.treatment,
        )

        atlas = Atlas.behind(loaded.data) if loaded else None
        with QSignalBlocker(self.cells):
            self.cells.setValue(atlas.each if atlas else widget.cells_per_class or 0)
        self._show_row(self.cells, bool(atlas or widget.cells_per_class))
        strays = matrix.strays if matrix else []
        self.strays.offer({well: well for well in strays}, widget.put_back)
        self.strays_box.setVisible(bool(strays))
        self._show_reference(loaded)

    def _show_reference(self, loaded: Loaded | None) -> None:
        named = self.widget.reference_genes
        self.reference.setText("" if named is None else ", ".join(named) or _NO_GENES)
        if loaded:
            hint(self.reference, ", ".join(loaded.treatment.reference) or _NO_GENES)
            is_assay = 0 < loaded.data.X.shape[1] <= MOST_IN_ASSAY
            self._show_row(self.reference, is_assay or named is not None)
        elif not self.widget.data_path:
            self._show_row(self.reference, False)

    def _on_reference(self) -> None:
        text = self.reference.text().strip()
        names = None if not text else [] if text.casefold() == _NO_GENES else split_genes(text)
        if names != self.widget.reference_genes:
            self.widget.set_reference_genes(names)

    def _show_pick(self, combo: QComboBox, pick: Any, wanted: str | None) -> None:
        """Where the user's pick cannot be read, there must be a way back."""
        entries: list[tuple[str, str | None]] = []
        if isinstance(pick, Pick):
            entries, wanted = [(name, name) for name in pick.offered], pick.taken
        elif wanted is not None:
            entries = [(wanted, wanted), ("Recognise automatically", None)]
        fill(combo, entries, wanted)
        self._show_row(combo, len(entries) > 1)

    def _show_row(self, control: QWidget, shown: bool) -> None:
        for part in (control, self._form.labelForField(control)):
            part.setVisible(shown)
