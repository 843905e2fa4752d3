"""A prediction set against its table: sample names, true classes, and the tables sent on."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from ...core import Prediction, PredictorSet
from ...core.calling.votes import NO_CLASS, ballots
from ...core.genes.spelling import numbered
from ...core.validation.diagnostics import WITHHELD, Diagnostics
from ...tables import gene_ids
from ...tables.reading import free_names, sample_annotations, sample_names, texts
from ...text.findings import threshold_sentence
from ..common.colors import GREY, color_of
from ..common.evaluation import evaluation_results
from ..validation.figures import Tested

RIGHT, WRONG, TRAINING, OTHER = "right", "wrong", "training sample", "other class"
MAX_VOTE_ROWS = 250_000
_BAND = 2_000  # rows made into objects at a time; the GUI thread waits meanwhile


class Calls:
    def __init__(
        self,
        result: Prediction,
        data: Table,
        truth: tuple[str, np.ndarray],
        pool_by: str = "",
        in_brief: bool = False,
    ) -> None:
        """`truth` is as from `true_classes`. `in_brief` leaves out the columns for each class."""
        self.result, self.data, self.in_brief = result, data, in_brief
        self.groups = result.by_group(texts(data, data.domain[pool_by])) if pool_by else None
        self.names = sample_names(data)
        self.classes = [str(label) for label in result.classes]
        pairs = zip(result.class_of[::-1], result.predictors[::-1], strict=True)
        self.colors = {self.classes[code]: color_of(predictor) for code, predictor in pairs}
        codes = np.r_[result.class_of, -1]
        self.winner_codes, self.second_codes = codes[result.winning], codes[result.second]
        self.winners = np.array([*self.classes, ""])[self.winner_codes]
        # Ranks to sort by, made with the rest off the GUI thread.
        numbers = self.names[0] == "1" and self.names[-1] == str(len(data))
        self.name_order = (
            np.arange(len(data)) if numbers else np.unique_inverse(self.names).inverse_indices
        )
        self.call_order = result.doubt * len(self.classes) + result.called * self.winner_codes
        self.truth_name, self.truth = truth
        self.verdict = np.select(
            [
                result.is_training,
                self.truth == "",
                ~np.isin(self.truth, self.classes),
                self.truth == self.winners,
            ],
            [TRAINING, "", OTHER, RIGHT],
            WRONG,
        )
        self.verdict_order = np.unique_inverse(self.verdict).inverse_indices
        broader = result.broader
        self.has_call = result.called | (broader.label != "")
        self.probability = np.where(broader.label != "", broader.probability, result.confidence)
        self.judged = np.flatnonzero(np.isin(self.verdict, (RIGHT, WRONG, OTHER)))
        self.class_map = result.class_map()

    @cached_property
    def calibrated(self) -> tuple[PredictorSet | None, str]:
        """With the classes that the table has. The text says what was left out, or why all was."""
        try:
            predictors, notes = self.result.calibrated(self.truth, self.data.name)
        except ValueError as error:
            return None, str(error)
        return PredictorSet(predictors), " ".join(notes)

    @cached_property
    def call_values(self) -> list[str]:
        """The classes, then the broader ones."""
        return list(dict.fromkeys([*self.classes, *filter(None, self.result.parents)]))

    def _class_variable(self, name: str, broader: bool = False) -> DiscreteVariable:
        variable = DiscreteVariable(name, self.call_values if broader else self.classes)
        colors = (self.colors.get(value, GREY) for value in variable.values)
        variable.colors = np.array([tuple(bytes.fromhex(color[1:])) for color in colors])
        return variable

    def _call_codes(self, labels: np.ndarray) -> np.ndarray:
        """Among `call_values`, with NaN for ""."""
        found, places = np.unique_inverse(labels)
        return np.array([self.call_values.index(x) if x else np.nan for x in found.tolist()])[
            places
        ]

    def _could_be(self) -> np.ndarray:
        sets, places = np.unique(
            np.packbits(self.result.candidates(), axis=1), axis=0, return_inverse=True
        )
        marks = np.unpackbits(sets, axis=1, count=len(self.classes)).astype(bool)
        return np.array([" or ".join(np.array(self.classes)[own]) for own in marks], object)[
            places.ravel()
        ]

    @cached_property
    def group_codes(self) -> np.ndarray:
        """Each group's call among `call_values`, or NaN."""
        groups = self.groups
        assert groups
        return self._call_codes(
            np.where(groups.called, groups.winner.astype(str), groups.broader.label)
        )

    @cached_property
    def _added(self) -> tuple[list[Any], list[np.ndarray]]:
        """The calls as metas: variables and values."""
        result, domain = self.result, self.data.domain
        winners, seconds = (
            np.where(c < 0, np.nan, c) for c in (self.winner_codes, self.second_codes)
        )
        number, called = (
            partial(ContinuousVariable, number_of_decimals=3),
            partial(self._class_variable, broader=True),
        )
        columns: dict[str, tuple[Any, np.ndarray]] = {
            "Call": (
                called,
                self._call_codes(np.where(result.called, self.winners, result.broader.label)),
            ),
            "Status": (
                partial(DiscreteVariable, values=("called", "withheld")),
                1.0 - self.has_call,
            ),
            "Reason": (StringVariable, result.reason),
            "Winner": (self._class_variable, winners),
        }
        if not self.in_brief:
            shares = result.shares[np.arange(len(self.data)), result.winning]
            columns["Share"] = number, np.where(result.winning < 0, np.nan, shares)
        columns |= {
            "Runner-up": (self._class_variable, seconds),
            "Training sample": (
                partial(DiscreteVariable, values=("no", "yes")),
                1.0 * result.is_training,
            ),
            "Probability": (number, self.probability),
        }
        if not self.in_brief:
            for title, names, table in (
                (
                    "Probability",
                    self.classes,
                    np.where(np.isnan(result.confidence), np.nan, result.probabilities.T),
                ),
                ("Score", self.classes, result.scores.T),
                (
                    "Share",
                    [p.name for p in result.predictors],
                    np.where(result.cast > 0, result.shares, np.nan).T,
                ),
            ):
                columns |= {
                    f"{title} ({n})": (number, c) for n, c in zip(names, table, strict=True)
                }
        columns["Could be"] = StringVariable, self._could_be()
        if self.groups:
            columns["Group call"] = called, np.r_[self.group_codes, np.nan][self.groups.member_of]
        taken = [v.name for v in (*domain.variables, *domain.metas)] + self._gene_names
        named = zip(free_names(taken, list(columns)), columns.values(), strict=True)
        return [make(name) for name, (make, _) in named], [cells for _, cells in columns.values()]

    @cached_property
    def _genes(self) -> dict[Any, str]:
        """Each gene once, though several predictors may have it."""
        return {(p.training.key, g.key): g.name for p in self.result.predictors for g in p.genes}

    @cached_property
    def _gene_names(self) -> list[str]:
        return numbered(list(self._genes.values()))

    def _with_calls(self, variables: Any, X: Any) -> Table:
        data, (added, values) = self.data, self._added
        metas = data.metas.toarray() if sp.issparse(data.metas) else data.metas
        joined = np.empty((len(data), metas.shape[1] + len(values)), dtype=object)
        for top in range(0, len(data), _BAND):
            band = slice(top, top + _BAND)
            joined[band, : metas.shape[1]] = metas[band]
            for place, column in enumerate(values, metas.shape[1]):
                joined[band, place] = column[band]
        domain = Domain(variables, data.domain.class_vars, [*data.domain.metas, *added])
        table = Table.from_numpy(domain, X, data.Y, joined, data.W, dict(data.attributes), data.ids)
        table.name = data.name
        return table

    @cached_property
    def annotated(self) -> Table:
        return self._with_calls(self.data.domain.attributes, self.data.X)

    def panel_genes(self) -> Table:
        """The predictors' genes, class by class, with their values on the training scale."""
        result = self.result
        columns: dict[Any, Any] = {}
        aligned = result.aligned(np.arange(len(self.data)))
        for predictor, values in zip(result.predictors, aligned, strict=True):
            for gene, column in zip(predictor.genes, values.T, strict=True):
                if np.isfinite(column).any():
                    columns.setdefault(
                        (predictor.training.key, gene.key), (gene, predictor, column)
                    )
        domain = self.data.domain
        taken = [v.name for v in (*domain.class_vars, *domain.metas)]
        variables = []
        for name, (gene, predictor, _) in zip(
            numbered([c[0].name for c in columns.values()]), columns.values(), strict=True
        ):
            variables.append(ContinuousVariable(get_unique_names(taken, name)))
            variables[-1].attributes = {**gene.annotations, "Predictor": predictor.name}
        values = np.array([column for *_, column in columns.values()]).reshape(-1, len(self.data))
        table = self._with_calls(variables, values.T.copy())
        table.attributes |= gene_ids.describe(variables)
        return table

    @cached_property
    def votes_per_sample(self) -> int:
        return sum(len(predictor.genes) for predictor in self.result.predictors)

    def votes(self, samples: np.ndarray) -> Table:
        """A row for each sample, predictor and gene."""
        result = self.result
        classes, weighted = [str(c) for c in result.labels], result.election == "weighted"
        titles = ["Height", "Contribution"] if weighted else ["Height"]
        parts, metas = [], []
        aligned = result.aligned(samples)
        given = result.contributions(samples) if weighted else []
        for index, predictor in enumerate(result.predictors):
            own, values = result.label_columns(index), aligned[index]
            heights, votes = ballots(predictor.genes, values)
            if predictor.training.signature:
                heights, votes = heights * np.nan, np.full_like(votes, NO_CLASS)
            votes = votes.ravel()
            numbers = np.full((len(titles), len(votes), len(classes)), np.nan)
            numbers[0][:, own] = heights.reshape(len(votes), -1)
            if weighted:
                numbers[1] = given[index].reshape(len(votes), -1)
            vote = np.where(votes > NO_CLASS, own[np.maximum(votes, 0)], np.nan)
            parts.append(np.column_stack([vote, values.ravel(), *numbers]))
            who = (
                np.repeat(self.names[samples], len(predictor.genes)),
                np.full(len(votes), predictor.name),
                np.tile(predictor.gene_names, len(samples)),
            )
            metas.append(np.column_stack([column.astype(object) for column in who]))
        numeric = ["Value", *(f"{title} ({label})" for title in titles for label in classes)]
        domain = Domain(
            [DiscreteVariable("Vote", classes), *map(ContinuousVariable, numeric)],
            metas=[StringVariable(name) for name in ("Sample", "Predictor", "Gene")],
        )
        table = Table.from_numpy(domain, np.vstack(parts), metas=np.vstack(metas))
        table.name = "Votes"
        return table

    @cached_property
    def tested(self) -> Tested | None:
        if not len(rows := self.judged):
            return None
        found, codes = np.unique_inverse(self.truth[rows])
        labels = list(dict.fromkeys([*self.classes, *found.tolist()]))
        truth = np.array([labels.index(label) for label in found])[codes]
        patients = self.result.patients(rows, truth, sample_annotations(self.data, self.truth_name))
        calls = np.where(self.result.called[rows], self.winner_codes[rows], WITHHELD)
        diagnostics = Diagnostics(labels, truth, calls, self.result.scores[rows], patients)
        how = (
            "They were called by predictors that had been fixed beforehand; recognised training "
            "samples were left out."
        )
        if any(one.known for one in self.result.findings):
            how += (
                " Known classes anchored the alignment, in five folds, so that none affected its "
                "own call."
            )
        if threshold := self.result.threshold:
            how += f" {threshold_sentence(threshold)}"
        return Tested(
            diagnostics,
            [self.colors[c] for c in self.classes],
            self.data,
            rows,
            self.truth_name,
            how,
        )

    def evaluation(self) -> Results | None:
        """New samples of known class. Withheld calls get a column, so that none is hidden."""
        if not len(rows := self.judged):
            return None
        called = self.result.called[rows]
        values = list(dict.fromkeys([*self.classes, *np.unique(self.truth[rows]).tolist()]))
        if not called.all():
            values.append(get_unique_names(values, "withheld"))
        probabilities = np.zeros((len(rows), len(values)))
        probabilities[:, : len(self.classes)] = self.result.probabilities[rows]
        predicted = np.where(called, self.winner_codes[rows], len(values) - 1)
        return evaluation_results(
            self.annotated,
            rows,
            self.truth_name,
            values,
            self.truth[rows],
            predicted,
            probabilities,
        )
