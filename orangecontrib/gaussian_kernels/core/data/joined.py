"""Several studies on one scale.

The model is the one that aligns new data: a value is its class's, on the study's own scale for
that gene, plus the study's offset for it. Here the classes are known, so least squares find both.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..constants import LEAST_PROFILE_SHARE
from ..threads import thread_map
from .classes import Classes, class_moments
from .expression import Expression, as_run
from .moments import known_mean
from .studies import Studies
from .treatment import Treatment, spread_rows

_BLOCK_VALUES = 250_000
_ROWS_PER_CELL = 200  # more hardly improve a mean
_PROBED_GENES = 500
PRIOR_SAMPLES = 10  # that hold each gene's scale near the usual gene's
_SATURATED = 10  # samples of a class at which a study has half of the most say
_SURE = 1.28  # standard errors: luck gets a difference this far in one study of ten
_KEPT = 1 / 3  # of the difference in all studies together


class Fit(NamedTuple):
    slope: np.ndarray  # studies x genes
    offset: np.ndarray  # NaN where the study lacks the gene
    drift: np.ndarray  # genes: the SD of their levels among the studies
    holds: np.ndarray  # genes x classes: studies in which the gene sets the class apart
    tried: np.ndarray  # genes x classes: studies that could show that
    separation: np.ndarray  # genes x classes: SDs from the nearest class, in the usual study
    anchor: int  # the study whose units all get


@dataclass(frozen=True, eq=False)
class Joined(Expression):
    """Without a `fit`, each study's values have had its own treatment and no more."""

    studies: Studies
    treatments: tuple[Treatment, ...]
    fit: Fit | None = None

    @classmethod
    def of_studies(cls, X: Any, studies: Studies, treat: Callable[[Any], Expression]) -> "Joined":
        treatments, factors = [], np.ones(X.shape[0])
        for code in range(len(studies.names)):
            own = np.flatnonzero(studies.codes == code)
            part = treat(X[as_run(own)])
            treatments.append(part.treatment)
            if part.factors is not None:
                factors[own] = part.factors
        return cls(X, Treatment(), factors, studies, tuple(treatments))

    @property
    def keeps_zeros(self) -> bool:
        return False

    @property
    def unaligned(self) -> "Joined":
        return replace(self, fit=None)

    def dense(self, rows: np.ndarray | slice, genes: np.ndarray | slice) -> np.ndarray:
        assert self.factors is not None
        part, codes = super().dense(rows, genes), self.studies.codes[rows]
        for code, treatment in enumerate(self.treatments):
            if treatment.changes_values and (own := codes == code).any():
                part[own] = treatment.on_values(part[own], self.factors[rows][own, None])
        if self.fit:
            part *= self.fit.slope[:, genes][codes]
            part += self.fit.offset[:, genes][codes]
        return part

    def only_rows(self, rows: np.ndarray) -> "Expression":
        studies = replace(self.studies, codes=self.studies.codes[rows])
        return replace(super().only_rows(rows), studies=studies)  # type: ignore[call-arg]

    def evened(self, values: np.ndarray, classes: Classes) -> np.ndarray:
        """With each class moved to one mean in all studies, so that only the samples' own
        scatter is left within it. The rows of `values` are `classes.rows`."""
        sizes, own = self.studies.cells(classes), self.studies.codes[classes.rows]
        cells = own * sizes.shape[1] + classes.codes
        used, cells = np.unique(cells, return_inverse=True)
        means, residuals, _ = class_moments(values, cells, len(used))
        members = np.eye(sizes.shape[1])[used % sizes.shape[1]].T
        counts = np.eye(len(used))[cells].T @ ~np.isnan(values)
        says = _says(counts)
        targets = members @ (says * means) / np.maximum(members @ says, 1e-300)
        return np.where(np.isnan(values), np.nan, residuals + targets[classes.codes])

    def fitted(self, classes: Classes) -> "Joined":
        """On the scale that these samples, with these classes, give."""
        data, cells = self.unaligned, _Cells(self.studies, classes)
        n_genes = data.shape[1]
        probe = cells.moments(data.values(cells.rows, spread_rows(n_genes, _PROBED_GENES)))
        units = np.array([_typical(row) for row in np.sqrt(probe.within)])
        step = max(_BLOCK_VALUES // len(cells.rows), 8)
        blocks = [slice(left, left + step) for left in range(0, n_genes, step)]
        parts = thread_map(
            lambda g: _solve(cells.moments(data.values(cells.rows, g)), units), blocks
        )
        slope, level, total, holds, tried, separation = (
            np.concatenate(p, -1) for p in zip(*parts, strict=True)
        )
        anchor, profile, drift = _consensus(level, total, cells.sizes.sum(axis=1))
        slope *= units[anchor]
        fit = Fit(slope, profile - level * slope, drift, holds.T, tried.T, separation.T, anchor)
        return replace(self, fit=fit)


class _Moments(NamedTuple):
    counts: np.ndarray  # studies x classes x genes
    means: np.ndarray
    within: np.ndarray  # studies x genes: the variance within classes


class _Cells:
    """The samples of each class in each study."""

    def __init__(self, studies: Studies, classes: Classes) -> None:
        self.sizes = studies.cells(classes)
        cells = studies.codes[classes.rows] * len(classes.labels) + classes.codes
        self.used = np.flatnonzero(self.sizes)
        members = [classes.rows[cells == cell] for cell in self.used]
        members = [rows[spread_rows(len(rows), _ROWS_PER_CELL)] for rows in members]
        self.rows, self.lengths = np.concatenate(members), np.array(list(map(len, members)))

    def moments(self, values: np.ndarray) -> _Moments:
        counts, means, squares = np.zeros((3, self.sizes.size, values.shape[1]))
        parts = np.split(values, np.cumsum(self.lengths)[:-1])
        for cell, part in zip(self.used, parts, strict=True):
            counts[cell], means[cell] = len(part), part.mean(axis=0)
            if np.isnan(means[cell]).any():
                counts[cell], means[cell] = (~np.isnan(part)).sum(axis=0), known_mean(part)
                part = np.where(np.isnan(part), means[cell], part)
            part -= means[cell]
            squares[cell] = np.einsum("ij,ij->j", part, part)
        counts, means, squares = (
            a.reshape(*self.sizes.shape, -1) for a in (counts, means, squares)
        )
        freedom = np.maximum(counts - 1, 0).sum(axis=1)
        return _Moments(counts, means, squares.sum(axis=1) / np.maximum(freedom, 1))


def _typical(spreads: np.ndarray) -> float:
    return float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0


def _solve(moments: _Moments, units: np.ndarray) -> tuple[np.ndarray, ...]:
    """Slopes to the usual gene's SDs, the studies' own levels and SDs, and the rest of a `Fit`."""
    counts, n = moments.counts, moments.counts.sum(axis=1)
    mix = counts / np.maximum(n, 1)[:, None]
    centre = (mix * moments.means).sum(axis=1)
    apart = (moments.means - centre[:, None]) / units[:, None, None]
    within = moments.within / units[:, None] ** 2
    seen = within + (mix * apart**2).sum(axis=1)
    share = n / np.maximum(n.sum(axis=0), 1)

    effects, middles = _two_way(counts, apart)
    # A study's spread, over what its class mix should give, shows its scale for the gene.
    mixed = (mix * effects**2).sum(axis=1) - (mix * effects).sum(axis=1) ** 2
    wanted = (share * within).sum(axis=0) + mixed
    noise = (np.sqrt(wanted) + 1) / 2
    slope = np.sqrt((n * wanted + PRIOR_SAMPLES * noise**2) / (n * seen + PRIOR_SAMPLES * noise**2))
    apart = apart * slope[:, None]
    effects, middles = _two_way(counts, apart)

    level = np.where(n > 0, centre + middles / slope * units[:, None], np.nan)
    noise, total = (np.sqrt(within) * slope + 1) / 2, np.sqrt(seen) * units[:, None]
    standard = (apart - middles[:, None]) / noise[:, None]
    holding = _holding(counts, apart, effects, noise)
    return slope / units[:, None], level, total, *holding, _separation(counts, standard)


def _says(counts: np.ndarray) -> np.ndarray:
    """Of each study in a class's mean. Studies differ, so no size gives one all the say."""
    return counts / (counts + _SATURATED)


def _separation(counts: np.ndarray, standard: np.ndarray) -> np.ndarray:
    says = _says(counts)
    means = (says * standard).sum(axis=0) / np.maximum(says.sum(axis=0), 1e-300)
    order = np.argsort(means, axis=0)
    steps = np.diff(np.take_along_axis(means, order, 0), axis=0, prepend=-np.inf, append=np.inf)
    np.put_along_axis(means, order, np.minimum(steps[:-1], steps[1:]), 0)
    return means


def _two_way(counts: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Class effects that average 0, and where that middle lies in each study."""
    sizes = np.maximum(counts.sum(axis=0), 1)
    pooled = (counts * means).sum(axis=0) / sizes
    # With the effects eliminated, the offsets solve a small system. Where gaps leave a gene's
    # studies unconnected, the ridge keeps their means level instead of making up a difference.
    by_gene = counts.transpose(2, 0, 1)
    system = -(by_gene / sizes.T[:, None]) @ by_gene.transpose(0, 2, 1)
    system += np.eye(len(counts)) * (by_gene.sum(axis=2)[:, None] + 1e-6)
    sides = (counts * (means - pooled)).sum(axis=1).T
    offsets = np.linalg.solve(system, sides[:, :, None])[:, :, 0].T
    effects = pooled - (counts * offsets[:, None]).sum(axis=0) / sizes
    middle = effects.mean(axis=0)
    return effects - middle, offsets + middle


def _holding(
    counts: np.ndarray, means: np.ndarray, effects: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A gene holds in a study where its class differs from the others there as it does in all."""
    has = counts > 0

    def over_rivals(table: np.ndarray) -> np.ndarray:
        return (has * table).sum(axis=1, keepdims=True)

    rivals, inverse = over_rivals(np.ones(1)), has / np.maximum(counts, 1)
    towards = rivals * effects - over_rivals(effects)

    def agreement(table: np.ndarray) -> np.ndarray:
        """The sum over rivals of the class's difference from each, times that in all studies."""
        return table * towards - effects * over_rivals(table) + over_rivals(table * effects)

    luck = towards**2 * inverse + (
        effects**2 * over_rivals(inverse)
        - 2 * effects * over_rivals(inverse * effects)
        + over_rivals(inverse * effects**2)
    )
    found, tried = agreement(means), has & (rivals > 1)
    holds = (found > _KEPT * agreement(effects)) & (
        found > _SURE * noise[:, None] * np.sqrt(np.maximum(luck, 0))
    )
    return (holds & tried).sum(axis=0, dtype=np.uint8), tried.sum(axis=0, dtype=np.uint8)


def _consensus(
    level: np.ndarray, total: np.ndarray, sizes: np.ndarray
) -> tuple[int, np.ndarray, np.ndarray]:
    """The anchor, the studies' mean profile in its units, and each gene's drift around that."""
    known = ~np.isnan(level)
    variance = known_mean((level - known_mean(level, axis=1)[:, None]) ** 2, axis=1)
    amplitude = variance + known_mean(np.where(known, total**2, np.nan), axis=1)
    # Ratios and centred values have no profile to add.
    shaped = variance > LEAST_PROFILE_SHARE * amplitude
    shaped = shaped if shaped.any() else sizes > 0
    anchor = int(np.argmax(sizes * shaped))
    profiles = np.empty(level.shape)
    for study, own in enumerate(level):
        both = np.where(known[study] & known[anchor], 0, np.nan)
        ours, theirs = known_mean(own + both), known_mean(level[anchor] + both)
        stretch = np.sqrt(amplitude[anchor] / max(amplitude[study], 1e-300))
        profiles[study] = (own - ours) * stretch + theirs
    counted = np.where(shaped[:, None] | ~known[shaped].any(axis=0), profiles, np.nan)
    profile = known_mean(counted)
    return anchor, profile, np.sqrt(known_mean((counted - profile) ** 2))
