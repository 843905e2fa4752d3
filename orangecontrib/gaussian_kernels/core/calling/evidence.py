"""How much each gene's value speaks for each class. The contributions add up to the result.

A sample's gene is its class's mean, plus noise that genes partly share, plus an unknown platform
offset. The weights are that model's discriminant, so genes that repeat each other share one say,
and unknown offsets move the say to genes with large differences.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..predictors.summaries import Summaries

# Noise alone takes a class mean this many standard errors out in one gene of a hundred.
_LUCK = 2.58
_LEAST_CREDIT = 0.02
# The axes were measured on few samples and another study has its own, so they count in part.
_AXES_HERE, _AXES_ELSEWHERE = 0.3, 0.15
# Class differences on a wholly strange platform, over those in training. Calls are about equally
# good from a quarter to a half.
STRANGE_STRENGTH = 1 / 3
_BEYOND = 3.0  # SDs past the outermost class at which a value stops saying more
_OWN_BEND = 30.0  # SDs: so wide that a sample's own shift, tilt and bend are as good as free


@dataclass(frozen=True, eq=False)
class Rule:
    """Results are scaled so that a class's usual member gets about 1/2 for it."""

    level: np.ndarray  # genes
    low: np.ndarray  # genes: the range of distances from the level that count
    high: np.ndarray
    weights: np.ndarray  # genes x classes, for a unit of distance from the level
    effects: np.ndarray  # genes x classes: the distances expected of the classes
    covariance: np.ndarray  # classes x classes, of the results within a class
    vagueness: float  # the SD, in class distances, by which unknown offsets move a sample

    @cached_property
    def centres(self) -> np.ndarray:
        """classes x classes: what each class's mean gets, before `halves` are taken off."""
        return self.effects.T @ self.weights

    @cached_property
    def halves(self) -> np.ndarray:
        """genes x classes: a gene speaks for a class from halfway to that class's mean."""
        halves = self.weights * self.effects / 2
        return halves - halves.mean(axis=1, keepdims=True)

    def distances(self, values: np.ndarray) -> np.ndarray:
        distances = values - self.level
        return np.minimum(np.maximum(distances, self.low, out=distances), self.high, out=distances)

    def results(self, values: np.ndarray) -> np.ndarray:
        """samples x classes. A missing value adds nothing."""
        distances = self.distances(values)
        if not np.isnan(whole := distances @ self.weights).any():
            return whole - self.halves.sum(axis=0)
        gaps = np.isnan(distances)
        distances[gaps] = 0
        return distances @ self.weights - ~gaps @ self.halves

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """samples x genes x classes."""
        return np.nan_to_num(self.distances(values)[:, :, None] * self.weights - self.halves)


def fit_rule(
    genes: Summaries,
    sizes: Sequence[int],
    *,
    offsets: float | None = None,
    strength: float = 1.0,
    holds: np.ndarray | None = None,
) -> Rule:
    """The rule for these genes of a training with classes of these sizes.

    offsets   the SD of unknown platform offsets, where samples were normalised one by one
    strength  class differences in the new data, over those in training
    holds     the same for each gene, on top of `strength`
    """
    effects = genes.effects * strength * (1 if holds is None else holds[:, None])
    unknown = _offsets(genes, offsets or 0.0)
    noise = np.hypot(genes.noise, unknown)
    as_trained = offsets is None and holds is None
    shared = genes.axes * np.sqrt(_AXES_HERE if as_trained else _AXES_ELSEWHERE)
    if offsets is not None:
        shared = np.hstack([shared, bends(genes) * _OWN_BEND * np.sqrt(np.mean(noise**2))])

    # On another platform, many weak genes outvote the few strong ones that do not hold.
    credit = _credit(genes, sizes) if as_trained else 1
    scale = (np.sqrt(credit) / noise)[:, None]
    # Woodbury's identity gives (private + shared @ shared.T)^-1 @ effects from a small matrix.
    nuisance, signal = shared * scale, effects * scale
    inner = nuisance.T @ nuisance + np.eye(nuisance.shape[1])
    weights = (signal - nuisance @ np.linalg.solve(inner, nuisance.T @ signal)) * scale
    weights /= max((weights * effects).sum() / genes.n_classes, 1e-12)

    along = genes.axes.T @ weights
    private = np.maximum(genes.spread**2 - (genes.axes**2).sum(axis=1), genes.noise**2 / 4)
    covariance = along.T @ along + (weights.T * (private + unknown**2)) @ weights
    low = genes.effects.min(axis=1) - _BEYOND * noise
    high = genes.effects.max(axis=1) + _BEYOND * noise
    vagueness = np.sqrt(np.sum(weights**2 * unknown[:, None] ** 2) / genes.n_classes) / 2
    return Rule(genes.level, low, high, weights, effects, covariance, float(vagueness))


def _offsets(genes: Summaries, spread: float) -> np.ndarray:
    """Each gene's SD of offsets. Several training studies show which genes drift most."""
    usual = np.mean(genes.drift**2)
    return (
        spread * np.sqrt((1 + genes.drift**2 / usual) / 2) if usual else np.full(len(genes), spread)
    )


def bends(genes: Summaries) -> np.ndarray:
    """genes x 3: the shift, tilt and bend along the profile that a platform may leave."""
    along = (genes.level - genes.level.mean()) / np.sqrt(
        genes.level.var() + np.mean(genes.reach**2)
    )
    return np.column_stack([np.ones(len(along)), along, along**2 - np.mean(along**2)])


def _credit(genes: Summaries, sizes: Sequence[int]) -> np.ndarray:
    """The share of each gene's class difference that lies beyond luck."""
    errors = np.sqrt((1 - 1 / len(sizes)) / np.array(sizes))
    sureness = np.abs(genes.effects / errors).max(axis=1) / genes.noise
    credit = np.maximum(1 - _LUCK / np.maximum(sureness, 1e-12), _LEAST_CREDIT)
    return credit / credit.max()
