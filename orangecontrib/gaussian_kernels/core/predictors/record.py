"""What predictors keep of their training data. Its size is bounded."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.classes import RELIABLE_CLASS_SIZE, Label
from ..data.treatment import Treatment
from ..scoring.curves import rounded
from ..scoring.scores import Scores
from .choosing import Recipe, choose
from .signatures import SIGNATURE_GENES, signatures

# What a reference gene is kept for; one gene can serve several ends.
BACKGROUND = 1  # taken blindly: shows whether new data are on the training scale
VARIABLE = 2  # varies most: shows whether a sample resembles its class beyond the panel
MARKER = 4  # sets classes apart: shows a new cohort's class mix

_BACKGROUND_GENES, _VARIABLE_GENES, _MARKER_GENES, _MARKERS_PER_CLASS = 250, 400, 300, 50
_LONGEST_IDENTIFIER = 30
_MOST_SIGNATURES = 100_000


@dataclass(frozen=True, eq=False)
class Reference:
    genes: tuple[str, ...]
    annotations: tuple[Mapping[str, str], ...]
    roles: np.ndarray
    values: np.ndarray  # kept rows x genes


@dataclass(frozen=True, eq=False)
class Training:
    id: str  # equal for equal data, classes and treatment
    name: str
    class_name: str
    labels: tuple[Label, ...]
    colors: tuple[str, ...]  # "#rrggbb", or "" to leave it to the viewer
    sizes: tuple[int, ...]
    n_genes: int
    treatment: Treatment
    codes: np.ndarray  # the class of each kept row, ascending
    reference: Reference
    signatures: np.ndarray  # of all rows, where only some are kept
    # How much of the confidence on left-out heights survived choosing genes anew in folds.
    discount: float = 1.0
    samples: Mapping[str, Sequence[str]] = field(default_factory=dict)  # may identify patients

    def unreliable(self, code: int) -> bool:
        return self.sizes[code] < RELIABLE_CLASS_SIZE


def record(scores: Scores, discount: float) -> Training:
    study = scores.study
    classes, notes, kept = study.classes, study.notes, study.classes.sampled
    genes, roles = _reference_genes(scores)
    values = rounded(study.data.values(kept.rows, genes), scores.spread[genes, 1] / 20)
    annotations = tuple(
        {
            key: text
            for key, text in study.genes.annotations(gene).items()
            if len(text) <= _LONGEST_IDENTIFIER
        }
        for gene in genes
    )
    marks = np.empty((0, 2))
    if kept is not classes:
        first = study.data.values(classes.rows[:_MOST_SIGNATURES], genes[:SIGNATURE_GENES])
        marks = signatures(first, values[:, :SIGNATURE_GENES]).round(5)
    return Training(
        study.fingerprint,
        notes.name,
        notes.class_name,
        classes.labels,
        tuple(notes.colors.get(label, "") for label in classes.labels),
        tuple(classes.sizes.tolist()),
        study.data.shape[1],
        study.treatment,
        kept.codes,
        Reference(tuple(study.genes.names[gene] for gene in genes), annotations, roles, values),
        marks,
        discount,
        {key: [str(column[row]) for row in kept.rows] for key, column in notes.samples.items()},
    )


def _reference_genes(scores: Scores) -> tuple[np.ndarray, np.ndarray]:
    """Genes, the most variable first, and their roles. Column order plays no part."""
    names = scores.study.genes.names
    spread = scores.spread[:, 1]
    usable = (spread > 0) & np.isfinite(scores.plain[:, 0])
    usable[list(scores.study.genes.repeats)] = False
    lots = np.array([zlib.crc32(name.encode(errors="replace")) for name in names])
    by_lot = np.flatnonzero(usable)[np.argsort(lots[usable], kind="stable")]
    by_spread = by_lot[np.argsort(-spread[by_lot].astype(np.float32), kind="stable")]
    roles = np.zeros(len(names), dtype=int)
    roles[by_lot[:_BACKGROUND_GENES]] |= BACKGROUND
    roles[by_spread[:_VARIABLE_GENES]] |= VARIABLE
    per_class = np.clip(_MARKER_GENES // scores.plain.shape[1], 1, _MARKERS_PER_CLASS)
    roles[np.concatenate(choose(scores, Recipe(int(per_class)), complete=False))] |= MARKER
    genes = by_spread[roles[by_spread] > 0]
    return genes, roles[genes]
