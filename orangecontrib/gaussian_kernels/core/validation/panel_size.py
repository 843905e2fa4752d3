"""What cross-validation found about panel size, width and election."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import binomtest

from ..calling.predictor_set import PredictorSet
from ..data.classes import Classes, Label
from ..data.folds import Folds
from ..data.moments import against_the_rest
from ..predictors.choosing import Recipe
from ..predictors.predictor import ELECTIONS, Election, Threshold, Validation, panel_id
from ..scoring.scores import score
from ..scoring.study import Study
from ..scoring.widths import Width
from ..threads import Progress, no_progress, stage
from ..training.trainer import Trainer
from .diagnostics import Diagnostics

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
# In order of preference: the width as set, then smoother, then sharper.
WIDTH_FACTORS = (1.0, 2.0, 0.5)
SHUFFLES = 2
MOST_VALIDATED = 5_000  # samples
FEWEST_ADVISED = 3  # genes a class, so that one failed assay does not stop the calls


class Setting(NamedTuple):
    """Indices; settings sort from the simplest up."""

    size: int
    election: int
    width: int


@dataclass(frozen=True, eq=False)
class Estimate:
    """Held-out results of one way of choosing a setting."""

    classes: Classes
    predicted: np.ndarray
    results: np.ndarray  # samples x classes, as log odds
    patients: np.ndarray  # a code for each sample

    @property
    def error(self) -> float:
        return float(balanced_error(self.predicted, self.classes)[0])

    @property
    def interval(self) -> tuple[float, float]:
        """95% interval of the balanced error, as if from equally large classes."""
        sizes = np.array([len(np.unique(self.patients[span])) for span in self.classes.spans])
        sizes = sizes[sizes > 0]
        n = max(round(len(sizes) ** 2 / np.sum(1 / sizes)), 1)
        # Whole errors, rounded outward, keep the interval honest for few samples.
        low, high = (
            binomtest(int(k), n).proportion_ci(method="wilson")
            for k in (self.error * n, np.ceil(self.error * n))
        )
        return float(low.low), float(high.high)

    def diagnostics(self, threshold: Threshold | None = None) -> Diagnostics:
        scores, calls = against_the_rest(self.results.clip(-1e6)), self.predicted
        if threshold:
            code = self.classes.labels.index(threshold.label)
            calls = np.where(scores[:, code] >= threshold.log_odds, code, 1 - code)
        labels = list(map(str, self.classes.labels))
        return Diagnostics(labels, self.classes.codes, calls, scores, self.patients)

    def threshold(self, label: Label, measure: str, wanted: float) -> Threshold:
        """`measure` is "sensitivity" or "specificity", for the class `label`."""
        if label not in self.classes.labels:
            raise ValueError(f"The training data have no class '{label}'.")
        code = self.classes.labels.index(label)
        return Threshold(
            label, measure, wanted, self.diagnostics().threshold(code, measure, wanted)
        )

    @property
    def probabilities(self) -> np.ndarray:
        return softmax(self.results, axis=1)


@dataclass(frozen=True, eq=False)
class PanelSizes:
    study: Study
    recipe: Recipe
    widths: list[Width]
    folds: Folds
    errors: np.ndarray  # sizes x elections x widths, like the next
    standard_errors: np.ndarray
    shuffled: np.ndarray  # sizes
    chosen: Setting
    nested: Estimate  # of choosing all three
    nested_by_size: list[Estimate]  # of choosing width and election at a given size
    panels: list[list[dict[int, np.ndarray]]]  # widths x folds, by class

    def best_at(self, size: int) -> Setting:
        """`size` is an index into SIZES."""
        if size == self.chosen.size:
            return self.chosen
        return simplest(self.errors, self.standard_errors, size)

    @property
    def curve(self) -> np.ndarray:
        """2 x sizes: the error of each size's best setting, and its standard error."""
        settings = [self.best_at(size) for size in range(len(SIZES))]
        return np.array([(self.errors[one], self.standard_errors[one]) for one in settings]).T

    def estimate(self, size: int) -> Estimate:
        return self.nested if size == self.chosen.size else self.nested_by_size[size]

    def choices(self, setting: Setting) -> tuple[Recipe, Election, Width]:
        recipe = replace(self.recipe, genes_per_class=SIZES[setting.size])
        return recipe, ELECTIONS[setting.election], self.widths[setting.width]

    def predictors(
        self,
        size: int,
        method: str = "",
        progress: Progress = no_progress,
        threshold: Threshold | None = None,
    ) -> tuple[PredictorSet, Trainer]:
        """Predictors of that size from all samples, carrying their estimate of error."""
        recipe, election, width = self.choices(self.best_at(size))
        scores = score(self.study, width, progress=stage(progress, 0, 0.3))
        trainer = Trainer.of(scores, stage(progress, 0.3, 1), allowed=recipe.allowed)
        election = "weighted" if threshold else election  # votes have no log odds to cut
        predictors, estimate = trainer.automatic(recipe, election), self.estimate(size)
        validation = Validation(
            panel_id(predictors), estimate.error, *estimate.interval, method, threshold=threshold
        )
        return PredictorSet(replace(p, validation=validation) for p in predictors), trainer

    def by_study(self, size: int) -> dict[str, tuple[float, int]]:
        """Each held-out study's balanced error and number of samples."""
        estimate, studies, found = self.estimate(size), self.study.studies, {}
        for name in self.folds.studies:
            assert studies
            own = studies.codes[estimate.classes.rows] == studies.names.index(name)
            error = balanced_error(estimate.predicted[own], estimate.classes.subset(own))[0]
            found[name] = float(error), int(own.sum())
        return found

    def stability(self, setting: Setting) -> list[Counter[str]]:
        """For each class, in how many folds each gene was chosen."""
        folds, size = self.panels[setting.width], SIZES[setting.size]
        return [
            Counter(
                self.study.genes.names[gene]
                for panels in folds
                for gene in panels.get(code, ())[: None if label in self.recipe.given else size]
            )
            for code, label in enumerate(self.study.classes.labels)
        ]


def balanced_error(calls: np.ndarray, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """Balanced error and its standard error, over the last axis."""
    present = [
        (span, size) for span, size in zip(classes.spans, classes.sizes, strict=True) if size
    ]
    wrong = np.array(
        [(calls[..., span] != classes.codes[span]).mean(axis=-1) for span, _ in present]
    )
    sizes = np.array([size for _, size in present]).reshape(-1, *[1] * (wrong.ndim - 1))
    return wrong.mean(axis=0), np.sqrt((wrong * (1 - wrong) / sizes).sum(axis=0)) / len(present)


def simplest(errors: np.ndarray, standard_errors: np.ndarray, size: int | None = None) -> Setting:
    """The first setting within one standard error of the best, optionally at one size."""
    allowed = np.array(SIZES) >= FEWEST_ADVISED if size is None else np.arange(len(SIZES)) == size
    errors = np.where(allowed[:, None, None], errors, np.inf)
    limit = errors.min() + standard_errors.flat[errors.argmin()]
    return Setting(*map(int, np.argwhere(errors <= limit + 1e-12)[0]))
