"""What is kept of a gene in place of its samples' values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from ..constants import BEYOND, FAINTNESS, LEAST_CREDIT, LEAST_PROFILE_SHARE, LUCK
from ..data.classes import class_moments, membership

MOST_AXES = 20
_SPREAD, _ZEROS, _DRIFT, FIRST_MEAN = range(4)  # columns


@dataclass(frozen=True, eq=False)
class Summaries:
    """A row for each gene: its spread, zeros and drift, its class means, then its axes."""

    table: np.ndarray
    n_classes: int
    usual: float  # the SD within classes of the study's median gene

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        codes: np.ndarray,
        basis: np.ndarray,
        usual: float,
        rows: np.ndarray | slice = slice(None),
    ) -> "Summaries":
        """From samples x genes. `basis` is `shared_axes` of the samples in `rows`."""
        n_classes = int(codes.max()) + 1
        means, residuals, spread = class_moments(values, codes, n_classes)
        part = residuals[rows]
        # As correlations times the SD, so that the axes never explain more than the whole.
        axes = basis.T @ part * (spread / np.maximum(np.linalg.norm(part, axis=0), 1e-300))
        zeros = membership(codes, n_classes) @ (1.0 * (values == 0))
        zeros = (zeros / np.bincount(codes)[:, None]).max(axis=0)
        table = np.vstack([spread, zeros, np.zeros(len(spread)), means, axes]).T
        return cls(np.ascontiguousarray(table), n_classes, usual)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, genes: np.ndarray | slice) -> "Summaries":
        return self.like(self.table[genes])

    def like(self, table: np.ndarray) -> "Summaries":
        """Other genes of the same study."""
        return Summaries(table, self.n_classes, self.usual)

    def of_classes(self, codes: list[int]) -> "Summaries":
        table = np.hstack([self.table[:, :FIRST_MEAN], self.means[:, codes], self.axes])
        return Summaries(table, len(codes), self.usual)

    def with_drift(self, drift: np.ndarray) -> "Summaries":
        table = self.table.copy()
        table[:, _DRIFT] = drift
        return self.like(table)

    def moved(self, means: np.ndarray, scale: np.ndarray) -> "Summaries":
        """With other class means, and each gene's noise times its `scale`."""
        table = self.table * scale[:, None]
        table[:, _ZEROS], table[:, _DRIFT] = self.zeros, 0
        table[:, FIRST_MEAN : FIRST_MEAN + self.n_classes] = means
        return Summaries(table, self.n_classes, self.usual * float(np.median(scale)))

    @property
    def spread(self) -> np.ndarray:
        """The SD within classes."""
        return self.table[:, _SPREAD]

    @property
    def zeros(self) -> np.ndarray:
        """The share of zeros in the class that has most."""
        return self.table[:, _ZEROS]

    @property
    def drift(self) -> np.ndarray:
        """The SD of the gene's platform offset among the training studies; 0 with one study."""
        return self.table[:, _DRIFT]

    @property
    def means(self) -> np.ndarray:
        """genes x classes."""
        return self.table[:, FIRST_MEAN : FIRST_MEAN + self.n_classes]

    @property
    def axes(self) -> np.ndarray:
        """genes x axes. Within classes, two genes' covariance is about their rows' product."""
        return self.table[:, FIRST_MEAN + self.n_classes :]

    @cached_property
    def level(self) -> np.ndarray:
        """The middle of all classes. Over genes, this is the training's profile."""
        return self.means.mean(axis=1)

    @cached_property
    def effects(self) -> np.ndarray:
        """genes x classes: each class's distance from the middle."""
        return self.means - self.level[:, None]

    @cached_property
    def between(self) -> np.ndarray:
        """The SD of the class means."""
        return self.effects.std(axis=1)

    @cached_property
    def noise(self) -> np.ndarray:
        return moderated(self.spread, self.usual, self.between)

    @cached_property
    def noise_elsewhere(self) -> np.ndarray:
        return self.noise * faintness(self.means.max(axis=1))

    def offsets(self, batch_sd: float) -> np.ndarray:
        """Each gene's SD of platform offsets. Several training studies show which drift most."""
        usual = np.mean(self.drift**2)
        return batch_sd * np.sqrt((1 + (self.drift**2 / usual if usual else 1)) / 2)

    def credited_noise(self, sizes: np.ndarray) -> np.ndarray:
        """By this, a gene counts by the share of its class difference that lies beyond luck."""
        errors = np.sqrt((1 - 1 / len(sizes)) / sizes)
        sureness = np.abs(self.effects / errors).max(axis=1) / self.noise
        credit = np.maximum(1 - LUCK / np.maximum(sureness, 1e-12), LEAST_CREDIT)
        return self.noise / np.sqrt(credit / credit.max())

    def weights(self, sizes: np.ndarray, ridge: float) -> np.ndarray:
        """On the training platform."""
        noise = self.credited_noise(sizes)
        return ridge_weights(self.effects, noise, self.axes / noise[:, None], ridge)

    def bounds(self, noise: np.ndarray) -> np.ndarray:
        """2 x genes: the distances from the level within which a value counts."""
        return np.array([self.effects.min(axis=1), self.effects.max(axis=1)]) + np.outer(
            [-BEYOND, BEYOND], noise
        )

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        """Of the weighted sums within a class."""
        along = self.axes.T @ weights
        private = np.maximum(self.spread**2 - np.vecdot(self.axes, self.axes), self.noise**2 / 4)
        return along.T @ along + (weights.T * private) @ weights

    @cached_property
    def quantiles(self) -> np.ndarray:
        """A usual sample's values in ascending order."""
        steps = ndtri(np.linspace(0.1, 0.9, 5))
        pooled = self.means[:, :, None] + self.spread[:, None, None] * steps / steps.std()
        return np.sort(pooled, axis=None).reshape(len(self), -1).mean(axis=1)

    @cached_property
    def total(self) -> np.ndarray:
        """The SD over equal classes, as measured."""
        return np.hypot(self.spread, self.between)

    @cached_property
    def reach(self) -> np.ndarray:
        """The same with the moderated SD, which is never 0."""
        return np.hypot(self.noise, self.between)

    @cached_property
    def profile_share(self) -> float:
        """How much of a sample's variance over genes is the profile's. Ratios have none."""
        return float(self.level.var() / (self.level.var() + np.mean(self.reach**2)))

    @property
    def has_profile(self) -> bool:
        return self.profile_share > LEAST_PROFILE_SHARE


def ridge_weights(
    effects: np.ndarray, noise: np.ndarray, nuisance: np.ndarray, ridge: float
) -> np.ndarray:
    """genes x classes: a discriminant that avoids the columns of `nuisance`, which are in SDs.

    It is (ridge I + N N')^-1 effects by Woodbury's identity, scaled to give a class's mean 1.
    """
    signal = effects / noise[:, None]
    inner = nuisance.T @ nuisance + ridge * np.eye(nuisance.shape[1])
    weights = (signal - nuisance @ np.linalg.solve(inner, nuisance.T @ signal)) / noise[:, None]
    return weights / max(np.sum(weights * effects) / effects.shape[1], 1e-12)


def faintness(levels: np.ndarray) -> np.ndarray:
    """How many times noisier each gene is on another platform: faint ones carry over worse."""
    return 1 + FAINTNESS * (1 - np.searchsorted(np.sort(levels), levels, "right") / len(levels))


def moderated(spread: np.ndarray, usual: float, between: np.ndarray) -> np.ndarray:
    """SDs pulled halfway to the usual gene's: a very small one is luck, or a dead probe.

    `usual` is 0 where genes are too few to share units. The floor serves a gene without noise.
    """
    pulled = (spread + usual) / 2 if usual else spread
    return np.maximum(pulled, np.maximum(between / 20, np.finfo(between.dtype).tiny ** (1 / 3)))


def shared_axes(values: np.ndarray, codes: np.ndarray, usual: float) -> np.ndarray:
    """samples x axes: the main ways in which genes vary together within classes.

    At most half of the residuals' dimensions are kept, so no sample can be rebuilt from them.
    """
    n_classes = int(codes.max()) + 1
    means, residuals, spread = class_moments(values, codes, n_classes)
    count = min(MOST_AXES, (len(codes) - n_classes) // 2, values.shape[1] // 2)
    if count < 1:
        return np.zeros((len(codes), 0))
    residuals /= moderated(spread, usual, means.std(axis=0))
    last = len(codes) - 1
    basis = eigh(residuals @ residuals.T, subset_by_index=(last - count + 1, last))[1]
    # The solver's signs differ between machines, whose predictors may be merged.
    return basis * np.sign((basis**2 * basis).sum(axis=0) + 1e-6 * basis[0])
