"""Panels run as qPCR or counts, and predictors calibrated on them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core import Doubt

OPTIONS = {"classes": 3, "genes": 3000, "markers": {"high": 90}, "effect": 3, "per_class": 20}
OLD = core.simulate(seed=1, **OPTIONS)
PANEL = core.train(OLD.X, OLD.y, OLD.genes, 6)
GENES = PANEL.assay_genes


def assay(seed, offsets=1.0, **sizes):
    """Log2 amounts of the assay's genes, with a platform and amounts of RNA of their own."""
    new = core.simulate(seed=seed, **OPTIONS)
    new = new.cohort(**sizes) if sizes else new
    X = new.X[:, [new.genes.index(gene) for gene in GENES]]
    X = X + np.random.default_rng(0).normal(0, offsets, len(GENES))
    return replace(new, X=X + np.random.default_rng(seed).normal(0, 1, (len(X), 1)), genes=GENES)


def right(result, y):
    return np.mean(result.called & (result.winner == y))


def test_reference_genes_are_bright_stable_and_no_markers():
    X = OLD.X.copy()
    quiet = np.random.default_rng(0).normal(0, 0.1, (60, 7))
    X[:, 100:107] = quiet + np.array([12, 12, 12, 12, 12, 2, 12])
    X[OLD.y == "A", 106] += 0.3
    predictors = core.train(X, OLD.y, OLD.genes, 6)
    panel = list(dict.fromkeys(gene for p in predictors for gene in p.gene_names))
    assert predictors.assay_genes[: len(panel)] == panel
    assert set(predictors.assay_genes[len(panel) :]) == set(OLD.genes[100:105])
    assert core.PredictorSet.from_json(predictors.to_json()).assay_genes == predictors.assay_genes


def test_the_amount_of_rna_changes_no_call():
    new = assay(2)
    shifted = 32 - new.X + np.random.default_rng(5).normal(0, 1, (60, 1))
    one, two = (PANEL.predict(ct, GENES, values="ct") for ct in (32 - new.X, shifted))
    assert right(one, new.y) > 0.85
    assert_allclose(one.probabilities, two.probabilities, atol=0.02)


def test_training_on_ct_gives_minus_delta_ct():
    new = assay(2)
    ct, options = 32 - new.X, {"values": "ct", "reference_genes": GENES[-2:]}
    study = core.Study.of(ct, new.y, GENES, **options)
    difference = study.data.values(slice(None), slice(None)) + ct - ct[:, -2:].mean(1)[:, None]
    assert np.ptp(difference) < 1e-9
    predictors = core.PredictorSet.from_json(core.train(ct, new.y, GENES, **options).to_json())
    assert predictors.assay_genes[-2:] == GENES[-2:] and len(predictors.assay_genes) <= len(GENES)
    later = assay(3)
    alone = [predictors.predict(35 - later.X[[row]], GENES) for row in range(0, 60, 4)]
    assert np.mean([right(r, y) for r, y in zip(alone, later.y[::4], strict=True)]) > 0.85
    with pytest.raises(ValueError, match="lack the reference gene ACTB"):
        predictors.predict(ct, GENES, reference_genes=["ACTB"])


def test_delta_ct_is_turned():
    new = assay(2)
    delta = new.X[:, -5:].mean(axis=1, keepdims=True) - new.X[:, :-5]
    assert right(PANEL.predict(delta, GENES[:-5], values="delta_ct"), new.y) > 0.85


@pytest.mark.parametrize("undetected", [40, 45, 0])
def test_an_undetected_gene_is_low_and_not_missing(undetected):
    ct = 32 - assay(2).X
    ct[:20, 0] = undetected
    result = PANEL.predict(ct, GENES, values="ct")
    ballot = result.ballot(0, 0)
    assert result.cast[0, 0] == 6 and ballot.values[0] < result.ballot(40, 0).values[0]


@pytest.mark.parametrize("fail", [lambda x: 40, lambda x: np.nan, lambda x: x + 10])
def test_only_a_sample_whose_reference_genes_failed_is_withheld(fail):
    ct = 30 - assay(2).X
    others = PANEL.predict(ct[1:], GENES, values="ct")
    ct[0, -5:] = fail(ct[0, -5:])
    result = PANEL.predict(ct, GENES, values="ct")
    assert result.reason[0] == "its reference genes failed"
    assert_array_equal(result.winner[1:], others.winner)
    ct[1, -1] = 40  # one well of five
    assert PANEL.predict(ct, GENES, values="ct").doubt[1] != Doubt.NO_REFERENCE


def test_undeclared_ct_is_turned_or_withheld():
    new = assay(2)
    assert right(PANEL.predict(32 - new.X, GENES), new.y) > 0.85
    no_profile = new.X - new.X.mean(axis=0)
    assert (PANEL.predict(28 - no_profile, GENES).doubt == Doubt.MAY_BE_CT).all()
    assert right(PANEL.predict(28 + no_profile, GENES, values="none"), new.y) > 0.85


def test_predictors_of_raw_ct_are_not_turned_against_themselves():
    old, new = assay(2), assay(3)
    predictors = core.train(32 - old.X, old.y, GENES, 5, values="none")
    for values in ("auto", "ct"):
        result = predictors.predict(32 - new.X, GENES, values=values)
        assert np.mean(result.winner == new.y) > 0.85


def test_control_probes_take_no_part():
    new = assay(2)
    counts = np.rint(2**new.X)
    controls = np.where(new.y == "A", 1e6, 10)[:, None] * np.ones(2)
    whole, names = np.hstack([controls, counts]), ["POS_A(128)", "NEG_B(0)", *GENES]
    assert_allclose(PANEL.predict(whole, names).results, PANEL.predict(counts, GENES).results)
    assert right(PANEL.predict(counts, GENES), new.y) > 0.85
    assert not set(names[:2]) & set(core.train(whole, new.y, names).assay_genes)


@pytest.mark.parametrize("labelled", [False, True])
def test_calibrated_predictors_call_single_samples(labelled):
    batch, later = assay(2, 4, A=12, B=6, C=6), assay(3, 4, A=8, B=8, C=8)
    made = PANEL.calibrated(32 - batch.X, GENES, values="ct", y=batch.y if labelled else None)
    made = core.PredictorSet.from_json(made.to_json())

    def alone(predictors):
        results = (predictors.predict(32 - row[None], GENES, values="ct") for row in later.X)
        return np.mean([right(r, y) for r, y in zip(results, later.y, strict=True)])

    assert alone(made) > 0.85 and alone(PANEL) < 0.6
    assert made.assay_genes == GENES and made[0].training.calibration.labelled == 24 * labelled


def test_known_classes_calibrate_a_batch_that_misleads():
    batch, later = assay(2, A=16), assay(3)
    away = 3.0 * np.isin(GENES, PANEL[1].gene_names) - 3.0 * np.isin(GENES, PANEL[0].gene_names)
    made = PANEL.calibrated(32 - batch.X - away, GENES, batch.y, values="ct")
    assert right(made.predict(32 - later.X - away, GENES), later.y) > 0.8


def test_what_cannot_calibrate_is_named():
    ct = 32 - assay(2).X
    with pytest.raises(ValueError, match="needs 8 different samples"):
        PANEL.calibrated(ct[:5], GENES, values="ct")
    with pytest.raises(ValueError, match="needs 8 different samples"):
        PANEL.calibrated(ct[[0] * 10], GENES, values="ct")
    with pytest.raises(ValueError, match="No gene of A varies"):
        constant = np.where(np.isin(GENES, PANEL[0].gene_names), 25, ct)
        PANEL.calibrated(constant, GENES, values="ct", reference_genes=[])
    with pytest.raises(ValueError, match="None of the batch's classes"):
        PANEL.calibrated(ct, GENES, ["x"] * 60, values="ct")


def test_a_class_of_few_markers_is_not_withheld_as_unlike():
    options = {"markers": {"high": 60}, "effect": 1.6}
    old, new = core.simulate(per_class=15, **options), core.simulate(seed=1, **options)
    assert right(core.train(old.X, old.y, old.genes).predict(new.X, new.genes), new.y) > 0.9


def test_validation_normalises_ct_and_leaves_failed_samples_out():
    new = assay(2)
    ct, found = 32 - new.X, []
    ct[0, -5:] = 40
    for rna in (0, np.random.default_rng(1).uniform(-1, 1, (60, 1))):
        study = core.Study.of(ct + rna, new.y, GENES, values="ct", reference_genes=GENES[-5:])
        found.append(core.panel_sizes(study).nested_by_size[3])
    assert 0 not in study.classes.rows and found[0].error < 0.1
    assert_allclose(found[0].probabilities, found[1].probabilities, atol=0.01)


def test_ct_is_withheld_where_the_training_may_have_been_raw_ct():
    old, new = assay(2), assay(3)
    predictors = core.train(28 - old.X + old.X.mean(axis=0), old.y, GENES, 5, values="none")
    result = predictors.predict(28 - new.X + old.X.mean(axis=0), GENES, values="ct")
    assert not (result.called & (result.winner != new.y)).any()
