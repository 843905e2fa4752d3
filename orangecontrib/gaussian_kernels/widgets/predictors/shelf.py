"""The Class Predictors list: what comes in, overlaid with what the user did to it."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...core import Predictor, PredictorSet, Trainer
from ...core.predictors.signatures import named_as_their_classes
from ..common.offer import SHARED, Offer, is_current, is_stale, with_live_record

_UNDO_STEPS = 100


@dataclass(frozen=True)
class Edits:
    """A name or a switch is laid over a predictor, which goes on following its source.
    A predictor whose genes were changed, or that came from a file, is kept whole."""

    marks: dict[str, dict[str, Any]] = field(default_factory=dict)  # name, enabled, parent, deleted
    kept: dict[str, Predictor] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Entry:
    key: str
    predictor: Predictor
    trainer: Trainer | None  # its source's present data

    @property
    def stale(self) -> bool:
        return is_stale(self.predictor, self.trainer)


class Shelf:
    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.history: list[Edits] = []
        self._names: dict[object, str] = {}  # by sender; they outlast other links
        self._incoming: dict[str, Predictor] = {}
        self._trainers: dict[str, Trainer | None] = {}

    def receive(self, inputs: Sequence[PredictorSet]) -> None:
        self._incoming, self._trainers = {}, {}
        for predictors in inputs:
            offer = predictors if isinstance(predictors, Offer) else None
            origin = self._names.get(offer.sender, "") if offer else ""
            origin = origin or (offer.origin.partition(SHARED)[0] if offer else "input")
            while origin in self._trainers:
                origin += "'"
            if offer:
                self._names.setdefault(offer.sender, origin)
            self._trainers[origin] = offer.trainer if offer else None
            keys = offer.keys if offer else [predictor.name for predictor in predictors]
            self._incoming |= {
                f"{origin}/{key}": p for key, p in zip(keys, predictors, strict=True)
            }

    def entries(self) -> list[Entry]:
        entries = []
        for key, predictor in (self._incoming | self.edits.kept).items():
            marks = self.edits.marks.get(key, {})
            if not marks.get("deleted"):
                trainer = self._trainer_of(key, predictor)
                entries.append(
                    Entry(key, replace(with_live_record(predictor, trainer), **marks), trainer)
                )
        named = named_as_their_classes(PredictorSet(e.predictor for e in entries).predictors)
        return [replace(entry, predictor=p) for entry, p in zip(entries, named, strict=True)]

    def kept(self) -> dict[str, Predictor]:
        """Without their marks, which are saved beside them."""
        return {
            key: with_live_record(predictor, self._trainer_of(key, predictor))
            for key, predictor in self.edits.kept.items()
        }

    def _trainer_of(self, key: str, predictor: Predictor) -> Trainer | None:
        same_data = (t for t in self._trainers.values() if is_current(predictor, t))
        return self._trainers.get(key.partition("/")[0]) or next(same_data, None)

    def deleted(self) -> list[str]:
        """Keys of incoming predictors that the user deleted."""
        return [key for key in self._incoming if self.edits.marks.get(key, {}).get("deleted")]

    def mark(self, key: str, **marks: Any) -> None:
        self._commit(marks=self.edits.marks | {key: self.edits.marks.get(key, {}) | marks})

    def group(self, keys: Sequence[str], parent: str) -> None:
        marks = self.edits.marks
        self._commit(marks=marks | {key: marks.get(key, {}) | {"parent": parent} for key in keys})

    def keep(self, predictors: dict[str, Predictor]) -> None:
        self._commit(kept=self.edits.kept | predictors)

    def add(self, predictors: Iterable[Predictor]) -> None:
        self.keep({f"file/{uuid.uuid4().hex}": predictor for predictor in predictors})

    def delete(self, keys: Sequence[str]) -> None:
        self._commit(
            marks=self.edits.marks | {key: {"deleted": True} for key in keys},
            kept={key: p for key, p in self.edits.kept.items() if key not in keys},
        )

    def restore(self) -> None:
        self._commit(marks={key: m for key, m in self.edits.marks.items() if not m.get("deleted")})

    def undo(self) -> None:
        if self.history:
            self.edits = self.history.pop()

    def _commit(self, **changes: Any) -> None:
        self.history = [*self.history[-_UNDO_STEPS:], self.edits]
        self.edits = replace(self.edits, **changes)
