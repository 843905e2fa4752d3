"""Labelled training data, checked once."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..data.classes import Classes, Label, is_known, respelled
from ..data.covariates import Covariates
from ..data.expression import Expression, as_matrix
from ..data.groups import Groups
from ..data.joined import Fit, Joined
from ..data.studies import Studies, find_parts
from ..data.treatment import Kind, Treatment, spread_rows
from ..genes import assays
from ..genes.names import Genes
from ..threads import one_blas_thread

DEPTH = "Sequencing depth"  # a covariate that the values themselves give
_GENES_FOR_DEPTH = 2_000


@dataclass(frozen=True, eq=False)
class Notes:
    """What is shown and saved with the numbers."""

    name: str = ""
    class_name: str = "Class"
    colors: Mapping[Label, str] = field(default_factory=dict)
    samples: Mapping[str, Any] = field(default_factory=dict)  # the first holds names
    parents: Any = None  # each sample's broader class


@dataclass(frozen=True, eq=False)
class Study:
    data: Expression
    classes: Classes
    genes: Genes
    treatment: Treatment  # what new raw data need, whether `data` has had it or applies it
    covariates: Covariates | None = None
    notes: Notes = field(default_factory=Notes)
    groups: Groups | None = None
    passing: bool = False  # a fold or a shuffle, whose predictors are never kept

    @classmethod
    @one_blas_thread()
    def of(
        cls,
        X: Any,
        y: Any,
        genes: Sequence[str] | None = None,
        *,
        values: Kind | Literal["auto"] = "auto",
        reference_genes: Sequence[str] | None = None,
        treated: Treatment | None = None,
        classes: Collection[Label] | None = None,
        covariates: Mapping[str, Any] | None = None,
        studies: Any = None,
        groups: Any = None,
        annotations: Sequence[Mapping[str, str]] | None = None,
        notes: Notes | None = None,
    ) -> "Study":
        """X is samples x genes. `treated` is a treatment that X has already had.

        `studies` and `groups` name each sample's study and patient. None leaves them to be
        recognised, and False says that there are none.
        """
        X, genes, annotations = assays.without_controls(as_matrix(X, genes), genes, annotations)
        names, notes = Genes(X.shape[1], genes, annotations), notes or Notes()
        if wrong := [t for t, cells in notes.samples.items() if len(cells) != X.shape[0]]:
            raise ValueError(f"'{wrong[0]}' needs one value for each of the {X.shape[0]} samples.")
        given = dict(covariates) if covariates is not None else {}
        if studies is None:
            taking_part = Classes.of(y, X.shape[0], classes)
            parts = None if given else find_parts(X, taking_part)
        else:
            parts = None if studies is False else Studies.of(studies, X.shape[0])
            taking_part = Classes.of(respelled(y, parts.codes) if parts else y, X.shape[0], classes)
        logged = treated is not None and treated.changes_values
        resolver = None if genes is None else names.resolver
        data: Expression
        if parts:
            parts.check(taking_part)
            # Concatenate keeps its first table's mark of a treatment, whatever the others had.
            kind = "auto" if logged else values
            joined = Joined.of_studies(
                X, parts, lambda part: assays.treated(part, resolver, kind, reference_genes)[0]
            ).fitted(taking_part)
            assert joined.fit
            data, treatment = joined, joined.treatments[joined.fit.anchor]
        else:
            if logged or (treated and values == "auto"):
                values, reference_genes = "none", None  # nothing is treated twice
            data, failed = assays.treated(X, resolver, values, reference_genes)
            treatment = data.treatment
            if failed.any():
                labels = np.where(failed, None, np.array(y, dtype=object).ravel())  # type: ignore[call-overload]
                taking_part = Classes.of(labels, len(failed), classes)
        return cls(
            data,
            taking_part,
            names,
            treated if treated and not treatment.changes_values else treatment,
            Covariates.of(given, taking_part, X.shape[0]) if given else None,
            notes,
            Groups.of(data, taking_part, groups, notes.samples, parts.codes if parts else None),
        )

    @property
    def studies(self) -> Studies | None:
        return self.data.studies if isinstance(self.data, Joined) else None

    @property
    def joining(self) -> Fit | None:
        return self.data.fit if isinstance(self.data, Joined) else None

    @property
    def depths(self) -> np.ndarray | None:
        """Each row's, in any unit, where the values are or were one study's counts."""
        if self.treatment.kind != "counts" or self.studies:
            return None
        if self.data.factors is not None:
            return 1 / self.data.factors
        # Already logged: the smallest value is then that of a single read.
        values = self.data.values(slice(None), spread_rows(self.data.shape[1], _GENES_FOR_DEPTH))
        return 1 / np.expm1(np.log(2) * np.where(values > 0, values, 100).min(axis=1))

    @cached_property
    def parents(self) -> list[str]:
        """Each class's broader class, or ""."""
        if self.notes.parents is None or self.passing:
            return [""] * len(self.classes.labels)
        cells, found = np.asarray(self.notes.parents), []
        if cells.shape != self.data.shape[:1]:
            raise ValueError(
                f"There are {self.data.shape[0]} samples but {cells.size} broader classes."
            )
        for label, span in zip(self.classes.labels, self.classes.spans, strict=True):
            own = cells[self.classes.rows[span]]
            names = sorted(set(map(str, own[is_known(own)])))
            if len(names) > 1:
                raise ValueError(
                    f"'{label}' lies in several broader classes: {names[0]} and {names[1]}."
                )
            found.append(names[0] if names else "")
        return found

    def controlled_for_depth(self, others: Mapping[str, Any]) -> "Study":
        if (depths := self.depths) is None:
            return self
        given = {**others, DEPTH: np.log(depths)}
        return replace(self, covariates=Covariates.of(given, self.classes, len(depths)))

    def with_classes(self, classes: Classes) -> "Study":
        """The scale of several studies follows from their classes, so it is found anew."""
        data = self.data.fitted(classes) if isinstance(self.data, Joined) else self.data
        return replace(self, classes=classes, data=data, passing=True)

    def shuffled(self, rng: np.random.Generator, within: np.ndarray | None = None) -> "Study":
        """With labels dealt anew, as far as studies, covariates, patients and `within` allow."""
        layers = [
            *([self.covariates.strata] if self.covariates else []),
            *([self.studies.codes] if self.studies else []),
            *([] if within is None else [within]),
        ]
        strata = np.unique(layers, axis=1, return_inverse=True)[1].ravel() if layers else None
        blocks = self.groups.units(self.classes, strata) if self.groups else (strata,)
        return self.with_classes(self.classes.shuffled(rng, *blocks))

    def for_genes(self, genes: np.ndarray) -> "Study":
        """The same study, quick to read in these genes; a sparse matrix drops the others."""
        return replace(self, data=self.data.keeping(np.unique(genes)))

    @cached_property
    def sampled(self) -> Classes:
        """A bounded number of samples, in an order that their values give, not the table."""
        return self.classes.sampled(self._row_keys)

    @cached_property
    def _row_keys(self) -> np.ndarray:
        return self.data.row_keys(self.genes.lots / 2**32)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the values, the labels, the genes or the treatment."""
        if self.passing:
            return ""
        digest = hashlib.sha1(usedforsecurity=False)
        # Saved predictors carry this, so its recipe must never change.
        treatment = f"Treatment(kind={self.treatment.kind!r}, depth={self.treatment.depth!r})"
        treatment += " ".join(self.treatment.reference)
        digest.update(f"({self.classes.labels!r}, {treatment}, {self.genes.names!r})".encode())
        X = self.data.X
        if self.data.is_stored:
            values = [self._row_keys]
        elif self.data.is_sparse:
            values = [X.data, X.indices, X.indptr]
        else:
            values = [X] if X.flags.c_contiguous else X  # the same bytes, row by row
        studies = [self.studies.codes] if self.studies else []
        for parts in ((self.classes.rows, self.classes.codes), values, studies):
            for part in parts:
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()[:16]
