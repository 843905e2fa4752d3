"""What a table holds: genes, annotations, and the study that they make."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..core import Study, Treatment
from ..core.data.expression import Expression, as_matrix
from ..core.data.groups import MOST_COMPARED, is_patient, name_stems
from ..core.data.treatment import MOST_IN_ASSAY, spread_rows
from ..core.genes import assays
from ..core.genes.resolver import Resolver
from ..core.scoring.study import DEPTH, Notes

# Key in Table.attributes: the treatment that the table's values have already had.
TREATED = "Gaussian Kernels treatment"
# Key in Table.attributes: what the file itself said that its values are.
KIND_OF_VALUES = "Gaussian Kernels values"
# Key in Table.attributes: the reference genes that the user named.
REFERENCE_GENES = "Gaussian Kernels reference genes"
# Key in Table.attributes: the annotation that names the study, where tables were joined.
STUDY = "Gaussian Kernels study"
# Key in a gene's attributes: its name in the file, where the variable had to be renamed.
ORIGINAL_NAME = "Original name"

MAX_ANNOTATIONS = 200  # of samples: they are checked, and kept for the details view
_MOST_CELLS = 600_000  # of those annotations; a table of cells keeps fewer
MAX_MAPPING_COLUMNS = 20
_GENES_IN_KEY = 200


def resolver_of(genes: Sequence[Variable]) -> Resolver:
    return Resolver([gene.name for gene in genes], [gene.attributes for gene in genes])


def kind_of(data: Table, chosen: Any = "auto") -> Any:
    """The user's choice, or else the file's own word."""
    return data.attributes.get(KIND_OF_VALUES, chosen) if chosen == "auto" else chosen


def treatment_of(data: Table) -> Treatment | None:
    mark = data.attributes.get(TREATED)
    return Treatment(**mark) if isinstance(mark, dict) else None


def _only_genes(data: Table) -> bool:
    """The usual case, told without asking each of 60,000 variables."""
    return set(map(type, data.domain.attributes)) == {ContinuousVariable}


def gene_columns(data: Table, without: Collection[str] = ()) -> tuple[Any, list[Variable]]:
    """The numeric features' values and variables, without an assay's control probes."""
    X, variables = data.X, list(data.domain.attributes)
    if not len(data):
        raise ValueError("The data have no samples.")
    if without or not _only_genes(data):
        numeric = (v.is_continuous and not v.is_time and v.name not in without for v in variables)
        columns = [column for column, is_gene in enumerate(numeric) if is_gene]
        if not columns:
            raise ValueError("The data have no numeric features, so there are no genes.")
        X = X if len(columns) == len(variables) else as_matrix(X)[:, columns]
        variables = [variables[column] for column in columns]
    if len(variables) <= MOST_IN_ASSAY:
        names, annotations = [v.name for v in variables], [v.attributes for v in variables]
        X, names, _ = assays.without_controls(X, names, annotations)
        variables = [data.domain[name] for name in names]
    return X, variables


def annotation_variables(data: Table) -> list[Variable]:
    """What describes the samples: targets, metas and categorical features."""
    domain = data.domain
    features = [] if _only_genes(data) else [v for v in domain.attributes if v.is_discrete]
    return [*domain.class_vars, *domain.metas, *features]


def covariate_names(data: Table, target: Variable | None) -> list[str]:
    """The annotations that can be controlled for."""
    others = (v for v in annotation_variables(data) if v.is_primitive() and v is not target)
    names = (v.name for v in others if v.is_continuous or len(v.values) > 1)
    return [name for name in names if name != data.attributes.get(STUDY)]


def groupings(data: Table | None, but: object = None) -> dict[str, str]:
    """The annotations that join some samples and part others, each by its own name."""
    found = {}
    for variable in [] if data is None else annotation_variables(data):
        assert data is not None
        column = data.get_column(variable)
        known = column[(column != "") & (column == column)].tolist()
        if len(set(known)) == len(known) <= MOST_COMPARED and not variable.is_continuous:
            known = name_stems(texts(data, variable).tolist())
        if variable.name != but and 1 < len(set(known)) < len(known):
            found[variable.name] = variable.name
    return found


def broader_columns(data: Table, target: DiscreteVariable) -> list[str]:
    """The annotations that group the target's classes."""
    classes, found = data.get_column(target), []
    for variable in (v for v in annotation_variables(data) if v.is_discrete and v != target):
        cells = data.get_column(variable)
        pairs = np.unique((classes * len(variable.values) + cells)[~np.isnan(classes + cells)])
        own, broader = (len(np.unique(x)) for x in np.divmod(pairs, max(len(variable.values), 1)))
        found += [variable.name] if len(pairs) == own > broader > 1 else []
    return found


def texts(data: Table, variable: Variable) -> np.ndarray:
    """A column as text, with "" where it is unknown."""
    column = data.get_column(variable)
    if variable.is_discrete:
        return np.array([*variable.values, ""])[np.nan_to_num(column, nan=-1).astype(int)]
    if variable.is_string:
        return np.array(["" if cell is None or cell != cell else str(cell) for cell in column])
    return np.array(["" if np.isnan(cell) else variable.str_val(cell) for cell in column])


def sample_names(data: Table) -> np.ndarray:
    """The first text meta, or row numbers."""
    variable = next((v for v in data.domain.metas if v.is_string), None)
    return np.arange(1, len(data) + 1).astype(str) if variable is None else texts(data, variable)


def sample_annotations(data: Table, but: str) -> dict[str, np.ndarray]:
    """As texts by their titles, with names first."""
    others = [v for v in annotation_variables(data) if v.name != but]
    most = int(np.clip(_MOST_CELLS // len(data), 20, MAX_ANNOTATIONS))
    others = others[:most] + [v for v in others[most:] if is_patient(v.name)]
    samples = {v.name: texts(data, v) for v in sorted(others, key=lambda v: not v.is_string)}
    if not any(v.is_string for v in others):
        samples = {"Row": sample_names(data), **samples}
    return samples


def sample_keys(data: Table) -> np.ndarray:
    """A number for each sample that a workflow can keep: it names nobody, and fits no other."""
    values = Expression.of(data.X).values(slice(None), spread_rows(data.X.shape[1], _GENES_IN_KEY))
    named = any(variable.is_string for variable in data.domain.metas)
    names = sample_names(data).tolist() if named else [""] * len(data)
    keys = [
        zlib.crc32(row.tobytes() + name.encode(errors="replace"))
        for row, name in zip(values, names, strict=True)
    ]
    # Copies of a sample are told apart by their order.
    seen: defaultdict[int, count[int]] = defaultdict(count)
    return np.array([key + (next(seen[key]) << 32) for key in keys])


def free_names(taken: Iterable[str], titles: list[str]) -> list[str]:
    """Orange would try a pattern for each title on each of 60,000 genes."""
    starts = tuple(titles)
    return list(get_unique_names([name for name in taken if name.startswith(starts)], titles))


def class_colors(variable: DiscreteVariable) -> dict[Any, str]:
    # Variables have colours only once Orange's widgets have been imported.
    pairs = zip(variable.values, getattr(variable, "colors", ()), strict=False)
    return {value: "#" + bytes(map(int, color)).hex() for value, color in pairs}


@dataclass(frozen=True)
class Design:
    """How a table is read for training. Variables go by name."""

    class_name: str | None = None  # None is the table's target
    left_out: tuple[str, ...] = ()  # classes
    covariates: tuple[str, ...] = ()
    values: Any = "auto"  # or a kind of treatment
    # Annotations. None leaves these to be recognised, and "" says that there are none.
    studies: str | None = None
    patients: str | None = None
    same_classes: Mapping[str, str] = field(default_factory=dict)  # a class, and the one it joins
    reference_genes: Sequence[str] | None = None
    without: Collection[int] = ()  # samples, by their `sample_keys`
    parents: str = ""  # the annotation of broader classes


def study_of(data: Table, design: Design) -> Study:
    domain = data.domain
    variable = domain.class_var if design.class_name is None else domain[design.class_name]
    if variable is None:
        raise ValueError("The data have no class. Pick one in Expression Data or Select Columns.")
    if not variable.is_discrete:
        raise ValueError(f"'{variable.name}' is numeric, not a class. Group it with Discretize.")
    annotated = [name for name in design.covariates if name != DEPTH or name in domain]
    if absent := [name for name in annotated if name not in domain]:
        raise ValueError(f"The data have no '{absent[0]}' to control for.")
    studies = data.attributes.get(STUDY) if design.studies is None else design.studies
    named = [name for name in (design.studies, design.patients) if name]
    if absent := [name for name in named if name not in domain]:
        raise ValueError(f"The data have no annotation '{absent[0]}'.")
    studies = studies if not studies or studies in domain else None
    X, genes = gene_columns(data, [*annotated, *named])
    covariates = {
        name: data.get_column(name) if domain[name].is_continuous else texts(data, domain[name])
        for name in annotated
    }
    labels = joined_classes(texts(data, variable), design.same_classes)
    if design.without:
        labels[np.isin(sample_keys(data), list(design.without))] = ""
    study = Study.of(
        X,
        labels,
        [gene.name for gene in genes],
        values="none" if STUDY in data.attributes else kind_of(data, design.values),
        reference_genes=design.reference_genes,
        treated=treatment_of(data),
        classes=set(variable.values) - set(design.left_out),
        covariates=covariates,
        studies=texts(data, domain[studies]) if studies else _unless_none(studies),
        groups=patients_of(data, design.patients),
        annotations=[gene.attributes for gene in genes],
        notes=Notes(
            data.name,
            variable.name,
            class_colors(variable),
            sample_annotations(data, variable.name),
            texts(data, domain[design.parents]) if design.parents in domain else None,
        ),
    )
    return (
        study
        if len(annotated) == len(design.covariates)
        else study.controlled_for_depth(covariates)
    )


def joined_classes(labels: np.ndarray, same: Mapping[str, str]) -> np.ndarray:
    found, codes = np.unique(labels, return_inverse=True)
    present = set(found.tolist())
    return np.array([same[x] if same.get(x) in present else x for x in found.tolist()])[codes]


def patients_of(data: Table, name: str | None) -> Any:
    """As `Study.of` takes its groups."""
    return {name: texts(data, data.domain[name])} if name else _unless_none(name)


def _unless_none(name: str | None) -> bool | None:
    return None if name is None else False


def name_columns(table: Table) -> dict[str, list[str]]:
    """The first columns as text. Numeric identifiers, such as Entrez's, are written out in full."""
    variables = [*table.domain.metas, *table.domain.variables][: 10 * MAX_MAPPING_COLUMNS]
    return {
        v.name: [f"{cell:.15g}" if cell == cell else "" for cell in table.get_column(v)]
        if v.is_continuous
        else texts(table, v).tolist()
        for v in variables
    }
