"""The worksheets of an Excel workbook, old or new."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from typing import Any, BinaryIO

import openpyxl
import xlrd

from ...core.threads import Progress
from .. import limits
from ..grid import Grid, joined, split_lines
from ..matrix import Pick
from ..source import TEXT, XLS, XLSX, Source
from ..vocabulary import CT, WELL, is_a

DAMAGED = "The workbook is damaged or has a password. Open it in Excel and save it again."
ENOUGH_CELLS = 20_000

warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read

type Rows = Callable[[], Iterable[tuple[Any, ...]]]
# How well a sheet's first cells suit what is looked for.
type Merit = Callable[[list[Any]], int]


def most_numbers(cells: list[Any]) -> int:
    """Large sheets count alike, so the first is taken. A plate's results beat its curves."""
    # "No." heads a column of wells, but "No" answers one of the instrument's settings.
    texts = [cell for cell in cells if isinstance(cell, str) and cell.lower() != "no"][:1000]
    headers = (texts[n : n + 50] for n, text in enumerate(texts) if is_a(WELL, text))
    if any(is_a(CT, text) for header in headers for text in header):
        return ENOUGH_CELLS
    return min(sum(isinstance(cell, int | float) for cell in cells), ENOUGH_CELLS // 4)


def read_grid(source: Source, progress: Progress) -> Grid:
    """A small table, as text or as a workbook's fullest sheet."""
    if source.kind not in (TEXT, XLS, XLSX):
        raise ValueError("This is no table. Save it as CSV or .xlsx.")
    if source.kind == TEXT:
        return split_lines(source.lines(), progress)
    return read_workbook(source, None, len, progress)[0]


def read_workbook(
    source: Source, wanted: str | None, merit: Merit, progress: Progress
) -> tuple[Grid, Pick]:
    # Row by row, since pandas' read_excel can be neither bounded nor cancelled.
    with source.open() as file, (_old if source.kind == XLS else _new)(file, source) as sheets:
        tops = {name: _top(rows) for name, (rows, _) in sheets.items()}
        names = sorted(tops, key=lambda name: (-merit(tops[name]), not tops[name]))
        pick = Pick.of([name for name in names if tops[name]] or names, wanted, "worksheet")
        (rows, height), grid, cells = sheets[pick.taken], Grid([], []), 0
        for line, row in enumerate(_guarded(rows), 1):
            cells += len(row)
            limits.check(line, limits.MAX_LINES, "rows")
            limits.check(cells, limits.MAX_CELLS, "cells")
            grid.add(joined([_text(value) for value in row]).rstrip("\t"), line)
            progress(min(line / height, 1))
    if not grid:
        raise ValueError("The workbook is empty. Choose another file.")
    limits.check(max(row.count("\t") for row in grid.rows) * len(grid), limits.MAX_CELLS, "cells")
    return grid.padded(), pick


@contextmanager
def _new(file: BinaryIO, source: Source) -> Iterator[dict[str, tuple[Rows, int]]]:
    """The visible sheets' rows and stated heights."""
    with _as_damage():
        entries = zipfile.ZipFile(file).infolist()
    if not any(entry.filename.startswith("xl/") for entry in entries):
        raise ValueError(
            "This is a zip archive or another program's document, not an Excel workbook. Unpack "
            "an archive; save a spreadsheet as .xlsx or CSV."
        )
    limits.check_unpacked(sum(entry.file_size for entry in entries), source.path.stat().st_size)
    with _as_damage():
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    with closing(book):
        sheets: dict[str, tuple[Rows, int]] = {}
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheets[sheet.title] = (
                partial(sheet.iter_rows, values_only=True),
                sheet.max_row or limits.MAX_LINES,
            )
            sheet.reset_dimensions()  # some programs state too small a range
        yield sheets


@contextmanager
def _old(file: BinaryIO, _: Source) -> Iterator[dict[str, tuple[Rows, int]]]:
    with _as_damage():
        book = xlrd.open_workbook(file_contents=file.read(), logfile=io.StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        is_whole = cell.ctype == xlrd.XL_CELL_NUMBER and cell.value.is_integer()
        return int(cell.value) if is_whole else cell.value

    def rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
        return (tuple(map(value, row)) for row in sheet.get_rows())

    yield {s.name: (partial(rows, s), s.nrows or 1) for s in book.sheets() if not s.visibility}


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries pass on whatever their zip and XML readers raise
        raise ValueError(DAMAGED) from error


def _guarded(rows: Rows) -> Iterator[tuple[Any, ...]]:
    with _as_damage():
        yield from rows()


def _top(rows: Rows) -> list[Any]:
    """The filled cells at the top of a sheet. The size that it states cannot be relied on."""
    cells: list[Any] = []
    seen = 0
    for row in _guarded(rows):
        cells += [value for value in row if value not in (None, "")]
        if (seen := seen + 1 + len(row)) > ENOUGH_CELLS:
            break
    return cells


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
