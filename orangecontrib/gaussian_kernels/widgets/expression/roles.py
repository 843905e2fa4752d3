"""The file as it is, with each row's and column's role to see and to change."""

from typing import Any

from AnyQt.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from AnyQt.QtGui import QColor, QCursor
from AnyQt.QtWidgets import QMenu, QTableView

from ...files.matrix import ANNOTATION, NAMES, VALUES, Glimpse
from ...text.phrases import shorten
from ..common.colors import GREEN, GREY, shade

TITLES = {VALUES: "Expression", ANNOTATION: "Annotation", NAMES: "Names"}
_ROOT = QModelIndex()


class RolesModel(QAbstractTableModel):
    glimpse = Glimpse([], [], [], [], [])

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.glimpse.rows)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.glimpse.names)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        glimpse = self.glimpse
        if role != Qt.DisplayRole:
            return None
        if orientation == Qt.Vertical:
            return f"{TITLES[glimpse.row_roles[section]]} ▾"
        return f"{shorten(glimpse.names[section], 30)}\n{TITLES[glimpse.column_roles[section]]} ▾"

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        glimpse, row, column = self.glimpse, index.row(), index.column()
        if role == Qt.DisplayRole:
            return shorten(glimpse.rows[row][column])
        roles = {glimpse.row_roles[row], glimpse.column_roles[column]}
        if role == Qt.BackgroundRole and roles == {VALUES}:
            return shade(GREEN, 0.2)
        return QColor(GREY) if role == Qt.ForegroundRole and ANNOTATION in roles else None


class RolesView(QTableView):
    changed = pyqtSignal(str, str)  # a row's or a column's name, and its new role

    def __init__(self) -> None:
        super().__init__(selectionMode=QTableView.NoSelection, wordWrap=False)
        self.setModel(RolesModel(self))
        self.setToolTip("Click a column's or a row's heading to change its role")
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("0" * 16)
        )
        self.horizontalHeader().setTextElideMode(Qt.ElideMiddle)
        self.horizontalHeader().sectionClicked.connect(
            lambda c: self.column_menu(c).popup(QCursor.pos())
        )
        self.verticalHeader().sectionClicked.connect(
            lambda r: self.row_menu(r).popup(QCursor.pos())
        )

    def show_glimpse(self, glimpse: Glimpse | None) -> None:
        self.model().beginResetModel()
        self.model().glimpse = glimpse or RolesModel.glimpse
        self.model().endResetModel()

    def column_menu(self, column: int) -> QMenu:
        glimpse = self.model().glimpse
        return self._menu(glimpse.names[column], glimpse.column_roles[column], list(TITLES))

    def row_menu(self, row: int) -> QMenu:
        glimpse = self.model().glimpse
        return self._menu(glimpse.row_names[row], glimpse.row_roles[row], [VALUES, ANNOTATION])

    def _menu(self, name: str, current: str, roles: list[str]) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WA_DeleteOnClose)
        for role in roles:
            action = menu.addAction(TITLES[role])
            action.setCheckable(True)
            action.setChecked(role == current)
            action.triggered.connect(lambda _=False, role=role: self.changed.emit(name, role))
        return menu
