"""A name, a class and genes with their curves."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ..constants import MODEL
from ..data.classes import Label
from ..scoring.curves import Curves
from .record import Training
from .summaries import Summaries

type Election = Literal["votes", "weighted"]
ELECTIONS: tuple[Election, ...] = ("weighted", "votes")  # in order of preference
DEFAULT_ELECTION: Election = "weighted"


def check_election(election: str) -> None:
    if election not in ELECTIONS:
        raise ValueError(f"The election must be 'votes' or 'weighted', not {election!r}.")


class Twins(NamedTuple):
    """The training's other columns of a gene's name. By these, its own is found among new ones."""

    others: int
    mean: float
    spread: float


@dataclass(frozen=True, eq=False)
class Gene:
    name: str
    annotations: Mapping[str, str]
    curves: Curves
    summary: np.ndarray  # its row of the training's `Summaries`
    scores: np.ndarray  # one a class
    values: np.ndarray | None = None  # in the training's `samples`, where those are kept
    twins: Twins | None = None

    @property
    def key(self) -> tuple[str, float]:
        """Within a training, equal for equal curves."""
        return self.name, self.curves.width


@dataclass(frozen=True)
class Threshold:
    """For two classes: `label` wins from these log odds up, which held-out samples showed to give
    the wanted sensitivity or specificity."""

    label: Label
    measure: str
    wanted: float
    log_odds: float


@dataclass(frozen=True)
class Validation:
    """A nested estimate of error. It holds for the panel that `panel` names and no other."""

    panel: str
    error: float  # balanced, 0 to 1
    low: float
    high: float
    method: str
    outdated: bool = False  # it was measured with the way of calling of an earlier release
    threshold: Threshold | None = None


@dataclass(frozen=True, eq=False)
class Predictor:
    name: str
    code: int  # its class among the training's labels
    genes: tuple[Gene, ...]
    training: Training
    enabled: bool = True
    hand_picked: bool = False
    election: Election = DEFAULT_ELECTION
    validation: Validation | None = None
    published: bool = False  # its genes come from a list, and not from these samples
    parent: str = ""  # the broader class that its own belongs to

    @property
    def label(self) -> Label:
        return self.training.labels[self.code]

    @property
    def gene_names(self) -> list[str]:
        return [gene.name for gene in self.genes]

    @property
    def unreliable(self) -> bool:
        return self.training.unreliable(self.code)

    def without(self, name: str) -> "Predictor":
        genes = tuple(gene for gene in self.genes if gene.name != name)
        if not genes:
            raise ValueError("A predictor needs at least one gene. Delete the predictor instead.")
        return replace(self, genes=genes, hand_picked=True)


def summaries_of(genes: Sequence[Gene], training: Training) -> Summaries:
    return training.landmarks.summaries.like(np.array([gene.summary for gene in genes]))


def panel_id(predictors: Iterable[Predictor]) -> str:
    """Changes with the data, genes, curves and election; names and order do not count."""
    parts = sorted(
        repr((p.training.id, p.code, p.election, sorted(g.key for g in p.genes)))
        for p in predictors
    )
    return hashlib.sha1(repr(parts).encode(), usedforsecurity=False).hexdigest()[:16]


def fingerprint(predictors: Sequence[Predictor]) -> str:
    """Changes with the predictors, with their trainings' records, and with the model."""
    records = sorted({repr((p.training.key, p.training.held_out)) for p in predictors})
    text = repr(
        (
            MODEL,
            panel_id(predictors),
            records,
            (found := validation_of(predictors)) and found.threshold,
        )
    )
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()[:16]


def validation_of(predictors: Sequence[Predictor]) -> Validation | None:
    """Panel Size's estimate, as long as these are exactly what it sent."""
    found = next((p.validation for p in predictors if p.validation), None)
    return found if found and found.panel == panel_id(predictors) else None
