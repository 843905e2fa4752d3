"""Take the effects of batch, sex or age out of a block of genes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .classes import Classes, is_known

MAX_LEVELS = 500
_COLLINEAR = 1e-8  # share of a column's variance left after the columns before it


@dataclass(frozen=True, eq=False)
class Covariates:
    """Sample annotations to control for. Text is categorical; numbers are measurements."""

    columns: dict[str, np.ndarray]  # by name: table rows x that covariate's design columns
    strata: np.ndarray  # table rows: one code for each combination of categorical levels
    redundant: tuple[str, ...] = ()  # left out, as the others already say the same

    @classmethod
    def of(cls, annotations: Mapping[str, Any], classes: Classes, n_samples: int) -> "Covariates":
        columns: dict[str, np.ndarray] = {}
        redundant = []
        strata = np.zeros(n_samples, dtype=int)
        indicators = np.eye(len(classes.labels))[classes.codes]
        so_far = np.ones((len(classes.rows), 1))
        for name, values in annotations.items():
            design, levels = _design(name, values, n_samples)
            new = _basis(design[classes.rows], so_far)
            if not new.shape[1]:
                redundant.append(name)
                continue
            so_far = np.hstack([so_far, new])
            if _basis(indicators, so_far).shape[1] < len(classes.labels) - 1:
                together = " together with the other covariates" if columns else ""
                raise ValueError(
                    f"'{name}'{together} cannot be told from the class: controlling for it would "
                    "remove a difference between classes. Leave it out."
                )
            if so_far.shape[1] + len(classes.labels) + 1 > len(classes.rows):
                raise ValueError(f"There are too few samples to control for '{name}'.")
            columns[name] = design
            strata = np.unique_inverse(strata * (levels.max() + 1) + levels).inverse_indices
        return cls(columns, strata, tuple(redundant))

    def adjuster(self, classes: Classes) -> "Adjuster":
        design = np.hstack(list(self.columns.values()))[classes.rows]
        return Adjuster(design - design.mean(axis=0), classes)


class Adjuster:
    """Regresses genes on class and covariates, and subtracts the covariates' shrunken effects."""

    def __init__(self, design: np.ndarray, classes: Classes) -> None:
        self.classes = classes
        self.indicators = np.eye(len(classes.labels))[classes.codes]
        design = _basis(design, np.ones((len(design), 1)))
        class_means = self.indicators.T @ design / classes.sizes[:, None]
        left, singular, right = np.linalg.svd(design - class_means[classes.codes], False)
        usable = singular**2 > _COLLINEAR
        # Effects are estimated within classes, then taken from the samples' whole design.
        self.within = left[:, usable]
        self.whole = design @ right[usable].T / singular[usable]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Adjusted values; rows are `classes.rows`."""
        known = np.isfinite(values)
        complete = bool(known.all())
        filled = values if complete else np.where(known, values, 0)
        counts = self.classes.sizes[:, None] if complete else self.indicators.T @ known
        residual = filled - (self.indicators.T @ filled / np.maximum(counts, 1))[self.classes.codes]
        share_known = np.maximum(counts.sum(axis=0), 1) / len(values)
        if not complete:
            residual *= known
        effects = self.within.T @ residual / share_known
        explained = np.einsum("ij,ij->j", effects, effects) * share_known
        noise = np.maximum(np.einsum("ij,ij->j", residual, residual) - explained, 0)
        freedom = np.maximum(counts.sum(axis=0) - len(counts) - len(effects), 1)
        # Zellner's g by empirical Bayes is F - 1, so the shrinkage g / (1 + g) is 1 - 1 / F.
        inverse_f = noise / freedom * len(effects) / np.maximum(explained, 1e-300)
        return values - self.whole @ (effects * np.maximum(1 - inverse_f, 0))


def _design(name: str, values: Any, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """A covariate's columns and level codes. Unknown values form a level of their own."""
    categorical = getattr(getattr(values, "dtype", None), "name", "") == "category"
    values = np.asarray(values)
    if values.shape != (n_samples,):
        raise ValueError(f"'{name}' has {values.size} values, but there are {n_samples} samples.")
    known = is_known(values)
    if not categorical and np.array(values[known].tolist()).dtype.kind in "fiu":
        numbers = np.where(known, values, 0).astype(float)
        known &= np.isfinite(numbers)
        centred = np.where(known, numbers - (numbers[known].mean() if known.any() else 0), 0)
        # A number with two values is a code for two groups, and shuffles must respect it.
        two_valued = len(np.unique(centred[known])) <= 2
        levels = np.sign(centred).astype(int) + 1 if two_valued else np.zeros(n_samples, int)
        return np.column_stack([centred, ~known]), levels
    found, levels = np.unique(np.where(known, values.astype(str), ""), return_inverse=True)
    if len(found) > MAX_LEVELS:
        raise ValueError(f"'{name}' has {len(found)} different values; the limit is {MAX_LEVELS}.")
    return np.eye(len(found))[levels], levels


def _basis(columns: np.ndarray, given: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what `columns` add to `given`."""
    columns = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    rest = columns - given @ np.linalg.lstsq(given, columns, rcond=None)[0]
    left, singular, _ = np.linalg.svd(rest, full_matrices=False)
    return left[:, singular**2 > _COLLINEAR]
