"""New data and a panel's summaries, side by side on the genes that both have."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp

from ..data.expression import Expression
from ..data.moments import known_mean
from ..data.treatment import spread_rows
from ..genes.resolver import Match, Resolver
from ..predictors.record import BACKGROUND, ENOUGH_FOR_PROFILE, profile_genes
from ..predictors.summaries import Summaries
from .panel import Panel

# Puts values (some rows x columns) on a log scale, given those rows' indices.
type Convert = Callable[[np.ndarray, np.ndarray], np.ndarray]

_FAR = 8.0  # in log likelihood: four SDs
COHORT_ROWS = 1_000  # a larger table is judged by a seeded sample of this many


class SharedGenes:
    """The panel's genes come first, then the landmarks."""

    def __init__(
        self, panel: Panel, data: Expression, resolver: Resolver, zeros_are_real: bool = False
    ) -> None:
        self.panel, self.data, self.resolver = panel, data, resolver
        self.training = panel.training
        landmarks = panel.training.landmarks
        names = [gene.name for gene in panel.genes]
        role_of = dict(zip(landmarks.genes, landmarks.roles.tolist(), strict=True))
        voting = set(names)
        extra = [i for i, name in enumerate(landmarks.genes) if name not in voting]
        annotations = [g.annotations for g in panel.genes] + [
            landmarks.annotations[i] for i in extra
        ]
        names += [landmarks.genes[i] for i in extra]
        table = np.vstack(
            [[gene.summary for gene in panel.genes], landmarks.summaries.table[extra]]
        )

        matches = resolver.match(names, annotations)
        self.sampled = spread_rows(data.shape[0], COHORT_ROWS)
        everything = landmarks.summaries.like(table)
        if not zeros_are_real:
            for gene in _filled_with_zeros(data, self.sampled, matches, everything):
                matches[gene] = Match(only_zeros=True)
        self.panel_matches = matches[: len(panel.genes)]
        found = np.flatnonzero([bool(match.columns) for match in matches])
        self.in_panel = found[found < len(panel.genes)]  # the panel's index of each shared one
        self.names = [names[gene] for gene in found]
        self.roles = np.array([role_of.get(name, 0) for name in self.names], dtype=int)
        self.genes = everything[found]
        self._lengths = np.array([len(matches[gene].columns) for gene in found], dtype=int)
        columns = np.array([c for gene in found for c in matches[gene].columns], dtype=int)
        # A copy, since votes and explanations are read later and the caller's matrix may change.
        self._given = data.only_columns(columns)

    def pick_twins(self, convert: Convert) -> None:
        """Where a name is repeated as in training, keep the column that is most like the gene's."""
        genes = [self.panel.genes[gene] for gene in self.in_panel]
        lengths, starts = self._lengths, np.cumsum(self._lengths) - self._lengths
        open_ = [
            i for i, gene in enumerate(genes) if gene.twins and gene.twins.others + 1 == lengths[i]
        ]
        if not open_:
            return
        values = convert(self._given.values(self.sampled, slice(None)), self.sampled)
        single = self.profile[lengths[self.profile] == 1]
        if len(single) >= ENOUGH_FOR_PROFILE:
            values -= known_mean(values[:, starts[single]] - self.genes.level[single], axis=1)[
                :, None
            ]
        kept = np.ones(values.shape[1], dtype=bool)
        for gene in open_:
            own = slice(starts[gene], starts[gene] + lengths[gene])
            best = _most_like(
                values[:, own], self.genes.means[gene], self.genes.noise[gene], genes[gene].twins
            )
            match = self.panel_matches[self.in_panel[gene]]
            self.panel_matches[self.in_panel[gene]] = replace(match, columns=(match.columns[best],))
            kept[own] = np.arange(lengths[gene]) == best
        lengths[open_] = 1
        self._given = self._given.only_columns(np.flatnonzero(kept))

    @cached_property
    def profile(self) -> np.ndarray:
        return profile_genes(self.roles)

    @cached_property
    def is_assay(self) -> bool:
        """The data hold chosen genes, and too few others to show a sample's scale."""
        return int(np.count_nonzero(self.roles & BACKGROUND)) < ENOUGH_FOR_PROFILE

    def read(self, rows: np.ndarray, convert: Convert | None = None) -> np.ndarray:
        """rows x shared genes. A repeated gene gives the mean of its columns, taken last."""
        given = self._given.values(rows, slice(None))
        return group_means(convert(given, rows) if convert else given, self._lengths)

    def on_panel(self, shared: np.ndarray, absent: float = np.nan) -> np.ndarray:
        """From a column for each shared gene to one for each of the panel's."""
        if len(self.in_panel) == len(self.panel.genes):
            return shared[:, : len(self.in_panel)]
        values = np.full((len(shared), len(self.panel.genes), *shared.shape[2:]), float(absent))
        values[:, self.in_panel] = shared[:, : len(self.in_panel)]
        return values


def group_means(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean of the known values in each run of columns."""
    if len(sizes) == values.shape[1]:
        return values
    starts = np.cumsum(sizes) - sizes
    counts = np.add.reduceat(np.isfinite(values), starts, axis=1, dtype=float)
    counts[counts == 0] = np.nan
    return np.add.reduceat(np.nan_to_num(values), starts, axis=1) / counts


def _most_like(values: np.ndarray, means: np.ndarray, noise: float, twins: Any) -> int:
    """The column that the gene's classes explain best, beside how well its twins would."""
    own = logsumexp(-(((values[:, :, None] - means) / noise) ** 2) / 2, axis=2)
    other = -(((values - twins.mean) / max(twins.spread, noise)) ** 2) / 2
    # A value far from both is no twin's, but not the gene's either.
    return int(np.nansum(own - np.maximum(other, -_FAR), axis=0).argmax())


def _filled_with_zeros(
    data: Expression, rows: np.ndarray, matches: list[Match], summaries: Summaries
) -> np.ndarray:
    """The genes that the data lack but list with zeros, as merged tables do.

    Real zeros fall on faint genes. These fall as often on bright ones that were never near zero.
    """
    genes = np.flatnonzero([bool(match.columns) for match in matches])
    empty = np.ones(len(genes), dtype=bool)
    for some in (rows[:4], rows):  # a few rows clear most genes
        columns = np.array([matches[gene].columns[0] for gene in genes[empty]], dtype=int)
        empty[empty] = ~data.values(some, columns).any(axis=0)
    level, far = summaries.level, np.abs(summaries.means).min(axis=1) > 3 * summaries.noise
    seen = ((summaries.zeros == 0) & far)[genes]
    if not (empty & seen).any() or empty.all():
        return genes[:0]
    bright = seen & (level[genes] >= np.median(level[genes][seen]))
    filled = empty[bright].sum() >= 2 and empty[bright].mean() >= 0.7 * empty.mean()
    return genes[empty & filled]
