"""Train on all of a task's studies but one, and predict that one."""

from functools import reduce
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from orangecontrib.gaussian_kernels import core

from .studies import tasks

GENES_PER_CLASS, SMALLEST_CLASS, FEWEST_GENES = 10, 3, 100


def held_out(new, others):
    """Errors from one study on average, from the largest, and from all together."""
    labels = np.unique(new.y)
    whole = [s for s in others if min(np.sum(s.y == c) for c in labels) >= SMALLEST_CLASS]
    whole = [study.only(np.isin(study.y, labels)) for study in whole]
    genes = reduce(np.intersect1d, (study.genes for study in [new, *whole]))
    if len(whole) < 2 or len(genes) < FEWEST_GENES:
        return None

    def error(some):
        X = np.vstack(
            [s.X[:, np.intersect1d(s.genes, genes, return_indices=True)[1]] for s in some]
        )
        y, names = np.hstack([s.y for s in some]), [s.name for s in some for _ in s.y]
        predictors = core.train(X, y, genes, GENES_PER_CLASS, studies=names)
        winners = predictors.predict(new.X, new.genes).winner
        return 100 * (1 - balanced_accuracy_score(new.y, winners))

    alone = [error([study]) for study in whole]
    return np.mean(alone), alone[np.argmax([len(study.y) for study in whole])], error(whole)


def main(folder):
    means = []
    for _, studies in tasks(Path(folder, "studies")):
        rows = [held_out(new, [s for s in studies if s is not new]) for new in studies]
        if rows := list(filter(None, rows)):
            means.append(np.mean(rows, axis=0))
    one, largest, together = np.mean(means, axis=0)
    print(f"{len(means)} tasks: one {one:.1f}, the largest {largest:.1f}, together {together:.1f}")
