"""The original method's view of a sample: predictors, then one's votes, then one gene's curves."""

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QWidget

from ...core import Predictor
from ...core.calling.explanation import Ballot
from ...core.calling.votes import NO_CLASS
from ...text.phrases import brief, description
from ..common import wording
from ..common.chart import CurveChart
from ..common.colors import GREEN, color_of, shade, swatch
from ..common.controls import split
from ..common.grid import Column, Grid
from .calls import Calls
from .wording import share

_CLASSES_IN_SIGHT = 4


class VotesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.ballots: list[tuple[Predictor, Ballot]] = []
        self.predictors, self.votes, self.chart = (
            Grid(sortable=False),
            Grid(sortable=False),
            CurveChart(),
        )
        self.predictors.chosen.connect(self._show_votes)
        self.votes.chosen.connect(self._draw)
        QHBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        self.layout().addWidget(
            split(Qt.Horizontal, (self.predictors, 380), (self.votes, 470), (self.chart, 330))
        )

    def show_sample(self, calls: Calls | None, sample: int) -> None:
        self.ballots = (
            list(zip(calls.result.predictors, calls.result.ballots(sample), strict=True))
            if calls
            else []
        )
        if calls is None:
            self.predictors.clear()
        else:
            cast = calls.result.cast[sample].clip(1)
            shares = [np.sum(ballot.votes == p.code) for p, ballot in self.ballots] / cast
            order = np.argsort(-shares, kind="stable")
            elected = calls.result.winning[sample] if calls.result.election == "votes" else -1
            self.predictors.show_items(_predictor_columns(self.ballots, elected), order)
            self.predictors.select([order[0] if elected < 0 else elected])
        self._show_votes()

    def _show_votes(self) -> None:
        if (index := self.predictors.current()) is None:
            self.votes.clear()
        else:
            count = len(self.ballots[index][0].genes)
            # The totals come first, so that they are seen without scrolling.
            self.votes.show_items(_vote_columns(*self.ballots[index]), np.r_[count, :count])
            self.votes.select([0], reveal=False)
        self._draw()

    def _draw(self) -> None:
        index, gene = self.predictors.current(), self.votes.current()
        if index is None or gene is None or gene == len(self.ballots[index][1].values):
            self.chart.clear()
            return
        predictor, ballot = self.ballots[index]
        self.chart.show_gene(
            predictor, gene, ballot.values[gene], tuple(ballot.votes[[gene]].clip(0))
        )


def _predictor_columns(ballots: list[tuple[Predictor, Ballot]], elected: int) -> list[Column]:
    names = brief((predictor.name for predictor, _ in ballots), 18)

    def most_voted(index: int) -> str:
        predictor, ballot = ballots[index]
        if ballot.most_voted != NO_CLASS:
            return brief(predictor.training.labels)[ballot.most_voted]
        return "tie" if np.isfinite(ballot.values).any() else ""

    return [
        Column(
            "Predictor",
            names.__getitem__,
            tip=lambda p: ballots[p][0].name,
            icon=lambda p: swatch(color_of(ballots[p][0])),
            bold=lambda p: p == elected,
        ),
        Column(
            "Share",
            lambda p: share(*ballots[p][::-1]),
            "Votes for its own class over votes cast",
            numeric=True,
        ),
        Column("Most voted", most_voted),
    ]


def _vote_columns(predictor: Predictor, ballot: Ballot) -> list[Column]:
    """Items are the genes, then the totals."""
    n_genes, labels = len(predictor.genes), predictor.training.labels
    totals = np.bincount(ballot.votes[ballot.votes >= 0], minlength=len(labels))
    names, titles = [*predictor.gene_names, "Votes"], brief(labels, 13)

    def column(code: int) -> Column:
        def voted(item: int) -> bool:
            return item < n_genes and ballot.votes[item] == code

        def height(item: int) -> str:
            if item == n_genes:
                return str(totals[code])
            plain = 1e-3 < np.nanmax(ballot.heights[item], initial=0) < 1e3
            return wording.number(ballot.heights[item, code], ".3f" if plain else ".1e")

        return Column(
            titles[code],
            height,
            f"{labels[code]}: its curve's height at the sample's value; the tallest gets the vote",
            numeric=True,
            color=lambda i: GREEN if voted(i) else None,
            background=lambda i: shade(GREEN, 0.2) if voted(i) else None,
            bold=lambda i: voted(i) or i == n_genes,
        )

    # Where the columns cannot all be seen, the predictor's class and the leading ones are.
    codes = list(range(len(labels)))
    if len(codes) > _CLASSES_IN_SIGHT:
        codes.sort(key=lambda code: (code != predictor.code, -totals[code]))
    return [
        Column(
            "Gene",
            names.__getitem__,
            bold=lambda i: i == n_genes,
            tip=lambda i: description(predictor.genes[i].annotations) if i < n_genes else "",
        ),
        Column(
            "Value",
            lambda i: (wording.number(ballot.values[i]) or "no vote") if i < n_genes else "",
            numeric=True,
        ),
        *map(column, codes),
    ]
