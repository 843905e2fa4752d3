"""How each sample's values are distributed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
MAX_SAMPLES = 300


@dataclass
class Spread:
    rows: np.ndarray  # the samples described
    quantiles: np.ndarray  # rows x QUANTILES; NaN for a sample without values
    without_zeros: bool


def spread_of(X: Any) -> Spread:
    """Quantiles of evenly spaced samples. Zeros are left out where they would be all there is."""
    rows = np.unique(np.linspace(0, X.shape[0] - 1, MAX_SAMPLES).round().astype(int))
    sparse = sp.issparse(X)
    without_zeros = sparse or 2 * sum(np.count_nonzero(X[r]) for r in rows) < len(rows) * X.shape[1]
    quantiles = np.full((len(rows), len(QUANTILES)), np.nan)
    for index, row in enumerate(rows):
        values = X[[row]].data if sparse else X[row]
        values = values[np.isfinite(values) & ((values != 0) | (not without_zeros))]
        if len(values):
            quantiles[index] = np.quantile(values, QUANTILES)
    return Spread(rows, quantiles, bool(without_zeros))
