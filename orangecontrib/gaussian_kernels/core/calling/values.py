"""Put new values on a log scale that rises with expression, and even out the amounts of RNA."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from .. import constants as c
from ..data.expression import Expression
from ..data.moments import profile_share, row_correlations, row_medians, row_moments
from ..data.reference_genes import Amounts
from ..data.treatment import ABOVE_ANY_LOG, Kind, Treatment, has_size_of_ct, without_depth
from ..genes.assays import amounts_of, named_reference, own_reference
from .matching import Convert, SharedGenes

_PROBED_ROWS, _BAND = 100, 500
_RAW = ("counts", "amounts", "intensities")


@dataclass(frozen=True)
class Stated:
    """What the caller says of new values."""

    kind: Kind | Literal["auto"] = "auto"
    treated: Treatment | None = None  # what they have already had
    reference_genes: Sequence[str] | None = None  # None leaves them to be chosen

    @property
    def had(self) -> Treatment | None:
        return self.treated if self.treated and self.treated.changes_values else None

    @property
    def are_cycles(self) -> bool:
        return "ct" in (self.kind, self.treated and self.treated.kind)


@dataclass(frozen=True, eq=False)
class Conversion:
    step: Kind | Literal["depth", "flip"] = "none"  # what is done here
    convert: Convert = lambda values, _rows: values
    treatment: Treatment = field(default_factory=Treatment)  # all that the raw values have then had
    amounts: Amounts | None = None
    turned: bool = False  # for opposing the training's profile
    unsure: bool = False  # nothing shows which way the values run
    standard: np.ndarray | None = None  # for a signature, samples x 2: their means and SDs

    def __call__(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = self.convert(values, rows)
        if self.amounts:
            return self.treatment.rescaled(values, self.amounts.factors[rows, None])
        if self.standard is not None:
            return (values - self.standard[rows, :1]) / self.standard[rows, 1:]
        return values


def conversion_of(shared: SharedGenes, stated: Stated) -> Conversion:
    """The training's own treatment if that puts the values on its scale, or else their kind's."""
    rows = shared.sampled[:: max(len(shared.sampled) // _PROBED_ROWS, 1)]
    candidates = _candidates(shared, stated, shared.read(rows))
    if shared.training.signature:
        conversion = _right_way_up(
            candidates[-1], shared.read(rows, candidates[-1]), shared, stated
        )
        enough = shared.data.shape[1] >= c.ENOUGH_FOR_RANKS
        return (
            _standardised(conversion, shared) if enough else _normalised(conversion, shared, stated)
        )
    for conversion in candidates:
        conversion = (
            _normalised(conversion, shared, stated) if _asked(shared, stated) else conversion
        )
        values = shared.read(rows, conversion)
        # Ratios lie about zero, and so fit either way up.
        if np.mean(shared.fits(values)) > 0.5 > np.mean(shared.fits(-values)):
            return conversion
    conversion = _right_way_up(candidates[-1], shared.read(rows, candidates[-1]), shared, stated)
    return _normalised(conversion, shared, stated)


def _asked(shared: SharedGenes, stated: Stated) -> bool:
    return bool(shared.training.treatment.reference or stated.reference_genes)


def _candidates(shared: SharedGenes, stated: Stated, given: np.ndarray) -> list[Conversion]:
    """The last one is what the values' own kind needs."""
    wanted = Treatment() if shared.training.signature else shared.training.treatment
    if stated.had:
        return [_between_depths(stated.had, wanted)]
    own, known = Treatment.of(shared.data.X, stated.kind), given[np.isfinite(given)]
    if stated.kind == "auto" and own.kind == "none":
        # Too few genes hide the skew by which raw values are known; no logs are whole or large.
        large = known.max(initial=0) > ABOVE_ANY_LOG and not has_size_of_ct(known)
        raw = wanted.kind in _RAW and (large or np.all(known == np.rint(known)))
        own = wanted if raw or (wanted.kind == "ct" and has_size_of_ct(known)) else own
    if wanted.kind == (without_depth(own.kind) if wanted.reference else own.kind):
        return [_by_treatment(wanted, shared)]
    alike = stated.kind == "auto" and own.kind in _RAW and wanted.kind in (*_RAW, "none")
    return [_by_treatment(one, shared) for one in ([wanted, own] if alike else [own])]


def _right_way_up(
    conversion: Conversion, values: np.ndarray, shared: SharedGenes, stated: Stated
) -> Conversion:
    """Turn values that plainly oppose the training's, and mark those that may."""
    genes, profile = shared.genes, row_medians(values.T)
    undeclared = stated.kind == "auto" and not conversion.treatment.changes_values
    # Predictors of untreated values of that size may have been made from Ct values as they were.
    trained_on_ct = not shared.training.treatment.changes_values and has_size_of_ct(genes.level)
    if not (undeclared or (trained_on_ct and conversion.treatment.kind == "ct")):
        return conversion
    correlation = np.clip(row_correlations(profile[None], genes.level)[0], -0.999, 0.999)
    correlation *= not shared.training.signature  # which has no profile
    errors = abs(np.arctanh(correlation)) * np.sqrt(max(len(genes) - 3, 0))
    # Ratios have no bright and faint genes, so their agreement is an accident of the classes.
    profiles = genes.has_profile and profile_share(values) > c.LEAST_PROFILE_SHARE
    cycles = undeclared and has_size_of_ct(profile)
    telling = errors > c.SIGNIFICANT and abs(correlation) > c.ALIKE and profiles
    if telling and correlation > 0:
        return conversion
    if telling and cycles:
        return replace(_by_treatment(Treatment("ct"), shared), turned=True)
    if telling and (correlation < -c.OPPOSED or not undeclared):
        treatment = Treatment("delta_ct" if undeclared else "none")
        return Conversion("flip", lambda v, rows: -conversion(v, rows), treatment, turned=True)
    # Undetected genes pile up at the low end of amounts, and at the high end of cycles.
    piled = (
        np.mean(values == np.nanmin(values, initial=np.inf)) > c.PILE and values.size > 1 / c.PILE
    )
    may_be_qpcr = cycles or not undeclared or shared.data.shape[1] <= c.MOST_IN_QPCR
    return replace(conversion, unsure=bool((telling or may_be_qpcr) and not piled))


def _normalised(conversion: Conversion, shared: SharedGenes, stated: Stated) -> Conversion:
    """By reference genes, where some are named, or the data are an assay that has them."""
    training, resolver, kind = shared.training, shared.resolver, conversion.treatment.kind
    if conversion.step == "flip" or shared.data.is_sparse:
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
    kind, usual = without_depth(kind), training.treatment.reference
    same = kind == without_depth(training.treatment.kind) and set(reference) <= set(usual)
    amounts = amounts_of(data, reference, kind, usual if same else None)
    # What the reference genes show takes the place of the depth.
    conversion = Conversion() if stated.had else conversion
    return replace(conversion, treatment=Treatment(kind, reference=amounts.levels), amounts=amounts)


def _standardised(conversion: Conversion, shared: SharedGenes) -> Conversion:
    """By each sample's own mean and SD, over genes that are taken blindly."""
    lots = [zlib.crc32(name.upper().encode(errors="replace")) for name in shared.resolver.names]
    columns = np.sort(np.argsort(lots, kind="stable")[: c.BACKGROUND_GENES])

    def moments(data: Expression, rows: np.ndarray) -> np.ndarray:
        return np.column_stack(row_moments(conversion(data.values(rows, slice(None)), rows)))

    standard = np.vstack(shared.data.only_columns(columns).in_chunks(moments, _BAND))
    standard[standard[:, 1] == 0, 1] = 1
    return replace(conversion, standard=standard)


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
