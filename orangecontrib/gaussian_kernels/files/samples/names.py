"""What can be read from the names of samples."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from ...core.data.classes import MAX_CLASSES
from ..matrix import Annotations

FILE_ENDING = re.compile(
    r"(?:[._-]?(?:Aligned|ReadsPerGene)|[._-](?:sortedByCoord|out|markdup|dedup|sorted|htseq|"
    r"(?:feature|gene_?)?counts?|genes|isoforms|quant|rna_seq|augmented_star_gene_counts))*"
    r"\.(?:bam|sam|cram|cel|txt|tsv|csv|tab|counts?|htseq|results|sf|rcc|rdml|xlsx?|mtx|h5|f(?:ast)?q)(?:\.gz)?$",
    re.IGNORECASE,
)
REPLICATE = re.compile(r"(?:[\s_.-]+(?:rep(?:licate)?|r)[\s_.-]*|[\s_.-]*)(?<!\d)\d+$", re.I)


def short_names(names: list[str]) -> list[str]:
    """Samples named by their files, without folder and ending where that keeps them apart."""
    if not names or not all(FILE_ENDING.search(name) for name in names):
        return names
    paths = [re.split(r"[/\\]", FILE_ENDING.sub("", name)) for name in names]
    for level in range(1, min(map(len, paths)) + 1):
        short = [path[-level] for path in paths]
        if all(short) and len(set(short)) == len(names):
            return short
    return names


def sample_of_file(path: Path) -> str:
    """Salmon and kallisto give every sample's file one name, in a folder of its own."""
    name = normalize("NFC", FILE_ENDING.sub("", path.name))
    return path.absolute().parent.name if name in ("", "quant", "abundance") else name


def sample_names_of(paths: Sequence[Path]) -> list[str]:
    """By the files' names or, where those are equal, by the nearest folders that differ."""
    names = [sample_of_file(path) for path in paths]
    for level in range(min(len(path.parents) for path in paths)):
        if len(set(names)) == len(names):
            return names
        names = [path.parents[level].name for path in paths]
    return ["/".join(path.parts[-2:]) for path in paths]


def loose(name: str) -> str:
    """A name without what R, spreadsheets and pipelines change in it."""
    if accession := re.match(r"GSM\d+", name):
        return accession[0]
    name = normalize("NFC", short_names([name])[0])  # Macs write ä as two characters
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
