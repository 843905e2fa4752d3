"""What quantifiers write for one sample: Salmon, kallisto, RSEM, STAR, HTSeq, GDC and RCC."""

import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..matrix import Matrix, Options, Pick
from ..samples.names import sample_of_file
from ..source import Source

_START = 4096  # bytes that show the kind
_NO_GENE = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous", "__")


@dataclass(frozen=True)
class Kind:
    name: str
    pattern: bytes  # of the file's first line that is no comment
    measures: tuple[str, ...]  # the preferred first; TPM, where counts are estimates
    gene: str | None = None  # None is the first column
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
    Kind("GDC", rb"gene_id\tgene_name\tgene_type\tunstranded\t.*", _GDC, None, ("gene_name",)),
    Kind("STAR", rb"N_unmapped(\t\d+){3}", _STAR, columns=("gene", *_STAR)),
    Kind("HTSeq", rb"[^\t]+\t\d+", ("count",), columns=("gene", "count")),
    Kind(
        "HTSeq",
        rb"[^\t]+\t[^\t]*\t\d+",
        ("count",),
        None,
        ("gene_name",),
        ("gene", "gene_name", "count"),
    ),
    Kind("NanoString RCC", rb"<Header>,*", ("Count",), "Name", ("CodeClass", "Accession")),
)


def kind_of(source: Source) -> Kind | None:
    with source.open() as file:
        lines = file.read(_START).removeprefix(b"\xef\xbb\xbf").splitlines()
        file.seek(max(file.seek(0, io.SEEK_END) - _START, 0))
        is_htseq = b"\n__no_feature\t" in file.read()
    first = next((line for line in lines if line[:1] != b"#"), b"")
    fitting = (kind for kind in KINDS if re.fullmatch(kind.pattern, first))
    return next((kind for kind in fitting if is_htseq or kind.name != "HTSeq"), None)


def read_one_sample(source: Source, kind: Kind, options: Options) -> Matrix:
    pick = Pick.of(kind.measures, options.measure, "measure")
    try:
        frame = _frame(source, kind, pick.taken)
        genes = frame[kind.gene] if kind.gene else frame.iloc[:, 0]
        # The tallies of reads without a gene stand at the ends.
        ends = np.r_[: min(5, len(frame)), max(len(frame) - 5, 0) : len(frame)]
        tallies = [row for row in ends if genes.iloc[row].startswith(_NO_GENE)]
        if tallies:
            frame, genes = frame.drop(index=tallies), genes.drop(index=tallies)
        values = frame[pick.taken].to_numpy(dtype=float)
    except (ValueError, KeyError) as error:
        raise ValueError(
            f"This {kind.name} file is damaged, cut short or was edited. Copy it again from where "
            "it was made."
        ) from error
    annotations = {name: frame[name].tolist() for name in kind.annotations}
    samples = [sample_of_file(source.path)]
    return Matrix(kind.name, values[None], samples, genes.tolist(), {}, annotations, measure=pick)


def _frame(source: Source, kind: Kind, measure: str) -> pd.DataFrame:
    if kind.gene:  # RCC
        text = "\n".join(source.lines())
        table = text[text.index("<Code_Summary>") : text.index("</Code_Summary>")]
        return pd.read_csv(io.StringIO(table), header=1, dtype=str, keep_default_na=False)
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
