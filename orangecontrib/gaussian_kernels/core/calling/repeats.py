"""Recognise training samples among new ones by their values."""

import numpy as np
from scipy.spatial import KDTree

from ..predictors.signatures import SIGNATURE_GENES, signatures, standardised
from .shared_genes import SharedGenes

_SAME_VALUE = 0.06  # SDs; wider than the rounding of the reference
_SAME_SIGNATURE = 5e-5
_FEWEST_DIFFERENT = 3  # values, below which two samples agree by chance


class Recogniser:
    """Compares whole values with the kept rows or, for a large study, signatures with all rows'."""

    def __init__(self, shared: SharedGenes) -> None:
        training = shared.training
        column = {name: index for index, name in enumerate(shared.names)}
        names = training.reference.genes[:SIGNATURE_GENES]
        self.by_signature = len(training.signatures) > 0 and all(name in column for name in names)
        if self.by_signature:
            self.genes = np.array([column[name] for name in names], dtype=int)
            self.kept = training.reference.values[:, : len(names)]
            known, self.tolerance = training.signatures, _SAME_SIGNATURE
        else:
            self.genes = np.flatnonzero(shared.n_columns == 1)[:SIGNATURE_GENES]
            self.kept = shared.rows[:, self.genes]
            known = standardised(self.kept, self.kept)
            # With few genes, only exact agreement is unlikely by chance.
            self.tolerance = _SAME_VALUE if len(self.genes) >= 12 else 1e-7
        # Even one gene tells, if no two training samples agree in it.
        unique = len(np.unique(known, axis=0)) == len(known) if len(self.genes) else False
        self.fewest = 1 if unique and len(self.genes) < _FEWEST_DIFFERENT else _FEWEST_DIFFERENT
        self.tree = KDTree(known) if len(self.genes) >= self.fewest else None

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Marks the training samples among rows of the shared genes."""
        if self.tree is None:
            return np.zeros(len(values), dtype=bool)
        new = values[:, self.genes]
        different = np.count_nonzero(np.diff(np.sort(np.nan_to_num(new), axis=1)), axis=1) + 1
        points = (signatures if self.by_signature else standardised)(new, self.kept)
        distances, _ = self.tree.query(points, p=np.inf, distance_upper_bound=self.tolerance)
        return np.isfinite(distances) & (different >= self.fewest)
