"""Direct checks of a cohort: failed samples, gene-wise centring and platform offsets."""

import numpy as np

from ..data.classes import class_moments
from ..data.moments import known_mean, row_correlations, row_moments
from ..predictors.record import ENOUGH_FOR_PROFILE
from ..predictors.summaries import Summaries

_OTHER_SIZE = 4.0  # times the cohort's usual SD over genes; sequencing depth gives less
_LUCK = 3.0  # times the variance of a mean; genes vary together, so it scatters widely
_BATCH = 0.2  # offsets of under this share of the genes' variance average out
_CLOSE_PEERS = 0.8  # correlation with the cohort's profile from which losing it means failure


def flat(values: np.ndarray) -> np.ndarray:
    """Marks samples with no value, or with the same one in several genes."""
    differ = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    return ~differ & (np.isfinite(values).sum(axis=1) != 1)


class Peers:
    """What a cohort's samples have in common, by which a failed one stands out."""

    def __init__(self, values: np.ndarray) -> None:
        mean, spread = row_moments(values)
        self.spread = float(np.median(spread))
        self.enough = values.shape[1] >= ENOUGH_FOR_PROFILE
        ordinary = ~self._other_size(spread) & (spread > 0)
        self.profile = known_mean((values - mean[:, None])[ordinary] / spread[ordinary, None])
        self.agreement = float(np.median(row_correlations(values, self.profile)))

    def _other_size(self, spread: np.ndarray) -> np.ndarray:
        other = (spread > self.spread * _OTHER_SIZE) | (spread < self.spread / _OTHER_SIZE)
        return other & self.enough & (self.spread > 0)

    def failed(self, values: np.ndarray) -> np.ndarray:
        """Marks samples that are on another scale than the rest, or lack their profile."""
        failed = self._other_size(row_moments(values)[1])
        if self.enough and self.agreement > _CLOSE_PEERS:
            failed |= row_correlations(values, self.profile) < self.agreement / 2
        return failed


def is_centred(values: np.ndarray, whole: bool) -> bool:
    """Whether each gene's mean or median was taken off. `whole`: these are all the samples."""
    if values.shape[1] < 5 or not np.mean(values < 0) > 0.2:
        return False
    (mean,), _, spread = class_moments(values, np.zeros(len(values), int), 1)
    median = np.median(np.nan_to_num(values), axis=0)
    # Real means scatter by SD / sqrt(n), however close they are to 0 in the population.
    limit = (0.1 if whole else 1.0) / np.sqrt(len(values))
    return any(np.mean(np.abs(middle) <= limit * spread) > 0.6 for middle in (mean, median))


class Shift:
    """How a cohort's means lie off the training's, beyond what any class mix would give."""

    def __init__(self, values: np.ndarray, genes: Summaries, n_trained: int) -> None:
        self._genes = genes
        (gaps,), _, spread = class_moments(self._standard(values), np.zeros(len(values), int), 1)
        effects = genes.effects / genes.noise[:, None]
        trained, seen = np.mean((genes.spread / genes.noise) ** 2), np.mean(spread**2)
        luck = _LUCK * (seen / len(values) + trained / n_trained)
        if len(genes) > 3 * genes.n_classes:
            gaps = gaps - effects @ np.linalg.lstsq(effects, gaps, rcond=1e-6)[0]
        else:
            luck += 2 * np.mean((effects**2).max(axis=1))
        self._gaps, self.typical = gaps, float(np.median(np.abs(gaps)))
        self.is_real = bool(np.mean(gaps**2) > luck + _BATCH * min(trained, seen) + 1e-6)

    def shared_by(self, values: np.ndarray) -> np.ndarray:
        """Marks the samples that lie nearer to the shifted means than to the training's."""
        standard = self._standard(values)
        own = np.nan_to_num(standard) @ self._gaps
        return 2 * own >= ~np.isnan(standard) @ self._gaps**2

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return ((values - self._genes.level) / self._genes.noise).clip(-10, 10)
