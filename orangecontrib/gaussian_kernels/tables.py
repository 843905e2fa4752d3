"""Orange's tables, to and from the core."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table, Variable

from .core import Prediction, PredictorSet, Study, Treatment
from .core.data.expression import as_matrix
from .core.scoring.study import Notes

# Key in Table.attributes: the treatment that the table's values have already had.
TREATED = "Gaussian Kernels treatment"
# Key in Table.attributes: what the file itself said that its values are.
KIND_OF_VALUES = "Gaussian Kernels values"
# Key in a gene's attributes: its name in the file, where the variable had to be renamed.
ORIGINAL_NAME = "Original name"

MAX_ANNOTATIONS = 20  # of samples, kept for the details view
MAX_MAPPING_COLUMNS = 20


def treated_table(data: Table, treatment: Treatment) -> Table:
    """The table with its values treated, marked so that no widget treats them again."""
    return Table.from_numpy(
        data.domain,
        treatment.apply(data.X),
        data.Y,
        data.metas,
        attributes={**data.attributes, TREATED: asdict(treatment)},
        ids=data.ids,
    )


def treatment_of(data: Table) -> Treatment | None:
    mark = data.attributes.get(TREATED)
    return Treatment(**mark) if isinstance(mark, dict) else None


def _only_genes(data: Table) -> bool:
    """The usual case, told without asking each of 60,000 variables."""
    return set(map(type, data.domain.attributes)) == {ContinuousVariable}


def gene_columns(data: Table, without: Collection[str] = ()) -> tuple[Any, list[Variable]]:
    """The numeric features' values and variables."""
    variables = data.domain.attributes
    if not len(data):
        raise ValueError("The data have no samples.")
    if _only_genes(data) and not without:
        return data.X, list(variables)
    columns = [
        i
        for i, v in enumerate(variables)
        if v.is_continuous and not v.is_time and v.name not in without
    ]
    if not columns:
        raise ValueError("The data have no numeric features, so there are no genes.")
    X = data.X if len(columns) == len(variables) else as_matrix(data.X)[:, columns]
    return X, [variables[column] for column in columns]


def annotation_variables(data: Table) -> list[Variable]:
    """What describes the samples: targets, metas and categorical features."""
    domain = data.domain
    features = [] if _only_genes(data) else [v for v in domain.attributes if v.is_discrete]
    return [*domain.class_vars, *domain.metas, *features]


def covariate_names(data: Table, target: Variable | None) -> list[str]:
    """The annotations that can be controlled for."""
    others = (v for v in annotation_variables(data) if v.is_primitive() and v is not target)
    return [v.name for v in others if v.is_continuous or len(v.values) > 1]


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


def study_of(data: Table, design: Design) -> Study:
    domain = data.domain
    variable = domain.class_var if design.class_name is None else domain[design.class_name]
    if variable is None:
        raise ValueError("The data have no class. Pick one in Expression Data or Select Columns.")
    if not variable.is_discrete:
        raise ValueError(f"'{variable.name}' is numeric, not a class. Group it with Discretize.")
    if absent := [name for name in design.covariates if name not in domain]:
        raise ValueError(f"The data have no '{absent[0]}' to control for.")
    X, genes = gene_columns(data, design.covariates)
    covariates = {
        name: data.get_column(name) if domain[name].is_continuous else texts(data, domain[name])
        for name in design.covariates
    }
    others = [v for v in annotation_variables(data) if v is not variable][:MAX_ANNOTATIONS]
    samples = {v.name: texts(data, v) for v in sorted(others, key=lambda v: not v.is_string)}
    if not any(v.is_string for v in others):
        samples = {"Row": sample_names(data), **samples}
    return Study.of(
        X,
        texts(data, variable),
        [gene.name for gene in genes],
        values=design.values,
        treated=treatment_of(data),
        classes=set(variable.values) - set(design.left_out),
        covariates=covariates,
        annotations=[gene.attributes for gene in genes],
        notes=Notes(data.name, variable.name, class_colors(variable), samples),
    )


def predict_table(
    predictors: PredictorSet, data: Table, mapping: Table | None = None, **options: Any
) -> Prediction:
    """`mapping` has a row for each gene, with its different names in the columns."""
    _refuse_genes_in_rows(predictors, data)
    X, genes = gene_columns(data)
    return predictors.predict(
        X,
        [gene.name for gene in genes],
        annotations=[gene.attributes for gene in genes],
        mapping=None if mapping is None else _mapping_rows(mapping),
        treated=treatment_of(data),
        **options,
    )


def _refuse_genes_in_rows(predictors: PredictorSet, data: Table) -> None:
    wanted = {name for predictor in predictors.active for name in predictor.gene_names}
    if any(name in data.domain for name in wanted):
        return
    for variable in annotation_variables(data):
        if not variable.is_continuous and 2 * len(wanted.intersection(texts(data, variable))) > len(
            wanted
        ):
            raise ValueError(
                f"The genes are in rows, named in '{variable.name}'. Open the file with "
                "Expression Data, or put Transpose before this widget."
            )


def _mapping_rows(mapping: Table) -> list[tuple[str, ...]]:
    variables = [*mapping.domain.metas, *mapping.domain.variables]
    if not 2 <= len(variables) <= MAX_MAPPING_COLUMNS:
        raise ValueError(
            f"A mapping table needs 2 to {MAX_MAPPING_COLUMNS} columns of gene names; this one "
            f"has {len(variables)}. Keep the right ones with Select Columns."
        )
    # Numeric identifiers, such as Entrez's, are written out in full.
    columns = [
        [f"{cell:.15g}" for cell in mapping.get_column(v)] if v.is_continuous else texts(mapping, v)
        for v in variables
    ]
    return list(zip(*columns, strict=True))
