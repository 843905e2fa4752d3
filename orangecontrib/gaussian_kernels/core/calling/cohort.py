"""What a cohort shows of its platform: each gene's offset and scale, given the class mix."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..data.classes import class_moments
from ..data.joined import PRIOR_SAMPLES
from ..predictors.summaries import Summaries
from .evidence import STRANGE_STRENGTH, Rule, fit_rule

SMALLEST_COHORT = 3
MIXED = 2.1  # the structure that about nine in ten real cohorts of one class stay under

_PLAINLY_MIXED = 4.0  # only single cells of one class reach this structure
_USUAL_MARKERS = 200  # from which on the structure is as MIXED expects it
_ROUNDS = 6  # of estimating the mix; it settles in about four
_CONFIDENCE = 12.0  # log odds between two classes' centres, for the soft memberships
_UNSEEN = 0.5  # Jeffreys's prior for the mix: half a sample of each class
_PRIOR_HOLD = 5.0  # samples that say a gene holds as in training
_LEAST_TRUST, _MOST_TRUST = 0.1, 0.9  # neither reading is ever sure enough to silence the other
# Offsets that can move a sample by this many class distances leave its levels little to say.
VAGUE = 1.5


@dataclass(frozen=True, eq=False)
class Platform:
    """Arrays have an entry for each shared gene."""

    slope: np.ndarray
    offset: np.ndarray  # NaN for a gene that is constant in the cohort
    holds: np.ndarray  # the gene's class differences here, over the usual gene's
    strength: float  # class differences here, in SDs, over those in training
    structure: float  # the cohort's spread between the classes, over that of one class
    vagueness: float  # of the levels, see `Rule`; infinite for centred genes
    mix: np.ndarray
    winners: np.ndarray  # the class that each of the cohort's samples was taken for

    @property
    def sureness(self) -> float:
        """From 0 to 1: how clearly the cohort shows classes of its own."""
        return _trust(self.structure, 0)

    def trust_beside(self, vagueness: float) -> float:
        """The say of the cohort's reading, beside that of a sample alone."""
        return _trust(self.structure, max(vagueness, self.vagueness))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return values * self.slope + self.offset


def read_cohort(
    values: np.ndarray,
    genes: Summaries,
    markers: np.ndarray,
    sizes: tuple[int, ...],
    levels: np.ndarray,
    vagueness: float,
    known: np.ndarray,
) -> Platform:
    """`levels` holds the samples' results each by itself, and `known` their classes, or -1."""
    n_samples, n_classes = len(values), genes.n_classes
    (centre,), apart, spread = class_moments(values, np.zeros(n_samples, int), 1)
    varies = spread > 1e-9 * np.abs(centre)
    usual = np.median((spread / genes.reach)[varies]) if varies.any() else 1.0
    # Huge offsets squeeze the class differences out of a normalised sample.
    vagueness *= max(STRANGE_STRENGTH / float(usual), 1)
    marking, marked = genes[markers], apart[:, markers]
    rule = fit_rule(marking, sizes, holds=np.ones(len(markers)))
    structure = _structure(marked, marking, rule)
    trust = _trust(structure, vagueness)
    # Levels that put a plainly mixed cohort in one class would hold it there, round after round.
    start = _clearness(structure, vagueness) if structure < _PLAINLY_MIXED else 0
    results, holds = start * levels, np.ones(len(genes))

    for turn in range(_ROUNDS):
        members = softmax(_CONFIDENCE * results, axis=1)
        members[known >= 0] = np.eye(n_classes)[known[known >= 0]]
        mix = (members.sum(axis=0) + _UNSEEN) / (n_samples + _UNSEEN * n_classes)
        effects = genes.effects - (genes.effects @ mix)[:, None]
        wanted = (genes.spread**2 + effects**2 @ mix) / genes.noise**2
        seen = (n_samples - 1) * spread**2 / np.maximum(wanted, 0.01)
        prior = PRIOR_SAMPLES * (usual * genes.noise) ** 2
        slope = genes.noise / np.sqrt((seen + prior) / (n_samples - 1 + PRIOR_SAMPLES))
        scaled = marked * slope[markers]
        if turn >= 2:
            strength = _strength(scaled @ rule.weights, rule, mix)
            holds[markers] = _holds(scaled, (members - members.mean(axis=0)) * strength, marking)
            rule = fit_rule(marking, sizes, holds=holds[markers])
        along = scaled @ rule.weights
        strength = _strength(along, rule, mix)
        own = along / strength + mix @ rule.centres - rule.halves.sum(axis=0)
        results = trust * own + (1 - trust) * levels

    target = genes.level + strength * holds * (genes.effects @ mix)
    offset = np.where(varies, target - centre * slope, np.nan)
    return Platform(
        slope, offset, holds, strength, structure, vagueness, mix, results.argmax(axis=1)
    )


def _trust(structure: float, vagueness: float) -> float:
    """It grows as the cohort shows classes of its own, and as the levels get vague."""
    own = float(np.clip(_MOST_TRUST * (1 - structure**-3), _LEAST_TRUST, _MOST_TRUST))
    return own / (own + (1 - own) * _clearness(structure, vagueness))


def _clearness(structure: float, vagueness: float) -> float:
    """Levels fade where they are vague, and where a plainly mixed cohort can overrule them."""
    return (VAGUE / max(vagueness, VAGUE)) ** 4 * MIXED / max(structure, MIXED)


def _strength(along: np.ndarray, rule: Rule, mix: np.ndarray) -> float:
    """How widely the cohort spreads between the classes, over how widely this mix would."""
    expected = np.mean((rule.centres - mix @ rule.centres) ** 2, axis=1) @ mix
    return float(np.clip(np.sqrt(np.mean(along**2) / max(expected, 1e-12)), 0.1, 1.2))


def _holds(scaled: np.ndarray, members: np.ndarray, genes: Summaries) -> np.ndarray:
    """Each gene's regression on what its classes should give it, pulled toward 1."""
    prior = (
        _PRIOR_HOLD * np.mean((genes.effects / genes.noise[:, None]) ** 2) * genes.noise**2 + 1e-300
    )
    seen = np.sum(scaled.T @ members * genes.effects, axis=1)
    expected = np.sum(genes.effects @ (members.T @ members) * genes.effects, axis=1)
    return np.clip((seen + prior) / (expected + prior), 0, 3)


def _structure(apart: np.ndarray, genes: Summaries, rule: Rule) -> float:
    """In a mixed cohort the markers rise and fall together; in one class they hardly do."""
    standard = apart / np.maximum(np.linalg.norm(apart, axis=0), 1e-300)
    weights = rule.weights * genes.spread[:, None]
    # The rule avoids the training's own axes, so one class spreads at least as unrelated genes do.
    one_class = max(np.sum((genes.axes.T @ rule.weights) ** 2), np.sum(weights**2), 1e-300)
    ratio = np.sum((standard @ weights) ** 2) / one_class
    # In one class and in several alike, the excess grows with the number of genes.
    ratio += max(ratio - 1, 0) * max(_USUAL_MARKERS / len(genes) - 1, 0)
    return max(float(np.sqrt(ratio)), 1e-6)
