"""Know training samples again: by six numbers that give no value back, or by the curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaincc

from ..data.classes import class_moments
from ..scoring.curves import Curves

FINGERPRINT_GENES = 48
MOST_FINGERPRINTS = 100_000
_MARKS = 6
_BY_CHANCE = 1e-6  # that a new sample agrees with any training sample
_ROUNDING = 5e-5
_CURVES, _NEAR = 24, 0.02  # the second is of a kernel's width: wider than the rounding in a file
_FEWEST_DIFFERENT = 3  # values, below which two samples agree by chance


@dataclass(frozen=True, eq=False)
class Fingerprints:
    genes: tuple[str, ...]
    centre: np.ndarray
    unit: np.ndarray
    marks: np.ndarray  # samples x marks, sorted so that they say nothing of class

    @classmethod
    def of(cls, genes: Sequence[str], values: np.ndarray, codes: np.ndarray) -> "Fingerprints":
        if len(genes) < FINGERPRINT_GENES:  # the marks could stand for too much of a sample
            return cls((), np.zeros(0), np.zeros(0), np.zeros((0, 2)))
        means, _, spread = class_moments(values, codes, codes.max() + 1)
        centre, unit = means.mean(axis=0), np.maximum(spread, means.std(axis=0) / 100)
        unit[unit == 0] = 1
        marks = _marks(values, centre, unit, _MARKS).astype(np.float32).astype(float)
        return cls(tuple(genes), centre, unit, marks[np.argsort(marks[:, 0])])

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.marks)

    def known(self, values: np.ndarray) -> np.ndarray:
        """Marks the training samples among rows of `genes`."""
        n_samples, n_marks = self.marks.shape
        points = _marks(values, self.centre, self.unit, n_marks)
        reach = max((_BY_CHANCE / max(n_samples, 1)) ** (1 / n_marks), _ROUNDING)
        same = np.isfinite(self._tree.query(points, p=np.inf, distance_upper_bound=reach)[0])
        steps = np.diff(np.sort(np.nan_to_num(values[same]), axis=1))
        same[same] = np.count_nonzero(steps, axis=1) + 1 >= _FEWEST_DIFFERENT
        return same


def _marks(values: np.ndarray, centre: np.ndarray, unit: np.ndarray, count: int) -> np.ndarray:
    angles = np.outer(np.arange(1, len(centre) + 1) ** 2 * 0.7, np.arange(1, count // 2 + 1))
    directions = np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(len(angles))
    return np.clip(np.nan_to_num((values - centre) / unit), -1e6, 1e6) @ directions


def on_centres(curves: Iterable[Curves], values: np.ndarray) -> np.ndarray:
    """Fisher's test that every value lies closer to a centre of its curves than a new one would."""
    surprise, tests = np.zeros((2, len(values)))
    near = np.ones(len(values), dtype=bool)
    for one, column in zip(islice(curves, _CURVES), values.T, strict=False):
        if one.merged or (one.centres == one.centres[:1]).all():
            continue
        centres, counts = np.unique_counts(one.centres)
        around = np.clip(np.searchsorted(centres, column) - [[1], [0]], 0, len(centres) - 1)
        gaps = np.abs(centres[around] - column)
        gap, nearest = gaps.min(axis=0), np.choose(gaps.argmin(axis=0), around)
        near &= ~(gap > _NEAR * one.width)
        # Zeros, floors and rounding make values repeat, so new samples hit them by chance.
        telling, repeated = (
            np.isfinite(gap) & (counts[nearest] == 1),
            1 - np.sum(counts == 1) / counts.sum(),
        )
        chance = gap[telling] / np.median(np.diff(centres))
        surprise[telling] -= np.log(np.clip(chance, max(repeated, 1e-9), 1))
        tests += telling
    return near & (tests > 0) & (gammaincc(np.maximum(tests, 1), surprise) < _BY_CHANCE / 10)
