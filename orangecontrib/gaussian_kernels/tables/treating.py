"""Put a table's values on a log scale, and mark it so."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable

from ..core import Treatment
from ..core.genes import assays
from .reading import KIND_OF_VALUES, REFERENCE_GENES, TREATED, gene_columns, kind_of, resolver_of


def treated_table(
    data: Table, kind: Any = "auto", reference_genes: Sequence[str] | None = None
) -> tuple[Table, np.ndarray]:
    """A table of genes alone with its values treated, marked so that no widget treats them again,
    and marks for the samples whose reference genes failed. Those lose their class."""
    X, genes = gene_columns(data) if data.domain.attributes else (data.X, [])
    treatment, failed = Treatment(), np.zeros(len(data), dtype=bool)
    if genes:
        X, treatment, failed = treated_values(X, genes, kind_of(data, kind), reference_genes)
    same, domain = len(genes) == data.X.shape[1], data.domain
    marks = {key: mark for key, mark in data.attributes.items() if key != KIND_OF_VALUES}
    marks[TREATED] = asdict(treatment)
    if kind_of(data, kind) == "none":
        marks[KIND_OF_VALUES] = kind  # or Prediction would go on asking
    if reference_genes is not None:
        marks[REFERENCE_GENES] = list(reference_genes)
    table = Table.from_numpy(
        domain if same else Domain(genes, domain.class_vars, domain.metas),
        X,
        np.where(failed, np.nan, data.Y) if data.Y.ndim == 1 else data.Y,
        data.metas,
        attributes=marks,
        ids=data.ids,
    )
    return table, failed


def treated_values(
    X: Any, genes: list[Variable], kind: Any, reference_genes: Sequence[str] | None = None
) -> tuple[Any, Treatment, np.ndarray]:
    data, failed = assays.treated(X, resolver_of(genes), kind, reference_genes)
    return data.treatment.apply(X, data.factors), data.treatment, failed
