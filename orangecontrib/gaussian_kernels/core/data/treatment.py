"""Recognise raw counts, intensities and Ct values, and put them on a log scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
import scipy.sparse as sp

from ..constants import COHORT_ROWS
from .stored import Stored

type Kind = Literal["none", "counts", "intensities", "amounts", "ct", "delta_ct"]
KINDS: tuple[Kind, ...] = get_args(Kind.__value__)

INTENSITY_FLOOR = 10.0
# The total of fewer genes than this says more about those genes than about depth.
MIN_GENES_FOR_DEPTH = 100
# No log scale in use reaches this, while raw values pass it easily.
ABOVE_ANY_LOG = 40.0
CT_RANGE = (15.0, 40.0)  # of a typical gene's threshold cycle in qPCR
_FIRST_CYCLE, LAST_CYCLE = 3.0, 40.0
MOST_IN_ASSAY = 1_000  # genes of a qPCR card or a count panel


def without_depth(kind: Kind) -> Kind:
    """The kind to use where reference genes, not each sample's total, even out the samples."""
    return "amounts" if kind == "counts" else kind


@dataclass(frozen=True)
class Treatment:
    """What is done to values before curves are fitted.

    none         values as given
    counts       log2(1 + count), each sample first scaled to a total of `depth`
    intensities  log2 after a floor of 10
    amounts      log2(1 + value), for TPM, FPKM and counts of a few genes
    ct           cycles before the last, so that an undetected gene has 0
    delta_ct     the sign turned

    With reference genes, each sample is scaled so that these have their usual levels.
    """

    kind: Kind = "none"
    depth: float | None = None
    reference: Mapping[str, float] = field(default_factory=dict)  # names and usual levels

    @property
    def changes_values(self) -> bool:
        return self.kind != "none" or bool(self.reference)

    @classmethod
    def of(cls, X: Any, kind: Kind | Literal["auto"] = "auto") -> "Treatment":
        """The treatment for X (samples x genes); counts go to their median depth."""
        if kind == "auto":
            kind = recognise(X)
        if kind not in KINDS:
            raise ValueError(f"Unknown kind of values {kind!r}. Use 'auto' or one of {KINDS}.")
        if kind == "ct" and _are_differences(_usual_values(_probed(X))):
            return cls("delta_ct")
        if kind != "counts":
            return cls(kind)
        totals = depths(X)
        return cls(kind, float(np.median(totals[totals > 0])) if (totals > 0).any() else 1.0)

    def factors(self, X: Any) -> np.ndarray | None:
        """Each sample's multiplier to the common depth. X must hold all genes."""
        if self.depth is None:
            return None
        totals = depths(X)
        return self.depth / np.where(totals > 0, totals, self.depth)

    def on_values(self, values: np.ndarray, factors: np.ndarray | None = None) -> np.ndarray:
        """Treat an array of values; `factors` broadcasts against it."""
        if self.kind in ("counts", "amounts"):
            return np.log2(1.0 + np.maximum(values if factors is None else values * factors, 0))
        if self.kind == "intensities":
            values = np.log2(np.maximum(values, INTENSITY_FLOOR))
        elif self.kind == "ct":
            # Some instruments write 0 or -1 for a well that never crossed the threshold.
            values = np.where(values <= 0, 0, np.maximum(LAST_CYCLE - values, 0))
        elif self.kind == "delta_ct":
            values = -values
        return values if factors is None else self.rescaled(values, factors)

    def rescaled(self, treated: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Treated values as `factors` times the RNA would have given. Undetected stays so."""
        if self.kind in ("counts", "amounts"):
            return np.log2(1 + (2 ** treated.clip(0, 100) - 1) * factors)
        shifted = treated + np.log2(factors)
        return np.where(treated == 0, 0, np.maximum(shifted, 0)) if self.kind == "ct" else shifted

    @property
    def keeps_zeros(self) -> bool:
        return self.kind in ("counts", "amounts") or not self.changes_values

    def apply(self, X: Any, factors: np.ndarray | None = None) -> Any:
        """The treated matrix; sparse stays sparse. A part of the genes needs all genes' factors."""
        if not self.changes_values:
            return X
        factors = self.factors(X) if factors is None else factors
        if not sp.issparse(X):
            return self.on_values(X, None if factors is None else factors[:, None])
        if not self.keeps_zeros:
            raise ValueError("A sparse table holds no such values. Treat it as counts or amounts.")
        treated = sp.csr_matrix(X, dtype=float, copy=True)
        per_value = None if factors is None else np.repeat(factors, np.diff(treated.indptr))
        treated.data = self.on_values(treated.data, per_value)
        return treated


def depths(X: Any) -> np.ndarray:
    """Each sample's total over its known values."""
    if isinstance(X, Stored):
        if "depths" not in X.cache:
            X.cache["depths"] = np.concatenate(X.map_bands(lambda _, band: depths(band)))
        return X.cache["depths"]
    with np.errstate(invalid="ignore"):
        totals = np.asarray(X.sum(axis=1), dtype=float).ravel()
    for row in np.flatnonzero(~np.isfinite(totals)):
        values = X[[row]].data if sp.issparse(X) else X[row]
        totals[row] = values[np.isfinite(values)].sum()
    return totals


def recognise(X: Any) -> Kind:
    """Tell raw values from logged ones by their size, skew and wholeness."""
    values = _usual_values(X := _probed(X))
    mostly_zero = sp.issparse(X) or np.mean(values == 0) > 0.5 if len(values) else False
    has_zeros = mostly_zero or np.count_nonzero(values == 0) > 0.01 * len(values)
    if mostly_zero:
        values = values[values != 0]
    if len(values) == 0:
        return "none"
    if X.shape[1] <= MOST_IN_ASSAY and not mostly_zero and _ends_at_a_last_cycle(values):
        return "ct"
    low, median, high = np.quantile(values, [0.01, 0.5, 0.99], method="nearest")
    # A long right tail that starts near zero: neither a log scale nor an offset gives one.
    skewed = high - median > 2.5 * (median - low) and high > 3 * abs(median)
    large = high > ABOVE_ANY_LOG
    if values.min() < 0:
        return "intensities" if skewed and large and not mostly_zero else "none"
    whole = np.mean(values == np.rint(values)) > 0.999
    # Whole numbers below 10 are as likely grades or genotypes, unless most values are zero.
    if whole and ((skewed and large) or (mostly_zero and values.max() > 2)):
        if X.shape[1] >= MIN_GENES_FOR_DEPTH:
            return "counts"
        return "amounts" if large else "none"
    if skewed and (large or (mostly_zero and values.max() > ABOVE_ANY_LOG)):
        if (mostly_zero or values.min() == 0) and _follow_their_depth(X):
            return "counts"
        return "amounts" if has_zeros or median < 2 * INTENSITY_FLOOR else "intensities"
    return "none"


def _probed(X: Any) -> Any:
    """A large table is judged by the same rows, wherever it is kept."""
    is_large = X.shape[0] > 5 * COHORT_ROWS or isinstance(X, Stored)
    return X[spread_rows(X.shape[0], COHORT_ROWS)] if is_large else X


def _follow_their_depth(X: Any) -> bool:
    """Salmon's and RSEM's counts are not whole, but their genes rise with the sample's total.
    In TPM the totals are equal, and in FPKM a high total goes with a low typical gene."""
    if X.shape[0] < 3 or X.shape[1] < MIN_GENES_FOR_DEPTH:
        return False
    rows = X[spread_rows(X.shape[0], 100)]
    totals = depths(rows)
    values = rows[:, spread_rows(X.shape[1], 2_000)]
    logs = np.log2(1 + np.nan_to_num(values.toarray() if sp.issparse(X) else values).clip(0))
    typical = logs[:, np.argsort(-logs.mean(axis=0))[: max(logs.shape[1] // 4, 25)]].mean(axis=1)
    if np.count_nonzero(totals > 0) < 3 or np.std(depth := np.log2(totals[totals > 0])) < 0.1:
        return False
    return bool(np.corrcoef(depth, typical[totals > 0] + 1e-12 * depth)[0, 1] > 0.8)


def has_size_of_ct(values: np.ndarray) -> bool:
    """Logged intensities of proteins have it too."""
    known = values[np.isfinite(values)]
    return len(known) > 0 and bool(
        CT_RANGE[0] < np.median(known) <= CT_RANGE[1] and np.quantile(known, 0.9) <= 50
    )


def _are_differences(values: np.ndarray) -> bool:
    """No gene comes up in the first cycles, so these are delta Ct, where 0 is not undetected."""
    values = values[~np.isin(values, (0, -1))]
    return bool(len(values) and values.min() < _FIRST_CYCLE and np.median(values) < CT_RANGE[0])


def _ends_at_a_last_cycle(values: np.ndarray) -> bool:
    """Undetected wells pile up at a round highest value, among values that are not round."""
    last, others = values.max(), values[values < values.max()]
    piled = last in (40, 45, 50) and len(values) - len(others) > 1
    return bool(piled and has_size_of_ct(others) and np.mean(others == np.rint(others)) < 0.5)


def _usual_values(X: Any, most_rows: int = 100, limit: int = 50_000) -> np.ndarray:
    """Known values from all over X; of a sparse matrix, the stored ones.

    Samples of a wholly other size than most are left out, so that one cannot decide for all.
    """
    rng = np.random.default_rng(0)
    if sp.issparse(X):
        values = X.data if len(X.data) <= limit else X.data[rng.integers(len(X.data), size=limit)]
    else:
        rows = spread_rows(X.shape[0], max(most_rows, limit // max(X.shape[1], 1)))
        values = X[np.ix_(rows, spread_rows(X.shape[1], limit // len(rows)))].astype(float)
        sizes = np.abs(np.where(np.isfinite(values), values, 0)).max(axis=1, initial=0)
        if 0 < np.median(sizes) < ABOVE_ANY_LOG and np.mean(values == 0) < 0.5:
            values = values[sizes <= ABOVE_ANY_LOG]
    return values[np.isfinite(values)].astype(float)


def spread_rows(n_rows: int, most: int) -> np.ndarray:
    """All rows, or a seeded sample of them."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))
