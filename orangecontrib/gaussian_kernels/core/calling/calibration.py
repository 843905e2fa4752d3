"""Move predictors to the platform of one batch, as if they had been trained there."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.classes import class_key, class_keys, is_known
from ..predictors.predictor import Gene, Predictor, summaries_of
from ..predictors.record import (
    Calibration,
    Landmarks,
    Training,
    edition_of,
    profile_genes,
    usual_placing,
)
from ..predictors.signatures import SIGNATURE_GENES, Signatures
from ..predictors.summaries import Summaries
from ..scoring.widths import NARROWEST
from .align import OTHER, SMALLEST_FORCED_COHORT, UNKNOWN, Alignment, Cohort
from .poll import Poll

SMALLEST_BATCH = SMALLEST_FORCED_COHORT
# Where classes had to be guessed, the offsets may be wrong. At this share of the batch's own
# clearness, the probabilities of later calls hold on average.
_GUESSED = 0.85
_OTHER_TISSUE = 0.01  # leaves every later sample without a call


def calibrated(poll: Poll, y: Any, name: str) -> list[Predictor]:
    """The poll's predictors, without the genes that its samples lack. `y` may have gaps."""
    shared, old = poll.shared, poll.panel.training
    known = _codes(y, old, shared.data.shape[0])
    cohort = None
    if len(known) >= SMALLEST_BATCH:
        alignment = Alignment(shared, "cohort", poll.alignment.stated, known)
        cohort = alignment.cohort
    if cohort is None or len(cohort.rows) < SMALLEST_BATCH:
        raise ValueError(f"Calibrating needs {SMALLEST_BATCH} samples that did not fail.")
    if alignment.conversion.unsure:
        raise ValueError("The values may be Ct values. Say what they are before calibrating.")

    kept = np.flatnonzero(np.isfinite(cohort.platform.offset))
    places = {shared.names[gene]: place for place, gene in enumerate(kept)}
    if lost := [p.name for p in poll.panel.predictors if places.keys().isdisjoint(p.gene_names)]:
        raise ValueError(f"No gene of {lost[0]} varies in this batch, so it cannot be calibrated.")
    scale, summaries = _on_platform(shared.genes, cohort, kept)
    marks = [mark for mark, name in enumerate(old.landmarks.genes) if name in places]
    names = tuple(old.landmarks.genes[mark] for mark in marks)
    profile = profile_genes(shared.roles[kept])
    landmarks = Landmarks(
        names,
        tuple(old.landmarks.annotations[mark] for mark in marks),
        old.landmarks.roles[marks],
        summaries[np.array([places[name] for name in names], dtype=int)],
        usual_placing(cohort.in_own_units[:, kept[profile]], summaries[profile]),
    )
    labelled = int(np.sum(known[cohort.rows] >= 0))
    share = labelled / len(cohort.rows)
    guessed = _OTHER_TISSUE if alignment.is_foreign else _GUESSED * cohort.platform.sureness
    sureness = round(share + (1 - share) * guessed, 4)
    digest = hashlib.sha1(old.id.encode() + summaries.table.tobytes(), usedforsecurity=False)
    training = replace(
        old,
        id=digest.hexdigest()[:16],
        edition=edition_of(names),
        treatment=alignment.conversion.treatment,
        landmarks=landmarks,
        signatures=_signatures(alignment, cohort.rows[known[cohort.rows] >= 0], kept),
        samples=None,
        calibration=Calibration(name, len(cohort.rows), labelled, sureness),
    )
    genes = {
        gene.key: _moved(gene, old, summaries[np.array([place])], scale[place])
        for gene in poll.panel.genes
        if (place := places.get(gene.name)) is not None
    }
    return [
        replace(p, genes=tuple(genes[g.key] for g in p.genes if g.key in genes), training=training)
        for p in poll.panel.predictors
    ]


def _codes(y: Any, training: Training, n_samples: int) -> np.ndarray:
    if y is None:
        return np.full(n_samples, UNKNOWN)
    y = np.asarray(y)
    if y.shape != (n_samples,):
        raise ValueError(f"There are {n_samples} samples but {y.size} classes.")
    spelled = {key: code for code, key in enumerate(class_keys(training.labels))}
    exact = {label: code for code, label in enumerate(training.labels)}
    codes = [exact.get(label, spelled.get(class_key(label), OTHER)) for label in y.tolist()]
    known = np.where(is_known(y), codes, UNKNOWN)
    if known.max() < 0 and known.min() == OTHER:
        raise ValueError("None of the batch's classes is one of the predictors'.")
    return known


def _on_platform(
    genes: Summaries, cohort: Cohort, kept: np.ndarray
) -> tuple[np.ndarray, Summaries]:
    """The platform's units for one of the training's in each gene, and the genes in those."""
    platform, genes = cohort.platform, genes[kept]
    slope, intercept = cohort.line
    aligned = genes.level[:, None] + genes.effects * platform.strength * platform.holds[kept, None]
    alone = (aligned - platform.offset[kept, None]) / platform.slope[kept, None]
    scale = 1 / (platform.slope[kept] * slope)
    return scale, genes.moved((alone - intercept) / slope, scale)


def _signatures(alignment: Alignment, labelled: np.ndarray, kept: np.ndarray) -> Signatures:
    """Samples whose classes were used are training samples from now on."""
    genes = kept[: SIGNATURE_GENES if len(labelled) else 0]
    values = alignment.shared.read(labelled, alignment.conversion)[:, genes]
    names = [alignment.shared.names[gene] for gene in genes]
    return Signatures.of(names, values, np.zeros(len(labelled), dtype=int))


def _moved(gene: Gene, old: Training, new: Summaries, scale: float) -> Gene:
    curves, means = gene.curves, summaries_of([gene], old).means[0]
    centres = new.means[0][curves.codes] + (curves.centres - means[curves.codes]) * scale
    width = max(curves.width * scale, np.ptp(centres) * NARROWEST)
    curves = replace(curves, width=float(width), centres=centres)
    return Gene(gene.name, gene.annotations, curves, new.table[0], gene.scores)
