"""What could be the class, and what is unless the user says otherwise."""

from collections import Counter
from dataclasses import dataclass

from ...core.data.classes import MAX_CLASSES
from .. import vocabulary as words
from ..layout.numbers import NUMBER_LIKE
from ..matrix import Annotations
from ..vocabulary import is_a, key
from .names import groupings


@dataclass(frozen=True)
class ClassChoice:
    title: str
    labels: list[str]  # one a sample; "" where it has none
    from_names: bool = False

    @property
    def sizes(self) -> Counter[str]:
        return Counter(filter(None, self.labels))


def class_choices(annotations: Annotations, samples: list[str]) -> list[ClassChoice]:
    choices = [ClassChoice(*item) for item in annotations.items() if can_be_class(*item)]
    named = groupings(samples).items()
    return choices + [ClassChoice(*item, from_names=True) for item in named]


def can_be_class(name: str, labels: list[str]) -> bool:
    sizes = Counter(filter(None, labels))
    if not 0 < len(sizes) <= MAX_CLASSES:
        return False
    if is_a(words.CLASS_NAMES, name):
        return True
    numeric = all(NUMBER_LIKE.fullmatch(label) for label in sizes)
    return 1 < len(sizes) < sizes.total() and not (numeric and len(sizes) > 10)


def likeliest(choices: list[ClassChoice], from_sheet: list[str]) -> ClassChoice | None:
    """A second file was opened for its classes, so its columns come first."""
    annotated = [choice for choice in choices if not choice.from_names and _is_likely(choice)]
    if annotated:
        return min(annotated, key=lambda choice: (choice.title not in from_sheet, _rank(choice)))
    for choice in choices:
        worded = not any(label.isdigit() for label in choice.sizes)
        if choice.from_names and not from_sheet and worded and min(choice.sizes.values()) > 1:
            return choice
    return None


def _is_likely(choice: ClassChoice) -> bool:
    sizes = choice.sizes
    if is_a(words.CLASS_NAMES, choice.title):
        return len(sizes) > 1 or _rank(choice) <= 5
    numeric = all(NUMBER_LIKE.fullmatch(label) for label in sizes)
    technical = is_a(words.SAMPLE_ANNOTATION, choice.title) or "date" in key(choice.title)
    return not numeric and not technical and len(sizes) <= sizes.total() / 2


def _rank(choice: ClassChoice) -> int:
    match = words.CLASS_NAMES.fullmatch(key(choice.title))
    rank = (match.lastindex or 0) if match else 100
    return rank if len(choice.sizes) > 1 or rank <= 5 else 200
