"""Whether new data come from the training's tissue, with the right name on each gene."""

import numpy as np

from ..data.classes import class_moments
from ..data.moments import row_correlations
from ..predictors.record import ENOUGH_FOR_PROFILE
from ..predictors.summaries import Summaries

# Agreements that cohorts of another tissue seldom reach: of the genes' levels, of their SDs, and
# of their correlations with each other. Any one shows kinship, since each can be lost in transit.
_LEVELS, _SPREADS, _COVARIATION = 0.65, 0.45, 0.2
_NO_PROFILE = 0.2  # what wrongly named genes leave of the agreement of levels
_ENOUGH_SAMPLES = 40  # fewer blur their SDs and correlations, so less is asked of those
_MOST_ROWS = 200


def is_foreign(values: np.ndarray, genes: Summaries, markers: np.ndarray, n_trained: int) -> bool:
    """For a cohort. Too few genes cannot tell."""
    (mean,), apart, spread = class_moments(values, np.zeros(len(values), int), 1)
    markers = markers[(spread[markers] > 0) & (genes.total[markers] > 0)]
    share = np.sqrt(min(len(values) / _ENOUGH_SAMPLES, 1))
    return len(markers) >= ENOUGH_FOR_PROFILE and not (
        row_correlations(mean[None], genes.level)[0] >= _LEVELS
        or row_correlations(spread[None], genes.total)[0] >= share * _SPREADS
        or _covariation(apart[:_MOST_ROWS, markers], genes[markers], n_trained)
        >= share * _COVARIATION
    )


def lack_profile(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """For single samples, which have only levels to show. Ratios, often negative, have none."""
    if len(genes) < ENOUGH_FOR_PROFILE or not genes.has_profile:
        return np.zeros(len(values), dtype=bool)
    ratios = np.mean(values < 0, axis=1) > 0.2
    return ~ratios & (row_correlations(values, genes.level) < _NO_PROFILE)


def _covariation(apart: np.ndarray, genes: Summaries, n_trained: int) -> float:
    """The correlation between two studies' gene-to-gene correlations, allowing for their noise."""
    ours = np.hstack([genes.axes, genes.effects / np.sqrt(genes.n_classes)]).T / genes.total
    theirs = apart / np.maximum(np.linalg.norm(apart, axis=0), 1e-300)
    ours, theirs = (part - part.mean(axis=1, keepdims=True) for part in (ours, theirs))

    def product(first: np.ndarray, second: np.ndarray) -> float:
        """Of two matrices of gene-to-gene correlations, off the diagonal."""
        return np.sum((first @ second.T) ** 2) - (first**2).sum(axis=0) @ (second**2).sum(axis=0)

    # Noise adds 1 / n to each squared correlation; the axes keep only part of the training's.
    own, other, pairs = product(ours, ours), product(theirs, theirs), len(genes) ** 2
    own = max(own - 0.7 * pairs / n_trained, own / 5)
    other = max(other - pairs / (len(apart) - 1), other / 10)
    return float(product(ours, theirs) / np.sqrt(max(own * other, 1e-300)))
