"""A panel's values, scaled by gene and ordered by class."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from ...core import Prediction, Predictor
from ...core.calling.explanation import ClassMap
from ...core.predictors.predictor import summaries_of
from ...core.predictors.summaries import Summaries
from ...text.phrases import abridged
from ..common.colors import GREY, filled
from .paper import sheet

_MOST_NAMED, _ROW_HEIGHT, _RANGE = 120, 0.1, 2.5


def training_heat_map(predictors: Sequence[Predictor]) -> Figure:
    """For predictors of one training. Where its samples were not kept, their classes' means."""
    training, genes = predictors[0].training, [g for p in predictors for g in p.genes]
    if training.samples:
        values = np.array([gene.values for gene in genes]).T
        return _heat_map(predictors, values, training.samples.codes, "Training samples, by class")
    means = _summaries(predictors).means
    return _heat_map(predictors, means.T, np.arange(means.shape[1]), "Class means in training")


def calls_heat_map(result: Prediction, shown: ClassMap) -> Figure:
    first = result.findings[0]
    pairs = zip(result.predictors, result.aligned(shown.rows), strict=True)
    values = np.hstack([own for predictor, own in pairs if predictor in first.predictors])
    codes = shown.calls % (len(first.training.labels) + 1)
    return _heat_map(first.predictors, values, codes, "New samples, by call")


def _summaries(predictors: Sequence[Predictor]) -> Summaries:
    return summaries_of([g for p in predictors for g in p.genes], predictors[0].training)


def _heat_map(
    predictors: Sequence[Predictor], values: np.ndarray, codes: np.ndarray, columns: str
) -> Figure:
    """`values` has a column for each gene of each predictor. A code past the last is no call."""
    training = predictors[0].training
    labels, colors = [*training.labels, "no call"], [*filled(training.colors), GREY]
    names = [abridged(name, 24) for p in predictors for name in p.gene_names]
    owners = np.array([p.code for p in predictors for _ in p.genes])
    known = _summaries(predictors)
    scaled = (values - known.level) / np.maximum(known.total, 1e-300)
    # Within a predictor, the genes that rise in its class come first.
    rises = known.effects[np.arange(len(owners)), owners] > 0
    place = np.repeat(np.arange(len(predictors)), [len(p.genes) for p in predictors])
    genes, samples = np.lexsort((~rises, place)), np.argsort(codes, kind="stable")

    named, count = len(names) <= _MOST_NAMED, max(codes.max(initial=0) + 1, len(training.labels))
    height = max(len(names) * _ROW_HEIGHT, 2.2) if named else 7.0
    figure = sheet(height + 0.6, labels[:count], colors[:count])
    (corner, top), (side, main) = figure.subplots(
        2, 2, width_ratios=(1, 50), height_ratios=(0.12, height)
    )
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    cells = {"aspect": "auto", "interpolation": "nearest"}
    image = main.imshow(
        scaled[np.ix_(samples, genes)].T,
        cmap=colormaps["RdBu_r"].with_extremes(bad="#b0b0b0"),
        vmin=-_RANGE,
        vmax=_RANGE,
        **cells,
    )
    rgb = np.array([to_rgb(color) for color in colors])
    top.imshow(rgb[codes[samples]][None], **cells)
    side.imshow(rgb[owners[genes]][:, None], **cells)
    for axes in (corner, top, side, main):
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
    if named:
        side.set_yticks(range(len(names)), [names[gene] for gene in genes], fontsize=6)
        side.tick_params(length=0)
    side.set_ylabel(f"{len(names):,} genes, by the class that they mark")
    main.set_xlabel(f"{columns} (n = {len(values):,})")
    bar = figure.colorbar(image, ax=main, shrink=min(2 / height, 1), aspect=18, extend="both")
    bar.set_label("Expression (SDs from the training mean)")
    return figure
