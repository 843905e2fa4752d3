"""Call held-out samples as Prediction would, with the start of each predictor at several sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..calling.alignment import aligned_to
from ..calling.matching import SharedGenes
from ..calling.reading import Reader
from ..calling.values import Stated
from ..calling.votes import by_votes, elect, tally
from ..data.expression import Expression
from ..data.treatment import Treatment
from ..genes.resolver import Resolver
from ..predictors.panel import Panel
from ..predictors.predictor import ELECTIONS, Predictor
from ..scoring.study import Study
from ..threads import checkpoint


def batches(
    study: Study, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, Expression, Treatment | None]]:
    """These rows study by study, with their values and the treatment that those have had."""
    if study.studies is None:
        yield rows, study.data.only_rows(rows), study.treatment
        return
    # As they came: the common scale was found with their classes.
    for code in np.unique(study.studies.codes[rows]):
        own = rows[study.studies.codes[rows] == code]
        yield own, Expression.of(study.data.X[own]), None


def at_every_size(
    predictors: Sequence[Predictor],
    new: Expression,
    treated: Treatment | None,
    resolver: Resolver,
    sizes: Sequence[int],
) -> tuple[np.ndarray, np.ndarray]:
    """Winning classes (sizes x elections x samples) and log odds (sizes x samples x classes).

    The samples are aligned, and each curve is read, once for all sizes.
    """
    panel = Panel(
        [
            p if p.hand_picked else replace(p, genes=p.genes[:size])
            for size in sizes
            for p in predictors
        ]
    )
    # The samples are the training's own, so their values run the same way.
    shared = SharedGenes.of(panel, new, resolver, cycles=True)
    alignment = aligned_to(shared, "auto", Stated("none" if treated else "auto", treated))
    placed = alignment.place(np.arange(new.shape[0]))
    values = shared.on_panel(placed.aligned)
    cast, sums = panel.count(np.isfinite(values)), tally(panel, values)
    winners, results = [], []
    for members in np.split(np.arange(len(panel.predictors)), len(sizes)):
        checkpoint()
        codes, genes = panel.codes[members], [panel.members[member] for member in members]
        voting = np.flatnonzero(np.isin(shared.in_panel, np.concatenate(genes)))
        odds = Reader.of(alignment, voting).log_odds(placed)[0]
        lengths, left = np.array([len(some) for some in genes]), cast[:, members]
        outcomes = {
            "weighted": elect([odds[:, codes], left], codes, left > 0),
            "votes": by_votes(sums[:, :, members], left, lengths, codes, left > 0),
        }
        winners.append([codes[outcomes[election].winner] for election in ELECTIONS])
        results.append(odds.astype(np.float32))
    return np.array(winners), np.array(results)
