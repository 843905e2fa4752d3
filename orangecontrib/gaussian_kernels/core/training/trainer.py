"""From scored genes to predictors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..calling.predictor_set import PredictorSet
from ..data.classes import Label, class_key
from ..data.treatment import Kind
from ..predictors.choosing import (
    DEFAULT_GENES_PER_CLASS,
    MAX_GENES_PER_CLASS,
    Recipe,
    choose,
    stand_ins,
)
from ..predictors.predictor import (
    DEFAULT_ELECTION,
    Election,
    Gene,
    Predictor,
    Twins,
    check_election,
)
from ..predictors.record import Training
from ..predictors.signatures import signed
from ..predictors.storage import SCORE_STEPS
from ..scoring.curves import Curves, fit_curves
from ..scoring.scores import Scores, score
from ..scoring.study import Notes, Study
from ..scoring.widths import Width
from ..threads import Progress, no_progress, one_blas_thread
from .recording import Summariser, record
from .study_check import Finding, findings, warn_of


def train(
    X: Any,
    y: Any,
    genes: Sequence[str],
    genes_per_class: int = DEFAULT_GENES_PER_CLASS,
    *,
    width: str | float = "scott",
    scale: float = 1.0,
    values: Kind | Literal["auto"] = "auto",
    reference_genes: Sequence[str] | None = None,
    covariates: Mapping[str, Any] | None = None,
    studies: Any = None,
    groups: Any = None,
    election: Election = DEFAULT_ELECTION,
    diverse: bool = True,
    only_high: bool = False,
    allowed: Collection[str] | None = None,
    samples: Mapping[str, Any] | None = None,
    parents: Any = None,
) -> PredictorSet:
    """One predictor a class from X (samples x genes), its labels and its gene names.

    `samples` has annotations by their titles, with names first. A `StudyWarning` tells of each
    thing that the check of the study finds. `parents` has each sample's broader class.
    """
    recipe = Recipe(genes_per_class, diverse, only_high, allowed)
    study = Study.of(
        X,
        y,
        genes,
        values=values,
        reference_genes=reference_genes,
        covariates=covariates,
        studies=studies,
        groups=groups,
        notes=Notes(samples=samples or {}, parents=parents),
    )
    trainer = Trainer.of(score(study, Width(width, scale)), allowed=allowed)
    warn_of(trainer.findings, study)
    return trainer.automatic(recipe, election)


@dataclass(frozen=True, eq=False)
class Trainer:
    """Makes predictors from one scoring of one study."""

    scores: Scores
    training: Training
    summarise: Summariser
    tried: np.ndarray  # the held-out scores of `study.sampled`
    allowed: Collection[str] | None

    @classmethod
    def of(
        cls,
        scores: Scores,
        progress: Progress = no_progress,
        *,
        allowed: Collection[str] | None = None,
    ) -> "Trainer":
        """`allowed` names the genes that new data will have; landmarks are taken from them."""
        return cls(scores, *record(scores, allowed, progress), allowed)

    @cached_property
    def findings(self) -> list[Finding]:
        """Of the check of the study."""
        with one_blas_thread():
            return findings(self.scores.study, self.training, self.tried)

    def automatic(self, recipe: Recipe, election: Election = DEFAULT_ELECTION) -> PredictorSet:
        check_election(election)
        return self.of_panels(choose(self.scores, recipe), election, recipe.given)

    def of_panels(
        self, panels: Sequence[np.ndarray], election: Election, given: Collection[Label] = ()
    ) -> PredictorSet:
        """A predictor for each class that has genes, which are given as columns."""
        columns = np.unique(np.concatenate(panels))
        made = dict(zip(columns.tolist(), self._genes(columns), strict=True))
        return PredictorSet(
            Predictor(
                str(label),
                code,
                tuple(map(made.__getitem__, panel.tolist())),
                self.training,
                hand_picked=label in given,
                election=election,
                parent=self.scores.study.parents[code],
            )
            for code, (label, panel) in enumerate(zip(self.training.labels, panels, strict=True))
            if len(panel)
        )

    def predictor(self, name: str, label: Label, genes: Sequence[str]) -> Predictor:
        """A hand-picked predictor of the named genes."""
        if label not in self.training.labels:
            raise ValueError(f"The training data have no class '{label}'.")
        if not 0 < len(genes) <= MAX_GENES_PER_CLASS:
            raise ValueError(f"A predictor needs 1 to {MAX_GENES_PER_CLASS:,} genes.")
        made = tuple(self._genes(self._columns(list(dict.fromkeys(genes)))))
        code = self.training.labels.index(label)
        return Predictor(
            name,
            code,
            made,
            self.training,
            hand_picked=True,
            parent=self.scores.study.parents[code],
        )

    def signature(self, genes: Mapping[Label, Sequence[str]]) -> tuple[PredictorSet, list[str]]:
        """A hand-picked predictor for each class's list, and the names that could not be used."""
        study, predictors, missing = self.scores.study, [], []
        labels = {class_key(label): label for label in self.training.labels}
        for written, markers in genes.items():
            names = [signed(marker)[0] for marker in markers]  # the curves know the direction
            label = written if written in self.training.labels else labels.get(class_key(written))
            if label is None:
                raise ValueError(f"The training data have no class '{written}'.")
            columns = self.scores.columns_of(names)
            pairs = zip(names, study.genes.find(names), strict=True)
            missing += [name for name, match in pairs if not np.isin(match.columns, columns).any()]
            if found := [study.genes.names[column] for column in columns]:
                made = self.predictor(f"{label} signature", label, found)
                predictors.append(replace(made, published=True))
        return PredictorSet(predictors), list(dict.fromkeys(missing))

    def retrained(self, predictor: Predictor) -> Predictor:
        """The same genes, with curves from this study."""
        new = self.predictor(predictor.name, predictor.label, predictor.gene_names)
        return replace(new, enabled=predictor.enabled, election=predictor.election)

    def adopted(self, predictor: Predictor) -> Predictor:
        """A stored predictor of this study, with its curves, on this record and its samples."""
        if predictor.training is self.training:
            return predictor
        fresh = self._genes(self._columns(predictor.gene_names))
        genes = tuple(
            replace(old, summary=new.summary, values=new.values)
            for old, new in zip(predictor.genes, fresh, strict=True)
        )
        return replace(predictor, genes=genes, training=self.training)

    def swapped(self, predictor: Predictor, gene: str, stand_in: str) -> Predictor:
        """For a predictor of this study: the other genes keep their curves."""
        predictor = self.adopted(predictor)
        (new,) = self._genes(self._columns([stand_in]))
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

    def _twins(self, gene: int) -> Twins | None:
        study = self.scores.study
        if gene not in study.genes.repeats:
            return None
        others = np.array([other for other in study.genes.repeats[gene] if other != gene])
        values = np.ma.masked_invalid(study.data.values(study.sampled.rows, others))
        return Twins(
            len(others), *(float(np.ma.filled(x, 0)) for x in (values.mean(), values.std()))
        )

    def _genes(self, columns: np.ndarray) -> list[Gene]:
        study, kept = self.scores.study, np.sort(self.summarise.sampled)

        def fit(values: np.ndarray, genes: np.ndarray) -> list[tuple[Curves, Any, Any]]:
            curves = fit_curves(values, study.classes, self.scores.width)
            return list(
                zip(curves, self.summarise(values, genes).table, values[kept].T, strict=True)
            )

        fitted = [gene for block in self.summarise.in_blocks(columns, fit) for gene in block]
        table = self.scores.decisive[columns]
        names, annotations = study.genes.names, study.genes.annotations
        return [
            Gene(names[gene], annotations(gene), curves, summary, scores, values, self._twins(gene))
            for gene, scores, (curves, summary, values) in zip(
                columns.tolist(), np.rint(table * SCORE_STEPS) / SCORE_STEPS, fitted, strict=True
            )
        ]
