"""The calls for groups of samples, as a list and as a table."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from ...core.calling.combining import GroupCalls
from ...text.phrases import probability
from ..common.colors import GREY, swatch
from ..common.grid import Column
from .calls import Calls


def group_columns(calls: Calls, groups: GroupCalls) -> list[Column]:
    called, labels = groups.called, [*calls.classes, "no call"]
    broader = groups.broader.label
    colors = [*(calls.colors[label] for label in calls.classes), GREY]

    def composition(group: int) -> str:
        shares = groups.composition[group]
        return ", ".join(f"{labels[c]} {shares[c]:.0%}" for c in np.argsort(-shares) if shares[c])

    def segments(group: int) -> list[tuple[float, float, str]]:
        shares = groups.composition[group]
        parts = zip(shares, shares.cumsum(), colors, strict=True)
        return [(end - share, end, color) for share, end, color in parts if share]

    return [
        Column("Group", lambda g: str(groups.names[g])),
        Column("Samples", lambda g: f"{groups.size[g]:,}", keys=lambda: groups.size, numeric=True),
        Column(
            "Call",
            lambda g: (
                str(groups.winner[g])
                if called[g]
                else f"{broader[g]} ({groups.reason[g]})"
                if broader[g]
                else f"no call: {groups.reason[g]}"
            ),
            icon=lambda g: swatch(calls.colors[str(groups.winner[g])]) if called[g] else None,
            color=lambda g: None if called[g] or broader[g] else GREY,
            bold=lambda g: bool(called[g]),
        ),
        Column(
            "Probability",
            lambda g: probability(_confidence(groups)[g]) if called[g] or broader[g] else "",
            "The mean of its samples' probabilities for that class",
            lambda: _confidence(groups),
            numeric=True,
        ),
        Column(
            "Its samples' own calls",
            composition,
            "The share of each class, and in grey of the samples without a call",
            stretch=True,
            segments=segments,
        ),
    ]


def _confidence(groups: GroupCalls) -> np.ndarray:
    return np.where(groups.broader.label != "", groups.broader.probability, groups.confidence)


def group_table(calls: Calls, groups: GroupCalls) -> Table:
    shares = [f"Share ({label})" for label in calls.classes]
    numbers = map(
        ContinuousVariable, ("Probability", "Agreement", "Samples", *shares, "Share withheld")
    )
    columns = (
        calls.group_codes,
        _confidence(groups),
        groups.agreement,
        groups.size,
        groups.composition,
    )
    table = Table.from_numpy(
        Domain(
            [DiscreteVariable("Call", calls.call_values), *numbers],
            metas=[StringVariable("Group"), StringVariable("Reason")],
        ),
        np.column_stack(columns),
        metas=np.column_stack([groups.names.astype(object), groups.reason]),
    )
    table.name = "Groups"
    return table
