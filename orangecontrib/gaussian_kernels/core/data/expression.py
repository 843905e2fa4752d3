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
_STORED_PER_BAND = 2_500_000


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
        X = self.X
        if self.is_sparse:
            few_rows = X.format == "csr" and np.arange(X.shape[0])[rows].size < X.shape[0] / 2
            part = (X[rows][:, genes] if few_rows else X[:, genes][rows]).toarray()
        elif isinstance(rows, slice) or isinstance(genes, slice):
            part = X[rows, genes]
        else:
            part = X[np.ix_(rows, genes)]
        part = part.astype(
            float, copy=np.may_share_memory(part, X) if not self.is_sparse else False
        )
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
        part = self.X[:, genes].tocsr() if self.is_sparse else self.X.take(genes, axis=1)
        return replace(self, X=part)

    def keeping(self, genes: np.ndarray) -> "Expression":
        """CSR as CSC with only these (ascending) genes' values, in their old columns."""
        if not (self.is_sparse and self.X.format == "csr"):
            return self
        part = self.X[:, genes].tocsc()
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
        height = int(np.clip(X.shape[0] * _STORED_PER_BAND / max(X.nnz, 1), 1, 2**16))

        def band(top: int) -> Band:
            pointers = X.indptr[top : top + height + 1]
            # Views, set directly: the constructor would copy them.
            rows = sp.csr_array((len(pointers) - 1, X.shape[1]), dtype=X.dtype)
            stored = slice(pointers[0], pointers[-1])
            rows.data, rows.indices = X.data[stored], X.indices[stored]
            rows.indptr = pointers - pointers[0]
            columns = rows.tocsc()
            return Band(top, columns.data, columns.indices.astype(np.uint16), columns.indptr)

        return thread_map(band, range(0, X.shape[0], height))
