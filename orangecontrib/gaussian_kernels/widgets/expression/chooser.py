"""A list of files with a button to open another."""

from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..common.controls import button, hint, row
from .places import title


def short_combo() -> QComboBox:
    """A combo box that long entries do not widen."""
    combo = QComboBox()
    combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(18)
    return combo


def fill(combo: QComboBox, entries: list[tuple[str, Any]], current: Any) -> None:
    combo.clear()
    for text, value in entries:
        combo.addItem(text, value)
    values = [value for _, value in entries]
    combo.setCurrentIndex(values.index(current) if current in values else 0)
    widest = max((combo.fontMetrics().horizontalAdvance(text) for text, _ in entries), default=0)
    combo.view().setMinimumWidth(min(widest + 40, 600))
    combo.view().setTextElideMode(Qt.ElideRight)


class FileChooser(QWidget):
    chosen = pyqtSignal(str)
    several_chosen = pyqtSignal(list)

    def __init__(self, what: str, patterns: str, nothing: str, several: bool = False) -> None:
        super().__init__()
        self._what, self._patterns, self._nothing = what, patterns, nothing
        self._several = several
        self.folder = ""
        self.combo = short_combo()
        self.combo.activated.connect(lambda: self.chosen.emit(self.combo.currentData()))
        self.button = QPushButton("Open…", autoDefault=False, clicked=self.browse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.combo, 1)
        layout.addWidget(self.button)

    def show_files(self, current: str, others: list[str], more: int = 0) -> None:
        paths = [path for path in dict.fromkeys([*others, current]) if path]
        names = list(map(title, paths))
        entries = [(self._nothing, "")]
        for path, name in zip(paths, names, strict=True):
            text = name if names.count(name) == 1 else f"{name} in {Path(path).parent}"
            entries.append(
                (f"{text} and {more:,} more" if more and path == current else text, path)
            )
        fill(self.combo, entries, current)

    def browse(self) -> None:
        asked = (
            self,
            f"Open {self._what}",
            self.folder,
            f"{self._what} ({self._patterns});;All files (*)",
        )
        if self._several:
            if paths := QFileDialog.getOpenFileNames(*asked)[0]:
                self.several_chosen.emit(paths)
        elif path := QFileDialog.getOpenFileName(*asked)[0]:
            self.chosen.emit(path)

    def browse_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a Folder of Samples", self.folder):
            self.chosen.emit(path)


class GeoChooser(QWidget):
    """An accession and, once GEO has named several, a platform."""

    asked = pyqtSignal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.accession = QLineEdit(toolTip="Such as GSE14520 or GDS507, or the address of its page")
        hint(self.accession, "GEO accession")
        self.button = button("Download", self._ask)
        self.platforms = short_combo()
        self.accession.returnPressed.connect(self._ask)
        self.accession.textEdited.connect(lambda: self.offer([]))
        self.platforms.activated.connect(self._ask)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(self.accession, self.button, stretch=0))
        layout.addWidget(self.platforms)
        self.offer([])

    def offer(self, platforms: list[str], current: str = "") -> None:
        fill(self.platforms, [("Choose a platform", ""), *((p, p) for p in platforms)], current)
        self.platforms.setVisible(bool(platforms))

    def _ask(self) -> None:
        self.asked.emit(self.accession.text(), self.platforms.currentData())
