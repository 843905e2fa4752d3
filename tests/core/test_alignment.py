"""Other scales, platforms and cohorts."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core

from .studies import (
    LARGE,
    NEW,
    OFF_SCALE,
    OLD,
    PREDICTORS,
    called,
    error,
    study,
    trained,
    two_classes,
    wrong_calls,
)

AWAY = NEW.on_platform()
HARD = {"effect": 1.2, "per_class": 40}


def found(result):
    return result.findings[0]


def test_on_the_training_scale_no_call_depends_on_another_sample():
    unknown = study(1, unknown=60)
    alone = [PREDICTORS.predict(NEW.X[[row]], NEW.genes) for row in range(0, 60, 5)]
    for others in (NEW.X, AWAY.X, unknown.X[60:]):
        together = PREDICTORS.predict(np.vstack([NEW.X[::5], others]), NEW.genes)
        assert_allclose(together.results[:12], [one.results[0] for one in alone])
        assert together.reason[:12].tolist() == [one.reason[0] for one in alone]


def test_read_alone_no_call_depends_on_the_cohort():
    together = called(LARGE, AWAY, align="alone")
    for row in (0, 25, 50):
        assert_allclose(LARGE.predict(AWAY.X[[row]], AWAY.genes).results[0], together.results[row])
    assert found(called(LARGE, AWAY)).mixes and not found(together).mixes


@pytest.mark.parametrize("rows", [slice(None), slice(0, 20), slice(7, 8)])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: 2**X,
        lambda X: X * np.log(2),
        lambda X: X * np.log10(2),
        lambda X: X + 3,
        lambda X: 2**X * 7,
        lambda X: 38 - X,
    ],
    ids=["unlogged", "ln", "log10", "shifted", "unlogged and scaled", "inverted"],
)
@pytest.mark.parametrize("align", ["auto", "scale"])
def test_a_changed_scale_is_converted(change, rows, align):
    result = LARGE.predict(change(NEW.X[rows]), NEW.genes, align=align)
    assert not found(result).mixes
    assert found(result).turned == (change(1.0) > change(2.0))
    assert_array_equal(result.winner, NEW.y[rows])
    assert result.called.mean() > 0.8


@pytest.mark.parametrize("align", ["none", "scale"])
def test_another_platform_is_withheld_if_the_user_forbids_aligning_it(align):
    assert set(called(PREDICTORS, AWAY, align=align).reason) == {OFF_SCALE}


def test_without_a_profile_a_changed_scale_gives_no_wrong_call():
    predictors, X, y, names = two_classes()
    for rows in (slice(0, 3), slice(27, 30), slice(None), slice(0, 1)):
        assert not wrong_calls(predictors.predict(2 ** (X[rows] + 0.1), names), y[rows])


def counts(data, depth):
    rng = np.random.default_rng(0)
    return rng.poisson(2**data.X * depth * rng.uniform(0.5, 2, (len(data.X), 1)))


def test_counts_are_read_at_any_depth_and_cut_to_few_genes():
    predictors = core.train(counts(OLD, 1), OLD.y, OLD.genes, 10)
    deeper = counts(NEW, 9)
    own = core.Treatment.of(deeper)
    for result in (
        predictors.predict(deeper, NEW.genes),
        predictors.predict(sp.csr_matrix(deeper), NEW.genes),
        predictors.predict(deeper[:, :350], NEW.genes[:350]),
        predictors.predict(deeper[:, :90], NEW.genes[:90]),
        predictors.predict(own.apply(deeper), NEW.genes, treated=own),
        PREDICTORS.predict(deeper, NEW.genes),
    ):
        assert result.called.mean() > 0.8 and not wrong_calls(result, NEW.y)


def test_lowess_straightens_a_bent_scale():
    bent, rows = 0.03 * (NEW.X - 8) ** 3 + NEW.X + 5, np.arange(4)
    straight = np.hstack(LARGE.predict(NEW.X[:4], NEW.genes).aligned(rows))
    columns = [NEW.genes.index(gene) for p in LARGE for gene in p.gene_names]
    by_line = (bent[:4, columns] - bent.mean()) / bent.std() * NEW.X.std() + NEW.X.mean()
    for align in ("sample", "alone"):
        aligned = np.hstack(LARGE.predict(bent[:4], NEW.genes, align=align).aligned(rows))
        assert np.std(aligned - straight) < 0.75 * np.std(by_line - straight)


def test_single_samples_from_another_platform_are_called():
    result = called(LARGE, AWAY, align="alone")
    assert np.mean(result.winner == AWAY.y) > 0.95 and result.called.mean() > 0.8


def test_unknown_offsets_move_the_say_to_large_differences():
    def widened(data):
        """Half of the markers part the classes as well as the rest, at four times the size."""
        X, middle = data.X.copy(), OLD.X.mean(axis=0)
        X[:, :45] = middle[:45] + (X[:, :45] - middle[:45]) * 4
        return replace(data, X=X)

    predictors, new = trained(widened(OLD), 30), widened(NEW)
    small = np.array([int(name[4:]) >= 45 for name in predictors[0].gene_names])

    def share(data):
        result = called(predictors, data, align="alone")
        said = [result.ballot(sample, 0).contributions[:, 0] for sample in range(60)]
        spread = np.std(said, axis=0)
        return spread[small].mean() / spread[~small].mean()

    assert share(new.on_platform(offsets=2)) < 0.7 * share(new)


def test_a_tilt_along_the_profile_is_not_taken_for_a_class():
    """Class A's markers are the brightest genes, and the new platform lifts bright genes."""
    lift = np.where(OLD.marks == "A", 5, 0)
    predictors, X = core.train(OLD.X + lift, OLD.y, OLD.genes, 10), NEW.X + lift
    bent = X + 0.12 * np.maximum(X.mean(axis=0) - 8, 0) ** 2
    assert np.mean(predictors.predict(bent, NEW.genes, align="alone").winner == NEW.y) > 0.9


def test_a_cohort_is_read_better_than_its_samples_alone():
    predictors = trained(study(0, **HARD), 10)
    errors = [
        [
            error(predictors, study(1, **HARD).on_platform(seed, offsets=1.5), align=align)
            for seed in range(5)
        ]
        for align in ("auto", "alone")
    ]
    assert np.mean(errors[0]) < 0.5 * np.mean(errors[1])


@pytest.mark.parametrize("sizes", [(20, 20, 20), (20, 2, 2), (0, 20, 5)])
def test_the_mix_of_a_cohort_is_found(sizes):
    new = AWAY.cohort(**dict(zip("ABC", sizes, strict=True)))
    result = called(PREDICTORS, new)
    assert_allclose(found(result).mixes[0], np.divide(sizes, sum(sizes)), atol=0.1)
    assert np.mean(result.winner == new.y) > 0.9 and result.called.mean() > 0.7


def test_a_mixed_cohort_overrules_levels_that_mislead():
    shifted = replace(AWAY, X=AWAY.X + 2.5 * (OLD.marks == "A"))
    assert error(LARGE, shifted, align="alone") > 0.2
    assert error(LARGE, shifted) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_genes_with_scales_of_their_own_are_aligned(seed):
    new = NEW.on_platform(seed, offsets=20, slopes=0.7)
    result = called(PREDICTORS, new)
    assert np.mean(result.winner == new.y) > 0.95 and result.called.mean() > 0.6
    assert not wrong_calls(called(PREDICTORS, new.cohort(A=20)), "A")


def test_genes_that_fail_on_the_new_platform_lose_their_say():
    X, dead = AWAY.X.copy(), [NEW.genes.index(g) for g in PREDICTORS[0].gene_names[:3]]
    X[:, dead] = X[np.random.default_rng(0).permutation(60)][:, dead]

    def say(align):
        result = PREDICTORS.predict(X, NEW.genes, align=align)
        said = np.std([result.ballot(s, 0).contributions[:, 0] for s in range(60)], axis=0)
        return said[:3].mean() / said[3:].mean()

    assert say("auto") < 0.5 * say("alone")


@pytest.mark.parametrize("per_class", [4, 15])
@pytest.mark.parametrize("align", ["auto", "cohort"])
def test_a_cohort_of_one_class_is_not_split(per_class, align):
    wrong = right = 0
    for seed in range(6):
        predictors = trained(study(seed, per_class=per_class))
        result = called(predictors, study(seed + 9).on_platform(seed).cohort(A=20), align=align)
        wrong, right = wrong + wrong_calls(result, "A"), right + np.sum(result.winner == "A")
    assert wrong <= 1 and right > 100


def test_centred_genes_are_called_only_in_a_clearly_mixed_cohort():
    def centred(X):
        return LARGE.predict((X - X.mean(axis=0)) / X.std(axis=0), NEW.genes)

    assert np.mean(centred(NEW.X).called & (centred(NEW.X).winner == NEW.y)) > 0.85
    weak = study(1, programs=2)
    assert not centred(weak.X[:20]).called.any()
    result = trained(study(0, programs=2)).predict(
        weak.X[:20] - weak.X[:20].mean(axis=0), NEW.genes
    )
    assert set(result.reason) == {"the cohort may hold a single class"}


def test_ratios_of_one_class_that_varies_along_the_markers_are_not_split():
    toward_b = OLD.X[OLD.y == "B"].mean(axis=0) - OLD.X[OLD.y == "A"].mean(axis=0)
    data = study(1, per_class=40)
    X = data.X[data.y == "A"] + np.random.default_rng(0).normal(0, 0.2, (40, 1)) * toward_b
    result = LARGE.predict(X - X.mean(axis=0), OLD.genes)
    assert set(result.reason) == {"the cohort may hold a single class"}


def test_ct_that_agree_by_chance_with_a_flat_training_are_asked_about():
    middle, levels = OLD.X.mean(axis=0), np.random.default_rng(0).normal(0, 0.3, 600)
    predictors = core.train(OLD.X - middle + 8 + levels, OLD.y, OLD.genes)
    ct = 28 - (NEW.X - middle) + 3 * levels
    assert set(predictors.predict(ct, OLD.genes).reason) == {"the values may be Ct values"}
    assert np.mean(predictors.predict(ct, OLD.genes, values="ct").winner == NEW.y) > 0.9


def test_genes_filled_with_zeros_count_as_absent():
    absent = np.random.default_rng(0).random(600) < 0.5
    filled = LARGE.predict(np.where(absent, 0, AWAY.X), NEW.genes)
    cut = LARGE.predict(AWAY.X[:, ~absent], np.array(NEW.genes)[~absent])
    assert_allclose(filled.results, cut.results)
    assert 30 < sum(match.only_zeros for match in filled.matches(0)) < 70


def test_ratios_that_oppose_the_profile_a_little_are_not_flipped():
    profile = OLD.X.mean(axis=0)
    offsets = np.random.default_rng(0).normal(size=600) - 0.17 * (profile - 8)
    result = LARGE.predict(NEW.X - profile + offsets, NEW.genes)
    assert not found(result).turned and np.mean(result.winner == NEW.y) > 0.9


def test_a_cohort_has_little_say_unless_it_shows_classes_of_its_own():
    def say(new):
        return called(LARGE, new).alignments[0].parts[0].cohorts[0].weight

    assert say(AWAY.cohort(A=20)) < 0.4 and say(AWAY) > 0.7


def test_offsets_that_drown_the_levels_leave_one_class_uncalled():
    old, new = (study(seed, programs=3) for seed in (0, 1))
    result = called(trained(old), new.on_platform(offsets=100, slopes=0).cohort(A=20))
    assert not result.called.any()
    assert np.mean(called(PREDICTORS, NEW.on_platform(offsets=100, slopes=0)).called) > 0.9
