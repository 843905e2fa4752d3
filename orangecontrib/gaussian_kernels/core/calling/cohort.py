"""Align a cohort from another platform gene by gene, allowing for its class mix."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..data.classes import class_moments
from ..predictors.record import MARKER
from .fit import known_mean
from .shared_genes import ENOUGH_FOR_PROFILE, PANEL, SharedGenes

SMALLEST_COHORT = 8

_ROUNDS = 10  # of estimating the mix
_UNSEEN = 0.5  # samples added to each class, which keep the estimate from running away
_CONFIDENCE = 10.0  # log odds between two classes' centres, about
_NUISANCE = 5.0  # genes' worth of shared variance above which a direction is damped
_PRIOR_SAMPLES = 2.0  # of each class, that hold a gene's cohort effect near the training's
_HOLDS = 0.5  # share of its training effect below which a gene does not hold in the cohort
_CLEAR_LEAD, _SOME_LEAD = 0.9, 0.6


@dataclass(frozen=True, eq=False)
class Cohort:
    slope: np.ndarray
    offset: np.ndarray  # NaN for a gene that is constant in the cohort
    mix: np.ndarray
    effect: np.ndarray  # each gene's class differences here, over those in training
    # The classes that may be called. All, unless the cohort could well be of a single class,
    # which alignment would cut in pieces.
    callable: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return values * self.slope + self.offset

    def failing(self, genes: np.ndarray) -> np.ndarray:
        """Marks those of a predictor's genes that do not hold here, but never most of them."""
        return self.effect[genes] < min(_HOLDS, np.median(self.effect[genes]))


def align_cohort(values: np.ndarray, shared: SharedGenes) -> Cohort:
    """`values` is the cohort on the shared genes."""
    centre, centred, spread = class_moments(values, np.zeros(len(values), int), 1)
    varies = spread > 1e-9 * np.abs(centre[0])
    per_sd = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    standard = centred * per_sd
    memberships, structure = _memberships(standard, shared)
    counts = memberships.sum(axis=0)
    mix = counts / counts.sum()
    mean, wanted = shared.mixture(mix)

    sums = memberships.T @ (standard * wanted + mean) + _PRIOR_SAMPLES * shared.class_means
    here = sums / (counts + _PRIOR_SAMPLES)[:, None]
    there = shared.class_means - shared.mean
    effect = ((here - here.mean(axis=0)) * there).sum(axis=0) / np.maximum(
        (there**2).sum(axis=0), 1e-300
    )
    # A gene that parts classes by spread, not by mean, has no effect to lose.
    effect[np.abs(there).max(axis=0) < shared.within / 4] = 1

    slope = wanted * per_sd
    # A gene undetected in the whole cohort has no level to align.
    offset = np.where(varies, mean - centre[0] * slope, np.nan)
    return Cohort(slope, offset, mix, effect, _callable(structure, centre[0], spread, shared))


def _memberships(standard: np.ndarray, shared: SharedGenes) -> tuple[np.ndarray, float]:
    """Soft classes, and how many times wider than one class the cohort spreads between them."""
    genes = shared.having(MARKER | PANEL)
    genes = genes[shared.spread[genes] > 0]
    centres = (shared.class_means - shared.mean)[:, genes] / shared.spread[genes]
    noise = shared.residuals[:, genes] / shared.spread[genes] / np.sqrt(len(shared.rows))
    directions = centres - (
        centres.mean(axis=1, keepdims=True) if len(genes) >= ENOUGH_FOR_PROFILE else 0
    )
    damping = noise.T @ noise + _NUISANCE * np.eye(len(genes))
    directions = np.linalg.solve(damping, directions.T)
    seen, expected = standard[:, genes] @ directions, centres @ directions
    own = np.diag(expected)
    size = np.sqrt(np.mean(seen**2))

    mix = np.full(len(centres), 1 / len(centres))
    for _ in range(_ROUNDS + 1):
        middle = mix @ expected
        # Class differences are mostly weaker on another platform.
        strength = np.clip(
            size / max(np.sqrt(np.mean((expected - middle) ** 2, axis=1) @ mix), 1e-12), 0.1, 1.5
        )
        closeness = (seen / strength + middle - own / 2) / max(own.mean(), 1e-12)
        memberships = softmax(_CONFIDENCE * closeness, axis=1)
        mix = (memberships.sum(axis=0) + _UNSEEN) / (len(seen) + _UNSEEN * len(mix))

    one_class = noise / np.maximum(np.linalg.norm(noise, axis=0), 1e-300) @ directions
    # The directions were fitted to avoid those very residuals. So one class spreads at least as
    # independent genes would, with room for the luck of a small cohort.
    luck = 1 + np.sqrt(2 / (len(seen) * (len(mix) - 1)))
    floor = luck**2 * np.mean(np.sum(directions**2, axis=0))
    return memberships, size / np.sqrt(max(np.mean(np.sum(one_class**2, axis=0)), floor, 1e-24))


def _callable(
    structure: float, centre: np.ndarray, spread: np.ndarray, shared: SharedGenes
) -> np.ndarray:
    n_classes = len(shared.class_means)
    mix = _mix_from_levels(centre, spread, shared)
    if mix is None:
        return np.full(n_classes, structure > 1.35)
    # The more the genes' levels point to one class, the more structure must speak against it.
    lead = mix.max()
    if structure > (1 + 0.8 * lead if lead > _SOME_LEAD else 1.15):
        return np.ones(n_classes, dtype=bool)
    return mix >= _CLEAR_LEAD


def _mix_from_levels(
    centre: np.ndarray, spread: np.ndarray, shared: SharedGenes
) -> np.ndarray | None:
    """The class mix that the genes' levels suggest; platform effects average out over genes."""
    genes = (shared.spread > 0) & (spread > 0)
    n_classes = len(shared.class_means)
    if genes.sum() < ENOUGH_FOR_PROFILE + n_classes:
        return None
    levels = centre[genes] * np.median(shared.spread[genes] / spread[genes])
    if levels.std() < 0.05 * known_mean(shared.spread[genes]):
        return None  # already centred gene by gene
    contrasts = (shared.class_means - shared.mean)[1:, genes]
    design = np.column_stack(
        [contrasts.T, shared.mean[genes], shared.spread[genes], np.ones(genes.sum())]
    )
    inverse = np.linalg.pinv(design)
    fitted = inverse @ levels
    error = (levels - design @ fitted).std() * np.sqrt(
        np.mean(np.sum(inverse[: n_classes - 1] ** 2, axis=1))
    )
    if error * (n_classes - 1) / n_classes > 0.2:
        return None
    mix = np.r_[0, fitted[: n_classes - 1]]
    mix = np.maximum(mix - mix.mean() + 1 / n_classes, 0)
    return mix / mix.sum()
