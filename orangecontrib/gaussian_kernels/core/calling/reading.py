"""One training's reading of a table: each sample's log odds, and the checks that it fails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace

import numpy as np

from .. import constants as c
from ..data.expression import Expression, as_run
from ..predictors.panel import Panel
from ..threads import Progress, no_progress
from . import checks, model, votes
from .alignment import NO_COHORT, Alignment, Placed
from .model import Discriminant
from .shapes import Shapes

_CHUNK_VALUES = 1_000_000
_LOWESS_CHUNK = 10  # samples; each takes long enough to report progress


@dataclass(frozen=True, eq=False)
class Readout:
    """Every array has a row for each sample."""

    log_odds: np.ndarray  # x the training's classes
    slope: np.ndarray  # log odds for a unit of score; a vague reading has few
    cast: np.ndarray  # x predictors: genes with a value
    moved: np.ndarray
    elsewhere: np.ndarray  # has the offsets of another platform
    resemblance: np.ndarray  # see `Limits`; NaN where it was not measured, like the next three
    similarity: np.ndarray
    coherence: np.ndarray
    agreement: np.ndarray
    flat: np.ndarray
    failed: np.ndarray
    without_reference: np.ndarray
    foreign: np.ndarray
    off_scale: np.ndarray  # does not fit, and the user allowed no alignment that would help
    is_training: np.ndarray


@dataclass(frozen=True, eq=False)
class Reader:
    alignment: Alignment
    voting: np.ndarray  # the shared genes that take part
    shapes: Shapes
    _discriminants: dict[tuple[float, ...], Discriminant] = field(default_factory=dict)

    @classmethod
    def of(cls, alignment: Alignment, voting: np.ndarray | None = None) -> "Reader":
        shared = alignment.shared
        voting = np.arange(len(shared.in_panel)) if voting is None else voting
        genes = [shared.panel.genes[gene] for gene in shared.in_panel[voting]]
        return cls(alignment, voting, Shapes(genes, shared.genes[voting], shared.training))

    @property
    def panel(self) -> Panel:
        return self.alignment.shared.panel

    @property
    def unsure(self) -> bool:
        return self.alignment.conversion.unsure

    @property
    def is_blind(self) -> bool:
        """A signature needs other genes or other samples to tell high from low."""
        alignment = self.alignment
        others = alignment.conversion.standard is not None or any(
            p.cohorts for p in alignment.parts
        )
        return self.panel.training.is_template and not others

    def aligned(self, rows: np.ndarray) -> np.ndarray:
        """rows x the panel's genes."""
        return np.vstack(self._in_chunks(lambda reader, own: reader._aligned(own), rows))

    def _aligned(self, rows: np.ndarray) -> np.ndarray:
        return self.alignment.shared.on_panel(self.alignment.place(rows).aligned)

    def tally(self, progress: Progress = no_progress) -> np.ndarray:
        """See `votes.tally`. Large chunks share more of their look-ups."""
        parts = self._in_chunks(
            lambda reader, rows: votes.tally(reader.panel, reader._aligned(rows)),
            progress=progress,
            values=10 * _CHUNK_VALUES,
        )
        return np.concatenate(parts, axis=1)

    def readout(self, progress: Progress = no_progress) -> Readout:
        parts = self._in_chunks(Reader._read, progress=progress)
        return Readout(
            *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Readout))
        )

    def _in_chunks[Result](
        self,
        work: Callable[["Reader", np.ndarray], Result],
        rows: np.ndarray | None = None,
        progress: Progress = no_progress,
        values: int = _CHUNK_VALUES,
    ) -> list[Result]:
        """Each chunk's reader holds only the values at hand, so that it can be sent to a worker."""
        shared = self.alignment.shared
        step = _LOWESS_CHUNK if self.alignment.align == "sample" else values // len(shared.genes)
        _ = shared.marker_genes  # made once, for all chunks
        bare = self._reading(replace(shared.given, X=None))
        return shared.given.in_chunks(
            lambda data, own: work(bare._reading(data), own), step, rows, progress
        )

    def _reading(self, data: Expression) -> "Reader":
        return replace(
            self, alignment=replace(self.alignment, shared=self.alignment.shared.reading(data))
        )

    def groups(self, placed: Placed) -> Iterator[tuple[np.ndarray, Discriminant]]:
        """The samples that share a discriminant, with that."""
        part = np.where(placed.cohort == NO_COHORT, -1, placed.part)
        keys = np.column_stack([part, placed.cohort, placed.batch_sd])
        for key in sorted(set(map(tuple, keys.tolist()))):
            if key not in self._discriminants:
                self._discriminants[key] = self._fit(int(key[0]), int(key[1]), key[2])
            yield np.flatnonzero((keys == key).all(axis=1)), self._discriminants[key]

    def _fit(self, part: int, cohort: int, batch_sd: float) -> Discriminant:
        shared = self.alignment.shared
        genes, training = shared.genes[self.voting], shared.training
        if cohort != NO_COHORT:
            own = self.alignment.parts[part].cohorts[cohort]
            return model.together(genes, training, own[self.voting])
        return (
            model.alone(genes, training, batch_sd) if batch_sd else model.at_home(genes, training)
        )

    def values(self, placed: Placed, rows: np.ndarray) -> np.ndarray:
        return placed.scaled[as_run(rows)][:, as_run(self.voting)]

    def _by_shape(self, placed: Placed, rows: np.ndarray) -> np.ndarray:
        """Offsets that no cohort took off widen the kernels."""
        unknown = placed.batch_sd[rows[0]] if placed.cohort[rows[0]] == NO_COHORT else 0.0
        values = placed.aligned[np.ix_(rows, self.voting[self.shapes.genes])]
        return self.shapes.contributions(values, unknown)

    def log_odds(self, placed: Placed) -> tuple[np.ndarray, ...]:
        """samples x classes, and each sample's slope."""
        log_odds = np.zeros((len(placed.moved), self.alignment.shared.genes.n_classes))
        slope = np.zeros(len(log_odds))
        for rows, discriminant in self.groups(placed):
            values = self.values(placed, rows)
            scores = discriminant.scores(values)
            slope[rows] = discriminant.slope(scores)
            log_odds[rows] = scores * slope[rows, None] + self._by_shape(placed, rows).sum(axis=1)
        return log_odds, slope

    def contributions(self, samples: np.ndarray) -> np.ndarray:
        """samples x the panel's genes x classes. Over genes they add up to the log odds."""
        placed = self.alignment.place(samples)
        parts = np.zeros(
            (len(placed.moved), len(self.voting), self.alignment.shared.genes.n_classes)
        )
        for rows, discriminant in self.groups(placed):
            own = discriminant.contributions(self.values(placed, rows))
            own *= discriminant.slope(own.sum(axis=1))[:, None, None]
            own[:, self.shapes.genes] += self._by_shape(placed, rows)
            parts[rows] = own
        return self.alignment.shared.on_panel(parts, 0)

    def _read(self, rows: np.ndarray) -> Readout:
        placed = self.alignment.place(rows)
        alignment, moved = self.alignment, placed.moved
        shared, genes, parts = alignment.shared, alignment.shared.genes, alignment.parts
        log_odds, slope = self.log_odds(placed)
        flat, failed, foreign, off_scale = np.zeros((4, len(rows)), dtype=bool)
        resemblance, similarity, coherence, agreement = np.full((4, len(rows)), np.nan)
        marking, codes, home = shared.marker_genes, log_odds.argmax(axis=1), placed.batch_sd == 0
        resemblance[home] = checks.resemblance(
            placed.aligned[as_run(np.flatnonzero(home))][:, as_run(shared.markers)],
            marking,
            codes[home],
            shared.training,
        )
        if moved.any():
            odd, part = placed.converted[moved], placed.part[moved]
            flat[moved], failed[moved] = checks.flat(odd), alignment.failed(odd)
            shown = [(p.agreement, p.usual_likeness, p.coherence, p.is_anchored) for p in parts]
            agreed, usual, coherence[moved], anchored = np.array([*shown, [np.nan] * 4])[part].T
            agreement[moved] = np.where(anchored == 1, np.nan, agreed)
            marks, codes = np.ix_(moved, shared.markers), codes[moved]
            # Some platforms have no profile in common, and then a class's pattern shows the tissue.
            lacking = checks.lack_profile(odd, genes) & ~flat[moved] & np.isnan(agreed)
            strength = np.full(len(odd), np.inf)
            if lacking.any():
                own = placed.aligned[marks][lacking]
                strength[lacking] = np.nan_to_num(
                    checks.pattern_strength(own, marking, codes[lacking])
                )
            foreign[moved] = (agreed < c.OTHER_TISSUE) | (strength < c.SOME_PATTERN)
            likeness = np.nan_to_num(checks.likeness(placed.scaled[marks], marking, codes) - usual)
            pattern = checks.pattern(placed.aligned[marks], marking, codes)
            similarity[moved] = np.where(
                placed.cohort[moved] == NO_COHORT, np.nan, likeness + pattern
            )
            similarity[np.flatnonzero(moved)[strength < c.CLEAR_PATTERN]] = -np.inf
            if alignment.align in ("none", "scale"):
                off_scale[moved] = ~flat[moved] & ~shared.fits(placed.scaled[moved])
        return Readout(
            log_odds,
            slope,
            shared.panel.count(np.isfinite(shared.on_panel(placed.aligned))),
            moved,
            ~home,
            resemblance,
            similarity,
            coherence,
            agreement,
            flat,
            failed,
            alignment.without_reference(rows),
            foreign,
            off_scale,
            shared.is_training(placed.converted),
        )
