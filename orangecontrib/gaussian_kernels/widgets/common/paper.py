"""The style that all figures share, and writing them."""

import io
import textwrap
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...core.predictors.storage import write
from ...text.about import SOFTWARE
from ...text.phrases import abridged

type Draw = Callable[[], Figure]

WIDTH = 7.1  # inches: two columns of a journal
FORMATS = ("pdf", "svg", "png")
_CHARACTERS_ACROSS, _LONGEST_NAME, _LINE = 106, 100, 0.16
# For names in scripts that matplotlib's own font lacks.
_OTHER_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Arial Unicode MS", "Hiragino Sans", "WenQuanYi Zen Hei"),
)
_lock = threading.Lock()  # matplotlib's style is global


@cache
def style() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _OTHER_FONTS if name in installed)],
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
    content = io.BytesIO()
    with _lock, mpl.rc_context(style()):
        draw().savefig(content, format=kind, dpi=dots_per_inch, metadata={"Creator": SOFTWARE})
    write(path, content.getvalue())


def sheet(height: float, labels: Sequence[Any] = (), colors: Sequence[str] = ()) -> Figure:
    """With every class in a legend above a drawing area of this height."""
    names = [textwrap.fill(abridged(label, _LONGEST_NAME), 50) for label in labels]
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
