"""Choose each class's genes. One chooser serves the widget, the learner and scripts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.classes import Label, class_moments
from ..scoring.scores import Scores, area_distance
from ..threads import checkpoint, one_blas_thread
from .summaries import faintness

MAX_GENES_PER_CLASS = 1_000
DEFAULT_GENES_PER_CLASS = 100
LEADERS = 3

_CANDIDATES = 200  # or twice the panel's size, if that is more
# A panel's first genes are picked one by one from the best, passing over repeats. For the later
# ones the weights see to that. Changing these would change the panels of saved workflows.
_BEST, _FEWEST_TURNS, _MOST_TURNS, _PICKS = 100, 10, 30, 300
_WORTHY = 0.5  # a pick has at least this share of the best score left, copies aside
_CLEAN = 0.75  # of its score that a gene must keep once the covariates are taken out
_COPY = 0.9  # correlation with a picked gene from which a gene is its copy
_DECISIVE = 8.0  # SDs between two classes past which more is hardly better


@dataclass(frozen=True)
class Recipe:
    """How genes are chosen automatically."""

    genes_per_class: int = DEFAULT_GENES_PER_CLASS
    diverse: bool = True  # False takes the top of the list as it stands
    only_high: bool = False
    allowed: Collection[str] | None = None  # gene names; case and outer spaces do not matter
    given: Mapping[Label, Sequence[str]] = field(default_factory=dict)  # whole panels, by class
    leaders: int = LEADERS  # first picks that go by score, so that no near tie ousts a known marker

    def __post_init__(self) -> None:
        if isinstance(self.allowed, str):
            raise ValueError("Give the allowed genes as a list of names.")
        size = self.genes_per_class
        if not isinstance(size, int | np.integer) or not 1 <= size <= MAX_GENES_PER_CLASS:
            raise ValueError(
                f"Genes per class must be a whole number from 1 to {MAX_GENES_PER_CLASS}, "
                f"not {size!r}."
            )


@one_blas_thread()
def choose(scores: Scores, recipe: Recipe, *, complete: bool = True) -> list[np.ndarray]:
    """Each class's genes in the order picked, so that a smaller panel is a larger one's start.

    A class without any gene is an error, unless `complete` is off.
    """
    pools = _candidates(scores, recipe)
    for pool, label in zip(pools, scores.study.classes.labels, strict=True):
        if complete and not len(pool) and label not in recipe.given:
            which = "that is high in it " if recipe.only_high else ""
            raise ValueError(f"No gene {which}sets class '{label}' apart from the others.")
    size = recipe.genes_per_class
    panels = (
        _pick(scores, pools, size, recipe.leaders)
        if recipe.diverse
        else [pool[:size] for pool in pools]
    )
    return [
        scores.columns_of(recipe.given[label]) if label in recipe.given else panel
        for label, panel in zip(scores.study.classes.labels, panels, strict=True)
    ]


def _candidates(scores: Scores, recipe: Recipe) -> list[np.ndarray]:
    usable = np.ones(len(scores.plain), dtype=bool)
    if recipe.allowed is not None:
        usable = scores.study.genes.named(recipe.allowed)
        if not usable.any():
            raise ValueError("None of the listed genes is in the data. Check the list's names.")
    if reference := scores.study.treatment.reference:
        usable &= ~scores.study.genes.named(reference)
    pools, usable = [], scores.best_probes(usable)
    for code in range(scores.plain.shape[1]):
        among = usable & (scores.decisive[:, code] > 1e-4)
        # A predictor weighs measured values, so it would lean on a gene that owes much to a batch.
        clean = among & (scores.decisive[:, code] >= _CLEAN * scores.plain[:, code])
        among = clean if clean.any() else among
        own = among & (
            scores.means.argmax(axis=1) == code if recipe.only_high else scores.belongs(code)
        )
        # Of two classes, one may have no gene of its own; the other's genes then serve both.
        among = own if own.any() or recipe.only_high else among
        pools.append(scores.order(code, among, max(_CANDIDATES, 2 * recipe.genes_per_class)))
    return pools


def _pick(scores: Scores, pools: list[np.ndarray], size: int, by_score: int) -> list[np.ndarray]:
    """The classes take turns, each picking what adds most against its least settled rivals.

    Arrays are classes x candidates, with short pools padded by candidates that score below 0.
    """
    classes, longest = np.arange(len(pools)), max(map(len, pools))
    if not longest:
        return pools
    genes = np.unique(np.concatenate(pools))
    index = np.zeros((len(pools), longest), dtype=int)
    left = np.full(index.shape, -1.0)
    for code, pool in enumerate(pools):
        index[code, : len(pool)] = np.searchsorted(genes, pool)
        left[code, : len(pool)] = scores.decisive[pool, code]
    separation, toward, residuals = _separations(scores, genes, index)

    settled = np.zeros((len(pools), len(pools)))  # squared distances that the picks give
    repeats = np.zeros(index[:, :_BEST].shape)  # each one's highest correlation with a pick
    leading = residuals[index[:, :_BEST]]
    picked: list[tuple[int, int]] = []  # each one's class and place
    seen = np.zeros(len(pools), int)  # how many of those each class's `repeats` allow for
    others = np.where(np.eye(len(pools)), np.inf, 0)

    def gains(code: int) -> np.ndarray:
        distance = np.sqrt(settled[code] + settled[:, code]) + others[code]
        return separation[code] @ np.exp(distance.min() - distance).astype(np.float32)

    for turn in range(min(size, int(np.clip(_PICKS // len(pools), _FEWEST_TURNS, _MOST_TURNS)))):
        checkpoint()
        for code in classes[[turn < len(pool) for pool in pools]]:
            if picked[seen[code] :]:
                owners, places = np.transpose(picked[seen[code] :])
                # What leans away from another class repeats what leans toward this one.
                sides = np.where(owners == code, 1, -1) * toward[owners, places]
                correlations = leading[code] @ residuals[index[owners, places]].T
                correlations = correlations * sides * toward[code, :_BEST, None]
                repeats[code] = correlations.max(axis=1).clip(repeats[code], 1)
            seen[code] = len(picked)
            scores_left, repeated = left[code, :_BEST], repeats[code, :_BEST]
            fresh = scores_left[(repeated < _COPY) & (scores_left > 0)]
            least = 1 if turn < by_score else _WORTHY
            worthy = scores_left >= least * (fresh if len(fresh) else scores_left).max()
            best = int(np.where(worthy, gains(code)[:_BEST] * (1 - repeated) ** 0.25, -1).argmax())
            picked.append((code, best))
            left[code, best] = -1
            settled[code] += separation[code, best] ** 2 * (1 - repeated[best])
    rest = np.argsort(np.where(left > 0, -_carrying(scores, genes[index]), 1), axis=1, stable=True)
    picks = ([place for owner, place in picked if owner == code] for code in classes.tolist())
    orders = (np.r_[first, then].astype(int) for first, then in zip(picks, rest, strict=True))
    return [pool[row[: min(size, len(pool))]] for pool, row in zip(pools, orders, strict=True)]


def _carrying(scores: Scores, genes: np.ndarray) -> np.ndarray:
    """How far each class's candidates set it apart on another platform, where large differences
    in bright genes last best."""
    classes = np.arange(len(genes))
    own, within, means = (genes, classes[:, None]), scores.spread[genes, 0], scores.class_means
    gaps = np.abs(means[genes] - means[own][:, :, None])
    gaps[classes, :, classes] = np.inf
    from_rest = np.abs(means[own] - scores.level[genes]) * len(genes) / (len(genes) - 1)
    score = np.nan_to_num(scores.decisive[own])
    unbatched = np.minimum(score / np.maximum(np.nan_to_num(scores.plain[own]), 1e-9), 1)
    by_means = unbatched * (from_rest + gaps.min(axis=2)) / 2
    noise = (within + 3 * scores.usual_spread) * faintness(means.max(axis=1))[genes]
    return np.maximum(by_means, area_distance(score) * within / 2) / (noise + 1e-300)


def _separations(scores: Scores, genes: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, ...]:
    """Candidates' distances from each rival in SDs, their sides, and the genes' unit residuals."""
    rows = scores.study.sampled
    values = scores.study.data.values(rows.rows, genes)
    means, residuals, spread = class_moments(values, rows.codes, len(rows.labels))
    # A spread far below the usual one is mostly luck, and does not carry over to new samples.
    unit = np.maximum((2 * spread + scores.usual_spread) / 3, 1e-300) * _DECISIVE
    standard = ((means - means.mean(axis=0)) / unit).T.astype(np.float32)
    own = index, np.arange(len(index))[:, None]
    score = np.nan_to_num(scores.decisive[genes][own])
    adjusted = score / np.maximum(np.nan_to_num(scores.plain[genes][own]), 1e-9)
    by_means = np.abs(standard[own][:, :, None] - standard[index])
    by_means *= adjusted[:, :, None]
    # A split marker has no gap between means; its area gives the distance.
    by_area = area_distance(score) * (spread / unit)[index]
    np.maximum(by_means, by_area[:, :, None].astype(np.float32), out=by_means)
    length = np.maximum(np.linalg.norm(residuals, axis=0), 1e-300)
    toward = np.where(standard[own] < 0, np.float32(-1), np.float32(1))
    unit_residuals = np.ascontiguousarray((residuals / length).T, dtype=np.float32)
    return _DECISIVE * np.tanh(by_means, out=by_means), toward, unit_residuals


def stand_ins(scores: Scores, code: int, genes: np.ndarray, count: int) -> np.ndarray:
    """genes x count: the class's good genes that go most closely with each of `genes`."""
    among = np.nan_to_num(scores.decisive[:, code]) > 1e-4
    gene_of = scores.study.genes.gene_of
    among = scores.best_probes(among & ~np.isin(gene_of, gene_of[genes]))
    pool = scores.order(code, among, _CANDIDATES)
    rows = scores.study.sampled
    values = scores.study.data.values(rows.rows, np.r_[genes, pool])
    _, centred, spread = class_moments(values, np.zeros(len(values), int), 1)
    unit = centred / np.maximum(spread, 1e-300)
    likeness = np.abs(unit[:, : len(genes)].T @ unit[:, len(genes) :]) * scores.decisive[pool, code]
    return pool[np.argsort(-likeness, axis=1, kind="stable")[:, :count]]
