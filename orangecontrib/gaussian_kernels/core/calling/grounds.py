"""The grounds for one sample's call: its strongest genes, and its checks."""

from dataclasses import dataclass

import numpy as np

from ..predictors.predictor import Predictor
from ..predictors.record import ENOUGH_FOR_PROFILE
from .doubt import Doubt, signs
from .result import Prediction


@dataclass(frozen=True, eq=False)
class Ground:
    predictor: Predictor
    gene: int  # among the predictor's
    value: float  # on the training scale
    lead: float  # log odds for the winner over its rival; in the plain vote, of the curves' heights
    classes: tuple[int, int]  # those two among the training's


def strongest_genes(result: Prediction, sample: int) -> list[Ground]:
    """From the one that speaks most for the winner to the one that speaks most for its rival."""
    pair = [result.pool.labels.index(c) for c in (result.winner[sample], result.rival(sample))]
    rows, found = np.array([sample]), []
    for number, poll in enumerate(result.polls):
        own = result.pool.columns[number].tolist()
        if not (set(pair) <= set(own) and result.pool.heard[sample, number]):
            continue
        ours, theirs = map(own.index, pair)
        values, parts = poll.aligned_sample(sample), result.contributions(rows, number)[0][:, own]
        members = enumerate(poll.panel.members)
        owners = {g: (m, place) for m, genes in members for place, g in enumerate(genes.tolist())}
        for gene in np.flatnonzero(np.isfinite(values)).tolist():
            if result.election == "votes":
                parts[gene] = poll.panel.genes[gene].curves.log_heights(values[[gene]])[0]
            member, place = owners[gene]
            lead, predictor = parts[gene, ours] - parts[gene, theirs], poll.panel.predictors[member]
            found.append(Ground(predictor, place, values[gene], float(lead), (ours, theirs)))
    return sorted(found, key=lambda ground: -ground.lead)


def checks(result: Prediction, sample: int) -> dict[Doubt, bool | None]:
    """Whether the sample passed each, by the winner's training; None where it could not be made."""
    poll = result.place(max(result.winning[sample], 0))[0]
    failed = {doubt: bool(marks[sample]) for doubt, marks in signs(poll, result.limits).items()}
    moved, enough = poll.returns.moved[sample], len(poll.shared.genes) >= ENOUGH_FOR_PROFILE
    normalised = poll.alignment.conversion.amounts is not None
    readable = not any(failed[doubt] for doubt in Doubt if doubt > Doubt.FOREIGN)
    return {
        Doubt.TOO_FEW: not result.untested[sample].any(),
        Doubt.NO_REFERENCE: not failed[Doubt.NO_REFERENCE] if normalised else None,
        Doubt.FAILED: not failed[Doubt.FAILED],
        Doubt.FOREIGN: not failed[Doubt.FOREIGN] if readable and (enough or not moved) else None,
        Doubt.UNLIKE: not failed[Doubt.BETWEEN] if readable else None,
    }
