"""The model, on arrays alone: a ridge discriminant, for samples alone or as a cohort.

A sample's value for a gene is its class's mean, plus noise that genes partly share, plus the
platform's offset for that gene. A sample alone cannot show the offsets, so they count as more
noise. A cohort can, once its mix of classes is allowed for.

Values are samples x genes on the training scale, with NaN for a missing one.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from .. import constants as c
from ..data.classes import column_moments
from ..predictors.record import Training
from ..predictors.summaries import Summaries, ridge_weights
from ..threads import checkpoint
from .cohort import Cohort


def rank_mapped(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """Give each sample the training's distribution, so that logs, depths and units cannot matter.

    Tied values get the mean of the quantiles that they span.
    """
    n_genes, sums = values.shape[1], np.r_[0, genes.quantiles.cumsum()]
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    starts = np.flatnonzero(np.diff(ordered, axis=1, prepend=np.nan) != 0)
    lengths, (rows, ranks) = np.diff(starts, append=values.size), np.divmod(starts, n_genes)
    stretch = (n_genes / np.maximum(np.isfinite(values).sum(axis=1), 1))[rows]
    low, high = (
        np.interp(r * stretch, np.arange(n_genes + 1), sums) for r in (ranks, ranks + lengths)
    )
    means = np.where(np.isnan(ordered.flat[starts]), np.nan, (high - low) / (lengths * stretch))
    np.put_along_axis(ordered, order, np.repeat(means, lengths).reshape(values.shape), axis=1)
    return ordered


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Scores are scaled so that a class's mean lies about 1 from the middle of all classes."""

    origin: np.ndarray  # genes
    low: np.ndarray  # genes: the range of values that count
    high: np.ndarray
    weights: np.ndarray  # genes x classes
    intercepts: np.ndarray  # genes x classes
    centres: np.ndarray  # classes x classes: the scores that each class is expected to get
    covariance: np.ndarray  # classes x classes: of the scores within a class
    slopes: np.ndarray  # classes x classes: log odds for a unit of score, by the leading two

    def scores(self, values: np.ndarray) -> np.ndarray:
        """samples x classes. A missing value adds nothing."""
        distances = np.maximum(values, self.low)
        np.minimum(distances, self.high, out=distances)
        distances -= self.origin
        if not np.isnan(sums := distances @ self.weights).any():
            return sums + self.intercepts.sum(axis=0)
        gaps = np.isnan(distances)
        return np.where(gaps, 0, distances) @ self.weights + ~gaps @ self.intercepts

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """samples x genes x classes. Over genes they add up to the scores."""
        distances = values.clip(self.low, self.high) - self.origin
        return np.nan_to_num(distances[:, :, None] * self.weights + self.intercepts)

    def slope(self, scores: np.ndarray) -> np.ndarray:
        """For each sample."""
        return self.slopes[*np.argsort(-scores, axis=1)[:, :2].T]


def at_home(genes: Summaries, training: Training) -> Discriminant:
    """For samples of the training platform, or of the one that it was calibrated on."""
    held_out, sizes, calibration = training.held_out, np.array(training.sizes), training.calibration
    if calibration:
        weights = weights_elsewhere(genes, genes.effects, genes.noise)
    else:
        weights = genes.weights(sizes, held_out.ridge)
    # Chosen genes flatter a small class most, so its mean is pulled furthest.
    middle = (genes.means @ sizes / sizes.sum())[:, None]
    kept = sizes / (sizes + c.SMALL_CLASS)
    means = middle + held_out.shrinkage * kept / kept.max() * (genes.means - middle)
    found = _between(means, weights, genes, genes.noise)
    distance, variance = pairwise(found.centres), held_out.inflation * pairwise(found.covariance)
    variance += c.ASTRAY / (genes.n_classes - 1) * distance**2
    slopes = distance / np.maximum(variance, 1e-12)
    return replace(found, slopes=slopes * (calibration.sureness if calibration else 1))


def alone(
    genes: Summaries, training: Training, batch_sd: float, cohort: Cohort | None = None
) -> Discriminant:
    """For samples of another platform, whose offsets have this SD and are otherwise unknown."""
    if training.is_template:
        return _by_template(genes, cohort)
    noise = np.hypot(genes.noise_elsewhere, genes.offsets(batch_sd))
    weights = weights_elsewhere(genes, genes.effects, noise)
    means = genes.level[:, None] + c.ATTENUATION * genes.effects
    found = _between(cohort.anchored(means) if cohort else means, weights, genes, noise)
    left = batch_sd * (1 - cohort.weight / c.MOST_WEIGHT if cohort else 1)
    features = slope_features(genes, weights, training, left)
    return replace(found, slopes=training.held_out.shrinkage * np.exp(features @ c.SLOPE))


def _by_template(genes: Summaries, cohort: Cohort | None) -> Discriminant:
    """A signature knows no gene's level, so each class gets the mean standardised value of its own
    genes. Signatures tend to list bright genes, so part of their common level is taken off."""
    sizes = np.abs(genes.means)
    totals = np.maximum(sizes.sum(axis=0), 1e-12)
    counts = totals**2 / np.maximum(np.sum(sizes**2, axis=0), 1e-300)
    trust = counts / (counts + c.FEW_MARKERS)  # or a class of one gene would win by luck
    weights = genes.means / totals * trust / trust.mean()
    weights = weights - c.OWN_LEVEL * weights.mean(axis=0)
    weights = c.LEVELS_SAY * (weights - weights.mean(axis=1, keepdims=True))
    means = c.ATTENUATION * genes.effects
    origin = cohort.anchored(means).mean(axis=1) if cohort else np.zeros(len(genes))
    slope = np.exp(signature_features(weights) @ c.SIGNATURE_SLOPE)
    slope *= np.interp(cohort.plainness if cohort else 0, (0, 1), c.SIGNATURE_TRUST)
    slopes = np.full((genes.n_classes,) * 2, slope)
    reach, covariance = np.full(len(genes), c.BEYOND + 1), genes.covariance(weights)
    return Discriminant(
        origin,
        origin - reach,
        origin + reach,
        weights,
        0 * weights,
        means.T @ weights,
        covariance,
        slopes,
    )


def signature_features(weights: np.ndarray) -> np.ndarray:
    """1, and the logs of the usual lead's variance and of the log odds against any one class."""
    variance = np.sum(weights**2) / (weights.shape[1] - 1) + 1e-3
    return np.log([np.e, variance, np.log(weights.shape[1])])


def slope_features(
    genes: Summaries, weights: np.ndarray, training: Training, offsets: float
) -> np.ndarray:
    """classes x classes x 3: 1, and the logs of a lead's variance and of the training's size.

    A lead varies by the offsets that are left, by noise, and by the errors of the class means.
    """
    sizes, (noise, errors) = np.array(training.sizes), c.LEAD_VARIANCE
    scatter = training.held_out.inflation * pairwise(genes.covariance(weights))
    variance = offsets**2 * pairwise(weights.T @ weights) + 1e-9
    variance += scatter * (noise + errors * (1 / sizes + 1 / sizes[:, None]))
    features = np.e, variance, min(sizes.sum(), c.BROAD_TRAINING)
    return np.log(np.stack(np.broadcast_arrays(*features), axis=-1))


def together(genes: Summaries, training: Training, cohort: Cohort) -> Discriminant:
    """For a cohort's samples: its own reading, blended with that of each sample alone."""
    single, say = alone(genes, training, cohort.batch_sd, cohort), cohort.weight
    noise, held = genes.noise_elsewhere, genes.effects * cohort.holds[:, None]
    weights = weights_elsewhere(genes, held, noise) / cohort.strength
    own = _between(cohort.means(genes), weights, genes, noise, cohort.scale)
    intercepts = single.intercepts + (own.origin - single.origin)[:, None] * single.weights
    blended = replace(single, intercepts=intercepts)
    parts = {
        name: say * getattr(own, name) + (1 - say) * getattr(blended, name)
        for name in ("weights", "intercepts", "centres", "covariance")
    }
    return replace(own, **parts, slopes=single.slopes)


def weights_elsewhere(genes: Summaries, effects: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """They ignore any shift, tilt and bend along the profile, which platforms leave behind."""
    count = min(len(genes) // c.GENES_PER_TREND, len(np.unique(genes.level.round(6))), 3)
    trends = np.vander(genes.level - genes.level.mean(), count, increasing=True) / noise[:, None]
    nuisance = np.hstack([genes.axes / noise[:, None], 100 * np.linalg.qr(trends)[0]])
    return ridge_weights(effects, noise, nuisance, c.RIDGE_ELSEWHERE)


def _between(
    means: np.ndarray,
    weights: np.ndarray,
    genes: Summaries,
    noise: np.ndarray,
    scale: np.ndarray | float = 1.0,
) -> Discriminant:
    """Each gene speaks for a class from halfway to its mean. `scale` gives the means' units."""
    origin, covariance = means.mean(axis=1), genes.covariance(weights)
    effects, weights = means - origin[:, None], (weights.T / scale).T
    intercepts = -weights * effects / 2
    intercepts -= intercepts.mean(axis=1, keepdims=True)
    low, high = origin + scale * genes.bounds(noise)
    centres = effects.T @ weights + intercepts.sum(axis=0)
    slopes = np.ones(centres.shape)
    return Discriminant(origin, low, high, weights, intercepts, centres, covariance, slopes)


def pairwise(matrix: np.ndarray) -> np.ndarray:
    """From the classes' centres their distances; from a covariance the variance of differences."""
    return matrix.diagonal() + matrix.diagonal()[:, None] - matrix - matrix.T


def memberships(scores: np.ndarray, training: Training) -> np.ndarray:
    """samples x classes: soft ones, for fitting a cohort."""
    sharpness = c.SIGNATURE_SHARPNESS if training.is_template else c.SHARPNESS
    return softmax(sharpness * scores, axis=1)


def fitted_cohort(
    values: np.ndarray,
    genes: Summaries,
    training: Training,
    cohort: Cohort,
    known: np.ndarray,
) -> Cohort:
    """Expectation and maximisation of the memberships. `known` has class codes, or -1.

    `cohort` gives the batch SD, the size and the memberships to start from.
    """
    single = alone(genes, training, cohort.batch_sd)
    plain = weights_elsewhere(genes, genes.effects, genes.noise_elsewhere)
    signs = _signs_of_classes(values, genes, plain, single, cohort.batch_sd)
    coherence = 1 + (signs[0] - 1) * np.sqrt(max(c.MANY_MARKERS / len(genes), 1))
    if training.is_template:
        mixing = _template_mixing(signs[0], single.scores(values), len(genes))
    else:
        mixing = float(np.prod((signs / c.MIXING_UNITS) ** c.MIXING_POWERS))
        mixing = max(mixing, (signs[0] / c.COHERENT) ** 2)
        # One varied class can move its markers together too, but not as far.
        coherence *= signs[1] / c.MIXED_SPREAD
    cohort = replace(cohort, mixing=mixing, coherence=float(coherence))
    # Levels can mislead, so the plainer the classes, the more even is the mix to start from.
    cohort, even = cohort.anchored_by(values, known), cohort.plainness
    members = (1 - even) * cohort.members + even / genes.n_classes
    for _ in range(c.ROUNDS):
        checkpoint()
        members[known >= 0] = np.eye(genes.n_classes)[known[known >= 0]]
        cohort = cohort.given(values, members, genes)
        held = genes.effects * cohort.holds[:, None]
        weights = weights_elsewhere(genes, held, genes.noise_elsewhere)
        cohort = cohort.measured_along(values, held, weights)
        scores = together(genes, training, cohort).scores(values)
        members = memberships(scores, training)
    return cohort


def _signs_of_classes(
    values: np.ndarray, genes: Summaries, weights: np.ndarray, single: Discriminant, batch_sd: float
) -> np.ndarray:
    """Several classes make the markers rise and fall together, and spread the samples widely
    between the classes. Less of that is asked where offsets leave the levels little to say."""
    _, apart, spread = column_moments(values)
    unitless = weights * genes.spread[:, None]
    one_class = max(np.sum((genes.axes.T @ weights) ** 2), np.sum(unitless**2), 1e-300)
    correlated = np.sum((apart / (spread + 1e-300) @ unitless) ** 2) / one_class
    spread_out = np.sum((apart @ weights) ** 2) / np.sum((genes.effects.T @ weights) ** 2 + 1e-300)
    vague = batch_sd**2 * np.sum(single.weights**2) / genes.n_classes
    freedom = len(values) - 1
    return np.sqrt([correlated / freedom, spread_out * genes.n_classes / freedom, vague])


def _template_mixing(correlated: float, scores: np.ndarray, n_genes: int) -> float:
    """A signature does not say how its genes vary within a class. But samples of one class all
    lean the same way, and those of several lie on all sides."""
    coherence = max(1 + (correlated - 1) * (c.SIGNATURE_MARKERS / n_genes) ** 0.4, 0.1)
    spread, lean = np.sqrt([scores.var(axis=0, ddof=1).mean(), np.mean(scores.mean(axis=0) ** 2)])
    signs = np.array([coherence, spread, min(spread / (lean + 1e-9), 3)])
    return float(np.prod((signs / c.SIGNATURE_UNITS) ** c.SIGNATURE_POWERS))
