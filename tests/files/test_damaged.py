"""Broken, damaged and oversized files give the right data or a message."""

import gzip
import io
import random
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp

from orangecontrib.gaussian_kernels.files import limits, read_expression
from orangecontrib.gaussian_kernels.files.formats.plain import UnclearTable

from .test_classes import CLS, SHEET
from .test_formats import CELLS, CSV, GCT_12, GCT_13, GEO, ROWS, TSV, workbook, write, write_h5ad


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("Dear Ann,\n", "No table"),
        (TSV.splitlines()[0], "no rows"),
        (ROWS, "Line 1 holds values"),
        (TSV.replace("60.5", "6O.5"), "Line 3, column 'WT_2': '6O.5'"),
        (TSV.replace("60.5", "60,5"), "Line 3.*one decimal mark"),
        (TSV.replace("60.5", "TRUE"), "Line 3.*'TRUE'"),
        ("Gene,a,b\nx,1%,2\ny,3%,4\n", "Line 2, column 'a'"),
        ("Gene\ta\tb\nx\t1,234\t2\ny\t865\t3\n", "Line 2: '1,234' may mean"),
        ("Gene;a;b\nx;1.234;2\ny;865;3\n", "Line 2: '1.234' may mean"),
        ("\n\n" + TSV.replace("\t70", ""), "Line 5 has 4 cells instead of 5"),
        (CSV.replace("ACTB", "ACTB, actin"), "Line 3 has 6 cells instead of 5"),
        (CSV.replace("WT_2,", ""), "Line 2 has 5 cells instead of 4"),
        (CSV.replace("WT_2", ""), "column 3 has values but no name"),
        (CSV.replace("ACTB", '"ACTB'), "Line 3 opens a quotation"),
        (CSV.replace("TP53", '"TP53').replace("FOS", 'FOS"'), "Line 2 opens a quotation"),
        (TSV + TSV, "Line 5, column 'WT_1'"),
        (bytes(range(256)), "no text"),
        (gzip.compress(b"X\n\0\0\0\3"), "R file is damaged.*write.csv"),
        (bytes(257) + b"ustar", "tar archive.*Unpack"),
        ("<!DOCTYPE html><title>404</title>", "web page"),
        ("@r1\n" + "ACGT" * 9, "reads"),
        ("ID,Gene Symbol,Entrez\n1_at,A,1\n2_at,B,2\n", "under Gene names"),
        (gzip.compress(TSV.encode())[:-9], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(20), "workbook is damaged"),
        ("id,class\na,x\nb,y\n", "no expression values"),
        (CLS, "file of classes"),
        (GCT_12.replace("3\t4\n", "4\t4\n", 1), "Line 2 announces 4 genes, but the file holds 3"),
        (GCT_12.replace("3\t4\n", "3\t5\n", 1), "5 samples, but line 3 names 4"),
        (GCT_12.replace("3\t4\n", "many\n", 1), "Line 2 of a GCT 1.2"),
        (GCT_13.replace("70", "x"), "Line 6, column 'KO_1'"),
        (GEO.removesuffix("!series_matrix_table_end\n"), "incomplete"),
        (GEO.replace('"GSM1"\t"GSM2"', '"GSM2"\t"GSM1"', 1), "Line 4 lists other samples"),
    ],
)
def test_the_message_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"data.txt: .*{cause}"):
        read_expression(write(tmp_path, content))


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(ValueError, match="is not in"):
        read_expression(tmp_path / "gone.txt")
    with pytest.raises(ValueError, match="folder has no output"):
        read_expression(tmp_path)


def test_small_files_that_unpack_to_huge_ones(tmp_path):
    huge = (b"0\t" * 50_000 + b"\n") * 300
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", huge)
    for content, name in ((gzip.compress(huge), "a.gz"), (packed.getvalue(), "a.xlsx")):
        with pytest.raises(ValueError, match="unpacks to more than 300 times"):
            read_expression(write(tmp_path, content, name))


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_LINE_LENGTH", "MAX_LINES", "MAX_COLUMNS", "MAX_VALUES"]
)
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(ValueError, match="more than 3 "):
        read_expression(write(tmp_path, TSV))


def originals():
    """Each file's content, and whether it is a file of classes."""
    return {
        "data.tsv": (TSV.encode(), False),
        "data.csv": (CSV.replace("TP53", '"TP53"').encode(), False),
        "data.gct": (GCT_13.encode(), False),
        "geo.txt": (GEO.encode(), False),
        "data.gz": (gzip.compress(GCT_12.encode(), mtime=0), False),
        "data.xlsx": (workbook(A=CELLS), False),
        "sheet.csv": (SHEET.encode(), True),
        "sheet.cls": (CLS.encode(), True),
    }


def damaged(content, rng):
    at = rng.randrange(len(content))
    lines = content.splitlines(True)
    del lines[rng.randrange(len(lines))]
    flipped = bytes([content[at] ^ 1 << rng.randrange(8)])
    return rng.choice([content[:at], content[:at] + flipped + content[at + 1 :], b"".join(lines)])


def facts(table):
    """Each value and class, under the names that it has in the table."""
    X = sp.csr_matrix(table.X).toarray()
    found = {}
    for row, sample in enumerate(table.metas[:, 0]):
        if table.domain.class_var and not np.isnan(table.Y[row]):
            found[sample, table.domain.class_var.name] = table[row].get_class().value
        found |= {(sample, g.name): X[row, i] for i, g in enumerate(table.domain.attributes)}
    return found


def check_damaged_copies(folder, name, seeds):
    content, is_sheet = originals()[name]
    data = [write(folder, TSV, "clean.tsv")] if is_sheet else []
    right = facts(read_expression(*data, write(folder, content, name)))
    for seed in seeds:
        path = write(folder, damaged(content, random.Random(seed)), name)
        try:
            found = facts(read_expression(*data, path))
        except ValueError as error:
            # The reader's own words, and not a library's.
            assert type(error.__cause__) in (ValueError, UnclearTable) and str(error).endswith(
                "."
            ), seed
            continue
        if name.endswith((".gz", ".xlsx")):
            assert found == right, seed
        elif name.endswith(".cls"):
            # A class may have been respelled, but the samples keep their groups.
            pairs = {(right[key], value) for key, value in found.items() if key[1] == "Class"}
            assert len(pairs) <= 3, seed
        else:
            # Text has no checksum, so the damaged cell may differ, but nothing may shift.
            assert sum(right.get(key, value) != value for key, value in found.items()) <= 1, seed


@pytest.mark.parametrize("name", originals())
def test_damaged_copies(tmp_path, name):
    check_damaged_copies(tmp_path, name, range(80))


def test_a_cut_h5ad(tmp_path):
    content = write_h5ad(tmp_path / "data.h5ad").read_bytes()
    with pytest.raises(ValueError, match="damaged"):
        read_expression(write(tmp_path, content[: len(content) // 2], "data.h5ad"))
