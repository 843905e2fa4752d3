"""A few genes' values at a time, each gene mapped onto 0..1 so that float32 serves any units."""

from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from .classes import Classes
from .expression import Expression

# Above this many samples, sums of equal float32 values drift.
FLOAT32_SAMPLES = 5_000


class Block(Protocol):
    span: np.ndarray  # genes: highest value less lowest
    counts: np.ndarray  # classes x genes: known values
    sums: np.ndarray  # classes x genes
    squares: np.ndarray  # classes x genes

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
        self.span = high - low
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

    def quantiles(self, levels: tuple[float, ...]) -> np.ndarray:
        # Gaps sort to the end, past the known values' count.
        unit = self.unit if self.known is None else self.unit + 2 * ~self.known.view()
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
    """Stored values one by one; each class's zeros as a count."""

    def __init__(self, data: Expression, genes: slice, classes: Classes, codes: np.ndarray) -> None:
        """`codes` holds each table row's class, and -1 for rows that take no part."""
        values, rows, per_gene = _stored(data, genes)
        n_classes, n_genes = len(classes.labels), per_gene.shape[1]
        self.gene = np.repeat(np.tile(np.arange(n_genes), len(per_gene)), per_gene.ravel())
        self.code = codes.take(rows)
        factors = None if data.factors is None else data.factors.take(rows)
        values = data.treatment.on_values(values, factors)
        if len(classes.rows) < len(codes):
            values = self._keep(self.code >= 0, values)
        stored = self.counts = self._class_sums(np.ones(len(values)), n_classes, n_genes)
        self.zeros = classes.sizes[:, None] - stored
        if not np.isfinite(values).all():
            values = self._keep(np.isfinite(values), values)
            stored = self._class_sums(np.ones(len(values)), n_classes, n_genes)
        self.counts = stored + self.zeros

        low, high = self._range(values, self.zeros.any(axis=0))
        self.span = high - low
        self.zero = np.clip(-low * _inverse(self.span), 0, 1)
        self.unit = values - low.take(self.gene) if low.any() else values.astype(float)
        self.unit *= _inverse(self.span).take(self.gene)
        self.sums = self._class_sums(self.unit, n_classes, n_genes) + self.zeros * self.zero
        self.squares = self._class_sums(np.square(self.unit), n_classes, n_genes)
        self.squares += self.zeros * self.zero**2

    def _keep(self, keep: np.ndarray, values: np.ndarray) -> np.ndarray:
        self.gene, self.code = self.gene[keep], self.code[keep]
        self.__dict__.pop("cell", None)
        return values[keep]

    def _class_sums(self, values: np.ndarray, n_classes: int, n_genes: int) -> np.ndarray:
        if "cell" not in self.__dict__:
            self.cell = (self.code * n_genes + self.gene).astype(np.int32)
        return _scatter(values, self.cell, n_classes * n_genes).reshape(n_classes, n_genes)

    def _range(self, values: np.ndarray, has_zeros: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low = np.where(has_zeros, 0, np.inf)
        high = -low
        if len(values):
            runs = np.r_[0, np.flatnonzero(self.gene[1:] != self.gene[:-1]) + 1]
            np.minimum.at(low, self.gene[runs], np.minimum.reduceat(values, runs).astype(float))
            np.maximum.at(high, self.gene[runs], np.maximum.reduceat(values, runs).astype(float))
        return np.nan_to_num(low, posinf=0), np.nan_to_num(high, neginf=0)

    def quantiles(self, levels: tuple[float, ...]) -> np.ndarray:
        # One sort orders the values within every class and gene.
        ordered = np.append(np.sort(2.0 * self.cell + self.unit), 0)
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
        mass = _inverse(self.counts)
        offset = (start + size * np.arange(len(mass))[:, None]).astype(np.int32)
        total = len(mass) * size
        position = self.unit * scale.take(self.gene)
        position += shift
        bins = _bin(position, mass.take(self.cell), offset.take(self.cell), total)
        at_zero = np.tile(self.zero * scale + shift, (len(mass), 1))
        bins += _bin(at_zero, self.zeros * mass, offset, total)
        return bins.reshape(-1, size)


def _stored(data: Expression, genes: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stored values, their rows, and their counts (bands x genes)."""
    values, rows, counts = [], [], []
    for top, band in data.bands:
        pointers = band.indptr[genes.start : genes.stop + 1]
        values.append(band.data[pointers[0] : pointers[-1]])
        rows.append(band.indices[pointers[0] : pointers[-1]] + top)
        counts.append(pointers)
    return np.concatenate(values), np.concatenate(rows, dtype=np.intp), np.diff(counts)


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
    point = np.floor(position)
    position -= point
    index = point.astype(np.int32)
    index += offset
    position *= mass
    upper = _scatter(position, index, size)
    bins = _scatter(np.subtract(mass, position, out=position), index, size)
    bins[1:] += upper[:-1]
    return bins


def _scatter(values: np.ndarray, index: np.ndarray, size: int) -> np.ndarray:
    """np.bincount with weights, but in the values' own type and without holding the GIL."""
    pointers = np.array([0, values.size], dtype=np.int32)
    return sp.csr_array((values.ravel(), index.ravel(), pointers), shape=(1, size)).toarray()[0]
