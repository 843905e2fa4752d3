"""The calls for some samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ..constants import Limits
from ..data.classes import Classes, Label
from ..data.expression import Expression
from ..data.groups import MOST_COMPARED, Groups
from ..data.moments import against_the_rest
from ..genes.resolver import Match
from ..predictors.predictor import (
    Election,
    Predictor,
    Threshold,
    Validation,
    panel_id,
    validation_of,
)
from ..threads import Progress, no_progress, stage
from . import explanation, votes
from .alignment import Alignment
from .calibration import calibrated
from .combining import Broader, GroupCalls, Pool
from .explanation import Ballot, ClassMap, Explanation, Reading
from .reading import Reader, Readout
from .verdict import Findings, expected_accuracy
from .withholding import REASONS, Doubt, gravest, signs


@dataclass(frozen=True, eq=False)
class Prediction:
    """Arrays have a row for each sample; two-dimensional ones a column for each predictor."""

    predictors: list[Predictor]
    unread: list[Predictor]  # the data lack their genes
    election: Election
    classes: list[Any]  # those that have a predictor
    class_of: np.ndarray  # each predictor's
    cast: np.ndarray  # genes with a value
    results: np.ndarray  # log odds, or in the plain vote shares
    winning: np.ndarray  # a predictor, or -1
    second: np.ndarray  # the best one of another class
    margin: np.ndarray  # the winner's lead
    doubt: np.ndarray
    limits: Limits
    _readers: Sequence[Reader]  # one for each training, like the next
    _readouts: Sequence[Readout]
    _pool: Pool
    _places: list[tuple[int, int]]  # each predictor's training, and its place among that one's
    _tally: list[np.ndarray] = field(default_factory=list)  # once the votes are counted

    @classmethod
    def of(
        cls,
        predictors: Sequence[Predictor],
        readers: Sequence[Reader],
        readouts: Sequence[Readout],
        election: Election,
        limits: Limits,
        progress: Progress = no_progress,
    ) -> Self:
        """Join the trainings, elect each sample's winner, and give its doubt."""
        found = {
            predictor.name: (number, member)
            for number, reader in enumerate(readers)
            for member, predictor in enumerate(reader.panel.predictors)
        }
        places = [found[p.name] for p in predictors if p.name in found]
        read = [readers[number].panel.predictors[member] for number, member in places]
        pairs = zip(readers, readouts, strict=True)
        checked = np.column_stack([gravest(signs(out, r, limits)) for r, out in pairs])
        pool = Pool([reader.panel.training for reader in readers], readouts, checked == Doubt.NONE)
        pooled = np.array([pool.columns[n][p.code] for (n, _), p in zip(places, read, strict=True)])
        columns, class_of = np.unique_inverse(pooled)

        cast, tally = _gather([readout.cast for readout in readouts], places), []
        heard = pool.heard[:, [number for number, _ in places]] & (cast > 0)
        threshold = _threshold_of(predictors, election)
        if election == "weighted":
            results = pool.log_odds[:, pooled]
            if threshold:
                results = results - threshold.log_odds * np.array(
                    [p.label == threshold.label for p in read]
                )
            outcome = votes.elect([results, cast], class_of, heard)
        else:
            tally.append(_counted(readers, places, progress))
            results, sizes = (
                tally[0][0] / np.maximum(cast, 1),
                np.array([len(p.genes) for p in read]),
            )
            outcome = votes.by_votes(tally[0], cast, sizes, class_of, heard)

        odds, untested = pool.probabilities, cast @ np.eye(len(columns))[class_of] == 0
        own = odds[np.arange(len(odds)), pooled[outcome.winner]]
        doubts = {
            Doubt.BETWEEN: (outcome.margin == 0) | (own < (0 if threshold else limits.probability)),
            Doubt.NO_PREDICTOR: ~np.isin(odds.argmax(axis=1), columns),
            Doubt.TOO_FEW: untested.any(axis=1) | (outcome.winner < 0) | outcome.barred,
        }
        return cls(
            read,
            [p for p in predictors if p.name not in found],
            election,
            [pool.labels[column] for column in columns],
            class_of,
            cast,
            results,
            outcome.winner,
            outcome.runner_up,
            outcome.margin,
            np.maximum(gravest(doubts), checked.min(axis=1)),  # one training without doubt serves
            limits,
            readers,
            readouts,
            pool,
            places,
            tally,
        )

    @cached_property
    def called(self) -> np.ndarray:
        return self.doubt == Doubt.NONE

    @cached_property
    def unfit(self) -> np.ndarray:
        """Marks the samples that failed a check of their data, and so have no probabilities."""
        return self.doubt >= Doubt.FOREIGN

    @cached_property
    def tie(self) -> np.ndarray:
        return self.margin == 0

    @cached_property
    def winner(self) -> np.ndarray:
        return self._labels_of(self.winning)

    @cached_property
    def runner_up(self) -> np.ndarray:
        return self._labels_of(self.second)

    @cached_property
    def reason(self) -> np.ndarray:
        reason = np.array([REASONS[one] for one in Doubt], dtype=object)[self.doubt]
        for row in np.flatnonzero(self.doubt == Doubt.BETWEEN):
            reason[row] = reason[row].format(self.winner[row], self.rival(row))
        return reason

    @cached_property
    def is_training(self) -> np.ndarray:
        return np.any([readout.is_training for readout in self._readouts], axis=0)

    @property
    def labels(self) -> list[Label]:
        """All the trainings' classes, with a predictor or without."""
        return self._pool.labels

    @property
    def log_odds(self) -> np.ndarray:
        """samples x `labels`."""
        return self._pool.log_odds

    @cached_property
    def probabilities(self) -> np.ndarray:
        """samples x `classes`, for classes that are equally likely beforehand; flat where unfit."""
        log_odds = np.where(self._pool.weighed, self.log_odds, -1e300)[:, self._columns]
        return softmax(np.where(self.unfit[:, None], 0, log_odds), axis=1)

    @cached_property
    def _overall(self) -> np.ndarray:
        """As `probabilities`, but classes without a predictor keep their share."""
        return np.where(self.unfit[:, None], 0, self._pool.probabilities[:, self._columns])

    @property
    def is_elsewhere(self) -> bool:
        return any(findings.is_elsewhere for findings in self.findings)

    @cached_property
    def scores(self) -> np.ndarray:
        """samples x `classes`: the log odds of each against all others; NaN where unfit."""
        logits = against_the_rest(np.where(self._pool.weighed, self.log_odds, -1e6))
        return np.where(self.unfit[:, None], np.nan, logits[:, self._columns])

    @property
    def threshold(self) -> Threshold | None:
        return _threshold_of([*self.predictors, *self.unread], self.election)

    @cached_property
    def confidence(self) -> np.ndarray:
        """The winner's probability among all `labels`; NaN where unfit."""
        columns = self._columns[self.class_of[self.winning]]
        return np.where(
            self.unfit, np.nan, self._pool.probabilities[np.arange(len(columns)), columns]
        )

    @cached_property
    def expected_accuracy(self) -> tuple[float, float]:
        """An 80% range for the share of the calls that are right; NaN without any call."""
        return expected_accuracy(self.confidence[self.called], self.is_elsewhere, self.validation)

    @property
    def validation(self) -> Validation | None:
        """Panel Size's estimate for these predictors, if their own election was held."""
        predictors = [*self.predictors, *self.unread]
        return validation_of(predictors) if self.election == predictors[0].election else None

    @cached_property
    def findings(self) -> list[Findings]:
        """For each training: what was done with the values, and what they showed."""
        return list(map(Findings.of, self._readers, self._readouts))

    @property
    def alignments(self) -> list[Alignment]:
        """For each training; for the layers of the core that build on a prediction."""
        return [reader.alignment for reader in self._readers]

    @property
    def genes(self) -> list[str]:
        """The names of the data's columns."""
        return list(self._readers[0].alignment.shared.resolver.given)

    def rival(self, sample: int, parent: str = "") -> Label:
        """The likeliest class besides the winner, whether or not it has a predictor.

        With a `parent`, that one's classes come last.
        """
        log_odds = np.where(self._pool.weighed[sample], self.log_odds[sample], -1e300)
        log_odds[self._columns[self.class_of[self.winning[sample]]]] = -np.inf
        if parent:
            log_odds[self._columns[np.array(self.parents) == parent]] -= 1e9
        return self.runner_up[sample] if self.tie[sample] else self.labels[log_odds.argmax()]

    def untestable(self, samples: Any = slice(None)) -> list[Label]:
        """The classes for which none of these samples has any gene."""
        tested = set(self.class_of[np.atleast_2d(self.cast[samples]).any(axis=0)])
        return [label for code, label in enumerate(self.classes) if code not in tested]

    def by_group(self, names: Any) -> GroupCalls:
        """`names` has each sample's group."""
        winners, least = (
            self.class_of[self.winning],
            0 if self.threshold else self.limits.probability,
        )
        return GroupCalls.of(
            names, self.classes, self.parents, winners, self._overall, self.doubt, least
        )

    @cached_property
    def parents(self) -> list[str]:
        """For each of `classes`, the broader class that it belongs to, or ""."""
        found = {
            code: p.parent
            for code, p in zip(self.class_of, self.predictors, strict=True)
            if p.parent
        }
        return [found.get(code, "") for code in range(len(self.classes))]

    @cached_property
    def broader(self) -> Broader:
        """For a sample that lies between classes, their parent if that is likely enough."""
        between = self.doubt == Doubt.BETWEEN
        return Broader.of(self.parents, self._overall, between, self.limits.probability)

    def candidates(self) -> np.ndarray:
        """samples x `classes`: marks the fewest that together reach the probability of a call."""
        order = np.argsort(-self.probabilities, axis=1)
        ranked = np.take_along_axis(self._overall, order, axis=1)
        marks = np.zeros(order.shape, dtype=bool)
        np.put_along_axis(
            marks, order, ranked.cumsum(axis=1) - ranked < self.limits.probability, axis=1
        )
        # A sample between two classes may be either, however its odds lean.
        marks[np.arange(len(order)), order[:, 0]] = True
        marks[np.arange(len(order)), order[:, 1 % order.shape[1]]] |= self.doubt == Doubt.BETWEEN
        marks[self.called] = np.eye(order.shape[1], dtype=bool)[
            self.class_of[self.winning[self.called]]
        ]
        return marks & (self.doubt <= Doubt.BETWEEN)[:, None]

    @property
    def has_votes(self) -> bool:
        """A signature has no training curves to vote by."""
        return not any(predictor.training.signature for predictor in self.predictors)

    def count_votes(self, progress: Progress = no_progress) -> None:
        """The weighted election does not need the votes, so they are counted when first wanted."""
        if not self._tally and not self.has_votes:
            self._tally.append(np.zeros((2, *self.cast.shape)))
        elif not self._tally:
            self._tally.append(_counted(self._readers, self._places, progress))

    @cached_property
    def own(self) -> np.ndarray:
        self.count_votes()
        return self._tally[0][0].astype(int)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.own / np.maximum(self.cast, 1) if self.has_votes else self.own * np.nan

    def matches(self, predictor: int) -> list[Match]:
        reader, genes = self._place(predictor)
        return [reader.alignment.shared.matches[gene] for gene in genes]

    def given(self, samples: np.ndarray, predictor: int) -> np.ndarray:
        """samples x the predictor's genes: the values as they came."""
        reader, genes = self._place(predictor)
        return reader.alignment.shared.on_panel(reader.alignment.shared.read(samples))[:, genes]

    def aligned(self, samples: np.ndarray) -> list[np.ndarray]:
        """For each predictor, samples x its genes: the values on the training scale."""
        values = [reader.aligned(samples) for reader in self._readers]
        return [values[n][:, self._place(p)[1]] for p, (n, _) in enumerate(self._places)]

    def contributions(self, samples: np.ndarray) -> list[np.ndarray]:
        """For each predictor, samples x its genes x `labels`. Together they add up to the log odds,
        since a gene that several predictors have counts for the first."""
        parts, found = self._contributions(samples), []
        for predictor, (number, _) in enumerate(self._places):
            genes = self._place(predictor)[1]
            found.append(parts[number][:, genes])
            parts[number][:, genes] = 0
        return found

    def label_columns(self, predictor: int) -> np.ndarray:
        """Where its training's classes are among `labels`."""
        return self._pool.columns[self._places[predictor][0]]

    def ballot(self, sample: int, predictor: int) -> Ballot:
        rows, (reader, genes) = np.array([sample]), self._place(predictor)
        ballot = Ballot.of(self.predictors[predictor], reader.aligned(rows)[0, genes])
        if self.election == "votes":
            return ballot
        columns = self.label_columns(predictor)
        parts = self._contributions(rows)[self._places[predictor][0]][0][np.ix_(genes, columns)]
        others = self.log_odds[sample, columns] - parts.sum(axis=0)
        return replace(ballot, contributions=parts, others=others)

    def ballots(self, sample: int) -> list[Ballot]:
        """Each predictor's heights and votes, as the original method has them."""
        pairs = zip(self.predictors, self.aligned(np.array([sample])), strict=True)
        return [Ballot.of(predictor, values[0]) for predictor, values in pairs]

    def explain(self, sample: int) -> Explanation:
        """Why the winner leads its rival. For a broader call, the rival is of another kind."""
        winner, rows = self.winner[sample], np.array([sample])
        rival = self.rival(sample, self.broader.label[sample])
        pair, readings = [self.labels.index(label) for label in (winner, rival)], []
        weighted = self.election == "weighted"
        for number, reader in enumerate(self._readers):
            own = self._pool.columns[number].tolist()
            if set(pair) <= set(own) and self._pool.heard[sample, number]:
                parts = (
                    self._pool.pooled(number, rows, reader.contributions(rows))[0][:, own]
                    if weighted
                    else None
                )
                codes = own.index(pair[0]), own.index(pair[1])
                readings.append(Reading(reader, reader.aligned(rows)[0], parts, codes))
        total = (
            self.log_odds[sample, pair] @ [1, -1]
            if weighted
            else sum(r.leads.sum() for r in readings)
        )
        return Explanation.of(winner, rival, float(total), readings)

    def patients(
        self, rows: np.ndarray, codes: np.ndarray, annotations: Mapping[str, Any]
    ) -> np.ndarray:
        """A code for each of these rows of known class that is equal for a patient's samples."""
        read, order = self.alignments[0], np.argsort(codes, kind="stable")
        values = (
            read.shared.read(rows, read.conversion)
            if len(rows) <= MOST_COMPARED
            else np.zeros((len(rows), 1))
        )
        classes = Classes(tuple(range(codes.max() + 1)), order, codes[order]).without_empty()
        own = {title: np.asarray(cells)[rows] for title, cells in annotations.items()}
        groups = Groups.of(Expression.of(values), classes, None, own)
        return groups.codes if groups else np.arange(len(rows))

    def checks(self, sample: int) -> dict[Doubt, bool | None]:
        """Whether it passed each, by the winner's training; None where one could not be made."""
        number = self._places[max(self.winning[sample], 0)][0]
        found = explanation.checks(
            self._readers[number], self._readouts[number], sample, self.limits
        )
        return {Doubt.TOO_FEW: bool(self.doubt[sample] != Doubt.TOO_FEW)} | found

    def class_map(self) -> ClassMap:
        """For the first training. Samples that could not be read have no place."""
        reader, own = self._readers[0], self._pool.columns[0]
        rows = reader.alignment.shared.sampled
        rows = rows[self.doubt[rows] < Doubt.OFF_SCALE]
        codes = np.full(len(self.labels), -1)
        codes[own] = np.arange(len(own))
        calls = np.where(self.called, codes[self._columns[self.class_of[self.winning]]], -1)
        return ClassMap.of(reader, rows, calls[rows])

    def calibrated(self, y: Any = None, name: str = "") -> tuple[list[Predictor], list[str]]:
        """The predictors, with what these samples show of their platform, and notes on those."""
        moved, notes = zip(*(calibrated(r.alignment, y, name) for r in self._readers), strict=True)
        predictors = [moved[number][member] for number, member in self._places]
        found = validation_of([*self.predictors, *self.unread])
        pairs = zip(predictors, self.predictors, strict=True)
        whole = not self.unread and all(len(new.genes) == len(old.genes) for new, old in pairs)
        kept = replace(found, panel=panel_id(predictors)) if found and whole else None
        said = list(dict.fromkeys(note for some in notes for note in some))
        return [replace(predictor, validation=kept) for predictor in predictors], said

    @cached_property
    def _columns(self) -> np.ndarray:
        """Where `classes` are among `labels`."""
        return np.array([self.labels.index(label) for label in self.classes])

    def _contributions(self, samples: np.ndarray) -> list[np.ndarray]:
        return [
            self._pool.pooled(number, samples, reader.contributions(samples))
            for number, reader in enumerate(self._readers)
        ]

    def _place(self, predictor: int) -> tuple[Reader, np.ndarray]:
        """Its training's reader, and where its genes are among that one's."""
        number, member = self._places[predictor]
        return self._readers[number], self._readers[number].panel.members[member]

    def _labels_of(self, predictors: np.ndarray) -> np.ndarray:
        labels = [self.classes[code] for code in self.class_of]
        if (predictors < 0).any() or len(set(map(type, labels))) > 1:
            return np.array([*labels, None], dtype=object)[predictors]
        return np.array(labels)[predictors]


def _threshold_of(predictors: Sequence[Predictor], election: Election) -> Threshold | None:
    found = validation_of(predictors)
    return found.threshold if found and election == "weighted" else None


def _gather(by_training: Sequence[np.ndarray], places: list[tuple[int, int]]) -> np.ndarray:
    """Joins arrays whose last axis runs over one training's predictors."""
    return np.stack([by_training[number][..., member] for number, member in places], axis=-1)


def _counted(
    readers: Sequence[Reader], places: list[tuple[int, int]], progress: Progress
) -> np.ndarray:
    n = len(readers)
    return _gather(
        [r.tally(stage(progress, i / n, (i + 1) / n)) for i, r in enumerate(readers)], places
    )
