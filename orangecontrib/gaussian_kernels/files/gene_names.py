"""Name a matrix's genes from a platform's table, or any other table of names."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..core.data.treatment import recognise
from ..core.genes.identify import ENTREZ_HEADING, described, identify
from ..core.genes.spelling import (
    DESCRIPTION,
    ENTREZ,
    PROBE,
    SEVERAL,
    SYMBOL,
    as_in_r,
    genes_in,
    unversioned,
)
from ..core.threads import Progress, no_progress
from ..text.phrases import counted, listed, shorten
from .errors import explained
from .formats.excel import read_grid
from .grid import Grid
from .matrix import Matrix, Remarks
from .source import HDF5, Source
from .vocabulary import key

_SYMBOL_HEADING = re.compile(
    r"(gene|hgnc|mgi|hugo|approved|official)?symbols?|(external)?genename|ilmngene"
)
_DESCRIPTION_HEADING = re.compile(r"(gene)?(title|description)|definition")
_ID_HEADING = re.compile(
    r"entrez|ensembl|refseq|gbacc|genbank|locuslink|^gene(stable)?(id)?(version)?$|^name$"
)
_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d{6,}|[NX][MR]_\d+|FBtr\d+")
_MOST_COLUMNS = 100


def with_gene_names(matrix: Matrix, path: Path, progress: Progress = no_progress) -> Matrix:
    """Genes are named "symbol (probe)". Transcripts are added up to their genes."""
    with explained(path):
        columns = _columns(_grid(path, progress), matrix.genes)
    progress(1)
    found = _described(columns, len(matrix.genes))
    if not any(SYMBOL in known for known in found):
        raise ValueError(
            f"{path.name}: None of its columns gives symbols or gene ids. "
            f"It has {listed(columns, 6)}. "
            "Use a table that has the probes in one column and the symbols in another."
        )
    named = sum(SYMBOL in known for known in found)
    remarks = Remarks([f"{named:,} of {counted(len(found), 'row')} got a name from {path.name}."])
    if 4 * named < len(found):
        remarks = Remarks([], [f"{remarks.notes[0]} It may be for another platform."])
    matrix = replace(matrix, remarks=matrix.remarks + remarks)
    quantified = matrix.format in ("Salmon", "kallisto")
    transcripts = 2 * sum(bool(_TRANSCRIPT.match(gene)) for gene in matrix.genes) > len(found)
    # Logarithms do not add up.
    if quantified or (
        transcripts and (matrix.format == "RSEM" or recognise(matrix.values) != "none")
    ):
        return _added_up(matrix, found)
    return _renamed(matrix, found)


def _grid(path: Path, progress: Progress) -> Grid:
    source = Source.of(path, progress)
    if source.kind == HDF5:
        raise ValueError("This is no table of gene names. Open it as the expression file.")
    grid = read_grid(source, progress)
    if (begin := grid.find("!platform_table_begin")) is not None:
        if (end := grid.find("!platform_table_end")) is None:
            raise ValueError("The platform's table is cut short. Download it again.")
        return grid[begin + 1 : end]
    return grid


def _columns(grid: Grid, genes: list[str]) -> dict[str, list[str]]:
    """For each heading, what the table says of each gene; of several lines, all that differs."""
    width = max(len(grid.filled(row)) for row in grid.spread(40))
    is_header = (
        2 * len(grid.filled(r)) > width and not grid.rows[r].startswith(("#%", "##"))
        for r in range(len(grid))
    )
    top = next((row for row, fits in enumerate(is_header) if fits), 0)
    headings = [name.lstrip("#") for name in grid.cells(top)[:_MOST_COLUMNS]]
    body = grid[top:].padded()
    some = Grid([body.rows[row] for row in body.spread(2000)], []).columns(range(len(headings)))
    # GENCODE's transcripts carry all their other names after a bar.
    ours = [_spelled(gene.partition("|")[0]) for gene in genes]
    known = set(ours)
    hits = [len(known.intersection(map(_spelled, cells))) for cells in some]
    if not any(hits):
        hits = [
            len(known.intersection(map(_spelled, cells)))
            for cells in body.columns(range(min(len(headings), 5)))
        ]
    if not any(hits):
        raise ValueError(
            f"None of its columns holds the data's names, such as {listed(genes, 3)}. "
            "Choose the table of the platform that these data come from."
        )
    naming = int(np.argmax(hits))
    if _spelled(headings[naming]) in known:  # the first line names a gene already
        headings = [f"Column {number + 1}" for number in range(len(headings))]
    useful = [
        c
        for c, name in enumerate(headings)
        if c != naming and (len(headings) <= 4 or _is_useful(name))
    ]
    keys, *cells = body.columns([naming, *useful])
    lines = defaultdict(list)
    for line, name in enumerate(keys):
        lines[_spelled(name)].append(line)
    return {
        headings[c]: [
            SEVERAL.join(dict.fromkeys(filter(None, (column[n] for n in lines.get(gene, ())))))
            for gene in ours
        ]
        for c, column in zip(useful, cells, strict=True)
    }


def _spelled(name: str) -> str:
    return as_in_r(unversioned(name))


def _is_useful(heading: str) -> bool:
    name = key(heading)
    return bool(
        name == "geneassignment"
        or _SYMBOL_HEADING.fullmatch(name)
        or _DESCRIPTION_HEADING.fullmatch(name)
        or _ID_HEADING.search(name)
    )


def _described(columns: dict[str, list[str]], count: int) -> list[dict[str, str]]:
    """The table's own symbols and descriptions, and the catalogue's where it has none."""

    def first(pattern: re.Pattern[str]) -> list[str]:
        # GEO's GENE_NAME is a description where there is a GENE_SYMBOL.
        fitting = sorted(
            (h for h in columns if pattern.fullmatch(key(h))), key=lambda h: "symbol" not in key(h)
        )
        return columns[fitting[0]] if fitting else [""] * count

    symbols, descriptions = first(_SYMBOL_HEADING), first(_DESCRIPTION_HEADING)
    # Affymetrix's "transcript // symbol // description // ... /// transcript // ...".
    if not any(symbols) and any(assigned := first(re.compile("geneassignment"))):
        symbols = [
            SEVERAL.join("".join(one.split(" // ")[1:2]) for one in cell.split(SEVERAL))
            for cell in assigned
        ]
    ids = {
        h: cells
        for h, cells in columns.items()
        if not _DESCRIPTION_HEADING.fullmatch(key(h)) and key(h) != "geneassignment"
    }
    declared = [
        {ENTREZ: cell} for cell in next((c for h, c in ids.items() if ENTREZ_HEADING.search(h)), [])
    ]
    identities = identify([""] * count, declared, [symbols, *ids.values()])
    if not any(symbols) and not any(identity.entries for identity in identities):
        symbols = next(iter(ids.values()), symbols) if len(ids) == 1 else symbols
    found = []
    for identity, symbol, description in zip(identities, symbols, descriptions, strict=True):
        own = {SYMBOL: SEVERAL.join(genes_in(symbol)), DESCRIPTION: description.strip("-")}
        found.append(described(identity) | {heading: text for heading, text in own.items() if text})
    return found


def _renamed(matrix: Matrix, found: list[dict[str, str]]) -> Matrix:
    pairs = zip(matrix.genes, (known.get(SYMBOL) for known in found), strict=True)
    genes = [
        f"{shorten(symbol, 40)} ({probe})" if symbol and symbol != probe else probe
        for probe, symbol in pairs
    ]
    annotations = matrix.gene_annotations | {PROBE: matrix.genes}
    for heading in (SYMBOL, ENTREZ, DESCRIPTION):
        old = annotations.get(heading, [""] * len(genes))
        annotations[heading] = [
            known.get(heading, cell) for known, cell in zip(found, old, strict=True)
        ]
    return replace(matrix, genes=genes, gene_annotations=annotations)


def _added_up(matrix: Matrix, found: list[dict[str, str]]) -> Matrix:
    symbols = [known.get(SYMBOL, name) for known, name in zip(found, matrix.genes, strict=True)]
    codes, genes = pd.factorize(np.array(symbols, dtype=object))
    sums = matrix.values @ sp.csr_matrix((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    firsts = np.unique(codes, return_index=True)[1]
    annotations = {h: [found[row].get(h, "") for row in firsts] for h in (ENTREZ, DESCRIPTION)}
    note = f"{counted(len(codes), 'transcript')} were added up to {counted(len(genes), 'gene')}."
    return replace(
        matrix,
        values=sums,
        genes=list(genes),
        gene_annotations=annotations,
        remarks=matrix.remarks + Remarks([note]),
    )
