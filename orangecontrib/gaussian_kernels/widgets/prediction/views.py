"""The Prediction widget's cohort-wide views: calls, matched genes and alignment."""

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...core.calling.alignment import spread_rows
from ...phrases import shorten
from ..common import wording
from ..common.chart import CurveChart, Ticks, drawing_of
from ..common.colors import GREEN, GREY, RED, color_of, shade, swatch
from ..common.controls import split
from ..common.grid import Column, Grid
from .calls import RIGHT, WRONG, Calls
from .wording import match_text

_MOST_NEW_TICKS = 400


def call_columns(calls: Calls) -> list[Column]:
    result = calls.result
    icons = {label: swatch(color) for label, color in calls.colors.items()}

    def share(sample: int, predictor: int) -> str:
        return (
            wording.share(result.own[sample, predictor], result.cast[sample, predictor])
            if predictor >= 0
            else ""
        )

    def runner_up(sample: int) -> str:
        second = result.second[sample]
        return (
            ""
            if second < 0
            else (
                f"{result.runner_up[sample]} "
                f"{result.own[sample, second]}/{result.cast[sample, second]}"
            )
        )

    def known(sample: int) -> str:
        verdict, truth = calls.verdict[sample], calls.truth[sample]
        if verdict in (RIGHT, WRONG):
            return f"{'✓' if verdict == RIGHT else '✗'} {truth}"
        return str(verdict if result.is_training[sample] else truth)

    def known_color(sample: int) -> str | None:
        return (
            {RIGHT: GREEN, WRONG: RED}.get(calls.verdict[sample], GREY)
            if result.called[sample]
            else GREY
        )

    def cell(index: int) -> Column:
        predictor, shares = result.predictors[index], result.shares[:, index]
        color = color_of(predictor)
        return Column(
            shorten(predictor.name, 14),
            lambda i: f"{result.own[i, index]}/{result.cast[i, index]}",
            f"{predictor.name}: votes for {predictor.label} over votes cast",
            lambda: shares,
            numeric=True,
            background=lambda i: shade(color, shares[i]),
        )

    won = np.arange(len(calls.names)), result.winning
    columns = [
        Column("Sample", lambda i: str(calls.names[i]), keys=lambda: calls.name_order),
        Column(
            "Winner",
            lambda i: calls.winners[i] + " (tie)" * int(result.tie[i]),
            keys=lambda: calls.winner_codes,
            icon=lambda i: icons.get(calls.winners[i]),
            color=lambda i: None if result.called[i] else GREY,
        ),
        Column(
            "Share",
            lambda i: share(i, result.winning[i]),
            "Votes for the winner's class over votes cast. It is not a probability.",
            lambda: calls.share,
            numeric=True,
        ),
        Column(
            "Call",
            lambda i: result.reason[i] or "called",
            "Whether the winner can be trusted, or why the call is withheld",
            lambda: calls.reason_order,
            bold=lambda i: not result.called[i],
        ),
        Column("Runner-up", runner_up, keys=lambda: calls.second_codes),
    ]
    if result.election == "weighted":
        sums = result.results[won]
        columns.insert(
            2,
            Column(
                "Weighted",
                lambda i: f"{sums[i]:+.3f}",
                "The sum of the genes' contributions, which decides",
                lambda: sums,
                numeric=True,
            ),
        )
    if (calls.verdict != "").any():
        columns.append(
            Column(
                "True class",
                known,
                "✓ or ✗ says whether the winner is right",
                lambda: calls.verdict,
                color=known_color,
            )
        )
    return [*columns, *map(cell, range(len(result.predictors)))]


class GenesView(QWidget):
    """How each gene was matched, and where the new samples fall before and after alignment."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: Calls | None = None
        self.places: list[tuple[int, int]] = []
        self.grid, self.chart = Grid(), CurveChart()
        self.grid.chosen.connect(self._draw)
        QVBoxLayout(self).addWidget(split(Qt.Vertical, (self.grid, 300), (self.chart, 260)))

    def show_calls(self, calls: Calls | None) -> None:
        self.calls = calls
        if calls is None:
            self.grid.clear()
        else:
            predictors = calls.result.predictors
            self.places = [
                (p, g)
                for p, predictor in enumerate(predictors)
                for g in range(len(predictor.genes))
            ]
            self.grid.show_items(self._columns(calls), len(self.places))
            self.grid.select([0])
        self._draw()

    def _columns(self, calls: Calls) -> list[Column]:
        result, places = calls.result, self.places
        predictors = [result.predictors[p] for p, _ in places]
        genes = [predictor.genes[g] for predictor, (_, g) in zip(predictors, places, strict=True)]
        matches = [match for p in range(len(result.predictors)) for match in result.matches(p)]
        muted = [result.place(p)[0].muted[result.place(p)[2][g]] for p, g in places]
        return [
            Column(
                "Predictor",
                lambda i: predictors[i].name,
                icon=lambda i: swatch(color_of(predictors[i])),
            ),
            Column("Gene", lambda i: genes[i].name),
            Column(
                "In the new data",
                lambda i: (
                    match_text(matches[i], result.genes)
                    + "; does not hold up here, no vote" * int(muted[i])
                ),
                stretch=True,
                color=lambda i: RED if not matches[i].columns else GREY if muted[i] else None,
            ),
            Column(
                "Description", lambda i: wording.description(genes[i].annotations), stretch=True
            ),
        ]

    def _draw(self) -> None:
        calls, item = self.calls, self.grid.current()
        if calls is None or item is None:
            self.chart.clear()
            return
        index, gene = self.places[item]
        predictor, (poll, counts, genes) = calls.result.predictors[index], calls.result.place(index)
        rows = spread_rows(len(calls.names), _MOST_NEW_TICKS)
        stages = {"{}, as given": counts.before}
        if poll.alignment.changes_values:
            stages["{}, after alignment"] = counts.aligned
        drawings = [
            drawing_of(
                predictor,
                gene,
                title,
                new=Ticks(
                    values[rows, genes[gene]],
                    np.full(len(rows), -1),
                    lambda i: calls.names[rows[i]],
                ),
            )
            for title, values in stages.items()
        ]
        self.chart.show_predictor(predictor, drawings, "(new samples in pink)")
