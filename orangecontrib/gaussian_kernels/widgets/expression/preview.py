"""The corner of expression data: all samples, with their class and first genes."""

import scipy.sparse as sp
from AnyQt.QtWidgets import QTableView
from Orange.data import Domain, Table
from Orange.widgets.utils.itemmodels import TableModel

MAX_GENES = 50


class Preview(QTableView):
    def __init__(self) -> None:
        super().__init__(editTriggers=QTableView.NoEditTriggers, wordWrap=False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.horizontalHeader().setMaximumSectionSize(240)

    def show_table(self, data: Table | None) -> None:
        self._model = None if data is None else TableModel(_corner(data))  # the view owns none
        self.setModel(self._model)
        self.resizeColumnsToContents()


def _corner(data: Table) -> Table:
    domain, X = data.domain, data.X[:, :MAX_GENES]
    genes = [gene.copy(number_of_decimals=3) for gene in domain.attributes[:MAX_GENES]]
    values = (X.toarray() if sp.issparse(X) else X).astype(float).round(3)
    return Table.from_numpy(
        Domain(genes, domain.class_vars, domain.metas[:1]), values, data.Y, data.metas[:, :1].copy()
    )
