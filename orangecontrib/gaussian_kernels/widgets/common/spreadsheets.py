"""Rows for a spreadsheet, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from ...core.predictors.storage import write

FILES = {"xlsx": "Excel workbook", "csv": "Comma-separated", "tsv": "Tab-separated"}
_FORMULA = re.compile(r"\s*(?![-+]?[\d.]+(e[-+]?\d+)?%?$)[-+=@]")


def as_text(rows: Iterable[Sequence[Any]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def save_rows(rows: Sequence[Sequence[Any]], path: Path) -> None:
    """Only a workbook keeps a spreadsheet from reading MARCH1 as a date."""
    ending = path.suffix.lower()
    if ending != ".xlsx":
        write(path, as_text(rows, "," if ending == ".csv" else "\t").encode("utf-8-sig"))
        return
    book, content = Workbook(), io.BytesIO()
    for down, row in enumerate(rows, 1):
        for across, value in enumerate(row, 1):
            cell = book.active.cell(down, across)
            if isinstance(value, str):
                cell.value, cell.data_type = ILLEGAL_CHARACTERS_RE.sub("", value), "s"
            else:
                cell.value = value
    book.save(content)
    write(path, content.getvalue())
