"""The method as an Orange learner, and predictors as an Orange model."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from .core import Prediction, PredictorSet, Recipe, Trainer, Width, recognise, score
from .core.calling import withholding
from .core.calling.cohort import SMALLEST_COHORT
from .core.predictors.predictor import Election
from .phrases import listed
from .tables import Design, gene_columns, predict_table, study_of


class GaussianKernelsModel(Model):
    """Orange's Predictions cannot show a withheld call. So a fault of the whole table raises,
    and a single unfit sample gets flat probabilities."""

    def __init__(self, predictors: PredictorSet, trained_on: Table | None = None) -> None:
        super().__init__(_domain_of(predictors) if trained_on is None else trained_on.domain)
        self.predictors = predictors
        self.name = "Gaussian kernels"
        self._kind = None if trained_on is None else recognise(gene_columns(trained_on)[0])

    def data_to_model_domain(self, data: Table, progress_callback: Any = None) -> Table:
        # Genes are matched in `predict_storage`; Orange's matching would drop some unseen.
        return data

    def predict(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        return self._predict(Table.from_numpy(Domain(self.domain.attributes), X), fold=False)

    def predict_storage(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        own = self._shares_source(data)
        preprocessed = self.domain.attributes != self.original_domain.attributes
        if (own or preprocessed) and data.domain.attributes != self.domain.attributes:
            data = data.transform(Domain(self.domain.attributes))
        # A fold comes from the very table that the model was trained on, and is never aligned.
        fold = own and (self._kind == "none") == (recognise(gene_columns(data)[0]) == "none")
        return self._predict(data, fold)

    def _predict(self, data: Table, fold: bool) -> tuple[np.ndarray, np.ndarray]:
        result = predict_table(self.predictors, data, align="none" if fold else "auto")
        # One odd sample left out alone must not stop a cross-validation.
        if not fold or len(data) >= SMALLEST_COHORT:
            _raise_table_faults(result)
        values = self.domain.class_var.values
        probabilities = np.zeros((len(data), len(values)))
        probabilities[:, [values.index(str(c)) for c in result.classes]] = result.probabilities
        winners = np.array([values.index(str(p.label)) for p in result.predictors], dtype=float)
        return winners[np.maximum(result.winning, 0)], probabilities

    def _shares_source(self, data: Table) -> bool:
        """Whether the data hold the training's own variables, or those they were computed from."""
        if self._kind is None:
            return False
        variable = next(v for v in self.domain.attributes if v.is_continuous)
        while isinstance(variable, Variable):
            if variable.name in data.domain and data.domain[variable.name] is variable:
                return True
            variable = getattr(variable.compute_value, "variable", None)
        return False


def _domain_of(predictors: PredictorSet) -> Domain:
    active = predictors.active
    genes = list(dict.fromkeys(name for predictor in active for name in predictor.gene_names))
    name = get_unique_names(genes, active[0].training.class_name)
    classes = DiscreteVariable(name, sorted({str(predictor.label) for predictor in active}))
    return Domain([ContinuousVariable(gene) for gene in genes], classes)


def _raise_table_faults(result: Prediction) -> None:
    faults = {poll.alignment.fault for poll in result.polls}
    if untestable := result.untestable():
        cause = f"The data have too few of the genes for {listed(untestable)}."
    elif withholding.NO_DEPTH in faults:
        cause = "The data are counts of too few genes to tell their depth."
    elif any(faults) or all(counts.off_scale.all() for counts in result.counts):
        cause = "The data do not fit the training scale."
    elif withholding.ONE_CLASS in result.reason:
        cause = (
            "The data are on another scale and may hold a single class, so they cannot be aligned."
        )
    else:
        return
    raise ValueError(f"{cause} The Prediction widget shows the details.")


class GaussianKernelsLearner(Learner):
    """Finds widths, scores and genes anew on whatever it is given, so folds are honest."""

    name = "Gaussian kernels"
    __returns__ = GaussianKernelsModel

    def __init__(
        self,
        genes_per_class: int = 10,
        width: str | float = "scott",
        scale: float = 1.0,
        election: Election = "votes",
        diverse: bool = True,
        only_high: bool = False,
        allowed: Collection[str] | None = None,
        covariates: Sequence[str] = (),
        left_out: Sequence[str] = (),
        values: str = "auto",
        class_name: str | None = None,
        preprocessors: Any = None,
    ) -> None:
        """`class_name`, if given, must be the data's target: it guards against testing another."""
        super().__init__(preprocessors)
        self.genes_per_class, self.width, self.scale = genes_per_class, width, scale
        self.election, self.diverse, self.only_high = election, diverse, only_high
        self.allowed, self.left_out = allowed, left_out
        self.covariates = (covariates,) if isinstance(covariates, str) else covariates
        self.values, self.class_name = values, class_name

    @property
    def design(self) -> Design:
        return Design(self.class_name, tuple(self.left_out), tuple(self.covariates), self.values)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.genes_per_class, self.diverse, self.only_high, self.allowed)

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
        predictors = Trainer.of(scores).automatic(self.recipe, self.election)
        # Save Model pickles the model, and sample names may identify patients.
        return GaussianKernelsModel(predictors.without_samples(), data)
