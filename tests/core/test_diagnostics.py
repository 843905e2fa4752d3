"""The figures for a paper, against scipy and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit, softmax
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_score, roc_auc_score

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.data.moments import against_the_rest
from orangecontrib.gaussian_kernels.core.validation.diagnostics import WITHHELD, Diagnostics

from .studies import called, study


def simulated(seed=0, n=120, gap=1.5):
    """Its scores are true log odds."""
    truth = np.arange(n) % 2
    score = gap * (np.random.default_rng(seed).normal(size=n) + gap * (truth - 0.5))
    return Diagnostics(["A", "B"], truth, (score > 0) * 1, np.c_[-score, score], np.arange(n))


def test_the_figures_agree_with_the_libraries():
    found = simulated()
    assert_allclose(found.confusion[:, :2], confusion_matrix(found.truth, found.calls))
    wilson = binomtest(int(found.confusion[1, 1]), 60)
    assert_allclose(
        found.sensitivity(1)[:3], [wilson.statistic, *wilson.proportion_ci(method="wilson")], 1e-6
    )
    assert found.specificity(0) == found.sensitivity(1)
    assert_allclose(found.predictive_values(1)[0].value, precision_score(found.truth, found.calls))
    rounded = found.scores[:, 1].round()
    assert_allclose(found.auc(1, rounded).value, roc_auc_score(found.truth, rounded))


def test_scores_are_the_logits_of_the_probabilities():
    odds = np.random.default_rng(0).normal(0, 3, (20, 4))
    assert_allclose(against_the_rest(odds), logit(softmax(odds, axis=1)))
    assert against_the_rest(np.array([[90.0, 0]])).tolist() == [[90, -90]]


def test_withheld_samples_are_shown_and_count_only_in_the_auc():
    whole = simulated()
    found = replace(whole, calls=np.where(np.abs(whole.scores[:, 1]) < 1, WITHHELD, whole.calls))
    assert found.confusion[:, 2].sum() == np.sum(found.calls == WITHHELD) > 0
    assert found.sensitivity(1).value > whole.sensitivity(1).value and found.auc(1) == whole.auc(1)


def test_repeats_of_a_patient_count_once():
    once, rows = simulated(), np.r_[np.arange(120), np.repeat(np.arange(30), 3)]
    again = Diagnostics(once.labels, once.truth[rows], once.calls[rows], once.scores[rows], rows)
    for figure in (Diagnostics.sensitivity, Diagnostics.specificity, Diagnostics.auc):
        assert_allclose(figure(again, 1)[:3], figure(once, 1)[:3])
    assert_allclose(again.calibration(1), once.calibration(1))


def test_the_intervals_hold_the_truth():
    large, inside = simulated(n=200_000), []
    truths = large.auc(1).value, large.predictive_values(1, 0.05)[0].value, 0
    for seed in range(200):
        found, other = simulated(seed), simulated(seed + 999).scores[:, 1]
        figures = found.auc(1), found.predictive_values(1, 0.05)[0], found.auc_gain(1, other)[2]
        inside.append([f.low <= truth <= f.high for f, truth in zip(figures, truths, strict=True)])
    assert_allclose(np.mean(inside, axis=0), 0.95, atol=0.035)
    found = large.sensitivity(1).value
    assert truths[1] == pytest.approx(0.05 * found / (0.05 * found + 0.95 * (1 - found)), abs=0.005)
    assert_allclose(*large.calibration(1)[:2], atol=0.01)


def test_too_few_samples_give_a_reason():
    found = simulated(n=6)
    assert (found.sensitivity(1).reason, found.auc(1).reason) == (
        "only 3 called",
        "only 3 of this class",
    )
    with pytest.raises(ValueError, match="95% needs 19 samples of B; there are 3"):
        found.threshold(1, "sensitivity", 0.95)


def test_a_threshold_is_kept_and_holds_on_new_samples():
    options = {"classes": 2, "effect": 0.5, "genes": 60, "markers": {"high": 12}}
    new, reached = study(9, per_class=1000, **options), []
    for seed in range(3):
        old = study(seed, per_class=100, **options)
        found = core.panel_sizes(core.Study.of(old.X, old.y, old.genes))
        for measure, label in (("sensitivity", "B"), ("specificity", "A")):
            threshold = found.nested.threshold("B", measure, 0.95)
            predictors = found.predictors(found.chosen.size, threshold=threshold)[0]
            result = called(core.PredictorSet.from_json(predictors.to_json()), new)
            assert result.threshold == threshold and result.called.mean() > 0.9
            reached.append(np.mean(result.winner[new.y == label] == label))
    assert np.mean(reached) == pytest.approx(0.95, abs=0.025)
