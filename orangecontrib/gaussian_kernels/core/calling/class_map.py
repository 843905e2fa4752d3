"""New samples among the training classes, in two dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2

from .doubt import Doubt
from .result import Prediction

INSIDE = 0.9  # of a class's members lie within its area
_IN_A_PLANE = (3, 4)  # classes; more would cover each other
_BOX = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
_HALF_ROW = 0.4


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A linear view of the evidence: a plane, or a row for each class with the samples that it
    leads in. Along a row, the other classes lie at 0 and the class itself at 1."""

    rows: np.ndarray  # the samples that are shown
    calls: np.ndarray  # rows: a code among the training's classes, or -1
    points: np.ndarray  # rows x 2
    areas: np.ndarray  # training classes x corners x 2
    others: np.ndarray | None  # with a row for each class: the areas of the rest

    @classmethod
    def of(cls, result: Prediction) -> "ClassMap":
        """For the first training. Samples that could not be read have no place."""
        poll = result.polls[0]
        rows, n_classes = poll.shared.sampled, poll.shared.genes.n_classes
        placed, others = poll.alignment.place(rows), None
        if n_classes in _IN_A_PLANE:
            anchors = _circle(np.pi - 2 * np.pi * np.arange(n_classes) / n_classes)
            points, areas = _plane(*poll.weighing.positions(placed, anchors))
        else:
            found = poll.weighing.positions(placed, np.eye(n_classes))
            points, areas, others = _strips(poll.returns.results[rows].argmax(axis=1), *found)
        kept = result.doubt[rows] < Doubt.OFF_SCALE
        return cls(rows[kept], result.calls_in(0)[rows[kept]], points[kept], areas, others)

    def with_colors(self, colors: Sequence[str], rest: str) -> list[tuple[np.ndarray, str]]:
        others = [] if self.others is None else [(corners, rest) for corners in self.others]
        return [*others, *zip(self.areas, colors, strict=True)]


def _circle(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _plane(points: np.ndarray, centres: np.ndarray, scatter: np.ndarray) -> tuple[np.ndarray, ...]:
    variances, axes = np.linalg.eigh(scatter)
    reach = np.sqrt(chi2.ppf(INSIDE, 2) * variances.clip(0))
    return points, centres[:, None] + _circle(np.linspace(0, 2 * np.pi, 73)) * reach @ axes.T


def _strips(
    leading: np.ndarray, points: np.ndarray, centres: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, ...]:
    own, samples = centres.diagonal(), np.arange(len(points))
    rest = (centres.sum(axis=0) - own) / (len(own) - 1)
    unit = np.maximum(own - rest, 1e-12)
    along = ((points - rest) / unit)[samples, leading]
    jitter = (samples * 0.618034 % 1 - 0.5) * 1.5 * _HALF_ROW
    reach = np.sqrt(chi2.ppf(INSIDE, 1) * scatter.diagonal().clip(0)) / unit
    others = np.array([_BOX * [half, _HALF_ROW] - [0, row] for row, half in enumerate(reach)])
    return np.column_stack([along, jitter - leading]), others + np.array([1, 0]), others
