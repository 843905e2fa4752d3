"""A stand-in for GEO on this machine, with its layout and its faults."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

from orangecontrib.gaussian_kernels.files import fetching, geo_download

from .test_formats import GEO, GEO_HEAD
from .test_many_files import TABLES

SERIES = GEO.replace("TP53", "1_at").replace("ACTB", "2_at").replace("FOS", "3_at")
EMPTY = f"{GEO_HEAD}!series_matrix_table_end\n"
DATASET = Path(__file__).with_name("cases").joinpath("gds.soft").read_text()
MATRIX = "/geo/series/GSE14nnn/GSE14001/matrix/GSE14001_series_matrix.txt.gz"
ANNOTATION = "/geo/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz"
COUNTS = "/get?type=rnaseq_counts&acc=GSE6&format=file&file=GSE6_raw_counts_GRCh38.p13_NCBI.tsv.gz"


def series(platform):
    line = "!Sample_platform_id" + f'\t"{platform}"' * 4
    return SERIES.replace("!series_matrix_table_begin", f"{line}\n!series_matrix_table_begin")


FILES = {
    MATRIX: series("GPL1"),
    "/geo/series/GSEnnn/GSE2/matrix/GSE2-GPL1_series_matrix.txt.gz": series("GPL1"),
    "/geo/series/GSEnnn/GSE2/matrix/GSE2-GPL1002_series_matrix.txt.gz": series("GPL1002"),
    "/geo/series/GSEnnn/GSE3/matrix/GSE3_series_matrix.txt.gz": EMPTY,
    "/geo/series/GSEnnn/GSE4/matrix/GSE4_series_matrix.txt.gz": series("GPL404"),
    "/geo/datasets/GDS9nnn/GDS9000/soft/GDS9000.soft.gz": DATASET.replace(
        "!dataset_title", "!dataset_platform = GPL9\n!dataset_title"
    ),
    "/geo/platforms/GPLnnn/GPL9/annot/GPL9.annot.gz": TABLES["annot"]
    .replace("1_at", "900_at")
    .replace("2_at", "901_at"),
    "/geo/series/GSEnnn/GSE6/matrix/GSE6_series_matrix.txt.gz": EMPTY,
    COUNTS: "GeneID\tGSM4\tGSM3\tGSM2\tGSM1\n7157\t4\t3\t2\t1\n2099\t8\t7\t6\t5\n",
    "/get?format=file&type=rnaseq_counts&file=Human.GRCh38.p13.annot.tsv.gz": (
        "GeneID\tSymbol\tDescription\n2099\tESR1\ta receptor\n7157\tTP53\ta guardian\n"
    ),
    "/geo/series/GSEnnn/GSE7/matrix/GSE7_series_matrix.txt.gz": series("GPL7"),
    "/page?targ=self&acc=GPL7&form=text&view=data": "!Platform_data_row_count = 0\n",
    ANNOTATION: TABLES["annot"],
    "/page?targ=self&acc=GPL1002&form=text&view=data": TABLES["annot"].replace("TP53", "MYC"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = next(self.server.faults.get(self.path, iter(())), None)
        below = [name[len(self.path) :] for name in FILES if name.startswith(self.path)]
        if fault == "drop":
            return
        if isinstance(fault, tuple):
            self.send_response(429)
            self.send_header(*fault)
            self.end_headers()
            return
        if isinstance(fault, int) or not below:
            self.send_error(fault or 404)
            return
        body = (FILES.get(self.path) or "".join(f'<a href="{n}">{n}</a>' for n in below)).encode()
        body = gzip.compress(body, mtime=0) if self.path.endswith(".gz") else body
        if fault == "page":
            body, fault = b"<!DOCTYPE html><html>Are you a robot?</html>", None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.starts.append(start)
        body = body[start:]
        self.send_response(206 if start else 200)
        if fault != "cut silently":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault else body)

    def log_message(self, *_):
        pass


@contextmanager
def local_geo(cache):
    """The server has `asked`, a list of paths, and `faults`: an iterator for each path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.starts, server.faults = [], [], {}
        server.daemon_threads = False  # closing then waits for them
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        root = f"http://127.0.0.1:{server.server_port}"
        changes = {"FILES": f"{root}/geo", "PAGES": f"{root}/page", "COUNTS": f"{root}/get"}
        try:
            with (
                patch.multiple(geo_download, cache_folder=lambda: cache, **changes),
                patch.object(fetching, "RETRY", fetching.RETRY.new(backoff_factor=0)),
                patch.dict("os.environ", no_proxy="127.0.0.1"),
            ):
                yield server
        finally:
            server.shutdown()
            thread.join()
