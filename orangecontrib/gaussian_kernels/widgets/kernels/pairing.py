"""Ask which classes are the same under other names."""

from collections.abc import Mapping, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)


class PairingDialog(QDialog):
    def __init__(self, parent: QWidget, labels: Sequence[str], same: Mapping[str, str]) -> None:
        super().__init__(parent, windowTitle="Pair Classes")
        rows = QWidget()
        form = QFormLayout(rows)
        self.choices: dict[str, QComboBox] = {}
        for label in labels:
            choice = self.choices[label] = QComboBox()
            choice.addItem("a class of its own", "")
            for other in labels:
                if other != label:
                    choice.addItem(f"the same as {other}", other)
            choice.setCurrentIndex(max(choice.findData(same.get(label, "")), 0))
            form.addRow(QLabel(f"{label} is", textFormat=Qt.PlainText), choice)
        scroll = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        scroll.setWidget(rows)
        buttons = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(scroll)
        layout.addWidget(buttons)

    def pairs(self) -> dict[str, str]:
        """Each joined class and the name that it gets. Chains and circles end in one name."""
        names = {label: label for label in self.choices}
        for label, choice in self.choices.items():
            if other := choice.currentData():
                old, new = names[label], names[other]
                names = {key: new if name == old else name for key, name in names.items()}
        return {label: name for label, name in names.items() if label != name}
