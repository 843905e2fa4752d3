"""RDML, the instrument makers' common format, as a long table."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from .. import limits
from ..grid import Grid, joined
from ..source import XML, Source

MOST_BYTES = 500_000_000
_HEADER = "Well\tRun\tSample\tTask\tTarget\tOmit\tCq"


def packed_xml(source: Source) -> str | None:
    """The name of the document, if this is a packed RDML file."""
    names = []
    with source.open() as file, suppress(Exception):  # the reader of workbooks names the damage
        names = zipfile.ZipFile(file).namelist()
    own = [name for name in names if name.lower().endswith(".xml") and "/" not in name]
    is_rdml = own and "[Content_Types].xml" not in own and "content.xml" not in own
    return min(own, key=lambda name: name != "rdml_data.xml") if is_rdml else None


def read_rdml(source: Source) -> Grid:
    with source.open() as file:
        try:
            if source.kind == XML:
                return _wells(ElementTree.iterparse(file, ("start", "end")))
            archive, name = zipfile.ZipFile(file), packed_xml(source) or ""
            limits.check(size := archive.getinfo(name).file_size, MOST_BYTES, "bytes")
            limits.check_unpacked(size, source.path.stat().st_size)
            return _wells(ElementTree.iterparse(archive.open(name), ("start", "end")))
        except (
            ElementTree.ParseError,
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
        ) as error:
            raise ValueError("The RDML file is damaged or cut short. Export it again.") from error


def _wells(events: Iterator[tuple[str, Any]]) -> Grid:
    grid, roles, run = Grid([_HEADER], [1]), {}, ""
    for event, node in events:
        tag = node.tag.rpartition("}")[2]
        if event == "start":
            run = node.get("id", "") if tag == "run" else run
        elif tag == "sample" and len(node):
            roles[node.get("id")] = node.findtext("{*}type", "unkn")
        elif tag == "react":
            sample = _id(node, "sample")
            for data in node.iterfind("{*}data"):
                omit = data.findtext("{*}excl", "false").lower() != "false"
                cells = node.get("id", ""), run, sample, roles.get(sample, "unkn"), _id(data, "tar")
                grid.add(joined([*cells, str(omit), data.findtext("{*}cq", "")]), len(grid) + 1)
            limits.check(len(grid), limits.MAX_LINES, "wells")
            node.clear()  # its curves
    if len(grid) < 3 or all(row.endswith("\t") for row in grid.rows[1:]):
        raise ValueError(
            "The file holds no Cq values. Analyse the run, and export it as RDML again."
        )
    return grid


def _id(node: ElementTree.Element, child: str) -> str:
    return "" if (found := node.find(f"{{*}}{child}")) is None else found.get("id", "")
