"""Single cells in HDF5: AnnData's .h5ad, Cell Ranger's .h5 and loom. Sparse stays sparse."""

import html
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
import pandas as pd
import scipy.sparse as sp

from ...text.phrases import listed
from .. import limits
from ..atlas import MOST_CELLS, OnDisk
from ..layout import orientation
from ..matrix import Annotations, Matrix, Options, Pick, annotate
from ..source import Source
from .cell_ranger import cell_matrix, keep_genes

DAMAGED = "The file is damaged or cut short. Copy it again, or write it again from its source."
NEWER = (
    "The file is written in a newer way or with a rare compression. Write it again with "
    "write_h5ad(compression='gzip'), or update the add-ons."
)
_LOOM_BAND = 2_000  # cells

warnings.filterwarnings("ignore", ".* was written with")  # an old AnnData, and is read all the same


def read_hdf5(source: Source, options: Options) -> Matrix:
    with source.open() as stream:
        with _as_damage():
            file = h5py.File(stream, "r")
            names = set(file)
            groups = [name for name in names if f"{name}/barcodes" in file]
        with file:
            if {"obs", "var"} <= names:
                return _anndata(file, source, options)
            if {"matrix", "row_attrs", "col_attrs"} <= names:
                return _loom(file, source)
            if groups:
                return _cell_ranger(file, source, Pick.of(sorted(groups), options.part, "genome"))
    raise ValueError(
        "This HDF5 file is not from AnnData, Cell Ranger or loom. Save its matrix as .h5ad or CSV."
    )


def _anndata(file: Any, source: Source, options: Options) -> Matrix:
    from anndata import read_h5ad  # slow to import, and seldom needed
    from anndata.io import read_elem

    with _as_damage():
        places = {"X": "X", "raw": "raw/X" if "raw/X" in file else "raw.X"}
        places |= _layers(file.get("layers", {}))
        places = {part: place for part, place in places.items() if place in file}
        is_old = "encoding-type" not in file.attrs
    if not places:
        raise ValueError("The file holds annotations but no values. Save it with its matrix.")
    pick = Pick.of(list(places), options.part, "matrix")
    var_place = "raw/var" if pick.taken == "raw" else "var"
    with _as_damage():
        node = file[places[pick.taken]]
        is_large = _bytes(node) > limits.MAX_BYTES or getattr(node, "size", 0) > limits.MAX_VALUES
    stays = is_large and not is_old and source.unpacked is None
    _check_size(source, [file] if is_old else [file["obs"], file["var"], *[node] * (not stays)])
    with _as_damage():
        if is_old:
            with source.open() as stream:
                whole = read_h5ad(stream)
            holder, layer = whole.raw if pick.taken == "raw" else whole, pick.taken[6:]
            values, obs, var = whole.layers[layer] if layer else holder.X, whole.obs, holder.var
        else:
            obs, var = read_elem(file["obs"]), read_elem(file[var_place])
            values = OnDisk.of(source.path, node.name) if stays else read_elem(node)
        names = [str(name) for name in obs.index], [str(name) for name in var.index]
        shape = len(obs), len(var)
        if stays and values.opened().shape != shape:
            raise ValueError("The matrix does not fit its names.")
        values = values if stays else _checked(values, shape)
        matrix = Matrix("AnnData", values, *names, _annotations(obs), _annotations(var), part=pick)
    limits.check(len(obs), MOST_CELLS, "cells")
    matrix.genes_in_rows, matrix.can_turn = False, not stays
    turned = False if stays else options.genes_in_rows
    if turned is None and (turned := orientation.by_names(matrix.genes, matrix.samples) > 0):
        matrix.remarks.warnings.append(
            "The names show genes in obs and cells in var; they were read so."
        )
    if turned:
        matrix.turn()
    keep_genes(matrix, matrix.gene_annotations.get("feature_types", []))
    if others := [part for part in places if part != pick.taken]:
        matrix.remarks.notes.append(f"The matrix {pick.taken} was read, and not {listed(others)}.")
    return matrix


def _layers(group: Any) -> dict[str, str]:
    """anndata may number the layers, and list their names apart."""
    names = {name: name for name in group}
    if "keys" in group and "item_0" in group:
        from anndata.io import read_elem

        names = {name: f"item_{n}" for n, name in enumerate(read_elem(group["keys"]))}
    return {f"layer {name}": f"layers/{place}" for name, place in names.items()}


def _loom(file: Any, source: Source) -> Matrix:
    _check_size(source, [file["row_attrs"], file["col_attrs"]])
    with _as_damage():
        genes, cells = (
            {n: list(map(html.unescape, _texts(c))) for n, c in file[side].items() if c.ndim == 1}
            for side in ("row_attrs", "col_attrs")
        )
        names = [
            side.pop(next(name for name in (*usual, *side) if name in side))
            for side, usual in ((cells, ("CellID", "obs_names")), (genes, ("Gene", "var_names")))
        ]
        if file["matrix"].shape != (len(names[1]), len(names[0])):
            raise ValueError("The matrix does not fit its names.")
    limits.check(file["matrix"].size, 20 * limits.MAX_VALUES, "values")
    bands, stored = [], 0
    for start in range(0, len(names[0]), _LOOM_BAND):
        with _as_damage():
            bands.append(
                sp.csr_matrix(file["matrix"][:, start : start + _LOOM_BAND].T, dtype=float)
            )
        limits.check(stored := stored + bands[-1].nnz, limits.MAX_VALUES, "values")
    return Matrix(
        "loom",
        sp.vstack(bands, format="csr") if bands else np.zeros((0, 0)),
        names[0],
        names[1],
        cells,
        genes,
    )


def _cell_ranger(file: Any, source: Source, pick: Pick) -> Matrix:
    group = file[pick.taken]
    _check_size(source, [group])
    with _as_damage():
        places = ["features/id", "features/name", "features/feature_type"]
        features = [
            _texts(group[p]) for p in (places if "features" in group else ["genes", "gene_names"])
        ]
        barcodes, shape = _texts(group["barcodes"]), tuple(group["shape"][:][::-1])
        values = sp.csr_matrix(
            tuple(group[part][:] for part in ("data", "indices", "indptr")), shape
        )
        values = _checked(values, (len(barcodes), len(features[0])))
    matrix = cell_matrix(values, barcodes, features)
    matrix.part = pick
    return matrix


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # h5py and anndata raise errors of many kinds
        is_newer = type(error).__name__ == "IORegistryError" or re.search(
            "filter|plugin", str(error)
        )
        raise ValueError(NEWER if is_newer else DAMAGED) from error


def _check_size(source: Source, nodes: list[Any]) -> None:
    with _as_damage():
        stored, dense = sum(map(_bytes, nodes)), max(getattr(node, "size", 0) for node in nodes)
    limits.check_unpacked(stored, source.path.stat().st_size)
    limits.check(dense, limits.MAX_VALUES, "values")


def _bytes(node: Any, depth: int = 0) -> int:
    if hasattr(node, "dtype"):
        return int(node.size or 0) * node.dtype.itemsize
    return sum(_bytes(child, depth + 1) for child in node.values()) if depth < 4 else 0


def _checked(values: Any, shape: tuple[int, int]) -> Any:
    if sp.issparse(values):
        values.check_format(full_check=True)  # scipy crashes on indices out of range
    if values.shape != shape:
        raise ValueError("The matrix does not fit its names.")
    return sp.csr_matrix(values, dtype=float) if sp.issparse(values) else values.astype(float)


def _texts(column: Any) -> list[str]:
    return [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in column[:]]


def _annotations(frame: pd.DataFrame) -> Annotations:
    annotations: Annotations = {}
    for name, column in frame.items():
        codes, found = pd.factorize(column)
        texts = np.array([*found.astype(str), ""], dtype=object)
        annotate(annotations, str(name), texts[codes].tolist())
    return annotations
