"""Each sample's amount of RNA, as its reference genes show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .moments import known_mean, row_medians
from .treatment import Kind

_FAILED = 6.0  # doublings under the usual sample: a sixty-fourth of its RNA
_FAINT = 5.0  # cycles before the last; wells later than that hold a few molecules
_FEWEST_PEERS = 3


@dataclass(frozen=True, eq=False)
class Amounts:
    levels: dict[str, float]  # each reference gene's usual one
    factors: np.ndarray  # each sample's multiplier to those; 1 where they failed
    failed: np.ndarray

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        values: np.ndarray,
        kind: Kind,
        typical: np.ndarray,
        usual: Mapping[str, float] | None = None,
    ) -> "Amounts":
        """`values` are the reference genes' after a treatment of this `kind`, and `typical` each
        sample's median over its genes. Without `usual` levels, the table's own serve."""
        can_be_undetected = kind in ("ct", "counts", "amounts")
        values = np.where((values == 0) & can_be_undetected, np.nan, values)
        levels = np.array([usual[name] for name in names]) if usual else row_medians(values.T)
        levels, gaps = np.nan_to_num(levels), np.isnan(values)
        shifts = known_mean(values - levels, axis=1)
        # Ratios cannot show which genes are bright, so some may be too faint for any sample.
        detected = (
            gaps.mean(axis=0) < 0.5 if len(values) >= _FEWEST_PEERS else np.ones(len(names), bool)
        )
        failed = 2 * gaps[:, detected].sum(axis=1) >= detected.sum()
        if kind == "ct":
            failed |= (shifts + levels.mean() < _FAINT) & (typical == 0)
        peers = shifts[~failed]
        failed |= shifts < (np.median(peers) if len(peers) >= _FEWEST_PEERS else 0) - _FAILED
        factors = np.where(failed, 1, 2 ** -shifts.clip(-100, 100))
        return cls(dict(zip(names, levels.tolist(), strict=True)), factors, failed)


def steadiest_unlabelled(values: np.ndarray, count: int) -> np.ndarray:
    """The columns that follow their samples' overall level most closely, and are detected."""
    values = np.where(values > 0, values, np.nan)
    gaps = np.isnan(values).mean(axis=0)
    apart = values - row_medians(values.T)
    apart -= row_medians(apart)[:, None]
    return np.lexsort((known_mean(apart**2), gaps.round(1)))[:count]
