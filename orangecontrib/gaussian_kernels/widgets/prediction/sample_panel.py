"""Why one sample got its call: predictors, then one's votes, then one gene's curves."""

from functools import cache

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QTabBar, QVBoxLayout, QWidget

from ...core import Predictor
from ...core.calling.explanation import Ballot
from ...core.calling.votes import NO_CLASS
from ...text.phrases import brief, description, shorten
from ..common import wording
from ..common.chart import CurveChart
from ..common.colors import GREEN, color_of, shade, swatch
from ..common.controls import note, row, split
from ..common.grid import Column, Grid
from .calls import Calls
from .wording import verdict

MOST_PANELS = 50
_CLASSES_IN_SIGHT = 4


class SamplePanels(QWidget):
    """A tab for each selected sample."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: Calls | None = None
        self.samples = np.arange(0)
        self.ballot: Ballot | None = None
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.currentChanged.connect(lambda: self._show_sample())
        self.verdict = note()
        self.predictors, self.votes, self.chart = (
            Grid(sortable=False),
            Grid(sortable=False),
            CurveChart(),
        )
        self.predictors.chosen.connect(self._show_votes)
        self.votes.chosen.connect(self._draw)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(row(self.tabs, self.verdict, vertical=True))
        layout.addWidget(
            split(Qt.Horizontal, (self.predictors, 400), (self.votes, 470), (self.chart, 310)), 1
        )

    def show_samples(self, calls: Calls | None, samples: np.ndarray) -> None:
        self.calls, self.samples = calls, samples[:MOST_PANELS]
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for name in calls.names[self.samples] if calls else []:
            self.tabs.addTab(shorten(str(name), 28).replace("&", "&&"))
        self.tabs.blockSignals(False)
        self._show_sample()

    @property
    def sample(self) -> int:
        return int(self.samples[self.tabs.currentIndex()])

    def _show_sample(self) -> None:
        if self.calls is None or not len(self.samples):
            self.verdict.setText(
                "Select samples to see the reasons for their calls." if self.calls else ""
            )
            self.predictors.clear()
        else:
            result = self.calls.result
            self.verdict.setText(verdict(self.calls, self.sample))
            order = np.argsort(-result.results[self.sample], kind="stable")
            self.predictors.show_items(_predictor_columns(self.calls, self.sample), order)
            self.predictors.select([max(result.winning[self.sample], 0)])
        self._show_votes()

    def _show_votes(self) -> None:
        index = self.predictors.current()
        if self.calls is None or index is None:
            self.ballot = None
            self.votes.clear()
        else:
            predictor = self.calls.result.predictors[index]
            self.ballot = ballot = self.calls.result.ballot(self.sample, index)
            totals = 1 if ballot.contributions is None else 2
            n_genes = len(predictor.genes)
            # The totals come first, so that they are seen without scrolling.
            genes = np.arange(n_genes)
            if ballot.contributions is not None:
                genes = np.argsort(-np.abs(ballot.contributions[:, predictor.code]), kind="stable")
            order = np.r_[n_genes, genes, n_genes + 1 : n_genes + totals].astype(int)
            self.votes.show_items(_vote_columns(predictor, ballot), order)
            self.votes.select(genes[:1], reveal=False)
        self._draw()

    def _draw(self) -> None:
        index, gene = self.predictors.current(), self.votes.current()
        if (
            self.calls
            and self.ballot
            and index is not None
            and gene is not None
            and gene < len(self.ballot.values)
        ):
            predictor, winner = (
                self.calls.result.predictors[index],
                self.calls.result.winner[self.sample],
            )
            named = tuple(c for c, label in enumerate(predictor.training.labels) if label == winner)
            self.chart.show_gene(predictor, gene, self.ballot.values[gene], named)
        else:
            self.chart.clear()


def _predictor_columns(calls: Calls, sample: int) -> list[Column]:
    result = calls.result
    predictors, names = result.predictors, brief((p.name for p in result.predictors), 18)

    @cache
    def most_voted(index: int) -> str:
        code = result.ballot(sample, index).most_voted
        if code != NO_CLASS:
            return brief(predictors[index].training.labels)[code]
        return "tie" if result.cast[sample, index] else ""

    columns = [
        Column(
            "Predictor",
            lambda p: names[p],
            tip=lambda p: predictors[p].name,
            icon=lambda p: swatch(color_of(predictors[p])),
            bold=lambda p: p == result.winning[sample],
        ),
        Column(
            "Share",
            lambda p: wording.share(result.own[sample, p], result.cast[sample, p]),
            "Votes for its own class over votes cast",
            numeric=True,
        ),
        Column("Most voted", most_voted),
    ]
    if result.election == "weighted":
        columns.insert(
            1,
            Column(
                "Evidence",
                lambda p: f"{result.results[sample, p]:+.2f}",
                "The sum of all genes' contributions. A lead of 1 multiplies the odds by 2.7.",
                numeric=True,
            ),
        )
    return columns


def _vote_columns(predictor: Predictor, ballot: Ballot) -> list[Column]:
    """Items are the genes, then the totals, then (if weighted) the other predictors' genes."""
    n_genes, labels = len(predictor.genes), predictor.training.labels
    if ballot.contributions is None or ballot.others is None:
        totals = [str(np.sum(ballot.votes == code)) for code in range(len(labels))]
        cells = [
            [
                wording.number(h, ".3f" if 1e-3 < np.nanmax(hs, initial=0) < 1e3 else ".1e")
                for h in hs
            ]
            for hs in ballot.heights
        ] + [totals]
        names, about = (
            [*predictor.gene_names, "Votes"],
            "the curve's height at the sample's value; the tallest gets the vote",
        )
    else:
        table = [
            *ballot.contributions,
            ballot.contributions.sum(axis=0) + ballot.others,
            ballot.others,
        ]
        cells = [[f"{part:+.3f}" for part in parts] for parts in table]
        names, about = (
            [*predictor.gene_names, "Sum", "Other genes"],
            "what the gene adds to the evidence; green marks its vote, the tallest curve",
        )

    titles = brief(labels, 13)

    def column(code: int) -> Column:
        def voted(item: int) -> bool:
            return item < n_genes and ballot.votes[item] == code

        return Column(
            titles[code],
            lambda i: cells[i][code],
            f"{labels[code]}: {about}",
            numeric=True,
            color=lambda i: GREEN if voted(i) else None,
            background=lambda i: shade(GREEN, 0.2) if voted(i) else None,
            bold=lambda i: voted(i) or i == n_genes,
        )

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
        *map(column, _class_order(predictor, ballot)),
    ]


def _class_order(predictor: Predictor, ballot: Ballot) -> list[int]:
    """Where the columns cannot all be seen, the predictor's class and the leading ones are."""
    codes = list(range(len(predictor.training.labels)))
    if len(codes) <= _CLASSES_IN_SIGHT:
        return codes
    totals = np.bincount(ballot.votes[ballot.votes >= 0], minlength=len(codes))
    if ballot.contributions is not None:
        totals = ballot.contributions.sum(axis=0) + ballot.others
    return sorted(codes, key=lambda code: (code != predictor.code, -totals[code]))
