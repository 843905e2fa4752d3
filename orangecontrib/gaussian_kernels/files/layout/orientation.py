"""Tell whether a table has its genes in rows or in columns."""

import re

from ...core.genes.catalogue import index
from .. import vocabulary as words
from ..matrix import Remarks
from ..vocabulary import is_a


def genes_in_rows(corner: str, columns: list[str], rows: list[str]) -> tuple[bool, bool]:
    """The answer, and whether more than the table's shape speaks for it.

    `corner` is the heading of the row names.
    """
    score = 3.0 * (is_a(words.GENE_HEADING, corner) - is_a(words.SAMPLE_HEADING, corner))
    score += by_names(columns, rows) + _by_looks(rows) - _by_looks(columns)
    # No common study has a thousand samples and a tenth as many genes.
    short, long = sorted((len(rows), len(columns)))
    weight = 2.5 if long >= 10 * short and long >= 500 else 0.5
    score += weight if len(rows) >= len(columns) else -weight
    return score >= 0, abs(score) >= 1.5


def settled(
    chosen: bool | None, corner: str, columns: list[str], rows: list[str], remarks: Remarks
) -> bool:
    """Whether genes are in rows: as the user says, or else as recognised."""
    if chosen is not None:
        return chosen
    in_rows, sure = genes_in_rows(corner, columns, rows)
    if not sure:
        remarks.warnings.append(
            f"Genes were taken to be in {'rows' if in_rows else 'columns'}, "
            "but the file does not make that clear. Check it in the preview."
        )
    return in_rows


def by_names(columns: list[str], rows: list[str]) -> float:
    """Above zero where known identifiers put the genes in rows."""
    return 4.0 * (_as_genes(rows) - _as_genes(columns))


def _as_genes(names: list[str]) -> int:
    some, symbols = names[:: len(names) // 200 + 1], index("human", "symbol")
    # Short symbols, such as C3 and T2, also name samples.
    genes = sum(
        bool(words.GENE_NAME.fullmatch(name)) or (len(name) > 3 and name.upper() in symbols)
        for name in some
    )
    samples = sum(bool(words.SAMPLE_NAME.fullmatch(name)) for name in some)
    return (genes >= max(min(2, len(some)), len(some) / 5)) - (2 * samples > len(some))


def _by_looks(names: list[str]) -> float:
    edges = names[:12] + names[-12:]
    # Annotations of samples stand among the genes, and those of genes among the samples.
    of_samples = {name for name in edges if is_a(words.SAMPLE_ANNOTATION, name)}
    of_genes = {name for name in edges if is_a(words.GENE_ANNOTATION, name)}
    stems = {re.sub(r"\d+$", "", name).casefold() for name in edges}
    # P01, P02 and so on are samples, unless they are called genes.
    series = len(stems) == 1 < len(set(edges)) and not re.match("g|probe|$", stems.pop())
    return 2.0 * (bool(of_samples - of_genes) - bool(of_genes - of_samples)) - 2.5 * series
