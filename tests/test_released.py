"""What each release saved opens whole, with the same genes, plain votes and clear calls."""

import gzip
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.datasets import example_path
from orangecontrib.gaussian_kernels.files import read_expression
from orangecontrib.gaussian_kernels.tables.predicting import predict_table
from scripts.workflow import Workflow


class Release:
    def __init__(self, number):
        self.number = number
        self.expected = json.loads(self.file("expected.json"))
        new = self.expected["new"]
        self.new = Table.from_numpy(Domain(map(ContinuousVariable, new["genes"])), new["X"])

    def file(self, name):
        path = Path(__file__).with_name("released") / self.number / f"{name}.gz"
        return gzip.decompress(path.read_bytes())

    def predictors(self, name):
        """As opened, and after being saved again."""
        opened = core.PredictorSet.from_json(self.file(name).decode())
        return opened, core.PredictorSet.from_json(opened.to_json(sample_names=True))


@pytest.fixture(params=["0.1", "0.2.0"])
def release(request):
    return Release(request.param)


def check(predictors, expected, predict):
    assert {p.name: p.gene_names for p in predictors} == expected["genes"]
    votes = predict(election="votes", align="none")
    order = [list(expected["genes"]).index(p.name) for p in predictors]
    assert_array_equal(votes.own, np.array(expected["own"])[:, order])
    assert_array_equal(votes.cast, np.array(expected["cast"])[:, order])
    if "called" in expected:
        result, called = predict(), np.array(expected["called"])
        assert_array_equal(result.winner[called], np.array(expected["winner"])[called])
        assert result.called[called].mean() >= 0.85


def check_table(predictors, expected, data):
    check(predictors, expected, lambda **options: predict_table(predictors, data, **options))


def test_the_predictor_file(release):
    expected = release.expected["file"]
    for opened in release.predictors("predictors.json"):
        check_table(opened, expected, release.new)
        assert opened.validation.error == expected["error"]
        assert opened.validation.outdated
        samples = opened[0].training.samples
        assert len(next(iter(samples.annotations.values()))) == len(opened[0].genes[0].values)
        result = predict_table(opened, release.new)
        assert result.called.mean() > 0.7
        assert np.mean(result.winner == release.expected["new"]["y"]) > 0.9


def test_the_calibrated_file():
    release = Release("0.2.0")
    ct, genes, truth = (release.expected["ct"][key] for key in ("X", "genes", "y"))
    for opened in release.predictors("calibrated.json"):
        check(
            opened,
            release.expected["calibrated"],
            lambda opened=opened, **options: opened.predict(ct, genes, values="ct", **options),
        )
        assert opened[0].training.calibration.name == "first plate"
        assert [opened.predict([row], genes, values="ct").winner[0] for row in ct] == truth


@pytest.mark.parametrize("name", ["learner-model", "widget-model"])
def test_the_models(release, name):
    model = pickle.loads(release.file(f"{name}.pkcls"))
    khan = read_expression(example_path("example:khan-test"))
    data = release.new if name == "learner-model" else khan
    data = data.transform(Domain(data.domain.attributes))
    saved = pickle.dumps(model)
    for opened in (model, pickle.loads(saved)):
        expected = release.expected.get(name, release.expected["workflow"])
        check_table(opened.predictors, expected, data)
        winners = np.array(opened.domain.class_var.values)[opened(data).astype(int)]
        assert_array_equal(winners, predict_table(opened.predictors, data).winner)
    assert b"patient" not in saved


def test_the_workflow_keeps_its_edits(release):
    workflow = Workflow(io.BytesIO(release.file("workflow.ows")))
    assert not workflow.errors()
    widget = workflow.widgets["Prediction"]
    assert widget.calls.result.election == ("votes" if release.number == "0.1" else "weighted")
    check_table(widget.predictors, release.expected["workflow"], widget.data)
    workflow.close()
