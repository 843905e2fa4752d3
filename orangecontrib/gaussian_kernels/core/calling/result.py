"""The calls for some samples, and what explains each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from ..data.classes import Label
from ..genes.resolver import Match
from ..predictors.predictor import Election, Predictor, panel_id, validation_of
from ..threads import Progress, no_progress, stage
from . import doubt
from .calibration import calibrated
from .doubt import Doubt
from .election import NO_CLASS, ballots, by_votes, elect
from .group_calls import GroupCalls
from .poll import Poll
from .pooling import Pool


@dataclass(frozen=True, eq=False)
class Ballot:
    """How one predictor's genes voted on one sample."""

    values: np.ndarray  # genes
    heights: np.ndarray  # genes x training classes
    votes: np.ndarray  # genes: a class code, NO_CLASS or NO_VOTE
    contributions: np.ndarray | None  # genes x training classes, in the weighted election
    others: np.ndarray | None  # training classes: what the other predictors' genes contribute


class Prediction:
    """Arrays have a row for each sample; two-dimensional ones a column for each predictor."""

    def __init__(
        self,
        predictors: Sequence[Predictor],
        polls: Sequence[Poll],
        election: Election,
        limits: doubt.Limits,
        genes: list[str],
        progress: Progress = no_progress,
    ) -> None:
        """Predictors that none of the `polls` has are `unread`: the data lack all their genes."""
        self.polls, self.election, self.limits, self.genes = polls, election, limits, genes
        places = {
            id(predictor): (number, member)
            for number, poll in enumerate(polls)
            for member, predictor in enumerate(poll.panel.predictors)
        }
        self.predictors = [p for p in predictors if id(p) in places]
        self.unread = [p for p in predictors if id(p) not in places]
        self._places = [places[id(predictor)] for predictor in self.predictors]
        self._tally: np.ndarray | None = None
        self.cast = self._gather([poll.returns.cast for poll in polls])
        self.is_training = np.any([poll.returns.seen for poll in polls], axis=0)

        by_panel = np.column_stack([doubt.of_panel(poll, limits) for poll in polls])
        self.pool = pool = Pool(polls, by_panel == Doubt.NONE)
        pooled = self._gather([c[p.panel.codes] for c, p in zip(pool.columns, polls, strict=True)])
        self._columns, self.class_of = np.unique(pooled, return_inverse=True)
        self.classes: list[Any] = [pool.labels[column] for column in self._columns]
        # samples x classes: no predictor of the class has any gene left.
        self.untested = self.cast @ np.eye(len(self.classes))[self.class_of] == 0

        heard = pool.heard[:, [number for number, _ in self._places]] & (self.cast > 0)
        if election == "weighted":
            self.results = pool.results[:, pooled]  # log odds, or else shares
            outcome = elect([self.results, self.cast], self.class_of, heard)
        else:
            votes, heights = self.count_votes(progress)
            self.results, sizes = self.shares, np.array([len(p.genes) for p in self.predictors])
            outcome = by_votes(votes, heights, self.cast, sizes, self.class_of, heard)
        self.winning, self.second = outcome.winner, outcome.runner_up  # predictors; -1 for none
        self.margin, self.tie = outcome.margin, outcome.margin == 0
        self.winner, self.runner_up = self._labels(self.winning), self._labels(self.second)

        self._odds = softmax(np.where(pool.weighed, pool.results, -1e300), axis=1)
        own = self._odds[np.arange(len(heard)), pooled[self.winning]]
        outvoted = ~np.isin(self._odds.argmax(axis=1), self._columns)
        untested = self.untested.any(axis=1) | (self.winning < 0)
        self.doubt = doubt.of_call(by_panel, untested, outvoted, own, self.tie, limits)
        self.called, self.unfit = self.doubt == Doubt.NONE, self.doubt > Doubt.BETWEEN
        # The probability that the winner is right; it holds only where no check has failed.
        self.confidence = np.where(by_panel.min(axis=1) | self.unfit, np.nan, own)

    @cached_property
    def reason(self) -> np.ndarray:
        reason = np.array([doubt.REASONS[one] for one in Doubt], dtype=object)[self.doubt]
        for row in np.flatnonzero(self.doubt == Doubt.BETWEEN).tolist():
            reason[row] = reason[row].format(self.winner[row], self.rival(row))
        return reason

    def rival(self, sample: int) -> Label:
        """The likeliest class besides the winner, whether or not it has a predictor."""
        odds = self._odds[sample].copy()
        odds[self._columns[self.class_of[self.winning[sample]]]] = -1
        return self.runner_up[sample] if self.tie[sample] else self.pool.labels[odds.argmax()]

    @cached_property
    def probabilities(self) -> np.ndarray:
        """samples x `classes`, for classes that are equally likely beforehand; flat where unfit."""
        odds = np.where(self.unfit[:, None], 1, self._odds[:, self._columns]) + 1e-300
        return odds / odds.sum(axis=1, keepdims=True)

    def by_group(self, names: Any) -> GroupCalls:
        """`names` has each sample's group."""
        winners, least = self.class_of[self.winning], self.limits.probability
        return GroupCalls.of(names, self.classes, winners, self.probabilities, self.doubt, least)

    def calibrated(self, y: Any = None, name: str = "") -> list[Predictor]:
        """The predictors, with what these samples show of their platform."""
        moved = [calibrated(poll, y, name) for poll in self.polls]
        predictors = [moved[number][member] for number, member in self._places]
        found = validation_of([*self.predictors, *self.unread])
        pairs = zip(predictors, self.predictors, strict=True)
        whole = not self.unread and all(len(new.genes) == len(old.genes) for new, old in pairs)
        kept = replace(found, panel=panel_id(predictors)) if found and whole else None
        return [replace(predictor, validation=kept) for predictor in predictors]

    def count_votes(self, progress: Progress = no_progress) -> np.ndarray:
        """The weighted election does not need the votes, so they are counted when first wanted."""
        if self._tally is None:
            n = len(self.polls)
            parts = [p.tally(stage(progress, i / n, (i + 1) / n)) for i, p in enumerate(self.polls)]
            self._tally = self._gather(parts)
        return self._tally

    @cached_property
    def own(self) -> np.ndarray:
        return self.count_votes()[0].astype(int)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.own / np.maximum(self.cast, 1)

    def place(self, predictor: int) -> tuple[Poll, np.ndarray]:
        """A predictor's poll, and where its genes are among the panel's."""
        number, member = self._places[predictor]
        return self.polls[number], self.polls[number].panel.members[member]

    def calls_in(self, poll: int) -> np.ndarray:
        """Each sample's call as a code among that training's classes, or -1."""
        codes = np.full(len(self.pool.labels), -1)
        codes[self.pool.columns[poll]] = np.arange(len(self.pool.columns[poll]))
        columns = self._columns.take(self.class_of[self.winning])
        return np.where(self.called, codes[columns], -1)

    def untestable(self) -> list[Label]:
        """Classes for which no sample has any gene."""
        return [label for code, label in enumerate(self.classes) if self.untested[:, code].all()]

    def matches(self, predictor: int) -> list[Match]:
        poll, genes = self.place(predictor)
        return [poll.shared.panel_matches[gene] for gene in genes]

    def contributions(self, samples: np.ndarray, poll: int) -> np.ndarray:
        """samples x that panel's genes x `pool.labels`. All panels' add up to `pool.results`."""
        return self.pool.pooled(poll, samples, self.polls[poll].contributions(samples))

    def most_voted(self, sample: int, predictor: int) -> int:
        """A code among the training's classes; NO_CLASS where two lead or none has a vote."""
        votes = self._votes(sample, predictor)[2]
        counts = np.bincount(votes[votes >= 0], minlength=2)
        return int(counts.argmax()) if np.sum(counts == counts.max()) == 1 else NO_CLASS

    def _votes(self, sample: int, predictor: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        poll, genes = self.place(predictor)
        values = poll.aligned_sample(sample)[None, genes]
        heights, votes = ballots(self.predictors[predictor].genes, values)
        return values[0], heights[0], votes[0]

    def ballot(self, sample: int, predictor: int) -> Ballot:
        votes = self._votes(sample, predictor)
        if self.election == "votes":
            return Ballot(*votes, None, None)
        number, genes = self._places[predictor][0], self.place(predictor)[1]
        columns = self.pool.columns[number]
        parts = self.contributions(np.array([sample]), number)[0][np.ix_(genes, columns)]
        return Ballot(*votes, parts, self.pool.results[sample, columns] - parts.sum(axis=0))

    def _gather(self, by_poll: Sequence[np.ndarray]) -> np.ndarray:
        """Joins arrays whose last axis runs over one panel's predictors."""
        return np.stack([by_poll[number][..., member] for number, member in self._places], axis=-1)

    def _labels(self, predictors: np.ndarray) -> np.ndarray:
        labels = [self.classes[code] for code in self.class_of]
        if (predictors < 0).any() or len(set(map(type, labels))) > 1:
            return np.array([*labels, None], dtype=object)[predictors]
        return np.array(labels)[predictors]
