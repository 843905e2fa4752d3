"""New data and a training's summaries, side by side on the genes that both have."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from ..constants import COHORT_ROWS, ENOUGH_FOR_PROFILE, FITS
from ..data.classes import class_key
from ..data.expression import Expression
from ..data.moments import known_mean
from ..data.treatment import spread_rows
from ..genes.resolver import Match, Resolver
from ..predictors.fingerprints import FINGERPRINT_GENES, Fingerprints, on_centres
from ..predictors.panel import Panel, panels_of
from ..predictors.predictor import Predictor
from ..predictors.record import BACKGROUND, MARKER, Training, profile_genes, quality
from ..predictors.summaries import Summaries

# Puts values (some rows x columns) on a log scale, given those rows' indices.
type Convert = Callable[[np.ndarray, np.ndarray], np.ndarray]

_FAR = 8.0  # in log likelihood: four SDs


class NoGenesInCommon(ValueError):
    pass


@dataclass(frozen=True, eq=False)
class SharedGenes:
    """The panel's genes come first, then the landmarks."""

    panel: Panel
    data: Expression
    resolver: Resolver
    matches: list[Match]  # for each of the panel's genes
    in_panel: np.ndarray  # the panel's index of each shared one
    names: list[str]
    roles: np.ndarray
    genes: Summaries
    lengths: np.ndarray  # each one's number of columns in `given`
    given: Expression  # a copy, since the caller's matrix may change before votes are read

    @classmethod
    def of(cls, panel: Panel, data: Expression, resolver: Resolver, cycles: bool = False) -> Self:
        """With `cycles`, zeros are undetected wells, and never stand for absent genes."""
        landmarks, names = panel.training.landmarks, [gene.name for gene in panel.genes]
        role_of, voting = (
            dict(zip(landmarks.genes, landmarks.roles.tolist(), strict=True)),
            set(names),
        )
        extra = [place for place, name in enumerate(landmarks.genes) if name not in voting]
        names += [landmarks.genes[place] for place in extra]
        annotations = [gene.annotations for gene in panel.genes]
        matches = resolver.match(names, annotations + [landmarks.annotations[i] for i in extra])
        own = [gene.summary for gene in panel.genes]
        genes = landmarks.summaries.like(np.vstack([own, landmarks.summaries.table[extra]]))
        for gene in [] if cycles else _filled_with_zeros(data, matches, genes):
            matches[gene] = Match(only_zeros=True)
        found = np.flatnonzero([bool(match.columns) for match in matches])
        return cls(
            panel,
            data,
            resolver,
            matches[: len(own)],
            found[found < len(own)],
            [names[gene] for gene in found],
            np.array([role_of.get(names[gene], 0) for gene in found], dtype=int),
            genes[found],
            np.array([len(matches[gene].columns) for gene in found], dtype=int),
            data.only_columns(np.array([c for m in matches for c in m.columns], dtype=int)),
        )

    @property
    def training(self) -> Training:
        return self.panel.training

    @cached_property
    def sampled(self) -> np.ndarray:
        """The rows by which the table is judged."""
        return spread_rows(self.data.shape[0], COHORT_ROWS)

    @cached_property
    def markers(self) -> np.ndarray:
        """The genes that show a cohort's classes."""
        voting = np.arange(len(self.roles)) < len(self.in_panel)
        return np.flatnonzero(voting | (self.roles & MARKER > 0))

    @cached_property
    def marker_genes(self) -> Summaries:
        return self.genes[self.markers]

    def reading(self, data: Expression) -> Self:
        """With `data` in place of the values, and all that was worked out so far."""
        other = copy(self)
        vars(other).update(data=data, given=data)
        return other

    def fits(self, values: np.ndarray) -> np.ndarray:
        """Marks samples on the training scale. One too near the profile is off it too."""
        (middle, spread), n_trained = self.training.landmarks.quality, sum(self.training.sizes)
        # Fewer genes place a sample less surely, and so does a training of few samples.
        sampling = np.array([1, 0.5, 0.5]) / len(self.profile) + 0.02 / n_trained
        # Training samples took part in the means and SDs, and so lie closer than new ones will.
        oddness = (
            quality(values[:, self.profile], self._profile_genes) - middle - [0, 0, 1 / n_trained]
        )
        oddness /= np.sqrt(spread**2 + sampling)
        if len(self.profile) < ENOUGH_FOR_PROFILE:
            return oddness[:, 2] <= FITS
        return (np.abs(oddness) <= FITS).all(axis=1)

    @cached_property
    def _profile_genes(self) -> Summaries:
        return self.genes[self.profile]

    def is_training(self, values: np.ndarray) -> np.ndarray:
        """Marks the training samples: by their fingerprints, or by hits on the curves' centres."""
        known = on_centres((self.panel.genes[gene].curves for gene in self.in_panel), values)
        columns = dict(zip(self.names, range(len(self.names)), strict=True))
        for prints in self.training.fingerprints:
            if prints.genes and all(name in columns for name in prints.genes):
                known |= prints.known(values[:, [columns[name] for name in prints.genes]])
        return known

    def fingerprints(self, values: np.ndarray) -> tuple[Fingerprints, ...]:
        """The training's, with those of these converted samples, which become part of it."""
        if not len(values):
            return self.training.fingerprints
        genes = np.flatnonzero(np.isfinite(values).any(axis=0))[:FINGERPRINT_GENES]
        own = Fingerprints.of(
            [self.names[g] for g in genes], values[:, genes], np.zeros(len(values), int)
        )
        return *self.training.fingerprints, own

    def with_own_twins(self, convert: Convert) -> Self:
        """Where a name is repeated as in training, keep the column that is most like the gene's."""
        genes = [self.panel.genes[gene] for gene in self.in_panel]
        lengths, starts = self.lengths.copy(), np.cumsum(self.lengths) - self.lengths
        open_ = [
            i for i, gene in enumerate(genes) if gene.twins and gene.twins.others + 1 == lengths[i]
        ]
        if not open_:
            return self
        values = convert(self.given.values(self.sampled, slice(None)), self.sampled)
        single = self.profile[lengths[self.profile] == 1]
        if len(single) >= ENOUGH_FOR_PROFILE:
            values -= known_mean(values[:, starts[single]] - self.genes.level[single], axis=1)[
                :, None
            ]
        kept, matches = np.ones(values.shape[1], dtype=bool), list(self.matches)
        for gene in open_:
            own = slice(starts[gene], starts[gene] + lengths[gene])
            best = _most_like(
                values[:, own], self.genes.means[gene], self.genes.noise[gene], genes[gene].twins
            )
            match = matches[self.in_panel[gene]]
            matches[self.in_panel[gene]] = replace(match, columns=(match.columns[best],))
            kept[own] = np.arange(lengths[gene]) == best
        lengths[open_] = 1
        given = self.given.only_columns(np.flatnonzero(kept))
        return replace(self, matches=matches, lengths=lengths, given=given)

    @cached_property
    def profile(self) -> np.ndarray:
        return profile_genes(self.roles)

    @cached_property
    def is_assay(self) -> bool:
        """The data hold chosen genes, and too few others to show a sample's scale."""
        return int(np.count_nonzero(self.roles & BACKGROUND)) < ENOUGH_FOR_PROFILE

    def read(self, rows: np.ndarray, convert: Convert | None = None) -> np.ndarray:
        """rows x shared genes. A repeated gene gives the mean of its columns, taken last."""
        given = self.given.values(rows, slice(None))
        return group_means(convert(given, rows) if convert else given, self.lengths)

    def on_panel(self, shared: np.ndarray, absent: float = np.nan) -> np.ndarray:
        """From a column for each shared gene to one for each of the panel's."""
        if len(self.in_panel) == len(self.panel.genes):
            return shared[:, : len(self.in_panel)]
        values = np.full((len(shared), len(self.panel.genes), *shared.shape[2:]), float(absent))
        values[:, self.in_panel] = shared[:, : len(self.in_panel)]
        return values


def matched(
    predictors: Sequence[Predictor], data: Expression, resolver: Resolver, cycles: bool
) -> list[SharedGenes]:
    """For each training that has any of its genes in the data."""
    if not predictors:
        raise ValueError("No predictor is switched on.")
    panels = [SharedGenes.of(panel, data, resolver, cycles) for panel in panels_of(predictors)]
    readable = [shared for shared in panels if len(shared.in_panel)]
    covered = {class_key(p.label) for shared in readable for p in shared.panel.predictors}
    for shared in panels:
        if any(class_key(p.label) not in covered for p in shared.panel.predictors):
            raise NoGenesInCommon(_nothing_matches(shared.panel, resolver, len(panels) > 1))
    return readable


def _nothing_matches(panel: Panel, resolver: Resolver, one_of_several: bool) -> str:
    whose = ", ".join(p.name for p in panel.predictors[:4]) if one_of_several else "the predictors"
    wanted = ", ".join(gene.name for gene in panel.genes[:3])
    dates = (
        f" Names such as {resolver.dates[0]} look like spreadsheet dates." if resolver.dates else ""
    )
    return (
        f"No gene of {whose} is in the data. They have names like {wanted}; the data have names "
        f"like {', '.join(resolver.names[:3])}.{dates} For probes, open the platform's table under "
        "Gene names in Expression Data, or give a mapping table. If the genes are in rows, "
        "transpose the data."
    )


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


def _filled_with_zeros(data: Expression, matches: list[Match], summaries: Summaries) -> np.ndarray:
    """The genes that the data lack but list with zeros, as merged tables do.

    Real zeros fall on faint genes. These fall as often on bright ones that were never near zero.
    """
    genes = np.flatnonzero([bool(match.columns) for match in matches])
    empty, rows = np.ones(len(genes), dtype=bool), spread_rows(data.shape[0], COHORT_ROWS)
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
