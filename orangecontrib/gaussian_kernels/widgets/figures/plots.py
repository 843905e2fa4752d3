"""The widgets' other plots, for print."""

import numpy as np
from matplotlib.figure import Figure
from Orange.data import Table

from ...core import Prediction
from ...core.calling.explanation import INSIDE, ClassMap
from ...core.validation.panel_size import SIZES, PanelSizes
from ...files.spread import Spread
from ...tables.reading import class_colors
from ...text.phrases import abridged, brief, wrapped
from ..common.colors import BLUE, GREY, filled
from ..prediction.calls import Calls
from ..prediction.class_plot import ENDS
from ..validation.figures import Validated
from ..validation.figures import shown as with_interval
from ..validation.view import AXES
from .paper import sheet

_MOST_GROUPS = 60


def error_figure(found: PanelSizes, sent: int) -> Figure:
    figure = sheet(3.6)
    axes, (error, spread) = figure.subplots(), 100 * found.curve
    axes.fill_between(SIZES, (error - spread).clip(0), error + spread, color=BLUE, alpha=0.2, lw=0)
    axes.plot(SIZES, error, "o-", color=BLUE, label="Cross-validated, ± 1 standard error")
    axes.plot(SIZES, 100 * found.shuffled, "--", color=GREY, label="Shuffled labels")
    axes.axvline(SIZES[sent], color="black", linewidth=0.8, label="Chosen size")
    axes.set(xscale="log", xlabel="Genes per class", ylabel="Balanced error (%)", ylim=(0, None))
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.minorticks_off()
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def map_figure(result: Prediction, shown: ClassMap) -> Figure:
    training = result.findings[0].training
    colors, count = filled(training.colors), len(shown.codes)
    height = 5.5 if shown.others is None else min(1.5 + 0.35 * count, 1.5 + max(0.12 * count, 7))
    figure = sheet(height, training.labels, colors)
    axes, (x, y) = figure.subplots(), shown.points.T
    for corners, color in shown.with_colors(colors, GREY):
        axes.fill(*corners.T, color=color, alpha=0.3, linewidth=0)
    inks = np.array([*colors, "none"])[shown.calls].tolist()
    axes.scatter(x, y, s=22, c=inks, edgecolors="black", linewidths=0.5, zorder=3)
    if shown.others is None:
        axes.set(aspect="equal", xlabel="Discriminant 1 (arbitrary units)")
        axes.set_ylabel("Discriminant 2 (arbitrary units)")
    else:
        axes.set_yticks(
            -np.arange(count), brief([training.labels[code] for code in shown.codes], 28)
        )
        axes.set(xlabel=f"Position (0: {ENDS[0]}, 1: {ENDS[1]})", ylabel="Leading class")
    figure.supxlabel(
        f"Shaded: where {INSIDE:.0%} of a class are expected. Dots: new samples, hollow "
        "without a call."
    )
    return figure


def validation_figure(found: Validated) -> Figure:
    figure, color = sheet(3.8), found.tested.colors[found.code]
    roc, calibration = figure.subplots(1, 2)
    for axes, (across, up) in zip((roc, calibration), AXES.values(), strict=True):
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.8)
        axes.set(xlabel=across, ylabel=up, aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for (name, curve), ink in zip(found.curves.items(), (color, "black"), strict=False):
        roc.plot(*curve, color=ink, label=abridged(name, 30))
    roc.legend(loc="lower right")
    roc.set_title(f"AUC {with_interval(found.tested.auc(found.code), area=True)}")
    stated, share, low, high = found.tested.diagnostics.calibration(found.code)
    calibration.errorbar(
        stated, share, [(share - low).clip(0), (high - share).clip(0)], fmt="o-", color=color
    )
    calibration.set_title("Calibration, with 95% intervals")
    figure.suptitle("\n".join(wrapped(f"{found.label} against the other classes", 100, 2)))
    return figure


def composition_figure(calls: Calls) -> Figure:
    """Of the largest groups, if there are too many."""
    assert calls.groups
    groups = np.sort(np.argsort(-calls.groups.size, kind="stable")[:_MOST_GROUPS])
    colors = [*(calls.colors[label] for label in calls.classes), GREY]
    figure = sheet(1 + 0.17 * len(groups), [*calls.classes, "no call"], colors)
    axes, shares = figure.subplots(), 100 * calls.groups.composition[groups]
    for share, end, color in zip(shares.T, shares.cumsum(axis=1).T, colors, strict=True):
        axes.barh(-np.arange(len(groups)), share, left=end - share, color=color)
    axes.set_yticks(-np.arange(len(groups)), brief(calls.groups.names[groups], 28))
    some = f" (the {len(groups)} largest groups)" if len(groups) < len(calls.groups.names) else ""
    axes.set(xlabel=f"Samples, %{some}", xlim=(0, 100))
    return figure


def spread_figure(data: Table, spread: Spread, units: str) -> Figure:
    variable = data.domain.class_var
    colors = class_colors(variable) if variable else {}
    codes = data.Y[spread.rows] if variable else np.full(len(spread.rows), np.nan)
    order = np.argsort(codes, kind="stable")
    inks = np.array([*colors.values(), GREY])[np.nan_to_num(codes[order], nan=-1).astype(int)]
    figure = sheet(3.0, list(colors), list(colors.values()))
    axes, places = figure.subplots(), np.arange(len(order))
    lowest, low, median, high, highest = spread.quantiles[order].T
    axes.vlines(places, lowest, highest, inks, linewidth=0.6)
    axes.bar(places, high - low, 0.7, low, color=inks)
    axes.hlines(median, places - 0.35, places + 0.35, "black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.set(xticks=[], xlabel="Samples: median, middle half and middle 90% of values")
    axes.set_ylabel(f"{units}, without zeros" if spread.without_zeros else units)
    return figure
