"""What a prediction found about the data as a whole, in words."""

import numpy as np

from .core import Doubt, Prediction
from .core.calling.poll import Poll
from .phrases import counted, listed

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
}
_CONVERSIONS = {
    "none": "",
    "counts": "taken as counts, scaled by depth and logged",
    "intensities": "taken as raw intensities and logged",
    "amounts": "taken as raw amounts and logged",
    "log": "logged",
    "depth": "brought to the training's depth",
}


def table_fault(result: Prediction) -> str:
    """The cause and remedy of a doubt that holds for most samples, or ""."""
    if untestable := result.untestable():
        return f"The data have too few of the genes for {listed(untestable)}."
    counts = np.bincount(result.doubt)
    return _FAULTS.get(Doubt(int(counts.argmax())), "") if 2 * counts.max() > counts.sum() else ""


def alignment(result: Prediction) -> str:
    sentences = [_alignment(poll) for poll in result.polls]
    if len(sentences) == 1:
        return sentences[0]
    if len(set(sentences)) > 1:
        names = [listed(p.name for p in poll.panel.predictors) for poll in result.polls]
        sentences = [f"For {name}: {text}" for name, text in zip(names, sentences, strict=True)]
    several = f"The predictors come from {len(result.polls)} trainings."
    return " ".join([several, *dict.fromkeys(sentences)])


def _alignment(poll: Poll) -> str:
    alignment, moved = poll.alignment, poll.returns.moved
    steps = [_CONVERSIONS[alignment.conversion.kind]]
    if alignment.conversion.inverted:
        steps.append("flipped, since they fall where expression rises, as Ct values do")
    done = f"The values were {', then '.join(filter(None, steps))}. " if any(steps) else ""
    if alignment.align == "none":
        return done or "The values were left alone."
    if not moved.any():
        return f"{done}{'They then fit' if done else 'The values are on'} the training scale."
    if alignment.cohort:
        shares = zip(alignment.cohort.platform.mix, poll.panel.training.labels, strict=True)
        mix = listed(f"{share:.0%} {label}" for share, label in shares)
        return (
            f"{done}The data come from another platform or batch, so the calls lean on the whole "
            f"cohort, taken to be {mix}. To avoid that, set Alignment to Each sample alone."
        )
    how = " by LOWESS against the training profile" if alignment.align == "sample" else ""
    return f"{done}{counted(int(moved.sum()), 'sample')} had to be rescaled, each by itself{how}."
