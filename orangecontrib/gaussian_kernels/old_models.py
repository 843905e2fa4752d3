"""Models that release 0.1 saved are pickles of its classes. They open as version 1 of the file."""

import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from .core import PredictorSet
from .core.predictors.decoding import from_document

_CLASSES = {
    "curves": ["Curves"],
    "predictor": ["Gene", "Predictor", "Validation"],
    "predictor_set": ["PredictorSet"],
    "record": ["Reference", "Training"],
    "treatment": ["Treatment"],
}


class Old(SimpleNamespace):
    """Takes the fields of any of those classes."""


def register() -> None:
    """Make the modules that such a pickle names."""
    for name, classes in _CLASSES.items():
        module = ModuleType(f"{__package__}.core.{name}")
        vars(module).update(dict.fromkeys(classes, Old))
        sys.modules[module.__name__] = module


def migrated(old: Old) -> PredictorSet:
    validation = next((p.validation for p in old.predictors if p.validation), None)
    trainings = {p.training.id: p.training for p in old.predictors}
    document = {
        "version": 1,
        "validation": validation and vars(validation),
        "predictors": [_predictor(predictor) for predictor in old.predictors],
        "trainings": [_training(training) for training in trainings.values()],
    }
    return PredictorSet(from_document(document)).without_samples()


def _predictor(old: Old) -> dict[str, Any]:
    genes = [vars(g) | vars(g.curves) | {"counts": g.curves.counts.T} for g in old.genes]
    training = old.training
    return vars(old) | {"class": training.labels[old.code], "training": training.id, "genes": genes}


def _training(old: Old) -> dict[str, Any]:
    reference = old.reference
    return vars(old) | {
        "classes": list(old.labels),
        "colors": list(old.colors),
        "treatment": vars(old.treatment),
        "row_classes": old.codes,
        "samples": {},
        "reference": {
            "genes": list(reference.genes),
            "annotations": list(reference.annotations),
            "roles": reference.roles,
            "values": reference.values.T,
        },
        "signatures": old.signatures.T,
    }
