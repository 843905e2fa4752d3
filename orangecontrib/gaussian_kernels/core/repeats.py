"""Recognise training samples among new ones by their values."""

import numpy as np
from scipy.spatial import KDTree

from .classes import class_moments

SIGNATURE_GENES = 48
_SAME_VALUE = 0.06  # SDs; wider than the rounding of the reference
_SAME_SIGNATURE = 5e-5
_FEWEST_DIFFERENT = 3  # values, below which two samples agree by chance


def equal_rows(new: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Marks the new rows that are among the kept training rows, on the same genes."""
    if kept.shape[1] < _FEWEST_DIFFERENT:
        return np.zeros(len(new), dtype=bool)
    points = _standardised(kept, kept)
    telling = (np.diff(np.sort(np.nan_to_num(kept), axis=1), axis=1) != 0).sum(axis=1) + 1
    # With few genes, only exact agreement is unlikely by chance.
    tolerance = _SAME_VALUE if kept.shape[1] >= 12 else 1e-4
    return _near(_standardised(new, kept), points[telling >= _FEWEST_DIFFERENT], tolerance)


def signatures(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Two numbers a row that stand for its values, for studies too large to keep."""
    angles = np.arange(1, values.shape[1] + 1) ** 2 * 0.7
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(max(len(angles), 1))
    return _standardised(values, kept) @ directions


def equal_signatures(new: np.ndarray, kept: np.ndarray, known: np.ndarray) -> np.ndarray:
    telling = np.count_nonzero(np.nan_to_num(new), axis=1) >= _FEWEST_DIFFERENT
    return telling & _near(signatures(new, kept), known, _SAME_SIGNATURE)


def _standardised(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    mean, _, spread = class_moments(kept, np.zeros(len(kept), int), 1)
    return np.clip(np.nan_to_num((values - mean) / np.where(spread > 0, spread, 1)), -1e6, 1e6)


def _near(points: np.ndarray, known: np.ndarray, tolerance: float) -> np.ndarray:
    if not known.size:
        return np.zeros(len(points), dtype=bool)
    return np.isfinite(KDTree(known).query(points, p=np.inf, distance_upper_bound=tolerance)[0])
