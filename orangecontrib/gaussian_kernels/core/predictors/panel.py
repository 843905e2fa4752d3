"""The predictors of one training study, with their genes pooled."""

from collections.abc import Sequence

import numpy as np

from .predictor import Predictor


class Panel:
    def __init__(self, predictors: Sequence[Predictor]) -> None:
        self.predictors = list(predictors)
        self.training = predictors[0].training
        unique = {g.key: g for p in predictors for g in p.genes}
        keys = sorted(unique)
        self.genes = [unique[key] for key in keys]
        position = {key: index for index, key in enumerate(keys)}
        self.members = [np.array([position[g.key] for g in p.genes]) for p in predictors]
        self.owners: list[list[int]] = [[] for _ in keys]  # each gene's predictors
        for predictor, genes in enumerate(self.members):
            for gene in genes.tolist():
                self.owners[gene].append(predictor)
        self.codes = np.array([predictor.code for predictor in predictors])

    def count(self, marked: np.ndarray) -> np.ndarray:
        """samples x predictors: how many of each one's genes are marked."""
        if marked.all():
            return np.tile([len(genes) for genes in self.members], (len(marked), 1))
        return np.column_stack([marked[:, genes].sum(axis=1) for genes in self.members])


def panels_of(predictors: Sequence[Predictor]) -> list[Panel]:
    keys = dict.fromkeys(predictor.training.key for predictor in predictors)
    return [Panel([p for p in predictors if p.training.key == key]) for key in keys]
