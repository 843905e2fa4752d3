"""Labelled training data, checked once."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .classes import Classes, Label
from .covariates import Covariates
from .expression import Expression, as_matrix
from .treatment import Kind, Treatment


@dataclass(frozen=True, eq=False)
class Notes:
    """What is shown and saved with the numbers, and never changes them."""

    name: str = ""
    class_name: str = "Class"
    colors: Mapping[Label, str] = field(default_factory=dict)
    gene_annotations: Sequence[Mapping[str, str]] | None = None  # one a gene
    samples: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the first holds names


@dataclass(frozen=True, eq=False)
class Study:
    data: Expression
    classes: Classes
    genes: Sequence[str]
    treatment: Treatment  # what new raw data need, whether `data` has had it or applies it
    covariates: Covariates | None = None
    notes: Notes = field(default_factory=Notes)

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        genes: Sequence[str] | None = None,
        *,
        values: Kind | Literal["auto"] = "auto",
        treated: Treatment | None = None,
        classes: Collection[Label] | None = None,
        covariates: Mapping[str, Any] | None = None,
        notes: Notes | None = None,
    ) -> "Study":
        """X is samples x genes. `treated` is a treatment that X has already had."""
        X = as_matrix(X)
        taking_part = Classes.of(y, X.shape[0], classes)
        if treated is not None and values == "auto":
            values = "none"
        data = Expression.of(X, Treatment.of(X, values))
        controlled = Covariates.of(covariates, taking_part, X.shape[0]) if covariates else None
        return cls(
            data,
            taking_part,
            range(X.shape[1]) if genes is None else gene_names(genes, X.shape[1]),  # type: ignore[arg-type]
            treated if treated and data.treatment.kind == "none" else data.treatment,
            controlled,
            notes or Notes(),
        )

    def with_classes(self, classes: Classes) -> "Study":
        return replace(self, classes=classes)

    def compact(self, classes: Classes) -> "Study":
        """For some of the samples; a sparse matrix is cut to them, to be quick to read again."""
        if not self.data.is_sparse or self.covariates:
            return self.with_classes(classes)
        data = self.data.only_rows(classes.rows).by_columns()
        return replace(self, data=data, classes=replace(classes, rows=np.arange(len(classes.rows))))

    def annotations(self, gene: int) -> dict[str, str]:
        known = self.notes.gene_annotations
        return {} if known is None else {str(k): str(text) for k, text in known[gene].items()}

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the values, the labels, the genes or the treatment."""
        digest = hashlib.sha1(usedforsecurity=False)
        digest.update(repr((self.classes.labels, self.treatment, self.names)).encode())
        X = self.data.X
        values = [X.data, X.indices, X.indptr] if self.data.is_sparse else X
        for parts in ((self.classes.rows, self.classes.codes), values):
            for part in parts:
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:16]

    def named(self, wanted: Collection[str]) -> np.ndarray:
        """Marks the genes that go by one of these names, or carry it as an annotation."""
        keys = {name.strip().casefold() for name in wanted}
        return np.array([not keys.isdisjoint(aliases) for aliases in self.aliases], dtype=bool)

    @cached_property
    def aliases(self) -> list[set[str]]:
        annotations = self.notes.gene_annotations or [{}] * len(self.genes)
        return [
            {str(text).strip().casefold() for text in (name, *known.values())}
            for name, known in zip(self.genes, annotations, strict=True)
        ]

    @cached_property
    def names(self) -> list[str]:
        """Gene names; repeats are numbered as Orange numbers them."""
        names = list(map(str, self.genes))
        if len(set(names)) == len(names):
            return names
        total, seen, taken = Counter(names), Counter[str](), set(names)
        for index, name in enumerate(names):
            while total[name] > 1 and names[index] in taken:
                seen[name] += 1
                names[index] = f"{name} ({seen[name]})"
        return names


def gene_names(genes: Sequence[str], n_columns: int) -> list[str]:
    if len(genes) != n_columns:
        raise ValueError(
            f"There are {len(genes)} gene names for {n_columns} columns. "
            "Put samples in rows and genes in columns; if genes are in rows, transpose the table."
        )
    return [str(gene) for gene in genes]
