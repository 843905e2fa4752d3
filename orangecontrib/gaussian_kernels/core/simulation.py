"""Expression data with known markers, for tests and benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from .scoring.areas import PATTERNS


@dataclass(frozen=True, eq=False)
class Simulated:
    X: np.ndarray
    y: np.ndarray  # "A", "B", ...
    genes: list[str]
    batch: np.ndarray  # "first" or "second"
    pattern: np.ndarray  # by gene: a pattern, "batch" or ""
    marks: np.ndarray  # by gene: the class that it marks, or ""

    def cohort(self, **sizes: int) -> "Simulated":
        """The first samples of the named classes, as in `cohort(A=16, B=2)`."""
        rows = np.concatenate([np.flatnonzero(self.y == c)[:size] for c, size in sizes.items()])
        return replace(self, X=self.X[rows], y=self.y[rows], batch=self.batch[rows])

    def on_platform(
        self, seed: int = 0, *, offsets: float = 1.0, slopes: float = 0.3, dead: float = 0.0
    ) -> "Simulated":
        """The same samples as another platform measures them; equal seeds give one platform.

        Each gene gets an offset and a log slope with these SDs, and the share `dead` of them only
        noise. Each sample gets a shift and a stretch of its own.
        """
        rng, baseline = np.random.default_rng([seed, 2]), _baseline(len(self.genes))
        offset, slope, lot = rng.normal(size=(3, len(baseline)))
        noise = rng.normal(size=self.X.shape)
        apart = np.where(ndtr(lot) < dead, noise, self.X - baseline) * np.exp(slopes * slope)
        shift, stretch = rng.normal(size=(2, len(self.X), 1))
        X = (baseline + offsets * offset + apart) * 0.8 * np.exp(0.1 * stretch) + 0.5 * shift
        return replace(self, X=X)


def _baseline(genes: int) -> np.ndarray:
    return np.random.default_rng([0, 1]).normal(8, 2, genes)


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
    programs: int = 0,
    unknown: int = 0,
    seed: int = 0,
) -> Simulated:
    """Log-scale data. Markers come first and take turns among the classes; then batch genes.

    `markers` counts genes by pattern. `effect` and `batch_effect` are in SDs of the noise, whose
    variance is `noise`. A high or low marker's class lies `effect` from the rest; a middle one's
    has the other samples `effect` to either side; a split one's lies `effect` to either side of
    them. `confounding` is the share of samples whose batch follows the class (the first class
    against the rest). `programs` are ways in which all genes vary together within classes;
    together they double the variance. `unknown` samples of class "other" come last: they have half
    of the first class's markers, and high markers of their own among the last genes. The genes'
    baselines and programs are the same for every seed.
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

    other = signal[:1] * (np.arange(genes) // classes % 2)
    other[:, genes - len(patterns) :] += effect
    signal = np.vstack([signal, np.repeat(other, unknown, axis=0)])
    signal += rng.normal(size=signal.shape)
    loadings = np.random.default_rng([0, 3]).normal(size=(programs, genes))
    signal += rng.normal(size=(len(signal), programs)) @ loadings / np.sqrt(max(programs, 1))
    rest = genes - len(patterns)
    return Simulated(
        _baseline(genes) + np.sqrt(noise) * signal,
        np.array([*names[codes], *["other"] * unknown]),
        [f"gene{number}" for number in range(genes)],
        np.where(np.r_[second, np.zeros(unknown)], "second", "first"),
        np.array(patterns + ["batch"] * batch_genes + [""] * (rest - batch_genes)),
        np.array([names[gene % classes] for gene in range(len(patterns))] + [""] * rest),
    )
