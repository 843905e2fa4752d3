"""The one pipeline: match genes, align values, weigh the evidence, withhold what is doubtful."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ..data.classes import class_key
from ..data.expression import Expression, as_matrix
from ..data.treatment import Kind, Treatment
from ..genes.assays import without_controls
from ..genes.identify import Annotations
from ..genes.names import gene_names
from ..genes.resolver import Resolver
from ..predictors.predictor import Election, Predictor, check_election
from ..threads import Progress, no_progress, one_blas_thread, stage
from .align import Align
from .conversions import Stated
from .doubt import limits_of
from .panel import Panel, panels_of
from .poll import Poll
from .result import Prediction
from .shared_genes import SharedGenes


class NoGenesInCommon(ValueError):
    pass


@one_blas_thread()
def predict(
    predictors: Sequence[Predictor],
    X: Any,
    genes: Sequence[str],
    *,
    election: Election,
    values: Kind | Literal["auto"] = "auto",
    reference_genes: Sequence[str] | None = None,
    align: Align = "auto",
    strictness: str = "normal",
    annotations: Annotations | None = None,
    mapping: Sequence[Sequence[str]] | None = None,
    corrections: Mapping[str, str] | None = None,
    treated: Treatment | None = None,
    progress: Progress = no_progress,
) -> Prediction:
    check_election(election)
    limits = limits_of(strictness)
    if not predictors:
        raise ValueError("No predictor is switched on.")
    X, genes, annotations = without_controls(as_matrix(X, genes), genes, annotations)
    data, stated = Expression.of(X), Stated(values, treated, reference_genes)
    genes = gene_names(genes, data.shape[1])
    resolver = Resolver(genes, annotations, mapping, corrections)
    cycles = "ct" in (values, treated and treated.kind)
    panels = [SharedGenes(panel, data, resolver, cycles) for panel in panels_of(predictors)]
    readable = [shared for shared in panels if len(shared.in_panel)]
    covered = {class_key(p.label) for shared in readable for p in shared.panel.predictors}
    for shared in panels:
        if any(class_key(p.label) not in covered for p in shared.panel.predictors):
            raise NoGenesInCommon(_nothing_matches(shared.panel, resolver, len(panels) > 1))
    step = 1 / len(readable) if election == "weighted" else 0.5 / len(readable)
    polls = [
        Poll(shared, align, stated, stage(progress, number * step, (number + 1) * step))
        for number, shared in enumerate(readable)
    ]
    return Prediction(predictors, polls, election, limits, genes, stage(progress, 0.5, 1))


def _nothing_matches(panel: Panel, resolver: Resolver, one_of_several: bool) -> str:
    whose = ", ".join(p.name for p in panel.predictors[:4]) if one_of_several else "the predictors"
    wanted = ", ".join(gene.name for gene in panel.genes[:3])
    dates = (
        f" Names such as {resolver.dates[0]} look like spreadsheet dates." if resolver.dates else ""
    )
    return (
        f"No gene of {whose} is in the data. They have names like {wanted}; the data have names "
        f"like {', '.join(resolver.names[:3])}.{dates} For probes, open the platform's table under "
        "Gene names in Expression Data, or give a mapping table. If the genes are in rows, "
        "transpose the data."
    )
