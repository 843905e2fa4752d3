"""What a laboratory needs to know of each gene before it orders a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..predictors.choosing import stand_ins
from ..predictors.panel import panels_of
from ..predictors.predictor import Predictor, summaries_of
from ..scoring.chance import chance
from ..scoring.scores import area_distance
from ..threads import Progress, no_progress, stage
from .trainer import Trainer

STAND_INS = 3


@dataclass(frozen=True)
class Line:
    """A gene of a predictor, or without one a reference gene."""

    name: str
    annotations: Mapping[str, str]
    predictor: Predictor | None = None
    direction: str = ""  # high, low or mixed
    difference: float = np.nan  # the class's mean less that of the other classes
    score: float = np.nan
    weight: float = np.nan  # its share of what the predictor's genes give a usual member
    rate: float = np.nan  # of false discoveries; this and the next need the training data
    stand_ins: tuple[str, ...] = ()


def assay_sheet(
    predictors: Sequence[Predictor],
    trainers: Sequence[Trainer] = (),
    progress: Progress = no_progress,
) -> list[Line]:
    """Class by class, then the reference genes. `trainers` may hold the predictors' data."""
    lines: dict[int, list[Line]] = {}
    reference: dict[str, Mapping[str, str]] = {}
    panels = panels_of(predictors)
    for number, panel in enumerate(panels):
        training = panel.training
        genes = summaries_of(panel.genes, training)
        weights = genes.weights(np.array(training.sizes), training.held_out.ridge)
        strengths = np.abs(weights * genes.effects)
        trainer = next((t for t in trainers if t.training.id == training.id), None)
        span = stage(progress, number / len(panels), (number + 1) / len(panels))
        rates = chance(trainer.scores, progress=span).rates if trainer else None
        for predictor, members in zip(panel.predictors, panel.members, strict=True):
            span(1)
            code, own = predictor.code, genes[members]
            says = strengths[members, code]
            says = says if predictor.election == "weighted" else np.ones(len(says))
            scores = np.array([gene.scores[code] for gene in predictor.genes])
            difference = own.means[:, code] - np.delete(own.means, code, axis=1).mean(axis=1)
            columns = [
                _directions(difference, own.spread, scores).tolist(),
                difference,
                scores,
                says / max(says.sum(), 1e-300),
            ]
            if trainer and rates is not None:
                names = trainer.scores.study.genes
                taken = np.array([names.columns[name] for name in predictor.gene_names])
                others = stand_ins(trainer.scores, code, taken, STAND_INS)
                columns += [rates[taken, code], [tuple(names.names[g] for g in r) for r in others]]
            lines[id(predictor)] = [
                Line(gene.name, gene.annotations, predictor, *cells)
                for gene, *cells in zip(predictor.genes, *columns, strict=True)
            ]
        reference |= training.reference_genes
    voting = [line for predictor in predictors for line in lines[id(predictor)]]
    return voting + [Line(name, annotations) for name, annotations in reference.items()]


def _directions(difference: np.ndarray, spread: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By the class means, or "mixed" where the curves part the class and the means do not."""
    mixed = area_distance(scores) * spread > 2 * np.abs(difference)
    return np.select([mixed, difference > 0], ["mixed", "high"], "low")
