"""Score every gene for every class, in blocks, on all cores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ..data.expression import ClassBand
from ..threads import Progress, no_progress, stage, thread_map
from . import areas
from .blocks import Block, DenseBlock, SparseBlock
from .study import Study
from .widths import Width

# Scores from here up count as equal, and distance from the nearest class orders them.
CLEAN = 0.995

# With several studies, the joined curves also reward humps that one study alone has. So most of
# a gene's merit is the area that the usual study's distance between class means would give.
_BY_MEANS = 0.75

_BLOCK_VALUES = 500_000
_BLOCK_STORED, _BAND_PIECE = 500_000, 4_000
_BLOCK_CURVES = 48_000


@dataclass(frozen=True, eq=False)
class Scores:
    """All arrays are genes x classes."""

    study: Study
    width: Width
    plain: np.ndarray
    adjusted: np.ndarray | None  # with the covariates' effects taken out
    means: np.ndarray  # class means in widths, from the gene's lowest value
    spread: np.ndarray  # genes x 2: SD within classes and overall, in the data's units
    class_means: np.ndarray  # in the data's units
    pattern: np.ndarray | None  # indices into PATTERNS
    rival: np.ndarray | None  # class codes

    @cached_property
    def level(self) -> np.ndarray:
        """genes: the mean of the class means."""
        return self.class_means.mean(axis=1)

    @cached_property
    def usual_spread(self) -> float:
        varying = self.spread[self.spread[:, 0] > 0, 0]
        return float(np.median(varying)) if len(varying) else 0.0

    @cached_property
    def decisive(self) -> np.ndarray:
        """What orders genes. Predictors keep measured values, so a gene must be good both ways."""
        if (joining := self.study.joining) is None:
            return self.plain if self.adjusted is None else np.minimum(self.plain, self.adjusted)
        carried = 2 * ndtr(joining.separation / 2) - 1
        score = _BY_MEANS * carried + (1 - _BY_MEANS) * self.plain
        if self.adjusted is not None:
            score *= np.minimum(self.adjusted / np.maximum(self.plain, 1e-9), 1)
        return score

    def best_probes(self, among: np.ndarray) -> np.ndarray:
        """Of the marked columns, each gene's best. It is the same for all classes."""
        columns = np.flatnonzero(among)
        genes = self.study.genes.gene_of[columns]
        if np.array_equal(genes, columns):
            return among
        best = np.nan_to_num(self.decisive[columns], nan=-1).max(axis=1).round(4)
        order = np.lexsort((-self.spread[columns, 1], -best))
        marks = np.zeros(len(among), dtype=bool)
        marks[columns[order[np.unique(genes[order], return_index=True)[1]]]] = True
        return marks

    def columns_of(self, names: Sequence[str]) -> np.ndarray:
        """The best column of each named gene that has a score, in the order of the names."""
        genes = self.study.genes
        best = self.best_probes(genes.named(names) & np.isfinite(self.plain[:, 0]))
        found = (column for match in genes.find(names) for column in match.columns if best[column])
        return np.array(list(dict.fromkeys(found)), dtype=int)

    def belongs(self, code: int) -> np.ndarray:
        """Two classes share each score, so a gene goes to the one that it is higher in."""
        if self.means.shape[1] > 2:
            return np.ones(len(self.means), dtype=bool)
        return self.means[:, code] >= self.means[:, 1 - code]

    def merit(self, code: int) -> np.ndarray:
        """The decisive score; the other class's genes, then unscored ones, fall below zero."""
        key = np.nan_to_num(np.minimum(self.decisive[:, code], CLEAN), nan=-3, copy=False)
        return key - 1.5 * ~self.belongs(code)

    def order(
        self, code: int, among: np.ndarray | None = None, top: int | None = None
    ) -> np.ndarray:
        """Genes for a class, best first; `among` masks the genes to consider."""
        key = self.merit(code)
        genes = np.arange(len(key)) if among is None else np.flatnonzero(among)
        if top is not None and top < len(genes):
            genes = genes[key[genes] >= np.partition(key[genes], -top)[-top] - 1e-4]
        means = self.means[genes]
        distance = np.delete(np.abs(means - means[:, [code]]), code, axis=1).min(axis=1)
        # Rounding keeps float noise, which follows the column order, from deciding.
        names = self.study.genes.alphabetical[genes]
        return genes[np.lexsort((names, -distance.round(3), -key[genes].round(4)))][:top]


def area_distance(area: np.ndarray) -> np.ndarray:
    """The distance in SDs at which two normal curves leave each other this area."""
    return 2 * ndtri((1 + np.minimum(area, CLEAN)) / 2)


def area_scores(
    X: Any,
    y: Any,
    width: str | float = "scott",
    *,
    scale: float = 1.0,
    covariates: Mapping[str, Any] | None = None,
) -> np.ndarray:
    """Genes in input order x classes in sorted order, for the values as given.

    With covariates these are the adjusted scores. A class under three samples has NaN.
    """
    study = Study.of(X, y, values="none", covariates=covariates, studies=False, groups=False)
    scores = score(study, Width(width, scale))
    return for_all_labels(scores.plain if scores.adjusted is None else scores.adjusted, study)


def for_all_labels(table: np.ndarray, study: Study) -> np.ndarray:
    """Put in a column of NaN for each class that was too small."""
    labels: list[Any] = [*study.classes.labels, *study.classes.too_small]
    padded = np.hstack([table, np.full((len(table), len(study.classes.too_small)), np.nan)])
    return padded[:, np.argsort(labels)]


def score(
    study: Study, width: Width, *, describe: bool = False, progress: Progress = no_progress
) -> Scores:
    """`describe` adds each gene's pattern and rival."""
    classes, data = study.classes, study.data
    shape = (data.shape[1], len(classes.labels))
    adjust = (
        study.covariates.adjuster(classes)
        if study.covariates and study.covariates.columns
        else None
    )
    scores = Scores(
        study,
        width,
        np.empty(shape),
        np.empty(shape) if adjust else None,
        np.empty(shape),
        np.empty((shape[0], 2)),
        np.empty(shape),
        np.empty(shape, np.uint8) if describe else None,
        np.empty(shape, np.uint8) if describe else None,
    )
    stays_sparse = data.is_sparse and data.keeps_zeros and adjust is None
    bands, start = [], 0.3 if stays_sparse or data.is_stored else 0.0
    if stays_sparse:
        bands = data.class_bands(classes, stage(progress, 0, start))
    columns = data if stays_sparse else data.by_columns(stage(progress, 0, start))

    def score_block(genes: slice) -> None:
        block: Block
        if bands:
            block = SparseBlock(bands, genes, classes)
        else:
            values = columns.dense(classes.rows, genes)
            if adjust and scores.adjusted is not None:
                adjusted = DenseBlock(adjust(values), classes)
                scores.adjusted[genes] = _areas(adjusted, width, classes.sizes)[0].T
            block = DenseBlock(values, classes)
        found = _areas(block, width, classes.sizes, describe)
        for table, part in zip(
            (
                scores.plain,
                scores.means,
                scores.spread,
                scores.class_means,
                scores.pattern,
                scores.rival,
            ),
            found,
            strict=True,
        ):
            if table is not None:
                table[genes] = part.T

    thread_map(score_block, _blocks(study, bands), stage(progress, start, 1))
    return scores


def _areas(
    block: Block, width: Width, sizes: np.ndarray, describe: bool = False
) -> tuple[np.ndarray, ...]:
    """Scores, means, spreads, class means, patterns and rivals, with genes last."""
    widths = width.relative(block)
    counts = np.maximum(block.counts, 1)
    means = block.sums / counts
    variances = np.maximum(block.squares / counts - means**2, 0)
    within = sizes @ variances / sizes.sum()
    spread = np.sqrt([within, within + means.var(axis=0)]) * block.span
    narrow = variances.min(axis=0) < (areas.NARROW * widths) ** 2
    own = np.empty(means.shape)
    pattern, rival = np.zeros((2, *means.shape), np.uint8)
    for genes, curves in areas.curves_on_grids(block, widths, narrow):
        if describe:
            pattern[:, genes], rival[:, genes] = areas.describe(curves, means[:, genes])
        own[:, genes] = areas.own_areas(curves)
    if len(own) == 2:
        own[:] = own.mean(axis=0)
    own[:, block.span == 0] = 0
    own[:, (2 * block.counts < sizes[:, None]).any(axis=0)] = np.nan
    return (
        np.minimum(own, 1),
        means / widths,
        spread,
        block.low + means * block.span,
        pattern,
        rival,
    )


def _blocks(study: Study, bands: list[ClassBand]) -> list[slice]:
    """Runs of genes with about as many values as the cache holds."""
    n_genes = study.data.shape[1]
    most = _BLOCK_CURVES // len(study.classes.labels)
    if bands:
        stored = sum(band.starts[1:].astype(np.int64) for band in bands)
        # Every block has a piece of each band, so very many bands need larger blocks.
        work = stored / max(_BLOCK_STORED, _BAND_PIECE * len(bands)) + np.arange(n_genes) / most
        edges = [0, *(np.flatnonzero(np.diff(work.astype(int))) + 1), n_genes]
    else:
        step = min(max(_BLOCK_VALUES // len(study.classes.rows), 8), most)
        edges = [*range(0, n_genes, step), n_genes]
    return list(map(slice, edges[:-1], edges[1:]))
