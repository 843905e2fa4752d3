"""From scored genes to predictors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..calling.election import check_election
from ..calling.predictor_set import PredictorSet
from ..calling.weights import sharpness
from ..data.classes import SAMPLED_ROWS, Label
from ..data.expression import Expression
from ..data.folds import assign_folds
from ..data.treatment import Kind
from ..predictors.choosing import MAX_GENES_PER_CLASS, Recipe, choose, stand_ins
from ..predictors.predictor import Election, Gene, Predictor
from ..predictors.record import Training, record
from ..scoring.curves import rounded
from ..scoring.scores import Scores, score
from ..scoring.study import Study
from ..scoring.widths import Width
from ..threads import Progress, no_progress, stage
from .trial import Trial, fit_curves

_REHEARSAL_FOLDS = 5


def train(
    X: Any,
    y: Any,
    genes: Sequence[str],
    genes_per_class: int = 10,
    *,
    width: str | float = "scott",
    scale: float = 1.0,
    values: Kind | Literal["auto"] = "auto",
    covariates: Mapping[str, Any] | None = None,
    election: Election = "votes",
    diverse: bool = True,
    only_high: bool = False,
    allowed: Collection[str] | None = None,
) -> PredictorSet:
    """One predictor a class from X (samples x genes), its labels and its gene names."""
    recipe = Recipe(genes_per_class, diverse, only_high, allowed)
    study = Study.of(X, y, genes, values=values, covariates=covariates)
    return Trainer.of(score(study, Width(width, scale))).automatic(recipe, election)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Makes predictors from one scoring of one study."""

    scores: Scores
    training: Training

    @classmethod
    def of(cls, scores: Scores, progress: Progress = no_progress) -> "Trainer":
        return cls(scores, record(scores, _discount(scores, progress)))

    def automatic(self, recipe: Recipe, election: Election = "votes") -> PredictorSet:
        check_election(election)
        panels = choose(self.scores, recipe)
        made = dict(self._genes(np.unique(np.concatenate(panels))))
        return PredictorSet(
            Predictor(
                str(label), code, tuple(made[g] for g in panel), self.training, election=election
            )
            for code, (label, panel) in enumerate(zip(self.training.labels, panels, strict=True))
        )

    def predictor(self, name: str, label: Label, genes: Sequence[str]) -> Predictor:
        """A hand-picked predictor of the named genes."""
        if label not in self.training.labels:
            raise ValueError(f"The training data have no class '{label}'.")
        if not 0 < len(genes) <= MAX_GENES_PER_CLASS:
            raise ValueError(f"A predictor needs 1 to {MAX_GENES_PER_CLASS:,} genes.")
        made = tuple(gene for _, gene in self._genes(self._columns(list(dict.fromkeys(genes)))))
        code = self.training.labels.index(label)
        return Predictor(name, code, made, self.training, hand_picked=True)

    def retrained(self, predictor: Predictor) -> Predictor:
        """The same genes, with curves from this study."""
        new = self.predictor(predictor.name, predictor.label, predictor.gene_names)
        return replace(new, enabled=predictor.enabled, election=predictor.election)

    def swapped(self, predictor: Predictor, gene: str, stand_in: str) -> Predictor:
        """For a predictor of this study: the other genes keep their curves."""
        ((_, new),) = self._genes(self._columns([stand_in]))
        genes = tuple(new if old.name == gene else old for old in predictor.genes)
        return replace(predictor, genes=genes, hand_picked=True)

    def stand_ins(self, predictor: Predictor, gene: str, count: int = 8) -> list[tuple[str, float]]:
        """Names and scores of good genes, outside the predictor, that behave like `gene`."""
        code = self.training.labels.index(predictor.label)
        taken = self._columns(predictor.gene_names)
        found = stand_ins(self.scores, code, taken, count)[predictor.gene_names.index(gene)]
        return [
            (self.scores.study.genes.names[g], float(self.scores.decisive[g, code])) for g in found
        ]

    def _columns(self, genes: Sequence[str]) -> np.ndarray:
        columns = self.scores.study.genes.columns
        if absent := [gene for gene in genes if gene not in columns]:
            raise ValueError(f"The training data lack {', '.join(absent[:5])}.")
        found = np.array([columns[gene] for gene in genes])
        if len(gappy := found[np.isnan(self.scores.plain[found, 0])]):
            name = self.scores.study.genes.names[gappy[0]]
            raise ValueError(f"{name} misses more than half of a class's values and has no curves.")
        return found

    def _genes(self, columns: np.ndarray) -> list[tuple[int, Gene]]:
        study = self.scores.study
        values = study.as_predicted(study.classes.rows, columns)
        curves = fit_curves(values, study.classes, self.scores.width)
        kept = values[np.isin(study.classes.rows, study.classes.sampled.rows)]
        if len(kept) < len(values):
            kept = rounded(kept, np.array([gene.width for gene in curves]) / 1000)
        table = self.scores.decisive[columns]
        if any(repeated := [gene in study.genes.repeats for gene in columns]):
            every_row = replace(study.classes, rows=np.arange(len(values)))
            means = Study(
                Expression.of(values[:, repeated]), every_row, study.genes, study.treatment
            )
            table[repeated] = np.nan_to_num(score(means, self.scores.width).plain)
        scores = table.round(4).tolist()
        return [
            (
                gene,
                Gene(
                    study.genes.names[gene],
                    study.genes.annotations(gene),
                    curves[i],
                    kept[:, i],
                    tuple(scores[i]),
                ),
            )
            for i, gene in enumerate(columns)
        ]


def _discount(scores: Scores, progress: Progress) -> float:
    """Left-out heights flatter genes that were chosen on the same samples. This says how much."""
    study, recipe = scores.study, Recipe()
    classes = study.classes
    if classes.sizes.min() > SAMPLED_ROWS:
        return 1.0
    classes = classes.sampled
    study = study.compact(classes)
    classes = study.classes
    folds = assign_folds(classes, _REHEARSAL_FOLDS)
    honest = np.empty((len(folds), len(classes.labels)))
    flattered = []
    for fold in range(_REHEARSAL_FOLDS):
        part = study.with_classes(classes.subset(folds != fold))
        span = stage(progress, fold / _REHEARSAL_FOLDS, (fold + 1) / _REHEARSAL_FOLDS)
        panels = choose(score(part, scores.width, progress=span), recipe, complete=False)
        if not all(len(panel) for panel in panels):
            return 0.0
        trial = Trial(part, scores.width, panels, classes.rows[folds == fold])
        honest[folds == fold] = trial.results(recipe.genes_per_class, "votes")
        own = trial.results(recipe.genes_per_class, "votes", trial.left_out)
        flattered.append(sharpness(own, part.classes.sampled.codes))
    return round(
        min(sharpness(honest, classes.codes) / max(float(np.mean(flattered)), 1e-9), 1.0), 3
    )
