"""Find the column names among titles, comments and footnotes."""

from ...text.phrases import listed, shorten
from ..grid import Grid
from ..matrix import Remarks
from ..vocabulary import NUMBER_LIKE, is_heading


def split_header(grid: Grid, remarks: Remarks, ragged: bool = False) -> tuple[list[str], int, Grid]:
    """The column names, their line, and the rows below with one cell for each name.

    `ragged` rows may lack their last cells, as those of sample sheets do.
    """
    widths = sorted(len(grid.filled(row)) for row in grid.spread(40))
    width = widths[-1 if ragged else len(widths) * 2 // 3]
    if width < 2:
        raise ValueError(
            "No table was found. Separate the columns with tabs, commas or semicolons."
        )
    top = next((row for row in range(len(grid)) if not _is_title(grid, row, width)), len(grid))
    end = len(grid)
    while end > top + 1 and _is_footnote(grid.filled(end - 1)):
        end -= 1
    if end <= top + 1:
        raise ValueError("The table has no rows below its column names. Check the file.")
    if top:
        remarks.notes.append(f"Skipped above the table: {_quoted(grid[:top])}.")
    if end < len(grid):
        remarks.warnings.append(f"Skipped below the table: {_quoted(grid[end:])}.")
    names, body = grid.filled(top), grid[top + 1 : end]
    if _lacks_corner(grid.cells(top), names, body):
        names.insert(0, "")
        remarks.notes.append(
            f"Line {grid.lines[top]} is one name short, as R writes it, so "
            f"'{shorten(names[1])}' was taken to name the second column."
        )
    elif len(names) < len(grid.cells(top)):
        reach = max(row.rstrip().count("\t") for row in body.rows) + 1
        names = grid.cells(top)[: max(reach, len(names))]
    body = (body.padded(len(names)) if ragged else body).of_width(len(names))
    margin = _margin(names, body)
    if margin:
        names, body.rows = names[margin:], [row.split("\t", margin)[-1] for row in body.rows]
    names[0] = names[0].lstrip("# ")
    if top and len(set(names)) < len(names):
        names = _under_groups(grid.cells(top - 1)[margin:], names)
    return names, grid.lines[top], body


def counts_rows(cells: list[str]) -> bool:
    """Whether these are the row numbers that pandas and R write."""
    return cells[0] in ("0", "1") and cells == [
        str(row + int(cells[0])) for row in range(len(cells))
    ]


def _under_groups(above: list[str], names: list[str]) -> list[str]:
    """Repeated names, told apart by the merged cells over them, if that is enough."""
    groups = [""]
    for cell in [*above[1:], *[""] * len(names)]:
        groups.append(cell or groups[-1])
    joined = [
        f"{group}_{name}" if group else name for group, name in zip(groups, names, strict=False)
    ]
    return joined if len(set(joined)) == len(names) else names


def _margin(names: list[str], body: Grid) -> int:
    """The number of empty columns left of the table."""
    margin = next((column for column, name in enumerate(names) if name), 0)
    for row in body.rows:
        if not margin:
            break
        margin = min(margin, row[: len(row) - len(row.lstrip())].count("\t"))
    return margin


def _is_title(grid: Grid, row: int, width: int) -> bool:
    cells = grid.filled(row)
    if cells[0].startswith("#"):
        # Some programs put a # before the column names too.
        last_comment = row + 1 < len(grid) and not grid.rows[row + 1].startswith("#")
        # cBioPortal describes each column in several such lines.
        only_one = not row or len(grid.filled(row - 1)) != width
        return not (
            last_comment and only_one and len(cells) == width and " " not in cells[0].lstrip("# ")
        )
    filled = sum(map(bool, cells))
    if filled < width - 1 and row + 1 < len(grid) and _is_all_words(grid.filled(row + 1), width):
        return True  # merged cells over groups of columns
    if width == 2:
        return len(cells) == 1 and (row + 1 == len(grid) or not _ends_in_digit(grid, row + 1))
    return filled <= width / 2 and (len(cells) < width - 1 or filled < width / 2 - 1)


def _is_all_words(cells: list[str], width: int) -> bool:
    return len(cells) == width and all(cells[1:]) and not any(map(NUMBER_LIKE.fullmatch, cells))


def _ends_in_digit(grid: Grid, row: int) -> bool:
    cells = grid.filled(row)
    return len(cells) == 2 and cells[1].lstrip("-")[:1].isdigit()


def _is_footnote(cells: list[str]) -> bool:
    return cells[0].startswith("#") or (len(cells) == 1 and " " in cells[0])


def _lacks_corner(cells: list[str], names: list[str], body: Grid) -> bool:
    """R writes no name above the row names."""
    widths = [len(body.filled(row)) for row in body.spread(40)]
    longer = sum(width == len(names) + 1 for width in widths)
    all_longer = all(body.rows[row].count("\t") >= len(names) for row in body.spread(40))
    # Below a heading, or in a padded line, the missing name may be any other.
    headed = is_heading(names[0]) and NUMBER_LIKE.fullmatch(body.cells(0)[min(1, widths[0] - 1)])
    plain = bool(names[0]) and not headed and len(cells) == len(names)
    return plain and all_longer and longer * 2 > len(widths)


def _quoted(grid: Grid) -> str:
    return listed(
        (
            f"line {line} ({shorten(' '.join(row.split()), 32)})"
            for row, line in zip(grid.rows, grid.lines, strict=True)
        ),
        3,
    )
