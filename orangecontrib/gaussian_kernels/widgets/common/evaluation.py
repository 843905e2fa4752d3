"""Calls as Orange's evaluation results."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.evaluation import Results

from ...learner import GaussianKernelsLearner
from ...tables.reading import free_names


def evaluation_results(
    data: Table,
    rows: np.ndarray,
    name: str,
    values: list[str],
    truth: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
) -> Results:
    """Orange's results for these rows, with a class of this `name` and these `values`."""
    domain = data.domain
    (name,) = free_names((v.name for v in (*domain.attributes, *domain.metas)), [name])
    code = {value: index for index, value in enumerate(values)}
    actual = np.array([code[label] for label in truth], dtype=float)
    y = np.full(len(data), np.nan)
    y[rows] = actual
    tested = Table.from_numpy(
        Domain(domain.attributes, DiscreteVariable(name, values), domain.metas),
        data.X,
        y,
        data.metas,
        ids=data.ids,
    )
    results = Results(
        tested,
        store_data=True,
        row_indices=rows,
        folds=(...,),
        actual=actual,
        predicted=predicted[None].astype(float),
        probabilities=probabilities[None],
        learners=[GaussianKernelsLearner()],
        train_time=np.full(1, np.nan),
        test_time=np.full(1, np.nan),
        failed=[False],
    )
    results.learner_names = ["Gaussian kernels"]
    return results
