"""One panel's look at new data: values aligned, votes counted, doubts measured."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import softmax

from ..data.treatment import Treatment
from ..predictors.predictor import Election
from ..threads import Progress, thread_map
from .alignment import Align, choose_alignment
from .election import contenders, elect
from .panel import Panel
from .repeats import Recogniser
from .shared_genes import SharedGenes
from .withholding import Likeness

_CHUNK_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class Counts:
    """Every array has a row for each sample."""

    before: np.ndarray  # x panel genes, as given
    aligned: np.ndarray  # x panel genes, on the training scale
    own: np.ndarray  # x predictors, like the next five
    cast: np.ndarray
    most_voted: np.ndarray
    height_share: np.ndarray
    standing: np.ndarray  # has enough of its genes
    results: np.ndarray  # what the election compares
    probabilities: np.ndarray  # x training classes
    likeness: np.ndarray  # to this panel's winner
    far: np.ndarray
    off_scale: np.ndarray
    favours_absent: np.ndarray  # the curves prefer a class that has no predictor
    seen: np.ndarray  # is one of the training samples


class Poll:
    def __init__(
        self,
        panel: Panel,
        shared: SharedGenes,
        election: Election,
        align: Align,
        treated: Treatment | None,
        covered: set[str],
    ) -> None:
        """`covered` holds the classes that have a predictor in any panel."""
        self.panel, self.shared = panel, shared
        self.alignment = choose_alignment(shared, align, treated)
        self.likeness = Likeness(shared)
        self.recognise = Recogniser(shared)
        self.absent = np.array([str(label) not in covered for label in panel.training.labels])
        self.present = np.zeros(len(panel.genes), dtype=bool)
        self.present[shared.in_panel] = True
        self.muted = self._muted()
        self.weights = panel.weights(election, self.present & ~self.muted)
        self.sharpness = panel.sharpness(self.weights)

    def _muted(self) -> np.ndarray:
        """Genes that fail in an aligned cohort, in every predictor that has them."""
        muted = self.present & (self.alignment.cohort is not None)
        for genes in self.panel.members:
            genes = genes[self.present[genes]]
            if self.alignment.cohort and len(genes):
                shared = np.searchsorted(self.shared.in_panel, genes)
                muted[genes] &= self.alignment.cohort.failing(shared)
        return muted

    def count(self, progress: Progress) -> Counts:
        n_samples = self.shared.data.shape[0]
        step = 10 if self.alignment.per_sample else max(_CHUNK_VALUES // len(self.shared.roles), 1)
        chunks = [slice(top, min(top + step, n_samples)) for top in range(0, n_samples, step)]
        parts = thread_map(self._count, chunks, progress)
        return Counts(
            *(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Counts))
        )

    def _count(self, rows: slice) -> Counts:
        panel, alignment = self.panel, self.alignment
        given, converted = self.shared.read(rows, alignment.conversion.apply)
        aligned = alignment.align(converted)
        before, values = self._on_panel(given), self._on_panel(aligned)
        known = np.isfinite(values)

        readings = panel.read(self.voting(values))
        tallies = panel.tallies(readings)
        cast = np.column_stack([tally.cast for tally in tallies])
        sizes = np.array([len(genes) for genes in panel.members])
        having = np.column_stack([known[:, genes].sum(axis=1) for genes in panel.members])
        standing = (2 * having >= sizes) & (having >= np.minimum(sizes, 2)) & (cast > 0)
        height_share = np.column_stack([tally.height_share for tally in tallies])
        by_class = panel.class_results(readings, self.weights, tallies)
        shares = np.column_stack([tally.share for tally in tallies])
        results = shares if self.weights is None else by_class[:, panel.codes]
        winner = panel.codes[
            elect(results, height_share, panel.codes, contenders(standing, cast)).winner
        ]

        favours_absent = np.zeros(len(values), dtype=bool)
        if self.absent.any():
            evidence = readings.weighted(np.ones(len(panel.genes)))
            own = evidence[np.arange(len(winner)), winner]
            favours_absent = evidence[:, self.absent].max(axis=1) >= own
        return Counts(
            before,
            values,
            np.column_stack([tally.own for tally in tallies]),
            cast,
            np.column_stack([tally.most_voted for tally in tallies]),
            height_share,
            standing,
            results,
            softmax(self.sharpness * by_class, axis=1),
            self.likeness(aligned, winner),
            self.likeness.far(aligned, winner),
            alignment.fit.misfit(aligned) > alignment.fit.limit(),
            favours_absent,
            self.recognise(converted),
        )

    def voting(self, aligned: np.ndarray) -> np.ndarray:
        return np.where(self.muted, np.nan, aligned)

    def _on_panel(self, shared_values: np.ndarray) -> np.ndarray:
        values = np.full((len(shared_values), len(self.present)), np.nan)
        values[:, self.present] = shared_values[:, : len(self.shared.in_panel)]
        return values
