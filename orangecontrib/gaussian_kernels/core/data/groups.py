"""Samples that are not independent: repeats of one sample, and samples of one patient."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from .classes import Classes, class_moments, is_known
from .expression import Expression
from .treatment import spread_rows

VALUES, NAMES = "their values", "their names"
_PATIENT = re.compile(
    r"(bcr)?(patient|donor|subject|individual|participant|animal|mouse|pair|case)"
    r"(ids?|no|number|name|barcode)?"
)
MOST_COMPARED = 3_000  # samples; larger tables hold cells, and the work grows with the square
_DRAWN_GENES, _COMPARED_GENES, _FEWEST_GENES = 2_000, 500, 20
_MOST_REPEATS = 8
_BAND = 300  # samples compared with all others at a time
_GAP, _LUCK = 0.1, 2.0  # in log distance: the least step to the next sample, and its error's weight
BY_DESIGN = 0.2  # of the samples
_AGREEING = 0.8  # of the patients in several studies, who have one class in them all
_MOST_OF_A_PATIENT = 4  # samples; more with one stem in an annotation share a chip or a plate
_SAME = 0.1  # of the distance between unrelated samples: the same values, but for rounding
_NUMBER = re.compile(r"[-+\d.,:/ ]+")  # or a date
_STEM = re.compile(
    r"(TCGA.\w\w.\w{4})\W.*|(.*\d.*?)(?:[\s_.-]+[a-z]*[\s_.-]?\d{0,2}|(?<=\d)[a-z]{1,2}\d?)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Groups:
    """Arrays have a code for each row of the table."""

    codes: np.ndarray
    repeats: np.ndarray  # equal for repeats of one sample
    by: tuple[str, ...]  # VALUES, NAMES or annotations
    recognised: bool  # and not given by the user

    @classmethod
    def of(
        cls,
        data: Expression,
        classes: Classes,
        patients: Any = None,
        annotations: Mapping[str, Any] | None = None,
        studies: np.ndarray | None = None,
    ) -> "Groups | None":
        """`patients` names each row's, in an array or a mapping with one title. Without it, the
        `annotations` are searched; the first holds names. False says that all are independent."""
        if patients is False:
            return None
        n_samples = data.shape[0]
        studies = np.zeros(n_samples, int) if studies is None else studies
        found = {VALUES: _repeats(data, classes, studies)}
        if patients is None:
            named = _in_annotations(annotations or {}, n_samples)
        else:
            given = patients if isinstance(patients, Mapping) else {"the given groups": patients}
            named = {title: _patient_codes(names, n_samples) for title, names in given.items()}
        for title, codes in named.items():
            if not _same_patients(codes[classes.rows], classes.codes, studies[classes.rows]):
                codes = codes * (studies.max() + 1) + studies
            if patients is not None or _leaves_enough(codes, classes):
                found[title] = codes
                break
        found = {title: codes for title, codes in found.items() if _joins(codes[classes.rows])}
        if not found:
            return None
        repeats = found.get(VALUES, np.arange(n_samples))
        return cls(_united(list(found.values())), repeats, tuple(found), patients is None)

    def mixed(self, classes: Classes) -> np.ndarray:
        """Marks, among `classes.rows`, the samples of patients who have several classes."""
        return _mixed(self.codes[classes.rows], classes.codes)

    def units(self, classes: Classes, strata: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """For `Classes.shuffled`: a patient of one class is dealt whole, and one of several keeps
        them, dealt among its own samples."""
        codes, repeats = self.codes[classes.rows], self.repeats[classes.rows]
        n, mixed = len(self.codes), self.mixed(classes)
        own = np.where(_mixed(repeats, classes.codes), 2 * n + classes.rows, n + repeats)
        units, blocks = np.zeros((2, n), dtype=int)
        units[classes.rows] = np.where(mixed, own, codes)
        blocks[classes.rows] = np.where(
            mixed, -1 - codes, 0 if strata is None else strata[classes.rows]
        )
        return blocks, units


def _mixed(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    some = np.zeros(groups.max() + 1, dtype=int)
    some[groups] = codes
    return np.isin(groups, groups[some[groups] != codes])


def _codes(names: Any, n_samples: int) -> np.ndarray:
    """A sample without a name is a group of its own."""
    names = np.asarray(names)
    if names.shape != (n_samples,):
        raise ValueError(f"There are {n_samples} samples but {names.size} names of groups.")
    codes = np.unique_inverse(names.astype(str)).inverse_indices
    codes = np.where(is_known(names), codes, n_samples + np.arange(n_samples))
    return np.unique_inverse(codes).inverse_indices


def _patient_codes(names: Any, n_samples: int) -> np.ndarray:
    """Names that all differ may still pair their samples, as 03-212A and 03-212B do."""
    codes = _codes(names, n_samples)
    return codes if _joins(codes) else _codes(name_stems(list(map(str, names))), n_samples)


def _same_patients(groups: np.ndarray, codes: np.ndarray, studies: np.ndarray) -> bool:
    """Each study may have its own patient 1. Then a name's class differs between them by chance."""
    found: dict[int, dict[int, set[int]]] = {}
    for row in (
        zip(groups.tolist(), studies.tolist(), codes.tolist(), strict=True) if studies.any() else ()
    ):
        found.setdefault(row[0], {}).setdefault(row[1], set()).add(row[2])
    agree = [bool(set.intersection(*own.values())) for own in found.values() if len(own) > 1]
    return sum(agree) >= _AGREEING * len(agree)


def _united(groupings: list[np.ndarray]) -> np.ndarray:
    rows = np.arange(len(groupings[0]))
    members = sp.hstack([sp.csr_array((np.ones(len(rows)), (rows, g))) for g in groupings])
    graph = sp.block_array([[None, members], [members.T, None]])
    return connected_components(graph)[1][: len(rows)]


def _leaves_enough(codes: np.ndarray, classes: Classes) -> bool:
    """A group that is a whole class is that class, and no patient."""
    groups = codes[classes.rows]
    return _joins(groups) and all(np.ptp(groups[span]) > 0 for span in classes.spans)


def _joins(codes: np.ndarray) -> bool:
    return len(np.unique(codes)) < len(codes)


def is_patient(title: str) -> bool:
    return _PATIENT.fullmatch(re.sub(r"[\W_]", "", title.casefold())) is not None


def _in_annotations(annotations: Mapping[str, Any], n_samples: int) -> dict[str, np.ndarray]:
    """The surest first: columns of patients, the samples' names, and any other names."""
    found = {
        t: _patient_codes(names, n_samples) for t, names in annotations.items() if is_patient(t)
    }
    for place, (title, names) in enumerate(
        annotations.items() if n_samples <= MOST_COMPARED else ()
    ):
        texts = list(map(str, names))
        if not place:
            found[NAMES] = _codes(name_stems(texts), n_samples)
        elif len(set(texts)) == n_samples and not any(map(_NUMBER.fullmatch, texts)):
            codes = _codes(name_stems(texts), n_samples)
            if np.bincount(codes).max() <= _MOST_OF_A_PATIENT:
                found.setdefault(title, codes)
    return found


def name_stems(names: list[str]) -> list[str]:
    """The patient's part of names such as 03-212A and 03-212B, or "" for all if they have none."""
    found = [_STEM.fullmatch(name[:100]) for name in names]
    stems = [(one[1] or one[2]) if one else name for one, name in zip(found, names, strict=True)]
    sizes = Counter(stems)
    shared = [(name, stem) for name, stem in zip(names, stems, strict=True) if sizes[stem] > 1]
    endings = {name[len(stem) :][:4] for name, stem in shared}
    groups = {stem for _, stem in shared}
    # Many small groups with the same few endings; wells, batches and running numbers have many.
    plain = len(groups) >= 3 and len(endings) <= min(_MOST_REPEATS, len(groups) + 1)
    return stems if plain else [""] * len(names)


def _repeats(data: Expression, classes: Classes, studies: np.ndarray) -> np.ndarray:
    """Repeats lie far closer to each other than to any other sample."""
    codes, rows = np.arange(data.shape[0]), classes.rows
    if data.shape[1] < _FEWEST_GENES or len(rows) > MOST_COMPARED:
        return codes
    values = data.values(rows, spread_rows(data.shape[1], _DRAWN_GENES)).clip(-1e100, 1e100)
    _, apart, spread = class_moments(values, studies[rows], studies.max() + 1)
    nearest, steps = _neighbours(apart[:, np.argsort(-spread)[:_COMPARED_GENES]])
    least = _GAP + _LUCK / np.sqrt(min(data.shape[1], _COMPARED_GENES))
    cliques = []
    for size in range(2, min(_MOST_REPEATS, len(rows) // 3) + 1):
        members = np.sort(nearest[:, :size], axis=1)
        alike = (classes.codes[members] == classes.codes[:, None]).sum(axis=1)
        is_class = (alike >= classes.sizes[classes.codes] - 1)[members].any(axis=1)
        mutual = (members[members] == members[:, None]).all(axis=(1, 2)) & ~is_class
        beyond = steps[:, min(size + 2, steps.shape[1] - 1)] - steps[:, size]
        clear = steps[:, size] - steps[:, size - 1] > least + beyond
        widths = steps[members, size - 1].max(axis=1)
        cliques.append((members, mutual, mutual & clear[members].all(axis=1), widths))
    # Any study has a few close pairs. Only where many stand clear are repeats part of its design,
    # and then they show how close the less clear ones may be.
    seen = np.concatenate([[], *(widths[clear] for _, _, clear, widths in cliques)])
    by_design = len(seen) >= max(BY_DESIGN * len(rows), 6)
    reach = np.quantile(seen, 0.9) + 2 * _GAP if by_design else np.log(_SAME)
    for members, mutual, clear, widths in cliques:
        usual = by_design and 4 * clear.sum() >= len(seen)
        repeats = (clear & usual) | ((mutual if usual else clear) & (widths <= reach))
        codes[rows[repeats]] = rows[members[repeats, 0]]
    return codes


def _neighbours(apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample and those nearest to it, with their log distances."""
    apart = apart - apart.mean(axis=1, keepdims=True)
    own, count = np.vecdot(apart, apart), min(_MOST_REPEATS + 3, len(apart))
    found = [
        _nearest(apart, own, rows, count)
        for rows in np.array_split(np.arange(len(own)), len(own) // _BAND + 1)
    ]
    nearest, squares = map(np.vstack, zip(*found, strict=True))
    return nearest, np.log(squares) / 2


def _nearest(
    apart: np.ndarray, own: np.ndarray, rows: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    # As shares of the two samples' own distances from the middle, which differ widely.
    squares = np.maximum(1 - 2 * apart[rows] @ apart.T / (own + own[rows, None] + 1e-300), 1e-6)
    squares[np.arange(len(rows)), rows] = 1e-7
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    nearest = np.take_along_axis(nearest, np.argsort(np.take_along_axis(squares, nearest, 1)), 1)
    return nearest, np.take_along_axis(squares, nearest, 1)
