"""Annotations of samples from a second file: a sample sheet, a CLS file or a series matrix."""

from collections import Counter
from pathlib import Path

from ...core.threads import Progress, no_progress
from ...phrases import counted, listed
from .. import limits
from ..formats.cls import is_cls, read_cls
from ..formats.excel import read_workbook
from ..formats.geo import is_geo, read_geo
from ..grid import Grid, split_lines
from ..layout.header import split_header
from ..matrix import Annotations, Remarks, annotate
from ..opening import explained, is_workbook
from ..text import read_lines
from .names import loose


def read_sheet(
    path: Path, samples: list[str], progress: Progress = no_progress
) -> tuple[Annotations, Remarks]:
    """The file's annotations, in the order of `samples`."""
    remarks = Remarks()
    with explained(path):
        if is_workbook(path):
            grid = read_workbook(path, remarks, progress)
        else:
            lines = read_lines(path, progress)
            if is_cls(lines) or ".cls" in path.name.lower()[-7:]:
                return _by_position(read_cls(lines, remarks), samples, remarks), remarks
            grid = split_lines(lines, progress)
        return _by_name(_columns(grid, samples, remarks), samples, remarks), remarks


def _by_position(labels: list[str], samples: list[str], remarks: Remarks) -> Annotations:
    if len(labels) != len(samples):
        raise ValueError(
            f"It gives classes for {counted(len(labels), 'sample')}, but the data have "
            f"{len(samples):,}. Choose the CLS file that was made for these data."
        )
    remarks.notes.append("A CLS file has no sample names, so its classes were given out in order.")
    return {"Class": labels}


def _columns(grid: Grid, samples: list[str], remarks: Remarks) -> list[list[str]]:
    """The sheet's columns, each starting with its heading."""
    if is_geo(grid):
        series = read_geo(grid, no_progress)
        annotations = {"Accession": series.samples, **series.sample_annotations}
        return [[name, *cells] for name, cells in annotations.items()]
    names, _, body = split_header(grid, remarks)
    limits.check(len(names) * len(body), 20_000_000, "annotations")
    cells = body.columns(range(len(names)))
    columns = [[name, *column] for name, column in zip(names, cells, strict=True)]
    known = {loose(sample) for sample in samples}
    across = len(known & {loose(name) for name in names})
    if across > 1 and across > max(len(known & set(map(loose, set(c)))) for c in columns):
        return [list(row) for row in zip(*columns, strict=True)]
    if loose(names[0]) in known:  # the first line is a sample already
        headings = [f"Column {number + 1}" for number in range(len(names))]
        headings = ["", "Class"] if len(names) == 2 else headings
        return [[heading, *column] for heading, column in zip(headings, columns, strict=True)]
    return columns


def _by_name(columns: list[list[str]], samples: list[str], remarks: Remarks) -> Annotations:
    loosened = [loose(sample) for sample in samples]
    matches = [_match(samples, loosened, column[1:]) for column in columns]
    # Of columns that match equally well, row numbers are the least likely to be meant.
    best = max(
        range(len(columns)),
        key=lambda index: (len(set(matches[index].values())), bool(columns[index][0])),
    )
    keys, rows = columns[best][1:], matches[best]
    if not rows:
        raise ValueError(
            f"None of its columns holds the names of the samples. The data have "
            f"{listed(samples, 3)}; the sheet has {listed(columns[0][1:], 3)}. "
            "Use the same names in both files."
        )
    others = columns[:best] + columns[best + 1 :]
    used = {keys[row]: row for row in rows.values()}
    for row, key in enumerate(keys):
        for heading, *_ in (c for c in others if key in used and c[row + 1] != c[used[key] + 1]):
            raise ValueError(
                f"It lists the sample '{key}' twice, with different entries under '{heading}'. "
                "Keep one line for each sample."
            )
    _remark(samples, keys, rows, remarks)
    annotations: Annotations = {}
    for heading, *cells in others:
        if heading or any(cells):
            annotate(annotations, heading, (cells[rows[s]] if s in rows else "" for s in samples))
    return annotations


def _match(samples: list[str], loosened: list[str], keys: list[str]) -> dict[str, int]:
    """The row of each sample: by its exact name, or else by a loose one that is unique."""
    exact = {key: row for row, key in enumerate(keys) if key}
    rows = {sample: exact[sample] for sample in samples if sample in exact}
    if len(rows) == len(samples):
        return rows
    spare = [(loose(key), row) for key, row in exact.items() if key not in rows]
    in_sheet, in_data, row_of = Counter(key for key, _ in spare), Counter(loosened), dict(spare)
    for sample, key in zip(samples, loosened, strict=True):
        if sample not in rows and in_sheet[key] == 1 and in_data[key] == 1:
            rows[sample] = row_of[key]
    return rows


def _remark(samples: list[str], keys: list[str], rows: dict[str, int], remarks: Remarks) -> None:
    if respelled := [f"{keys[row]} as {name}" for name, row in rows.items() if keys[row] != name]:
        remarks.notes.append(f"Matched despite their spelling: {listed(respelled, 3)}.")
    if absent := [sample for sample in samples if sample not in rows]:
        remarks.warnings.append(
            f"The sample sheet lacks {counted(len(absent), 'sample')} of the data: "
            f"{listed(absent, 50)}."
        )
    used = {keys[row] for row in rows.values()}
    if spare := [key for key in dict.fromkeys(keys) if key and key not in used]:
        remarks.warnings.append(
            f"The data lack {counted(len(spare), 'sample')} of the sample sheet: "
            f"{listed(spare, 50)}."
        )
