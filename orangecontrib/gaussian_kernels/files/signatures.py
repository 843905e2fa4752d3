"""Published signatures and marker lists, in the forms that papers and databases give them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from Orange.data import Table

from ..core import PredictorSet
from ..core.data.classes import MISSING_TEXT
from ..core.data.treatment import ABOVE_ANY_LOG
from ..core.genes.catalogue import index
from ..core.predictors.signatures import MOST_CLASSES, MOST_GENES, of_template, signed
from ..core.threads import no_progress
from ..tables.reading import name_columns
from ..text.phrases import shorten
from . import limits
from . import vocabulary as words
from .errors import explained
from .formats.excel import read_grid
from .formats.plain import FRACTION
from .grid import Grid, split_lines
from .layout.header import counts_rows
from .source import TEXT, XLS, XLSX, Source
from .vocabulary import NUMBER_LIKE, is_a, key

FORMS = (
    "A signature can be a GMT or GMX file; a column of genes with one of classes, directions or "
    "weights; a column of genes for each class; scType's table; or centroids, with genes in rows "
    "and a column for each class. A marker may end in + or -."
)
MOST_BYTES, _MOST_CENTROIDS = 50_000_000, 60
_CLASS = re.compile(
    r"(cell)?(class|type|name)|cluster|(sub|cell)?types?|(gene)?set(name)?|label|group|term|signature|population|gsname"
)
_PARENT = re.compile(
    r"parent(class|type)?|broad(er)?(class|type)?|lineage|(main|major)(class|type|celltype)?"
)
_DIRECTION = re.compile(r"direction|regulation|sign|updown|change")
_WEIGHT = re.compile(rf"weights?|coef(ficient)?s?|beta|score|loading|{words.FOLD_CHANGE.pattern}")
_RATIO = re.compile("fc|foldchanges?|hr|or|rr|(hazard|odds|risk)?ratio")  # no change is 1, not 0
_MARKERS = re.compile(
    r"genesymbolmore[12]|(positive|negative|up|down)?(marker|gene)s?(genes?|symbols?)?|positive|negative"
)
_NEGATIVE = re.compile(r"genesymbolmore2|(negative|down).*")
_SIGNS = dict.fromkeys(["up", "high", "pos", "positive", "upregulated", "+", "1", "+1"], 1.0)
_SIGNS |= dict.fromkeys(["down", "dn", "low", "neg", "negative", "downregulated", "-", "-1"], -1.0)
_HEADED = "table"  # in place of a file's ending: the first row has titles
_NAMED_LIST = re.compile(r"([^:\t]+):\s+([^\t]+)")

type Rows = list[list[str]]


@dataclass
class Signature:
    template: dict[str, dict[str, float]] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)

    def add(self, label: str, marker: str, weight: float = 1.0) -> None:
        gene, sign = signed(marker)
        if label and weight and weight == weight and gene.casefold() not in MISSING_TEXT:
            self.template.setdefault(label, {})[gene] = sign * weight

    def add_both(self, labels: tuple[str, str], pairs: Iterable[tuple[str, float]]) -> "Signature":
        for marker, weight in pairs:
            self.add(labels[0], marker, weight)
            self.add(labels[1], marker, -weight)
        return self

    def predictors(self, name: str) -> PredictorSet:
        template = self.template
        if len(template) == 1:
            ((label, genes),) = template.items()
            template = Signature().add_both((label, f"not {label}"), genes.items()).template
        return PredictorSet(of_template(template, name, self.parents))


def read_signature(path: str | Path) -> PredictorSet:
    """Predictors that need no training data. Raises ValueError for a file of no known form."""
    path = Path(path)
    with explained(path):
        limits.check(path.stat().st_size, MOST_BYTES, "bytes")
        source, name = Source.of(path), path.name.removesuffix(".gz")
        if source.kind in (XLS, XLSX):
            found = parsed(_rows(read_grid(source, no_progress)))
        elif source.kind == TEXT:
            found = of_lines(source.lines(), Path(name).suffix.lower())
        else:
            raise ValueError(f"This is no signature. {FORMS}")
        return found.predictors(Path(name).stem)


def of_table(table: Table) -> Signature:
    columns = name_columns(table)
    return parsed([list(columns), *map(list, zip(*columns.values(), strict=True))], _HEADED)


def of_lines(lines: list[str], ending: str = "") -> Signature:
    """Of a file, or as pasted."""
    filled = [line for line in lines if line.strip()]
    if filled and all(named := [_NAMED_LIST.fullmatch(line.strip()) for line in filled]):
        return _of_lists((found[1].strip(), _markers(found[2])) for found in named if found)
    if ending == ".gmt" and all("\t" in line for line in filled):
        return parsed([[cell.strip() for cell in line.split("\t")] for line in filled], ending)
    if len(filled) == 1 and "\t" not in filled[0]:
        return parsed([[marker] for marker in _markers(filled[0])])
    return parsed(_rows(split_lines(lines)), ending)


def is_gmt(rows: Rows) -> bool:
    """A set on each line: its name, a description that is no number, then its genes."""
    described = all(
        len(row) > 2 and (not row[1] or re.search(r"[\s/]|^(na|none)$", row[1], re.I))
        for row in rows
    )
    return (
        described
        and not any(is_a(words.GENE_HEADING, cell) or is_a(_MARKERS, cell) for cell in rows[0][2:])
        and not any(re.fullmatch(r"-?\d*\.\d+|0", cell) for row in rows for cell in row[2:])
        and _among_genes([c for row in rows for c in row[2:50]], numbers=True)
    )


def is_signature(grid: Grid, name: str) -> bool:
    """Whether a file's name or first lines show that it holds no samples."""
    rows = [grid.filled(row) for row in range(min(len(grid), 20))]
    is_weighted = len(rows[0]) == 2 and re.fullmatch(r"weights?|coef\w*|direction", key(rows[0][1]))
    is_named = re.search(r"\.gm[tx](\.gz)?$|centroid", name, re.IGNORECASE)
    return bool(is_named or is_weighted or lists_markers(rows[0]) or is_gmt(rows))


def lists_markers(header: Sequence[str]) -> bool:
    return any(
        key(title) in ("genesymbolmore1", "positivemarkers", "markers", "markergenes")
        for title in header
    )


def parsed(rows: Rows, ending: str = "") -> Signature:
    limits.check(len(rows), 20 * MOST_GENES, "rows")
    if ending == ".gmt" or (ending != ".gmx" and not lists_markers(rows[0]) and is_gmt(rows)):
        found = _of_lists((row[0], row[2:]) for row in rows)
    else:
        width = max(map(len, rows))
        limits.check(width, 2 * MOST_CLASSES, "columns")
        while (
            width > 1
            and len(rows) > 2
            and sum(map(bool, rows[0])) == 1 < sum(map(bool, rows[1]))
            and not all(map(_is_number, rows[1][1:]))
        ):
            rows = rows[1:]  # a title
        if len(rows[0]) == width - 1 and all(len(row) == width for row in rows[1:]):
            rows = [["", *rows[0]], *rows[1:]]  # as R writes it
        columns = [
            list(cells)
            for cells in zip(*(row + [""] * (width - len(row)) for row in rows), strict=True)
        ]
        found = _of_columns(
            [cells for cells in columns if any(cells) and not _counts_rows(cells)], ending
        )
    if not found.template:
        raise ValueError(f"No signature was found. {FORMS}")
    return found


def _rows(grid: Grid) -> Rows:
    return [grid.filled(row) for row in range(len(grid)) if not grid.rows[row].startswith("#")] or [
        [""]
    ]


def _markers(cell: str) -> list[str]:
    return [name for name in re.split(r"[,;|\s]+", cell) if name]


def _of_lists(lists: Iterable[tuple[str, Iterable[str]]]) -> Signature:
    found = Signature()
    for label, markers in lists:
        for marker in markers:
            found.add(label, marker)
    return found


def _is_number(cell: str) -> bool:
    return NUMBER_LIKE.fullmatch(cell) is not None


def _numbers(cells: list[str]) -> np.ndarray | None:
    if odd := [c for c in cells if not _is_number(c) and c.casefold() not in MISSING_TEXT]:
        if 2 * sum(FRACTION.fullmatch(cell) is not None for cell in cells) > len(cells):
            raise ValueError(f"'{shorten(odd[0])}' stands among numbers. Correct or delete it.")
        return None
    try:
        texts = [c.replace(",", ".").replace("−", "-") if _is_number(c) else "nan" for c in cells]
        return np.array(texts, dtype=float) if any(map(_is_number, cells)) else None
    except ValueError:
        return None


def _counts_rows(cells: list[str]) -> bool:
    return not cells[0] and len(cells) > 2 and counts_rows(cells[1:])


def _among_genes(cells: Sequence[str], numbers: bool = False) -> bool:
    """Whether most look like names of genes. `numbers` allows Entrez ids."""
    cells = [cell.rstrip("+-−") for cell in cells[:2000] if cell]
    if numbers and all(cell.isdigit() for cell in cells):
        return len(set(cells)) > 0.8 * len(cells)
    return sum(
        re.fullmatch(r"(?=.*[A-Za-z])[\w.@/-]{2,40}", cell) is not None for cell in cells
    ) > 0.8 * len(cells)


def _known_genes(cells: Sequence[str]) -> float:
    symbols, some = (
        index("human", "symbol"),
        [cell.rstrip("+-−").upper() for cell in cells[:200] if cell],
    )
    return sum(cell in symbols or bool(words.GENE_NAME.fullmatch(cell)) for cell in some) / max(
        len(some), 1
    )


def _of_columns(columns: Rows, ending: str) -> Signature:
    if not columns:
        return Signature()
    titles = [cells[0] for cells in columns]

    def titled(pattern: re.Pattern[str]) -> list[list[str]]:
        return [cells for cells in columns if is_a(pattern, cells[0])]

    if ending == ".gmx" or (
        len(columns) > 1
        and len(columns[0]) > 2
        and all(cells[1].casefold() in ("", "na") or " " in cells[1] for cells in columns)
    ):
        return _of_lists((cells[0], cells[2:]) for cells in columns)
    if (
        titled(_CLASS)
        and (lists := titled(_MARKERS))
        and (lists_markers(titles) or any("," in c for cells in lists for c in cells))
    ):
        return _of_marker_cells(
            titled(_CLASS)[0], lists, titled(re.compile("tissue(type)?")), titled(_PARENT)
        )
    if len(columns) == 1:
        return _of_one_list(titles[0], columns[0][1:], ending == _HEADED)

    headed = titled(words.GENE_HEADING) or titled(_MARKERS) * (len(titled(_MARKERS)) == 1)
    has_header = bool(headed or titled(_CLASS) or not titles[0]) or not any(
        _is_number(c[0]) or c[0] in c[1:] or key(c[0]) in _SIGNS for c in columns
    )
    body = [cells[has_header:] for cells in columns]
    texts = [cells for cells in body if _numbers(cells) is None]
    genes = (
        headed[0][1:]
        if headed
        else max(texts, key=lambda cells: (_known_genes(cells), len(set(cells))), default=body[0])
    )
    others = [
        (title if has_header else "", cells)
        for title, cells in zip(titles, body, strict=True)
        if cells != genes
    ]
    if any(map(FRACTION.fullmatch, genes[:1] + genes[-1:])):
        return Signature()
    return _of_gene_rows(genes, others) or (
        _of_lists(zip(titles, body, strict=True))
        if not headed
        and all(_among_genes(cells, numbers=True) for cells in body)
        and all(titles)
        and not any(map(_is_number, titles))
        else Signature()
    )


def _of_one_list(top: str, cells: list[str], headed: bool) -> Signature:
    """Its first line is a heading, the class's name or the first gene."""
    if not _among_genes(cells or [top], numbers=True):
        return Signature()
    if not (words.is_heading(top) or is_a(_MARKERS, top)):
        if headed or _known_genes([top]) < 0.5 <= _known_genes(cells):
            return _of_lists([(top, cells)])
        cells = [top, *cells]
    return Signature().add_both(("up", "down"), ((cell, 1.0) for cell in cells))


def _of_marker_cells(classes: list[str], lists: Rows, tissues: Rows, parents: Rows) -> Signature:
    """A class on each row, with its markers in one cell, as scType has them."""
    found, several = Signature(), tissues and len(set(tissues[0][1:])) > 1
    for row, name in enumerate(classes[1:], 1):
        label = f"{name} ({tissues[0][row]})" if several else name
        found.parents |= {label: parents[0][row]} if parents else {}
        for cells in lists:
            for marker in _markers(cells[row]):
                found.add(label, marker, -1.0 if is_a(_NEGATIVE, cells[0]) else 1.0)
    return found


def _as_sign(cell: str) -> str:
    return key(cell) if cell[:1].isalpha() else cell.replace("−", "-")


def _of_gene_rows(genes: list[str], others: list[tuple[str, list[str]]]) -> Signature | None:
    """A gene on each row, with its class, direction or weight, or its value in each class."""

    def is_direction(title: str, cells: list[str]) -> bool:
        signs = {_as_sign(cell) for cell in cells if cell}
        return (
            bool(signs)
            and signs <= _SIGNS.keys()
            and (not signs & {"1", "-1"} or is_a(_DIRECTION, title))
            and not is_a(_CLASS, title)
        )

    def repeats(cells: list[str]) -> bool:
        return (
            all(cells)
            and Counter(cells).most_common(1)[0][1] > 1
            and _numbers(cells) is None
            and _known_genes(cells) < 0.5
        )

    directions = next((cells for title, cells in others if is_direction(title, cells)), None)
    rest = [(title, cells) for title, cells in others if cells is not directions]
    parents = next((cells for title, cells in rest if is_a(_PARENT, title)), None)
    fewest = 1 if len(others) == 1 else 2  # beside directions or weights, one name is a mere title
    named = [cells for title, cells in rest if is_a(_CLASS, title) and len(set(cells)) >= fewest]
    unnamed = [
        c
        for t, c in rest
        if c is not parents
        and not is_a(words.GENE_ANNOTATION, t)
        and repeats(c)
        and len(set(c)) > 1
    ]
    classes = next(iter(sorted(named, key=lambda c: len(set(c)) == len(c)) or unnamed), None)
    measured = [
        (title, found)
        for title, cells in rest
        if cells is not classes
        and not is_a(words.GENE_HEADING, title)
        and (found := _numbers(cells)) is not None
    ]
    if len(numeric := dict(measured)) < len(measured):
        raise ValueError("Several columns of numbers have the same title, or none. Name each.")
    for title, ratios in numeric.items():
        if is_a(_RATIO, title) and np.nanmin(ratios) > 0:
            numeric[title] = np.log2(ratios)
    weights = next((found for title, found in numeric.items() if is_a(_WEIGHT, title)), None)
    signs = np.ones(len(genes))
    if directions:
        signs = np.array([_SIGNS.get(_as_sign(c), 0) for c in directions])
    elif (
        weights is None
        and len(numeric) == 1
        and not classes
        and not is_a(words.P_VALUE, next(iter(numeric)))
    ):
        (weights,) = numeric.values()
    signs = signs if weights is None else np.abs(weights) * signs if directions else weights
    found = Signature()
    if classes:
        for gene, label, sign in zip(genes, classes, signs.tolist(), strict=True):
            found.add(label, gene, sign)
        found.parents = dict(zip(classes, parents, strict=True)) if parents else {}
        return found
    if directions or weights is not None:
        if (signs >= 0).all() and np.nanmax(signs) > ABOVE_ANY_LOG:
            return None  # Entrez ids, or one sample's counts
        labels = ("up", "down") if directions else ("positive", "negative")
        return found.add_both(labels, zip(genes, signs.tolist(), strict=True))
    return _of_centroids(genes, numeric) if len(numeric) > 1 else None


def _of_centroids(genes: list[str], columns: dict[str, np.ndarray]) -> Signature:
    stems = [re.sub(r"[\W_]*(rep)?\d+$", "", title, flags=re.I) for title in columns]
    replicates = len(set(stems)) > 1 and min(Counter(stems).values()) > 1
    if (
        len(columns) > _MOST_CENTROIDS
        or replicates
        or any(map(words.SAMPLE_NAME.fullmatch, columns))
        or "" in columns
    ):
        raise ValueError(f"This looks like samples' values, so open it in Expression Data. {FORMS}")
    values = np.column_stack(list(columns.values()))
    if np.nanmin(values) >= 0 and np.nanmax(values) > ABOVE_ANY_LOG:
        values = np.log2(1 + values)
    # Membership, written as 0 and 1, is no level to measure the classes from.
    if not np.isin(values, (0, 1, -1)).all():
        values = values - np.ma.masked_invalid(values).mean(axis=1, keepdims=True).filled(0)
    found = Signature()
    for label, column in zip(columns, values.T.tolist(), strict=True):
        for gene, value in zip(genes, column, strict=True):
            found.add(label, gene, value)
    return found
