"""Genes vote, predictors gather shares, and the highest share wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ..predictors.predictor import ELECTIONS
from ..scoring.areas import two_tallest
from ..scoring.curves import Curves

NO_CLASS, NO_VOTE = -1, -2
TIED_HEIGHTS = 1e-9  # in log space
EVIDENCE_FLOOR = 0.02  # keeps one gene from vetoing a class


def check_election(election: str) -> None:
    if election not in ELECTIONS:
        raise ValueError(f"The election must be 'votes' or 'weighted', not {election!r}.")


@dataclass(frozen=True, eq=False)
class Readings:
    """Curve heights at samples' values. Equal values share a row; row 0 stands for a gap."""

    log_heights: np.ndarray  # rows x classes
    index: np.ndarray  # samples x genes, into those rows

    @classmethod
    def of(
        cls, curves: Sequence[Curves], values: np.ndarray, leave_out: np.ndarray | None = None
    ) -> "Readings":
        tables = [np.zeros((1, curves[0].counts.shape[1]))]
        index = np.zeros(values.shape[::-1], dtype=np.int32)
        used = 1
        for gene, column, rows in zip(curves, values.T, index, strict=True):
            known = np.isfinite(column)
            if leave_out is None:
                points, inverse = np.unique(gene.snap(column[known]), return_inverse=True)
                tables.append(gene.log_heights(points))
            else:
                inverse = np.arange(known.sum())
                tables.append(gene.log_heights(column[known], leave_out[known]))
            rows[known] = used + inverse
            used += len(tables[-1])
        return cls(np.vstack(tables), index.T)

    @classmethod
    def from_heights(cls, log_heights: np.ndarray, known: np.ndarray) -> "Readings":
        """From genes x samples x classes, with `known` genes x samples."""
        table = log_heights.reshape(known.size, -1)
        index = np.arange(1, known.size + 1).reshape(known.shape) * known
        return cls(np.vstack([np.zeros_like(table[:1]), table]), index.T)

    @cached_property
    def _by_class(self) -> np.ndarray:
        return np.ascontiguousarray(self.log_heights.T)

    @cached_property
    def votes(self) -> np.ndarray:
        top, second = two_tallest(self._by_class)
        votes = np.where(top - second < TIED_HEIGHTS, NO_CLASS, self.log_heights.argmax(axis=1))
        votes[0] = NO_VOTE
        return votes

    @cached_property
    def height_shares(self) -> np.ndarray:
        """classes x rows."""
        shares = np.exp(self._by_class - self._by_class.max(axis=0))
        shares /= shares.sum(axis=0)
        shares[:, 0] = 0
        return shares

    @cached_property
    def evidence(self) -> np.ndarray:
        """rows x classes: above zero for the classes that a value speaks for."""
        evidence = np.log(self.height_shares + EVIDENCE_FLOOR)
        return np.ascontiguousarray((evidence - evidence.mean(axis=0)).T)

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """samples x classes: the sum of every gene's weight times its evidence."""
        genes = np.flatnonzero(weights)
        n = len(self.index)
        entries = (np.tile(weights[genes], n), self.index[:, genes].ravel())
        picks = sp.csr_array((*entries, np.arange(n + 1) * len(genes)), (n, len(self.log_heights)))
        return picks @ self.evidence

    def tally(self, genes: np.ndarray, code: int) -> "Tally":
        """The votes of one predictor's genes."""
        index = self.index[:, genes]
        slots = self.log_heights.shape[1] + 2
        cells = self.votes[index] + (np.arange(len(index)) * slots + 2)[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(index) * slots).reshape(-1, slots)
        cast = len(genes) - counts[:, 0]
        height_share = self.height_shares[code][index].sum(axis=1) / np.maximum(cast, 1)
        return Tally(counts[:, 2:], counts[:, 2 + code], cast, height_share)


@dataclass(frozen=True, eq=False)
class Tally:
    by_class: np.ndarray  # samples x classes
    own: np.ndarray
    cast: np.ndarray
    height_share: np.ndarray

    @property
    def share(self) -> np.ndarray:
        return self.own / np.maximum(self.cast, 1)

    @property
    def most_voted(self) -> np.ndarray:
        """A class code, or NO_CLASS where two classes lead or none has a vote."""
        top, second = two_tallest(self.by_class.T)
        return np.where(top == second, NO_CLASS, self.by_class.argmax(axis=1))


@dataclass(frozen=True, eq=False)
class Outcome:
    winner: np.ndarray  # a predictor's index for each sample
    runner_up: np.ndarray  # the best predictor of another class; -1 without one
    margin: np.ndarray  # the winner's lead; 0 is a tie


def contenders(standing: np.ndarray, cast: np.ndarray) -> np.ndarray:
    """Predictors with enough of their genes; where none has, those with any vote."""
    return np.where(standing.any(axis=1, keepdims=True), standing, cast > 0)


def elect(
    results: np.ndarray, tie_breaks: np.ndarray, classes: np.ndarray, standing: np.ndarray
) -> Outcome:
    """All but `classes` (one code a predictor, in label order) are samples x predictors."""
    rows = np.arange(len(results))

    def best(among: np.ndarray) -> np.ndarray:
        for key in (results, tie_breaks, -classes):
            key = np.where(among, key, -np.inf)
            among = among & (key >= key.max(axis=1, keepdims=True) - 1e-12)
        return np.where(among.any(axis=1), among.argmax(axis=1), -1)

    winner = best(standing)
    runner_up = best(standing & (classes != classes[winner, None]))
    lead = results[rows, winner] - np.where(runner_up < 0, -np.inf, results[rows, runner_up])
    return Outcome(winner, runner_up, np.where(lead < 1e-12, 0, lead))
