"""What Gaussian Kernels has to say about its data and predictors."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...core import Predictor, Scores, Study
from ...core.scoring.chance import BELIEVABLE, Chance
from ...findings import treatment_sentence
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


def signature_gaps(
    study: Study, published: Iterable[Predictor], genes: list[str], classes: list[str]
) -> list[str]:
    covered = {predictor.label for predictor in published}
    gaps: dict[str, Sequence[object]] = {
        "In the signature, but not usable in the data": genes,
        "The data lack these classes of the signature": classes,
        "Not in the signature, so their genes are chosen automatically": [
            label for label in study.classes.labels if label not in covered
        ],
    }
    return [f"{title}: {listed(names, 30)}." for title, names in gaps.items() if names]


def notes(study: Study) -> list[str]:
    lines = wording.sample_sentences(study)
    if study.groups or study.studies:
        what = "patient" if study.groups else "study"
        lines.append(
            f"Test and Score would train and test on the same {what}, and so flatter the learner. "
            "Use Panel Size."
        )
    if study.data.treatment.changes_values:
        lines.append(treatment_sentence(study.data.treatment))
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
        ("Values", wording.values_sentence(study)),
        ("Samples", " ".join(wording.sample_sentences(study))),
        ("Curves", wording.width_phrase(scores.width)),
        ("Controlled for", ", ".join(study.covariates.columns) if study.covariates else "nothing"),
    ]
