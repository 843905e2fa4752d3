"""What Expression Data understood, in words. Functions named `_html` escape users' text."""

from html import escape

import numpy as np
from Orange.data import Table

from ...tables.reading import class_colors
from ...text.findings import treatment_sentence
from ...text.phrases import counted, shorten
from .loading import Loaded

MAX_CLASSES = 20
WELCOME = (
    "<p><b>Open a file of expression values, or drop one here.</b></p>"
    "<p>It can be a text or Excel table, a GCT, GEO, R or .h5ad file, a qPCR export, or a folder "
    "with a file for each sample. Or type a GEO accession. The list on the left has "
    "an example to try.</p>"
)


def shape(loaded: Loaded) -> str:
    samples, genes = loaded.data.X.shape
    return f"{counted(samples, 'sample')}, {counted(genes, 'gene')}"


def layout(loaded: Loaded) -> str:
    matrix = loaded.matrix
    side = "rows" if matrix.genes_in_rows else "columns"
    return f"{matrix.format} with genes in {side}" if matrix.can_turn else matrix.format


def classes_html(data: Table) -> str:
    variable = data.domain.class_var
    if variable is None:
        return "No classes. To find markers, pick a class or open a file of classes."
    known = data.Y[~np.isnan(data.Y)].astype(int)
    sizes = np.bincount(known, minlength=len(variable.values))
    entries = [
        f"<span style='color: {colour}'>■</span>&nbsp;{escape(shorten(value))}&nbsp;({size:,})"
        for value, size, colour in zip(
            variable.values[:MAX_CLASSES], sizes, class_colors(variable).values(), strict=False
        )
    ]
    if len(sizes) > MAX_CLASSES:
        entries.append(f"and {len(sizes) - MAX_CLASSES} more")
    if len(known) < len(data):
        entries.append(f"no class&nbsp;({len(data) - len(known):,})")
    return f"{escape(variable.name)}: " + " &nbsp; ".join(entries)


def summary_html(loaded: Loaded) -> str:
    remarks = loaded.reading.remarks
    lines = [f"<b>{shape(loaded)}</b> &nbsp; {layout(loaded)}"]
    if loaded.problem:
        lines.append(problem_html(loaded.problem))
    else:
        lines.append(classes_html(loaded.data))
    lines += [f"<b>Check:</b> {escape(warning)}" for warning in remarks.warnings]
    if loaded.matrix.genes:
        lines.append(treatment_sentence(loaded.treatment))
    lines += [escape(note) for note in remarks.notes]
    return "".join(f"<div style='margin-bottom: 3px'>{line}</div>" for line in lines)


def problem_html(problem: str) -> str:
    return f"<b>No data are sent.</b> {escape(problem)}"
