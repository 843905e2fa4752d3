"""Stratified folds, optionally keeping each patient or batch together."""

import numpy as np

from .classes import Classes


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
