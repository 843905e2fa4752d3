"""Let more samples improve predictors whose genes are locked. No earlier sample is needed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..calling.alignment import Alignment, aligned_to, class_codes
from ..calling.predictor_set import PredictorSet
from ..calling.result import Prediction
from ..data.classes import Classes, balance, class_moments
from ..data.folds import FOLDS, dealt
from ..data.groups import Groups
from ..predictors.predictor import Gene, Predictor
from ..predictors.record import HeldOut
from ..predictors.storage import SCORE_STEPS
from ..predictors.summaries import Summaries
from ..scoring.curves import fit_curves
from ..scoring.scores import area_scores
from ..scoring.widths import Width
from ..threads import Progress, no_progress, one_blas_thread

_MOST_CENTRES = 500  # a class's, in scoring


@dataclass(frozen=True, eq=False)
class Update:
    """The errors are balanced, on the new samples, each held out of the update that called it."""

    predictors: PredictorSet
    added: int
    left_out: int  # of known class, but already in the training or unfit
    before: float
    after: float
    change: tuple[float, float]  # the 95% interval of after less before


def update(
    predictors: PredictorSet,
    X: Any,
    y: Any,
    genes: Sequence[str],
    *,
    groups: Any = None,
    name: str = "",
    progress: Progress = no_progress,
    **options: Any,
) -> Update:
    """The same genes, with curves and weights from these samples too.

    `groups` names each sample's patient, and the `options` are those of `predict`.
    """
    if len({predictor.training.key for predictor in predictors.active}) > 1:
        raise ValueError("These predictors come from several trainings. Update one at a time.")
    if any(predictor.training.signature for predictor in predictors.active):
        raise ValueError(
            "A signature has no training to add to. Calibrate it in Prediction, or link it and "
            "the samples to Gaussian Kernels."
        )
    before = predictors.predict(X, genes, **options)
    read = before.alignments[0]
    codes = class_codes(y, read.shared.training, len(before.winning))
    usable = (codes >= 0) & ~before.is_training & ~_unfit(predictors, X, genes, y, before, options)
    if not usable.any():
        raise ValueError(_nothing_to_add(before, codes))
    rows = np.flatnonzero(usable)[np.argsort(codes[usable], kind="stable")]
    classes = Classes(read.shared.training.labels, rows, codes[rows]).without_empty()
    patients = Groups.of(read.shared.data, classes, groups)
    folds = dealt(classes, patients.codes[rows] if patients else None)
    truth = np.array(read.shared.training.labels)[codes[rows]]

    wrong_before = (before.winner[rows] != truth)[folds >= 0]
    wrong_after = np.zeros(len(rows), dtype=bool)
    for fold in np.unique(folds[folds >= 0]):
        progress(fold / (FOLDS + 1))
        out = folds == fold
        trial = PredictorSet(_with_samples(read, rows[~out], codes[rows[~out]], name))
        wrong_after[out] = trial.predict(X, genes, **options).winner[rows[out]] != truth[out]
    made = dict(
        zip(map(id, before.predictors), _with_samples(read, rows, codes[rows], name), strict=True)
    )
    return Update(
        PredictorSet(made.get(id(predictor), predictor) for predictor in predictors),
        len(rows),
        int(np.sum(codes >= 0)) - len(rows),
        *_compared(wrong_before, wrong_after[folds >= 0], codes[rows][folds >= 0]),
    )


def _unfit(
    predictors: PredictorSet,
    X: Any,
    genes: Sequence[str],
    y: Any,
    before: Prediction,
    options: dict[str, Any],
) -> np.ndarray:
    """Known classes can settle a doubt, such as of the direction."""
    return (
        predictors.predict(X, genes, known=y, **options).unfit
        if before.unfit.any()
        else before.unfit
    )


def _nothing_to_add(before: Prediction, codes: np.ndarray) -> str:
    if not (codes >= 0).any():
        return "The new samples have no class. Give each its class."
    if before.is_training[codes >= 0].all():
        return "These samples are already part of the training."
    return f"The new samples cannot be used: {before.reason[(codes >= 0) & before.unfit][0]}."


def _compared(
    before: np.ndarray, after: np.ndarray, codes: np.ndarray
) -> tuple[float, float, tuple[float, float]]:
    if not len(codes):
        return np.nan, np.nan, (np.nan, np.nan)
    say = balance(codes) / len(codes)
    change = say @ after - say @ before
    # One more sample that differs, as Agresti and Min add, keeps the interval from having no width.
    reach = 1.96 * np.sqrt(say**2 @ (before != after) + np.mean(say**2))
    return float(say @ before), float(say @ after), (float(change - reach), float(change + reach))


@one_blas_thread()
def _with_samples(
    read: Alignment, rows: np.ndarray, codes: np.ndarray, name: str
) -> list[Predictor]:
    shared, old = read.shared, read.shared.training
    if read.parts or read.conversion.unsure:  # the known classes show the offsets best
        y = np.full(shared.data.shape[0], None)
        y[rows] = np.array(old.labels, dtype=object)[codes]
        read = aligned_to(shared, "auto", read.stated, y)
        if len(read.contradicted) >= len(rows):
            raise ValueError(
                "The values contradict the classes of these samples. Check the labels."
            )
    placed, panel, landmarks = read.place(rows), shared.panel.genes, old.landmarks
    columns = {gene: column for column, gene in enumerate(shared.names)}
    places = [columns.get(gene, -1) for gene in (*(gene.name for gene in panel), *landmarks.genes)]
    values = np.column_stack([placed.aligned, np.full(len(rows), np.nan)])[:, places]

    sizes, added = np.array(old.sizes), np.bincount(codes, minlength=len(old.sizes))
    table = np.vstack([[gene.summary for gene in panel], landmarks.summaries.table])
    summaries = _pooled(landmarks.summaries.like(table), sizes, values, codes)
    # The new samples had no part in choosing the genes, so they flatter none.
    earlier, held_out = sizes.sum() / (sizes + added).sum(), old.held_out
    shrinkage, inflation = (
        round(1 + earlier * (x - 1), 4) for x in (held_out.shrinkage, held_out.inflation)
    )
    digest = hashlib.sha1(old.id.encode() + summaries.table.tobytes(), usedforsecurity=False)
    training = replace(
        old,
        id=digest.hexdigest()[:16],
        name=" + ".join(filter(None, [old.name, name])),
        sizes=tuple((sizes + added).tolist()),
        landmarks=replace(landmarks, summaries=summaries[len(panel) :]),
        held_out=HeldOut(shrinkage, inflation, held_out.ridge),
        fingerprints=shared.fingerprints(placed.converted),
        samples=None,
    )
    genes = {g.key: _gene(g, summaries.table[i], values[:, i], codes) for i, g in enumerate(panel)}
    scores = area_scores(*_as_samples(list(genes.values())))
    for (key, gene), own in zip(genes.items(), scores, strict=True):
        genes[key] = replace(
            gene,
            scores=np.where(np.isnan(own), gene.scores, np.rint(own * SCORE_STEPS) / SCORE_STEPS),
        )
    return [
        replace(
            p,
            genes=tuple(genes[g.key] for g in p.genes),
            training=training,
            hand_picked=False,
            validation=None,
        )
        for p in shared.panel.predictors
    ]


def _pooled(old: Summaries, sizes: np.ndarray, values: np.ndarray, codes: np.ndarray) -> Summaries:
    """As if the earlier samples were still there. A gene without new values stays as it is."""
    counts = np.eye(len(sizes))[codes].T @ np.isfinite(values)
    new_means, residuals, _ = class_moments(values, codes, len(sizes))
    apart, totals = new_means - old.means.T, sizes[:, None] + counts
    # A row for each earlier axis, each new sample, and each class's step between old and new.
    freedom = max(sizes.sum() - len(sizes), 1)
    news = np.vstack([residuals, apart * np.sqrt(sizes[:, None] * counts / totals)])
    scale = np.sqrt(freedom + counts.sum(axis=0))
    spread = np.sqrt(freedom * old.spread**2 + np.sum(news**2, axis=0)) / scale
    scatter = np.vstack([old.axes.T * np.sqrt(freedom), news]) / scale
    standard = scatter / old.noise
    basis = np.linalg.svd(standard, full_matrices=False)[0][:, : old.axes.shape[1]]
    means = old.means + (apart * counts / totals).T
    return old.like(np.column_stack([spread, old.zeros, old.drift, means, scatter.T @ basis]))


def _gene(gene: Gene, summary: np.ndarray, values: np.ndarray, codes: np.ndarray) -> Gene:
    """Its width narrows with the number of samples, as the rules for widths have it."""
    curves, known = gene.curves, np.isfinite(values)
    values = np.r_[np.repeat(curves.centres, curves.counts), values[known]]
    codes = np.r_[np.repeat(curves.codes, curves.counts), codes[known]]
    order = np.argsort(codes, kind="stable")
    classes = Classes(tuple(range(len(curves.lengths))), order, codes[order])
    width = Width(float(curves.width * (curves.counts.sum() / len(values)) ** 0.2))
    (curves,) = fit_curves(values[order, None], classes, width)
    return replace(gene, curves=curves, summary=summary, values=None)


def _as_samples(genes: Sequence[Gene]) -> tuple[np.ndarray, np.ndarray]:
    """A table and classes that give these genes' curves, though no row is a real sample."""
    sizes = np.min([np.bincount(g.curves.codes, g.curves.counts) for g in genes], axis=0)
    sizes = sizes.clip(3, _MOST_CENTRES).astype(int)

    def column(gene: Gene) -> np.ndarray:
        centres, counts, codes = gene.curves.centres, gene.curves.counts, gene.curves.codes
        own = (
            np.repeat(centres[codes == code], counts[codes == code]) for code in range(len(sizes))
        )
        return np.concatenate(
            [x[(np.arange(n) * 2 + 1) * len(x) // (2 * n)] for x, n in zip(own, sizes, strict=True)]
        )

    return np.column_stack(list(map(column, genes))), np.repeat(np.arange(len(sizes)), sizes)
