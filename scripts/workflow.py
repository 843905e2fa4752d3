"""Run an Orange workflow without its canvas. Run as a module, it prints the example's calls."""

import os
import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, BinaryIO

EXAMPLES = files("orangecontrib.gaussian_kernels.tutorials")
TUMOURS = EXAMPLES / "710-predict-tumour-types.ows"
STUDIES = EXAMPLES / "730-several-studies.ows"
BENCH = EXAMPLES / "740-bench-and-patient.ows"
MARKERS = EXAMPLES / "750-call-from-markers.ows"
COMPARISON = EXAMPLES / "720-compare-and-validate.ows"


@cache
def orange() -> tuple[Any, Any, Any]:
    """The application, its configuration and its widgets."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from AnyQt.QtCore import QCoreApplication, Qt
    from AnyQt.QtWidgets import QApplication
    from Orange.canvas.config import Config
    from orangecanvas import config
    from orangecanvas.registry import WidgetRegistry

    QCoreApplication.setAttribute(Qt.AA_ShareOpenGLContexts)
    application = QApplication.instance() or QApplication(["orange"])
    settings, registry = Config(), WidgetRegistry()
    config.set_default(settings)
    config.init()
    settings.widget_discovery(registry).run(settings.widgets_entry_points())
    return application, settings, registry


def spin(until: Callable[[], bool], seconds: float = 120) -> None:
    from AnyQt.QtWidgets import QApplication

    deadline = time.monotonic() + seconds
    QApplication.processEvents()
    while not until():
        if time.monotonic() > deadline:
            raise TimeoutError("The workflow did not finish.")
        time.sleep(0.002)
        QApplication.processEvents()


class Workflow:
    def __init__(self, file: BinaryIO) -> None:
        _, settings, registry = orange()
        self.scheme = settings.workflow_constructor()
        self.scheme.signal_manager.pause()
        self.scheme.load_from(file, registry=registry)
        self.widgets = {node.title: self.scheme.widget_for_node(node) for node in self.scheme.nodes}
        self.scheme.signal_manager.resume()
        self.finish()

    def finish(self) -> None:
        signals = self.scheme.signal_manager
        states = (signals.is_active, signals.is_invalidated, signals.is_blocking)
        spin(
            lambda: (
                not (
                    signals.has_pending()
                    or any(state(n) for n in self.scheme.nodes for state in states)
                )
            )
        )

    def errors(self) -> list[str]:
        messages = (message for node in self.scheme.nodes for message in node.state_messages())
        return [m.contents for m in messages if m.contents and m.severity >= m.Error]

    def close(self) -> None:
        from AnyQt.QtCore import QCoreApplication, QEvent

        self.scheme.clear()
        QCoreApplication.sendEvent(self.scheme, QEvent(QEvent.Close))


def main() -> None:
    with TUMOURS.open("rb") as file:
        workflow = Workflow(file)
    from orangecontrib.gaussian_kernels.widgets.prediction.wording import headline

    prediction = workflow.widgets["Prediction"]
    model = prediction.grid.model()
    columns = model.columns
    rows = [[c.title for c in columns], *([c.text(item) for c in columns] for item in model.items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)))
    print("", *headline(prediction.calls), sep="\n")
    workflow.close()


if __name__ == "__main__":
    main()
