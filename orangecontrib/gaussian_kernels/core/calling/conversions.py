"""Put raw new values on a log scale, and turn those that fall as expression rises."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..data.moments import known_mean, row_correlations
from ..data.treatment import CT_RANGE, Treatment, recognise
from ..predictors.record import ENOUGH_FOR_PROFILE
from ..predictors.summaries import Summaries
from .scale import Scale
from .shared_genes import Convert, SharedGenes

Kind = Literal["none", "counts", "intensities", "amounts", "log", "depth"]

_PROBE_ROWS = 25
_OPPOSITE = -0.5  # correlation with the training profile; real ratios reach -0.3
_CHANCE = 2.5  # standard errors


@dataclass(frozen=True, eq=False)
class Conversion:
    kind: Kind = "none"
    convert: Convert = lambda values, _rows: values
    inverted: bool = False

    def __call__(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = self.convert(values, rows)
        return -values if self.inverted else values


def as_in_training(shared: SharedGenes, treated: Treatment | None) -> Conversion:
    """What the predictors themselves ask for. `treated` is what the values have already had."""
    wanted = shared.training.treatment
    if treated and treated.kind != "none":
        return _between_depths(treated, wanted)
    raw = wanted.kind != "none" and recognise(shared.data.X) != "none"
    return _by_treatment(wanted, shared) if raw else Conversion()


def best_conversion(shared: SharedGenes, scale: Scale, treated: Treatment | None) -> Conversion:
    """The first that puts the values on the training scale, or else what their kind needs."""
    rows = shared.sampled[:: max(len(shared.sampled) // _PROBE_ROWS, 1)]
    tried = []
    for conversion in _candidates(shared, treated):
        values = shared.read(rows, conversion)
        if np.mean(scale.fits(values)) > 0.5:
            return conversion
        tried.append((conversion, values))
    conversion, values = tried[0]
    return replace(conversion, inverted=_runs_backwards(values, shared.genes))


def _runs_backwards(values: np.ndarray, genes: Summaries) -> bool:
    """Ratios can oppose the profile a little. Values of the size of Ct have no such excuse."""
    middle = known_mean(values)
    middle[np.isnan(values).all(axis=0)] = np.nan
    agreement = row_correlations(middle[None], genes.level)[0]
    if not agreement < -_CHANCE / np.sqrt(len(genes)):
        return False
    return CT_RANGE[0] < np.nanmedian(middle) < CT_RANGE[1] or (
        genes.has_profile and agreement < _OPPOSITE
    )


def _candidates(shared: SharedGenes, treated: Treatment | None) -> Iterator[Conversion]:
    wanted = shared.training.treatment
    if treated and treated.kind != "none":
        yield _between_depths(treated, wanted)
        return
    own = Treatment.of(shared.data.X)
    yield _by_treatment(wanted if own.kind == wanted.kind else own, shared)
    if wanted.kind not in ("none", own.kind):
        yield _by_treatment(wanted, shared)
    if own.kind != "none" and wanted.kind == "none":
        yield Conversion()
    if len(shared.genes) >= ENOUGH_FOR_PROFILE and _long_tailed(
        shared.read(shared.sampled[:_PROBE_ROWS])
    ):
        # A value with no logarithm is missing, not infinitely low.
        yield Conversion("log", lambda values, _: np.log2(np.where(values > 0, values, np.nan)))
        yield _by_treatment(Treatment("amounts"), shared)


def _long_tailed(values: np.ndarray) -> bool:
    """Unlogged ratios are too small to be recognised as raw, but have the tail."""
    known = values[np.isfinite(values)]
    if not len(known) or known.min() < 0:
        return False
    low, median, high = np.quantile(known, [0.01, 0.5, 0.99])
    return bool(high - median > 4 * (median - low) > 0)


def _by_treatment(treatment: Treatment, shared: SharedGenes) -> Conversion:
    factors = treatment.factors(shared.data.X)
    return Conversion(
        treatment.kind,
        lambda values, rows: treatment.on_values(
            values, None if factors is None else factors[rows, None]
        ),
    )


def _between_depths(had: Treatment, wanted: Treatment) -> Conversion:
    """For counts that were already logged, at another depth than the training's."""
    if not (had.depth and wanted.depth) or np.isclose(had.depth, wanted.depth):
        return Conversion()
    ratio = wanted.depth / had.depth
    return Conversion(
        "depth", lambda values, _: np.log2(1 + (2 ** values.clip(0, 100) - 1) * ratio)
    )
