"""Widths and area scores, against direct quadrature."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.scoring.areas import PATTERNS

from . import reference

WIDTHS = ("scott", "silverman", 0.7)


def mixed_genes(y, seed, each=3):
    """Normal, heavy-tailed, mostly zero, unequally spread and whole-numbered genes."""
    rng = np.random.default_rng(seed)
    shape, n_classes = (len(y), each), y.max() + 1
    shift = rng.normal(size=(n_classes, each))[y] * rng.uniform(0, 3, each)
    return np.hstack(
        [
            rng.normal(size=shape) + shift,
            np.exp(rng.normal(size=shape) + shift),
            rng.poisson(np.exp(shift / 2 - 1)),
            rng.normal(size=shape) * rng.uniform(size=(n_classes, each))[y] ** 3 + shift,
            np.round(rng.normal(size=shape) + shift),
        ]
    )


@given(
    st.lists(st.integers(3, 40), min_size=2, max_size=5),
    st.integers(0, 999),
    st.sampled_from(WIDTHS),
    st.sampled_from([0, 0.1]),
)
def test_scores_match_quadrature(sizes, seed, width, gaps):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = mixed_genes(y, seed)
    X[rng.random(X.shape) < gaps] = np.nan
    expected = reference.score_table(X, y, width)
    for form in (np.asarray, sp.csr_matrix, sp.csc_array):
        assert_allclose(core.area_scores(form(X), y, width), expected, atol=0.003)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_many_samples_match_quadrature(form):
    y = np.arange(12_000) % 2
    X = mixed_genes(y, 1, each=1)[:, 1:3]
    assert_allclose(core.area_scores(form(X), y), reference.score_table(X, y), atol=0.003)


@pytest.mark.parametrize("rule", WIDTHS)
def test_widths_follow_their_definitions(rule):
    y = np.repeat([0, 1, 2], [7, 20, 11])
    X = mixed_genes(y, 4)
    X[3, ::2] = np.nan
    predictors = core.train(X, y, list("abcdefghijklmno"), 15, width=rule, scale=1.5, values="none")
    for gene in (gene for predictor in predictors for gene in predictor.genes):
        expected = reference.width(X[:, ord(gene.name) - ord("a")], y, rule, 1.5)
        assert gene.curves.width == pytest.approx(expected, rel=1e-9)


def test_constant_classes_and_constant_genes():
    X = np.array([[5, 0], [5, 0], [5, 0], [0, 0], [0, 0], [0, 0]])
    assert_allclose(core.area_scores(X, list("AAABBB")), [[1, 1], [0, 0]], atol=0.001)


def test_units_and_types_do_not_matter():
    y = np.arange(30) % 3
    X = np.round(10 * mixed_genes(y, 2))
    expected = core.area_scores(X, y)
    for same in (X.astype(int), X * 1e-9, X + 1e9, np.asfortranarray(X), sp.coo_matrix(X)):
        assert_allclose(core.area_scores(same, y), expected, atol=0.002)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_a_gene_scores_the_same_in_every_column(form):
    y = np.arange(400) % 4
    X = np.tile(mixed_genes(y, 3, each=1), 1_700)
    scores = core.area_scores(form(X), y).reshape(-1, 5, 4)
    assert_allclose(
        scores, np.broadcast_to(reference.score_table(X[:, :5], y), scores.shape), atol=0.003
    )


def test_outliers_infinities_and_gaps():
    y = np.repeat([0, 1], 10)
    X = np.random.default_rng(0).normal(size=(20, 4)) + 3 * y[:, None]
    X[0, 0], X[0, 1], X[:5, 2], X[:6, 3] = 1e6, np.inf, np.nan, np.nan
    before = X.copy()
    scores = core.area_scores(X, y)
    assert_allclose(scores, reference.score_table(X, y), atol=0.003)
    assert np.isnan(scores[:, 0]).tolist() == [False, False, False, True]
    assert_array_equal(X, before)


def test_small_classes_and_unlabelled_samples_are_left_out():
    X = np.random.default_rng(0).normal(size=(13, 6))
    y = [*"AAAAA", "B", *"CCCCC", None, ""]
    kept = np.r_[0:5, 6:11]
    for form in (np.asarray, sp.csr_matrix):
        scores = core.area_scores(form(X), y)
        assert np.isnan(scores[:, 1]).all()
        assert_allclose(
            scores[:, [0, 2]], reference.score_table(X[kept], np.array(y)[kept]), atol=0.003
        )
    classes = core.Study.of(X, y).classes
    assert (classes.too_small, classes.unlabelled) == (("B",), 2)


@pytest.mark.parametrize(
    ("X", "y", "options", "cause"),
    [
        (np.ones((6, 2)), list("AAAAAA"), {}, "two classes"),
        (np.ones((6, 2)), np.linspace(0, 1, 6), {}, "measurements"),
        (np.ones((6, 2)), list("AB"), {}, "samples in rows"),
        (np.ones((6, 0)), list("AAABBB"), {}, "no genes"),
        (np.ones((0, 2)), [], {}, "no samples"),
        (np.full((6, 2), "x"), list("AAABBB"), {}, "numbers"),
        (np.ones((6, 2)), list("AAABBB"), {"width": 0}, "positive"),
        (np.ones((6, 2)), list("AAABBB"), {"width": "wide"}, "scott"),
        (np.ones((603, 2)), np.arange(603) // 3, {}, "limit is 200"),
    ],
)
def test_bad_input_names_its_cause(X, y, options, cause):
    with pytest.raises(ValueError, match=cause):
        core.area_scores(X, y, **options)


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_are_found_and_named(pattern, classes):
    data = core.simulate(classes=classes, genes=300, markers={pattern: 1}, effect=6)
    scores = core.score(core.Study.of(data.X, data.y), core.Width(), describe=True)
    assert scores.plain[:, 0].argmax() == 0
    assert PATTERNS[scores.pattern[0, 0]] == pattern


def test_the_rival_overlaps_most_or_is_nearest():
    y = np.repeat([0, 1, 2], 10)
    X = np.random.default_rng(0).normal(size=(30, 2)) + np.array([[0, 0], [6, 90], [1, 40]])[y]
    scores = core.score(core.Study.of(X, y, values="none"), core.Width(), describe=True)
    assert scores.rival[:, 0].tolist() == [2, 2]


def test_clean_markers_go_by_distance_and_two_classes_get_two_lists():
    y = np.repeat([0, 1], 10)
    X = np.random.default_rng(0).normal(size=(20, 5)) + np.outer(1 - y, [12, 30, -25, 18, -14])
    for columns in (np.arange(5), np.arange(5)[::-1]):
        predictors = core.train(
            X[:, columns], y, np.array(list("abcde"))[columns], 3, diverse=False, values="none"
        )
        assert [p.gene_names for p in predictors] == [["b", "d", "a"], ["c", "e"]]


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("none", lambda X: X),
        ("none", lambda X: X - 8),
        ("none", lambda X: X + 1e9),
        ("none", lambda X: np.round(X)),
        ("counts", lambda X: np.random.default_rng(0).poisson(2**X)),
        ("counts", lambda X: sp.csr_matrix(np.random.default_rng(0).poisson(2 ** (X - 12)))),
        ("intensities", lambda X: 2**X),
        ("intensities", lambda X: np.round(2**X - 60)),
        ("amounts", lambda X: 2 ** (X - 5)),
    ],
)
def test_raw_values_are_recognised(kind, make):
    assert core.recognise(make(core.simulate(genes=500).X)) == kind


def test_depth_is_not_taken_for_class():
    data = core.simulate(genes=500, markers={"high": 4}, effect=3, noise=0.25)
    depth = np.where(data.y == "A", 4, 1)[:, None]
    counts = np.random.default_rng(0).poisson(2**data.X * depth)
    for form in (np.asarray, sp.csr_matrix):
        predictors = core.train(form(counts), data.y, data.genes, 2)
        assert [sorted(p.gene_names) for p in predictors] == [
            ["gene0", "gene2"],
            ["gene1", "gene3"],
        ]
