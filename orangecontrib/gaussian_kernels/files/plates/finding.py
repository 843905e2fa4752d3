"""Find a long table in a file, and tell what its columns are by their headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from .. import vocabulary as words
from ..grid import Grid
from ..layout import orientation
from ..vocabulary import NUMBER_LIKE, is_a, key

_PREAMBLE = 100  # lines of an instrument's settings above the table
_WIDEST, _MOST_SECTIONS = 200, 1_000
_KNOWN = (words.SAMPLE_HEADING, words.GENE_HEADING, words.MEASURE, words.WELL, words.LEFT_OUT)
_MAKERS_CODE = re.compile(r"(taqman)?assayid|uniprot.*")
_DYE_NAME = re.compile(r"(fam|vic|evagreen|sybr)\w*name")


@dataclass
class LongTable:
    names: list[str]
    body: Grid
    sample: int | None  # columns
    gene: int | None

    def column(self, pattern: re.Pattern[str]) -> int | None:
        return next((c for c, name in enumerate(self.names) if is_a(pattern, name)), None)


def find_long(grid: Grid) -> LongTable | None:
    """Of an export's sections, the one with values. Its wells may lack names."""
    firsts = {grid.rows[top]: top for top in reversed(list(_tops(grid)))}
    found = [table for top in sorted(firsts.values()) if (table := _table_at(grid, top))]
    return max(found, key=_merit, default=None)


def _merit(table: LongTable) -> list[bool]:
    return [
        column is not None for column in (table.column(words.MEASURE), table.gene, table.sample)
    ]


def _tops(grid: Grid) -> Iterator[int]:
    """Rows that may be a header: the first ones, and those after a title or an empty line."""
    tops = (
        top
        for top in range(len(grid) - 2)
        if top < _PREAMBLE
        or grid.rows[top - 1][0] == "["
        or grid.lines[top - 1] + 1 < grid.lines[top]
    )
    return (t for t in islice(tops, _MOST_SECTIONS) if 1 <= grid.rows[t].count("\t") <= _WIDEST)


def _headings(grid: Grid, top: int) -> list[str]:
    """Makers spread a heading over two lines, or put its group before a dot."""
    names = grid.cells(top)
    if top and names.count("Name") > 1 and len(above := grid.cells(top - 1)) == len(names):
        names = [f"{group} {name}".strip() for group, name in zip(above, names, strict=True)]
    tails = (name.rpartition(".")[2] for name in names)
    return [
        tail if tail != name and _is_known(tail) and not _is_known(name) else name
        for name, tail in zip(names, tails, strict=True)
    ]


def _is_known(name: str) -> bool:
    return any(is_a(pattern, name) for pattern in _KNOWN)


def _table_at(grid: Grid, top: int) -> LongTable | None:
    names = _headings(grid, top)
    samples = [c for c, name in enumerate(names) if is_a(words.SAMPLE_HEADING, name)]
    genes = [c for c, n in enumerate(names) if is_a(words.GENE_HEADING, n) or is_a(_DYE_NAME, n)]
    # Of "Patient" and "Sample", the sample is the finer.
    samples.sort(key=lambda c: not key(names[c]).startswith("sample"))
    genes.sort(key=lambda c: is_a(_MAKERS_CODE, names[c]))
    is_plate = all(any(is_a(kind, name) for name in names) for kind in (words.WELL, words.CT))
    is_headed = bool(samples and genes) and len(names) > 2
    if not (is_plate or is_headed or (not top and len(grid.filled(top)) == 3)):
        return None
    table = LongTable(names, _body(grid, top), next(iter(samples), None), next(iter(genes), None))
    if len(table.body) < 2:
        return None
    if is_plate:
        table.sample = samples[0] if samples else table.column(re.compile("name"))
        return table
    first, second = table.body.columns([samples[0], genes[0]] if is_headed else [0, 1])
    ours, theirs = list(dict.fromkeys(first)), list(dict.fromkeys(second))
    cells, lines = len(ours) * len(theirs), len(first)
    if is_headed:
        is_crossed = cells <= 4 * lines and len(ours) < lines
        return table if is_crossed or (len(ours) < lines and table.column(words.CT)) else None
    if (
        cells != lines
        or len(ours) == lines
        or any(map(NUMBER_LIKE.fullmatch, ours[:20] + theirs[:20]))
    ):
        return None
    turned = orientation.genes_in_rows(names[0], theirs, ours)[0]
    table.sample, table.gene = (1, 0) if turned else (0, 1)
    return table


def _body(grid: Grid, top: int) -> Grid:
    """The rows below, up to the instrument's closing remarks, and those of every later block
    with the same header."""
    body, header, within = Grid([], [], grid.separator), grid.rows[top].rstrip(), True
    is_narrow = len(grid.filled(top)) <= 3
    for row, line in zip(grid.rows[top + 1 :], grid.lines[top + 1 :], strict=True):
        if (text := row.rstrip()) == header:
            within = True
        elif text[0] == "[" or not (
            is_narrow or text.count("\t") > 1 or words.WELL_NAME.match(text)
        ):
            within = False
        elif within:
            body.add(row, line)
    return body.padded(len(grid.cells(top)))
