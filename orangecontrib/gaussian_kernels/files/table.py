"""Put a matrix, its annotations and a class together as an Orange table."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names
from Orange.misc.collections import natural_sorted

from ..core.data.classes import MAX_CLASSES, drawn, share_of, usual_spellings
from ..core.genes.spelling import numbered
from ..core.threads import Progress, no_progress
from ..tables.reading import KIND_OF_VALUES, ORIGINAL_NAME
from ..text.phrases import counted, listed
from . import limits
from . import vocabulary as words
from .atlas import ATLAS, CELLS_PER_CLASS, USUAL_CELLS, Atlas, OnDisk
from .matrix import Annotations, Matrix, Remarks, annotate
from .samples.classes import ClassChoice, candidates, class_choices
from .samples.sheet import read_sheet
from .vocabulary import is_a, key

DESCRIPTIONS = ("description", "desc", "genedescription", "genetitle")
# Neither 007, which is a code, nor 1,234, which can be read in two ways.
QUANTITY = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d\d?)?")


@dataclass
class Reading:
    table: Table
    choices: list[ClassChoice]
    chosen: ClassChoice | None
    remarks: Remarks


def assemble(
    matrix: Matrix,
    sheet: Path | None = None,
    class_name: str | None = None,
    progress: Progress = no_progress,
    cells_per_class: int | None = None,
) -> Reading:
    """`class_name` is the title of a choice, "" for no class, or None for the clear one.

    `cells_per_class` are drawn from a file that is too large to load.
    """
    sheet = None if matrix.used_sheet else sheet
    annotations, remarks = read_sheet(sheet, matrix, progress) if sheet else ({}, Remarks())
    remarks = matrix.remarks + remarks
    from_sheet = list(annotations)
    for name, cells in matrix.sample_annotations.items():
        if annotations.get(name) != cells:
            annotate(annotations, f"{name} (data file)" if name in annotations else name, cells)
    choices = class_choices(annotations, matrix.samples)
    chosen = next((choice for choice in choices if choice.title == class_name), None)
    if class_name is None:
        declared = [choice for choice in choices if choice.title == matrix.class_name and not sheet]
        chosen = _the_clear_one(declared or candidates(choices, from_sheet), remarks)
    elif class_name and not chosen:
        remarks.warnings.append(f"'{class_name}' cannot be the class of these data. Pick another.")
    if chosen:
        _remark_on_class(chosen, matrix.samples, remarks)
        _compare_with_names(chosen, choices, matrix.samples, remarks)
        annotations.pop(chosen.title, None)
    _remark_on_numbers(annotations, remarks)
    for kind, found in (("Gene", matrix.gene_annotations), ("Sample", annotations)):
        if found:
            remarks.notes.append(f"{kind} annotations: {listed(found, 12)}.")
    table = _table(matrix, annotations, chosen)
    if isinstance(matrix.values, OnDisk):
        table = _drawn(matrix, table, cells_per_class, remarks)
    progress(1)
    return Reading(table, choices, chosen, remarks)


def _drawn(matrix: Matrix, cells: Table, each: int | None, remarks: Remarks) -> Table:
    domain, stored = cells.domain, matrix.values.opened()
    codes = (
        np.nan_to_num(cells.Y + 1).astype(int) if domain.class_var else np.zeros(len(cells), int)
    )
    usual = share_of(USUAL_CELLS, np.bincount(codes))
    each = each or (min(usual, CELLS_PER_CLASS) if domain.class_var else usual)
    rows = np.flatnonzero(drawn(codes, each))
    if len(rows) * stored.values_per_row > limits.MAX_VALUES:
        raise ValueError(f"{len(rows):,} cells of this file do not fit in memory. Draw fewer.")
    X = stored[rows].astype(float)
    genes = Domain(_genes(matrix), domain.class_var, domain.metas)
    table = Table.from_numpy(
        genes, X, cells.Y[rows], cells.metas[rows], attributes=dict(cells.attributes)
    )
    table.attributes[ATLAS] = Atlas(matrix.values, cells, genes.attributes, each)
    evenly = f", up to {each:,} of each class" if domain.class_var else ""
    remarks.warnings.insert(
        0,
        f"The file is too large to load, so {len(rows):,} of its {len(cells):,} cells were drawn "
        f"at random{evenly}. Prediction can call them all.",
    )
    return table


def _the_clear_one(likely: list[ClassChoice], remarks: Remarks) -> ClassChoice | None:
    if len(likely) > 1:
        groups = "; ".join(f"{choice.title} ({listed(choice.sizes, 4)})" for choice in likely[:6])
        remarks.warnings.append(f"Several annotations could be the class, so pick one: {groups}.")
    return likely[0] if len(likely) == 1 else None


def _remark_on_class(chosen: ClassChoice, samples: list[str], remarks: Remarks) -> None:
    if chosen.from_names:
        remarks.notes.append("The classes were read from the names of the samples.")
    if without := [name for name, label in zip(samples, chosen.labels, strict=True) if not label]:
        remarks.warnings.append(
            f"No class for {counted(len(without), 'sample')}: {listed(without)}."
        )
    labels = chosen.sizes.keys() - usual_spellings(chosen.sizes)  # training joins the others
    spelling = {label: re.sub(r"[\s_]|[.,;]$", "", label.casefold()) for label in sorted(labels)}
    counts = Counter(spelling.values())
    if alike := [label for label in spelling if counts[spelling[label]] > 1]:
        remarks.warnings.append(
            f"These classes differ only in spelling, and were kept apart: {listed(alike)}."
        )


def _compare_with_names(
    chosen: ClassChoice, choices: list[ClassChoice], samples: list[str], remarks: Remarks
) -> None:
    """Classes given out in the wrong order show where the names hold the classes too."""
    for choice in choices:
        if choice.from_names and not chosen.from_names and set(choice.sizes) == set(chosen.sizes):
            rows = zip(samples, chosen.labels, choice.labels, strict=True)
            if odd := [f"{name} is {given}" for name, given, own in rows if given not in ("", own)]:
                remarks.warnings.append(f"Classes that go against the names: {listed(odd)}.")


def _remark_on_numbers(annotations: Annotations, remarks: Remarks) -> None:
    for name, cells in annotations.items():
        known = [cell for cell in cells if cell]
        texts = {cell for cell in set(known) if not QUANTITY.fullmatch(cell)}
        others = [cell for cell in known if cell in texts]
        if 0 < 2 * len(others) < len(known) and not _is_code(name):
            remarks.warnings.append(
                f"'{name}' was kept as text, not as numbers, because of "
                f"{listed(dict.fromkeys(others), 3)}."
            )


def _is_code(name: str) -> bool:
    return is_a(words.OTHER_GROUPS, name) or is_a(words.ANY_CLASS, name)


def _table(matrix: Matrix, annotations: Annotations, chosen: ClassChoice | None) -> Table:
    genes = _genes(matrix)
    taken = {"Sample", *(gene.name for gene in genes)}

    def free(name: str) -> str:
        name = get_unique_names(list(taken), name) if name in taken else name
        taken.add(name)
        return name

    class_var, y = None, None
    if chosen:
        class_var, y = _groups(free("Class" if chosen.from_names else chosen.title), chosen.labels)
    columns = [(StringVariable("Sample"), matrix.samples)]
    columns += [_meta(free(name), cells) for name, cells in annotations.items()]
    metas = np.empty((len(matrix.samples), len(columns)), dtype=object)
    for index, (_, column) in enumerate(columns):
        metas[:, index] = column
    X = matrix.values
    if isinstance(X, OnDisk):
        genes, X = [], np.empty((len(metas), 0))
    domain = Domain(genes, class_var, [variable for variable, _ in columns])
    table = Table.from_numpy(domain, X, None if y is None else np.array(y), metas)
    if matrix.kind:
        table.attributes[KIND_OF_VALUES] = matrix.kind
    return table


def _genes(matrix: Matrix) -> list[ContinuousVariable]:
    # "Sample" is taken by the first meta.
    names = numbered(["Sample", *matrix.genes])[1:]
    genes = [ContinuousVariable(name) for name in names]
    described = next((name for name in matrix.gene_annotations if key(name) in DESCRIPTIONS), None)
    for heading, cells in matrix.gene_annotations.items():
        if heading == described and "Description" not in matrix.gene_annotations:
            heading = "Description"
        for gene, cell in zip(genes, cells, strict=True):
            if cell:
                gene.attributes[heading] = cell
    for gene, original in zip(genes, matrix.genes, strict=True):
        if gene.name != original:
            gene.attributes[ORIGINAL_NAME] = original
    return genes


def _groups(name: str, labels: list[str]) -> tuple[Variable, list]:
    values = natural_sorted(sorted(set(labels) - {""}))
    index = {value: float(number) for number, value in enumerate(values)}
    return DiscreteVariable(name, values), [index.get(label, np.nan) for label in labels]


def _meta(name: str, cells: list[str]) -> tuple[Variable, list]:
    known = Counter(filter(None, cells))
    if known and not _is_code(name) and all(QUANTITY.fullmatch(cell) for cell in known):
        return ContinuousVariable(name), [float(cell.replace(",", ".") or "nan") for cell in cells]
    if len(known) < known.total() and len(known) <= MAX_CLASSES:
        return _groups(name, cells)
    return StringVariable(name), cells
