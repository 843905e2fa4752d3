"""What validation holds out: whole studies, or stratified folds that keep patients together."""

from dataclasses import dataclass

import numpy as np

from .classes import MIN_CLASS_SIZE, Classes
from .groups import Groups
from .studies import Studies

FOLDS = 5
MOST_STUDY_FOLDS = 10  # more studies share folds, so that the work grows no faster than the data
_FEWEST_TO_TRAIN = 2


@dataclass(frozen=True, eq=False)
class Folds:
    """Arrays have an entry for each row of the table."""

    codes: np.ndarray  # -1 for a sample that is never held out
    outer: list[np.ndarray]  # for each fold: marks what is not trained on
    inner: list[list[np.ndarray]]  # for each fold: masks that hold out some of the rest besides
    groups: Groups | None  # that are kept together
    studies: tuple[str, ...] = ()  # those that are tested, where whole studies are held out

    @classmethod
    def of(
        cls, classes: Classes, n_rows: int, groups: Groups | None, studies: Studies | None
    ) -> "Folds":
        if studies and (folds := _by_study(classes, groups, studies)):
            return folds
        codes = np.full(n_rows, -1)
        try:
            codes[classes.rows] = _nestable(classes, groups)
        except ValueError:
            # A few donors of every class do not give the classes away.
            if not (groups and groups.recognised and groups.mixed(classes).all()):
                raise
            codes[classes.rows], groups = _nestable(classes, None), None
        numbers = range(codes.max() + 1)
        inner = [[np.isin(codes, (a, b)) for b in numbers if b != a] for a in numbers]
        return cls(codes, [codes == fold for fold in numbers], inner, groups)

    def __len__(self) -> int:
        return len(self.inner)


def dealt(classes: Classes, groups: np.ndarray | None) -> np.ndarray:
    """Quick folds for `classes.rows`, dealt in their order; -1 for a class that lies in one."""
    folds = np.arange(len(classes.rows))
    if groups is not None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        folds = np.argsort(np.argsort(first))[group]
    folds %= FOLDS
    whole = [code for code, span in enumerate(classes.spans) if not np.ptp(folds[span])]
    return np.where(np.isin(classes.codes, whole), -1, folds)


def _by_study(classes: Classes, groups: Groups | None, studies: Studies) -> Folds | None:
    """A sample is tested if the other studies can be joined, and have its class."""
    lots = studies.codes % MOST_STUDY_FOLDS
    codes, own = np.full(len(lots), -1), lots[classes.rows]
    inner: list[list[np.ndarray]] = []
    outer: list[np.ndarray] = []

    def with_patients(out: np.ndarray) -> np.ndarray:
        """A patient may be in two studies."""
        patients = groups.codes[classes.rows] if groups else classes.rows
        return np.isin(patients, patients[out])

    def trained(out: np.ndarray) -> np.ndarray:
        rest = classes.subset(~with_patients(out))
        return (rest.sizes >= MIN_CLASS_SIZE) & ~studies.apart(rest).any()

    for study in np.unique(lots):
        known = trained(own == study)
        if known.sum() < 2 or not (tested := (own == study) & known[classes.codes]).any():
            continue
        out = with_patients(own == study)
        # The setting is chosen between two halves of the rest: of studies, where that can be.
        halves = np.where(out, -1, (own - (own > study)) % 2)
        if not all((trained(halves != half) == known).all() for half in (0, 1)):
            rest = classes.subset(~out).without_empty()
            halves[~out] = _assign(rest, 2, groups.codes[rest.rows] if groups else None)
        if not all(
            _can_train(classes.subset(~with_patients(halves != h)), studies) for h in (0, 1)
        ):
            continue
        codes[classes.rows[tested]] = len(outer)
        outer.append(lots == study)
        inner.append([~np.isin(np.arange(len(codes)), classes.rows[halves == h]) for h in (0, 1)])
    covered = np.unique(classes.codes[codes[classes.rows] >= 0])
    names = tuple(studies.names[code] for code in np.unique(studies.codes[codes >= 0]))
    return Folds(codes, outer, inner, groups, names) if len(covered) > 1 else None


def _can_train(rest: Classes, studies: Studies) -> bool:
    return np.sum(rest.sizes >= _FEWEST_TO_TRAIN) >= 2 and not studies.apart(rest).any()


def _assign(classes: Classes, n_folds: int, groups: np.ndarray | None = None) -> np.ndarray:
    """A fold for each of `classes.rows`; `groups` holds a code for each of them."""
    rng = np.random.default_rng(0)
    if groups is None:
        folds = np.empty(len(classes.rows), dtype=int)
        folds[np.lexsort((rng.random(len(folds)), classes.codes))] = np.arange(len(folds)) % n_folds
        return folds
    from sklearn.model_selection import StratifiedGroupKFold  # slow to import, and seldom needed

    groups = np.unique_inverse(groups).inverse_indices
    groups = rng.permutation(groups.max() + 1)[groups]
    folds = np.zeros(len(groups), dtype=int)
    splitter = StratifiedGroupKFold(
        min(n_folds, len(np.unique(groups)), max(classes.sizes.min(), 2))
    )
    for fold, (_, held_out) in enumerate(splitter.split(groups, classes.codes, groups)):
        folds[held_out] = fold
    return np.unique_inverse(folds).inverse_indices


def _nestable(classes: Classes, groups: Groups | None) -> np.ndarray:
    """Folds that leave every class something to train on while two of them are held out."""
    codes = groups.codes[classes.rows] if groups else None
    if codes is not None and len(np.unique(codes)) < 3:
        raise ValueError("Nested validation needs at least three groups. Choose another grouping.")
    folds = _assign(classes, FOLDS, codes)
    for label, span in zip(classes.labels, classes.spans, strict=True):
        sizes = np.sort(np.bincount(folds[span], minlength=3))
        if sizes[:-2].sum() < (_FEWEST_TO_TRAIN if groups else 1):
            raise ValueError(
                f"Class '{label}' lies in too few groups of samples to be trained on while two "
                "folds are held out. Choose another grouping, or leave the class out."
            )
    return folds
