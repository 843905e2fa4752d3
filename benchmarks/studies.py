"""The protocol across studies: pairs of studies, the cohorts drawn from them, and the peers."""

import itertools
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from . import common

MOST_PAIRS, SMALLEST_CLASS, FEWEST_GENES = 6, 5, 30


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    X: np.ndarray  # as published
    y: np.ndarray
    genes: np.ndarray

    def only(self, rows):
        return replace(self, X=self.X[rows], y=self.y[rows])

    @cached_property
    def for_peers(self):
        """Peers do not treat raw values or gaps themselves."""
        X, highest = self.X.astype(float), np.nanmax(self.X)
        if highest >= 60 and np.nanmin(X) >= 0 and np.mean(X == 0) > 0.05:
            totals = np.nansum(X, axis=1, keepdims=True)
            X = np.log2(1 + X * np.median(totals) / totals)
        elif highest >= 200:
            X = np.log2(X.clip(min=10 if np.nanmedian(X) > 20 else 1))
        return np.where(np.isfinite(X), X, np.nan_to_num(np.nanmean(X, axis=0)))


def tasks(folder):
    """Each task's studies, from FOLDER/TASK/STUDY.npz."""
    for task in sorted(Path(folder).iterdir()):
        if files := {path.stem: np.load(path) for path in sorted(task.glob("*.npz"))}:
            yield task.name, [Study(name, f["X"], f["y"], f["genes"]) for name, f in files.items()]


def pairs(studies):
    usable = []
    for old, new in itertools.permutations(studies, 2):
        classes = [c for c in np.unique(old.y) if np.sum(old.y == c) >= SMALLEST_CLASS]
        shared = np.intersect1d(old.genes, new.genes)
        if np.isin(classes, new.y).sum() >= 2 and len(shared) >= FEWEST_GENES:
            usable.append([study.only(np.isin(study.y, classes)) for study in (old, new)])
    drawn = np.random.default_rng(0).permutation(len(usable))[:MOST_PAIRS]
    return [usable[index] for index in sorted(drawn)]


def cohorts(old, new):
    """Kinds of new data, each with batches of rows that are predicted apart and scored together."""
    rng = np.random.default_rng(zlib.crc32(f"{old.name}>{new.name}".encode()))
    classes = [np.flatnonzero(new.y == label) for label in np.unique(new.y)]
    classes.sort(key=len, reverse=True)

    def some(rows, count):
        return rng.permutation(rows)[:count]

    yield "A whole cohort", [np.arange(len(new.y))]
    for _ in range(3):
        while len(set(new.y[rows := some(len(new.y), 12)])) < 2:
            pass
        yield "12 samples", [rows]
    for most in classes[:2]:
        many, rest = some(most, 64), [rows for rows in classes if rows is not most][:3]
        each = max(len(many) // (8 * len(rest)), 2)
        yield "Skewed 8 to 1", [np.concatenate([many, *(some(rows, each) for rows in rest)])]
    yield "One class", [some(rows, 30) for rows in classes[:2]]
    each = max(16 // len(classes), 2)
    yield "Each sample alone", [row for rows in classes for row in some(rows, each)[:, None]]


def single_r(X, y, threads=1):
    """Like the other peers, it returns a function from new values to labels."""
    import singler

    genes = list(map(str, range(X.shape[1])))
    model = singler.train_single(np.asfortranarray(X.T), list(y), genes, num_threads=threads)

    def predict(new):
        found = singler.classify_single(np.asfortranarray(new.T), model, num_threads=threads)
        return np.array(list(found["best"]))

    return predict


def shrunken_centroids(X, y):
    """Each gene is standardised within its cohort, as users of such methods do."""
    predict = common.shrunken_centroids(common.standardised(X), y)
    return lambda new: predict(common.standardised(new))
