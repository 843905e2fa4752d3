"""Changes of scale that new data may have undergone, each with its way back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from ..data.treatment import Treatment, depths
from .fit import ScaleFit, known_mean
from .shared_genes import Convert, SharedGenes

_BASES = {"log2": 2.0, "ln": np.e, "log10": 10.0}
_WHOLE_TABLE = 0.9  # share of the background genes with which a total is still the depth


@dataclass(frozen=True, eq=False)
class Conversion:
    name: str
    apply: Convert


AS_GIVEN = Conversion("", lambda values, _rows: values)

_TREATMENTS = {
    "counts": "scaled to the training depth and put on a log2 scale",
    "intensities": "put on a log2 scale with a floor of 10",
    "amounts": "put on a log scale as log2(1 + value)",
}


def by_treatment(treatment: Treatment, shared: SharedGenes) -> Conversion:
    factors = treatment.factors(shared.data.X)
    return Conversion(
        _TREATMENTS[treatment.kind],
        lambda values, rows: treatment.on_values(
            values, None if factors is None else factors[rows, None]
        ),
    )


def as_in_training(shared: SharedGenes) -> Conversion | None:
    """The training's own treatment, where these data can be given it."""
    treatment = shared.training.treatment
    if treatment.kind == "none" or (treatment.kind == "counts" and shared.coverage < _WHOLE_TABLE):
        return None
    return by_treatment(treatment, shared)


def between_depths(had: Treatment | None, wanted: Treatment) -> Conversion | None:
    """For counts that were already logged, at another depth than the training's."""
    if not (had and had.depth and wanted.depth) or np.isclose(had.depth, wanted.depth):
        return None
    ratio = wanted.depth / had.depth
    return Conversion(
        "brought to the training depth",
        lambda values, _rows: np.log2(1 + (_power(2, values) - 1).clip(0) * ratio),
    )


def logarithm(name: str, plus: float = 0, gain: float = 1) -> Conversion:
    def apply(values: np.ndarray, _rows: np.ndarray) -> np.ndarray:
        shifted = values * gain + plus
        # A value with no logarithm is missing, not infinitely low.
        return np.log(np.where(shifted > 0, shifted, np.nan)) / np.log(_BASES[name])

    return Conversion(f"converted by {name}({'1 + ' if plus else ''}value)", apply)


def exact(
    shared: SharedGenes, fit: ScaleFit, values: np.ndarray, raw: bool
) -> Iterator[Conversion]:
    """Conversions with nothing to estimate, so that no sample depends on another."""
    if _mostly_positive(values):
        for name in _BASES:
            yield logarithm(name, 1)
            if not (values == 0).any():
                yield logarithm(name)
    if raw:
        yield by_treatment(Treatment("intensities"), shared)
    elif fit.informative:
        for old, old_base in _BASES.items():
            yield _unlog(old)
            for new in _BASES:
                if new != old:
                    slope = np.log(old_base) / np.log(_BASES[new])
                    yield _linear(f"converted from {old} to {new}", slope)


def estimated(
    shared: SharedGenes, fit: ScaleFit, values: np.ndarray, rows: np.ndarray, raw: bool
) -> Iterator[Conversion]:
    """Conversions with one number estimated from the profile: a depth or an offset."""
    if raw and _mostly_positive(values):
        totals = np.maximum(depths(shared.data.X), 1e-300)
        for name in _BASES:
            yield _per_depth(name, totals, fit, values, rows)
    for conversion in exact(shared, fit, values, raw) if raw else [AS_GIVEN]:
        gaps = (fit.mean - conversion.apply(values, rows)[:, fit.genes]).ravel()
        if np.isfinite(gaps).any():
            offset = float(known_mean(gaps))
            yield Conversion(
                f"{conversion.name} and shifted by {offset:+.3g}".removeprefix(" and "),
                lambda v, r, first=conversion.apply, by=offset: first(v, r) + by,  # type: ignore[misc]
            )


def _per_depth(
    name: str, totals: np.ndarray, fit: ScaleFit, values: np.ndarray, rows: np.ndarray
) -> Conversion:
    def at(log_depth: float) -> Convert:
        log = logarithm(name, 1, np.exp(log_depth)).apply
        return lambda v, r: log(v / totals[r, None], r)

    def excess(log_depth: float) -> float:
        return float(known_mean((at(log_depth)(values[:, fit.genes], rows) - fit.mean).ravel()))

    log_depth = brentq(excess, 0, 30, xtol=1e-3) if excess(0) < 0 < excess(30) else 0
    return Conversion(
        f"scaled to the training depth and converted by {name}(1 + value)", at(log_depth)
    )


def _unlog(name: str) -> Conversion:
    return Conversion(f"taken back from {name}", lambda values, _: _power(_BASES[name], values))


def _linear(name: str, slope: float) -> Conversion:
    return Conversion(name, lambda values, _rows: values * slope)


def _power(base: float, values: np.ndarray) -> np.ndarray:
    return base ** np.minimum(values, 100)


def _mostly_positive(values: np.ndarray) -> bool:
    return bool(np.mean(values < 0) < 0.001)
