"""What a table's values show of themselves: failed samples, laboratories, replicates, tissue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import constants as c
from ..data.classes import class_moments, column_moments
from ..data.moments import known_mean, profile_share, row_correlations, row_moments
from ..data.studies import SMALLEST_PART, two_sides
from ..predictors.record import Training
from ..predictors.summaries import Summaries
from .model import Discriminant, pairwise

_WILD = 2.0  # SDs
_MEDIAN_SQUARE = 0.455  # of a standard normal value
_ENOUGH_SAMPLES = 200


def flat(values: np.ndarray) -> np.ndarray:
    """Marks samples with no value, or with the same one in several genes."""
    differ = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    return ~differ & (np.isfinite(values).sum(axis=1) != 1)


class Usual(NamedTuple):
    """What a table's samples have in common, so that one without it has failed. NaN for nothing."""

    size: float = np.nan  # the SD over genes
    likeness: float = np.nan  # the correlation with the training's profile

    @classmethod
    def of(cls, values: np.ndarray, genes: Summaries) -> "Usual":
        if len(values) < c.SMALLEST_COHORT or len(genes) < c.ENOUGH_FOR_PROFILE:
            return cls()
        size, likeness = np.median(
            [row_moments(values)[1], row_correlations(values, genes.level)], axis=1
        )
        usual = cls(size or np.nan, likeness if likeness > c.CLEAR_PROFILE else np.nan)
        # Many that differ are another laboratory's, and no failures.
        odd = np.sum(usual.failed(values, genes) & ~flat(values))
        return usual if odd < max(SMALLEST_PART, len(values) / 10) else cls()

    def failed(self, values: np.ndarray, genes: Summaries) -> np.ndarray:
        sizes = row_moments(values)[1]
        other_size = (sizes > self.size * c.OTHER_SIZE) | (sizes < self.size / c.OTHER_SIZE)
        unlike = row_correlations(values, genes.level) < self.likeness / c.OTHER_SIZE
        return ~np.nan_to_num(values).any(axis=1) | other_size | unlike


def is_centred(values: np.ndarray, whole: bool) -> bool:
    """Whether each gene's mean or median was taken off. `whole`: these are all the samples."""
    if min(values.shape) < c.SMALLEST_COHORT or not np.mean(values < 0) > 0.2:
        return False
    mean, _, spread = column_moments(values)
    median = np.median(np.nan_to_num(values), axis=0)
    # Real means scatter by SD / sqrt(n), however close they are to 0 in the population.
    limit = (0.1 if whole else 1.0) / np.sqrt(len(values))
    return any(np.mean(np.abs(middle) <= limit * spread) > 0.6 for middle in (mean, median))


def _profile_agreement(values: np.ndarray, genes: Summaries) -> float:
    mean = np.where(np.isnan(values).all(axis=0), np.nan, known_mean(values))
    return float(row_correlations(mean[None], genes.level)[0])


def shares_profile(values: np.ndarray, genes: Summaries) -> bool:
    """Ratios to an unknown baseline have no profile, and so their levels say nothing."""
    levels = profile_share(values) > c.LEAST_PROFILE_SHARE or np.mean(values < 0) < 0.2
    return bool(_profile_agreement(values, genes) > c.ALIKE and levels)


def _beyond_classes(apart: np.ndarray, genes: Summaries) -> np.ndarray:
    """Distances in SDs, without what the classes can explain, if the genes can spare that."""
    apart = np.clip(apart / genes.noise, -1e6, 1e6)
    if len(genes) <= 3 * genes.n_classes:
        return apart
    effects = np.linalg.qr(genes.effects[:, 1:] / genes.noise[:, None])[0]
    return apart - apart @ effects @ effects.T


def shows_offsets(values: np.ndarray, genes: Summaries, n_trained: int, errors: float) -> bool:
    """Whether the genes' means differ from the training's, beyond the class mix and this many
    standard errors. A platform moves all genes, and an unknown class only some."""
    mean, _, spread = column_moments(values)
    telling = (spread > 0) & (genes.zeros < 0.5)  # an undetected gene looks alike anywhere
    if not telling.any():
        return True
    mean, spread, genes = mean[telling], spread[telling], genes[telling]
    seen = np.median(_beyond_classes(mean - genes.level, genes) ** 2) / _MEDIAN_SQUARE
    chance = np.mean(np.minimum(spread / genes.noise, 2 * _WILD) ** 2) / (len(values) - 1)
    chance += np.mean((genes.spread / genes.noise) ** 2) / n_trained
    return bool(seen - errors**2 * chance > c.SAME_PLATFORM**2)


def distinct(values: np.ndarray, genes: Summaries) -> float:
    """The number of samples, with replicates counted once."""
    apart = column_moments(values)[1] / genes.noise
    close = pairwise(apart @ apart.T) < 2 * c.REPLICATE**2 * np.sum(
        (genes.spread / genes.noise) ** 2
    )
    return float(np.sum(1 / close.sum(axis=1).clip(1)).round(6))


def laboratories(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """A code for each sample. Laboratories lie clear of each other, and differ in most genes."""
    codes = np.zeros(len(values), dtype=int)
    if len(values) < 2 * SMALLEST_PART:
        return codes
    apart = _beyond_classes(column_moments(values)[1], genes)
    side, gap = two_sides(apart, apart)
    means, _, spread = class_moments(apart, side.astype(int), 2)
    typical = np.median(np.abs(means[0] - means[1]) / (spread + 1e-300))
    sizes = np.array([side.sum(), (~side).sum()])
    least = max(c.LABORATORY_OFFSET, c.FITS * np.sqrt(np.sum(1 / sizes.clip(1))))
    if sizes.min() < SMALLEST_PART or typical <= least or gap * typical <= c.LABORATORY_GAP:
        return codes
    whole = (known_mean(values[side]) - known_mean(values[~side])) / genes.noise
    by_class = 1 - np.sum((means[0] - means[1]) ** 2) / np.sum(whole**2)
    if by_class < c.LABORATORY_BY_CLASS + 3 * genes.n_classes / len(genes):
        codes[~side] = laboratories(values[~side], genes)
        codes[side] = laboratories(values[side], genes) + codes.max() + 1
    return codes


def nearest(values: np.ndarray, centres: Sequence[np.ndarray]) -> np.ndarray:
    """Each sample's nearest centre, or -1 with none."""
    if len(centres) < 2:
        return np.full(len(values), len(centres) - 1)
    return np.argmin([np.nansum((values - centre) ** 2, axis=1) for centre in centres], axis=0)


def contradicted(discriminant: Discriminant, values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Marks the labels of samples that are far likelier of another class. If the labelled
    classes differ the wrong way round, which no offset can cause, all labels are marked."""
    scores, rows, given = discriminant.scores(values), np.arange(len(known)), known >= 0
    present, codes = np.unique(known[given], return_inverse=True)
    means = class_moments(scores[given], codes, len(present))[0][:, present]
    if pairwise(means).sum() < 0:
        return given
    best = scores.argmax(axis=1)
    lead = scores[rows, best] - scores[rows, known]
    return given & (lead * discriminant.slopes[best, known] > np.log(c.CONTRADICTION))


def tissue_agreement(
    values: np.ndarray, genes: Summaries, markers: np.ndarray, n_trained: int, mixing: float
) -> float:
    """A cohort of the training's tissue has its bright genes, has genes go together as they
    did there, and tends to fall into its classes."""
    _, apart, spread = column_moments(values)
    markers = markers[(spread[markers] > 0) & (genes.total[markers] > 0)]
    if len(markers) < c.FEWEST_FOR_TISSUE:
        return np.nan
    profiles = genes.has_profile and profile_share(values) > c.LEAST_PROFILE_SHARE
    levels = _profile_agreement(values, genes) if profiles else c.USUAL_LEVELS
    together = _covariation(apart[:_ENOUGH_SAMPLES, markers], genes[markers], n_trained)
    signs = np.arctanh(0.99 * levels), np.clip(together, 0, 1), np.log(np.clip(mixing, 0.4, 4))
    return float(np.dot(signs, c.TISSUE_SIGNS))


def likeness(values: np.ndarray, genes: Summaries, codes: np.ndarray) -> np.ndarray:
    """Each sample's correlation with its class's means, as Fisher's z."""
    return np.arctanh(0.999 * row_correlations(values, genes.means.T[codes]))


def pattern(aligned: np.ndarray, genes: Summaries, codes: np.ndarray) -> np.ndarray:
    """How well what is high and low in each sample correlates with what is so in its class."""
    apart = np.clip((aligned - genes.level) / genes.reach, -2 * _WILD, 2 * _WILD)
    return row_correlations(apart, (genes.effects.T / genes.reach)[codes])


def pattern_strength(aligned: np.ndarray, genes: Summaries, codes: np.ndarray) -> np.ndarray:
    """As `pattern`, in standard errors, for samples that do not have the training's profile."""
    trend = np.linalg.qr(np.vander(genes.level, 2))[0]
    parts = np.nan_to_num(aligned), (genes.effects.T / genes.reach)[codes]
    return row_correlations(*(x - x @ trend @ trend.T for x in parts)) * np.sqrt(len(genes))


def resemblance(
    values: np.ndarray, genes: Summaries, codes: np.ndarray, training: Training
) -> np.ndarray:
    """On the training platform: how closely each sample points toward its class, where a usual
    member has 1. The ways in which members vary anyway are set aside. NaN if chance explains it."""
    noise = genes.credited_noise(np.array(training.sizes))
    apart, count = values - genes.level, len(genes)
    apart = np.multiply(apart, 1 / noise, out=np.empty(apart.shape, np.float32), casting="unsafe")
    np.clip(apart, -4 * _WILD, 4 * _WILD, out=apart)
    if (gaps := np.isnan(apart)).any():
        apart[gaps], count = 0, (~gaps).sum(axis=1).clip(1)
    effects, axes = genes.effects.T / noise, genes.axes / noise[:, None]
    inner = np.linalg.inv(axes.T @ axes + c.RIDGES[1] * np.eye(axes.shape[1]))
    sums, theirs = apart @ np.hstack([effects.T, axes], dtype=np.float32), effects @ axes
    toward, ours = np.hsplit(sums, [genes.n_classes])
    along = (toward - ours @ inner @ theirs.T)[np.arange(len(codes)), codes]
    own = np.vecdot(apart, apart) - np.vecdot(ours @ inner, ours)
    size = (np.vecdot(effects, effects) - np.vecdot(theirs @ inner, theirs))[codes]
    cosine = along / np.sqrt(np.maximum(own * size * count / len(genes), 1e-300))
    usual = training.held_out.shrinkage * np.sqrt(
        size / (size + np.sum((genes.spread / noise) ** 2) + 1e-12)
    )
    return np.where(usual - cosine > c.UNUSUAL / np.sqrt(count), cosine / (usual + 1e-12), np.nan)


def lack_profile(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """Marks samples whose bright genes are not the training's. Ratios have none to show."""
    if len(genes) < c.ENOUGH_FOR_PROFILE or not genes.has_profile:
        return np.zeros(len(values), dtype=bool)
    return (np.mean(values < 0, axis=1) < 0.2) & (row_correlations(values, genes.level) < c.ALIKE)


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
