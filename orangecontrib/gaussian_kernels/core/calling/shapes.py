"""Evidence from the curves of genes that part classes by their shape, not by their means."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ..predictors.predictor import Gene
from ..predictors.summaries import Summaries
from ..scoring.scores import area_distance

# Areas of pure noise reach the distance of this many standard errors in one gene of a thousand.
_LUCK = 4.3
_FLOOR = 0.02  # keeps one gene from vetoing a class


class Shapes:
    """A gene is shaped if its area shows over twice the distance that its class means do."""

    def __init__(self, genes: Sequence[Gene], summaries: Summaries, sizes: Sequence[int]) -> None:
        scores = np.array([gene.scores for gene in genes])
        rows, best = np.arange(len(genes)), scores.argmax(axis=1)
        by_area = area_distance(scores[rows, best])
        gaps = np.abs(summaries.means - summaries.means[rows, best, None])
        gaps[rows, best] = np.inf
        shaped = by_area * summaries.spread > 2 * gaps.min(axis=1)
        inverse = 1 / np.array(sizes)
        errors = np.sqrt(inverse[best] + inverse.mean())
        credit = shaped * np.maximum(1 - _LUCK * errors / np.maximum(by_area, 1e-12), 0)
        self.genes = np.flatnonzero(credit)
        self.curves = [genes[gene].curves for gene in self.genes.tolist()]
        self.weights = credit[self.genes]
        # classes: the lead that a member of each can expect from these genes
        self.leads = np.bincount(best, credit * by_area**2 / 2, len(sizes))

    def contributions(self, values: np.ndarray, offsets: float) -> np.ndarray:
        """samples x `genes` x classes, as log odds. Unknown `offsets` widen every kernel."""
        parts = np.zeros((len(values), len(self.genes), len(self.leads)))
        for place, (gene, curves) in enumerate(zip(self.genes, self.curves, strict=True)):
            known = np.isfinite(values[:, gene])
            log_heights, index = curves.read(values[known, gene], offsets)
            evidence = np.log(softmax(log_heights, axis=1) + _FLOOR)
            evidence -= evidence.mean(axis=1, keepdims=True)
            parts[known, place] = self.weights[place] * evidence[index]
        return parts
