"""CLS files, which give the samples' classes in the order of the samples."""

import re

from ...text.phrases import listed
from ..matrix import Remarks


def is_cls(lines: list[str]) -> bool:
    first = next((_words(line) for line in lines if line.strip()), [])
    counts = len(first) == 3 and first[2] == "1" and all(word.isdecimal() for word in first)
    return counts or first == ["#numeric"]


def read_cls(lines: list[str], remarks: Remarks) -> list[str]:
    """Each sample's class."""
    rows = [(number, _words(line)) for number, line in enumerate(lines, 1) if _words(line)]
    if not is_cls(lines) or len(rows[0][1]) != 3:
        raise ValueError(
            "A CLS file of classes starts with the numbers of samples and classes and a 1, "
            "such as '38 2 1'. Correct its first line, or use a sample sheet."
        )
    (top, head), *rows = rows
    samples, classes = int(head[0][:12]), int(head[1][:12])
    names: list[str] = []
    if rows and rows[0][1][0].startswith("#"):
        (line, names), *rows = rows
        names = " ".join(names).lstrip("#").split()
        if len(names) != classes or len(set(names)) != classes:
            raise ValueError(
                f"Line {top} announces {classes} classes, but line {line} names "
                f"{len(set(names))}. Name each once, without spaces inside a name."
            )
    labels = [label for _, words in rows for label in words]
    if len(labels) != samples or not labels:
        raise ValueError(
            f"Line {top} announces {samples} samples, but {len(labels)} labels follow. "
            "Give one label for each sample."
        )
    used = list(dict.fromkeys(labels))
    if len(used) > classes:
        raise ValueError(
            f"Line {rows[0][0]} uses {len(used)} labels ({listed(used)}) for {classes} classes. "
            "Correct the labels."
        )
    if not names or set(used) <= set(names):
        return labels
    meaning = _meaning(used, names, rows[0][0], remarks)
    return [meaning[label] for label in labels]


def _meaning(used: list[str], names: list[str], line: int, remarks: Remarks) -> dict[str, str]:
    by_appearance = dict(zip(used, names, strict=False))
    for base in (0, 1):
        by_number = {str(number): name for number, name in enumerate(names, base)}
        if set(used) <= set(by_number):
            meaning = {label: by_number[label] for label in used}
            break
    else:
        if len(used) != len(names) or set(used) & set(names):
            raise ValueError(
                f"The labels on line {line} ({listed(used)}) do not fit the classes "
                f"({listed(names)}). Write the class names in place of the labels."
            )
        meaning = by_appearance
    # Programs differ: some count the names from 0, others give them out as labels appear.
    if meaning != by_appearance or not used[0].isdecimal():
        pairs = listed(f"{label} as {name}" for label, name in sorted(meaning.items()))
        remarks.warnings.append(
            f"The CLS labels can be read in two ways; taken were {pairs}. "
            "If that is wrong, write the class names in place of the labels."
        )
    return meaning


def _words(line: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', line)
