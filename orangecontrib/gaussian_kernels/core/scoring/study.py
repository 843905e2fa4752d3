"""Labelled training data, checked once."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..data.classes import Classes, Label
from ..data.covariates import Covariates
from ..data.expression import Expression, as_matrix
from ..data.treatment import Kind, Treatment
from ..genes.names import Genes


@dataclass(frozen=True, eq=False)
class Notes:
    """What is shown and saved with the numbers, and never changes them."""

    name: str = ""
    class_name: str = "Class"
    colors: Mapping[Label, str] = field(default_factory=dict)
    samples: Mapping[str, Any] = field(default_factory=dict)  # the first holds names


@dataclass(frozen=True, eq=False)
class Study:
    data: Expression
    classes: Classes
    genes: Genes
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
        annotations: Sequence[Mapping[str, str]] | None = None,
        notes: Notes | None = None,
    ) -> "Study":
        """X is samples x genes. `treated` is a treatment that X has already had."""
        X = as_matrix(X, genes)
        taking_part = Classes.of(y, X.shape[0], classes)
        if treated is not None and (values == "auto" or treated.kind != "none"):
            values = "none"  # nothing is logged twice
        data = Expression.of(X, Treatment.of(X, values))
        given = dict(covariates) if covariates is not None else {}
        controlled = Covariates.of(given, taking_part, X.shape[0]) if given else None
        return cls(
            data,
            taking_part,
            Genes(X.shape[1], genes, annotations),
            treated if treated and data.treatment.kind == "none" else data.treatment,
            controlled,
            notes or Notes(),
        )

    def with_classes(self, classes: Classes) -> "Study":
        return replace(self, classes=classes)

    def for_genes(self, genes: np.ndarray) -> "Study":
        """The same study, quick to read in these genes; a sparse matrix drops the others."""
        return replace(self, data=self.data.keeping(np.unique(genes)))

    @cached_property
    def sampled(self) -> Classes:
        """A bounded number of samples, in an order that their values give, not the table."""
        return self.classes.sampled(self.data.row_keys(self.genes.lots / 2**32))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the values, the labels, the genes or the treatment."""
        digest = hashlib.sha1(usedforsecurity=False)
        # Saved predictors carry this, so its recipe must never change.
        treatment = f"Treatment(kind={self.treatment.kind!r}, depth={self.treatment.depth!r})"
        digest.update(f"({self.classes.labels!r}, {treatment}, {self.genes.names!r})".encode())
        X = self.data.X
        values = [X.data, X.indices, X.indptr] if self.data.is_sparse else X
        for parts in ((self.classes.rows, self.classes.codes), values):
            for part in parts:
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:16]
