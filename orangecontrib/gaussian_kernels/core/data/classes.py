"""Which samples take part, and in which class."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

type Label = str | int | float | bool

MIN_CLASS_SIZE = 3
RELIABLE_CLASS_SIZE = 5
MAX_CLASSES = 200
SAMPLED_ROWS = 500
_FEW_MEMBERS = 10_000  # up to here a dense product is the quicker
MISSING_TEXT = {"", "na", "n/a", "#n/a", "nan", "<na>", "?", "-666", "--", "'--", "---"}
MISSING_TEXT |= {f"[not {what}]" for what in ("available", "applicable", "evaluated", "reported")}
MISSING_TEXT |= {"[unknown]", "[discrepancy]", "not available"}
_GENOTYPE = re.compile(r"(([a-z])/?\2\W?)+")  # in AA and Aa, the case is the class


@dataclass(frozen=True, eq=False)
class Classes:
    labels: tuple[Label, ...]  # sorted
    rows: np.ndarray  # rows of the table that take part, class by class
    codes: np.ndarray  # each of those rows' index into `labels`
    too_small: tuple[Label, ...] = ()
    unlabelled: int = 0
    respelled: tuple[str, ...] = ()  # other spellings that were taken for these labels

    @classmethod
    def of(cls, y: Any, n_samples: int, only: Collection[Label] | None = None) -> "Classes":
        """Read labels. None, NaN, "" and "NA" are no label; classes under three are left out."""
        y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
        y = y.astype(str) if y.dtype.kind == "S" else y
        y = y[:, 0] if y.shape == (n_samples, 1) else y
        if y.shape != (n_samples,):
            raise ValueError(
                f"There are {n_samples} samples but {y.size} labels. "
                "Give one label a sample, with samples in rows and genes in columns."
            )
        known = np.flatnonzero(is_known(y))
        try:
            found = np.array(sorted(set(y[known].tolist())), dtype=y.dtype)  # quicker than unique
            codes = np.searchsorted(found, y[known])
            sizes = np.bincount(codes, minlength=len(found))
        except TypeError:
            raise ValueError("The labels mix text and numbers. Use one or the other.") from None
        labels = np.array(found.tolist()).tolist()
        if usual := usual_spellings(dict(zip(labels, sizes, strict=True))):
            y = np.array([usual.get(label, label) for label in y.tolist()], dtype=object)
            return replace(cls.of(y, n_samples, only), respelled=tuple(usual))
        if any(isinstance(label, float) and not label.is_integer() for label in labels):
            raise ValueError("The labels are measurements, not classes. Group them first.")
        wanted = np.array([only is None or label in only for label in labels], dtype=bool)
        kept = wanted & (sizes >= MIN_CLASS_SIZE)
        if kept.sum() < 2:
            raise ValueError(
                f"At least two classes with {MIN_CLASS_SIZE} or more samples each are needed; "
                f"there {'is one' if kept.any() else 'are none'}."
            )
        if kept.sum() > MAX_CLASSES:
            raise ValueError(f"There are {kept.sum()} classes; the limit is {MAX_CLASSES}.")
        order = np.argsort(codes, kind="stable")
        order = order[kept[codes[order]]]
        return cls(
            tuple(labels[i] for i in np.flatnonzero(kept)),
            known[order],
            (np.cumsum(kept) - 1)[codes[order]],
            tuple(labels[i] for i in np.flatnonzero(wanted & ~kept)),
            n_samples - len(known),
        )

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.labels))

    @cached_property
    def spans(self) -> list[slice]:
        """Where each class lies in `rows`."""
        stops = np.cumsum(self.sizes)
        return [slice(stop - size, stop) for stop, size in zip(stops, self.sizes, strict=True)]

    def subset(self, keep: np.ndarray) -> "Classes":
        """The samples marked in `keep`, a mask over `rows`."""
        return Classes(self.labels, self.rows[keep], self.codes[keep])

    def sampled(self, keys: np.ndarray) -> "Classes":
        """All samples of a small study, and an even share of each class of a large one.

        They come in the order of `keys`, one for each row of the table.
        """
        order = np.lexsort((keys[self.rows], self.codes))
        if len(order) > SAMPLED_ROWS:
            each = max(SAMPLED_ROWS // len(self.labels), RELIABLE_CLASS_SIZE)
            count = np.minimum(self.sizes, each)
            picks = zip(self.spans, self.sizes, count, strict=True)
            order = order[
                np.concatenate(
                    [s.start + (np.arange(n) + 0.5) * size // n for s, size, n in picks]
                ).astype(int)
            ]
        return Classes(self.labels, self.rows[order], self.codes[order])

    def without_empty(self) -> "Classes":
        kept = self.sizes > 0
        labels = tuple(label for label, has in zip(self.labels, kept, strict=True) if has)
        return Classes(labels, self.rows, (np.cumsum(kept) - 1)[self.codes])

    def shuffled(
        self,
        rng: np.random.Generator,
        strata: np.ndarray | None = None,
        units: np.ndarray | None = None,
    ) -> "Classes":
        """Labels dealt out anew within each stratum, one to each unit. Both have a code for each
        row of the table."""
        own = self.rows if units is None else units[self.rows]
        _, first, unit = np.unique(own, return_index=True, return_inverse=True)
        within = np.zeros(len(first), int) if strata is None else strata[self.rows[first]]
        codes = np.empty_like(first)
        dealt = np.lexsort((rng.random(len(first)), within))
        codes[np.argsort(within, kind="stable")] = self.codes[first[dealt]]
        order = np.argsort(codes[unit], kind="stable")
        return Classes(self.labels, self.rows[order], codes[unit][order])


def share_of(total: int, sizes: np.ndarray) -> int:
    """The most that each class can give, so that all together give no more than `total`."""
    counts = np.arange(1, total + 1)
    return int(counts[np.minimum.outer(counts, sizes).sum(axis=1) <= total].max(initial=1))


def drawn(codes: np.ndarray, each: int) -> np.ndarray:
    """Marks a seeded sample of up to `each` of every code."""
    order = np.lexsort((np.random.default_rng(0).random(len(codes)), codes))
    marks = np.zeros(len(codes), dtype=bool)
    marks[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order]) < each
    return marks


def membership(codes: np.ndarray, n_classes: int) -> Any:
    """classes x samples, with 1 for a member."""
    if len(codes) * n_classes < _FEW_MEMBERS:
        return np.eye(n_classes)[codes].T
    pointers = np.arange(len(codes) + 1)
    return sp.csc_array((np.ones(len(codes)), codes, pointers), (n_classes, len(codes)))


def class_moments(values: np.ndarray, codes: np.ndarray, n_classes: int) -> tuple[np.ndarray, ...]:
    """Class means (classes x genes), residuals with gaps as 0, and pooled within-class SDs."""
    members, counts = membership(codes, n_classes), np.bincount(codes, minlength=n_classes)[:, None]
    gaps = ~np.isfinite(values)
    if gappy := gaps.any():
        values, counts = np.where(gaps, 0, values), members @ (1.0 * ~gaps)
    sums = members @ values
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
    residuals = values - (means[codes] if n_classes > 1 else means)
    if gappy:
        residuals[gaps] = 0
    freedom = np.maximum(counts.sum(axis=0) - n_classes, 1)
    return means, residuals, np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / freedom)


def column_moments(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each gene's mean, the values' distances from it with gaps as 0, and each gene's SD."""
    (mean,), apart, spread = class_moments(values, np.zeros(len(values), int), 1)
    return mean, apart, spread


def balance(codes: np.ndarray) -> np.ndarray:
    """Sample weights with mean 1 that give every class the same say."""
    sizes = np.bincount(codes)
    return len(codes) / np.count_nonzero(sizes) / sizes[codes]


def class_key(label: Label) -> str:
    """Equal for spellings of one class."""
    # A sign or a point that stands between letters is a joint; in ER- and 1.5 it is not.
    text = re.sub(r"[\s_]|(?<=[a-z])[-.](?=[a-z]{2})(?<=[a-z]{3}.)", "", str(label).casefold())
    return text.replace("tumour", "tumor").replace("aemi", "emi")


def usual_spellings(sizes: Mapping[Any, int]) -> dict[str, str]:
    """For labels that differ from a more common one only in case or outer spaces, that one."""
    usual: dict[str, str] = {}
    texts = [
        label for label, size in Counter(sizes).most_common() if isinstance(label, str) and size
    ]
    keys = {text: text.strip().casefold() for text in texts}
    found = {
        text: usual.setdefault(key, text)
        for text, key in keys.items()
        if not _GENOTYPE.fullmatch(key)
    }
    return {text: other for text, other in found.items() if text != other}


def respelled(y: Any, studies: np.ndarray) -> np.ndarray:
    """Labels that several studies spell differently, in the first one's spelling."""
    y = np.array(y, dtype=object).ravel()
    spelling: dict[str, Label] = {}
    for study in np.unique(studies) if len(y) == len(studies) else ():
        rows = np.flatnonzero((studies == study) & is_known(y))
        labels = list(dict.fromkeys(y[rows]))
        own = dict(zip(labels, class_keys(labels), strict=True))
        y[rows] = [spelling.setdefault(own[label], label) for label in y[rows]]
    return y


def class_keys(labels: Sequence[Label]) -> list[str]:
    """Spelling does not part classes, unless one study itself tells them apart by it."""
    keys = [class_key(label) for label in labels]
    return [
        key if keys.count(key) == 1 else str(one) for key, one in zip(keys, labels, strict=True)
    ]


def is_known(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "f":
        return ~np.isnan(labels)
    if labels.dtype.kind in "iub":
        return np.ones(len(labels), dtype=bool)
    if labels.dtype.kind == "U":
        missing = {
            text for text in set(labels.ravel().tolist()) if text.strip().casefold() in MISSING_TEXT
        }
        return ~np.isin(labels, list(missing))
    texts = list(map(str, labels.ravel().tolist()))  # pandas' NA refuses to be compared
    missing = {text for text in set(texts) if text.strip().casefold() in MISSING_TEXT}
    pairs = zip(labels.ravel(), texts, strict=True)
    return np.array([x is not None and text not in missing for x, text in pairs], bool).reshape(
        labels.shape
    )
