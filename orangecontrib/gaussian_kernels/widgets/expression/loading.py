"""The Expression Data widget's work, which runs off the GUI thread."""

import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from Orange.data import Table

from ...core import Treatment
from ...core.threads import stage
from ...datasets import EXAMPLES, example_path
from ...files import table_name
from ...files.matrix import Matrix
from ...files.opening import read_matrix
from ...files.spread import Spread, spread_of
from ...files.table import Reading, assemble
from ...tables import treated_table
from ..common.tasks import progress_of


@dataclass(frozen=True)
class Request:
    path: Path
    sheet: Path | None
    genes_in_rows: bool | None
    not_expression: tuple[str, ...]
    class_name: str | None
    treatment: Any


@dataclass
class Loaded:
    matrix: Matrix
    reading: Reading
    treatment: Treatment
    data: Table
    spread: Spread
    # Why the data, though shown, are not sent on.
    problem: str = ""


def load(request: Request, matrix: Matrix | None, state: Any) -> Loaded:
    """`matrix` is the file as read before, where only the classes or the treatment changed."""
    progress = progress_of(state)
    if matrix is None:
        matrix = read_matrix(
            request.path,
            genes_in_rows=request.genes_in_rows,
            annotations=request.not_expression,
            progress=stage(progress, 0, 0.8),
        )
    # After a fault in these two steps the data are still shown, which helps to mend it.
    problem = ""
    try:
        reading = assemble(matrix, request.sheet, request.class_name, stage(progress, 0.8, 0.9))
    except ValueError as error:
        reading, problem = assemble(matrix, None, ""), str(error)
    try:
        treatment = Treatment.of(reading.table.X, request.treatment)
        data = treated_table(reading.table, treatment)
    except ValueError as error:
        treatment, data, problem = Treatment(), reading.table, problem or str(error)
    data.name = table_name(request.path)
    progress(0.95)
    return Loaded(matrix, reading, treatment, data, spread_of(data.X), problem)


def relocated(path: str, saved_in: str, now_in: str) -> str:
    """Where a file is after its workflow went from one folder to another.

    The file that went along with the workflow is preferred to the one left behind.
    All paths have forward slashes, so a workflow can go from one system to another.
    """
    if not path or path in EXAMPLES or not now_in:
        return path
    if saved_in:
        moved = posixpath.normpath(posixpath.join(now_in, posixpath.relpath(path, saved_in)))
        if Path(moved).is_file():
            return moved
    beside = Path(now_in, path)
    return beside.as_posix() if beside.is_file() else path


def file_of(path: str) -> Path:
    return example_path(path) if path in EXAMPLES else Path(path)
