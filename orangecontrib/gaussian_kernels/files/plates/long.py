"""Read a long table. qPCR instruments and Olink export these."""

import numpy as np
import pandas as pd

from ...core.data.classes import MISSING_TEXT
from ...core.genes.spelling import numbered
from ...core.threads import Progress
from ...text.phrases import counted, listed
from .. import limits
from .. import vocabulary as words
from ..grid import Grid
from ..layout.numbers import NOT_DETECTED, not_a_number, parse_numbers
from ..matrix import Annotations, Matrix, Options, Pick, Remarks, annotate
from ..vocabulary import NUMBER_LIKE, is_a
from . import controls, layout, replicates
from .finding import LongTable

FORMAT = "Long table"
_NO_CYCLE = 100  # instruments write 999, 0 or -1 for no signal


def read_long(table: LongTable, options: Options, progress: Progress) -> Matrix:
    remarks, body, names = Remarks(), table.body, numbered(table.names)
    limits.check(len(body) * len(names), limits.MAX_CELLS, "cells")
    wells = pd.DataFrame(
        dict(zip(names, body.columns(range(len(names))), strict=True)), dtype=object
    )
    wells.index = body.lines
    places = [name for name in names if is_a(words.WELL, name)]
    samples, genes, laid_out = _naming(table, wells, places, options)
    kept = controls.of_samples(wells, samples, remarks) & (samples != "") & (genes != "")
    if unnamed := int(np.sum((samples == "") ^ (genes == ""))):
        remarks.notes.append(f"Left out: {counted(unnamed, 'line')} without a sample or a gene.")
    wells, samples, genes = wells[kept], samples[kept], genes[kept]
    if wells.empty:
        raise ValueError("Every line is a control or has no name. Export the samples' wells too.")
    controls.warn_of_quality(wells, samples, remarks)
    pick = _measure(wells.drop(columns=[samples.name, genes.name]), options.measure, remarks)
    is_ct = is_a(words.CT, pick.taken)
    values = _values(wells[pick.taken], body.separator, is_ct, bool(places), remarks, progress)
    if (omitted := controls.omitted(wells, values != NOT_DETECTED)).any():
        remarks.notes.append(f"Left out: {counted(int(omitted.sum()), 'well')} marked as rejected.")
        values[omitted] = np.nan

    (rows, sample_names), (across, gene_names) = pd.factorize(samples), pd.factorize(genes)
    size, cells = len(sample_names) * len(gene_names), rows * len(gene_names) + across
    limits.check(size, limits.MAX_VALUES, "values")
    matrix = Matrix(
        FORMAT, None, list(sample_names), list(gene_names), remarks=remarks, measure=pick
    )
    if (most := np.bincount(cells).max()) > 1:
        remarks.notes.append(f"Up to {most} replicates of a sample and gene were averaged.")
    if is_ct and most > 1:
        where = wells[places[-1]] if places else "line " + wells.index.astype(str)
        _drop_strays(matrix, values, cells, samples + ", " + genes, np.asarray(where), options)
    matrix.values = replicates.means(values, cells, size).reshape(len(sample_names), -1)
    others = wells.drop(columns=[samples.name, genes.name, pick.taken, *places])
    matrix.sample_annotations, matrix.gene_annotations = (
        _constant(others, rows),
        _constant(others, across),
    )
    matrix.used_sheet = laid_out
    return matrix


def _naming(
    table: LongTable, wells: pd.DataFrame, places: list[str], options: Options
) -> tuple[pd.Series, pd.Series, bool]:
    """Each line's sample and gene, and whether they come from a layout, which joins `wells`."""

    def filled(column: int | None) -> str | None:
        return wells.columns[column] if column is not None and wells.iloc[:, column].any() else None

    sample, gene, dye = filled(table.sample), filled(table.gene), filled(table.column(words.DYE))
    if not gene and dye and wells[dye].nunique() > 1:
        gene = dye
    if sample and gene:
        return wells[sample], wells[gene], False
    lacking = " or ".join(what for what, has in (("samples", sample), ("genes", gene)) if not has)
    if not (options.sheet and places):
        raise ValueError(
            f"The export does not name its {lacking}. Name them in the instrument's program, or "
            f"open a plate layout under Classes. {layout.FORMS}"
        )
    plan = layout.read_layout(options.sheet)
    keys = (wells[place].map(layout.well_name) for place in places)
    plan = plan.reindex(max(keys, key=lambda some: some.isin(plan.index).sum())).fillna("")
    for name in plan:
        wells[f"{name} (layout)" if name == layout.GENE else name] = plan[name].to_numpy()
    sample = layout.SAMPLE if layout.SAMPLE in plan else sample
    # A layout has one target for a well, so it cannot replace those of several dyes.
    if layout.GENE in plan and not (gene and wells[places[-1]].duplicated().any()):
        gene = f"{layout.GENE} (layout)"
    if not (sample and gene and wells[sample].any() and wells[gene].any()):
        raise ValueError(f"The layout gives no {lacking} for these wells. {layout.FORMS}")
    return wells[sample], wells[gene], True


def _measure(wells: pd.DataFrame, wanted: str | None, remarks: Remarks) -> Pick:
    numeric = [
        name
        for name, cells in wells.items()
        if is_a(words.CT, name) or (not is_a(words.WELL_DETAIL, name) and _are_values(cells))
    ]
    numeric = [name for name in numeric if wells[name].any()]
    if not numeric:
        raise ValueError("The table has a line for each sample and gene, but no column of values.")
    pick = Pick.of(sorted(numeric, key=words.measure_rank), wanted, "measure")
    if len(numeric) > 1 and wanted is None and not is_a(words.MEASURE, pick.taken):
        remarks.warnings.append(f"'{pick.taken}' was taken for the expression. Check the measure.")
    return pick


def _are_values(cells: pd.Series) -> bool:
    some = [cell.casefold() for cell in cells.iloc[:: len(cells) // 200 + 1]]
    some = [cell for cell in some if cell not in MISSING_TEXT]
    return 2 * sum(bool(NUMBER_LIKE.fullmatch(c)) or c in words.UNDETECTED for c in some) > len(
        some
    )


def _values(
    cells: pd.Series,
    separator: str,
    is_ct: bool,
    is_plate: bool,
    remarks: Remarks,
    progress: Progress,
) -> np.ndarray:
    """An instrument leaves out the Ct of a well that never crossed the threshold."""
    only = Grid([f"\t{cell}" for cell in cells], cells.index.tolist(), separator)
    numbers = parse_numbers(only, [0], remarks, progress)
    if numbers.is_text[:, 1].any():
        raise not_a_number(only, int(numbers.is_text[:, 1].argmax()), 1, str(cells.name))
    values = numbers.values[:, 1]
    if is_ct:
        unread = np.isnan(values) if is_plate else cells.isin(("NaN", "N/A")).to_numpy()
        values[unread | (values <= 0) | (values >= _NO_CYCLE)] = NOT_DETECTED
    return values


def _drop_strays(
    matrix: Matrix,
    cycles: np.ndarray,
    cells: np.ndarray,
    names: pd.Series,
    wells: np.ndarray,
    options: Options,
) -> None:
    counted_in = np.flatnonzero(~np.isnan(cycles))
    stray, torn = (
        counted_in[marks] for marks in replicates.strays(cycles[counted_in], cells[counted_in])
    )
    matrix.strays = [f"{names.iloc[n]}: {cycles[n]:.1f} in {wells[n]}" for n in stray]
    dropped = [name not in options.put_back for name in matrix.strays]
    cycles[stray[dropped]] = np.nan
    if any(dropped):
        left = "; ".join(np.array(matrix.strays)[dropped][:5]) + ("; …" if sum(dropped) > 5 else "")
        matrix.remarks.warnings.append(
            f"Left out as far from the other replicates: {counted(sum(dropped), 'well')} ({left})."
        )
    if len(torn):
        pairs = listed((f"({name})" for name in names.iloc[torn].unique()), 4)
        matrix.remarks.warnings.append(f"These replicates disagree, and were averaged: {pairs}.")


def _constant(columns: pd.DataFrame, codes: np.ndarray) -> Annotations:
    """The columns that differ between these groups but never within one."""
    found: Annotations = {}
    firsts = np.unique(codes, return_index=True)[1]
    for name, cells in columns.items():
        column = cells.to_numpy()
        if cells.nunique() > 1 and np.array_equal(column, column[firsts][codes]):
            annotate(found, name, column[firsts])
    return found
