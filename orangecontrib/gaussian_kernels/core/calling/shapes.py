"""Evidence from the curves of genes that part classes by their shape, not by their means."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ..constants import ASTRAY, SHAPE_FLOOR, SHAPE_LUCK
from ..predictors.predictor import Gene
from ..predictors.record import Training
from ..predictors.summaries import Summaries
from ..scoring.scores import area_distance


class Shapes:
    """A gene is shaped if its area shows over twice the distance that its class means do."""

    def __init__(self, genes: Sequence[Gene], summaries: Summaries, training: Training) -> None:
        scores = np.array([gene.scores for gene in genes])
        rows, best = np.arange(len(genes)), scores.argmax(axis=1)
        by_area = area_distance(scores[rows, best])
        gaps = np.abs(summaries.means - summaries.means[rows, best, None])
        gaps[rows, best] = np.inf
        shaped = by_area * summaries.spread > 2 * gaps.min(axis=1)
        inverse, self.n_classes = 1 / np.array(training.sizes), summaries.n_classes
        errors = np.sqrt(inverse[best] + inverse.mean())
        credit = shaped * np.maximum(1 - SHAPE_LUCK * errors / np.maximum(by_area, 1e-12), 0)
        self.genes = np.flatnonzero(credit)
        self.curves = [genes[gene].curves for gene in self.genes.tolist()]
        # As for the means, no number of genes makes a call certain.
        self.weights = credit[self.genes] / (
            1 + ASTRAY * (credit @ by_area**2) / (len(inverse) - 1)
        )
        self.weights *= training.calibration.sureness if training.calibration else 1

    def contributions(self, values: np.ndarray, batch_sd: float) -> np.ndarray:
        """samples x `genes` x classes, as log odds. Unknown offsets widen every kernel."""
        parts = np.zeros((*values.shape, self.n_classes))
        for gene, curves in enumerate(self.curves):
            known = np.isfinite(values[:, gene])
            log_heights, index = curves.read(values[known, gene], batch_sd)
            evidence = np.log(softmax(log_heights, axis=1) + SHAPE_FLOOR)
            evidence -= evidence.mean(axis=1, keepdims=True)
            parts[known, gene] = self.weights[gene] * evidence[index]
        return parts
