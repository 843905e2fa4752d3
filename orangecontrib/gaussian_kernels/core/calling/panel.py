"""The predictors of one training study, with their genes pooled."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..predictors.predictor import Election, Predictor
from .election import Readings, Tally, elect
from .weights import Ridge, sharpness, support


class Panel:
    """Weights and thresholds are derived here, so they follow every edit and merge."""

    def __init__(self, predictors: Sequence[Predictor]) -> None:
        self.predictors = list(predictors)
        self.training = predictors[0].training
        unique = {(g.name, g.curves.width): g for p in predictors for g in p.genes}
        keys = sorted(unique)
        self.genes = [unique[key] for key in keys]
        position = {key: index for index, key in enumerate(keys)}
        self.members = [
            np.array([position[g.name, g.curves.width] for g in p.genes]) for p in predictors
        ]
        self.codes = np.array([predictor.code for predictor in predictors])

    @cached_property
    def values(self) -> np.ndarray:
        """Kept training rows x genes."""
        return np.column_stack([gene.values for gene in self.genes])

    def read(self, values: np.ndarray) -> Readings:
        return Readings.of([gene.curves for gene in self.genes], values)

    def tallies(self, readings: Readings) -> list[Tally]:
        return list(map(readings.tally, self.members, self.codes))

    @cached_property
    def left_out(self) -> Readings:
        return Readings.of([gene.curves for gene in self.genes], self.values, self.training.codes)

    @cached_property
    def ridge(self) -> Ridge:
        return Ridge(self.left_out, self.training.codes)

    def class_results(
        self, readings: Readings, weights: np.ndarray | None, tallies: list[Tally] | None = None
    ) -> np.ndarray:
        """samples x classes, for the weighted election or, without weights, for votes."""
        if weights is not None:
            return readings.weighted(weights)
        shares = support(tallies or self.tallies(readings))
        results = np.zeros((len(shares), len(self.training.labels)))
        # A class without a predictor is as likely as all the genes' curves make it.
        if len(set(self.codes)) < results.shape[1]:
            cast = np.maximum((readings.index > 0).sum(axis=1), 1)
            results[:] = np.column_stack(
                [row[readings.index].sum(axis=1) / cast for row in readings.height_shares]
            )
        for code in set(self.codes):
            results[:, code] = shares[:, self.codes == code].max(axis=1)
        return results

    def sharpness(self, weights: np.ndarray | None) -> float:
        results = self.class_results(self.left_out, weights)
        return sharpness(results, self.training.codes) * self.training.discount

    def left_out_margins(self, weights: np.ndarray | None) -> np.ndarray:
        results = self.class_results(self.left_out, weights)
        everyone = np.ones(results.shape, dtype=bool)
        return elect(results, results, np.arange(results.shape[1]), everyone).margin

    def weights(self, election: Election, usable: np.ndarray) -> np.ndarray | None:
        """Fitted for the genes that the new data have."""
        if election == "votes":
            return None
        return self.ridge.weights(np.flatnonzero(usable)) if usable.any() else np.zeros(len(usable))
