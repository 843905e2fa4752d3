"""Cell Ranger's matrix.mtx, with its lists of barcodes and features beside it."""

import io
import re
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.io import mminfo, mmread

from ...text.phrases import counted
from .. import limits
from ..errors import explained
from ..matrix import Matrix
from ..source import Source

MATRIX_FILE = re.compile(r"(.*?)(matrix|(?:raw_?)?counts?)?\.mtx(\.gz)?", re.IGNORECASE)


def read_mtx(source: Source) -> Matrix:
    barcodes = [row[0] for row in _rows(source.path, ["barcodes"])]
    features = [
        list(column) for column in zip(*_rows(source.path, ["features", "genes"]), strict=False)
    ]
    damaged = ValueError("The matrix is damaged or cut short. Copy it again.")
    with source.open() as file:
        content = file.read()  # scipy aborts the process if its stream is closed before it is done
    try:
        n_genes, n_cells, stored, *_ = mminfo(io.BytesIO(content))
    except ValueError:
        raise damaged from None
    limits.check(stored, limits.MAX_VALUES, "values")
    if not features or (n_genes, n_cells) != (len(features[0]), len(barcodes)):
        raise ValueError(
            f"The matrix has {counted(n_genes, 'gene')} and {counted(n_cells, 'cell')}, which the "
            "lists beside it do not name. Keep the three files of one run in a folder of their own."
        )
    try:
        values = sp.csr_matrix(mmread(io.BytesIO(content), spmatrix=False).T, dtype=float)
    except ValueError:
        raise damaged from None
    return cell_matrix(values, barcodes, features)


def cell_matrix(values: Any, barcodes: list[str], features: list[list[str]]) -> Matrix:
    """`features` has the ids and, as far as they are known, the symbols and the types."""
    matrix = Matrix("Cell Ranger", values, barcodes, features[:2][-1])
    if len(features) > 1:
        matrix.gene_annotations["Ensembl ID"] = features[0]
    if len(features) > 2:
        keep_genes(matrix, features[2])
    return matrix


def keep_genes(matrix: Matrix, types: list[str]) -> None:
    """Antibodies, guides and peaks are counted beside the genes."""
    is_gene = np.array(types) == "Gene Expression"
    if is_gene.any() and not is_gene.all():
        matrix.values, matrix.genes = (
            matrix.values[:, is_gene],
            list(compress(matrix.genes, is_gene)),
        )
        notes = matrix.gene_annotations.items()
        matrix.gene_annotations = {name: list(compress(cells, is_gene)) for name, cells in notes}
        others = counted(int(np.sum(~is_gene)), "feature")
        matrix.remarks.notes.append(f"Left out: {others} other than gene expression.")


def _rows(matrix: Path, names: list[str]) -> list[list[str]]:
    start = found[1] if (found := MATRIX_FILE.fullmatch(matrix.name)) else ""
    starts = start, f"{start}_", matrix.name.partition(".mtx")[0] + "_"
    paths = (
        matrix.with_name(f"{s}{n}.tsv{end}") for s in starts for n in names for end in (".gz", "")
    )
    if (path := next((path for path in paths if path.is_file()), None)) is None:
        raise ValueError(f"The matrix needs {start}{names[0]}.tsv beside it. Copy that there too.")
    with explained(path):
        return [line.split("\t") for line in Source.of(path).lines() if line]
