"""A plain table of values: delimited text, a worksheet, or the output of featureCounts."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from ...core.threads import Progress
from ...phrases import listed
from .. import vocabulary as words
from ..grid import Grid
from ..layout import orientation
from ..layout.header import split_header
from ..layout.numbers import NUMBER_LIKE, parse_numbers
from ..layout.roles import find_roles
from ..matrix import Annotations, Matrix, Remarks, annotate
from ..vocabulary import is_a, is_heading

FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")


def read_plain(
    grid: Grid, genes_in_rows: bool | None, annotations: Collection[str], progress: Progress
) -> Matrix:
    remarks = Remarks()
    names, line, body = split_header(grid, remarks)
    _check_header(names, line, body, remarks)
    naming = _naming_column(names, body, remarks)
    if naming is None:
        if genes_in_rows:
            raise ValueError("The rows have no names. Put the gene names in the first column.")
        row_names, genes_in_rows = [str(row + 1) for row in range(len(body))], False
    else:
        row_names = body.columns([naming])[0]
        if genes_in_rows is None:
            genes_in_rows = _recognise_orientation(names, naming, row_names, remarks)
    if unknown := set(annotations) - {*names, *row_names}:
        remarks.warnings.append(f"No row or column is named {listed(sorted(unknown))}.")

    patterns = (words.SAMPLE_ANNOTATION, words.GENE_ANNOTATION)
    for_rows, for_columns = patterns if genes_in_rows else patterns[::-1]
    named_rows = _named(row_names, for_rows, annotations)
    named_columns = _named(names, for_columns, annotations)
    if naming is not None:
        named_columns[naming] = True
        named_columns[0] |= is_heading(names[0])  # row numbers
    numbers = parse_numbers(body, np.flatnonzero(named_columns).tolist(), remarks, progress)
    no_number = np.isnan(numbers.values)
    named_rows |= (np.array(row_names, dtype=object) == "") & no_number.all(axis=1)
    unnamed = np.array(names, dtype=object) == ""
    blank = unnamed & no_number.all(axis=0) & ~numbers.is_text.any(axis=0)
    roles = find_roles(body, names, numbers, named_rows, named_columns | blank)
    if (unnamed & ~roles.columns).any():
        raise ValueError(
            f"Line {line}: column {(unnamed & ~roles.columns).argmax() + 1} has values but no "
            "name. Check that each name stands above its own column."
        )
    if roles.guessed:
        remarks.warnings.append(
            f"Taken as annotations, being unlike the other columns: "
            f"{listed(names[column] for column in roles.guessed)}. "
            "If they hold expression, move them in between the others."
        )

    rows, columns = np.flatnonzero(~roles.rows), np.flatnonzero(~roles.columns)
    beside = [int(column) for column in np.flatnonzero(roles.columns & ~blank) if column != naming]
    above = np.flatnonzero(roles.rows)
    of_rows = _annotations([names[column] for column in beside], body.columns(beside), rows)
    of_columns = _annotations([row_names[row] for row in above], map(body.cells, above), columns)
    values = numbers.values[np.ix_(rows, columns)]
    down, across = [row_names[row] for row in rows], [names[column] for column in columns]
    kind = "featureCounts" if names[:6] == FEATURE_COUNTS else "Table"
    if genes_in_rows:
        return Matrix(kind, values.T, across, down, of_columns, of_rows, remarks, True, False)
    return Matrix(kind, values, down, across, of_rows, of_columns, remarks, False, False)


def _recognise_orientation(
    names: list[str], naming: int, row_names: list[str], remarks: Remarks
) -> bool:
    others = names[:naming] + names[naming + 1 :]
    in_rows, sure = orientation.genes_in_rows(names[naming], others, row_names)
    if not sure:
        remarks.warnings.append(
            f"Genes were taken to be in {'rows' if in_rows else 'columns'}, "
            "but the file does not make that clear. Check it in the preview."
        )
    return in_rows


def _annotations(names: list[str], lists: Iterable[list[str]], kept: np.ndarray) -> Annotations:
    annotations: Annotations = {}
    for name, cells in zip(names, lists, strict=True):
        annotate(annotations, name, (cells[index] for index in kept))
    return annotations


def _named(names: list[str], pattern: re.Pattern[str], also: Collection[str]) -> np.ndarray:
    return np.array([name in also or is_a(pattern, name) for name in names])


def _check_header(names: list[str], line: int, body: Grid, remarks: Remarks) -> None:
    if {"continuous", "c"} & set(body.cells(0)[1:]) and "meta" in "".join(body.rows[1:2]).split():
        raise ValueError("This file is in Orange's own format. Open it with the File widget.")
    numeric = [name for name in names[1:] if NUMBER_LIKE.fullmatch(name)]
    if is_heading(names[0]) or 2 * len(numeric) < len(names) - 1:
        return
    if len(set(numeric)) < len(numeric) or not all(name.isdigit() for name in numeric):
        raise ValueError(
            f"Line {line} holds values where the column names should be. Add a line of names "
            "above it. If these are the names, start the line with 'Gene' or 'Sample'."
        )
    remarks.warnings.append(
        f"The numbers on line {line} were taken as column names. "
        "If they are values, add a line of names above them."
    )


def _naming_column(names: list[str], body: Grid, remarks: Remarks) -> int | None:
    """The column that names the rows, if there is one."""
    if len(names) < 2:
        raise ValueError("The table has one column only. It needs names and values.")
    first, second = body.columns([0, 1])
    counts_rows = any(first == [str(row + base) for row in range(len(body))] for base in (0, 1))
    if counts_rows and not is_a(words.GENE_HEADING, names[0]):
        # pandas and R write row numbers before the real names.
        is_text = not any(NUMBER_LIKE.fullmatch(cell) for cell in second[:20])
        return int(is_heading(names[1]) or (is_text and len(set(second)) > 0.8 * len(body)))
    if is_heading(names[0]):
        return 0
    is_text = 2 * sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in first) <= len(first)
    repeats = len(set(first)) < len(first)
    is_grouping = repeats and is_a(words.SAMPLE_ANNOTATION, names[0])
    if is_text and not is_grouping and not is_a(words.GENE_ANNOTATION, names[0]):
        return 0
    headed = next((column for column, name in enumerate(names) if name and is_heading(name)), None)
    if headed or is_grouping:
        return headed
    if is_text:
        return 0
    if len(set(first)) < 0.9 * len(first) or any(FRACTION.fullmatch(cell) for cell in first):
        remarks.warnings.append("The rows have no names, so they were taken as numbered samples.")
        return None
    remarks.warnings.append(
        f"The numbers in the first column, '{names[0]}', were taken as names. "
        "If they are values, add a column of names before them."
    )
    return 0
