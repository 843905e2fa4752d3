"""What a prediction found, in sentences."""

from collections import Counter
from typing import Any

import numpy as np

from ...core import Prediction
from ...core.calling.cohort import SMALLEST_COHORT
from ...core.calling.poll import Poll
from ...core.calling.withholding import NO_DEPTH, ONE_CLASS
from ...core.genes.resolver import EXACT, Match
from ...phrases import counted, listed
from .calls import OTHER, RIGHT, WRONG, Calls


def headline(calls: Calls) -> list[str]:
    result, verdict = calls.result, calls.verdict
    called = result.called
    reasons = Counter(
        "between two classes" if r.startswith("between ") else r for r in result.reason[~called]
    )
    withheld = ", ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common())
    lines = [
        f"{called.sum():,} of {counted(len(called), 'sample')} called."
        + f" Withheld: {withheld}." * bool(reasons)
    ]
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
    return lines + [" ".join(checks)] * bool(checks)


def alignment(result: Prediction, checked: bool) -> str:
    sentences = [alignment_sentence(poll, checked) for poll in result.polls]
    if len(sentences) == 1:
        return sentences[0]
    if len(set(sentences)) > 1:
        names = [listed(p.name for p in poll.panel.predictors) for poll in result.polls]
        sentences = [f"For {name}: {text}" for name, text in zip(names, sentences, strict=True)]
    several = f"The predictors were trained on {len(result.polls)} different tables."
    return " ".join([several, *dict.fromkeys(sentences)])


def alignment_sentence(poll: Poll, checked: bool) -> str:
    """`checked` is False where the user switched alignment off."""
    alignment, labels = poll.alignment, poll.panel.training.labels
    if alignment.fault == NO_DEPTH:
        return (
            "These are counts of too few genes to tell each sample's depth. Give the counts "
            "of all genes."
        )
    steps = [alignment.conversion.name] * bool(alignment.conversion.name)
    if alignment.per_sample:
        steps.append("normalised sample by sample against the training profile (LOWESS)")
    if alignment.cohort:
        mix = listed(
            (
                f"{share:.0%} {label}"
                for share, label in zip(alignment.cohort.mix, labels, strict=True)
            ),
            8,
        )
        steps.append(f"aligned gene by gene, for an estimated mix of {mix}")
    done = f"The values were {', then '.join(steps)}." if steps else ""
    if alignment.fault:
        few = poll.shared.data.shape[0] < SMALLEST_COHORT
        remedy = (
            f" Gene by gene alignment needs {SMALLEST_COHORT} or more samples of mixed classes."
            * few
        )
        return (
            f"{done} {'They still' if done else 'The values'} do not fit the training "
            f"scale.{remedy}"
        ).strip()
    if alignment.cohort and not alignment.cohort.callable.all():
        done += (
            " The cohort may hold a single class, which alignment would split. Add samples of "
            "the other classes."
        )
    if poll.muted.any():
        done += (
            f" {counted(poll.muted.sum(), 'gene')} did not hold up in this cohort and cast no vote."
        )
    return done or (
        "The values are on the training scale and were left alone."
        if checked
        else "The values were left alone."
    )


def match_text(match: Match, names: list[str]) -> str:
    """`names` are the data's gene names."""
    if match.ambiguous:
        return f"ambiguous, not used: {listed(match.ambiguous)}"
    if not match.columns:
        return "missing; a spreadsheet may have made it a date" if match.date_prone else "missing"
    found = listed(names[column] for column in match.columns)
    return f"{'mean of ' * (len(match.columns) > 1)}{found}, by {match.how}"


def matching(result: Prediction) -> tuple[str, list[str]]:
    """A sentence on the genes that were found, and warnings about the others."""
    matches = {
        gene: match
        for index, predictor in enumerate(result.predictors)
        for gene, match in zip(predictor.gene_names, result.matches(index), strict=True)
    }
    ways = Counter(match.how for match in matches.values() if match.columns)
    how = (
        "by name" if set(ways) == {EXACT} else ", ".join(f"{n} by {way}" for way, n in ways.items())
    )
    sentence = f"{ways.total()} of {counted(len(matches), 'gene')} matched {how}."
    if repeats := sum(len(match.columns) > 1 for match in matches.values()):
        sentence += f" For {repeats} that the data repeat, the mean is used."
    trained = {str(label) for p in result.predictors for label in p.training.labels}
    groups: dict[str, list[Any]] = {
        "Missing genes": [g for g, m in matches.items() if not m.columns and not m.ambiguous],
        "Ambiguous genes, not used": [g for g, m in matches.items() if m.ambiguous],
        "A spreadsheet seems to have turned these into dates": [
            g for g, m in matches.items() if m.date_prone
        ],
        "No predictor is switched on for": sorted(trained - set(map(str, result.classes))),
        "Too few genes to test for": result.untestable(),
        "Unreliable, with under 5 training samples": [
            p.name for p in result.predictors if p.unreliable
        ],
    }
    return sentence, [f"{title}: {listed(names, 10)}." for title, names in groups.items() if names]


def verdict(calls: Calls, sample: int) -> str:
    result, index = calls.result, calls.result.winning[sample]
    if index < 0:
        return "No call: this sample has no value for any of the genes."
    winner, cast = result.predictors[index], counted(result.cast[sample, index], "gene")
    votes = f"{result.own[sample, index]} of {cast} in {winner.name} voted for {winner.label}."
    if result.election == "weighted":
        votes = f"The genes' contributions add up to most for {winner.label}."
    reason = result.reason[sample]
    call = f"No call: {reason}." if reason else f"Called {winner.label}."
    seen = "It is a training sample, so this proves nothing." * int(result.is_training[sample])
    return f"{call} {votes} {_grounds(result, sample)} {seen}".strip()


def _grounds(result: Prediction, sample: int) -> str:
    poll, counts, _ = result.place(result.winning[sample])
    if result.untested[sample].any():
        classes = [c for c, out in zip(result.classes, result.untested[sample], strict=True) if out]
        return f"It lacks too many of the genes for {listed(classes)}."
    if poll.alignment.fault or result.reason[sample] == ONE_CLASS:
        return "That concerns the whole table; see the summary at the top."
    if counts.off_scale[sample] or counts.far[sample]:
        return "Its values lie far from those of the training samples."
    if counts.favours_absent[sample]:
        return "The curves favour a class that has no predictor switched on."
    if not result.called[sample] and counts.likeness[sample] >= result.likeness_needed[sample]:
        if result.unfit[sample]:
            return "A call needs at least one vote."
        return f"It leads {result.runner_up[sample]} by only {result.margin[sample]:.2f}."
    return (
        f"Its likeness to {result.winner[sample]} is {counts.likeness[sample]:.2f}, where a usual "
        f"member has 1 and a call needs {result.likeness_needed[sample]:.2f}."
    )
