"""Tell the rows and columns that hold expression from those that annotate it."""

import re
from collections.abc import Mapping

import numpy as np

from ...text.phrases import listed
from .. import vocabulary as words
from ..grid import Grid
from ..matrix import ANNOTATION, VALUES, Remarks
from ..vocabulary import is_a
from .numbers import Numbers, not_a_number

# Meant as a number, though it cannot be read as one.
NEARLY_NUMBER = re.compile(r"[<>~]?\s*[-+−]?\d[\d.,]*\s*%?")


def by_name(names: list[str], are_genes: bool) -> np.ndarray:
    """Marks the rows or columns whose names are those of annotations."""
    if are_genes:
        return np.array([is_a(words.SAMPLE_ANNOTATION, name) for name in names])
    marks = np.array([is_a(words.GENE_ANNOTATION, n) or is_a(words.SUMMARY, n) for n in names])
    if has_test_results(names):
        marks |= [is_a(words.STATISTIC, name) for name in names]
    return marks


def has_test_results(names: list[str]) -> bool:
    return all(
        any(is_a(kind, name) for name in names) for kind in (words.P_VALUE, words.FOLD_CHANGE)
    )


def text_columns(body: Grid, numbers: Numbers, rows: np.ndarray) -> np.ndarray:
    """`rows` are those that may be annotations."""
    texts, counts = (
        numbers.is_text[~rows].sum(axis=0),
        (~np.isnan(numbers.values[~rows])).sum(axis=0),
    )
    textual = texts > 4 * counts
    some = [body.cells(row) for row in body.spread(30)] if textual.any() else []
    for column in np.flatnonzero(textual):
        nearly = sum(bool(NEARLY_NUMBER.fullmatch(cells[column])) for cells in some)
        textual[column] = 2 * nearly <= len(some)
    return textual


def text_rows(body: Grid, numbers: Numbers, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Rows of words among the `columns` of values: at the edges, or with an annotation's name."""
    if columns.sum() < 2:
        return np.zeros(len(rows), dtype=bool)
    worded = numbers.is_text[:, columns].any(axis=1) & np.isnan(numbers.values[:, columns]).all(
        axis=1
    )
    worded &= rows | at_edges(worded | rows)
    for row in np.flatnonzero(worded & ~rows):
        cells = np.array(body.cells(int(row)))
        worded[row] = not all(map(NEARLY_NUMBER.fullmatch, cells[columns]))
    return worded


def settled(
    names: list[str],
    named: np.ndarray,
    sure: np.ndarray,
    roles: Mapping[str, str],
    remarks: Remarks,
) -> np.ndarray:
    """Marks the annotations. Numbers in the midst of expression stay, whatever their name."""
    marks = sure | (named & at_edges(named | sure))
    free = np.array([name not in roles for name in names]) if roles else np.ones(len(names), bool)
    if len(inside := np.flatnonzero(named & ~marks & free)):
        remarks.warnings.append(
            f"Taken as expression despite the name: {listed(names[i] for i in inside)}. "
            "If that is wrong, change the role in the File tab."
        )
    if unsure := [
        names[i] for i in np.flatnonzero(marks & ~sure & free) if is_a(words.TWO_MEANINGS, names[i])
    ]:
        remarks.warnings.append(
            f"Taken as annotations because of the name: {listed(unsure)}. "
            "If that is wrong, change the role in the File tab."
        )
    for index in np.flatnonzero(~free):
        marks[index] = {ANNOTATION: True, VALUES: False}.get(roles[names[index]], marks[index])
    return marks


def check_numbers(body: Grid, names: list[str], wrong: np.ndarray) -> None:
    """`wrong` marks the text among the values."""
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), len(names))
        cells = int(wrong[:, column].sum())
        remedy = (
            f"The column has {cells:,} such cells. Correct them, write NA for missing values, "
            "or make it an annotation in the File tab."
        )
        raise not_a_number(body, row, column, names[column], remedy if cells > 2 else "")


def at_edges(mask: np.ndarray) -> np.ndarray:
    """The runs of True at the start and at the end."""
    return np.logical_and.accumulate(mask) | np.logical_and.accumulate(mask[::-1])[::-1]


def odd_columns(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, textual: np.ndarray
) -> np.ndarray:
    """Marks numeric columns at the edges that are unlike the block of values between them."""
    kept = np.flatnonzero(~rows)
    some = values[kept[:: max(1, len(kept) // 300)]]
    known = np.isfinite(some)
    fractions = (known & (some != np.rint(some))).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    odd = np.zeros(len(columns), dtype=bool)
    usual = np.median(fractions[~columns])
    if len(some) >= 6 and (usual > 0.8 or usual == 0):
        # Whole numbers among fractions may be ids or codes, and fractions among counts measures.
        varies = np.fmax.reduce(some) > np.fmin.reduce(some)
        unlike = ((fractions == 0) & varies if usual else fractions > 0.5) & ~columns
        if unlike.sum() <= max(3, 0.01 * (~columns).sum()):
            odd = unlike & at_edges(unlike | columns)
    # A few columns that text cuts off from all the others may belong with that text.
    block = np.cumsum(textual)
    sizes = np.bincount(block[~columns])
    if sizes.max() >= 0.75 * sizes.sum():
        odd |= (block != sizes.argmax()) & ~columns
    return odd
