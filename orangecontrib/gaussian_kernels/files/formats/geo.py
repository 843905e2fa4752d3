"""GEO series matrix files."""

import numpy as np

from ...core.threads import Progress
from .. import limits
from ..grid import Grid
from ..matrix import Annotations, Matrix, Options, Remarks, annotate
from .gct import block_of_values

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"


def is_geo(grid: Grid) -> bool:
    return any(row.startswith(("!Series_", "!Sample_")) for row in grid.rows[:5])


def read_geo(grid: Grid, options: Options, progress: Progress) -> Matrix:
    begin, end = row_of(grid, BEGIN), row_of(grid, END)
    names = grid.filled(begin + 1) if end > begin + 1 else []
    if names[:1] != ["ID_REF"] or len(names) < 2:
        raise ValueError(
            f"Line {grid.lines[begin] + 1} should hold ID_REF and the samples' names. "
            "Download the file again."
        )
    samples = names[1:]
    body = grid[begin + 2 : end].of_width(len(names))
    remarks, values = Remarks(), np.empty((len(samples), 0))
    if body:
        values = block_of_values(body, names, 1, remarks, progress)
    matrix = Matrix("GEO series matrix", values, samples, body.columns([0])[0], remarks=remarks)
    matrix.sample_annotations = sample_annotations(grid[:begin], samples)
    if not body:
        matrix.remarks.warnings.append(
            "This series matrix describes its samples but holds no expression values. Open the "
            "series' supplementary file of counts, and use this one as the file of classes."
        )
    return matrix


def row_of(grid: Grid, marker: str, first: int = 0) -> int:
    if (row := grid.find(marker, first)) is not None:
        return row
    raise ValueError(
        f"The file ends on line {grid.lines[-1]:,} without '{marker}', "
        "so it is incomplete. Download it again."
    )


def sample_annotations(grid: Grid, samples: list[str]) -> Annotations:
    """The characteristics first, then the titles and whatever else differs between samples."""
    traits: Annotations = {}
    others: Annotations = {}
    for row in range(len(grid)):
        if not grid.rows[row].startswith("!Sample_"):
            continue
        heading, *cells = grid[row : row + 1].of_width(len(samples) + 1).cells(0)
        heading = heading.removeprefix("!Sample_").removesuffix("_ch1")
        if heading == "geo_accession":
            if cells != samples:
                raise ValueError(
                    f"Line {grid.lines[row]} lists other samples than the table of values does. "
                    "Download the file again."
                )
        elif heading.startswith("characteristics"):
            _add_traits(traits, cells, heading.removeprefix("characteristics").replace("_", " "))
        elif heading == "title" or len(set(cells)) > 1:
            annotate(others, heading.replace("_", " ").capitalize(), cells)
    annotations: Annotations = {}
    for name, cells in [*traits.items(), *others.items()]:
        annotate(annotations, name, cells)
    return annotations


def _add_traits(traits: Annotations, cells: list[str], channel: str) -> None:
    # A sample that lacks a trait has its later ones a line higher, so each cell names its own.
    for sample, cell in enumerate(cells):
        if not cell:
            continue
        name, colon, value = (text.strip() for text in cell.partition(":"))
        if not colon:
            name, value = "Characteristics", cell
        if name + channel not in traits:
            limits.check((len(traits) + 1) * len(cells), 20_000_000, "sample characteristics")
            traits[name + channel] = [""] * len(cells)
        column = traits[name + channel]
        column[sample] = f"{column[sample]}; {value}" if column[sample] else value
