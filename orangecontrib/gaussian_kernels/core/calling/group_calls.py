"""One call for several samples, such as a cluster of cells or a patient's replicates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.classes import is_known
from .doubt import REASONS, Doubt


@dataclass(frozen=True, eq=False)
class GroupCalls:
    """Arrays have an entry for each group."""

    names: np.ndarray
    member_of: np.ndarray  # each sample's group, or -1
    size: np.ndarray
    winner: np.ndarray
    agreement: np.ndarray  # the share of the members that the winner won
    confidence: np.ndarray  # their mean probability of it: they share their errors, so no product
    reason: np.ndarray  # "" where called

    @property
    def called(self) -> np.ndarray:
        return self.reason == ""

    @classmethod
    def of(
        cls,
        names: Any,
        classes: list[Any],
        winners: np.ndarray,
        probabilities: np.ndarray,
        doubts: np.ndarray,
        least: float,
    ) -> "GroupCalls":
        """`winners` are columns of `probabilities`. A member that failed a check has no say."""
        names = np.asarray(names)
        if names.shape != winners.shape:
            raise ValueError(f"There are {len(winners)} samples but {names.size} names of groups.")
        known, member_of = is_known(names), np.full(len(names), -1)
        found, member_of[known] = np.unique(names[known].astype(str), return_inverse=True)
        fit, n_groups = known & (doubts <= Doubt.BETWEEN), len(found)
        won, summed = np.zeros((2, n_groups, len(classes)))
        np.add.at(won, (member_of[fit], winners[fit]), 1)
        np.add.at(summed, member_of[fit], probabilities[fit])
        faults = np.zeros((n_groups, len(Doubt)))
        np.add.at(faults, (member_of[known & ~fit], doubts[known & ~fit]), 1)
        size, heard = np.bincount(member_of[known], minlength=n_groups), won.sum(axis=1)
        mean = summed / np.maximum(heard, 1)[:, None]
        ranked, groups = np.argsort(-(won + mean / 2), axis=1), np.arange(n_groups)
        best, labels = ranked[:, 0], np.array(classes, dtype=object)
        confidence = np.where(2 * heard >= size, mean[groups, best], np.nan)
        reason = np.full(n_groups, "", dtype=object)
        for group in np.flatnonzero(~(confidence >= least) | (2 * won[groups, best] <= heard)):
            doubt = (
                Doubt(int(faults[group].argmax())) if np.isnan(confidence[group]) else Doubt.BETWEEN
            )
            reason[group] = REASONS[doubt].format(*labels[ranked[group, [0, 1 % len(labels)]]])
        winner = np.where(heard > 0, labels[best], np.array(None))
        return cls(found, member_of, size, winner, won[groups, best] / size, confidence, reason)
