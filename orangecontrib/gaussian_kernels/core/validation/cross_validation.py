"""Cross-validate panel size, width and election, choosing genes anew in every fold."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from ..data.classes import Classes
from ..data.folds import assign_folds, nestable_folds
from ..genes.resolver import Resolver
from ..predictors.choosing import Recipe, choose
from ..predictors.predictor import ELECTIONS
from ..scoring.scores import score
from ..scoring.study import Study
from ..scoring.widths import Width
from ..threads import Progress, no_progress, thread_map
from ..training.trainer import Trainer
from .held_out import at_every_size
from .panel_size import (
    SHUFFLES,
    SIZES,
    WIDTH_FACTORS,
    Estimate,
    PanelSizes,
    balanced_error,
    simplest,
)


@dataclass(eq=False)
class _Run:
    """One training without some folds, tried on them at every size and in both elections."""

    classes: Classes
    folds: np.ndarray
    held: tuple[int, ...]
    width: Width

    def do(
        self,
        study: Study,
        recipe: Recipe,
        resolver: Resolver,
        trainer: Trainer | None,
        progress: Progress,
    ) -> Trainer:
        """`trainer` is that of another width: the record of the training does not depend on it."""
        self.out = np.isin(self.folds, self.held)
        part = (
            trainer.scores.study if trainer else study.with_classes(self.classes.subset(~self.out))
        )
        scores = score(part, self.width, progress=progress)
        self.panels = choose(scores, recipe, complete=False)
        if not any(len(panel) for panel in self.panels):
            raise ValueError("No gene sets any class apart in one of the folds.")
        trainer = (
            replace(trainer, scores=scores)
            if trainer
            else Trainer.of(scores, allowed=recipe.allowed)
        )
        predictors = trainer.of_panels(self.panels, "weighted").predictors
        new = study.data.only_rows(self.classes.rows[self.out])
        winners, results = at_every_size(predictors, new, resolver, SIZES)
        # sizes x elections x all samples, and -1 for those that were trained on
        self.calls = np.full((len(SIZES), len(ELECTIONS), len(self.out)), -1, dtype=np.int16)
        self.calls[..., self.out] = winners
        if len(self.held) == 1:
            self.results = results
        return trainer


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
    classes, widths = study.classes, [width.times(factor) for factor in WIDTH_FACTORS]
    folds = nestable_folds(classes, groups)
    numbers = range(folds.max() + 1)
    outer = [[_Run(classes, folds, (fold,), w) for fold in numbers] for w in widths]
    # Leaving out folds a and b serves the inner loop of both, which halves the work.
    inner = [[_Run(classes, folds, pair, w) for pair in combinations(numbers, 2)] for w in widths]
    shuffles = [_shuffled(study, folds, groups is not None, seed) for seed in range(SHUFFLES)]
    chance = [[_Run(*shuffle, (fold,), width) for fold in numbers] for shuffle in shuffles]
    alike = [*zip(*outer, strict=True), *zip(*inner, strict=True)]
    _do_all(alike + [(run,) for runs in chance for run in runs], study, recipe, progress)

    def inner_errors(fold: int) -> tuple[np.ndarray, np.ndarray]:
        calls = _joined([[run for run in runs if fold in run.held] for runs in inner])
        return balanced_error(calls[..., folds != fold], classes.subset(folds != fold))

    seen_without = [inner_errors(fold) for fold in numbers]

    def nested(size: int | None) -> Estimate:
        predicted, results = np.zeros(len(folds), int), np.zeros((len(folds), len(classes.labels)))
        for fold in numbers:
            setting = simplest(*seen_without[fold], size)
            run = outer[setting.width][fold]
            predicted[run.out] = run.calls[setting.size, setting.election, run.out]
            results[run.out] = run.results[setting.size]
        return Estimate(classes, predicted, results)

    errors, standard_errors = balanced_error(_joined(outer), classes)
    return PanelSizes(
        study,
        recipe,
        widths,
        folds,
        errors,
        standard_errors,
        balanced_error(_joined(chance), classes)[0].mean(axis=(1, 2)),
        simplest(errors, standard_errors),
        nested(None),
        [nested(size) for size in range(len(SIZES))],
        [[run.panels for run in runs] for runs in outer],
    )


def _joined(rounds: list[list[_Run]]) -> np.ndarray:
    """sizes x elections x rounds x samples: each sample's call from the run that held it out."""
    return np.stack([np.max([run.calls for run in runs], axis=0) for runs in rounds], axis=2)


def _shuffled(
    study: Study, folds: np.ndarray, grouped: bool, seed: int
) -> tuple[Classes, np.ndarray]:
    """Shuffled labels with their folds. Grouped samples stay in theirs."""
    fold_of_row = np.zeros(study.data.shape[0], dtype=int)
    fold_of_row[study.classes.rows] = folds
    classes = study.classes.shuffled(np.random.default_rng(seed), fold_of_row if grouped else None)
    return classes, fold_of_row[classes.rows] if grouped else assign_folds(classes, folds.max() + 1)


def _do_all(jobs: list[tuple[_Run, ...]], study: Study, recipe: Recipe, progress: Progress) -> None:
    """The runs of one job differ only in their width."""
    finished, resolver = 0.0, Resolver(study.genes.names)

    def do(runs: tuple[_Run, ...]) -> None:
        trainer = None
        for run in runs:
            # Each run repeats the last report as it goes, and so notices a cancel at once.
            trainer = run.do(study, recipe, resolver, trainer, lambda _: progress(finished))

    def report(fraction: float) -> None:
        nonlocal finished
        finished = fraction
        progress(fraction)

    thread_map(do, jobs, report)
