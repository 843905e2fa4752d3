"""Long tables, with a line for each sample and gene. qPCR instruments export these."""

import numpy as np
import pandas as pd

from ...core.data.classes import MISSING_TEXT
from ...core.threads import Progress
from ...text.phrases import counted
from .. import limits
from .. import vocabulary as words
from ..grid import Grid
from ..layout import orientation
from ..layout.numbers import NOT_DETECTED, not_a_number, parse_numbers
from ..matrix import Annotations, Matrix, Options, Pick, Remarks, annotate
from ..vocabulary import NUMBER_LIKE, is_a, key

_PREAMBLE = 100  # lines of an instrument's settings above the table
_CONTROL_WELLS = {"ntc", "nrt", "negctrl", "standard", "std"}


def find_long(grid: Grid) -> tuple[int, int, int] | None:
    """The header's row, and the columns of samples and of genes."""
    for top in range(min(len(grid) - 2, _PREAMBLE)):
        if not 2 <= grid.rows[top].count("\t") <= _PREAMBLE:
            continue
        names = grid.cells(top)
        sides = [
            [c for c, name in enumerate(names) if is_a(pattern, name)]
            for pattern in (words.SAMPLE_HEADING, words.GENE_HEADING)
        ]
        # Of "Patient" and "Sample", the sample is the finer.
        sides[0].sort(key=lambda c: not key(names[c]).startswith("sample"))
        if not all(sides) and (top or len(grid.filled(top)) != 3):
            continue
        body = _body(grid, top, 3)
        if len(body) < 2:
            continue
        sample, gene = (sides[0][0], sides[1][0]) if all(sides) else (0, 1)
        first, second = body.columns([sample, gene])
        is_wide = not all(sides) and any(map(NUMBER_LIKE.fullmatch, first[:20] + second[:20]))
        samples, genes = list(dict.fromkeys(first)), list(dict.fromkeys(second))
        crossed = len(samples) * len(genes) <= 4 * len(body) and len(samples) < len(body)
        if crossed and not is_wide and (all(sides) or len(samples) * len(genes) == len(body)):
            turned = not all(sides) and orientation.genes_in_rows(names[0], genes, samples)[0]
            return (top, gene, sample) if turned else (top, sample, gene)
    return None


def read_long(
    grid: Grid, place: tuple[int, int, int], options: Options, progress: Progress
) -> Matrix:
    (top, sample, gene), remarks = place, Remarks()
    names = grid.cells(top)
    wells = _without_controls(
        _body(grid, top, max(sample, gene) + 1), names, [sample, gene], remarks
    )
    columns = wells.columns(range(len(names)))
    numeric = [
        c for c, cells in enumerate(columns) if c not in (sample, gene) and _are_values(cells)
    ]
    numeric = [c for c in numeric if not is_a(words.WELL_DETAIL, names[c])]
    if not numeric:
        raise ValueError("The table has a line for each sample and gene, but no column of values.")
    numeric.sort(key=lambda c: words.measure_rank(names[c]))
    pick = Pick.of([names[c] for c in numeric], options.measure, "measure")
    if len(numeric) > 1 and options.measure is None and not is_a(words.MEASURE, pick.taken):
        remarks.warnings.append(f"'{pick.taken}' was taken for the expression. Check the measure.")
    is_ct, cells = is_a(words.CT, pick.taken), columns[names.index(pick.taken)]
    # Bio-Rad writes NaN or N/A for a well that never crossed the threshold.
    cells = ["Undetermined" if is_ct and cell in ("NaN", "N/A") else cell for cell in cells]
    only = Grid([f"\t{cell}" for cell in cells], wells.lines, wells.separator)
    numbers = parse_numbers(only, [0], remarks, progress)
    if numbers.is_text[:, 1].any():
        raise not_a_number(only, int(numbers.is_text[:, 1].argmax()), 1, pick.taken)

    (rows, samples), (across, genes) = (
        pd.factorize(np.array(columns[c], dtype=object)) for c in (sample, gene)
    )
    limits.check(len(samples) * len(genes), limits.MAX_VALUES, "values")
    values = _means(
        numbers.values[:, 1], rows * len(genes) + across, len(samples) * len(genes), remarks
    )
    matrix = Matrix(
        "Long table", values.reshape(-1, len(genes)), list(samples), list(genes), remarks=remarks
    )
    others = {
        names[c]: cells
        for c, cells in enumerate(columns)
        if c not in (sample, gene, names.index(pick.taken))
    }
    matrix.sample_annotations, matrix.gene_annotations = (
        _constant(others, rows),
        _constant(others, across),
    )
    matrix.measure = pick
    return matrix


def _body(grid: Grid, top: int, fewest: int) -> Grid:
    """The rows below, up to the next section or the instrument's closing remarks."""
    end = top + 1
    width = len(grid.filled(top))
    while end < len(grid) and grid.rows[end][0] != "[":
        if grid.rows[end].rstrip().count("\t") + 1 < min(fewest, width) and width > 3:
            break
        end += 1
    return grid[top + 1 : end].padded(len(grid.cells(top)))


def _without_controls(body: Grid, names: list[str], naming: list[int], remarks: Remarks) -> Grid:
    kept = np.all([np.array(cells) != "" for cells in body.columns(naming)], axis=0)
    for name, marks in (("omit", {"true"}), ("task", _CONTROL_WELLS), ("content", _CONTROL_WELLS)):
        for column in (c for c, heading in enumerate(names) if key(heading) == name):
            kept &= [
                key(cell).rstrip("0123456789") not in marks for cell in body.columns([column])[0]
            ]
    if not kept.all():
        remarks.notes.append(
            f"Left out: {counted(int(np.sum(~kept)), 'line')} of controls, or omitted or unnamed."
        )
    rows = np.flatnonzero(kept)
    return Grid([body.rows[row] for row in rows], [body.lines[row] for row in rows], body.separator)


def _are_values(cells: list[str]) -> bool:
    some = [cell for cell in cells[:: len(cells) // 200 + 1] if cell.casefold() not in MISSING_TEXT]
    return 2 * sum(
        bool(NUMBER_LIKE.fullmatch(c)) or c.casefold() in words.UNDETECTED for c in some
    ) > len(some)


def _means(values: np.ndarray, cells: np.ndarray, size: int, remarks: Remarks) -> np.ndarray:
    """Of replicates, those that were detected count, if any was."""
    undetected = values == NOT_DETECTED
    known = ~undetected & ~np.isnan(values)
    counts, means = np.bincount(cells[known], minlength=size), np.full(size, np.nan)
    means[cells[undetected]] = NOT_DETECTED
    np.divide(np.bincount(cells[known], values[known], size), counts, out=means, where=counts > 0)
    if (most := np.bincount(cells).max()) > 1:
        remarks.notes.append(f"Up to {most} replicates of a sample and gene were averaged.")
    return means


def _constant(columns: Annotations, codes: np.ndarray) -> Annotations:
    """The columns that differ between these groups but never within one."""
    found: Annotations = {}
    firsts = np.unique(codes, return_index=True)[1]
    for name, cells in columns.items():
        column = np.array(cells, dtype=object)
        if len(set(cells)) > 1 and np.array_equal(column, column[firsts][codes]):
            annotate(found, name, column[firsts])
    return found
