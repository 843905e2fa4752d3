"""Which scores are better than shuffled labels give."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..threads import Progress, no_progress, stage
from .scores import Scores, for_all_labels, score
from .study import Study
from .widths import Width

BELIEVABLE = 0.05  # the false discovery rate up to which a gene counts as better than chance
SHUFFLES = 30
_LEVELS = np.linspace(0, 1, 51)


@dataclass(frozen=True, eq=False)
class Chance:
    rates: np.ndarray  # genes x classes
    levels: np.ndarray  # scores from 0 to 1
    real: np.ndarray  # levels x classes: genes that score at least that
    shuffled: np.ndarray  # levels x classes: the same for shuffled labels, on average


def false_discovery_rates(
    X: Any,
    y: Any,
    width: str | float = "scott",
    *,
    scale: float = 1.0,
    covariates: Mapping[str, Any] | None = None,
    studies: Any = False,
    groups: Any = None,
    seed: int = 0,
) -> np.ndarray:
    """genes x classes, laid out as `area_scores`, for the values as given."""
    study = Study.of(X, y, values="none", covariates=covariates, studies=studies, groups=groups)
    return for_all_labels(_shuffled(score(study, Width(width, scale)), seed).rates, study)


_locks: WeakKeyDictionary[Scores, threading.Lock] = WeakKeyDictionary()
_found: WeakKeyDictionary[Scores, Chance] = WeakKeyDictionary()


def chance(scores: Scores, progress: Progress = no_progress) -> Chance:
    """Shuffled once for all who ask about the same scores."""
    lock = _locks.setdefault(scores, threading.Lock())
    while not lock.acquire(timeout=0.05):
        progress(0)  # which notices a cancel
    try:
        if scores not in _found:
            _found[scores] = _shuffled(scores, 0, progress)
        return _found[scores]
    finally:
        lock.release()


def _shuffled(scores: Scores, seed: int, progress: Progress = no_progress) -> Chance:
    """Shuffled scores are pooled over genes. Each shuffle refits the covariates' effects."""
    study = scores.study
    rng = np.random.default_rng(seed)
    real = np.nan_to_num(scores.decisive, nan=-1)
    order = np.argsort(real, axis=0)
    ascending = np.take_along_axis(real, order, axis=0)
    # A shuffle that equals the real labels must count as reaching the real scores.
    thresholds = np.vstack([ascending - 1e-5, np.tile(_LEVELS[:, None], real.shape[1])])
    reached = np.zeros(thresholds.shape)
    for number in range(SHUFFLES):
        shuffled = study.shuffled(rng)
        span = stage(progress, number / SHUFFLES, (number + 1) / SHUFFLES)
        reached += _at_least(score(shuffled, scores.width, progress=span).decisive, thresholds)
    found = _at_least(real, thresholds)
    n_genes = len(real)
    # One is added since a score that no shuffle reached is rare, not impossible.
    rate = (reached[:n_genes] + 1) / SHUFFLES / found[:n_genes]
    rates = np.empty(real.shape)
    np.put_along_axis(rates, order, np.minimum.accumulate(np.minimum(rate, 1), axis=0), axis=0)
    rates[real < 0] = np.nan
    return Chance(rates, _LEVELS, found[n_genes:], reached[n_genes:] / SHUFFLES)


def _at_least(table: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.nan_to_num(table.T, nan=-1), axis=1)
    below = [
        np.searchsorted(column, limits)
        for column, limits in zip(ordered, thresholds.T, strict=True)
    ]
    return len(table) - np.array(below).T
