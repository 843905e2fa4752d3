"""Choosing genes, validating the choice, and telling scores from chance and covariates."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.validation.panel_size import SIZES, Setting

from . import reference

DATA = core.simulate(classes=3, genes=300, markers={"high": 15, "low": 15}, effect=2)


def trainer(X=DATA.X, y=DATA.y, genes=DATA.genes):
    return core.Trainer.of(core.score(core.Study.of(X, y, genes, values="none"), core.Width()))


def with_copies():
    copies = (
        DATA.X[:, [0] * 4]
        + np.random.default_rng(0).normal(0, 0.01, (60, 4))
        + 3 * (DATA.y == "A")[:, None]
    )
    return trainer(
        np.hstack([DATA.X, copies]), genes=[*DATA.genes, *(f"copy{i}" for i in range(4))]
    )


def test_repeating_genes_are_passed_over_and_offered_as_stand_ins():
    made = with_copies()
    plain, diverse = (made.automatic(core.Recipe(4, diverse=d))[0] for d in (False, True))
    assert [sum("copy" in name for name in p.gene_names) for p in (plain, diverse)] == [4, 1]
    stand_in = made.stand_ins(diverse, diverse.gene_names[0])[0][0]
    assert "copy" in stand_in
    assert made.swapped(diverse, diverse.gene_names[0], stand_in).gene_names == [
        stand_in,
        *diverse.gene_names[1:],
    ]


def test_the_rival_still_confused_is_settled_next():
    y = np.repeat(list("ABC"), 200)
    means = np.array([[0] * 7, [12] * 6 + [1.5], [1.8] * 6 + [2.5]])
    X = np.random.default_rng(0).normal(size=(600, 7)) + means.repeat(200, axis=0)
    plain, diverse = (
        core.train(X, y, list("abcdefg"), 4, values="none", diverse=d) for d in (False, True)
    )
    assert [any("g" in p.gene_names for p in panel) for panel in (plain, diverse)] == [False, True]


def test_smaller_panels_start_larger_ones_whatever_the_column_order():
    large = trainer().automatic(core.Recipe(12))
    small = trainer(DATA.X[:, ::-1], genes=DATA.genes[::-1]).automatic(core.Recipe(5))
    assert [p.gene_names for p in small] == [p.gene_names[:5] for p in large]


def test_choice_can_be_held_to_high_genes_or_a_list():
    for predictor in trainer().automatic(core.Recipe(5, only_high=True)):
        X = DATA.X[:, [DATA.genes.index(name) for name in predictor.gene_names]]
        assert (X.reshape(3, 20, 5).mean(axis=1).argmax(axis=0) == predictor.code).all()
    listed = trainer().automatic(core.Recipe(allowed=[" GENE0", "gene1", "gene2", "other"]))
    assert {name for p in listed for name in p.gene_names} == {"gene0", "gene1", "gene2"}
    with pytest.raises(ValueError, match="None of the listed"):
        trainer().automatic(core.Recipe(allowed=["other"]))


def test_panel_size_equals_training_fold_by_fold():
    weak = core.simulate(classes=3, genes=200, markers={"high": 30}, effect=1)
    found = core.panel_sizes(core.Study.of(weak.X, weak.y, weak.genes))
    for election, name in enumerate(("weighted", "votes")):
        wrong = 0
        for fold in range(5):
            out = found.folds.codes == fold
            predictors = core.train(weak.X[~out], weak.y[~out], weak.genes, 5, scale=2)
            wrong += np.sum(
                predictors.predict(weak.X[out], weak.genes, election=name).winner != weak.y[out]
            )
        assert found.errors[Setting(SIZES.index(5), election, 1)] == pytest.approx(wrong / 60)
    best = np.unravel_index(found.errors.argmin(), found.errors.shape)
    within = np.argwhere(found.errors <= found.errors[best] + found.standard_errors[best] + 1e-12)
    assert found.chosen.size == within[:, 0].min()


def test_noise_gives_chance_although_the_best_setting_looks_better():
    runs = [
        core.panel_sizes(core.Study.of((d := core.simulate(genes=300, seed=s)).X, d.y))
        for s in range(8)
    ]
    assert np.mean([found.nested.error for found in runs]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([found.shuffled.mean() for found in runs]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([found.errors.min() for found in runs]) < 0.42


def test_grouping_stops_a_patient_from_vouching_for_itself():
    patients = core.simulate(per_class=12, genes=300)
    X = patients.X.repeat(4, axis=0) + np.random.default_rng(0).normal(0, 0.1, (96, 300))
    study = core.Study.of(X, patients.y.repeat(4), groups=False)
    assert core.panel_sizes(study).nested.error < 0.1
    assert core.panel_sizes(study, groups=np.arange(96) // 4).nested.error > 0.3
    with pytest.raises(ValueError, match="too few groups"):
        core.panel_sizes(study, groups=np.arange(96) // 24)


def test_validation_is_saved_and_ends_with_an_edit():
    found = core.panel_sizes(core.Study.of(DATA.X, DATA.y, DATA.genes))
    predictors, _ = found.predictors(SIZES.index(3), "how")
    loaded = core.PredictorSet.from_json(predictors.to_json())
    assert loaded.validation.error == found.estimate(SIZES.index(3)).error
    first, *rest = loaded
    assert core.PredictorSet([first.without(first.gene_names[0]), *rest]).validation is None
    assert core.PredictorSet(rest).validation is None


def test_progress_rises_and_can_cancel():
    seen = []

    def stop(fraction):
        seen.append(fraction)
        if fraction > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        core.panel_sizes(core.Study.of(DATA.X, DATA.y), progress=stop)
    assert 0.2 < max(seen) < 0.3


def test_rates_find_markers_and_hold_their_promise():
    found, false = [], []
    for seed in range(5):
        data = core.simulate(genes=1_000, markers={"middle": 40, "split": 40}, effect=3, seed=seed)
        hits = core.false_discovery_rates(data.X, data.y)[:, 0] <= 0.05
        found.append(hits[:80].mean())
        false.append(hits[80:].sum() / hits.sum())
    assert np.mean(found) > 0.9 and 0.01 < np.mean(false) < 0.08


def test_rates_are_seeded_ordered_and_the_same_for_sparse():
    rates, scores = core.false_discovery_rates(DATA.X, DATA.y), core.area_scores(DATA.X, DATA.y)
    assert_array_equal(rates, core.false_discovery_rates(DATA.X, DATA.y))
    assert_allclose(rates, core.false_discovery_rates(sp.csr_matrix(DATA.X), DATA.y), atol=0.02)
    assert (np.diff(rates[np.argsort(scores[:, 0]), 0]) <= 0).all()


def test_a_controlled_batch_seldom_gives_discoveries():
    runs = [
        core.simulate(genes=300, batch_genes=60, confounding=0.8, seed=seed) for seed in range(20)
    ]
    plain, controlled = (
        sum(
            (
                core.false_discovery_rates(d.X, d.y, covariates=c and {"batch": d.batch}) <= 0.05
            ).any()
            for d in runs
        )
        for c in (None, True)
    )
    assert plain > 15 and controlled <= 3


def test_adjusted_scores_match_a_regression_with_a_g_prior():
    data = core.simulate(genes=12, markers={"high": 4}, batch_genes=4, confounding=0.7)
    age = np.random.default_rng(0).uniform(20, 80, 40)
    X = data.X + np.outer(age, np.arange(12) % 2 / 20)
    classes, extra = (
        np.column_stack([data.y == "A", data.y == "B"]),
        np.column_stack([data.batch == "first", age]),
    )
    effects, full, *_ = np.linalg.lstsq(np.hstack([classes, extra]), X)
    reduced = np.linalg.lstsq(classes.astype(float), X)[1]
    g = np.maximum((reduced - full) / 2 / (full / 36) - 1, 0)
    expected = reference.score_table(X - extra @ effects[2:] * g / (1 + g), data.y)
    for form in (np.asarray, sp.csr_matrix):
        adjusted = core.area_scores(form(X), data.y, covariates={"batch": data.batch, "age": age})
        assert_allclose(adjusted, expected, atol=0.003)


def test_panels_avoid_batch_genes_when_controlled():
    data = core.simulate(
        genes=500,
        markers={"high": 30},
        effect=1.5,
        batch_genes=200,
        batch_effect=3,
        confounding=0.85,
    )
    data.X[::7, ::3] = np.nan
    picked = [
        [
            data.pattern[data.genes.index(name)]
            for name in core.train(data.X, data.y, data.genes, 10, covariates=c)[1].gene_names
        ]
        for c in (None, {"batch": data.batch})
    ]
    assert picked[0].count("batch") >= 4 and picked[1].count("batch") <= 1
    large = core.train(data.X, data.y, data.genes, covariates={"batch": data.batch})[1].gene_names
    assert [data.pattern[data.genes.index(name)] for name in large].count("batch") <= 10


def test_collinear_covariates_are_named_and_confounded_ones_refused():
    batch = np.arange(60) % 2
    study = core.Study.of(
        DATA.X, DATA.y, covariates={"batch": batch.astype(str), "lane": 3 * batch}
    )
    assert (list(study.covariates.columns), study.covariates.redundant) == (["batch"], ("lane",))
    with pytest.raises(ValueError, match="'site' cannot be told from the class"):
        core.area_scores(DATA.X, DATA.y, covariates={"site": DATA.y == "A"})


def test_the_simulator_controls_each_thing_alone():
    data = core.simulate(
        per_class=5_000,
        genes=3,
        markers={"high": 1},
        effect=1.5,
        noise=4,
        batch_genes=1,
        batch_effect=2,
        confounding=0.8,
    )
    first, second = data.y == "A", data.batch == "second"
    assert data.X[first, 0].mean() - data.X[~first, 0].mean() == pytest.approx(3, abs=0.15)
    assert data.X[second, 1].mean() - data.X[~second, 1].mean() == pytest.approx(4, abs=0.15)
    assert data.X[:, 2].var() == pytest.approx(4, abs=0.2)
    assert np.mean(second != first) == 0.8
