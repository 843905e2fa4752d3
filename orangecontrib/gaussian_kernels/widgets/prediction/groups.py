"""The calls for groups of samples, as a list and as a table."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from ...core.calling.combining import GroupCalls
from ...text.phrases import probability
from ..common.colors import GREY, swatch
from ..common.grid import Column
from .calls import Calls


def group_columns(calls: Calls, groups: GroupCalls) -> list[Column]:
    called = groups.called
    return [
        Column("Group", lambda g: str(groups.names[g])),
        Column("Samples", lambda g: f"{groups.size[g]:,}", keys=lambda: groups.size, numeric=True),
        Column(
            "Call",
            lambda g: str(groups.winner[g]) if called[g] else f"no call: {groups.reason[g]}",
            icon=lambda g: swatch(calls.colors[str(groups.winner[g])]) if called[g] else None,
            color=lambda g: None if called[g] else GREY,
            bold=lambda g: bool(called[g]),
        ),
        Column(
            "Probability",
            lambda g: probability(groups.confidence[g]) if called[g] else "",
            "The mean of its samples' probabilities for that class",
            lambda: groups.confidence,
            numeric=True,
        ),
        Column(
            "Agreement",
            lambda g: f"{groups.agreement[g]:.0%}",
            "The share of its samples that the leading class won",
            lambda: groups.agreement,
            numeric=True,
        ),
    ]


def group_table(calls: Calls, groups: GroupCalls) -> Table:
    pairs = zip(groups.winner, groups.called, strict=True)
    codes = [calls.classes.index(str(winner)) if called else np.nan for winner, called in pairs]
    numbers = map(ContinuousVariable, ("Probability", "Agreement", "Samples"))
    table = Table.from_numpy(
        Domain(
            [DiscreteVariable("Call", calls.classes), *numbers],
            metas=[StringVariable("Group"), StringVariable("Reason")],
        ),
        np.column_stack([codes, groups.confidence, groups.agreement, groups.size]),
        metas=np.column_stack([groups.names.astype(object), groups.reason]),
    )
    table.name = "Groups"
    return table
