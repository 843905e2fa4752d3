"""A samples x genes matrix, read in pieces through its treatment and never copied whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..threads import thread_map
from .classes import Classes
from .treatment import Treatment

# Rows of a CSR matrix turned into columns at a time; this many stay in the cache.
_STORED_PER_BAND = 3_000_000


def as_matrix(X: Any, genes: Any = None) -> Any:
    """X as a numeric 2-D array, or as CSR or CSC without repeated entries."""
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


class Band(NamedTuple):
    """Some rows of a sparse matrix, stored gene by gene."""

    top: int
    values: np.ndarray
    rows: np.ndarray  # counted from `top`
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
        return sp.issparse(self.X)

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
        X, genes = self.X, as_run(genes)
        if self.is_sparse:
            few_rows = X.format == "csr" and np.arange(X.shape[0])[rows].size < X.shape[0] / 2
            part = X[rows] if few_rows else X
            part = part if isinstance(genes, slice) and genes == slice(None) else part[:, genes]
            part = (part if few_rows else part[rows]).toarray()
        elif isinstance(rows, slice) or isinstance(genes, slice):
            part = X[rows, genes]
        elif X.flags.c_contiguous:  # twice as quick as two indices
            part = X.ravel().take(np.arange(len(X))[rows, None] * X.shape[1] + genes)
        else:
            part = X[np.ix_(rows, genes)]
        part = part.astype(float, copy=not self.is_sparse and np.may_share_memory(part, X))
        factors = None if self.factors is None else self.factors[rows, None]
        return self.treatment.on_values(part, factors)

    def values(self, rows: np.ndarray | slice, genes: np.ndarray | slice) -> np.ndarray:
        """Treated values, rows x genes, with NaN for every missing one."""
        part = self.dense(rows, genes)
        part[np.isinf(part)] = np.nan
        return part

    def cut(self, genes: np.ndarray) -> Any:
        """All samples' treated values in these genes. Sparse stays so if zeros do."""
        if not self.keeps_zeros:
            return self.values(slice(None), genes)
        return self.treatment.apply(self.X[:, genes], self.factors)

    def row_keys(self, weights: np.ndarray) -> np.ndarray:
        """A number for each sample that follows from its values, with a weight for each gene."""
        with np.errstate(invalid="ignore", over="ignore"):
            keys = self.X @ weights.astype(np.result_type(self.X.dtype, np.float32))
        for row in np.flatnonzero(~np.isfinite(keys)):
            keys[row] = np.nansum(self.values(np.array([row]), slice(None)) * weights)
        return keys

    def only_rows(self, rows: np.ndarray) -> "Expression":
        factors = None if self.factors is None else self.factors[rows]
        return replace(self, X=as_matrix(self.X[rows]), factors=factors)

    def only_columns(self, genes: np.ndarray) -> "Expression":
        """A copy that is quick to read by rows."""
        if not self.is_sparse:
            return replace(self, X=self.X.take(genes, axis=1))
        if self.X.format == "csc":
            return replace(self, X=self.X[:, genes].tocsr())
        parts = thread_map(lambda top: self._band(top)[:, genes], self._tops)
        return replace(self, X=sp.vstack(parts, format="csr"))

    def keeping(self, genes: np.ndarray) -> "Expression":
        """CSR as CSC with only these (ascending) genes' values, in their old columns."""
        if not (self.is_sparse and self.X.format == "csr"):
            return self
        part = self.only_columns(genes).X.tocsc()
        lengths = np.zeros(self.shape[1] + 1, dtype=part.indptr.dtype)
        lengths[genes + 1] = np.diff(part.indptr)
        return replace(
            self, X=sp.csc_array((part.data, part.indices, lengths.cumsum()), self.shape)
        )

    def by_columns(self) -> "Expression":
        """The same values, laid out for reading many blocks of genes."""
        if self.is_sparse and self.X.format == "csr":
            return replace(self, X=self.X.tocsc())
        return self

    @cached_property
    def bands(self) -> list[Band]:
        """Sparse values by gene. CSR is turned round in bands, on all cores."""
        X = self.X
        if X.format == "csc":
            return [Band(0, X.data, X.indices, X.indptr)]

        def band(top: int) -> Band:
            columns = self._band(top).tocsc()
            return Band(top, columns.data, columns.indices.astype(np.uint16), columns.indptr)

        return thread_map(band, self._tops)

    @property
    def _tops(self) -> range:
        n_rows = self.X.shape[0]
        return range(
            0, n_rows, int(np.clip(n_rows * _STORED_PER_BAND / max(self.X.nnz, 1), 1, 2**16))
        )

    def _band(self, top: int) -> sp.csr_array:
        """Views of some rows of CSR, set directly: the constructor would copy them."""
        pointers = self.X.indptr[top : top + self._tops.step + 1]
        rows = sp.csr_array((len(pointers) - 1, self.X.shape[1]), dtype=self.X.dtype)
        stored = slice(pointers[0], pointers[-1])
        rows.data, rows.indices = self.X.data[stored], self.X.indices[stored]
        rows.indptr = pointers - pointers[0]
        return rows
