"""Made-up files in the layouts of real ones, each with its right result."""

import gzip
import json
import shutil
import warnings
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.io import mmwrite

from orangecontrib.gaussian_kernels.files import ReadingWarning, read_expression

from .test_formats import (
    CELLS,
    GENES,
    SAMPLES,
    TSV,
    VALUES,
    assert_clean,
    genes,
    labels,
    quietly,
    workbook,
    write,
)

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
ASKED_ABOUT = {
    "airway_sheet.counts.tsv": "celltype.*dex",
    "class_period.counts.tsv": "spelling",
    "stray_well.csv": "ctrl_1, TP53: 37.3 in A3",
}
REFUSED = {
    "limma.csv": "test results",
    "gpl_annot.annot": "Gene names",
    "no_gene_names.csv": "no names",
    "posthoc_tests.csv": "test results",
    "lightcycler480.txt": "plate layout",
    **dict.fromkeys(
        ["markers.gmt", "subtype_centroids.txt", "sctype_markers.xlsx"], "Class Predictors"
    ),
}


@pytest.mark.parametrize("packed", [False, True], ids=["plain", "gzipped"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["files"][0])
def test_a_case(tmp_path, case, packed):
    name, paths = case["files"][0], [FOLDER / name for name in case["files"]]
    if packed and Path(name).suffix not in ("", ".gz", ".rds", ".RData"):
        paths = [write(tmp_path, gzip.compress(p.read_bytes()), f"{p.name}.gz") for p in paths]
    if name in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[name]):
            read_expression(*paths)
        return
    with (
        pytest.warns(ReadingWarning, match=ASKED_ABOUT[name])
        if name in ASKED_ABOUT
        else warnings.catch_warnings()
    ):
        table = read_expression(*paths)
    assert list(table.X.shape) == case["shape"]
    if "cell" in case:
        sample, gene, value = case["cell"]
        assert table.get_column(gene)[
            list(table.get_column("Sample")).index(sample)
        ] == pytest.approx(value)
    if "classes" in case and name not in ASKED_ABOUT:
        assert Counter(labels(table)) == case["classes"]


@pytest.mark.parametrize(
    ("name", "measure", "default", "chosen"),
    [
        ("count_and_fpkm.txt", "fpkm", 436, 3.21),
        ("maxquant.txt", "Intensity", 392400, 436000),
        ("salmon.sf", "NumReads", 3.21, 436.25),
    ],
)
def test_another_measure_can_be_chosen(name, measure, default, chosen):
    assert quietly(FOLDER / name).X[0, 0] == default
    assert quietly(FOLDER / name, measure=measure).X[0, 0] == chosen
    with pytest.raises(ValueError, match=f"no measure 'other'.*{measure}"):
        read_expression(FOLDER / name, measure="other")


def test_detection_values_beside_plain_columns(tmp_path):
    lines = [["ID_REF", *(cell for name in SAMPLES for cell in (name, "Detection Pval"))]]
    lines += [[row[0], *(cell for value in row[1:] for cell in (value, 0.01))] for row in CELLS[1:]]
    assert_clean(quietly(write(tmp_path, "\n".join("\t".join(map(str, line)) for line in lines))))


@pytest.mark.parametrize(
    "names",
    [
        ["SD_1", "SD_2", "CT_1", "CT_2"],
        ["a_signal", "b", "Total", "c"],
        ["P1_T", "P1_N", "P2_T", "P2_N"],
    ],
)
def test_no_sample_is_dropped_for_its_name(tmp_path, names):
    assert_clean(
        read_expression(write(tmp_path, TSV.replace("\t".join(SAMPLES), "\t".join(names)))), names
    )


def test_the_worksheet_the_layer_and_the_names_can_be_chosen(tmp_path):
    path = write(
        tmp_path, workbook(first=[[c[0], *c[:0:-1]] for c in CELLS], second=CELLS), "a.xlsx"
    )
    assert_clean(quietly(path, part="second"))
    shutil.copy(FOLDER / "h5ad_layers.h5ad", tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        file.copy("layers/counts", "X")
        file["X"][0, 0] = 1
    assert [quietly(tmp_path / "a.h5ad", part=part).X[0, 0] for part in (None, "layer counts")] == [
        1,
        436,
    ]
    assert genes(quietly(FOLDER / "sdrf.counts.tsv", names="Gene Name"))[0] == "TP53"


QPCR = """* Instrument Type = Made up
* Passive Reference = ROX

[Results]
Well,Omit,Sample Name,Target Name,Task,CT,Ct Mean,Group
1,false,s1,TP53,UNKNOWN,20,21,ill
2,false,s1,TP53,UNKNOWN,22,21,ill
3,true,s1,TP53,UNKNOWN,35,21,ill
4,false,s1,FOS,UNKNOWN,Undetermined,,ill
5,false,s2,TP53,UNKNOWN,Undetermined,30,well
6,false,s2,TP53,UNKNOWN,30,30,well
7,false,s2,ACTB,UNKNOWN,18,18,well
8,false,water,TP53,NTC,Undetermined,,

Analysis Type,Singleplex
"""


def test_replicate_wells_are_averaged_and_undetected_differs_from_unmeasured(tmp_path):
    table = quietly(write(tmp_path, QPCR))
    assert (genes(table), labels(table)) == (["TP53", "FOS", "ACTB"], ["ill", "well"])
    assert_array_equal(table.X, [[21, 40, np.nan], [30, np.nan, 18]])


def test_a_long_table_without_known_headings(tmp_path):
    lines = [f"{g},{s},{VALUES[i, j]}" for i, g in enumerate(GENES) for j, s in enumerate(SAMPLES)]
    assert_clean(quietly(write(tmp_path, "\n".join(["what,where,level", *lines]))))


def test_cell_ranger(tmp_path):
    folder = tmp_path / "outs" / "filtered_feature_bc_matrix"
    folder.mkdir(parents=True)
    counts = sp.csc_matrix(np.vstack([np.abs(VALUES).round(), np.ones(4)]))
    mmwrite(folder / "matrix.mtx", counts)
    features = [(f"E{n}", name, "Gene Expression") for n, name in enumerate(GENES)] + [
        ("A", "CD3", "Antibody Capture")
    ]
    write(folder, gzip.compress("\n".join(map("\t".join, features)).encode()), "features.tsv.gz")
    write(folder, "\n".join(SAMPLES), "barcodes.tsv")
    with h5py.File(tmp_path / "cells.h5", "w") as file:
        parts = {
            "data": counts.data,
            "indices": counts.indices,
            "indptr": counts.indptr,
            "shape": counts.shape,
        }
        parts |= {"barcodes": np.array(SAMPLES, "S")}
        parts |= {
            f"features/{k}": v
            for k, v in zip(("id", "name", "feature_type"), np.array(features, "S").T, strict=True)
        }
        for name, values in parts.items():
            file[f"matrix/{name}"] = values
    for path in (tmp_path, folder / "matrix.mtx", tmp_path / "cells.h5"):
        table = quietly(path)
        assert genes(table) == GENES and list(table.get_column("Sample")) == SAMPLES
        assert_array_equal(table.X.toarray(), counts.toarray()[:3].T)
    (folder / "barcodes.tsv").unlink()
    with pytest.raises(ValueError, match="needs barcodes"):
        read_expression(folder)


def test_normal_tissue_that_gets_its_patients_class_is_named(tmp_path):
    names = ["TCGA-ZZ-9000-01A", "TCGA-ZZ-9000-11A", "TCGA-ZZ-9002-01A", "TCGA-ZZ-9003-01A"]
    data = write(tmp_path, TSV.replace("\t".join(SAMPLES), "\t".join(names)))
    with pytest.warns(ReadingWarning, match="normal tissue.*9000-11A"):
        read_expression(data, FOLDER / "tcga_patient_sheet.clinical.txt")


@pytest.mark.parametrize(
    "column", ["donor,a,a,b,b", "strandedness,auto,auto,reverse,reverse", "line,N1,N2,N1,N2"]
)
def test_what_is_no_class_is_not_chosen(tmp_path, column):
    heading, *cells = column.split(",")
    sheet = write(
        tmp_path, f"id,{heading}\n" + "".join(f"s{n + 1},{c}\n" for n, c in enumerate(cells))
    )
    assert quietly(FOLDER / "class_none.counts.tsv", sheet).domain.class_var is None
