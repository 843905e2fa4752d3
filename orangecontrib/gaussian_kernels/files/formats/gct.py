"""GenePattern's formats: GCT 1.2 and 1.3, and RES."""

import numpy as np

from ...core.threads import Progress
from ..grid import Grid
from ..layout.header import counts_rows
from ..layout.numbers import not_a_number, parse_numbers
from ..matrix import Matrix, Options, Remarks, annotate


def is_gct(grid: Grid) -> bool:
    return grid.filled(0) in (["#1.2"], ["#1.3"], ["#1,2"], ["#1,3"])


def read_gct(grid: Grid, options: Options, progress: Progress) -> Matrix:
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
    if version == "1.3" and columns and counts_rows(gene_names):
        gene_names = columns[0]
    matrix = Matrix(f"GCT {version}", values, names[first:], gene_names, remarks=remarks)
    headings = ["Description"] if version == "1.2" else names[1:first]
    for heading, cells in zip(headings, columns, strict=True):
        annotate(matrix.gene_annotations, heading, cells)
    for row in range(above):
        cells = rows.cells(row)
        annotate(matrix.sample_annotations, cells[0], cells[first:])
    return matrix


def is_res(grid: Grid) -> bool:
    return (
        len(grid) > 3
        and grid.cells(0)[:2] == ["Description", "Accession"]
        and grid.rows[2].strip().isdecimal()
    )


def read_res(grid: Grid, options: Options, progress: Progress) -> Matrix:
    """Each value is followed by its detection call."""
    samples, body = grid.filled(0)[2::2], grid[3:]
    body = body.of_width(2 + 2 * len(samples))
    if len(body) != int(grid.rows[2].strip()[:12]):
        raise ValueError(
            f"Line {grid.lines[2]} announces {grid.rows[2].strip()} genes, but the file holds "
            f"{len(body):,}. Copy it again if it was cut short, or correct that line."
        )
    descriptions, genes = body.columns([0, 1])
    body.rows = ["\t".join(row.split("\t")[::2]) for row in body.rows]
    remarks = Remarks()
    values = block_of_values(body, ["Description", *samples], 1, remarks, progress)
    return Matrix("RES", values, samples, genes, {}, {"Description": descriptions}, remarks)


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
    if len(cells) in (2, wanted) and all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        sizes = [int(cell) for cell in cells]
        if sizes[0] and sizes[1]:
            return [*sizes, int(wanted == 2), 0][:4]
    raise ValueError(
        f"Line {grid.lines[1]} of a GCT {version} file must hold {wanted} whole numbers, "
        "starting with those of genes and samples. Correct that line."
    )
