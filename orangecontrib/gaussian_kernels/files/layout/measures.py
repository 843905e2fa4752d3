"""Where each sample has several columns, find them and take the one that is expression."""

import re
from collections import defaultdict
from dataclasses import dataclass

from .. import vocabulary as words
from ..matrix import Pick
from ..vocabulary import is_a, key

_BREAK = re.compile(r"[\s._:()\[\]-]+")
_LONGEST = 4  # words in the name of a measure
_PLAIN = "value"  # for columns that bear a sample's name alone


@dataclass(frozen=True)
class Measures:
    pick: Pick
    samples: dict[int, str]  # the taken measure's columns
    others: list[int]  # the columns of other measures


def find_measures(columns: dict[int, str], wanted: str | None, only_sample: str) -> Measures | None:
    """`only_sample` names the sample of a table whose columns are bare measures."""
    by_measure: dict[str, dict[int, str]] = defaultdict(dict)
    plain = {}
    for column, name in columns.items():
        if found := _split(name):
            by_measure[found[1]][column] = found[0]
        else:
            plain[column] = name
    expression = sorted((m for m in by_measure if is_a(words.MEASURE, m)), key=words.measure_rank)
    named = [m for m in expression if all(by_measure[m].values())]
    # A companion beside each plain column makes those a measure too.
    if plain and not named and any(len(found) == len(plain) > 1 for found in by_measure.values()):
        by_measure[_PLAIN], expression = plain, [_PLAIN, *expression]
    elif named:
        samples = set(by_measure[named[0]].values())
        expression = [m for m in named if samples & set(by_measure[m].values())]
        if not any(
            m != named[0] and samples & set(found.values()) for m, found in by_measure.items()
        ):
            return None
    elif len(expression) < 2:
        return None
    pick = Pick.of(expression, wanted, "measure")
    taken = {column: name or only_sample for column, name in by_measure[pick.taken].items()}
    starts = tuple(taken.values())
    others = [
        c
        for c, name in columns.items()
        if c not in taken and (c not in plain or name.startswith(starts) or name.endswith(starts))
    ]
    return Measures(pick, taken, others)


def _split(name: str) -> tuple[str, str] | None:
    """The sample, or "", and the measure, which may come first or last."""
    name = re.sub(r"(?i)(?<=pval)\.\d+$", "", name)  # R numbers repeated names
    breaks = [found.span() for found in _BREAK.finditer(name)]
    ways = [("", name)]
    ways += [(name[:start], name[end:]) for start, end in breaks[-_LONGEST:]]
    ways += [(name[end:], name[:start]) for start, end in breaks[:_LONGEST][::-1]]
    for sample, measure in ways:
        # Two letters, such as CT, SD or P, more likely stand for a group of samples.
        if len(key(measure)) > 2 and (
            is_a(words.MEASURE, measure) or is_a(words.COMPANION, measure)
        ):
            return sample.strip(" ()[]"), measure.strip(" ()[]")
    return None
