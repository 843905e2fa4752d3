"""A panel of ten genes a class, run as simulated qPCR on another study's samples."""

from pathlib import Path

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from orangecontrib.gaussian_kernels import core

from .common import table
from .studies import pairs, tasks

PAIRS, SMALLEST_STUDY, MOST_ZEROS = 3, 24, 0.3


def figures(y, results):
    winner, called = (np.hstack([getattr(r, key) for r in results]) for key in ("winner", "called"))
    signs = [winner != y, called, called & (winner != y)]
    return 100 * np.average(signs, axis=1, weights=compute_sample_weight("balanced", y))


def measure(old, new):
    shared = np.intersect1d(old.genes, new.genes).tolist()
    panel = core.train(old.X, old.y, old.genes, 10, allowed=shared)
    ordered = np.isin(new.genes, panel.assay_genes)
    rna = np.random.default_rng(0).normal(size=(len(new.y), 1))
    ct, genes = 36 + rna - new.for_peers[:, ordered], new.genes[ordered]
    half = np.argsort(np.argsort(new.y, kind="stable")) % 2

    def one_by_one(predictors):
        return [
            predictors[h].predict(x[None], genes, values="ct")
            for x, h in zip(ct, half, strict=True)
        ]

    def calibrated(y):
        return [panel.calibrated(ct[half != h], genes, y[half != h], values="ct") for h in (0, 1)]

    results = {
        "All genes, as published": [panel.predict(new.X, new.genes)],
        "The assay, as a cohort": [panel.predict(ct, genes, values="ct")],
        "The same, not declared as Ct": [panel.predict(ct, genes)],
        "Single samples": one_by_one([panel, panel]),
        "After calibrating": one_by_one(calibrated(np.full(len(ct), ""))),
        "After calibrating with classes": one_by_one(calibrated(new.y)),
    }
    return {name: figures(new.y, found) for name, found in results.items()}


def main(folder):
    means = []
    for _, studies in tasks(Path(folder, "studies")):
        usable = [
            (old, new)
            for old, new in pairs(studies)
            if len(new.y) >= SMALLEST_STUDY and np.mean(new.X == 0) < MOST_ZEROS
        ]
        if found := [measure(*pair) for pair in usable[:PAIRS]]:
            means.append({name: np.mean([one[name] for one in found], axis=0) for name in found[0]})
    rows = [[name, *np.mean([one[name] for one in means], axis=0)] for name in means[0]]
    table(["New data", "Error", "Called", "Called wrongly"], rows)
