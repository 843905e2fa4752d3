"""What predictors keep of their training data: summaries, and samples only on request."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..constants import ENOUGH_FOR_PROFILE
from ..data.classes import RELIABLE_CLASS_SIZE, Label
from ..data.treatment import Treatment
from .fingerprints import Fingerprints
from .summaries import Summaries

# What a landmark is kept for; one gene can serve several ends.
BACKGROUND = 1  # taken blindly: shows a new sample's scale, and how far platforms differ
VARIABLE = 2  # varies most: shows whether a sample resembles its class beyond the panel
MARKER = 4  # sets classes apart: shows a new cohort's class mix
STABLE = 8  # bright, and alike in all samples: can show an assay's amount of RNA

REFERENCE_GENES = 5
LEAST_SHRINKAGE = 0.01
_BRIGHT = 0.75  # the quantile of levels from which a gene is well expressed
_WILD = 4.0  # SDs; a few genes beyond this say nothing of scale


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Genes that show how new data compare with the training's. Only those in a predictor vote."""

    genes: tuple[str, ...]
    annotations: tuple[Mapping[str, str], ...]
    roles: np.ndarray
    summaries: Summaries
    quality: np.ndarray  # see `usual_quality`


@dataclass(frozen=True)
class Calibration:
    """The batch that a training was moved to another platform by."""

    name: str
    size: int
    labelled: int
    sureness: float  # 0 to 1: multiplies the log odds


@dataclass(frozen=True)
class HeldOut:
    """What cross-validation within the training showed, beside what its own samples promised."""

    shrinkage: float = 1.0  # of the distance between classes
    inflation: float = 1.0  # of the variance within them
    ridge: float = 3.0  # versions 1 and 2 of the file chose none, and get this one


@dataclass(frozen=True, eq=False)
class Samples:
    """The training samples that genes keep values of. These may identify patients."""

    codes: np.ndarray  # each one's class, ascending
    annotations: Mapping[str, Sequence[str]]  # the first holds names


@dataclass(frozen=True, eq=False)
class Training:
    id: str  # equal for equal data, classes and treatment
    edition: str  # equal where the landmarks are too; only such genes can be weighed together
    name: str
    class_name: str
    labels: tuple[Label, ...]
    colors: tuple[str, ...]  # "#rrggbb", or "" to leave it to the viewer
    sizes: tuple[int, ...]
    n_genes: int
    treatment: Treatment
    landmarks: Landmarks
    held_out: HeldOut
    fingerprints: tuple[Fingerprints, ...]  # of its first samples, and of each later batch
    samples: Samples | None = None
    calibration: Calibration | None = None
    signature: bool = False  # it had no samples, only a published list or centroids

    @property
    def is_template(self) -> bool:
        """Its class means say only which genes are high and low in each class."""
        return self.signature and not self.calibration

    @property
    def key(self) -> tuple[str, str]:
        return self.id, self.edition

    @cached_property
    def reference_genes(self) -> dict[str, Mapping[str, str]]:
        """The genes to normalise an assay by, with their annotations."""
        landmarks = self.landmarks
        known = dict(zip(landmarks.genes, landmarks.annotations, strict=True))
        if self.treatment.reference:
            return {name: known.get(name, {}) for name in self.treatment.reference}
        genes = landmarks.summaries
        if not genes.usual:  # so few genes need not share their units
            return {}
        chosen = np.flatnonzero(landmarks.roles & STABLE)
        if not len(chosen) and not self.calibration:  # version 1 chose none
            chosen = steadiest(genes.level, genes.spread, genes.between, genes.zeros)
        return {landmarks.genes[gene]: landmarks.annotations[gene] for gene in chosen}

    def unreliable(self, code: int) -> bool:
        return self.sizes[code] < RELIABLE_CLASS_SIZE and not self.signature


def steadiest(
    level: np.ndarray, within: np.ndarray, between: np.ndarray, unsure: np.ndarray
) -> np.ndarray:
    """Of the brighter genes, those that vary least, and least of all between classes.

    `unsure` counts against a gene as its SD does.
    """
    fit = (within > 0) & (between < within / 2)
    if fit.any():
        fit &= level >= np.quantile(level[fit], _BRIGHT if fit.sum() > 100 else 0.25)
    genes = np.flatnonzero(fit)
    return genes[
        np.argsort((within + 3 * between + unsure)[genes], kind="stable")[:REFERENCE_GENES]
    ]


def edition_of(names: Sequence[str]) -> str:
    return hashlib.sha1(repr(tuple(names)).encode(), usedforsecurity=False).hexdigest()[:8]


def profile_genes(roles: np.ndarray) -> np.ndarray:
    """The genes that a sample's scale is judged on: blind ones, if there are enough."""
    background = np.flatnonzero(roles & BACKGROUND)
    return background if len(background) >= ENOUGH_FOR_PROFILE else np.arange(len(roles))


def quality(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """samples x 3: how far each is shifted, stretched and scattered from the profile."""
    gaps = np.isnan(values)
    unit = np.sqrt(np.mean(genes.reach**2))
    level = (genes.level - genes.level.mean()) / unit
    power = level**2 + (genes.total / unit) ** 2
    usual = np.array([np.ones(len(level)), level, power, (genes.total / genes.reach) ** 2]).T
    count, levels, powers, expected = (~gaps @ usual).T if gaps.any() else usual.sum(axis=0)
    count = np.maximum(count, 1)
    values = np.clip((values - genes.level.mean()) / unit, -1e6, 1e6)
    squares = np.minimum(np.square((values - level) * (unit / genes.reach)), _WILD**2)
    values[gaps] = squares[gaps] = 0
    mean, usual_mean = values.sum(axis=1) / count, levels / count
    variance = np.vecdot(values, values) / count - mean**2
    usual_variance = powers / count - usual_mean**2
    stretch = np.log((variance.clip(0) + 1e-3) / (usual_variance.clip(0) + 1e-3)) / 2
    scatter = np.log((squares.sum(axis=1) + 1e-3) / (expected + 1e-3)) / 2
    return np.column_stack([mean - usual_mean, stretch, scatter])


def usual_quality(values: np.ndarray, genes: Summaries) -> np.ndarray:
    """2 x 3: the middle and SD of the training samples' `quality`, a few odd ones aside."""
    low, high = np.quantile(quality(values, genes), [0.05, 0.95], axis=0)
    return np.array([(low + high) / 2, (high - low) / 3.29])
