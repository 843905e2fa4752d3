"""Cells as numbers, with either decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.data.classes import MISSING_TEXT
from ...core.threads import Progress
from ...text.phrases import shorten
from ..grid import Grid
from ..matrix import Remarks
from ..vocabulary import NUMBER_LIKE, UNDETECTED

MISSING = ["", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "<NA>", "null", "NULL"]
MISSING += ["Null", "None", "none", "?", "-", "--", "–", "—", ".", "ND", "n.d.", "n.a."]
NOT_DETECTED = 1e300  # stands for "Undetermined" until the whole table is known
# 1,234 or 1.234: a thousand and more, or one and a bit.
EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
CELLS_AT_ONCE = 400_000


@dataclass
class Numbers:
    values: np.ndarray  # rows x columns; NaN where the cell is missing or text
    is_text: np.ndarray


def parse_numbers(
    grid: Grid, ignore: Collection[int], remarks: Remarks, progress: Progress
) -> Numbers:
    """Parse a grid of equal rows. Columns in `ignore` have no say in the decimal mark."""
    width = grid.rows[0].count("\t") + 1
    some = grid.spread(max(10, 20_000 // width))
    decimal = _decimal_mark(grid, some, set(ignore), remarks)
    # Text at the edges is cut off, so that the block between parses as one column of floats.
    _, is_text = _mixed([cell for row in some for cell in grid.cells(row)], decimal)
    plain = np.flatnonzero(is_text.reshape(-1, width).mean(axis=0) < 0.3)
    plain = np.setdiff1d(plain, list(ignore))
    first, end = (int(plain[0]), int(plain[-1]) + 1) if len(plain) else (0, width)
    edges = np.r_[:first, end:width]

    numbers = Numbers(np.empty((len(grid), width)), np.zeros((len(grid), width), dtype=bool))
    step = max(1, CELLS_AT_ONCE // width)
    for start in range(0, len(grid), step):
        progress(start / len(grid))
        rows = slice(start, start + step)
        inner, outer = [], []
        for row in grid.rows[rows]:
            *left, rest = row.split("\t", first)
            middle, *right = rest.rsplit("\t", width - end)
            inner.append(middle)
            outer += left + right
        for columns, (values, text) in (
            (slice(first, end), _block("\t".join(inner), decimal)),
            (edges, _mixed(outer, decimal)),
        ):
            numbers.values[rows, columns] = values.reshape(len(inner), -1)
            numbers.is_text[rows, columns] = text.reshape(len(inner), -1)
    return numbers


def not_a_number(grid: Grid, row: int, column: int, name: str, remedy: str = "") -> ValueError:
    cell = grid.cells(row)[column]
    if NUMBER_LIKE.fullmatch(cell):
        remedy = "Use one decimal mark throughout the file, and no thousands separators."
    return ValueError(
        f"Line {grid.lines[row]}, column '{shorten(name)}': '{shorten(cell)}' cannot be read as a "
        f"number. {remedy or 'Correct it, or write NA if the value is missing.'}"
    )


def _block(cells: str, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        values = pd.read_csv(
            # The first row keeps pandas from taking an empty cell for an empty file.
            io.BytesIO(("0\n" + cells.replace("\t", "\n") + "\n").encode()),
            sep="\t",
            header=None,
            dtype=float,
            decimal=decimal,
            na_values=MISSING,
            keep_default_na=False,
            quoting=csv.QUOTE_NONE,
            skip_blank_lines=False,
            low_memory=False,
        ).to_numpy()[1:, 0]
    except ValueError:
        return _mixed(cells.split("\t"), decimal)
    return values, np.zeros(len(values), dtype=bool)


def _mixed(cells: list[str], decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """The slower way, for cells among which there is text or grouped thousands."""
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    mark, group = re.escape(decimal), "." if decimal == "," else ","
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{group} '’\u202f]\d{{3}})+(?:{mark}\d*)?")

    def plain(cell: str) -> str:
        cell = cell.strip().replace("−", "-")
        if cell in MISSING or (cell[0] == "[" and cell.casefold() in MISSING_TEXT):
            return ""
        if cell.casefold() in UNDETECTED:
            return repr(NOT_DETECTED)
        if grouped.fullmatch(cell):
            cell = re.sub(rf"[^-\d{mark}]", "", cell)
        return "text" if group in cell else cell.replace(",", ".")

    texts = np.array([plain(cell) for cell in distinct], dtype=object)
    values = np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float)
    return values[codes], (np.isnan(values) & (texts != ""))[codes]


def _decimal_mark(grid: Grid, some: range, ignore: set[int], remarks: Remarks) -> str:
    votes: Counter[str] = Counter()
    doubtful: dict[str, tuple[int, str]] = {}
    whole_in, doubtful_in = set(), set()
    for row in some:
        for column, cell in enumerate(grid.cells(row)):
            if column in ignore or not NUMBER_LIKE.fullmatch(cell):
                continue
            marks = re.findall("[.,]", cell)
            if EITHER.fullmatch(cell):
                doubtful.setdefault(marks[0], (grid.lines[row], cell))
                doubtful_in.add(column)
            elif marks and marks.count(marks[-1]) == 1:
                votes[marks[-1]] += 1
            elif marks:  # a mark that repeats separates thousands
                votes["." if marks[-1] == "," else ","] += 1
            elif cell != "0":
                whole_in.add(column)
    if votes or not doubtful:
        return votes.most_common(1)[0][0] if votes else "."
    mark = "," if "," in doubtful else "."
    line, cell = doubtful[mark]
    doubt = f"Line {line}: '{cell}' may mean {cell.replace(mark, '')} or {cell.replace(',', '.')}."
    # Three decimals or none, in one column, is how counts look with thousands separators.
    like_counts = bool(whole_in & doubtful_in)
    if grid.separator == ";" and len(doubtful) == 1 and not like_counts:
        return mark
    if grid.separator == ";" or mark == ",":
        raise ValueError(
            f"{doubt} Save the file as .xlsx, or with tabs, decimal points and no thousands "
            "separators."
        )
    if like_counts:
        remarks.warnings.append(
            f"{doubt} Points were read as decimal points. If they separate thousands, remove them."
        )
    return "."
