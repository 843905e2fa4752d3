"""Try the method on held-out training samples, to learn how much chosen genes flatter it."""

import numpy as np

from ..calling.evidence import fit_rule
from ..data.classes import Classes, balance
from ..predictors.record import LEAST_CARRY, Rehearsal
from ..predictors.summaries import Summaries, moderated, shared_axes
from ..threads import Progress, thread_map

FOLDS = 5
_GENES_PER_CLASS, _MOST_GENES = 30, 600


def merits(means: np.ndarray, spread: np.ndarray, usual: float) -> np.ndarray:
    """How many SDs each class mean (classes x genes) lies from the middle."""
    effects = np.abs(means - means.mean(axis=0))
    between = np.sqrt(np.einsum("ij,ij->j", effects, effects) / len(effects))
    return effects / moderated(spread, usual, between)


def markers(merit: np.ndarray, per_class: int) -> np.ndarray:
    count = min(per_class * (2 if len(merit) == 2 else 1), merit.shape[1])
    return np.unique(np.argpartition(merit, -count, axis=1)[:, -count:])


def rehearse(
    values: np.ndarray,
    classes: Classes,
    groups: np.ndarray | None,
    usual: float,
    landmarks: tuple[np.ndarray, int],
    progress: Progress,
) -> Rehearsal:
    """`values` has the rows of `classes`, and is centred gene by gene with gaps as 0.

    Each fold chooses genes anew, by their means: as flattering as areas, and far quicker.
    `landmarks` has the genes that are kept whatever their classes, and the markers for each class.
    """
    n_classes, codes = len(classes.labels), classes.codes
    folds = np.arange(len(codes))
    if groups is not None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        folds = np.argsort(np.argsort(first))[group]
    folds %= FOLDS
    # A class that lies in one fold is never held out.
    folds[np.isin(codes, [c for c, s in enumerate(classes.spans) if not np.ptp(folds[s])])] = FOLDS
    if (folds == FOLDS).all():
        return Rehearsal()
    members = np.eye(n_classes, dtype=values.dtype)[codes].T
    sums, squares = members @ values, np.einsum("ij,ij->j", values, values)
    per_class = max(min(_GENES_PER_CLASS, _MOST_GENES // n_classes), 1)

    def run(fold: int) -> tuple[np.ndarray, ...]:
        out = folds == fold
        held, sizes = values[out], members[:, ~out].sum(axis=1, keepdims=True)
        means = (sums - members[:, out] @ held) / sizes
        within = squares - np.einsum("ij,ij->j", held, held) - sizes[:, 0] @ means**2
        spread = np.sqrt(np.maximum(within, 0) / max(sizes.sum() - n_classes, 1))
        merit = merits(means, spread, usual)
        leading = markers(merit, max(per_class, landmarks[1]))
        genes = leading[markers(merit[:, leading], per_class)]
        known = values.take(genes, axis=1)[~out].astype(float)
        summaries = Summaries.of(known, codes[~out], shared_axes(known, codes[~out], usual), usual)
        rule = fit_rule(summaries, sizes[:, 0].tolist())
        promised = np.full(len(held), np.trace(rule.covariance))
        wide = np.union1d(landmarks[0], leading)
        middle = means[:, wide].mean(axis=0)
        unit = moderated(spread[wide], usual, means[:, wide].std(axis=0)).clip(1e-6)
        own = ((means[:, wide] - middle) / unit)[codes[out]]
        reached = np.column_stack([(own * (held[:, wide] - middle) / unit).sum(1), (own**2).sum(1)])
        seen = rule.distances(held[:, genes]) @ rule.weights
        return seen, rule.centres[codes[out]], promised, reached

    parts = thread_map(run, range(FOLDS), progress)
    seen, expected, promised, reached = map(np.concatenate, zip(*parts, strict=True))
    say = balance(codes)[np.argsort(folds, kind="stable")[: len(seen)], None]
    carry = (say * seen * expected).sum() / max((say * expected**2).sum(), 1e-12)
    noise = (say * (seen - carry * expected) ** 2).sum() / max(promised.sum(), 1e-12)
    # On noise, half of all rehearsals carry something by luck; so its error is taken off.
    error = noise * promised.mean() / max(n_classes - 1, 1) / max((say * expected**2).sum(), 1e-12)
    carry = np.sqrt(max(max(carry, 0) ** 2 - 2 * error, 0))
    likeness = say[:, 0] @ reached[:, 0] / max(say[:, 0] @ reached[:, 1], 1e-12)
    carry, likeness = np.clip([carry, min(likeness, carry)], LEAST_CARRY, 1).round(4).tolist()
    return Rehearsal(carry, round(max(float(noise), 0.25), 4), likeness)
