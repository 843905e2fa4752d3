"""Predictors from a published signature alone."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..constants import SIGNATURE_EFFECT
from ..data.treatment import Treatment
from ..scoring.curves import Curves
from .predictor import Gene, Predictor
from .record import HeldOut, Landmarks, Training
from .summaries import FIRST_MEAN, Summaries

MOST_CLASSES, MOST_GENES, MOST_WEIGHTS = 500, 25_000, 2_000_000

# For each class, its genes with how high (above 0) or low they are in it.
type Template = Mapping[str, Mapping[str, float]]


def signed(marker: str) -> tuple[str, float]:
    """The gene and direction of a marker such as CD3D+ or CD4-."""
    marker = marker.strip().strip("\"'").replace("−", "-").replace("–", "-")
    if marker.endswith(("+", "-")):
        return marker[:-1].strip(), 1.0 if marker[-1] == "+" else -1.0
    return marker, 1.0


def of_template(
    template: Template, name: str = "", parents: Mapping[str, str] | None = None
) -> list[Predictor]:
    labels, parents = tuple(template), parents or {}
    names = list(dict.fromkeys(gene for genes in template.values() for gene in genes))
    if (
        len(labels) > MOST_CLASSES
        or len(names) > MOST_GENES
        or len(labels) * len(names) > MOST_WEIGHTS
    ):
        raise ValueError(
            f"The signature has {len(labels):,} classes and {len(names):,} genes. The limits are "
            f"{MOST_CLASSES} classes, {MOST_GENES:,} genes, and {MOST_WEIGHTS:,} for their "
            "product. "
            "Keep the classes that you need."
        )
    if len(labels) < 2 or not all(template.values()):
        raise ValueError("A signature needs two or more classes, each with a gene.")
    means = np.array([[genes.get(gene, 0.0) for genes in template.values()] for gene in names])
    if not np.isfinite(means).all() or not (size := np.sqrt(means.var(axis=1).mean())):
        raise ValueError("The signature's classes do not differ in any gene.")
    table = np.zeros((len(names), FIRST_MEAN + len(labels)))
    table[:, 0], table[:, FIRST_MEAN:] = 1, (SIGNATURE_EFFECT / size * means).astype(np.float32)
    digest = hashlib.sha1(repr(names).encode() + table.tobytes(), usedforsecurity=False)
    landmarks = Landmarks(
        (), (), np.zeros(0, int), Summaries(table[:0], len(labels), 1.0), np.zeros((2, 3))
    )
    training = Training(
        digest.hexdigest()[:16],
        "",
        name,
        "Class",
        labels,
        ("",) * len(labels),
        (1,) * len(labels),
        len(names),
        Treatment(),
        landmarks,
        HeldOut(),
        (),
        signature=True,
    )
    none, scores = Curves.none(len(labels)), np.zeros(len(labels))
    made = {gene: Gene(gene, {}, none, row, scores) for gene, row in zip(names, table, strict=True)}
    return [
        Predictor(
            label,
            code,
            tuple(made[gene] for gene in genes),
            training,
            published=True,
            parent=parents.get(label, ""),
        )
        for code, (label, genes) in enumerate(template.items())
    ]


def named_as_their_classes(predictors: Sequence[Predictor]) -> list[Predictor]:
    """A signature's class has no name but its predictor's, so it follows a renaming."""
    labels = {p.training.key: list(p.training.labels) for p in predictors if p.training.signature}
    for p in predictors:
        if p.training.signature and p.name not in labels[p.training.key]:
            labels[p.training.key][p.code] = p.name
    trainings = {
        p.training.key: replace(p.training, labels=tuple(labels[p.training.key]))
        for p in predictors
        if p.training.signature and p.training.labels != tuple(labels[p.training.key])
    }
    return [
        replace(p, training=trainings[p.training.key]) if p.training.key in trainings else p
        for p in predictors
    ]
