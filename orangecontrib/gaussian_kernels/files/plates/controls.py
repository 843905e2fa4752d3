"""Lines of a long table that hold no sample."""

import re
from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from ...text.phrases import counted, listed
from .. import vocabulary as words
from ..matrix import Remarks
from ..vocabulary import is_a, key

_ROLE = re.compile("task|content")
_MAYBE_ROLE = re.compile("(sample|well|assay|reaction)?(type|role)")
_A_SAMPLE = re.compile("unkn(own)?|sample|assay|ntc")
_CONTROL = re.compile(
    r"ntc|nrt|nort|nac|ntp|opt|blank|std|standard|(no)?templatecontrol"
    r"|(pos|neg)(itive|ative)?|\w*(ctrl|control)"
)
_NO_SAMPLE = re.compile(r"(ntc|nrt|nort|h2o|notemplate(control)?|controlsample\w*)\d*|water|blank")
_YES, _NO = re.compile("true|yes|x"), re.compile("false|no|fail")


def is_control(sample: str) -> bool:
    return is_a(_NO_SAMPLE, sample)


def of_samples(wells: pd.DataFrame, samples: pd.Series, remarks: Remarks) -> np.ndarray:
    """Marks the lines that are neither a control nor a standard: as the instrument has it, or
    else by their names."""
    named = samples.isin([name for name in samples.unique() if is_control(name)])
    roles = [
        cells
        for name, cells in wells.items()
        if is_a(_ROLE, name) or (is_a(_MAYBE_ROLE, name) and _marked(cells, _A_SAMPLE).any())
    ]
    controls = reduce(or_, (_marked(cells, _CONTROL) for cells in roles)) if roles else named
    if len(doubted := samples[named & ~controls].unique()):
        remarks.warnings.append(f"Named like a control, but marked as a sample: {listed(doubted)}.")
    if controls.any():
        names = listed(filter(None, samples[controls].unique()))
        lines = counted(int(controls.sum()), "line")
        remarks.notes.append(f"Left out: {lines} of controls and standards ({names or 'unnamed'}).")
    return ~controls.to_numpy()


def omitted(wells: pd.DataFrame) -> np.ndarray:
    """Marks the lines that the instrument or its user rejected."""
    marks = np.zeros(len(wells), dtype=bool)
    for name, cells in wells.items():
        if is_a(words.LEFT_OUT, name):
            marks |= _marked(cells, _YES).to_numpy()
        elif key(name) in ("include", "ctcall"):
            marks |= _marked(cells, _NO).to_numpy()
    return marks


def _marked(cells: pd.Series, marks: re.Pattern[str]) -> pd.Series:
    return cells.isin([c for c in cells.unique() if marks.fullmatch(key(c).rstrip("0123456789"))])
