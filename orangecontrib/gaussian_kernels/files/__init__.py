"""Read expression files as biologists have them."""

import warnings
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

from Orange.data import Table

from .gene_names import with_gene_names
from .matrix import ANNOTATION, NAMES, VALUES, Options
from .opening import read_matrix
from .signatures import read_signature
from .table import assemble

__all__ = ["ReadingWarning", "read_expression", "read_signature"]

type Place = str | PathLike[str]


class ReadingWarning(UserWarning):
    """The file was read, but something in it should be checked."""


def read_expression(
    path: Place | Sequence[Place],
    samples: Place | None = None,
    genes: Place | None = None,
    *,
    class_name: str | None = None,
    genes_in_rows: bool | None = None,
    not_expression: Collection[str] = (),
    expression: Collection[str] = (),
    names: str | None = None,
    measure: str | None = None,
    part: str | None = None,
    put_back: Collection[str] = (),
    cells_per_class: int | None = None,
) -> Table:
    """A samples x genes table with the values as they are in the file, files or folder.

    doc/expression-files.md describes the arguments. Raises ValueError for what cannot be read,
    and issues a ReadingWarning for whatever the Expression Data widget would warn of.
    """
    paths = [Path(path)] if isinstance(path, str | PathLike) else list(map(Path, path))
    if not paths:
        raise ValueError("No file was given.")
    roles = dict.fromkeys(not_expression, ANNOTATION) | dict.fromkeys(expression, VALUES)
    roles |= {} if names is None else {names: NAMES}
    sheet = None if samples is None else Path(samples)
    matrix = read_matrix(paths, Options(genes_in_rows, roles, measure, part, put_back, sheet))
    if genes is not None:
        matrix = with_gene_names(matrix, Path(genes))
    reading = assemble(matrix, sheet, class_name, cells_per_class=cells_per_class)
    if class_name and not reading.chosen:
        titles = [choice.title for choice in reading.choices]
        raise ValueError(f"{class_name!r} cannot be the class. Use '' or one of {titles}.")
    for warning in reading.remarks.warnings:
        warnings.warn(warning, ReadingWarning, stacklevel=2)
    reading.table.name = table_name(paths)
    return reading.table


def table_name(paths: Sequence[Path]) -> str:
    if len(paths) > 1:
        return paths[0].absolute().parent.name
    return Path(paths[0].name.removesuffix(".gz")).stem
