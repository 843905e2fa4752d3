"""The Expression Data widget's work, which runs off the GUI thread."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Table

from ...core import Treatment
from ...core.data.treatment import MOST_IN_ASSAY, has_size_of_ct
from ...core.threads import Progress, stage
from ...files import table_name
from ...files.gene_names import with_gene_names
from ...files.geo_download import Download, download
from ...files.matrix import Matrix, Options, Remarks
from ...files.opening import read_matrix
from ...files.spread import Spread, spread_of
from ...files.table import Reading, assemble
from ...tables import gene_ids
from ...tables.reading import sample_names, treatment_of
from ...tables.treating import treated_table
from ...text.phrases import counted, listed
from ..common.side_task import progress_of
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
    reference_genes: list[str] | None
    cells_per_class: int | None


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
    if matrix is None or matrix.used_sheet:
        layout = Path(request.sheet) if is_own(request.sheet) else None
        matrix = read_matrix(paths, replace(request.options, sheet=layout), stage(progress, 0, 0.7))
    # After a fault in the next steps the data are still shown, which helps to mend it.
    named, problem = _named(matrix, request.gene_names, stage(progress, 0.7, 0.8))
    try:
        sheet = file_of(request.sheet) if request.sheet else None
        reading = assemble(
            named, sheet, request.class_name, stage(progress, 0.8, 0.9), request.cells_per_class
        )
    except ValueError as error:
        reading, problem = assemble(named, None, ""), problem or str(error)
    table = reading.table
    table.attributes |= gene_ids.describe(table.domain.attributes)
    try:
        data, failed = treated_table(table, request.treatment, request.reference_genes)
        reading.remarks += _assay_remarks(table, data, failed, request)
    except ValueError as error:
        data, problem = table, problem or str(error)
    treatment = treatment_of(data) or Treatment()
    data.name = table_name(paths)
    progress(0.95)
    return Loaded(matrix, reading, treatment, data, spread_of(data.X), problem)


def _assay_remarks(given: Table, data: Table, failed: np.ndarray, request: Request) -> Remarks:
    remarks, treatment = Remarks(), treatment_of(data) or Treatment()
    if controls := given.X.shape[1] - data.X.shape[1]:
        remarks.notes.append(f"Left out: {counted(controls, 'control probe')}.")
    if failed.any():
        remarks.warnings.append(
            f"The reference genes failed in {listed(sample_names(data)[failed])}. Such samples "
            "are left out of training, and get no call."
        )
    if given.X.shape[1] <= MOST_IN_ASSAY and not given.is_sparse():
        like_cycles = has_size_of_ct(given.X)
        if like_cycles and treatment.kind == "none" and request.treatment == "auto":
            remarks.warnings.append(
                "The values have the size of Ct values. Say under Values whether they are."
            )
        elif treatment.kind == "ct" and not like_cycles:
            remarks.warnings.append("The values do not have the size of Ct values.")
    return remarks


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
