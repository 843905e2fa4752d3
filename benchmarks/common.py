"""Data sets, peers and measures that the benchmarks share."""

import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.stats import ttest_ind
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from orangecontrib.gaussian_kernels.core import simulate

SETS = [
    "golub",
    "khan",
    "alon",
    "singh",
    "alizadeh",
    "nci60",
    "sorlie",
    "bladder",
    "west",
    "cervical",
]


def load(folder, name):
    """Values, labels and gene names."""
    data = np.load(Path(folder, "data", f"{name}.npz"))
    if "X" in data:
        return data["X"].astype(float), data["y"], data["genes"]
    X = sp.csr_matrix((data["X_data"], data["X_indices"], data["X_indptr"]), data["X_shape"])
    return X, data["y"], data["genes"]


def bulk(samples, genes, classes):
    data = simulate(
        per_class=samples // classes,
        classes=classes,
        genes=genes,
        markers={"high": 100, "low": 100},
    )
    order = np.random.default_rng(0).permutation(len(data.y))
    return data.X[order], data.y[order]


def cells(count, genes=20_000, classes=12, seed=0):
    """Logged counts per 10,000, about 5% non-zero, with 30 markers a class; CSR of float32."""
    rates = np.random.default_rng(0).lognormal(0, 1.5, genes)
    rates = np.tile(rates / rates.mean() * 0.066, (classes, 1))
    for code in range(classes):
        rates[code, 30 * code : 30 * (code + 1)] += 2
    rng = np.random.default_rng([seed, 1])
    codes = rng.integers(classes, size=count)
    parts = []
    for part in np.array_split(codes, max(count // 2_000, 1)):
        counts = sp.csr_matrix(rng.poisson(rates[part]), dtype=np.float32)
        parts.append(sp.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1))).log1p())
    return sp.vstack(parts, format="csr"), np.array([f"type {code + 1}" for code in codes])


def as_table(X, y):
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

    labels, codes = np.unique(y, return_inverse=True)
    genes = [ContinuousVariable(f"gene{i}") for i in range(X.shape[1])]
    return Table.from_numpy(Domain(genes, DiscreteVariable("Class", labels.tolist())), X, codes)


def splits(y, repeats=2, seed=0):
    return RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=seed).split(y, y)


def balanced_error(truth, calls):
    return 100 * np.mean([np.mean(calls[truth == label] != label) for label in np.unique(truth)])


def standardised(X, like=None):
    like = X if like is None else like
    spread = np.nanstd(like, axis=0)
    return np.nan_to_num((X - np.nanmean(like, axis=0)) / np.where(spread > 0, spread, np.inf))


def t_and_logistic(X, y, size):
    """Each peer returns a function from standardised values to labels."""
    t = [ttest_ind(X[y == c], X[y != c], equal_var=False).statistic for c in np.unique(y)]
    genes = np.unique(np.argsort(-np.nan_to_num(t), axis=1)[:, :size])
    model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(X[:, genes], y)
    return lambda new: model.predict(new[:, genes])


def shrunken_centroids(X, y):
    varying = X.std(axis=0) > 0
    grid = {"shrink_threshold": [None, 0.25, 0.5, 1, 1.5, 2, 3]}
    search = GridSearchCV(NearestCentroid(), grid, cv=3, scoring="balanced_accuracy")
    model = search.fit(X[:, varying], y)
    return lambda new: model.predict(new[:, varying])


def linear_svm(X, y):
    model = SVC(kernel="precomputed").fit(X @ X.T, y)
    return lambda new: model.predict(new @ X.T)


def seconds(work, repeats=5):
    """The median time, after one run that warms up. With no repeats, the time of that run."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:] or times))


def table(header, rows, digits=1):
    def text(cell):
        return f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(text, row)) + " |", flush=True)
