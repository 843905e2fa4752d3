"""What the Gaussian Kernels widget computes, and the tables that it sends."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.utils.concurrent import TaskState

from ...core import Predictor, PredictorSet, Scores, Study, Trainer, Width, score
from ...core.data.classes import Label, class_key
from ...core.genes.spelling import ENTREZ
from ...core.scoring.areas import PATTERNS
from ...core.scoring.chance import Chance, chance
from ...core.threads import stage
from ...files import signatures
from ...learner import GaussianKernelsLearner
from ...tables import gene_ids
from ...tables.reading import TREATED, study_of
from ...text.phrases import listed
from ..common.side_task import progress_of
from ..common.training_input import one_table
from .gene_list import GeneTexts
from .wording import signature_gaps


@dataclass(frozen=True, eq=False)
class Work:
    """Each stage is None until it is done, or once a change has outdated it."""

    data: Table | None = None
    study: Study | None = None
    texts: GeneTexts | None = None
    scores: Scores | None = None
    trainer: Trainer | None = None
    automatic: PredictorSet | None = None
    published: tuple[Predictor, ...] = ()
    signature_gaps: dict[str, object] = field(default_factory=dict)
    ambiguous: dict[str, tuple[str, ...]] = field(default_factory=dict)  # names, and their genes


def compute(
    tables: list[Table],
    settings: GaussianKernelsLearner,
    signature: Table | None,
    meanings: dict[str, str],
    work: Work,
    state: TaskState,
) -> Work:
    progress = progress_of(state)
    data = (
        one_table(tables, settings.design, stage(progress, 0, 0.1))
        if work.data is None
        else work.data
    )
    study = work.study or study_of(data, settings.design)
    work = replace(work, data=data, study=study, texts=work.texts or GeneTexts.of(study.genes))
    scores = work.scores
    if scores is None:
        width = Width(settings.width, settings.scale)
        scores = score(study, width, describe=True, progress=stage(progress, 0.1, 0.5))
        _ = study.genes.alphabetical  # sorted here, so that the GUI thread need not
        work = replace(work, scores=scores)
        state.set_partial_result(work)
    recipe, trainer = settings.recipe(study), work.trainer
    if trainer is None or trainer.allowed != recipe.allowed:
        trainer = Trainer.of(scores, stage(progress, 0.5, 1), allowed=recipe.allowed)
    _ = trainer.findings  # found here, off the GUI thread
    work = replace(work, trainer=trainer, published=(), signature_gaps={}, ambiguous={})
    state.set_partial_result(work)
    asked = list(settings.allowed or ())
    if signature is not None:
        lists, unknown = _gene_lists(signature, study)
        lists = {
            label: [meanings.get(name, name) for name in names] for label, names in lists.items()
        }
        published, missing = trainer.signature(lists)
        gaps = signature_gaps(study, published, missing, unknown)
        work = replace(work, published=published.predictors, signature_gaps=gaps)
        asked += missing
    pairs = zip(asked, study.genes.resolver.match(asked) if asked else [], strict=True)
    work = replace(work, ambiguous={name: m.ambiguous for name, m in pairs if m.ambiguous})
    return replace(work, automatic=trainer.automatic(recipe, settings.election))


def _gene_lists(signature: Table, study: Study) -> tuple[dict[Label, list[str]], list[str]]:
    """Each class's genes, and the signature's classes that the study lacks."""
    template, labels = (
        signatures.of_table(signature).template,
        {class_key(x): x for x in study.classes.labels},
    )
    lists: dict[Label, list[str]] = {}
    for written, genes in template.items():
        if class_key(written) in labels:
            lists.setdefault(labels[class_key(written)], []).extend(genes)
    if lists:
        return lists, [written for written in template if class_key(written) not in labels]
    first, *others = template.values()
    if not others or any(genes.keys() != first.keys() for genes in others):
        raise ValueError(f"The signature names none of the classes {listed(study.classes.labels)}.")
    return {label: list(first) for label in study.classes.labels}, []  # directions or weights


def shuffle(scores: Scores, state: TaskState) -> Chance:
    progress, tenths = progress_of(state), set()

    def report(fraction: float) -> None:
        progress(fraction)
        if (tenth := int(10 * fraction)) not in tenths:
            tenths.add(tenth)
            state.set_partial_result(10 * tenth)

    return chance(scores, progress=report)


def score_table(scores: Scores, texts: GeneTexts, found: Chance | None) -> Table:
    """A row for each gene, with every class's columns."""
    labels = [str(label) for label in scores.study.classes.labels]
    parts = [
        ("Score", scores.plain, None),
        ("Adjusted score", scores.adjusted, None),
        ("Studies", joining.holds if (joining := scores.study.joining) else None, None),
        ("FDR", found.rates if found else None, None),
        ("Pattern", scores.pattern, PATTERNS),
        ("Rival", scores.rival, labels),
    ]
    variables, columns = [], []
    for title, table, values in parts:
        if table is not None:
            names = [f"{title} ({label})" for label in labels]
            variables += [
                DiscreteVariable(n, values) if values else ContinuousVariable(n, 3) for n in names
            ]
            columns.append(np.where(scores.plain > 0, table, np.nan) if values else table)
    about = {"Gene": scores.study.genes.names, "Description": texts.descriptions}
    if hints := gene_ids.hints(texts.identities, genes_in_columns=False):
        about[ENTREZ] = texts.entrez
    metas = np.array(list(about.values()), dtype=object).T.copy()
    domain = Domain(variables, metas=list(map(StringVariable, about)))
    result = Table.from_numpy(domain, np.hstack(columns), metas=metas, attributes=hints)
    result.name = "Scores"
    return result


def selected_data(data: Table, study: Study, genes: np.ndarray) -> Table:
    """These genes with the values that the curves show; depth was taken over all genes."""
    names, domain = study.genes.names, data.domain
    variables = [domain[names[gene]] for gene in genes]
    identities = study.genes.resolver.identities
    hints = gene_ids.hints(identities, genes_in_columns=True)
    treated = study.data.treatment.changes_values or study.studies
    variables = [v.copy(compute_value=None if treated else v.compute_value) for v in variables]
    for variable, gene in zip(variables, genes if hints else (), strict=False):
        variable.attributes = gene_ids.additions(identities[gene]) | variable.attributes
    # Categorical features describe the samples, and the class may be among them.
    metas = [*domain.metas, *(variable for variable in domain.attributes if variable.is_discrete)]
    result = Table.from_numpy(
        Domain(variables, domain.class_vars, metas),
        study.data.cut(genes),
        data.Y,
        data.transform(Domain([], None, metas)).metas,
        attributes={**data.attributes, **hints, TREATED: asdict(study.treatment)},
        ids=data.ids,
    )
    result.name = data.name
    return result
