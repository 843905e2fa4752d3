"""One sample's call on a page of its own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...core import Doubt
from ...core.calling.explanation import Ground
from ...core.predictors.predictor import fingerprint
from ...text import findings
from ...text.about import SOFTWARE
from ...text.phrases import abridged, brief, counted, factor, listed, probability, shorten, wrapped
from ..common.colors import GREEN, RED
from ..common.drawings import Sheet, drawing_of
from ..prediction.calls import Calls
from ..prediction.why import Bar, bars_of
from ..prediction.wording import expectation, grounds, share
from .curves import draw_curves
from .paper import as_label

_WIDTH, _HEIGHT, _MARGIN = 8.27, 11.69, 0.7  # A4, in inches
_GENES, _FAINT = 4, "#cccccc"
_INKS = ("#1f6fb2", "#d9730d")  # for the winner and its rival; class colours may not print well
_CHECKS = {
    Doubt.TOO_FEW: "Every class has genes with a value",
    Doubt.NO_REFERENCE: "The reference genes came up",
    Doubt.FAILED: "The values are not flat, nor of another kind than their table's",
    Doubt.FOREIGN: "The genes behave as in the training tissue",
    Doubt.UNLIKE: "The sample resembles a trained class",
}
_OUTCOMES = {True: ("passed", GREEN), False: ("failed", RED), None: ("not checked", "#666666")}


class _Page:
    """Written from the top down. Places are in inches."""

    def __init__(self) -> None:
        self.figure, self.top = Figure((_WIDTH, _HEIGHT)), _MARGIN

    def text(
        self, text: str, size: float = 8.5, indent: float = 0, most: int = 3, **style: Any
    ) -> None:
        across = int((_WIDTH - 2 * _MARGIN - indent) * (100 if "weight" in style else 120) / size)
        lines = wrapped(text, across, most)
        at = (_MARGIN + indent) / _WIDTH, 1 - self.top / _HEIGHT
        self.figure.text(*at, "\n".join(lines), size=size, va="top", linespacing=1.35, **style)
        self.top += size / 72 * 1.4 * len(lines)

    def heading(self, text: str) -> None:
        self.top += 0.16
        self.text(text, 10, most=1, weight="bold")
        self.top += 0.03

    def field(self, name: str, text: str, most: int = 2, color: str = "#555555") -> None:
        top = self.top
        self.text(name, color=color)
        self.top = top
        self.text(text, indent=1.25, most=most)

    def bars(self, bars: Sequence[Bar], winner: str, rival: str) -> None:
        height = 0.17 * len(bars)
        self.top += 0.2
        axes = self.figure.add_axes(
            (3.3 / _WIDTH, 1 - (self.top + height) / _HEIGHT, 4.2 / _WIDTH, height / _HEIGHT)
        )
        leads = [bar.lead for bar in bars]
        drawn = axes.barh(range(len(bars)), leads, color=[_INKS[lead < 0] for lead in leads])
        axes.bar_label(drawn, [f"× {factor(lead)}" for lead in leads], padding=2, size=7)
        axes.set_yticks(range(len(bars)), [wrapped(bar.title, 42, 1)[0] for bar in bars])
        reach = 1.4 * max(*map(abs, leads), 1e-9)
        axes.set(xticks=[], xlim=(-reach, reach), ylim=(len(bars) - 0.5, -0.5))
        axes.axvline(0, color="black", linewidth=0.6)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        for name, side, ink in (
            (f"for {winner}", "right", _INKS[0]),
            (f"for {rival}", "left", _INKS[1]),
        ):
            axes.set_title(wrapped(name, 32, 1)[0], loc=side, color=ink, pad=3)  # type: ignore[arg-type]
        self.top += height + 0.05

    def charts(self, genes: Sequence[Ground]) -> None:
        room = (_WIDTH - 2 * _MARGIN) / _GENES
        for place, ground in enumerate(genes):
            left, bottom = _MARGIN + place * room + 0.42, _HEIGHT - self.top - 1.25
            axes = self.figure.add_axes(
                (left / _WIDTH, bottom / _HEIGHT, (room - 0.47) / _WIDTH, 0.9 / _HEIGHT)
            )
            colors = [_FAINT] * len(ground.predictor.training.labels)
            colors[ground.classes[0]], colors[ground.classes[1]] = _INKS
            drawing = drawing_of(
                ground.predictor, ground.gene, line=ground.value, named=ground.classes
            )
            title = abridged(ground.predictor.genes[ground.gene].name, 20)
            scored = ground.classes[ground.lead < 0]
            draw_curves(axes, replace(drawing, title=title, scored=scored), colors)
            axes.set(xlabel="Expression", ylabel="" if place else "Density")
            axes.tick_params(labelsize=6.5, pad=1.5)
        self.top += 1.62


def patient_page(calls: Calls, sample: int) -> Figure:
    page, result = _Page(), calls.result
    page.text(f"Sample {calls.names[sample]}", 14, most=3, weight="bold")
    page.text("For research use only. Not for use in diagnosis or treatment.", color=RED)
    page.top += 0.2
    if result.called[sample]:
        page.text(f"Call: {result.winner[sample]}", 15, most=4, weight="bold")
        if result.election == "weighted":
            sure = (
                f"Probability {probability(result.confidence[sample])}, if the sample is of one of "
                f"the {len(result.labels)} trained classes."
            )
        else:
            index = result.winning[sample]
            sure = (
                "Its share of votes is "
                f"{share(result.ballots(sample)[index], result.predictors[index])}."
            )
        page.text(f"{sure} Runner-up: {result.rival(sample)}.", 9.5)
    elif broader := result.broader.label[sample]:
        page.text(f"Call: {broader}", 15, most=4, weight="bold")
        page.text(
            f"Probability {probability(result.broader.probability[sample])}. Which kind is "
            f"unclear; the likeliest is {result.winner[sample]}.",
            9.5,
        )
    else:
        page.text(f"No call: {result.reason[sample]}", 15, weight="bold")
        page.text(grounds(result, sample), 9.5)
    if result.is_training[sample]:
        page.text("This is one of the training samples, so its call proves nothing.", color=RED)
    if not result.unfit[sample]:
        _add_genes(page, calls, sample)
    _add_checks(page, calls, sample)
    _add_predictor(page, calls)
    return page.figure


def _add_genes(page: _Page, calls: Calls, sample: int) -> None:
    result = calls.result
    why = result.explain(sample)
    if not (genes := why.genes):
        return
    winner, rival = brief((why.winner, why.rival), 40)
    page.heading("What decided")
    if result.election == "weighted":
        page.bars(bars_of(why), *brief((why.winner, why.rival), 26))
        page.text("Each line multiplies the odds of its class by the number beside it.", 7.5)
    if not (
        genes := [
            one
            for one in genes
            if one.predictor.genes[one.gene].curves.lengths[list(one.classes)].all()
        ]
    ):
        return
    page.charts(genes[:_GENES])
    training = genes[0].predictor.training
    keys = [Line2D([], [], color="black", linestyle="--", label="This sample")]
    keys += [
        Line2D([], [], color=ink, label=as_label(name))
        for ink, name in zip(_INKS, (winner, rival), strict=True)
    ]
    if len(training.labels) > 2:
        keys.insert(1, Line2D([], [], color=_FAINT, label="Other classes"))
    at = _MARGIN / _WIDTH, 1 - page.top / _HEIGHT
    page.figure.legend(handles=keys, loc="upper left", bbox_to_anchor=at, ncols=2, borderpad=0)
    page.top += 0.4
    shown = Sheet.of(training, [drawing_of(genes[0].predictor, genes[0].gene)])
    page.text(f"{shown.units}. {shown.source or 'Ticks are training samples.'}", 7.5)


def _add_checks(page: _Page, calls: Calls, sample: int) -> None:
    page.heading("Checks")
    for doubt, passed in calls.result.checks(sample).items():
        outcome, color = _OUTCOMES[passed]
        page.field(outcome, _CHECKS[doubt], color=color)
    if calls.result.called[sample]:
        page.field(
            "The whole table", f"{expectation(calls)} {findings.causes(calls.result)}", most=3
        )
    page.field("Values", findings.alignment(calls.result, on_screen=False), most=3)


def _add_predictor(page: _Page, calls: Calls) -> None:
    result = calls.result
    predictors = [*result.predictors, *result.unread]
    trainings = [one.training for one in result.findings]
    batches = [training.calibration for training in trainings if training.calibration]
    validation = result.validation
    page.heading("Predictors")
    page.field("Names", listed(brief((p.name for p in predictors), 24), 10), most=3)
    page.field(
        "Trained on",
        "; ".join(
            f"Nothing. {findings.signature_sentence(t)}"
            if t.signature
            else f"{t.name or 'unnamed data'} ({counted(sum(t.sizes), 'sample')})"
            for t in trainings
        ),
    )
    if batches:
        batch = batches[0]
        page.field(
            "Calibrated on",
            f"{shorten(batch.name) or 'a batch'} "
            f"({batch.size} samples, {batch.labelled} of known class)",
        )
    page.field(
        "Expected error",
        findings.carried_validation(
            replace(validation, threshold=None), bool(batches)
        ).removeprefix("Expected error ")
        if validation
        else "Not measured for exactly these genes. Panel Size measures it for its own panels.",
    )
    if threshold := result.threshold:
        page.field("Threshold", findings.threshold_sentence(threshold), most=3)
    page.field("Fingerprint", fingerprint(predictors))
    page.field("Software", f"{SOFTWARE}, on {date.today().isoformat()}")
