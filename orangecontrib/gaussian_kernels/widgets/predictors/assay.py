"""The panel as a table for the bench."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.widgets.utils.concurrent import TaskState

from ...core import Predictor, Trainer
from ...core.genes.identify import described, identify
from ...core.genes.spelling import ENTREZ, PROBE, SYMBOL
from ...core.training.assay_sheet import assay_sheet
from ...tables import gene_ids
from ...text.phrases import description
from ..common.grid import Column
from ..common.side_task import progress_of
from ..common.wording import number

FOLD, FOLD_IF_LOG2, REFERENCE = "Fold change", "Fold change (if log2)", "reference gene"
_NUMBERS = {
    FOLD: (".3g", "The class over the mean of the other classes"),
    FOLD_IF_LOG2: (".3g", "The class over the others, provided that the values are log2"),
    "Score": (".2f", "The share of the class's curve that stands above all others"),
    "FDR": (".1%", "It needs the training data upstream"),
    "Weight": (".1%", "The gene's share of its predictor's evidence"),
}


class Assay:
    def __init__(
        self,
        predictors: Sequence[Predictor],
        trainers: Sequence[Trainer] = (),
        state: TaskState | None = None,
    ) -> None:
        """Without `trainers` this is quick, and lacks the rates and stand-ins."""
        lines = assay_sheet(predictors, trainers, *([progress_of(state)] if state else []))
        self.identities = identify([one.name for one in lines], [one.annotations for one in lines])
        known = [
            {**described(identity), **line.annotations}
            for identity, line in zip(self.identities, lines, strict=True)
        ]
        entries = [identity.entries for identity in self.identities]
        measured = [not (one.predictor and one.predictor.training.signature) for one in lines]
        logged = all(p.training.treatment.kind != "none" for p in predictors)
        columns: dict[str, list[Any]] = {
            "Gene": [line.name for line in lines],
            "Symbol": [notes.get(SYMBOL, "") for notes in known],
            "Probe": [notes.get(PROBE, "") for notes in known],
            ENTREZ: [notes.get(ENTREZ, "") for notes in known],
            "Ensembl ID": [" ".join(one.get("ensembl") for one in some) for some in entries],
            "Class": [str(one.predictor.label) if one.predictor else REFERENCE for one in lines],
            "Direction": [line.direction for line in lines],
            FOLD if logged else FOLD_IF_LOG2: [
                2**line.difference if abs(line.difference) < 40 and own else np.nan
                for line, own in zip(lines, measured, strict=True)
            ],
            "Score": [
                line.score if own else np.nan for line, own in zip(lines, measured, strict=True)
            ],
            "FDR": [line.rate for line in lines],
            "Weight": [line.weight for line in lines],
            "Stand-ins": [", ".join(line.stand_ins) for line in lines],
            "Description": [
                description({k: text for k, text in notes.items() if k not in (SYMBOL, ENTREZ)})
                for notes in known
            ],
        }
        self.columns, self.length = columns, len(lines)

    def rows(self) -> list[list[Any]]:
        """With the header. Unknown numbers are None."""
        cells = (
            [float(f"{x:.4g}") if x == x else None for x in column] if title in _NUMBERS else column
            for title, column in self.columns.items()
        )
        return [list(self.columns), *map(list, zip(*cells, strict=True))]

    def grid_columns(self) -> list[Column]:
        """Names that say nothing new are left to the saved table."""

        def column(title: str, cells: list[Any]) -> Column:
            if title not in _NUMBERS:
                return Column(title, cells.__getitem__)
            pattern, about = _NUMBERS[title]
            return Column(title, lambda i: number(cells[i], pattern), about, lambda: cells, True)

        return [
            column(title, cells)
            for title, cells in self.columns.items()
            if title == "Gene" or (any(cells) and cells != self.columns["Gene"])
        ]

    def table(self) -> Table:
        numbers = {title: cells for title, cells in self.columns.items() if title in _NUMBERS}
        texts = {title: cells for title, cells in self.columns.items() if title not in _NUMBERS}
        table = Table.from_numpy(
            Domain(
                [ContinuousVariable(title, 3) for title in numbers],
                metas=list(map(StringVariable, texts)),
            ),
            np.column_stack(list(numbers.values())),
            metas=np.array(list(texts.values()), dtype=object).T.copy(),
            attributes=gene_ids.hints(self.identities, genes_in_columns=False),
        )
        table.name = "Panel"
        return table
