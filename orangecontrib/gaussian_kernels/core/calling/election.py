"""The plain vote: each gene votes for its tallest curve, and the highest share wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..predictors.predictor import Gene
from ..scoring.areas import two_tallest
from ..scoring.curves import log_heights_at

NO_CLASS, NO_VOTE = -1, -2
TIED_HEIGHTS = 1e-9  # in log space


def tallest(log_heights: np.ndarray) -> np.ndarray:
    """Each row's vote: a class code, or NO_CLASS where two curves are equally tall."""
    top, second = two_tallest(log_heights.T)
    return np.where(top - second < TIED_HEIGHTS, NO_CLASS, log_heights.argmax(axis=1))


def ballots(genes: Sequence[Gene], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Heights (samples x genes x classes) and votes (samples x genes) at these values."""
    heights = np.full((*values.shape, len(genes[0].scores)), np.nan)
    votes = np.full(values.shape, NO_VOTE)
    if len(values) == 1 and len(known := np.flatnonzero(np.isfinite(values[0]))):
        table = log_heights_at([genes[gene].curves for gene in known.tolist()], values[0, known])
        heights[0, known], votes[0, known] = np.exp(table), tallest(table)
        return heights, votes
    for place, (gene, column) in enumerate(zip(genes, values.T, strict=True)):
        known = np.isfinite(column)
        table, index = gene.curves.read(column[known])
        heights[known, place], votes[known, place] = np.exp(table)[index], tallest(table)[index]
    return heights, votes


@dataclass(frozen=True, eq=False)
class Outcome:
    winner: np.ndarray  # a predictor's index for each sample; -1 without one
    runner_up: np.ndarray  # the best predictor of another class
    margin: np.ndarray  # the winner's lead; 0 is a tie


def elect(keys: Sequence[np.ndarray], classes: np.ndarray, standing: np.ndarray) -> Outcome:
    """Later `keys` break the ties of the first. They and `standing` are samples x predictors."""
    rows, results = np.arange(len(standing)), keys[0]

    def best(among: np.ndarray) -> np.ndarray:
        for key in (*keys, -classes):
            key = np.where(among, key, -np.inf)
            among = among & (key >= key.max(axis=1, keepdims=True) - 1e-12)
        return np.where(among.any(axis=1), among.argmax(axis=1), -1)

    winner = best(standing)
    runner_up = best(standing & (classes != classes[winner, None]))
    lead = np.where(runner_up < 0, np.inf, results[rows, winner] - results[rows, runner_up])
    return Outcome(winner, runner_up, np.where(lead < 1e-12, 0, lead))


def by_votes(
    own: np.ndarray,
    heights: np.ndarray,
    cast: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    standing: np.ndarray,
) -> Outcome:
    """From `Counter.tally`. A predictor that lost far more genes than another cannot win so."""
    left, cast = standing * cast / sizes, np.maximum(cast, 1)
    fair = standing & (2 * left >= left.max(axis=1, keepdims=True))
    return elect([own / cast, np.round(heights / cast, 5)], classes, fair)
