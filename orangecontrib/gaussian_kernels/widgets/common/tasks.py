"""A widget that works off the GUI thread, with a button to stop it."""

from collections.abc import Callable
from typing import Any

from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin
from Orange.widgets.widget import Msg, OWWidget

from .controls import button
from .markup import as_message
from .saving import SavingWidget


class WorkingWidget(SavingWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget whose results come from one task. It defines `refresh` and `clear_results`."""

    class Error(SavingWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        stopped = Msg("Stopped before the end. Press Resume to go on.")
        check = Msg("{}")

    def __init__(self) -> None:
        SavingWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.stop_button = button("Stop", self._stop_or_resume)  # for the subclass to place
        self.stop_button.setEnabled(False)

    def refresh(self) -> None:
        """Compute whatever is out of date."""
        raise NotImplementedError

    def clear_results(self) -> None:
        """Show and send nothing that belongs to an earlier input or setting."""
        raise NotImplementedError

    def explain(self, problem: str) -> None:
        """Say in the window why it is empty, since the status bar cuts the text short."""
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
        if not isinstance(error, ValueError | MemoryError):
            raise error
        text = str(error) if isinstance(error, ValueError) else "There is not enough memory."
        self.Error.failed(as_message(text))
        self.explain(text)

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
