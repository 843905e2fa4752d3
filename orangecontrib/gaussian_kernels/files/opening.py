"""Open a file, several or a folder, and check what was read."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from ..core.data.treatment import ABOVE_ANY_LOG, LAST_CYCLE, has_size_of_ct
from ..core.genes.spelling import DATE
from ..core.threads import Progress, no_progress
from ..text.phrases import counted, listed
from .atlas import OnDisk
from .errors import explained
from .layout.numbers import NOT_DETECTED
from .many_files import read_files, read_folder
from .matrix import Matrix, Options, annotate
from .one_file import read_file
from .samples.names import short_names
from .vocabulary import kind_of_measure


def read_matrix(
    paths: Sequence[Path], options: Options, progress: Progress = no_progress
) -> Matrix:
    if len(paths) > 1:
        matrix = read_files(paths, options, progress)
    with explained(paths[0]):
        if len(paths) == 1:
            matrix = (read_folder if paths[0].is_dir() else read_file)(paths[0], options, progress)
        if not matrix.samples or (not matrix.genes and not matrix.remarks.warnings):
            raise ValueError("The file holds no samples or no genes. Choose another.")
        if options.measure is not None and not matrix.measure.offered:
            raise ValueError(
                f"There is no measure '{options.measure}': each sample has one column."
            )
        _check_samples(matrix)
        _check_genes(matrix)
        if _may_be_centroids(matrix):
            matrix.remarks.warnings.append(
                "If these are classes' centroids, load them in Class Predictors."
            )
        matrix.kind = matrix.kind or kind_of_measure(matrix.measure.taken)
        if not isinstance(matrix.values, OnDisk):
            _check_values(matrix)
    return matrix


def _check_samples(matrix: Matrix) -> None:
    if "" in matrix.samples:
        raise ValueError(f"Sample number {matrix.samples.index('') + 1} has no name. Give it one.")
    if (short := short_names(matrix.samples)) != matrix.samples:
        annotate(matrix.sample_annotations, "File", matrix.samples)
        matrix.samples = short
    if repeated := [name for name, count in Counter(matrix.samples).items() if count > 1]:
        matrix.remarks.warnings.append(f"Several samples have the same name: {listed(repeated)}.")


def _may_be_centroids(matrix: Matrix) -> bool:
    """A few columns with plain names, about zero."""
    if not (matrix.can_turn and 2 < len(matrix.samples) <= 12) or sp.issparse(matrix.values):
        return False
    plain = sum(not any(map(str.isdigit, name)) for name in matrix.samples)
    return 2 * plain > len(matrix.samples) and np.mean(matrix.values < 0) > 0.25


def _check_genes(matrix: Matrix) -> None:
    remarks = matrix.remarks
    if repeated := [name for name, count in Counter(matrix.genes).items() if name and count > 1]:
        remarks.notes.append(f"Genes of the same name were numbered: {listed(repeated, 3)}.")
    if unnamed := matrix.genes.count(""):
        remarks.warnings.append(f"{counted(unnamed, 'gene')} without a name: see 'unnamed'.")
        matrix.genes = [name or "unnamed" for name in matrix.genes]
    if dates := [name for name in matrix.genes if DATE.fullmatch(name)]:
        remarks.warnings.append(
            f"A spreadsheet seems to have turned gene names into dates: {listed(dates)}. "
            "Restore them from the original file."
        )


def _check_values(matrix: Matrix) -> None:
    sparse = sp.issparse(matrix.values)
    matrix.values = sp.csr_matrix(matrix.values) if sparse else np.ascontiguousarray(matrix.values)
    values = matrix.values.data if sparse else matrix.values
    if (undetected := values == NOT_DETECTED).any():
        _fill_undetected(matrix, values, undetected)
    if missing := int(np.isnan(values).sum()):
        matrix.remarks.notes.append(f"Missing: {counted(missing, 'value')}.")
    if (infinite := np.isinf(values)).any():
        values[infinite] = np.nan
        matrix.remarks.warnings.append(
            f"Taken as missing: {counted(int(infinite.sum()), 'infinite value')}."
        )
    if missing and not sparse and (empty := np.isnan(values).all(axis=1)).any():
        names = (matrix.samples[row] for row in np.flatnonzero(empty))
        matrix.remarks.warnings.append(f"Samples without any value: {listed(names)}.")


def _fill_undetected(matrix: Matrix, values: np.ndarray, undetected: np.ndarray) -> None:
    """Such a gene was measured and is low: it has the last cycle, or among amounts a zero.

    Other values may be logs or delta Ct, which run opposite ways, so there it is missing.
    """
    known = values[~undetected & np.isfinite(values)]
    if not matrix.kind and (not len(known) or has_size_of_ct(known)):
        matrix.kind = "ct"
    lowest = {"ct": np.ceil(known.max(initial=LAST_CYCLE)), "delta_ct": known.max(initial=0) + 1}
    raw = (
        matrix.kind not in ("", None, "none")
        or known.max() > ABOVE_ANY_LOG
        or not (known % 1).any()
    )
    values[undetected] = low = lowest.get(matrix.kind, 0 if raw else np.nan)
    count = counted(int(undetected.sum()), "value")
    matrix.remarks.notes.append(
        f"Not detected, and so {'missing' if np.isnan(low) else f'set to {low:g}'}: {count}."
    )
