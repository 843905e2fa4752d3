"""The predictor file: versioned JSON, described in doc/file-format.md."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .predictor import Predictor, Validation
from .record import Training

FORMAT, VERSION = "gaussian-kernels-predictors", 1
MAX_BYTES = 200_000_000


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
    return _pretty(document | {"checksum": checksum(document)}) + "\n"


def checksum(document: dict[str, Any]) -> str:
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
