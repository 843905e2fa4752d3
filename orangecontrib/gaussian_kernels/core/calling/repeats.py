"""Recognise training samples among new ones by their values."""

import numpy as np
from scipy.special import gammaincc

from .shared_genes import SharedGenes

_GENES = 24
_NEAR = 0.02  # of a kernel's width: wider than the rounding in a file
_BY_CHANCE = 1e-7


class Recogniser:
    """By the training's signatures, or by hits on the curves' centres."""

    def __init__(self, shared: SharedGenes) -> None:
        self.signatures, self.n_trained = shared.training.signatures, sum(shared.training.sizes)
        column = {name: index for index, name in enumerate(shared.names)}
        wanted = self.signatures.genes
        self.signed = [column[name] for name in wanted] if set(wanted) <= set(column) else []
        curves = [shared.panel.genes[gene].curves for gene in shared.in_panel[:_GENES]]
        self.centres = {
            gene: (np.unique(one.centres), one.width)
            for gene, one in enumerate(curves)
            if not one.merged
        }

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Marks the training samples among rows of the shared genes."""
        known = self._on_centres(values)
        return known | self.signatures.known(values[:, self.signed]) if self.signed else known

    def _on_centres(self, values: np.ndarray) -> np.ndarray:
        """Fisher's test that every value lies closer to a centre than a new one would."""
        surprise, tests = np.zeros(len(values)), np.zeros(len(values))
        near = np.ones(len(values), dtype=bool)
        for gene, (centres, width) in self.centres.items():
            column = values[:, gene]
            after = np.searchsorted(centres, column)
            around = centres[np.clip([after - 1, after], 0, len(centres) - 1)]
            gap = np.abs(around - column).min(axis=0)
            known = np.isfinite(gap)
            near &= ~known | (gap <= _NEAR * width)
            # Values that repeat, as zeros and small counts do, are hit by chance.
            if 2 * len(centres) > self.n_trained:
                spacing = np.median(np.diff(centres))
                surprise[known] -= np.log(np.clip(gap[known] / spacing, 1e-9, 1))
                tests += known
        return near & (tests > 0) & (gammaincc(np.maximum(tests, 1), surprise) < _BY_CHANCE)
