"""A list of predictors that predicts and can be saved."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Literal

from ..data.classes import Label
from ..data.expression import Expression, as_matrix
from ..data.treatment import Kind, Treatment
from ..genes.assays import without_controls
from ..genes.identify import Annotations
from ..genes.names import gene_names
from ..genes.resolver import Resolver
from ..genes.spelling import numbered
from ..predictors import storage
from ..predictors.decoding import decode
from ..predictors.predictor import (
    Election,
    Gene,
    Predictor,
    Validation,
    check_election,
    validation_of,
)
from ..predictors.restricting import restricted
from ..threads import Progress, no_progress, one_blas_thread, stage
from .alignment import Align, aligned_to
from .matching import matched
from .reading import Reader
from .result import Prediction
from .signature import testable, with_own_curves
from .values import Stated
from .withholding import is_clear, limits_of


class PredictorSet:
    def __init__(self, predictors: Iterable[Predictor] = ()) -> None:
        """Predictors of one name are numbered."""
        predictors = list(predictors)
        names = numbered([predictor.name for predictor in predictors])
        self.predictors = tuple(
            p if p.name == name else replace(p, name=name)
            for p, name in zip(predictors, names, strict=True)
        )

    def __iter__(self) -> Iterator[Predictor]:
        return iter(self.predictors)

    def __len__(self) -> int:
        return len(self.predictors)

    def __getitem__(self, index: int) -> Predictor:
        return self.predictors[index]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the predictor file, so it outlasts changes to the code."""
        return PredictorSet.from_json, (storage.encode(self.predictors, self.validation),)

    def __add__(self, other: Iterable[Predictor]) -> "PredictorSet":
        return PredictorSet((*self, *other))

    @property
    def active(self) -> list[Predictor]:
        return [predictor for predictor in self if predictor.enabled]

    @property
    def election(self) -> Election:
        """Weighted only if every predictor was made for that."""
        return "weighted" if {p.election for p in self.active} == {"weighted"} else "votes"

    @property
    def validation(self) -> Validation | None:
        return validation_of(self.active)

    @property
    def assay_genes(self) -> list[str]:
        """The names to order: the active predictors' genes, then their reference genes."""
        panel = [name for predictor in self.active for name in predictor.gene_names]
        reference = [name for p in self.active for name in p.training.reference_genes]
        return list(dict.fromkeys(panel + reference))

    def predict(
        self,
        X: Any,
        genes: Sequence[str],
        *,
        election: Election | None = None,
        values: Kind | Literal["auto"] = "auto",
        reference_genes: Sequence[str] | None = None,
        treated: Treatment | None = None,
        align: Align = "auto",
        known: Any = None,
        among: Collection[Label] | None = None,
        strictness: str = "normal",
        annotations: Annotations | None = None,
        mapping: Sequence[Sequence[str]] | None = None,
        corrections: Mapping[str, str] | None = None,
        progress: Progress = no_progress,
    ) -> Prediction:
        """Call the samples of X (samples x genes): match genes, align values, weigh, and elect.

        election         None holds the one that the predictors were made for
        values           what X holds; "none" says that they are logs that rise with expression
        reference_genes  to normalise by; None chooses them where an assay needs them
        treated          a treatment that X has already had
        align            see doc/new-data.md
        known            a class for some samples, which anchor the rest and are each held out
        among            the only classes that the samples can be of
        strictness       "lenient", "normal" or "strict"
        annotations      a dict of texts for each gene, which may hold its identifiers
        mapping          rows of names for the same gene
        corrections      for a predictor's gene, the column to use, or "" for none
        """
        check_election(election := election or self.election)
        limits, stated = limits_of(strictness), Stated(values, treated, reference_genes)
        predictors = self.active if among is None else restricted(self.active, among)
        X, genes, annotations = without_controls(as_matrix(X, genes), genes, annotations)
        resolver = Resolver(gene_names(genes, X.shape[1]), annotations, mapping, corrections)
        if election == "votes" and any(p.training.signature for p in predictors):
            raise ValueError("A signature has no training curves to vote by. Weigh its genes.")
        with one_blas_thread():
            shared = matched(
                testable(predictors, resolver), Expression.of(X), resolver, stated.are_cycles
            )
            readers = [Reader.of(aligned_to(one, align, stated, known)) for one in shared]
            share = (1 if election == "weighted" else 0.5) / len(readers)
            readouts = [
                reader.readout(stage(progress, number * share, (number + 1) * share))
                for number, reader in enumerate(readers)
            ]
            for number, (reader, readout) in enumerate(zip(readers, readouts, strict=True)):
                if reader.panel.training.is_template:
                    readers[number] = with_own_curves(
                        reader, readout, is_clear(readout, reader, limits)
                    )
            rest = stage(progress, 0.5, 1)
            return Prediction.of(predictors, readers, readouts, election, limits, rest)

    def calibrated(
        self, X: Any, genes: Sequence[str], y: Any = None, *, name: str = "", **options: Any
    ) -> "PredictorSet":
        """For the platform of this batch. `y` may give classes, with gaps; the `options` are those
        of `predict`. Classes that the values oppose are named in a warning, and not used."""
        predictors, notes = self.predict(X, genes, **options).calibrated(y, name)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return PredictorSet(predictors)

    def without_samples(self) -> "PredictorSet":
        """The same predictors with curves and summaries only."""
        bare = {id(p.training): replace(p.training, samples=None) for p in self}
        genes = {id(gene): gene for predictor in self for gene in predictor.genes}
        genes = {
            key: Gene(g.name, g.annotations, g.curves, g.summary, g.scores, None, g.twins)
            for key, g in genes.items()
        }
        return PredictorSet(
            replace(p, training=bare[id(p.training)], genes=tuple(genes[id(g)] for g in p.genes))
            for p in self
        )

    def save(self, path: str | PathLike[str], *, sample_names: bool = False) -> None:
        """Write JSON. The samples' values and annotations are kept only with `sample_names`."""
        storage.write(path, self.to_json(sample_names=sample_names).encode())

    def to_json(self, *, sample_names: bool = False) -> str:
        kept = self if sample_names else self.without_samples()
        return storage.encode(kept.predictors, self.validation)

    @classmethod
    def from_json(cls, text: str) -> "PredictorSet":
        return cls(decode(text))


def load(path: str | PathLike[str]) -> PredictorSet:
    return PredictorSet.from_json(storage.read(path))
