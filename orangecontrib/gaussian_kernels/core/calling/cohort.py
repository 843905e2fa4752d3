"""What samples of one platform show of it together."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .. import constants as c
from ..data.classes import column_moments
from ..data.moments import known_mean
from ..predictors.summaries import Summaries

_PER_GENE = ("centre", "scale", "holds", "varies", "anchor")


def _none() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Cohort:
    members: np.ndarray  # samples x classes: soft memberships
    size: float  # its samples, with replicates counted once
    batch_sd: float  # of the platform's offsets
    mixing: float = 0.0  # how plainly the samples fall into several classes
    coherence: float = 0.0  # how closely and far the markers move together; one class has about 1
    most_weight: float = c.MOST_WEIGHT
    strength: float = 1.0  # class differences here, in SDs, over those in training
    # For each gene:
    centre: np.ndarray = field(default_factory=_none)
    scale: np.ndarray = field(default_factory=_none)  # the platform's units for the training's one
    holds: np.ndarray = field(default_factory=_none)  # its class differences, over the usual gene's
    varies: np.ndarray = field(default_factory=_none)
    anchor: np.ndarray = field(default_factory=_none)  # the mean of the samples of known class
    known: np.ndarray = field(default_factory=_none)  # how many of those each class has

    @property
    def mix(self) -> np.ndarray:
        """The classes' shares, under Jeffreys's prior of half a sample each."""
        counts = self.members.sum(axis=0) + 0.5
        return counts / counts.sum()

    @property
    def weight(self) -> float:
        """The say of the cohort's reading, beside that of each sample alone."""
        return self.most_weight * self.mixing**3 / (self.mixing**3 + c.HALF_WEIGHT**3)

    @property
    def plainness(self) -> float:
        """Near 1 only where the samples leave no doubt that they hold several classes."""
        return (self.weight / self.most_weight) ** c.PLAIN

    def given(self, values: np.ndarray, members: np.ndarray, genes: Summaries) -> Self:
        """Each gene's centre, scale and hold for these memberships, pulled to the usual gene's."""
        cohort, freedom = replace(self, members=members), len(values) - 1
        centre, apart, spread = column_moments(values)
        varies, noise = spread > 1e-9 * np.abs(centre), genes.noise_elsewhere
        usual = np.median((spread / np.hypot(noise, genes.between))[varies]) if varies.any() else 1
        effects = genes.effects - (genes.effects @ cohort.mix)[:, None]
        due = genes.spread**2 + effects**2 @ cohort.mix + 1e-4 * noise**2
        variance = freedom * spread**2 / due + c.PRIOR_SCALE * usual**2
        scale = np.sqrt(variance / (freedom + c.PRIOR_SCALE))

        members, effects = members - members.mean(axis=0), genes.effects / noise[:, None]
        seen = np.vecdot(apart.T @ members, effects) / (scale * noise)
        due = np.vecdot(effects @ (members.T @ members), effects)
        usual = np.clip(seen.sum() / (due.sum() + 1e-9), 0.1, 1.5)
        prior = c.PRIOR_HOLD * np.mean(effects**2, axis=1) + 1e-12
        holds = np.clip((seen / usual + prior) / (due + prior), 0, 2)
        return replace(cohort, centre=centre, scale=scale, holds=holds, varies=varies)

    def measured_along(self, values: np.ndarray, effects: np.ndarray, weights: np.ndarray) -> Self:
        """With its strength: the samples' spread between the classes, over what its mix gives."""
        along = np.nan_to_num((values - self.centre) / self.scale) @ weights
        centres = effects.T @ weights
        due = np.mean((centres - self.mix @ centres) ** 2, axis=1) @ self.mix
        strength = np.sqrt(np.mean(along**2) / max(due, 1e-12))
        return replace(self, strength=float(np.clip(strength, *c.STRENGTHS)))

    def anchored_by(self, values: np.ndarray, known: np.ndarray) -> Self:
        """`known` has each sample's class code, or -1."""
        some, counts = values[known >= 0], np.bincount(known[known >= 0], None, len(self.mix))
        anchor = np.where(np.isnan(some).all(axis=0), np.nan, known_mean(some))
        return replace(self, anchor=anchor, known=counts)

    def anchored(self, means: np.ndarray) -> np.ndarray:
        """Class means (genes x classes), moved toward where the known samples put them."""
        if not (count := self.known.sum()):
            return means
        offsets = np.nan_to_num(self.anchor - means @ self.known / count)
        return means + count / (count + c.PRIOR_KNOWN) * offsets[:, None]

    def means(self, genes: Summaries) -> np.ndarray:
        """genes x classes, in the platform's units."""
        effects = genes.effects * (self.strength * self.holds * self.scale)[:, None]
        return self.anchored(effects + (self.centre - effects @ self.mix)[:, None])

    def aligned(self, values: np.ndarray, genes: Summaries) -> np.ndarray:
        """With the offsets taken off. A gene that is constant here shows none."""
        moved = (values - self.means(genes).mean(axis=1)) / self.scale + genes.level
        return np.where(self.varies, moved, values)

    def __getitem__(self, genes: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[genes] for name in _PER_GENE})
