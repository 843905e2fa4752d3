"""Six numbers for each training sample, by which it is known again. They give no value back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ..data.classes import class_moments

SIGNATURE_GENES = 48
MOST_SIGNATURES = 100_000
_MARKS = 6
_BY_CHANCE = 1e-6  # that a new sample agrees with any training sample
_ROUNDING = 5e-5
_FEWEST_DIFFERENT = 3  # values, below which two samples agree by chance


@dataclass(frozen=True, eq=False)
class Signatures:
    genes: tuple[str, ...]
    centre: np.ndarray
    unit: np.ndarray
    marks: np.ndarray  # samples x marks, sorted so that they say nothing of class

    @classmethod
    def of(cls, genes: Sequence[str], values: np.ndarray, codes: np.ndarray) -> "Signatures":
        if len(genes) < SIGNATURE_GENES:  # the marks could stand for too much of a sample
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
