"""The core's findings in plain words."""

from ..core import Treatment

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
