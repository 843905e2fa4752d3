"""When a call is withheld, and for what reason."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core

from .studies import LARGE, NEW, OLD, UNLIKE, called, study, trained

AWAY = NEW.on_platform()
FOREIGN, FAILED = "unlike the training tissue", "the sample seems to have failed"


def test_a_call_needs_the_probability_that_its_strictness_asks():
    predictors, new = trained(study(0, effect=0.6)), study(1, effect=0.6, per_class=100)
    results = [called(predictors, new, strictness=s) for s in ("lenient", "normal", "strict")]
    lowest = [result.confidence[result.called].min() for result in results]
    assert lowest[0] < 0.6 < lowest[1] < 0.9 < lowest[2]
    right = [np.mean((result.winner == new.y)[result.called]) for result in results]
    assert right[0] < right[1] < right[2]


def test_pure_noise_is_seldom_called():
    shares = [called(trained(study(s, effect=0)), study(s + 50, effect=0)).called for s in range(6)]
    assert np.mean(shares) < 0.05


@pytest.mark.parametrize("platform", [False, True])
def test_an_unknown_class_that_leans_to_a_known_one_is_withheld(platform):
    new = study(1, unknown=20, effect=3)
    new = new.on_platform() if platform else new
    result = called(trained(study(0, effect=3)), new)
    assert np.mean(result.winner[60:] == "A") > 0.9
    # Another platform's offsets hide part of the difference.
    assert result.called[60:].mean() < (0.7 if platform else 0.15)
    assert result.called[:60].mean() > 0.9
    assert np.isfinite(result.confidence).all()


def test_a_whole_cohort_of_an_unknown_class_is_not_taken_for_a_platform():
    result = called(LARGE, study(1, unknown=20).cohort(other=20))
    assert result.called.mean() < 0.25


def test_a_sample_between_all_classes_is_unlike_any():
    assert (
        LARGE.predict(study(1, effect=0).X + 2 / 3 * (OLD.marks != ""), OLD.genes)
        .reason.tolist()
        .count(UNLIKE)
        > 20
    )


def test_a_switched_off_class_is_not_handed_to_another():
    result = called(core.PredictorSet(replace(p, enabled=p.label != "C") for p in LARGE), NEW)
    assert set(result.reason[NEW.y == "C"]) == {"like a class that has no predictor"}
    assert result.called[NEW.y != "C"].mean() > 0.9


@pytest.mark.parametrize("new", [NEW, AWAY], ids=["home", "away"])
@pytest.mark.parametrize(
    "bad",
    [lambda x: 0 * x, lambda x: 2**x, lambda x: np.random.default_rng(0).permutation(x)],
    ids=["zeros", "unlogged", "scrambled"],
)
def test_a_failed_sample_is_withheld_and_changes_no_other_call(new, bad):
    X = new.X[::4]
    clean, result = (LARGE.predict(rows, NEW.genes) for rows in (X, np.vstack([X, bad(X[0])])))
    assert result.reason[-1] == FAILED
    assert_allclose(result.results[:-1], clean.results)
    assert_array_equal(result.reason[:-1], clean.reason)


def test_names_shifted_by_a_row_are_not_called():
    assert set(LARGE.predict(NEW.X, np.roll(NEW.genes, 100)).reason) == {FOREIGN}
    # Alone, a sample now and then resembles a class by chance, and is withheld for another reason.
    alone = LARGE.predict(NEW.X, np.roll(NEW.genes, 100), align="alone")
    assert not alone.called.any() and np.mean(alone.reason == FOREIGN) > 0.5


def test_another_tissue_with_the_same_abundant_genes_is_not_called():
    tissue = study(3, effect=0, programs=4).on_platform(offsets=3)
    assert set(called(LARGE, tissue).reason) <= {FOREIGN, "may not be the training tissue"}


def test_ratios_of_the_same_tissue_are_not_foreign():
    result = LARGE.predict(NEW.X - study(5, effect=0).X[0], NEW.genes)
    assert np.mean(result.called & (result.winner == NEW.y)) > 0.8


def test_the_levels_vouch_for_a_cohort_that_shows_nothing_else():
    one_class = study(1, per_class=60).on_platform().cohort(A=60)
    assert called(LARGE, one_class).called.mean() > 0.8


def test_a_set_that_fails_its_checks_has_no_say():
    misnamed = core.train(OLD.X, OLD.y, np.roll(OLD.genes, 100))
    both, first = called(LARGE + misnamed, NEW), called(LARGE, NEW)
    assert_allclose(both.results[first.called, :3], first.results[first.called])


def test_a_platform_with_another_profile_is_not_another_tissue_but_shuffled_genes_are():
    rng, old, new = np.random.default_rng(0), study(0, effect=6), study(1, effect=6)
    predictors, levels = trained(old), old.X.mean(axis=0)
    X = new.X - levels + rng.permutation(levels) + 5
    own, shuffled = (
        predictors.predict(values, new.genes, align="alone")
        for values in (X, rng.permuted(X, axis=1))
    )
    assert np.mean(own.called & (own.winner == new.y)) > 0.8 and not shuffled.called.any()
