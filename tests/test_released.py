"""What release 0.1 saved opens whole, with the same genes and plain votes."""

import gzip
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
from orangecontrib.gaussian_kernels.tables import predict_table


def released(name):
    return gzip.decompress(Path(__file__).with_name("released").joinpath(f"{name}.gz").read_bytes())


EXPECTED = json.loads(released("expected.json"))
NEW = Table.from_numpy(
    Domain(map(ContinuousVariable, EXPECTED["new"]["genes"])), EXPECTED["new"]["X"]
)


def check_votes(predictors, expected, data):
    assert {p.name: p.gene_names for p in predictors} == expected["genes"]
    result = predict_table(predictors, data, election="votes", align="none")
    assert_array_equal(result.own, expected["own"])
    assert_array_equal(result.cast, expected["cast"])


def test_the_predictor_file():
    predictors = core.PredictorSet.from_json(released("predictors.json").decode())
    again = core.PredictorSet.from_json(predictors.to_json(sample_names=True))
    for opened in (predictors, again):
        check_votes(opened, EXPECTED["file"], NEW)
        assert opened.validation.outdated and opened.validation.error == EXPECTED["file"]["error"]
        samples = opened[0].training.samples
        assert len(next(iter(samples.annotations.values()))) == len(opened[0].genes[0].values)
        result = predict_table(opened, NEW)
        assert result.called.mean() > 0.7 and np.mean(result.winner == EXPECTED["new"]["y"]) > 0.9


@pytest.mark.parametrize("name", ["learner-model", "widget-model"])
def test_the_models(name):
    model = pickle.loads(released(f"{name}.pkcls"))
    data = NEW if name == "learner-model" else read_expression(example_path("example:khan-test"))
    data = data.transform(Domain(data.domain.attributes))
    saved = pickle.dumps(model)
    for opened in (model, pickle.loads(saved)):
        check_votes(opened.predictors, EXPECTED.get(name, EXPECTED["workflow"]), data)
        winners = np.array(opened.domain.class_var.values)[opened(data).astype(int)]
        assert_array_equal(winners, predict_table(opened.predictors, data).winner)
    assert b"patient" not in saved
