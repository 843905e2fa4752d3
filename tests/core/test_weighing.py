"""The weighted election and its probabilities."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from orangecontrib.gaussian_kernels import core

from .studies import LARGE, NEW, OLD, PREDICTORS, called, error, study, trained


def picked(data, genes):
    trainer = core.Trainer.of(core.score(core.Study.of(data.X, data.y, data.genes), core.Width()))
    return core.PredictorSet(
        trainer.predictor(label, label, [f"gene{g}" for g in own]) for label, own in genes.items()
    )


@pytest.mark.parametrize(
    "new", [NEW, NEW.on_platform(), NEW.on_platform().cohort(A=1)], ids=["home", "cohort", "alone"]
)
@pytest.mark.parametrize("second", [[], trained(study(7).on_platform(3), 5)], ids=["one", "two"])
def test_contributions_add_up_to_the_log_odds(new, second):
    X = np.where(np.arange(600) % 7, new.X, np.nan)
    result = (PREDICTORS + second).predict(X, new.genes)
    ballots = [result.ballot(0, p) for p in range(len(result.predictors))]
    total = sum(ballot.contributions.sum(axis=0) for ballot in ballots)
    assert_allclose(total, result.results[0, :3], atol=1e-9)
    assert_allclose(ballots[0].contributions.sum(axis=0) + ballots[0].others, total, atol=1e-9)
    assert_allclose(result.probabilities[0], softmax(total), atol=1e-9)


def test_a_useless_gene_has_little_say():
    result = called(picked(OLD, {c: [i, 500 + i] for i, c in enumerate("ABC")}), NEW)
    sizes = [np.abs(result.ballot(s, 0).contributions).sum(axis=1) for s in range(60)]
    marker, noise = np.mean(sizes, axis=0)
    assert marker > 50 * noise


def test_genes_that_vary_together_share_their_say():
    old, new = (study(s, classes=2, per_class=60, markers={"high": 4}) for s in (0, 1))
    for data in (old, new):
        data.X[:, 100:200] = data.X[:, [0]] + 0.1 * (
            data.X[:, 100:200] - data.X[:, 100:200].mean(axis=0)
        )
    result = called(picked(old, {"A": range(100, 120), "B": [1]}), new)
    copies, single = (
        np.std([result.ballot(s, p).contributions[:, 0].sum() for s in range(120)]) for p in (0, 1)
    )
    assert copies < 5 * single


def test_a_split_class_is_called_by_its_curves():
    old, new = (study(s, classes=2, per_class=60, markers={"split": 10}, effect=4) for s in (0, 1))
    result = called(trained(old, 10), new)
    assert np.mean(result.winner == new.y) > 0.95 and result.called.mean() > 0.8
    parts = result.ballot(0, 0)
    assert_allclose(parts.contributions.sum(axis=0) + parts.others, result.results[0])


def test_a_class_in_the_middle_is_called():
    old, new = (study(s, markers={"middle": 30}, effect=3) for s in (0, 1))
    assert error(trained(old), new) < 0.05


def test_one_wild_value_does_not_decide():
    X = NEW.X[20:].copy()
    X[:, NEW.genes.index(PREDICTORS[0].gene_names[0])] = 1000
    assert np.mean(PREDICTORS.predict(X, NEW.genes, align="none").winner == NEW.y[20:]) > 0.9


@pytest.mark.parametrize("effect", [0, 0.5, 0.8])
@pytest.mark.parametrize("place", ["home", "cohort", "alone"])
def test_probabilities_are_right_as_often_as_they_say(effect, place):
    stated, right = [], []
    for seed in range(8):
        old, new = (study(s, classes=2, effect=effect, programs=3) for s in (seed, seed + 50))
        new = new if place == "home" else new.on_platform(seed)
        result = called(trained(old), new, align="alone" if place == "alone" else "auto")
        stated += list(softmax(result.results, axis=1).max(axis=1))
        right += list(result.winner == new.y)
    # A platform that keeps class differences whole is kinder than real ones, so those are modest.
    assert -0.17 < np.mean(stated) - np.mean(right) < 0.07
    if place == "home":
        assert np.mean(stated) == pytest.approx(np.mean(right), abs=0.08)


def test_missing_genes_lower_the_confidence_by_degrees():
    leads = []
    for step in (1, 2, 5, 10):
        columns = np.flatnonzero(np.arange(600) // 3 % step == 0)
        result = LARGE.predict(NEW.X[:, columns], np.array(NEW.genes)[columns])
        assert result.called.mean() > 0.6
        leads.append(np.median(result.margin))
    assert np.all(np.diff(leads) < 0)


def test_no_number_of_genes_makes_a_call_certain():
    old, new = (study(s, classes=2, markers={"high": 400}, effect=4) for s in (0, 1))
    assert 5 < np.median(called(trained(old), new).margin) < 20


def test_the_order_of_rows_columns_and_predictors_does_not_matter():
    new, rng = NEW.on_platform(), np.random.default_rng(0)
    rows, columns = rng.permutation(60), rng.permutation(600)
    genes = np.array(OLD.genes)[columns]
    turned = core.PredictorSet(list(core.train(OLD.X[rows][:, columns], OLD.y[rows], genes))[::-1])
    first, second = called(LARGE, new), turned.predict(new.X[rows][:, columns], genes)
    assert_allclose(first.probabilities[rows], second.probabilities, atol=1e-3)
    assert_array_equal(first.reason[rows], second.reason)


def test_a_second_set_from_another_platform_does_not_silence_the_first():
    first = called(PREDICTORS, NEW)
    for second in (study(7, effect=0.7).on_platform(3, offsets=3), study(7).on_platform(3)):
        both = called(PREDICTORS + trained(second, 10), NEW)
        assert both.called.sum() >= first.called.sum()
        assert np.sum(both.winner == NEW.y) >= np.sum(first.winner == NEW.y)


def test_a_second_set_whose_genes_are_absent_is_left_out():
    other = trained(replace(OLD, genes=[f"probe{i}" for i in range(600)]), 5)
    both = called(other + PREDICTORS, NEW)
    assert len(both.unread) == 3
    assert_array_equal(both.probabilities, called(PREDICTORS, NEW).probabilities)


def test_spellings_of_one_class_are_joined():
    result = called(PREDICTORS + trained(replace(study(7), y=np.char.lower(OLD.y)), 5), NEW)
    assert result.classes == ["A", "B", "C"] and result.called.mean() > 0.9


def test_sets_with_different_classes_meet_through_the_shared_one():
    result = called(trained(OLD.cohort(A=20, B=20)) + trained(study(7).cohort(B=20, C=20)), NEW)
    assert np.mean(result.called & (result.winner == NEW.y)) > 0.85
