"""What the core found about values, calls and errors, in words."""

import numpy as np
from scipy.special import expit

from ..core import Doubt, Prediction, Treatment
from ..core.calling.verdict import Findings
from ..core.constants import RIDGES
from ..core.predictors.predictor import Threshold, Validation
from ..core.predictors.record import Training
from .phrases import brief, counted, listed, shorten

_FAULTS = {
    Doubt.ONE_CLASS: (
        "Each gene was centred or has a scale of its own, and the samples do not fall into clear "
        "groups, so they may all be of one class. Give the values from before centring, or add "
        "samples of the other classes. If you know that the classes are mixed, set Withholding "
        "to Lenient."
    ),
    Doubt.MAY_BE_FOREIGN: (
        "These genes behave only partly as they did in training, so the samples may be of another "
        "tissue, or all of one class. If you know that the tissue is the same, give the classes of "
        "a few samples, or set Withholding to Lenient."
    ),
    Doubt.FOREIGN: (
        "These genes do not behave as they did in training. The samples may be of another tissue, "
        "or the gene names may be shifted against their rows."
    ),
    Doubt.OFF_SCALE: "The values do not fit the training scale. Set Alignment to Automatic.",
    Doubt.FAILED: "The samples seem to have failed: their values are all the same.",
    Doubt.MAY_BE_CT: (
        "Nothing shows whether the values rise with expression, or fall as Ct and delta Ct "
        "values do. Say what they are, in Prediction or under Values in Expression Data."
    ),
    Doubt.NO_REFERENCE: (
        "The reference genes were not detected, or came up very late. Check the RNA, or name other "
        "reference genes in Expression Data."
    ),
    Doubt.TOO_FEW: (
        "The samples have no value in the genes of some class. For a signature, fewer than three "
        "samples need 30 or more genes."
    ),
}
_DOUBTS = {
    Doubt.BETWEEN: (
        "No class stands out clearly enough. More genes a class or more training samples may help, "
        "and on a new assay, calibrating with known classes. Lenient withholding names the "
        "likeliest class."
    ),
    Doubt.UNLIKE: (
        "The samples resemble none of the trained classes. Check that they are of the same tissue "
        "and disease, and that the right predictors are linked."
    ),
    Doubt.NO_PREDICTOR: "They look like a class whose predictor is off. Switch it on.",
}
_TREATMENTS = {
    "none": "Values are used as they are.",
    "counts": "Counts were scaled to a depth of {:,.0f} and put on a log2 scale.",
    "intensities": "Raw intensities were put on a log2 scale, with a floor of 10.",
    "amounts": "Raw values were put on a log scale, as log2(1 + value).",
    "ct": "Each Ct became 40 − Ct, so that values rise with expression and undetected is 0.",
    "delta_ct": "Delta Ct values had their sign turned, so that they rise with expression.",
}
_CONVERSIONS = {
    "none": "",
    "counts": "taken as counts, scaled by depth and logged",
    "intensities": "taken as raw intensities and logged",
    "amounts": "taken as raw amounts and logged",
    "log": "logged",
    "depth": "brought to the training's depth",
    "ct": "flipped as Ct values",
    "delta_ct": "flipped as delta Ct values",
    "flip": "flipped",
}


def treatment_sentence(treatment: Treatment) -> str:
    sentence = _TREATMENTS[treatment.kind].format(treatment.depth)
    if not treatment.reference:
        return sentence
    normalised = f"Samples were normalised by {listed(treatment.reference, 12)}."
    return normalised if treatment.kind == "none" else f"{sentence} {normalised}"


def units(treatment: Treatment) -> str:
    """For an axis of values."""
    if treatment.kind == "ct":
        return "Expression (40 − Ct, normalised)" if treatment.reference else "Expression (40 − Ct)"
    return {"none": "Expression (units of the training data)", "delta_ct": "Expression (−ΔCt)"}.get(
        treatment.kind, f"Expression (log2 {treatment.kind})"
    )


def validation_sentence(error: float, low: float, high: float) -> str:
    return f"Expected error {error:.1%} (95% interval {low:.0%} to {high:.0%})"


def signature_sentence(training: Training) -> str:
    name = f" '{shorten(training.name)}'" if training.name else ""
    return f"This follows the signature{name}, and is not its publisher's own test."


def threshold_sentence(threshold: Threshold) -> str:
    return (
        f"{threshold.label} is called from a probability of {100 * expit(threshold.log_odds):.3g}% "
        f"up, which gave a {threshold.measure} of {threshold.wanted:.0%} on held-out training "
        "samples."
    )


def carried_validation(found: Validation, calibrated: bool = False) -> str:
    sentence = validation_sentence(found.error, found.low, found.high)
    if found.outdated:
        return f"{sentence}, measured with an earlier version's method. Run Panel Size again."
    where = " on the training data, not on the calibrated assay" if calibrated else ""
    if found.threshold:
        return (
            f"{sentence} without the threshold, from Panel Size{where}. "
            f"{threshold_sentence(found.threshold)}"
        )
    return f"{sentence}, from Panel Size{where}."


def expectation(result: Prediction) -> str:
    """The verdict on a table's calls."""
    if not (count := result.called.sum()):
        broadly = (result.broader.label != "").any()
        return "Only broader classes could be called." if broadly else "Nothing could be called."
    if count == 1:
        return "One sample was called. Its probability says how far to rely on that."
    low, high = result.expected_accuracy
    low, high = 5 * int(20 * low + 0.5), min(5 * int(20 * high + 0.5), 100)
    share = f"{low} to {high}%" if low < high else f"about {min(low, 99)}%"
    return f"Expect {share} of these calls to be right."


def causes(result: Prediction) -> str:
    """What the verdict rests on."""
    findings = result.findings
    found = sum(one.found for one in findings)
    wanted = sum(one.wanted for one in findings) + sum(len(p.genes) for p in result.unread)
    if all(one.training.is_template for one in findings):
        source = "there were no training data"
    elif any(one.is_elsewhere for one in findings):
        source = "the data come from another platform or batch"
    elif any(one.training.calibration for one in findings):
        source = "the values fit the calibration"
    else:
        source = "the values are on the training scale"
    text = f"{found:,} of {counted(wanted, 'gene')} were found, and {source}."
    text += "".join(
        f" {signature_sentence(one.training)}" for one in findings if one.training.signature
    )
    if threshold := result.threshold:
        text += f" {threshold_sentence(threshold)}"
    elif validation := result.validation:
        text += f" Panel Size measured an error of {validation.error:.0%}."
    return text


def way_out(result: Prediction) -> str:
    """What to do where nothing was called."""
    usual = Doubt(int(np.bincount(result.doubt).argmax()))
    return table_fault(result) or (_FAULTS | _DOUBTS).get(usual, "")


def table_fault(result: Prediction) -> str:
    """The cause and remedy of a doubt that holds for most samples, or ""."""
    if untestable := result.untestable():
        return f"The data have too few of the genes for {listed(untestable)}."
    counts = np.bincount(result.doubt)
    return _FAULTS.get(Doubt(int(counts.argmax())), "") if 2 * counts.max() > counts.sum() else ""


def alignment(result: Prediction, on_screen: bool = True) -> str:
    sentences = [_alignment(one, on_screen) for one in result.findings]
    if len(sentences) == 1:
        return sentences[0]
    if len(set(sentences)) > 1:
        names = [listed(p.name for p in one.predictors) for one in result.findings]
        sentences = [
            f"For {name}: {text}" for name, text in zip(names, sentences, strict=True) if text
        ]
    several = f"The predictors come from {len(result.findings)} trainings."
    return " ".join([several, *dict.fromkeys(sentences)]).strip()


def _alignment(found: Findings, on_screen: bool) -> str:
    steps = [_CONVERSIONS[found.step]]
    if found.turned:
        steps[0] += ", since they fall where expression rises"
    if found.reference_genes:
        steps.append(f"normalised by {listed(found.reference_genes)}")
    done = f"The values were {', then '.join(filter(None, steps))}. " if any(steps) else ""
    if found.align == "none":
        return done or "The values were left alone."
    if not found.moved:
        return done.strip() or ("" if on_screen else "The values were used as they are.")
    if found.known:
        done += f"{counted(found.known, 'sample')} of known class anchor the rest. "
    if len(found.laboratories) > 1:
        return f"{done}The table joins {len(found.laboratories)} batches, each aligned by itself."
    if found.mixes:
        shares = zip(found.mixes[0], brief(found.training.labels, 24), strict=True)
        mix = listed(
            (f"{share:.0%} {label}" for share, label in sorted(shares, key=lambda pair: -pair[0])),
            4,
        )
        which = (
            "The calls"
            if found.is_elsewhere
            else f"{counted(found.moved, 'sample')} did not fit, and their calls"
        )
        return (
            f"{done}{which} rest on comparing the samples with each other, which seem to be {mix}."
        )
    if found.training.is_template:
        return f"{done}Each sample is judged by how its own genes compare, which is less sure."
    how = " by LOWESS against the training profile" if found.align == "sample" else ""
    return f"{done}{counted(found.moved, 'sample')} had to be rescaled, each by itself{how}."


def ridge_phrase(training: Training) -> str:
    """For a report."""
    among = listed(f"{ridge:g}" for ridge in RIDGES)
    return f"{training.held_out.ridge:g} (cross-validation chooses among {among})"
