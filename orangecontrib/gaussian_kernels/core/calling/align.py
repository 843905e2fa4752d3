"""Bring new samples to the training scale: each by itself, and together where they show more."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..data.moments import row_moments
from ..predictors.record import ENOUGH_FOR_PROFILE, MARKER
from . import checks, lowess
from .cohort import MIXED, SMALLEST_COHORT, Platform, read_cohort
from .conversions import Stated, as_in_training, best_conversion
from .evidence import STRANGE_STRENGTH, Rule, fit_rule
from .kinship import is_foreign, lack_profile
from .scale import Scale
from .shared_genes import SharedGenes

type Align = Literal["auto", "alone", "none", "scale", "sample", "cohort"]
ALIGNS: tuple[Align, ...] = ("auto", "alone", "none", "scale", "sample", "cohort")
SMALLEST_FORCED_COHORT = 8
UNKNOWN, OTHER = -1, -2  # in place of a known class's code; OTHER is none of the training's

_SAME_PLATFORM = 0.6  # SDs; other platforms move the typical gene further, other classes less
_HOME = 0.1  # of a table; fewer samples may fit the training scale by chance


@dataclass(frozen=True, eq=False)
class Placed:
    """Some samples, with a column for each shared gene."""

    converted: np.ndarray
    alone: np.ndarray  # each by itself on the training scale, but for its platform offsets
    offsets: np.ndarray  # their SD in each sample; 0 for one that is used as it is
    aligned: np.ndarray  # with the offsets that the cohort shows taken off, where it shows any
    flat: np.ndarray  # has one value in all genes
    failed: np.ndarray
    foreign: np.ndarray
    off_scale: np.ndarray  # does not fit, and the user allowed no alignment that would help


@dataclass(frozen=True, eq=False)
class Cohort:
    """The samples that were read together, and what they showed."""

    rows: np.ndarray
    alone: np.ndarray
    offsets: np.ndarray
    line: tuple[float, float]  # the usual sample's slope and intercept to the training scale
    platform: Platform

    @property
    def in_own_units(self) -> np.ndarray:
        return (self.alone - self.line[1]) / self.line[0]


class Alignment:
    def __init__(
        self, shared: SharedGenes, align: Align, stated: Stated, known: np.ndarray | None = None
    ) -> None:
        """`known` has a class code for each sample, for calibrating."""
        n_samples = shared.data.shape[0]
        if align not in ALIGNS:
            raise ValueError(f"align must be one of {ALIGNS}, not {align!r}.")
        if align == "cohort" and n_samples < SMALLEST_FORCED_COHORT:
            raise ValueError(
                f"Aligning gene by gene needs {SMALLEST_FORCED_COHORT} samples; "
                f"there are {n_samples}."
            )
        self.shared, self.align, self.scale = shared, align, Scale(shared)
        self.stated, self._known = stated, np.full(n_samples, UNKNOWN) if known is None else known
        if align == "none":
            self.conversion = as_in_training(shared, stated)
        else:
            self.conversion = best_conversion(shared, self.scale, stated)
        shared.pick_twins(self.conversion)
        in_panel = np.arange(len(shared.roles)) < len(shared.in_panel)
        self.markers = np.flatnonzero((shared.roles & MARKER > 0) | in_panel)
        self.centred = False
        self.near_home = False  # the table seems to come from the training platform
        self.cohort: Cohort | None = None
        self._foreign: bool | None = None  # None: no cohort shows platform offsets
        self._shift: checks.Shift | None = None
        self._peers: checks.Peers | None = None
        self._line: tuple[float, float] | None = None  # a slope and intercept for all samples
        if n_samples >= SMALLEST_COHORT:
            self._study_cohort()

    def _study_cohort(self) -> None:
        shared, scale = self.shared, self.scale
        values = shared.read(shared.sampled, self.conversion)
        peers = checks.Peers(values)
        failed = peers.failed(values) | self.without_reference(shared.sampled)
        sound = ~failed & ~checks.flat(values) & (self._known[shared.sampled] != OTHER)
        rows, values = shared.sampled[sound], values[sound]
        if len(values) < SMALLEST_COHORT:
            return
        self._peers = peers
        self.centred = checks.is_centred(values, len(shared.sampled) == shared.data.shape[0])
        forced = self.centred or self.align == "cohort"
        shift = self._shift_of(values)
        if self.align != "alone" and shift.is_real:
            self._shift = shift
        moved = self._moves(values)
        if self.align != "alone":
            some_fit = bool(np.sum(~moved) >= max(2, _HOME * len(values)))
            self.near_home = some_fit or shift.typical < _SAME_PLATFORM
        if moved.sum() < max(SMALLEST_COHORT, len(values) / 2):
            return
        rows, values, together = rows[moved], values[moved], self.align in ("auto", "cohort")
        few = len(shared.genes) < ENOUGH_FOR_PROFILE
        evened = self.conversion.amounts is not None or self.conversion.treatment.kind == "delta_ct"
        if together and (self.centred or scale.level_tells_class or few or evened):
            slope = scale.amplitude / max(float(row_moments(values.reshape(1, -1))[1][0]), 1e-300)
            self._line = slope, scale.mean - slope * float(np.nanmean(values))
        alone, offsets = self._by_itself(values)
        if not (forced or self._shift_of(alone).is_real):
            return
        sizes = shared.training.sizes
        self._foreign = is_foreign(alone, shared.genes, self.markers, sum(sizes))
        if together:
            results, vagueness = self._levels(alone, offsets)
            platform = read_cohort(
                alone, shared.genes, self.markers, sizes, results, vagueness, self._known[rows]
            )
            slope, intercept = self._line or np.median(scale.lines(values), axis=1)
            self.cohort = Cohort(rows, alone, offsets, (slope, intercept), platform)
            # A second platform would show several classes; one unknown class does not.
            self.near_home &= platform.structure < MIXED

    @property
    def is_foreign(self) -> bool:
        return bool(self._foreign)

    def without_reference(self, rows: np.ndarray) -> np.ndarray:
        """Marks the samples whose reference genes failed."""
        amounts = self.conversion.amounts
        return amounts.failed[rows] if amounts else np.zeros(len(rows), dtype=bool)

    def _shift_of(self, values: np.ndarray) -> checks.Shift:
        genes, n_trained = self.shared.profile, sum(self.shared.training.sizes)
        return checks.Shift(values[:, genes], self.shared.genes[genes], n_trained)

    def _moves(self, values: np.ndarray) -> np.ndarray:
        """Marks the samples that cannot be used as they are."""
        if self.align in ("sample", "cohort") or (self.centred and self.align != "alone"):
            return np.ones(len(values), dtype=bool)
        moves = ~self.scale.fits(values)
        if self._shift:
            moves |= self._shift.shared_by(values[:, self.shared.profile])
        return moves

    def _levels(self, alone: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, float]:
        """The samples' results on the markers, each by itself, and how vague those are."""
        results, vagueness = (
            np.zeros((len(alone), self.shared.genes.n_classes)),
            np.zeros(len(alone)),
        )
        if self.centred:
            return results, np.inf
        for spread in np.unique(offsets):
            rows, rule = offsets == spread, self.rule(self.markers, spread)
            results[rows], vagueness[rows] = (
                rule.results(alone[rows][:, self.markers]),
                rule.vagueness,
            )
        return results, float(np.median(vagueness))

    def strangeness(self, offsets: float) -> float:
        return self.scale.strangeness(offsets) if offsets else 0.0

    def strength(self, offsets: float) -> float:
        return 1 - (1 - STRANGE_STRENGTH) * self.strangeness(offsets)

    def rule(self, genes: np.ndarray, offsets: float) -> Rule:
        """For samples read alone whose offsets have this SD."""
        summaries, sizes = self.shared.genes[genes], self.shared.training.sizes
        return fit_rule(summaries, sizes, offsets=offsets or None, strength=self.strength(offsets))

    def place(self, rows: np.ndarray) -> Placed:
        converted = self.shared.read(rows, self.conversion)
        alone, offsets = self._by_itself(converted)
        moved = offsets > 0
        flat, failed, foreign, off_scale = np.zeros((4, len(rows)), dtype=bool)
        if moved.any():
            flat[moved] = checks.flat(converted[moved])
            failed[flat] = ~np.nan_to_num(self.shared.read(rows[flat])).any(axis=1)
            judged, genes = moved & ~flat, self.shared.genes
            if self._peers:
                failed[judged] = self._peers.failed(converted[judged])
            known = self._foreign is not None
            foreign[judged] = self._foreign if known else lack_profile(converted[judged], genes)
        if self.align == "none":
            alone, offsets, off_scale = converted, np.zeros(len(rows)), moved & ~flat
        elif self.align == "scale":
            off_scale = moved & ~flat & (~self.scale.fits(alone) | (self._foreign is not None))
        aligned = alone
        if self.cohort:
            aligned = np.where(moved[:, None], self.cohort.platform.apply(alone), alone)
        return Placed(converted, alone, offsets, aligned, flat, failed, foreign, off_scale)

    def _by_itself(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moved, offsets = self._moves(values), np.zeros(len(values))
        if not moved.any():
            return values, offsets
        some = values[moved]
        slope, intercept = self._line or (part[:, None] for part in self.scale.lines(some))
        some = some * slope + intercept
        if self.align == "sample":
            some = np.array([lowess.straighten(row, self.shared) for row in some])
        alone = values.copy()
        alone[moved], offsets[moved] = some, self.scale.offsets(some)
        return alone, offsets
