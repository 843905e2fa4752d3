"""Count many votes at once: the very votes that `election.ballots` shows one by one."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from ..scoring.areas import two_tallest
from ..scoring.curves import LOOKUPS_PER_WIDTH, Curves
from ..threads import thread_map
from .election import tallest
from .panel import Panel

# In widths: the grid's step, and how far it and the values that it serves pass the centres.
_STEP, _MARGIN, _SERVED = 0.6, 4.5, 4.0
_CLOSE, _FAINT = 1e-3, 1e-8  # heights that float32 cannot be trusted to order
_BLOCK_VALUES = 400_000
_VOTE = 2  # a mark is the class's share of the heights, plus this if it has the gene's vote
_MANY_SAMPLES = 3_000  # from which a table of all look-ups is quicker than the samples' own


class Counter:
    """Arrays have a row for each pair of a gene and a class that some predictor has."""

    def __init__(self, panel: Panel, n_samples: int) -> None:
        lengths, n_classes = [len(genes) for genes in panel.members], len(panel.training.labels)
        keys = np.concatenate(panel.members) * n_classes + np.repeat(panel.codes, lengths)
        keys, pairs = np.unique(keys, return_inverse=True)
        self.genes, self.codes = np.divmod(keys, n_classes)
        self._pairs_of = np.split(np.arange(len(keys)), np.flatnonzero(np.diff(self.genes)) + 1)
        starts = np.r_[0, np.cumsum(lengths)]
        self._owners = sp.csr_array((np.ones(len(pairs), np.float32), pairs, starts))
        self.curves = [gene.curves for gene in panel.genes]
        self.width, self.low, self.high = np.array([(c.width, *c.ends) for c in self.curves]).T
        self.merged = self.curves[0].merged  # it follows from the training's size
        self._table: np.ndarray | None = None
        if self.merged and n_samples >= _MANY_SAMPLES:
            step = self.width / LOOKUPS_PER_WIDTH
            self._first = np.rint(self.low / step) - _SERVED * LOOKUPS_PER_WIDTH
            count = np.max((self.high - self.low) / step) + 2 * _SERVED * LOOKUPS_PER_WIDTH
            table = self._marks((self._first[:, None] + np.arange(int(count))) * step[:, None])
            self._table = np.pad(table, ((0, 0), (1, 1)), constant_values=np.nan)

    def tally(self, values: np.ndarray) -> np.ndarray:
        """2 x samples x predictors: votes for the own class, and its summed share of heights."""
        values, step = np.ascontiguousarray(values.T), (self.width / LOOKUPS_PER_WIDTH)[:, None]
        if self._table is None:
            marks = self._marks(np.rint(values / step) * step if self.merged else values)
        else:
            last = self._table.shape[1] - 1
            places = np.rint(values / step) - (self._first[:, None] - 1)
            places = np.fmin(np.fmax(places, 0), last).astype(np.intp)[self.genes]
            places += np.arange(len(places))[:, None] * (last + 1)
            marks = self._table.take(places)
        unsure = np.isnan(marks)
        marks[unsure] = 0
        for pair in np.flatnonzero(unsure.any(axis=1)).tolist():
            gene = self.genes[pair]
            samples = np.flatnonzero(unsure[pair] & ~np.isnan(values[gene]))
            marks[pair, samples] = self._exact(pair, values[gene, samples])
        votes = (marks >= _VOTE).astype(np.float32)
        sums = [self._owners @ votes, self._owners @ (marks - _VOTE * votes)]
        return np.array(sums, dtype=float).transpose(0, 2, 1)

    def _exact(self, pair: int, values: np.ndarray) -> np.ndarray:
        if not len(values):
            return values
        table, index = self.curves[self.genes[pair]].read(values)
        heights, code = np.exp(table - table.max(axis=1, keepdims=True)), self.codes[pair]
        return (heights[:, code] / heights.sum(axis=1) + _VOTE * (tallest(table) == code))[index]

    def _marks(self, values: np.ndarray) -> np.ndarray:
        """From genes x points; NaN where only the exact heights can tell."""
        marks = np.empty((len(self.genes), values.shape[1]), np.float32)
        spans = (self.high - self.low) / self.width

        def mark(genes: np.ndarray) -> None:
            points = (values[genes] - self.low[genes, None]) / self.width[genes, None]
            served = (points >= -_SERVED) & (points <= spans[genes, None] + _SERVED)
            curves = [self.curves[gene] for gene in genes]
            heights = _heights(curves, np.where(served, points, 0), spans[genes].max())
            top, second = two_tallest(heights.transpose(1, 0, 2))
            pairs = np.concatenate([self._pairs_of[gene] for gene in genes])
            at = np.searchsorted(genes, self.genes[pairs])
            own, level = heights[at, self.codes[pairs]], (1 - _CLOSE) * top[at]
            sure = (served & (top > _FAINT))[at] & ((own < level) | (second[at] < level))
            share = own / heights.sum(axis=1)[at]
            marks[pairs] = np.where(sure, share + _VOTE * (own >= level), np.nan)

        blocks = list(self._blocks(spans, values.shape[1]))
        thread_map(mark, blocks)
        if self.merged:  # a pile of zeros may lie on a near tie, in every chunk of samples
            self._settle_zeros(values, marks)
        return marks

    def _settle_zeros(self, values: np.ndarray, marks: np.ndarray) -> None:
        unsure = np.isnan(marks) & (values == 0)[self.genes]
        for pair in np.flatnonzero(unsure.any(axis=1)).tolist():
            marks[pair, unsure[pair]] = self._exact(pair, np.zeros(1))

    def _blocks(self, spans: np.ndarray, n_points: int) -> Iterator[np.ndarray]:
        """Genes whose grids are about equally long."""
        order, some = np.argsort(spans, kind="stable"), self.curves[0]
        grid = (spans[order] + 2 * _MARGIN) / _STEP
        work = grid * (len(some.centres) + n_points) + len(some.lengths) * n_points
        edges = np.flatnonzero(np.diff(np.cumsum(work) // _BLOCK_VALUES)) + 1
        return map(np.sort, np.split(order, edges))


def _heights(curves: Sequence[Curves], points: np.ndarray, span: float) -> np.ndarray:
    """genes x classes x points, but for a factor. Points are in widths from the lowest centre.

    A Gaussian is two narrower ones convolved, and a coarse sum gives that integral to six digits.
    So centres and points each meet a short grid, and never each other.
    """
    grid = np.arange(-_MARGIN, span + _MARGIN + _STEP, _STEP, dtype=np.float32)
    centres = np.concatenate([(one.centres - one.ends[0]) / one.width for one in curves])
    lengths = np.concatenate([one.lengths for one in curves])
    counts, starts = np.concatenate([one.counts for one in curves]), np.r_[0, np.cumsum(lengths)]
    masses = counts / np.repeat(np.add.reduceat(counts, starts[:-1]), lengths)
    classes = sp.csr_array((masses.astype(np.float32), np.arange(len(masses)), starts))
    on_grid = classes @ _bell(centres.astype(np.float32)[:, None] - grid)
    on_grid = on_grid.reshape(len(curves), -1, len(grid))
    return on_grid @ _bell(points.astype(np.float32)[:, None] - grid[:, None])


def _bell(distances: np.ndarray) -> np.ndarray:
    """Overwrites `distances`. The floor keeps products clear of slow denormal numbers."""
    np.square(distances, out=distances)
    np.minimum(distances, 35, out=distances)
    return np.exp(np.negative(distances, out=distances), out=distances)
