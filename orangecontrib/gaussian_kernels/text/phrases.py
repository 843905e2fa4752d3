"""Small pieces of the messages that every layer above the core writes."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import SupportsInt

from ..core.genes.spelling import PROBE, SYMBOL

_FILLER = "\0"


def counted(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"


def _in_places(text: str) -> str:
    """Lengths here are in narrow letters; a Chinese or Japanese one takes two places."""
    if text.isascii():
        return text
    return "".join(c + _FILLER * (unicodedata.east_asian_width(c) in "WF") for c in text)


def shorten(text: str, length: int = 60) -> str:
    places = _in_places(text)
    return text if len(places) <= length else places[: length - 1].replace(_FILLER, "") + "…"


def abridged(name: object, length: int = 16) -> str:
    """Cut in the middle, since the names of related classes often differ only at their end."""
    places, start = _in_places(str(name)), length // 2
    if len(places) <= length:
        return str(name)
    return f"{places[:start]}…{places[start + 1 - length :]}".replace(_FILLER, "")


def brief(names: Iterable[object], length: int = 16) -> list[str]:
    """Long names of classes lose the words that they all start with, or else their middles."""
    texts = list(map(str, names))
    columns = zip(*(text.split(" ")[:-1] for text in texts), strict=False)
    start = sum(len(words[0]) + 1 for words in takewhile(lambda w: len(set(w)) == 1, columns))
    if start > 3 and len(set(texts)) > 1 and max(map(len, texts)) > length:
        cut = [shorten(f"…{text[start:]}", length) for text in texts]
        if len(set(cut)) == len(set(texts)):
            return cut
    return [abridged(text, length) for text in texts]


def wrapped(text: str, width: int, most: int | None = None) -> list[str]:
    lines = textwrap.wrap(_in_places(text), width) or [""]
    if most and len(lines) > most:
        lines = [*lines[: most - 1], lines[most - 1][: width - 1] + "…"]
    return [line.replace(_FILLER, "") for line in lines]


def listed(items: Iterable[object], most: int = 8) -> str:
    names = list(items)
    shown = ", ".join(shorten(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def probability(chance: float) -> str:
    """No call is certain."""
    return "over 99%" if chance >= 0.995 else "under 1%" if chance < 0.005 else f"{chance:.0%}"


def factor(log_odds: float) -> str:
    """By how much some evidence multiplies the odds."""
    size = math.exp(min(abs(log_odds), 20))
    return (
        "over 1,000"
        if size > 1000
        else f"{size:.0f}"
        if size >= 10
        else f"{size:.3g}"
        if size < 1.1
        else f"{size:.1f}"
    )


def description(annotations: Mapping[str, object]) -> str:
    # With a probe, the name holds the symbol already.
    symbol = [annotations[SYMBOL]] if SYMBOL in annotations and PROBE not in annotations else []
    for key, text in annotations.items():
        if str(key).casefold() in ("description", "gene title", "title"):
            return ": ".join(map(str, [*symbol, text]))
    return "; ".join([str(text) for key, text in annotations.items() if key != PROBE][:3])
