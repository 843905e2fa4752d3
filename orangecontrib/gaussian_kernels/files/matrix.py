"""What a reader found in a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

# Text as in the file, one entry a gene or a sample; "" where it is missing.
Annotations = dict[str, list[str]]


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)  # what was understood
    warnings: list[str] = field(default_factory=list)  # what the user should check

    def __add__(self, other: "Remarks") -> "Remarks":
        return Remarks(self.notes + other.notes, self.warnings + other.warnings)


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
    layout_is_fixed: bool = True


def annotate(annotations: Annotations, name: str, cells: Iterable[str]) -> None:
    """Add an annotation without replacing another of the same name."""
    name = free = name or "Unnamed"
    if name in annotations:
        # Counting from 2 each time would be quadratic in a file with thousands of equal names.
        copy = 2 if f"{name} (9)" not in annotations else len(annotations)
        while (free := f"{name} ({copy})") in annotations:
            copy += 1
    missing = ("na", "n/a", "#n/a", "nan", "null", "<na>", "?")
    annotations[free] = ["" if cell.lower() in missing else cell for cell in cells]
