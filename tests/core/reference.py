"""The method's definitions, written out slowly and without the product's code."""

import numpy as np
from scipy.stats import hmean, iqr, norm


def groups(x, y):
    return [x[(y == label) & np.isfinite(x)] for label in np.unique(y)]


def width(x, y, rule="scott", scale=1.0):
    parts = groups(x, y)
    sizes = np.array([len(part) for part in parts])
    s = np.sqrt(sum(part.var() * len(part) for part in parts) / (sizes.sum() - len(parts)))
    if rule == "scott":
        h = scale * 1.06 * s * hmean(sizes) ** -0.2
    elif rule == "silverman":
        spread = np.average([iqr(part) for part in parts], weights=sizes) / 1.34
        h = scale * 0.9 * (min(s, spread) if spread else s) * hmean(sizes) ** -0.2
    else:
        h = rule
    return max(h, np.ptp(np.concatenate(parts)) / 100)


def heights(x, y, h, at):
    """classes x points."""
    return np.array([norm.pdf(at[:, None], part, h).mean(axis=1) for part in groups(x, y)])


def scores(x, y, rule="scott", scale=1.0):
    known = x[np.isfinite(x)]
    if any(
        2 * len(part) < np.sum(y == c) for part, c in zip(groups(x, y), np.unique(y), strict=True)
    ):
        return np.full(len(np.unique(y)), np.nan)
    if np.ptp(known) == 0:
        return np.zeros(len(np.unique(y)))
    h = width(x, y, rule, scale)
    grid = np.arange(known.min() - 6 * h, known.max() + 6 * h, h / 25)
    f = heights(x, y, h, grid)
    above = [np.maximum(f[c] - np.delete(f, c, axis=0).max(axis=0), 0) for c in range(len(f))]
    return np.trapezoid(above, grid)


def score_table(X, y, rule="scott", scale=1.0):
    return np.array([scores(x, y, rule, scale) for x in np.asarray(X, float).T])
