"""The genes of an assay that are not there for their own sake: controls and reference genes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ..data.expression import Expression
from ..data.moments import row_medians
from ..data.reference_genes import Amounts, steadiest_unlabelled
from ..data.treatment import (
    MIN_GENES_FOR_DEPTH,
    MOST_IN_ASSAY,
    Kind,
    Treatment,
    spread_rows,
    without_depth,
)
from .identify import Annotations
from .resolver import Resolver

_CONTROL = re.compile(r"(POS|NEG)[_ .][A-H]([ _.(]+[\d.]+[.)]?)?|ERCC[-_]\d{5}.*", re.IGNORECASE)
_CONTROL_CLASSES = {"positive", "negative", "ligation", "spikein", "binding", "purification"}
_CODE_CLASS = re.compile(r"code\W?class|class\W?name", re.IGNORECASE)
_HOUSEKEEPERS = (
    "ACTB B2M GAPDH GUSB HMBS HPRT1 IPO8 PGK1 POLR2A PPIA PUM1 RPL13A RPLP0 SDHA TBP UBC YWHAZ 18S"
)
_CHOSEN_BY_VALUES, _GENES_FOR_EACH, _PROBED_GENES = 5, 4, 100


def _code_classes(count: int, annotations: Annotations | None) -> list[str]:
    """What NanoString says of each probe."""
    return [
        next((str(t).casefold() for k, t in known.items() if _CODE_CLASS.fullmatch(str(k))), "")
        for known in annotations or [{}] * count
    ]


def without_controls(
    X: Any, genes: Any, annotations: Annotations | None
) -> tuple[Any, Any, Annotations | None]:
    """Control probes follow the run, not the sample. Only a count panel is searched for them."""
    lengths = {
        X.shape[1],
        0 if genes is None else len(genes),
        len(annotations) if annotations else X.shape[1],
    }
    if len(lengths) > 1 or X.shape[1] > MOST_IN_ASSAY:
        return X, genes, annotations
    names, classes = list(map(str, genes)), _code_classes(len(genes), annotations)
    kept = [
        column
        for column, (name, kind) in enumerate(zip(names, classes, strict=True))
        if kind not in _CONTROL_CLASSES and not _CONTROL.fullmatch(name)
    ]
    if len(kept) in (0, len(names)):
        return X, genes, annotations
    return X[:, kept], [names[c] for c in kept], annotations and [annotations[c] for c in kept]


def named_reference(resolver: Resolver, names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The columns of reference genes that the user gave."""
    if isinstance(names, str):
        raise ValueError("Give the reference genes as a list of names.")
    found = {str(n): m.columns for n, m in zip(names, resolver.match(list(names)), strict=True)}
    if absent := [name for name, columns in found.items() if not columns]:
        raise ValueError(
            f"The data lack the reference gene {', '.join(absent[:5])}. Name genes that they have."
        )
    return found


def own_reference(data: Expression, resolver: Resolver, kind: Kind) -> dict[str, tuple[int, ...]]:
    """Where an assay needs some: those that its file marks, the usual ones, or its steadiest."""
    n_genes = data.shape[1]
    if kind in ("none", "delta_ct") or n_genes > MOST_IN_ASSAY:
        return {}
    classes = _code_classes(n_genes, resolver.annotations)
    columns = [column for column, name in enumerate(classes) if name == "housekeeping"]
    if not columns and (kind == "ct" or n_genes < MIN_GENES_FOR_DEPTH):
        matches = resolver.match(_HOUSEKEEPERS.split())
        columns = sorted({column for match in matches for column in match.columns})
        columns = columns if kind == "ct" or len(columns) > 1 else []
    if not columns and kind == "ct" and data.shape[0] > 2:
        values = data.values(spread_rows(data.shape[0], 1_000), slice(None))
        count = min(_CHOSEN_BY_VALUES, n_genes // _GENES_FOR_EACH)
        columns = sorted(steadiest_unlabelled(values, count).tolist())
    return {resolver.given[column]: (column,) for column in columns}


def amounts_of(
    data: Expression,
    reference: dict[str, tuple[int, ...]],
    kind: Kind,
    usual: Mapping[str, float] | None = None,
) -> Amounts:
    """`data` gives values that have had a treatment of this `kind`."""
    parts = (data.values(slice(None), np.array(columns)) for columns in reference.values())
    values = np.column_stack([row_medians(part) for part in parts])
    typical = row_medians(data.values(slice(None), spread_rows(data.shape[1], _PROBED_GENES)))
    return Amounts.of(list(reference), values, kind, typical, usual)


def treated(
    X: Any,
    resolver: Resolver | None,
    kind: Kind | Literal["auto"] = "auto",
    reference_genes: Sequence[str] | None = None,
) -> tuple[Expression, np.ndarray]:
    """A table on a log scale, and marks for samples whose reference genes failed.

    With None for `reference_genes` they are chosen where needed; an empty list uses none.
    """
    data, sound = Expression.of(X, Treatment.of(X, kind)), np.zeros(X.shape[0], dtype=bool)
    kind = data.treatment.kind
    if resolver is None:
        return data, sound
    if reference_genes is None:
        reference = own_reference(data, resolver, kind)
    else:
        reference = named_reference(resolver, reference_genes)
    if not reference:
        return data, sound
    plain = Treatment(without_depth(kind))
    amounts = amounts_of(Expression.of(X, plain), reference, plain.kind)
    return Expression(X, replace(plain, reference=amounts.levels), amounts.factors), amounts.failed
