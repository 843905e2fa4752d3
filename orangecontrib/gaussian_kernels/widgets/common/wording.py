"""The core's findings in plain words."""

import numpy as np

from ...core import Study, Width, recognise
from ...core.data.classes import RELIABLE_CLASS_SIZE
from ...text.findings import treatment_sentence
from ...text.phrases import counted, listed

ELECTION_CHOICES = {"weighted": "Weigh the genes", "votes": "One gene, one vote"}
ABOUT_ELECTION = (
    "Weighed, clear genes count for more, and genes that repeat each other share one say.\n"
    "One gene, one vote is the original method: each votes for the class of its tallest curve."
)
TREATMENT_CHOICES = {
    "auto": "Recognise automatically",
    "none": "Use as they are",
    "counts": "Counts: log2 per depth",
    "intensities": "Intensities: log2",
    "amounts": "TPM or FPKM: log2(1 + x)",
    "ct": "Ct from qPCR",
    "delta_ct": "Delta Ct",
}


def values_sentence(study: Study) -> str:
    if not study.studies:
        return treatment_sentence(study.treatment)
    return (
        f"The studies ({', '.join(study.studies.names)}) were each logged where raw, and put on a "
        "common scale gene by gene, allowing for their classes."
    )


def sample_sentences(study: Study) -> list[str]:
    """Which samples belong together, and what follows from that."""
    lines, classes = [], study.classes
    if study.studies:
        sizes = zip(study.studies.names, study.studies.cells(classes).sum(axis=1), strict=True)
        lines.append(f"Put on a common scale: {listed(f'{name} ({n:,})' for name, n in sizes)}.")
    if groups := study.groups:
        count = len(np.unique(groups.codes[classes.rows]))
        paired = ", and classes are shuffled within each" if groups.mixed(classes).any() else ""
        lines.append(
            f"By {' and '.join(groups.by)}, the {len(classes.rows):,} samples come from "
            f"{count:,} patients or groups. Each is kept together in tests{paired}."
        )
    return lines


def share(own: int, cast: int) -> str:
    return f"{own}/{cast} ({own / cast:.3f})" if cast else "no votes"


def number(value: float, pattern: str = ".3g") -> str:
    return "" if value != value else format(value, pattern)


def width_phrase(width: Width) -> str:
    if not isinstance(width.rule, str):
        return f"a width of {width.rule:g}"
    return f"{width.rule.title()}'s width" + (f" × {width.scale:.3g}" if width.scale != 1 else "")


def study_findings(study: Study) -> dict[str, object]:
    """What was left out of a study, or is doubtful in it, for `TrainingWidget.Warning`."""
    classes, studies = study.classes, study.studies
    logs = study.data.treatment.kind in ("counts", "intensities", "amounts")
    sizes = zip(classes.labels, classes.sizes, strict=True)
    return {
        "logged_again": logs and recognise(study.data.X) == "none",
        "joined_parts": studies and studies.recognised and len(studies.names),
        "too_small": classes.too_small,
        "unlabelled": classes.unlabelled and counted(classes.unlabelled, "sample"),
        "unreliable": [label for label, size in sizes if size < RELIABLE_CLASS_SIZE],
        "redundant": list(study.covariates.redundant) if study.covariates else [],
    }
