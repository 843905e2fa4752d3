"""Every rule by which a call is withheld."""

from enum import IntEnum

import numpy as np
from scipy.special import softmax

from ..constants import STRICTNESS, Limits
from .reading import Reader, Readout


class Doubt(IntEnum):
    """Why a call is withheld. Of several reasons, the highest is given."""

    NONE = 0
    BETWEEN = 1
    UNLIKE = 2
    NO_PREDICTOR = 3
    ONE_CLASS = 4
    MAY_BE_FOREIGN = 5
    FOREIGN = 6  # from here on, the data failed a check, and the sample has no probabilities
    OFF_SCALE = 7
    FAILED = 8
    TOO_FEW = 9
    MAY_BE_CT = 10
    NO_REFERENCE = 11


# Scripts compare with these, so they are part of the interface.
REASONS = {
    Doubt.NONE: "",
    Doubt.BETWEEN: "between {} and {}",
    Doubt.UNLIKE: "unlike any class",
    Doubt.NO_PREDICTOR: "like a class that has no predictor",
    Doubt.ONE_CLASS: "the cohort may hold a single class",
    Doubt.MAY_BE_FOREIGN: "may not be the training tissue",
    Doubt.FOREIGN: "unlike the training tissue",
    Doubt.OFF_SCALE: "does not fit the training scale",
    Doubt.FAILED: "the sample seems to have failed",
    Doubt.TOO_FEW: "too few genes",
    Doubt.MAY_BE_CT: "the values may be Ct values",
    Doubt.NO_REFERENCE: "its reference genes failed",
}


def limits_of(strictness: str) -> Limits:
    if strictness not in STRICTNESS:
        raise ValueError(f"strictness must be one of {tuple(STRICTNESS)}, not {strictness!r}.")
    return STRICTNESS[strictness]


def signs(readout: Readout, reader: Reader, limits: Limits) -> dict[Doubt, np.ndarray]:
    """Marks the samples that fail each check of one training."""
    faint = (readout.resemblance < limits.resemblance) | (readout.similarity < limits.similarity)
    return {
        Doubt.BETWEEN: faint,
        Doubt.UNLIKE: faint & ~_two_way(readout.log_odds),
        Doubt.ONE_CLASS: readout.coherence < limits.coherence,
        Doubt.MAY_BE_FOREIGN: readout.agreement < limits.agreement,
        Doubt.FOREIGN: readout.foreign,
        Doubt.OFF_SCALE: readout.off_scale,
        Doubt.FAILED: readout.failed | readout.flat,
        Doubt.TOO_FEW: (readout.cast.sum(axis=1) == 0) | reader.is_blind,
        Doubt.MAY_BE_CT: ~readout.flat & reader.unsure,
        Doubt.NO_REFERENCE: readout.without_reference,
    }


def gravest(signs: dict[Doubt, np.ndarray]) -> np.ndarray:
    return np.max([np.where(sign, doubt, Doubt.NONE) for doubt, sign in signs.items()], axis=0)


def is_clear(readout: Readout, reader: Reader, limits: Limits) -> np.ndarray:
    """Marks the samples that one training by itself would call."""
    likely = softmax(readout.log_odds, axis=1).max(axis=1) >= limits.probability
    return likely & (gravest(signs(readout, reader, limits)) == Doubt.NONE)


def _two_way(log_odds: np.ndarray) -> np.ndarray:
    """Two classes lie close together and well ahead of any third, as for a mixture of them."""
    ranked = -np.sort(-log_odds, axis=1)
    third = ranked[:, 2] if ranked.shape[1] > 2 else -np.inf
    return 3 * (ranked[:, 0] - ranked[:, 1]) < ranked[:, 1] - third
