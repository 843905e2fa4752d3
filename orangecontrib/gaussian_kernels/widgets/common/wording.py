"""The core's findings in plain words."""

from collections.abc import Mapping

from ...core import Study, Treatment, Width, recognise
from ...core.data.classes import MIN_CLASS_SIZE, RELIABLE_CLASS_SIZE
from ...core.genes.spelling import PROBE, SYMBOL
from ...core.predictors.predictor import Validation
from ...phrases import counted, listed

ELECTION_CHOICES = {"weighted": "Weighted", "votes": "One gene, one vote"}
TREATMENT_CHOICES = {
    "auto": "Recognise automatically",
    "none": "Use as they are",
    "counts": "Counts: log2 per depth",
    "intensities": "Intensities: log2",
    "amounts": "TPM or FPKM: log2(1 + x)",
}


def treatment_sentence(treatment: Treatment) -> str:
    if treatment.kind == "counts":
        return f"Counts were scaled to a depth of {treatment.depth:,.0f} and put on a log2 scale."
    return {
        "none": "Values are used as they are.",
        "intensities": "Raw intensities were put on a log2 scale, with a floor of 10.",
        "amounts": "Raw values were put on a log scale, as log2(1 + value).",
    }[treatment.kind]


def share(own: int, cast: int) -> str:
    return f"{own}/{cast} ({own / cast:.3f})" if cast else "no votes"


def number(value: float, pattern: str = ".3g") -> str:
    return "" if value != value else format(value, pattern)


def description(annotations: Mapping[str, object]) -> str:
    # With a probe, the name holds the symbol already.
    symbol = [annotations[SYMBOL]] if SYMBOL in annotations and PROBE not in annotations else []
    for key, text in annotations.items():
        if str(key).casefold() in ("description", "gene title", "title"):
            return ": ".join(map(str, [*symbol, text]))
    return "; ".join([str(text) for key, text in annotations.items() if key != PROBE][:3])


def width_phrase(width: Width) -> str:
    if not isinstance(width.rule, str):
        return f"a width of {width.rule:g}"
    return f"{width.rule.title()}'s width" + (f" × {width.scale:.3g}" if width.scale != 1 else "")


def study_findings(study: Study) -> list[str]:
    """What was left out of a study, or is doubtful in it."""
    classes, lines = study.classes, []
    if study.data.treatment.kind != "none" and recognise(study.data.X) == "none":
        lines.append("The values look logged already, but are logged again as you chose.")
    if classes.too_small:
        lines.append(
            f"Left out, with fewer than {MIN_CLASS_SIZE} samples: {listed(classes.too_small)}."
        )
    if classes.unlabelled:
        lines.append(f"Left out, with no class: {counted(classes.unlabelled, 'sample')}.")
    if small := [
        c for c, n in zip(classes.labels, classes.sizes, strict=True) if n < RELIABLE_CLASS_SIZE
    ]:
        lines.append(f"Unreliable, with fewer than {RELIABLE_CLASS_SIZE} samples: {listed(small)}.")
    if study.covariates and study.covariates.redundant:
        lines.append(
            "Not controlled for, since it adds nothing to the other covariates: "
            f"{listed(study.covariates.redundant)}."
        )
    return lines


def validation_sentence(error: float, low: float, high: float) -> str:
    return f"Expected error {error:.1%} (95% interval {low:.0%} to {high:.0%})"


def carried_validation(found: Validation) -> str:
    sentence = validation_sentence(found.error, found.low, found.high)
    if found.outdated:
        return f"{sentence}, measured with an earlier version's method. Run Panel Size again."
    return f"{sentence}, from Panel Size. An edit ends that."
