"""The learner and the model, through Orange's own evaluation."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation, LeaveOneOut
from Orange.preprocess import Normalize, SelectBestFeatures
from Orange.preprocess.score import ANOVA
from Orange.projection import PCA

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner, GaussianKernelsModel
from orangecontrib.gaussian_kernels.tables.predicting import predict_table


def table(X, y=None, genes=None, values="ABC"):
    variables = [
        ContinuousVariable(name) for name in genes or [f"gene{i}" for i in range(X.shape[1])]
    ]
    if y is None:
        return Table.from_numpy(Domain(variables), X)
    return Table.from_numpy(
        Domain(variables, DiscreteVariable("Class", list(values))), X, [values.index(c) for c in y]
    )


OLD, NEW = (core.simulate(classes=3, genes=300, markers={"high": 60}, seed=seed) for seed in (0, 1))
CODES = np.repeat([0, 1, 2], 20)
PREDICTORS = core.train(OLD.X, OLD.y, OLD.genes)


@pytest.fixture(params=["learner", "predictors"])
def model(request):
    if request.param == "learner":
        return GaussianKernelsLearner()(table(OLD.X, OLD.y))
    return GaussianKernelsModel(PREDICTORS)


def test_noise_gives_chance_accuracy():
    runs = [core.simulate(seed=seed) for seed in range(8)]
    accuracy = [
        CA(CrossValidation(k=5)(table(d.X, d.y, values="AB"), [GaussianKernelsLearner()]))[0]
        for d in runs
    ]
    assert np.mean(accuracy) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("election", ["votes", "weighted"])
def test_markers_are_learned_with_or_without_preprocessing(election):
    data, learner = table(OLD.X, OLD.y, values="CZAB"), GaussianKernelsLearner(election=election)
    for tested in (
        CrossValidation(k=3)(data, [learner]),
        CrossValidation(k=3)(data, [learner], preprocessor=Normalize()),
        CrossValidation(k=3)(data.to_sparse(), [learner]),
        CrossValidation(k=3)(
            data, [GaussianKernelsLearner(election=election, preprocessors=[Normalize()])]
        ),
    ):
        assert not tested.failed[0] and CA(tested)[0] > 0.95


def test_a_failed_sample_does_not_stop_a_cross_validation():
    X = OLD.X[::4].copy()
    X[0] = 0
    tested = LeaveOneOut()(table(X, OLD.y[::4]), [GaussianKernelsLearner()])
    assert not tested.failed[0]
    assert_allclose(tested.probabilities[0, 0], 1 / 3)


def test_the_model_matches_and_aligns_as_the_core_does(model):
    X, genes = 2 ** NEW.X[:, ::-1], [name.upper() for name in NEW.genes[::-1]]
    expected = PREDICTORS.predict(X, genes)
    values, probabilities = pickle.loads(pickle.dumps(model))(
        table(X, genes=genes), model.ValueProbs
    )
    assert_array_equal(values, CODES)
    assert_allclose(probabilities, expected.probabilities)


def test_an_unfit_sample_gets_flat_probabilities_and_a_class(model):
    X = NEW.X.copy()
    X[0], X[1] = 50, np.nan
    values, probabilities = model(table(X), model.ValueProbs)
    assert np.isfinite(values).all()
    assert_allclose(probabilities[:2], 1 / 3)
    assert np.median(probabilities.max(axis=1)) > 0.8


def test_faults_of_the_whole_table_raise(model):
    left = [i for i, name in enumerate(NEW.genes) if name not in PREDICTORS[0].gene_names]
    with pytest.raises(ValueError, match="too few of the genes for A"):
        model(table(NEW.X[:, left], genes=[NEW.genes[i] for i in left]))
    with pytest.raises(ValueError, match="another tissue"):
        model(table(np.random.default_rng(0).normal(8, size=(30, 500))))


def test_data_preprocessed_apart_are_not_transformed_twice():
    model = GaussianKernelsLearner()(Normalize()(table(OLD.X, OLD.y)))
    assert np.mean(model(Normalize()(table(NEW.X))) == CODES) > 0.95


def test_shifted_values_are_aligned():
    data = table(OLD.X, OLD.y)
    model = GaussianKernelsLearner()(data)
    assert_array_equal(model(NEW.X + 10), CODES)
    assert_array_equal(model(Table.from_numpy(data.domain, NEW.X + 10, CODES)), CODES)


@pytest.mark.parametrize(
    "step", [Normalize(), SelectBestFeatures(ANOVA(), k=100), PCA(n_components=5)]
)
@pytest.mark.parametrize("inside", [False, True])
def test_a_model_trained_after_preprocessing_predicts_raw_data_also_once_pickled(step, inside):
    data, new = table(OLD.X, OLD.y), table(NEW.X)
    prepare = (lambda data: step(data)(data)) if isinstance(step, PCA) else step
    model = (
        GaussianKernelsLearner(preprocessors=[lambda d: prepare(d)])(data)
        if inside
        else GaussianKernelsLearner()(prepare(data))
    )
    assert np.mean(model(new) == CODES) > 0.9
    assert_allclose(pickle.loads(pickle.dumps(model))(new, model.Probs), model(new, model.Probs))


def test_a_saved_model_names_no_patient():
    data, patients = (
        table(OLD.X, OLD.y),
        DiscreteVariable("Patient", [f"Jane {i}" for i in range(60)]),
    )
    for to_metas in (True, False):
        model = GaussianKernelsLearner()(
            data.add_column(patients, np.arange(60), to_metas=to_metas)
        )
        saved = pickle.dumps(model)
        assert (
            b"Jane" not in saved
            and b"Jane" not in model.predictors.to_json(sample_names=True).encode()
        )
        assert_array_equal(pickle.loads(saved)(table(NEW.X)), CODES)


def test_a_wrong_target_is_refused():
    with pytest.raises(ValueError, match="categorical target"):
        GaussianKernelsLearner()(table(OLD.X))
    with pytest.raises(ValueError, match="set to 'Stage'"):
        GaussianKernelsLearner(class_name="Stage")(table(OLD.X, OLD.y))


def test_genes_in_rows_are_said_with_the_remedy():
    domain = Domain(
        [ContinuousVariable(f"s{i}") for i in range(60)], metas=[StringVariable("Gene")]
    )
    turned = Table.from_numpy(domain, NEW.X.T, metas=np.array(NEW.genes, dtype=object)[:, None])
    with pytest.raises(ValueError, match=r"genes are in rows.*Transpose"):
        predict_table(PREDICTORS, turned)


def test_a_mapping_table_may_hold_numeric_identifiers():
    domain = Domain([ContinuousVariable("Entrez")], metas=[StringVariable("Symbol")])
    mapping = Table.from_numpy(
        domain, 1e8 + np.arange(300.0)[:, None], metas=np.array(NEW.genes, dtype=object)[:, None]
    )
    data = table(NEW.X, genes=[str(10**8 + i) for i in range(300)])
    assert_array_equal(predict_table(PREDICTORS, data, mapping).winner, NEW.y)
