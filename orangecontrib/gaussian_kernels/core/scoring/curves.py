"""A gene's curves, one a class, and their heights at given values."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..data.classes import Classes
from .areas import two_tallest
from .blocks import DenseBlock
from .widths import Width

# Past this many samples, neighbouring values are merged, so that size and cost stay bounded.
EXACT_CENTRES = 500
_MERGED_PER_WIDTH = 6
LOOKUPS_PER_WIDTH = 32
_NO_CURVE = -1e30  # as a log height
_PAIRS = 100_000  # of points and centres at a time


@dataclass(frozen=True, eq=False)
class Curves:
    """Centres ascend within each class, so nothing says which sample gave which."""

    width: float
    centres: np.ndarray  # class after class
    counts: np.ndarray  # training values at each centre
    lengths: np.ndarray  # centres of each class; only a signature lacks some
    merged: bool = False

    @cached_property
    def codes(self) -> np.ndarray:
        """Each centre's class."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def ends(self) -> tuple[float, float]:
        return (self.centres.min(), self.centres.max()) if len(self.centres) else (0.0, 0.0)

    @classmethod
    def none(cls, n_classes: int) -> "Curves":
        return cls(1.0, np.zeros(0), np.zeros(0, dtype=int), np.zeros(n_classes, dtype=int))

    def of_classes(self, codes: list[int]) -> "Curves":
        kept = np.isin(self.codes, codes)
        return Curves(
            self.width, self.centres[kept], self.counts[kept], self.lengths[codes], self.merged
        )

    def log_heights(self, values: np.ndarray, widening: float = 0.0) -> np.ndarray:
        """values x classes. `widening` is the SD of an unknown shift of the values."""
        if not self.lengths.all():
            heights, drawn = (
                np.full((len(values), len(self.lengths)), _NO_CURVE),
                np.flatnonzero(self.lengths),
            )
            if len(drawn):
                heights[:, drawn] = self.of_classes(drawn.tolist()).log_heights(values, widening)
            return heights
        width = np.hypot(self.width, widening)
        unit, origin = width * np.sqrt(2), self.centres[0]
        # Beyond the clip, float64 could no longer tell which centre is the nearest.
        points = np.clip((values - origin) / unit, -1e7, 1e7)
        centres = (self.centres - origin) / unit
        starts = np.cumsum(self.lengths) - self.lengths
        masses = self.counts / np.add.reduceat(self.counts, starts)[self.codes]
        result = np.empty((len(points), len(starts)))
        step = max(_PAIRS // len(centres), 1)
        for top in range(0, len(points), step):
            kernels = np.square(points[top : top + step, None] - centres)
            # Heights are taken relative to the nearest kernel, so the tallest never underflows.
            nearest = kernels.min(axis=1, keepdims=True)
            np.subtract(nearest, kernels, out=kernels)
            np.maximum(kernels, -700, out=kernels)  # exp is slow where it underflows
            np.exp(kernels, out=kernels)
            kernels *= masses
            sums = np.add.reduceat(kernels, starts, axis=1)
            result[top : top + step] = np.log(np.maximum(sums, 1e-300)) - nearest
        return result - np.log(width * np.sqrt(2 * np.pi))

    def read(self, values: np.ndarray, widening: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """Log heights at some points, and the point of each value. No value may be missing.

        Merged curves are read on a fine grid, so that many samples share few look-ups.
        """
        if not self.merged:
            return self.log_heights(values, widening), np.arange(len(values))
        step = self.width / LOOKUPS_PER_WIDTH
        steps = np.rint(values / step)
        if len(steps) and np.ptp(steps) < len(steps):  # quicker than sorting
            points, index = (
                np.arange(steps.min(), steps.max() + 1),
                (steps - steps.min()).astype(int),
            )
        else:
            points, index = np.unique_inverse(steps)
        return self.log_heights(points * step, widening), index

    def heights(self, values: np.ndarray) -> np.ndarray:
        table, index = self.read(values)
        return np.exp(table)[index]

    def outline(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A grid, the heights on it, and the second tallest: above that lies the scored area."""
        low, high = self.ends[0] - 4 * self.width, self.ends[1] + 4 * self.width
        grid = np.linspace(low, high, max(int((high - low) / self.width * 8), 200))
        heights = np.exp(self.log_heights(grid))
        return grid, heights, two_tallest(heights.T)[1]


def fit_curves(values: np.ndarray, classes: Classes, width: Width) -> list[Curves]:
    """Each column's curves; the rows of `values` are `classes.rows`."""
    columns = np.array(values.T, order="C")
    block = DenseBlock(columns.copy().T, classes, exact=True)
    widths = width.relative(block) * np.where(block.span > 0, block.span, 1)
    for span in classes.spans:
        columns[:, span].sort(axis=1)
    known = np.isfinite(columns)
    centres, lengths = columns[known], np.asarray(block.counts, dtype=int).T
    if merged := len(values) > EXACT_CENTRES:
        steps = (columns - block.low[:, None]) * (_MERGED_PER_WIDTH / widths[:, None])
        centres, counts, lengths = _merged(centres, np.floor(steps[known] + 0.5), lengths)
    else:
        counts = np.broadcast_to(1, len(centres))  # which takes no memory
    ends = pairwise([0, *lengths.sum(axis=1).cumsum().tolist()])
    return [
        Curves(h, centres[start:stop], counts[start:stop], length, merged)
        for h, (start, stop), length in zip(widths.tolist(), ends, lengths, strict=True)
    ]


def _merged(values: np.ndarray, steps: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each run of one step within a curve becomes its mean and count. Then the curves' lengths."""
    edges = np.r_[0, lengths.cumsum()]
    begins = np.ones(len(values) + 1, dtype=bool)
    begins[1:-1] = steps[1:] != steps[:-1]
    begins[edges] = True
    starts = np.flatnonzero(begins)
    counts = np.diff(starts)
    lengths = np.diff(np.searchsorted(starts, edges)).reshape(lengths.shape)
    return np.add.reduceat(values, starts[:-1]) / counts, counts, lengths
