"""A samples x genes matrix, read in pieces through its treatment and never copied whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..threads import Progress, no_progress, thread_map
from .classes import Classes
from .stored import FEW_ROWS, Scratch, Stored, Window, is_stored
from .treatment import Treatment

_STORED_PER_BAND, _TURNED_AT_ONCE = 3_000_000, 200_000  # values of a CSR matrix


def as_matrix(X: Any, genes: Any = None) -> Any:
    """X as a numeric 2-D array, as CSR or CSC without repeated entries, or as `Stored`."""
    X = Stored.of(X) if is_stored(X) else X
    if isinstance(X, Stored):
        return X
    if hasattr(X, "columns"):
        X = _from_frame(X, genes)
    if np.ma.isMaskedArray(X):
        X = X.astype(float).filled(np.nan)
    if sp.issparse(X):
        X = X if X.format in ("csr", "csc") else X.tocsc()
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    else:
        X = np.asarray(X)
        if X.dtype.kind not in "fiu":
            try:
                X = X.astype(float)
            except (TypeError, ValueError) as error:
                raise ValueError(f"The values must be numbers: {error}.") from None
    if X.ndim != 2:
        raise ValueError("The values must be a table with samples in rows and genes in columns.")
    if 0 in X.shape:
        raise ValueError(f"The data have no {'samples' if X.shape[0] == 0 else 'genes'}.")
    return X


def _from_frame(frame: Any, genes: Any) -> np.ndarray:
    own, given = list(map(str, frame.columns)), [] if genes is None else list(map(str, genes))
    if own != given and sorted(own) == sorted(given):
        raise ValueError(
            "The gene names are not in the order of the columns. Give the columns' own."
        )
    try:
        return frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        return frame.to_numpy()


def as_run(places: np.ndarray | slice) -> np.ndarray | slice:
    """Neighbouring rows or columns are read far quicker as a slice."""
    if isinstance(places, slice) or len(places) < 2 or (np.diff(places) != 1).any():
        return places
    return slice(places[0], places[-1] + 1)


class ClassBand(NamedTuple):
    """The stored values of some samples of one class, gene by gene."""

    code: int
    values: Any
    starts: np.ndarray  # where each gene's values begin


@dataclass(frozen=True, eq=False)
class Expression:
    X: Any
    treatment: Treatment
    factors: np.ndarray | None  # each sample's multiplier to the common depth

    @classmethod
    def of(cls, X: Any, treatment: Treatment | None = None) -> "Expression":
        treatment = treatment or Treatment()
        X = as_matrix(X)
        return cls(X, treatment, treatment.factors(X))

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape

    @property
    def is_sparse(self) -> bool:
        return self.X.is_sparse if self.is_stored else sp.issparse(self.X)

    @property
    def is_stored(self) -> bool:
        return isinstance(self.X, Stored)

    @property
    def _is_csr(self) -> bool:
        return sp.issparse(self.X) and self.X.format == "csr"

    @property
    def keeps_zeros(self) -> bool:
        return self.treatment.keeps_zeros

    @property
    def unaligned(self) -> "Expression":
        """The values as Prediction would be given them."""
        return self

    def evened(self, values: np.ndarray, classes: Classes) -> np.ndarray:
        """See `Joined`."""
        return values

    def dense(self, rows: np.ndarray | slice, genes: np.ndarray | slice) -> np.ndarray:
        """Treated values as a new float64 array, in which infinities are not yet NaN."""
        part = _block(self.X, rows, as_run(genes))
        factors = None if self.factors is None else self.factors[rows, None]
        return self.treatment.on_values(part, factors)

    def values(self, rows: np.ndarray | slice, genes: np.ndarray | slice) -> np.ndarray:
        """Treated values, rows x genes, with NaN for every missing one."""
        part = self.dense(rows, genes)
        if (infinite := np.isinf(part)).any():
            part[infinite] = np.nan
        return part

    def cut(self, genes: np.ndarray) -> Any:
        """All samples' treated values in these genes. Sparse stays so if zeros do."""
        if not self.keeps_zeros:
            return self.values(slice(None), genes)
        return self.treatment.apply(self.X[:, genes], self.factors)

    def row_keys(self, weights: np.ndarray) -> np.ndarray:
        """A number for each sample that follows from its values, with a weight for each gene."""
        if self.is_stored:
            return np.concatenate(
                self.X.map_bands(partial(_band_keys, self.treatment.kind, weights))
            )
        with np.errstate(invalid="ignore", over="ignore"):
            keys = self.X @ weights.astype(np.result_type(self.X.dtype, np.float32))
        for row in np.flatnonzero(~np.isfinite(keys)):
            keys[row] = np.nansum(self.values(np.array([row]), slice(None)) * weights)
        return keys

    def in_chunks[Result](
        self,
        work: Callable[["Expression", np.ndarray], Result],
        step: int,
        rows: np.ndarray | None = None,
        progress: Progress = no_progress,
    ) -> list[Result]:
        """`work` gets about `step` rows, and these values as far as it needs them for those."""
        if self.is_stored and rows is None:
            on_band = partial(_in_window, replace(self, X=None), self.shape, work, step)
            return [part for parts in self.X.map_bands(on_band, progress) for part in parts]
        rows = np.arange(self.shape[0]) if rows is None else rows
        return thread_map(partial(work, self), _chunks(rows, step), progress)

    def only_rows(self, rows: np.ndarray) -> "Expression":
        factors = None if self.factors is None else self.factors[rows]
        return replace(self, X=as_matrix(self.X[rows]), factors=factors)

    def emptied_but(self, rows: np.ndarray) -> "Expression":
        """Sparse values with only these rows filled, which is quicker to pass through."""
        if not self.is_sparse:
            return self
        part, lengths = (
            sp.csr_array(self.X[rows := np.sort(rows)]),
            np.zeros(self.shape[0] + 1, int),
        )
        lengths[rows + 1] = np.diff(part.indptr)
        pointers = lengths.cumsum().astype(part.indptr.dtype)
        return replace(self, X=sp.csr_array((part.data, part.indices, pointers), self.shape))

    def only_columns(self, genes: np.ndarray) -> "Expression":
        """A copy that is quick to read by rows."""
        if self.is_stored:
            return replace(self, X=self.X[:, genes])
        if not self.is_sparse:
            return replace(self, X=self.X.take(genes, axis=1))
        if self.X.format == "csc":
            return replace(self, X=self.X[:, genes].tocsr())
        parts = thread_map(lambda top: self._band(top)[:, genes], self._tops)
        return replace(self, X=sp.vstack(parts, format="csr"))

    def keeping(self, genes: np.ndarray, progress: Progress = no_progress) -> "Expression":
        """Quick to read in these (ascending) genes. CSR becomes CSC, without the others."""
        if self.is_stored:
            self.X.sort_by_genes(genes, progress)
        if not self._is_csr:
            return self
        part = self.only_columns(genes).X.tocsc()
        lengths = np.zeros(self.shape[1] + 1, dtype=part.indptr.dtype)
        lengths[genes + 1] = np.diff(part.indptr)
        pointers = lengths.cumsum(dtype=lengths.dtype)
        return replace(self, X=sp.csc_array((part.data, part.indices, pointers), self.shape))

    def by_columns(self, progress: Progress = no_progress) -> "Expression":
        """The same values, laid out for reading many blocks of genes."""
        return self._turned if self._is_csr else self.keeping(np.arange(self.shape[1]), progress)

    @cached_property
    def _turned(self) -> "Expression":
        return replace(self, X=self.X.tocsc() if self._is_csr else self.X.tocsr())

    def class_bands(self, classes: Classes, progress: Progress) -> list[ClassBand]:
        """Treated sparse values by class and gene, made on all cores."""
        if self.is_stored:
            codes = np.full(self.shape[0], -1)
            codes[classes.rows] = classes.codes
            of_band = partial(_class_bands, self.treatment, self.factors, codes)
            scratch, waves = Scratch(), self.X.in_waves(of_band, progress)
            return [b._replace(values=scratch.put(b.values)) for some in waves for b in some]
        X = self.X if self._is_csr else self._turned.X
        # A class's rows, as many as stay in the cache while they are turned round.
        most = max(_TURNED_AT_ONCE, 50 * X.shape[1]) * X.shape[0] // max(X.nnz, 1) + 1
        pieces = [
            (code, r)
            for code, span in enumerate(classes.spans)
            for r in _chunks(classes.rows[span], most)
        ]
        return thread_map(
            lambda piece: _class_band(self.treatment, self.factors, X, 0, *piece), pieces, progress
        )

    @property
    def _tops(self) -> range:
        n_rows = self.X.shape[0]
        return range(0, n_rows, max(int(n_rows * _STORED_PER_BAND / max(self.X.nnz, 1)), 1))

    def _band(self, top: int) -> sp.csr_array:
        """Views of some rows of CSR, set directly: the constructor would copy them."""
        pointers = self.X.indptr[top : top + self._tops.step + 1]
        rows = sp.csr_array((len(pointers) - 1, self.X.shape[1]), dtype=self.X.dtype)
        stored = slice(pointers[0], pointers[-1])
        rows.data, rows.indices = self.X.data[stored], self.X.indices[stored]
        rows.indptr = pointers - pointers[0]
        return rows


def _class_band(
    treatment: Treatment, factors: Any, X: Any, top: int, code: int, rows: np.ndarray
) -> ClassBand:
    """X starts at the table's row `top`."""
    part = X[rows - top]
    values = part.data.astype(np.result_type(part.dtype, np.float32), copy=False)
    each = (
        None if factors is None else factors[rows].astype(values.dtype).repeat(np.diff(part.indptr))
    )
    part.data = treatment.on_values(values, each)
    part = part.tocsc()
    return ClassBand(code, part.data, part.indptr)


def _class_bands(
    treatment: Treatment, factors: Any, codes: np.ndarray, top: int, band: Any
) -> list[ClassBand]:
    own = codes[top : top + band.shape[0]]
    return [
        _class_band(treatment, factors, band, top, code, top + np.flatnonzero(own == code))
        for code in np.unique(own[own >= 0]).tolist()
    ]


def _block(X: Any, rows: Any, genes: Any) -> np.ndarray:
    """A new array of float64."""
    if isinstance(X, Window):
        return _block(X.band, as_run(rows - X.top), genes)
    count = len(range(X.shape[0])[rows]) if isinstance(rows, slice) else len(rows)
    if isinstance(X, Stored):
        columns = np.arange(X.shape[1])[genes]
        by_rows = count <= FEW_ROWS or count / X.shape[0] < len(columns) / X.shape[1]
        return (
            _block(X[rows], slice(None), genes) if by_rows else X.genes(columns)[rows].astype(float)
        )
    if sp.issparse(X):
        few_rows = X.format == "csr" and count < X.shape[0] / 2
        part = X[rows] if few_rows else X
        part = part if isinstance(genes, slice) and genes == slice(None) else part[:, genes]
        if count < X.shape[0] / 2:
            return (part if few_rows else part[rows]).toarray().astype(float, copy=False)
        return part.toarray()[rows].astype(float, copy=False)
    if isinstance(rows, slice) or isinstance(genes, slice):
        part = X[rows, genes]
    elif X.flags.c_contiguous:  # twice as quick as two indices
        part = X.ravel().take(np.arange(len(X))[rows, None] * X.shape[1] + genes)
    else:
        part = X[np.ix_(rows, genes)]
    return part.astype(float, copy=np.may_share_memory(part, X))


def _chunks(rows: np.ndarray, step: int) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // (step + 1) + 1)


def _in_window(
    data: Expression, shape: Any, work: Any, step: int, top: int, band: Any
) -> list[Any]:
    data = replace(data, X=Window(top, band, shape))
    return [work(data, rows) for rows in _chunks(top + np.arange(band.shape[0]), step)]


def _band_keys(kind: Any, weights: np.ndarray, _top: int, band: Any) -> np.ndarray:
    return Expression(band, Treatment(kind), None).row_keys(weights)
