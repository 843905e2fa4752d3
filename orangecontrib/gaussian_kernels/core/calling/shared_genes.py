"""New data and a panel's training rows, side by side on the genes that both have."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ..data.classes import class_moments
from ..data.expression import Expression
from ..genes.resolver import Match, Resolver, group_means
from ..predictors.record import BACKGROUND
from .panel import Panel

PANEL = 8  # a role beside the reference's own
ENOUGH_FOR_PROFILE = 30

# Puts values (some rows x shared genes) on the training scale, given those rows' indices.
Convert = Callable[[np.ndarray, np.ndarray], np.ndarray]


class SharedGenes:
    def __init__(self, panel: Panel, data: Expression, resolver: Resolver) -> None:
        self.data, self.training = data, panel.training
        reference = panel.training.reference
        names = [gene.name for gene in panel.genes]
        role_of = dict(zip(reference.genes, reference.roles, strict=True))
        extra = np.flatnonzero(~np.isin(reference.genes, names))
        roles = np.r_[[PANEL | role_of.get(name, 0) for name in names], reference.roles[extra]]
        annotations = [g.annotations for g in panel.genes] + [
            reference.annotations[i] for i in extra
        ]
        names += [reference.genes[i] for i in extra]
        matches = resolver.match(names, annotations)

        self.panel_matches: Sequence[Match] = matches[: len(panel.genes)]
        found = np.flatnonzero([bool(match.columns) for match in matches])
        self.in_panel = found[found < len(panel.genes)]  # these come first among the shared genes
        self.names = [names[gene] for gene in found]
        self.roles = roles[found].astype(int)
        self.rows = np.hstack([panel.values, reference.values[:, extra]])[:, found]
        self.coverage = (self.roles & BACKGROUND > 0).sum() / max((roles & BACKGROUND > 0).sum(), 1)
        self.n_columns = np.array([len(matches[gene].columns) for gene in found], dtype=int)
        self._columns = np.array([c for gene in found for c in matches[gene].columns], dtype=int)

        codes, n_classes = self.training.codes, len(self.training.labels)
        self.class_means, self.residuals, self.within = class_moments(self.rows, codes, n_classes)
        self.mean, self.spread = self.mixture(np.full(n_classes, 1 / n_classes))

    def mixture(self, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's mean and SD in a cohort with these class proportions."""
        mean = mix @ self.class_means
        return mean, np.sqrt(self.within**2 + mix @ (self.class_means - mean) ** 2)

    def having(self, role: int) -> np.ndarray:
        return np.flatnonzero(self.roles & role)

    @cached_property
    def profile(self) -> np.ndarray:
        """The genes that a sample's scale is judged on: blind ones, if there are enough."""
        background = self.having(BACKGROUND)
        return background if len(background) >= ENOUGH_FOR_PROFILE else np.arange(len(self.roles))

    def read(self, rows: np.ndarray | slice, *converts: Convert) -> list[np.ndarray]:
        """New values (rows x shared genes) as given, then after each conversion.

        A repeated gene gives the mean of its columns, taken last.
        """
        given = self.data.values(rows, self._columns)
        indices = np.arange(self.data.shape[0])[rows]
        stages = [given, *(convert(given, indices) for convert in converts)]
        return [group_means(values, self.n_columns) for values in stages]
