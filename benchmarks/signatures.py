"""Calls from marker lists alone: each class's highest genes in one study call another study."""

import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata, zscore

from orangecontrib.gaussian_kernels.files.signatures import Signature

from . import common, studies
from .transfer import balanced

MARKERS, PAIRS = 25, 2


def lists_of(old, shared):
    values, labels = old.for_peers[:, np.isin(old.genes, shared)], np.unique(old.y)
    genes, means = (
        old.genes[np.isin(old.genes, shared)],
        np.array([values[old.y == c].mean(0) for c in labels]),
    )
    spread = (values - means[np.searchsorted(labels, old.y)]).std(axis=0)
    leads = (means[k] - np.delete(means, k, 0).max(axis=0) for k in range(len(labels)))
    best = (np.argsort(-lead / (spread + np.median(spread)))[:MARKERS] for lead in leads)
    return {
        str(c): dict.fromkeys(genes[own].tolist(), 1.0) for c, own in zip(labels, best, strict=True)
    }


def cases(task):
    """A template, the new study, and its kinds of cohort."""
    for old, new in studies.pairs(task)[:PAIRS]:
        yield (
            lists_of(old, np.intersect1d(old.genes, new.genes)),
            new,
            list(studies.cohorts(new, new)),
        )


def peers(template, values, genes):
    """The nearest template on genes standardised in the cohort, and mean ranks within a sample."""
    members = np.column_stack([np.isin(genes, list(own)) for own in template.values()]) * 1.0
    centred = members - members.mean(axis=1, keepdims=True)
    nearest = np.nan_to_num(zscore(values)) @ centred / np.linalg.norm(centred, axis=0)
    ranks = rankdata(values, axis=1) @ members / members.sum(axis=0)
    return [np.array(list(template))[scores.argmax(axis=1)] for scores in (nearest, ranks)]


def speed(cells=100_000, n_genes=20_000, types=40):
    import scanpy

    rng, genes = np.random.default_rng(0), [f"gene{n}" for n in range(n_genes)]
    X = sp.random_array(
        (cells // 10, n_genes), density=0.05, format="csr", dtype=np.float32, rng=rng
    )
    X = sp.csr_matrix(sp.vstack([X] * 10))
    X.data = np.log1p(np.ceil(5 * X.data))
    template = {f"type {k}": dict.fromkeys(genes[10 * k : 10 * k + 10], 1.0) for k in range(types)}
    predictors, data = Signature(template).predictors("lists"), scanpy.AnnData(X)
    data.var_names = genes
    start = time.perf_counter()
    _ = predictors.predict(X, genes).winner
    ours = time.perf_counter() - start
    for name, own in template.items():
        scanpy.tl.score_genes(data, list(own), score_name=name)
    theirs = time.perf_counter() - start - ours
    common.table(
        ["Cells x types", "Ours, s", "score_genes, s"], [[f"{cells:,} x {types}", ours, theirs]]
    )


def main(folder):
    kinds = defaultdict(list)
    for _, task in studies.tasks(Path(folder, "studies")):
        found = defaultdict(list)
        for template, new, cohorts in cases(task):
            predictors = Signature(template).predictors("lists")
            for kind, batches in cohorts:
                parts = []
                for rows in batches:
                    result = predictors.predict(new.X[rows], new.genes)
                    winners = (*peers(template, new.for_peers[rows], new.genes), result.winner)
                    wrong = [winner != new.y[rows] for winner in winners]
                    parts.append([*wrong, result.called, result.called & wrong[-1]])
                found[kind].append(
                    [balanced(new.y[np.concatenate(batches)], x) for x in np.hstack(parts)]
                )
        for kind, rows in found.items():
            kinds[kind].append(np.mean(rows, axis=0))
    head = ["New data", "Nearest template", "Mean ranks", "Ours", "Called", "Called wrongly"]
    common.table(head, [[kind, *np.mean(rows, axis=0)] for kind, rows in kinds.items()])
    speed()
