"""Matrices and data frames in R's files, also inside Bioconductor's and Seurat's objects."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import batched

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ...text.phrases import listed
from .. import limits
from .. import vocabulary as words
from ..grid import Grid, joined
from ..layout import orientation
from ..matrix import Annotations, Matrix, Options, Pick, annotate
from ..samples.sheet import by_name
from ..source import Source
from ..vocabulary import is_a
from .r_objects import RObject

MOST_BYTES, _DEEPEST = 1_000_000_000, 2
_FIRST = ("counts", "exprs", "E", "raw.data", "data", "logcounts")  # in order of preference
_GENES_OF_RANGES = ("NAMES", "rowRanges/ranges/NAMES", "rowRanges/partitioning/NAMES")
_EXPORT = 'In R, save its values with write.csv(as.matrix(x), "values.csv").'


@dataclass
class _Offer:
    title: str
    values: RObject  # a matrix, or a data frame
    samples: RObject = field(default_factory=RObject)  # tables in the matrix's order
    genes: RObject = field(default_factory=RObject)
    names: tuple[list[str], list[str]] = ([], [])  # of rows and columns, if the matrix has none
    is_oriented: bool = False  # its container has the genes in rows

    @property
    def rank(self) -> tuple[int, int]:
        name = self.title.rpartition(" ")[2]
        return _FIRST.index(name) if name in _FIRST else len(_FIRST), -_size(self.values)


def read_r(source: Source, options: Options, read_table: Callable[[Grid], Matrix]) -> Matrix:
    limits.check(source.size, MOST_BYTES, "bytes")
    with source.open() as file:
        content = file.read()
    try:
        root = RObject.parsed(content, is_workspace := content.startswith(b"RD"))
        objects = root.items if is_workspace else {"": root}
        offers = [offer for name, one in objects.items() for offer in _offers(name, one, 0)]
    except MemoryError:
        raise
    except Exception as error:  # the parser raises errors of many kinds
        raise ValueError(
            f"The R file is damaged, or holds what cannot be read. {_EXPORT}"
        ) from error
    if not offers:
        kinds = listed({(one.classes or [one.type.lower()])[0]: 0 for one in objects.values()})
        raise ValueError(f"It holds no table of numbers that can be read, only: {kinds}. {_EXPORT}")
    offers.sort(key=lambda offer: (not offer.is_oriented, offer.rank))
    by_title: dict[str, list[_Offer]] = {}
    for offer in offers:
        by_title.setdefault(offer.title.strip() or "values", []).append(offer)
    pick = Pick.of(list(by_title), options.part, "matrix")
    taken, *_ = parts = by_title[pick.taken]
    matrix = _united(
        [_matrix(part, options) or read_table(_as_grid(part.values)) for part in parts]
    )
    matrix.format, matrix.part = "R data", pick
    tables = [] if matrix.sample_annotations else _frames(objects, 0)
    beside = next((t for t in tables if t is not taken.values and _describe(matrix, t)), None)
    if others := [
        t
        for t, (offer, *_) in by_title.items()
        if offer is not taken and offer.values is not beside
    ]:
        remarks = matrix.remarks
        is_plain = taken.is_oriented or options.part is not None
        said = remarks.notes if is_plain else remarks.warnings
        said.append(f"'{pick.taken}' was read, and not {listed(others)}.")
    return matrix


def _united(layers: list[Matrix]) -> Matrix:
    """Seurat 5 keeps a layer for each batch, without the genes that the batch lacks."""
    if len(layers) == 1:
        return layers[0]
    genes = pd.Index(dict.fromkeys(gene for layer in layers for gene in layer.genes))
    parts, first = [], layers[0]
    for layer in layers:
        own = sp.coo_matrix(layer.values)
        columns = genes.get_indexer(layer.genes)[own.col]
        parts.append(sp.csr_matrix((own.data, (own.row, columns)), (own.shape[0], len(genes))))
    notes = {
        n: [c for one in layers for c in one.sample_annotations[n]]
        for n in first.sample_annotations
    }
    cells = [cell for layer in layers for cell in layer.samples]
    return Matrix("", sp.vstack(parts, format="csr"), cells, list(genes), notes)


def _offers(name: str, one: RObject, depth: int) -> Iterator[_Offer]:
    if _size(one):
        yield _Offer(name, one)
    elif one["meta.data"].items:  # Seurat
        cells = one["meta.data"]
        for assay, parts in one["assays"].items.items():
            layers = parts["layers"].items or {slot: parts[slot] for slot in ("counts", "data")}
            for layer, values in ((layer, v) for layer, v in layers.items() if _size(v)):
                names = _in_layer(parts["features"], layer), _in_layer(parts["cells"], layer)
                title = f"{name} {assay} {re.sub(r'^(counts|data)[.].*', r'\1', layer)}"
                yield _Offer(title, values, cells, RObject(), names, True)
    elif assays := one["assays/data/listData"].items or one["assays/.xData/data/listData"].items:
        genes = max((one[path].texts for path in _GENES_OF_RANGES), key=len)
        names = genes, one["colData/rownames"].texts
        for assay, values in ((assay, v) for assay, v in assays.items() if _size(v)):
            yield _Offer(
                f"{name} {assay}", values, one["colData"], one["elementMetadata"], names, True
            )
    elif assays := one["assayData"].items:  # ExpressionSet
        for assay, values in ((assay, v) for assay, v in assays.items() if _size(v)):
            tables = one["phenoData/data"], one["featureData/data"]
            yield _Offer(f"{name} {assay}", values, *tables, is_oriented=True)
    elif one.type == "VEC" and not _is_frame(one) and depth < _DEEPEST:
        samples = one["samples"] if "samples" in one.items else one["targets"]
        for part, inner in one.items.items():
            for offer in _offers(f"{name} {part}", inner, depth + 1):
                if part in _FIRST and _is_frame(samples):  # DGEList or EList
                    yield replace(offer, samples=samples, genes=one["genes"], is_oriented=True)
                elif inner is not samples and part != "genes":
                    yield offer


def _in_layer(members: RObject, layer: str) -> list[str]:
    """Seurat 5 keeps the names apart, with a column of marks for each layer."""
    names, layers = members["dimnames/1"].texts, members["dimnames/2"].texts
    if layer not in layers:
        return []
    marks = members.numbers.reshape(len(layers), -1)[layers.index(layer)]
    return [name for name, mark in zip(names, marks, strict=True) if mark]


def _is_frame(one: RObject) -> bool:
    return "data.frame" in one.classes


def _size(one: RObject) -> int:
    """The number of values in a matrix or a data frame; 0 for anything else."""
    if _is_frame(one):
        return sum(len(c.numbers) for c in one.items.values() if not c["levels"].texts)
    if {"dgCMatrix", "dgTMatrix", "dgRMatrix", "dgeMatrix"} & set(one.classes):
        return int(np.prod(one["Dim"].numbers, dtype=float))
    is_matrix = one.type in ("REAL", "INT") and len(one["dim"].numbers) == 2
    return len(one.numbers) if is_matrix else 0


def _columns(table: RObject) -> tuple[list[str], dict[str, RObject]]:
    """The names of the rows, if they have any, and the columns."""
    if not _is_frame(table):
        return table["rownames"].texts, table["listData"].items
    rows = table["row.names"]
    is_named = rows.type == "STR" or (
        len(rows.numbers) and rows.numbers[0] > 0 and not _has_text(table)
    )
    return rows.texts if is_named else [], table.items


def _has_text(frame: RObject) -> bool:
    """Beside a column of names, whole numbers are what is left of a selection of rows."""
    return any(column.type == "STR" or column["levels"].texts for column in frame.items.values())


def _values(one: RObject) -> tuple[np.ndarray | sp.csr_matrix, list[str], list[str]]:
    """Columns x rows, which is R's own order, with the names of rows and columns."""
    if _is_frame(one):
        rows, parts = _columns(one)
        return np.array([column.numbers for column in parts.values()], float), rows, list(parts)
    dense = one.type != "S4"
    shape = tuple(int(n) for n in one["dim" if dense else "Dim"].numbers[::-1])
    sides = one["dimnames" if dense else "Dimnames"].items.values()
    rows, columns = [side.texts for side in sides] or ([], [])
    data, i, j, p = (one[slot].numbers for slot in "xijp")
    if dense or "dgeMatrix" in one.classes:
        limits.check(shape[0] * shape[1], limits.MAX_VALUES, "values")
        return (one.numbers if dense else data).reshape(shape).astype(float), rows, columns
    if not len(p):
        return sp.csr_matrix((data, (j, i)), shape), rows, columns
    values = sp.csc_matrix((data, j, p), shape) if len(j) else sp.csr_matrix((data, i, p), shape)
    values.check_format(full_check=True)  # scipy crashes on indices out of range
    return values.tocsr(), rows, columns


def _matrix(offer: _Offer, options: Options) -> Matrix | None:
    """None for a data frame with more than samples' values in it."""
    if _is_frame(offer.values) and not all(
        column.type in ("REAL", "INT")
        and not (column["levels"].texts or column["dim"].texts)
        and not (is_a(words.GENE_ANNOTATION, name) or is_a(words.SAMPLE_ANNOTATION, name))
        and not (is_a(words.SUMMARY, name) or options.roles)
        for name, column in offer.values.items.items()
    ):
        return None
    values, rows, columns = _values(offer.values)
    rows, columns = rows or offer.names[0], columns or offer.names[1]
    if not rows and (offer.is_oriented or not columns or len(columns) < values.shape[1]):
        raise ValueError("The rows have no names. In R, give the genes' names with rownames(x).")
    rows = rows or [str(number + 1) for number in range(values.shape[1])]
    columns = columns or [str(number + 1) for number in range(values.shape[0])]
    matrix = Matrix("", values, columns, rows, can_turn=not offer.is_oriented)
    matrix.sample_annotations = _annotations(offer.samples, columns)
    matrix.gene_annotations = _annotations(offer.genes, rows)
    if not offer.is_oriented and not orientation.settled(
        options.genes_in_rows, "", columns, rows, matrix.remarks
    ):
        matrix.turn()
    return matrix


def _annotations(table: RObject, names: list[str]) -> Annotations:
    """By the rows' names if the table has these, and else by position."""
    rows, columns = _columns(table)
    place = {name: row for row, name in enumerate(rows)}
    order = [place[n] for n in names] if rows != names and place.keys() >= set(names) else None
    found: Annotations = {}
    for name, column in columns.items():
        if len(cells := column.texts) == (len(rows) if order else len(names)):
            annotate(found, name, [cells[row] for row in order] if order else cells)
    return found


def _frames(objects: dict[str, RObject], depth: int) -> list[RObject]:
    lists = (o for o in objects.values() if o.type == "VEC" and not _is_frame(o) and not depth)
    return [*filter(_is_frame, objects.values()), *(t for o in lists for t in _frames(o.items, 1))]


def _as_columns(table: RObject) -> list[list[str]]:
    rows, columns = _columns(table)
    cells = []
    for name, column in ((name, c) for name, c in columns.items() if c.type != "VEC"):
        titles, texts = column["dimnames/2"].texts or [name], column.texts  # it may be a matrix
        cells += [
            [t, *part]
            for t, part in zip(
                titles, batched(texts, len(texts) // len(titles) or 1, strict=False), strict=False
            )
        ]
    return [["", *rows], *cells] if rows else cells


def _as_grid(table: RObject) -> Grid:
    limits.check(_size(table), limits.MAX_CELLS, "cells")
    rows = [joined(list(cells)) for cells in zip(*_as_columns(table), strict=False)]
    return Grid(rows, list(range(1, len(rows) + 1)))


def _describe(matrix: Matrix, table: RObject) -> bool:
    """Takes a table that was saved beside the matrix for its sheet, if it names the samples."""
    if _size(table) > 1_000 * len(matrix.samples):
        return False
    try:
        matrix.sample_annotations = by_name(_as_columns(table), matrix.samples, [], matrix.remarks)
    except ValueError:
        return False
    return True
