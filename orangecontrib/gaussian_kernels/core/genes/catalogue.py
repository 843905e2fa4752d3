"""The built-in names of human and mouse genes. Each column is read when it is first needed."""

import zipfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .ambiguous import MEANINGS

FILE = Path(__file__).with_name("catalogue.zip")
TAXONOMY = {"human": "9606", "mouse": "10090"}


class Entry(NamedTuple):
    organism: str
    row: int

    def get(self, field: str) -> str:
        """`symbol`, `description`, `ortholog`, or names of one kind with spaces between."""
        return column(self.organism, field)[self.row]

    @property
    def as_human(self) -> "Entry":
        """Its one-to-one human ortholog, or else itself."""
        if self.organism != "human" and (symbol := self.get("ortholog")):
            return Entry("human", index("human", "symbol")[symbol.upper()])
        return self


@cache
def column(organism: str, field: str) -> list[str]:
    with zipfile.ZipFile(FILE) as file:
        return file.read(f"{organism}/{field}.txt").decode().split("\n")


@cache
def index(organism: str, field: str) -> dict[str, int]:
    """The row of each name, in upper case. No name stands for two genes."""
    lines = "\n".join(column(organism, field)).upper().split("\n")
    if field in ("symbol", "entrez"):
        return dict(zip(lines, range(len(lines)), strict=True))
    return {
        name: row for row, line in enumerate(lines) for name in line.split() if name not in MEANINGS
    }
