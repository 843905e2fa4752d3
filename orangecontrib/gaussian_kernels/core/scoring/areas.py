"""Curves on a grid, and the areas between them."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from .blocks import Block

PATTERNS = ("high", "low", "middle", "split")
HIGH, LOW, MIDDLE, SPLIT = range(4)

# Grid points per width. A class whose SD is under NARROW widths meets others steeply: FINE.
COARSE, FINE, NARROW = 3, 6, 1.3
# Where nearly all of every class lies on one value, as counts do on 0, errors are as small as the
# rest. Up to these shares off the pile, 1, 2 and COARSE points keep them under 0.002.
_OFF_THE_PILE = (0.03, 0.08, 0.25)
_RESOLUTIONS = np.array([1, 2, COARSE, FINE])
TAIL = 3.4  # widths of grid beyond the outermost values
# Binning widens a kernel by 1/6 of a squared step on average, and by exactly that at this
# fraction of a step. The lowest value goes there, since zeros pile up on it.
SHIFT = 0.5 - (1 / 12) ** 0.5
# Genes are grouped by grid length, so that a long-tailed gene does not slow its neighbours.
LENGTHS = np.array([16, 24, 32, 48, 72, 112, 160, 224, 304, 432, 608])
_STRIP = 32  # grid points smoothed at a time, on long grids
_FEW, _SHORT = 16, 2_000  # curves, and points of each
_REACH = 4  # widths; a kernel has 0.006% of its mass beyond
# Smoothed at a time; smaller pieces keep the threads waiting for each other.
_GRID_VALUES = 1_200_000


def curves_on_grids(
    block: Block, widths: np.ndarray, narrow: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Groups of genes with their curves (classes x genes x points), each summing to 1."""
    per_width = np.full(len(widths), COARSE)
    if narrow.any():
        rest = 1 - (block.lowest(narrow) / np.maximum(block.counts[:, narrow], 1)).min(axis=0)
        per_width[narrow] = _RESOLUTIONS[np.searchsorted(_OFF_THE_PILE, rest)]
    scale = per_width / widths
    length = np.searchsorted(LENGTHS, scale + SHIFT + 1.01)
    # A rare length is not worth a group of its own.
    for rare in range(len(LENGTHS) - 1):
        if 0 < np.count_nonzero(length == rare) < 24 and (length > rare).any():
            length[length == rare] = length[length > rare].min()
    group = (FINE + 1) * length + per_width
    order = np.argsort(group, kind="stable")
    stops = np.cumsum(LENGTHS[length[order]])
    start = np.empty_like(stops)
    start[order] = stops - LENGTHS[length[order]]
    bins = block.histogram(scale, SHIFT, start, int(stops[-1])).astype(np.float32, copy=False)
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        kernel = _kernel(int(LENGTHS[length[members[0]]]), int(per_width[members[0]]))
        reach = _REACH * int(per_width[members[0]])
        step = max(_GRID_VALUES // (len(bins) * kernel.shape[1]), 1)
        for at in range(0, len(members), step):
            genes = members[at : at + step]
            part = bins[:, start[genes[0]] : start[genes[-1]] + len(kernel)]
            yield genes, _smooth(part.reshape(len(bins), len(genes), -1), kernel, reach)


def _smooth(bins: np.ndarray, kernel: np.ndarray, reach: int) -> np.ndarray:
    """bins @ kernel. On a long grid the kernel is a narrow band, and the rest is skipped."""
    length, points = kernel.shape
    if points < 3 * _STRIP:
        return bins @ kernel
    rows = bins.reshape(-1, length)
    curves = np.empty((len(rows), points), np.float32)
    tail = (points - length) // 2
    for left in range(0, points, _STRIP):
        strip = slice(left, left + _STRIP)
        near = slice(max(left - tail - reach, 0), strip.stop - tail + reach)
        np.matmul(rows[:, near], kernel[near, strip], out=curves[:, strip])
    return curves.reshape(*bins.shape[:2], points)


@cache
def _kernel(length: int, per_width: int) -> np.ndarray:
    tail = round(TAIL * per_width)
    steps = np.arange(-tail, length + tail) - np.arange(length)[:, None]
    variance = per_width**2 - 1 / 6
    kernel = np.exp(-0.5 * steps**2 / variance) / np.sqrt(2 * np.pi * variance)
    # Denormal numbers would slow the product down manyfold.
    return np.where(kernel > 1e-12, kernel, 0).astype(np.float32)


def two_tallest(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tallest and the second tallest of heights stacked along the first axis."""
    if len(curves) > _FEW and curves[0].size < _SHORT:  # a loop would spend its time between steps
        top = curves.max(axis=0)
        lower = curves < top
        second = np.where(lower, curves, -np.inf).max(axis=0)
        return top, np.where(lower.sum(axis=0) < len(curves) - 1, top, second)
    top, second = np.maximum(curves[0], curves[1]), np.minimum(curves[0], curves[1])
    lesser = np.empty_like(top)
    for curve in curves[2:]:
        np.maximum(second, np.minimum(top, curve, out=lesser), out=second)
        np.maximum(top, curve, out=top)
    return top, second


def own_areas(curves: np.ndarray) -> np.ndarray:
    """classes x genes: the area of each curve above all others. Overwrites `curves`."""
    _, second = two_tallest(curves)
    np.maximum(curves, second, out=curves)
    curves -= second
    return curves @ np.ones(curves.shape[2], curves.dtype)


def describe(curves: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's pattern and rival, classes x genes."""
    n_classes, n_genes, n_points = curves.shape
    x = np.linspace(-1, 1, n_points, dtype=curves.dtype)
    powers = np.stack([np.ones_like(x), x, x * x], axis=1)

    top, second = two_tallest(curves)
    own_centre, own_spread = _moments((np.maximum(curves, second) - second) @ powers)
    other_centre, other_spread = _moments((top - curves) @ powers)
    offset = own_centre - other_centre
    nested = np.abs(offset) < 0.75 * np.maximum(own_spread, other_spread)
    highest, lowest = means == means.max(axis=0), means == means.min(axis=0)
    pattern = np.select(
        [nested & (own_spread > other_spread), nested, highest & (offset > 0), lowest],
        [SPLIT, MIDDLE, HIGH, LOW],
        np.where(highest, HIGH, MIDDLE),
    )

    overlap = np.full((n_classes, n_classes, n_genes), -np.inf)
    for code in range(n_classes - 1):
        shared = np.minimum(curves[code], curves[code + 1 :]) @ powers[:, 0].copy()
        # Among classes that do not overlap at all, the nearest is the rival.
        shared = shared - 1e-7 * np.abs(means[code] - means[code + 1 :])
        overlap[code, code + 1 :] = overlap[code + 1 :, code] = shared
    return pattern, overlap.argmax(axis=1)


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mass = np.maximum(sums[..., 0], 1e-12)
    centre = sums[..., 1] / mass
    return centre, np.sqrt(np.maximum(sums[..., 2] / mass - centre**2, 0))
