"""The predictors that the user picked by hand in Gaussian Kernels."""

import uuid
from collections.abc import Callable

from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from ...core import Predictor, Trainer
from ...text.phrases import counted
from ..common.colors import RED, color_of, swatch
from ..common.controls import button
from ..common.grid import Column, Grid
from ..common.offer import is_stale


class OwnPredictors(QWidget):
    changed = Signal()
    failed = Signal(str)

    def __init__(
        self, predictors: dict[str, Predictor], trainer: Callable[[], Trainer | None]
    ) -> None:
        super().__init__()
        self.predictors, self._trainer = predictors, trainer
        self.grid = Grid(sortable=False)
        self.grid.horizontalHeader().hide()
        self.grid.setFixedHeight(3 * self.grid.verticalHeader().defaultSectionSize() + 4)
        self.grid.setMaximumWidth(270)
        self.remove_button = button(
            "Remove", self.remove, "The class gets its automatic predictor back"
        )
        self.retrain_button = button(
            "Retrain", self.retrain, "Fit the same genes to the present data and width"
        )
        buttons = QHBoxLayout()
        buttons.addWidget(self.remove_button)
        buttons.addWidget(self.retrain_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.grid)
        layout.addLayout(buttons)

    def stale(self) -> list[str]:
        return [p.name for p in self.predictors.values() if is_stale(p, self._trainer())]

    def add(self, predictor: Predictor) -> None:
        self.predictors[uuid.uuid4().hex] = predictor
        self.changed.emit()

    def remove(self) -> None:
        if (row := self.grid.current()) is not None:
            del self.predictors[list(self.predictors)[row]]
            self.changed.emit()

    def retrain(self) -> None:
        """Those whose data changed or, with none such, the selected one."""
        trainer, row = self._trainer(), self.grid.current()
        if trainer is None or row is None:
            return
        keys = [key for key, p in self.predictors.items() if is_stale(p, trainer)]
        problems = []
        for key in keys or [list(self.predictors)[row]]:
            try:
                self.predictors[key] = trainer.retrained(self.predictors[key])
            except ValueError as error:
                problems.append(f"{self.predictors[key].name} was not retrained. {error}")
        self.changed.emit()
        if problems:
            self.failed.emit("\n".join(problems))

    def show_predictors(self) -> None:
        own = list(self.predictors.values())
        stale = [is_stale(predictor, self._trainer()) for predictor in own]
        columns = [
            Column(
                "Name", lambda i: own[i].name, stretch=True, icon=lambda i: swatch(color_of(own[i]))
            ),
            Column(
                "Genes",
                lambda i: "old data" if stale[i] else counted(len(own[i].genes), "gene"),
                color=lambda i: RED if stale[i] else None,
            ),
        ]
        self.grid.show_items(columns, len(own))
        self.grid.select([len(own) - 1])
        self.retrain_button.setEnabled(self._trainer() is not None)
