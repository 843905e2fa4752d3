"""What Gaussian Kernels has to say about its data and predictors."""

from collections.abc import Iterable

import numpy as np

from ...core import Predictor, Scores, Study
from ...core.scoring.chance import BELIEVABLE, Chance
from ...text.phrases import counted, listed
from ..common import wording


def signature_gaps(
    study: Study, published: Iterable[Predictor], genes: list[str], classes: list[str]
) -> dict[str, object]:
    covered = {predictor.label for predictor in published}
    return {
        "signature_genes": genes and listed(genes, 30),
        "signature_classes": classes,
        "not_in_signature": [label for label in study.classes.labels if label not in covered],
    }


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
                lines.append(f"{lucky} of {counted(len(genes), 'gene')} in {predictor.name}")
    return lines


def settings(scores: Scores) -> list[tuple[str, str]]:
    study = scores.study
    sizes = zip(study.classes.labels, study.classes.sizes, strict=True)
    return [
        ("Classes", ", ".join(f"{label} ({size})" for label, size in sizes)),
        ("Values", wording.values_sentence(study)),
        ("Samples", " ".join(wording.sample_sentences(study))),
        ("Curves", wording.width_phrase(scores.width)),
        ("Controlled for", ", ".join(study.covariates.columns) if study.covariates else "nothing"),
    ]
