"""Open a file of expression values with the reader for its format."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from ..core.threads import Progress, no_progress, stage
from ..phrases import counted, listed
from .formats.cls import is_cls
from .formats.excel import read_workbook
from .formats.gct import is_gct, read_gct
from .formats.geo import is_geo, read_geo
from .formats.h5ad import read_h5ad
from .formats.plain import read_plain
from .grid import split_lines
from .matrix import Matrix, Remarks, annotate
from .samples.names import short_names
from .text import read_lines

DATE = re.compile(r"\d\d?[-.] ?(Mar|Mrz|Sep|Dec|Oct|Nov|Feb|Apr)\S*|\d{4}-\d\d-\d\d", re.IGNORECASE)
NOT_READ = {".xls", ".ods", ".numbers", ".zip", ".tar", ".rds", ".rdata", ".cel", ".h5", ".mtx"}


def read_matrix(
    path: Path,
    *,
    genes_in_rows: bool | None = None,
    annotations: Collection[str] = (),
    progress: Progress = no_progress,
) -> Matrix:
    """Read a file. `genes_in_rows` and `annotations` correct the layout of a plain table."""
    with explained(path):
        if path.suffix.lower() == ".h5ad":
            matrix = read_h5ad(path, progress)
        else:
            matrix = _read_cells(path, genes_in_rows, annotations, progress)
        _check_samples(matrix)
        _check_genes(matrix)
        _check_values(matrix)
    return matrix


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn every failure to read into a ValueError that names the file."""
    try:
        yield
    except FileNotFoundError as error:
        raise ValueError(f"{path.name} is not in {path.parent}. Choose it again.") from error
    except OSError as error:
        raise ValueError(
            f"{path.name} cannot be opened ({error.strerror}). "
            "Close it in other programs, or copy it to a folder of your own."
        ) from error
    except MemoryError as error:
        raise ValueError(
            f"{path.name} does not fit in memory. Save fewer genes or samples."
        ) from error
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in NOT_READ - {".xls"} or _is_old_workbook(path):
        raise ValueError(
            f"Files of the kind {path.suffix} cannot be read. Save the table as .xlsx or CSV."
        )
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _is_old_workbook(path: Path) -> bool:
    # Many pipelines give the name .xls to plain text.
    with path.open("rb") as file:
        return file.read(4) == b"\xd0\xcf\x11\xe0"


def _read_cells(
    path: Path, genes_in_rows: bool | None, annotations: Collection[str], progress: Progress
) -> Matrix:
    remarks = Remarks()
    if is_workbook(path):
        grid = read_workbook(path, remarks, stage(progress, 0, 0.9))
        progress = stage(progress, 0.9, 1)
    else:
        lines = read_lines(path, stage(progress, 0, 0.2))
        if is_cls(lines):
            raise ValueError("This is a CLS file. Open it as the file of classes instead.")
        grid = split_lines(lines, stage(progress, 0.2, 0.3))
        progress = stage(progress, 0.3, 1)
        del lines
    if is_gct(grid):
        matrix = read_gct(grid, progress)
    elif is_geo(grid):
        matrix = read_geo(grid, progress)
    else:
        matrix = read_plain(grid, genes_in_rows, annotations, progress)
    matrix.remarks = remarks + matrix.remarks
    return matrix


def _check_samples(matrix: Matrix) -> None:
    if "" in matrix.samples:
        raise ValueError(f"Sample number {matrix.samples.index('') + 1} has no name. Give it one.")
    if (short := short_names(matrix.samples)) != matrix.samples:
        annotate(matrix.sample_annotations, "File", matrix.samples)
        matrix.samples = short
    if repeated := [name for name, count in Counter(matrix.samples).items() if count > 1]:
        matrix.remarks.warnings.append(f"Several samples have the same name: {listed(repeated)}.")


def _check_genes(matrix: Matrix) -> None:
    remarks = matrix.remarks
    if repeated := [name for name, count in Counter(matrix.genes).items() if name and count > 1]:
        remarks.notes.append(f"Genes of the same name were numbered: {listed(repeated, 3)}.")
    if unnamed := matrix.genes.count(""):
        remarks.warnings.append(f"{counted(unnamed, 'gene')} without a name: see 'unnamed'.")
        matrix.genes = [name or "unnamed" for name in matrix.genes]
    if dates := [name for name in matrix.genes if DATE.fullmatch(name)]:
        remarks.warnings.append(
            f"A spreadsheet seems to have turned gene names into dates: {listed(dates)}. "
            "Restore them from the original file."
        )


def _check_values(matrix: Matrix) -> None:
    sparse = sp.issparse(matrix.values)
    if not sparse:
        matrix.values = np.ascontiguousarray(matrix.values)
    values = matrix.values.data if sparse else matrix.values
    if missing := int(np.isnan(values).sum()):
        matrix.remarks.notes.append(f"Missing: {counted(missing, 'value')}.")
    if (infinite := np.isinf(values)).any():
        values[infinite] = np.nan
        matrix.remarks.warnings.append(
            f"Taken as missing: {counted(int(infinite.sum()), 'infinite value')}."
        )
    if missing and not sparse and (empty := np.isnan(values).all(axis=1)).any():
        names = (matrix.samples[row] for row in np.flatnonzero(empty))
        matrix.remarks.warnings.append(f"Samples without any value: {listed(names)}.")
