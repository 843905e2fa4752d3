"""Downloads, from a server on this machine."""

from itertools import repeat

import pytest

from orangecontrib.gaussian_kernels.files.geo_download import SeveralPlatforms, download

from .geo_server import ANNOTATION, MATRIX, local_geo
from .test_formats import genes, quietly


@pytest.fixture
def geo(tmp_path):
    with local_geo(tmp_path) as server:
        yield server


def first_gene(folder, found):
    return genes(quietly(folder / found.data, genes=folder / found.gene_names))[0]


def test_a_series_comes_with_its_platform_and_then_from_the_cache(geo, tmp_path):
    found = download(" gse 14001 ")
    assert first_gene(tmp_path, found) == "TP53 (1_at)"
    geo.asked.clear()
    assert download("GSE14001") == found and not geo.asked


def test_a_dataset(geo, tmp_path):
    assert first_gene(tmp_path, download("GDS9000")) == "TP53 (900_at)"


def test_of_several_platforms_one_is_chosen(geo, tmp_path):
    with pytest.raises(SeveralPlatforms) as asked:
        download("GSE2")
    assert asked.value.platforms == ["GPL1", "GPL1002"]
    assert first_gene(tmp_path, download("GSE2", "GPL1002")) == "MYC (1_at)"


def test_what_geo_lacks_is_said(geo):
    assert "Fetch the counts" in download("GSE3").remark
    assert "keep their probes' names" in download("GSE4").remark
    with pytest.raises(ValueError, match="no such file for GSE5"):
        download("GSE5")
    geo.asked.clear()
    for text in ("", "GSE1/../x", "GSM1", "GPL1"):
        with pytest.raises(ValueError, match="Type the accession"):
            download(text)
    assert not geo.asked


@pytest.mark.parametrize("fault", ["drop", "cut", "cut silently", 429, 503])
def test_a_fault_is_tried_again_and_leaves_nothing_behind(geo, tmp_path, fault):
    geo.faults[MATRIX] = repeat(fault)
    with pytest.raises(ValueError, match="GSE14001 was not downloaded"):
        download("GSE14001")
    assert not list(tmp_path.iterdir())
    geo.faults = {MATRIX: repeat(fault, 3), ANNOTATION: repeat(fault, 1)}
    assert first_gene(tmp_path, download("GSE14001")) == "TP53 (1_at)"


def test_a_cancel_leaves_nothing_behind(geo, tmp_path):
    def cancel(fraction):
        if fraction > 0.02:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download("GSE14001", progress=cancel)
    assert not list(tmp_path.iterdir())
