"""One table view for every list. Cells are made only when they are on the screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from AnyQt.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    Qt,
)
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QFont, QFontMetrics, QPainter
from AnyQt.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)
from orangewidget.utils.itemdelegates import BarItemDataDelegate

from .colors import shade
from .controls import note
from .markup import as_tip
from .spreadsheets import as_text

_BAR, _BAR_COLOR = Qt.UserRole + 1, Qt.UserRole + 2  # as Orange's delegate asks for them
REPORT_ROWS = 100
_RIGHT = int(Qt.AlignRight | Qt.AlignVCenter)

type Cell = Callable[[int], Any] | None


@dataclass(frozen=True)
class Column:
    """Each function takes an item's index, whatever the sorting and filter."""

    title: str
    text: Callable[[int], str]
    about: str = ""
    keys: Callable[[], Any] | None = None  # all items' sort keys; without them, their texts
    numeric: bool = False
    stretch: bool = False
    tip: Cell = None
    icon: Cell = None
    color: Cell = None
    background: Cell = None
    bold: Cell = None
    bar: Cell = None  # (fraction, colour)
    segments: Cell = None  # painted in place of the text: (start, end, colour), from 0 to 1
    checked: Cell = None
    editable: bool = False
    widest: int = 36  # characters


class GridModel(QAbstractTableModel):
    """Orange's models hold every cell, and cannot filter 60,000 rows at a keystroke."""

    edited = Signal(int, object)  # an item, and its new text or check state

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = []
        self.items = np.arange(0)

    def rowCount(self, parent: Any = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.items)

    def columnCount(self, parent: Any = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        if orientation != Qt.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        return {Qt.DisplayRole: column.title, Qt.ToolTipRole: as_tip(column.about)}.get(role)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role not in _ROLES or not index.isValid():
            return None
        return _ROLES[role](self.columns[index.column()], int(self.items[index.row()]))

    def flags(self, index: QModelIndex) -> Any:
        flags = Qt.ItemIsEnabled | Qt.ItemIsSelectable
        if index.isValid() and self.columns[index.column()].checked:
            flags |= Qt.ItemIsUserCheckable
        if index.isValid() and self.columns[index.column()].editable:
            flags |= Qt.ItemIsEditable
        return flags

    def setData(self, index: QModelIndex, value: Any, role: int = Qt.EditRole) -> bool:
        checked = role == Qt.CheckStateRole
        self.edited.emit(
            int(self.items[index.row()]),
            Qt.CheckState(value) == Qt.Checked if checked else str(value),
        )
        return True


def _color(color: Any) -> QColor | None:
    return None if color is None else QColor(color)


def _bold() -> QFont:
    font = QFont()
    font.setBold(True)
    return font


_ROLES: dict[Any, Callable[[Column, int], Any]] = {
    Qt.DisplayRole: lambda c, i: c.text(i),
    Qt.EditRole: lambda c, i: c.text(i),
    Qt.ToolTipRole: lambda c, i: as_tip((c.tip or c.text)(i)),
    Qt.DecorationRole: lambda c, i: c.icon and c.icon(i),
    Qt.ForegroundRole: lambda c, i: _color(c.color and c.color(i)),
    Qt.BackgroundRole: lambda c, i: _color(c.background and c.background(i)),
    Qt.FontRole: lambda c, i: _bold() if c.bold and c.bold(i) else None,
    Qt.TextAlignmentRole: lambda c, _: _RIGHT if c.numeric else None,
    Qt.CheckStateRole: lambda c, i: c.checked and (Qt.Checked if c.checked(i) else Qt.Unchecked),
    _BAR: lambda c, i: c.bar and float(c.bar(i)[0]),
    _BAR_COLOR: lambda c, i: c.bar and QColor(c.bar(i)[1]),
}


def _tinted(painter: QPainter, option: Any) -> QStyleOptionViewItem:
    """Selected rows are tinted, not covered, since the cells' colours carry meaning."""
    cell = QStyleOptionViewItem(option)
    if option.state & QStyle.State_Selected:
        painter.fillRect(option.rect, option.palette.base())  # the view has laid a solid colour
        painter.fillRect(option.rect, shade(option.palette.highlight().color().name(), 0.5))
    cell.state &= ~(QStyle.State_Selected | QStyle.State_HasFocus | QStyle.State_MouseOver)
    cell.rect = option.rect.adjusted(3, 0, -3, 0)
    return cell


class Delegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: QModelIndex) -> None:
        super().paint(painter, _tinted(painter, option), index)


class BarDelegate(BarItemDataDelegate):
    def paint(self, painter: QPainter, option: Any, index: QModelIndex) -> None:
        super().paint(painter, _tinted(painter, option), index)


class SegmentDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: QModelIndex) -> None:
        model, cell = index.model(), _tinted(painter, option).rect.adjusted(0, 4, 0, -4)
        segments = model.columns[index.column()].segments(int(model.items[index.row()]))
        for start, end, color in segments:
            left, width = (
                cell.left() + min(start, end) * cell.width(),
                abs(end - start) * cell.width(),
            )
            painter.fillRect(QRectF(left, cell.top(), max(width, 1), cell.height()), QColor(color))


class Grid(QTableView):
    """Rows are selected whole. Sorting and filtering keep the selection."""

    chosen = Signal()

    def __init__(self, *, many: bool = False, sortable: bool = True) -> None:
        super().__init__(wordWrap=False, showGrid=False, tabKeyNavigation=False)
        self.setModel(GridModel(self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(QTableView.ExtendedSelection if many else QTableView.SingleSelection)
        self.setEditTriggers(QTableView.DoubleClicked | QTableView.EditKeyPressed)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.setItemDelegate(Delegate(self))
        self._bars = BarDelegate(self, penWidth=3)
        self._segments = SegmentDelegate(self)
        self.notice = note()
        self.notice.setAlignment(Qt.AlignCenter)
        self.notice.setMargin(24)
        self.notice.setAttribute(Qt.WA_TransparentForMouseEvents)
        QVBoxLayout(self.viewport()).addWidget(self.notice)
        self._order = np.arange(0)
        self._shown: np.ndarray | None = None
        self._selected = np.arange(0)
        self._filling = False
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.AscendingOrder)
        header.setSortIndicatorShown(sortable)
        header.setSectionsClickable(sortable)
        # A click on a header sorts; it should not select the whole column as well.
        header.sectionPressed.disconnect()
        header.sortIndicatorChanged.connect(lambda: self._fill())
        self.selectionModel().selectionChanged.connect(self._on_selection)

    def show_items(self, columns: Sequence[Column], order: int | np.ndarray) -> None:
        """`order` is a count of items or their indices. The selection is cleared, silently."""
        same = [c.title for c in columns] == [c.title for c in self.model().columns]
        self._order = np.arange(order) if isinstance(order, int) else order
        self._selected, self._shown = np.arange(0), None
        self.say("")
        self._fill(columns)
        if not same or len(self._order) < 50:
            self._fit_columns()

    def clear(self) -> None:
        self.show_items([], 0)

    def show_only(self, marked: np.ndarray | None) -> None:
        self._shown = marked
        self._fill()

    def refresh(self) -> None:
        """Call when the cells' values have changed."""
        if self.horizontalHeader().sortIndicatorSection() >= 0:
            self._fill()
        self._fit_columns()
        self.viewport().update()

    def selected(self) -> np.ndarray:
        """Items in the order given to `show_items`, whatever the sorting and filter."""
        return self._selected

    def current(self) -> int | None:
        return int(self._selected[0]) if len(self._selected) else None

    def select(self, items: Any, reveal: bool = True) -> None:
        """Select silently."""
        self._selected = self._order[np.isin(self._order, items)]
        self._filling = True
        model = self.model()
        rows = np.flatnonzero(np.isin(model.items, items))
        selection = QItemSelection()
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []:
            selection.select(model.index(run[0], 0), model.index(run[-1], model.columnCount() - 1))
        scrolled = self.verticalScrollBar().value()
        if len(rows):
            self.selectionModel().setCurrentIndex(
                model.index(rows[0], 0), QItemSelectionModel.NoUpdate
            )
        self.selectionModel().select(selection, QItemSelectionModel.ClearAndSelect)
        if not reveal:
            self.verticalScrollBar().setValue(scrolled)
        elif len(rows):
            self.scrollTo(model.index(rows[0], 0))
        self._filling = False

    def copy(self, everything: bool = False) -> None:
        """The header and rows as text for a spreadsheet: those selected, if several are."""
        model = self.model()
        items = model.items
        if len(self._selected) > 1 and not everything:
            items = items[np.isin(items, self._selected)]
        rows = ([column.text(int(item)) for column in model.columns] for item in items)
        QApplication.clipboard().setText(as_text([[c.title for c in model.columns], *rows], "\t"))

    def say(self, text: str) -> None:
        """In place of the rows, until there are some."""
        self.notice.setText(text)

    def rows(self) -> list[list[str]]:
        """The header and all rows, as they are sorted."""
        columns = self.model().columns
        return [
            [c.title for c in columns],
            *([c.text(int(i)) for c in columns] for i in self.model().items),
        ]

    def report_rows(self) -> list[list[str]]:
        """The header and the first rows, escaped for `report_table`."""
        model = self.model()
        rows = [
            [c.text(int(item)) for c in model.columns] for item in model.items[: REPORT_ROWS - 1]
        ]
        if len(model.items) > len(rows):
            rows.append([f"and {len(model.items) - len(rows):,} more"])
        return [[escape(text) for text in row] for row in ([c.title for c in model.columns], *rows)]

    def _fill(self, columns: Sequence[Column] | None = None) -> None:
        model, header = self.model(), self.horizontalHeader()
        columns = model.columns if columns is None else columns
        items = self._order if self._shown is None else self._order[self._shown[self._order]]
        if 0 <= header.sortIndicatorSection() < len(columns):
            column = columns[header.sortIndicatorSection()]
            keys = (
                np.asarray(column.keys())[items]
                if column.keys
                else [column.text(i).casefold() for i in items]
            )
            items = items[
                _sorted(np.asarray(keys), header.sortIndicatorOrder() == Qt.DescendingOrder)
            ]
        self._filling = True
        model.beginResetModel()
        model.columns, model.items = columns, items
        model.endResetModel()
        for section, column in enumerate(columns):
            special = self._bars if column.bar else self._segments if column.segments else None
            self.setItemDelegateForColumn(section, special)
        self.select(self._selected, reveal=False)

    def _fit_columns(self) -> None:
        header, metrics, model = self.horizontalHeader(), self.fontMetrics(), self.model()
        for section, column in enumerate(model.columns):
            texts = [column.text(int(item)) for item in model.items[:40]]
            extra = 20 + 24 * bool(column.icon) + 24 * bool(column.checked)
            own = QFontMetrics(_bold()) if column.bold else metrics
            width = max(map(own.horizontalAdvance, texts), default=0) + extra
            width = max(width, metrics.horizontalAdvance(column.title) + 26, 90 * bool(column.bar))
            header.setSectionResizeMode(
                section, QHeaderView.Stretch if column.stretch else QHeaderView.Interactive
            )
            header.resizeSection(section, min(width, column.widest * metrics.averageCharWidth()))

    def _on_selection(self) -> None:
        if self._filling:
            return
        marked = np.zeros(len(self.model().items), dtype=bool)
        for span in self.selectionModel().selection():
            marked[span.top() : span.bottom() + 1] = True
        self._selected = self._order[np.isin(self._order, self.model().items[marked])]
        self.chosen.emit()


def _sorted(keys: np.ndarray, descending: bool) -> np.ndarray:
    """Equal keys keep their order, and unknown numbers come last, in both directions."""
    if keys.dtype.kind not in "fiub":
        keys = np.unique_inverse(keys).inverse_indices
    return np.argsort(keys * (-1.0 if descending else 1.0), kind="stable")
