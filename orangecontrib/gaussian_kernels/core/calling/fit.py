"""Whether samples lie on the training scale, judged by their whole profile and by no class."""

import numpy as np

from ..data.classes import class_moments
from .shared_genes import ENOUGH_FOR_PROFILE, SharedGenes

_CLIP = 4.0  # SDs; a few wild genes say nothing of scale
_ABOVE, _BELOW = 1.2, 0.6  # of the usual misfit: a cohort's median beyond these is off scale
_STRETCH = 0.15  # in log amplitude; the nearest log bases, 2 and e, differ by 0.37
_CHANCE = 4.0  # standard errors allowed on top


class ScaleFit:
    def __init__(self, shared: SharedGenes) -> None:
        self.genes = shared.profile
        self.mean, spread = shared.mean[self.genes], shared.spread[self.genes]
        usual = np.median(spread[spread > 0]) if (spread > 0).any() else 1.0
        self.enough = len(self.genes) >= ENOUGH_FOR_PROFILE
        # Few genes may each have units of their own, so none is moderated by the others.
        self.unit = np.where(spread > 0, spread, usual) + (usual / 4 if self.enough else 0)
        # A profile that is flat cannot show a shift or a bend of the scale.
        self.informative = self.enough and bool(self.mean.std() > 0.8 * usual)

        codes, self._rows = shared.training.codes, shared.rows
        # Training rows took part in the means, and so lie closer than new samples will.
        own = self.misfit(shared.rows) * (len(codes) + 1) / (len(codes) - 1)
        medians, _, scatter = class_moments(own[:, None], codes, codes.max() + 1)
        self.usual = max(float(np.median(own)), 1e-9)
        self._range = float(medians.min()), float(medians.max())
        self._scatter = max(float(scatter[0]), self.usual / np.sqrt(2 * len(self.genes)))

        # A smaller log base shrinks values toward the mean, which the misfit alone would forgive.
        own = self._amplitude(shared.rows)
        means, _, scatter = class_moments(own[:, None], codes, codes.max() + 1)
        self._amplitudes = float(means.min()), float(means.max()), float(scatter[0])

    def _amplitude(self, values: np.ndarray) -> np.ndarray:
        """The log of each sample's SD over the genes."""
        return np.log(np.maximum(known_mean(self._centred(values) ** 2, axis=1), 1e-300)) / 2

    def _centred(self, values: np.ndarray) -> np.ndarray:
        samples = np.clip(values[:, self.genes], -1e100, 1e100)
        return samples - known_mean(samples, axis=1)[:, None]

    def _stretch(self, amplitude: np.ndarray) -> np.ndarray:
        """How far amplitudes lie outside the training classes' range."""
        return np.abs(amplitude - np.clip(amplitude, *self._amplitudes[:2])) * self.enough

    def deviations(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values[:, self.genes] - self.mean) / self.unit, -_CLIP, _CLIP)

    def misfit(self, values: np.ndarray) -> np.ndarray:
        """Each sample's root mean square deviation, in SDs; 0 with no value known."""
        return np.sqrt(known_mean(self.deviations(values) ** 2, axis=1))

    def limit(self, n_samples: int = 1) -> float:
        allowed = _ABOVE * self._range[1] + _CHANCE * self._scatter / np.sqrt(n_samples)
        return min(allowed, 0.9 * _CLIP)

    def fits(self, values: np.ndarray) -> bool:
        """Too close to the mean is off scale too: real samples scatter."""
        values = values[np.isfinite(values[:, self.genes]).any(axis=1)]
        if not len(values):
            return True
        allowed = _STRETCH + _CHANCE * self._amplitudes[2] / np.sqrt(len(values))
        if self._stretch(np.median(self._amplitude(values))) > allowed:
            return False
        misfit = self.misfit(values)
        lowest = _BELOW * self._range[0] - _CHANCE * self._scatter / np.sqrt(len(misfit))
        lowest = max(lowest, self._range[0] / 4) if self.enough else lowest
        return bool(lowest <= np.median(misfit) <= self.limit(len(misfit)))

    def some_fit(self, values: np.ndarray) -> bool:
        """A fair number of ordinary samples shows the scale is right, however odd the rest."""
        misfit = self.misfit(values)
        stretched = self._stretch(self._amplitude(values)) > self._amplitudes[2]
        ordinary = np.sum((misfit <= self._range[1]) & (misfit >= _BELOW * self.usual) & ~stretched)
        return bool(self.enough and ordinary >= max(3, len(values) / 20))

    def explains(self, values: np.ndarray) -> bool:
        """A conversion must restore profile and scatter, not just squeeze values into range."""
        chance = 1 / np.sqrt(len(values))
        if self._distance(values) > 0.2 + 2 * chance * self._scatter / self.usual:
            return False
        own = self._agreement(self._rows)
        lowest = np.median(own) - 0.03 - 3 * chance * own.std()
        return not self.informative or bool(np.median(self._agreement(values)) >= lowest)

    def _agreement(self, values: np.ndarray) -> np.ndarray:
        """Each sample's correlation with the training profile."""
        samples = np.nan_to_num(self._centred(values))
        profile = self.mean - self.mean.mean()
        lengths = np.linalg.norm(samples, axis=1) * np.linalg.norm(profile)
        return samples @ profile / np.maximum(lengths, 1e-300)

    def rank(self, values: np.ndarray) -> float:
        """The lower, the better a conversion has done."""
        return self._distance(values) + float(self._stretch(np.median(self._amplitude(values))))

    def _distance(self, values: np.ndarray) -> float:
        """0 is the training's own scatter, with no offset."""
        offset = abs(float(known_mean(self.deviations(values).ravel())))
        return abs(np.log(max(float(np.median(self.misfit(values))), 1e-9) / self.usual)) + offset


def known_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of the known values, or 0 with none."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values.sum(axis=axis) / max(values.shape[axis], 1)
    return np.where(gaps, 0, values).sum(axis=axis) / np.maximum((~gaps).sum(axis=axis), 1)
