"""Controls bound to literal settings."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QIcon, QPalette
from AnyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QSplitter,
    QVBoxLayout,
    QWidget,
)
from Orange.widgets import gui

from .colors import GREY


class Choice(QComboBox):
    """A combo box that keeps the chosen key, not its position, in a widget's setting."""

    def __init__(
        self, widget: Any, setting: str, options: Mapping[Any, str], changed: Callable[[], None]
    ) -> None:
        super().__init__(
            minimumContentsLength=12,
            sizeAdjustPolicy=QComboBox.AdjustToMinimumContentsLengthWithIcon,
        )
        self._widget, self._setting, self._changed = widget, setting, changed
        self.keys: list[Any] = []
        self.offer(options)
        self.activated.connect(lambda index: self.choose(self.keys[index]))

    def offer(self, options: Mapping[Any, str], icons: Sequence[QIcon] = ()) -> None:
        self.clear()
        self.keys = list(options)
        self.addItems(list(options.values()))
        for index, icon in enumerate(icons):
            self.setItemIcon(index, icon)
        self.show_setting()

    @property
    def key(self) -> Any:
        """The one on show, which stands in for a setting that these data lack."""
        return self.keys[self.currentIndex()]

    def show_setting(self) -> None:
        key = getattr(self._widget, self._setting)
        self.setCurrentIndex(self.keys.index(key) if key in self.keys else -1)

    def choose(self, key: Any) -> None:
        setattr(self._widget, self._setting, key)
        self.show_setting()
        self._changed()


class MultiChoice(QPushButton):
    """A menu of ticks. `changed` gets the options that are not ticked."""

    def __init__(self, noun: str, changed: Callable[[list[str]], None]) -> None:
        super().__init__(autoDefault=False)
        self._noun = noun
        self.setMenu(QMenu(self))
        self.menu().triggered.connect(
            lambda: changed([a.data() for a in self.menu().actions() if not a.isChecked()])
        )

    def offer(self, options: Sequence[str], ticked: Collection[str]) -> None:
        if list(options) != [action.data() for action in self.menu().actions()]:
            self.menu().clear()
            for option in options:
                self.menu().addAction(option.replace("&", "&&")).setData(option)
        for action in self.menu().actions():
            action.setCheckable(True)
            action.setChecked(action.data() in ticked)
        count = "All" if len(ticked) == len(options) else f"{len(ticked)} of {len(options)}"
        self.setText(f"{count} {self._noun}")


class CheckList(QListWidget):
    toggled = Signal(str, bool)

    def __init__(self, most_rows: int) -> None:
        super().__init__(
            selectionMode=QListWidget.NoSelection, horizontalScrollBarPolicy=Qt.ScrollBarAlwaysOff
        )
        self._most_rows = most_rows
        # An empty box vanishes in Qt's dark themes.
        self.setStyleSheet("QListView::indicator:unchecked { border: 1px solid gray }")
        self.itemChanged.connect(
            lambda item: self.toggled.emit(item.data(Qt.UserRole), item.checkState() == Qt.Checked)
        )
        self.offer({}, ())

    def offer(
        self,
        options: Mapping[str, str],
        checked: Collection[str],
        icons: Sequence[QIcon] = (),
        disabled: Collection[str] = (),
    ) -> None:
        self.clear()
        for row, (key, text) in enumerate(options.items()):
            item = QListWidgetItem(icons[row], text) if icons else QListWidgetItem(text)
            item.setData(Qt.UserRole, key)
            item.setFlags(
                Qt.NoItemFlags if key in disabled else Qt.ItemIsEnabled | Qt.ItemIsUserCheckable
            )
            item.setCheckState(
                Qt.Checked if key in checked and key not in disabled else Qt.Unchecked
            )
            self.addItem(item)
        row_height = max(self.sizeHintForRow(0), self.fontMetrics().height())
        self.setFixedHeight(
            row_height * min(max(len(options), 1), self._most_rows) + 2 * self.frameWidth() + 2
        )

    def sizeHint(self) -> Any:
        return self.minimumSizeHint()


def form(parent: QWidget, title: str, rows: Sequence[tuple[Any, QWidget]]) -> QWidget:
    """A box of labelled controls; one without a label takes the whole row."""
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
    for label, control in rows:
        layout.addRow(label, control) if label else layout.addRow(control)
    return gui.widgetBox(parent, title, orientation=layout)


def button(text: str, clicked: Callable[[], Any], tip: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False, toolTip=tip)
    made.clicked.connect(lambda: clicked())
    return made


def hint(edit: QLineEdit, text: str) -> None:
    """Placeholder text; Orange's dark theme would leave it black."""
    palette = edit.palette()
    palette.setColor(QPalette.PlaceholderText, QColor(GREY))
    edit.setPalette(palette)
    edit.setPlaceholderText(text)


def note(html: bool = False) -> QLabel:
    text_format = Qt.RichText if html else Qt.PlainText
    return QLabel(
        wordWrap=True, textFormat=text_format, textInteractionFlags=Qt.TextSelectableByMouse
    )


def ask_genes(parent: QWidget, title: str, known: Sequence[str] = ()) -> list[str] | None:
    prompt = "Paste gene names, one a line or separated by commas:"
    text, accepted = QInputDialog.getMultiLineText(parent, title, prompt, "\n".join(known))
    return split_genes(text) if accepted else None


def split_genes(text: str) -> list[str]:
    """Spaces part names only where nothing else does, since a name may hold one."""
    names = re.split(
        r"[\r\n\t,;]+" if re.search(r"[\n\t,;]", text.strip()) else r"\s+(?!\(\d+\))", text
    )
    return list(dict.fromkeys(filter(None, (name.strip().strip("\"'") for name in names))))


def row(*parts: QWidget, vertical: bool = False, stretch: int | None = None) -> QWidget:
    """`stretch` is the position of the part that takes the spare room."""
    holder = QWidget()
    layout = QVBoxLayout(holder) if vertical else QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for position, part in enumerate(parts):
        layout.addWidget(part, int(position == stretch))
    return holder


def split(orientation: Any, *parts: tuple[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    for position, (part, size) in enumerate(parts):
        splitter.addWidget(part)
        splitter.setStretchFactor(position, max(size // 100, 1))
    splitter.setSizes([size for _, size in parts])
    return splitter
