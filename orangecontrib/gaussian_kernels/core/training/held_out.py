"""Try the method on held-out training samples: to choose the ridge, and to learn how much chosen
genes flatter it."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..constants import RIDGES
from ..data.classes import Classes, balance
from ..data.folds import FOLDS, dealt
from ..predictors.record import LEAST_SHRINKAGE, HeldOut
from ..predictors.summaries import Summaries, moderated, shared_axes
from ..threads import Progress, thread_map

_GENES_PER_CLASS, _MOST_GENES = 30, 600


class _Trial(NamedTuple):
    """Held-out samples under one ridge, as distances from the training's mean sample."""

    seen: np.ndarray  # samples x classes: their weighted sums
    centres: np.ndarray  # samples x classes x classes: what their fold expected of each class
    variance: np.ndarray  # samples: what it expected within a class


def merits(means: np.ndarray, spread: np.ndarray, usual: float) -> np.ndarray:
    """How many SDs each class mean (classes x genes) lies from the middle."""
    effects = np.abs(means - means.mean(axis=0))
    between = np.sqrt(np.einsum("ij,ij->j", effects, effects) / len(effects))
    return effects / moderated(spread, usual, between)


def markers(merit: np.ndarray, per_class: int) -> np.ndarray:
    count = min(per_class * (2 if len(merit) == 2 else 1), merit.shape[1])
    return np.unique(np.argpartition(merit, -count, axis=1)[:, -count:])


def cross_validated(
    values: np.ndarray,
    classes: Classes,
    groups: np.ndarray | None,
    usual: float,
    progress: Progress,
) -> tuple[HeldOut, np.ndarray]:
    """What held-out samples show, and their scores (samples x classes; NaN if never held out).

    `values` has the rows of `classes`, and is centred gene by gene with gaps as 0. Each fold
    chooses genes anew, by their means: as flattering as areas, and far quicker.
    """
    n_classes, codes, folds = len(classes.labels), classes.codes, dealt(classes, groups)
    scores = np.full((len(codes), n_classes), np.nan)
    if (folds < 0).all():
        return HeldOut(), scores
    members = np.eye(n_classes, dtype=values.dtype)[codes].T
    sums, squares = members @ values, np.einsum("ij,ij->j", values, values)
    per_class = max(min(_GENES_PER_CLASS, _MOST_GENES // n_classes), 1)

    def run(fold: int) -> list[_Trial]:
        out = folds == fold
        held, sizes = values[out], members[:, ~out].sum(axis=1)
        means = (sums - members[:, out] @ held) / sizes[:, None]
        within = squares - np.einsum("ij,ij->j", held, held) - sizes @ means**2
        spread = np.sqrt(np.maximum(within, 0) / max(sizes.sum() - n_classes, 1))
        chosen = markers(merits(means, spread, usual), per_class)
        known = values.take(chosen, axis=1)[~out].astype(float)
        genes = Summaries.of(known, codes[~out], shared_axes(known, codes[~out], usual), usual)
        return [_trial(genes, sizes, held[:, chosen], ridge) for ridge in RIDGES]

    by_fold = thread_map(run, range(FOLDS), progress)
    rows = np.concatenate([np.flatnonzero(folds == fold) for fold in range(FOLDS)])
    tested = codes[rows]
    trials = [
        _Trial(*map(np.concatenate, zip(*one, strict=True))) for one in zip(*by_fold, strict=True)
    ]
    found, losses, by_ridge = zip(
        *(_judged(t, tested, r) for t, r in zip(trials, RIDGES, strict=True)), strict=True
    )
    # The strongest ridge within one standard error of the best.
    means = np.mean(losses, axis=1)
    limit = means.min() + np.std(losses[means.argmin()]) / np.sqrt(len(tested))
    chosen = np.flatnonzero(means <= limit)[-1]
    scores[rows] = by_ridge[chosen]
    return found[chosen], scores


def _trial(genes: Summaries, sizes: np.ndarray, values: np.ndarray, ridge: float) -> _Trial:
    weights, middle = genes.weights(sizes, ridge), genes.means @ sizes / sizes.sum()
    seen = (values.clip(*genes.bounds(genes.noise) + genes.level) - middle) @ weights
    centres = np.tile((genes.means.T - middle) @ weights, (len(values), 1, 1))
    return _Trial(seen, centres, np.full(len(values), np.trace(genes.covariance(weights))))


def _judged(
    trial: _Trial, codes: np.ndarray, ridge: float
) -> tuple[HeldOut, np.ndarray, np.ndarray]:
    """What the samples show, each one's Brier score with equal say for classes, and its scores."""
    say, n_classes = balance(codes), trial.seen.shape[1]
    expected, promised = (
        trial.centres[np.arange(len(codes)), codes],
        max(trial.variance.mean(), 1e-12),
    )
    size = max(say @ np.vecdot(expected, expected), 1e-12)
    shrinkage = say @ np.vecdot(trial.seen, expected) / size
    variance = np.mean(say * np.sum((trial.seen - shrinkage * expected) ** 2, axis=1))
    # On noise, half of all trials show something by luck; so its error is taken off.
    shrinkage = np.sqrt(
        max(max(shrinkage, 0) ** 2 - 2 * variance / max(n_classes - 1, 1) / size, 0)
    )
    shrinkage = round(float(np.clip(shrinkage, LEAST_SHRINKAGE, 1)), 4)
    inflation = round(float(max(variance / promised, 0.25)), 4)

    halfway = (trial.centres.diagonal(axis1=1, axis2=2) + trial.centres.mean(axis=1)) / 2
    slope = shrinkage * n_classes / (inflation * promised)
    scores = trial.seen - shrinkage * halfway
    probabilities = softmax(slope * scores, axis=1)
    losses = say * np.sum((probabilities - np.eye(n_classes)[codes]) ** 2, axis=1)
    return HeldOut(shrinkage, inflation, ridge), losses, scores
