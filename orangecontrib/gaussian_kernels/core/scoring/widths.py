"""One kernel width a gene, shared by all classes."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from .blocks import Block

RULES = ("scott", "silverman")
NARROWEST = 1 / 100  # of the gene's range


@dataclass(frozen=True)
class Width:
    rule: str | float = "scott"  # a rule's name, or a width in the data's units
    scale: float = 1.0  # multiplies an estimated width

    def __post_init__(self) -> None:
        if self.rule not in RULES and not _is_positive(self.rule):
            raise ValueError(
                f"The width must be 'scott', 'silverman' or a positive number, not {self.rule!r}."
            )
        if not _is_positive(self.scale):
            raise ValueError(f"The width's scale must be a positive number, not {self.scale!r}.")

    def times(self, factor: float) -> "Width":
        if isinstance(self.rule, str):
            return Width(self.rule, self.scale * factor)
        return Width(self.rule * factor)

    def relative(self, block: Block) -> np.ndarray:
        """Each gene's width over its range (over 1 for a constant gene)."""
        if not isinstance(self.rule, str):
            return np.maximum(self.rule / np.where(block.span > 0, block.span, 1), NARROWEST)
        counts = np.maximum(block.counts, 1)
        present = np.maximum((block.counts > 0).sum(axis=0), 1)
        total = block.counts.sum(axis=0)
        within = np.maximum(block.squares - block.sums**2 / counts, 0).sum(axis=0)
        spread = np.sqrt(within / np.maximum(total - present, 1))
        harmonic_mean = present / np.maximum(((block.counts > 0) / counts).sum(axis=0), 1e-12)
        if self.rule == "scott":
            spread = 1.06 * spread
        else:
            lower, upper = block.quantiles((0.25, 0.75))
            iqr = ((upper - lower) * block.counts).sum(axis=0) / np.maximum(total, 1)
            spread = 0.9 * np.where(iqr > 0, np.minimum(spread, iqr / 1.34), spread)
        return np.maximum(self.scale * spread * harmonic_mean**-0.2, NARROWEST)


def _is_positive(number: object) -> bool:
    return (
        isinstance(number, Real) and not isinstance(number, bool) and 0 < float(number) < math.inf
    )
