"""Where a workflow's files are. Paths have forward slashes, so that they suit every system."""

import posixpath
import re
from pathlib import Path

from ...datasets import EXAMPLES, example_path
from ...files import geo_download

GEO = "geo:"  # before the name of a file in the cache, which lies elsewhere on every machine


def is_own(path: str) -> bool:
    """Whether it is a path on the user's disk, and no key of an example or a download."""
    return bool(path) and path not in EXAMPLES and not path.startswith(GEO)


def stored(path: str) -> str:
    return Path(path).absolute().as_posix() if is_own(path) else path


def title(path: str) -> str:
    if path.startswith(GEO):
        return f"GEO: {re.split(r'[._]', path.removeprefix(GEO))[0]}"
    return EXAMPLES.get(path, Path(path).name)


def accession_of(path: str) -> str:
    found = geo_download.ACCESSION.match(path.removeprefix(GEO)) if path.startswith(GEO) else None
    return found[0] if found else ""


def file_of(path: str) -> Path:
    if not path.startswith(GEO):
        return example_path(path) if path in EXAMPLES else Path(path)
    name = path.removeprefix(GEO)
    if (
        not geo_download.CACHED_NAME.fullmatch(name)
        or not (geo_download.cache_folder() / name).is_file()
    ):
        raise ValueError(f"{title(path)} is not on this computer yet. Press Download.")
    return geo_download.cache_folder() / name


def relocated(path: str, saved_in: str, now_in: str) -> str:
    """Where a file is after its workflow went from one folder to another.

    The file that went along with the workflow is preferred to the one left behind.
    """
    if not is_own(path) or not now_in:
        return path
    if saved_in:
        moved = posixpath.normpath(posixpath.join(now_in, posixpath.relpath(path, saved_in)))
        if Path(moved).exists():
            return moved
    beside = Path(now_in, path)
    return beside.as_posix() if beside.exists() else path


def sorted_out(paths: list[str]) -> tuple[list[str], str]:
    """Files opened together: the data, and the file of classes if one of two is that."""
    if len(paths) != 2 or not all(Path(path).is_file() for path in paths):
        return sorted(paths), ""
    larger, smaller = sorted(paths, key=lambda path: -Path(path).stat().st_size)
    alike = Path(larger).suffixes == Path(smaller).suffixes
    if alike and Path(smaller).stat().st_size > 0.8 * Path(larger).stat().st_size:
        return sorted(paths), ""
    return [larger], smaller
