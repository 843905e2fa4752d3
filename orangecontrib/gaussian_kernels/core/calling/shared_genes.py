"""New data and a panel's summaries, side by side on the genes that both have."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..data.expression import Expression
from ..data.treatment import spread_rows
from ..genes.resolver import Match, Resolver, group_means
from ..predictors.record import profile_genes
from ..predictors.summaries import Summaries
from .panel import Panel

# Puts values (some rows x columns) on a log scale, given those rows' indices.
Convert = Callable[[np.ndarray, np.ndarray], np.ndarray]

COHORT_ROWS = 1_000  # a larger table is judged by a seeded sample of this many


class SharedGenes:
    """The panel's genes come first, then the reference's."""

    def __init__(self, panel: Panel, data: Expression, resolver: Resolver) -> None:
        self.panel, self.data, self.training = panel, data, panel.training
        reference = panel.training.reference
        names = [gene.name for gene in panel.genes]
        role_of = dict(zip(reference.genes, reference.roles.tolist(), strict=True))
        voting = set(names)
        extra = [i for i, name in enumerate(reference.genes) if name not in voting]
        annotations = [g.annotations for g in panel.genes] + [
            reference.annotations[i] for i in extra
        ]
        names += [reference.genes[i] for i in extra]
        table = np.vstack(
            [[gene.summary for gene in panel.genes], reference.summaries.table[extra]]
        )

        matches = resolver.match(names, annotations)
        self.sampled = spread_rows(data.shape[0], COHORT_ROWS)
        everything = reference.summaries.like(table)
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

    @cached_property
    def profile(self) -> np.ndarray:
        return profile_genes(self.roles)

    def read(self, rows: np.ndarray, convert: Convert | None = None) -> np.ndarray:
        """rows x shared genes. A repeated gene gives the mean of its columns, taken last."""
        given = self._given.values(rows, slice(None))
        return group_means(convert(given, rows) if convert else given, self._lengths)

    def on_panel(self, shared: np.ndarray, absent: float = np.nan) -> np.ndarray:
        """From a column for each shared gene to one for each of the panel's."""
        values = np.full((len(shared), len(self.panel.genes), *shared.shape[2:]), float(absent))
        values[:, self.in_panel] = shared[:, : len(self.in_panel)]
        return values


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
