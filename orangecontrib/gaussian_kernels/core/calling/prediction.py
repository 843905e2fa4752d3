"""Predict samples: match genes, align values, hold the election, and withhold what is doubtful."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..data.classes import Label
from ..data.expression import Expression, as_matrix
from ..data.treatment import Treatment
from ..genes.names import gene_names
from ..genes.resolver import Annotations, Match, Resolver
from ..predictors.predictor import Election, Predictor
from ..threads import Progress, no_progress, stage
from . import withholding
from .alignment import Align
from .election import NO_CLASS, Readings, check_election, contenders, elect
from .panel import Panel
from .poll import Counts, Poll
from .shared_genes import SharedGenes


class NoGenesInCommon(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class Ballot:
    """How one predictor's genes voted on one sample."""

    values: np.ndarray  # genes
    heights: np.ndarray  # genes x classes
    votes: np.ndarray  # genes: a class code, NO_CLASS or NO_VOTE
    contributions: np.ndarray | None  # genes x classes, in the weighted election
    others: np.ndarray | None  # classes: what the other predictors' genes contribute


class Prediction:
    """Arrays have a row for each sample; two-dimensional ones a column for each predictor."""

    def __init__(
        self,
        predictors: Sequence[Predictor],
        polls: Sequence[Poll],
        counts: Sequence[Counts],
        strictness: str,
        genes: list[str],
    ) -> None:
        self.genes = genes  # of the new data
        self.predictors, self.polls, self.counts = list(predictors), polls, counts
        self.election: Election = "votes" if polls[0].weights is None else "weighted"
        self._place = {
            id(predictor): (panel, member)
            for panel, poll in enumerate(polls)
            for member, predictor in enumerate(poll.panel.predictors)
        }
        self.own, self.cast = self._gather("own"), self._gather("cast")
        self.shares = self.own / np.maximum(self.cast, 1)
        self.results = self._gather("results")  # shares, or the weighted sums
        self.is_training = np.any([part.seen for part in counts], axis=0)

        labels = {str(predictor.label): predictor.label for predictor in predictors}
        self.classes: list[Any] = sorted(labels.values(), key=lambda c: (isinstance(c, str), c))
        names = [str(label) for label in self.classes]
        self._class_of = np.array([names.index(str(p.label)) for p in predictors])
        standing = self._gather("standing")
        among = contenders(standing, self.cast)
        outcome = elect(self.results, self._gather("height_share"), self._class_of, among)
        self.winning, self.second = outcome.winner, outcome.runner_up  # predictors; -1 for none
        self.margin = outcome.margin
        self.tie = outcome.margin == 0
        self.winner, self.runner_up = self._labels(self.winning), self._labels(self.second)
        # samples x classes: no predictor of the class has enough genes to stand.
        self.untested = ~np.column_stack(
            [standing[:, self._class_of == c].any(axis=1) for c in range(len(labels))]
        )
        self.likeness_needed = np.zeros(len(self.winning))
        self.reason, self.unfit = self._reasons(strictness)
        self.called = self.reason == ""

    def place(self, predictor: int) -> tuple[Poll, Counts, np.ndarray]:
        """A predictor's poll, its counts, and where its genes are among the panel's."""
        panel, member = self._place[id(self.predictors[predictor])]
        return self.polls[panel], self.counts[panel], self.polls[panel].panel.members[member]

    def untestable(self) -> list[Label]:
        """Classes for which no sample has enough genes."""
        return [label for code, label in enumerate(self.classes) if self.untested[:, code].all()]

    def matches(self, predictor: int) -> list[Match]:
        poll, _, genes = self.place(predictor)
        return [poll.shared.panel_matches[gene] for gene in genes]

    def most_voted(self, sample: int, predictor: int) -> Label | None:
        panel, member = self._place[id(self.predictors[predictor])]
        code = self.counts[panel].most_voted[sample, member]
        return None if code == NO_CLASS else self.predictors[predictor].training.labels[code]

    def readings(self, samples: np.ndarray, predictor: int) -> tuple[np.ndarray, Readings]:
        """A predictor's values in these samples, as they vote, and its curves' heights there."""
        poll, counts, genes = self.place(predictor)
        values = poll.voting(counts.aligned[samples])[:, genes]
        return values, Readings.of(
            [gene.curves for gene in self.predictors[predictor].genes], values
        )

    def ballot(self, sample: int, predictor: int) -> Ballot:
        poll, counts, genes = self.place(predictor)
        values, readings = self.readings(np.array([sample]), predictor)
        rows = readings.index[0]
        heights = np.where(rows[:, None] > 0, np.exp(readings.log_heights[rows]), np.nan)
        if poll.weights is None:
            return Ballot(values[0], heights, readings.votes[rows], None, None)
        contributions = readings.evidence[rows] * poll.weights[genes, None]
        total = poll.panel.read(poll.voting(counts.aligned[[sample]])).weighted(poll.weights)[0]
        return Ballot(
            values[0],
            heights,
            readings.votes[rows],
            contributions,
            total - contributions.sum(axis=0),
        )

    @cached_property
    def probabilities(self) -> np.ndarray:
        """samples x `classes`, for classes that are equally likely beforehand; flat where unfit."""
        names = [str(label) for label in self.classes]
        result = np.zeros((len(self.winning), len(names)))
        for poll, counts in zip(self.polls, self.counts, strict=True):
            rows = self._won_by(poll)
            for code, label in enumerate(poll.panel.training.labels):
                if str(label) in names:
                    result[rows, names.index(str(label))] = counts.probabilities[rows, code]
        result[self.unfit] = 1
        result += 1e-12
        return result / result.sum(axis=1, keepdims=True)

    def _gather(self, name: str) -> np.ndarray:
        places = [self._place[id(predictor)] for predictor in self.predictors]
        return np.column_stack(
            [getattr(self.counts[panel], name)[:, member] for panel, member in places]
        )

    def _labels(self, predictors: np.ndarray) -> np.ndarray:
        labels = [predictor.label for predictor in self.predictors]
        if (predictors < 0).any() or len(set(map(type, labels))) > 1:
            return np.array([*labels, None], dtype=object)[predictors]
        return np.array(labels)[predictors]

    def _won_by(self, poll: Poll) -> np.ndarray:
        ours = [predictor.training.id == poll.panel.training.id for predictor in self.predictors]
        return np.array([*ours, False])[self.winning]

    def _reasons(self, strictness: str) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's reason, and whether it is unfit. Graver reasons overwrite lesser ones."""
        reason = np.full(len(self.winning), "", dtype=object)
        rows = np.arange(len(reason))
        split = np.zeros(len(reason), dtype=bool)
        codes = np.array([predictor.code for predictor in self.predictors])[self.winning]
        # Nearly all votes go to two classes, and a third or more of them to the second.
        first, second = self.shares[rows, self.winning], self.shares[rows, self.second]
        two_way = (self.second >= 0) & (first + second >= 0.9) & (2 * second >= first)
        for poll, counts in zip(self.polls, self.counts, strict=True):
            won, cohort = self._won_by(poll), poll.alignment.cohort
            limit = poll.likeness.limit(strictness)
            if cohort and won.any():
                # On another platform every sample is less like the training's.
                limit *= np.clip(np.median(counts.likeness[won]), 0.5, 1)
            self.likeness_needed[won] = limit
            faint = counts.likeness < limit
            close = self.margin <= withholding.margin_limit(
                poll.panel.left_out_margins(poll.weights), strictness
            )
            unlike = counts.far | counts.favours_absent | (faint & ~two_way) | (first == 0)
            reason[won & unlike] = withholding.UNLIKE
            split |= won & ~unlike & (close | faint)
            if cohort:
                reason[won & ~cohort.callable[np.where(won, codes, 0)]] = withholding.ONE_CLASS
            reason[won & counts.off_scale] = withholding.scale_reason(
                poll.alignment.fit.informative, counts.before
            )[won & counts.off_scale]
        for poll, counts in zip(self.polls, self.counts, strict=True):
            # A class whose predictors cannot read these data has had no chance to win.
            if poll.alignment.fault:
                reason[:] = withholding.scale_reason(True, counts.before)
        reason[self.untested.any(axis=1)] = withholding.TOO_FEW
        if any(poll.alignment.fault == withholding.NO_DEPTH for poll in self.polls):
            reason[:] = withholding.NO_DEPTH
        unfit = reason != ""
        for row in np.flatnonzero(split & ~unfit):
            reason[row] = withholding.between(self.winner[row], self.runner_up[row])
        return reason, unfit


def predict(
    predictors: Sequence[Predictor],
    X: Any,
    genes: Sequence[str],
    *,
    election: Election,
    align: Align = "auto",
    strictness: str = "normal",
    annotations: Annotations | None = None,
    mapping: Sequence[Sequence[str]] | None = None,
    treated: Treatment | None = None,
    progress: Progress = no_progress,
) -> Prediction:
    check_election(election)
    withholding.check_strictness(strictness)
    if not predictors:
        raise ValueError("No predictor is switched on.")
    data = Expression.of(as_matrix(X, genes))
    genes = gene_names(genes, data.shape[1])
    resolver = Resolver(genes, annotations, mapping)
    studies = dict.fromkeys(predictor.training.id for predictor in predictors)
    panels = [Panel([p for p in predictors if p.training.id == study]) for study in studies]
    covered = {str(predictor.label) for predictor in predictors}
    polls, counts = [], []
    for number, panel in enumerate(panels):
        shared = SharedGenes(panel, data, resolver)
        if not len(shared.in_panel):
            raise NoGenesInCommon(_nothing_matches(panel, resolver, len(panels) > 1))
        polls.append(Poll(panel, shared, election, align, treated, covered))
        counts.append(
            polls[-1].count(stage(progress, number / len(panels), (number + 1) / len(panels)))
        )
    return Prediction(predictors, polls, counts, strictness, genes)


def _nothing_matches(panel: Panel, resolver: Resolver, one_of_several: bool) -> str:
    whose = ", ".join(p.name for p in panel.predictors[:4]) if one_of_several else "the predictors"
    wanted = ", ".join(gene.name for gene in panel.genes[:3])
    dates = (
        f" Names such as {resolver.dates[0]} look like spreadsheet dates." if resolver.dates else ""
    )
    return (
        f"No gene of {whose} is in the data. They have names like {wanted}; the data have names "
        f"like {', '.join(resolver.names[:3])}.{dates} Add the other names as a gene annotation "
        "or give a mapping table. If the genes are in rows, transpose the data."
    )
