"""What explains a call: a predictor's ballot, the strongest genes, the checks, and the picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import chi2

from ..constants import ENOUGH_FOR_PROFILE, Limits
from ..data.classes import Label
from ..predictors.predictor import Predictor, summaries_of
from .reading import Reader, Readout
from .votes import NO_CLASS, ballots
from .withholding import Doubt, signs

_LISTED = (4, 2, 2)  # genes of each kind; see `Explanation`
INSIDE = 0.9  # of a class's members lie within its area of the map
_IN_A_PLANE = (3, 4)  # classes; more would cover each other
_MOST_ROWS = 12  # of more classes, only those that lead in some sample are drawn
_BOX = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
_HALF_ROW = 0.4


@dataclass(frozen=True, eq=False)
class Ballot:
    """How one predictor's genes voted on one sample."""

    values: np.ndarray  # genes
    heights: np.ndarray  # genes x training classes
    votes: np.ndarray  # genes: a class code, NO_CLASS or NO_VOTE
    contributions: np.ndarray | None = None  # genes x training classes, in the weighted election
    others: np.ndarray | None = None  # training classes: what all other genes contribute

    @classmethod
    def of(cls, predictor: Predictor, values: np.ndarray) -> Self:
        heights, votes = ballots(predictor.genes, values[None])
        return cls(values, heights[0], votes[0])

    @property
    def most_voted(self) -> int:
        """A class code; NO_CLASS where two lead or none has a vote."""
        counts = np.bincount(self.votes[self.votes >= 0], minlength=2)
        return int(counts.argmax()) if np.sum(counts == counts.max()) == 1 else NO_CLASS


@dataclass(frozen=True, eq=False)
class Ground:
    predictor: Predictor
    gene: int  # among the predictor's
    value: float  # on the training scale
    lead: float  # log odds for the winner over its rival; in the plain vote, of the curves' heights
    classes: tuple[int, int]  # those two among the training's
    is_high: bool  # the value is, beside the middle of those two classes

    @property
    def name(self) -> str:
        return self.predictor.genes[self.gene].name


@dataclass(frozen=True, eq=False)
class Explanation:
    """The winner against its rival. `genes`, `others` and `correction` add up to `total`."""

    winner: Label
    rival: Label
    genes: list[Ground]  # high and for the winner, low and for it, then against it
    n_others: int
    others: float
    correction: float  # of genes whose weight opposes their own curves, to undo what others repeat
    total: float

    @classmethod
    def of(cls, winner: Label, rival: Label, total: float, readings: Sequence["Reading"]) -> Self:
        rows = [(one, gene) for one in readings for gene in range(len(one.values))]
        leads, sides, apart = (
            np.concatenate([[], *(getattr(one, key) for one in readings)])
            for key in ("leads", "sides", "apart")
        )
        agrees, listed = leads * sides > 0, list[Ground]()
        rest = agrees.copy()
        kinds = (leads > 0) & (apart > 0), (leads > 0) & (apart <= 0), leads < 0
        for kind, most in zip(kinds, np.cumsum(_LISTED), strict=True):
            # Room that one kind leaves goes to the next, but only a few speak against.
            most = min(most, len(listed) + _LISTED[2]) if kind is kinds[2] else most
            for place in np.flatnonzero(kind & agrees)[np.argsort(-np.abs(leads[kind & agrees]))]:
                if len(listed) == most:
                    break
                reading, gene = rows[place]
                rest[place] = False
                listed += (
                    [reading.ground(gene)] if reading.by_curves(gene) * leads[place] > 0 else []
                )
        others = float(leads[rest].sum())
        return cls(
            winner,
            rival,
            listed,
            int(rest.sum()),
            others,
            total - others - sum(g.lead for g in listed),
            total,
        )


@dataclass(frozen=True, eq=False)
class Reading:
    """One sample in one training's genes."""

    reader: Reader
    values: np.ndarray
    parts: np.ndarray | None  # genes x the training's classes, unless the plain vote decides
    codes: tuple[int, int]  # of the winner and its rival

    @cached_property
    def _means(self) -> np.ndarray:
        panel = self.reader.panel
        return summaries_of(panel.genes, panel.training).means[:, self.codes].T

    @cached_property
    def apart(self) -> np.ndarray:
        """How far each value lies above the middle of the two classes."""
        if self.reader.panel.training.is_template:  # only its weights know where that is
            return self.leads * np.sign(self._means[0] - self._means[1])
        return np.nan_to_num(self.values - self._means.mean(axis=0))

    @cached_property
    def sides(self) -> np.ndarray:
        """Positive where the value is nearer the winner's. Curves are slow, so means mostly
        serve."""
        sides, reader = self.apart * (self._means[0] - self._means[1]), self.reader
        shaped = reader.alignment.shared.in_panel[reader.shapes.genes]
        for gene in range(len(sides)) if self.parts is None else shaped:
            sides[gene] = self.by_curves(gene)
        return sides

    @cached_property
    def leads(self) -> np.ndarray:
        return self.sides if self.parts is None else self.parts[:, self.codes] @ [1, -1]

    def by_curves(self, gene: int) -> float:
        if np.isnan(self.values[gene]):
            return 0.0
        curves = self.reader.panel.genes[gene].curves
        if not curves.lengths[list(self.codes)].all():
            return float(self.leads[gene])  # a signature's, with nothing to contradict
        heights = curves.log_heights(self.values[[gene]])[0]
        return float(heights[self.codes[0]] - heights[self.codes[1]])

    def ground(self, gene: int) -> Ground:
        panel = self.reader.panel
        owner = panel.owners[gene][0]
        place, lead = panel.members[owner].tolist().index(gene), float(self.leads[gene])
        return Ground(
            panel.predictors[owner],
            place,
            self.values[gene],
            lead,
            self.codes,
            bool(self.apart[gene] > 0),
        )


def checks(
    reader: Reader, readout: Readout, sample: int, limits: Limits
) -> dict[Doubt, bool | None]:
    alignment, marks = reader.alignment, signs(readout, reader, limits)
    passed = {doubt: not failed[sample] for doubt, failed in marks.items()}
    readable = all(passed[doubt] for doubt in passed if doubt > Doubt.FOREIGN)
    at_home = not readout.elsewhere[sample]
    telling = at_home or alignment.parts or len(alignment.shared.genes) >= ENOUGH_FOR_PROFILE
    compared = at_home or np.isfinite(readout.similarity[sample])
    return {
        Doubt.NO_REFERENCE: passed[Doubt.NO_REFERENCE] if alignment.conversion.amounts else None,
        Doubt.FAILED: passed[Doubt.FAILED],
        Doubt.FOREIGN: passed[Doubt.FOREIGN] and passed[Doubt.MAY_BE_FOREIGN]
        if readable and telling
        else None,
        Doubt.UNLIKE: passed[Doubt.BETWEEN] if readable and compared else None,
    }


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A linear view of the scores: a plane, or a row for each class with the samples that it
    leads in. Along a row, the other classes lie at 0 and the class itself at 1."""

    rows: np.ndarray  # the samples that are shown
    calls: np.ndarray  # rows: a code among the training's classes, or -1
    points: np.ndarray  # rows x 2
    codes: np.ndarray  # the training classes that are shown
    areas: np.ndarray  # those classes x corners x 2
    others: np.ndarray | None  # with a row for each class: the areas of the rest

    @classmethod
    def of(cls, reader: Reader, rows: np.ndarray, calls: np.ndarray) -> Self:
        n_classes = len(reader.panel.training.labels)
        if n_classes in _IN_A_PLANE:
            anchors = _circle(np.pi - 2 * np.pi * np.arange(n_classes) / n_classes)
            points, areas = _plane(*_positions(reader, rows, anchors)[1:])
            return cls(rows, calls, points, np.arange(n_classes), areas, None)
        return cls(rows, calls, *_strips(*_positions(reader, rows, np.eye(n_classes))))

    def with_colors(self, colors: Sequence[str], rest: str) -> list[tuple[np.ndarray, str]]:
        others = [] if self.others is None else [(corners, rest) for corners in self.others]
        return [*others, *zip(self.areas, [colors[code] for code in self.codes], strict=True)]


def _positions(reader: Reader, rows: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each sample's leading class. Then, in a space where each class is drawn toward its anchor as
    far as the genes can tell it: the samples, the classes' centres, and a class's covariance."""
    placed, count = reader.alignment.place(rows if len(rows) else np.arange(1)), len(anchors)
    points, leading = (
        np.zeros((len(placed.moved), anchors.shape[1])),
        np.zeros(len(placed.moved), int),
    )
    for own, discriminant in sorted(reader.groups(placed), key=lambda group: len(group[0])):
        middle = discriminant.centres.mean(axis=0)
        centres = discriminant.centres - middle
        scatter = reader.panel.training.held_out.inflation * discriminant.covariance
        plane = (
            np.linalg.pinv(centres.T @ centres / count + scatter, 1e-10)
            @ centres.T
            @ anchors
            / count
        )
        scores = discriminant.scores(reader.values(placed, own))
        points[own], leading[own] = (scores - middle) @ plane, scores.argmax(axis=1)
    return leading[: len(rows)], points[: len(rows)], centres @ plane, plane.T @ scatter @ plane


def _circle(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _plane(
    points: np.ndarray, centres: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    variances, axes = np.linalg.eigh(scatter)
    reach = np.sqrt(chi2.ppf(INSIDE, 2) * variances.clip(0))
    return points, centres[:, None] + _circle(np.linspace(0, 2 * np.pi, 73)) * reach @ axes.T


def _strips(
    leading: np.ndarray, points: np.ndarray, centres: np.ndarray, scatter: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    own, samples = centres.diagonal(), np.arange(len(points))
    rest = (centres.sum(axis=0) - own) / (len(own) - 1)
    unit = np.maximum(own - rest, 1e-12)
    along = ((points - rest) / unit)[samples, leading]
    jitter = (samples * 0.618034 % 1 - 0.5) * 1.5 * _HALF_ROW
    reach = np.sqrt(chi2.ppf(INSIDE, 1) * scatter.diagonal().clip(0)) / unit
    codes = np.unique(leading) if len(own) > _MOST_ROWS and len(leading) else np.arange(len(own))
    others = np.array(
        [_BOX * [half, _HALF_ROW] - [0, row] for row, half in enumerate(reach[codes])]
    )
    points = np.column_stack([along, jitter - np.searchsorted(codes, leading)])
    return points, codes, others + np.array([1, 0]), others
