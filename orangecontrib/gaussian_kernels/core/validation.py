"""Cross-validate panel size, width and election, choosing genes anew in every fold."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import binomtest

from .classes import Classes, is_known
from .election import ELECTIONS, Election
from .folds import assign_folds
from .panels import Recipe, choose
from .predictor import Validation, panel_id
from .predictor_set import PredictorSet
from .scores import score
from .study import Study
from .threads import Progress, no_progress, stage, thread_map
from .training import Trainer
from .trial import Trial
from .weights import sharpness
from .widths import Width

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)
# In order of preference: the width as set, then smoother, then sharper.
WIDTH_FACTORS = (1.0, 2.0, 0.5)
FOLDS = 5
SHUFFLES = 2
_FEWEST_TO_TRAIN = 2


class Setting(NamedTuple):
    """Indices; settings sort from the simplest up."""

    size: int
    election: int
    width: int


@dataclass(frozen=True, eq=False)
class Estimate:
    """Held-out results of one way of choosing a setting."""

    classes: Classes
    results: np.ndarray  # samples x classes

    @property
    def predicted(self) -> np.ndarray:
        return self.results.argmax(axis=1)

    @property
    def error(self) -> float:
        return float(_error(self.predicted, self.classes)[0])

    @property
    def interval(self) -> tuple[float, float]:
        """95% interval of the balanced error, as if from equally large classes."""
        n = max(round(len(self.classes.sizes) ** 2 / np.sum(1 / self.classes.sizes)), 1)
        return interval(int(self.error * n), n)[0], interval(int(np.ceil(self.error * n)), n)[1]

    @property
    def confusion(self) -> np.ndarray:
        """true x predicted."""
        n_classes = len(self.classes.labels)
        cells = self.classes.codes * n_classes + self.predicted
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)

    @property
    def probabilities(self) -> np.ndarray:
        return softmax(self.results * sharpness(self.results, self.classes.codes), axis=1)


@dataclass(frozen=True, eq=False)
class PanelSizes:
    study: Study
    recipe: Recipe
    widths: list[Width]
    folds: np.ndarray  # for each of study.classes.rows
    errors: np.ndarray  # sizes x elections x widths, like the next
    standard_errors: np.ndarray
    shuffled: np.ndarray  # sizes
    chosen: Setting
    nested: Estimate  # of choosing all three
    nested_by_size: list[Estimate]  # of choosing width and election at a given size
    panels: list[list[list[np.ndarray]]]  # widths x folds x classes

    def best_at(self, size: int) -> Setting:
        """`size` is an index into SIZES."""
        if size == self.chosen.size:
            return self.chosen
        return _simplest(self.errors, self.standard_errors, size)

    def estimate(self, size: int) -> Estimate:
        return self.nested if size == self.chosen.size else self.nested_by_size[size]

    def choices(self, setting: Setting) -> tuple[Recipe, Election, Width]:
        recipe = replace(self.recipe, genes_per_class=SIZES[setting.size])
        return recipe, ELECTIONS[setting.election], self.widths[setting.width]

    def predictors(
        self, size: int, method: str = "", progress: Progress = no_progress
    ) -> tuple[PredictorSet, Trainer]:
        """Predictors of that size from all samples, carrying their estimate of error."""
        recipe, election, width = self.choices(self.best_at(size))
        scores = score(self.study, width, progress=stage(progress, 0, 0.3))
        trainer = Trainer.of(scores, stage(progress, 0.3, 1))
        predictors, estimate = trainer.automatic(recipe, election), self.estimate(size)
        validation = Validation(panel_id(predictors), estimate.error, *estimate.interval, method)
        return PredictorSet(replace(p, validation=validation) for p in predictors), trainer

    def stability(self, setting: Setting) -> list[Counter[str]]:
        """For each class, in how many folds each gene was chosen."""
        folds, size = self.panels[setting.width], SIZES[setting.size]
        return [
            Counter(
                self.study.genes.names[gene] for panels in folds for gene in panels[code][:size]
            )
            for code in range(len(self.study.classes.labels))
        ]


def interval(hits: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval of a proportion."""
    if not total:
        return 0.0, 1.0
    low, high = binomtest(int(hits), int(total)).proportion_ci(method="wilson")
    return float(low), float(high)


def panel_sizes(
    study: Study,
    width: Width | None = None,
    recipe: Recipe | None = None,
    *,
    groups: Any = None,
    progress: Progress = no_progress,
) -> PanelSizes:
    """`groups` names each table row's patient or batch; a group is never split between folds."""
    width, recipe = width or Width(), replace(recipe or Recipe(), genes_per_class=SIZES[-1])
    study = replace(study, data=study.data.by_columns())
    classes = study.classes
    widths = [width.times(factor) for factor in WIDTH_FACTORS]
    folds = _checked_folds(classes, groups)
    outer = [(fold,) for fold in range(folds.max() + 1)]
    # Leaving out folds a and b serves the inner loop of both, which halves the work.
    inner = list(combinations(range(len(outer)), 2))
    rng = np.random.default_rng(0)
    jobs = [(classes, folds, held, w) for w in widths for held in (*outer, *inner)]
    for _ in range(SHUFFLES):
        shuffled = classes.shuffled(rng, None if groups is None else _by_row(folds, study))
        dealt = (
            assign_folds(shuffled, len(outer))
            if groups is None
            else _by_row(folds, study)[shuffled.rows]
        )
        jobs += [(shuffled, dealt, held, width) for held in outer]
    cancel = Cancel(progress)
    done = thread_map(lambda job: _hold_out(study, recipe, *job, cancel.check), jobs, cancel.report)

    # [fold left out beside a sample's own][sizes x elections x widths x samples x classes]
    shape = (len(SIZES), len(ELECTIONS), len(widths), len(folds))
    results = np.zeros((*shape, len(classes.labels)), dtype=np.float32)
    inner_calls = np.full((len(outer), *shape), -1, dtype=np.int16)
    panels: list[list[list[np.ndarray]]] = [[] for _ in widths]
    n_real = len(widths) * (len(outer) + len(inner))
    for (_, _, held, job_width), (found, chosen) in zip(jobs[:n_real], done, strict=False):
        index, rows = widths.index(job_width), np.isin(folds, held)
        if len(held) == 1:
            results[:, :, index, rows] = found
            panels[index].append(chosen)
        else:
            for judged, other in (held, held[::-1]):
                inner_calls[other][:, :, index, folds == judged] = found[
                    :, :, folds[rows] == judged
                ].argmax(-1)

    def nested(size: int | None) -> Estimate:
        picked = np.zeros(results.shape[-2:])
        for fold, calls in enumerate(inner_calls):
            setting = _simplest(
                *_error(calls[..., folds != fold], classes.subset(folds != fold)), size
            )
            picked[folds == fold] = results[setting][folds == fold]
        return Estimate(classes, picked)

    errors, standard_errors = _error(results.argmax(axis=-1), classes)
    chance = np.zeros((SHUFFLES, len(SIZES), len(ELECTIONS), len(folds)), dtype=int)
    for number, ((_, dealt, held, _), (found, _)) in enumerate(
        zip(jobs[n_real:], done[n_real:], strict=True)
    ):
        chance[number // len(outer)][..., dealt == held[0]] = found.argmax(axis=-1)
    return PanelSizes(
        study,
        recipe,
        widths,
        folds,
        errors,
        standard_errors,
        _error(chance, classes)[0].mean(axis=(0, 2)),
        _simplest(errors, standard_errors),
        nested(None),
        [nested(size) for size in range(len(SIZES))],
        panels,
    )


class Cancel:
    """Lets jobs on other threads see a cancel soon, by repeating the last progress report."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.done = progress, 0.0

    def report(self, fraction: float) -> None:
        self.done = fraction
        self.progress(fraction)

    def check(self, _fraction: float) -> None:
        self.progress(self.done)


def _by_row(folds: np.ndarray, study: Study) -> np.ndarray:
    by_row = np.zeros(study.data.shape[0], dtype=int)
    by_row[study.classes.rows] = folds
    return by_row


def _hold_out(
    study: Study,
    recipe: Recipe,
    classes: Classes,
    folds: np.ndarray,
    held: tuple[int, ...],
    width: Width,
    progress: Progress,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Results (sizes x elections x held-out samples x classes) and the genes chosen."""
    out = np.isin(folds, held)
    part = study.with_classes(classes.subset(~out))
    panels = choose(score(part, width, progress=progress), recipe, complete=False)
    if not any(len(panel) for panel in panels):
        raise ValueError("No gene sets any class apart in one of the folds.")
    trial = Trial(part, width, panels, classes.rows[out])
    return np.array([[trial.results(size, e) for e in ELECTIONS] for size in SIZES]), panels


def _checked_folds(classes: Classes, groups: Any) -> np.ndarray:
    codes = None
    if groups is not None:
        names = np.asarray(groups)[classes.rows]
        codes = np.unique(names.astype(str), return_inverse=True)[1]
        # A sample without a group is a group of its own.
        codes = np.where(is_known(names), codes, len(codes) + np.arange(len(codes)))
        if len(np.unique(codes)) < 3:
            raise ValueError(
                "Nested validation needs at least three groups. Choose another grouping."
            )
    folds = assign_folds(classes, FOLDS, codes)
    for label, span in zip(classes.labels, classes.spans, strict=True):
        sizes = np.sort(np.bincount(folds[span], minlength=3))
        if sizes[:-2].sum() < (_FEWEST_TO_TRAIN if groups is not None else 1):
            raise ValueError(
                f"Class '{label}' lies in too few groups to be trained on while two folds are "
                "held out. Choose another grouping, or leave the class out."
            )
    return folds


def _error(calls: np.ndarray, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """Balanced error and its standard error, over the last axis."""
    present = [
        (span, size) for span, size in zip(classes.spans, classes.sizes, strict=True) if size
    ]
    wrong = np.array(
        [(calls[..., span] != classes.codes[span]).mean(axis=-1) for span, _ in present]
    )
    sizes = np.array([size for _, size in present]).reshape(-1, *[1] * (wrong.ndim - 1))
    return wrong.mean(axis=0), np.sqrt((wrong * (1 - wrong) / sizes).sum(axis=0)) / len(present)


def _simplest(errors: np.ndarray, standard_errors: np.ndarray, size: int | None = None) -> Setting:
    """The first setting within one standard error of the best, optionally at one size."""
    if size is not None:
        errors = np.where(np.arange(len(errors))[:, None, None] == size, errors, np.inf)
    limit = errors.min() + standard_errors.flat[errors.argmin()]
    return Setting(*map(int, np.argwhere(errors <= limit + 1e-12)[0]))
