"""GEO's SOFT files: a DataSet, or a series' family of samples."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from ...core.threads import Progress, no_progress
from ...text.phrases import listed
from ..grid import Grid
from ..joining import side_by_side
from ..matrix import Annotations, Matrix, Options, Pick, Remarks, annotate
from .gct import block_of_values
from .geo import row_of, sample_annotations

_BEGIN, _END = "!sample_table_begin", "!sample_table_end"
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


def _entities(grid: Grid, kind: str) -> list[tuple[Grid, dict[str, list[str]]]]:
    """Each one's own rows, and its fields; the key "" has its accession."""
    starts = [number for number, row in enumerate(grid.rows) if row[0] == "^"]
    found: list[tuple[Grid, dict[str, list[str]]]] = []
    for start, stop in pairwise([*starts, len(grid.rows)]):
        name, accession = _field(grid.rows[start])
        if name == kind:
            fields = defaultdict(list, {"": [accession]})
            for name, value in (_field(row) for row in grid.rows[start:stop] if row[0] == "!"):
                if value:
                    fields[name].append(value.replace("\t", " "))
            found.append((grid[start:stop], fields))
    return found


def _field(row: str) -> tuple[str, str]:
    name, _, value = row[1:].partition("=")
    return name.strip(), value.strip()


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
    everyone = _entities(grid, "SAMPLE")
    found = [(own, fields) for own, fields in everyone if _has_values(own)]
    if not found:
        raise ValueError(
            "This series describes its samples but holds no expression values. Open its "
            "supplementary file of counts, with this one as the file of classes."
        )
    remarks = Remarks()
    if empty := [fields[""][0] for own, fields in everyone if not _has_values(own)]:
        remarks.warnings.append(f"Left out, since they have no values: {listed(empty)}.")
    platforms = ["".join(fields["Sample_platform_id"]) for _, fields in found]
    pick = Pick.of(
        sorted(set(platforms), key=lambda p: (-platforms.count(p), p)), options.part, "platform"
    )
    found = [one for one, platform in zip(found, platforms, strict=True) if platform == pick.taken]
    columns: list[tuple[list[str], np.ndarray]] = []
    for own, fields in found:
        progress(len(columns) / len(found))
        begin = row_of(own, _BEGIN)
        names, body = own.filled(begin + 1), own[begin + 2 : row_of(own, _END, begin)]
        if "VALUE" not in names:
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


def family_samples(grid: Grid) -> tuple[list[str], Annotations]:
    """All samples of a family, whether or not they have values."""
    entries = [fields for _, fields in _entities(grid, "SAMPLE")]
    samples = [fields[""][0] for fields in entries]
    return samples, sample_annotations(_as_series_lines(entries), samples)


def _has_values(sample: Grid) -> bool:
    begin = sample.find(_BEGIN)
    return begin is not None and row_of(sample, _END, begin) > begin + 2


def _as_series_lines(samples: list[dict[str, list[str]]]) -> Grid:
    rows = [
        "\t".join([f"!{name}", *("".join(fields[name][n : n + 1]) for fields in samples)])
        for name in list(dict.fromkeys(name for fields in samples for name in fields if name))
        for n in range(max(len(fields[name]) for fields in samples))
    ]
    return Grid(rows, [0] * len(rows))
