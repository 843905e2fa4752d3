"""Call held-out samples as Prediction would, with the start of each predictor at several sizes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..calling.align import Alignment
from ..calling.election import by_votes, elect, tally
from ..calling.panel import Panel
from ..calling.shared_genes import SharedGenes
from ..calling.weighing import Weighing
from ..data.expression import Expression
from ..genes.resolver import Resolver
from ..predictors.predictor import ELECTIONS, Predictor


def at_every_size(
    predictors: Sequence[Predictor], new: Expression, resolver: Resolver, sizes: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Winning classes (sizes x elections x samples) and log odds (sizes x samples x classes).

    The samples are aligned, and each curve is read, once for all sizes.
    """
    panel = Panel([replace(p, genes=p.genes[:size]) for size in sizes for p in predictors])
    shared = SharedGenes(panel, new, resolver)
    alignment = Alignment(shared, "auto", panel.training.treatment)
    placed = alignment.place(np.arange(new.shape[0]))
    values = shared.on_panel(placed.aligned)
    cast, (own, heights) = panel.count(np.isfinite(values)), tally(panel, values)
    winners, results = [], []
    for members in np.split(np.arange(len(panel.predictors)), len(sizes)):
        codes, genes = panel.codes[members], [panel.members[member] for member in members]
        voting = np.flatnonzero(np.isin(shared.in_panel, np.concatenate(genes)))
        odds = Weighing(alignment, voting).results(placed)[0]
        lengths, left = np.array([len(some) for some in genes]), cast[:, members]
        outcomes = {
            "weighted": elect([odds[:, codes], left], codes, left > 0),
            "votes": by_votes(own[:, members], heights[:, members], left, lengths, codes, left > 0),
        }
        winners.append([codes[outcomes[election].winner] for election in ELECTIONS])
        results.append(odds.astype(np.float32))
    return np.array(winners), np.array(results)
