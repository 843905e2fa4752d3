"""The predictor file."""

import json
import pickle
import pickletools
import random
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.predictors import storage
from orangecontrib.gaussian_kernels.core.scoring.study import Notes

DATA = core.simulate(per_class=6, classes=3, genes=40, markers={"high": 12}, effect=4)
GENES = ["<b>x</b>", "=1+1", "β-catenin", *DATA.genes[3:]]
NEW = core.simulate(per_class=6, classes=3, genes=40, markers={"high": 12}, effect=4, seed=1).X


def trained(y=DATA.y):
    X = DATA.X.copy()
    X[2, ::3] = np.nan
    notes = Notes(samples={"Patient": [f"Jane {row}" for row in range(18)]})
    scores = core.score(core.Study.of(X, y, GENES, notes=notes), core.Width())
    return core.Trainer.of(scores).automatic(core.Recipe(4))


@pytest.mark.parametrize("y", [DATA.y, np.repeat([10, 2, 7], 6)])
@pytest.mark.parametrize("election", ["votes", "weighted"])
def test_a_saved_set_gives_the_same_results(tmp_path, y, election):
    predictors = trained(y)
    predictors.save(tmp_path / "p.json")
    loaded = core.load(tmp_path / "p.json")
    before, after = (p.predict(NEW, GENES, election=election) for p in (predictors, loaded))
    for name in ("winner", "reason", "results", "probabilities"):
        assert_array_equal(getattr(before, name), getattr(after, name))
    assert loaded.to_json() == predictors.to_json()
    assert "β-catenin" in (tmp_path / "p.json").read_text(encoding="utf-8")


def test_a_set_of_mixed_widths_is_the_same_after_saving():
    weak = core.simulate(classes=3, genes=400, markers={"high": 9}, effect=1)
    narrow, wide = (core.train(weak.X, weak.y, weak.genes, scale=scale) for scale in (0.25, 4))
    mixed = core.PredictorSet([narrow[0], wide[1], wide[2]])
    before, after = (
        p.predict(weak.X + 0.1, weak.genes) for p in (mixed, mixed.from_json(mixed.to_json()))
    )
    assert_array_equal(before.probabilities, after.probabilities)


def test_a_new_process_needs_neither_orange_nor_the_column_order(tmp_path):
    trained().save(tmp_path / "p.json")
    script = (
        "import json, sys; from orangecontrib.gaussian_kernels import core;"
        "print(core.load(sys.argv[1]).predict(*json.load(sys.stdin)).own.tolist());"
        "assert not {'Orange', 'AnyQt', 'pandas'} & set(sys.modules)"
    )
    given = json.dumps([NEW[:, ::-1].tolist(), GENES[::-1]])
    votes = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path / "p.json"], input=given, text=True
    )
    assert json.loads(votes) == trained().predict(NEW, GENES).own.tolist()


def test_a_file_of_format_version_1_opens():
    result = core.load(Path(__file__).with_name("predictors-v1.json")).predict(NEW, GENES)
    assert_array_equal(result.winner, DATA.y)


def test_by_default_no_profile_can_be_read_from_a_file():
    loaded = core.PredictorSet.from_json(trained().to_json())
    assert loaded[0].training.samples is None
    for gene in loaded[0].genes:
        in_class = np.diff(gene.curves.codes) == 0
        assert gene.values is None and np.all(np.diff(gene.curves.centres)[in_class] >= 0)
    assert loaded[0].training.landmarks.summaries.axes.shape[1] <= (18 - 3) // 2


def test_what_is_too_large_to_load_is_not_saved(tmp_path):
    trained().save(tmp_path / "p.json")
    size = (tmp_path / "p.json").stat().st_size
    with patch.object(storage, "MAX_BYTES", size):
        trained().save(tmp_path / "p.json")
        with pytest.raises(ValueError, match="fewer genes"):
            trained().save(tmp_path / "p.json", sample_names=True)
        assert len(core.load(tmp_path / "p.json")) == 3


def test_a_pickle_names_no_class_but_the_set():
    names = {
        text for _, text, _ in pickletools.genops(pickle.dumps(trained())) if isinstance(text, str)
    }
    assert sum(name.startswith("orangecontrib") for name in names) == 1
    assert pickle.loads(pickle.dumps(trained())).to_json() == trained().to_json()


def test_samples_are_saved_only_on_request():
    assert "Jane" not in trained().to_json()
    loaded = core.PredictorSet.from_json(trained().to_json(sample_names=True))
    assert loaded[0].training.samples.annotations["Patient"][-1] in [
        f"Jane {row}" for row in range(12, 18)
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: '{"a": 1}', "no predictor file"),
        (lambda text: "[" * 200_000, "nested"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "Update the add-on"),
        (lambda text: text.replace('"shrinkage":', '"shrinkage":-', 1), "held"),
        (lambda text: text.replace('"centres"', '"centers"', 1), "centres"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, change, cause):
    (tmp_path / "p.json").write_text(change(trained().to_json()), encoding="utf-8")
    with pytest.raises(ValueError, match=cause):
        core.load(tmp_path / "p.json")


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    (tmp_path / "p.json").write_text("earlier")
    with patch("os.fsync", side_effect=OSError(28, "No space left")), pytest.raises(OSError):
        trained().save(tmp_path / "p.json")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("p.json", "earlier")]


def damaged(text, rng):
    if rng.random() < 0.5:
        at = rng.randrange(len(text))
        return (
            text[:at]
            + rng.choice(["", "9", "-", '"', "e9", "]", "\n"])
            + text[at + rng.choice([1, 1, 40]) :]
        )
    document = node = json.loads(text)
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8):
            node[key] = rng.choice(
                [None, [], {}, "x", -1, 0, 1e308, 10**30, True, [[1]], float("nan")]
            )
            return json.dumps(document)
        node = node[key]


@pytest.mark.parametrize("version", [1, 2])
def test_a_damaged_file_is_refused_or_unchanged(version, rounds=400):
    old = Path(__file__).with_name("predictors-v1.json").read_text(encoding="utf-8")
    text, rng, refused = (
        old if version == 1 else trained().to_json(sample_names=True),
        random.Random(0),
        0,
    )
    expected = core.PredictorSet.from_json(text).predict(NEW, GENES).results
    for _ in range(rounds):
        try:
            loaded = core.PredictorSet.from_json(damaged(text, rng))
        except ValueError:
            refused += 1
        else:
            assert_array_equal(loaded.predict(NEW, GENES).results, expected)
    assert refused > rounds / 2
