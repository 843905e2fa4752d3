"""The Prediction widget's cohort-wide views: calls, matched genes and alignment."""

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QCompleter, QInputDialog, QLineEdit, QVBoxLayout, QWidget

from ...core.calling.withholding import REASONS, Doubt
from ...core.data.treatment import spread_rows
from ...text.phrases import brief, description, probability
from ..common import wording
from ..common.chart import CurveChart
from ..common.colors import GREEN, GREY, RED, color_of, shade, swatch
from ..common.controls import button, note, row, split
from ..common.drawings import Sheet, Ticks, drawing_of
from ..common.grid import Column, Grid
from .calls import RIGHT, WRONG, Calls
from .wording import match_text, matching

_MOST_NEW_TICKS = 400
_MOST_SHARES = 6  # more would not fit; the selected sample has all of its own below


def call_columns(calls: Calls) -> list[Column]:
    result, weighted = calls.result, calls.result.election == "weighted"
    icons = {label: swatch(color) for label, color in calls.colors.items()}

    titles = brief((predictor.name for predictor in result.predictors), 12)
    short = dict(zip(map(str, result.labels), brief(result.labels, 24), strict=True))

    long = dict(zip(calls.classes, brief(calls.classes, 40), strict=True))

    def share(sample: int, predictor: int) -> str:
        return (
            wording.share(result.own[sample, predictor], result.cast[sample, predictor])
            if predictor >= 0
            else ""
        )

    def call(sample: int) -> str:
        winner, reason = calls.winners[sample], result.reason[sample]
        if result.doubt[sample] == Doubt.BETWEEN:
            reason = REASONS[Doubt.BETWEEN].format(short[winner], short[str(result.rival(sample))])
        if broader := result.broader.label[sample]:
            return f"{broader} (perhaps {short[winner]})"
        return long[winner] if result.called[sample] else f"no call: {reason}"

    def known(sample: int) -> str:
        verdict, truth = calls.verdict[sample], short.get(calls.truth[sample], calls.truth[sample])
        if verdict in (RIGHT, WRONG) and result.called[sample]:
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
            titles[index],
            lambda i: f"{result.own[i, index]}/{result.cast[i, index]}",
            f"{predictor.name}: votes for {predictor.label} over votes cast",
            lambda: shares,
            numeric=True,
            background=lambda i: shade(color, shares[i]),
        )

    columns = [
        Column("Sample", lambda i: str(calls.names[i]), keys=lambda: calls.name_order),
        Column(
            "Call",
            call,
            "The class, or why none is named",
            lambda: calls.call_order,
            tip=lambda i: result.reason[i] or calls.winners[i],
            stretch=weighted,
            widest=60,
            icon=lambda i: icons[calls.winners[i]] if result.called[i] else None,
            color=lambda i: None if calls.has_call[i] else GREY,
            bold=lambda i: bool(result.called[i]),
        ),
    ]
    if weighted:
        likely = result.doubt <= Doubt.BETWEEN  # for the rest, the likeliest class may be no class
        columns += [
            Column(
                "Probability",
                lambda i: probability(calls.probability[i]) if likely[i] else "",
                "How often the likeliest class is right, if the sample is of a trained class",
                lambda: np.where(likely, calls.probability, np.nan),
                numeric=True,
                color=lambda i: None if calls.has_call[i] else GREY,
                background=lambda i: (
                    shade(calls.colors[calls.winners[i]], result.confidence[i] ** 3)
                    if result.called[i]
                    else None
                ),
            )
        ]
    else:
        columns += [
            Column(
                "Share",
                lambda i: share(i, result.winning[i]) if result.called[i] else "",
                "Votes for the called class over votes cast. It is not a probability.",
                lambda: np.where(
                    result.called,
                    result.shares[np.arange(len(result.called)), result.winning],
                    np.nan,
                ),
                numeric=True,
            )
        ]
    if (calls.verdict != "").any():
        columns.append(
            Column(
                "True class",
                known,
                "✓ or ✗ says whether the call is right",
                lambda: calls.verdict_order,
                color=known_color,
            )
        )
    if weighted or len(result.predictors) > _MOST_SHARES:
        return columns
    return [*columns, *map(cell, range(len(result.predictors)))]


class GenesView(QWidget):
    """How each gene was matched, and where the new samples fall before and after alignment."""

    corrected = Signal(str, object)  # a gene, and its column: "" for none, None to let it be found

    def __init__(self) -> None:
        super().__init__()
        self.calls: Calls | None = None
        self._kept_row, self._in_sight = 0, False
        self.places: list[tuple[int, int]] = []
        self.grid, self.chart = Grid(), CurveChart()
        self.grid.chosen.connect(self._draw)
        self.other_button = button("Use Another Column…", self._ask_column)
        self.refuse_button = button("Leave Out", lambda: self._correct(""))
        self.reset_button = button("Match Automatically", lambda: self._correct(None))
        buttons = row(
            self.other_button, self.refuse_button, self.reset_button, QWidget(), stretch=3
        )
        listing = row(self.grid, buttons, vertical=True, stretch=0)
        self.summary = note()
        QVBoxLayout(self).addWidget(self.summary)
        self.layout().addWidget(split(Qt.Vertical, (listing, 320), (self.chart, 260)), 1)

    def _ask_column(self) -> None:
        if self.calls is not None:
            names = self.calls.result.genes
            dialog = QInputDialog(
                self, windowTitle="Use Another Column", labelText="Its name in the new data:"
            )
            dialog.setTextValue("")
            dialog.findChild(QLineEdit).setCompleter(
                QCompleter(names, dialog, caseSensitivity=Qt.CaseInsensitive)
            )
            while dialog.exec() and dialog.textValue().strip() not in names:
                dialog.setLabelText("The new data have no such column. Its name:")
            if dialog.result():
                self._correct(dialog.textValue().strip())

    def _correct(self, column: str | None) -> None:
        if self.calls is not None and (item := self.grid.current()) is not None:
            predictor, gene = self.places[item]
            self._kept_row = item
            self.corrected.emit(self.calls.result.predictors[predictor].genes[gene].name, column)

    def show_calls(self, calls: Calls | None) -> None:
        self.calls = calls
        if calls is None:
            self.grid.clear()
            self.summary.clear()
        else:
            self.summary.setText(matching(calls.result)[0])
            predictors = calls.result.predictors
            self.places = [
                (p, g)
                for p, predictor in enumerate(predictors)
                for g in range(len(predictor.genes))
            ]
            self.grid.show_items(self._columns(calls), len(self.places))
            self.grid.select([self._kept_row if self._kept_row < len(self.places) else 0])
        self._draw()

    def _columns(self, calls: Calls) -> list[Column]:
        result, places = calls.result, self.places
        predictors = [result.predictors[p] for p, _ in places]
        genes = [predictor.genes[g] for predictor, (_, g) in zip(predictors, places, strict=True)]
        matches = [match for p in range(len(result.predictors)) for match in result.matches(p)]
        return [
            Column(
                "Predictor",
                lambda i: predictors[i].name,
                icon=lambda i: swatch(color_of(predictors[i])),
            ),
            Column("Gene", lambda i: genes[i].name),
            Column(
                "In the new data",
                lambda i: match_text(matches[i], result.genes),
                stretch=True,
                color=lambda i: None if matches[i].columns else RED,
            ),
            Column("Description", lambda i: description(genes[i].annotations), stretch=True),
        ]

    def set_in_sight(self, in_sight: bool) -> None:
        """Aligning samples for the chart would hold up the first look at the calls."""
        self._in_sight = in_sight
        self._draw()

    def _draw(self) -> None:
        calls, item = self.calls, self.grid.current()
        if calls is None or item is None or not self._in_sight:
            self.chart.clear()
            return
        index, gene = self.places[item]
        predictor = calls.result.predictors[index]
        rows = spread_rows(len(calls.names), _MOST_NEW_TICKS)
        given, aligned = calls.result.given(rows, index), calls.result.aligned(rows)[index]
        stages = {"{}, as given": given}
        if not np.array_equal(given, aligned, equal_nan=True):
            stages["{}, after alignment"] = aligned
        drawings = [
            drawing_of(
                predictor,
                gene,
                title,
                new=Ticks(
                    values[:, gene],
                    np.full(len(rows), -1),
                    lambda i: calls.names[rows[i]],
                ),
            )
            for title, values in stages.items()
        ]
        self.chart.show_curves(Sheet.of(predictor.training, drawings, "New samples are pink."))
