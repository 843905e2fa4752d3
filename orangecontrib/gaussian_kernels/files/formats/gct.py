"""GCT 1.2 and 1.3."""

import numpy as np

from ...core.threads import Progress
from ..grid import Grid
from ..layout.numbers import not_a_number, parse_numbers
from ..matrix import Matrix, Remarks, annotate


def is_gct(grid: Grid) -> bool:
    return grid.filled(0) in (["#1.2"], ["#1.3"], ["#1,2"], ["#1,3"])


def read_gct(grid: Grid, progress: Progress) -> Matrix:
    version = grid.filled(0)[0][1:].replace(",", ".")
    genes, samples, beside, above = _sizes(grid, version)
    first = 1 + beside
    names = grid.filled(2)
    if len(names) != first + samples:
        raise ValueError(
            f"Line {grid.lines[1]} announces {samples:,} samples, but line {grid.lines[2]} names "
            f"{max(0, len(names) - first):,}. Correct the one that is wrong."
        )
    rows = grid[3:].of_width(len(names))
    body = rows[above:]
    if len(body) != genes:
        raise ValueError(
            f"Line {grid.lines[1]} announces {genes:,} genes, but the file holds {len(body):,}. "
            "Copy it again if it was cut short, or correct that line."
        )
    remarks = Remarks()
    values = block_of_values(body, names, first, remarks, progress)
    gene_names, *columns = body.columns(range(first))
    matrix = Matrix(f"GCT {version}", values, names[first:], gene_names, remarks=remarks)
    headings = ["Description"] if version == "1.2" else names[1:first]
    for heading, cells in zip(headings, columns, strict=True):
        annotate(matrix.gene_annotations, heading, cells)
    for row in range(above):
        cells = rows.cells(row)
        annotate(matrix.sample_annotations, cells[0], cells[first:])
    return matrix


def block_of_values(
    body: Grid, names: list[str], first: int, remarks: Remarks, progress: Progress
) -> np.ndarray:
    """Samples x genes, where the format says that columns from `first` on are numbers."""
    numbers = parse_numbers(body, range(first), remarks, progress)
    numbers.is_text[:, :first] = False
    if numbers.is_text.any():
        row, column = divmod(int(numbers.is_text.argmax()), len(names))
        raise not_a_number(body, row, column, names[column])
    return numbers.values[:, first:].T


def _sizes(grid: Grid, version: str) -> list[int]:
    """The numbers of genes, samples, gene annotations and sample annotations."""
    if len(grid) < 4:
        raise ValueError(f"The GCT file ends on line {grid.lines[-1]}. Copy it again.")
    cells = grid.rows[1].split()
    wanted = 2 if version == "1.2" else 4
    if len(cells) == wanted and all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        sizes = [int(cell) for cell in cells]
        if sizes[0] and sizes[1]:
            return [*sizes, 1, 0][:4]
    raise ValueError(
        f"Line {grid.lines[1]} of a GCT {version} file must hold {wanted} whole numbers, "
        "starting with those of genes and samples. Correct that line."
    )
