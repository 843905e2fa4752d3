"""How far the calls for a whole table can be trusted."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.stats import binom

from .result import Prediction

_MOST_GENES, _HALF = 0.8, 0.5
_SURE, _UNSURE = 0.9, 0.8  # expected shares of right calls
_BY_CHANCE = 0.01


class Source(Enum):
    TRAINING = 0
    CALIBRATED = 1
    ELSEWHERE = 2  # another platform or batch


class Trust(Enum):
    NONE = 0  # there are no calls
    LOW = 1
    FAIR = 2
    HIGH = 3


@dataclass(frozen=True)
class Verdict:
    found: int  # of the predictors' genes
    wanted: int
    source: Source
    called: float  # the share of the samples
    right: float  # the share of the calls that is expected to be; NaN without calls
    contradicted: bool  # known classes show more errors than that explains

    @classmethod
    def of(cls, result: Prediction, wrong: np.ndarray, judged: np.ndarray) -> "Verdict":
        """`judged` marks the new samples of a known class, and `wrong` those that another won."""
        polls, called = result.polls, result.called
        unread = {gene.key for predictor in result.unread for gene in predictor.genes}
        source = Source.TRAINING
        if any(2 * poll.returns.moved.sum() >= len(called) for poll in polls):
            source = Source.ELSEWHERE
        elif any(poll.panel.training.calibration for poll in polls):
            source = Source.CALIBRATED
        checked = called & judged
        rate = 1 - np.mean(result.confidence[checked]) if checked.any() else 1.0
        return cls(
            sum(len(poll.shared.in_panel) for poll in polls),
            sum(len(poll.panel.genes) for poll in polls) + len(unread),
            source,
            float(called.mean()),
            float(np.mean(result.confidence[called])) if called.any() else np.nan,
            # The probabilities' own slack must not count as a contradiction in a large table.
            binom.sf(np.sum(checked & wrong) - 1, checked.sum(), min(rate + 0.05, 1)) < _BY_CHANCE,
        )

    @property
    def few_genes(self) -> bool:
        return self.found < _HALF * self.wanted

    @property
    def few_calls(self) -> bool:
        return self.called < _HALF

    @property
    def trust(self) -> Trust:
        if not self.called:
            return Trust.NONE
        if self.contradicted or self.few_genes or self.few_calls or self.right < _UNSURE:
            return Trust.LOW
        whole = self.found >= _MOST_GENES * self.wanted and self.right >= _SURE
        return Trust.HIGH if whole and self.source != Source.ELSEWHERE else Trust.FAIR
