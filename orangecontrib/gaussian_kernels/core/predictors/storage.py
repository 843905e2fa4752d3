"""The predictor file: versioned JSON, described in doc/file-format.md."""

import errno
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

from .fields import packed
from .predictor import Gene, Predictor, Validation
from .record import Training

FORMAT, VERSION = "gaussian-kernels-predictors", 3
MAX_BYTES = 1_000_000_000
SCORE_STEPS = 10_000


def write(path: str | PathLike[str], content: bytes) -> None:
    """All or nothing: a failure leaves an earlier file as it was."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "It is read-only")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | PathLike[str]) -> str:
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"This is no predictor file: it is over {MAX_BYTES // 10**6:,} MB.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("This is no predictor file: it is not UTF-8 text.") from None


def encode(predictors: Sequence[Predictor], validation: Validation | None) -> str:
    trainings: dict[tuple[Any, ...], Training] = {}
    genes: dict[tuple[Any, ...], dict[tuple[str, float], Gene]] = {}
    for predictor in predictors:
        trainings.setdefault(_record(predictor), predictor.training)
        own = genes.setdefault(_record(predictor), {})
        own |= {gene.key: gene for gene in predictor.genes}
    places = {record: {key: i for i, key in enumerate(own)} for record, own in genes.items()}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "validation": validation and asdict(validation),
        "predictors": [
            _predictor(p, list(trainings).index(_record(p)), places[_record(p)]) for p in predictors
        ],
        "trainings": [_training(t, list(genes[key].values())) for key, t in trainings.items()],
    }
    text = _pretty(document | {"checksum": checksum(document)}) + "\n"
    if len(text.encode()) > MAX_BYTES:
        raise ValueError(
            f"These predictors would take over {MAX_BYTES // 10**6:,} MB. Use fewer genes a class."
        )
    return text


def _record(predictor: Predictor) -> tuple[Any, ...]:
    return *predictor.training.key, predictor.training.samples is None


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
    if isinstance(item, list) and item and isinstance(item[0], dict | list) and any(item):
        return "[\n" + ",\n".join(inner + _pretty(part, inner) for part in item) + f"\n{indent}]"
    return json.dumps(item, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _predictor(
    predictor: Predictor, training: int, places: dict[tuple[str, float], int]
) -> dict[str, Any]:
    return {
        "name": predictor.name,
        "class": predictor.label,
        "training": training,
        "enabled": predictor.enabled,
        "hand_picked": predictor.hand_picked,
        "published": predictor.published,
        "parent": predictor.parent,
        "election": predictor.election,
        "genes": [places[gene.key] for gene in predictor.genes],
    }


def _training(training: Training, genes: Sequence[Gene]) -> dict[str, Any]:
    landmarks, samples = training.landmarks, training.samples
    return {
        "id": training.id,
        "edition": training.edition,
        "name": training.name,
        "class_name": training.class_name,
        "classes": list(training.labels),
        "colors": list(training.colors),
        "sizes": list(training.sizes),
        "n_genes": training.n_genes,
        "treatment": asdict(training.treatment),
        "held_out": asdict(training.held_out),
        "calibration": training.calibration and asdict(training.calibration),
        "signature": training.signature,
        "usual_spread": landmarks.summaries.usual,
        "genes": _genes(genes),
        "landmarks": {
            "names": list(landmarks.genes),
            "annotations": [dict(known) for known in landmarks.annotations],
            "roles": packed(landmarks.roles),
            "summaries": packed(landmarks.summaries.table),
            "quality": landmarks.quality.tolist(),
        },
        "fingerprints": [
            {"genes": list(one.genes)}
            | {key: packed(getattr(one, key)) for key in ("centre", "unit", "marks")}
            for one in training.fingerprints
        ],
        "samples": samples
        and {
            "classes": samples.codes.tolist(),
            "annotations": {key: list(texts) for key, texts in samples.annotations.items()},
            "values": packed([gene.values for gene in genes]),
        },
    }


def _genes(genes: Sequence[Gene]) -> dict[str, Any]:
    curves = [gene.curves for gene in genes]
    counts = np.concatenate([one.counts for one in curves])
    return {
        "names": [gene.name for gene in genes],
        "annotations": [dict(gene.annotations) for gene in genes],
        "scores": packed(np.rint(np.array([gene.scores for gene in genes]) * SCORE_STEPS)),
        "summaries": packed([gene.summary for gene in genes]),
        "twins": packed([gene.twins or (0, 0, 0) for gene in genes]),
        "widths": packed([one.width for one in curves]),
        "merged": packed([one.merged for one in curves]),
        "lengths": packed([one.lengths for one in curves]),
        "centres": packed(np.concatenate([one.centres for one in curves])),
        "counts": None if counts.max(initial=1) == 1 else packed(counts),
    }
