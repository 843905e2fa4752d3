"""The check of the study: a short list, with a button for each thing that was found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtWidgets import QFrame, QGridLayout
from Orange.data import StringVariable, Table

from ...core import Study
from ...core.data.covariates import Covariates
from ...core.training.study_check import Finding
from ...tables.reading import free_names
from ...text.phrases import shorten
from ..common.controls import button, note
from ..common.markup import as_tip

_MOST_LINES = 6


@dataclass(frozen=True)
class Line:
    text: str
    action: str
    act: Callable[[], None]


class FindingList(QFrame):
    def __init__(self) -> None:
        super().__init__(frameShape=QFrame.StyledPanel)
        QGridLayout(self).setColumnStretch(0, 1)
        self.layout().setContentsMargins(6, 3, 3, 3)
        self.layout().setVerticalSpacing(2)
        self.show_lines([])

    def show_lines(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        while item := self.layout().takeAt(0):
            item.widget().hide()
            item.widget().deleteLater()
        for place, line in enumerate(lines[:_MOST_LINES]):
            text = note()
            text.setText(f"⚠ {shorten(line.text, 200)}")
            text.setToolTip(as_tip(line.text))
            self.layout().addWidget(text, place, 0)
            self.layout().addWidget(button(line.action, line.act), place, 1)
        self.setVisible(bool(lines))


def can_control_for(study: Study, title: str) -> bool:
    """Not where the annotation is the class itself."""
    if title not in study.notes.samples:
        return True
    try:
        Covariates.of({title: study.notes.samples[title]}, study.classes, study.data.shape[0])
    except ValueError:
        return False
    return True


def suspects(data: Table, found: Sequence[Finding]) -> Table | None:
    """The samples to blame, each with what was found."""
    notes = np.full(len(data), "", dtype=object)
    for finding in found:
        for row, text in zip(finding.rows, finding.notes, strict=False):
            notes[row] = "; ".join(filter(None, [notes[row], f"{finding.kind}: {text}"]))
    if not len(rows := np.flatnonzero(notes != "")):
        return None
    domain = data.domain
    (name,) = free_names((v.name for v in (*domain.variables, *domain.metas)), ["Finding"])
    table = data[rows].add_column(StringVariable(name), notes[rows], to_metas=True)
    table.name = "Suspect samples"
    return table
