"""Call a table's samples, and find the classes that it already has."""

from typing import Any

import numpy as np
from Orange.data import Table

from ..core import Prediction, PredictorSet, Update, update
from ..core.data.classes import class_key
from ..core.data.groups import is_patient
from ..core.threads import Progress, no_progress
from .reading import (
    MAX_MAPPING_COLUMNS,
    REFERENCE_GENES,
    annotation_variables,
    gene_columns,
    kind_of,
    name_columns,
    resolver_of,
    sample_names,
    texts,
    treatment_of,
)


def predict_table(
    predictors: PredictorSet,
    data: Table,
    mapping: Table | None = None,
    values: Any = "auto",
    whole: Any = None,
    **options: Any,
) -> Prediction:
    """`mapping` has a row for each gene, with its different names in the columns.

    `whole` is called in place of the table: the untreated values from which that was drawn.
    """
    X, genes, about = _described(predictors, data, values)
    if whole is not None:
        had = about.pop("treated")
        X, about["values"] = whole, had.kind if had and had.changes_values else about["values"]
    rows = None if mapping is None else _mapping_rows(mapping)
    return predictors.predict(X, genes, mapping=rows, **about, **options)


def update_by_table(
    predictors: PredictorSet, data: Table, progress: Progress = no_progress
) -> Update:
    X, genes, about = _described(predictors, data, "auto")
    patients = next((v for v in annotation_variables(data) if is_patient(v.name)), None)
    groups = sample_names(data) if patients is None else texts(data, patients)
    y = true_classes(predictors, data)[1]
    return update(
        predictors, X, y, genes, groups=groups, name=data.name, progress=progress, **about
    )


def _described(
    predictors: PredictorSet, data: Table, values: Any
) -> tuple[Any, list[str], dict[str, Any]]:
    """The values, the genes, and the options that say what those are."""
    _refuse_genes_in_rows(predictors, data)
    X, genes = gene_columns(data)
    about = {
        "annotations": [gene.attributes for gene in genes],
        "values": kind_of(data, values),
        "reference_genes": _own_reference(data),
        "treated": treatment_of(data),
    }
    return X, [gene.name for gene in genes], about


def _own_reference(data: Table) -> list[str] | None:
    """Where a widget has since cut those genes away, the values keep what they did."""
    names, treatment = data.attributes.get(REFERENCE_GENES), treatment_of(data)
    if names and treatment:
        resolver = resolver_of(data.domain.attributes)
        return names if all(match.columns for match in resolver.match(names)) else []
    return names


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
    count = len(mapping.domain.metas) + len(mapping.domain.variables)
    if not 2 <= count <= MAX_MAPPING_COLUMNS:
        raise ValueError(
            f"A mapping table needs 2 to {MAX_MAPPING_COLUMNS} columns of gene names; this one "
            f"has {count}. Keep the right ones with Select Columns."
        )
    return list(zip(*name_columns(mapping).values(), strict=True))


def true_classes(predictors: PredictorSet, data: Table) -> tuple[str, np.ndarray]:
    """From an annotation named as the training's class, or the target, if it has their values.

    They are spelled as in training, with "" where unknown. The first is the annotation's name.
    """
    trainings = [predictor.training for predictor in predictors.active]
    ours = {class_key(label): str(label) for t in reversed(trainings) for label in t.labels}
    ours |= {str(label): str(label) for label in trainings[0].labels} if trainings else {}
    names = {training.class_name for training in trainings}
    variables = [v for v in annotation_variables(data) if v.name in names]
    for variable in [*variables, *data.domain.class_vars]:
        found, codes = np.unique(texts(data, variable), return_inverse=True)
        spelled = [ours.get(text) or ours.get(class_key(text)) for text in found]
        if any(spelled):
            labels = [same or text for same, text in zip(spelled, found, strict=True)]
            return variable.name, np.array(labels)[codes]
    return "", np.full(len(data), "")
