"""A widget that works off the GUI thread, with a button to stop it."""

from collections.abc import Callable, Mapping
from typing import Any

from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin
from Orange.widgets.widget import Msg, OWWidget
from orangecanvas.scheme.signalmanager import SignalManager

from ...text.phrases import listed
from .controls import button
from .markup import as_message
from .saving import SavingWidget


class WorkingWidget(SavingWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """A widget whose results come from one task. It defines `refresh` and `clear_results`."""

    class Error(SavingWidget.Error):
        unusable_input = Msg("There is no result. {}")
        out_of_memory = Msg("There is not enough memory for these data.")

    class Warning(OWWidget.Warning):
        stopped = Msg("Stopped before the end. Press Resume to go on.")

    def __init__(self) -> None:
        SavingWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.stop_button = button("Stop", self._stop_or_resume)  # for the subclass to place
        self._show_button("Stop", False)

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
        if isinstance(error, MemoryError):
            self.Error.out_of_memory()
            self.explain(str(self.Error.out_of_memory))
        elif isinstance(error, ValueError):
            self.Error.unusable_input(as_message(str(error)))
            self.explain(str(error))
        else:
            raise error

    def warn(self, found: Mapping[str, object]) -> None:
        """For each warning by name, what it is about; an empty one is taken down."""
        for name, about in found.items():
            text = listed(about, 12) if isinstance(about, list | tuple) else str(about)
            getattr(self.Warning, name)(as_message(text), shown=bool(about))

    def warnings(self) -> list[str]:
        return [str(message) for message in self.Warning.active]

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
        if self.stop_button.parent() or not enabled:  # without a parent it would be a window
            self.stop_button.setVisible(enabled)

    def linked_outputs(self) -> set[str]:
        """The names of those that some widget on the canvas takes."""
        manager = self.signalManager
        if not isinstance(manager, SignalManager) or (scheme := manager.workflow()) is None:
            return set()
        links = (
            scheme.find_links(source_node=scheme.node_for_widget(self))
            if scheme.node_for_widget(self)
            else ()
        )
        return {link.source_channel.name for link in links if link.enabled}

    def onDeleteWidget(self) -> None:
        self.shutdown()
        super().onDeleteWidget()
