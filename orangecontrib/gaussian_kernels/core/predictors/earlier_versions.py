"""Turn each earlier version of the predictor file into the next, for the reader to check."""

from typing import Any

import numpy as np

from ..constants import ENOUGH_FOR_PROFILE
from ..data.classes import class_moments
from .fields import counts, get, number, numbers, require
from .fingerprints import FINGERPRINT_GENES
from .record import (
    BACKGROUND,
    LEAST_SHRINKAGE,
    HeldOut,
    edition_of,
    profile_genes,
    usual_quality,
)
from .storage import SCORE_STEPS
from .summaries import Summaries, shared_axes


def from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """It chose no ridge, and its errors were measured with another model."""
    trainings = [
        item
        | {
            "held_out": {
                "shrinkage": item["rehearsal"]["carry"],
                "inflation": item["rehearsal"]["noise"],
                "ridge": HeldOut.ridge,
            },
            "landmarks": item["landmarks"] | {"quality": item["landmarks"]["placing"]},
            "signature": False,
            "fingerprints": [item["signatures"]],
        }
        for item in get(document, "trainings", list)
    ]
    validation = document["validation"] and document["validation"] | {
        "outdated": True,
        "threshold": None,
    }
    predictors = [
        item | {"published": False, "parent": ""} for item in get(document, "predictors", list)
    ]
    return document | {"validation": validation, "trainings": trainings, "predictors": predictors}


def from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """It held samples instead of summaries. Arrays are left unpacked."""
    trainings = {get(item, "id", str): item for item in get(document, "trainings", list)}
    genes: dict[str, list[Any]] = {key: [] for key in trainings}
    predictors = []
    for item in get(document, "predictors", list):
        known = genes[get(item, "training", str)]
        places = list(range(len(known), len(known) + len(get(item, "genes", list))))
        known += item["genes"]
        predictors.append(
            item | {"training": list(trainings).index(item["training"]), "genes": places}
        )
    return {
        "validation": document["validation"],
        "predictors": predictors,
        "trainings": [_training(item, genes[key]) for key, item in trainings.items()],
    }


def _training(item: Any, genes: list[Any]) -> dict[str, Any]:
    n_classes, codes = len(get(item, "classes", list)), counts(item, "row_classes", -1)
    require(
        len(codes) and codes.max() == n_classes - 1 and np.bincount(codes).min() > 1, "row_classes"
    )
    old = item["reference"]
    names = get(old, "genes", list, str)
    roles = counts(old, "roles", len(names))
    landmarks = numbers(old, "values", len(names), len(codes), gaps=True).T
    values = np.array([numbers(gene, "values", len(codes), gaps=True) for gene in genes])
    require(len(genes), "genes")

    spread = class_moments(landmarks, codes, n_classes)[2]
    varying = spread[(roles & BACKGROUND > 0) & (spread > 0)]
    usual = float(np.median(varying)) if len(varying) >= ENOUGH_FOR_PROFILE else 0.0
    basis = shared_axes(landmarks, codes, usual)
    summaries, profile = Summaries.of(landmarks, codes, basis, usual), profile_genes(roles)
    placing = (
        usual_quality(landmarks[:, profile], summaries[profile]) if names else np.zeros((2, 3))
    )
    carry = max(number(item, "discount"), LEAST_SHRINKAGE)
    return item | {
        "edition": edition_of(["version 1", *names]),
        "rehearsal": {"carry": carry, "noise": 1.0},
        "treatment": item["treatment"] | {"reference": {}},
        "calibration": None,
        "usual_spread": usual,
        "genes": _genes(genes, n_classes)
        | {"summaries": Summaries.of(values.T, codes, basis, usual).table},
        "landmarks": old | {"names": names, "summaries": summaries.table, "placing": placing},
        "signatures": _signatures(numbers(item, "signatures", 2, -1).T, names, landmarks),
        "samples": {"classes": codes, "annotations": item["samples"], "values": values},
    }


def _genes(genes: list[Any], n_classes: int) -> dict[str, Any]:
    """Version 1 had one list of centres for all classes, and a count for each class at each."""
    centres = [numbers(gene, "centres", -1) for gene in genes]
    tables = [counts(g, "counts", n_classes, len(c)) for g, c in zip(genes, centres, strict=True)]
    return {
        "names": [gene["name"] for gene in genes],
        "annotations": [gene["annotations"] for gene in genes],
        "scores": np.rint(np.array([numbers(g, "scores", n_classes) for g in genes]) * SCORE_STEPS),
        "twins": np.zeros((len(genes), 3)),  # its curves are those of the repeats' mean
        "widths": [gene["width"] for gene in genes],
        "merged": [get(gene, "merged", bool) for gene in genes],
        "lengths": [np.count_nonzero(table, axis=1) for table in tables],
        "centres": np.concatenate(
            [c[t.nonzero()[1]] for c, t in zip(centres, tables, strict=True)]
        ),
        "counts": np.concatenate([table[table > 0] for table in tables]),
    }


def _signatures(marks: np.ndarray, names: list[str], landmarks: np.ndarray) -> dict[str, Any]:
    """Only large studies had them. A small one's samples are known by the curves' centres."""
    count = min(FINGERPRINT_GENES, len(names)) if len(marks) else 0
    (centre,), _, spread = class_moments(landmarks[:, :count], np.zeros(len(landmarks), int), 1)
    unit = np.where(spread > 0, spread, 1)
    return {
        "genes": names[:count],
        "centre": centre,
        "unit": unit,
        "marks": marks[np.argsort(marks[:, 0])],
    }
