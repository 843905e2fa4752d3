"""What programs and spreadsheets do to gene names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from unicodedata import normalize

# Annotations that the add-on itself gives to genes.
SYMBOL, PROBE, ENTREZ, DESCRIPTION = "Symbol", "Probe", "Entrez ID", "Description"
SEVERAL = " /// "  # between the genes of one probe

_MONTH = "jan|feb|mar|mrz|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = re.compile(
    rf"\d\d?[-./ ] ?({_MONTH})[a-z]*\.?([-./ ]\d+)?|({_MONTH})[-/]\d\d?|\d{{4}}-\d\d-\d\d( .*)?"
    r"|\d\d?[/.]\d\d?[/.]\d{2,4}",
    re.IGNORECASE,
)
DATE_PRONE = re.compile(r"(sept?|march|marc|dec|oct|feb|apr|nov)\d{1,2}", re.IGNORECASE)
MOST_REPEATS = 50  # a longer run of numbers is a naming scheme, not one gene

_NUMBERED = re.compile(r"(.+) \((\d\d?)\)", re.DOTALL)
_VERSIONED = re.compile(r"(ens[a-z]*\d{6,}|[nx][mr]_\d+)\.\d+(_\d+)?|(\d+)\.0")
_NOT_IN_R = re.compile(r"[^\w.]")
_BETWEEN_GENES = re.compile(r"\s*(?:///|;|,)\s*")
_BLANKS = {"", "na", "n/a", "nan", "none", "null", "-", "---", "?"}


def numbered(names: Sequence[str]) -> list[str]:
    """Repeated names told apart as Orange does it: "TP53 (1)", "TP53 (2)"."""
    unique, taken = list(names), set(names)
    if len(taken) < len(names):
        total, seen = Counter(names), Counter[str]()
        for index, name in enumerate(names):
            while total[name] > 1 and unique[index] in taken:
                seen[name] += 1
                unique[index] = f"{name} ({seen[name]})"
    return unique


def unnumbered(name: str) -> str:
    return found[1] if name.endswith(")") and (found := _NUMBERED.fullmatch(name)) else name


def base_names(names: Sequence[str]) -> list[str]:
    """Names without the "(1)", "(2)" that Orange adds to repeats."""
    groups = defaultdict(list)
    for column, name in enumerate(names if ")" in "".join(names) else ()):
        if name.endswith(")") and (base := unnumbered(name)) != name:
            groups[base].append(column)
    bases = list(names)
    for base, columns in groups.items():
        if 1 < len(columns) <= MOST_REPEATS:
            for column in columns:
                bases[column] = base
    return bases


def loose(name: str) -> str:
    name = name if name.isascii() else normalize("NFC", name)
    return "".join(name.split()).casefold()


def unversioned(name: str) -> str:
    """Also without the ".0" of a number that went through a spreadsheet."""
    name = loose(name)
    return found[1] or found[3] if "." in name and (found := _VERSIONED.fullmatch(name)) else name


def dashed(name: str) -> str:
    """Seurat writes 1007_s_at as 1007-s-at."""
    return loose(name).replace("_", "-")


def as_in_r(name: str) -> str:
    """R's make.names: HLA.DMA for HLA-DMA, and X1000_at for 1000_at."""
    name = _NOT_IN_R.sub(".", name.strip().casefold())
    return f"x{name}" if name[:1].isdigit() else name


def genes_in(cell: str) -> list[str]:
    """The names in an annotation, which may list several or say that there is none."""
    cell = cell.strip()
    if cell.casefold() in _BLANKS:
        return []
    return [name for name in dict.fromkeys(_BETWEEN_GENES.split(cell)) if name not in _BLANKS]
