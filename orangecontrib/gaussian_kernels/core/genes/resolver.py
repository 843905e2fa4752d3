"""Find wanted genes among a table's columns, by any of their names and never by position."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

from . import catalogue
from .ambiguous import MEANINGS
from .identify import ALIAS, ENTREZ_HEADING, HOW, IDENTIFIER, Annotations, Identity, identify
from .spelling import (
    DATE,
    DATE_PRONE,
    MOST_REPEATS,
    PROBE,
    as_in_r,
    base_names,
    dashed,
    genes_in,
    loose,
    unnumbered,
    unversioned,
)

EXACT, LOOSE, VERSION, MAPPED = "name", "case and spaces", "Ensembl version", "mapping table"
CHOSEN = "your choice"
_SPELLINGS = (
    (str, EXACT),
    (loose, LOOSE),
    (unversioned, VERSION),
    (dashed, "dashes"),
    (as_in_r, "R's spelling"),
)


class Positions:
    """Where each key stands. A list for every key would keep the garbage collector busy."""

    def __init__(self, keys: Sequence[object], positions: Sequence[int]) -> None:
        self._last = dict(zip(keys, positions, strict=True))
        self._earlier = defaultdict(list)
        if len(self._last) < len(keys):
            for key, position in zip(keys, positions, strict=True):
                if position != self._last[key]:
                    self._earlier[key].append(position)

    def only(self, key: object) -> tuple[int, ...]:
        """Its position, if it has just one."""
        return (self._last[key],) if key in self._last and key not in self._earlier else ()

    def __getitem__(self, key: object) -> tuple[int, ...]:
        return (*self._earlier.get(key, ()), self._last[key]) if key in self._last else ()


# The columns that have a key alone, and those that have it among others.
type Index = tuple[Positions, Positions]


@dataclass(frozen=True)
class Match:
    columns: tuple[int, ...] = ()  # several where one gene has several probes or is repeated
    how: str = ""
    shared: bool = False  # the columns read other genes too, and no column reads this one alone
    ambiguous: tuple[str, ...] = ()  # different genes that fit equally well; none is used
    date_prone: bool = False  # missing, and the data hold names turned into dates
    only_zeros: bool = False  # listed, but filled with zeros because it was not measured


_MISSING = Match()


class Resolver:
    def __init__(
        self,
        genes: Sequence[str],
        annotations: Annotations | None = None,
        mapping: Sequence[Sequence[str]] | None = None,
        corrections: Mapping[str, str] | None = None,
    ) -> None:
        """`mapping` has a row for each gene, with its different names in the columns.

        `corrections` names the column for a wanted gene, or has "" to leave the gene out.
        """
        if annotations is not None and len(annotations) != len(genes):
            raise ValueError(
                f"There are {len(annotations)} annotations for {len(genes)} genes. Give one a gene."
            )
        self.given, self.names = genes, base_names(genes)
        self.annotations = [] if annotations is None else annotations
        self._mapping = [] if mapping is None else list(zip(*mapping, strict=True))
        self._corrections = corrections or {}
        self._spelled: dict[Callable[[str], str], Positions] = {}
        self._annotated: dict[str, Index] = {}

    def match(self, names: Sequence[str], annotations: Annotations = ()) -> list[Match]:
        """Each route is tried only for the genes that the surer ones left."""
        notes = annotations or [{}] * len(names)
        matches = [self._by_name(name, known) for name, known in zip(names, notes, strict=True)]
        for route in (self._by_mapping, self._by_annotation, self._by_catalogue):
            for others in route(names, notes, matches) if _MISSING in matches else ():
                pairs = zip(matches, others, strict=True)
                matches = [other if match == _MISSING else match for match, other in pairs]
        found = zip(names, matches, strict=True)
        return [self._missing(name) if match == _MISSING else match for name, match in found]

    def _missing(self, name: str) -> Match:
        if DATE_PRONE.fullmatch(name) and self.dates:
            return Match(date_prone=True)
        return Match(ambiguous=MEANINGS.get(name.strip().upper(), ()))

    @cached_property
    def dates(self) -> list[str]:
        return [name for name in self.names if DATE.fullmatch(name.strip())]

    @cached_property
    def identities(self) -> list[Identity]:
        return identify(self.names, self.annotations, self._other_names(self.names))

    def _by_name(self, name: str, known: Mapping[str, str]) -> Match:
        # A correction that was made for other data does not hold.
        if (chosen := self._corrections.get(name)) == "" or (chosen and chosen in self.given):
            return Match(tuple(c for c, given in enumerate(self.given) if given == chosen), CHOSEN)
        if (columns := self._index(str).only(name)) and self.names[columns[0]] == name:
            return Match(columns, EXACT)  # the usual case
        spellings = dict.fromkeys([name, unnumbered(name), str(known.get(PROBE, name))])
        for (key, how), wanted in product(_SPELLINGS, spellings):
            if columns := self._index(key)[key(wanted)]:
                genes = {self.names[column] for column in columns}
                if len(genes) > 1:
                    return Match(ambiguous=tuple(sorted(genes)))
                is_name = unnumbered(name) in genes or wanted == name
                return Match(tuple(sorted(set(columns))), how if is_name else "probe")
        return _MISSING

    def _index(self, key: Callable[[str], str]) -> Positions:
        if key not in self._spelled:
            probed = [column for column, known in enumerate(self.annotations) if PROBE in known]
            names = [*self.names, *(str(self.annotations[column][PROBE]) for column in probed)]
            self._spelled[key] = Positions(
                names if key is str else list(map(key, names)), [*range(len(self.names)), *probed]
            )
        return self._spelled[key]

    def _by_mapping(self, names: Sequence[str], *_: object) -> Iterator[list[Match]]:
        """Through the pair of its columns that finds most genes."""
        options, here = [], self._index(unversioned)
        for source, target in permutations(self._mapping, 2):
            rows = _indexed(map(_keys, source))
            found = (_look_up(rows, unversioned(unnumbered(name)), MAPPED) for name in names)
            found = (_through(match, target, here) for match in found)
            options.append(
                [
                    _MISSING
                    if any(_are_two_genes(name, self.names[c]) for c in match.columns)
                    else match
                    for name, match in zip(names, found, strict=True)
                ]
            )
        if options:
            yield max(options, key=_found)

    def _by_annotation(
        self, names: Sequence[str], notes: Annotations, so_far: list[Match]
    ) -> Iterator[list[Match]]:
        """Through each pair of identifiers, ours and theirs, the one that finds most first."""
        options = []
        for theirs, ours in product(_headings(self.annotations), _headings(notes)):
            if not (ours or theirs):
                continue
            if theirs not in self._annotated:
                self._annotated[theirs] = _indexed(_cells(theirs, self.names, self.annotations))
            # Lengths, clone numbers and Entrez ids all look alike.
            named = all(IDENTIFIER.search(heading) for heading in (ours, theirs) if heading)
            numbers = named and bool(ENTREZ_HEADING.search(ours)) == bool(
                ENTREZ_HEADING.search(theirs)
            )
            found = [
                _look_up(self._annotated[theirs], keys[0], f"annotation '{theirs or ours}'")
                if len(keys) == 1 and (numbers or not keys[0].isdigit())
                else _MISSING
                for keys in _cells(ours, names, notes)
            ]
            # Any other annotation must prove to hold names, and two such can agree by chance.
            proved = _found(found) > max(min(len(names), len(self.names)) / 4, _found(so_far))
            if named or (proved and not (ours and theirs)):
                options.append(found)
        yield from sorted(options, key=_found, reverse=True)

    @cached_property
    def _catalogued(self) -> list[Index]:
        """An alias serves only where no column has the gene by a surer name."""
        return [
            _indexed(
                [entry.as_human for entry in known.entries]
                if (known.kind == ALIAS) == by_alias
                else []
                for known in self.identities
            )
            for by_alias in (False, True)
        ]

    def _by_catalogue(
        self, names: Sequence[str], notes: Annotations, so_far: list[Match]
    ) -> Iterator[list[Match]]:
        wanted = identify(names, notes, self._other_names(names))
        if any(identity.entries for identity in wanted):
            # A table that has both names holds them to be two genes.
            taken = {c for match in so_far if match.how in (EXACT, LOOSE) for c in match.columns}
            for index in self._catalogued:
                yield [self._same_gene(identity, index, taken) for identity in wanted]

    def _same_gene(self, ours: Identity, index: Index, taken: set[int]) -> Match:
        if len(ours.entries) != 1:
            return _MISSING
        match = _look_up(index, ours.entries[0].as_human, "")
        if not match.columns:
            return _MISSING
        theirs = self.identities[match.columns[0]]
        if ALIAS in (ours.kind, theirs.kind) and taken.intersection(match.columns):
            return _MISSING
        return Match(match.columns, _how(ours, theirs), match.shared)

    def _other_names(self, names: Sequence[str]) -> list[list[str]]:
        """What the mapping's columns call these genes, so that the catalogue can carry that on."""
        keys = [unversioned(unnumbered(name)) for name in names] if self._mapping else []
        lookups = ({unversioned(str(c)): n for n, c in enumerate(cells)} for cells in self._mapping)
        rows = max(lookups, key=lambda found: len(found.keys() & keys), default={})
        others = ([str(c[rows[key]]) if key in rows else "" for key in keys] for c in self._mapping)
        return [
            ["" if _are_two_genes(*pair) else pair[1] for pair in zip(names, cells, strict=True)]
            for cells in others
        ]


def _how(ours: Identity, theirs: Identity) -> str:
    if ours.entries[0].organism != theirs.entries[0].organism:
        return "human-mouse ortholog"
    kinds = [kind for kind in (theirs.kind, ours.kind) if kind != "symbol"]
    return HOW[ALIAS if ALIAS in kinds else next(iter(kinds), "symbol")]


def _are_two_genes(*names: str) -> bool:
    """Tables of aliases list names that are by now other genes' symbols."""
    for organism in catalogue.TAXONOMY:
        rows = [catalogue.index(organism, "symbol").get(name.upper()) for name in names]
        found = [None if row is None else catalogue.column(organism, "symbol")[row] for row in rows]
        if found == list(names) and len(set(names)) > 1:
            return True
    return False


def _keys(cell: object) -> list[str]:
    return [unversioned(name) for name in genes_in(str(cell))]


def _headings(annotations: Annotations) -> list[str]:
    """The first, which is empty, stands for the names themselves."""
    return ["", *sorted({key for known in annotations for key in known if isinstance(key, str)})]


def _cells(heading: str, names: Sequence[str], annotations: Annotations) -> Iterator[list[str]]:
    if not heading:
        return ([unversioned(unnumbered(n))] if "///" not in n else _keys(n) for n in names)
    if IDENTIFIER.search(heading):
        return (_keys(known.get(heading, "")) for known in annotations)
    return ([loose(str(known[heading]))] if heading in known else [] for known in annotations)


def _indexed(cells: Iterable[Sequence[object]]) -> Index:
    keys: tuple[list[object], ...] = [], []
    positions: tuple[list[int], ...] = [], []
    for position, some in enumerate(cells):
        for key in some:
            keys[len(some) > 1].append(key)
            positions[len(some) > 1].append(position)
    return Positions(keys[0], positions[0]), Positions(keys[1], positions[1])


def _look_up(index: Index, key: object, how: str) -> Match:
    for shared, known in enumerate(index):
        if 0 < len(found := known[key]) <= MOST_REPEATS:
            return Match(tuple(found), how, bool(shared))
    return _MISSING


def _through(rows: Match, target: Sequence[str], here: Positions) -> Match:
    columns = {c for row in rows.columns for key in _keys(target[row]) for c in here[key]}
    return Match(tuple(sorted(columns)), rows.how, rows.shared) if columns else _MISSING


def _found(matches: Iterable[Match]) -> int:
    return sum(bool(match.columns) for match in matches)
