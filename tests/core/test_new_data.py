"""Ordinary input that must not give confident wrong calls, and what a user can tell of a table."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core import Doubt, constants
from orangecontrib.gaussian_kernels.core.calling import model
from orangecontrib.gaussian_kernels.core.predictors import predictor, summaries

from .studies import LARGE, NEW, OLD, PREDICTORS, called, study, trained, wrong_calls

AWAY = NEW.on_platform()
GENES = PREDICTORS.assay_genes
ON_PANEL = NEW.X[:, [NEW.genes.index(gene) for gene in GENES]]


def right(result, y):
    return np.mean(result.called & (result.winner == y))


def test_the_weights_are_a_ridge_discriminant():
    rng = np.random.default_rng(0)
    effects, noise, axes = rng.normal(size=(40, 3)), rng.uniform(1, 2, 40), rng.normal(size=(40, 4))
    expected = np.linalg.solve(3 * np.diag(noise**2) + axes @ axes.T, effects)
    found = summaries.ridge_weights(effects, noise, axes / noise[:, None], 3)
    assert_allclose(found, expected * 3 / np.trace(effects.T @ expected))


def test_mapping_by_ranks_keeps_order_ties_and_gaps():
    genes = LARGE[0].training.landmarks.summaries
    values = np.random.default_rng(0).poisson(3, (4, len(genes))).astype(float)
    values[0, :50] = np.nan
    mapped = model.rank_mapped(values, genes)
    assert_array_equal(*(rankdata(x.round(9), axis=1, nan_policy="omit") for x in (mapped, values)))
    assert_allclose(np.nanmean(mapped, axis=1), genes.level.mean())


def test_the_ridge_is_weak_only_where_genes_move_together():
    def ridges(programs):
        made = (study(s, effect=0.8, per_class=40, programs=programs) for s in range(3))
        return [trained(data)[0].training.held_out.ridge for data in made]

    assert ridges(0) == [max(constants.RIDGES)] * 3
    assert min(ridges(10)) < max(constants.RIDGES)


def test_the_fingerprint_changes_with_the_model(monkeypatch):
    before = predictor.fingerprint(PREDICTORS.active)
    monkeypatch.setattr(predictor, "MODEL", constants.MODEL + 1)
    assert predictor.fingerprint(PREDICTORS.active) != before


def test_a_result_is_frozen():
    with pytest.raises(FrozenInstanceError):
        called(PREDICTORS, NEW).winning = None


def test_undeclared_differences_of_ct_are_never_inverted():
    delta_delta = ON_PANEL.mean(axis=0) - ON_PANEL
    assert set(PREDICTORS.predict(delta_delta, GENES).doubt) == {Doubt.MAY_BE_CT}
    assert right(PREDICTORS.predict(delta_delta, GENES, values="delta_ct"), NEW.y) > 0.8
    for values in ("auto", "ct"):
        assert not wrong_calls(PREDICTORS.predict(9 - ON_PANEL, GENES, values=values), NEW.y)


def test_known_classes_show_which_way_values_run():
    centred, known = ON_PANEL - ON_PANEL.mean(axis=0), np.where(np.arange(60) % 10, "", NEW.y)
    assert right(PREDICTORS.predict(centred, GENES, known=known), NEW.y) > 0.8
    assert not PREDICTORS.predict(-centred, GENES, known=known).called.any()


def test_two_laboratories_are_aligned_apart():
    first, second = (study(s).on_platform(s, offsets=2) for s in (1, 2))
    second = second.cohort(A=20, B=5, C=5)
    result = PREDICTORS.predict(np.vstack([first.X, second.X]), NEW.genes)
    assert sorted(result.findings[0].laboratories) == [30, 60]
    apart = np.vstack([called(PREDICTORS, one).probabilities for one in (first, second)])
    assert_allclose(result.probabilities, apart, atol=1e-6)


def test_calibration_takes_the_larger_of_two_laboratories():
    X = np.vstack([AWAY.X, study(2).on_platform(2, offsets=2).X[::3]])
    with pytest.warns(UserWarning, match="largest, of 60"):
        made = PREDICTORS.calibrated(X, NEW.genes)
    assert right(made.predict(AWAY.X[:1], NEW.genes), "A") == 1


def test_replicates_are_no_cohort():
    thrice = AWAY.X[0] + np.random.default_rng(0).normal(0, 0.05, (3, 600))
    result = LARGE.predict(thrice, NEW.genes)
    assert not result.findings[0].mixes and right(result, "A") == 1


def test_read_alone_samples_of_two_platforms_do_not_touch_each_other():
    X = np.vstack([AWAY.X[:2], NEW.X[:2], AWAY.X[40:42]])
    each = [LARGE.predict(row[None], NEW.genes).log_odds[0] for row in X]
    assert_allclose(LARGE.predict(X, NEW.genes, align="alone").log_odds, each)


def test_a_dropped_well_does_not_decide():
    ct, gene = 34 - ON_PANEL, PREDICTORS[0].gene_names[0]
    ct[0, GENES.index(gene)] = 40
    result = PREDICTORS.predict(ct, GENES, values="ct")
    says = np.ptp(np.vstack(result.contributions(np.array([0])))[0], axis=1)
    assert result.called[0] and result.winner[0] == "A"
    assert says[0] < 2 * says[1:].max()


def test_fold_changes_of_one_class_are_not_split():
    old, new = (study(seed, programs=3, per_class=40) for seed in (0, 1))
    result = trained(old).predict(new.X[10:40] - new.X[:10].mean(axis=0), new.genes)
    assert not result.called.any()


def test_withheld_samples_keep_their_probabilities_and_make_no_called_group():
    result = called(trained(study(0, effect=0.5)), study(1, effect=0.5))
    withheld = ~result.called
    assert withheld.sum() > 5 and (np.ptp(result.probabilities[withheld], axis=1) > 0).all()
    names = np.where(withheld, result.winner, "")
    assert not result.by_group(names).called.any()


MISLEADING = replace(AWAY, X=AWAY.X + 3 * (OLD.marks == "B")).cohort(A=20, C=2)


def test_known_samples_anchor_the_rest_and_are_held_out():
    y = MISLEADING.y
    known = np.where(np.arange(22) < 5, y, "")
    result = called(LARGE, MISLEADING, known=known)
    assert np.mean(called(LARGE, MISLEADING).winner == y) < 0.5 < 0.9 < np.mean(result.winner == y)
    assert result.findings[0].known == 5


def test_labels_do_not_leak_into_their_own_calls():
    noise = study(1, effect=0).on_platform()
    result = called(LARGE, noise, known=noise.y, strictness="lenient")
    assert np.mean(result.winner == noise.y) < 0.5


def test_contradicted_labels_are_named_and_not_obeyed():
    y = AWAY.y.copy()
    y[3] = "C"
    assert called(LARGE, AWAY, known=y).findings[0].contradicted.tolist() == [3]
    skewed = AWAY.cohort(A=20, B=3)
    with pytest.warns(UserWarning, match="oppose 23 given classes"):
        made = LARGE.calibrated(skewed.X, NEW.genes, np.where(skewed.y == "A", "B", "A"))
    assert made.to_json() == LARGE.calibrated(skewed.X, NEW.genes).to_json()


def test_calling_among_some_classes_gives_the_others_no_samples():
    result = called(LARGE, NEW.cohort(A=20, B=20), among=["a", "B"])
    assert result.labels == ["A", "B"] and right(result, NEW.y[:40]) > 0.9
    with pytest.raises(ValueError, match="no class 'Z'"):
        called(LARGE, NEW, among=["A", "Z"])


def test_the_expected_accuracy_holds_and_allows_for_the_size():
    predictors, inside, widths = trained(study(0, effect=0.8)), [], {}
    for seed in range(1, 11):
        for size in (4, 60):
            new = study(seed, effect=0.8, per_class=size)
            result = called(predictors, new, strictness="lenient")
            low, high = result.expected_accuracy
            inside.append(low <= np.mean((result.winner == new.y)[result.called]))
            widths[size] = widths.get(size, 0) + high - low
    assert np.mean(inside) >= 0.8 and widths[4] > 1.2 * widths[60]


def test_the_expected_accuracy_is_no_better_than_panel_size_supports():
    found = predictor.Validation(predictor.panel_id(PREDICTORS), 0.3, 0.2, 0.4, "")
    doubted = core.PredictorSet(replace(p, validation=found) for p in PREDICTORS)
    assert (
        called(doubted, NEW).expected_accuracy[1]
        <= 0.8
        < called(PREDICTORS, NEW).expected_accuracy[0]
    )


def test_a_predictor_with_the_top_share_of_few_genes_hands_no_sample_to_another():
    X = NEW.X[:20].copy()
    X[:, [NEW.genes.index(gene) for gene in PREDICTORS[0].gene_names[:6]]] = np.nan
    result = PREDICTORS.predict(X, NEW.genes, election="votes", strictness="lenient")
    assert not wrong_calls(result, "A") and "too few genes" in result.reason


def test_read_alone_no_foreign_table_withholds_a_sample():
    foreign = study(3, effect=0, programs=4).on_platform(offsets=3)
    result = LARGE.predict(np.vstack([AWAY.X[:4], foreign.X]), NEW.genes, align="alone")
    assert result.called[:4].all()


def test_calibrating_on_another_tissue_gives_no_calls():
    foreign = study(3, effect=0, programs=4).on_platform(offsets=3)
    assert not called(LARGE.calibrated(foreign.X, NEW.genes), foreign).called.any()


def test_genes_that_go_together_vouch_for_a_tissue_without_its_profile():
    predictors = trained(study(0, programs=3))
    same = study(1, programs=3).on_platform(offsets=4)
    shuffled = np.random.default_rng(0).permuted(same.X, axis=0)
    assert right(called(predictors, same), same.y) > 0.6
    assert not predictors.predict(shuffled, same.genes).called.any()
