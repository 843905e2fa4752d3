"""The scored genes of one class, with a filter."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QApplication, QLineEdit

from ...core import Scores
from ...core.genes.identify import Identity, organism_of
from ...core.genes.names import Genes
from ...core.genes.spelling import ENTREZ
from ...core.scoring.areas import PATTERNS
from ...core.scoring.chance import BELIEVABLE, Chance
from ...tables.gene_ids import additions
from ...text.phrases import brief, description
from ..common.colors import GREY
from ..common.controls import hint
from ..common.grid import Column, Grid
from ..common.wording import number


@dataclass(frozen=True, eq=False)
class GeneTexts:
    """Made once a study, off the GUI thread."""

    descriptions: list[str]
    description_order: np.ndarray
    searchable: list[str]
    entrez: list[str]
    genes: Genes
    identities: list[Identity]

    @classmethod
    def of(cls, genes: Genes) -> "GeneTexts":
        identities = genes.resolver.identities
        genes.resolver.match(["TP53", "?"])  # builds the filter's look-ups, off the GUI thread
        recognised = organism_of(identities) is not None
        known = [
            (additions(identity) if recognised else {}) | genes.annotations(gene)
            for gene, identity in enumerate(identities)
        ]
        descriptions = list(map(description, known))
        order = np.argsort(
            sorted(range(len(known)), key=lambda gene: descriptions[gene].casefold())
        )
        searchable = [
            "\n".join([n, *k.values()]).casefold() for n, k in zip(genes.names, known, strict=True)
        ]
        return cls(
            descriptions, order, searchable, [k.get(ENTREZ, "") for k in known], genes, identities
        )


class FilterEdit(QLineEdit):
    """The arrow keys go on stepping through the list while the user types."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(clearButtonEnabled=True)
        hint(self, "Filter by name or description")
        self.grid = grid

    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key_Up, Qt.Key_Down):
            QApplication.sendEvent(self.grid, event)
        else:
            super().keyPressEvent(event)


class GeneList(Grid):
    def __init__(self) -> None:
        super().__init__(many=True)
        self.filter = FilterEdit(self)
        self.filter.textChanged.connect(self._apply_filter)
        self._texts: GeneTexts | None = None
        self._rates = np.empty(0)
        self._in_predictor = np.empty(0, dtype=bool)

    def show_scores(self, scores: Scores, texts: GeneTexts, code: int, color: str) -> None:
        self._texts = texts
        self._rates = np.full(len(scores.plain), np.nan)
        self._in_predictor = np.zeros(len(scores.plain), dtype=bool)
        self.show_items(self._columns(scores, texts, code, color), scores.order(code))
        if self.filter.text():
            self._apply_filter()

    def clear(self) -> None:
        self._texts = None
        super().clear()

    def show_rates(self, chance: Chance, code: int) -> None:
        self._rates = chance.rates[:, code]
        self.refresh()

    def mark(self, genes: Collection[int]) -> None:
        self._in_predictor[:] = False
        self._in_predictor[list(genes)] = True
        self.refresh()

    def _apply_filter(self) -> None:
        wanted = self.filter.text().strip().casefold()
        if self._texts:
            marked = np.array([wanted in text for text in self._texts.searchable])
            if wanted:
                marked[list(self._texts.genes.resolver.match([wanted.upper()])[0].columns)] = True
            self.show_only(marked)

    def _columns(self, scores: Scores, texts: GeneTexts, code: int, color: str) -> list[Column]:
        assert scores.pattern is not None and scores.rival is not None
        genes, labels = scores.study.genes, brief(scores.study.classes.labels, 24)
        pattern, rival, scored = (
            scores.pattern[:, code],
            scores.rival[:, code],
            scores.plain[:, code] > 0,
        )

        def score_column(title: str, values: np.ndarray, about: str) -> Column:
            return Column(
                title,
                lambda g: number(values[g], ".2f") or "none",
                about,
                lambda: values,
                numeric=True,
                bar=lambda g: (values[g], color),
                tip=lambda g: (
                    number(values[g], ".3f") or "Over half of a class's values are missing."
                ),
            )

        columns = [
            Column(
                "",
                lambda g: "●" if self._in_predictor[g] else "",
                "In a predictor for this class",
                lambda: ~self._in_predictor,
                color=lambda _: color,
                tip=lambda g: "In a predictor" if self._in_predictor[g] else "",
            ),
            Column("Gene", genes.names.__getitem__, keys=lambda: genes.alphabetical),
            Column(
                "Description",
                texts.descriptions.__getitem__,
                keys=lambda: texts.description_order,
                stretch=True,
            ),
            score_column(
                "Score",
                scores.plain[:, code],
                "The share of this class's curve that stands above all others",
            ),
            Column(
                "FDR",
                lambda g: "<0.1%" if self._rates[g] < 0.001 else number(self._rates[g], ".1%"),
                "False discovery rate: of the genes that score this well, the share "
                "expected by luck",
                lambda: self._rates,
                numeric=True,
                color=lambda g: GREY if self._rates[g] > BELIEVABLE else None,
            ),
            Column(
                "Pattern",
                lambda g: PATTERNS[pattern[g]] if scored[g] else "",
                "Where this class lies among the others",
                lambda: pattern,
            ),
            Column(
                "Rival",
                lambda g: labels[rival[g]] if scored[g] else "",
                "The class that overlaps this one most",
                lambda: rival,
            ),
        ]
        if scores.adjusted is not None:
            about = (
                "The score without the covariates' effects. The lower of the two orders the list."
            )
            columns.insert(4, score_column("Adjusted", scores.adjusted[:, code], about))
        if joining := scores.study.joining:
            holds, tried = joining.holds[:, code], joining.tried[:, code]
            about = "What carries from study to study counts most here. It orders the list."
            columns[4:4] = [
                score_column("Across studies", scores.decisive[:, code], about),
                Column(
                    "Holds in",
                    lambda g: f"{holds[g]} of {tried[g]}",
                    "Studies in which the gene clearly sets this class apart, in the same way",
                    lambda: holds,
                    numeric=True,
                ),
            ]
        return [c for c in columns if c.title != "Description" or any(texts.descriptions)]
