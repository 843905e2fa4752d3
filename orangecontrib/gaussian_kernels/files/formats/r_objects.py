"""R's saved objects as plain values. The rdata package parses them, and runs no R code."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

_LATIN_1 = 1 << 2  # among a string's flags


class RObject:
    """Its parts are converted when they are asked for, so functions and models do no harm."""

    def __init__(self, node: Any = None) -> None:
        while node is not None and node.info.type.name in ("REF", "PROM"):
            node = node.referenced_object or node.value[0]
        self._node, self.type = node, "NIL" if node is None else node.info.type.name

    @classmethod
    def parsed(cls, content: bytes, is_workspace: bool) -> "RObject":
        from rdata.parser import parse_data  # slow to import, and seldom needed

        return cls(parse_data(content, extension=".rda" if is_workspace else ".rds").object)

    @cached_property
    def _attributes(self) -> dict[str, "RObject"]:
        return dict(RObject(self._node and self._node.attributes)._pairs())

    def __getitem__(self, path: str) -> "RObject":
        """Attributes, slots or elements, with a slash between. What is lacking is NULL."""
        name, _, rest = path.partition("/")
        found = self._attributes.get(name) or self.items.get(name) or RObject()
        return found[rest] if rest else found

    @property
    def classes(self) -> list[str]:
        return self._attributes.get("class", RObject()).texts

    @cached_property
    def items(self) -> dict[str, "RObject"]:
        """Of a list, a workspace or an environment. Those without a name are numbered."""
        if self.type == "VEC":
            names = self._attributes.get("names", RObject()).texts or [""] * len(self._node.value)
            pairs = enumerate(zip(names, self._node.value, strict=True), 1)
            return {name or str(number): RObject(node) for number, (name, node) in pairs}
        if self.type == "ENV":
            own = self._node.value
            chains = RObject(own.frame), *RObject(own.hash_table).items.values()
            return dict(pair for chain in chains for pair in chain._pairs())
        return dict(self._pairs())

    @property
    def numbers(self) -> np.ndarray:
        """NA is NaN."""
        if self.type not in ("REAL", "INT", "LGL"):
            return np.zeros(0)
        values = self._node.value
        return values.astype(float).filled(np.nan) if np.ma.isMaskedArray(values) else values

    @property
    def texts(self) -> list[str]:
        """NA is empty."""
        if self.type == "STR":
            return [_text(node) for node in self._node.value]
        numbers = self.numbers.tolist()
        if levels := self._attributes.get("levels", RObject(None)).texts if numbers else ():
            return [levels[int(code) - 1] if code == code else "" for code in numbers]
        if self.type == "LGL":
            return [str(bool(truth)).upper() if truth == truth else "" for truth in numbers]
        return [f"{number:.15g}" if number == number else "" for number in numbers]

    def _pairs(self) -> Iterator[tuple[str, "RObject"]]:
        node = self._node
        while node is not None and node.info.type.name == "LIST":
            tag = RObject(node.tag)
            yield _text(tag._node.value) if tag.type == "SYM" else "", RObject(node.value[0])
            node = node.value[1]


def _text(node: Any) -> str:
    return (node.value or b"").decode("latin-1" if node.info.gp & _LATIN_1 else "utf-8", "replace")
