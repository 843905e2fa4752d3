"""NanoString: RCC files, with one sample or a PlexSet's eight, and the Collector's table."""

import re
from collections.abc import Mapping

import numpy as np

from ...core.threads import Progress
from ..grid import Grid
from ..matrix import Matrix, Options, Pick, Remarks
from ..samples.names import short_names
from ..vocabulary import key
from .gct import block_of_values

PLEXSET = "NanoString PlexSet"
# The maker's own limits.
_LEAST_IMAGED, _DENSITIES, _LEAST_LINEARITY = 0.75, (0.1, 2.25), 0.95
_OF_A_SET = re.compile(r"\D+([1-8])s")
_LADDER = re.compile(r"POS_([A-F])\b.*")  # each a quarter of the one before


def is_rcc(grid: Grid) -> bool:
    return any(row.startswith("<Header>") for row in grid.rows[:10])


def read_rcc(grid: Grid, options: Options, progress: Progress) -> Matrix:
    begin, end = grid.find("<Code_Summary>"), grid.find("</Code_Summary>")
    if begin is None or end is None or end < begin + 3:
        raise ValueError("This NanoString RCC file is damaged or cut short. Copy it again.")
    matrix = _counts(grid[begin + 2 : end], [options.name], grid[:begin], 1, progress)
    matrix.format, matrix.measure = "NanoString RCC", Pick.of(["Count"], options.measure, "measure")
    sets = [_OF_A_SET.fullmatch(code) for code in matrix.gene_annotations["CodeClass"]]
    return _plexset(matrix, np.array([s[1] if s else "" for s in sets])) if any(sets) else matrix


def _plexset(lane: Matrix, sets: np.ndarray) -> Matrix:
    numbers, names = sorted(set(sets.tolist()) - {""}), np.array(lane.genes)
    first = np.flatnonzero(sets == numbers[0])
    counts = [dict(zip(names[sets == n], lane.values[0, sets == n], strict=True)) for n in numbers]
    values = np.array([[own.get(gene, np.nan) for gene in names[first]] for own in counts])
    notes = {name: [cells[n] for n in first] for name, cells in lane.gene_annotations.items()}
    notes["CodeClass"] = [re.sub(r"\ds$", "", code) for code in notes["CodeClass"]]
    samples = [f"{lane.samples[0]}_{number}" for number in numbers]
    lane.remarks.notes.append("The control probes of a PlexSet lane were left out.")
    return Matrix(PLEXSET, values, samples, names[first].tolist(), {}, notes, lane.remarks)


def _code_row(grid: Grid) -> int | None:
    starts = [key(row.partition("\t")[0]) for row in grid.rows[:60]]
    return starts.index("codeclass") if {"codeclass", "fovcounted"} <= set(starts) else None


def is_collected(grid: Grid) -> bool:
    return _code_row(grid) is not None


def read_collected(grid: Grid, options: Options, progress: Progress) -> Matrix:
    grid, top = grid.padded(), _code_row(grid) or 0
    lanes = {key(grid.cells(row)[0]): grid.filled(row)[3:] for row in range(top)}
    namings = (
        lanes.get("sampleid", []),
        short_names(lanes.get("filename", [])),
        grid.filled(top)[3:],
    )
    count = len(lanes["fovcounted"])
    samples = next((names for names in namings if len(set(names) - {""}) == count > 0), None)
    if samples is None:
        raise ValueError("The lanes have no names of their own. Fill in the line Sample ID.")
    body = grid[top + 1 :]
    return _counts(body[: body.find("Messages")], samples, grid[:top], 3, progress)


def _counts(body: Grid, samples: list[str], head: Grid, first: int, progress: Progress) -> Matrix:
    """Each row of `head` has a lane's attribute, with the lanes' values from column `first` on."""
    body, remarks = body.of_width(3 + len(samples)), Remarks()
    values = block_of_values(body, ["", "", "", *samples], 3, remarks, progress)
    codes, genes, accessions = body.columns(range(3))
    head = head.padded(first + len(samples))
    rows = [head.cells(row) for row in range(len(head))]
    for lane, sample in enumerate(samples):
        texts = {key(cells[0]): cells[first + lane].replace(",", ".") for cells in rows}
        numbers = {
            name: float(text) for name, text in texts.items() if re.fullmatch(r"\d+(\.\d+)?", text)
        }
        if flags := _flags(numbers, dict(zip(genes, values[lane], strict=True))):
            remarks.warnings.append(f"NanoString's checks flag {sample}: {'; '.join(flags)}.")
    notes = {"CodeClass": codes, "Accession": accessions}
    return Matrix("NanoString Collector", values, samples, genes, {}, notes, remarks)


def _flags(lane: Mapping[str, float], counts: Mapping[str, float]) -> list[str]:
    flags = []
    imaged = lane.get("fovcounted", np.nan) / (lane.get("fovcount") or np.nan)
    if imaged < _LEAST_IMAGED:
        flags.append(f"only {imaged:.0%} of the lane was imaged")
    if not _DENSITIES[0] <= (density := lane.get("bindingdensity", 1)) <= _DENSITIES[1]:
        flags.append(f"a binding density of {density:g}")
    ladder = {found[1]: n for name, n in counts.items() if (found := _LADDER.fullmatch(name))}
    blanks = [count for name, count in counts.items() if name.startswith("NEG_")]
    if set("ABCDE") <= ladder.keys():
        logs = np.log2([1 + ladder[step] for step in "ABCDE"])
        if not np.ptp(logs) or np.corrcoef(logs, range(5))[0, 1] ** 2 < _LEAST_LINEARITY:
            flags.append("the positive controls are not linear")
        if len(blanks) > 1 and ladder["E"] <= np.mean(blanks) + 2 * np.std(blanks, ddof=1):
            flags.append("the 0.5 fM control is not above the background")
    return flags
