"""Time a text file with genes in rows, from disk to a samples x genes table.

Run with: python -m benchmarks.reading
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from AnyQt.QtWidgets import QApplication
from Orange.data import Table
from Orange.widgets.data.owfile import OWFile
from Orange.widgets.data.owtranspose import OWTranspose
from Orange.widgets.widget import OWWidget

from orangecontrib.gaussian_kernels.files import read_expression
from orangecontrib.gaussian_kernels.widgets.owexpressiondata import OWExpressionData

GENES, SAMPLES, RUNS = 20_000, 200, 3


def write_file(path: Path) -> np.ndarray:
    values = np.random.default_rng(0).normal(8, 2, (GENES, SAMPLES)).round(4)
    genes = pd.Index([f"ENSG{gene:011}" for gene in range(GENES)], name="Gene")
    samples = [f"{'AB'[sample % 2]}_{sample}" for sample in range(SAMPLES)]
    pd.DataFrame(values, genes, samples).to_csv(path, sep="\t")
    return values.T


def with_orange(path: Path) -> Table:
    """What the File and Transpose widgets call, without the widgets."""
    return Table.transpose(Table.from_file(str(path)), "Gene")


def with_orange_widgets(path: Path) -> Table:
    file, transpose = OWFile(), OWTranspose()
    sent: list[Table] = []
    transpose.on_done = sent.append
    transpose.feature_type = transpose.FROM_VAR
    file.show()
    file.add_path(str(path))
    file.load_data()
    transpose.set_data(file.data)
    finish(transpose, file)
    return sent[-1]


def with_widget(path: Path) -> Table:
    widget = OWExpressionData()
    widget.show()
    widget.open_data(str(path))
    finish(widget)
    return widget.loaded.data


def finish(working: OWWidget, *others: OWWidget) -> None:
    while working.task is not None:
        QApplication.processEvents()
        time.sleep(0.002)
    QApplication.processEvents()
    for widget in (working, *others):
        widget.onDeleteWidget()
        widget.hide()


def seconds(read: Callable[[Path], Table], path: Path, expected: np.ndarray) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        table = read(path)
        times.append(time.perf_counter() - start)
        np.testing.assert_allclose(table.X, expected)
        assert table.domain.attributes[0].name.startswith("ENSG")
    return float(np.median(times))


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application = QApplication.instance() or QApplication([])
    ways = {
        "Widgets": (with_orange_widgets, with_widget),
        "Script": (with_orange, read_expression),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "expression.tsv")
        expected = write_file(path)
        size = path.stat().st_size / 1e6
        times = {way: [seconds(read, path, expected) for read in ways[way]] for way in ways}
    print(f"{GENES:,} genes x {SAMPLES} samples, {size:.0f} MB, median of {RUNS} runs\n")
    print("| | File and Transpose, s | Expression Data, s | Times as fast |\n|---|--:|--:|--:|")
    for way, (orange, ours) in times.items():
        print(f"| {way} | {orange:.2f} | {ours:.2f} | {orange / ours:.1f} |")


if __name__ == "__main__":
    main()
