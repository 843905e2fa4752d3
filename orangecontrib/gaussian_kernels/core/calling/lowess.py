"""Normalise one sample against the training profile by LOWESS of M on A."""

import numpy as np

from .matching import SharedGenes

SPANS = (0.3, 0.6, 1.0)
_FOLDS = 5
_ANCHORS = 16
_PASSES = 2  # A holds half of the bend, so one pass leaves some


def straighten(sample: np.ndarray, shared: SharedGenes) -> np.ndarray:
    """M and A mean something only for a sample that is already in the training's units."""
    known = shared.profile[np.isfinite(sample[shared.profile])]
    if len(known) < 4 * _FOLDS or np.ptp(sample[known]) == 0:
        return sample
    for _ in range(_PASSES):
        m, a = sample - shared.genes.level, (sample + shared.genes.level) / 2
        known = known[np.argsort(a[known])]
        sample = sample - _smooth(a[known], m[known], _best_span(a[known], m[known]), a)
    return sample


def _best_span(a: np.ndarray, m: np.ndarray) -> float:
    folds = [np.arange(len(a)) % _FOLDS == fold for fold in range(_FOLDS)]
    errors = [
        sum(np.abs(m[out] - _smooth(a[~out], m[~out], span, a[out])).sum() for out in folds)
        for span in SPANS
    ]
    return SPANS[int(np.argmin(errors))]


def _smooth(x: np.ndarray, y: np.ndarray, span: float, at: np.ndarray) -> np.ndarray:
    """Local lines with tricube weights, refitted once with outliers weighted down; x ascends."""
    anchors = x[np.linspace(0, len(x) - 1, _ANCHORS).astype(int)]
    offsets = x - anchors[:, None]
    reach = np.sort(np.abs(offsets), axis=1)[:, [int(span * (len(x) - 1))]]
    nearness = (
        np.clip(1 - (np.abs(offsets) / np.maximum(reach, 1e-300)).clip(max=1) ** 3, 0, 1) ** 3
    )
    trust = np.ones(len(x))
    for _ in range(2):
        weights = nearness * trust + 1e-12
        weights /= weights.sum(axis=1, keepdims=True)
        centre, level = (weights * offsets).sum(axis=1), weights @ y
        centred = offsets - centre[:, None]
        slope = (weights * centred) @ y / np.maximum((weights * centred**2).sum(axis=1), 1e-300)
        fitted = level - slope * centre
        residuals = np.abs(y - np.interp(x, anchors, fitted))
        trust = (1 - np.minimum(residuals / max(6 * np.median(residuals), 1e-300), 1) ** 2) ** 2
    return np.interp(at, anchors, fitted)
