"""A list of predictors that predicts and can be saved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from ..genes.spelling import numbered
from ..predictors import storage
from ..predictors.decoding import decode
from ..predictors.predictor import Election, Gene, Predictor, Validation, validation_of
from .prediction import predict
from .result import Prediction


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
        self, X: Any, genes: Sequence[str], *, election: Election | None = None, **options: Any
    ) -> Prediction:
        """Call the samples of X (samples x genes), with the options of `prediction.predict`."""
        return predict(self.active, X, genes, election=election or self.election, **options)

    def calibrated(
        self, X: Any, genes: Sequence[str], y: Any = None, *, name: str = "", **options: Any
    ) -> "PredictorSet":
        """For the platform of this batch, whose classes `y` may be known. See `predict`."""
        return PredictorSet(self.predict(X, genes, **options).calibrated(y, name))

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
