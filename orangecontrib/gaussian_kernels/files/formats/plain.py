"""A plain table of values: delimited text, a worksheet, or the output of featureCounts."""

import re
from collections.abc import Iterable

import numpy as np

from ...core.threads import Progress
from ...text.phrases import listed
from .. import vocabulary as words
from ..grid import Grid
from ..layout import orientation, roles
from ..layout.header import counts_rows, split_header
from ..layout.measures import find_measures
from ..layout.numbers import parse_numbers
from ..matrix import (
    ANNOTATION,
    NAMES,
    VALUES,
    Annotations,
    Glimpse,
    Matrix,
    Options,
    Remarks,
    annotate,
)
from ..vocabulary import NUMBER_LIKE, is_a, is_heading
from .soft import PLATFORM_TABLE

FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
_GLIMPSED = 30  # rows at the top; a third as many at the bottom


class UnclearTable(ValueError):
    """The table was not read, but the user may mend that by giving its columns other roles."""

    def __init__(self, message: str, glimpse: Glimpse) -> None:
        super().__init__(message)
        self.glimpse = glimpse


def read_plain(grid: Grid, options: Options, progress: Progress) -> Matrix:
    remarks, given = Remarks(), options.roles
    names, line, body = split_header(grid, remarks)
    _check_header(names, line, remarks)
    chosen = [column for column, name in enumerate(names) if given.get(name) == NAMES]
    naming = chosen[0] if chosen else _naming_column(names, body, remarks)
    row_names, in_rows = _rows(names, body, naming, options.genes_in_rows, remarks)
    if unknown := set(given) - {*names, *row_names}:
        remarks.warnings.append(f"No row or column is named {listed(sorted(unknown))}.")

    named_rows, named_columns = roles.by_name(row_names, in_rows), roles.by_name(names, not in_rows)
    sure = np.array([given.get(name) == ANNOTATION for name in names])
    if naming is not None:
        sure[naming] = True
        sure[0] |= is_heading(names[0])  # row numbers
    numbers = parse_numbers(body, np.flatnonzero(sure | named_columns).tolist(), remarks, progress)
    no_number, unnamed = np.isnan(numbers.values), np.array(names, dtype=object) == ""
    empty = no_number.all(axis=0) & ~numbers.is_text.any(axis=0)
    textual, blank = roles.text_columns(body, numbers, named_rows), unnamed & empty
    sure |= textual | blank
    open_ = {
        c: names[c] for c in np.flatnonzero(~sure).tolist() if not is_a(words.SUMMARY, names[c])
    }
    measures = find_measures(open_, options.measure, options.name) if in_rows else None
    if measures:
        hidden = np.isin(np.arange(len(names)), measures.others)
        sure = np.array([c not in measures.samples for c in range(len(names))])
        remarks.notes.append(f"Each sample has several columns; '{measures.pick.taken}' was read.")
    else:
        hidden = blank
    columns = roles.settled(names, named_columns & (measures is None), sure, given, remarks)
    sure_rows = roles.text_rows(body, numbers, named_rows, ~columns)
    sure_rows |= (np.array(row_names, dtype=object) == "") & no_number.all(axis=1)
    rows = roles.settled(row_names, named_rows, sure_rows, given, remarks)

    glimpse = _glimpse(names, body, naming, row_names, rows, named_rows, columns)
    try:
        roles.check_numbers(body, names, numbers.is_text & ~rows[:, None] & ~columns)
        _check_values(names, line, ~columns, no_number[~rows][:, ~columns])
    except ValueError as error:
        raise UnclearTable(str(error), glimpse) from None
    odd = roles.odd_columns(numbers.values, rows, columns, textual & (measures is None))
    if doubted := [names[column] for column in np.flatnonzero(odd) if names[column] not in given]:
        remarks.warnings.append(
            f"Taken as expression, though unlike the other columns: {listed(doubted)}. "
            "If that is wrong, change the role in the File tab."
        )

    above, down, across = np.flatnonzero(rows), np.flatnonzero(~rows), np.flatnonzero(~columns)
    beside = [c for c in np.flatnonzero(columns & ~hidden & ~blank).tolist() if c != naming]
    renamed = measures.samples if measures else {}
    matrix = Matrix(
        "featureCounts" if names[:6] == FEATURE_COUNTS else "Table",
        numbers.values[np.ix_(down, across)],
        [row_names[row] for row in down],
        [renamed.get(column, names[column]) for column in across.tolist()],
        _annotations([names[column] for column in beside], body.columns(beside), down),
        _annotations([row_names[row] for row in above], map(body.cells, above.tolist()), across),
        remarks,
        genes_in_rows=False,
        can_turn=True,
        glimpse=glimpse,
    )
    if measures:
        matrix.measure = measures.pick
    if in_rows:
        matrix.turn()
    return matrix


def _rows(
    names: list[str], body: Grid, naming: int | None, in_rows: bool | None, remarks: Remarks
) -> tuple[list[str], bool]:
    """Their names, and whether they are genes."""
    if naming is not None:
        # Cluster's rows of array names and weights are named in the first column.
        firsts, row_names = body.columns([0, naming])
        row_names = [
            n or (f if is_a(words.SAMPLE_ANNOTATION, f) else "")
            for f, n in zip(firsts, row_names, strict=True)
        ]
        others = names[:naming] + names[naming + 1 :]
        return row_names, orientation.settled(in_rows, names[naming], others, row_names, remarks)
    if in_rows or (in_rows is None and orientation.by_names(names, []) > 0):
        raise ValueError("The rows have no names. Put the gene names in the first column.")
    return [str(row + 1) for row in range(len(body))], False


def _check_values(names: list[str], line: int, taken: np.ndarray, gaps: np.ndarray) -> None:
    """`taken` marks the columns of values."""
    titles = np.array(names, dtype=object)
    if any(is_a(words.P_VALUE, name) for name in names) and all(
        is_a(words.OF_A_TEST, name) for name in titles[taken][~gaps.all(axis=0)]
    ):
        raise ValueError(
            "This is a table of test results, such as fold changes and p values, with no "
            "column for any sample. Open the counts or intensities that the test was run on."
        )
    if gaps.all():
        if sum(is_a(words.GENE_HEADING, name) for name in names) > 1:
            raise ValueError(PLATFORM_TABLE)
        raise ValueError(
            "The table holds no expression values. If it describes the samples or the genes, "
            "open it under Classes or Gene names. A list of markers goes to Class Predictors."
        )
    if (unnamed := taken & (titles == "")).any():
        raise ValueError(
            f"Line {line}: column {unnamed.argmax() + 1} has values but no name. "
            "Check that each name stands above its own column."
        )


def _glimpse(
    names: list[str],
    body: Grid,
    naming: int | None,
    row_names: list[str],
    rows: np.ndarray,
    named: np.ndarray,
    columns: np.ndarray,
) -> Glimpse:
    count = len(body)
    shown = {*range(min(_GLIMPSED, count)), *range(max(count - _GLIMPSED // 3, 0), count)}
    shown |= set(np.flatnonzero(rows | named)[:_GLIMPSED].tolist())
    order = sorted(shown)
    return Glimpse(
        names,
        [body.cells(row) for row in order],
        [
            NAMES if c == naming else ANNOTATION if mark else VALUES
            for c, mark in enumerate(columns)
        ],
        [row_names[row] for row in order],
        [ANNOTATION if rows[row] else VALUES for row in order],
    )


def _annotations(names: list[str], lists: Iterable[list[str]], kept: np.ndarray) -> Annotations:
    annotations: Annotations = {}
    for name, cells in zip(names, lists, strict=True):
        annotate(annotations, name, (cells[index] for index in kept))
    return annotations


def _check_header(names: list[str], line: int, remarks: Remarks) -> None:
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
    first = body.columns([0])[0]
    if (counts_rows(first) and not is_a(words.GENE_HEADING, names[0])) or names[0] == "GID":
        # pandas, R and Cluster write row numbers before the real names.
        for column, cells in enumerate(body.columns(range(1, min(len(names), 4))), 1):
            is_text = not any(NUMBER_LIKE.fullmatch(cell) for cell in cells[:20])
            if is_heading(names[column]) or (is_text and len(set(cells)) > 0.8 * len(body)):
                return column
            if not is_text:
                break
        return 0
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
    if words.SAMPLE_NAME.fullmatch(names[0]):
        return None
    if len(set(first)) < 0.9 * len(first) or any(FRACTION.fullmatch(cell) for cell in first):
        remarks.warnings.append("The rows have no names, so they were taken as numbered samples.")
        return None
    remarks.warnings.append(
        f"The numbers in the first column, '{names[0]}', were taken as names. "
        "If they are values, add a column of names before them."
    )
    return 0
