"""The Expression Data widget's work, which runs off the GUI thread."""

from dataclasses import dataclass, replace
from typing import Any

from Orange.data import Table

from ... import gene_ids
from ...core import Treatment
from ...core.threads import Progress, stage
from ...files import table_name
from ...files.gene_names import with_gene_names
from ...files.geo_download import Download, download
from ...files.matrix import Matrix, Options, Remarks
from ...files.opening import read_matrix
from ...files.spread import Spread, spread_of
from ...files.table import Reading, assemble
from ...tables import treated_table
from ..common.tasks import progress_of
from .places import file_of, is_own


@dataclass(frozen=True)
class Request:
    """Paths are as the settings hold them."""

    paths: list[str]
    sheet: str
    gene_names: str
    options: Options
    class_name: str | None
    treatment: Any


@dataclass
class Loaded:
    matrix: Matrix  # as in the file
    reading: Reading
    treatment: Treatment
    data: Table
    spread: Spread
    # Why the data, though shown, are not sent on.
    problem: str = ""


def fetch(accession: str, platform: str, state: Any) -> Download:
    return download(accession, platform, progress_of(state))


def load(request: Request, matrix: Matrix | None, state: Any) -> Loaded:
    """`matrix` is the file as read before, where only names, classes or the treatment changed."""
    progress, paths = progress_of(state), list(map(file_of, request.paths))
    if matrix is None:
        matrix = read_matrix(paths, request.options, stage(progress, 0, 0.7))
    # After a fault in the next steps the data are still shown, which helps to mend it.
    named, problem = _named(matrix, request.gene_names, stage(progress, 0.7, 0.8))
    try:
        sheet = file_of(request.sheet) if request.sheet else None
        reading = assemble(named, sheet, request.class_name, stage(progress, 0.8, 0.9))
    except ValueError as error:
        reading, problem = assemble(named, None, ""), problem or str(error)
    table = reading.table
    table.attributes |= gene_ids.describe(table.domain.attributes)
    try:
        treatment = Treatment.of(table.X, request.treatment)
        data = treated_table(table, treatment)
    except ValueError as error:
        treatment, data, problem = Treatment(), table, problem or str(error)
    data.name = table_name(paths)
    progress(0.95)
    return Loaded(matrix, reading, treatment, data, spread_of(data.X), problem)


def _named(matrix: Matrix, path: str, progress: Progress) -> tuple[Matrix, str]:
    try:
        return with_gene_names(
            matrix, file_of(path), progress
        ) if path and matrix.genes else matrix, ""
    except ValueError as error:
        if is_own(path):
            return matrix, str(error)
        # The user did not choose GEO's table, and the data serve without it.
        return replace(matrix, remarks=matrix.remarks + Remarks([], [str(error)])), ""
