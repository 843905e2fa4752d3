"""Plates, NanoString lanes and R's objects."""

import gzip
import unicodedata

import numpy as np
import pytest
import scipy.sparse as sp
from anndata import AnnData
from numpy.testing import assert_allclose, assert_array_equal
from openpyxl import Workbook
from scipy.io import mmwrite

from orangecontrib.gaussian_kernels.files import ReadingWarning, read_expression

from .test_cases import FOLDER
from .test_formats import genes, labels, quietly, write

HEAD = "Well,Sample Name,Target Name,Task,CT\n"
COUNTS = [[0, 5, 0], [2, 0, 0], [7, 1, 3], [0, 0, 4]]
BARE = "Run 9\nInclude\tPos\tName\tCp\n" + "".join(
    f"True\t{well}\tSample {n}\t{ct}\n"
    for n, (well, ct) in enumerate(zip(["A1", "A2", "B1", "B2"], [20, 25.5, 21, ""], strict=True))
)


def samples(table):
    return list(table.get_column("Sample"))


def plate(*wells):
    return HEAD + "".join(f"A{n},{well}\n" for n, well in enumerate(wells, 1))


def test_a_stray_well_is_left_out_and_can_be_put_back(tmp_path):
    wells = [f"s1,ACTB,UNKNOWN,{ct}" for ct in (6, 20.1, 20.3)]
    wells += [f"s1,TP53,UNKNOWN,{ct}" for ct in (30, 30.8, 31.6)]
    wells += [f"s1,FOS,UNKNOWN,{ct}" for ct in (12, "Undetermined", "Undetermined")]
    path = write(tmp_path, plate(*wells, "w,FOS,NTC,38", "std,FOS,STANDARD,10"), "plate.csv")
    with pytest.warns(ReadingWarning, match=r"2 wells \(s1, ACTB: 6.0 in A1; s1, FOS"):
        assert_allclose(read_expression(path).X, [[20.2, 30.8, 40]])
    put_back = ["s1, ACTB: 6.0 in A1", "s1, FOS: 12.0 in A7"]
    assert_allclose(quietly(path, put_back=put_back).X, [[46.4 / 3, 30.8, 12]])


def test_two_replicates_that_disagree_are_named(tmp_path):
    wells = ["s1,ACTB,UNKNOWN,20", "s1,ACTB,UNKNOWN,28", "s1,TP53,UNKNOWN,25"]
    with pytest.warns(ReadingWarning, match=r"disagree.*\(s1, ACTB\)"):
        read_expression(write(tmp_path, plate(*wells), "plate.csv"))


def test_a_class_named_control_is_no_control_well(tmp_path):
    lines = (f"{s},{g},{t},20\n" for s, t in (("a", "control"), ("b", "standard")) for g in "XY")
    path = write(tmp_path, "Sample,Gene,Type,Ct\n" + "".join(lines), "typed.csv")
    assert samples(quietly(path)) == ["a", "b"]


def test_plates_of_other_samples_are_one_study(tmp_path):
    for number, (sample, ct) in enumerate((("s1", 20), ("s2", 22))):
        wells = f"{sample},ACTB,UNKNOWN,{ct}", f"{sample},TP53,UNKNOWN,{ct + 5}"
        write(tmp_path, plate(*wells), f"plate{number}.csv")
    write(tmp_path, b"\0\5\x16\7", "._plate0.csv")
    table = read_expression(tmp_path)
    assert_array_equal(table.X, [[20, 25], [22, 27]])
    assert list(table.get_column("Plate")) == ["plate0", "plate1"]


@pytest.mark.parametrize(
    "layout",
    [
        "Well,Sample,Target,Group\nA01,s1,ACTB,a\nA02,s1,TP53,a\nb1,s2,ACTB,b\nB2,s2,TP53,b\n",
        "Samples\n,1,2\nA,s1,s1\nB,s2,s2\n\nTarget,1,2\nA,ACTB,TP53\nB,ACTB,TP53\n",
    ],
)
def test_wells_without_names_take_a_layout(tmp_path, layout):
    table = quietly(write(tmp_path, BARE, "run.txt"), write(tmp_path, layout, "layout.csv"))
    assert (samples(table), genes(table)) == (["s1", "s2"], ["ACTB", "TP53"])
    assert_array_equal(table.X, [[20, 25.5], [21, 40]])


def test_the_collector_table_has_the_quality_flags_of_its_lanes(tmp_path):
    ladder = zip("ABCDE", (25600, 6400, 1600, 400, 100), (900, 50, 800, 20, 700), strict=True)
    text = (
        "File Name,,,a.RCC,b.RCC\nSample ID,,,good,bad\nFOV Count,,,555,555\n"
        "FOV Counted,,,550,200\nBinding Density,,,0.9,2.6\nReporter Counts\n"
        "Code Class,Name,Accession\nEndogenous,TP53,NM_1,10,20\n"
    ) + "".join(f"Positive,POS_{step},E,{a},{b}\n" for step, a, b in ladder)
    with pytest.warns(ReadingWarning) as caught:
        table = read_expression(write(tmp_path, text, "lanes.csv"))
    assert samples(table) == ["good", "bad"] and table.get_column("TP53").tolist() == [10, 20]
    (said,) = (str(warning.message) for warning in caught)
    assert all(part in said for part in ("flag bad", "36%", "2.6", "not linear"))


def test_plexset_lanes_are_joined(tmp_path):
    for name in "ab":
        write(tmp_path, (FOLDER / "plexset.RCC").read_bytes(), f"{name}.RCC")
    assert samples(quietly(tmp_path))[7:9] == ["a_8", "b_1"]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("r_seurat5.rds", None),
        ("r_split.rds", None),
        ("r_workspace.rda", "sparse"),
        ("r_workspace.rda", "listed"),
    ],
)
def test_r_objects_come_with_their_samples(name, part):
    table = quietly(FOLDER / name, part=part)
    assert table.is_sparse() == (part != "listed")
    assert_array_equal(sp.csr_array(table.X).toarray(), COUNTS)
    assert genes(table) == ["TP53", "ESR1", "MKI67"] and samples(table)[0] == "Mäuse1"
    assert labels(table) == ["ctrl", "ctrl", "drug", "drug"]


def test_other_r_files_get_their_class_and_a_line_of_r(tmp_path):
    with pytest.raises(ValueError, match=r"phyloseq.*write\.csv"):
        read_expression(FOLDER / "r_other.rds")
    cut = gzip.decompress((FOLDER / "r_matrix.rds").read_bytes())[:200]
    with pytest.raises(ValueError, match="damaged"):
        read_expression(write(tmp_path, cut, "cut.rds"))


def test_runs_of_cell_ranger_are_joined_and_the_three_files_open_together(tmp_path):
    for run in ("GSM1_", "GSM2_"):
        mmwrite(tmp_path / f"{run}counts.mtx", sp.coo_array(np.transpose(COUNTS)))
        write(tmp_path, "A-1\nC-1\nG-1\nT-1\n", f"{run}barcodes.tsv")
        write(tmp_path, "E1\tTP53\nE2\tESR1\nE3\tMKI67\n", f"{run}genes.tsv")
    assert_array_equal(quietly(tmp_path).X.toarray(), COUNTS * 2)
    assert len(set(samples(quietly(tmp_path)))) == 8
    assert_array_equal(quietly(list(tmp_path.glob("GSM1*"))).X.toarray(), COUNTS)


def test_newer_h5ad_has_its_layers_by_name_and_no_antibodies(tmp_path):
    X = np.array(COUNTS, dtype=float)
    data = AnnData(X, layers={"counts": 2 * X})
    data.var["feature_types"] = ["Gene Expression", "Gene Expression", "Antibody Capture"]
    data.write_h5ad(tmp_path / "new.h5ad", compat="0.14")
    assert_array_equal(quietly(tmp_path / "new.h5ad", part="layer counts").X, 2 * X[:, :2])


def test_a_name_matches_in_either_form_of_unicode(tmp_path):
    apart = unicodedata.normalize("NFD", "gene,Mäuse1,Mäuse2\nTP53,1,2\nESR1,3,4\n")
    sheet = write(tmp_path, "sample,class\nMäuse1,a\nMäuse2,b\n", "sheet.csv")
    assert labels(quietly(write(tmp_path, apart, "data.csv"), sheet)) == ["a", "b"]


def test_blocks_are_joined_omitted_wells_are_missing_and_a_reference_gene_stays(tmp_path):
    head = "Well,Omit,Sample Name,Detector,Task,Ct\n"
    text = f"{head}1,false,a,ACTB,Endogenous Control,20\n2,false,b,ACTB,Endogenous Control,21\n"
    text += f"Slope\n\n{head}3,false,a,MYC,Target,25\n4,Checked,b,MYC,Target,Undetermined\n"
    assert_array_equal(quietly(write(tmp_path, text, "run.csv")).X, [[20, 25], [21, np.nan]])


def test_a_layout_leaves_the_dyes_of_a_well_apart(tmp_path):
    text = "Well,Fluor,Target,Sample,Cq\nA1,FAM,MYC,,25\nA1,HEX,ACTB,,20\n"
    text += "A2,FAM,MYC,,26\nA2,HEX,ACTB,,21\n"
    layout = write(tmp_path, "Well,Sample,Target\nA1,a,MYC\nA2,b,MYC\n", "layout.csv")
    assert_array_equal(quietly(write(tmp_path, text, "run.csv"), layout).X, [[25, 20], [26, 21]])


def test_olink_is_read_as_npx_with_its_warnings_and_all_its_samples(tmp_path):
    lines = "a,IL6,900,-2,PASS\na,TNF,800,3,PASS\nb,IL6,700,1,FAIL\nb,TNF,600,2,FAIL\n"
    with pytest.warns(ReadingWarning, match="warns of b"):
        table = read_expression(
            write(tmp_path, "SampleID,Assay,Count,NPX,SampleQC\n" + lines, "l.csv")
        )
    assert table.X.tolist() == [[-2, 3], [1, 2]] and not table.domain.class_var
    wide = "Assay,IL6,TNF\nOlinkID,OID1,OID2\nNormal ileum,1.5,2\nLodz,3,4\nLOD,0.1,0.2\n"
    assert samples(quietly(write(tmp_path, wide, "w.csv"))) == ["Normal ileum", "Lodz"]


def test_the_settings_on_every_worksheet_do_not_hide_the_results(tmp_path):
    book = Workbook()
    for sheet, last in ((book.active, "Task"), (book.create_sheet("Results"), "CRT")):
        for row in (
            ["Calibration expired", "No"],
            ["Method", "Crt"],
            ["Well", "Sample", "Target", last],
        ):
            sheet.append(row)
        for well, gene in enumerate(("ACTB", "MYC"), 1):
            sheet.append([well, "a", gene, 20 + well if last == "CRT" else "UNKNOWN"])
    book.save(tmp_path / "run.xlsx")
    assert quietly(tmp_path / "run.xlsx").X.tolist() == [[21, 22]]
