"""The names and annotations of a study's genes."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from .identify import Annotations
from .resolver import Match, Resolver
from .spelling import SYMBOL, base_names, numbered


def gene_names(genes: Sequence[str], n_columns: int) -> list[str]:
    if len(genes) != n_columns:
        raise ValueError(
            f"There are {len(genes)} gene names for {n_columns} columns. "
            "Put samples in rows and genes in columns; if genes are in rows, transpose the table."
        )
    return list(map(str, genes.tolist() if isinstance(genes, np.ndarray) else genes))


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
        if annotations is not None and len(annotations) != count:
            raise ValueError(f"There are {len(annotations)} annotations for {count} genes.")
        self._last_list: tuple[tuple[str, ...], list[Match]] = (), []

    @cached_property
    def names(self) -> list[str]:
        return numbered(self._given or [str(column) for column in range(self._count)])

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def repeats(self) -> dict[int, list[int]]:
        """For each column that only a number tells from others, all the columns of that name."""
        groups: dict[str, list[int]] = {}
        if (bases := base_names(self.names)) == self.names:
            return {}
        for gene, (name, base) in enumerate(zip(self.names, bases, strict=True)):
            if name != base:
                groups.setdefault(base, []).append(gene)
        return {gene: group for group in groups.values() for gene in group}

    @cached_property
    def gene_of(self) -> np.ndarray:
        """A number for each column that is equal for the probes of one gene."""
        first = np.arange(self._count)
        first[list(self.repeats)] = [group[0] for group in self.repeats.values()]
        by_symbol: dict[str, int] = {}
        for gene, known in enumerate(self._annotations or ()):
            if symbol := known.get(SYMBOL):
                first[gene] = by_symbol.setdefault(symbol, gene)
        return first

    @cached_property
    def have_symbols(self) -> np.ndarray:
        """By their annotations."""
        if self._annotations is None:
            return np.zeros(self._count, dtype=bool)
        return np.array([SYMBOL in known for known in self._annotations])

    @cached_property
    def alphabetical(self) -> np.ndarray:
        """Each gene's place in alphabetical order."""
        return np.argsort(sorted(range(self._count), key=self.names.__getitem__))

    @cached_property
    def lots(self) -> np.ndarray:
        """A random number for each gene that follows from its name."""
        return np.array([zlib.crc32(name.encode("utf-8", "replace")) for name in self.names])

    def annotations(self, gene: int) -> dict[str, str]:
        if self._annotations is None:
            return {}
        return {str(key): str(text) for key, text in self._annotations[gene].items()}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.names, self._annotations)

    def find(self, wanted: Collection[str]) -> list[Match]:
        """For a gene list. A name with its number, such as "TP53 (2)", means that very column."""
        names = tuple(map(str, wanted))
        if self._last_list[0] != names:
            matches = zip(names, self.resolver.match(names), strict=True)
            found = [
                Match((self.columns[n],), "name") if n in self.columns else m for n, m in matches
            ]
            self._last_list = names, found
        return self._last_list[1]

    def named(self, wanted: Collection[str]) -> np.ndarray:
        """Marks the columns of these genes."""
        marks = np.zeros(self._count, dtype=bool)
        marks[[column for match in self.find(wanted) for column in match.columns]] = True
        return marks

    def shared_with(self, names: Sequence[str], annotations: Annotations | None) -> list[str]:
        """Those that Prediction would find in a table of these genes."""
        ours = self._annotations or [{}] * self._count
        matches = Resolver(names, annotations).match(self.names, ours)
        return [name for name, match in zip(self.names, matches, strict=True) if match.columns]

    def unknown(self, wanted: Collection[str]) -> list[str]:
        return [name for name, m in zip(wanted, self.find(wanted), strict=True) if not m.columns]
