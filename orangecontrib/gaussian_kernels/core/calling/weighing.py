"""The weighted election: both readings of a sample, gene by gene, as log odds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..data.expression import as_run
from .align import Alignment, Placed
from .evidence import Rule, fit_rule
from .shapes import Shapes

# How far a whole class may lie from where training put it, as a variance in squared class
# distances. No number of genes averages this out. A wholly strange platform adds as much again.
_ASTRAY = 0.05


@dataclass(frozen=True, eq=False)
class _Group:
    """Samples with equal offsets, and the ways in which they are read."""

    rows: np.ndarray
    offsets: float
    says: list[float]
    rules: list[Rule]
    values: list[np.ndarray]

    def __iter__(self) -> Iterator[tuple[float, Rule, np.ndarray]]:
        return zip(self.says, self.rules, self.values, strict=True)


class Weighing:
    def __init__(self, alignment: Alignment, voting: np.ndarray) -> None:
        """`voting` holds the shared genes that take part."""
        shared = alignment.shared
        self.alignment, self.voting, self.n_classes = alignment, voting, shared.genes.n_classes
        genes, sizes = shared.genes[voting], shared.training.sizes
        self.shapes = Shapes([shared.panel.genes[g] for g in shared.in_panel[voting]], genes, sizes)
        calibration = shared.training.calibration
        self._sureness = calibration.sureness if calibration else 1.0
        self._alone: dict[float, Rule] = {}
        self._together: Rule | None = None
        if alignment.cohort:
            platform = alignment.cohort.platform
            holds = platform.holds[voting]
            self._together = fit_rule(genes, sizes, strength=platform.strength, holds=holds)

    def results(self, placed: Placed) -> tuple[np.ndarray, np.ndarray]:
        """samples x classes, and how clear each sample's reading is."""
        results, clarity = (
            np.zeros((len(placed.alone), self.n_classes)),
            np.zeros(len(placed.alone)),
        )
        for group in self._groups(placed):
            linear = np.sum([say * rule.results(values) for say, rule, values in group], axis=0)
            clarity[group.rows] = sharpness = self._sharpness(linear, group)
            results[group.rows] = linear * sharpness[:, None] + self._by_shape(group).sum(axis=1)
        return results, clarity

    def contributions(self, placed: Placed) -> np.ndarray:
        """samples x voting genes x classes."""
        parts = np.zeros((len(placed.alone), len(self.voting), self.n_classes))
        for group in self._groups(placed):
            linear = np.sum(
                [say * rule.contributions(values) for say, rule, values in group], axis=0
            )
            linear *= self._sharpness(linear.sum(axis=1), group)[:, None, None]
            linear[:, self.shapes.genes] += self._by_shape(group)
            parts[group.rows] = linear
        return parts

    def positions(self, placed: Placed, anchors: np.ndarray) -> tuple[np.ndarray, ...]:
        """In a space where each class is drawn toward its anchor as far as the genes can tell it:
        the samples, the classes' centres, and the covariance within a class."""
        rehearsal = self.alignment.shared.training.rehearsal
        points = np.zeros((len(placed.alone), anchors.shape[1]))
        for group in sorted(self._groups(placed), key=lambda group: len(group.rows)):
            seen = sum(say * np.nan_to_num(r.distances(v)) @ r.weights for say, r, v in group)
            centres = rehearsal.carry * np.sum([say * r.centres for say, r, _ in group], axis=0)
            scatter = rehearsal.noise * np.sum([say * r.covariance for say, r, _ in group], axis=0)
            total = centres.T @ centres / self.n_classes + scatter
            plane = np.linalg.pinv(total, 1e-10) @ centres.T @ anchors / self.n_classes
            points[group.rows] = seen @ plane
        return points, centres @ plane, plane.T @ scatter @ plane

    def _groups(self, placed: Placed) -> Iterator[_Group]:
        cohort = self.alignment.cohort
        for offsets in np.unique(placed.offsets).tolist():
            if offsets not in self._alone:
                self._alone[offsets] = self.alignment.rule(self.voting, offsets)
            rows, alone = np.flatnonzero(placed.offsets == offsets), self._alone[offsets]
            own, genes = as_run(rows), as_run(self.voting)
            if cohort and self._together and offsets:
                trust = cohort.platform.trust_beside(alone.vagueness)
                values = [placed.alone[own][:, genes], placed.aligned[own][:, genes]]
                yield _Group(rows, offsets, [1 - trust, trust], [alone, self._together], values)
            else:
                yield _Group(rows, offsets, [1.0], [alone], [placed.alone[own][:, genes]])

    def _astray(self, group: _Group) -> float:
        """With more classes, less of the straying points to any one rival."""
        return _ASTRAY * (1 + self.alignment.strangeness(group.offsets)) / (self.n_classes - 1)

    def _sharpness(self, results: np.ndarray, group: _Group) -> np.ndarray:
        """Log odds for a unit of result, from the two leading classes' distance and scatter."""
        one, two = np.argsort(-results, axis=1)[:, :2].T

        def between(matrix: np.ndarray) -> np.ndarray:
            return matrix[one, one] + matrix[two, two] - matrix[one, two] - matrix[two, one]

        rehearsal = self.alignment.shared.training.rehearsal
        distance = rehearsal.carry * sum(say * between(rule.centres) for say, rule, _ in group)
        scatter = rehearsal.noise * sum(say * between(rule.covariance) for say, rule, _ in group)
        # A sample's own gaps shorten the distance and the scatter's variance alike.
        present = np.isfinite(group.values[-1]).mean(axis=1)
        scatter = scatter + present * self._astray(group) * distance**2
        return self._sureness * distance / np.maximum(scatter, 1e-12)

    def _by_shape(self, group: _Group) -> np.ndarray:
        unknown = group.offsets if len(group.rules) == 1 else 0.0
        parts = self.shapes.contributions(group.values[-1], unknown)
        return self._sureness * parts / (1 + 2 * self._astray(group) * self.shapes.leads.sum())
