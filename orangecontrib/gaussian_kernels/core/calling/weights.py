"""Weights for the weighted election, and probabilities, both fitted on left-out heights."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ..data.classes import balance
from .election import Readings, Tally

# Ridge penalties, as numbers of samples that say "no effect". None is small, because genes
# were chosen on these very samples and cross-validation cannot see that they flatter them.
PENALTIES = np.array([100.0, 300.0, 1000.0])
_FOLDS = 3


class Ridge:
    """Regresses class membership on the genes' evidence, with one weight a gene."""

    def __init__(self, left_out: Readings, codes: np.ndarray) -> None:
        n_classes = left_out.log_heights.shape[1]
        root = np.sqrt(balance(codes))[:, None]
        evidence = left_out.evidence[left_out.index].transpose(0, 2, 1) * root[:, :, None]
        target = (np.eye(n_classes)[codes] - 1 / n_classes) * root
        # Rows are sorted by class, so every third one makes a stratified fold.
        folds = [evidence[fold::_FOLDS].reshape(-1, evidence.shape[2]) for fold in range(_FOLDS)]
        self.gram = np.array([fold.T @ fold for fold in folds])
        self.cross = np.array([target[i::_FOLDS].ravel() @ fold for i, fold in enumerate(folds)])
        self.n_samples = len(codes)

    def weights(self, genes: np.ndarray | None = None) -> np.ndarray:
        """A weight for every gene; those not among `genes` get 0."""
        weights = np.zeros(self.cross.shape[1])
        genes = np.arange(len(weights)) if genes is None else genes
        gram, cross = self.gram[:, genes][:, :, genes], self.cross[:, genes]
        total, total_cross = gram.sum(axis=0), cross.sum(axis=0)
        unit = max(np.trace(total) / len(genes) / self.n_samples, 1e-12) * np.eye(len(genes))
        errors = []
        for penalty in PENALTIES:
            fit = _solve(total - gram + penalty * unit, total_cross - cross)
            errors.append((fit * ((gram @ fit[..., None])[..., 0] - 2 * cross)).sum())
        fit = _solve(total + PENALTIES[np.argmin(errors)] * unit, total_cross)
        # Every gene was chosen for a reason, so weights are also pulled halfway to their mean.
        weights[genes] = (fit + fit.mean()) / 2
        return weights


def _solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    # A negative weight would make a gene speak against its own tallest curve.
    return np.maximum(np.linalg.solve(matrix, vector[..., None])[..., 0], 0)


def support(tallies: Sequence[Tally]) -> np.ndarray:
    """samples x predictors: shares, with height shares just strong enough to order equal ones."""
    return np.column_stack([tally.share + 1e-3 * tally.height_share for tally in tallies])


def sharpness(results: np.ndarray, codes: np.ndarray) -> float:
    """The factor on results (samples x classes) whose softmax fits the true classes best."""
    # Platt's softened targets keep a few well-parted samples from giving certainty.
    doubt = 1 / (len(codes) + 2)
    target = np.full(results.shape, doubt / max(results.shape[1] - 1, 1))
    target[np.arange(len(codes)), codes] = 1 - doubt
    target *= balance(codes)[:, None]
    spread = max(float(np.ptp(results, axis=1).mean()), 1e-12)
    fit = minimize_scalar(
        lambda factor: -(target * log_softmax(factor / spread * results, axis=1)).sum(),
        bounds=(0, 30),
        method="bounded",
        options={"xatol": 1e-3},
    )
    return float(fit.x / spread)
