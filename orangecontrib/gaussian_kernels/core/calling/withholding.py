"""Say when a winner is not to be trusted, by limits taken from left-out training samples."""

import numpy as np

from ..predictors.record import VARIABLE
from .shared_genes import ENOUGH_FOR_PROFILE, PANEL, SharedGenes

UNLIKE = "unlike any class"
TOO_FEW = "too few genes"
OFF_SCALE = "does not fit the training scale"
NO_DEPTH = "too few genes to tell the depth"
ONE_CLASS = "the cohort may hold a single class"

# By strictness: the share of left-out training samples that a limit may cut off, and the
# likeness (1 is a usual member's) above which nothing is withheld however tight a class is.
STRICTNESS = {"lenient": (0.02, 0.5), "normal": (0.08, 0.76), "strict": (0.2, 0.88)}
_CLEAR_MARGIN = {"lenient": 0.0, "normal": 0.1, "strict": 0.3}
_NEIGHBOURS = 2


def between(first: object, second: object) -> str:
    return f"between {first} and {second}"


def scale_reason(profile_known: bool, values: np.ndarray) -> np.ndarray:
    """For samples far from the training data: a matter of scale only if a profile can say so."""
    flat = np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)
    return np.where(profile_known & ~flat, OFF_SCALE, UNLIKE)


def check_strictness(strictness: str) -> None:
    if strictness not in STRICTNESS:
        raise ValueError(f"strictness must be one of {tuple(STRICTNESS)}, not {strictness!r}.")


def margin_limit(left_out_margins: np.ndarray, strictness: str) -> float:
    """A lead up to this is no lead."""
    cut = np.quantile(left_out_margins, STRICTNESS[strictness][0] / 2, method="lower")
    return min(float(cut), _CLEAR_MARGIN[strictness]) * 0.999


class Likeness:
    """How much a sample resembles a class: 1 for its usual member, 0 for no resemblance.

    It adds two cosines, both taken from the middle of all classes: to the class's mean on the
    panel's genes, and to its nearest members on the most variable genes, which were chosen
    without regard to class and so can show what the panel is blind to.
    """

    def __init__(self, shared: SharedGenes) -> None:
        self.mean, self.codes = shared.mean, shared.training.codes
        self.panel = shared.having(PANEL)
        variable = shared.having(VARIABLE)
        self.variable = variable if len(variable) >= ENOUGH_FOR_PROFILE else variable[:0]
        within = np.where(shared.within > 0, shared.within, shared.spread / 10)
        usual = np.median(within) if len(within) >= ENOUGH_FOR_PROFILE else within
        self.unit = np.maximum(2 * within + usual, 1e-300) / 3
        self.centres = (shared.class_means - self.mean)[:, self.panel] / self.unit[self.panel]
        self.members = _unit_rows(self._standard(shared.rows, self.variable))

        sizes = np.bincount(self.codes)
        pull = (
            shared.residuals[:, self.panel] / self.unit[self.panel] / (sizes - 1)[self.codes, None]
        )
        own = self._cosines(shared.rows, self.codes, self.centres[self.codes] - pull, training=True)
        self.usual = np.bincount(self.codes, own) / sizes
        self.left_out = self._relative(own, self.codes)
        distances = self._distances(shared.rows, self.centres[self.codes] - pull)
        self.farthest = max(2 * float(np.quantile(distances, 0.95)), 3.0)

    def __call__(self, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return self._relative(self._cosines(values, codes, self.centres[codes]), codes)

    def far(self, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """A cosine is blind to a sample that lies in a class's direction but far beyond it."""
        return self._distances(values, self.centres[codes]) > self.farthest

    def limit(self, strictness: str) -> float:
        share, enough = STRICTNESS[strictness]
        return min(float(np.quantile(self.left_out, share)), enough)

    def _relative(self, cosines: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return 1 + (cosines - self.usual[codes]) / np.maximum(self.usual[codes], 0.5)

    def _standard(self, values: np.ndarray, genes: np.ndarray) -> np.ndarray:
        standard = (values[:, genes] - self.mean[genes]) / self.unit[genes]
        return np.clip(np.nan_to_num(standard, copy=False), -1e6, 1e6).astype(np.float32)

    def _distances(self, values: np.ndarray, centres: np.ndarray) -> np.ndarray:
        gaps = np.abs(self._standard(values, self.panel) - centres)
        return np.median(gaps * np.isfinite(values[:, self.panel]), axis=1)

    def _cosines(
        self, values: np.ndarray, codes: np.ndarray, centres: np.ndarray, training: bool = False
    ) -> np.ndarray:
        centres = centres * np.isfinite(values[:, self.panel])
        total = (_unit_rows(self._standard(values, self.panel)) * _unit_rows(centres)).sum(axis=1)
        if len(self.variable):
            samples = _unit_rows(self._standard(values, self.variable))
            for code in np.unique(codes):
                cosines = samples[codes == code] @ self.members[self.codes == code].T
                if training:
                    np.fill_diagonal(cosines, -1)
                total[codes == code] += np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].mean(axis=1)
        return total


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-30)[:, None]
