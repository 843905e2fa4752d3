"""What a statistician would ask of a study before believing its results."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri
from scipy.stats import median_abs_deviation

from ..calling import checks, model
from ..constants import ENOUGH_FOR_PROFILE
from ..data.classes import RELIABLE_CLASS_SIZE, is_known
from ..data.groups import BY_DESIGN, MOST_COMPARED
from ..predictors.record import MARKER, Training, profile_genes
from ..scoring.study import DEPTH, Study

_TECHNICAL = re.compile(
    r"batch|plate|date|flow.?cell|scanner|operator|hospital|platform|instrument|laborator|facility"
    r"|(?<![a-z])(run|lane|site|cent(er|re)|lab|chip|slide|kit|lot|institut\w*)(id)?(?![a-z])"
)
_OF_THE_BODY = re.compile(r"tumou?r|primary|anatom|biopsy|metasta|disease|body|birth|death|diagnos")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4})([ T]\d\d?:.*)?")
_NEARLY = 0.8  # of a class, and of the other samples, that an annotation alone would place rightly
# Robust SDs between two classes; closer ones overlap with true labels too. Less is asked where
# each has a sample among the other, as after a swap.
_APART, _APART_IF_SWAPPED = 6.0, 3.6
_FAR_ALONG = 0.9  # of the way from its own class to the other
_DEEPER, _SURELY = 1.5, 3.5  # times another class's depth, and by how many standard errors
_SHALLOW = 0.05  # of the usual sample's depth
_CELL_DEPTH = 200_000  # reads; under it lie cells, whose depth is part of their type
_CELLS = 0.6  # of their values are zero, so no profile shows a failed one
_MOST_NAMED = 20


class StudyWarning(UserWarning):
    pass


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Literal["failed", "duplicate", "mislabelled", "confounded", "depth", "spelling"]
    text: str
    rows: np.ndarray  # of the table: the samples concerned
    notes: Sequence[str] = ()  # for each of them, if it is to blame
    annotation: str = ""  # that follows the class

    def named(self, study: Study) -> str:
        """The text, with the samples to blame."""
        names = next(iter(study.notes.samples.values()), None)
        each = [
            f"{f'row {row + 1}' if names is None else names[row]} ({note})"
            for row, note in zip(self.rows[:_MOST_NAMED], self.notes, strict=False)
        ]
        more = f" and {len(self.notes) - len(each):,} more" if len(self.notes) > len(each) else ""
        return f"{self.text}: {', '.join(each)}{more}." if each else f"{self.text}."


def findings(study: Study, training: Training, tried: np.ndarray) -> list[Finding]:
    """`tried` has the held-out scores of `study.sampled`. Of cells, only those are looked at."""
    classes, landmarks = study.classes, training.landmarks
    rest = ~np.isin(classes.rows, study.sampled.rows) & (len(classes.rows) <= MOST_COMPARED)
    rows, codes = (
        np.r_[study.sampled.rows, classes.rows[rest]],
        np.r_[study.sampled.codes, classes.codes[rest]],
    )
    columns = np.array([study.genes.columns[name] for name in landmarks.genes])
    profile = profile_genes(landmarks.roles)
    values = study.data.values(rows, columns[profile])
    depths = study.depths if (study.treatment.depth or 0) > _CELL_DEPTH else None

    genes = landmarks.summaries[profile]
    failed = checks.Usual.of(values, genes).failed(values, genes) | checks.flat(values)
    failed &= len(profile) > 2 and np.mean(values == 0) <= _CELLS
    failed |= ~values.any(axis=1) & (len(profile) >= ENOUGH_FOR_PROFILE)  # empty, even for a cell
    if depths is not None:
        failed |= depths[rows] < _SHALLOW * np.median(depths[rows])
    if rest.any():  # among so many, one sample hardly flatters itself
        markers = np.flatnonzero(landmarks.roles & MARKER)
        discriminant = model.at_home(landmarks.summaries[markers], training)
        tried = np.vstack(
            [tried, discriminant.scores(study.data.values(classes.rows[rest], columns[markers]))]
        )
    return [
        *_failed(study, rows[failed], codes[failed]),
        *_duplicates(study),
        *_mislabelled(study, rows[~failed], codes[~failed], tried[~failed]),
        *_confounded(study),
        *(() if depths is None else _depth(study, depths)),
        *_spelling(study),
    ]


def warn_of(found: Sequence[Finding], study: Study) -> None:
    """For a script, from the function that it called."""
    for finding in found:
        warnings.warn(finding.named(study), StudyWarning, stacklevel=3)


def _blamed(
    kind: Literal["failed", "duplicate", "mislabelled"], text: str, notes: dict[int, str]
) -> Iterator[Finding]:
    if notes:
        rows = sorted(notes)
        yield Finding(kind, text, np.array(rows), [notes[row] for row in rows])


def _failed(study: Study, rows: np.ndarray, codes: np.ndarray) -> Iterator[Finding]:
    labels = study.classes.labels
    notes = {row: str(labels[code]) for row, code in zip(rows.tolist(), codes, strict=True)}
    return _blamed("failed", "Failed samples, with values unlike all others", notes)


def _duplicates(study: Study) -> Iterator[Finding]:
    """The first of equal samples is spared, unless their classes differ."""
    classes, notes = study.classes, dict[int, str]()
    repeats = study.groups.repeats[classes.rows] if study.groups else classes.rows
    found, counts = np.unique_counts(repeats)
    by_design = counts[counts > 1].sum() >= max(BY_DESIGN * len(repeats), 6)
    names = next(iter(study.notes.samples.values()), None)
    for repeat in () if by_design else found[counts > 1]:
        first, *others = np.sort(classes.rows[repeats == repeat]).tolist()
        if np.ptp(classes.codes[repeats == repeat]):
            notes |= dict.fromkeys([first, *others], "its copy has another class")
        else:
            notes |= dict.fromkeys(
                others, f"as {f'row {first + 1}' if names is None else names[first]}"
            )
    return _blamed("duplicate", "Duplicates", notes)


def _mislabelled(
    study: Study, rows: np.ndarray, codes: np.ndarray, scores: np.ndarray
) -> Iterator[Finding]:
    """Held out, such a sample lies among another class, and far outside its own."""
    labels, notes = study.classes.labels, dict[int, str]()
    tested = np.isfinite(scores[:, 0])
    rows, codes, scores = rows[tested], codes[tested], scores[tested]
    best = scores.argmax(axis=1)
    for own, other in set(
        zip(codes[best != codes].tolist(), best[best != codes].tolist(), strict=True)
    ):
        lead, ours, theirs = scores[:, other] - scores[:, own], codes == own, codes == other
        if min(ours.sum(), theirs.sum()) < RELIABLE_CLASS_SIZE:
            continue
        start, end = np.median(lead[ours]), np.median(lead[theirs])
        deviations = np.median(np.abs(lead[ours] - start)), np.median(np.abs(lead[theirs] - end))
        spread = np.mean(deviations) / ndtri(0.75)
        far = ours & (best == other) & (lead - start > _FAR_ALONG * (end - start))
        swapped = np.any(end - lead[theirs] > _FAR_ALONG * (end - start))
        far &= end - start > (_APART_IF_SWAPPED if swapped else _APART) * spread
        notes |= dict.fromkeys(rows[far].tolist(), f"{labels[own]}, looks like {labels[other]}")
    return _blamed("mislabelled", "Samples that clearly resemble another class", notes)


def _confounded(study: Study) -> Iterator[Finding]:
    """Other annotations often just restate the class, so only technical ones are looked at."""
    classes, controlled = study.classes, study.covariates.columns if study.covariates else ()
    members = np.eye(len(classes.labels))[classes.codes]
    for title, cells in study.notes.samples.items():
        texts = np.asarray(cells).astype(str)[classes.rows]
        dated = _DATE.fullmatch(max(texts[:50], key=len))
        named = _TECHNICAL.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold())
        if title in controlled or not (dated or named) or _OF_THE_BODY.search(title.casefold()):
            continue
        texts = (
            np.array([found[1] if (found := _DATE.fullmatch(t)) else t for t in texts])
            if dated
            else texts
        )
        levels = np.unique_inverse(texts).inverse_indices
        counts = np.zeros((levels.max() + 1, len(classes.labels)))
        np.add.at(counts, (levels, classes.codes), is_known(texts))
        # Each sample is placed by the others of its level, with equal say for a class and the rest.
        inside = counts[levels] - members * is_known(texts)[:, None]
        outside = inside.sum(axis=1, keepdims=True) - inside
        lean = inside / classes.sizes - outside / (len(levels) - classes.sizes)
        found_own = np.sum(members * (lean > 0), axis=0) / classes.sizes
        found_rest = np.sum((1 - members) * (lean < 0), axis=0) / (len(levels) - classes.sizes)
        if (told := np.minimum(found_own, found_rest) >= _NEARLY).any():
            which = (
                "the classes"
                if told.all()
                else ", ".join(str(x) for x in np.array(classes.labels)[told][:5])
            )
            how = (
                "alone tells"
                if found_own[told].min() == found_rest[told].min() == 1
                else "nearly tells"
            )
            text = f"'{title}' {how} {which} apart, so the genes may mark a batch and not a class"
            yield Finding(
                "confounded", text, np.sort(classes.rows[told[classes.codes]]), annotation=title
            )


def _depth(study: Study, depths: np.ndarray) -> Iterator[Finding]:
    classes = study.classes
    if study.covariates and DEPTH in study.covariates.columns:
        return
    logs = [np.log(depths[classes.rows[span]].clip(1e-9)) for span in classes.spans]
    middles = np.array(list(map(np.median, logs)))
    low, high = middles.argmin(), middles.argmax()
    spread = median_abs_deviation(np.concatenate(logs) - middles[classes.codes], scale="normal")
    gap, error = np.ptp(middles), 1.25 * spread * np.sqrt(np.sum(1 / classes.sizes[[low, high]]))
    if gap > max(np.log(_DEEPER), _SURELY * error):
        text = (
            f"{classes.labels[high]} was sequenced {np.exp(gap):.1f} times as deeply as "
            f"{classes.labels[low]}. Scaling evens that out, but not in faint genes"
        )
        yield Finding("depth", text, np.sort(classes.rows[classes.spans[low]]), annotation=DEPTH)


def _spelling(study: Study) -> Iterator[Finding]:
    if others := study.classes.respelled:
        text = f"Taken for another spelling of a class: {', '.join(map(repr, others[:8]))}"
        yield Finding("spelling", text, np.arange(0))
