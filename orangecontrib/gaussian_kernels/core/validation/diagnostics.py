"""The figures that a paper gives for a test: from known classes, calls and probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

FEWEST = 5  # patients; a share of fewer says nothing
WITHHELD = -1
_Z = 1.959964


class Figure(NamedTuple):
    """With its 95% interval, or else the reason why there is none."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    reason: str = ""
    patients: float = 0  # that it rests on


def proportion(hits: float, total: float) -> Figure:
    """Wilson's interval, which unlike scipy's takes the fractions that repeats give."""
    if total < FEWEST - 1e-9:
        return Figure(reason=f"only {total:.0f} called")
    middle, reach = (
        hits + _Z**2 / 2,
        _Z * np.sqrt(max(hits * (total - hits), 0) / total + _Z**2 / 4),
    )
    low, high = np.clip(np.array([middle - reach, middle + reach]) / (total + _Z**2), 0, 1)
    return Figure(hits / total, float(low), float(high), patients=total)


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Arrays have a row for each sample of known class."""

    labels: Sequence[str]  # the classes that can be called, then any other true ones
    truth: np.ndarray
    calls: np.ndarray  # or WITHHELD
    scores: np.ndarray  # x the classes that can be called: log odds; NaN for an unfit sample
    patients: np.ndarray

    @property
    def n_classes(self) -> int:
        return self.scores.shape[1]

    @cached_property
    def units(self) -> np.ndarray:
        """A patient counts once in each class that it has."""
        return np.unique_inverse(self.patients * len(self.labels) + self.truth).inverse_indices

    @cached_property
    def weights(self) -> np.ndarray:
        return 1 / np.bincount(self.units)[self.units]

    @cached_property
    def confusion(self) -> np.ndarray:
        """Samples: true classes x calls, with the withheld ones last."""
        width = self.n_classes + 1
        cells = self.truth * width + self.calls % width
        return np.bincount(cells, minlength=len(self.labels) * width).reshape(-1, width)

    def _among_calls(self, hits: np.ndarray, among: np.ndarray) -> Figure:
        weights = self.weights * among * (self.calls != WITHHELD)
        return proportion(weights @ hits, weights.sum())

    def sensitivity(self, code: int) -> Figure:
        return self._among_calls(self.calls == code, self.truth == code)

    def specificity(self, code: int) -> Figure:
        return self._among_calls(self.calls != code, self.truth != code)

    def predictive_values(
        self, code: int, prevalence: float | None = None
    ) -> tuple[Figure, Figure]:
        """Positive and negative. At another prevalence, the intervals are Mercaldo's."""
        if prevalence is None:
            return (
                self._among_calls(self.truth == code, self.calls == code),
                self._among_calls(self.truth != code, self.calls != code),
            )
        found, cleared = self.sensitivity(code), self.specificity(code)
        if reason := found.reason or cleared.reason:
            return Figure(reason=reason), Figure(reason=reason)
        return _after_call(prevalence, found, cleared), _after_call(1 - prevalence, cleared, found)

    def auc(self, code: int, scores: np.ndarray | None = None) -> Figure:
        """Withheld samples count too. `scores` takes the place of ours."""
        scores = self.scores[:, code] if scores is None else scores
        own, rest = self._placements(code, scores, np.isfinite(scores))
        if min(len(own), len(rest)) < FEWEST:
            side = "of this class" if len(own) < FEWEST else "others"
            return Figure(reason=f"only {min(len(own), len(rest))} {side}")
        # DeLong's variance, as a number of trials, so that the interval stays within 0 and 1.
        area, variance = own.mean(), _variance(own, rest)
        trials = area * (1 - area) / variance if variance > 1e-12 else min(len(own), len(rest))
        trials = max(trials, FEWEST)
        return proportion(area * trials, trials)._replace(patients=len(own) + len(rest))

    def auc_gain(self, code: int, other: np.ndarray) -> tuple[Figure, Figure, Figure]:
        """Our AUC, the other's and the difference, on the samples that have both."""
        both = np.isfinite(other) & np.isfinite(self.scores[:, code])
        pair = [np.where(both, scores, np.nan) for scores in (self.scores[:, code], other)]
        ours, theirs = (self.auc(code, scores) for scores in pair)
        if ours.reason:
            return ours, theirs, ours
        (a, b), (c, d) = (self._placements(code, scores, both) for scores in pair)
        gain, reach = ours.value - theirs.value, _Z * np.sqrt(_variance(a - c, b - d))
        return ours, theirs, Figure(gain, gain - reach, gain + reach, patients=ours.patients)

    def roc(self, code: int, scores: np.ndarray | None = None) -> np.ndarray:
        """2 x points: the shares of false and of true positives."""
        from sklearn.metrics import roc_curve  # slow to import

        scores = self.scores[:, code] if scores is None else scores
        if self.auc(code, scores).reason:
            return np.zeros((2, 0))
        known = np.isfinite(scores)
        curve = roc_curve(
            self.truth[known] == code, scores[known], sample_weight=self.weights[known]
        )
        return np.array(curve[:2])

    def calibration(self, code: int) -> np.ndarray:
        """4 x bins: the stated probability, the share that is of the class, and its interval.

        Stated probabilities take all classes as equally common, so they are weighed that way.
        """
        known = np.isfinite(self.scores[:, code]) & (self.truth < self.n_classes)
        stated, truth, weights = (
            expit(self.scores[known, code]),
            self.truth[known],
            self.weights[known],
        )
        say = weights / np.bincount(truth, weights)[truth] if len(truth) else weights
        bins, points = np.digitize(stated, [0.1, 0.35, 0.65, 0.9]), []
        for inside in (bins == number for number in np.unique(bins)):
            total = min(
                say[inside].sum() ** 2 / np.sum(say[inside] ** 2 / weights[inside]),
                weights[inside].sum(),
            )
            share = proportion(
                np.average(truth[inside] == code, weights=say[inside]) * total, total
            )
            points += (
                []
                if share.reason
                else [(np.average(stated[inside], weights=say[inside]), *share[:3])]
            )
        return np.reshape(points, (-1, 4)).T

    def threshold(self, code: int, measure: str, wanted: float) -> float:
        """The log odds from which a sample counts as of this class, for this sensitivity or
        specificity. It is the order statistic that new samples are expected to reach it by."""
        if self.n_classes != 2:
            raise ValueError("A threshold needs two classes.")
        if measure not in ("sensitivity", "specificity") or not 0 < wanted < 1:
            raise ValueError("Ask for a sensitivity or a specificity between 0 and 1.")
        sign = 1 if measure == "sensitivity" else -1
        side = ((self.truth == code) == (sign > 0)) & np.isfinite(self.scores[:, code])
        scores, weights = sign * self.scores[side, code], self.weights[side]
        order, missed = np.argsort(scores), (1 - wanted) * (weights.sum() + 1)
        if missed < 1 - 1e-9:
            raise ValueError(
                f"A {measure} of {wanted:.0%} needs {np.ceil(1 / (1 - wanted) - 1 - 1e-9):.0f} "
                f"samples of {self.labels[code if sign > 0 else 1 - code]}; there are "
                f"{weights.sum():.0f}."
            )
        place = np.searchsorted(weights[order].cumsum(), missed + 1e-9, side="right") - 1
        return float(sign * (scores[order[place]] - 1e-6))

    def _placements(self, code: int, scores: np.ndarray, known: np.ndarray) -> list[np.ndarray]:
        """For each patient of the class, and of the rest: the share of the other side it beats."""
        found = []
        for sign, side in ((1, self.truth == code), (-1, self.truth != code)):
            ours, theirs = known & side, known & ~side
            order = np.argsort(rivals := sign * scores[theirs])
            beaten = np.r_[0, self.weights[theirs][order].cumsum()]
            below, upto = (
                beaten[np.searchsorted(rivals[order], sign * scores[ours], s)]
                for s in ("left", "right")
            )
            units = np.unique_inverse(self.units[ours]).inverse_indices
            found.append(
                np.bincount(units, (below + upto) / 2 / max(beaten[-1], 1e-12)) / np.bincount(units)
            )
        return found


def _variance(own: np.ndarray, rest: np.ndarray) -> float:
    return float(own.var(ddof=1) / len(own) + rest.var(ddof=1) / len(rest))


def _after_call(before: float, right: Figure, other: Figure) -> Figure:
    """Bayes's rule. In the interval, two samples are added to each side of both shares."""
    hit, false = right.value * before, (1 - other.value) * (1 - before)
    if not hit + false:
        return Figure(reason="no such call")
    n, m = right.patients + _Z**2, other.patients + _Z**2
    p, q = (
        (right.value * right.patients + _Z**2 / 2) / n,
        (other.value * other.patients + _Z**2 / 2) / m,
    )
    middle, reach = (
        logit(before) + np.log(p / (1 - q)),
        _Z * np.sqrt((1 - p) / (p * n) + q / ((1 - q) * m)),
    )
    value = hit / (hit + false)
    return Figure(
        value, min(float(expit(middle - reach)), value), max(float(expit(middle + reach)), value)
    )
