"""What training finds in a study, and what it does right without being told."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orangecontrib.gaussian_kernels import core

from .studies import NEW, OLD, PREDICTORS, called, error, study, trained

NAMES = [f"tube{row}" for row in range(60)]


def said(X=OLD.X, y=OLD.y, **samples):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        core.train(X, y, OLD.genes, 5, samples={"Name": NAMES, **samples})
    return [str(one.message) for one in caught if one.category is core.StudyWarning]


def test_a_clean_study_gives_no_finding():
    assert not said(Batch=np.resize(["March", "June"], 60), Tissue=OLD.y)
    assert not said(study(0, effect=0.4).X)


def test_swapped_tubes_are_named_and_never_relabelled():
    y = OLD.y.copy()
    y[[3, 25]] = y[[25, 3]]
    (text,) = said(y=y)
    assert text.endswith(": tube3 (B, looks like A), tube25 (A, looks like B).")
    assert core.train(OLD.X, y, OLD.genes)[0].training.sizes == (20, 20, 20)


def test_a_swap_is_found_outside_the_sampled_rows():
    large = study(0, per_class=300)
    y, unsampled = (
        large.y.copy(),
        np.setdiff1d(np.arange(300), core.Study.of(large.X, large.y).sampled.rows),
    )
    y[unsampled[:12]] = "B"
    trainer = core.Trainer.of(core.score(core.Study.of(large.X, y, large.genes), core.Width()))
    assert len(np.intersect1d(trainer.findings[0].rows, unsampled[:12])) >= 8


@pytest.mark.parametrize(
    ("title", "cells", "text"),
    [
        ("Plate", np.repeat(["1", "2", "3", "4", "5", "6"], 10), "'Plate' alone tells the classes"),
        ("siteID", np.repeat(["x", "y"], [22, 38]), "'siteID' nearly tells A apart"),
        ("When", [f"2020-01-0{1 + n // 20} 10:{n:02}" for n in range(60)], "'When' alone tells"),
    ],
)
def test_a_batch_that_follows_the_class_is_named(title, cells, text):
    assert said(**{title: cells})[0].startswith(text)


def test_duplicates_and_failed_samples_are_named():
    X = OLD.X.copy()
    X[5], X[45], X[30] = X[1], X[21], np.random.default_rng(0).permutation(X[30])
    failed, duplicates, *_ = said(X)
    assert failed.endswith(": tube30 (B).")
    assert "tube5 (as tube1), tube21 (its copy has another class), tube45" in duplicates


def counts(depth, seed=0):
    rng = np.random.default_rng(seed)
    level = np.random.default_rng(0).lognormal(4, 2.5, 600)
    return rng.poisson(rng.gamma(20, np.outer(depth * rng.lognormal(0, 0.1, 60), level) / 20))


def test_a_depth_that_follows_the_class_is_named_and_calls_nothing():
    depth = np.where(OLD.y == "A", 2.5, 1)
    assert "A was sequenced 2." in said(counts(depth))[0] and not said(counts(np.ones(60)))
    old, new = (
        counts(depth, s) * np.random.default_rng(s).uniform(0.97, 1.03, (60, 600)) for s in (0, 1)
    )
    assert core.recognise(old) == "counts"
    assert core.recognise(old / old.sum(axis=1, keepdims=True) * 1e6) == "amounts"
    assert core.train(old, OLD.y, OLD.genes).predict(new, OLD.genes).called.mean() < 0.3


def test_labels_as_people_type_them():
    y = OLD.y.astype(object)
    y[:4] = "a", "A ", "NA", "n/a"
    assert core.train(OLD.X, y, OLD.genes)[0].training.sizes == (18, 20, 20)
    assert "'A ', 'a'" in said(y=y)[0]
    assert len(core.train(OLD.X, np.repeat(["AA", "Aa", "aa"], 20), OLD.genes)) == 3


def test_a_small_class_errs_about_as_often_as_a_large_one():
    errors, options = [], {"classes": 2, "per_class": 60, "effect": 0.9}
    for seed in range(12):
        new = study(seed + 50, **options)
        wrong = called(trained(study(seed, **options).cohort(A=5, B=60)), new).winner != new.y
        errors.append([wrong[:60].mean(), wrong[60:].mean()])
    assert np.ptp(np.mean(errors, axis=0)) < 0.1


def test_a_patient_in_two_studies_stays_together_but_a_running_number_does_not():
    X, y, studies = np.vstack([OLD.X, NEW.X]), np.r_[OLD.y, NEW.y], np.repeat(["1", "2"], 60)
    same = core.Study.of(X, y, studies=studies, groups=NAMES * 2)
    assert len(np.unique(same.groups.codes)) == 60
    assert not core.panel_sizes(
        core.Study.of(X[:, :20], y, OLD.genes[:20], studies=studies, groups=NAMES * 2)
    ).folds.studies
    assert core.Study.of(X, y, studies=studies, groups=NAMES + NAMES[::-1]).groups is None


def test_pairs_are_found_in_any_annotation():
    pairs = [f"03-{200 + row % 30}{'AB'[row // 30]}" for row in range(60)]
    notes = core.scoring.study.Notes(samples={"Name": NAMES, "Title": pairs})
    assert core.Study.of(OLD.X, OLD.y, notes=notes).groups.by == ("Title",)
    assert len(np.unique(core.Study.of(OLD.X, OLD.y, groups=pairs).groups.codes)) == 30


def test_a_panel_starts_with_its_best_gene_and_can_spare_one():
    clear = study(0, effect=8, genes=100)
    made = core.Study.of(clear.X, clear.y, clear.genes)
    found = core.panel_sizes(made)
    assert found.choices(found.chosen)[0].genes_per_class == 3
    scores = core.area_scores(OLD.X, OLD.y)
    assert [p.gene_names[0] for p in PREDICTORS] == [OLD.genes[g] for g in scores.argmax(axis=0)]


@pytest.mark.parametrize("seed", range(25))
def test_any_small_paired_study_gives_a_size_or_a_cause(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(8, 20)
    y, X = rng.choice(list("ABC"[: rng.integers(2, 4)]), n), rng.normal(8, 1, (n, 6))
    names = {
        "studies": rng.choice(list("xyz"[: rng.integers(1, 4)]), n),
        "groups": rng.integers(0, n // 2 + seed % 8, n),
    }
    try:
        found = core.panel_sizes(
            core.Study.of(X + 3 * (y == "A")[:, None], y, list("abcdef"), **names)
        )
    except ValueError as refusal:
        assert any(word in str(refusal).lower() for word in ("group", "class", "stud")), refusal
    else:
        assert 0 <= found.nested.error <= 1


def test_an_alias_of_two_genes_is_not_guessed():
    genes = ["ACTA2", "SMN1", "TP53", "EGFR", "KRT5", "ERBB2"]
    made = core.Study.of(OLD.X[:, :6], OLD.y, genes)
    published, missing = core.Trainer.of(core.score(made, core.Width())).signature(
        {"A": ["SMA", "HER2"]}
    )
    assert (published[0].gene_names, missing) == (["ERBB2"], ["SMA"])
    assert made.genes.find(["SMA"])[0].ambiguous == ("ACTA2", "SMN1")


WEAK = {"effect": 0.9}
SMALL = trained(study(0, per_class=6, **WEAK), 30)


def test_an_update_equals_training_on_all_samples_with_the_same_genes():
    found = core.update(core.PredictorSet.from_json(PREDICTORS.to_json()), NEW.X, NEW.y, NEW.genes)
    both = core.Study.of(np.vstack([OLD.X, NEW.X]), np.r_[OLD.y, NEW.y], OLD.genes)
    trainer = core.Trainer.of(core.score(both, core.Width()))
    for old, new in zip(PREDICTORS, found.predictors, strict=True):
        assert new.gene_names == old.gene_names and new.training.sizes == (40, 40, 40)
        for ours, theirs in zip(new.genes, trainer.retrained(old).genes, strict=True):
            assert_allclose(ours.summary[[0, 3, 4, 5]], theirs.summary[[0, 3, 4, 5]], rtol=1e-4)
            assert_allclose(ours.curves.centres, theirs.curves.centres, rtol=1e-4)
            assert_allclose(ours.scores, theirs.scores, atol=0.01)


@pytest.mark.parametrize("platform", [False, True])
def test_an_update_improves_the_calls_and_says_so_honestly(platform):
    more, later = study(1, per_class=50, **WEAK), study(2, per_class=100, **WEAK)
    more = more.on_platform() if platform else more
    found = core.update(SMALL, more.X, more.y, more.genes)
    updated = core.PredictorSet.from_json(found.predictors.to_json())
    assert error(updated, later) < error(SMALL, later) - 0.03
    assert (
        found.after < found.before
        and found.change[0] < found.after - found.before < found.change[1]
    )
    assert called(updated, more).is_training.all()
    with pytest.raises(ValueError, match="already part of the training"):
        core.update(updated, more.X, more.y, more.genes)


def test_an_update_by_noise_promises_nothing():
    noise = study(1, effect=0, per_class=30)
    assert core.update(trained(study(0, effect=0)), noise.X, noise.y, noise.genes).after > 0.5


def test_an_update_refuses_labels_that_run_the_wrong_way():
    away = replace(NEW.on_platform(), y=np.roll(NEW.y, 20))
    with pytest.raises(ValueError, match="contradict"):
        core.update(PREDICTORS, away.X, away.y, away.genes)
