"""Time and memory of the core and the learner, beside the peers on the same cores."""

import logging
import os
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from unittest.mock import patch

import anndata
import celltypist
import illico
import numpy as np
import pandas as pd
import scanpy
import scipy.sparse as sp
from KDEpy import FFTKDE
from Orange.classification import LogisticRegressionLearner
from Orange.evaluation import CrossValidation
from sklearn.linear_model import LogisticRegression

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner

from .common import as_table, bulk, cells, load, seconds, table

KDE_GENES = 500


def annotated(X, y):
    genes = pd.DataFrame(index=[f"gene{i}" for i in range(X.shape[1])])
    samples = pd.DataFrame({"class": pd.Categorical(y)}, index=np.arange(len(y)).astype(str))
    return anndata.AnnData(X, samples, genes)


def kdepy_loop(X, y):
    for column in X.T:
        parts = [column[y == label] for label in np.unique(y)]
        width = 1.06 * np.sqrt(np.mean([p.var(ddof=1) for p in parts])) * len(parts[0]) ** -0.2
        grid = np.linspace(column.min() - 4 * width, column.max() + 4 * width, 128)
        curves = np.array([FFTKDE(bw=width).fit(part).evaluate(grid) for part in parts])
        np.maximum(curves - np.sort(curves, axis=0)[-2], 0).sum(axis=1)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def real_cells(folder, name, count):
    """Drawn with repeats from a smaller set, and logged."""
    X, y, _ = load(folder, name)
    rows = np.random.default_rng(1).integers(len(y), size=count)
    X = core.Treatment.of(X).apply(X).astype(np.float32)[rows]
    X.sort_indices()
    return X, y[rows]


def scoring(folder, single_cells):
    inputs = {
        "200 x 20,000 x 5": bulk(200, 20_000, 5),
        "1,000 x 20,000 x 10": bulk(1_000, 20_000, 10),
        **{
            f"{n:,} cells of {name}": real_cells(folder, name, n)
            for name in ("sc_pbmc68k", "sc_pancreas")
            for n in (1_000, 10_000, 50_000)
        },
        **{f"{n:,} x 20,000 x 12, CSR": cells(n) for n in (1_000, 10_000)},
        "50,000 x 20,000 x 12, CSR": single_cells,
    }
    beside = []
    for name, (X, y) in inputs.items():
        data, sparse = annotated(X, y), sp.issparse(X)
        jobs = (
            partial(core.area_scores, X, y),
            partial(scanpy.tl.rank_genes_groups, data, "class", method="t-test"),
            partial(illico.asymptotic_wilcoxon, data, True, "class", n_threads=os.cpu_count()),
        )
        ours, *peers = (seconds(job, 3 if sparse else 7) for job in jobs)
        memory = f"{peak_megabytes(jobs[0]):.0f}"
        beside.append([name, ours, *peers, f"{min(peers) / ours:.1f}", memory])
    table(["Scores", "Ours, s", "scanpy, s", "illico, s", "Times as fast", "Memory, MB"], beside, 3)


def growth():
    rows = []
    for name, small, large in (
        ("200 to 2,000 samples", (200, 20_000, 5), (2_000, 20_000, 5)),
        ("6,000 to 60,000 genes", (200, 6_000, 5), (200, 60_000, 5)),
    ):
        figures = []
        for X, y in (bulk(*small), bulk(*large)):
            genes = [f"gene{i}" for i in range(X.shape[1])]
            jobs = (
                lambda X=X, y=y: core.area_scores(X, y),
                lambda X=X, y=y, g=genes: core.train(X, y, g),
            )
            figures.append(
                [figure for job in jobs for figure in (seconds(job), peak_megabytes(job))]
            )
        rows.append([name, *np.divide(figures[1], figures[0])])
    table(["Growth", "Scores, time", "Scores, memory", "Training, time", "Training, memory"], rows)


def in_passes():
    X, y = bulk(200, 20_000, 5)
    one = seconds(lambda: core.area_scores(X, y), 11)
    jobs = {
        f"A loop over KDEpy ({KDE_GENES} genes, scaled up)": seconds(
            lambda: kdepy_loop(X[:, :KDE_GENES], y), 0
        )
        * X.shape[1]
        / KDE_GENES,
        "False discovery rates": seconds(lambda: core.false_discovery_rates(X, y), 1),
        "Panel Size": seconds(lambda: core.panel_sizes(core.Study.of(X, y)), 0),
    }
    table(
        ["200 x 20,000 x 5", "Seconds", "Scoring passes"],
        [[k, s, f"{s / one:,.0f}"] for k, s in jobs.items()],
        2,
    )
    data = as_table(X, y)
    times = [
        seconds(lambda each=each: CrossValidation(k=5)(data, [each]), 0)
        for each in (GaussianKernelsLearner(), LogisticRegressionLearner())
    ]
    table(
        ["Test and Score", "Ours, s", "Logistic regression, s", "Times as fast"],
        [["5 folds", *times, times[1] / times[0]]],
        2,
    )


def without_multi_class(multi_class, **options):
    """CellTypist 1.7 passes an option that scikit-learn has dropped. Calling is the same."""
    return LogisticRegression(**options)


def prediction(single_cells):
    X, y = single_cells
    new, truth = cells(100_000, seed=1)
    data = annotated(new, truth)
    genes = list(data.var_names)
    predictors = core.train(X, y, genes)
    with tempfile.TemporaryDirectory() as folder:
        predictors.save(path := Path(folder, "predictors.json"))
        print(
            f"\nA predictor set trained on 50,000 cells takes {path.stat().st_size / 1e6:.1f} MB."
        )
    ours = seconds(lambda: predictors.predict(new, genes), 2)
    right = np.mean(predictors.predict(new, genes).winner == truth)
    memory = peak_megabytes(lambda: predictors.predict(new, genes))
    print(f"Predicting 100,000 cells takes {memory:.0f} MB.")
    panel = sorted({name for predictor in predictors for name in predictor.gene_names})
    rows = [["Ours", len(panel), ours, "", 100 * right]]
    # CellTypist's cost follows its model's genes, not its training cells, so a few of those do.
    training = annotated(X[:600], y[:600])
    # It makes its genes dense, so the cells go in parts that fit in memory.
    parts = [data[top : top + 20_000].copy() for top in range(0, len(truth), 20_000)]
    for name, given, options in (
        ("by default", training, {}),
        ("with its feature selection", training, {"feature_selection": True}),
        ("held to our genes", training[:, panel].copy(), {"check_expression": False}),
    ):
        with patch.object(
            sys.modules["celltypist.train"], "LogisticRegression", without_multi_class
        ):
            model = celltypist.train(given, "class", **options)

        found = []

        def calls(model=model, found=found):
            found += [
                celltypist.annotate(part, model).predicted_labels.iloc[:, 0] for part in parts
            ]

        peer, right = seconds(calls, 0), np.mean(np.concatenate(found) == truth)
        rows.append([f"CellTypist {name}", len(model.features), peer, peer / ours, 100 * right])
    table(["100,000 cells", "Genes", "Seconds", "Ours is times as fast", "% right"], rows, 2)


def main(folder):
    logging.disable(logging.WARNING)
    os.environ["TQDM_DISABLE"] = "1"
    in_passes()
    growth()
    single_cells = cells(50_000)
    scoring(folder, single_cells)
    prediction(single_cells)
