"""Lines of a long table that hold no sample."""

import re

import numpy as np
import pandas as pd

from ...text.phrases import counted, listed
from .. import vocabulary as words
from ..matrix import Remarks
from ..vocabulary import is_a, key

_ROLE = re.compile("task|content")
_MAYBE_ROLE = re.compile("(sample|well|assay|reaction)?(type|role)")
_A_SAMPLE = re.compile("unkn(own)?|sample|assay|ntc")
_NO_TEMPLATE = re.compile(
    r"ntc|nrt|nort|nac|ntp|blank|std|standard|(no)?templatecontrol"
    r"|(pos|neg|positive|negative|plate|sample|ext|inc|amp|det)(ctrl|control)"
)
_MAYBE_CONTROL = re.compile("opt|pos|neg|positive|negative|ctrl|control")  # or a group of samples
_NO_SAMPLE = re.compile(r"(ntc|nrt|nort|h2o|notemplate(control)?|controlsample\w*)\d*|water|blank")
_WARNED = re.compile("warn(ing)?|fail(ed)?")
_YES, _NO = re.compile("true|yes|x|checked"), re.compile("false|no|fail")


def is_control(sample: str) -> bool:
    return is_a(_NO_SAMPLE, sample)


def of_samples(wells: pd.DataFrame, samples: pd.Series, remarks: Remarks) -> np.ndarray:
    """Marks the lines that are neither a control nor a standard: as the instrument has it, or
    else by their names."""
    named = samples.isin([name for name in samples.unique() if is_control(name)])
    roles = [
        (cells, is_a(_ROLE, name))
        for name, cells in wells.items()
        if is_a(_ROLE, name) or (is_a(_MAYBE_ROLE, name) and _marked(cells, _A_SAMPLE).any())
    ]
    controls = named & (not roles)
    for cells, is_sure in roles:
        maybe = _marked(cells, _MAYBE_CONTROL)
        controls, named = controls | _marked(cells, _NO_TEMPLATE) | (maybe & is_sure), named | maybe
    if len(doubted := samples[named & ~controls].unique()):
        remarks.warnings.append(
            f"These may be controls, but were kept as samples: {listed(doubted)}."
        )
    if controls.any():
        names = listed(filter(None, samples[controls].unique()))
        lines = counted(int(controls.sum()), "line")
        remarks.notes.append(f"Left out: {lines} of controls and standards ({names or 'unnamed'}).")
    return ~controls.to_numpy()


def omitted(wells: pd.DataFrame, detected: np.ndarray) -> np.ndarray:
    """Marks the lines that the instrument or its user rejected."""
    marks = np.zeros(len(wells), dtype=bool)
    for name, cells in wells.items():
        if is_a(words.LEFT_OUT, name):
            marks |= _marked(cells, _YES).to_numpy()
        elif key(name) in ("include", "ctcall"):  # the latter fails every well without a signal
            marks |= _marked(cells, _NO).to_numpy() & (detected | (key(name) == "include"))
    return marks


def warn_of_quality(wells: pd.DataFrame, samples: pd.Series, remarks: Remarks) -> None:
    for name, cells in wells.items():
        if is_a(words.QUALITY, name) and len(warned := samples[_marked(cells, _WARNED)].unique()):
            remarks.warnings.append(f"The instrument's quality check warns of {listed(warned)}.")


def _marked(cells: pd.Series, marks: re.Pattern[str]) -> pd.Series:
    return cells.isin([c for c in cells.unique() if marks.fullmatch(key(c).rstrip("0123456789"))])
