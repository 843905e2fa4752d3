"""Means, SDs and correlations that pass over missing values."""

import numpy as np


def known_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of the known values, or 0 with none."""
    sums = values.sum(axis=axis)
    if not np.isnan(sums).any():
        return sums / max(values.shape[axis], 1)
    gaps = np.isnan(values)
    return np.where(gaps, 0, values).sum(axis=axis) / np.maximum((~gaps).sum(axis=axis), 1)


def row_medians(values: np.ndarray) -> np.ndarray:
    """NaN for a row without any value."""
    return np.ma.median(np.ma.masked_invalid(values), axis=1).filled(np.nan)


def row_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = np.clip(values, -1e100, 1e100)
    mean = known_mean(values, axis=1)
    return mean, np.sqrt(known_mean((values - mean[:, None]) ** 2, axis=1))


def row_correlations(values: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """Each row's correlation with `profile`, one for all or one a row, over its known values."""
    gaps = np.isnan(values)
    profile = np.where(gaps, np.nan, profile) if gaps.any() else np.atleast_2d(profile)
    (mean, spread), (their_mean, their_spread) = row_moments(values), row_moments(profile)
    products = known_mean((values - mean[:, None]) * (profile - their_mean[:, None]), axis=1)
    return products / np.maximum(spread * their_spread, 1e-300)


def against_the_rest(log_odds: np.ndarray) -> np.ndarray:
    """samples x classes: the logit of each class's probability, exact however near 0 or 1."""
    rows, best = np.arange(len(log_odds)), log_odds.argmax(axis=1)
    others = np.array(log_odds, dtype=float)
    others[rows, best] = -np.inf
    rest = np.logaddexp.reduce(others, axis=1)
    total = np.logaddexp(rest, log_odds[rows, best])[:, None]
    logits = others - total - np.log1p(-np.exp(others - total))
    logits[rows, best] = log_odds[rows, best] - rest
    return logits.clip(-1e3, 1e3)


def profile_share(values: np.ndarray) -> float:
    """How much of a sample's variance over genes all samples share. Ratios have little."""
    mean, spread = row_moments(values)
    standard = (values - mean[:, None]) / np.maximum(spread, 1e-300)[:, None]
    shared, count = float(np.mean(known_mean(standard) ** 2)), len(values)
    return (count * shared - 1) / (count - 1) if count > 1 else float(np.mean(values < 0) < 0.2)
