"""A gene's curves, one a class, and their heights at given values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .areas import two_tallest

# Past this many different values, neighbours are merged, so that size and cost stay bounded.
EXACT_CENTRES = 500
_MERGED_PER_WIDTH = 6
_LOOKUPS_PER_WIDTH = 32
_PAIRS = 100_000  # of points and centres at a time


@dataclass(frozen=True, eq=False)
class Curves:
    width: float
    centres: np.ndarray  # ascending
    counts: np.ndarray  # centres x classes: training values at each centre
    merged: bool = False

    @classmethod
    def fit(cls, values: np.ndarray, codes: np.ndarray, n_classes: int, width: float) -> "Curves":
        known = np.isfinite(values)
        values, codes = values[known], codes[known]
        centres, index = np.unique(values, return_inverse=True)
        merged = len(centres) > EXACT_CENTRES
        if merged:
            steps = np.rint((centres - centres[0]) * (_MERGED_PER_WIDTH / width))
            index = np.unique(steps, return_inverse=True)[1][index]
            centres = rounded(np.bincount(index, values) / np.bincount(index), width / 1000)
        counts = np.bincount(index * n_classes + codes, minlength=len(centres) * n_classes)
        return cls(float(width), centres, counts.reshape(-1, n_classes), merged)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    def snap(self, values: np.ndarray) -> np.ndarray:
        """Merged curves are read on a fine grid, so that many samples share few look-ups."""
        if not self.merged:
            return values
        step = self.width / _LOOKUPS_PER_WIDTH
        return np.rint(values / step) * step

    def log_heights(self, values: np.ndarray, leave_out: np.ndarray | None = None) -> np.ndarray:
        """values x classes. `leave_out` gives the classes of training values to count out."""
        own = None if leave_out is None else leave_out[None]
        width = np.array([self.width])
        return log_heights(values[None], self.centres[None], self.counts[None], width, own)[0]

    def heights(self, values: np.ndarray) -> np.ndarray:
        return np.exp(self.log_heights(self.snap(values)))

    def outline(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A grid, the heights on it, and the second tallest: above that lies the scored area."""
        low, high = self.centres[0] - 4 * self.width, self.centres[-1] + 4 * self.width
        grid = np.linspace(low, high, max(int((high - low) / self.width * 8), 200))
        heights = np.exp(self.log_heights(grid))
        return grid, heights, two_tallest(heights.T)[1]


def log_heights(
    points: np.ndarray,
    centres: np.ndarray,
    counts: np.ndarray,
    widths: np.ndarray,
    leave_out: np.ndarray | None = None,
) -> np.ndarray:
    """genes x points x classes, from genes x points, genes x centres and their counts."""
    n_genes, n_points = points.shape
    result = np.empty((n_genes, n_points, counts.shape[2]))
    unit = widths[:, None] * np.sqrt(2)
    # Beyond the clip, float64 could no longer tell which centre is the nearest.
    points = np.clip((points - centres[:, :1]) / unit, -1e7, 1e7)
    centres = (centres - centres[:, :1]) / unit
    counts = counts.astype(float)
    sizes = counts.sum(axis=1, keepdims=True)
    point_step = max(_PAIRS // centres.shape[1], 1)
    gene_step = max(point_step // max(n_points, 1), 1)
    for gene in range(0, n_genes, gene_step):
        genes = slice(gene, gene + gene_step)
        for point in range(0, n_points, point_step):
            part = (genes, slice(point, point + point_step))
            kernels = points[part][:, :, None] - centres[genes, None, :]
            np.square(kernels, out=kernels)
            # Heights are taken relative to the nearest kernel, so the tallest never underflows.
            # For a training value, that is its own.
            nearest = kernels.min(axis=2, keepdims=True) if leave_out is None else 0
            np.subtract(nearest, kernels, out=kernels)
            np.maximum(kernels, -700, out=kernels)  # exp is slow where it underflows
            sums, n = np.exp(kernels, out=kernels) @ counts[genes], sizes[genes]
            if leave_out is not None:
                own = leave_out[part][:, :, None] == np.arange(counts.shape[2])
                sums, n = np.maximum(sums - own, 1e-12), n - own
            result[part] = np.log(np.maximum(sums / np.maximum(n, 1), 1e-300)) - nearest
    return result - np.log(widths * np.sqrt(2 * np.pi))[:, None, None]


def rounded(values: np.ndarray, precision: float | np.ndarray) -> np.ndarray:
    """Rounded to whole decimals at least as fine as `precision`, to be short in a file."""
    factor = 10.0 ** np.clip(np.ceil(-np.log10(np.maximum(precision, 1e-300))), 0, 22)
    return np.rint(values * factor) / factor
