"""Refit the constants that core/constants.py marks as fitted, on the tasks across studies."""

from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax
from scipy.stats import betabinom
from threadpoolctl import threadpool_limits

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core import constants
from orangecontrib.gaussian_kernels.core.calling.reading import Reader
from orangecontrib.gaussian_kernels.files.signatures import Signature

from . import signatures, studies

PANELS = {100: 1.0, 10: 0.3}  # genes a class, and their say in the fit
LEADING, FEWEST_CALLS = 6, 5


def trained(task):
    for old, new in studies.pairs(task):
        shared, cases = list(np.intersect1d(old.genes, new.genes)), list(studies.cohorts(old, new))
        for size, say in PANELS.items():
            yield core.train(old.X, old.y, old.genes, size, allowed=shared), new, cases, say


def listed(task):
    for template, new, cases in signatures.cases(task):
        yield Signature(template).predictors("lists"), new, cases, 1


def tables(trials):
    """Each table's result and classes, and each sample's say: alike for kinds and for classes."""
    trials = list(trials)
    for predictors, new, cases, say in trials:
        kinds = Counter(kind for kind, _ in cases)
        for kind, batches in cases:
            sizes = Counter(new.y[np.concatenate(batches)])
            each = say / (len(trials) * kinds[kind] * len(sizes))
            for rows in batches:
                says = each / np.array([sizes[label] for label in new.y[rows]])
                yield predictors.predict(new.X[rows], new.genes), new.y[rows], says


def slope_rows(name, result, truth, says):
    """For samples of another platform: say, offset and features of ln(slope), scores and truth."""

    def read(slope):
        with patch.object(constants, name, slope):
            return Reader.of(result.alignments[0]).readout()

    count = len(getattr(constants, name))
    plain, *others = (read(slope) for slope in np.vstack([np.zeros(count), np.eye(count)]))
    features = [np.log(other.slope / plain.slope) for other in others]
    order = np.argsort(-plain.log_odds, axis=1)[:, :LEADING]
    scores = np.take_along_axis(plain.log_odds, order, axis=1)
    right, absent = np.array(result.labels)[order] == truth[:, None], LEADING - order.shape[1]
    padded = np.pad(scores, ((0, 0), (0, absent)), constant_values=-1e6)
    rows = np.column_stack([says, *features, padded, np.pad(right, ((0, 0), (0, absent)))])
    return rows[plain.elsewhere & ~result.unfit]


def fitted_slope(name, rows):
    says, features, scores, right = np.split(rows, [1, -2 * LEADING, -LEADING], axis=1)

    def brier(slope):
        probabilities = softmax(np.exp(features @ slope)[:, None] * scores, axis=1)
        return 100 * np.sum(says * (probabilities - right) ** 2) / says.sum()

    print(f"{name} = {tuple(minimize(brier, getattr(constants, name)).x.round(2).tolist())}")


def fitted_concentration(calls):
    """By likelihood, from each table's calls, right calls and mean probability."""
    count, right, mean = np.array(calls).T

    def loss(concentration):
        shape = concentration * mean, concentration * (1 - mean)
        return -betabinom.logpmf(right, count, *shape).sum()

    return minimize_scalar(loss, bounds=(1, 200)).x


@threadpool_limits.wrap(1)
def main(folder):
    tasks, rows, calls = [task for _, task in studies.tasks(Path(folder, "studies"))], [], []
    of_lists = (
        slope_rows("SIGNATURE_SLOPE", *table) for task in tasks for table in tables(listed(task))
    )
    fitted_slope("SIGNATURE_SLOPE", np.vstack(list(of_lists)))
    for task in tasks:
        for result, truth, says in tables(trained(task)):
            rows.append(slope_rows("SLOPE", result, truth, says))
            if result.called.sum() >= FEWEST_CALLS and result.findings[0].is_elsewhere:
                right, stated = (
                    x[result.called] for x in (result.winner == truth, result.confidence)
                )
                calls.append((len(right), right.sum(), min(stated.mean(), constants.BEST_ACCURACY)))
    fitted_slope("SLOPE", np.vstack(rows))
    print(f"CONCENTRATION_ELSEWHERE = {fitted_concentration(calls):.1f}  (rerun after a new SLOPE)")
