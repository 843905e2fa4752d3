"""Genes' curves, side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core import Predictor
from ...text.phrases import abridged, brief
from ..common.colors import PINK
from ..common.drawings import Drawing, Sheet, drawing_of
from .paper import sheet

MOST_GENES = 32
_ACROSS, _ROW_HEIGHT, _MOST_TICKS = 4, 1.15, 200


def draw_curves(axes: Axes, drawing: Drawing, colors: Sequence[str]) -> None:
    grid, heights, second = drawing.outline(len(colors))
    scored, ticks = drawing.scored, drawing.ticks
    own = np.maximum(heights[:, scored], second)
    axes.fill_between(grid, second, own, color=colors[scored], alpha=0.35, linewidth=0)
    lane = heights.max() * min(0.05, 0.25 / len(colors))
    for code in sorted(range(len(colors)), key=lambda code: code in (scored, *drawing.named)):
        if drawing.classes is None or code in drawing.classes:
            width = 1.3 if code in (scored, *drawing.named) else 0.7
            axes.plot(grid, heights[:, code], color=colors[code], linewidth=width)
        values = ticks.values[ticks.codes == code]
        values = values[:: len(values) // _MOST_TICKS + 1]
        axes.vlines(values, -lane * (code + 0.5), -lane * (code + 1.4), colors[code], linewidth=0.5)
    axes.vlines(ticks.values[ticks.codes < 0], 0, 0.15 * heights.max(), PINK, linewidth=0.6)
    if np.isfinite(drawing.line):
        axes.axvline(drawing.line, color="black", linestyle="--", linewidth=1.1)
    if drawing.span:
        axes.set_xlim(*drawing.span)
    axes.locator_params(nbins=4)
    axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= heights.max()])
    axes.set_title(drawing.title)


def curves_figure(shown: Sheet) -> Figure:
    if not (count := len(shown.drawings)):
        raise ValueError(shown.note)
    longest = max(len(line) for one in shown.drawings for line in one.title.splitlines())
    across = min(count, _ACROSS if longest <= 24 else 3 if longest <= 32 else 2)
    down = -(-count // across)
    figure = sheet(down * (3.0 if count == 1 else _ROW_HEIGHT) + 0.5, shown.labels, shown.colors)
    for place, drawing in enumerate(shown.drawings):
        draw_curves(figure.add_subplot(down, across, place + 1), drawing, shown.colors)
    figure.supxlabel("\n".join(filter(None, [shown.units, shown.note])))
    figure.supylabel("Density")
    return figure


def panel_figure(predictors: Sequence[Predictor]) -> Figure:
    """For predictors of one training: all genes, or the first of each."""
    each = max(MOST_GENES // len(predictors), 1)
    labels = brief(predictors[0].training.labels, 20)
    drawings = [
        replace(drawing_of(p, gene), title=f"{abridged(one.name, 24)}\nfor {labels[p.code]}")
        for p in predictors
        for gene, one in enumerate(p.genes[:each])
    ]
    total = sum(len(predictor.genes) for predictor in predictors)
    note = f"The first genes of each class: {len(drawings)} of {total:,}"
    return curves_figure(
        Sheet.of(predictors[0].training, drawings, note if len(drawings) < total else "")
    )
