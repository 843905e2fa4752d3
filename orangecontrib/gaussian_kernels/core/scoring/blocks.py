"""A few genes' values at a time, each gene mapped onto 0..1 so that float32 serves any units."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from ..data.classes import Classes
from ..data.expression import ClassBand

# Above this many samples, sums of equal float32 values drift.
FLOAT32_SAMPLES = 5_000


class Block(Protocol):
    low: np.ndarray  # genes
    span: np.ndarray  # genes: highest value less lowest
    counts: np.ndarray  # classes x genes: known values
    sums: np.ndarray  # classes x genes
    squares: np.ndarray  # classes x genes

    def lowest(self, genes: np.ndarray) -> np.ndarray:
        """classes x marked genes: how many values are the gene's lowest, or fewer."""

    def quantiles(self, levels: tuple[float, ...]) -> np.ndarray:
        """levels x classes x genes."""

    def histogram(
        self, scale: np.ndarray, shift: float, start: np.ndarray, size: int
    ) -> np.ndarray:
        """classes x size. A gene's value v lies at start + shift + v * scale; its mass is 1."""


class DenseBlock:
    def __init__(self, values: np.ndarray, classes: Classes, exact: bool = False) -> None:
        """Takes over `values`, whose rows are `classes.rows`."""
        self.classes = classes
        low, high = values.min(axis=0), values.max(axis=0)
        self.known = None
        if not (np.isfinite(low).all() and np.isfinite(high).all()):
            self.known = np.isfinite(values)
            values[np.isinf(values)] = np.nan
            low = np.nan_to_num(np.fmin.reduce(values, axis=0))
            high = np.nan_to_num(np.fmax.reduce(values, axis=0))
        self.low, self.span = low, high - low
        values -= low
        values *= _inverse(self.span)
        dtype = np.float64 if exact or len(values) > FLOAT32_SAMPLES else np.float32
        self.unit = values.astype(dtype, copy=False)
        if self.known is None:
            self.counts = np.broadcast_to(classes.sizes[:, None], (len(classes.sizes), len(low)))
        else:
            np.fmax(self.unit, 0, out=self.unit)
            self.counts = self._class_sums(self.known.astype(dtype))
        self.sums = self._class_sums(self.unit)
        self.squares = self._class_sums(np.square(self.unit))

    def _class_sums(self, values: np.ndarray) -> np.ndarray:
        ones = np.ones(len(values), values.dtype)
        return np.array([ones[span] @ values[span] for span in self.classes.spans], dtype=float)

    def lowest(self, genes: np.ndarray) -> np.ndarray:
        piled = self.unit[:, genes] == 0
        piled = piled if self.known is None else piled & self.known[:, genes]
        return self._class_sums(piled.astype(np.float32))

    def quantiles(self, levels: tuple[float, ...]) -> np.ndarray:
        # Gaps sort to the end, past the known values' count.
        unit = self.unit if self.known is None else self.unit + 2 * ~self.known
        ordered = np.ascontiguousarray(unit.T, dtype=self.unit.dtype)
        for span in self.classes.spans:
            ordered[:, span].sort(axis=1)
        first = np.array([span.start for span in self.classes.spans])[:, None]
        first = first + np.arange(len(ordered)) * ordered.shape[1]
        flat = ordered.ravel()
        return _interpolate(lambda rank: flat[first + rank], self.counts, levels)

    def histogram(
        self, scale: np.ndarray, shift: float, start: np.ndarray, size: int
    ) -> np.ndarray:
        codes, dtype = self.classes.codes, self.unit.dtype
        position = self.unit * scale.astype(dtype)
        position += shift
        if self.known is None:
            mass = (1 / self.classes.sizes).astype(dtype)[codes, None]
        else:
            mass = _inverse(self.counts).astype(dtype)[codes] * self.known
        offset = start.astype(np.int32) + (codes * size).astype(np.int32)[:, None]
        return _bin(position, mass, offset, len(self.counts) * size).reshape(-1, size)


class SparseBlock:
    """Stored values in runs of one class and gene; each class's zeros as a count."""

    def __init__(self, bands: Sequence[ClassBand], genes: slice, classes: Classes) -> None:
        pointers = np.array([band.starts[genes.start : genes.stop + 1] for band in bands])
        ends = zip(bands, pointers[:, 0].tolist(), pointers[:, -1].tolist(), strict=True)
        values, runs = (
            np.concatenate([b.values[start:stop] for b, start, stop in ends]),
            np.diff(pointers),
        )
        self.shape = (len(classes.labels), runs.shape[1])
        (band, self.run_gene), self.run_length = np.nonzero(runs), runs[runs > 0]
        # Class and gene in one index.
        self.run_cell = np.array([one.code for one in bands])[band] * self.shape[1] + self.run_gene
        stored = self._by_cell(self.run_length)
        self.zeros = classes.sizes[:, None] - stored
        if not np.isfinite(values).all():
            values = self._keep(np.isfinite(values), values)
            stored = self._by_cell(self.run_length)
        self.counts, self.run_start = (
            stored + self.zeros,
            self.run_length.cumsum() - self.run_length,
        )

        low, high = self._range(values, self.zeros.any(axis=0))
        self.low, self.span = low, high - low
        self.zero = np.clip(-low * _inverse(self.span), 0, 1)
        if low.any():
            values -= self._per_value(low.astype(values.dtype))
        self.unit = values
        self.unit *= self._per_value(
            _inverse(self.span).clip(0, np.finfo(values.dtype).max).astype(values.dtype)
        )
        self.sums = self._class_sums(self.unit) + self.zeros * self.zero
        self.squares = self._class_sums(np.square(self.unit)) + self.zeros * self.zero**2

    def _per_value(self, per_gene: np.ndarray) -> np.ndarray:
        return np.repeat(per_gene[self.run_gene], self.run_length)

    def _keep(self, keep: np.ndarray, values: np.ndarray) -> np.ndarray:
        lengths = np.add.reduceat(keep, self.run_length.cumsum() - self.run_length, dtype=int)
        runs = (part[lengths > 0] for part in (self.run_gene, self.run_cell, lengths))
        self.run_gene, self.run_cell, self.run_length = runs
        return values[keep]

    def _by_cell(self, per_run: np.ndarray) -> np.ndarray:
        sums = np.bincount(self.run_cell, per_run, self.shape[0] * self.shape[1])
        return sums.reshape(self.shape)

    def _class_sums(self, values: np.ndarray) -> np.ndarray:
        return self._by_cell(np.add.reduceat(values, self.run_start))

    def _range(self, values: np.ndarray, has_zeros: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = np.where(has_zeros, 0, np.inf)
        high = -low
        if len(values):
            for extreme, found in ((np.minimum, low), (np.maximum, high)):
                of_runs = extreme.reduceat(values, self.run_start).astype(float)
                extreme.at(found, self.run_gene, of_runs)
        return np.nan_to_num(low, posinf=0), np.nan_to_num(high, neginf=0)

    def lowest(self, genes: np.ndarray) -> np.ndarray:
        return self.zeros[:, genes] * (self.low[genes] == 0)

    def quantiles(self, levels: tuple[float, ...]) -> np.ndarray:
        # One sort orders the values within every class and gene.
        ordered = np.append(np.sort(np.repeat(2.0 * self.run_cell, self.run_length) + self.unit), 0)
        origin = 2.0 * np.arange(self.counts.size).reshape(self.counts.shape)
        first = np.searchsorted(ordered[:-1], origin)
        below = np.searchsorted(ordered[:-1], origin + self.zero) - first

        def value_at(rank: np.ndarray) -> np.ndarray:
            stored_rank = np.where(rank < below, rank, np.maximum(rank - self.zeros, 0))
            stored = ordered[np.minimum(first + stored_rank.astype(int), len(ordered) - 1)] - origin
            return np.where((rank >= below) & (rank < below + self.zeros), self.zero, stored)

        return _interpolate(value_at, self.counts, levels)

    def histogram(
        self, scale: np.ndarray, shift: float, start: np.ndarray, size: int
    ) -> np.ndarray:
        dtype = np.float64 if (self.counts - self.zeros).max() > FLOAT32_SAMPLES else np.float32
        mass = _inverse(self.counts)
        offset = (start + size * np.arange(len(mass))[:, None]).astype(np.int32)
        position = self._per_value(scale.astype(np.float32))
        position *= self.unit
        position += shift
        masses, offsets = (
            np.repeat(x.take(self.run_cell), self.run_length) for x in (mass.astype(dtype), offset)
        )
        bins = _bin(position, masses, offsets, len(mass) * size)
        point, fraction = np.divmod(self.zero * scale + shift, 1)
        for step, part in enumerate((1 - fraction, fraction)):
            bins[offset + point.astype(int) + step] += self.zeros * mass * part
        return bins.reshape(-1, size)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values > 1e-300)


def _interpolate(value_at: Any, counts: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    last = np.maximum(counts - 1, 0).astype(int)
    position = np.multiply.outer(levels, last)
    rank = position.astype(int)
    lower = value_at(rank)
    return lower + (position - rank) * (value_at(np.minimum(rank + 1, last)) - lower)


def _bin(position: np.ndarray, mass: np.ndarray, offset: np.ndarray, size: int) -> np.ndarray:
    """Linear binning: each value's mass is split between its two neighbouring points."""
    index = position.astype(np.int32)  # which rounds down, as none is negative
    position -= index.astype(position.dtype)
    index += offset
    shares = np.multiply(position, mass, out=position if position.dtype == mass.dtype else None)
    upper = _scatter(shares, index, size)
    bins = _scatter(np.subtract(mass, shares, out=shares), index, size)
    bins[1:] += upper[:-1]
    return bins


def _scatter(values: np.ndarray, index: np.ndarray, size: int) -> np.ndarray:
    """np.bincount with weights, but in the values' own type and without holding the GIL."""
    pointers = np.array([0, values.size], dtype=np.int32)
    return sp.csr_array((values.ravel(), index.ravel(), pointers), shape=(1, size)).toarray()[0]
