"""Tell which catalogued gene each name stands for, judging its kind by all the names together."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from .catalogue import TAXONOMY, Entry, column, index
from .spelling import DESCRIPTION, ENTREZ, SEVERAL, SYMBOL, genes_in, unnumbered

type Annotations = Sequence[Mapping[str, str]]

IDENTIFIER = re.compile(
    r"symbol|entrez|ensembl|gene.?(id|name)|^gene$|probe|clone|refseq|gb_acc|hgnc|hugo|^id$", re.I
)
ENTREZ_HEADING = re.compile(r"entrez|ncbi|locuslink|^gene.?(id)?$", re.IGNORECASE)
ALIAS = "alias"
HOW = {
    "symbol": "symbol",
    ALIAS: "earlier symbol or alias",
    "entrez": "Entrez id",
    "ensembl": "Ensembl id",
    "refseq": "RefSeq id",
}

# TP53|7157, TP53 (7157), ENSG00000141510_TP53 and GRCh38_TP53.
_JOINED = re.compile(r"\s*[|():]\s*|(?<=\d{6})_(?=[A-Z])|^(?:GRC[hm]|hg|mm)\d+[_-]+")
_KIND = re.compile(
    r"(?:(?P<ensembl>ENS[A-Z]*\d{6,})|(?P<refseq>N[MR]_\d+))(?:\.\d+(?:_\d+)?)?"
    r"|X?(?P<entrez>\d+)(?:\.0)?",
    re.IGNORECASE,
)
_OF_THE_ORGANISM = 0.3  # of symbols; a fly's or a yeast's match far fewer, by chance
_VALID_IDS = 0.7


class Identity(NamedTuple):
    entries: tuple[Entry, ...] = ()  # several for a probe that reads several genes
    kind: str = ""  # a key of HOW


UNKNOWN = Identity()


def identify(
    names: Sequence[str], annotations: Annotations = (), others: Sequence[Sequence[str]] = ()
) -> list[Identity]:
    """By the names or the annotations, whichever know most; the rest fill the gaps.

    `others` are further lists of names for the same genes.
    """
    sources = [
        _identified([genes_in(n) if "///" in n else (n,) for n in map(unnumbered, names)], "")
    ]
    sources += [_identified(list(map(genes_in, cells)), "") for cells in others]
    for heading in sorted({key for known in annotations for key in known}, key=str):
        cells = [str(known.get(heading, "")) for known in annotations]
        if IDENTIFIER.search(str(heading)) or _holds_symbols(cells):
            sources.append(_identified(list(map(genes_in, cells)), str(heading)))
    if len(sources) == 1:
        return sources[0]
    sources.sort(key=lambda found: found.count(UNKNOWN))
    return [next((i for i in some if i.entries), UNKNOWN) for some in zip(*sources, strict=True)]


def organism_of(identities: Sequence[Identity]) -> str | None:
    """None where too few genes are known to say."""
    counts = Counter(identity.entries[0].organism for identity in identities if identity.entries)
    enough = counts.total() > _OF_THE_ORGANISM * len(identities)
    return counts.most_common(1)[0][0] if enough else None


def described(identity: Identity) -> dict[str, str]:
    """The annotations that the catalogue has for a gene."""
    if len(identity.entries) != 1:
        return (
            {SYMBOL: SEVERAL.join(e.get("symbol") for e in identity.entries)}
            if identity.entries
            else {}
        )
    (entry,) = identity.entries
    texts = entry.get("symbol"), entry.get("entrez"), entry.as_human.get("description")
    return {
        key: text for key, text in zip((SYMBOL, ENTREZ, DESCRIPTION), texts, strict=True) if text
    }


def _holds_symbols(cells: list[str]) -> bool:
    some = [cell.upper() for cell in cells[:: len(cells) // 200 + 1] if cell]
    return 2 * sum(cell in index("human", "symbol") for cell in some) > len(some)


def _identified(cells: Sequence[Sequence[str]], heading: str) -> list[Identity]:
    parts = {name: _parts(name) for names in cells for name in names}
    by_kind = defaultdict(list)
    for kind, text in chain.from_iterable(parts.values()):
        by_kind[kind].append(text)
    known = _by_symbol(by_kind.pop("symbol", []))
    if heading and not ENTREZ_HEADING.search(heading):
        by_kind.pop("entrez", None)
    for kind, texts in by_kind.items():
        known |= _by_id(kind, texts, declared=bool(heading))
    # Of a name's parts, an id is surer than a symbol, and a symbol than an alias.
    surest = {
        name: known.get(some[0][1], UNKNOWN)
        if len(some) == 1
        else min((known.get(text, UNKNOWN) for _, text in some), key=_doubt, default=UNKNOWN)
        for name, some in parts.items()
    }
    return [surest[names[0]] if len(names) == 1 else _joined(names, surest) for names in cells]


def _doubt(identity: Identity) -> int:
    return {"": 3, ALIAS: 2, "symbol": 1}.get(identity.kind, 0)


def _joined(names: Sequence[str], surest: dict[str, Identity]) -> Identity:
    found = [surest[name] for name in names if surest[name].entries]
    entries = tuple(dict.fromkeys(identity.entries[0] for identity in found))
    return Identity(entries, found[0].kind) if found else UNKNOWN


def _parts(name: str) -> tuple[tuple[str, str], ...]:
    """Kinds and texts."""
    if found := _KIND.fullmatch(name):
        return ((found.lastgroup or "", found[found.lastindex or 0].upper()),)
    texts = [] if name.isalnum() else list(filter(None, _JOINED.split(name.strip())))
    if texts in ([], [name]):
        return (("symbol", name),)
    return tuple(part for text in texts for part in _parts(text))


def _by_symbol(texts: list[str]) -> dict[str, Identity]:
    some = texts[:: len(texts) // 500 + 1]

    def evidence(organism: str) -> int:
        """Letter case tells the organisms apart where the symbols are otherwise equal."""
        symbols, rows = column(organism, "symbol"), index(organism, "symbol")
        return sum(1 + (symbols[rows[t.upper()]] == t) for t in some if t.upper() in rows)

    if not texts:
        return {}
    organism = max(TAXONOMY, key=evidence)
    found = {}
    for kind in (ALIAS, "symbol"):
        rows = index(organism, kind)
        for text in texts:
            key = text.upper()
            if (row := rows.get(key, rows.get(key.replace(".", "-")))) is not None:
                found[text] = Identity((Entry(organism, row),), kind)
    if sum(i.kind == "symbol" for i in found.values()) < _OF_THE_ORGANISM * len(set(texts)):
        return {t: i for t, i in found.items() if t in i.entries[0].get(i.kind).split()}
    return found


def _by_id(kind: str, texts: list[str], declared: bool) -> dict[str, Identity]:
    mouse = sum(text.startswith("ENSMUS") for text in texts)
    organisms = list(TAXONOMY) if kind == "entrez" or mouse else ["human"]
    organism = max(organisms, key=lambda one: len(index(one, kind).keys() & texts))
    rows = index(organism, kind)
    if kind == "entrez" and not declared and not _are_entrez_ids(set(texts), rows):
        return {}
    return {text: Identity((Entry(organism, rows[text]),), kind) for text in texts if text in rows}


def _are_entrez_ids(texts: set[str], rows: dict[str, int]) -> bool:
    """Most small numbers are some gene's id, so these must beat their neighbours at that."""
    invalid = len(texts - rows.keys())
    by_chance = sum(str(int(text[:12]) + 1) not in rows for text in texts)
    in_a_row = (
        len(texts) > 2 and sum(str(int(t[:12]) + 1) in texts for t in texts) == len(texts) - 1
    )
    return invalid <= min((1 - _VALID_IDS) * len(texts), by_chance * 2 / 3) and not in_a_row
