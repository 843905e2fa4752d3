"""The style that all figures share, and writing them."""

import io
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.patches import Patch
from matplotlib.text import Text

from ...core.predictors.storage import write
from ...text.about import SOFTWARE
from ...text.phrases import abridged, wrapped

type Draw = Callable[[], Figure]

WIDTH = 7.1  # inches: two columns of a journal
FORMATS = ("pdf", "svg", "png")
_CHARACTERS_ACROSS, _LONGEST_NAME, _LINE = 106, 100, 0.16
_lock = threading.Lock()  # matplotlib's style is global


def style() -> dict[Any, Any]:
    return {
        "font.family": ["DejaVu Sans"],
        "font.size": 7.5,
        "axes.titlesize": 8,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.labelsize": 8,
        "figure.titlesize": 8,
        "legend.frameon": False,
        "text.parse_math": False,  # users' text stays text
        "pdf.fonttype": 42,  # and can be edited
        "svg.fonttype": "none",
    }


def save(draw: Draw, path: Path, dots_per_inch: int = 300) -> None:
    kind = path.suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise ValueError("The file's name must end in .pdf, .svg or .png.")
    write(path, rendered(draw, kind, dots_per_inch))


def rendered(draw: Draw, kind: str, dots_per_inch: int) -> bytes:
    content = io.BytesIO()
    with _lock, mpl.rc_context(style()):
        with_fonts(draw()).savefig(
            content, format=kind, dpi=dots_per_inch, metadata={"Creator": SOFTWARE}
        )
    return content.getvalue()


def with_fonts(figure: Figure) -> Figure:
    """Letters that matplotlib's own font lacks are taken from any installed one that has them."""
    for text in figure.findobj(Text):
        if others := {
            _font_with(ord(letter)) for letter in text.get_text() if not letter.isascii()
        } - {""}:
            text.set_fontfamily(["DejaVu Sans", *sorted(others)])
    return figure


@cache
def _font_with(letter: int) -> str:
    if font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_char_index(letter):
        return ""
    for path in _system_fonts():
        with suppress(OSError, RuntimeError):  # a font that cannot be read
            if (font := FT2Font(path)).get_char_index(letter) and font.scalable:
                font_manager.fontManager.addfont(path)
                return str(font.family_name)
    return ""


@cache
def _system_fonts() -> list[str]:
    return sorted(font_manager.findSystemFonts())


def sheet(height: float, labels: Sequence[Any] = (), colors: Sequence[str] = ()) -> Figure:
    """With every class in a legend above a drawing area of this height."""
    names = ["\n".join(wrapped(abridged(label, _LONGEST_NAME), 50)) for label in labels]
    widest = max((len(line) for name in names for line in name.splitlines()), default=1)
    across = min(max(_CHARACTERS_ACROSS // (widest + 7), 1), len(names) or 1)
    lines = -(-sum(name.count("\n") + 1 for name in names) // across)
    figure = Figure((WIDTH, height + _LINE * lines), layout="constrained")
    if names:
        keys = [Patch(color=color) for color in colors]
        figure.legend(keys, list(map(as_label, names)), loc="outside upper center", ncols=across)
    return figure


def as_label(name: str) -> str:
    """A legend passes over what starts with an underscore."""
    return f" {name}" if name.startswith("_") else name
