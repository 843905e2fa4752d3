"""Train on and call every cell of a file that is larger than memory."""

import multiprocessing
import tempfile
import time
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd

from orangecontrib.gaussian_kernels import core

from .classes import peak_megabytes
from .common import cells, table

PART = 25_000


def write(path, count):
    """The same cells come again and again, in other orders."""
    X, y = cells(PART, seed=2)
    X.indptr, rng, labels = X.indptr.astype(np.int64), np.random.default_rng(0), [y]
    with h5py.File(path, "w") as file:
        anndata.io.write_elem(file, "X", X, dataset_kwargs={"indptr_dtype": np.int64})
        for _ in range(count // PART - 1):
            anndata.io.sparse_dataset(file["X"]).append(X[order := rng.permutation(PART)])
            labels.append(y[order])
        names = [f"cell{n}" for n in range(count)], [f"gene{n}" for n in range(X.shape[1])]
        obs = pd.DataFrame({"type": pd.Categorical(np.concatenate(labels))}, names[0])
        anndata.io.write_elem(file, "obs", obs)
        anndata.io.write_elem(file, "var", pd.DataFrame(index=names[1]))
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})


def train_and_call(path):
    data, start = anndata.read_h5ad(path, backed="r"), time.perf_counter()
    y, genes = data.obs["type"].to_numpy(), list(data.var_names)
    predictors = core.train(data.X, y, genes)
    middle = time.perf_counter()
    right = 100 * np.mean(predictors.predict(data.X, genes).winner == y)
    return [f"{len(y):,}", middle - start, time.perf_counter() - middle, peak_megabytes(), right]


def main():
    rows = []
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "atlas.h5ad"), count)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                rows.append(pool.apply(train_and_call, (path,)))
    table(["Cells on disk", "Train, s", "Call, s", "Peak, MB", "% right"], rows)
