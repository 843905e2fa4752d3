"""Training and prediction beside SingleR, and how they grow with classes and genes."""

import multiprocessing
import re
from pathlib import Path

import numpy as np

from orangecontrib.gaussian_kernels import core

from .common import seconds, table
from .studies import single_r


def pair(samples, genes, classes, effect=1.5):
    markers = {"high": min(genes // 2, 50 * classes)}
    options = {"per_class": samples // classes, "classes": classes, "genes": genes}
    return [core.simulate(seed=s, markers=markers, effect=effect, **options) for s in (2, 3)]


def beside_single_r(samples, genes, classes, count=None):
    old, new = pair(samples, genes, classes)
    X, repeats = np.resize(new.X, (count or len(new.X), genes)), 0 if count else 3
    ours = seconds(lambda: core.train(old.X, old.y, old.genes).predict(X, old.genes), 5)
    theirs = seconds(lambda: single_r(old.X, old.y, threads=2)(X), repeats)
    return [f"{samples:,} x {genes:,} x {classes}, {len(X):,} new", ours, theirs, theirs / ours]


def peak_megabytes():
    """Linux only. getrusage would give the parent's peak."""
    return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def with_classes(count):
    old, new = pair(500, 3_000, count, effect=2.5)
    predictors = core.train(old.X, old.y, old.genes)
    return [
        count,
        seconds(lambda: core.train(old.X, old.y, old.genes), 3),
        seconds(lambda: predictors.predict(new.X, new.genes), 3),
        seconds(lambda: predictors.predict(new.X, new.genes, election="votes"), 1),
        seconds(lambda: core.panel_sizes(core.Study.of(old.X, old.y)), 0),
        len(predictors.to_json()) / 1e6,
        peak_megabytes(),
    ]


def with_genes(count):
    old, new = pair(200, 20_000, 5)
    predictors, elsewhere = core.train(old.X, old.y, old.genes, count), new.on_platform()
    return [count, seconds(lambda: predictors.predict(elsewhere.X, new.genes))]


def main():
    # Each in a process of its own, for its own peak of memory.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(with_classes, (10, 100), chunksize=1)
    table(["Classes", "Train", "Predict", "Votes", "Panel Size", "File, MB", "Peak, MB"], rows, 2)
    sizes = (200, 20_000, 5), (600, 8_000, 50), (1_500, 12_000, 12, 4_000)
    rows = [beside_single_r(*size) for size in sizes]
    table(["Train and predict", "Ours, s", "SingleR, s", "Times as fast"], rows, 2)
    table(["Genes a class", "Aligned prediction, s"], [with_genes(n) for n in (100, 1_000)], 3)
