"""Predictors for some of their classes only, as if the others had not been trained."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..data.classes import Label, class_key
from .predictor import Gene, Predictor, summaries_of
from .record import Training


def restricted(predictors: Sequence[Predictor], among: Collection[Label]) -> list[Predictor]:
    """A class that is switched off still takes its samples; one that is left out here does not."""
    wanted = {class_key(label): label for label in among}
    trained = {class_key(label) for p in predictors for label in p.training.labels}
    if unknown := [str(label) for key, label in wanted.items() if key not in trained]:
        raise ValueError(f"The predictors have no class '{unknown[0]}'.")
    trainings: dict[tuple[str, str], Training] = {}
    found = []
    for predictor in predictors:
        old = predictor.training
        codes = [code for code, label in enumerate(old.labels) if class_key(label) in wanted]
        if len(codes) == len(old.labels):
            found.append(predictor)
        elif len(codes) > 1 and predictor.code in codes:
            training = trainings[old.key] = trainings.get(old.key) or _training(old, codes)
            summaries = summaries_of(predictor.genes, old).of_classes(codes).table
            genes = tuple(
                Gene(
                    g.name,
                    g.annotations,
                    g.curves.of_classes(codes),
                    row,
                    g.scores[codes],
                    None,
                    g.twins,
                )
                for g, row in zip(predictor.genes, summaries, strict=True)
            )
            found.append(
                replace(predictor, code=codes.index(predictor.code), genes=genes, training=training)
            )
    if len({class_key(predictor.label) for predictor in found}) < 2:
        raise ValueError("Choose two or more classes to call among, each with a predictor.")
    return found


def _training(old: Training, codes: list[int]) -> Training:
    labels, colors, sizes = (
        tuple(np.array(x, object)[codes]) for x in (old.labels, old.colors, old.sizes)
    )
    landmarks = replace(old.landmarks, summaries=old.landmarks.summaries.of_classes(codes))
    return replace(
        old,
        id=f"{old.id}{codes}",
        labels=labels,
        colors=colors,
        sizes=sizes,
        landmarks=landmarks,
        samples=None,
    )
