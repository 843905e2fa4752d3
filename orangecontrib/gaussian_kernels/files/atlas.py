"""An .h5ad file that is too large to load. A sample of its cells stands for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from Orange.data import Table

from ..core.data.stored import Stored

ATLAS = "Gaussian Kernels atlas"  # key in Table.attributes
CELLS_PER_CLASS, USUAL_CELLS = 1_000, 20_000  # by default, no more than these are drawn
MOST_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class OnDisk:
    path: Path
    place: str
    stamp: tuple[int, int]
    columns: np.ndarray | None = None

    @classmethod
    def of(cls, path: Path, place: str) -> Self:
        return cls(path, place, (path.stat().st_size, path.stat().st_mtime_ns))

    def __getitem__(self, key: tuple[slice, np.ndarray]) -> "OnDisk":
        """Only the marked genes."""
        return OnDisk(self.path, self.place, self.stamp, np.flatnonzero(key[1]))

    def opened(self) -> Stored:
        """The file stays open for as long as the result is in use."""
        from anndata.io import sparse_dataset  # slow to import, and seldom needed

        if not self.path.is_file() or self.of(self.path, self.place).stamp != self.stamp:
            raise ValueError(
                f"{self.path.name} has changed or moved. Press Reload in Expression Data."
            )
        node = h5py.File(self.path, "r")[self.place]
        return Stored(sparse_dataset(node) if isinstance(node, h5py.Group) else node, self.columns)


@dataclass(frozen=True, eq=False)
class Atlas:
    values: OnDisk
    cells: Table  # all of them, with their annotations and no genes
    genes: tuple[Any, ...]
    each: int  # cells of a class that were drawn

    @classmethod
    def behind(cls, data: Table | None) -> "Atlas | None":
        """Unless a widget on the way has made other variables, which the file does not have."""
        if data is None or not (atlas := data.attributes.get(ATLAS)):
            return None
        return atlas if data.domain.attributes == atlas.genes else None

    def __deepcopy__(self, _memo: Any) -> Self:
        return self  # Orange copies a table's attributes with every selection
