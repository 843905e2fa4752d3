"""The winner against the runner-up, as signed bars that add up."""

from typing import NamedTuple

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QWidget

from ...core.calling.explanation import Explanation, Ground
from ...text.phrases import abridged, brief, counted, description, factor
from ..common.chart import CurveChart
from ..common.colors import GREY
from ..common.controls import split
from ..common.grid import Column, Grid
from .calls import Calls


class Bar(NamedTuple):
    title: str
    lead: float  # log odds for the winner
    about: str
    ground: Ground | None = None


def bars_of(why: Explanation) -> list[Bar]:
    bars = [
        Bar(
            f"{abridged(gene.name, 24)} is {'high' if gene.is_high else 'low'}",
            gene.lead,
            description(gene.predictor.genes[gene.gene].annotations),
            gene,
        )
        for gene in why.genes
    ]
    if why.n_others:
        bars.append(Bar(counted(why.n_others, "other gene"), why.others, "Each counts for little"))
    if abs(why.correction) > 1e-9:
        about = "Genes that rise and fall together partly say the same, and this allows for that"
        bars.append(Bar("Genes that move together", why.correction, about))
    return [*bars, Bar("In all", why.total, "All the lines above, multiplied")]


class WhyView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self.grid, self.chart = Grid(sortable=False), CurveChart()
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.grid.chosen.connect(self._draw)
        QHBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        self.layout().addWidget(split(Qt.Horizontal, (self.grid, 820), (self.chart, 360)))

    def show_sample(self, calls: Calls | None, sample: int) -> None:
        why = calls.result.explain(sample) if calls and not calls.result.unfit[sample] else None
        self.bars = bars_of(why) if why else []
        if calls and why:
            self.grid.show_items(_columns(self.bars, why, calls.colors), len(self.bars))
            self.grid.select([0])
        else:
            self.grid.clear()
        self._draw()

    def _draw(self) -> None:
        item = self.grid.current()
        if item is not None and (gene := self.bars[item].ground):
            self.chart.show_gene(gene.predictor, gene.gene, gene.value, gene.classes, pair=True)
        else:
            self.chart.clear("Select a gene to see its curves." if self.bars else "")


def _columns(bars: list[Bar], why: Explanation, colors: dict[str, str]) -> list[Column]:
    labels = [str(why.winner), str(why.rival)]
    names, inks = brief(labels, 22), [colors.get(label, GREY) for label in labels]
    # One scale for all bars, on which those for the runner-up keep some room.
    right = max(max(bar.lead for bar in bars), 1e-9)
    left = max(-min(bar.lead for bar in bars), right / 4)
    zero = left / (left + right)

    def segments(i: int) -> list[tuple[float, float, str]]:
        end = zero + bars[i].lead / (left + right)
        return [(zero, end, inks[bars[i].lead < 0]), (zero, zero, GREY)]

    def is_total(i: int) -> bool:
        return i == len(bars) - 1

    return [
        Column(
            "In this sample", lambda i: bars[i].title, tip=lambda i: bars[i].about, bold=is_total
        ),
        Column(
            "", lambda i: bars[i].about if bars[i].ground else "", color=lambda _: GREY, widest=30
        ),
        Column(
            f"◄ {names[1]}   or   {names[0]} ►",
            lambda i: f"{bars[i].lead:+.3f}",
            "Bars to the right speak for the winner, and bars to the left for the runner-up",
            tip=lambda i: f"Log odds {bars[i].lead:+.3f}",
            stretch=True,
            segments=segments,
        ),
        Column(
            "Makes likelier",
            lambda i: f"{names[bars[i].lead < 0]} × {factor(bars[i].lead)}",
            "The class that it speaks for, and by how much it multiplies its odds",
            bold=is_total,
        ),
    ]
