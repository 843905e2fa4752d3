"""Samples that each come with their own list of genes, as one table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..core.genes.spelling import numbered
from ..text.phrases import listed
from . import limits
from .matrix import Remarks


def side_by_side(
    parts: Sequence[tuple[Any, np.ndarray]], names: Sequence[str], remarks: Remarks
) -> tuple[list[str], np.ndarray]:
    """Genes and values, from each part's genes and its values (one sample's or several rows)."""
    limits.check(sum(values.size for _, values in parts), limits.MAX_VALUES, "values")
    first = parts[0][0]
    if all(genes is first or np.array_equal(genes, first) for genes, _ in parts):
        return list(first), np.vstack([values for _, values in parts])
    frames = [pd.DataFrame(np.atleast_2d(v), columns=numbered(list(genes))) for genes, v in parts]
    sets = [frozenset(frame.columns) for frame in frames]
    usual = Counter(sets).most_common(1)[0][0]
    if odd := [(name, own) for name, own in zip(names, sets, strict=True) if own != usual]:
        if strangers := [name for name, own in odd if 2 * len(own & usual) < len(usual)]:
            raise ValueError(
                f"These have mostly other genes than the rest: {listed(strangers)}. They may be "
                "cut short, or made with another annotation. Leave them out, or make them again."
            )
        remarks.warnings.append(
            f"These have other genes than the rest: {listed(name for name, _ in odd)}. "
            "What a sample lacks is missing."
        )
    joined = pd.concat(frames)
    return list(joined.columns), joined.to_numpy(dtype=float)
