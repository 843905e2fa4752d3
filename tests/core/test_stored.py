"""Matrices that are not in memory give what those in memory give."""

import anndata
import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.data import expression, stored
from orangecontrib.gaussian_kernels.core.predictors.signatures import of_template
from orangecontrib.gaussian_kernels.core.validation import cross_validation

RNG, GENES = np.random.default_rng(0), [f"gene{n}" for n in range(300)]
Y = RNG.choice(list("ABC"), 1_300)
RATES = RNG.lognormal(-1, 1, 300) + 0.7 * (np.arange(300) // 20 == np.unique_inverse(Y)[1][:, None])
COUNTS = RNG.poisson(RATES).astype(np.float32)
LISTS = core.PredictorSet(
    of_template({c: dict.fromkeys(GENES[20 * n : 20 * n + 20], 1.0) for n, c in enumerate("ABC")})
)


@pytest.fixture(autouse=True)
def nothing_is_small(monkeypatch):
    monkeypatch.setattr(stored, "SMALL", 0)
    monkeypatch.setattr(stored, "BAND_VALUES", 10_000)
    monkeypatch.setattr(expression, "FEW_ROWS", 600)


def assert_as_in_memory(X, plain):
    assert_allclose(core.area_scores(X, Y), core.area_scores(plain, Y), atol=1e-5)
    ours, theirs = (core.train(values, Y, GENES, 10) for values in (X, plain))
    assert [p.gene_names for p in ours] == [p.gene_names for p in theirs]
    for one, other in ((ours, theirs), (LISTS, LISTS)):
        found, wanted = one.predict(X, GENES), other.predict(plain, GENES)
        assert_allclose(found.probabilities, wanted.probabilities, atol=1e-6)
        assert_array_equal(found.reason, wanted.reason)
        assert found.explain(1_200).total == pytest.approx(wanted.explain(1_200).total)
    assert_array_equal(ours.predict(X, GENES).own, theirs.predict(plain, GENES).own)


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_a_backed_file(tmp_path, kind):
    anndata.AnnData(kind(COUNTS)).write_h5ad(tmp_path / "cells.h5ad")
    assert_as_in_memory(anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r").X, kind(COUNTS))


@pytest.mark.parametrize("kind", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("chunks", [(97, 110), ((1, 999, 0, 300), -1)])
def test_a_dask_array_however_it_is_chunked(kind, chunks):
    assert_as_in_memory(da.from_array(COUNTS, chunks).map_blocks(kind), kind(COUNTS))


def test_on_a_cluster_of_two_workers():
    X = da.from_array(COUNTS, (400, -1)).map_blocks(sp.csr_matrix)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert_as_in_memory(X, sp.csr_matrix(COUNTS))
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_panel_size_draws_from_a_large_study_and_trains_on_all_of_it(monkeypatch):
    monkeypatch.setattr(cross_validation, "MOST_VALIDATED", 60)
    found = core.panel_sizes(core.Study.of(sp.csr_array(COUNTS), Y, GENES))
    assert found.nested.classes.sizes.tolist() == [20] * 3 and found.nested.error < 0.4
    assert sum(found.predictors(3)[1].training.sizes) == len(Y)


def test_a_view_of_data_in_memory_is_no_stored_matrix():
    view = anndata.AnnData(sp.csr_matrix(COUNTS))[:900].X
    assert_allclose(
        core.area_scores(view, Y[:900]), core.area_scores(COUNTS[:900], Y[:900]), atol=0.003
    )


def test_empty_cells_are_named_however_many():
    with pytest.warns(core.StudyWarning, match="Failed samples"):
        core.train(sp.csr_array(COUNTS * (np.arange(len(Y)) > 200)[:, None]), Y, GENES, 5)
