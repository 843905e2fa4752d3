"""The lines of a text file, plain or gzipped."""

import gzip
import io
import re
import zlib
from pathlib import Path

from ..core.threads import Progress, no_progress
from . import limits

# NUL, and the stand-ins that decoding leaves for bytes that are not UTF-8.
NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def read_lines(path: Path, progress: Progress = no_progress) -> list[str]:
    size = path.stat().st_size
    limits.check(size, limits.MAX_BYTES, "bytes")
    lines: list[str] = []
    length = 0
    with path.open("rb") as raw:
        # Browsers unpack downloads and keep the name, so the name does not tell.
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
        try:
            while line := text.readline(limits.MAX_LINE_LENGTH + 1):
                length += len(line)
                lines.append(line.rstrip("\n"))
                limits.check_unpacked(length, size)
                _check(line, len(lines))
                if len(lines) % 500 == 0 or len(line) > 50_000:
                    progress(raw.tell() / size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"The packed file is damaged or cut short after line {len(lines):,}. "
                "Download or copy it again."
            ) from error
    return lines


def _check(line: str, number: int) -> None:
    limits.check(len(line), limits.MAX_LINE_LENGTH, "characters in a line")
    limits.check(number, limits.MAX_LINES, "lines")
    if "\0" in line or (not line.isascii() and NOT_TEXT.search(line)):
        raise ValueError(
            f"Line {number} is not UTF-8 text. In your spreadsheet program, "
            "save the table as 'CSV UTF-8' or as .xlsx."
        )
