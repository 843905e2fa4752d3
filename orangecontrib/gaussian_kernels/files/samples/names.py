"""What can be read from the names of samples."""

import re
from collections import Counter

from ...core.data.classes import MAX_CLASSES
from ..matrix import Annotations

FILE_ENDING = re.compile(
    r"(?:[._]?Aligned)?(?:\.(?:sortedByCoord|out|markdup|dedup)|[._]sorted)*"
    r"\.(?:bam|sam|cram|cel)(?:\.gz)?$",
    re.IGNORECASE,
)
REPLICATE = re.compile(r"(?:[\s_.-]+(?:rep(?:licate)?|r)[\s_.-]*|[\s_.-]*)(?<!\d)\d+$", re.I)


def short_names(names: list[str]) -> list[str]:
    """Samples named by their files, without folder and ending where that keeps them apart."""
    if not all(FILE_ENDING.search(name) for name in names):
        return names
    paths = [re.split(r"[/\\]", FILE_ENDING.sub("", name)) for name in names]
    for level in range(1, min(map(len, paths)) + 1):
        short = [path[-level] for path in paths]
        if all(short) and len(set(short)) == len(names):
            return short
    return names


def loose(name: str) -> str:
    """A name without what R, spreadsheets and pipelines change in it."""
    if accession := re.match(r"GSM\d+", name):
        return accession[0]
    name = short_names([name])[0]
    name = re.sub(r"^X(?=\d)", "", name)
    # Separators stay, as one kind: 1_11 and 11_1 are different samples.
    return re.sub(r"[\W_]", ".", name.casefold())


def groupings(names: list[str]) -> Annotations:
    """The parts of the names that sort the samples into groups, the likeliest first."""
    candidates = {"Names without their number": [REPLICATE.sub("", name[:200]) for name in names]}
    parts = [re.split(r"[\s_.-]+", name) for name in names]
    for index in range(min(6, *map(len, parts))):
        part = [words[index] for words in parts]
        letters = [word.rstrip("0123456789") for word in part]
        if len(set(letters)) > 1 and min(Counter(part).values()) == 1:
            part = letters
        candidates[f"Part {index + 1} of the names"] = part
    found: Annotations = {}
    for title, labels in candidates.items():
        sizes = Counter(labels)
        groups = 2 <= len(sizes) <= min(len(names) / 2, MAX_CLASSES) and "" not in sizes
        if groups and labels not in found.values():
            found[title] = labels
    return found
