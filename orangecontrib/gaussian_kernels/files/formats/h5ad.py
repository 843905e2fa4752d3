"""AnnData's .h5ad files. A sparse matrix stays sparse."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ...core.threads import Progress
from ...phrases import listed
from .. import limits
from ..matrix import Annotations, Matrix, annotate

DAMAGED = "The file is damaged or is not an .h5ad file. Write it again with a current anndata."
PARTS = ("X", "obs", "var")


def read_h5ad(path: Path, progress: Progress) -> Matrix:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise ValueError(
            "Reading .h5ad files needs the package anndata. In Orange, choose Options, Add-ons, "
            "Add more, and enter 'anndata'."
        ) from None
    size = path.stat().st_size
    try:
        with h5py.File(path, "r") as file:
            has_values = "X" in file
            stored = sum(_bytes(file[name]) for name in PARTS if name in file)
            dense = getattr(file.get("X"), "size", 0)
            others = [*file.get("layers", ()), *(["raw"] if "raw/X" in file else [])]
    except Exception as error:  # h5py and anndata raise errors of many kinds
        raise ValueError(DAMAGED) from error
    if not has_values:
        raise ValueError("The file has no matrix X. Copy the layer you need to X and save it.")
    limits.check_unpacked(stored, size)
    limits.check(dense, limits.MAX_VALUES, "values")
    progress(0.1)
    try:
        with h5py.File(path, "r") as file:
            values, obs, var = (read_elem(file[name]) for name in PARTS)
        if sp.issparse(values):
            values.check_format(full_check=True)  # scipy crashes on indices out of range
        if values.shape != (len(obs), len(var)):
            raise ValueError("X does not fit obs and var.")
        values = sp.csr_matrix(values, dtype=float) if sp.issparse(values) else values.astype(float)
        names = [str(name) for name in obs.index], [str(name) for name in var.index]
        matrix = Matrix("AnnData", values, *names, _annotations(obs), _annotations(var))
    except Exception as error:
        raise ValueError(DAMAGED) from error
    if 0 in values.shape:
        raise ValueError("The file holds no cells or no genes. Choose another.")
    matrix.genes_in_rows = False
    if others:
        matrix.remarks.notes.append(f"The matrix X was read, and not {listed(others)}.")
    return matrix


def _bytes(node: Any, depth: int = 0) -> int:
    if hasattr(node, "dtype"):
        return int(node.size) * node.dtype.itemsize
    return sum(_bytes(child, depth + 1) for child in node.values()) if depth < 4 else 0


def _annotations(frame: pd.DataFrame) -> Annotations:
    annotations: Annotations = {}
    for name, column in frame.items():
        texts = np.where(column.isna(), "", column.astype(str))
        annotate(annotations, str(name), (str(text) for text in texts))
    return annotations
