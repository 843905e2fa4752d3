"""Predictors as they travel between widgets."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape
from typing import Any

from orangewidget.utils.signals import PartialSummary, summarize

from ...core import Predictor, PredictorSet, Trainer
from ...text.phrases import counted

SHARED = "#"  # in an origin: what follows only tells widgets of one origin apart


class Offer(PredictorSet):
    """Predictors with keys that outlast retraining, and the means to retrain them."""

    def __init__(
        self, origin: str, sender: object, by_key: Mapping[str, Predictor], trainer: Trainer | None
    ) -> None:
        super().__init__(with_live_record(predictor, trainer) for predictor in by_key.values())
        self.origin, self.sender = origin, sender  # the first is saved, the second is not
        self.keys, self.trainer = list(by_key), trainer


def pack(by_key: Mapping[str, Predictor], sample_names: bool = False) -> dict[str, Any]:
    """As literals for a workflow, in the predictor file's own format.

    A file holds one validation, so each training record gets a file of its own.
    """
    groups: dict[int, list[str]] = {}
    for key, predictor in by_key.items():
        groups.setdefault(id(predictor.training.landmarks), []).append(key)
    files = [
        (keys, PredictorSet(by_key[key] for key in keys).to_json(sample_names=sample_names))
        for keys in groups.values()
    ]
    names = [(key, predictor.name) for key, predictor in by_key.items()]  # a file numbers repeats
    return {"names": names, "files": files} if by_key else {}


def unpack(stored: Mapping[str, Any]) -> dict[str, Predictor]:
    by_key: dict[str, Predictor] = {}
    for keys, text in stored.get("files", ()):
        by_key.update(zip(keys, PredictorSet.from_json(text), strict=True))
    return {key: replace(by_key[key], name=name) for key, name in stored.get("names", ())}


def with_live_record(predictor: Predictor, trainer: Trainer | None) -> Predictor:
    """Workflows are saved without samples; the same data upstream bring them back."""
    return trainer.adopted(predictor) if trainer and is_current(predictor, trainer) else predictor


def is_current(predictor: Predictor, trainer: Trainer | None) -> bool:
    return trainer is not None and trainer.training.id == predictor.training.id


def is_stale(predictor: Predictor, trainer: Trainer | None) -> bool:
    return predictor.hand_picked and trainer is not None and not is_current(predictor, trainer)


@summarize.register(PredictorSet)
def _summarize(predictors: PredictorSet) -> PartialSummary:
    lines = [f"{escape(p.name)}: {counted(len(p.genes), 'gene')}" for p in predictors.active[:20]]
    headline = f"<b>{counted(len(predictors.active), 'predictor')}</b>"
    return PartialSummary(len(predictors.active), "<br>".join([headline, *lines]))
