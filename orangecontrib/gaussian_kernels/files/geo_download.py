"""Fetch a series or a DataSet from GEO with its platform's table, and keep them in a cache."""

import io
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests
from Orange.misc.environ import data_dir

from ..core.threads import Progress, no_progress, stage
from . import limits
from .source import Source

FILES = "https://ftp.ncbi.nlm.nih.gov/geo"
PAGES = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi"
ACCESSION = re.compile(r"(GSE|GDS|GPL)\d{1,9}")
CACHED_NAME = re.compile(rf"{ACCESSION.pattern}(-GPL\d+)?[\w.]*")

PAUSES = (1.0, 3.0, 9.0)  # seconds before each new try; GEO drops connections under load
_TIMEOUT = (10, 30)  # seconds to connect, and between two pieces
_PLATFORM = re.compile(rb"(?m)^!(?:Sample_platform_id\t\"?|dataset_platform = )(GPL\d+)")
_LAST_LINE = re.compile(rb"!(series_matrix|dataset|platform)_table_end")


class NotAtGeo(ValueError):
    pass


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


def cache_folder() -> Path:
    return Path(data_dir(versioned=False), "gaussian-kernels", "geo")


def download(accession: str, platform: str = "", progress: Progress = no_progress) -> Download:
    """What is in the cache already is not fetched again."""
    accession = "".join(accession.split()).upper()
    if not ACCESSION.fullmatch(accession) or accession.startswith("GPL"):
        raise ValueError("Type the accession of a series or a DataSet, such as GSE14520 or GDS507.")
    if accession.startswith("GDS"):
        url = f"{_folder('datasets', accession)}/soft/{accession}.soft.gz"
    else:
        url = _series_matrix(accession, platform, stage(progress, 0, 0.02))
    path = _cached(url, url.rpartition("/")[2], accession, stage(progress, 0.02, 0.6))
    with Source.of(path).open() as file:
        text = file.read()
    if re.search(rb"table_begin\r?\n.*\n!series_matrix_table_end", text):
        return Download(
            path.name,
            remark=f"GEO has no table of values for {accession}, as is usual for RNA-seq. Fetch "
            f"the counts from the foot of {PAGES}?acc={accession}, and open them here. This series "
            "then serves as their classes.",
        )
    if not (found := _PLATFORM.search(text)):
        return Download(path.name)
    try:
        return Download(path.name, _platform_table(found[1].decode(), stage(progress, 0.6, 1)).name)
    except ValueError as error:
        return Download(path.name, remark=f"The genes keep their probes' names. {error}")


def _folder(kind: str, accession: str) -> str:
    return f"{FILES}/{kind}/{accession[:3]}{accession[3:-3]}nnn/{accession}"


def _series_matrix(accession: str, platform: str, progress: Progress) -> str:
    folder = f"{_folder('series', accession)}/matrix"
    name = f"{accession}{'-' if platform else ''}{platform}_series_matrix.txt.gz"
    if not platform and not (cache_folder() / name).is_file():
        with _draft() as draft:
            _fetch(f"{folder}/", draft, accession, progress)
            listing = draft.read_text(encoding="latin-1")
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
        with suppress(NotAtGeo):
            return _cached(
                f"{_folder('platforms', platform)}/annot/{annotated}", annotated, platform, progress
            )
    return _cached(
        f"{PAGES}?targ=self&acc={platform}&form=text&view=data", plain, platform, progress
    )


def _cached(url: str, name: str, accession: str, progress: Progress) -> Path:
    """Only a whole file gets its name in the cache."""
    path = cache_folder() / name
    if not path.is_file():
        with _draft() as draft:
            _fetch(url, draft, accession, progress, is_table=True)
            draft.replace(path)
    return path


@contextmanager
def _draft() -> Iterator[Path]:
    draft = cache_folder() / f".{uuid.uuid4().hex}.tmp"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise ValueError(
            f"The download cannot be kept in {draft.parent}: {error.strerror}."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _fetch(
    url: str, target: Path, accession: str, progress: Progress, is_table: bool = False
) -> None:
    for pause in (0.0, *PAUSES):
        until = time.monotonic() + pause
        while time.monotonic() < until:
            progress(0)  # which is where a cancel is noticed
            time.sleep(0.05)
        try:
            cause = _attempt(url, target, accession, progress)
        except requests.RequestException:
            cause = "the connection failed"
        if not (
            cause := cause
            or ("the file came incomplete" if is_table and not _is_whole(target) else "")
        ):
            return
    raise ValueError(
        f"{accession} was not downloaded: {cause}. Check your connection, and try again later."
    )


def _attempt(url: str, target: Path, accession: str, progress: Progress) -> str:
    """Returns why it is worth another try, or ""."""
    with requests.get(url, stream=True, timeout=_TIMEOUT) as reply, target.open("wb") as file:
        if reply.status_code == 429 or reply.status_code >= 500:
            return f"GEO is busy (error {reply.status_code})"
        if reply.status_code != 200:
            raise NotAtGeo(
                f"GEO has no such file for {accession} (error {reply.status_code}). Check the "
                "accession, and that the record is public."
            )
        size = int(reply.headers.get("Content-Length", 0))
        for piece in reply.iter_content(50_000):
            file.write(piece)
            limits.check(file.tell(), limits.MAX_BYTES, "bytes")
            # Without a stated size, the bar creeps toward its end.
            progress(min(file.tell() / (size or file.tell() + 10_000_000), 1))
    return ""


def _is_whole(path: Path) -> bool:
    try:
        with Source.of(path).open() as file:
            file.seek(max(file.seek(0, io.SEEK_END) - 1000, 0))
            return bool(_LAST_LINE.search(file.read()))
    except ValueError:
        return False
