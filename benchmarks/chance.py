"""False discoveries, recall and covariates on simulated data, and chance accuracy on noise."""

from pathlib import Path

import numpy as np
from Orange.evaluation import CA, CrossValidation
from scipy import stats

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner

from .common import as_table, table

RATE, MARKERS = 0.05, 100


def peer_discoveries(X, y):
    """By the t test and Wilcoxon (the first class against the rest) and by ANOVA."""
    own, rest = X[y == "A"], X[y != "A"]
    tests = (
        stats.ttest_ind(own, rest),
        stats.mannwhitneyu(own, rest),
        stats.f_oneway(*(X[y == c] for c in np.unique(y))),
    )
    return [stats.false_discovery_control(test.pvalue) <= RATE for test in tests]


def recall(runs=30):
    rows = []
    for classes in (2, 3):
        for pattern, effect in (
            ("high", 1),
            ("high", 1.5),
            ("low", 1.5),
            ("high", 2),
            ("middle", 2),
            ("middle", 3),
            ("split", 2),
            ("split", 3),
        ):
            found, false = [], []
            for seed in range(runs):
                data = core.simulate(
                    classes=classes, markers={pattern: MARKERS}, effect=effect, seed=seed
                )
                ours = core.false_discovery_rates(data.X, data.y)[:, 0] <= RATE
                found.append(
                    [
                        hits[data.marks == "A"].mean()
                        for hits in (ours, *peer_discoveries(data.X, data.y))
                    ]
                )
                false.append(np.sum(ours & (data.pattern == "")) / max(ours.sum(), 1))
            rows.append(
                [
                    f"{classes} classes, {pattern}, {effect} SD",
                    *100 * np.mean(found, axis=0),
                    100 * np.mean(false),
                ]
            )
    table(
        ["Recall, %", "Ours", "t test", "Wilcoxon", "ANOVA", "Our discoveries that are false, %"],
        rows,
    )


def null(runs=200):
    rows = []
    for name, batch_genes, confounding in (
        ("Noise", 0, 0.5),
        ("Noise and a balanced batch", 200, 0.5),
        ("Noise and a batch that follows the class in 80%", 200, 0.8),
    ):
        hits = []
        for seed in range(runs):
            data = core.simulate(batch_genes=batch_genes, confounding=confounding, seed=seed)
            covariates = {"batch": data.batch} if batch_genes else None
            hits.append(
                (
                    core.false_discovery_rates(data.X, data.y, covariates=covariates)[:, 0] <= RATE
                ).any()
            )
        rows.append([name, 100 * np.mean(hits)])
    table([f"{runs} runs, any batch controlled for", "Runs with a discovery, %"], rows)


def confounder(runs=200):
    counts, false = [], []
    for seed in range(runs):
        data = core.simulate(
            markers={"high": 50}, effect=1.5, batch_genes=200, confounding=0.8, seed=seed
        )
        covariates = {"batch": data.batch}
        plain, adjusted = (
            core.area_scores(data.X, data.y, covariates=c)[:, 0] for c in (None, covariates)
        )
        tops = [
            data.pattern[np.argsort(-scores)[:50]]
            for scores in (plain, np.minimum(plain, adjusted))
        ]
        counts.append([[np.sum(top == kind) for kind in ("batch", "high")] for top in tops])
        found = core.false_discovery_rates(data.X, data.y, covariates=covariates)[:, 0] <= RATE
        false.append(np.sum(found & (data.pattern != "high")) / max(found.sum(), 1))
    before, after = np.mean(counts, axis=0)
    table(
        ["Top 50", "Batch-only genes", "Markers"],
        [["Plain", *before], ["Controlled for batch", *after]],
    )
    print(
        f"\nRemoved: {1 - after[0] / before[0]:.1%}. False discoveries when controlled: "
        f"{np.mean(false):.1%}."
    )


def bladder(folder):
    data = np.load(Path(folder, "data", "bladder.npz"))
    rows = []
    for name, covariates in (
        ("Plain", None),
        ("Controlled for batch", {"batch": data["batch"].astype(str)}),
    ):
        rates = core.false_discovery_rates(data["X"], data["y"], covariates=covariates)
        rows.append([name, *(rates <= RATE).sum(axis=0)])
    table(["Bladder, genes at 5%", *np.unique(data["y"])], rows)


def noise_accuracy(runs=30):
    accuracies = []
    for seed in range(runs):
        data = core.simulate(seed=seed)
        tested = CrossValidation(k=5)(as_table(data.X, data.y), [GaussianKernelsLearner()])
        nested = core.panel_sizes(core.Study.of(data.X, data.y)).nested
        accuracies.append(
            [CA(tested)[0], 1 - nested.error, tested.probabilities[0].max(axis=1).mean()]
        )
    header = [
        f"40 x 2,000 noise, {runs} runs",
        "Test and Score, % right",
        "Panel Size, % right",
        "Mean top probability, %",
    ]
    table(header, [["Mean", *100 * np.mean(accuracies, axis=0)]])


def main(folder):
    recall()
    null()
    confounder()
    bladder(folder)
    noise_accuracy()
