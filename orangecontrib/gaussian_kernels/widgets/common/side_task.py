"""Work off the GUI thread that reports its progress and can be cancelled."""

from typing import Any

from AnyQt.QtCore import QObject
from AnyQt.QtCore import pyqtSignal as Signal
from Orange.widgets.utils.concurrent import ConcurrentMixin, TaskState

from ...core.threads import Progress, cancel_check


class Cancelled(Exception):
    pass


def progress_of(state: TaskState) -> Progress:
    """Call it in the task's thread, whose every `checkpoint` then notices a cancel too."""

    def check() -> None:
        if state.is_interruption_requested():
            raise Cancelled

    def report(fraction: float) -> None:
        check()
        state.set_progress_value(int(100 * fraction))

    cancel_check.set(check)
    return report


class SideTask(QObject, ConcurrentMixin):
    """Work that the widget's outputs do not wait for."""

    done = Signal(object)
    advanced = Signal(object)

    def __init__(self, parent: QObject) -> None:
        QObject.__init__(self, parent)
        ConcurrentMixin.__init__(self)

    def on_partial_result(self, result: Any) -> None:
        self.advanced.emit(result)

    def on_done(self, result: Any) -> None:
        self.done.emit(result)
