"""The predictor file: versioned JSON, described in doc/file-format.md."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .curves import Curves
from .election import ELECTIONS
from .predictor import Gene, Predictor, Validation
from .record import Reference, Training
from .treatment import KINDS, Treatment

FORMAT, VERSION = "gaussian-kernels-predictors", 1
MAX_BYTES = 200_000_000
_LARGEST = 1e100  # squares of stored numbers must stay finite


def write(path: str | PathLike[str], text: str) -> None:
    """All or nothing: a failure leaves an earlier file as it was."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | PathLike[str]) -> str:
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"This is no predictor file: it is over {MAX_BYTES // 10**6} MB.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("This is no predictor file: it is not UTF-8 text.") from None


def encode(predictors: Sequence[Predictor], validation: Validation | None) -> str:
    trainings: dict[str, Training] = {}
    for predictor in predictors:
        trainings.setdefault(predictor.training.id, predictor.training)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "validation": validation and asdict(validation),
        "predictors": [_encode_predictor(predictor) for predictor in predictors],
        "trainings": [_encode_training(training) for training in trainings.values()],
    }
    return _pretty(document | {"checksum": _checksum(document)}) + "\n"


def _checksum(document: dict[str, Any]) -> str:
    """Of the content, not its layout: one changed digit would otherwise change calls unseen."""
    content = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(
        json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def _pretty(item: Any, indent: str = "") -> str:
    """JSON with a line for each key, but lists of plain values on one line."""
    inner = indent + " "
    if isinstance(item, dict) and any(isinstance(value, dict | list) for value in item.values()):
        lines = [f"{inner}{_pretty(key)}: {_pretty(value, inner)}" for key, value in item.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(item, list) and item and isinstance(item[0], dict | list):
        return "[\n" + ",\n".join(inner + _pretty(part, inner) for part in item) + f"\n{indent}]"
    return json.dumps(item, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _plain(array: np.ndarray) -> list[Any]:
    """Nested lists with null for a gap, and whole numbers without their ".0"."""
    cells = array.astype(object)
    whole = (array == np.rint(array)) & (np.abs(array) < 2**53)
    cells[whole] = array[whole].astype(np.int64)
    cells[np.isnan(array)] = None
    return cells.tolist()


def _encode_predictor(predictor: Predictor) -> dict[str, Any]:
    return {
        "name": predictor.name,
        "class": predictor.label,
        "training": predictor.training.id,
        "enabled": predictor.enabled,
        "hand_picked": predictor.hand_picked,
        "election": predictor.election,
        "genes": [
            {
                "name": gene.name,
                "annotations": dict(gene.annotations),
                "scores": list(gene.scores),
                "width": gene.curves.width,
                "merged": gene.curves.merged,
                "centres": _plain(gene.curves.centres),
                "counts": gene.curves.counts.T.tolist(),
                "values": _plain(gene.values),
            }
            for gene in predictor.genes
        ],
    }


def _encode_training(training: Training) -> dict[str, Any]:
    reference = training.reference
    return {
        "id": training.id,
        "name": training.name,
        "class_name": training.class_name,
        "classes": list(training.labels),
        "colors": list(training.colors),
        "sizes": list(training.sizes),
        "n_genes": training.n_genes,
        "treatment": asdict(training.treatment),
        "discount": training.discount,
        "row_classes": training.codes.tolist(),
        "samples": {key: list(texts) for key, texts in training.samples.items()},
        "reference": {
            "genes": list(reference.genes),
            "annotations": [dict(known) for known in reference.annotations],
            "roles": reference.roles.tolist(),
            "values": _plain(reference.values.T),
        },
        "signatures": _plain(training.signatures.T),
    }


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
        if document["checksum"] != _checksum(document):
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
