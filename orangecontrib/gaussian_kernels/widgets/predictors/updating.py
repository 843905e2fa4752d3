"""Offer to update the predictors with more samples, and show what that would gain."""

from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QHBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.utils.concurrent import TaskState

from ...core import PredictorSet, Update
from ...tables.predicting import update_by_table
from ...text.phrases import counted
from ..common.controls import button, note
from ..common.side_task import SideTask, progress_of


def _tried(predictors: PredictorSet, data: Table, state: TaskState) -> Update | str:
    def report(fraction: float) -> None:
        progress_of(state)(fraction)
        state.set_partial_result(fraction)

    try:
        return update_by_table(predictors, data, report)
    except ValueError as error:
        return str(error)


def comparison(found: Update) -> str:
    text = f"{counted(found.added, 'sample')} can be added, with the genes unchanged."
    if found.left_out:
        text += f" {found.left_out:,} more are unfit, or already part of the training."
    if found.before != found.before:
        return f"{text} They are too few to hold any out and measure the gain."
    low, high = found.change
    verdict = "a clear gain" if high < 0 else "a clear loss" if low > 0 else "no clear difference"
    return (
        f"{text} Held out, they have an error of {found.before:.0%} now and {found.after:.0%} "
        f"after the update: {verdict} (95% interval {100 * low:+.0f} to {100 * high:+.0f} points)."
    )


class UpdateBar(QWidget):
    accepted = Signal(object)  # the updated predictors

    def __init__(self) -> None:
        super().__init__()
        self.found: Update | None = None
        self.text = note()
        self.button = button("Update", lambda: self.found and self.accepted.emit(self.found))
        self.trial = SideTask(self)
        self.trial.done.connect(self._show)
        self.trial.advanced.connect(lambda part: self._show(f"Trying the new samples… {part:.0%}"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text, 1)
        layout.addWidget(self.button)

    def offer(self, predictors: PredictorSet, data: Table | None) -> None:
        self.trial.cancel()
        self.setVisible(wanted := data is not None and bool(predictors.active))
        self._show("Trying the new samples…" if wanted else "")
        if wanted:
            self.trial.start(_tried, predictors, data)

    def _show(self, found: Update | str) -> None:
        self.found = None if isinstance(found, str) else found
        self.text.setText(found if isinstance(found, str) else comparison(found))
        self.button.setEnabled(self.found is not None)
