"""Read expression files as biologists have them."""

import warnings
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from Orange.data import Table

from .opening import read_matrix
from .table import assemble

__all__ = ["ReadingWarning", "read_expression"]


class ReadingWarning(UserWarning):
    """The file was read, but something in it should be checked."""


def read_expression(
    path: str | PathLike[str],
    samples: str | PathLike[str] | None = None,
    *,
    class_name: str | None = None,
    genes_in_rows: bool | None = None,
    not_expression: Collection[str] = (),
) -> Table:
    """A samples x genes table with the values as they are in the file.

    samples         a sample sheet, a CLS file or a GEO series matrix
    class_name      the annotation to use as the class; "" for none, None for the likeliest
    genes_in_rows   the orientation of a plain table; None recognises it
    not_expression  names of rows or columns of a plain table that are annotations

    Raises ValueError for a file that cannot be read, and issues a ReadingWarning for
    whatever the Expression Data widget would warn of.
    """
    matrix = read_matrix(Path(path), genes_in_rows=genes_in_rows, annotations=not_expression)
    reading = assemble(matrix, None if samples is None else Path(samples), class_name)
    if class_name and not reading.chosen:
        titles = [choice.title for choice in reading.choices]
        raise ValueError(f"{class_name!r} cannot be the class. Use '' or one of {titles}.")
    for warning in reading.remarks.warnings:
        warnings.warn(warning, ReadingWarning, stacklevel=2)
    reading.table.name = table_name(Path(path))
    return reading.table


def table_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
