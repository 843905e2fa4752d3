"""Stratified folds, optionally keeping each patient or batch together."""

from typing import Any

import numpy as np

from .classes import Classes, is_known

FOLDS = 5
_FEWEST_TO_TRAIN = 2


def assign_folds(
    classes: Classes, n_folds: int, groups: np.ndarray | None = None, seed: int = 0
) -> np.ndarray:
    """A fold for each of `classes.rows`; `groups` holds a code for each of them."""
    rng = np.random.default_rng(seed)
    if groups is None:
        folds = np.empty(len(classes.rows), dtype=int)
        folds[np.lexsort((rng.random(len(folds)), classes.codes))] = np.arange(len(folds)) % n_folds
        return folds
    from sklearn.model_selection import StratifiedGroupKFold  # slow to import, and seldom needed

    groups = rng.permutation(groups.max() + 1)[groups]
    folds = np.zeros(len(groups), dtype=int)
    splitter = StratifiedGroupKFold(min(n_folds, len(np.unique(groups)), classes.sizes.min()))
    for fold, (_, held_out) in enumerate(splitter.split(groups, classes.codes, groups)):
        folds[held_out] = fold
    return np.unique(folds, return_inverse=True)[1]


def nestable_folds(classes: Classes, groups: Any) -> np.ndarray:
    """Folds that leave every class something to train on while two of them are held out."""
    codes = None
    if groups is not None:
        names = np.asarray(groups)[classes.rows]
        codes = np.unique(names.astype(str), return_inverse=True)[1]
        # A sample without a group is a group of its own.
        codes = np.where(is_known(names), codes, len(codes) + np.arange(len(codes)))
        if len(np.unique(codes)) < 3:
            raise ValueError(
                "Nested validation needs at least three groups. Choose another grouping."
            )
    folds = assign_folds(classes, FOLDS, codes)
    for label, span in zip(classes.labels, classes.spans, strict=True):
        sizes = np.sort(np.bincount(folds[span], minlength=3))
        if sizes[:-2].sum() < (_FEWEST_TO_TRAIN if groups is not None else 1):
            raise ValueError(
                f"Class '{label}' lies in too few groups to be trained on while two folds are "
                "held out. Choose another grouping, or leave the class out."
            )
    return folds
