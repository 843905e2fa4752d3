"""Panel Size's results in sentences and tables."""

from collections.abc import Sequence

from ...core.validation.panel_size import (
    FEWEST_ADVISED,
    MOST_VALIDATED,
    SHUFFLES,
    SIZES,
    PanelSizes,
)
from ...text.about import CITATION, SOFTWARE
from ...text.findings import validation_sentence
from ...text.phrases import counted, listed
from ..common import wording
from ..common.colors import swatch
from ..common.grid import Column

_ELECTIONS = {"votes": "one vote a gene", "weighted": "weighed genes"}


def _setting(found: PanelSizes, size: int) -> str:
    recipe, election, width = found.choices(found.best_at(size))
    genes = f"{counted(recipe.genes_per_class, 'gene')} per class"
    if _all_given(found):
        genes = "the given genes"
    elif recipe.given:
        genes = f"the given genes for {listed(recipe.given)} and otherwise {genes}"
    return f"{genes}, {_ELECTIONS[election]} and {wording.width_phrase(width)}"


def _all_given(found: PanelSizes) -> bool:
    return set(found.study.classes.labels) <= set(found.recipe.given)


def flattery(flattered: Sequence[str]) -> str:
    return (
        f"The genes of {listed(flattered)} were picked on these same samples, so the error is too "
        "low. Validate them on other samples."
    )


def summary(found: PanelSizes, size: int, flattered: Sequence[str]) -> list[str]:
    estimate, shuffled = found.estimate(size), found.shuffled[size]
    low, high = estimate.interval
    lines = [f"{validation_sentence(estimate.error, low, high)} with {_setting(found, size)}."]
    if flattered:
        lines.append(flattery(flattered))
    elif _all_given(found):
        lines.append("No gene was chosen here, so the error is the same at every size.")
    elif size == found.chosen.size:
        lines.append(
            "This is the simplest setting that does about as well as the best, and can spare a "
            "gene. Its "
            "expected error allows for having been picked, so it can lie above the curve. "
            "Click the curve for another size."
        )
    else:
        lines.append(
            f"You picked this size; the advised one is {SIZES[found.chosen.size]}. Picking "
            "a low point of the curve makes its error look a little better than it "
            "will be."
        )
    if errors := found.by_study(size):
        each = listed((f"{name} {error:.0%} of {n}" for name, (error, n) in errors.items()), 12)
        lines.insert(1, f"Each study was held out in turn. Errors: {each}.")
    lines += filter(None, [*wording.sample_sentences(found.study), _left_out(found)])
    if not beats_chance(found, size):
        lines.append(f"This is not clearly better than shuffled labels, which err {shuffled:.0%}.")
    return lines


def gaps(found: PanelSizes, size: int) -> dict[str, object]:
    """What the estimate does not show, for the widget's warnings."""
    classes = found.nested.classes
    return {
        "by_chance": not beats_chance(found, size),
        "none_held_out": found.study.studies and not found.folds.studies,
        "not_found": found.study.genes.unknown(
            [g for some in found.recipe.given.values() for g in some]
        ),
        "untested": [c for c, n in zip(classes.labels, classes.sizes, strict=True) if not n],
    }


def _left_out(found: PanelSizes) -> str:
    count = found.study.classes.unlabelled
    return f"{counted(count, 'sample')} left out or without a class did not count." if count else ""


def beats_chance(found: PanelSizes, size: int) -> bool:
    return found.estimate(size).interval[1] < 1 - 1 / len(found.study.classes.labels)


def methods(found: PanelSizes, size: int, flattered: Sequence[str]) -> str:
    study, recipe, estimate = found.study, found.recipe, found.estimate(size)
    classes = "; ".join(
        f"{c}, n = {n}" for c, n in zip(study.classes.labels, study.classes.sizes, strict=True)
    )
    low, high = estimate.interval
    covariates = list(study.covariates.columns) if study.covariates else []
    if _all_given(found):
        tuned = "Width and election were"
    elif size == found.chosen.size:
        tuned = (
            f"Panel size ({FEWEST_ADVISED} to {SIZES[-1]} genes per class), width and election were"
        )
    else:
        tuned = (
            "Panel size was picked by the user from the cross-validation curve. Width and "
            "election were"
        )
    scheme = f"stratified {len(found.folds)}-fold cross-validation"
    if found.folds.studies:
        scheme = f"holding out {len(found.folds.studies)} whole studies in {len(found.folds)} turns"
    if study.groups:
        scheme += f", grouped by {' and '.join(study.groups.by)}"
    if len(study.classes.rows) > MOST_VALIDATED:
        scheme += f", on {len(estimate.classes.rows):,} samples drawn evenly from the classes"
    choosing = {
        f"The lower of the scores with and without adjustment for {', '.join(covariates)} was "
        "used.": covariates,
        "Genes were picked greedily, passing over repeats of earlier picks.": recipe.diverse,
        "The top-scoring genes were taken.": not recipe.diverse,
        "Only genes highest in the class were eligible.": recipe.only_high,
        "Only genes from a given list were eligible.": recipe.allowed is not None,
    }
    sentences = [
        f"Samples ({classes}) were classified from {study.data.shape[1]:,} genes with "
        f"{SOFTWARE}, which follows {CITATION}.",
        wording.values_sentence(study),
        "Each gene was scored by the area of a class's kernel density above those of all "
        "other classes.",
        *(text for text, applies in choosing.items() if applies and not _all_given(found)),
        f"The genes for {listed(recipe.given)} were given beforehand." if recipe.given else "",
        flattery(flattered) if flattered else "",
        _left_out(found),
        f"Error was estimated by {scheme}, with everything else determined anew in "
        "every training set.",
        f"{tuned} chosen in an inner loop over the remaining samples, as the simplest "
        "setting within one standard error of the best.",
        f"The nested balanced error was {estimate.error:.1%} (approximate 95% Wilson "
        f"interval {low:.1%} to {high:.1%}), "
        f"against {found.shuffled[size]:.1%} for {SHUFFLES} shuffles of the labels; every "
        "sample was given its best class, and none withheld.",
        f"The final predictors were trained on all samples with {_setting(found, size)}.",
    ]
    return " ".join(filter(None, sentences))


def gene_columns(
    found: PanelSizes, size: int, sent: set[tuple[object, str]]
) -> tuple[list[Column], int]:
    """`sent` holds the (class, gene) pairs of the final predictors."""
    labels, colors, n_folds = (
        found.study.classes.labels,
        found.study.notes.colors,
        len(found.folds),
    )
    rows = []
    for label, counts in zip(labels, found.stability(found.best_at(size)), strict=True):
        genes = set(counts) | {gene for owner, gene in sent if owner == label}
        rows += sorted(((label, gene, counts[gene]) for gene in genes), key=lambda r: (-r[2], r[1]))
    columns = [
        Column("Class", lambda i: str(rows[i][0]), icon=lambda i: swatch(colors[rows[i][0]])),
        Column("Gene", lambda i: rows[i][1], stretch=True),
        Column(
            "Chosen in",
            lambda i: f"{rows[i][2]} of {n_folds} trials",
            "Each trial holds other samples out, and chooses its genes anew",
            bar=lambda i: (rows[i][2] / n_folds, colors[rows[i][0]]),
        ),
        Column(
            "Sent",
            lambda i: "●" if rows[i][:2] in sent else "",
            "In the final predictor, trained on all samples",
        ),
    ]
    return columns, len(rows)
