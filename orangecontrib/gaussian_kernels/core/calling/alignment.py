"""Bring new samples to the training scale: each by itself, and laboratory by laboratory."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from .. import constants as c
from ..data.classes import class_key, class_keys, is_known
from ..data.moments import known_mean, profile_share, row_medians, row_moments
from ..data.treatment import spread_rows
from ..predictors.record import Training
from ..predictors.summaries import Summaries
from . import checks, lowess, model
from .cohort import Cohort
from .matching import SharedGenes
from .values import Conversion, Stated, conversion_of

type Align = Literal["auto", "alone", "none", "scale", "sample", "cohort"]
ALIGNS: tuple[Align, ...] = get_args(Align.__value__)
UNKNOWN, OTHER = -1, -2  # in place of a known class's code; OTHER is none of the training's
NO_COHORT = -1

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Part:
    """The samples of one laboratory or platform in a table."""

    rows: np.ndarray  # those that were looked at
    centre: np.ndarray  # genes: its mean, by which the table's other samples are sorted into parts
    line: tuple[Any, Any] | None  # slope and intercept to the training scale, without ranks
    floor: np.ndarray  # genes: what an undetected well counts as
    is_home: bool  # it shows no offsets
    are_ratios: bool  # to a baseline that may be of any class, its own included
    agreement: float = np.nan  # see `checks.tissue_agreement`; NaN where it was not measured
    cohorts: list[Cohort] = field(default_factory=list)  # the first, then one without each fold
    usual_likeness: float = np.nan  # the upper quartile of `checks.likeness`
    contradicted: np.ndarray = field(default_factory=lambda: np.arange(0))  # rows

    @property
    def is_anchored(self) -> bool:
        """By samples of known class, which vouch for its tissue and its mix."""
        return bool(self.cohorts and self.cohorts[0].known.any())

    @property
    def coherence(self) -> float:
        """NaN where none is needed, since its levels or its known samples tell the classes."""
        needed = self.cohorts and self.are_ratios and not self.is_anchored
        return self.cohorts[0].coherence if needed else np.nan


@dataclass(frozen=True, eq=False)
class Placed:
    """Some samples, with a column for each shared gene."""

    converted: np.ndarray
    scaled: np.ndarray  # on the training scale, but for the platform's offsets
    aligned: np.ndarray  # with those taken off, where a cohort shows them
    moved: np.ndarray  # was not used as it came
    part: np.ndarray  # -1 where the table has none
    cohort: np.ndarray  # among its part's, or NO_COHORT
    batch_sd: np.ndarray  # 0 on the training platform


@dataclass(frozen=True, eq=False)
class Alignment:
    shared: SharedGenes
    stated: Stated
    conversion: Conversion
    align: Align
    forced: bool  # no sample is used as it is
    usual: checks.Usual
    fold: np.ndarray  # for each sample of known class, from 1 up; else 0
    parts: list[Part] = field(default_factory=list)

    def place(self, rows: np.ndarray) -> Placed:
        genes, converted = self.shared.genes, self.shared.read(rows, self.conversion)
        undetected = self.undetected(converted)
        filled = (
            np.where(undetected, genes.means.min(axis=1), converted)
            if undetected.any()
            else converted
        )
        moved = np.full(len(rows), True) if self.forced else ~self.shared.fits(filled)
        part, cohort = np.full((2, len(rows)), NO_COHORT)
        batch_sd = np.zeros(len(rows))
        if self.align == "none" or not moved.any():
            return Placed(converted, filled, filled, moved, part, cohort, batch_sd)

        own = self.normalised(converted[moved])
        part[moved] = checks.nearest(own, [one.centre for one in self.parts])
        scaled = filled.copy()
        aligned = filled.copy() if any(one.cohorts for one in self.parts) else scaled
        for number in np.unique(part[moved]).tolist():
            members, one = moved & (part == number), self.parts[number] if number >= 0 else None
            values = _on_scale(own[members[moved]], genes, one.line if one else None, self.by_ranks)
            if self.align == "sample":
                values = np.array([lowess.straighten(row, self.shared) for row in values])
            floor = one.floor if one else genes.means.min(axis=1)
            scaled[members] = aligned[members] = np.where(undetected[members], floor, values)
            if one and one.cohorts:
                cohort[members] = self.fold[rows[members]] % len(one.cohorts)
                batch_sd[members] = one.cohorts[0].batch_sd
                aligned[members] = one.cohorts[0].aligned(scaled[members], genes)
            elif not (one and one.is_home):
                batch_sd[members] = _in_steps(_batch_sd(scaled[members], genes), genes)
        return Placed(converted, scaled, aligned, moved, part, cohort, batch_sd)

    @property
    def contradicted(self) -> np.ndarray:
        """The rows whose given class their values oppose."""
        return np.concatenate([np.arange(0), *(part.contradicted for part in self.parts)])

    def in_own_units(self, part: Part) -> np.ndarray:
        """Its samples' converted values, with undetected wells at their genes' lowest."""
        values = self.shared.read(part.rows, self.conversion)
        undetected = self.undetected(values)
        lowest = np.where(undetected, np.inf, values).min(
            axis=0, initial=np.inf, where=~np.isnan(values)
        )
        return np.where(undetected & np.isfinite(lowest), lowest, values)

    @property
    def by_ranks(self) -> bool:
        """Few genes have no distribution, and LOWESS takes the place of ranks."""
        enough = len(self.shared.genes) >= c.ENOUGH_FOR_RANKS
        return enough and self.align != "sample" and not self.shared.training.is_template

    def undetected(self, converted: np.ndarray) -> np.ndarray:
        """Marks qPCR wells that never came up, in genes that always did in training. A well can
        simply fail, so it counts as the gene's lowest class would, and no more."""
        cycles = self.conversion.treatment.kind == "ct" and not self.shared.training.is_template
        if not cycles:
            return np.zeros(converted.shape, dtype=bool)
        return (converted == 0) & (self.shared.genes.zeros == 0)

    def normalised(self, converted: np.ndarray) -> np.ndarray:
        if self.by_ranks:
            return model.rank_mapped(converted, self.shared.genes)
        return np.where(self.undetected(converted), np.nan, converted)

    def failed(self, converted: np.ndarray) -> np.ndarray:
        return self.usual.failed(converted, self.shared.genes)

    def without_reference(self, rows: np.ndarray) -> np.ndarray:
        """Marks the samples whose reference genes failed."""
        amounts = self.conversion.amounts
        return amounts.failed[rows] if amounts else np.zeros(len(rows), dtype=bool)


def aligned_to(shared: SharedGenes, align: Align, stated: Stated, y: Any = None) -> Alignment:
    """`y` has the samples' classes, as far as they are known."""
    n_samples = shared.data.shape[0]
    if align not in ALIGNS:
        raise ValueError(f"align must be one of {ALIGNS}, not {align!r}.")
    if align == "cohort" and n_samples < c.SMALLEST_BATCH:
        raise ValueError(
            f"Aligning gene by gene needs {c.SMALLEST_BATCH} samples; there are {n_samples}."
        )
    conversion, template = conversion_of(shared, stated), shared.training.is_template
    align = "auto" if template and align != "alone" else align  # there is no scale to align to
    shared = shared.with_own_twins(conversion)
    known = class_codes(y, shared.training, n_samples)
    given = np.flatnonzero(known >= 0)
    given = given[spread_rows(len(given), c.COHORT_ROWS)]
    rows = np.union1d(shared.sampled, given)
    values = shared.read(rows, conversion)
    # Folds go by class and by value, so that the order of the rows does not decide.
    keys = np.nan_to_num(values[np.isin(rows, given)]).sum(axis=1)
    fold = np.zeros(n_samples, dtype=int)
    fold[given[np.lexsort((keys, known[given]))]] = np.arange(len(given)) % _FOLDS + 1
    alone = align == "alone"
    centred = not alone and checks.is_centred(values, len(rows) == n_samples)
    forced = align != "none" and (centred or align in ("sample", "cohort") or len(given) > 0)
    usual = checks.Usual() if alone or template else checks.Usual.of(values, shared.genes)
    alignment = Alignment(shared, stated, conversion, align, forced or template, usual, fold)

    sound = ~alignment.failed(values) & ~checks.flat(values) & (known[rows] != OTHER)
    sound &= ~alignment.without_reference(rows)
    rows, values = rows[sound], values[sound]
    if template:
        return _with_parts(
            alignment, [_signature_part(alignment, rows, values, known[rows], centred)]
        )
    if alone or len(rows) < c.SMALLEST_COHORT:
        return alignment
    # Noisy samples of another platform can each fit, and show its offsets only together.
    fitting = values[shared.fits(values)]
    if align != "none" and len(fitting) >= c.SMALLEST_COHORT:
        apart = checks.shows_offsets(fitting, shared.genes, sum(shared.training.sizes), c.UNUSUAL)
        alignment = replace(alignment, forced=forced or apart)
    if len(fitting) == len(rows) and not alignment.forced:
        return alignment
    labs = checks.laboratories(alignment.normalised(values), shared.genes)
    parts = [
        _part(alignment, rows[lab], values[lab], known[rows[lab]], centred)
        for lab in (labs == number for number in np.unique(labs))
    ]
    return _with_parts(alignment, parts)


def _with_parts(alignment: Alignment, parts: list[Part]) -> Alignment:
    """Known classes that the values do not contradict show which way those run."""
    conversion = alignment.conversion
    shown = any(part.cohorts and np.count_nonzero(part.cohorts[0].known) > 1 for part in parts)
    conversion = replace(conversion, unsure=conversion.unsure and not shown)
    return replace(alignment, parts=parts, conversion=conversion)


def class_codes(y: Any, training: Training, n_samples: int) -> np.ndarray:
    """Each label's code among the training's classes, UNKNOWN for a gap, or OTHER."""
    if y is None:
        return np.full(n_samples, UNKNOWN)
    y = np.asarray(y)
    if y.shape != (n_samples,):
        raise ValueError(f"There are {n_samples} samples but {y.size} classes.")
    spelled = {key: code for code, key in enumerate(class_keys(training.labels))}
    exact = {label: code for code, label in enumerate(training.labels)}
    codes = {
        x: exact.get(x, spelled.get(class_key(x), OTHER)) for x in set(y[is_known(y)].tolist())
    }
    if codes and max(codes.values()) == OTHER:
        raise ValueError("None of the batch's classes is one of the predictors'.")
    return np.array([codes.get(label, UNKNOWN) for label in y.tolist()])


def _part(
    alignment: Alignment, rows: np.ndarray, converted: np.ndarray, known: np.ndarray, centred: bool
) -> Part:
    shared, genes = alignment.shared, alignment.shared.genes
    own, undetected = alignment.normalised(converted), alignment.undetected(converted)
    line = None
    if not alignment.by_ranks and alignment.align != "sample":
        slope, intercept = _lines(own.reshape(1, -1), np.tile(genes.level, len(own)), genes)
        line = slope.item(), intercept.item()
    values = np.where(undetected, np.nan, _on_scale(own, genes, line, alignment.by_ranks))
    floor = genes.means.min(axis=1)
    if undetected.any():
        floor = floor + np.nan_to_num(row_medians(values.T) - genes.level)
        values = np.where(undetected, floor, values)

    n_trained = sum(shared.training.sizes)
    alike = not centred and checks.shares_profile(converted, genes)
    are_ratios = centred or not (alike or profile_share(converted) > c.LEAST_PROFILE_SHARE)
    size = checks.distinct(values, genes) if alike else len(values)
    offsets = (checks.shows_offsets(v, genes, n_trained, 1) for v in (converted, values))
    is_home = not (alignment.forced or all(offsets))
    part = Part(rows, known_mean(own), line, floor, is_home, are_ratios)
    if is_home or size < c.SMALLEST_COHORT:
        return part
    if alignment.align in ("auto", "cohort"):
        part = _as_cohort(part, alignment, values, size, alike, known)
    if size < c.FEWEST_FOR_TISSUE:
        return part
    mixing = part.cohorts[0].mixing if part.cohorts else 1
    agreement = checks.tissue_agreement(values, genes, shared.markers, n_trained, mixing)
    return replace(part, agreement=agreement)


def _signature_part(
    alignment: Alignment, rows: np.ndarray, values: np.ndarray, known: np.ndarray, centred: bool
) -> Part:
    """With too few genes to standardise a sample by, each gene is measured from its own mean."""
    centre, standard = known_mean(values), alignment.conversion.standard is not None
    spread = 1.0 if standard else np.sqrt(known_mean((values - centre) ** 2).mean()) or 1.0
    line = (1.0, 0.0) if standard else (1 / spread, -centre / spread)
    part = Part(rows, centre, line, np.zeros(len(centre)), False, centred or not standard)
    if alignment.align == "alone" or len(rows) < c.SMALLEST_COHORT:
        return part
    values = values * line[0] + line[1]
    part = _as_cohort(part, alignment, values, len(rows), True, known)
    return replace(part, usual_likeness=np.nan)


def _as_cohort(
    part: Part,
    alignment: Alignment,
    values: np.ndarray,
    size: float,
    alike: bool,
    known: np.ndarray,
) -> Part:
    """Fitted without known classes first, so that the values can contradict those. Unless its
    profile is `alike` to the training's, its levels give no start."""
    shared, genes, training = alignment.shared, alignment.shared.genes, alignment.shared.training
    marking, marks = genes[shared.markers], values[:, shared.markers]
    batch_sd = float(np.sqrt(np.mean(_batch_sd(values, genes) ** 2)))
    scores = model.alone(marking, training, batch_sd).scores(marks) * alike
    most = c.SIGNATURE_WEIGHT if training.is_template else c.MOST_WEIGHT
    start = Cohort(model.memberships(scores, training), size, batch_sd, most_weight=most)

    def fitted(known: np.ndarray) -> Cohort:
        found = model.fitted_cohort(marks, marking, training, start, known)
        return found.anchored_by(values, known).given(values, found.members, genes)

    cohorts, opposed = [fitted(np.full(len(known), UNKNOWN))], np.zeros(len(known), dtype=bool)
    if (known >= 0).any():
        anchored = cohorts[0][shared.markers].anchored_by(marks, known)
        opposed = checks.contradicted(model.together(marking, training, anchored), marks, known)
        known, fold = np.where(opposed, UNKNOWN, known), alignment.fold[part.rows]
        cohorts = [fitted(np.where(fold == out, UNKNOWN, known)) for out in range(_FOLDS + 1)]
    likeness = checks.likeness(marks, marking, cohorts[0].members.argmax(axis=1))
    usual = float(np.quantile(likeness, 0.75)) if alike else np.nan
    return replace(part, cohorts=cohorts, usual_likeness=usual, contradicted=part.rows[opposed])


def _lines(
    values: np.ndarray, level: np.ndarray, genes: Summaries
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slope and intercept to the mean and SD that its genes had in training."""
    mean, spread = row_moments(values)
    wanted, amplitude = row_moments(np.where(np.isnan(values), np.nan, level))
    amplitude = np.sqrt(amplitude**2 + np.mean(genes.total**2))
    slope = np.divide(amplitude, spread, out=np.zeros(len(mean)), where=spread > 1e-12 * abs(mean))
    return slope[:, None], (wanted - slope * mean)[:, None]


def _on_scale(
    own: np.ndarray, genes: Summaries, line: tuple[Any, Any] | None, by_ranks: bool
) -> np.ndarray:
    if by_ranks:
        return own
    slope, intercept = line or _lines(own, genes.level, genes)
    return own * slope + intercept


def _batch_sd(scaled: np.ndarray, genes: Summaries) -> np.ndarray:
    """Each sample's SD of offsets: how much further from the profile it lies than is usual."""
    variance = np.mean(genes.total**2)
    return np.sqrt(
        np.maximum(known_mean((scaled - genes.level) ** 2, axis=1) - variance, variance / 16)
    )


def _in_steps(batch_sd: np.ndarray, genes: Summaries) -> np.ndarray:
    """Rounded to half doublings, so that many samples share one discriminant."""
    unit = np.sqrt(np.mean(genes.total**2))
    return unit * 2 ** (np.rint(2 * np.log2(batch_sd / unit)) / 2)
