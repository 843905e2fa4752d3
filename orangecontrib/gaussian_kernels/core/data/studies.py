"""Which study each sample comes from: as named, or as the values plainly show."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from .classes import Classes, class_moments, column_moments, is_known
from .expression import Expression
from .treatment import ABOVE_ANY_LOG, Treatment, spread_rows

MAX_STUDIES = 100
_LINK = 2  # samples of a class by which a study ties it to its other classes
SMALLEST_PART = 6
_PROBED_GENES, _PROBED_ROWS, _FEWEST_GENES = 300, 200, 30
_OTHER_KIND = 5.0  # times the high values of the next sample below; depths differ by smaller steps
# SDs by which the typical gene differs between two platforms. Batches and cell types stay under.
_OTHER_PLATFORM = 2.0
_MOST_GENES = 0.75  # the same, under which only some genes differ, as in a batch
_ITERATIONS = 20
_EMPTY = 1.5  # SDs between two parts in which no sample lies


@dataclass(frozen=True, eq=False)
class Studies:
    names: tuple[str, ...]
    codes: np.ndarray  # for each row of the table
    recognised: bool = False  # by the values, since nothing named them

    @classmethod
    def of(cls, names: Any, n_samples: int) -> "Studies | None":
        """None for a single study."""
        names = np.asarray(names)
        if names.shape != (n_samples,):
            raise ValueError(f"There are {n_samples} samples but {names.size} names of studies.")
        if not (known := is_known(names)).all():
            raise ValueError(f"Sample number {known.argmin() + 1} has no study. Give it one.")
        found, codes = np.unique(names.astype(str), return_inverse=True)
        if len(found) > MAX_STUDIES:
            raise ValueError(f"There are {len(found):,} studies; the limit is {MAX_STUDIES}.")
        return cls(tuple(found.tolist()), codes) if len(found) > 1 else None

    def cells(self, classes: Classes) -> np.ndarray:
        """studies x classes: numbers of samples."""
        n_classes = len(classes.labels)
        cells = self.codes[classes.rows] * n_classes + classes.codes
        return np.bincount(cells, minlength=len(self.names) * n_classes).reshape(-1, n_classes)

    def apart(self, classes: Classes) -> np.ndarray:
        """Marks the classes that no chain of studies ties to the largest lot of them."""
        links = (self.cells(classes) >= _LINK).astype(int)
        lots = connected_components(links.T @ links)[1]
        return (lots != np.bincount(lots, classes.sizes).argmax()) & (classes.sizes > 0)

    def check(self, classes: Classes) -> None:
        if (apart := self.apart(classes)).any():
            labels = [str(classes.labels[code]) for code in np.flatnonzero(apart)]
            study = self.names[self.cells(classes)[:, apart].sum(axis=1).argmax()]
            start = "The table joins parts on different scales, and " if self.recognised else ""
            raise ValueError(
                f"{start}{'the' if start else 'The'} study '{study}' cannot be told from its "
                f"class{'es' if len(labels) > 1 else ''} {', '.join(labels[:5])}: it shares none "
                "with the other studies. Leave it out, or pair classes that are the same."
            )


def find_parts(X: Any, classes: Classes) -> Studies | None:
    """The parts of a table that was joined from raw and logged values, or from platforms."""
    if X.shape[1] < _FEWEST_GENES or len(classes.rows) < 2 * SMALLEST_PART:
        return None
    genes, rows = spread_rows(X.shape[1], _PROBED_GENES), classes.rows
    probed = spread_rows(len(rows), _PROBED_ROWS)
    data = Expression.of(X)
    if not _parts(data.values(rows[probed], genes), classes.codes[probed]).any():
        return None
    codes = np.zeros(X.shape[0], dtype=int)
    codes[rows] = _parts(data.values(rows, genes), classes.codes)
    _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    names = tuple(f"part {number + 1}" for number in range(len(first)))
    return Studies(names, np.argsort(np.argsort(first))[codes], True) if len(names) > 1 else None


def _parts(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if len(values) < 2 * SMALLEST_PART:
        return np.zeros(len(values), dtype=int)
    side = _by_kind(values)
    side = side if side.any() else _by_platform(values, codes)
    parts = np.zeros(len(values), dtype=int)
    if side.any():
        parts[~side] = _parts(values[~side], codes[~side])
        parts[side] = _parts(values[side], codes[side]) + parts.max() + 1
    return parts


def _by_kind(values: np.ndarray) -> np.ndarray:
    """Marks raw samples among logged ones."""
    high = np.quantile(np.nan_to_num(values), 0.97, axis=1)
    logged = high <= ABOVE_ANY_LOG
    some = np.nan_to_num(values[logged])
    plain = (
        min(logged.sum(), (~logged).sum()) >= SMALLEST_PART
        and np.median(high[~logged]) > 4 * _OTHER_KIND * np.median(high[logged])
        and high[~logged].min() > _OTHER_KIND * high[logged].max()
        and (some != np.rint(some)).any()
    )
    return ~logged & plain


def two_sides(centred: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, float]:
    """Marks one side of the cleanest cut along the residuals' main axis, and gives the empty gap
    there, in the sides' SDs."""
    # By power iteration: an axis that stands out enough to be a platform is soon found.
    axis = residuals[np.vecdot(residuals, residuals).argmax()]
    for _ in range(_ITERATIONS):
        axis = residuals @ (axis / max(np.abs(axis).max(), 1e-300)) @ residuals
    along = centred @ (axis / max(np.abs(axis).max(), 1e-300))
    ordered, sizes = np.sort(along), np.arange(1, len(along))
    cut = 1 + np.argmax(np.cumsum(ordered)[:-1] ** 2 / sizes / sizes[::-1])
    spread = np.hypot(ordered[:cut].std(), ordered[cut:].std())
    return along > ordered[cut - 1], float((ordered[cut] - ordered[cut - 1]) / max(spread, 1e-100))


def _by_platform(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Marks one side of a gap that runs through the classes, and that most genes show."""
    codes = np.unique_inverse(codes).inverse_indices
    n_classes, none = int(codes.max()) + 1, np.zeros(len(values), dtype=bool)
    values = np.clip(Treatment.of(values).apply(values), -1e100, 1e100)
    residuals = class_moments(values, codes, n_classes)[1]
    centred = column_moments(values)[1]
    side, empty = two_sides(centred, residuals)
    cells = np.bincount(codes * 2 + side, minlength=2 * n_classes).reshape(-1, 2)
    both = cells.min(axis=1) * (cells.min(axis=1) >= _LINK)
    if min(side.sum(), (~side).sum()) < SMALLEST_PART or 2 * both.sum() < SMALLEST_PART:
        return none
    means, _, spread = class_moments(values, codes * 2 + side, 2 * n_classes)
    gaps = np.abs(both @ (means[::2] - means[1::2])) / both.sum()
    varies = spread > 0
    if varies.sum() < _FEWEST_GENES:
        return none
    # A gap in one class alone, or in few samples, may be a subtype unless it is very wide.
    typical = np.median(gaps[varies] / spread[varies])
    through_classes = (
        np.count_nonzero(both) > 1
        and typical > _MOST_GENES
        and min(side.sum(), (~side).sum()) >= 2 * SMALLEST_PART
        and np.sum(gaps**2) > np.sum(spread**2)
        and empty > _EMPTY
    )
    return side & (through_classes or typical > _OTHER_PLATFORM)
