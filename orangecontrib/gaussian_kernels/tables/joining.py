"""Several tables as one, with a column that names each sample's study."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..core import Treatment
from ..core.data.classes import class_moments, respelled
from ..core.data.treatment import spread_rows
from ..core.genes.spelling import numbered
from ..core.threads import Progress, no_progress
from .reading import (
    MAX_ANNOTATIONS,
    STUDY,
    TREATED,
    annotation_variables,
    gene_columns,
    kind_of,
    resolver_of,
    sample_names,
    texts,
    treatment_of,
)
from .treating import treated_values

MAX_VALUES = 1_000_000_000  # in a dense joined table
_FEWEST_SHARED = 0.02  # of the smaller table's genes; fewer matches are accidents


def joined_samples(tables: Sequence[Table], class_name: str | None) -> Table:
    """The annotations alone, which is quick. A table without `class_name` gives its target."""
    names = numbered([table.name or "Study" for table in tables])
    study = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    targets = [_target(table, class_name) for table in tables]
    title = next((variable.name for variable in targets if variable), "Class")
    by_name: dict[str, dict[int, Variable]] = {}
    for number, (table, target) in enumerate(zip(tables, targets, strict=True)):
        first = next((v for v in table.domain.metas if v.is_string), None)
        others = [v for v in annotation_variables(table) if v is not target and v is not first]
        for variable in others[: 5 * MAX_ANNOTATIONS]:
            by_name.setdefault(variable.name, {})[number] = variable
    by_name.pop(title, None)
    sample, origin = (get_unique_names([title, *by_name], name) for name in ("Sample", "Study"))
    columns = {
        StringVariable(sample): np.concatenate(list(map(sample_names, tables))),
        DiscreteVariable(origin, names): study.astype(float),
    }
    columns |= (_stacked(name, tables, found) for name, found in by_name.items())
    labels = respelled(_texts(tables, {n: v for n, v in enumerate(targets) if v}), study)
    target, y = _categorical(title, labels.astype(str), [v for v in targets if v])
    metas = np.column_stack([column.astype(object) for column in columns.values()])
    domain = Domain([], target, list(columns))
    joined = Table.from_numpy(domain, np.empty((len(y), 0)), y, metas, attributes={STUDY: origin})
    joined.name = ", ".join(names)
    return joined


def joined_table(
    tables: Sequence[Table], class_name: str | None, values: Any, progress: Progress = no_progress
) -> Table:
    """Each table's values get their own treatment. Genes go by their first table's name."""
    samples = joined_samples(tables, class_name)
    genes: list[Variable] = []
    parts = []
    for number, (table, name) in enumerate(
        zip(tables, samples.domain.metas[1].values, strict=True)
    ):
        if _target(table, class_name) is None:
            raise ValueError(f"'{name}' has no class. Pick one in Expression Data.")
        X, own = gene_columns(table)
        treated = treatment_of(table)
        if treated is None or (not treated.changes_values and values != "auto"):
            X = treated_values(X, own, kind_of(table, values))[0]
        places, columns = _places(genes, own, X)
        if genes and np.sum(places < len(genes)) <= _FEWEST_SHARED * min(len(genes), len(own)):
            raise ValueError(
                f"'{name}' has hardly a gene of the tables before it: it has names like "
                f"{own[0].name}, and they like {genes[0].name}. For probes, open the platform's "
                "table under Gene names in Expression Data."
            )
        genes += [own[column] for column in columns[places >= len(genes)]]
        parts.append((X, places, columns))
        progress((number + 1) / (len(tables) + 1))
    taken = [variable.name for variable in (*samples.domain.variables, *samples.domain.metas)]
    names = numbered([*taken, *(gene.name for gene in genes)])[len(taken) :]
    genes = [g if g.name == n else g.copy(name=n) for g, n in zip(genes, names, strict=True)]
    joined = Table.from_numpy(
        Domain(genes, samples.domain.class_var, samples.domain.metas),
        _stacked_values(parts, len(genes)),
        samples.Y,
        samples.metas,
        attributes=samples.attributes | {TREATED: asdict(Treatment())},
        ids=np.concatenate([table.ids for table in tables]),
    )
    joined.name = samples.name
    return joined


def _target(table: Table, name: str | None) -> DiscreteVariable | None:
    named = (v for v in annotation_variables(table) if v.name == name and v.is_discrete)
    return next(named, table.domain.class_var if table.domain.has_discrete_class else None)


def _texts(tables: Sequence[Table], found: dict[int, Variable]) -> np.ndarray:
    return np.concatenate(
        [texts(t, found[n]) if n in found else np.full(len(t), "") for n, t in enumerate(tables)]
    )


def _stacked(
    name: str, tables: Sequence[Table], found: dict[int, Variable]
) -> tuple[Variable, np.ndarray]:
    variables = list(found.values())
    if all(variable.is_continuous for variable in variables):
        columns = (
            table.get_column(found[n]) if n in found else np.full(len(table), np.nan)
            for n, table in enumerate(tables)
        )
        return variables[0], np.concatenate(list(columns))
    if any(variable.is_string for variable in variables):
        return StringVariable(name), _texts(tables, found)
    return _categorical(name, _texts(tables, found), [])


def _categorical(
    name: str, cells: np.ndarray, like: list[DiscreteVariable]
) -> tuple[DiscreteVariable, np.ndarray]:
    """One of `like` serves, with its colours, if it has all the values."""
    found, codes = np.unique(cells, return_inverse=True)
    values = list(filter(None, found.tolist()))
    fitting = (v for v in like if v.name == name and set(values) <= set(v.values))
    variable = next(fitting, None) or DiscreteVariable(name, values)
    places = {value: place for place, value in enumerate(variable.values)}
    return variable, np.array([places.get(value, np.nan) for value in found], dtype=float)[codes]


def _places(genes: list[Variable], own: list[Variable], X: Any) -> tuple[np.ndarray, np.ndarray]:
    """Places among `genes`, or after them for new ones, and the own column for each.

    Of several probes for one gene, the most variable serves: that choice needs no class.
    """
    matches = resolver_of(own).match([v.name for v in genes], [v.attributes for v in genes])
    pairs = [(place, match.columns) for place, match in enumerate(matches) if match.columns]
    spread = np.zeros(len(own))
    if any(len(columns) > 1 for _, columns in pairs):
        some = X[spread_rows(X.shape[0], 200)]
        some = some.toarray() if sp.issparse(some) else some
        spread = class_moments(some, np.zeros(len(some), int), 1)[2]
    new = np.setdiff1d(np.arange(len(own)), [c for _, columns in pairs for c in columns])
    places = np.r_[[place for place, _ in pairs], len(genes) + np.arange(len(new))]
    columns = np.r_[[max(found, key=spread.__getitem__) for _, found in pairs], new]
    return places.astype(int), columns.astype(int)


def _stacked_values(parts: list[tuple[Any, np.ndarray, np.ndarray]], n_genes: int) -> Any:
    """Sparse tables cannot mark a gene as absent; there it is all zeros, and does not hold."""
    if all(sp.issparse(X) for X, *_ in parts):
        moves = (
            X @ sp.csr_matrix((np.ones(len(places)), (columns, places)), (X.shape[1], n_genes))
            for X, places, columns in parts
        )
        return sp.vstack(list(moves), format="csr")
    n_samples = sum(X.shape[0] for X, *_ in parts)
    if n_samples * n_genes > MAX_VALUES:
        raise ValueError(f"The tables together have over {MAX_VALUES:,} values. Use fewer samples.")
    joined, top = np.full((n_samples, n_genes), np.nan), 0
    for X, places, columns in parts:
        part = X[:, columns]
        joined[top : top + X.shape[0], places] = part.toarray() if sp.issparse(X) else part
        top += X.shape[0]
    return joined
