"""What the core found about values, calls and errors, in words."""

import numpy as np

from .core import Doubt, Prediction, Treatment
from .core.calling.poll import Poll
from .core.calling.verdict import Source, Trust, Verdict
from .core.predictors.predictor import Validation
from .phrases import brief, counted, listed, probability

_FAULTS = {
    Doubt.ONE_CLASS: (
        "Each gene was centred or has a scale of its own, and the samples do not fall into clear "
        "groups, so they may all be of one class. Give the values from before centring, or add "
        "samples of the other classes. If you know that the classes are mixed, set Withholding "
        "to Lenient."
    ),
    Doubt.FOREIGN: (
        "These genes do not behave as they did in training. The samples may be of another tissue, "
        "or the gene names may be shifted against their rows."
    ),
    Doubt.OFF_SCALE: "The values do not fit the training scale. Set Alignment to Automatic.",
    Doubt.FAILED: "The samples seem to have failed: their values are all zero.",
    Doubt.MAY_BE_CT: (
        "The values have the size of Ct values, which fall as expression rises, and nothing "
        "shows which way they run. Open the file with Expression Data, and under Values choose Ct "
        "from qPCR, or else Use as they are."
    ),
    Doubt.NO_REFERENCE: (
        "The reference genes were not detected, or came up very late. Check the RNA, or name other "
        "reference genes in Expression Data."
    ),
    Doubt.TOO_FEW: "The samples have no value in the genes of some class.",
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
    "ct": "Ct values were taken from 40, so that they rise with expression and undetected is 0.",
    "delta_ct": "Delta Ct values had their sign turned, so that they rise with expression.",
}
_SOURCES = {
    Source.TRAINING: "the values are on the training scale",
    Source.CALIBRATED: "the values fit the calibration",
    Source.ELSEWHERE: "the data come from another platform or batch",
}
_TRUST = {
    Trust.NONE: "Nothing could be called.",
    Trust.LOW: "Treat these calls with caution.",
    Trust.FAIR: "These calls are fairly trustworthy.",
    Trust.HIGH: "These calls are trustworthy.",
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


def carried_validation(found: Validation, calibrated: bool = False) -> str:
    sentence = validation_sentence(found.error, found.low, found.high)
    if found.outdated:
        return f"{sentence}, measured with an earlier version's method. Run Panel Size again."
    where = " on the training data, not on the calibrated assay" if calibrated else ""
    return f"{sentence}, from Panel Size{where}."


def trust(verdict: Verdict) -> tuple[str, str]:
    """How far to trust a table's calls, and why."""
    why = [
        f"{verdict.found:,} of {counted(verdict.wanted, 'gene')} were found, and "
        f"{_SOURCES[verdict.source]}."
    ]
    if verdict.contradicted:
        why.append("The known classes show far more wrong calls than the probabilities expect.")
    elif verdict.trust != Trust.NONE:
        share = probability(verdict.right)
        worse = ", or fewer if it differs much" if verdict.source == Source.ELSEWHERE else ""
        why.append(f"Expect {share} of the calls to be right{worse}.")
    if verdict.few_calls and verdict.trust != Trust.NONE:
        why.append("Most samples got no call.")
    return _TRUST[verdict.trust], " ".join(why)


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
    sentences = [_alignment(poll, on_screen) for poll in result.polls]
    if len(sentences) == 1:
        return sentences[0]
    if len(set(sentences)) > 1:
        names = [listed(p.name for p in poll.panel.predictors) for poll in result.polls]
        sentences = [
            f"For {name}: {text}" for name, text in zip(names, sentences, strict=True) if text
        ]
    several = f"The predictors come from {len(result.polls)} trainings."
    return " ".join([several, *dict.fromkeys(sentences)]).strip()


def _alignment(poll: Poll, on_screen: bool) -> str:
    alignment, moved = poll.alignment, poll.returns.moved
    conversion = alignment.conversion
    steps = [_CONVERSIONS[conversion.step]]
    if conversion.guessed:
        steps[0] += ", since they fall where expression rises"
    if conversion.amounts:
        steps.append(f"normalised by {listed(conversion.amounts.levels)}")
    done = f"The values were {', then '.join(filter(None, steps))}. " if any(steps) else ""
    if alignment.align == "none":
        return done or "The values were left alone."
    if not moved.any():
        return done.strip() or ("" if on_screen else "The values were used as they are.")
    if alignment.cohort:
        shares = zip(
            alignment.cohort.platform.mix, brief(poll.panel.training.labels, 24), strict=True
        )
        mix = listed(
            (f"{share:.0%} {label}" for share, label in sorted(shares, key=lambda pair: -pair[0])),
            4,
        )
        avoid = " To avoid that, set Alignment to Each sample alone." if on_screen else ""
        return f"{done}The calls lean on the whole cohort, taken to be {mix}.{avoid}"
    how = " by LOWESS against the training profile" if alignment.align == "sample" else ""
    return f"{done}{counted(int(moved.sum()), 'sample')} had to be rescaled, each by itself{how}."
