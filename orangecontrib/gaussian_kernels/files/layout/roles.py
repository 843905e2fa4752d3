"""Tell the rows and columns that hold expression from those that annotate it."""

import re
from dataclasses import dataclass

import numpy as np

from ..grid import Grid
from .numbers import Numbers, not_a_number

# Meant as a number, though it cannot be read as one.
NEARLY_NUMBER = re.compile(r"[<>~]?\s*[-+−]?\d[\d.,]*\s*%?")


@dataclass
class Roles:
    """Masks of the annotating rows and columns."""

    rows: np.ndarray
    columns: np.ndarray
    guessed: list[int]  # columns of numbers that were set apart for their looks alone


def find_roles(
    body: Grid, names: list[str], numbers: Numbers, rows: np.ndarray, columns: np.ndarray
) -> Roles:
    """Extend the rows and columns that are known by name with those known by content."""
    is_text, is_number = numbers.is_text, ~np.isnan(numbers.values)
    texts, counts = is_text[~rows].sum(axis=0), is_number[~rows].sum(axis=0)
    textual = texts > 4 * counts
    some = [body.cells(row) for row in body.spread(30)] if (textual & ~columns).any() else []
    for column in np.flatnonzero(textual & ~columns):
        nearly = sum(bool(NEARLY_NUMBER.fullmatch(cells[column])) for cells in some)
        textual[column] = 2 * nearly <= len(some)
    columns = columns | textual

    if (~columns).sum() > 1:
        worded = is_text[:, ~columns].any(axis=1) & ~is_number[:, ~columns].any(axis=1)
        for row in np.flatnonzero(_at_edges(worded | rows) & ~rows):
            cells = np.array(body.cells(row))[~columns]
            worded[row] = not all(NEARLY_NUMBER.fullmatch(cell) for cell in cells)
        rows = rows | _at_edges(worded | rows)

    wrong = is_text & ~rows[:, None] & ~columns
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), len(names))
        raise not_a_number(body, row, column, names[column], _remedy(wrong[:, column].sum()))
    if rows.all() or columns.all() or not is_number[~rows][:, ~columns].any():
        raise ValueError(
            "The table holds no expression values. If it describes the samples, "
            "open it as the file of classes instead."
        )
    guessed = _odd_columns(numbers.values, rows, columns, textual)
    columns[guessed] = True
    return Roles(rows, columns, guessed)


def _remedy(cells: int) -> str:
    if cells < 3:
        return ""
    return (
        f"The column has {cells:,} such cells. Correct them, write NA for missing values, "
        "or list the column under 'Not expression'."
    )


def _at_edges(mask: np.ndarray) -> np.ndarray:
    """The runs of True at the start and at the end."""
    return np.logical_and.accumulate(mask) | np.logical_and.accumulate(mask[::-1])[::-1]


def _odd_columns(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, textual: np.ndarray
) -> list[int]:
    """Numeric columns at the edges that are unlike the block of values between them."""
    kept = np.flatnonzero(~rows)
    some = values[kept[:: max(1, len(kept) // 300)]]
    known = np.isfinite(some)
    fractions = (known & (some != np.rint(some))).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    odd = np.zeros(len(columns), dtype=bool)
    usual = np.median(fractions[~columns])
    if len(some) >= 6 and (usual > 0.8 or usual == 0):
        # Whole numbers among fractions are IDs or codes, and fractions among counts are
        # measures, unless many columns are like that.
        varies = np.fmax.reduce(some) > np.fmin.reduce(some)
        unlike = ((fractions == 0) & varies if usual else fractions > 0.5) & ~columns
        if unlike.sum() <= max(3, 0.01 * (~columns).sum()):
            odd = unlike & _at_edges(unlike | columns)
    # A few columns that text cuts off from all the others belong with that text.
    block = np.cumsum(textual)
    sizes = np.bincount(block[~columns])
    if sizes.max() >= 0.75 * sizes.sum():
        odd |= (block != sizes.argmax()) & ~columns
    return np.flatnonzero(odd).tolist()
