"""Ask which way a table's values run, where nothing shows it."""

import zlib

import numpy as np
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QRadioButton, QWidget
from Orange.data import Table

from ...core.data.expression import Expression

ANSWERS = {
    "none": "Expression: higher means more RNA",
    "ct": "Ct",
    "delta_ct": "ΔCt or ΔΔCt: higher means less RNA",
}


def table_mark(data: Table) -> int:
    """An answer holds for one table, since the next may run the other way."""
    rows, columns = (np.arange(min(size, 50)) for size in data.X.shape)
    corner = Expression.of(data.X).values(rows, columns) if data.X.size else data.X
    return zlib.crc32(repr(data.X.shape).encode() + np.asarray(corner, float).tobytes())


class DirectionQuestion(QWidget):
    answered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel("<b>What are these values?</b>"))
        self.buttons = {
            kind: QRadioButton(text, autoExclusive=False) for kind, text in ANSWERS.items()
        }
        for kind, one in self.buttons.items():
            one.clicked.connect(lambda _=False, kind=kind: self.answered.emit(kind))
            layout.addWidget(one)
        layout.addStretch()

    def ask(self, needed: bool, answer: str) -> None:
        """An answer stays in sight, so that it can be changed."""
        self.setVisible(needed or answer in ANSWERS)
        for kind, one in self.buttons.items():
            one.setChecked(kind == answer)
