"""What a signature needs besides the model: only classes that can be tested, and curves to show."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from .. import constants as c
from ..data.classes import MIN_CLASS_SIZE, Classes
from ..genes.resolver import Resolver
from ..predictors.panel import Panel, panels_of
from ..predictors.predictor import Predictor, summaries_of
from ..predictors.restricting import restricted
from ..scoring.curves import fit_curves
from ..scoring.widths import Width
from .matching import NoGenesInCommon
from .reading import Reader, Readout


def testable(predictors: Sequence[Predictor], resolver: Resolver) -> list[Predictor]:
    """A signature's class takes no samples if it is switched off, or if the data lack far more of
    its markers than of the others': a collection lists many types that one table cannot hold."""
    kept = {p.name: p for p in predictors if not p.training.signature}
    for panel in panels_of([p for p in predictors if p.training.signature]):
        found = np.array([bool(m.columns) for m in resolver.match([g.name for g in panel.genes])])
        pairs = zip(panel.predictors, panel.members, strict=True)
        sizes = np.abs(summaries_of(panel.genes, panel.training).means)
        shares = np.array([np.average(found[g], weights=sizes[g, p.code] + 1e-9) for p, g in pairs])
        least = min(c.LEAST_MARKERS * np.median(shares), np.sort(shares)[-2:][0])
        counts = panel.count(found[None])[0]
        enough = (shares >= c.FEWEST_MARKERS[0]) | (counts >= c.FEWEST_MARKERS[1])
        own = list(compress(panel.predictors, enough & (shares >= least)))
        if found.any() and len(own) < 2 <= len(panel.predictors):
            lacking = ", ".join(gene.name for gene in islice(compress(panel.genes, ~found), 5))
            raise NoGenesInCommon(
                f"The data have only {found.sum():,} of the signature's {len(found):,} genes, "
                f"which is too few to tell its classes apart. They lack {lacking}, for example. "
                "Open a table with all the genes that were measured."
            )
        if len({p.code for p in own}) == 1:
            raise ValueError(f"Of the signature's classes, only {own[0].label} is switched on.")
        kept |= {
            p.name: p
            for p in (restricted(own, [p.label for p in own]) if own else panel.predictors)
        }
    return [kept[p.name] for p in predictors if p.name in kept]


def with_own_curves(reader: Reader, readout: Readout, called: np.ndarray) -> Reader:
    """From the samples that are `called`. A class with too few of them has none."""
    shared = reader.alignment.shared
    rows = shared.sampled[called[shared.sampled]]
    codes = readout.log_odds[rows].argmax(axis=1)
    order = np.argsort(codes, kind="stable")
    order = order[np.bincount(codes)[codes[order]] >= MIN_CLASS_SIZE]
    if not len(order):
        return reader
    classes = Classes(shared.training.labels, rows[order], codes[order])
    values, genes = reader.aligned(classes.rows), list(shared.panel.genes)
    drawn = np.flatnonzero(np.isfinite(values).all(axis=0))
    for gene, curves in zip(
        drawn,
        fit_curves(values[:, drawn], classes.without_empty(), Width()) if len(drawn) else (),
        strict=True,
    ):
        lengths = np.zeros(len(classes.labels), dtype=int)
        lengths[classes.sizes > 0] = curves.lengths
        genes[gene] = replace(genes[gene], curves=replace(curves, lengths=lengths))
    pairs = zip(shared.panel.predictors, shared.panel.members, strict=True)
    panel = Panel([replace(p, genes=tuple(genes[gene] for gene in own)) for p, own in pairs])
    return replace(reader, alignment=replace(reader.alignment, shared=replace(shared, panel=panel)))
