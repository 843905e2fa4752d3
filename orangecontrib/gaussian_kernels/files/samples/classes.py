"""What could be the class, and what is unless the user says otherwise."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from ...core.data.classes import MAX_CLASSES
from .. import vocabulary as words
from ..matrix import Annotations
from ..vocabulary import NUMBER_LIKE, is_a, key
from .names import groupings

_MOST_NAMED = 200_000  # samples; more are cells, whose names take long to search


@dataclass(frozen=True)
class ClassChoice:
    title: str
    labels: list[str]  # one a sample; "" where it has none
    from_names: bool = False

    @cached_property
    def sizes(self) -> Counter[str]:
        return Counter(filter(None, self.labels))


def class_choices(annotations: Annotations, samples: list[str]) -> list[ClassChoice]:
    choices = [ClassChoice(*item) for item in annotations.items() if can_be_class(*item)]
    named = groupings(samples).items() if len(samples) <= _MOST_NAMED else ()
    return choices + [ClassChoice(*item, from_names=True) for item in named]


def can_be_class(name: str, labels: list[str]) -> bool:
    sizes = Counter(filter(None, labels))
    if not 0 < len(sizes) <= MAX_CLASSES:
        return False
    if is_a(words.ANY_CLASS, name):
        return True
    numeric = all(NUMBER_LIKE.fullmatch(label) for label in sizes)
    return 1 < len(sizes) < sizes.total() and not (numeric and len(sizes) > 10)


def candidates(choices: list[ClassChoice], from_sheet: list[str]) -> list[ClassChoice]:
    """Those that could as well be meant. The class is clear only if there is just one."""
    annotated = [choice for choice in choices if not choice.from_names and _is_plausible(choice)]
    # A second file was opened for its classes, so its columns come first.
    annotated = [choice for choice in annotated if choice.title in from_sheet] or annotated
    for names in (words.CLASS_NAMES, words.LIKELY_CLASSES):
        if named := [choice for choice in annotated if is_a(names, _bare(choice.title))]:
            return _different(named)
    if annotated:
        return _different(
            sorted(annotated, key=lambda c: not is_a(words.ANY_CLASS, _bare(c.title)))
        )
    # One class alone is the class of a single sample, or of the only ones that are labelled.
    if alone := [
        c
        for c in choices
        if is_a(words.ANY_CLASS if "" in c.labels else words.CLASS_NAMES, c.title)
    ]:
        return alone[:1]
    in_names = (
        c for c in choices if c.from_names and _is_grouping(c) and min(c.sizes.values()) > 1
    )
    return list(islice(in_names, 1))


def _bare(title: str) -> str:
    return re.sub(r" (ch2|\(data file\))$", "", title)


def _is_plausible(choice: ClassChoice) -> bool:
    if len(choice.sizes) < 2:
        return False
    if is_a(words.ANY_CLASS, _bare(choice.title)):
        return True
    technical = is_a(words.SAMPLE_ANNOTATION, _bare(choice.title)) or "date" in key(choice.title)
    return not technical and _is_grouping(choice)


def _is_grouping(choice: ClassChoice) -> bool:
    """Donors and plates come in many small groups, or are told apart only by a number."""
    sizes = choice.sizes
    stems = {re.sub(r"^([^\W\d_]*)[\W_]?[\d.,]+$", r"\1", label) for label in sizes}
    # Single letters in the names are places on a chip or a plate.
    if choice.from_names and len(sizes) > 3 and max(map(len, sizes)) <= 2:
        return False
    return len(stems) > 1 and len(sizes) <= max(
        sizes.total() / 2 if choice.from_names else sizes.total() / 3, 2
    )


def _different(choices: list[ClassChoice]) -> list[ClassChoice]:
    """Of those that make the same groups, the first."""
    found: dict[bytes, ClassChoice] = {}
    for choice in choices:
        found.setdefault(pd.factorize(np.array(choice.labels, dtype=object))[0].tobytes(), choice)
    return list(found.values())
