"""A file for each sample, and tables of gene names."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels.files import ReadingWarning, read_expression

from .test_formats import SAMPLES, TSV, VALUES, genes, labels, quietly, write

IDS, COUNTS = (
    ["ENST00000000001.1", "ENST00000000002.4", "ENST00000000003.1"],
    np.abs(VALUES * 4).astype(int),
)
TALLIES = "".join(
    f"N_{what}\t9\t9\t9\n" for what in ("unmapped", "multimapping", "noFeature", "ambiguous")
)
GDC = (
    "# gene-model: 36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\t"
    "stranded_second\ttpm_unstranded\tfpkm_unstranded\n"
)
KINDS = {  # a file's name, its start, a gene's line and its end
    "salmon": (
        "{}/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{}\t9\t8\t{}\t7\n",
        "",
    ),
    "kallisto": (
        "{}/out/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{}\t9\t8\t7\t{}\n",
        "",
    ),
    "rsem": (
        "{}.genes.results",
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{}\tx\t9\t8\t7\t{}\t6\n",
        "",
    ),
    "star": ("{}_ReadsPerGene.out.tab", TALLIES, "{}\t{}\t1\t2\n", ""),
    "htseq": ("{}.counts.txt.gz", "", "{}\t{}\n", "__no_feature\t9\n__ambiguous\t9\n"),
    "gdc": (
        "x{0}x/{0}.rna_seq.augmented_star_gene_counts.tsv",
        GDC + "N_unmapped\t\t\t9\t9\t9\t\t\n",
        "{}\tA\tx\t{}\t1\t2\t3\t4\n",
        "",
    ),
    "rcc": (
        "{}.RCC",
        "<Header>\n</Header>\n<Code_Summary>\nCodeClass,Name,Accession,Count\n",
        "Endogenous,{},x,{}\n",
        "</Code_Summary>\n",
    ),
    "own": ("{}.csv", "gene,level\n", "{},{}\n", ""),
}


def files(folder, kind):
    name, start, line, end = KINDS[kind]
    paths = [folder / name.format(sample) for sample in SAMPLES]
    for path, column in zip(paths, COUNTS.T, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (start + "".join(map(line.format, IDS, column)) + end).encode()
        path.write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    return paths


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_or_a_list_of_files_is_one_table(tmp_path, kind):
    paths = files(tmp_path, kind)
    write(tmp_path, "id,md5\n", "MANIFEST.txt")
    for table in (quietly(tmp_path), quietly(paths)):
        order = [list(table.get_column("Sample")).index(sample) for sample in SAMPLES]
        assert genes(table) == IDS and sorted(labels(table)) == ["KO", "KO", "WT", "WT"]
        assert_array_equal(table.X[order], COUNTS.T)


def test_files_whose_genes_differ_are_named(tmp_path):
    paths = files(tmp_path, "salmon")
    head, *lines = paths[1].read_text().splitlines(True)
    paths[0].write_text("".join([head, *paths[0].read_text().splitlines(True)[:0:-1]]))
    assert_array_equal(quietly(paths).get_column(IDS[0]), COUNTS[0])
    paths[1].write_text("".join([head, *lines[:2]]))
    with pytest.warns(ReadingWarning, match="other genes than the rest: WT_2"):
        assert np.isnan(read_expression(paths).get_column(IDS[2])[1])
    paths[1].write_text("".join([head, *lines]).replace("ENST", "NM_"))
    with pytest.raises(ValueError, match="mostly other genes than the rest: WT_2"):
        read_expression(paths)
    paths[1].write_text(head + lines[0][:-5])
    with pytest.raises(ValueError, match=r"WT_2/quant\.sf: .*cut short"):
        read_expression(paths)


def test_transcripts_add_up_to_genes(tmp_path):
    paths, names = (
        files(tmp_path, "salmon"),
        "".join(map("{}\t{}\n".format, [i[:-2] for i in IDS], ["g1", "g2", "g1"])),
    )
    table = quietly(paths, genes=write(tmp_path, names, "tx2gene.tsv"))
    assert genes(table) == ["g1", "g2"]
    assert_allclose(table.X.T, [COUNTS[0] + COUNTS[2], COUNTS[1]])


PROBES = TSV.replace("TP53", "1_at").replace("ACTB", "2_at").replace("FOS", "3_at")
TABLES = {
    "entrez": "probe\tentrez\n1_at\t7157\n2_at\t60\n",
    "annot": "^Annotation\n#ID = x\n!platform_table_begin\n"
    "ID\tGene title\tGene symbol\tGene ID\tGI\n"
    "1_at\tp53\tTP53\t7157\t60\n2_at\tactin\tACTB\t60\t7157\n3_at\n!platform_table_end\n",
    "maker": '#%netaffx=36\n"Probe Set ID","Chip","Gene Symbol","Entrez Gene","Length"\n'
    '"1_at","x, y","TP53","7157","60"\n"2_at","x, y","ACTB","60","1"\n'
    '"3_at","x, y","---","---","2"\n',
    "chip": "Probe Set ID\tGene Symbol\tGene Title\n"
    "1_at\tTP53\tp53\n2_at\tACTB\tactin\n3_at\t---\t---\n",
    "biomart": "Gene stable ID,AFFY probe\nENSG00000141510,1_at\n"
    "ENSG00000141510,1_at\nENSG00000075624,2_at\nENSG00000000003,\n",
    "assignment": "ID\tgene_assignment\n1_at\tNM_1 // TP53 // p53 /// NM_2 // TP53 // p53\n"
    "2_at\tNM_3 // ACTB // actin\n3_at\t---\n",
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_platform_table_puts_the_symbol_first_and_keeps_the_probe(tmp_path, kind):
    table = quietly(write(tmp_path, PROBES), genes=write(tmp_path, TABLES[kind], "names.txt"))
    assert genes(table) == ["TP53 (1_at)", "ACTB (2_at)", "3_at"]
    known = table.domain[0].attributes
    assert (known["Symbol"], known["Probe"], known["Entrez ID"]) == ("TP53", "1_at", "7157")
    assert_array_equal(table.X, VALUES.T)


def test_the_table_of_another_platform_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"names\.txt: None of its columns holds the data's names"):
        read_expression(write(tmp_path, TSV), genes=write(tmp_path, TABLES["entrez"], "names.txt"))


@pytest.mark.parametrize(
    "resave",
    [
        lambda rows: [",".join(f'"{cell}"' for cell in row) for row in rows],
        lambda rows: [";".join(row) + ";" for row in rows],
        lambda rows: ["Counts of Monday", *map("\t".join, rows)],
        lambda rows: [*map("\t".join, rows), "Total" + "\t999" * (len(rows[0]) - 1)],
    ],
)
@pytest.mark.parametrize("program", ["STAR", "HTSeq"])
@pytest.mark.filterwarnings("ignore::orangecontrib.gaussian_kernels.files.ReadingWarning")
def test_output_without_a_header_survives_a_spreadsheet(tmp_path, resave, program):
    rows = [[f"ENSG0000000000{n}", str(10 + n), "1", "2"] for n in range(9)]
    if program == "STAR":
        rows = [["N_unmapped", "5", "5", "5"], ["N_noFeature", "7", "8", "9"], *rows]
    else:
        rows = [*(row[:2] for row in rows), ["__no_feature", "5"], ["__ambiguous", "6"]]
    (path := tmp_path / "liver.txt").write_text("\n".join(resave(rows)))
    table = read_expression(path)
    assert table.X.tolist() == [list(range(10, 19))]
    assert table.metas[0, 0] == "liver"
