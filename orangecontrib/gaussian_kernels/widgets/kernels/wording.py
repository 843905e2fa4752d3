"""What Gaussian Kernels has to say about its data and predictors."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...core import Predictor, Scores, Study
from ...core.scoring.chance import BELIEVABLE, Chance
from ...phrases import counted, listed
from ..common import wording


def findings(study: Study, stale: Sequence[str], allowed: Sequence[str]) -> list[str]:
    lines = wording.study_findings(study)
    if stale:
        lines.append(
            f"The data changed after these were made: {listed(stale)}. Press Retrain to "
            "update them."
        )
    if allowed and (unknown := study.genes.unknown(allowed)):
        lines.append(f"On your list but not in the data: {listed(unknown)}.")
    return lines


def lucky_genes(study: Study, predictors: Iterable[Predictor], chance: Chance) -> list[str]:
    lines = []
    for predictor in predictors:
        if predictor.training.id == study.fingerprint:
            genes = [study.genes.columns[name] for name in predictor.gene_names]
            lucky = int(np.sum(chance.rates[genes, predictor.code] > BELIEVABLE))
            # The weighted election gives lucky genes little say, if there are sound ones.
            if lucky == len(genes) or (
                lucky and (predictor.hand_picked or predictor.election == "votes")
            ):
                lines.append(
                    f"{predictor.name}: {lucky} of {counted(len(genes), 'gene')} no better than "
                    f"chance (FDR over {BELIEVABLE:.0%})."
                )
    return lines


def settings(scores: Scores) -> list[tuple[str, str]]:
    study = scores.study
    sizes = zip(study.classes.labels, study.classes.sizes, strict=True)
    return [
        ("Classes", ", ".join(f"{label} ({size})" for label, size in sizes)),
        ("Values", wording.treatment_sentence(study.treatment)),
        ("Curves", wording.width_phrase(scores.width)),
        ("Controlled for", ", ".join(study.covariates.columns) if study.covariates else "nothing"),
    ]
