"""Train on one study and predict another, beside the peers."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from orangecontrib.gaussian_kernels import core

from . import common

FEW_GENES = 120


def cohorts(y, rng):
    """Named sets of rows: whole, skewed 8 to 1 toward each class, and small."""
    yield "whole", np.arange(len(y))
    classes = [np.flatnonzero(y == label) for label in np.unique(y)]
    for most in classes:
        few = max(len(most) // 8 // (len(classes) - 1), 1)
        for _ in range(2):
            yield (
                "skewed",
                np.concatenate([c if c is most else rng.permutation(c)[:few] for c in classes]),
            )
    for _ in range(6):
        yield "12 samples", rng.permutation(len(y))[:12]


def directions(folder, rng):
    for path in sorted(Path(folder, "pairs").glob("*.npz")):
        pair = np.load(path)
        every = np.arange(len(pair["genes"]))
        few = rng.choice(every, FEW_GENES, replace=False)
        for kind, a, b, genes in (
            ("a to b", "a", "b", every),
            ("b to a", "b", "a", every),
            (f"{FEW_GENES} genes", "a", "b", few),
            (f"{FEW_GENES} genes", "b", "a", few),
        ):
            studies = [(pair[f"X_{s}"][:, genes].astype(float), pair[f"y_{s}"]) for s in (a, b)]
            yield path.stem, kind, *studies, pair["genes"][genes], pair["skewed_b"]


def main(folder, seed=0):
    rng = np.random.default_rng(seed)
    protocol, wider, single, alone = [], defaultdict(list), defaultdict(list), defaultdict(list)
    for name, kind, (X, y), (new, truth), genes, skewed in directions(folder, rng):
        predictors = core.train(X, y, genes)
        known = common.standardised(X)
        peers = [
            common.shrunken_centroids(known, y),
            common.t_and_logistic(known, y, 10),
            common.linear_svm(known, y),
        ]

        def measure(rows, new=new, truth=truth, predictors=predictors, genes=genes, peers=peers):
            result = predictors.predict(new[rows], genes)
            weighted = predictors.predict(new[rows], genes, election="weighted")
            calls = [
                result.winner,
                weighted.winner,
                *(peer(common.standardised(new[rows])) for peer in peers),
            ]
            wrong = result.called & (result.winner != truth[rows])
            return [
                *(common.balanced_error(truth[rows], c) for c in calls),
                100 * result.called.mean(),
                100 * wrong.mean(),
            ]

        if kind == "a to b":
            protocol += [
                [name, *measure(np.arange(len(new)))],
                [f"{name}, skewed", *measure(skewed)],
            ]
        found = defaultdict(list)
        for cohort, rows in cohorts(truth, rng):
            found[cohort].append(measure(rows))
        for cohort, figures in found.items():
            wider[f"{kind}, {cohort}"].append(np.mean(figures, axis=0))
        for label in np.unique(truth):
            rows = np.flatnonzero(truth == label)
            single[kind].append(measure(rows)[-2:])
            single[f"{kind}, 8 samples"].append(measure(rows[:8])[-2:])
        if "genes" not in kind:
            rows = np.concatenate([np.flatnonzero(truth == c)[:5] for c in np.unique(truth)])
            for align in ("none", "sample", "auto"):
                results = [predictors.predict(new[[row]], genes, align=align) for row in rows]
                winners = np.concatenate([result.winner for result in results])
                called = np.concatenate([result.called for result in results])
                wrong = called & (winners != truth[rows])
                alone[align].append(
                    [
                        common.balanced_error(truth[rows], winners),
                        100 * called.mean(),
                        100 * wrong.mean(),
                    ]
                )

    calls = ["% called", "% called wrongly"]
    header = ["Votes", "Weighted", "Shrunken centroids", "t and logistic", "SVM", *calls]
    common.table(
        ["Pair", *header], [*protocol, ["Mean", *np.mean([r[1:] for r in protocol], axis=0)]]
    )
    means = [[key, *np.mean(figures, axis=0)] for key, figures in wider.items()]
    common.table(
        ["All pairs", *header], [*means, ["Mean", *np.mean([r[1:] for r in means], axis=0)]]
    )
    common.table(
        ["Cohorts of one class", *calls, "Worst cohort"],
        [[key, *np.mean(v, axis=0), np.max(v, axis=0)[1]] for key, v in single.items()],
    )
    common.table(
        ["Single samples, align", "Error", *calls],
        [[k, *np.mean(v, axis=0)] for k, v in alone.items()],
    )
