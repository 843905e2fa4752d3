"""Every rule by which a call is withheld."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .cohort import MIXED, VAGUE
from .poll import Poll, Returns


class Doubt(IntEnum):
    """Why a call is withheld. Of several reasons, the highest is given."""

    NONE = 0
    BETWEEN = 1
    UNLIKE = 2
    NO_PREDICTOR = 3
    ONE_CLASS = 4
    FOREIGN = 5
    OFF_SCALE = 6
    FAILED = 7
    TOO_FEW = 8
    MAY_BE_CT = 9
    NO_REFERENCE = 10


# Scripts compare with these, so they are part of the interface.
REASONS = {
    Doubt.NONE: "",
    Doubt.BETWEEN: "between {} and {}",
    Doubt.UNLIKE: "unlike any class",
    Doubt.NO_PREDICTOR: "like a class that has no predictor",
    Doubt.ONE_CLASS: "the cohort may hold a single class",
    Doubt.FOREIGN: "unlike the training tissue",
    Doubt.OFF_SCALE: "does not fit the training scale",
    Doubt.FAILED: "the sample seems to have failed",
    Doubt.TOO_FEW: "too few genes",
    Doubt.MAY_BE_CT: "the values may be Ct values",
    Doubt.NO_REFERENCE: "its reference genes failed",
}


class Limits(NamedTuple):
    """The least that a call needs."""

    probability: float
    likeness: float  # 1 is a usual member's
    structure: float  # of a cohort whose levels say nothing; 1 is that of a single class


# At "normal", about nine calls in ten are right across studies; doc/measurements.md has the rates.
STRICTNESS = {
    "lenient": Limits(0.0, 0.2, 1.3),
    "normal": Limits(0.65, 0.48, MIXED),
    "strict": Limits(0.9, 0.7, 2.5),
}


def limits_of(strictness: str) -> Limits:
    if strictness not in STRICTNESS:
        raise ValueError(f"strictness must be one of {tuple(STRICTNESS)}, not {strictness!r}.")
    return STRICTNESS[strictness]


def of_panel(poll: Poll, limits: Limits) -> np.ndarray:
    """Each sample's reason not to trust this panel at all."""
    return _gravest(signs(poll, limits))


def signs(poll: Poll, limits: Limits) -> dict[Doubt, np.ndarray]:
    """Marks the samples that fail each check."""
    returns = poll.returns
    platform = poll.alignment.cohort.platform if poll.alignment.cohort else None
    one_class = (
        platform is not None
        and platform.vagueness > VAGUE
        and platform.structure < limits.structure
    )
    faint = returns.likeness < limits.likeness
    return {
        Doubt.BETWEEN: faint,
        Doubt.UNLIKE: faint & ~_two_way(returns),
        Doubt.ONE_CLASS: returns.moved & one_class,
        Doubt.FOREIGN: returns.foreign,
        Doubt.OFF_SCALE: returns.off_scale,
        Doubt.FAILED: returns.failed,
        Doubt.TOO_FEW: returns.cast.sum(axis=1) == 0,
        Doubt.MAY_BE_CT: returns.moved & poll.alignment.conversion.unsure,
        Doubt.NO_REFERENCE: poll.alignment.without_reference(np.arange(len(faint))),
    }


def of_call(
    panels: np.ndarray,
    untested: np.ndarray,
    outvoted: np.ndarray,
    probability: np.ndarray,
    tie: np.ndarray,
    limits: Limits,
) -> np.ndarray:
    """Each sample's reason.

    panels       samples x panels, from `of_panel`; one panel without doubt is enough
    untested     no gene of some class is left; fewer gaps only lower the odds
    outvoted     the likeliest class has no predictor
    probability  the winner's
    """
    own = _gravest(
        {
            Doubt.BETWEEN: tie | (probability < limits.probability),
            Doubt.NO_PREDICTOR: outvoted,
            Doubt.TOO_FEW: untested,
        }
    )
    return np.maximum(own, panels.min(axis=1))


def _two_way(returns: Returns) -> np.ndarray:
    """Two classes lie close together and well ahead of any third, as for a mixture of them."""
    ranked = -np.sort(-returns.results, axis=1)
    third = ranked[:, 2] if ranked.shape[1] > 2 else -np.inf
    return (3 * (ranked[:, 0] - ranked[:, 1]) < ranked[:, 1] - third) & ~returns.lost


def _gravest(signs: dict[Doubt, np.ndarray]) -> np.ndarray:
    return np.max([np.where(sign, doubt, Doubt.NONE) for doubt, sign in signs.items()], axis=0)
