"""Error within a study, beside the peers, and the withholding of an unknown class."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from orangecontrib.gaussian_kernels import core

from . import common


def within_study(folder, seed, repeats):
    errors = defaultdict(list)
    for name in common.SETS:
        X, y, genes = common.load(folder, name)
        calls, truth, called, confidence = defaultdict(list), [], [], []
        for train, test in common.splits(y, repeats, seed):
            known, new = common.standardised(X[train]), common.standardised(X[test], X[train])
            trainer = core.Trainer.of(
                core.score(core.Study.of(X[train], y[train], genes), core.Width())
            )
            for size in (3, 10, 100):
                predictors = trainer.automatic(core.Recipe(size))
                for election in ("votes", "weighted"):
                    result = predictors.predict(X[test], genes, election=election)
                    calls[f"{election}, {size}"].extend(result.winner)
                calls[f"t and logistic, {size}"].extend(
                    common.t_and_logistic(known, y[train], size)(new)
                )
            calls["shrunken centroids"].extend(common.shrunken_centroids(known, y[train])(new))
            calls["SVM, all genes"].extend(common.linear_svm(known, y[train])(new))
            truth.extend(y[test])
            called.extend(result.called)
            confidence.extend(result.confidence)
        for method, winners in calls.items():
            errors[method].append(common.balanced_error(np.array(truth), np.array(winners)))
        wrong = np.array(calls["weighted, 100"]) != truth
        errors["default: % called"].append(100 * np.mean(called))
        errors["default: % of calls wrong"].append(100 * wrong[called].mean())
        errors["default: % of calls wrong as stated"].append(
            100 - 100 * np.array(confidence)[called].mean()
        )
    common.table(
        [f"Method, genes a class ({repeats} repeats)", "Mean", *common.SETS],
        [[k, np.mean(v), *v] for k, v in errors.items()],
    )


def unknown_class(folder, seed):
    rows = []
    for name in common.SETS:
        X, y, genes = common.load(folder, name)
        if len(set(y)) < 3:
            continue
        withheld, called = [], []
        for outsider in np.unique(y):
            known = np.flatnonzero(y != outsider)
            for train, test in common.splits(y[known], repeats=1, seed=seed):
                predictors = core.train(X[known[train]], y[known[train]], genes)
                result = predictors.predict(
                    X[np.r_[known[test], np.flatnonzero(y == outsider)]], genes
                )
                called.append(result.called[: len(test)].mean())
                withheld.append(1 - result.called[len(test) :].mean())
        rows.append([name, 100 * np.mean(withheld), 100 * np.mean(called)])
    mean = np.mean([row[1:] for row in rows], axis=0)
    common.table(
        ["Set", "% of the unknown class withheld", "% of the others called"],
        [*rows, ["Mean", *mean]],
    )


def published_splits(folder):
    rows = []
    for name in ("golub", "khan"):
        X, y, genes = common.load(folder, name)
        train = np.load(Path(folder, "data", f"{name}.npz"))["split"] == "train"
        result = core.train(X[train], y[train], genes).predict(X[~train], genes)
        wrong = result.winner != y[~train]
        rows.append(
            [name, len(wrong), wrong.sum(), result.called.sum(), wrong[result.called].sum()]
        )
    common.table(
        ["Published split", "Test samples", "Wrong winners", "Called", "Wrong calls"], rows
    )


def main(folder, seed=0):
    published_splits(folder)
    within_study(folder, seed, repeats=2)
    within_study(folder, seed + 1, repeats=2)
    unknown_class(folder, seed)
