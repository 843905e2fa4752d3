"""Lines of text as rows of cells, whatever separates them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from ..core.threads import Progress, no_progress
from ..text.phrases import counted
from . import limits


@dataclass
class Grid:
    """Rows that are not empty. Each is one unquoted string with tabs between its cells,
    because a string for every cell would take ten times the memory."""

    rows: list[str]
    lines: list[int]  # where each row starts in the file
    separator: str = "\t"  # as in the file

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice) -> "Grid":
        return Grid(self.rows[rows], self.lines[rows], self.separator)

    def add(self, row: str, line: int) -> None:
        if row and not row.isspace():
            limits.check(row.count("\t"), limits.MAX_COLUMNS, "columns")
            self.rows.append(row.replace("\xa0", " "))
            self.lines.append(line)

    def cells(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.rows[row].split("\t")]

    def filled(self, row: int) -> list[str]:
        """A row's cells, up to the last that is not empty."""
        return [cell.strip() for cell in self.rows[row].rstrip().split("\t")]

    def columns(self, wanted: Iterable[int]) -> list[list[str]]:
        wanted = list(wanted)
        columns: list[list[str]] = [[] for _ in wanted]
        reach = max(wanted, default=0) + 1
        for row in self.rows:
            cells = row.split("\t", reach)
            for column, index in zip(columns, wanted, strict=True):
                column.append(cells[index].strip())
        return columns

    def spread(self, count: int) -> range:
        """About `count` rows from all over the grid."""
        return range(0, len(self), max(1, len(self) // count))

    def padded(self, width: int = 0) -> "Grid":
        """With the empty cells that many programs leave off the ends of rows."""
        tabs = [row.count("\t") for row in self.rows]
        most = max([width - 1, *tabs])
        limits.check(most * len(self), limits.MAX_VALUES, "values")
        rows = [row + "\t" * (most - n) for row, n in zip(self.rows, tabs, strict=True)]
        return Grid(rows, self.lines, self.separator)

    def find(self, start: str, first: int = 0) -> int | None:
        return next((n for n in range(first, len(self)) if self.rows[n].startswith(start)), None)

    def of_width(self, width: int) -> "Grid":
        """The same rows with exactly `width` cells; only empty cells may be in excess."""
        limits.check(width * len(self), limits.MAX_VALUES, "values")
        rows = []
        for row, line in zip(self.rows, self.lines, strict=True):
            found = row.count("\t") + 1
            if found < width or row.rstrip().count("\t") >= width:
                remedy = (
                    _remedy_for_short(line == self.lines[-1])
                    if found < width
                    else "Name every column, and put quotes around text that holds a separator."
                )
                cells = counted(found, "cell")
                raise ValueError(f"Line {line} has {cells} instead of {width}. {remedy}")
            rows.append(row if found == width else row.rsplit("\t", found - width)[0])
        return Grid(rows, self.lines, self.separator)


def _remedy_for_short(is_last: bool) -> str:
    if is_last:
        return "If the file was cut short, copy it again; if the line is a note, delete it."
    return "Delete it if it is a note or the start of another table, or else add what it lacks."


def joined(cells: list[str]) -> str:
    row = "\t".join(cells)
    if row.count("\t") >= len(cells) or "\n" in row or "\r" in row:
        return "\t".join(" ".join(cell.split()) for cell in cells)
    return row


def split_lines(lines: list[str], progress: Progress = no_progress) -> Grid:
    separator, width = _separator(lines)
    grid = Grid([], [], separator)
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if number % 500 == 0 or len(line) > 50_000:
            progress(number / len(lines))
        if '"' in line and separator == "\t" and (cells := _between_tabs(line, width)):
            line = "\t".join(cells)
        elif '"' in line:
            line = joined(_unquoted(line, number, numbered, separator, width))
        elif separator == " ":
            line = "\t".join(line.split())
        elif separator != "\t":
            line = line.replace("\t", " ").replace(separator, "\t")
        grid.add(line, number)
    if not grid:
        raise ValueError("The file is empty. Choose another, or copy it again.")
    return grid


def _between_tabs(line: str, width: int) -> list[str] | None:
    """The cells, where no quotation runs over a tab or a line's end. Stray marks stay as text."""
    cells = [cell.strip(" ") for cell in line.split("\t")]
    whole = [len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells]
    loose = [cell for cell, quoted in zip(cells, whole, strict=True) if not quoted]
    if any(cell[:1] == '"' for cell in loose) and (
        len(cells) < width
        or cells[-1][:1] == '"' != cells[-1][-1:]
        or any(c[-1:] == '"' for c in loose)
    ):
        return None
    return [c[1:-1].replace('""', '"') if q else c for c, q in zip(cells, whole, strict=True)]


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _unquoted(
    line: str, number: int, rest: Iterator[tuple[int, str]], separator: str, width: int
) -> list[str]:
    """The cells of a row with quotes, which may go on over the next lines."""
    unclosed = ValueError(
        f'Line {number} opens a quotation mark (") that is not closed. Close or remove it.'
    )

    def pieces() -> Iterator[str]:
        whole_rows = 0
        for piece in chain([line], (text for _, text in rest)):
            # Two stray quotes would otherwise swallow the rows between them.
            whole_rows += piece.count(separator) + 1 >= width
            if whole_rows > 1:
                break
            yield piece.strip(" ") + "\n"
        raise unclosed

    try:
        return next(_reader(pieces(), separator))
    except csv.Error:
        raise unclosed from None


def _separator(lines: list[str]) -> tuple[str, int]:
    """The separator that cuts most lines into equally many cells, and that number."""
    some = list(islice((line for line in lines if line.strip() and line[0] not in "#!^*"), 60))
    if sum("\t" in line for line in some) * 2 > len(some) or any(
        line.startswith(("!Sample_title\t", "!Sample_geo_accession\t", "^SAMPLE = "))
        for line in lines[:2000]
    ):
        return "\t", max((line.count("\t") for line in some), default=1) + 1
    best, most = ("\t", 2), 0
    for separator in "\t;,| ":
        # Text is full of spaces, so they count only where nothing else separates.
        if separator == " " and most * 3 >= len(some):
            break
        widths = Counter(_width(line, separator) for line in some if separator in line)
        for width, count in widths.items():
            if width > 1 and count > most:
                best, most = (separator, width), count
    return best


def _width(line: str, separator: str) -> int:
    try:
        return len(next(_reader([line.strip(" ")], separator)))
    except csv.Error:
        return 0
