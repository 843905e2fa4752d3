"""A file's bytes, unpacked if it is packed, and the kind of file that they start like."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from unicodedata import normalize

from bs4 import UnicodeDammit

from ..core.threads import Progress, no_progress
from . import limits

TEXT, XLSX, XLS, HDF5, R, XML = "text", "xlsx", "xls", "hdf5", "r", "xml"
_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d": bz2, b"\xfd7zXZ": lzma}
_KINDS = {
    rb"PK\x03\x04": XLSX,
    rb"\xd0\xcf\x11\xe0": XLS,
    rb"\x89HDF": HDF5,
    rb"RD[XAB]\d\n|[XB]\n\0\0\0|A\n[23]\n\d{5}": R,
    rb"(?s:.{0,200}<rdml\b)": XML,
}
_UNPACK = "Unpack it, and open the table or the folder that comes out."
_FROM_READS = "It holds sequences, not expression values. Open the counts made from them."
_NOT_READ = {
    rb"MuData": ("a MuData file", "Save its RNA part with mdata['rna'].write_h5ad."),
    rb"(?s:.{0,300}<MINiML)": ("GEO's MINiML file", "Open the series matrix instead."),
    rb"(?s:.{257})ustar": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": ("a file packed with 7z, RAR or zstd", _UNPACK),
    rb"\[CEL\]|@\0\0\0\x04|;\x01\0\0|IDAT": (
        "a raw array scan (CEL or IDAT)",
        "Open the normalised table made from the scans; GEO's series matrix is one.",
    ),
    rb"BAM\x01|CRAM|@HD\t|[>@]\S.*\r?\n[ACGTN]{20}|##fileformat=VCF": (
        "a file of reads or variants",
        _FROM_READS,
    ),
    rb"%PDF|\x89PNG|\xff\xd8\xff": (
        "a document or a picture",
        "Ask for the table as CSV or .xlsx.",
    ),
    rb"PAR1|ARROW1": ("a Parquet or Arrow file", "Save the table as CSV."),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Save the table as CSV or as Orange's .tab."),
    rb"(?i:\s*<(!doctype|html|\?xml))": (
        "a web page or XML",
        "If it should be a table, the download failed: fetch it again.",
    ),
}
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # tried in turn, unless a byte order mark says
_CHUNK = 4_000_000


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str
    unpacked: bytes | None

    @classmethod
    def of(cls, path: Path, progress: Progress = no_progress) -> "Source":
        with path.open("rb") as file:
            start = file.read(512)
        # Browsers unpack downloads and keep the name, so the name does not tell.
        packing = next(
            (module for magic, module in _PACKINGS.items() if re.match(magic, start)), None
        )
        unpacked = _unpacked(path, packing, progress) if packing else None
        start = start if unpacked is None else unpacked[:512]
        kind = next((kind for magic, kind in _KINDS.items() if re.match(magic, start)), TEXT)
        for magic, (what, remedy) in _NOT_READ.items():
            if kind == TEXT and re.match(magic, start):
                raise ValueError(f"This is {what}, which cannot be read. {remedy}")
        return cls(path, kind, unpacked)

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.unpacked is None else len(self.unpacked)

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.unpacked is None else io.BytesIO(self.unpacked)

    def lines(self) -> list[str]:
        limits.check(self.size, limits.MAX_BYTES, "bytes")
        with self.open() as file:
            data = file.read()
        text = (data and UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) or ""
        del data
        if "\0" in text:
            raise ValueError(
                "This is no text, nor any format that can be read. Save the table as CSV or .xlsx."
            )
        text = normalize("NFC", text)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        limits.check(text.count("\n"), limits.MAX_LINES, "lines")
        lines = text.removesuffix("\n").split("\n")
        limits.check(max(map(len, lines)), limits.MAX_LINE_LENGTH, "characters in a line")
        return lines


def _unpacked(path: Path, packing: Any, progress: Progress) -> bytes:
    size, unpacked = path.stat().st_size, io.BytesIO()
    with path.open("rb") as raw, packing.open(raw) as stream:
        try:
            while unpacked.write(stream.read(_CHUNK)):
                limits.check_unpacked(unpacked.tell(), size)
                progress(raw.tell() / size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(
                "The packed file is damaged or cut short. Download or copy it again."
            ) from error
    return unpacked.getvalue()
