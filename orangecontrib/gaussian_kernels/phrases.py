"""Small pieces of the messages that every layer above the core writes."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(items: Iterable[object], most: int = 8) -> str:
    names = list(items)
    shown = ", ".join(shorten(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def probability(chance: float) -> str:
    """No call is certain."""
    return "over 99%" if chance >= 0.995 else "under 1%" if chance < 0.005 else f"{chance:.0%}"
