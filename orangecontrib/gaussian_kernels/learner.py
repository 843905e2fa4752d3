"""The method as an Orange learner, and predictors as an Orange model."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.statistics.util import all_nan

from . import old_models
from .core import Doubt, Prediction, Predictor, PredictorSet, Recipe, Study, Trainer, Width, score
from .core.data.classes import class_keys
from .core.predictors.choosing import DEFAULT_GENES_PER_CLASS, LEADERS
from .core.predictors.predictor import DEFAULT_ELECTION, Election
from .core.training.study_check import warn_of
from .tables.predicting import predict_table
from .tables.reading import STUDY, Design, study_of, texts
from .text.findings import table_fault

old_models.register()

_SMALL_FOLD = 8


class GaussianKernelsModel(Model):
    """Orange's Predictions cannot show a withheld call. So a fault of the whole table raises,
    and a single unfit sample gets flat probabilities."""

    studies: str | None = None  # the annotation by which a table's parts are called apart

    def __init__(
        self, predictors: PredictorSet, trained_on: Domain | None = None, studies: str | None = None
    ) -> None:
        super().__init__(_domain_of(predictors) if trained_on is None else trained_on)
        # Save Model pickles the model, and samples may identify patients.
        self.predictors = predictors.without_samples()
        self.name = "Gaussian kernels"
        self._has_all_features = trained_on is not None
        self.studies = studies

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        # Genes are matched in `predict_storage`; Orange's matching would drop some unseen.
        return data

    def predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.predict_storage(Table.from_numpy(Domain(self.domain.attributes), X))

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        if not self.studies or self.studies not in data.domain:
            return self._predict_study(data)
        names = texts(data, data.domain[self.studies])
        values, odds = np.zeros(len(data)), np.zeros((len(data), len(self.domain.class_var.values)))
        for name in np.unique(names):
            values[names == name], odds[names == name] = self._predict_study(data[names == name])
        return values, odds

    def _predict_study(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        like_training = self._like_training(data)
        table = data if like_training is None else like_training
        result = predict_table(self.predictors, table)
        if Doubt.MAY_BE_CT in result.doubt and self._has_features_of(table):
            # A model cannot ask, and Orange takes equal features to hold the same kind of values.
            kind = self.predictors.active[0].training.treatment.kind
            result = predict_table(self.predictors, table, values=kind)
        # One odd sample, left out alone, must not stop a cross-validation.
        if like_training is None or len(data) >= _SMALL_FOLD:
            _raise_table_faults(result)
        values = class_keys(self.domain.class_var.values)
        columns = np.array([values.index(key) for key in class_keys(result.classes)])
        probabilities = np.zeros((len(data), len(values)))
        probabilities[:, columns] = result.probabilities
        return columns[result.class_of[np.maximum(result.winning, 0)]].astype(float), probabilities

    def _has_features_of(self, data: Table) -> bool:
        ours, theirs = (
            {v.name for v in d.attributes if v.is_continuous} for d in (self.domain, data.domain)
        )
        return self._has_all_features and ours == theirs

    def _like_training(self, data: Table) -> Table | None:
        """The training table's own features, if the data have them or what they are made from."""
        features = self.domain.attributes
        if not self._has_all_features:
            return None
        if data.domain.attributes == features:
            return data
        genes = [v for v in features if v.is_continuous]
        made = [v for v in genes if v not in data.domain]
        if made and (any(v.compute_value is None for v in made) or _all_unknown(data, made)):
            return None
        return data.transform(Domain(genes))

    def __getstate__(self) -> dict[str, Any]:
        """Orange's models keep their training table's annotations, whose values name patients."""
        state = super().__getstate__()
        return state | {key: _bare(state[key]) for key in ("domain", "original_domain")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(self.predictors, old_models.Old):
            self.predictors = old_models.migrated(self.predictors)
            self._has_all_features = self.__dict__.pop("_kind") is not None


def _bare(domain: Domain) -> Domain:
    features = [v if v.is_continuous else DiscreteVariable(v.name) for v in domain.attributes]
    return Domain(features, domain.class_vars)


def _all_unknown(data: Table, variables: list[Variable]) -> bool:
    return all_nan(data[:_SMALL_FOLD].transform(Domain(variables)).X)


def _domain_of(predictors: PredictorSet) -> Domain:
    active = predictors.active
    genes = list(dict.fromkeys(name for predictor in active for name in predictor.gene_names))
    name = get_unique_names(genes, active[0].training.class_name)
    keys = (class_keys(p.training.labels)[p.code] for p in reversed(active))
    labels = {key: str(p.label) for key, p in zip(keys, reversed(active), strict=True)}
    classes = DiscreteVariable(name, sorted(labels.values()))
    return Domain([ContinuousVariable(gene) for gene in genes], classes)


def _raise_table_faults(result: Prediction) -> None:
    if (result.doubt > Doubt.NO_PREDICTOR).all() and (cause := table_fault(result)):
        raise ValueError(f"{cause} The Prediction widget shows the details.")


class GaussianKernelsLearner(Learner):
    """Finds widths, scores and genes anew on whatever it is given, so folds are honest."""

    name = "Gaussian kernels"
    __returns__ = GaussianKernelsModel
    leaders = LEADERS
    # For Panel Size alone, which says that they flatter; Test and Score could not.
    hand_picked: Sequence[Predictor] = ()

    def __init__(
        self,
        genes_per_class: int = DEFAULT_GENES_PER_CLASS,
        width: str | float = "scott",
        scale: float = 1.0,
        election: Election = DEFAULT_ELECTION,
        diverse: bool = True,
        only_high: bool = False,
        allowed: Collection[str] | None = None,
        covariates: Sequence[str] = (),
        left_out: Sequence[str] = (),
        values: str = "auto",
        class_name: str | None = None,
        preprocessors: Any = None,
        *,
        reference_genes: Sequence[str] | None = None,
        studies: str | None = None,
        patients: str | None = None,
        same_classes: Mapping[str, str] | None = None,
        new_genes: Sequence[Variable] | None = None,
        without: Collection[int] = (),
        panels: Mapping[Any, Sequence[str]] | None = None,
        parents: str = "",
    ) -> None:
        """`class_name`, if given, must be the data's target: it guards against testing another.

        `tables.Design` describes the annotations. Only genes among `new_genes` are used.
        `panels` gives some classes their genes, which must not have been picked on the same data.
        """
        super().__init__(preprocessors)
        self.genes_per_class, self.width, self.scale = genes_per_class, width, scale
        self.election, self.diverse, self.only_high = election, diverse, only_high
        self.allowed, self.left_out = allowed, left_out
        self.covariates = (covariates,) if isinstance(covariates, str) else covariates
        self.values, self.class_name = values, class_name
        self.reference_genes = reference_genes
        self.studies, self.patients = studies, patients
        self.same_classes, self.new_genes = same_classes or {}, new_genes
        self.without, self.panels = without, panels or {}
        self.parents = parents

    @property
    def design(self) -> Design:
        return Design(
            self.class_name,
            tuple(self.left_out),
            tuple(self.covariates),
            self.values,
            self.studies,
            self.patients,
            self.same_classes,
            self.reference_genes,
            self.without,
            self.parents,
        )

    def recipe(self, study: Study) -> Recipe:
        allowed = self.allowed
        if self.new_genes is not None:
            genes = study.genes
            theirs = [v.name for v in self.new_genes], [v.attributes for v in self.new_genes]
            if not (shared := genes.shared_with(*theirs)):
                raise ValueError(
                    "The new data have none of these genes. For probes, open the platform's "
                    "table under Gene names in Expression Data."
                )
            listed = np.ones(len(genes.names), bool) if allowed is None else genes.named(allowed)
            allowed = tuple(name for name in shared if listed[genes.columns[name]])
        return Recipe(
            self.genes_per_class, self.diverse, self.only_high, allowed, self.panels, self.leaders
        )

    def incompatibility_reason(self, domain: Domain) -> str | None:
        if not domain.has_discrete_class:
            return "Gaussian kernels need one categorical target."
        if self.class_name not in (None, domain.class_var.name):
            return (
                f"The learner is set to '{self.class_name}', but the data's target is "
                f"'{domain.class_var.name}'. Change the target with Select Columns."
            )
        return None

    def fit_storage(self, data: Table) -> GaussianKernelsModel:
        scores = score(study_of(data, self.design), Width(self.width, self.scale))
        recipe = self.recipe(scores.study)
        trainer = Trainer.of(scores, allowed=recipe.allowed)
        warn_of(trainer.findings, scores.study)
        predictors = trainer.automatic(recipe, self.election)
        return GaussianKernelsModel(
            predictors, data.domain, self.studies or data.attributes.get(STUDY)
        )
