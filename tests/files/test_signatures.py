"""Every form of a signature."""

import pytest
from openpyxl import Workbook

from orangecontrib.gaussian_kernels.core.predictors.summaries import FIRST_MEAN
from orangecontrib.gaussian_kernels.datasets import MARKERS, markers_path
from orangecontrib.gaussian_kernels.files import read_signature

LISTS = {"T cell": {"CD3D+", "CD3E+", "IL7R+"}, "B cell": {"CD19+", "MS4A1+"}}
SIGNED = {"T cell": {"CD3D+", "CD19-"}, "B cell": {"CD19+", "MS4A1+"}}
UP, DOWN = {"ESR1+", "PGR+", "MKI67-"}, {"ESR1-", "PGR-", "MKI67+"}
LONG = "CD3D,T cell\nCD3E,T cell\nIL7R,T cell\nCD19,B cell\nMS4A1,B cell\n"
FORMS = {
    "a.gmt": ("T cell\tna\tCD3D\tCD3E\tIL7R\nB cell\t\tCD19\tMS4A1\n", LISTS),
    "gmt.txt": ("T cell\tna\tCD3D\tCD3E\tIL7R\nB cell\tna\tCD19\tMS4A1\n", LISTS),
    "a.gmx": ("T cell\tB cell\nna\tna\nCD3D\tCD19\nCD3E\tMS4A1\nIL7R\t\n", LISTS),
    "long.csv": ("Gene,Cell type\n" + LONG, LISTS),
    "bare.csv": (LONG, LISTS),
    "titled.csv": ("Table S2;\n\nGENE;Cluster\n" + LONG.replace(",", ";"), LISTS),
    "turned.csv": (
        "w,Cell type,Gene\n1,T cell,CD3D\n1,T cell,CD19-\n1,B cell,CD19\n1,B cell,MS4A1\n",
        SIGNED,
    ),
    "wide.csv": ("T cell,B cell\nCD3D,CD19\nCD3E,MS4A1\nIL7R,\n", LISTS),
    "typed.txt": ("T cell: CD3D+, CD19−\n\nB cell: CD19 MS4A1\n", SIGNED),
    "directions.csv": ("gene,direction\nESR1,up\nPGR,Up\nMKI67,DOWN\n", {"up": UP, "down": DOWN}),
    "weights.csv": (
        "gene;coefficient\nESR1;0,5\nPGR;0,2\nMKI67;-1,1\n",
        {"positive": UP, "negative": DOWN},
    ),
    "ratios.csv": ("gene,HR\nESR1,2.5\nPGR,1.2\nMKI67,0.4\n", {"positive": UP, "negative": DOWN}),
    "clusters.csv": (",0,1\nESR1,2.1,-1\nPGR,1.5,0.1\nMKI67,-0.5,1.2\n", {"0": UP, "1": DOWN}),
    "logged.tsv": (
        "LumA\tBasal\nESR1\t2.1\t-1\nPGR\t1.5\t0.1\nMKI67\t-0.5\t1.2\n",
        {"LumA": UP, "Basal": DOWN},
    ),
    "unlogged.csv": (
        "gene,LumA,Basal\nESR1,900,20\nPGR,300,5\nMKI67,40,800\n",
        {"LumA": UP, "Basal": DOWN},
    ),
}


def markers(path):
    return {
        p.label: {g.name + "-+"[int(g.summary[FIRST_MEAN + p.code] > 0)] for g in p.genes}
        for p in read_signature(path)
    }


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_its_markers(tmp_path, name):
    text, wanted = FORMS[name]
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert markers(tmp_path / name) == wanted


def test_the_table_of_sctype_has_negative_markers(tmp_path):
    book = Workbook()
    book.active.append(["tissueType", "cellName", "geneSymbolmore1", "geneSymbolmore2"])
    book.active.append(["Immune system", "T cell", "CD3D", "CD19"])
    book.active.append(["Immune system", "B cell", "CD19,MS4A1", None])
    book.save(tmp_path / "types.xlsx")
    assert markers(tmp_path / "types.xlsx") == SIGNED


@pytest.mark.parametrize(
    "text",
    ["", "Dear all,\nhere are the results, at last.\n", "id,GSM1,GSM2\nESR1,1.5,2\nPGR,3.1,4\n"],
)
def test_other_files_get_the_forms_that_are_read(tmp_path, text):
    (tmp_path / "other.csv").write_text(text)
    with pytest.raises(ValueError, match=r"other\.csv.*(GMT|empty)"):
        read_signature(tmp_path / "other.csv")


@pytest.mark.parametrize("key", MARKERS)
def test_the_built_in_lists_have_their_tissue_and_parents(key):
    own = {"immune": "T cell", "lung": "Alveolar type I", "brain": "Astrocyte"}[key.split("-")[1]]
    assert any(
        own.lower() in (p.parent + p.label).lower() for p in read_signature(markers_path(key))
    )


def test_a_spoilt_number_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(
        "gene,A,B,C\nESR1,1.5,0.1,#REF!\nPGR,0.5,1.1,0.3\nFOS,0.2,0.4,2.5\n"
    )
    with pytest.raises(ValueError, match="#REF!"):
        read_signature(tmp_path / "a.csv")
