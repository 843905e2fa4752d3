"""The names and annotations of a study's genes."""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from .resolver import base_names


def gene_names(genes: Sequence[str], n_columns: int) -> list[str]:
    if len(genes) != n_columns:
        raise ValueError(
            f"There are {len(genes)} gene names for {n_columns} columns. "
            "Put samples in rows and genes in columns; if genes are in rows, transpose the table."
        )
    return [str(gene) for gene in genes]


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


class Genes:
    """Look-ups are made when first needed, and shared by all folds of a study."""

    def __init__(
        self,
        count: int,
        names: Sequence[str] | None,
        annotations: Sequence[Mapping[str, str]] | None,
    ) -> None:
        self._count, self._annotations = count, annotations
        self._given = None if names is None else gene_names(names, count)

    @cached_property
    def names(self) -> list[str]:
        return numbered(self._given or [str(column) for column in range(self._count)])

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def repeats(self) -> dict[int, list[int]]:
        """For each gene whose name is repeated, all the columns of that name."""
        groups: dict[str, list[int]] = {}
        for gene, (name, base) in enumerate(zip(self.names, base_names(self.names), strict=True)):
            if name != base:
                groups.setdefault(base, []).append(gene)
        return {gene: group for group in groups.values() for gene in group}

    @cached_property
    def alphabetical(self) -> np.ndarray:
        """Each gene's place in alphabetical order."""
        return np.argsort(sorted(range(self._count), key=self.names.__getitem__))

    @cached_property
    def lots(self) -> np.ndarray:
        """A random number for each gene that follows from its name."""
        return np.array([zlib.crc32(name.encode(errors="replace")) for name in self.names])

    def annotations(self, gene: int) -> dict[str, str]:
        known = {} if self._annotations is None else self._annotations[gene]
        return {str(key): str(text) for key, text in known.items()}

    def named(self, wanted: Collection[str]) -> np.ndarray:
        """Marks the genes that go by one of these names, or carry it as an annotation."""
        marks = np.zeros(self._count, dtype=bool)
        for name in wanted:
            marks[self._aliases.get(name.strip().casefold(), [])] = True
        return marks

    def unknown(self, wanted: Collection[str]) -> list[str]:
        return [name for name in wanted if name.strip().casefold() not in self._aliases]

    @cached_property
    def _aliases(self) -> dict[str, list[int]]:
        aliases: dict[str, list[int]] = {}
        for gene, name in enumerate(self.names):
            given = self._given[gene] if self._given else name
            for text in {name, given, *self.annotations(gene).values()}:
                aliases.setdefault(text.strip().casefold(), []).append(gene)
        return aliases
