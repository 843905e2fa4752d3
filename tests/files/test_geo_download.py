"""Downloads, from a server on this machine."""

import time
from itertools import repeat
from random import Random
from unittest.mock import patch

import pytest

from orangecontrib.gaussian_kernels.files import limits
from orangecontrib.gaussian_kernels.files.geo_download import SeveralPlatforms, download

from .geo_server import ANNOTATION, FILES, MATRIX, local_geo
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


@pytest.mark.parametrize("fault", ["drop", "cut", "cut silently", 403, 429, 503])
def test_a_fault_is_tried_again_and_leaves_nothing_behind(geo, tmp_path, fault):
    geo.faults[MATRIX] = repeat(fault)
    with pytest.raises(ValueError, match="GSE14001 was not downloaded"):
        download("GSE14001")
    assert not list(tmp_path.glob("*.[gt]*"))
    geo.faults = {MATRIX: repeat(fault, 3), ANNOTATION: repeat(fault, 1)}
    assert first_gene(tmp_path, download("GSE14001")) == "TP53 (1_at)"


def test_a_cancel_leaves_nothing_behind(geo, tmp_path):
    def cancel(fraction):
        if fraction > 0.02:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download("GSE14001", progress=cancel)
    assert not list(tmp_path.glob("*.[gt]*"))


def test_an_rna_seq_series_gets_the_counts_of_ncbi_with_its_own_classes(geo, tmp_path):
    found = download("https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?acc=GSE6")
    table = quietly(*(tmp_path / name for name in (found.data, found.samples, found.gene_names)))
    series = quietly(tmp_path / download("GSE14001").data)
    assert genes(table)[0] == "TP53 (7157)" and table.X[:, 0].tolist() == [4, 3, 2, 1]
    assert table.Y.tolist() == series.Y[::-1].tolist()


def test_an_address_names_its_platform_and_the_choice_is_offered_offline(geo):
    folder = "https://ftp.ncbi.nlm.nih.gov/geo/series/GSEnnn/GSE2/matrix/"
    assert "GPL1002" in download(f"{folder}GSE2-GPL1002_series_matrix.txt.gz").data
    for _ in range(2):
        geo.asked.clear()
        with pytest.raises(SeveralPlatforms):
            download(folder)
    assert not geo.asked


def test_a_page_a_missing_table_and_a_large_file_each_get_their_message_at_once(geo):
    geo.faults[MATRIX] = repeat("page")
    with pytest.raises(ValueError, match=f"web page.*{MATRIX} in your browser"):
        download("GSE14001")
    geo.faults.clear()
    with patch.object(limits, "MAX_BYTES", 200), pytest.raises(ValueError, match="too large"):
        download("GSE14001")
    assert geo.asked.count(MATRIX) == 2
    assert "no table for GPL7" in download("GSE7").remark


def test_the_server_sets_the_wait(geo):
    geo.faults[MATRIX] = iter([("Retry-After", "3600")])
    with pytest.raises(ValueError, match="wait 60 minutes"):
        download("GSE14001")
    geo.faults[MATRIX], start = iter([("Retry-After", "1")]), time.monotonic()
    assert download("GSE14001").data and time.monotonic() - start >= 1


def test_a_broken_download_goes_on_where_it_stopped(geo, tmp_path):
    long = f"!Series_summary\t{Random(0).randbytes(200_000).hex()}\n{FILES[MATRIX]}"
    geo.faults[MATRIX] = iter(["cut"])
    with patch.dict(FILES, {MATRIX: long}):
        assert first_gene(tmp_path, download("GSE14001")) == "TP53 (1_at)"
    assert max(geo.starts) >= 50_000
