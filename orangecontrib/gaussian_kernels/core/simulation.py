"""Expression data with known markers, for tests and benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .scoring.areas import PATTERNS


@dataclass(frozen=True, eq=False)
class Simulated:
    X: np.ndarray
    y: np.ndarray  # "A", "B", ...
    genes: list[str]
    batch: np.ndarray  # "first" or "second"
    pattern: np.ndarray  # by gene: a pattern, "batch" or ""
    marks: np.ndarray  # by gene: the class that it marks, or ""


def simulate(
    *,
    per_class: int = 20,
    classes: int = 2,
    genes: int = 2_000,
    markers: Mapping[str, int] | None = None,
    effect: float = 2.0,
    noise: float = 1.0,
    batch_genes: int = 0,
    batch_effect: float = 2.0,
    confounding: float = 0.5,
    seed: int = 0,
) -> Simulated:
    """Log-scale data. Markers come first and take turns among the classes; then batch genes.

    `markers` counts genes by pattern. `effect` and `batch_effect` are in SDs of the noise, whose
    variance is `noise`. A high or low marker's class lies `effect` from the rest; a middle one's
    has the other samples `effect` to either side; a split one's lies `effect` to either side of
    them. `confounding` is the share of samples whose batch follows the class (the first class
    against the rest). The genes' baselines are the same for every seed.
    """
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(classes), per_class)
    place = np.tile(np.arange(per_class), classes)
    names = np.array(
        [chr(ord("A") + code) if classes <= 26 else f"C{code:03}" for code in range(classes)]
    )
    patterns = [name for name, count in (markers or {}).items() for _ in range(count)]
    if not set(patterns) <= set(PATTERNS) or len(patterns) + batch_genes > genes:
        raise ValueError(f"Markers need patterns among {PATTERNS}, and room among the genes.")

    signal = np.zeros((len(codes), genes))
    for gene, pattern in enumerate(patterns):
        own = codes == gene % classes
        sides = np.concatenate([rng.permutation(per_class) % 2 * 2 - 1 for _ in range(classes)])
        # With two rivals or more, whole classes lie below and above a middle one.
        flanks = (codes - gene % classes) % classes % 2 * 2 - 1 if classes > 2 else sides
        shape = {"high": own, "low": -1 * own, "middle": ~own * flanks, "split": own * sides}
        signal[:, gene] = effect * shape[pattern]
    second = (codes > 0) == (place < round(confounding * per_class))
    signal[:, len(patterns) : len(patterns) + batch_genes] = batch_effect * second[:, None]

    baseline = np.random.default_rng([0, 1]).normal(8, 2, genes)
    X = baseline + np.sqrt(noise) * (signal + rng.normal(size=signal.shape))
    rest = genes - len(patterns)
    return Simulated(
        X,
        names[codes],
        [f"gene{number}" for number in range(genes)],
        np.where(second, "second", "first"),
        np.array(patterns + ["batch"] * batch_genes + [""] * (rest - batch_genes)),
        np.array([names[gene % classes] for gene in range(len(patterns))] + [""] * rest),
    )
