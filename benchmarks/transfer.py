"""Train on one study and predict another, beside the peers."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from orangecontrib.gaussian_kernels import core

from . import common, studies

SAVED_FIRST = "Whole, with predictors saved before its genes were known"


def balanced(truth, marks):
    return 100 * np.mean([np.mean(marks[truth == label]) for label in np.unique(truth)])


def ours(predictors, new, batches):
    """Percent of samples: wrong winners, calls, right calls and the calls' stated probability."""
    parts = []
    for rows in batches:
        try:
            result = predictors.predict(new.X[rows], new.genes)
        except core.NoGenesInCommon:
            parts.append(np.tile([[1], [0], [0], [0]], len(rows)))
            continue
        right, called = result.winner == new.y[rows], result.called
        parts.append([~right, called, called & right, np.where(called, result.confidence, 0)])
    return [balanced(new.y[np.concatenate(batches)], marks) for marks in np.hstack(parts)]


def of_task(task):
    found = defaultdict(list)
    for old, new in studies.pairs(task):
        genes, here, there = np.intersect1d(old.genes, new.genes, return_indices=True)
        makers = studies.single_r, studies.shrunken_centroids
        peers = [make(old.for_peers[:, here], old.y) for make in makers]
        predictors = core.train(old.X, old.y, old.genes, allowed=list(genes))
        for kind, batches in studies.cohorts(old, new):
            truth, values = new.y[np.concatenate(batches)], new.for_peers[:, there]
            winners = (np.concatenate([peer(values[rows]) for rows in batches]) for peer in peers)
            errors = [balanced(truth, calls != truth) for calls in winners]
            found[kind].append(errors + ours(predictors, new, batches))
            if kind == "A whole cohort":
                blind = core.train(old.X, old.y, old.genes)
                found[SAVED_FIRST].append(errors + ours(blind, new, batches))
    return {kind: np.mean(rows, axis=0) for kind, rows in found.items()}


def main(folder):
    tasks = {name: of_task(task) for name, task in studies.tasks(Path(folder, "studies"))}
    kinds = {k: np.mean([t[k] for t in tasks.values()], axis=0) for k in next(iter(tasks.values()))}
    kinds["All"] = np.mean(list(kinds.values()), axis=0)
    by_task = {name: np.mean(list(task.values()), axis=0) for name, task in tasks.items()}
    for title, rows in (("New data", kinds), ("Task", by_task)):
        common.table(
            [title, "SingleR", "Shrunken centroids", "Ours", "Called", "Right", "Stated"],
            [[name, *row[:4], *(100 * row[4:] / max(row[3], 1e-9))] for name, row in rows.items()],
        )
