"""What the user asked of a reader, and what it found."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.data.classes import MISSING_TEXT
from .vocabulary import NUMBER_LIKE

# Text as in the file, one entry a gene or a sample; "" where it is missing.
type Annotations = dict[str, list[str]]

# What a row or a column of a plain table is for.
NAMES, VALUES, ANNOTATION = "names", "values", "annotation"


@dataclass(frozen=True)
class Options:
    """The user's corrections. What is None or left out is recognised."""

    genes_in_rows: bool | None = None
    roles: Mapping[str, str] = field(default_factory=dict)  # by the row's or column's name
    measure: str | None = None
    part: str | None = None  # a worksheet, a layer, or a kind of file in a folder
    put_back: Collection[str] = ()  # of `Matrix.strays`
    sheet: Path | None = None  # the layout, for a plate whose wells have no names
    name: str = ""  # for a file's only sample


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)  # what was understood
    warnings: list[str] = field(default_factory=list)  # what the user should check

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(self.notes + other.notes, self.warnings + other.warnings)


@dataclass(frozen=True)
class Pick:
    """One of the things that a file offers."""

    offered: Sequence[str] = ()
    taken: str = ""

    @classmethod
    def of(cls, offered: Sequence[str], wanted: str | None, what: str) -> "Pick":
        """The first, unless another is wanted."""
        if wanted is not None and wanted not in offered:
            raise ValueError(f"There is no {what} '{wanted}'. Choose one of: {', '.join(offered)}.")
        return cls(offered, offered[0] if wanted is None else wanted)


@dataclass(frozen=True)
class Glimpse:
    """The edges of a plain table as they are in the file, with the role of each row and column."""

    names: list[str]
    rows: list[list[str]]
    column_roles: list[str]
    row_names: list[str]
    row_roles: list[str]


@dataclass
class Matrix:
    format: str
    values: Any  # samples x genes, dense or sparse
    samples: list[str]
    genes: list[str]
    sample_annotations: Annotations = field(default_factory=dict)
    gene_annotations: Annotations = field(default_factory=dict)
    remarks: Remarks = field(default_factory=Remarks)
    genes_in_rows: bool = True
    can_turn: bool = False  # the format leaves the orientation open
    measure: Pick = field(default_factory=Pick)
    part: Pick = field(default_factory=Pick)
    glimpse: Glimpse | None = None
    class_name: str | None = None  # where the file itself says which annotation that is
    kind: str = ""  # of the values, where the file shows it: "ct", "delta_ct" or "none"
    strays: list[str] = field(default_factory=list)  # wells far from their replicates
    used_sheet: bool = False  # as a plate layout

    def turn(self) -> None:
        """Take the samples for the genes."""
        self.values, self.samples, self.genes = self.values.T, self.genes, self.samples
        annotations = self.gene_annotations, self.sample_annotations
        self.sample_annotations, self.gene_annotations = annotations
        self.genes_in_rows = not self.genes_in_rows


def annotate(annotations: Annotations, name: str, cells: Iterable[str]) -> None:
    """Add an annotation without replacing another of the same name."""
    name = free = name or "Unnamed"
    if name in annotations:
        # Counting from 2 each time would be quadratic in a file with thousands of equal names.
        copy = 2 if f"{name} (9)" not in annotations else len(annotations)
        while (free := f"{name} ({copy})") in annotations:
            copy += 1
    cells = list(cells)
    texts = set(cells)
    missing = {text for text in texts if text.casefold() in MISSING_TEXT}
    # Among words, null is a genotype.
    nulls = {text for text in texts if text.casefold() == "null"}
    if nulls and all(map(NUMBER_LIKE.fullmatch, texts - missing - nulls)):
        missing |= nulls
    annotations[free] = ["" if cell in missing else cell for cell in cells]
