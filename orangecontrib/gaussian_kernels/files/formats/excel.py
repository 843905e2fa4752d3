"""The rows of an Excel workbook's first sheet that is large, or else its largest."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import openpyxl

from ...core.threads import Progress
from ...phrases import listed
from .. import limits
from ..grid import Grid, joined
from ..matrix import Remarks

DAMAGED = "The workbook is damaged or is not an .xlsx file. Open it in Excel and save it again."
MAX_CELLS = 50_000_000
ENOUGH_CELLS = 20_000


def read_workbook(path: Path, remarks: Remarks, progress: Progress) -> Grid:
    with path.open("rb") as file:
        try:
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
        except Exception as error:
            raise ValueError(DAMAGED) from error
        limits.check_unpacked(unpacked, path.stat().st_size)
        grid, cells = Grid([], []), 0
        for line, (row, share) in enumerate(_rows(file, remarks), 1):
            cells += len(row)
            limits.check(line, limits.MAX_LINES, "rows")
            limits.check(cells, MAX_CELLS, "cells")
            grid.add(joined([_text(value) for value in row]).rstrip("\t"), line)
            progress(share)
    if not grid:
        raise ValueError("The workbook is empty. Choose another file.")
    # A sheet does not store the empty cells at the end of a row.
    tabs = max(row.count("\t") for row in grid.rows)
    limits.check(tabs * len(grid), MAX_CELLS, "cells")
    grid.rows = [row + "\t" * (tabs - row.count("\t")) for row in grid.rows]
    return grid


def _rows(file: Any, remarks: Remarks) -> Iterator[tuple[tuple, float]]:
    # Row by row, since pandas' read_excel can be neither bounded nor cancelled.
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(book):
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheet = max(shown, key=_size)
            if others := [other.title for other in shown if other is not sheet]:
                remarks.warnings.append(
                    f"The sheet '{sheet.title}' was read, and not {listed(others)}. "
                    "To read another, save it as a file of its own."
                )
            height = sheet.max_row or limits.MAX_LINES
            sheet.reset_dimensions()  # some programs state too small a range
            for index, row in enumerate(sheet.iter_rows(values_only=True)):
                yield row, min(1.0, index / height)
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise ValueError(DAMAGED) from error


def _size(sheet: Any) -> int:
    """The filled cells at the top of a sheet. The size that it states cannot be relied on."""
    filled = seen = 0
    for row in sheet.iter_rows(values_only=True):
        filled += sum(value is not None for value in row)
        seen += 1 + len(row)
        if seen > ENOUGH_CELLS:
            break
    return min(filled, ENOUGH_CELLS // 4)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
