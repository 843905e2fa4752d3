"""Find each sample's lines in a sample sheet."""

import re
from collections import Counter, defaultdict

from .names import loose

_TCGA_VIAL = re.compile(r"^(tcga\.\w\w\.\w{4}\.\d\d)[a-z]")


def match(samples: list[str], keys: list[str]) -> dict[str, list[int]]:
    """Each sample's rows: by its exact name, a loose one that is unique, or the start of one."""
    exact = _rows(keys)
    rows = {sample: exact[sample] for sample in samples if sample in exact}
    if len(rows) == len(set(samples)):
        return rows
    spare = {key: loose(key) for key in exact if key not in rows}
    left = {sample: loose(sample) for sample in samples if sample not in rows}
    in_sheet, in_data = Counter(spare.values()), Counter(map(loose, samples))
    key_of = {name: key for key, name in spare.items() if in_sheet[name] == 1}
    for sample, name in left.items():
        if name in key_of and in_data[name] == 1:
            rows[sample] = exact[key_of[name]]
    # Where some names agree, the others are absent, not longer or shorter.
    return rows or _by_starts(left, {name: exact[key] for name, key in key_of.items()})


def _by_starts(samples: dict[str, str], keys: dict[str, list[int]]) -> dict[str, list[int]]:
    """A patient's line serves all their samples, and a sample has the lines of all its files."""
    rows = {}
    for sample, name in samples.items():
        if start := next((start for start in _starts(name) if start in keys), None):
            rows[sample] = keys[start]
    if rows:
        return rows
    sample_of = {name: sample for sample, name in samples.items()}
    for key, lines in keys.items():
        if start := next((start for start in _starts(key) if start in sample_of), None):
            rows[sample_of[start]] = rows.get(sample_of[start], []) + lines
    return rows


def _starts(name: str) -> list[str]:
    """The longest first. Those without a digit name a group, not a sample or a patient."""
    parts = _TCGA_VIAL.sub(r"\1.vial", name).split(".")[:12]
    starts = (".".join(parts[:count]) for count in range(len(parts) - 1, 0, -1))
    return [start for start in starts if re.search(r"\d", start) and not start.isdigit()]


def _rows(keys: list[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        if key:
            rows[key].append(row)
    return dict(rows)
