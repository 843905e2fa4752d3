"""Whether a sample lies on the training scale, and how to bring it near if not."""

import numpy as np

from ..data.moments import known_mean, row_moments
from ..predictors.record import ENOUGH_FOR_PROFILE, placing
from .shared_genes import SharedGenes

_CHANCE = 3.0  # SDs of the training samples' own placing that a new one may lie off
_LEVELS_PER_DOUBLING = 2  # offsets are rounded to these, so that many samples share one rule


class Scale:
    def __init__(self, shared: SharedGenes) -> None:
        genes = self.genes = shared.genes
        self._profile, self._profile_genes = shared.profile, genes[shared.profile]
        self.variance = float(np.mean(genes.total**2))
        self.mean, self.amplitude = genes.level.mean(), np.sqrt(genes.level.var() + self.variance)
        # Where a class lifts most genes, a sample's own level is no nuisance but the signal.
        self.level_tells_class = bool(np.ptp(genes.effects.mean(axis=0)) > np.mean(genes.noise))

        self._middle, own = shared.training.landmarks.placing
        # Fewer genes place a sample less surely, and so does a training of few samples.
        sampling = np.array([1, 0.5, 0.5]) / len(self._profile) + 0.02 / sum(shared.training.sizes)
        self._unit = np.sqrt(own**2 + sampling)
        # Training samples took part in the means and SDs, and so lie closer than new ones will.
        self._middle = self._middle + np.array([0, 0, 1 / sum(shared.training.sizes)])

    def oddness(self, values: np.ndarray) -> np.ndarray:
        """samples x 3: `placing` in SDs of the training samples'."""
        return (placing(values[:, self._profile], self._profile_genes) - self._middle) / self._unit

    def fits(self, values: np.ndarray) -> np.ndarray:
        """Marks samples on the training scale. One too near the profile is off it too."""
        oddness = self.oddness(values)
        if len(self._profile) < ENOUGH_FOR_PROFILE:
            return oddness[:, 2] <= _CHANCE
        return (np.abs(oddness) <= _CHANCE).all(axis=1)

    def lines(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's slope and intercept to the mean and SD that its genes had in training."""
        known = ~np.isnan(values)
        mean, spread = row_moments(values)
        wanted_mean, wanted_spread = self.mean, self.amplitude
        if not known.all():
            count = np.maximum(known.sum(axis=1), 1)
            level = self.genes.level - self.mean
            shift = known @ level / count
            squares = known @ (level**2 + self.genes.total**2) / count
            wanted_mean, wanted_spread = (
                self.mean + shift,
                np.sqrt(np.maximum(squares - shift**2, 0)),
            )
        slope = np.divide(
            wanted_spread, spread, out=np.zeros(len(spread)), where=spread > 1e-12 * np.abs(mean)
        )
        return slope, wanted_mean - slope * mean

    def offsets(self, normalised: np.ndarray) -> np.ndarray:
        """Each sample's SD of platform offsets: how much further from the profile it lies."""
        distance = known_mean((normalised - self.genes.level) ** 2, axis=1)
        excess = np.maximum(distance / max(self.variance, 1e-300) - 1, 1 / 16)
        steps = np.rint(np.log2(excess) * _LEVELS_PER_DOUBLING / 2) / _LEVELS_PER_DOUBLING
        return np.sqrt(self.variance) * 2 ** np.minimum(steps, 10)

    def strangeness(self, offsets: float) -> float:
        """From 0 on the training platform to 1. Only a profile can show that offsets are small."""
        return 1 - self.genes.profile_share * self.variance / (self.variance + offsets**2 + 1e-300)
