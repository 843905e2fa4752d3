"""Choose each class's genes. One chooser serves the widget, the learner and scripts."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..data.classes import class_moments
from ..scoring.scores import CLEAN, Scores

MAX_GENES_PER_CLASS = 1_000

_CANDIDATES = 100  # or twice the panel's size, if that is more
_WORTHY = 0.5  # a pick has at least this share of the best score left, copies aside
_COPY = 0.9  # correlation with a picked gene from which a gene is its copy
_DECISIVE = 8.0  # SDs between two classes past which more is hardly better


@dataclass(frozen=True)
class Recipe:
    """How genes are chosen automatically."""

    genes_per_class: int = 10
    diverse: bool = True  # False takes the top of the list as it stands
    only_high: bool = False
    allowed: Collection[str] | None = None  # gene names; case and outer spaces do not matter

    def __post_init__(self) -> None:
        if isinstance(self.allowed, str):
            raise ValueError("Give the allowed genes as a list of names.")
        size = self.genes_per_class
        if not isinstance(size, int | np.integer) or not 1 <= size <= MAX_GENES_PER_CLASS:
            raise ValueError(
                f"Genes per class must be a whole number from 1 to {MAX_GENES_PER_CLASS}, "
                f"not {size!r}."
            )


def choose(scores: Scores, recipe: Recipe, *, complete: bool = True) -> list[np.ndarray]:
    """Each class's genes in the order picked, so that a smaller panel is a larger one's start.

    A class without any gene is an error, unless `complete` is off.
    """
    pools = _candidates(scores, recipe)
    for pool, label in zip(pools, scores.study.classes.labels, strict=True):
        if complete and not len(pool):
            which = "that is high in it " if recipe.only_high else ""
            raise ValueError(f"No gene {which}sets class '{label}' apart from the others.")
    if not recipe.diverse:
        return [pool[: recipe.genes_per_class] for pool in pools]
    return _pick(scores, pools, recipe.genes_per_class)


def _candidates(scores: Scores, recipe: Recipe) -> list[np.ndarray]:
    usable = np.ones(len(scores.plain), dtype=bool)
    if recipe.allowed is not None:
        usable = scores.study.genes.named(recipe.allowed)
        if not usable.any():
            raise ValueError("None of the listed genes is in the data. Check the list's names.")
    pools = []
    for code in range(scores.plain.shape[1]):
        among = usable & (scores.decisive[:, code] > 1e-4)
        own = among & (
            scores.means.argmax(axis=1) == code if recipe.only_high else scores.belongs(code)
        )
        # Of two classes, one may have no gene of its own; the other's genes then serve both.
        among = own if own.any() or recipe.only_high else among
        pools.append(scores.order(code, among, max(_CANDIDATES, 2 * recipe.genes_per_class)))
    return pools


def _pick(scores: Scores, pools: list[np.ndarray], size: int) -> list[np.ndarray]:
    """The classes take turns, each picking what adds most against its least settled rivals."""
    pickers = [_Picker(scores, code, pool) for code, pool in enumerate(pools)]
    settled = np.zeros((len(pools), len(pools)))  # squared distances that the picks give
    residuals = np.hstack([picker.residuals for picker in pickers])
    owner = np.repeat(np.arange(len(pools)), [len(pool) for pool in pools])
    repeats = np.zeros(len(owner))  # each candidate's highest correlation with a pick
    for turn in range(size):
        for code, picker in enumerate(pickers):
            if turn < len(pools[code]):
                own, rivals = owner == code, picker.rivals
                distance = np.sqrt(settled[code, rivals] + settled[rivals, code])
                best = picker.take(np.exp(distance.min() - distance), repeats[own])
                settled[code, rivals] += picker.separation[:, best] ** 2 * (1 - repeats[own][best])
                # What leans away from another class repeats what leans toward this one.
                correlations = picker.residuals[:, best] @ residuals * (2 * own - 1)
                repeats = np.clip(correlations, repeats, 1)
    return [pool[np.array(p.picked, dtype=int)] for pool, p in zip(pools, pickers, strict=True)]


class _Picker:
    def __init__(self, scores: Scores, code: int, pool: np.ndarray) -> None:
        self.separation, self.residuals = _separations(scores, code, pool)
        self.rivals = np.arange(scores.plain.shape[1]) != code
        self.scores_left = scores.decisive[pool, code].copy()
        self.picked: list[int] = []

    def take(self, need: np.ndarray, repeats: np.ndarray) -> int:
        left = self.scores_left
        fresh = left[(repeats < _COPY) & (left > 0)]
        worthy = left >= _WORTHY * (fresh if len(fresh) else left).max()
        best = int(np.where(worthy, need @ self.separation * (1 - repeats) ** 0.25, -1).argmax())
        self.picked.append(best)
        left[best] = -1
        return best


def _separations(scores: Scores, code: int, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances in SDs (rivals x genes), and unit residuals that point toward the class."""
    rows = scores.study.classes.sampled
    values = scores.study.as_predicted(rows.rows, pool)
    means, residuals, spread = class_moments(values, rows.codes, len(rows.labels))
    gaps = np.delete(means[code] - means, code, axis=0)
    # A spread far below the usual one is mostly luck, and does not carry over to new samples.
    moderated = np.maximum((2 * spread + scores.usual_spread) / 3, 1e-300)
    score = scores.decisive[pool, code]
    by_means = np.abs(gaps) * score / scores.plain[pool, code]
    # A split marker has no gap between means; its area gives the distance.
    by_area = 2 * ndtri((1 + np.minimum(score, CLEAN)) / 2) * spread
    by_area[[gene in scores.study.genes.repeats for gene in pool]] = 0  # scored for one column
    separation = _DECISIVE * np.tanh(np.maximum(by_means, by_area) / moderated / _DECISIVE)
    length = np.maximum(np.linalg.norm(residuals, axis=0), 1e-300)
    toward = np.where(gaps.sum(axis=0) < 0, -1, 1)
    return separation, (residuals * toward / length).astype(np.float32)


def stand_ins(scores: Scores, code: int, genes: np.ndarray, count: int) -> np.ndarray:
    """genes x count: the class's good genes that go most closely with each of `genes`."""
    among = np.nan_to_num(scores.decisive[:, code]) > 1e-4
    among[genes] = False
    pool = scores.order(code, among, _CANDIDATES)
    rows = scores.study.classes.sampled
    values = scores.study.data.values(rows.rows, np.r_[genes, pool])
    _, centred, spread = class_moments(values, np.zeros(len(values), int), 1)
    unit = centred / np.maximum(spread, 1e-300)
    likeness = np.abs(unit[:, : len(genes)].T @ unit[:, len(genes) :]) * scores.decisive[pool, code]
    return pool[np.argsort(-likeness, axis=1, kind="stable")[:, :count]]
