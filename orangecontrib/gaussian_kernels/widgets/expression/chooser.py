"""A list of files with a button to open another."""

from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt, pyqtSignal
from AnyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QPushButton, QWidget

from ...datasets import EXAMPLES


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

    def __init__(self, title: str, patterns: str, nothing: str) -> None:
        super().__init__()
        self._title, self._patterns, self._nothing = title, patterns, nothing
        self.folder = ""
        self.combo = short_combo()
        self.combo.activated.connect(lambda: self.chosen.emit(self.combo.currentData()))
        self.button = QPushButton("Open…", autoDefault=False, clicked=self.browse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.combo, 1)
        layout.addWidget(self.button)

    def show_files(self, current: str, others: list[str]) -> None:
        paths = [path for path in dict.fromkeys([*others, current]) if path]
        names = [Path(path).name for path in paths]
        entries = [(self._nothing, "")]
        for path, name in zip(paths, names, strict=True):
            text = name if names.count(name) == 1 else f"{name} in {Path(path).parent}"
            entries.append((EXAMPLES.get(path, text), path))
        fill(self.combo, entries, current)

    def browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, f"Open {self._title}", self.folder, f"{self._title} ({self._patterns});;All (*)"
        )
        if path:
            self.chosen.emit(path)
