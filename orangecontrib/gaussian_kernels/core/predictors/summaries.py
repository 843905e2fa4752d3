"""What is kept of a gene in place of its samples' values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from ..data.classes import class_moments
from ..data.moments import LEAST_PROFILE_SHARE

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
        members = np.eye(n_classes, dtype=np.float32)[codes].T
        zeros = (members @ (values == 0) / members.sum(axis=1, keepdims=True)).max(axis=0)
        table = np.vstack([spread, zeros, np.zeros(len(spread)), means, axes]).T
        return cls(np.ascontiguousarray(table), n_classes, usual)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, genes: np.ndarray | slice) -> "Summaries":
        return self.like(self.table[genes])

    def like(self, table: np.ndarray) -> "Summaries":
        """Other genes of the same study."""
        return Summaries(table, self.n_classes, self.usual)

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
    def noise(self) -> np.ndarray:
        return moderated(self.spread, self.usual, self.effects.std(axis=1))

    @cached_property
    def total(self) -> np.ndarray:
        """The SD over equal classes, as measured."""
        return np.sqrt(self.spread**2 + self.effects.var(axis=1))

    @cached_property
    def reach(self) -> np.ndarray:
        """The same with the moderated SD, which is never 0."""
        return np.sqrt(self.noise**2 + self.effects.var(axis=1))

    @cached_property
    def profile_share(self) -> float:
        """How much of a sample's variance over genes is the profile's. Ratios have none."""
        return float(self.level.var() / (self.level.var() + np.mean(self.reach**2)))

    @property
    def has_profile(self) -> bool:
        return self.profile_share > LEAST_PROFILE_SHARE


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
    return basis * np.sign((basis**3).sum(axis=0) + 1e-6 * basis[0])
