"""Move predictors to the platform of one batch, as if they had been trained there."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from ..constants import OTHER_TISSUE, SMALLEST_BATCH, STRICTNESS
from ..predictors.predictor import Gene, Predictor, summaries_of
from ..predictors.record import (
    Calibration,
    Landmarks,
    Training,
    edition_of,
    profile_genes,
    usual_quality,
)
from ..predictors.summaries import Summaries
from ..scoring.widths import NARROWEST
from . import model
from .alignment import Alignment, aligned_to, class_codes

_NO_CALLS = 0.01  # of the log odds: it leaves every later sample without a call


def calibrated(read: Alignment, y: Any, name: str) -> tuple[list[Predictor], list[str]]:
    """The predictors, without the genes that the batch lacks, and what was left out of it.

    `y` may have gaps.
    """
    shared, old = read.shared, read.shared.training
    known = class_codes(y, old, shared.data.shape[0])
    alignment = (
        aligned_to(shared, "cohort", read.stated, y) if len(known) >= SMALLEST_BATCH else read
    )
    parts = [p for p in alignment.parts if p.cohorts and len(p.rows) >= SMALLEST_BATCH]
    if not parts:
        raise ValueError(f"Calibrating needs {SMALLEST_BATCH} different samples that did not fail.")
    if alignment.conversion.unsure:
        raise ValueError("The values may be Ct values. Say what they are before calibrating.")

    notes = []
    if len(rows := alignment.contradicted):
        numbers = ", ".join(map(str, np.sort(rows)[:20] + 1))
        notes.append(f"The values oppose {len(rows)} given classes, not used: rows {numbers}.")

    part, genes = max(parts, key=lambda part: len(part.rows)), shared.genes
    if len(alignment.parts) > 1:
        notes.append(f"The table joins batches. The largest, of {len(part.rows)}, calibrates.")
    values, cohort = alignment.in_own_units(part), part.cohorts[0]
    known = np.where(np.isin(part.rows, part.contradicted), -1, known[part.rows])
    own = cohort.anchored_by(values, known).given(values, cohort.members, genes)
    means = own.means(genes)
    kept = np.flatnonzero(own.varies)
    places = {shared.names[gene]: place for place, gene in enumerate(kept)}
    if lost := [p.name for p in shared.panel.predictors if places.keys().isdisjoint(p.gene_names)]:
        raise ValueError(f"No gene of {lost[0]} varies in this batch, so it cannot be calibrated.")
    summaries = genes[kept].moved(means[kept], own.scale[kept])

    marks = [mark for mark, gene in enumerate(old.landmarks.genes) if gene in places]
    names, profile = tuple(old.landmarks.genes[m] for m in marks), profile_genes(shared.roles[kept])
    landmarks = Landmarks(
        names,
        tuple(old.landmarks.annotations[mark] for mark in marks),
        old.landmarks.roles[marks],
        summaries[np.array([places[gene] for gene in names], dtype=int)],
        usual_quality(values[:, kept[profile]], summaries[profile]),
    )
    # Samples whose classes were used are training samples from now on.
    used = shared.read(part.rows[known >= 0], alignment.conversion)
    digest = hashlib.sha1(old.id.encode() + summaries.table.tobytes(), usedforsecurity=False)
    training = replace(
        old,
        id=digest.hexdigest()[:16],
        edition=edition_of(names),
        sizes=tuple(np.maximum(cohort.members.sum(axis=0).round(), 1).astype(int).tolist())
        if old.signature
        else old.sizes,
        treatment=alignment.conversion.treatment,
        landmarks=landmarks,
        held_out=replace(old.held_out, shrinkage=1.0),  # the batch's own means flatter no gene
        fingerprints=shared.fingerprints(used),
        samples=None,
        calibration=Calibration(name, len(part.rows), int(np.sum(known >= 0)), 1.0),
    )
    voting = np.flatnonzero(kept < len(shared.in_panel))
    batch = model.together(genes[kept[voting]], old, cohort[kept[voting]])
    sureness = _log_odds(batch) / _log_odds(model.at_home(summaries[voting], training))
    foreign = part.agreement < (OTHER_TISSUE if len(used) else STRICTNESS["normal"].agreement)
    sureness = _NO_CALLS if foreign else round(float(np.clip(sureness, 1e-4, 1)), 4)
    training = replace(training, calibration=Calibration(name, len(part.rows), len(used), sureness))
    moved = {
        gene.key: _moved(gene, old, summaries[np.array([place])], own.scale[kept[place]])
        for gene in shared.panel.genes
        if (place := places.get(gene.name)) is not None
    }
    return [
        replace(p, genes=tuple(moved[g.key] for g in p.genes if g.key in moved), training=training)
        for p in shared.panel.predictors
    ], notes


def _log_odds(discriminant: model.Discriminant) -> float:
    """Between the classes' usual members. Later samples must be no surer than the batch's were."""
    return max(float(np.sum(discriminant.slopes * model.pairwise(discriminant.centres))), 1e-12)


def _moved(gene: Gene, old: Training, new: Summaries, scale: float) -> Gene:
    curves, means = gene.curves, summaries_of([gene], old).means[0]
    centres = new.means[0][curves.codes] + (curves.centres - means[curves.codes]) * scale
    width = max(curves.width * scale, np.ptp(centres) * NARROWEST if len(centres) else 0)
    curves = replace(curves, width=float(width), centres=centres)
    return Gene(gene.name, gene.annotations, curves, new.table[0], gene.scores)
