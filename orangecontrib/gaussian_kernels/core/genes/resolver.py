"""Find training genes among the columns of new data. Nothing is matched by position."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

EXACT, LOOSE, VERSION, MAPPED = "name", "case and spaces", "Ensembl version", "mapping table"

_NUMBERED = re.compile(r"(.+) \((\d+)\)", re.DOTALL)
_MOST_REPEATS = 50  # a longer run of numbers is a naming scheme, not one gene
_ENSEMBL = re.compile(r"(ens[a-z]*\d{6,})\.\d+")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    rf"\d\d?[-./ ]({_MONTH})[a-z]*([-./ ]\d+)?|({_MONTH})[-/]\d\d?|\d{{4}}-\d\d-\d\d( .*)?"
    r"|\d\d?[/.]\d\d?[/.]\d{2,4}",
    re.IGNORECASE,
)
_DATE_PRONE = re.compile(r"(sept?|march|marc|dec|oct|feb|apr|nov)\d{1,2}", re.IGNORECASE)
_IDENTIFIER = re.compile(r"symbol|entrez|ensembl|gene|probe|refseq|\bid\b", re.IGNORECASE)
_BLANKS = {"", "na", "nan", "none", "null", "-", "---", "?"}

Annotations = Sequence[Mapping[str, str]]


@dataclass(frozen=True)
class Match:
    columns: tuple[int, ...] = ()  # several where one gene is repeated; their mean is used
    how: str = ""
    ambiguous: tuple[str, ...] = ()  # different genes that fit equally well; none is used
    date_prone: bool = False  # missing, and the data hold names turned into dates
    only_zeros: bool = False  # listed, but filled with zeros because it was not measured


def base_names(names: Sequence[str]) -> list[str]:
    """Names without the "(1)", "(2)" that Orange adds to repeats."""
    groups = defaultdict(list)
    for column, name in enumerate(names):
        if name.endswith(")") and (numbered := _NUMBERED.fullmatch(name)):
            groups[numbered[1]].append(column)
    bases = list(names)
    for base, columns in groups.items():
        if 1 < len(columns) <= _MOST_REPEATS:
            for column in columns:
                bases[column] = base
    return bases


def group_means(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean of the known values in each run of columns."""
    if len(sizes) == values.shape[1]:
        return values
    starts = np.cumsum(sizes) - sizes
    counts = np.add.reduceat(np.isfinite(values), starts, axis=1, dtype=float)
    counts[counts == 0] = np.nan
    return np.add.reduceat(np.nan_to_num(values), starts, axis=1) / counts


def _loose(name: str) -> str:
    return "".join(name.split()).casefold()


def _unversioned(name: str) -> str:
    name = _loose(name)
    return found[1] if name.startswith("ens") and (found := _ENSEMBL.fullmatch(name)) else name


class Resolver:
    """Tries names, then case and spaces, Ensembl versions, a mapping table and annotations."""

    def __init__(
        self,
        genes: Sequence[str],
        annotations: Annotations | None = None,
        mapping: Sequence[Sequence[str]] | None = None,
    ) -> None:
        """`mapping` has a row for each gene, with its different names in the columns."""
        if annotations is not None and len(annotations) != len(genes):
            raise ValueError(
                f"There are {len(annotations)} annotations for {len(genes)} genes. Give one a gene."
            )
        self.names = base_names(genes)
        self.annotations = [] if annotations is None else annotations
        self.mapping = mapping
        self._indexes: dict[Callable[[str], str], dict[str, list[int]]] = {}

    def match(self, names: Sequence[str], annotations: Annotations) -> list[Match]:
        matches = [self._by_name(name) for name in names]
        for route in (self._by_mapping, self._by_annotation):
            if not all(match.columns for match in matches):
                others = route(names, annotations, matches)
                matches = [
                    other if not match.columns and (other.columns or other.ambiguous) else match
                    for match, other in zip(matches, others or matches, strict=True)
                ]
        return [
            Match(date_prone=bool(self.dates))
            if match == Match() and _DATE_PRONE.fullmatch(name)
            else match
            for name, match in zip(names, matches, strict=True)
        ]

    @cached_property
    def dates(self) -> list[str]:
        return [name for name in self.names if _DATE.fullmatch(name.strip())]

    def _index(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        if key not in self._indexes:
            self._indexes[key] = _grouped(map(key, self.names))
        return self._indexes[key]

    def _by_name(self, name: str) -> Match:
        numbered = _NUMBERED.fullmatch(name)
        for key, how in ((str, EXACT), (_loose, LOOSE), (_unversioned, VERSION)):
            for wanted in (name, numbered[1]) if numbered else (name,):
                if columns := self._index(key).get(key(wanted)):
                    return self._one_gene(columns, how)
        return Match()

    def _one_gene(self, columns: Sequence[int], how: str) -> Match:
        names = sorted({self.names[column] for column in columns})
        if len(names) > 1:
            return Match(ambiguous=tuple(names))
        return Match(tuple(sorted(set(columns))), how if columns else "")

    def _by_mapping(self, names: Sequence[str], *_: object) -> list[Match] | None:
        if self.mapping is None or not len(self.mapping):
            return None
        table = [
            [_unversioned(str(cell)) for cell in column]
            for column in zip(*self.mapping, strict=True)
        ]
        here = self._index(_unversioned)
        options = []
        for source, target in permutations(table, 2):
            rows = _grouped(source)
            found = [
                [c for row in rows.get(_key(name), ()) for c in here.get(target[row], ())]
                for name in names
            ]
            options.append([self._one_gene(columns, MAPPED) for columns in found])
        return max(options, key=_found, default=None)

    def _by_annotation(
        self, names: Sequence[str], annotations: Annotations, so_far: list[Match]
    ) -> list[Match] | None:
        """The one pair of identifiers, ours and theirs, that finds most genes."""
        if _found(so_far) > len(names) / 2:
            return None
        ours = {"": list(map(_key, names))} | _identifiers(annotations)
        theirs = {"": list(map(_unversioned, self.names))} | _identifiers(self.annotations)
        options = []
        for their_key, their_texts in theirs.items():
            index = _grouped(their_texts)
            for our_key, texts in ours.items():
                keys = [key for key in (our_key, their_key) if key]
                # Two plain annotations, such as lengths, can agree without naming a gene.
                if len(keys) == 1 or (keys and all(map(_IDENTIFIER.search, keys))):
                    how = f"annotation '{keys[-1]}'"
                    found = [tuple(index.get(text, ())) for text in texts]
                    options.append(
                        [Match(c, how) if 0 < len(c) <= _MOST_REPEATS else Match() for c in found]
                    )
        best = max(options, key=_found, default=None)
        return best if best and _found(best) > max(len(names) / 4, _found(so_far)) else None


def _key(name: str) -> str:
    return _unversioned(numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name)


def _found(matches: Iterable[Match]) -> int:
    return sum(bool(match.columns) for match in matches)


def _grouped(keys: Iterable[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for position, key in enumerate(keys):
        if key not in _BLANKS:
            groups[key].append(position)
    return groups


def _identifiers(annotations: Annotations) -> dict[str, list[str]]:
    """The annotations that mostly differ from gene to gene, as chromosomes or types do not."""
    columns = {
        key: [_unversioned(str(known.get(key, ""))) for known in annotations]
        for key in sorted({key for known in annotations for key in known}, key=str)
    }
    return {
        key: texts
        for key, texts in columns.items()
        if 4 * len(set(texts) - _BLANKS) >= sum(text not in _BLANKS for text in texts)
    }
