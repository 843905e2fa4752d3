"""What a prediction found, in sentences."""

from collections import Counter

import numpy as np
from scipy.stats import binom

from ...core import Doubt, Prediction, Predictor
from ...core.calling.explanation import Ballot
from ...core.genes.resolver import CHOSEN, EXACT, Match
from ...text import findings
from ...text.phrases import counted, listed, probability
from ..common import wording
from .calls import OTHER, RIGHT, WRONG, Calls

_REFUTED = 0.05


def headline(calls: Calls) -> list[str]:
    result, verdict = calls.result, calls.verdict
    called, broadly = result.called, result.broader.label != ""
    withheld = ~(called | broadly)
    reasons = Counter(
        "between two classes" if doubt == Doubt.BETWEEN else reason
        for doubt, reason in zip(result.doubt[withheld], result.reason[withheld], strict=True)
    )
    lines = [f"{called.sum():,} of {counted(len(called), 'sample')} called."]
    if broadly.any():
        lines[0] += f" {broadly.sum():,} more got a broader class."
    if reasons:
        counts = ", ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common())
        lines[0] += f" Withheld: {counts}."
    judged, checks = np.isin(verdict, (RIGHT, WRONG)), []
    if judged.any():
        right = verdict == RIGHT
        checks.append(
            f"Of {counted(judged.sum(), 'sample')} of known class, "
            f"{(judged & called).sum():,} called "
            f"({called[judged].mean():.0%}): {(right & called).sum():,} right, "
            f"{(judged & called & ~right).sum():,} wrong."
        )
    if (other := verdict == OTHER).any():
        checks.append(
            f"Of {other.sum():,} from other classes, {(other & ~called).sum():,} withheld."
        )
    if seen := result.is_training.sum():
        checks.append(f"Left out of accuracy: {counted(seen, 'training sample')}.")
    if any(one.known for one in result.findings):
        checks.append("Each was called without its own class.")
    return [*lines, " ".join(checks)] if checks else lines


def match_text(match: Match, names: list[str]) -> str:
    """`names` are the data's gene names."""
    if match.ambiguous:
        return f"ambiguous, not used: {listed(match.ambiguous)}"
    if match.only_zeros:
        return "all zeros, taken as not measured"
    if not match.columns and match.how == CHOSEN:
        return "not used, as you chose"
    if not match.columns:
        return "missing; a spreadsheet may have made it a date" if match.date_prone else "missing"
    shared = "; it reads other genes too" if match.shared else ""
    found = listed(names[column] for column in match.columns)
    return f"{'mean of ' if len(match.columns) > 1 else ''}{found}, by {match.how}{shared}"


def matching(result: Prediction) -> tuple[str, dict[str, object]]:
    """A sentence on the genes that were found, and what the widget's warnings are about."""
    matches = {
        gene: match
        for index, predictor in enumerate(result.predictors)
        for gene, match in zip(predictor.gene_names, result.matches(index), strict=True)
    }
    ways = Counter(match.how for match in matches.values() if match.columns)
    how = (
        "by name" if set(ways) == {EXACT} else ", ".join(f"{n} by {way}" for way, n in ways.items())
    )
    sentence = f"Genes were matched {how}." if set(ways) == {EXACT} else f"Genes matched: {how}."
    if repeats := sum(len(match.columns) > 1 for match in matches.values()):
        sentence += f" For {repeats} that have several columns, the mean is used."
    return sentence, {
        "missing": [
            g for g, m in matches.items() if not (m.columns or m.ambiguous or m.only_zeros or m.how)
        ],
        "only_zeros": [g for g, m in matches.items() if m.only_zeros],
        "ambiguous": [g for g, m in matches.items() if m.ambiguous],
        "dates": [g for g, m in matches.items() if m.date_prone],
        "no_predictor": [c for c in result.labels if c not in result.classes],
        "unread": [p.name for p in result.unread],
        "unreliable": [p.name for p in result.predictors if p.unreliable],
    }


def share(ballot: Ballot, predictor: Predictor) -> str:
    return wording.share(np.sum(ballot.votes == predictor.code), np.isfinite(ballot.values).sum())


def verdict(calls: Calls, sample: int) -> str:
    result, index = calls.result, calls.result.winning[sample]
    if index < 0:
        return "no call, since it has no value for any of the genes."
    if broader := result.broader.label[sample]:
        chance = probability(result.broader.probability[sample])
        parts = [
            f"called {broader}, with a probability of {chance}. Which kind is unclear; the "
            f"likeliest is {result.winner[sample]}."
        ]
    elif not result.called[sample]:
        parts = [f"no call: {result.reason[sample]}.", grounds(result, sample)]
    elif result.election == "weighted":
        chance = probability(result.confidence[sample])
        parts = [f"called {result.winner[sample]}, with a probability of {chance}."]
    else:
        votes = f"{result.own[sample, index]} of {counted(result.cast[sample, index], 'gene')}"
        parts = [f"called {result.winner[sample]}, by {votes} in {result.predictors[index].name}."]
    if result.is_training[sample]:
        parts.append("It is a training sample, so this proves nothing.")
    return " ".join(parts)


def grounds(result: Prediction, sample: int) -> str:
    doubt, winner = result.doubt[sample], result.winner[sample]
    if doubt == Doubt.TOO_FEW:
        lacking = result.untestable(sample)
        return f"It lacks the genes for {listed(lacking)}." if lacking else "Too few were measured."
    if doubt == Doubt.NO_PREDICTOR:
        return f"It looks most like {result.rival(sample)}, whose predictor is off or missing."
    if doubt > Doubt.UNLIKE:
        return _GROUNDS[doubt]
    if doubt == Doubt.UNLIKE:
        return f"It comes nearest to {winner}, but resembles it far less than its members do."
    if result.tie[sample]:
        return "The two are tied."
    if result.election == "votes":
        return f"{winner} has the most votes, but its lead is too uncertain for a call."
    chance = probability(result.confidence[sample])
    if result.confidence[sample] >= result.limits.probability:
        return f"{winner} is the likelier, but the sample lies well short of its usual members."
    return f"{winner} is the likelier, at {chance}, which is too uncertain for a call."


_GROUNDS = {
    Doubt.ONE_CLASS: "The samples may all be of one class, and nothing shows which.",
    Doubt.MAY_BE_FOREIGN: "The samples' genes behave only partly as they did in training.",
    Doubt.FOREIGN: "Its genes do not behave as they did in training.",
    Doubt.OFF_SCALE: "Its values lie far from those of the training samples.",
    Doubt.FAILED: "Its values are all the same, or of another kind than the other samples'.",
    Doubt.MAY_BE_CT: "Nothing shows whether its values rise or fall with expression.",
    Doubt.NO_REFERENCE: "Half of them or more were not detected, or they came up very late.",
}


def expectation(calls: Calls) -> str:
    """Where the table's own classes refute the range, they have the last word."""
    result = calls.result
    judged = calls.verdict[result.called & np.isin(calls.verdict, (RIGHT, WRONG))]
    right = np.sum(judged == RIGHT)
    if len(judged) and binom.cdf(right, len(judged), result.expected_accuracy[0]) < _REFUTED:
        return (
            f"Only {right / len(judged):.0%} of the calls agree with the known classes, far fewer "
            "than the probabilities expect."
        )
    return findings.expectation(result)


def summary(calls: Calls) -> list[str]:
    """The verdict comes first."""
    result = calls.result
    help_ = (
        findings.table_fault(result)
        if result.called.any() or (result.broader.label != "").any()
        else findings.way_out(result)
    )
    why = f"{findings.causes(result)} {findings.alignment(result)}".strip()
    return list(filter(None, [expectation(calls), help_, " ".join(headline(calls)), why]))
