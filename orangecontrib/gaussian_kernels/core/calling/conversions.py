"""Put new values on a log scale that rises with expression, and even out the amounts of RNA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..data.expression import Expression
from ..data.moments import row_correlations, row_medians
from ..data.reference_genes import Amounts
from ..data.treatment import Kind, Treatment, has_size_of_ct, recognise, without_depth
from ..genes.assays import amounts_of, named_reference, own_reference
from ..predictors.record import ENOUGH_FOR_PROFILE
from .scale import Scale
from .shared_genes import Convert, SharedGenes

_PROBE_ROWS = 25
_OPPOSITE = -0.5  # correlation with the training profile; real ratios reach -0.3
_CHANCE = 2.5  # standard errors


@dataclass(frozen=True)
class Stated:
    """What the caller says of new values."""

    kind: Kind | Literal["auto"] = "auto"
    treated: Treatment | None = None  # what they have already had
    reference_genes: Sequence[str] | None = None  # None leaves them to be chosen

    @property
    def had(self) -> Treatment | None:
        return self.treated if self.treated and self.treated.changes_values else None


@dataclass(frozen=True, eq=False)
class Conversion:
    step: Kind | Literal["log", "depth", "flip"] = "none"  # what is done here
    convert: Convert = lambda values, _rows: values
    treatment: Treatment = field(default_factory=Treatment)  # all that the raw values have then had
    amounts: Amounts | None = None
    guessed: bool = False  # the values were turned for opposing the training's
    unsure: bool = False  # they may be Ct values, and nothing tells

    def __call__(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = self.convert(values, rows)
        if self.amounts:
            return self.treatment.rescaled(values, self.amounts.factors[rows, None])
        return values


def as_in_training(shared: SharedGenes, stated: Stated) -> Conversion:
    """What the predictors themselves ask for."""
    wanted = shared.training.treatment
    if stated.had or stated.kind != "auto":
        conversion = next(_candidates(shared, stated))
    elif wanted.kind != "none" and (recognise(shared.data.X) != "none" or _are_cycles(shared)):
        conversion = _by_treatment(wanted, shared)
    else:
        conversion = Conversion()
    asked = wanted.reference or stated.reference_genes
    return _normalised(conversion, shared, stated) if asked else conversion


def best_conversion(shared: SharedGenes, scale: Scale, stated: Stated) -> Conversion:
    """The first that puts the values on the training scale, or else what their kind needs."""
    rows = shared.sampled[:: max(len(shared.sampled) // _PROBE_ROWS, 1)]
    asked, tried = shared.training.treatment.reference or stated.reference_genes, []
    for conversion in _candidates(shared, stated):
        tried.append(conversion)
        if asked or conversion.treatment.kind == "ct":
            conversion = _normalised(conversion, shared, stated)
        if np.mean(scale.fits(shared.read(rows, conversion))) > 0.5:
            return conversion
    conversion = _right_way_up(tried[0], shared.read(rows, tried[0]), shared, stated)
    return _normalised(conversion, shared, stated)


def _right_way_up(
    conversion: Conversion, values: np.ndarray, shared: SharedGenes, stated: Stated
) -> Conversion:
    """Ratios can oppose the profile a little. Values of the size of Ct have no such excuse."""
    genes, middle = shared.genes, row_medians(values.T)
    agreement = row_correlations(middle[None], genes.level)[0]
    telling = abs(agreement) > _CHANCE / np.sqrt(len(genes))
    untouched = conversion.step == "none" and not stated.had
    if untouched and stated.kind == "auto" and has_size_of_ct(middle):
        if telling and agreement < 0:
            cycles = _by_treatment(Treatment("ct"), shared)
            return replace(cycles, guessed=True)
        return replace(conversion, unsure=not (telling or has_size_of_ct(genes.level)))
    # Predictors of untreated values of that size may have been made from Ct values as they were.
    upside_down = conversion.treatment.kind == "ct" and shared.training.treatment.kind == "none"
    upside_down = upside_down and has_size_of_ct(genes.level)
    if upside_down and not telling:
        return replace(conversion, unsure=True)
    if telling and (agreement < 0 if upside_down else genes.has_profile and agreement < _OPPOSITE):
        treatment = Treatment("delta_ct") if untouched else Treatment()
        return Conversion("flip", lambda v, rows: -conversion(v, rows), treatment, guessed=True)
    return conversion


def _normalised(conversion: Conversion, shared: SharedGenes, stated: Stated) -> Conversion:
    """By reference genes, where some are named, or the data are an assay that has them."""
    training, resolver, kind = shared.training, shared.resolver, conversion.treatment.kind
    if conversion.step in ("log", "flip") or shared.data.is_sparse:
        return conversion
    data = shared.data if stated.had else Expression.of(shared.data.X, conversion.treatment)
    if stated.reference_genes is not None:
        reference = named_reference(resolver, stated.reference_genes)
    elif training.treatment.reference or shared.is_assay:
        ours = training.reference_genes
        matches = zip(ours, resolver.match(list(ours), list(ours.values())), strict=True)
        reference = {name: match.columns for name, match in matches if match.columns}
        if not reference and not stated.had:
            reference = own_reference(data, resolver, kind)
    else:
        reference = {}
    if not reference:
        return conversion
    usual = training.treatment.reference
    same = without_depth(kind) == without_depth(training.treatment.kind) and set(reference) <= set(
        usual
    )
    amounts = amounts_of(data, reference, kind, usual if same else None)
    treatment = Treatment(without_depth(kind), reference=amounts.levels)
    # What the reference genes show takes the place of the depth.
    conversion = Conversion() if stated.had else conversion
    return replace(conversion, treatment=treatment, amounts=amounts)


def _are_cycles(shared: SharedGenes) -> bool:
    """For predictors of Ct values, values of that size need no other sign."""
    return shared.training.treatment.kind == "ct" and has_size_of_ct(
        shared.read(shared.sampled[:_PROBE_ROWS])
    )


def _candidates(shared: SharedGenes, stated: Stated) -> Iterator[Conversion]:
    wanted = shared.training.treatment
    if stated.had:
        yield _between_depths(stated.had, wanted)
        return
    guessing = stated.kind == "auto"
    own = Treatment.of(shared.data.X, "ct" if guessing and _are_cycles(shared) else stated.kind)
    same = wanted.kind == (without_depth(own.kind) if wanted.reference else own.kind)
    yield _by_treatment(wanted if same else own, shared)
    if not guessing:
        return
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
    """Reference genes are left to `_normalised`."""
    treatment, factors = replace(treatment, reference={}), treatment.factors(shared.data.X)
    return Conversion(
        treatment.kind,
        lambda values, rows: treatment.on_values(
            values, None if factors is None else factors[rows, None]
        ),
        treatment,
    )


def _between_depths(had: Treatment, wanted: Treatment) -> Conversion:
    """For counts that were already logged, at another depth than the training's."""
    if not (had.depth and wanted.depth) or np.isclose(had.depth, wanted.depth):
        return Conversion(treatment=had)
    ratio = np.array(wanted.depth / had.depth)
    return Conversion("depth", lambda values, _: had.rescaled(values, ratio), wanted)
