"""Make a study's record: its landmarks, their summaries and its trial on held-out samples."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..constants import ENOUGH_FOR_PROFILE
from ..data.classes import class_moments
from ..predictors.fingerprints import FINGERPRINT_GENES, MOST_FINGERPRINTS, Fingerprints
from ..predictors.record import (
    BACKGROUND,
    MARKER,
    STABLE,
    VARIABLE,
    Landmarks,
    Samples,
    Training,
    edition_of,
    profile_genes,
    steadiest,
    usual_quality,
)
from ..predictors.summaries import Summaries, shared_axes
from ..scoring.scores import Scores
from ..scoring.study import Study
from ..threads import Progress, alongside, one_blas_thread, thread_map
from .held_out import cross_validated, markers, merits

_BACKGROUND_GENES, _VARIABLE_GENES, _MARKER_GENES, _MARKERS_PER_CLASS = 300, 400, 600, 100
_LONGEST_IDENTIFIER = 30
_BLOCK_VALUES = 1_000_000


@dataclass(frozen=True, eq=False)
class Summariser:
    """Summarises any of a study's genes along the same axes."""

    study: Study
    basis: np.ndarray  # sampled rows x axes
    usual: float

    @cached_property
    def sampled(self) -> np.ndarray:
        """Where the sampled rows lie among the rows that take part."""
        place = np.zeros(self.study.data.shape[0], dtype=int)
        place[self.study.classes.rows] = np.arange(len(self.study.classes.rows))
        return place[self.study.sampled.rows]

    def __call__(self, values: np.ndarray, genes: np.ndarray) -> Summaries:
        classes, joining = self.study.classes, self.study.joining
        values = self.study.data.evened(values, classes)
        summaries = Summaries.of(values, classes.codes, self.basis, self.usual, self.sampled)
        return summaries.with_drift(joining.drift[genes]) if joining else summaries

    def in_blocks[Result](
        self, genes: np.ndarray, work: Callable[[np.ndarray, np.ndarray], Result]
    ) -> list[Result]:
        """`work` gets all samples' values in a bounded number of these genes, and those genes."""
        study = self.study.for_genes(genes)
        step = max(_BLOCK_VALUES // len(study.classes.rows), 4)
        blocks = [genes[left : left + step] for left in range(0, len(genes), step)]
        return thread_map(
            lambda block: work(study.data.values(study.classes.rows, block), block), blocks
        )


@one_blas_thread()
def record(
    scores: Scores, allowed: Collection[str] | None, progress: Progress
) -> tuple[Training, Summariser, np.ndarray]:
    """The last are the held-out scores of `study.sampled`."""
    training, summarise, held_out = alongside(
        lambda: _record(scores, allowed, progress), lambda: scores.study.fingerprint
    )
    return replace(training, id=scores.study.fingerprint), summarise, held_out


def _record(
    scores: Scores, allowed: Collection[str] | None, progress: Progress
) -> tuple[Training, Summariser, np.ndarray]:
    study = scores.study
    classes, notes, sampled = study.classes, study.notes, study.sampled
    usable = _usable(scores, allowed)
    spread = scores.spread[usable]
    varying = spread[spread[:, 0] > 0, 0]
    usual = float(np.median(varying)) if len(varying) >= ENOUGH_FOR_PROFILE else 0.0

    # In the usual gene's SDs, so that float32 serves any units.
    unit = usual or spread[:, 1]
    standard = _standardised(study, usable, unit)
    groups = study.groups.codes[sampled.rows] if study.groups else None
    means = np.eye(len(classes.labels), dtype=np.float32)[sampled.codes].T @ standard
    means /= sampled.sizes[:, None]
    per_class = int(np.clip(_MARKER_GENES // len(means), 1, _MARKERS_PER_CLASS))
    roles = np.zeros(len(usable), dtype=int)
    roles[markers(merits(means, spread[:, 0] / unit, float(bool(usual))), per_class)] |= MARKER
    by_lot = np.argsort(study.genes.lots[usable], kind="stable")
    by_spread = by_lot[np.argsort(-spread[by_lot, 1].astype(np.float32), kind="stable")]
    roles[by_lot[:_BACKGROUND_GENES]] |= BACKGROUND
    roles[by_spread[:_VARIABLE_GENES]] |= VARIABLE
    held_out, tried = cross_validated(standard, sampled, groups, float(bool(usual)), progress)
    roles[by_lot[_stable(scores, usable[by_lot])]] |= STABLE
    chosen = by_spread[roles[by_spread] > 0]
    genes, roles = usable[chosen], roles[chosen]

    values = study.data.values(sampled.rows, genes)
    basis = shared_axes(study.data.evened(values, sampled), sampled.codes, usual)
    summarise = Summariser(study, basis, usual)
    parts = summarise.in_blocks(genes, summarise)
    summaries = parts[0].like(np.vstack([part.table for part in parts]))
    names = tuple(study.genes.names[gene] for gene in genes)
    profile = profile_genes(roles)
    landmarks = Landmarks(
        names,
        tuple(_identifiers(study, gene) for gene in genes),
        roles,
        summaries,
        usual_quality(values[:, profile], summaries[profile]),
    )
    signed = study.data.unaligned.values(
        classes.rows[:MOST_FINGERPRINTS], genes[:FINGERPRINT_GENES]
    )
    kept = classes.rows[np.sort(summarise.sampled)]
    annotations = {key: [str(texts[row]) for row in kept] for key, texts in notes.samples.items()}
    training = Training(
        "",
        edition_of(names),
        notes.name or ", ".join(study.studies.names if study.studies else ()),
        notes.class_name,
        classes.labels,
        tuple(notes.colors.get(label, "") for label in classes.labels),
        tuple(classes.sizes.tolist()),
        study.data.shape[1],
        study.treatment,
        landmarks,
        held_out,
        (Fingerprints.of(names[:FINGERPRINT_GENES], signed, classes.codes[:MOST_FINGERPRINTS]),),
        Samples(sampled.codes, annotations),
    )
    return training, summarise, tried


def _usable(scores: Scores, allowed: Collection[str] | None) -> np.ndarray:
    """The genes that can serve as landmarks: allowed ones, if those are enough for a profile."""
    usable = (scores.spread[:, 1] > 0) & np.isfinite(scores.plain[:, 0])
    if not usable.any():
        raise ValueError("No gene varies and has enough values to set any class apart.")
    if allowed is not None:
        listed = usable & scores.study.genes.named(allowed)
        usable = listed if listed.sum() >= ENOUGH_FOR_PROFILE else usable
    if joining := scores.study.joining:
        measured = ~np.isnan(joining.offset)
        everywhere = usable & measured[measured.any(axis=1)].all(axis=0)
        usable = everywhere if everywhere.sum() >= ENOUGH_FOR_PROFILE else usable
    # In new data, a repeated name does not say which of its columns is meant.
    single = usable.copy()
    single[list(scores.study.genes.repeats)] = False
    return np.flatnonzero(
        scores.best_probes(single if single.sum() >= ENOUGH_FOR_PROFILE else usable)
    )


def _stable(scores: Scores, genes: np.ndarray) -> np.ndarray:
    """Places among `genes`."""
    study = scores.study
    if given := study.treatment.reference:
        return np.flatnonzero(study.genes.named(given)[genes])
    places = np.flatnonzero(study.genes.have_symbols[genes])  # a bare probe cannot be ordered
    places = places if 2 * len(places) > len(genes) else np.arange(len(genes))
    genes = genes[places]
    within, total = scores.spread[genes].astype(np.float32).T
    between = np.sqrt(np.maximum(total**2 - within**2, 0))
    drift = study.joining.drift[genes] / 2 if study.joining else np.zeros(len(genes))
    return places[steadiest(scores.level[genes], within, between, drift)]


def _standardised(study: Study, genes: np.ndarray, unit: float | np.ndarray) -> np.ndarray:
    """The sampled rows, centred gene by gene, with gaps as 0."""
    rows = study.sampled.rows
    data = study.data.only_rows(rows).by_columns() if study.data.is_sparse else study.data
    rows = np.arange(len(rows)) if study.data.is_sparse else rows
    units = np.broadcast_to(unit, len(genes))
    standard = np.empty((len(rows), len(genes)), dtype=np.float32)

    def fill(part: slice) -> None:
        values = data.dense(rows, genes[part])
        with np.errstate(invalid="ignore"):
            mean = values.mean(axis=0)
        if np.isfinite(mean).all():
            values -= mean
        else:
            values = class_moments(values, np.zeros(len(rows), int), 1)[1]
        values /= units[part]
        np.clip(values, -1e6, 1e6, out=standard[:, part], casting="unsafe")

    step = max(_BLOCK_VALUES // 5 // len(rows), 1)
    thread_map(fill, [slice(left, left + step) for left in range(0, len(genes), step)])
    return standard


def _identifiers(study: Study, gene: int) -> dict[str, str]:
    known = study.genes.annotations(gene)
    return {key: text for key, text in known.items() if len(text) <= _LONGEST_IDENTIFIER}
