"""Each format, and the ways in which people and programs write a plain table."""

import gzip
import io
import warnings
from datetime import datetime

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from orangecontrib.gaussian_kernels.datasets import example_path
from orangecontrib.gaussian_kernels.files import ReadingWarning, read_expression
from orangecontrib.gaussian_kernels.files.layout import numbers
from orangecontrib.gaussian_kernels.tables.reading import ORIGINAL_NAME

GENES = ["TP53", "ACTB", "FOS"]
SAMPLES = ["WT_1", "WT_2", "KO_1", "KO_2"]
VALUES = np.array([[1.5, 2, 3, 4.25], [50, 60.5, 70, 1200.75], [-0.5, 0, 1, 2]])
ROWS = "TP53\t1.5\t2\t3\t4.25\nACTB\t50\t60.5\t70\t1200.75\nFOS\t-0.5\t0\t1\t2\n"
NAMES = "\t".join(SAMPLES)
TSV = f"Gene\t{NAMES}\n{ROWS}"
CSV = TSV.replace("\t", ",")
DESCRIBED = "".join(row.replace("\t", "\tabout it\t", 1) for row in ROWS.splitlines(True))
GCT_12 = f"#1.2\n3\t4\nName\tDescription\t{NAMES}\n{DESCRIBED}"
GCT_13 = f"#1.3\n3\t4\t1\t1\nid\tdesc\t{NAMES}\ntissue\tna\tx\ty\tx\ty\n{DESCRIBED}"
GEO_HEAD = (
    '!Series_title\t"A study"\n\n'
    '!Sample_title\t"WT_1"\t"WT_2"\t"KO_1"\t"KO_2"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"\n'
    '!Sample_characteristics_ch1\t"age: 30"\t"tissue: liver"\t"age: 50"\t"age: 60"\n'
    '!Sample_characteristics_ch1\t"tissue: liver"\t""\t"tissue: lung"\t"tissue: lung"\n'
    '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"\n'
)
GEO = f"{GEO_HEAD}{ROWS}!series_matrix_table_end\n"


def write(folder, content, name="data.txt"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


CELLS = [["Gene", *SAMPLES], *([g, *v] for g, v in zip(GENES, VALUES.tolist(), strict=True))]


def quietly(path, *args, **options):
    with warnings.catch_warnings(action="error", category=ReadingWarning):
        return read_expression(path, *args, **options)


def genes(table):
    return [gene.name for gene in table.domain.attributes]


def labels(table):
    return [table.domain.class_var.str_val(value) for value in table.Y]


def assert_clean(table, samples=SAMPLES):
    assert genes(table) == GENES
    assert table.domain.metas[0].name == "Sample"
    assert list(table.metas[:, 0]) == samples
    assert_array_equal(table.X, VALUES.T)


FRAME = pd.DataFrame(VALUES, GENES, SAMPLES)
SPELLINGS = {
    "tabs": TSV,
    "commas": CSV,
    "decimal commas": TSV.replace("\t", ";").replace(".", ","),
    "decimal commas with tabs": TSV.replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(decimal=","),
    "thousands": TSV.replace("1200", "1,200"),
    "thousands with points": TSV.replace(".", ",").replace("1200", "1.200"),
    "typographic minus": TSV.replace("-", "−"),
    "byte-order mark": "\ufeff" + CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "title": "Expression, as of May\n\n" + CSV,
    "padded title": "Table S1,,,,\n" + CSV,
    "group headings": ",Wild type,,Knock-out,\n" + CSV,
    "comments": "# made by, a, b, c, d\n" + CSV,
    "commented header": "#" + TSV,
    "empty rows": CSV.replace("\n", "\n,,,,\n\n"),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "margin": "".join(",," + line for line in CSV.splitlines(True)),
    "spaces around cells": CSV.replace(",", " , "),
    "quotes": FRAME.to_csv(quoting=1),
    "R without a corner": TSV.removeprefix("Gene\t"),
    "R with spaces": FRAME.to_csv(sep=" ", quoting=2).removeprefix('"" '),
    "row numbers": FRAME.rename_axis("gene").reset_index().to_csv(),
    "names last": FRAME.assign(Gene=GENES).to_csv(index=False),
    "genes in columns": FRAME.T.to_csv(),
    "GCT 1.2": GCT_12,
    "GCT 1.2 from a spreadsheet": GCT_12.replace("#1.2\n3\t4", "#1.2\t\t\n3\t4\t\t"),
    "GCT 1.3": GCT_13,
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_like_the_clean_file(tmp_path, spelling, pack):
    assert_clean(quietly(write(tmp_path, pack(SPELLINGS[spelling].encode()))))


@pytest.mark.parametrize("missing", ["NA", "null", "", "NaN", "#N/A", " NA "])
@pytest.mark.parametrize("cell", ["1.5", "60.5", "2\n"])
def test_missing_cells(tmp_path, missing, cell):
    head, _, tail = ROWS.rpartition(cell)
    text = f"Gene\t{NAMES}\n{head}{missing}{cell.strip('0123456789.')}{tail}"
    expected = VALUES.copy()
    expected[{"1.5": (0, 0), "60.5": (1, 1), "2\n": (2, 3)}[cell]] = np.nan
    assert_array_equal(quietly(write(tmp_path, text)).X, expected.T)


def test_values_do_not_depend_on_the_size_of_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(numbers, "CELLS_AT_ONCE", 10)
    assert_clean(quietly(write(tmp_path, GCT_13)))


def test_gct_annotations(tmp_path):
    table = quietly(write(tmp_path, GCT_13))
    assert table.domain["FOS"].attributes == {"Description": "about it"}
    assert (table.domain.class_var.name, labels(table)) == ("tissue", list("xyxy"))


def test_geo_characteristics_are_taken_by_name_and_not_by_line(tmp_path):
    table = quietly(write(tmp_path, GEO))
    assert_clean(table, ["GSM1", "GSM2", "GSM3", "GSM4"])
    assert labels(table) == ["liver", "liver", "lung", "lung"]
    assert_array_equal(table.get_column("age"), [30, np.nan, 50, 60])


def test_geo_without_values(tmp_path):
    with pytest.warns(ReadingWarning, match="no expression values"):
        table = read_expression(write(tmp_path, GEO.replace(ROWS, "")))
    assert table.X.shape == (4, 0)


def test_feature_counts(tmp_path):
    files = [f"/run/{name}Aligned.sortedByCoord.out.bam" for name in SAMPLES]
    text = "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\t" + "\t".join(files)
    text += "\ng1\t1\t90\t190\t+\t101\t1\t2\t3\t4\ng2\t2\t5\t9\t-\t5\t5\t6\t7\t8\n"
    table = quietly(write(tmp_path, text))
    assert_array_equal(table.X.T, [[1, 2, 3, 4], [5, 6, 7, 8]])
    assert list(table.metas[:, 0]) == SAMPLES and list(table.get_column("File")) == files
    expected = {"Chr": "2", "Start": "5", "End": "9", "Strand": "-", "Length": "5"}
    assert table.domain["g2"].attributes == expected


def test_workbook(tmp_path):
    rows = [["Table S1"], [], *([None, *row] for row in CELLS)]
    assert_clean(quietly(write(tmp_path, workbook(Data=rows), "data.xlsx")))


def test_workbook_names_the_sheets_it_leaves(tmp_path):
    path = write(tmp_path, workbook(Notes=[["Read me"]], Data=CELLS), "data.xlsx")
    with pytest.warns(ReadingWarning, match="'Data' was read, and not Notes"):
        assert_clean(read_expression(path))


def test_gene_names_turned_into_dates(tmp_path):
    path = write(tmp_path, workbook(A=[*CELLS, [datetime(2020, 9, 6), 1, 2, 3, 4]]), "data.xlsx")
    with pytest.warns(ReadingWarning, match="dates: 2020-09-06"):
        read_expression(path)
    with pytest.warns(ReadingWarning, match="dates: 1-Mar"):
        read_expression(write(tmp_path, TSV.replace("FOS", "1-Mar")))


def write_h5ad(path, layout=sp.csr_matrix):
    obs = pd.DataFrame({"cell_type": pd.Categorical(list("BTBT")), "age": [1, 2, 3, 4]}, SAMPLES)
    var = pd.DataFrame({"gene_ids": ["E1", "E2", "E3"]}, GENES)
    anndata.AnnData(layout(VALUES.T.astype("float32")), obs, var).write_h5ad(path)
    return path


@pytest.mark.parametrize("layout", [sp.csr_matrix, sp.csc_matrix, np.ascontiguousarray])
def test_h5ad(tmp_path, layout):
    table = quietly(write_h5ad(tmp_path / "data.h5ad", layout))
    assert sp.issparse(table.X) == (layout is not np.ascontiguousarray)
    assert_array_equal(sp.csr_matrix(table.X).toarray(), VALUES.T)
    assert labels(table) == list("BTBT") and list(table.metas[:, 0]) == SAMPLES
    assert table.domain["ACTB"].attributes == {"gene_ids": "E2"}


def family(*samples):
    """Each sample is its platform and its one value, or None for no table."""
    entries = (
        f"^SAMPLE = GSM{number}\n!Sample_platform_id = {platform}\n"
        + (
            "!Sample_data_row_count = 0\n"
            if value is None
            else f"!sample_table_begin\nID_REF\tVALUE\n1_at\t{value}\n!sample_table_end\n"
        )
        for number, (platform, value) in enumerate(samples, 1)
    )
    return "^SERIES = GSE1\n" + "".join(entries)


@pytest.mark.parametrize(
    ("samples", "read", "left_out"),
    [
        ([("GPL1", 1.5), ("GPL1", None), ("GPL1", 3.5)], {"GSM1": 1.5, "GSM3": 3.5}, "GSM2"),
        ([("GPL1", None)] * 3 + [("GPL2", 4.5), ("GPL2", 5.5)], {"GSM4": 4.5, "GSM5": 5.5}, "GSM3"),
    ],
)
def test_a_sample_without_a_table_gets_no_other_samples_values(tmp_path, samples, read, left_out):
    with pytest.warns(ReadingWarning, match=f"no values: .*{left_out}"):
        table = read_expression(write(tmp_path, family(*samples)))
    assert dict(zip(table.metas[:, 0], table.X[:, 0], strict=True)) == read


def test_a_table_without_its_end_does_not_run_into_the_next_sample(tmp_path):
    cut = family(("GPL1", 1.5), ("GPL1", 2.5)).replace("!sample_table_end\n", "", 1)
    with pytest.raises(ValueError, match="sample_table_end"):
        read_expression(write(tmp_path, cut))


def test_numeric_annotations_are_neither_samples_nor_genes(tmp_path):
    frame = FRAME.assign(Length=[900, 800, 700], Entrez=["007", "60", "2353"])
    frame.loc["batch"] = ["1", "2", "1", "2", "", ""]
    frame.loc["group"] = ["a", "a", "b", "b", "", ""]
    for text in (frame.to_csv(), frame.T.to_csv()):
        table = quietly(write(tmp_path, text))
        assert_clean(table)
        assert table.domain["TP53"].attributes == {"Length": "900", "Entrez": "007"}
        assert table.domain["batch"].values == ("1", "2")
        assert labels(table) == list("aabb")


def test_a_column_that_looks_odd_is_kept_and_asked_about(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(8, 6)).round(2), columns=[f"g{i}" for i in range(6)])
    frame.index = pd.Index([f"s{i}" for i in range(8)], name="Sample")
    for other in (frame.assign(cage=range(8)), (frame * 50).round().assign(cage=frame.g0)):
        with pytest.warns(ReadingWarning, match="unlike the other columns: cage"):
            assert genes(read_expression(write(tmp_path, other.to_csv()))) == list(other)
        assert genes(quietly(tmp_path / "data.txt", expression=["cage"])) == list(other)
    path = write(tmp_path, frame.assign(mark=frame.g0).to_csv())
    assert "mark" in genes(quietly(path))
    assert genes(quietly(path, not_expression=["mark"])) == list(frame)


def test_numbers_cut_off_by_text_are_asked_about(tmp_path):
    frame = FRAME.copy()
    frame.insert(0, "family", list("xyz"))
    frame.insert(0, "rank", [0.1, 0.2, 0.3])
    with pytest.warns(ReadingWarning, match="unlike the other columns: rank"):
        read_expression(write(tmp_path, frame.to_csv()))
    assert_clean(quietly(tmp_path / "data.txt", not_expression=["rank"]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
def test_text_from_windows(tmp_path, encoding):
    text = TSV.replace("WT_1", "5 µg é").replace("\n", "\r\n")
    assert_clean(quietly(write(tmp_path, text.encode(encoding))), ["5 µg é", *SAMPLES[1:]])


def test_the_summary_rows_of_htseq_are_not_genes(tmp_path):
    table = quietly(write(tmp_path, TSV + "__no_feature\t9\t8\t7\t6\n"))
    assert_clean(table)
    assert_array_equal(table.get_column("__no_feature"), [9, 8, 7, 6])


def test_awkward_gene_names(tmp_path):
    names = ["TP53", "TP53", "NA", "Sample", "<b>x</b>", "β-catenin", '5" end']
    text = f"#1.3\n7\t4\t0\t0\nid\t{NAMES}\n"
    text += "".join(f"{n}\t{i}\t1\t1\t1\n" for i, n in enumerate(names))
    table = quietly(write(tmp_path, text))
    assert genes(table)[:3] == ["TP53 (1)", "TP53 (2)", "NA"]
    kept = [gene.attributes.get(ORIGINAL_NAME, gene.name) for gene in table.domain.attributes]
    assert kept == names
    assert list(table.X[0]) == list(range(7))


def test_an_unclear_orientation_is_said_and_can_be_set(tmp_path):
    path = write(tmp_path, ",a,b\nc,1,2\nd,3,4\ne,5,6\n")
    with pytest.warns(ReadingWarning, match="taken to be in rows"):
        assert genes(read_expression(path)) == list("cde")
    assert genes(quietly(path, genes_in_rows=False)) == list("ab")


def test_more_samples_than_genes(tmp_path):
    text = ",ENSG00000141510,ENSG00000075624\n" + "".join(f"c{i},1,2\n" for i in range(900))
    assert quietly(write(tmp_path, text)).X.shape == (900, 2)


def test_rows_without_names_lose_no_gene(tmp_path):
    with pytest.warns(ReadingWarning, match="no names"):
        table = read_expression(write(tmp_path, FRAME.T.to_csv(index=False)))
    assert_clean(table, ["1", "2", "3", "4"])


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (TSV.replace("60.5", "-Inf"), "1 infinite value"),
        (TSV.replace("WT_2", "WT_1"), "same name: WT_1"),
        (TSV + "Values are log2\n", r"below the table: line 5"),
        ("Gene\ta\tb\nx\t1.234\t2\ny\t865\t3\n", "'1.234' may mean 1234 or 1.234"),
        ("Gene\ta\tb\nx\t\t2\ny\tNA\t3\n", "without any value: a"),
        ("FOS\t11\t25\nTP53\t1\t2\nACTB\t3\t4\n", "taken as column names"),
    ],
)
def test_doubts_are_said(tmp_path, text, warning):
    with pytest.warns(ReadingWarning, match=warning):
        read_expression(write(tmp_path, text))


def test_the_example():
    training, test = (quietly(example_path(f"example:khan-{x}")) for x in ("training", "test"))
    assert (training.X.shape, test.X.shape) == ((63, 2308), (25, 2308))
    assert genes(training) == genes(test)
    assert training.domain.class_var.values == ("BL", "EWS", "NB", "RMS")
    assert labels(test).count("non-SRBCT") == 5
