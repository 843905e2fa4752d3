"""GEO's SOFT files: a DataSet, or a series' family of samples."""

from collections import defaultdict

import numpy as np

from ...core.threads import Progress, no_progress
from ..grid import Grid
from ..joining import side_by_side
from ..matrix import Annotations, Matrix, Options, Pick, Remarks, annotate
from .gct import block_of_values
from .geo import row_of, sample_annotations

PLATFORM_TABLE = (
    "This is a platform's table of gene names, with no expression values. Open it under Gene names."
)


def is_soft(grid: Grid) -> bool:
    return grid.rows[0].startswith(
        ("^DATABASE", "^DATASET", "^SERIES", "^SAMPLE", "^PLATFORM", "^Annotation")
    )


def read_soft(grid: Grid, options: Options, progress: Progress) -> Matrix:
    if grid.find("^DATASET") is not None:
        return _dataset(grid, progress)
    if grid.find("^SAMPLE") is not None:
        return _family(grid, options, progress)
    raise ValueError(PLATFORM_TABLE)


def _entities(grid: Grid, kind: str) -> list[tuple[int, dict[str, list[str]]]]:
    """Where each one starts, and its fields; the key "" has its accession."""
    found: list[tuple[int, dict[str, list[str]]]] = []
    inside = False
    for number, row in enumerate(grid.rows):
        if row[0] in "^!":
            name, _, value = (text.strip() for text in row[1:].partition("="))
            if row[0] == "^" and (inside := name == kind):
                found.append((number, defaultdict(list, {"": [value]})))
            elif inside and value:
                found[-1][1][name].append(value.replace("\t", " "))
    return found


def _dataset(grid: Grid, progress: Progress) -> Matrix:
    begin, end = row_of(grid, "!dataset_table_begin"), row_of(grid, "!dataset_table_end")
    names = grid.filled(begin + 1)
    samples = [name for name in names if name.startswith("GSM")]
    if names[2 : 2 + len(samples)] != samples or not samples or end < begin + 3:
        raise ValueError(
            f"Line {grid.lines[begin] + 1} should name the samples. Download the file again."
        )
    last = 2 + len(samples)
    body = grid[begin + 2 : end]
    # A "full" DataSet has its platform's table after the values.
    body = body.padded(len(names)) if len(names) > last else body.of_width(last)
    probes, symbols = body.columns([0, 1])
    body.rows = ["\t".join(row.split("\t")[:last]) for row in body.rows]
    remarks = Remarks()
    values = block_of_values(body, names[:last], 2, remarks, progress)
    subsets: Annotations = {}
    for _, fields in _entities(grid[:begin], "SUBSET"):
        members = ",".join(fields["subset_sample_id"]).split(",")
        labels = subsets.setdefault("".join(fields["subset_type"]), [""] * len(samples))
        for index in np.flatnonzero(np.isin(samples, members)):
            labels[index] = "".join(fields["subset_description"])
    matrix = Matrix("GEO DataSet", values, samples, probes, subsets, remarks=remarks)
    annotate(matrix.gene_annotations, "Identifier", symbols)
    return matrix


def _family(grid: Grid, options: Options, progress: Progress) -> Matrix:
    found = _entities(grid, "SAMPLE")
    platforms = ["".join(fields["Sample_platform_id"]) for _, fields in found]
    pick = Pick.of(
        sorted(set(platforms), key=lambda p: (-platforms.count(p), p)), options.part, "platform"
    )
    found = [one for one, platform in zip(found, platforms, strict=True) if platform == pick.taken]
    if grid.find("!sample_table_begin") is None:
        raise ValueError(
            "This series describes its samples but holds no expression values. Open its "
            "supplementary file of counts, with its series matrix as the file of classes."
        )
    remarks = Remarks()
    columns: list[tuple[list[str], np.ndarray]] = []
    for start, fields in found:
        progress(len(columns) / len(found))
        begin = row_of(grid, "!sample_table_begin", start)
        names, body = (
            grid.filled(begin + 1),
            grid[begin + 2 : row_of(grid, "!sample_table_end", begin)],
        )
        if "VALUE" not in names or not body:
            raise ValueError(f"{fields[''][0]} has no values. Open the series matrix instead.")
        probes, cells = body.padded(len(names)).columns([0, names.index("VALUE")])
        body.rows = [f"\t{cell}" for cell in cells]
        values = block_of_values(body, ["", "VALUE"], 1, remarks, no_progress)[0]
        columns.append((probes, values))
    samples = [fields[""][0] for _, fields in found]
    genes, values = side_by_side(columns, samples, remarks)
    annotations = sample_annotations(_as_series_lines([fields for _, fields in found]), samples)
    if len(pick.offered) > 1:
        remarks.warnings.append(f"The series has several platforms; {pick.taken} was read.")
    return Matrix("GEO family", values, samples, genes, annotations, {}, remarks, part=pick)


def _as_series_lines(samples: list[dict[str, list[str]]]) -> Grid:
    rows = [
        "\t".join([f"!{name}", *("".join(fields[name][n : n + 1]) for fields in samples)])
        for name in list(dict.fromkeys(name for fields in samples for name in fields if name))
        for n in range(max(len(fields[name]) for fields in samples))
    ]
    return Grid(rows, [0] * len(rows))
