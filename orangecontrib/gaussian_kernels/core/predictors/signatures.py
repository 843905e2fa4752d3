"""Numbers that stand for a training sample."""

import numpy as np

from ..data.classes import class_moments

SIGNATURE_GENES = 48


def signatures(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Two numbers a row that stand for its values, for studies too large to keep."""
    angles = np.arange(1, values.shape[1] + 1) ** 2 * 0.7
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(max(len(angles), 1))
    return standardised(values, kept) @ directions


def standardised(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    mean, _, spread = class_moments(kept, np.zeros(len(kept), int), 1)
    return np.clip(np.nan_to_num((values - mean) / np.where(spread > 0, spread, 1)), -1e6, 1e6)
