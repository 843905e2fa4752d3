"""Classes from sample sheets, CLS files and the names of samples."""

import pytest

from orangecontrib.gaussian_kernels.files import ReadingWarning, read_expression
from orangecontrib.gaussian_kernels.files.samples.names import short_names

from .test_formats import GEO, NAMES, ROWS, TSV, assert_clean, labels, quietly, workbook, write

SHEET = "sample,batch,age,condition\nKO_2,2,61,ill\nWT_1,1,30.5,well\nKO_1,1,,ill\nWT_2,2,45,well\n"
CLASSES = ["well", "well", "ill", "ill"]
CLS = "4 2 1\n# well ill\n0 0 1 1\n"


@pytest.fixture
def read(tmp_path):
    def with_sheet(sheet, data=TSV, reader=quietly, name="sheet.txt", **options):
        return reader(write(tmp_path, data), write(tmp_path, sheet, name), **options)

    return with_sheet


def named(names):
    return TSV.replace(NAMES, "\t".join(names))


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET,
        SHEET.replace(",", ";").replace(".", ","),
        SHEET.replace("_", "-").lower(),
        SHEET.replace("61,ill", '61,"ill\n"'),
        SHEET + "WT_1,1,30.5,well\n",
        "condition,id\nill,KO_1\nill,KO_2\nwell,WT_2\nwell,WT_1\n",
        "KO_1,ill\nKO_2,ill\nWT_2,well\nWT_1,well\n",
        "id\tgroup\nKO_1\till\nKO_2\till\nWT_2\twell\nWT_1\twell\n",
        "sample,KO_1,KO_2,WT_1,WT_2\ncondition,ill,ill,well,well\n",
        CLS,
        CLS.replace(" ", "\t").replace("#\t", "#"),
        CLS.replace("0 0 1 1", "1 1 2 2"),
        CLS.replace("0 0 1 1", "well well\nill ill"),
        "4 2 1\n# ill well\nwell well ill ill\n",
    ],
)
def test_every_kind_of_sheet(read, sheet):
    table = read(sheet)
    assert_clean(table)
    assert labels(table) == CLASSES


def test_a_workbook_as_the_sheet(read):
    rows = [line.split(",") for line in SHEET.splitlines()]
    assert labels(read(workbook(A=rows), name="sheet.xlsx")) == CLASSES


def test_a_series_matrix_is_matched_by_title_or_accession(read):
    expected = ["liver", "liver", "lung", "lung"]
    assert labels(read(GEO.replace(ROWS, ""))) == expected
    assert labels(read(GEO, named(f"GSM{n}_x.counts" for n in (4, 3, 2, 1)))) == expected[::-1]


def test_annotations_become_metas_and_any_grouping_can_be_the_class(read):
    table = read(SHEET)
    assert table.domain["batch"].is_discrete and table.domain["age"].is_continuous
    assert table.get_column("age")[0] == 30.5
    table = read(SHEET, class_name="batch")
    assert labels(table) == list("1212") and table.domain["condition"] in table.domain.metas
    assert read(SHEET, class_name="").domain.class_var is None
    with pytest.raises(ValueError, match="'stage' cannot be the class"):
        read(SHEET, class_name="stage")


def test_a_batch_is_not_the_class_by_default(read):
    assert labels(read("id,batch\nWT_1,a\nWT_2,b\nKO_1,a\nKO_2,b\n")) == ["WT", "WT", "KO", "KO"]


def test_unmatched_samples_on_both_sides_are_named(read):
    with pytest.warns(ReadingWarning) as caught:
        table = read(SHEET.replace("KO_1", "K0_1"), reader=read_expression)
    said = " ".join(str(warning.message) for warning in caught)
    assert "of the data: KO_1" in said and "of the sample sheet: K0_1" in said
    assert labels(table) == ["well", "well", "?", "ill"]


def test_names_that_could_be_either_sample_are_not_matched(read):
    with pytest.warns(ReadingWarning, match="of the data: a-1, a_1"):
        table = read(
            "id,class\na.1,x\nb,x\nc,y\n", named(["a-1", "a_1", "b", "c"]), read_expression
        )
    assert labels(table) == ["?", "?", "x", "y"]


@pytest.mark.parametrize(
    ("sheet", "warning"),
    [
        (SHEET.replace("61,ill", "61,ill."), "differ only in spelling"),
        (SHEET.replace("61", ">60"), "'age' was kept as text.*>60"),
        (CLS.replace("0 0 1 1", "1 1 0 0"), "two ways; taken were 0 as well, 1 as ill"),
        ("4 2 1\n# WT KO\n0 1 0 1\n", "against the names: WT_2 is KO, KO_1 is WT"),
    ],
)
def test_doubts_are_said(read, sheet, warning):
    with pytest.warns(ReadingWarning, match=warning):
        read(sheet, reader=read_expression)


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("id,class\nx,a\ny,b\n", "data have WT_1.*sheet has x, y"),
        (SHEET + "WT_1,1,30.5,ill\n", "'WT_1' twice.*'condition'"),
        ("3 2 1\n# a b\n0 0 1\n", "3 samples, but the data have 4"),
        (CLS.replace("0 0 1 1", "0 0 1"), "Line 1 announces 4 samples, but 3"),
        (CLS.replace("0 0 1 1", "0 0 1 2"), "Line 3 uses 3 labels"),
        (CLS.replace("0 0 1 1", "ill ill wel wel"), "do not fit"),
        (CLS.replace("well", "very well"), "line 2 names 3"),
        ("#numeric\n#dose\n1 2 3 4\n", "CLS file of classes"),
    ],
)
def test_bad_sheets(read, sheet, cause):
    with pytest.raises(ValueError, match=f"sheet.txt: .*{cause}"):
        read(sheet)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("N1 N2 T1 T10", "N N T T"),
        ("wt_d3_rep1 wt_d3_rep2 wt_d7_rep1 wt_d7_rep2", "wt_d3 wt_d3 wt_d7 wt_d7"),
        ("ALL_19_B ALL_23_T AML_12 AML_7", "ALL ALL AML AML"),
        ("17-tumour 18-normal 19-tumour 20-normal", "tumour normal tumour normal"),
        ("s1 s2 s3 s4", ""),
        ("a_1 b_1 c_2 d_2", ""),
    ],
)
def test_classes_from_names(tmp_path, names, expected):
    table = quietly(write(tmp_path, named(names.split())))
    assert (labels(table) if table.domain.class_var else []) == expected.split()


def test_files_of_one_name_are_told_apart_by_their_folders():
    assert short_names(["/x/a/hits.bam", "/x/b/hits.bam"]) == ["a", "b"]
