"""Read a predictor file, checking every field before it is used."""

import json
import re
from typing import Any

import numpy as np

from ..data.treatment import KINDS, Treatment
from ..scoring.curves import Curves
from .predictor import ELECTIONS, Gene, Predictor, Validation
from .record import Reference, Training
from .storage import FORMAT, VERSION, checksum

_LARGEST = 1e100  # squares of stored numbers must stay finite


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
        _require(version == VERSION, "version")
        trainings = {t.id: t for t in map(_decode_training, _get(document, "trainings", list))}
        validation = _decode_validation(document["validation"])
        items = _get(document, "predictors", list)
        predictors = [_decode_predictor(item, trainings, validation) for item in items]
        if document["checksum"] != checksum(document):
            raise ValueError("it was changed after it was saved")
        return predictors
    except KeyError as error:
        raise ValueError(f"The predictor file is damaged: {error} is missing.") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"The predictor file is damaged: {error}.") from None


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(f"'{what}' is not as it should be")


def _get(item: Any, key: str, kind: Any, of: Any = None) -> Any:
    """A field of the given type; `of` is the type of a list's items or a dict's values."""
    value = item[key]
    _require(isinstance(value, kind), key)
    if of:
        _require(all(isinstance(x, of) for x in (value.values() if kind is dict else value)), key)
    return value


def _array(item: Any, key: str, *shape: int, gaps: bool = False) -> np.ndarray:
    """Numbers of this shape, where -1 stands for any length."""
    array = np.array(item[key], dtype=float)
    if not array.size and 0 in shape:
        return array.reshape(shape)
    fits = array.ndim == len(shape) and all(
        n in (-1, m) for n, m in zip(shape, array.shape, strict=True)
    )
    _require(fits and np.all((np.abs(array) < _LARGEST) | (gaps & np.isnan(array))), key)
    return array


def _counts(item: Any, key: str, *shape: int) -> np.ndarray:
    array = _array(item, key, *shape)
    _require(np.all((array >= 0) & (array < 2**31) & (array == np.rint(array))), key)
    return array.astype(int)


def _decode_validation(item: Any) -> Validation | None:
    if item is None:
        return None
    error, low, high = (float(_array(item, key)) for key in ("error", "low", "high"))
    return Validation(_get(item, "panel", str), error, low, high, _get(item, "method", str))


def _decode_training(item: Any) -> Training:
    labels = tuple(_get(item, "classes", list, str | int | float))
    _require(len(set(labels)) == len(labels) > 1, "classes")
    colors = tuple(_get(item, "colors", list, str))
    _require(
        len(colors) == len(labels) and all(re.fullmatch(r"(#[0-9a-fA-F]{6})?", c) for c in colors),
        "colors",
    )
    codes = _counts(item, "row_classes", -1)
    _require(
        len(codes) and codes.max() == len(labels) - 1 and np.bincount(codes).min() > 1,
        "row_classes",
    )
    _require(np.all(np.diff(codes) >= 0), "row_classes")
    samples = _get(item, "samples", dict, list)
    _require(all(len(_get(samples, key, list, str)) == len(codes) for key in samples), "samples")
    kind = item["treatment"]["kind"]
    depth = float(_array(item["treatment"], "depth")) if kind == "counts" else None
    _require(kind in KINDS and (depth is None or depth > 0), "treatment")
    discount = float(_array(item, "discount"))
    _require(0 <= discount <= 1, "discount")
    return Training(
        _get(item, "id", str),
        _get(item, "name", str),
        _get(item, "class_name", str),
        labels,
        colors,
        tuple(_counts(item, "sizes", len(labels)).tolist()),
        int(_counts(item, "n_genes")),
        Treatment(kind, depth),
        codes,
        _decode_reference(item["reference"], len(codes)),
        _array(item, "signatures", 2, -1).T,
        discount,
        samples,
    )


def _decode_reference(item: Any, n_rows: int) -> Reference:
    genes = tuple(_get(item, "genes", list, str))
    annotations = _get(item, "annotations", list, dict)
    texts = (text for known in annotations for text in known.values())
    _require(
        len(annotations) == len(genes) and all(isinstance(t, str) for t in texts), "annotations"
    )
    roles = _counts(item, "roles", len(genes))
    _require(np.all(roles < 8), "roles")
    return Reference(
        genes, tuple(annotations), roles, _array(item, "values", len(genes), n_rows, gaps=True).T
    )


def _decode_predictor(
    item: Any, trainings: dict[str, Training], validation: Validation | None
) -> Predictor:
    training = trainings[_get(item, "training", str)]
    genes = tuple(_decode_gene(gene, training) for gene in _get(item, "genes", list))
    _require(0 < len(genes) == len({gene.name for gene in genes}), "genes")
    _require(item["class"] in training.labels, "class")
    _require(item["election"] in ELECTIONS, "election")
    return Predictor(
        _get(item, "name", str),
        training.labels.index(item["class"]),
        genes,
        training,
        _get(item, "enabled", bool),
        _get(item, "hand_picked", bool),
        item["election"],
        validation,
    )


def _decode_gene(item: Any, training: Training) -> Gene:
    width, centres = float(_array(item, "width")), _array(item, "centres", -1)
    _require(len(centres) and np.all(np.diff(centres) >= 0), "centres")
    _require(width > 1 / _LARGEST and np.ptp(centres) < 101 * width, "width")
    counts = _counts(item, "counts", len(training.labels), len(centres)).T
    _require(np.all((counts.sum(axis=0) > 0) & (counts.sum(axis=0) <= training.sizes)), "counts")
    return Gene(
        _get(item, "name", str),
        _get(item, "annotations", dict, str),
        Curves(width, centres, counts, _get(item, "merged", bool)),
        _array(item, "values", len(training.codes), gaps=True),
        tuple(_array(item, "scores", len(training.labels)).tolist()),
    )
