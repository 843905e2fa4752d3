"""A table model that shows the corner of expression data."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from AnyQt.QtGui import QColor
from Orange.data import Table

MAX_GENES = 50
ROOT = QModelIndex()


class PreviewModel(QAbstractTableModel):
    """All samples, with their class and first genes."""

    def __init__(self, parent: Any = None) -> None:
        super().__init__(parent)
        self._data: Any = None
        self._values: Any = None
        self._headings: list[str] = []
        self._first_gene = 0

    def show_table(self, data: Table | None) -> None:
        self.beginResetModel()
        self._data, self._headings = data, []
        if data is not None:
            variables = [*data.domain.class_vars, *data.domain.attributes[:MAX_GENES]]
            self._headings = ["Sample", *(variable.name for variable in variables)]
            self._first_gene = 1 + len(data.domain.class_vars)
            values = data.X[:, :MAX_GENES]
            self._values = sp.csr_matrix(values) if sp.issparse(values) else values
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() or self._data is None else len(self._data)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(self._headings)

    def headerData(self, section: int, orientation: Any, role: int = Qt.DisplayRole) -> Any:
        if orientation == Qt.Horizontal and role == Qt.DisplayRole:
            return self._headings[section]
        return None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        if column >= self._first_gene:
            if role == Qt.DisplayRole:
                value = self._values[row, column - self._first_gene]
                return "?" if np.isnan(value) else f"{value:.{5 if abs(value) < 1e4 else 10}g}"
            return int(Qt.AlignRight | Qt.AlignVCenter) if role == Qt.TextAlignmentRole else None
        if column == 0:
            return self._data.metas[row, 0] if role == Qt.DisplayRole else None
        variable, label = self._data.domain.class_var, self._data.Y[row]
        if role == Qt.DisplayRole:
            return variable.str_val(label)
        if role == Qt.DecorationRole and not np.isnan(label):
            return QColor(*map(int, variable.colors[int(label)]))
        return None
