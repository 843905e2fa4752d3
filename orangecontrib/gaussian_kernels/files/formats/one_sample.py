"""What quantifiers write for one sample: Salmon, kallisto, RSEM, STAR, HTSeq and GDC."""

import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..grid import Grid
from ..matrix import Matrix, Options, Pick
from ..source import Source
from ..vocabulary import GENE_NAME, SAMPLE_ANNOTATION, is_a, is_heading

_START = 4096  # bytes that show the kind
_NO_GENE = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "__")


@dataclass(frozen=True)
class Kind:
    name: str
    pattern: bytes  # of the file's first line that is no comment
    measures: tuple[str, ...]  # the preferred first; TPM, where counts are estimates
    annotations: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None  # for a file without a header


_STAR = ("unstranded", "first strand", "second strand")
_GDC = ("unstranded", "stranded_first", "stranded_second", "tpm_unstranded", "fpkm_unstranded")
KINDS = (
    Kind("Salmon", rb"Name\tLength\tEffectiveLength\tTPM\tNumReads", ("TPM", "NumReads")),
    Kind("kallisto", rb"target_id\tlength\teff_length\test_counts\ttpm", ("tpm", "est_counts")),
    Kind(
        "RSEM",
        rb"(gene|transcript)_id\t\S+\tlength\teffective_length\texpected_count\tTPM\tFPKM.*",
        ("TPM", "expected_count", "FPKM"),
    ),
    Kind("GDC", rb"gene_id\tgene_name\tgene_type\tunstranded\t.*", _GDC, ("gene_name",)),
    Kind("STAR", rb"N_unmapped(\t\d+){3}", _STAR, columns=("gene", *_STAR)),
    Kind("HTSeq", rb"[^\t]+\t\d+", ("count",), columns=("gene", "count")),
    Kind(
        "HTSeq",
        rb"[^\t]+\t[^\t]*\t\d+",
        ("count",),
        ("gene_name",),
        ("gene", "gene_name", "count"),
    ),
)


def kind_of(source: Source) -> Kind | None:
    """For a file as its program wrote it."""
    with source.open() as file:
        lines = file.read(_START).removeprefix(b"\xef\xbb\xbf").split(b"\n")
        file.seek(max(file.seek(0, io.SEEK_END) - _START, 0))
        end = file.read()
    first = next((line for line in lines if line[:1] != b"#"), b"").rstrip(b"\r")
    fitting = (kind for kind in KINDS if re.fullmatch(kind.pattern, first))
    return next((k for k in fitting if k.name != "HTSeq" or b"\n__no_feature\t" in end), None)


def with_header(grid: Grid) -> tuple[Grid, Kind | None]:
    """Output without column names gets them, however it was saved since."""
    ends = [*range(min(len(grid), 5)), *range(len(grid))[-8:]]
    rows = {grid.cells(row)[0]: row for row in ends}
    mark, name = ("N_unmapped", "STAR") if "N_unmapped" in rows else ("__no_feature", "HTSeq")
    width = len(grid.filled(rows[mark])) if mark in rows else 0
    kind = next((k for k in KINDS if k.name == name and len(k.columns or ()) == width), None)
    top = next((row for row in ends if len(grid.filled(row)) > 1), 0)
    first, *rest = grid.cells(top)
    named = is_heading(first) or not (GENE_NAME.fullmatch(first) or re.match(r"\d", "".join(rest)))
    if named or not (kind and kind.columns):
        return grid, None
    grid.rows.insert(top, "\t".join(kind.columns))
    grid.lines.insert(top, grid.lines[top])
    return grid, kind


def one_measure(matrix: Matrix, kind: Kind, sample: str, wanted: str | None) -> Matrix:
    """From a table that has each of the kind's measures as a sample."""
    pick = Pick.of(kind.measures, wanted, "measure")
    values = matrix.values[[matrix.samples.index(pick.taken)]]
    annotations, remarks = matrix.gene_annotations, matrix.remarks
    return Matrix(kind.name, values, [sample], matrix.genes, {}, annotations, remarks, measure=pick)


def read_one_sample(source: Source, kind: Kind, options: Options) -> Matrix | None:
    """The quick way. It gives None for a file that was edited, which is then read as any table."""
    pick = Pick.of(kind.measures, options.measure, "measure")
    try:
        frame = _frame(source, kind, pick.taken)
        genes = frame.iloc[:, 0]
        # The tallies of reads without a gene stand at the ends.
        ends = np.r_[: min(5, len(frame)), max(len(frame) - 5, 0) : len(frame)]
        tallies = [row for row in ends if genes.iloc[row].startswith(_NO_GENE)]
        if tallies:
            frame, genes = frame.drop(index=tallies), genes.drop(index=tallies)
        values = frame[pick.taken].to_numpy(dtype=float)
    except (ValueError, KeyError):
        return None
    if any(is_a(SAMPLE_ANNOTATION, name) for name in genes.iloc[-1:]):
        return None  # a row of totals
    annotations = {name: frame[name].tolist() for name in kind.annotations}
    samples = [options.name]
    return Matrix(kind.name, values[None], samples, genes.tolist(), {}, annotations, measure=pick)


def _frame(source: Source, kind: Kind, measure: str) -> pd.DataFrame:
    with source.open() as file:
        while (line := file.readline()).startswith(b"#"):
            pass
        names = kind.columns or line.decode("utf-8-sig").strip().split("\t")
        if kind.columns:
            file.seek(0)
        texts = dict.fromkeys([names[0], *kind.annotations], str)
        return pd.read_csv(
            file,
            sep="\t",
            names=names,
            usecols=[*texts, measure],
            dtype=texts | {measure: float},
            na_filter=False,
        )
