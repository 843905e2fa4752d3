"""Votes, and matching new data with the training's."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core

from . import reference
from .studies import NEW, OLD, PREDICTORS, TOO_FEW, study, two_classes


def test_votes_shares_and_winners_follow_the_definition():
    new = NEW.X.copy()
    new[::3, ::4] = np.nan
    result = PREDICTORS.predict(new, NEW.genes, election="votes", align="none")
    shares, height_shares = [], []
    for code, predictor in enumerate(PREDICTORS):
        columns = [OLD.genes.index(name) for name in predictor.gene_names]
        heights = np.array(
            [
                reference.heights(
                    OLD.X[:, c], OLD.y, reference.width(OLD.X[:, c], OLD.y), new[:, c]
                )
                for c in columns
            ]
        )
        known = np.isfinite(new[:, columns]).T
        assert_array_equal(result.cast[:, code], known.sum(axis=0))
        assert_array_equal(
            result.own[:, code], ((heights.argmax(axis=1) == code) & known).sum(axis=0)
        )
        assert_allclose(result.ballot(0, code).heights, heights[:, :, 0])
        shares.append(result.own[:, code] / known.sum(axis=0))
        height_shares.append(np.nanmean(heights[:, code] / heights.sum(axis=1), axis=0))
    order = np.argsort(np.array(shares) + 1e-6 * np.array(height_shares), axis=0)
    assert_array_equal(result.winner, np.array(list("ABC"))[order[-1]])
    assert_array_equal(result.runner_up, np.array(list("ABC"))[order[-2]])


def test_a_tie_is_marked_and_decided_by_heights_in_any_order():
    weak = study(0, effect=1)
    predictors = core.train(weak.X, weak.y, weak.genes, 2, election="votes")
    new = study(1, effect=1).X
    result = predictors.predict(new, weak.genes)
    turned = core.PredictorSet(reversed(list(predictors))).predict(new[:, ::-1], weak.genes[::-1])
    assert result.tie.any()
    assert not result.called[result.tie].any()
    assert_array_equal(result.winner, turned.winner)
    assert_array_equal(result.reason, turned.reason)


def test_equal_curves_vote_for_no_class_but_count():
    y = np.repeat(list("ABC"), [5, 8, 5])
    X = np.column_stack([(y == "C") * np.linspace(3, 4, 18), (y == "A") * 3.0, (y == "B") * 3.0])
    predictors = core.train(sp.csr_matrix(X), y, list("cab"), 1, values="none")
    ballot = predictors.predict(sp.csr_matrix([[0.0, 3, 0]]), list("cab")).ballot(0, 2)
    assert ballot.votes.tolist() == [-1]
    assert predictors.predict([[0, 3, 0]], list("cab")).cast.tolist() == [[1, 1, 1]]


def test_far_values_vote_for_the_nearest_class_but_are_not_called():
    predictors, _, _, names = two_classes(200)
    for value, winner in ((50, "B"), (-1e4, "A")):
        result = predictors.predict(np.full((1, 200), value), names, align="none")
        assert (result.winner[0], result.shares.max()) == (winner, 1)
        for align in ("none", "auto"):
            result = predictors.predict(np.full((1, 200), value), names, align=align)
            assert result.reason[0] == "the sample seems to have failed"
            assert_allclose(result.probabilities, 0.5)


def test_a_sample_halfway_is_between_two_classes():
    predictors, _, _, names = two_classes()
    assert predictors.predict([[0, 5] * 5], names, values="none").reason[0] in (
        "between A and B",
        "between B and A",
    )


def test_large_studies_are_merged_without_changing_calls():
    old = study(0, per_class=700, genes=120, markers={"high": 30}, effect=1)
    predictors = core.train(old.X, old.y, old.genes, 10)
    gene = predictors[0].genes[0]
    column, at = (
        old.X[:, old.genes.index(gene.name)],
        np.linspace(-2, 2, 9) + np.median(gene.values),
    )
    assert len(gene.curves.centres) < 400 and len(gene.values) <= 500
    assert_allclose(
        gene.curves.heights(at),
        reference.heights(column, old.y, gene.curves.width, at).T,
        atol=0.005,
    )
    new = study(1, per_class=700, genes=120, markers={"high": 30}, effect=1)
    result = predictors.predict(np.vstack([old.X, new.X]), old.genes)
    assert result.is_training[:2100].all() and result.is_training[2100:].mean() < 0.002


def test_training_samples_are_recognised_even_rounded_and_cut():
    X = np.vstack([OLD.X[:5].round(3), NEW.X[:5]])
    panel = [OLD.genes.index(name) for p in PREDICTORS for name in p.gene_names]
    for columns in (np.arange(600), panel):
        result = PREDICTORS.predict(X[:, columns], np.array(OLD.genes)[columns])
        assert result.is_training.tolist() == [True] * 5 + [False] * 5


def test_sets_from_different_studies_vote_with_their_own_curves():
    other = core.train(OLD.X * 0.98, np.char.add(OLD.y, "2"), OLD.genes, 5)
    merged = PREDICTORS + other + PREDICTORS
    assert len({p.name for p in merged}) == 9
    result = merged.predict(NEW.X, NEW.genes)
    assert_array_equal(result.own[:, 3:6], other.predict(NEW.X, NEW.genes).own)
    assert (result.winner != result.runner_up).all()


def test_a_predictor_does_not_win_by_its_gaps():
    X, gone = NEW.X.copy(), PREDICTORS[0].gene_names
    X[:, [NEW.genes.index(name) for name in gone[1:]]] = np.nan
    X[:, NEW.genes.index(gone[0])] = OLD.X[:20, NEW.genes.index(gone[0])].mean() + 1
    result = PREDICTORS.predict(X[20:], NEW.genes, election="votes")
    assert result.shares[:, 0].min() == 1 and "A" not in result.winner


def test_a_class_without_its_genes_stops_all_calls():
    gone = PREDICTORS[0].gene_names
    kept = [i for i, name in enumerate(NEW.genes) if name not in gone]
    result = PREDICTORS.predict(NEW.X[:, kept], np.array(NEW.genes)[kept])
    assert set(result.reason) == {TOO_FEW}
    assert result.untestable() == ["A"]
    assert "A" not in result.winner


def test_a_sample_without_values_has_no_winner():
    X = NEW.X.copy()
    X[0] = np.nan
    result = PREDICTORS.predict(X, NEW.genes)
    assert (result.winner[0], result.reason[0]) == (None, TOO_FEW)
    assert result.called[1:].mean() > 0.85


def test_data_frames_and_masks_are_not_misread():
    frame = pd.DataFrame(NEW.X, columns=NEW.genes)
    with pytest.raises(ValueError, match="order of the columns"):
        PREDICTORS.predict(frame[NEW.genes[::-1]], NEW.genes)
    gaps = np.arange(600) % 3 == 0
    expected = PREDICTORS.predict(np.where(gaps, np.nan, NEW.X), NEW.genes).cast
    for given in (
        np.ma.array(NEW.X, mask=np.tile(gaps, (60, 1))),
        frame.astype("Float64").mask(np.tile(gaps, (60, 1))),
    ):
        assert_array_equal(PREDICTORS.predict(given, NEW.genes).cast, expected)


def test_annotations_must_be_one_a_gene():
    with pytest.raises(ValueError, match="599 annotations for 600 genes"):
        PREDICTORS.predict(NEW.X, NEW.genes, annotations=[{"Symbol": g} for g in NEW.genes[1:]])


def test_a_result_outlasts_changes_to_the_matrix():
    X = NEW.X.copy()
    result = PREDICTORS.predict(X, NEW.genes)
    X[:] = X[::-1]
    assert_array_equal(result.own, PREDICTORS.predict(NEW.X, NEW.genes).own)


def test_numbered_classes_are_in_numeric_order():
    assert core.train(OLD.X, np.repeat([10, 2, 7], 20), OLD.genes).predict(
        NEW.X, NEW.genes
    ).classes == [2, 7, 10]


def test_two_genes_are_enough_to_recognise_training_samples():
    predictors, X, _, names = two_classes(2)
    assert (
        predictors.predict(np.vstack([X, X + 0.01]), names).is_training.tolist()
        == [True] * 30 + [False] * 30
    )


def test_genes_in_rows_are_said():
    with pytest.raises(ValueError, match="transpose"):
        PREDICTORS.predict(NEW.X.T, NEW.genes)


@pytest.mark.parametrize("option", ["election", "align", "strictness"])
def test_unknown_options_are_refused(option):
    with pytest.raises(ValueError, match="'best'"):
        PREDICTORS.predict(NEW.X, NEW.genes, **{option: "best"})


@pytest.mark.parametrize("width", ["scott", 0.1])
@pytest.mark.parametrize(("per_class", "copies"), [(8, 1), (200, 1), (200, 11)])
def test_the_counted_votes_are_those_that_are_shown(per_class, copies, width):
    old, new = (
        core.simulate(seed=seed, per_class=size, classes=3, genes=24, markers={"high": 12})
        for seed, size in ((0, per_class), (1, 100))
    )
    X, wild = np.tile(new.X, (copies, 1)), np.random.default_rng(0).random((300 * copies, 24))
    old.X[:, ::2] *= old.X[:, ::2] > 9  # piles of zeros, with gaps beside them
    X[:, ::2] *= X[:, ::2] > 9
    X = np.select([wild < 0.03, wild < 0.1], [np.nan, 300 * wild - 12], X)
    predictors = core.train(old.X, old.y, old.genes, 12, values="none", width=width)
    result = predictors.predict(X, old.genes, align="none")
    for index, predictor in enumerate(predictors):
        shown = [np.sum(result.ballot(row, index).votes == predictor.code) for row in range(300)]
        assert result.own[:300, index].tolist() == shown
