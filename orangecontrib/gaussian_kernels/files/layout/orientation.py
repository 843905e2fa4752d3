"""Tell whether a plain table has its genes in rows or in columns."""

import re

from .. import vocabulary as words
from ..vocabulary import is_a


def genes_in_rows(corner: str, columns: list[str], rows: list[str]) -> tuple[bool, bool]:
    """The answer, and whether more than the table's shape speaks for it.

    `corner` is the heading of the row names.
    """
    score = 3.0 * (is_a(words.GENE_HEADING, corner) - is_a(words.SAMPLE_HEADING, corner))
    score += _as_genes(rows) - _as_genes(columns)
    # No common study has a thousand samples and a tenth as many genes.
    short, long = sorted((len(rows), len(columns)))
    weight = 2.5 if long >= 10 * short and long >= 500 else 0.5
    score += weight if len(rows) >= len(columns) else -weight
    return score > 0, abs(score) >= 1.5


def _as_genes(names: list[str]) -> float:
    """How much these names speak for genes, or below zero for samples."""
    edges = names[:12] + names[-12:]
    genes = _count(words.GENE_NAME, names[:50_000])
    samples = _count(words.SAMPLE_NAME, names[:200])
    score = 4.0 * ((genes >= min(2, len(names))) - (2 * samples > len(names[:200])))
    # Annotations of samples stand among the genes, and those of genes among the samples.
    of_samples = {name for name in edges if is_a(words.SAMPLE_ANNOTATION, name)}
    of_genes = {name for name in edges if is_a(words.GENE_ANNOTATION, name)}
    return score + 2.0 * (bool(of_samples - of_genes) - bool(of_genes - of_samples))


def _count(pattern: re.Pattern[str], names: list[str]) -> int:
    return sum(pattern.fullmatch(name) is not None for name in names)
