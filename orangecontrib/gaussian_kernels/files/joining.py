"""Several files' samples, plates or runs as one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..core.genes.spelling import numbered
from ..text.phrases import counted, listed
from . import limits
from .formats import nanostring, olink
from .matrix import Annotations, Matrix, Pick, Remarks
from .plates import long, replicates

SEVERAL_SAMPLES = (long.FORMAT, nanostring.PLEXSET, olink.FORMAT)  # on a plate or in a lane


def side_by_side(
    parts: Sequence[tuple[Any, np.ndarray]], names: Sequence[str], remarks: Remarks
) -> tuple[list[str], np.ndarray]:
    """Genes and values, from each part's genes and its values (one sample's or several rows)."""
    limits.check(sum(values.size for _, values in parts), limits.MAX_VALUES, "values")
    first = parts[0][0]
    if all(genes is first or np.array_equal(genes, first) for genes, _ in parts):
        return list(first), np.vstack([values for _, values in parts])
    frames = [pd.DataFrame(np.atleast_2d(v), columns=numbered(list(genes))) for genes, v in parts]
    sets = [frozenset(frame.columns) for frame in frames]
    usual = Counter(sets).most_common(1)[0][0]
    if odd := [(name, own) for name, own in zip(names, sets, strict=True) if own != usual]:
        if strangers := [name for name, own in odd if 2 * len(own & usual) < len(usual)]:
            raise ValueError(
                f"These have mostly other genes than the rest: {listed(strangers)}. They may be "
                "cut short, or made with another annotation. Leave them out, or make them again."
            )
        remarks.warnings.append(
            f"These have other genes than the rest: {listed(name for name, _ in odd)}. "
            "What a sample lacks is missing."
        )
    joined = pd.concat(frames)
    return list(joined.columns), joined.to_numpy(dtype=float)


def united_plates(plates: Sequence[Matrix], names: Sequence[str]) -> Matrix:
    """Plates may share samples, genes or both. What was measured on several is averaged."""
    samples = pd.Index(dict.fromkeys(sample for plate in plates for sample in plate.samples))
    genes = pd.Index(dict.fromkeys(gene for plate in plates for gene in plate.genes))
    limits.check(size := len(samples) * len(genes), limits.MAX_VALUES, "values")
    rows = [samples.get_indexer(plate.samples) for plate in plates]
    columns = [genes.get_indexer(plate.genes) for plate in plates]
    cells = np.concatenate(
        [np.add.outer(r * len(genes), c).ravel() for r, c in zip(rows, columns, strict=True)]
    )
    values = np.concatenate([plate.values.ravel() for plate in plates])
    remarks = sum(
        (plate.remarks for plate in plates),
        Remarks([f"{counted(len(plates), 'plate')} were joined."]),
    )
    remarks = Remarks(list(dict.fromkeys(remarks.notes)), list(dict.fromkeys(remarks.warnings)))
    repeats = np.bincount(cells[~np.isnan(values)], minlength=size).reshape(len(samples), -1)
    if len(again := samples[(repeats > 1).sum(axis=1) > (repeats > 0).sum(axis=1) / 2]):
        remarks.warnings.append(
            f"These have the same genes on several plates, and were averaged: {listed(again)}. "
            "If they are different samples, give them different names."
        )
    of_samples = [plate.sample_annotations for plate in plates]
    if sum(map(len, rows)) == len(samples):
        pairs = zip(names, plates, strict=True)
        of_samples = [
            {"Plate": [name] * len(p.samples), **p.sample_annotations} for name, p in pairs
        ]
    return replace(
        plates[0],
        values=replicates.means(values, cells, size).reshape(repeats.shape),
        samples=list(samples),
        genes=list(genes),
        sample_annotations=_placed(of_samples, rows, len(samples)),
        gene_annotations=_placed([plate.gene_annotations for plate in plates], columns, len(genes)),
        remarks=remarks,
        part=Pick(),
        strays=[well for plate in plates for well in plate.strays],
    )


def _placed(parts: Sequence[Annotations], places: Sequence[np.ndarray], size: int) -> Annotations:
    found = {name: np.full(size, "", dtype=object) for part in parts for name in part}
    for part, own in zip(parts, places, strict=True):
        for name, cells in part.items():
            found[name][own] = cells
    return {name: cells.tolist() for name, cells in found.items()}


def stacked_cells(runs: Sequence[Matrix], names: Sequence[str]) -> Matrix:
    """Barcodes come again in every run, so each gets its run's name."""
    if odd := [name for name, run in zip(names, runs, strict=True) if run.genes != runs[0].genes]:
        raise ValueError(
            f"These have other genes than {names[0]}: {listed(odd)}. Open each by itself."
        )
    limits.check(sum(run.values.nnz for run in runs), limits.MAX_VALUES, "values")
    pairs = [(name, cell) for name, run in zip(names, runs, strict=True) for cell in run.samples]
    return replace(
        runs[0],
        values=sp.vstack([run.values for run in runs], format="csr"),
        samples=[f"{name}_{cell}" for name, cell in pairs],
        sample_annotations={"Run": [name for name, _ in pairs]},
        remarks=Remarks([f"{counted(len(runs), 'run')} were joined."]) + runs[0].remarks,
    )
