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
    data = np.load(Path(folder, f"{name}.npz"))
    if "X" in data:
        return data["X"].astype(float), data["y"], data["genes"]
    X = sp.csr_matrix((data["X_data"], data["X_indices"], data["X_indptr"]), data["X_shape"])
    return X, data["y"], data["genes"]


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
    """The median time, after one run that warms up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def table(header, rows, digits=1):
    def text(cell):
        return f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)

    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(text, row)) + " |", flush=True)
