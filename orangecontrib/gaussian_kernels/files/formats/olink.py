"""Olink's wide export of NPX, which is a log2 scale."""

import re

import numpy as np

from ...core.threads import Progress
from ...text.phrases import listed
from ..grid import Grid
from ..matrix import Matrix, Options, Remarks, annotate
from ..plates.controls import is_control
from ..vocabulary import is_a, key
from .gct import block_of_values

FORMAT = "Olink NPX"
_BELOW = re.compile(
    r"(max|plate)?lod(plate\w*)?|missingdata\w*|normali[sz]ation|assaywarning|[lu]loq"
)


def _titles(grid: Grid) -> dict[str, int]:
    return {key(grid.rows[row].partition("\t")[0]): row for row in range(min(len(grid), 12))}


def is_olink(grid: Grid) -> bool:
    return {"assay", "olinkid"} <= _titles(grid).keys()


def read_olink(grid: Grid, options: Options, progress: Progress) -> Matrix:
    grid, titles, remarks = grid.padded(), _titles(grid), Remarks()
    names, codes = grid.cells(titles["assay"]), grid.cells(titles["olinkid"])
    body = grid[max(titles["assay"], titles["olinkid"], titles.get("uniprotid", 0)) + 1 :]
    firsts = body.columns([0])[0]
    if controls := [name for name in firsts if is_control(name)]:
        remarks.notes.append(f"Left out as controls: {listed(controls)}.")
    kept = [r for r, n in enumerate(firsts) if key(n) and not (is_control(n) or is_a(_BELOW, n))]
    proteins = [
        c
        for c in range(1, len(names))
        if codes[c].startswith("OID") and "ctrl" not in key(names[c])
    ]
    if not (kept and proteins):
        raise ValueError("The export holds no samples or no assays. Export it again.")
    cells = np.array([body.cells(row) for row in kept], dtype=object)
    rows = ["\t".join(row).replace("No Data", "") for row in cells[:, [0, *proteins]]]
    genes, numbers = (
        [names[c] for c in proteins],
        Grid(rows, [body.lines[r] for r in kept], grid.separator),
    )
    values = block_of_values(numbers, ["", *genes], 1, remarks, progress).T
    matrix = Matrix(FORMAT, values, cells[:, 0].tolist(), genes, remarks=remarks, kind="none")
    for column in (c for c, name in enumerate(names) if key(name) in ("plateid", "qcwarning")):
        annotate(matrix.sample_annotations, names[column], cells[:, column])
        if warned := [row[0] for row in cells if key(row[column]) in ("warning", "warn", "fail")]:
            remarks.warnings.append(f"Olink's quality check warns of {listed(warned)}.")
    return matrix
