"""A matrix that is not in memory: backed AnnData, an HDF5 data set or a Dask array."""

import os
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import batched, pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..threads import MAX_THREADS, Progress, checkpoint, no_progress, stage, thread_map

SMALL = 20_000_000  # samples x genes; this many are simply read
BAND_VALUES = 10_000_000  # that are stored, in the rows read at a time
_DASK_TASKS = 256  # between two reports of progress
FEW_ROWS, _REMEMBERED = 2_000, 4  # samples, and how many sets of so few are kept at hand


def is_stored(X: Any) -> bool:
    if sp.issparse(X) or isinstance(X, np.ndarray):  # as anndata's views are
        return False
    return type(X).__module__.partition(".")[0] in ("dask", "anndata", "h5py", "zarr")


def stacked(parts: list[Any]) -> Any:
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.vstack(parts)


def _in_memory(part: Any, columns: np.ndarray | None = None) -> Any:
    part = sp.csr_array(part) if sp.issparse(part) else np.asarray(part)
    if (
        sp.issparse(part)
        and part.nnz
        and not 0 <= part.indices.min() <= part.indices.max() < part.shape[1]
    ):
        raise ValueError("The matrix is damaged: it has values outside its genes.")
    if sp.issparse(part) and not part.has_canonical_format:
        part = part.copy()
        part.sum_duplicates()
    return part if columns is None else part[:, columns]


def _on_band(work: Callable[[int, Any], Any], columns: Any, top: int, band: Any) -> Any:
    return work(top, _in_memory(band, columns))


@dataclass(frozen=True, eq=False)
class Stored:
    """It is read in bands of rows: by Dask's scheduler if it is Dask's, and else in threads."""

    source: Any
    columns: np.ndarray | None = None  # the source's that are meant
    _fetched: deque[tuple[np.ndarray, Any]] = field(
        default_factory=lambda: deque(maxlen=_REMEMBERED)
    )
    cache: dict[str, Any] = field(default_factory=dict, init=False)  # what took a whole pass

    @classmethod
    def of(cls, X: Any) -> Any:
        """A small one comes as an ordinary matrix."""
        if hasattr(X, "to_delayed"):
            X = X[:].compute_chunk_sizes() if np.isnan(X.shape).any() else X
            X = X.rechunk({1: -1}) if X.ndim == 2 else X
        if hasattr(X, "obs") or len(X.shape) != 2:
            raise ValueError("The values must be a matrix of samples x genes, such as adata.X.")
        if X.shape[0] * X.shape[1] > SMALL:
            return cls(X)
        return X.compute() if hasattr(X, "compute") else X[:]

    @property
    def shape(self) -> tuple[int, int]:
        width = self.source.shape[1] if self.columns is None else len(self.columns)
        return int(self.source.shape[0]), int(width)

    @property
    def _is_dask(self) -> bool:
        return hasattr(self.source, "to_delayed")

    @cached_property
    def is_sparse(self) -> bool:
        return sp.issparse(self.source._meta) if self._is_dask else hasattr(self.source, "format")

    @property
    def values_per_row(self) -> float:
        """That a file stores."""
        n_rows, n_genes = self.source.shape
        return len(self.source.group["data"]) / n_rows if self.is_sparse else n_genes

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        n_rows = self.source.shape[0]
        if self._is_dask:
            edges = np.cumsum([0, *self.source.chunks[0]]).tolist()
        else:
            # Any rows of CSC take a pass through the whole file, so it gets few bands.
            values = BAND_VALUES * (4 if self._is_csc else 1)
            edges = [
                *range(0, n_rows, int(np.clip(values / max(self.values_per_row, 1), 1, 2**16 - 1))),
                n_rows,
            ]
        return list(pairwise(edges))

    @property
    def _is_csc(self) -> bool:
        return getattr(self.source, "format", "") == "csc"

    def _read(self, rows: slice | np.ndarray) -> Any:
        if not self._is_csc:
            return self.source[rows]
        step = max(
            self.source.shape[1] * BAND_VALUES // int(self.values_per_row * self.shape[0] + 1), 1
        )
        lefts = range(0, self.source.shape[1], step)
        return sp.hstack(thread_map(lambda left: self.source[:, left : left + step][rows], lefts))

    def map_bands[Result](
        self, work: Callable[[int, Any], Result], progress: Progress = no_progress, only: Any = None
    ) -> list[Result]:
        """`work` gets each band's first row and its values. `only` has numbers of bands."""
        numbers = range(len(self._spans)) if only is None else only
        spans = {n: self._spans[n] for n in numbers if self._spans[n][0] < self._spans[n][1]}
        on_band = partial(_on_band, work, self.columns)
        if not self._is_dask:
            return thread_map(
                lambda s: on_band(s[0], self._read(slice(*s))), list(spans.values()), progress
            )
        import dask

        # As data and not as a task, so that it is sent to each worker once.
        held, blocks = dask.delayed(on_band, traverse=False), self.source.to_delayed().ravel()
        tasks, results = [held(top, blocks[n]) for n, (top, _) in spans.items()], []
        for some in batched(tasks, _DASK_TASKS, strict=False):
            results += dask.compute(*some)
            progress(len(results) / len(tasks))
            checkpoint()
        return results

    def __getitem__(self, key: Any) -> Any:
        """Rows come in memory. All rows of some columns stay stored."""
        if isinstance(key, tuple):
            columns = np.arange(self.shape[1]) if self.columns is None else self.columns
            return replace(self, columns=columns[key[1]])
        rows = np.arange(*key.indices(self.shape[0])) if isinstance(key, slice) else np.asarray(key)
        held, values = self._remembered(rows) or self._fetch(np.unique(rows))
        return _in_memory(values[np.searchsorted(held, rows)], self.columns)

    def _remembered(self, rows: np.ndarray) -> tuple[np.ndarray, Any] | None:
        """The same few samples are asked for again and again, and a fetch may be a whole pass."""
        return next((one for one in tuple(self._fetched) if np.isin(rows, one[0]).all()), None)

    def _fetch(self, rows: np.ndarray) -> tuple[np.ndarray, Any]:
        if self._is_dask and len(rows):
            bands = np.unique(np.searchsorted([top for top, _ in self._spans], rows, "right") - 1)
            values = stacked(
                Stored(self.source).map_bands(partial(_among, rows), only=bands.tolist())
            )
        elif self._is_dask:
            values = _in_memory(self.source[:0].compute())
        else:
            pieces = np.array_split(rows, 1 if self._is_csc else len(rows) // FEW_ROWS + 1)
            values = stacked(thread_map(lambda some: _in_memory(self._read(some)), pieces))
        if len(rows) <= FEW_ROWS:
            self._fetched.append((rows, values))
        return rows, values

    def in_waves[Result](
        self, work: Callable[[int, Any], Result], progress: Progress
    ) -> Iterator[Result]:
        """As `map_bands`, for results that do not fit in memory together."""
        at_once = min(2 * (os.process_cpu_count() or 1), MAX_THREADS)
        waves = list(batched(range(len(self._spans)), at_once, strict=False))
        for done, numbers in enumerate(waves):
            yield from self.map_bands(
                work, stage(progress, done / len(waves), (done + 1) / len(waves)), numbers
            )

    def sort_by_genes(self, genes: np.ndarray, progress: Progress = no_progress) -> tuple[Any, ...]:
        """A gene's values lie all over the source, so these genes' go into a temporary file."""
        if not (held := self.cache.get("genes")) or not np.isin(genes, held[0]).all():
            scratch, waves = Scratch(), self[:, genes].in_waves(_by_genes, progress)
            bands = [(top, scratch.put(v), scratch.put(r), starts) for top, v, r, starts in waves]
            held = self.cache["genes"] = genes, bands
        return held

    def genes(self, genes: np.ndarray) -> np.ndarray:
        """All samples' values in a few genes."""
        held, bands = self.sort_by_genes(np.unique(genes))
        found = np.zeros((len(genes), self.shape[0]), bands[0][1].dtype)
        for top, values, rows, starts in bands:
            for own, gene in zip(found, np.searchsorted(held, genes).tolist(), strict=True):
                stored = slice(starts[gene], starts[gene + 1])
                own[top:][rows[stored]] = values[stored]
        return found.T


def _by_genes(top: int, band: Any) -> tuple[Any, ...]:
    columns = sp.csc_array(band)
    return (
        top,
        columns.data,
        columns.indices.astype(np.min_scalar_type(band.shape[0])),
        columns.indptr,
    )


def _among(rows: np.ndarray, top: int, band: Any) -> Any:
    return band[rows[(top <= rows) & (rows < top + band.shape[0])] - top]


class Window(NamedTuple):
    """One band in memory, whose rows keep their numbers in the whole matrix."""

    top: int
    band: Any
    shape: tuple[int, int]


class Scratch:
    """Read and written plainly, since a memory map would count as the program's memory."""

    def __init__(self) -> None:
        self.file, self.lock = tempfile.TemporaryFile(buffering=0), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def put(self, values: np.ndarray) -> "_Run":
        with self.lock:
            start = self.file.seek(0, os.SEEK_END)
            values.tofile(self.file)
        return _Run(self, start, values.dtype)


@dataclass(frozen=True)
class _Run:
    scratch: Scratch
    start: int
    dtype: np.dtype

    def __getitem__(self, part: slice) -> np.ndarray:
        values = np.empty(part.stop - part.start, self.dtype)
        with self.scratch.lock:
            self.scratch.file.seek(self.start + int(part.start) * self.dtype.itemsize)
            self.scratch.file.readinto(values.view(np.uint8).data)
        return values
