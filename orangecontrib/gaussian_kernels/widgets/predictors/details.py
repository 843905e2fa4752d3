"""One predictor's genes, curves and training values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QMenu, QPushButton, QVBoxLayout, QWidget

from ...core import Predictor
from ...core.data.classes import Label
from ...core.predictors.predictor import summaries_of
from ...core.predictors.record import Samples
from ...text.phrases import brief, counted, description, shorten
from ..common.chart import CurveChart
from ..common.colors import GREEN, color_of
from ..common.controls import button, note, row, split
from ..common.grid import Column, Grid
from ..common.offer import is_current
from ..common.wording import number
from .shelf import Entry


class Details(QWidget):
    dropped = Signal(str)
    swapped = Signal(str, str)  # a gene, and its stand-in

    def __init__(self) -> None:
        super().__init__()
        self.entry: Entry | None = None
        self.title = note()
        self.genes, self.values, self.chart = Grid(), Grid(), CurveChart()
        self.genes.chosen.connect(self._show_gene)
        self.values.chosen.connect(self._draw)
        self.drop_button = button("Drop Gene", lambda: self.dropped.emit(self.gene_name()))
        self.swap_button = QPushButton("Swap for a Stand-in", autoDefault=False)
        self.swap_button.setMenu(QMenu(self))
        self.swap_button.menu().aboutToShow.connect(self.list_stand_ins)
        genes = row(self.genes, row(self.drop_button, self.swap_button), vertical=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(self.title)
        layout.addWidget(
            split(Qt.Horizontal, (genes, 370), (self.chart, 320), (self.values, 370)), 1
        )

    def gene_name(self) -> str:
        gene = self.genes.current()
        return self.entry.predictor.genes[gene].name if self.entry and gene is not None else ""

    def show_entry(self, entry: Entry | None) -> None:
        before, self.entry = self.gene_name(), entry
        if entry is None:
            self.title.clear()
            self.genes.clear()
        else:
            predictor = entry.predictor
            self.title.setText(_title(predictor))
            self.genes.show_items(_gene_columns(predictor), len(predictor.genes))
            names = predictor.gene_names
            self.genes.select([names.index(before) if before in names else 0])
        self.values.clear()
        self._show_gene()

    def _show_gene(self) -> None:
        entry, gene, sample = self.entry, self.genes.current(), self.values.selected()
        can_swap = bool(entry and gene is not None and is_current(entry.predictor, entry.trainer))
        self.drop_button.setEnabled(
            bool(entry and gene is not None and len(entry.predictor.genes) > 1)
        )
        self.swap_button.setEnabled(can_swap)
        self.swap_button.setToolTip(
            "Good genes that behave like this one"
            if can_swap
            else "This needs the predictor's training data upstream"
        )
        samples = entry.predictor.training.samples if entry else None
        self.values.setVisible(entry is None or samples is not None)
        if entry is None or gene is None or samples is None:
            self.values.clear()
        else:
            columns = _value_columns(
                samples, entry.predictor.training.labels, entry.predictor.genes[gene].values
            )
            self.values.show_items(columns, len(samples.codes))
            self.values.select(sample)
        self._draw()

    def _draw(self) -> None:
        gene, sample = self.genes.current(), self.values.current()
        if self.entry is None or gene is None:
            self.chart.clear()
            return
        values = self.entry.predictor.genes[gene].values
        line = np.nan if sample is None or values is None else values[sample]
        self.chart.show_gene(self.entry.predictor, gene, line)

    def list_stand_ins(self) -> None:
        menu, gene = self.swap_button.menu(), self.gene_name()
        menu.clear()
        if self.entry is None or self.entry.trainer is None:
            return
        genes = self.entry.trainer.scores.study.genes
        for name, score in self.entry.trainer.stand_ins(self.entry.predictor, gene):
            about = shorten(description(genes.annotations(genes.columns[name])), 40)
            action = menu.addAction(f"{name}   {about}\tscore {score:.2f}".replace("&", "&&"))
            action.triggered.connect(lambda _=False, name=name: self.swapped.emit(gene, name))
        if menu.isEmpty():
            menu.addAction("No other gene sets this class apart").setEnabled(False)


def _title(predictor: Predictor) -> str:
    training = predictor.training
    if training.signature:
        return f"Details of {predictor.name}, from a signature"
    source = f" of {training.name}" if training.name else ""
    kept = "; their values were not saved"
    if training.samples:
        count = len(training.samples.codes)
        kept = f"; {count} of them are listed here" if count < sum(training.sizes) else ""
    return (
        f"Details of {predictor.name}, trained on "
        f"{counted(sum(training.sizes), 'sample')}{source}{kept}"
    )


def _gene_columns(predictor: Predictor) -> list[Column]:
    genes, color = predictor.genes, color_of(predictor)
    if predictor.training.signature:
        effects = summaries_of(genes, predictor.training).effects[:, predictor.code]
        return [
            Column("Gene", lambda g: genes[g].name, stretch=True),
            Column(
                "In this class", lambda g: "high" if effects[g] > 0 else "low", keys=lambda: effects
            ),
        ]
    scores = [gene.scores[predictor.code] for gene in genes]
    return [
        Column("Gene", lambda g: genes[g].name),
        Column(
            "Score",
            lambda g: f"{scores[g]:.2f}",
            keys=lambda: scores,
            numeric=True,
            bar=lambda g: (scores[g], color),
        ),
        Column("Description", lambda g: description(genes[g].annotations), stretch=True),
    ]


def _value_columns(samples: Samples, labels: Sequence[Label], values: Any) -> list[Column]:
    annotations = [Column(key, texts.__getitem__) for key, texts in samples.annotations.items()]
    numbers = Column(
        "Sample",
        lambda i: str(i + 1),
        "Sample names were not saved",
        lambda: np.arange(len(values)),
    )

    titles = brief(labels)

    def membership(code: int) -> Column:
        member = samples.codes == code
        return Column(
            titles[code],
            lambda i: "✓" if member[i] else "",
            str(labels[code]),
            keys=lambda: ~member,
            color=lambda _: GREEN,
        )

    return [
        *(annotations[:1] or [numbers]),
        Column("Value", lambda i: number(values[i], ".4g"), keys=lambda: values, numeric=True),
        *map(membership, range(len(labels))),
        *annotations[1:],
    ]
