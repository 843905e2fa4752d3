"""Several studies in one training, and samples that belong together."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.data.groups import name_stems
from orangecontrib.gaussian_kernels.core.scoring.study import Notes

OPTIONS = {"classes": 3, "genes": 400, "markers": {"high": 30}, "effect": 2.5}


def made(seed, platform=None, **sizes):
    one = core.simulate(seed=seed, per_class=30, **OPTIONS).cohort(
        **sizes or {"A": 12, "B": 12, "C": 12}
    )
    return one.on_platform(seed if platform is None else platform, offsets=2.5)


def stacked(*parts):
    names = np.repeat([f"study {n}" for n in range(len(parts))], [len(p.y) for p in parts])
    return np.vstack([p.X for p in parts]), np.concatenate([p.y for p in parts]), names


def error(predictors, new):
    return np.mean(predictors.predict(new.X, new.genes).winner != new.y)


def markers_among(predictors, like):
    genes = [name for predictor in predictors for name in predictor.gene_names]
    return np.mean([bool(like.marks[like.genes.index(name)]) for name in genes])


def test_studies_of_other_kinds_and_mixes_give_the_markers():
    raw = made(2, A=25, B=3)
    X, y, names = stacked(made(1, B=20, C=20), replace(raw, X=30 * 2**raw.X), made(3))
    X[names == "study 2", 100:150] = np.nan
    predictors = core.train(X, y, raw.genes, 8, studies=names)
    assert markers_among(predictors, raw) > 0.9
    assert error(predictors, made(4)) < 0.06
    assert predictors[0].training.name == "study 0, study 1, study 2"


def test_offsets_are_those_of_least_squares():
    one, two = (core.simulate(seed=s, per_class=40, **OPTIONS) for s in (1, 2))
    shift = np.random.default_rng(0).normal(0, 3, 400)
    X, y, names = stacked(one.cohort(A=40, B=5), replace(two, X=two.X + shift).cohort(A=5, B=40))
    values = core.Study.of(X, y, studies=names).data.values(slice(None), slice(None))
    design = np.column_stack([np.ones(len(y)), y == "B", names == "study 1"])
    _, effects, left = np.linalg.lstsq(design, values)[0]
    assert np.abs(left).max() < 1e-5
    assert effects[one.marks == "B"].mean() == pytest.approx(2.5, abs=0.4)


def test_the_drift_of_a_gene_is_kept():
    one, two = (core.simulate(seed=s, **OPTIONS) for s in (1, 2))
    two.X[:, 0] += 6
    X, y, names = stacked(one, two)
    trainer = core.Trainer.of(
        core.score(core.Study.of(X, y, one.genes, studies=names), core.Width())
    )
    saved = core.PredictorSet([trainer.predictor("A", "A", ["gene0", "gene3"])]).to_json()
    (predictor,) = core.PredictorSet.from_json(saved)
    table = np.array([gene.summary for gene in predictor.genes])
    assert predictor.training.landmarks.summaries.like(table).drift == pytest.approx(
        [3, 0], abs=0.5
    )


def test_a_gene_of_one_large_study_gives_way_to_one_that_holds_everywhere():
    parts = [core.simulate(seed=s, per_class=n, genes=200) for s, n in enumerate((100, 12, 12))]
    parts[0].X[:100, 0] += 4
    for part in parts:
        part.X[part.y == "A", 1] += 2
    X, y, names = stacked(*parts)
    study = core.Study.of(X, y, parts[0].genes, studies=names)
    assert study.joining.holds[:2, 0].tolist() == [1, 3]
    assert core.train(X, y, parts[0].genes, 1, studies=names)[0].gene_names == ["gene1"]


def test_spellings_of_a_class_are_joined_but_signs_are_not():
    X, y, names = stacked(made(1), made(2))
    first, second = ["Non-small tumour", "ER+", "ER-"], ["non small TUMOR", "er +", "er-"]
    labels = [
        (first, second)[n == "study 1"]["ABC".index(c)] for c, n in zip(y, names, strict=True)
    ]
    classes = core.Study.of(X, labels, studies=names).classes
    assert classes.labels == tuple(sorted(first)) and classes.sizes.tolist() == [24] * 3


def test_a_study_that_is_a_class_is_refused():
    X, y, names = stacked(made(1, A=12, B=12), made(2, C=12))
    with pytest.raises(ValueError, match="'study 1' cannot be told from its class C"):
        core.Study.of(X, y, studies=names)


@pytest.mark.parametrize("convert", [lambda X: X, lambda X: 30 * 2**X])
def test_a_joined_table_is_not_scored_as_one(convert):
    second = made(2, A=25, B=6, C=6)
    X, y, names = stacked(made(1, A=6, B=25, C=6), replace(second, X=convert(second.X)))
    study = core.Study.of(X, y, second.genes)
    assert study.studies.recognised and (study.studies.codes == (names == "study 1")).all()
    assert core.Study.of(X, y, studies=False).studies is None


def test_classes_that_differ_in_every_gene_are_no_studies():
    one = core.simulate(genes=200, markers={"high": 200}, effect=8)
    assert core.Study.of(one.X, one.y).studies is None


def test_sparse_studies_give_the_same_scores():
    X, y, names = stacked(made(1), made(2))
    X = np.rint(2 ** (X - 6))
    dense, sparse = (
        core.score(core.Study.of(m, y, values="counts", studies=names), core.Width()).decisive
        for m in (X, sp.csr_array(X))
    )
    np.testing.assert_allclose(sparse, dense, atol=1e-5)


def test_uneven_mixes_give_no_discovery_in_noise():
    parts = [core.simulate(seed=s, per_class=30, genes=1000) for s in (1, 2)]
    X, y, names = stacked(parts[0].cohort(A=30, B=3), parts[1].cohort(A=3, B=30).on_platform())
    assert (core.false_discovery_rates(X, y, studies=names) < 0.05).sum() == 0


def test_each_study_is_held_out_in_turn():
    contrary = made(3)
    contrary = replace(contrary, y=np.roll(contrary.y, 12))
    X, y, names = stacked(made(1), made(2), made(4), contrary)
    found = core.panel_sizes(core.Study.of(X, y, contrary.genes, studies=names))
    errors = [error for error, _ in found.by_study(found.chosen.size).values()]
    assert max(errors[:3]) < 0.3 and errors[3] > 0.8
    assert found.predictors(found.chosen.size)[0].validation.error == pytest.approx(np.mean(errors))


def test_a_class_of_one_study_is_left_out_of_the_error():
    X, y, names = stacked(made(2), made(3, A=12, B=12))
    found = core.panel_sizes(core.Study.of(X, y, studies=names))
    assert found.nested.classes.sizes.tolist() == [24, 24, 0] and found.nested.error < 0.2


def triplicates(seed=2):
    patients, rng = (
        core.simulate(seed=seed, per_class=15, genes=600, programs=5),
        np.random.default_rng(seed),
    )
    X = np.repeat(patients.X, 3, axis=0)
    return X + rng.normal(0, 0.5, X.shape), np.repeat(patients.y, 3), patients.genes


def test_triplicates_give_chance_error_and_no_discovery():
    X, y, genes = triplicates()
    study = core.Study.of(X, y, genes)
    assert study.groups.codes.tolist() == np.repeat(np.arange(30), 3).tolist()
    assert (core.false_discovery_rates(X, y) < 0.05).sum() == 0
    assert (core.false_discovery_rates(X, y, groups=False) < 0.05).sum() > 20
    found = core.panel_sizes(study)
    assert found.nested.error > 0.3 and np.ptp(found.nested.interval) > 0.3
    assert not (core.train(X, y, genes).predict(*triplicates(1)[::2]).confidence > 0.9).any()


@pytest.mark.parametrize("per_class", [3, 4, 20])
def test_tight_classes_are_no_repeats(per_class):
    one = core.simulate(per_class=per_class, classes=6, genes=300, markers={"high": 300}, effect=9)
    assert core.Study.of(one.X, one.y).groups is None


def test_pairs_are_shuffled_within_the_patient():
    one = core.simulate(per_class=8)
    names = [f"03-2{n}{side}" for side in "AB" for n in range(10, 18)]
    study = core.Study.of(one.X, one.y, notes=Notes(samples={"Sample": names}))
    assert study.groups.by == ("their names",)
    shuffled = study.shuffled(np.random.default_rng(0)).classes
    first = shuffled.rows[shuffled.codes == 0]
    assert sorted(first % 8) == list(range(8)) and 0 < (first < 8).sum() < 8


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ([f"P{p}_rep{r}" for p in range(5) for r in (1, 2, 3)], 5),
        ([f"TCGA-AB-280{p}-{t}A-01R" for p in range(4) for t in ("01", "11")], 4),
        ([f"{c}_{n}" for c in ("ctrl", "drug", "both") for n in (1, 2, 3)], 1),
        ([f"GSM1{n:03}" for n in range(40)], 1),
        ([f"plate{p}_{r}{c}" for p in range(3) for r in "AB" for c in range(1, 9)], 1),
    ],
)
def test_name_stems(names, count):
    assert len(set(name_stems(names))) == count


def test_a_group_gets_one_call_and_its_agreement():
    old, new = (core.simulate(seed=s, per_class=n, **OPTIONS) for s, n in ((1, 40), (3, 10)))
    new.X[20:26] = 0
    names = ["pure"] * 4 + ["most"] * 7 + ["torn"] * 4 + [""] * 5 + ["failed"] * 6 + ["torn"] * 4
    found = core.train(old.X, old.y, old.genes).predict(new.X, new.genes).by_group(names)
    assert found.names.tolist() == ["failed", "most", "pure", "torn"]
    assert found.called.tolist() == [False, True, True, False]
    assert found.winner[1:3].tolist() == ["A", "A"] and "failed" in found.reason[0]
    assert found.agreement.tolist() == [0, 6 / 7, 1, 0.5]
