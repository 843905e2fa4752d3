"""Ask where a file should go, and write it off the GUI thread."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QCursor
from AnyQt.QtWidgets import QFileDialog, QMenu, QMessageBox, QProgressDialog
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.widget import Msg, OWWidget

from .grid import Grid
from .markup import as_message
from .side_task import SideTask, progress_of

PREDICTOR_FILES = {"json": "Predictors"}
_FIGURE_FILES = {"pdf": "PDF", "svg": "SVG", "png": "PNG"}

type Jobs = Mapping[Path, Callable[[Path], None]]
type Draw = Callable[[], Any]  # gives a matplotlib figure


def _printing() -> ModuleType:
    """It loads matplotlib, which would hold up Orange's start."""
    return import_module("..figures.drawing", __package__)


def drawn(figure: str, *arguments: Any) -> Draw:
    """`figure` names a function in `figures.drawing`."""
    return lambda: getattr(_printing(), figure)(*arguments)


def _save(draw: Draw, path: Path) -> None:
    _printing().save(draw, path)


def _write(jobs: Jobs, state: TaskState) -> tuple[str, str] | None:
    """The first failure's file and cause."""
    for number, (path, write) in enumerate(jobs.items()):
        progress_of(state)(number / len(jobs))
        state.set_partial_result(number)
        try:
            write(path)
        except PermissionError:
            return (
                path.name,
                "It is read-only or open in another program. Close it, or choose another name.",
            )
        except (OSError, ValueError) as error:
            return path.name, getattr(error, "strerror", None) or str(error)
    return None


class SavingWidget(OWWidget, openclass=True):  # type: ignore[call-arg]
    """Save Image gives the widget's `figures` for print, and Copy a list's rows as text."""

    class Error(OWWidget.Error):
        not_saved = Msg("{} was not saved. {}")

    def __init__(self) -> None:
        super().__init__()
        self.last_folder = ""
        self._waiting: QProgressDialog | None = None
        self.saver = SideTask(self)
        self.saver.advanced.connect(lambda done: self._waiting and self._waiting.setValue(done))
        self.saver.done.connect(self._on_saved)

    def setVisible(self, visible: bool) -> None:
        """Qt would open the window on no more than two thirds of a laptop's screen."""
        if visible and not self.testAttribute(Qt.WA_Resized):
            self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.93))
        super().setVisible(visible)

    def figures(self) -> dict[str, Draw]:
        return {}

    def save_graph(self) -> None:
        figures = self.figures()
        title = next(iter(figures), None)
        if len(figures) > 1:
            menu = QMenu(self)
            titles = {menu.addAction(f"{title}…".replace("&", "&&")): title for title in figures}
            title = titles.get(menu.exec(QCursor.pos()))
        if title and (path := self.ask_path(f"Save {title}", title.lower(), _FIGURE_FILES)):
            self.save_figures({path: figures[title]})

    def save_figures(self, figures: Mapping[Path, Draw]) -> None:
        self.write_files({p: partial(_save, draw) for p, draw in figures.items()})

    def report_figure(self, draw: Draw) -> None:
        picture = b64encode(_printing().rendered(draw, "png", 110)).decode()
        self.report_raw(f"<img src='data:image/png;base64,{picture}'/>")

    def copy_to_clipboard(self) -> None:
        if isinstance(grid := self.focusWidget(), Grid):
            grid.copy()
        else:
            super().copy_to_clipboard()

    def start_folder(self) -> str:
        workflow = self.workflowEnv().get("basedir")
        is_example = workflow and Path(workflow).is_relative_to(Path(__file__).parents[2])
        return self.last_folder or (workflow if workflow and not is_example else str(Path.home()))

    def ask_path(self, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
        """`kinds` names the formats by their endings."""
        filters = {f"{text} (*.{kind})": kind for kind, text in kinds.items()}
        start = Path(self.start_folder(), file_name(name) + f".{next(iter(kinds))}")
        text, chosen = QFileDialog.getSaveFileName(self, title, str(start), ";;".join(filters))
        if not text:
            return None
        path = Path(text)
        self.last_folder = str(path.parent)
        if path.suffix.lower()[1:] in kinds:
            return path
        # The dialog asked about overwriting only the name as typed.
        path = Path(f"{text}.{filters.get(chosen, next(iter(kinds)))}")
        question = f"A file of that name, ending in {path.suffix}, exists. Replace it?"
        replace = (
            not path.exists() or QMessageBox.question(self, title, question) == QMessageBox.Yes
        )
        return path if replace else None

    def write_files(self, jobs: Jobs) -> None:
        self.Error.not_saved.clear()
        self._waiting = QProgressDialog(
            "Saving…", "Stop", 0, len(jobs) if len(jobs) > 1 else 0, self
        )
        self._waiting.setWindowModality(Qt.WindowModal)
        self._waiting.canceled.connect(self.saver.cancel)
        self._waiting.show()
        self.saver.start(_write, jobs)

    def _on_saved(self, failure: tuple[str, str] | None) -> None:
        if self._waiting:
            self._waiting.reset()
            self._waiting.deleteLater()
            self._waiting = None
        if failure:
            self.Error.not_saved(*map(as_message, failure))

    def onDeleteWidget(self) -> None:
        self.saver.shutdown()
        super().onDeleteWidget()


def file_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text).strip("-.")[:80] or "sample"


def free_paths(folder: Path, names: Iterable[str], ending: str) -> list[Path]:
    """Some file systems ignore case."""
    taken, paths = {path.name.casefold() for path in folder.glob("*")}, []
    for stem in map(file_name, names):
        tried = (f"{stem} ({n}).{ending}" if n > 1 else f"{stem}.{ending}" for n in count(1))
        paths.append(folder / next(name for name in tried if name.casefold() not in taken))
        taken.add(paths[-1].name.casefold())
    return paths
