"""Join the readings of several trainings, and the calls of several samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from ..data.classes import Label, class_keys, is_known
from ..predictors.record import Training
from .reading import Readout
from .withholding import REASONS, Doubt


class Pool:
    """The log odds that agree best, by least squares, with every training's between its classes.

    A clearer training has more say. One that doubts a sample has none, unless all do.
    """

    def __init__(
        self, trainings: Sequence[Training], readouts: Sequence[Readout], sound: np.ndarray
    ) -> None:
        """`sound` is samples x trainings."""
        labels: dict[str, Label] = {}
        keys = [class_keys(training.labels) for training in trainings]
        for training, own in zip(trainings, keys, strict=True):
            for key, label in zip(own, training.labels, strict=True):
                labels.setdefault(key, label)
        order = sorted(labels, key=lambda key: (isinstance(labels[key], str), labels[key]))
        self.labels = [labels[key] for key in order]
        self.columns = [np.array([order.index(key) for key in own]) for own in keys]

        self.heard = sound | ~sound.any(axis=1, keepdims=True)
        slopes = np.column_stack([readout.slope for readout in readouts]).clip(1e-6)
        # Rounded to half doublings, so that many samples share one solution.
        says = self.heard * 2 ** (np.rint(2 * np.log2(slopes / slopes.max(axis=1)[:, None])) / 2)
        patterns, self._pattern = np.unique(says, axis=0, return_inverse=True)
        self._maps = [self._solve(pattern) for pattern in patterns]

        self.log_odds = np.zeros((len(sound), len(order)))
        self.weighed = np.zeros(
            self.log_odds.shape, dtype=bool
        )  # some heard training has the class
        for number, readout in enumerate(readouts):
            self.log_odds += self.pooled(number, np.arange(len(sound)), readout.log_odds)
            self.weighed[:, self.columns[number]] |= self.heard[:, [number]]

    @cached_property
    def probabilities(self) -> np.ndarray:
        return softmax(np.where(self.weighed, self.log_odds, -1e300), axis=1)

    def pooled(self, training: int, rows: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """What a training's log odds or contributions for these rows give to each of `labels`."""
        given = np.empty((*parts.shape[:-1], len(self.labels)))
        patterns = self._pattern.ravel()[rows]
        for pattern in np.unique(patterns):
            given[patterns == pattern] = parts[patterns == pattern] @ self._maps[pattern][training]
        return given

    def _solve(self, says: np.ndarray) -> list[np.ndarray]:
        picks = [np.eye(len(self.labels))[columns] for columns in self.columns]
        centred = [pick - pick.mean(axis=0) for pick in picks]
        inverse = np.linalg.pinv(
            sum(s * c.T @ c for s, c in zip(says, centred, strict=True)), 1e-10
        )
        return [say * contrasts @ inverse for say, contrasts in zip(says, centred, strict=True)]


class Broader(NamedTuple):
    label: np.ndarray  # "" for none
    probability: np.ndarray  # the sum of its classes'; NaN for none

    @classmethod
    def of(
        cls, parents: list[str], probabilities: np.ndarray, wanted: np.ndarray, least: float
    ) -> "Broader":
        """The likeliest class's parent, for the `wanted` rows in which it reaches `least`."""
        names, codes = np.unique_inverse(np.array(parents))
        summed, rows = probabilities @ np.eye(len(names))[codes], np.arange(len(wanted))
        best = codes[probabilities.argmax(axis=1)]
        several = (np.bincount(codes) > 1) & (names != "")
        given = wanted & several[best] & (summed[rows, best] >= max(least, 0.5))
        return cls(np.where(given, names[best], ""), np.where(given, summed[rows, best], np.nan))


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
    composition: np.ndarray  # x classes: the shares of its members' own calls, the withheld last
    broader: Broader  # for a group that lies between classes

    @property
    def called(self) -> np.ndarray:
        return self.reason == ""

    @classmethod
    def of(
        cls,
        names: Any,
        classes: list[Any],
        parents: list[str],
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
        # Members share their errors, so doubtful ones do not add up to a call.
        vouched = np.isin(
            groups * len(classes) + best,
            (member_of * len(classes) + winners)[known & (doubts == Doubt.NONE)],
        )
        clear = (confidence >= least) & (2 * won[groups, best] > heard) & vouched
        for group in np.flatnonzero(~clear):
            doubt = (
                Doubt(int(faults[group].argmax())) if np.isnan(confidence[group]) else Doubt.BETWEEN
            )
            reason[group] = REASONS[doubt].format(*labels[ranked[group, [0, 1 % len(labels)]]])
        winner = np.where(heard > 0, labels[best], np.array(None))
        counts = np.zeros((n_groups, len(classes) + 1))
        np.add.at(counts, (member_of[known], np.where(doubts == Doubt.NONE, winners, -1)[known]), 1)
        broader = Broader.of(parents, mean, ~clear & ~np.isnan(confidence), least)
        agreement = won[groups, best] / size
        return cls(
            found,
            member_of,
            size,
            winner,
            agreement,
            confidence,
            reason,
            counts / size[:, None],
            broader,
        )
