"""Knowing a gene by any of its names."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.genes import catalogue
from orangecontrib.gaussian_kernels.core.genes.resolver import Resolver

from .studies import NEW, OLD, PREDICTORS, study, two_classes, wrong_calls

HUMAN = {  # from NCBI Gene: Entrez id, Ensembl id, a RefSeq transcript, the mouse's symbol and id
    "TP53": ("7157", "ENSG00000141510", "NM_000546", "Trp53", "22059"),
    "ESR1": ("2099", "ENSG00000091831", "NM_000125", "Esr1", "13982"),
    "GAPDH": ("2597", "ENSG00000111640", "NM_002046", "Gapdh", "14433"),
    "KMT2A": ("4297", "ENSG00000118058", "NM_005933", "Kmt2a", "214162"),
}


def matches(trained, given, annotations=None, **options):
    _, X, y, _ = two_classes(len(trained))
    scores = core.score(core.Study.of(X, y, trained, annotations=annotations), core.Width())
    predictors = core.PredictorSet([core.Trainer.of(scores).predictor("B", "B", trained)])
    options["annotations"] = options.pop("theirs", None)
    result = predictors.predict(np.ones((1, len(given))), given, align="none", **options)
    return dict(zip(predictors[0].gene_names, result.matches(0), strict=True))


def columns(*arguments, **options):
    found = matches(*arguments, **options)
    return {name: match.columns for name, match in found.items() if match.columns}


@pytest.mark.parametrize(
    ("form", "how"),
    [
        ("{2}.18", "Ensembl id"),
        ("{2}.16_2", "Ensembl id"),
        ("{2}_{0}", "Ensembl id"),
        ("{1}", "Entrez id"),
        ("{1}.0", "Entrez id"),
        ("X{1}", "Entrez id"),
        ("{3}.6", "RefSeq id"),
        ("{0}|{1}", "Entrez id"),
        ("{0} ({1})", "Entrez id"),
        ("GRCh38_{0}", "symbol"),
        ("{4}", None),
        ("{5}", "human-mouse ortholog"),
    ],
)
def test_other_names_are_found_both_ways_and_it_is_said_how(form, how):
    others = [form.format(symbol, *names) for symbol, names in HUMAN.items()]
    for ours, theirs in ((list(HUMAN), others), (others, list(HUMAN))):
        found = matches(ours, theirs[::-1])
        assert [match.columns for match in found.values()] == [(3,), (2,), (1,), (0,)]
        assert found[ours[0]].how == (how or "human-mouse ortholog")


def test_earlier_symbols_are_found_but_no_gene_stands_in_for_another():
    found = matches(
        ["KMT2A", "SEPT9", "HLA-DPB1", "LCP1", "MLL2", "ACTB"],
        ["MLL", "SEPTIN9", "HLA-DPA1", "TOX4", "KMT2B", "KMT2D", "ACTB"],
    )
    assert [match.columns for match in found.values()] == [(0,), (1,), (), (), (), (6,)]
    assert found["KMT2A"].how == "earlier symbol or alias"


def test_an_alias_is_not_used_where_the_table_has_both_names():
    assert columns(["ENSG00000118058"], ["MLL", "KMT2A"]) == {"ENSG00000118058": (1,)}
    assert columns(["MLL", "KMT2A"], ["KMT2A", "TP53"]) == {"KMT2A": (0,)}


def test_names_match_exactly_then_loosely_and_never_by_guess():
    trained = ["ACTB", "CD3E", "ENSG00000223972.5", "AC004556.1", "MARCH1", "Xy1", "Foo", "nan"]
    given = [
        " cd3e ",
        "ENSG00000223972",
        "AC004556.3",
        "1-Mar",
        "XY1",
        "xy1",
        "ACTB",
        "Actb",
        "nan",
    ]
    found = matches(trained, given)
    assert columns(trained, given) == {
        "CD3E": (0,),
        "ENSG00000223972.5": (1,),
        "ACTB": (6,),
        "nan": (8,),
    }
    assert found["CD3E"].how == "case and spaces"
    assert found["Xy1"].ambiguous == ("XY1", "xy1")
    assert found["MARCH1"].date_prone and not found["Foo"].date_prone


def test_names_as_r_writes_them():
    found = columns(["HLA-DMA", "let-7a", "1000_at"], ["HLA.DMA", "let.7a", "X1000_at"])
    assert list(found.values()) == [(0,), (1,), (2,)]


@pytest.mark.parametrize(
    "numbers",
    [range(1, 8000), range(7892501, 7893501), np.random.default_rng(0).permutation(8000)[:4000]],
    ids=["row numbers", "array ids", "some row numbers"],
)
def test_plain_numbers_do_not_pass_for_entrez_ids(numbers):
    given = list(dict.fromkeys([*map(str, numbers), "7157", "ACTB"]))
    assert list(columns([*HUMAN, "ACTB"], given)) == ["ACTB"]


def test_lengths_are_never_matched_against_names():
    lengths = [{"Length": names[0], "Chr": "17"} for names in HUMAN.values()]
    for ours in (list(HUMAN), [names[0] for names in HUMAN.values()]):
        assert list(columns([*ours, "a"], list("abcd"), theirs=lengths)) == ["a"]


def test_a_probe_of_two_genes_serves_only_where_no_probe_has_the_gene_alone():
    theirs = [{"Symbol": "TP53 /// ESR1"}, {"Symbol": "ESR1"}]
    found = matches(["TP53", "ESR1"], ["1_at", "2_at"], theirs=theirs)
    assert [(m.columns, m.shared) for m in found.values()] == [((0,), True), ((1,), False)]


def test_a_predictor_finds_its_own_probe_on_the_same_array_and_its_gene_elsewhere():
    ours, known = ["ESR1 (2_at)"], [{"Symbol": "ESR1", "Probe": "2_at"}]
    probes = [{"Symbol": "ESR1", "Probe": f"{n}_at"} for n in (1, 2)]
    for given, theirs, expected in [
        (["1_at", "2_at"], None, (1,)),
        (["ESR1 (1_at)", "ESR1 (2_at)"], probes, (1,)),
        (["TP53", "ESR1"], None, (1,)),
        (["ENSG00000091831", "ENSG00000141510"], None, (0,)),
        (["p", "q", "r"], [{"Entrez": n} for n in ("2099", "7157", "2099")], (0, 2)),
    ]:
        assert columns(ours, given, known, theirs=theirs) == {ours[0]: expected}
    assert columns(["2_at"], ["ESR1 (1_at)", "ESR1 (2_at)"], theirs=probes) == {"2_at": (1,)}


def test_other_identifiers_are_found_through_an_annotation_or_a_mapping():
    ids = [f"id{number}" for number in range(600)]
    expected = PREDICTORS.predict(NEW.X, NEW.genes).own
    with pytest.raises(core.NoGenesInCommon, match=r"gene\d+.*id0.*mapping table"):
        PREDICTORS.predict(NEW.X, ids)
    mapping = [(one.upper(), "chr1", name) for one, name in zip(ids, NEW.genes, strict=True)]
    for heading in ("Symbol", "Notes"):
        annotations = [{heading: name.upper(), "Chromosome": "1"} for name in NEW.genes]
        assert_array_equal(PREDICTORS.predict(NEW.X, ids, annotations=annotations).own, expected)
    assert_array_equal(PREDICTORS.predict(NEW.X, ids, mapping=mapping).own, expected)


def test_a_small_assay_is_found_through_its_annotation():
    names = [name for predictor in PREDICTORS for name in predictor.gene_names[:7]]
    X = NEW.X[:, [NEW.genes.index(name) for name in names]]
    result = PREDICTORS.predict(
        X, list("abcdefghijklmnopqrstu"), annotations=[{"Target": n} for n in names]
    )
    assert result.cast.min() == 7


def test_a_mapping_may_give_several_probes_or_an_id_that_the_catalogue_knows():
    mapping = [("a", "x"), ("b", "y"), ("b", "z")]
    assert columns(["a", "b"], ["x", "y", "z"], mapping=mapping) == {"a": (0,), "b": (1, 2)}
    to_ensembl = [(f"p{n}", names[1]) for n, names in enumerate(HUMAN.values())]
    assert columns(["ESR1", "TP53"], ["p0", "p1"], mapping=to_ensembl) == {
        "ESR1": (1,),
        "TP53": (0,),
    }


def test_the_user_corrects_or_refuses_a_match():
    found = matches(["a", "b", "c"], ["a", "b", "c"], corrections={"a": "c", "b": ""})
    assert [(m.columns, m.how) for m in found.values()] == [
        ((2,), "your choice"),
        ((), "your choice"),
        ((2,), "name"),
    ]


def with_poor_probes(data, seed):
    """Each of the first 30 genes, all markers, gets five poor probes of the same name."""
    poor = np.random.default_rng(seed).normal(
        np.tile(OLD.X.mean(axis=0)[:30] - 1, 5), size=(60, 150)
    )
    return np.hstack([poor, data.X]), data.genes[:30] * 5 + data.genes


def test_of_several_probes_the_best_stands_once_and_is_found_in_any_order():
    old, new = (study(seed, markers={"high": 30}) for seed in (0, 1))
    (X, names), plain = with_poor_probes(old, 0), core.train(old.X, old.y, old.genes, 8)
    predictors = core.PredictorSet.from_json(core.train(X, old.y, names, 8).to_json())
    for ours, alone in zip(predictors, plain, strict=True):
        assert ours.gene_names == [f"{name} (6)" for name in alone.gene_names]
        assert_allclose(ours.genes[0].scores, alone.genes[0].scores)
    X, order = with_poor_probes(new, 1)[0], np.random.default_rng(0).permutation(750)
    result = predictors.predict(X[:, order], np.array(names)[order])
    assert_array_equal(result.own, plain.predict(new.X, new.genes).own)
    assert not wrong_calls(result, new.y)


def test_probes_of_one_symbol_stand_once_even_in_a_list():
    known = [{"Symbol": f"G{gene // 9}{gene % 3}"} for gene in range(600)]
    scores = core.score(core.Study.of(OLD.X, OLD.y, OLD.genes, annotations=known), core.Width())
    listed = core.Trainer.of(scores).automatic(core.Recipe(allowed=[f"g{n}0" for n in range(7)]))
    genes = {gene.name: gene.annotations["Symbol"] for p in listed for gene in p.genes}
    assert sorted(genes.values()) == [f"G{n}0" for n in range(7)]


@pytest.mark.parametrize("names", [["TP53", "TP53", "c"], ["TP53 (2)", "TP53 (1)", "c"]])
def test_a_gene_that_only_the_new_data_repeat_votes_once_by_its_mean(names):
    _, X, y, _ = two_classes(2)
    result = core.train(X, y, ["TP53", "c"]).predict([[1, 2, 4]], names, align="none")
    assert sorted(result.ballot(0, 1).values) == [1.5, 4]


def test_a_list_of_genes_may_use_other_names():
    _, X, y, _ = two_classes(4)
    predictors = core.train(X, y, list(HUMAN), allowed=["MLL", "ENSG00000141510"])
    assert sorted(predictors[1].gene_names) == ["KMT2A", "TP53"]


def test_the_catalogue_is_small_and_is_read_only_where_names_differ():
    assert catalogue.FILE.stat().st_size < 4e6
    script = (
        "from orangecontrib.gaussian_kernels import core; d = core.simulate(genes=50);"
        "core.train(d.X, d.y, d.genes, allowed=d.genes).predict(d.X, d.genes);"
        "assert not core.genes.catalogue.column.cache_info().misses"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("1007_s_at", "1007-s-at"),
        ("TP53", "GRCh38-TP53"),
        ("DDR1", "DDR1 /// MIR4640"),
        ("Gän1", "Ga\u0308n1"),
    ],
)
def test_other_spellings_match(wanted, given):
    assert Resolver(["ESR1", given, "MYC"]).match([wanted, "MYC"])[0].columns == (1,)


def test_a_table_of_aliases_puts_no_current_gene_for_another():
    aliases = [["TOX4", "LCP1"], ["EGFR", "mine"]]
    found = Resolver(["TOX4", "EGFR"], mapping=aliases).match(["LCP1", "mine"])
    assert [match.columns for match in found] == [(), (1,)]
