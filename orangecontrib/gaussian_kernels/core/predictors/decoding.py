"""Read a predictor file, checking every field before it is used."""

import json
import re
from typing import Any

import numpy as np

from ..data.treatment import KINDS, Treatment
from ..scoring.curves import Curves
from . import earlier_versions
from .fields import LARGEST, annotations, counts, get, number, numbers, require
from .fingerprints import Fingerprints
from .predictor import ELECTIONS, Gene, Predictor, Threshold, Twins, Validation
from .record import STABLE, Calibration, HeldOut, Landmarks, Samples, Training
from .storage import FORMAT, SCORE_STEPS, VERSION, checksum
from .summaries import FIRST_MEAN, MOST_AXES, Summaries


def decode(text: str) -> list[Predictor]:
    try:
        document = json.loads(text)
    except RecursionError:
        raise ValueError("This is no predictor file: it is nested too deeply.") from None
    except ValueError as error:
        raise ValueError(f"The file is cut short, or is no predictor file: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("This is JSON, but no predictor file.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(f"The file has format version {version}. Update the add-on to open it.")
    try:
        require(version in (1, 2, VERSION), "version")
        predictors = from_document(document)
        if document["checksum"] != checksum(document):
            raise ValueError("it was changed after it was saved")
        return predictors
    except KeyError as error:
        raise ValueError(f"The predictor file is damaged: {error} is missing.") from None
    except (TypeError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError(f"The predictor file is damaged: {error}.") from None


def from_document(document: dict[str, Any]) -> list[Predictor]:
    if (version := document["version"]) == 1:
        document = earlier_versions.from_version_1(document)
    if version <= 2:
        document = earlier_versions.from_version_2(document)
    trainings = [_training(item) for item in get(document, "trainings", list)]
    validation = document["validation"] and _validation(document["validation"])
    return [_predictor(item, trainings, validation) for item in get(document, "predictors", list)]


def _validation(item: Any) -> Validation:
    error, low, high = (number(item, key) for key in ("error", "low", "high"))
    panel, method = get(item, "panel", str), get(item, "method", str)
    threshold = None if item["threshold"] is None else _threshold(item["threshold"])
    return Validation(panel, error, low, high, method, get(item, "outdated", bool), threshold)


def _threshold(item: Any) -> Threshold:
    require(isinstance(item["label"], str | int | float), "threshold")
    return Threshold(
        item["label"], get(item, "measure", str), number(item, "wanted"), number(item, "log_odds")
    )


def _predictor(
    item: Any, trainings: list[tuple[Training, list[Gene]]], validation: Validation | None
) -> Predictor:
    training, known = trainings[int(counts(item, "training"))]
    genes = tuple(known[gene] for gene in counts(item, "genes", -1).tolist())
    require(0 < len(genes) == len({gene.name for gene in genes}), "genes")
    require(item["class"] in training.labels, "class")
    require(item["election"] in ELECTIONS, "election")
    return Predictor(
        get(item, "name", str),
        training.labels.index(item["class"]),
        genes,
        training,
        get(item, "enabled", bool),
        get(item, "hand_picked", bool),
        item["election"],
        validation or None,
        get(item, "published", bool),
        get(item, "parent", str),
    )


def _training(item: Any) -> tuple[Training, list[Gene]]:
    labels = tuple(get(item, "classes", list, str | int | float))
    require(len(set(labels)) == len(labels) > 1, "classes")
    colors = tuple(get(item, "colors", list, str))
    well_formed = all(re.fullmatch(r"(#[0-9a-fA-F]{6})?", color) for color in colors)
    require(len(colors) == len(labels) and well_formed, "colors")
    sizes = counts(item, "sizes", len(labels))
    require(sizes.min() > 0, "sizes")
    held_out = HeldOut(
        *(number(item["held_out"], key) for key in ("shrinkage", "inflation", "ridge"))
    )
    require(min(held_out.shrinkage, held_out.inflation, held_out.ridge) > 0, "held_out")
    training = Training(
        get(item, "id", str),
        get(item, "edition", str),
        get(item, "name", str),
        get(item, "class_name", str),
        labels,
        colors,
        tuple(sizes.tolist()),
        int(counts(item, "n_genes")),
        _treatment(item["treatment"]),
        _landmarks(item["landmarks"], len(labels), number(item, "usual_spread")),
        held_out,
        tuple(map(_fingerprints, get(item, "fingerprints", list))),
        None if item["samples"] is None else _samples(item["samples"], len(labels)),
        None if item["calibration"] is None else _calibration(item["calibration"]),
        get(item, "signature", bool),
    )
    return training, _genes(item, training)


def _treatment(item: Any) -> Treatment:
    depth = number(item, "depth") if item["kind"] == "counts" else None
    require(item["kind"] in KINDS and (depth is None or depth > 0), "treatment")
    levels = get(item, "reference", dict)
    return Treatment(item["kind"], depth, {name: number(levels, name) for name in levels})


def _calibration(item: Any) -> Calibration:
    size, labelled = (int(counts(item, key)) for key in ("size", "labelled"))
    require(0 < number(item, "sureness") <= 1, "sureness")
    return Calibration(get(item, "name", str), size, labelled, number(item, "sureness"))


def _landmarks(item: Any, n_classes: int, usual: float) -> Landmarks:
    names = tuple(get(item, "names", list, str))
    roles, table = counts(item, "roles", len(names)), numbers(item, "summaries", len(names), -1)
    require(np.all(roles < 2 * STABLE), "roles")
    require(usual >= 0 and 0 <= table.shape[1] - FIRST_MEAN - n_classes <= MOST_AXES, "summaries")
    known, quality = tuple(annotations(item, len(names))), numbers(item, "quality", 2, 3)
    return Landmarks(names, known, roles, Summaries(table, n_classes, usual), quality)


def _fingerprints(item: Any) -> Fingerprints:
    genes = tuple(get(item, "genes", list, str))
    centre, unit = (numbers(item, key, len(genes)) for key in ("centre", "unit"))
    require(np.all(unit > 0), "unit")
    marks = numbers(item, "marks", -1, -1)
    require(marks.shape[1] in (2, 6), "marks")
    return Fingerprints(genes, centre, unit, marks)


def _samples(item: Any, n_classes: int) -> Samples:
    codes, known = counts(item, "classes", -1), get(item, "annotations", dict, list)
    require(np.all(codes < n_classes), "classes")
    require(all(len(get(known, key, list, str)) == len(codes) for key in known), "samples")
    return Samples(codes, known)


def _genes(owner: Any, training: Training) -> list[Gene]:
    item, n_classes = owner["genes"], len(training.labels)
    names = get(item, "names", list, str)
    values: Any = [None] * len(names)
    if training.samples:
        values = numbers(
            owner["samples"], "values", len(names), len(training.samples.codes), gaps=True
        )
    columns = (
        annotations(item, len(names)),
        _curves(item, len(names), n_classes, training.signature),
        numbers(item, "summaries", len(names), training.landmarks.summaries.table.shape[1]),
        numbers(item, "scores", len(names), n_classes) / SCORE_STEPS,
        values,
        [
            Twins(int(n), *rest) if n else None
            for n, *rest in numbers(item, "twins", len(names), 3).tolist()
        ],
    )
    return [Gene(*fields) for fields in zip(names, *columns, strict=True)]


def _curves(item: Any, n_genes: int, n_classes: int, gaps: bool) -> list[Curves]:
    lengths, widths = counts(item, "lengths", n_genes, n_classes), numbers(item, "widths", n_genes)
    centres = numbers(item, "centres", lengths.sum())
    single = item["counts"] is None
    weights = np.ones(len(centres), dtype=int) if single else counts(item, "counts", len(centres))
    require((gaps or np.all(lengths > 0)) and np.all(weights > 0), "counts")
    edges = np.cumsum(lengths.sum(axis=1))[:-1]
    columns = np.split(centres, edges), np.split(weights, edges), lengths
    merged = counts(item, "merged", n_genes).astype(bool).tolist()
    curves = [Curves(*fields) for fields in zip(widths.tolist(), *columns, merged, strict=True)]
    require(all(1 / LARGEST < c.width > (c.ends[1] - c.ends[0]) / 101 for c in curves), "widths")
    return curves
