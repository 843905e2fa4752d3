"""Choose how new data get onto the training scale, doing as little as will do."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..data.treatment import MIN_GENES_FOR_DEPTH, Treatment, recognise
from . import conversions, lowess
from .cohort import SMALLEST_COHORT, Cohort, align_cohort
from .conversions import AS_GIVEN, Conversion
from .fit import ScaleFit
from .shared_genes import ENOUGH_FOR_PROFILE, SharedGenes
from .withholding import NO_DEPTH, OFF_SCALE

Align = Literal["auto", "none", "scale", "sample", "cohort"]
ALIGNS: tuple[Align, ...] = ("auto", "none", "scale", "sample", "cohort")


_COHORT_ROWS, _PROBE_ROWS = 2_000, 60


@dataclass(frozen=True, eq=False)
class Alignment:
    shared: SharedGenes
    fit: ScaleFit
    conversion: Conversion = AS_GIVEN
    per_sample: bool = False
    cohort: Cohort | None = None
    fault: str = ""  # why no sample of the table can be called

    @property
    def changes_values(self) -> bool:
        return bool(self.conversion.name or self.per_sample or self.cohort)

    def align(self, converted: np.ndarray) -> np.ndarray:
        if self.per_sample:
            return np.array([lowess.normalise(row, self.shared, self.fit) for row in converted])
        return self.cohort.apply(converted) if self.cohort else converted


def choose_alignment(shared: SharedGenes, align: Align, treated: Treatment | None) -> Alignment:
    """`treated` is a treatment that the new values have already had."""
    if align not in ALIGNS:
        raise ValueError(f"align must be one of {ALIGNS}, not {align!r}.")
    n_samples = shared.data.shape[0]
    if align == "cohort" and n_samples < SMALLEST_COHORT:
        raise ValueError(
            f"Aligning gene by gene needs {SMALLEST_COHORT} samples; there are {n_samples}."
        )
    fit = ScaleFit(shared)
    rows = spread_rows(n_samples, _COHORT_ROWS)
    (values,) = shared.read(rows)
    raw = not (treated and treated.kind != "none") and _unlogged(shared, values)
    if raw and _depth_unknown(shared, values):
        return Alignment(shared, fit, conversions.logarithm("log2", 1), fault=NO_DEPTH)

    own = conversions.as_in_training(shared)
    given = conversions.between_depths(treated, shared.training.treatment) or AS_GIVEN
    first = (own if raw else given) or given
    if align == "none":
        # The training's own treatment is part of the predictor, not an alignment.
        return Alignment(shared, fit, first)

    found = _conversion_that_fits(shared, fit, values, rows, [first, own], raw)
    if found and align in ("auto", "scale"):
        return Alignment(shared, fit, found)
    conversion = found or (_plain_log(shared) if raw else given)
    _, converted = shared.read(rows, conversion.apply)
    if align == "cohort" or (align == "auto" and n_samples >= SMALLEST_COHORT):
        return Alignment(shared, fit, conversion, cohort=align_cohort(converted, shared))
    if align == "sample" or (align == "auto" and fit.informative):
        normalised = Alignment(shared, fit, conversion, True).align(converted[:_PROBE_ROWS])
        return Alignment(
            shared, fit, conversion, True, fault="" if fit.fits(normalised) else OFF_SCALE
        )
    return Alignment(shared, fit, conversion, fault=OFF_SCALE)


def spread_rows(n_rows: int, most: int) -> np.ndarray:
    """All rows, or a seeded sample of them."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _conversion_that_fits(
    shared: SharedGenes,
    fit: ScaleFit,
    values: np.ndarray,
    rows: np.ndarray,
    expected: list[Conversion | None],
    raw: bool,
) -> Conversion | None:
    for conversion in expected:
        if conversion and not (raw and conversion is AS_GIVEN):
            converted = conversion.apply(values, rows)
            # Only the first is what these values should need; another must prove itself.
            if conversion is expected[0] and (fit.fits(converted) or fit.some_fit(converted)):
                return conversion
            if fit.fits(converted) and fit.explains(converted):
                return conversion
    if not fit.enough:
        return None
    probe = spread_rows(len(rows), _PROBE_ROWS)
    candidates = [(0.0, conversion) for conversion in conversions.exact(shared, fit, values, raw)]
    if fit.informative:
        # An estimated number always helps a little; it must help clearly to be preferred.
        estimated = conversions.estimated(shared, fit, values[probe], rows[probe], raw)
        candidates += [(0.1, conversion) for conversion in estimated]
    if not candidates:
        return None
    ranked = sorted(
        (cost + fit.rank(conversion.apply(values[probe], rows[probe])), position)
        for position, (cost, conversion) in enumerate(candidates)
    )
    best = candidates[ranked[0][1]][1]
    converted = best.apply(values, rows)
    return best if fit.fits(converted) and fit.explains(converted) else None


def _unlogged(shared: SharedGenes, values: np.ndarray) -> bool:
    """Whether the new values are raw where the training's curves are not."""
    known = values[np.isfinite(values)]
    if not len(known) or recognise(shared.rows) != "none":
        return False
    if shared.training.treatment.kind == "counts" and _whole(known) and known.max() > 0:
        return True
    if recognise(shared.data.X) != "none":
        return True
    if len(known) < ENOUGH_FOR_PROFILE:
        return False
    # Unlogged ratios are small, but have a tail that the training's values lack.
    return bool(
        known.min() > 0 and _tail(known) > 4 > 2 * _tail(shared.rows[np.isfinite(shared.rows)])
    )


def _tail(values: np.ndarray) -> float:
    low, median, high = np.quantile(values, [0.01, 0.5, 0.99])
    return float((high - median) / (median - low)) if median > low else np.inf


def _whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.rint(values)))


def _depth_unknown(shared: SharedGenes, values: np.ndarray) -> bool:
    training = shared.training
    if training.treatment.kind == "counts":
        # A table of little but markers has totals that follow the class.
        return shared.data.shape[1] < MIN_GENES_FOR_DEPTH or (
            shared.coverage < 0.1 and len(shared.roles) > shared.data.shape[1] / 2
        )
    cut = shared.data.shape[1] < MIN_GENES_FOR_DEPTH <= training.n_genes
    return cut and training.treatment.kind == "none" and _whole(np.nan_to_num(values))


def _plain_log(shared: SharedGenes) -> Conversion:
    treatment = Treatment.of(shared.data.X)
    if treatment.kind == "none":
        return conversions.logarithm("log2", float(shared.data.X.min() <= 0))
    return conversions.by_treatment(treatment, shared)
