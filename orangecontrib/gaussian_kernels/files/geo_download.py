"""Fetch a series or a DataSet from GEO with its gene names, and keep them in a cache."""

import io
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from Orange.misc.environ import data_dir

from ..core.threads import Progress, no_progress, stage
from .fetching import NotFetched, NotThere, fetch
from .limits import TooLarge
from .source import Source

FILES = "https://ftp.ncbi.nlm.nih.gov/geo"
PAGES = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi"
COUNTS = "https://www.ncbi.nlm.nih.gov/geo/download/"
ACCESSION = re.compile(r"(GSE|GDS|GPL)\d{1,9}")
_GENOME, _GENES = "GRCh38.p13", "Human.GRCh38.p13.annot.tsv.gz"  # of NCBI's own counts
CACHED_NAME = re.compile(rf"{ACCESSION.pattern}(-GPL\d+)?[\w.]*|{re.escape(_GENES)}")

_IN_ADDRESS = re.compile(r"[/=]((?:GSE|GDS)\d{1,9})(?!\d*NNN|\d)")
_PLATFORM = re.compile(rb"(?m)^!(?:Sample_platform_id\t\"?|dataset_platform = )(GPL\d+)")
_LAST_LINE = re.compile(rb"!(series_matrix|dataset|platform)_table_end")
_WEB_PAGE = re.compile(rb"\s*<(!doctype|html|head|body|script)", re.IGNORECASE)


class SeveralPlatforms(ValueError):
    def __init__(self, accession: str, platforms: list[str]) -> None:
        super().__init__(f"{accession} was measured on {len(platforms)} platforms. Choose one.")
        self.platforms = platforms


@dataclass(frozen=True)
class Download:
    """Names of files in the cache."""

    data: str
    gene_names: str = ""
    remark: str = ""
    samples: str = ""


def cache_folder() -> Path:
    return Path(data_dir(versioned=False), "gaussian-kernels", "geo")


def download(text: str, platform: str = "", progress: Progress = no_progress) -> Download:
    """`text` is an accession or an address with one. What the cache has is not fetched again."""
    accession = "".join(text.split()).upper()
    if "NCBI" in accession and (pasted := _IN_ADDRESS.search(accession)):
        named = re.search(r"-(GPL\d+)_SERIES", accession)
        accession, platform = pasted[1], platform or (named[1] if named else "")
    if not ACCESSION.fullmatch(accession) or accession.startswith("GPL"):
        raise ValueError("Type the accession of a series or a DataSet, such as GSE14520 or GDS507.")
    if accession.startswith("GDS"):
        url = f"{_folder('datasets', accession)}/soft/{accession}.soft.gz"
    else:
        url = _series_matrix(accession, platform, stage(progress, 0, 0.02))
    path = _cached(url, url.rpartition("/")[2], accession, stage(progress, 0.02, 0.6))
    with Source.of(path).open() as file:
        content = file.read()
    if re.search(rb"table_begin\r?\n.*\n!series_matrix_table_end", content):
        return _counts(accession, path.name, stage(progress, 0.6, 1))
    if not (found := _PLATFORM.search(content)):
        return Download(path.name)
    try:
        return Download(path.name, _platform_table(found[1].decode(), stage(progress, 0.6, 1)).name)
    except ValueError as error:
        return Download(path.name, remark=f"The genes keep their probes' names. {error}")


def _counts(accession: str, series: str, progress: Progress) -> Download:
    """An RNA-seq series has no values, but NCBI has counted the reads of most human ones."""
    name, url = f"{accession}_raw_counts_{_GENOME}_NCBI.tsv.gz", f"{COUNTS}?type=rnaseq_counts"
    try:
        _cached(
            f"{url}&acc={accession}&format=file&file={name}",
            name,
            accession,
            stage(progress, 0, 0.7),
        )
    except NotThere:
        return Download(
            series,
            remark=f"GEO has no table of values for {accession}, and NCBI no counts of its own. "
            f"Fetch the counts from the foot of {PAGES}?acc={accession}, and open them here. This "
            "series then serves as their classes.",
        )
    try:
        url = f"{COUNTS}?format=file&type=rnaseq_counts&file={_GENES}"
        return Download(
            name, _cached(url, _GENES, "the genes' names", stage(progress, 0.7, 1)).name, "", series
        )
    except ValueError as error:
        return Download(name, "", f"The genes keep their Entrez ids. {error}", series)


def _folder(kind: str, accession: str) -> str:
    return f"{FILES}/{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _series_matrix(accession: str, platform: str, progress: Progress) -> str:
    folder = f"{_folder('series', accession)}/matrix"
    name = f"{accession}{'-' if platform else ''}{platform}_series_matrix.txt.gz"
    if not platform and not (cache_folder() / name).is_file():
        listing = _cached(f"{folder}/", f"{accession}.html", accession, progress).read_text(
            "latin-1"
        )
        platforms = sorted(set(re.findall(rf"{accession}-(GPL\d+)_series_matrix", listing)))
        if len(platforms) > 1:
            raise SeveralPlatforms(accession, platforms)
        if platforms:
            return _series_matrix(accession, platforms[0], progress)
    return f"{folder}/{name}"


def _platform_table(platform: str, progress: Progress) -> Path:
    """GEO's own annotation is kept up to date, but only some platforms have one."""
    plain, annotated = f"{platform}.txt", f"{platform}.annot.gz"
    if not (cache_folder() / plain).is_file():
        with suppress(NotThere, NotFetched):
            url = f"{_folder('platforms', platform)}/annot/{annotated}"
            return _cached(url, annotated, platform, progress)
    return _cached(
        f"{PAGES}?targ=self&acc={platform}&form=text&view=data", plain, platform, progress
    )


def _cached(url: str, name: str, what: str, progress: Progress) -> Path:
    """Only a whole file gets its name in the cache."""
    path, draft = cache_folder() / name, cache_folder() / f".{uuid.uuid4().hex}.tmp"
    try:
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            fetch(url, draft, lambda: _is_whole(draft, name, url), progress)
            draft.replace(path)
    except NotThere as error:
        raise NotThere(
            f"GEO has no such file for {what} ({error}). Check the accession, and that the record "
            "is public."
        ) from error
    except NotFetched as error:
        raise NotFetched(
            f"{what} was not downloaded: {error}. Check your connection, and try again later."
        ) from error
    except TooLarge as error:
        raise ValueError(f"{what} is too large. {error} It is at {url}") from error
    except OSError as error:
        raise ValueError(
            f"The download cannot be kept in {path.parent}: {error.strerror}."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    return path


def _is_whole(draft: Path, name: str, url: str) -> bool:
    """Raises for what another try would not mend."""
    with draft.open("rb") as file:
        start = file.read(100_000)
    if name.endswith(".html") and b"_series_matrix" in start:
        return b"</html>" in start.lower() or not _WEB_PAGE.match(start) or len(start) == 100_000
    if _WEB_PAGE.match(start):
        raise ValueError(
            "GEO sent a web page in place of the data, perhaps to check for robots. Open "
            f"{url} in your browser, and open the file that you get here."
        )
    if name.endswith(".txt") and re.search(rb"data_row_count = 0\s", start):
        raise ValueError(
            f"GEO has no table for {name[:-4]}. Open the maker's table under Gene names."
        )
    try:
        with Source.of(draft).open() as file:
            file.seek(max(file.seek(0, io.SEEK_END) - 1000, 0))
            # NCBI's tables have no last line to go by, but gzip has a checksum.
            is_packed = name.endswith(".tsv.gz") and start.startswith(b"\x1f\x8b")
            return is_packed or bool(_LAST_LINE.search(file.read()))
    except TooLarge:
        raise
    except ValueError:
        return False
