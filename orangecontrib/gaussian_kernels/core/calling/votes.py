"""The plain vote: each gene votes for its tallest curve, and the highest share wins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ..predictors.panel import Panel
from ..predictors.predictor import Gene
from ..scoring.areas import two_tallest
from ..threads import checkpoint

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
    for place, (gene, column) in enumerate(zip(genes, values.T, strict=True)):
        known = np.isfinite(column)
        table, index = gene.curves.read(column[known])
        heights[known, place], votes[known, place] = np.exp(table)[index], tallest(table)[index]
    return heights, votes


def tally(panel: Panel, values: np.ndarray) -> np.ndarray:
    """2 x samples x predictors: votes for the own class, and its summed share of the heights."""
    sums = np.zeros((2, len(panel.predictors), len(values)))
    for gene, owners, column in zip(panel.genes, panel.owners, values.T.copy(), strict=True):
        checkpoint()
        known = np.isfinite(column)
        rows = slice(None) if known.all() else known
        table, index = gene.curves.read(column[rows])
        votes, shares = tallest(table), softmax(table, axis=1)
        for owner in owners:
            sums[0, owner, rows] += (votes == panel.codes[owner])[index]
            sums[1, owner, rows] += shares[:, panel.codes[owner]][index]
    return sums.transpose(0, 2, 1)


@dataclass(frozen=True, eq=False)
class Outcome:
    winner: np.ndarray  # a predictor's index for each sample; -1 without one
    runner_up: np.ndarray  # the best predictor of another class
    margin: np.ndarray  # the winner's lead; 0 is a tie
    barred: np.ndarray | bool = False  # a predictor with too few genes left would have won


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
    sums: np.ndarray, cast: np.ndarray, sizes: np.ndarray, classes: np.ndarray, standing: np.ndarray
) -> Outcome:
    """From a `tally`. A predictor that lost far more genes than another cannot win by its gaps."""
    (own, heights), left = sums / np.maximum(cast, 1), standing * cast / sizes
    keys = [own, heights.round(5)]
    fair = elect(keys, classes, standing & (2 * left >= left.max(axis=1, keepdims=True)))
    return replace(
        fair, barred=classes[elect(keys, classes, standing).winner] != classes[fair.winner]
    )
