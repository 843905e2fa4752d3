"""Annotations of samples from a second file: a sample sheet, a CLS file or one of GEO's."""

import re
from collections import Counter
from pathlib import Path

from ...core.data.classes import class_key
from ...core.threads import Progress, no_progress
from ...text.phrases import counted, listed
from .. import limits
from .. import vocabulary as words
from ..errors import explained
from ..formats.cls import is_cls, read_cls
from ..formats.excel import read_workbook
from ..formats.geo import is_geo, read_geo
from ..formats.soft import family_samples, is_soft
from ..grid import Grid, split_lines
from ..layout.header import split_header
from ..matrix import Annotations, Matrix, Options, Remarks, annotate
from ..source import TEXT, XLS, XLSX, Source
from ..vocabulary import is_a
from .matching import match
from .names import loose

_SDRF_HEADING = re.compile(r"(?i)(characteristics|comment|factor ?value) ?\[(.+)\]")
_TCGA_NORMAL = re.compile(r"TCGA.\w\w.\w{4}.1\d")


def read_sheet(
    path: Path, matrix: Matrix, progress: Progress = no_progress
) -> tuple[Annotations, Remarks]:
    """The file's annotations, in the order of the matrix's samples."""
    remarks, samples = Remarks(), matrix.samples
    known = set(map(loose, samples))
    with explained(path):
        source = Source.of(path, progress)
        if source.kind not in (TEXT, XLS, XLSX):
            raise ValueError("This is no sample sheet. Open it as the expression file.")
        if source.kind == TEXT:
            lines = source.lines()
            if is_cls(lines) or ".cls" in path.name.lower()[-7:]:
                return _by_position(read_cls(lines, remarks), samples, remarks), remarks
            grid = split_lines(lines, progress)
        else:
            grid, pick = read_workbook(
                source, None, lambda cells: _describes(cells, known), progress
            )
            if len(pick.offered) > 1:
                remarks.notes.append(f"The samples are described in the worksheet '{pick.taken}'.")
        aliases = [matrix.sample_annotations.get(heading) for heading in ("File", "Folder")]
        columns = _columns(grid, known, remarks)
        return by_name(columns, samples, list(filter(None, aliases)), remarks), remarks


def _describes(cells: list[object], samples: set[str]) -> int:
    """A worksheet of values names the samples too, but has more numbers."""
    named = len(samples & {loose(str(cell)) for cell in cells})
    return round(1000 * named * (1 + sum(isinstance(c, str) for c in cells) / max(len(cells), 1)))


def _by_position(labels: list[str], samples: list[str], remarks: Remarks) -> Annotations:
    if len(labels) != len(samples):
        raise ValueError(
            f"It gives classes for {counted(len(labels), 'sample')}, but the data have "
            f"{len(samples):,}. Choose the CLS file that was made for these data."
        )
    remarks.notes.append("A CLS file has no sample names, so its classes were given out in order.")
    return {"Class": labels}


def _columns(grid: Grid, known: set[str], remarks: Remarks) -> list[list[str]]:
    """The sheet's columns, each starting with its heading."""
    if is_soft(grid) or is_geo(grid):
        series = None if is_soft(grid) else read_geo(grid, Options(), no_progress)
        samples, found = (
            (series.samples, series.sample_annotations) if series else family_samples(grid)
        )
        return [[name, *cells] for name, cells in {"Accession": samples, **found}.items()]
    names, _, body = split_header(grid, remarks, ragged=True)
    limits.check(len(names) * len(body), 20_000_000, "annotations")
    cells = body.columns(range(len(names)))
    columns = [[name, *column] for name, column in zip(names, cells, strict=True)]
    across = len(known & {loose(name) for name in names})
    if across > 1 and across > max(len(known & set(map(loose, set(c)))) for c in columns):
        return [list(row) for row in zip(*columns, strict=True)]
    # The first line is a sample already if it names one, or if what it says comes again below.
    if loose(names[0]) in known or all(
        name in column for name, column in zip(names[1:], cells[1:], strict=True)
    ):
        headings = [f"Column {number + 1}" for number in range(len(names))]
        headings = ["", "Class"] if len(names) == 2 else headings
        return [[heading, *column] for heading, column in zip(headings, columns, strict=True)]
    return [[_heading(name), *column] for name, *column in columns]


def _heading(name: str) -> str:
    """An SDRF's factors are what the experiment varied."""
    if not (found := _SDRF_HEADING.fullmatch(name)):
        return name
    return f"{found[2]} (factor)" if found[1].lower().startswith("factor") else found[2]


def by_name(
    columns: list[list[str]], samples: list[str], aliases: list[list[str]], remarks: Remarks
) -> Annotations:
    """`aliases` are lists of what else the samples may be called."""
    tried = [
        (index, names, match(names, column[1:]))
        for index, column in enumerate(columns)
        for names in (samples, *aliases)
    ]
    # Of columns that match equally well, row numbers are the least likely to be meant.
    best, names, found = max(
        tried,
        key=lambda one: (len({lines[0] for lines in one[2].values()}), bool(columns[one[0]][0])),
    )
    if not found:
        raise ValueError(
            f"None of its columns holds the names of the samples. The data have "
            f"{listed(samples, 3)}; the sheet has {listed(columns[0][1:], 3)}. "
            "Use the same names in both files."
        )
    rows = {
        sample: found[name] for sample, name in zip(samples, names, strict=True) if name in found
    }
    _remark(samples, columns[best][1:], rows, remarks)
    annotations: Annotations = {}
    for heading, *cells in columns[:best] + columns[best + 1 :]:
        if heading or any(cells):
            annotate(annotations, heading, _merged(heading, cells, samples, rows))
    return annotations


def _merged(
    heading: str, cells: list[str], samples: list[str], rows: dict[str, list[int]]
) -> list[str]:
    """A sample's lines may differ in files, runs and lanes, but not in what could be a class."""
    spellings = (
        {class_key(cells[row]): cells[row] for row in rows.get(s, ())[::-1]} for s in samples
    )
    entries = [list(filter(None, some.values()))[::-1] for some in spellings]
    if torn := [sample for sample, some in zip(samples, entries, strict=True) if len(some) > 1]:
        groups = Counter(entry for some in entries for entry in some)
        is_class = is_a(words.ANY_CLASS, heading) or (
            max(groups.values()) > 1 and not words.OF_A_RUN.search(heading)
        )
        if is_class:
            raise ValueError(
                f"It lists the sample '{torn[0]}' twice, with different entries under '{heading}'. "
                "Correct the one that is wrong."
            )
    return ["; ".join(some) for some in entries]


def _remark(
    samples: list[str], keys: list[str], rows: dict[str, list[int]], remarks: Remarks
) -> None:
    if respelled := [f"{keys[r[0]]} as {name}" for name, r in rows.items() if keys[r[0]] != name]:
        remarks.notes.append(f"Matched despite their spelling: {listed(respelled, 3)}.")
    by_patient = (name for name, lines in rows.items() if not _TCGA_NORMAL.match(keys[lines[0]]))
    if normal := [name for name in by_patient if _TCGA_NORMAL.match(name)]:
        remarks.warnings.append(
            f"These are normal tissue, but got their patients' entries: {listed(normal)}. "
            "Leave them out if the class describes the tumour."
        )
    if absent := [sample for sample in samples if sample not in rows]:
        remarks.warnings.append(
            f"The sample sheet lacks {counted(len(absent), 'sample')} of the data: "
            f"{listed(absent, 50)}."
        )
    used = {keys[row] for lines in rows.values() for row in lines}
    if spare := [key for key in dict.fromkeys(keys) if key and key not in used]:
        remarks.warnings.append(
            f"The data lack {counted(len(spare), 'sample')} of the sample sheet: "
            f"{listed(spare, 50)}."
        )
