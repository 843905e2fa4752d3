"""Calls from a signature alone, and broader classes."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.predictors.signatures import of_template

from .studies import NEW, OLD, called, error, wrong_calls

TEMPLATE = {
    label: {gene: 1.0 for gene, of in zip(OLD.genes, OLD.marks, strict=True) if of == label}
    for label in "ABC"
}
LISTS = core.PredictorSet(of_template(TEMPLATE, "lists"))


def test_a_mixed_cohort_of_another_platform_is_called():
    elsewhere = NEW.on_platform(1)
    result = called(LISTS, elsewhere)
    assert error(LISTS, elsewhere) < 0.1 and result.called.mean() > 0.6
    assert wrong_calls(result, NEW.y) <= 1
    assert_allclose(result.probabilities.sum(axis=1), 1)


def test_one_class_is_not_split_into_all():
    assert wrong_calls(called(LISTS, only := NEW.cohort(B=20)), only.y) <= 1


def test_a_sample_alone_goes_by_its_own_values_in_any_unit():
    plain, other = (called(LISTS, replace(NEW, X=X), align="alone") for X in (NEW.X, NEW.X / 2 + 3))
    assert np.mean(plain.winner == NEW.y) > 0.6
    assert_allclose(plain.probabilities, other.probabilities, atol=1e-6)


def test_saved_and_sparse_give_the_same_calls(tmp_path):
    LISTS.save(tmp_path / "lists.json")
    again = core.load(tmp_path / "lists.json").predict(sp.csr_array(NEW.X), NEW.genes)
    assert_allclose(again.probabilities, called(LISTS, NEW).probabilities, atol=1e-6)


def test_no_training_curves_are_invented_and_there_is_no_vote():
    assert not any(len(gene.curves.centres) for predictor in LISTS for gene in predictor.genes)
    with pytest.raises(ValueError, match="no training curves"):
        called(LISTS, NEW, election="votes")


def test_a_calibrated_signature_calls_single_samples_of_its_platform():
    offsets = np.random.default_rng(0).normal(0, 8, len(NEW.genes))
    later, batch = (replace(data, X=data.X + offsets) for data in (NEW, OLD))
    calibrated = LISTS.calibrated(batch.X, batch.genes)
    assert error(calibrated, later, align="alone") < min(0.1, error(LISTS, later, align="alone"))


def test_a_class_that_kept_few_of_its_markers_takes_no_samples():
    rare = dict.fromkeys([next(iter(TEMPLATE["A"])), "KIT", "CPA3", "TPSB2"], 1.0)
    result = called(core.PredictorSet(of_template(TEMPLATE | {"mast": rare})), NEW)
    assert [p.label for p in result.unread] == ["mast"]
    assert_array_equal(result.winner, called(LISTS, NEW).winner)


@pytest.mark.parametrize("parents", [None, np.where(OLD.y == "C", "C", "A or B")])
def test_a_sample_between_two_classes_gets_their_parent_or_both(parents):
    means = [OLD.X[OLD.y == label].mean(axis=0) for label in "AB"]
    predictors = core.train(OLD.X, OLD.y, OLD.genes, 20, parents=parents)
    X = np.vstack([NEW.X, np.linspace(0.4, 0.6, 41)[:, None] * (means[0] - means[1]) + means[1]])
    result = predictors.predict(X, NEW.genes)
    between = np.argmin(np.where(result.unfit, 1, result.confidence))
    assert not result.called[between] and result.candidates()[between].tolist() == [1, 1, 0]
    assert result.broader.label[between] == ("" if parents is None else "A or B")
    if parents is not None:
        assert_allclose(
            result.broader.probability[between], result.probabilities[between, :2].sum()
        )
        assert result.explain(between).rival == "C"
        assert not any(result.broader.label[result.called])


def test_training_takes_markers_with_a_sign():
    trainer = core.Trainer.of(core.score(core.Study.of(OLD.X, OLD.y, OLD.genes), core.Width()))
    predictors, missing = trainer.signature({"A": ["gene0+", "gene1-"]})
    assert not missing and set(predictors.predictors[0].gene_names) == {"gene0", "gene1"}


def test_data_with_hardly_any_of_the_markers_are_refused():
    kept = [column for column, mark in enumerate(NEW.marks) if mark not in TEMPLATE]
    kept += [NEW.genes.index(next(iter(genes))) for genes in TEMPLATE.values()]
    with pytest.raises(core.NoGenesInCommon, match="only 3 of the signature's 90 genes"):
        LISTS.predict(NEW.X[:, kept], [NEW.genes[column] for column in kept])
