"""What the Validation tab shows, as texts and curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from Orange.data import Table

from ...core.validation.diagnostics import FEWEST, WITHHELD, Diagnostics, Figure
from ...tables.reading import annotation_variables, texts
from ...text.phrases import counted

MEASURES = {
    "Sensitivity": "Of this class's samples that got a call, the share that was found",
    "Specificity": "Of the other samples that got a call, the share not taken for this class",
    "PPV": "Positive predictive value: how often a call of this class is right",
    "NPV": "Negative predictive value: how often any other call rightly rules this class out",
    "AUC": "The chance that a sample of this class scores higher than another; 0.5 is guessing",
}


def shown(figure: Figure, area: bool = False) -> str:
    if figure.reason:
        return f"– {figure.reason}"
    value, low, high = figure[:3]
    return (
        f"{value:.2f} ({low:.2f}–{high:.2f})"
        if area
        else f"{value:.0%} ({100 * low:.0f}–{100 * high:.0f})"
    )


@dataclass(frozen=True, eq=False)
class Tested:
    """Samples of known class, as a widget called them."""

    diagnostics: Diagnostics
    colors: Sequence[str]  # of the classes that can be called
    data: Table
    rows: np.ndarray
    class_name: str
    how: str  # a sentence on where the calls come from
    _areas: dict[int, Figure] = field(default_factory=dict)

    def auc(self, code: int) -> Figure:
        if code not in self._areas:
            self._areas[code] = self.diagnostics.auc(code)
        return self._areas[code]

    @cached_property
    def rivals(self) -> list[str]:
        """The columns that can be compared: numbers, and other calls of the same classes."""
        labels = set(self.diagnostics.labels)
        return [
            v.name
            for v in annotation_variables(self.data)
            if v.name != self.class_name
            and (v.is_continuous or (v.is_discrete and labels.intersection(v.values)))
        ]

    def column(self, name: str, code: int) -> tuple[np.ndarray, bool]:
        """As scores for this class, and whether its lower values speak for that."""
        variable = self.data.domain[name]
        if variable.is_discrete:
            calls = texts(self.data, variable)[self.rows]
            return np.where(calls == "", np.nan, calls == self.diagnostics.labels[code]), False
        values = self.data.get_column(variable)[self.rows].astype(float)
        turned = self.diagnostics.auc(code, values).value < 0.5
        return (-values if turned else values), bool(turned)


@dataclass(frozen=True, eq=False)
class Validated:
    """With the user's choices."""

    tested: Tested
    code: int
    prevalence: float | None  # of that class
    rival: str

    @property
    def label(self) -> str:
        return self.tested.diagnostics.labels[self.code]

    @cached_property
    def measures(self) -> list[dict[str, Figure]]:
        found, rows = self.tested.diagnostics, []
        for code in range(found.n_classes):
            own = self.prevalence if code == self.code else None
            if self.prevalence and found.n_classes == 2 and code != self.code:
                own = 1 - self.prevalence
            figures = (
                found.sensitivity(code),
                found.specificity(code),
                *found.predictive_values(code, own),
            )
            rows.append(dict(zip(MEASURES, (*figures, self.tested.auc(code)), strict=True)))
        return rows

    @cached_property
    def curves(self) -> dict[str, np.ndarray]:
        """ROC curves by their names, ours first."""
        found, curves = self.tested.diagnostics, {}
        curves["These predictors"] = found.roc(self.code)
        if self.rival:
            curves[f"‘{self.rival}’"] = found.roc(
                self.code, self.tested.column(self.rival, self.code)[0]
            )
        return curves

    @cached_property
    def comparison(self) -> str:
        if not self.rival:
            return ""
        scores, turned = self.tested.column(self.rival, self.code)
        ours, theirs, gain = self.tested.diagnostics.auc_gain(self.code, scores)
        if gain.reason:
            return f"'{self.rival}' cannot be compared: {gain.reason}."
        verdict = (
            "better" if gain.low > 0 else "worse" if gain.high < 0 else "not clearly different"
        )
        return (
            f"For {self.label}, the AUC is {ours.value:.2f} against {theirs.value:.2f} for "
            f"{'low values of ' if turned else ''}'{self.rival}', on the same {gain.patients:,.0f} "
            f"patients: {verdict} ({gain.value:+.2f}, 95% interval {gain.low:+.2f} to "
            f"{gain.high:+.2f})."
        )

    @property
    def coverage(self) -> str:
        calls = self.tested.diagnostics.calls
        if not (withheld := int(np.sum(calls == WITHHELD))):
            return ""
        return (
            f"Except for the AUC, the figures count only the {len(calls) - withheld:,} of "
            f"{len(calls):,} samples that were called as one class."
        )

    def methods(self) -> str:
        found = self.tested.diagnostics
        sentences = [
            f"{counted(len(found.truth), 'sample')} of known class were tested, from "
            f"{counted(len(np.unique(found.patients)), 'patient')}; repeats of a patient "
            "count once.",
            self.tested.how,
            f"Sensitivity, specificity and predictive values leave out the "
            f"{counted(np.sum(found.calls == WITHHELD), 'withheld sample')}, and have "
            "Wilson's 95% intervals.",
            f"Predictive values for {self.label} are at a prevalence of "
            f"{100 * self.prevalence:g}%, "
            "by Bayes's rule with Mercaldo's adjusted logit intervals."
            if self.prevalence
            else "",
            "The AUC is that of each class's log odds against all other classes, with withheld "
            "samples included. Its interval, and that of a difference, rest on DeLong's variance.",
            f"No figure is given for fewer than {FEWEST} patients.",
            self.comparison,
        ]
        return " ".join(filter(None, sentences))

    def rows(self) -> list[list[object]]:
        """For a spreadsheet: numbers as numbers."""
        found = self.tested.diagnostics
        called = found.labels[: found.n_classes]
        head = [f"{title}{part}" for title in MEASURES for part in ("", " low", " high")]
        rows: list[list[object]] = [
            ["True class", *(f"Called {x}" for x in called), "Withheld", *head]
        ]
        for code, label in enumerate(found.labels):
            figures = self.measures[code].values() if code < found.n_classes else ()
            cells = [
                c
                for f in figures
                for c in (
                    [f"– {f.reason}", "", ""] if f.reason else [round(float(x), 4) for x in f[:3]]
                )
            ]
            rows.append([label, *found.confusion[code].tolist(), *cells])
        return [*rows, [], [self.methods()]]
