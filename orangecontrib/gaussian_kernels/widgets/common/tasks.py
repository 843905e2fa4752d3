"""Work off the GUI thread, with progress and a button to stop it."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtCore import QObject
from AnyQt.QtCore import pyqtSignal as Signal
from Orange.widgets.utils.concurrent import ConcurrentMixin, ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from ...core.threads import Progress
from .controls import button
from .markup import as_message


class Cancelled(Exception):
    pass


def progress_of(state: TaskState) -> Progress:
    def report(fraction: float) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        state.set_progress_value(int(100 * fraction))

    return report


class WorkingWidget(OWWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget whose results come from one task. It defines `refresh` and `clear_results`."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        stopped = Msg("Stopped before the end. Press Resume to go on.")
        check = Msg("{}")

    def __init__(self) -> None:
        OWWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.stop_button = button("Stop", self._stop_or_resume)  # for the subclass to place
        self.stop_button.setEnabled(False)

    def refresh(self) -> None:
        """Compute whatever is out of date."""
        raise NotImplementedError

    def clear_results(self) -> None:
        """Show and send nothing that belongs to an earlier input or setting."""
        raise NotImplementedError

    def cancel(self) -> None:
        super().cancel()
        self.clear_messages()
        self._show_button("Stop", False)

    def start(self, task: Callable[..., Any], *args: Any) -> None:
        super().start(task, *args)
        self._show_button("Stop", True)

    def on_done(self, result: Any) -> None:
        self._show_button("Stop", False)

    def on_exception(self, error: Exception) -> None:
        self._show_button("Stop", False)
        self.clear_results()
        if isinstance(error, MemoryError):
            self.Error.failed("There is not enough memory for these data.")
        elif isinstance(error, ValueError):
            self.Error.failed(as_message(str(error)))
        else:
            raise error

    def warn(self, lines: list[str]) -> None:
        self.Warning.check(as_message("\n".join(lines)), shown=bool(lines))

    def _stop_or_resume(self) -> None:
        if self.task is None:
            self.refresh()
            return
        self.cancel()
        self.clear_results()
        self.Warning.stopped()
        self._show_button("Resume", True)

    def _show_button(self, text: str, enabled: bool) -> None:
        self.stop_button.setText(text)
        self.stop_button.setEnabled(enabled)

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()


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
