"""Cross-validate panel size, width and election, choosing genes anew in every fold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.classes import Classes, drawn, share_of
from ..data.folds import Folds
from ..data.groups import Groups
from ..genes.resolver import Resolver
from ..predictors.choosing import Recipe, choose
from ..predictors.predictor import ELECTIONS
from ..scoring.scores import score
from ..scoring.study import Study
from ..scoring.widths import Width
from ..threads import Progress, cancel_check, no_progress, thread_map
from ..training.trainer import Trainer
from .panel_size import (
    MOST_VALIDATED,
    SHUFFLES,
    SIZES,
    WIDTH_FACTORS,
    Estimate,
    PanelSizes,
    balanced_error,
    simplest,
)
from .sizes import at_every_size, batches


@dataclass(eq=False)
class _Run:
    """One training without some samples, tried on them at every size, election and width."""

    study: Study
    out: np.ndarray  # marks rows of the table
    widths: list[Width]
    explained: bool = False  # keep the log odds too

    def do(self, recipe: Recipe, resolver: Resolver) -> None:
        classes, out = self.study.classes, self.out
        if groups := self.study.groups:  # a patient may be in two studies
            out = np.isin(groups.codes, groups.codes[out]) if self.study.studies else out
        part = self.study.with_classes(classes.subset(~out[classes.rows]).without_empty())
        codes = np.array([classes.labels.index(label) for label in part.classes.labels])
        tested = classes.rows[self.out[classes.rows] & np.isin(classes.codes, codes)]
        # sizes x elections x widths x rows of the table, and -1 for those that are not tested
        self.calls = np.full((len(SIZES), len(ELECTIONS), len(self.widths), len(out)), -1, np.int16)
        self.results: list[tuple[np.ndarray, int, np.ndarray]] = []
        self.codes, self.panels, trainer = codes, [], None
        for number, width in enumerate(self.widths):
            scores = score(part, width)
            panels = choose(scores, recipe, complete=False)
            if not any(len(panel) for panel in panels):
                raise ValueError("No gene sets any class apart in one of the folds.")
            self.panels.append(dict(zip(codes.tolist(), panels, strict=True)))
            # The record of the training does not depend on the width.
            trainer = (
                replace(trainer, scores=scores)
                if trainer
                else Trainer.of(scores, allowed=recipe.allowed)
            )
            predictors = trainer.of_panels(panels, "weighted", recipe.given).predictors
            for rows, new, treated in batches(self.study, tested):
                winners, results = at_every_size(predictors, new, treated, resolver, SIZES)
                self.calls[:, :, number, rows] = codes[winners]
                if self.explained:
                    self.results.append((rows, number, results))


def panel_sizes(
    study: Study,
    width: Width | None = None,
    recipe: Recipe | None = None,
    *,
    groups: Any = None,
    progress: Progress = no_progress,
) -> PanelSizes:
    """`groups` takes the place of the study's own; see `Study.of`. None is split between folds."""
    width, recipe = width or Width(), replace(recipe or Recipe(), genes_per_class=SIZES[-1])
    whole, study = study, _bounded(study)
    classes, widths = study.classes, [width.times(factor) for factor in WIDTH_FACTORS]
    if groups is not None:
        codes = study.studies.codes if study.studies else None
        study = replace(study, groups=Groups.of(study.data, classes, groups, studies=codes))
    folds = Folds.of(classes, study.data.shape[0], study.groups, study.studies)
    study = replace(study, groups=folds.groups)
    masks = folds.outer
    outer = [_Run(study, mask, widths, explained=True) for mask in masks]
    # Leaving out folds a and b serves the inner loop of both, which halves the work.
    inner = {mask.tobytes(): _Run(study, mask, widths) for some in folds.inner for mask in some}
    shuffles = [study.shuffled(np.random.default_rng(s), folds.codes) for s in range(SHUFFLES)]
    chance = [[_Run(shuffled, mask, [width]) for mask in masks] for shuffled in shuffles]
    _do_all([*outer, *inner.values(), *(run for runs in chance for run in runs)], recipe, progress)

    seen_without = [
        _errors((inner[mask.tobytes()] for mask in some), classes.subset(~held[classes.rows]))
        for some, held in zip(folds.inner, masks, strict=True)
    ]
    tested = classes.subset(folds.codes[classes.rows] >= 0)
    patients = study.groups.codes[tested.rows] if study.groups else tested.rows

    def nested(size: int | None) -> Estimate:
        predicted = np.zeros(len(folds.codes), int)
        results = np.full((len(predicted), len(classes.labels)), -np.inf)
        for run, seen in zip(outer, seen_without, strict=True):
            setting = simplest(*seen, size)
            predicted[run.out] = run.calls[setting][run.out]
            for rows, number, odds in run.results:
                if number == setting.width:
                    results[np.ix_(rows, run.codes)] = odds[setting.size]
        return Estimate(tested, predicted[tested.rows], results[tested.rows], patients)

    errors, standard_errors = _errors(outer, tested)
    by_luck = [_errors(runs, runs[0].study.classes)[0] for runs in chance]
    return PanelSizes(
        replace(whole, groups=folds.groups),
        recipe,
        widths,
        folds,
        errors,
        standard_errors,
        np.mean(by_luck, axis=(0, 2, 3)),
        simplest(errors, standard_errors),
        nested(None),
        [nested(size) for size in range(len(SIZES))],
        [[run.panels[number] for run in outer] for number in range(len(widths))],
    )


def _bounded(study: Study) -> Study:
    """Thousands of samples measure an error well enough, and each fold trains anew on them."""
    classes = study.classes
    if len(classes.rows) <= MOST_VALIDATED:
        return study
    kept = drawn(classes.codes, share_of(MOST_VALIDATED, classes.sizes))
    return replace(study, data=study.data.emptied_but(classes.rows[kept])).with_classes(
        classes.subset(kept)
    )


def _errors(runs: Iterable[_Run], classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """sizes x elections x widths, from each sample's call in the run that held it out."""
    calls = np.max([run.calls for run in runs], axis=0)[..., classes.rows]
    tested = calls[0, 0, 0] >= 0
    return balanced_error(calls[..., tested], classes.subset(tested))


def _do_all(runs: list[_Run], recipe: Recipe, progress: Progress) -> None:
    finished, resolver = 0.0, Resolver(runs[0].study.genes.names)

    def report(fraction: float) -> None:
        nonlocal finished
        finished = fraction
        progress(fraction)

    # Each run repeats the last report as it goes, and so notices a cancel at once.
    token = cancel_check.set(lambda: progress(finished))
    try:
        thread_map(lambda run: run.do(recipe, resolver), runs, report)
    finally:
        cancel_check.reset(token)
