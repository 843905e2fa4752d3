"""A plate's layout: what each well holds, as a list or drawn like the plate."""

import re
from pathlib import Path

import pandas as pd

from ...core.threads import no_progress
from .. import vocabulary as words
from ..errors import explained
from ..formats.excel import read_grid
from ..grid import Grid
from ..source import Source
from ..vocabulary import is_a

SAMPLE, GENE = "Sample", "Target"
FORMS = (
    "A layout has the columns Well, Sample and Target, or is drawn like the plate, "
    "once under the title Sample and once under Target."
)


def well_name(text: str) -> str:
    """A1 for a01."""
    return re.sub(r"(?<![\d.])0+(?=\d)|\s", "", text.upper())


def read_layout(path: Path) -> pd.DataFrame:
    """A row for each well."""
    with explained(path):
        grid = read_grid(Source.of(path), no_progress)
        layout = (
            _drawn(grid) if any(_is_ruler(grid, row) for row in range(len(grid))) else _listed(grid)
        )
        layout = layout.rename(columns=_title).fillna("")
        layout = layout.loc[layout.index != "", ~layout.columns.duplicated()]
        if layout.empty:
            raise ValueError(f"This is no plate layout. {FORMS}")
        if layout.index.has_duplicates:
            raise ValueError(f"Well {layout.index[layout.index.duplicated()][0]} is listed twice.")
        return layout


def _title(name: str) -> str:
    is_sample = is_a(words.SAMPLE_HEADING, name) and words.key(name).startswith("sample")
    return SAMPLE if is_sample else GENE if is_a(words.GENE_HEADING, name) else name


def _listed(grid: Grid) -> pd.DataFrame:
    for top in range(min(len(grid) - 1, 100)):
        names = grid.cells(top)
        if wells := [c for c, name in enumerate(names) if is_a(words.WELL, name)]:
            columns = grid[top + 1 :].padded(len(names)).columns(range(len(names)))
            cells = {name: columns[c] for c, name in enumerate(names) if name and c not in wells}
            return pd.DataFrame(cells, list(map(well_name, columns[wells[-1]])))
    return pd.DataFrame()


def _is_ruler(grid: Grid, row: int) -> bool:
    numbers = grid.filled(row)[1:]
    return len(numbers) > 1 and numbers == [str(n + 1) for n in range(len(numbers))]


def _drawn(grid: Grid) -> pd.DataFrame:
    plates: dict[str, dict[str, str]] = {}
    title, wells = "", {}
    for row in range(len(grid)):
        first, *cells = grid.filled(row)
        if _is_ruler(grid, row):
            if not (first or title) or (first or title) in plates:
                raise ValueError(
                    f"The plate on line {grid.lines[row]} has no title of its own. {FORMS}"
                )
            wells, title = plates.setdefault(first or title, {}), ""
        elif len(first) == 1:
            wells |= {f"{first.upper()}{n}": cell for n, cell in enumerate(cells, 1)}
        else:
            title = first
    return pd.DataFrame(plates)
