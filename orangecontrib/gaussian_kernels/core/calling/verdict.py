"""What a table's values showed, and how many of its calls can be expected to be right."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import betabinom

from ..constants import BEST_ACCURACY, CONCENTRATION_AT_HOME, CONCENTRATION_ELSEWHERE
from ..predictors.predictor import Predictor, Validation
from ..predictors.record import Training
from .alignment import Align
from .reading import Reader, Readout


@dataclass(frozen=True, eq=False)
class Findings:
    """Of one training."""

    training: Training
    predictors: list[Predictor]
    found: int  # of the predictors' genes
    wanted: int
    step: str  # see `Conversion`, also for the next
    turned: bool
    reference_genes: list[str]
    align: Align
    moved: int  # samples that were not used as they came
    is_elsewhere: bool  # most samples come from another platform or batch
    laboratories: list[int]  # the size of each part of the table, as far as it was looked at
    mixes: list[np.ndarray]  # the classes' shares in each part that was read as a cohort
    known: int  # samples whose class was used
    contradicted: np.ndarray  # samples whose class was not, since their values oppose it

    @classmethod
    def of(cls, reader: Reader, readout: Readout) -> Self:
        alignment, conversion = reader.alignment, reader.alignment.conversion
        cohorts = [part.cohorts[0] for part in alignment.parts if part.cohorts]
        return cls(
            reader.panel.training,
            reader.panel.predictors,
            len(alignment.shared.in_panel),
            len(reader.panel.genes),
            conversion.step,
            conversion.turned,
            list(conversion.amounts.levels) if conversion.amounts else [],
            alignment.align,
            int(readout.moved.sum()),
            bool(readout.elsewhere.mean() >= 0.5),
            [len(part.rows) for part in alignment.parts],
            [cohort.mix for cohort in cohorts] if readout.moved.any() else [],
            int(sum(cohort.known.sum() for cohort in cohorts)),
            alignment.contradicted,
        )


def expected_accuracy(
    confidence: np.ndarray, elsewhere: bool, validation: Validation | None
) -> tuple[float, float]:
    """A table's calls share their errors, so its accuracy scatters round their mean probability
    more widely than independent calls would: as a beta-binomial."""
    if not len(confidence):
        return np.nan, np.nan
    mean, best = float(confidence.mean()), 1 - validation.low if validation else 1.0
    mean = np.clip(min(mean, 1 - validation.error) if validation else mean, 0.01, BEST_ACCURACY)
    shape = np.array([mean, 1 - mean]) * (
        CONCENTRATION_ELSEWHERE if elsewhere else CONCENTRATION_AT_HOME
    )
    low, high = betabinom.ppf([0.1, 0.9], len(confidence), *shape) / len(confidence)
    return float(min(low, mean)), float(min(high, best))
