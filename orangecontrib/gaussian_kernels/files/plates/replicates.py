"""Several values of one sample and gene, as one."""

import numpy as np
import pandas as pd

from ...core.data.treatment import LAST_CYCLE
from ..layout.numbers import NOT_DETECTED

AGREEING, STRAY = 1.0, 2.0  # cycles from the replicates' median; the latter is fourfold


def means(values: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    """For each cell. Of replicates, those that were detected count, if any was."""
    undetected = values == NOT_DETECTED
    known = ~undetected & ~np.isnan(values)
    counts, found = np.bincount(cells[known], minlength=size), np.full(size, np.nan)
    found[cells[undetected]] = NOT_DETECTED
    np.divide(np.bincount(cells[known], values[known], size), counts, out=found, where=counts > 0)
    return found


def strays(cycles: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marks the wells far from their replicates: where most of those agree, and where not."""
    detected = cycles != NOT_DETECTED
    wells = pd.Series(np.where(detected, cycles, LAST_CYCLE))
    apart = (wells - wells.groupby(cells).transform("median")).abs()
    agree = (apart <= AGREEING).groupby(cells).transform("mean") > 0.5
    of_detected = wells.where(detected).groupby(cells)
    span = of_detected.transform("max") - of_detected.transform("min")
    return (agree & (apart > STRAY)).to_numpy() & detected, (~agree & (span > STRAY)).to_numpy()
