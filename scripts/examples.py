"""Write the simulated example data: python -m scripts.examples"""

import gzip
from dataclasses import replace

import numpy as np

from orangecontrib.gaussian_kernels import core
from orangecontrib.gaussian_kernels.core.predictors.summaries import FIRST_MEAN
from orangecontrib.gaussian_kernels.core.simulation import Simulated
from orangecontrib.gaussian_kernels.datasets import example_path, markers_path
from orangecontrib.gaussian_kernels.files import read_expression, read_signature
from orangecontrib.gaussian_kernels.learner import GaussianKernelsLearner
from orangecontrib.gaussian_kernels.tables.joining import joined_table

TYPES = {"A": "Type A", "B": "Type B", "C": "Type C"}


def patients(seed: int, **sizes: int) -> Simulated:
    options = {"classes": 3, "genes": 600, "markers": {"high": 90, "low": 30}, "programs": 5}
    return core.simulate(seed=seed, effect=2.5, noise=0.5, **options).cohort(**sizes)


def write(key: str, made: Simulated, prefix: str, decimals: int = 2, classes: bool = True) -> None:
    names = [f"{prefix}-{number + 1:02}" for number in range(len(made.y))]
    rows = [
        ["#1.3"],
        [len(made.genes), len(names), 0, int(classes)],
        ["id", *names],
        *([["Class", *(TYPES.get(label, label) for label in made.y)]] if classes else []),
        *(
            [g, *(f"{v:.{decimals}f}" for v in x)]
            for g, x in zip(made.genes, made.X.T, strict=True)
        ),
    ]
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    example_path(f"example:{key}").write_bytes(gzip.compress(text.encode(), mtime=0))


def as_cycles(made: Simulated, genes: list[str], seed: int) -> Simulated:
    """Each sample has an amount of RNA of its own, and the run ends after 40 cycles."""
    rna = np.random.default_rng(seed).normal(size=(len(made.y), 1))
    values = made.on_platform(5).X[:, [made.genes.index(gene) for gene in genes]]
    return replace(made, X=np.minimum(36 - 1.25 * values + rna, 40), genes=genes)


def write_assay() -> None:
    """For the ten best genes of each class, which hold those of any smaller panel."""
    keys = ("array", "rnaseq", "beads")
    tables = [read_expression(example_path(f"example:simulated-{key}")) for key in keys]
    genes = GaussianKernelsLearner(10)(joined_table(tables, None, "auto")).predictors.assay_genes
    write("simulated-qpcr-batch", as_cycles(patients(5, A=8, B=8, C=8), genes, 1), "batch")
    later = as_cycles(patients(6, A=1, B=1, C=1), genes, 2)
    later.X[2] = np.minimum(later.X[2] + 14, 40)  # its RNA was lost
    write("simulated-qpcr-patients", later, "patient", classes=False)


def write_blood() -> None:
    """Counts of single cells, in which each type has two in three of its markers."""
    kinds = {"CD4 Naive T cell": 60, "CD8 TEM": 40, "Naive B cell": 40, "CD14+ Monocyte": 40}
    markers, rng = list(read_signature(markers_path("human-immune"))), np.random.default_rng(0)
    genes = sorted({gene for predictor in markers for gene in predictor.gene_names})
    genes += [f"gene{number}" for number in range(500)]
    y = np.repeat(list(kinds), list(kinds.values()))
    rates = np.tile(rng.lognormal(-1.2, 0.8, len(genes)), (len(y), 1))
    for predictor in (p for p in markers if p.label in kinds):
        high = [g.name for g in predictor.genes if g.summary[FIRST_MEAN + predictor.code] > 0]
        own = np.isin(genes, high) & (rng.random(len(genes)) < 2 / 3)
        rates[np.ix_(y == predictor.label, own)] += 2
    X = rng.poisson(rates * rng.lognormal(0, 0.3, (len(y), 1)))
    write("simulated-blood", replace(patients(0, A=1), X=X, y=y, genes=genes), "cell", 0)


def main() -> None:
    write("simulated-array", patients(1, A=16, B=12, C=8).on_platform(1, dead=0.15), "array")
    counted = patients(2, A=8, B=10, C=14).on_platform(2, dead=0.15)
    counts = np.random.default_rng(0).poisson(4 * 2**counted.X)
    write("simulated-rnaseq", replace(counted, X=counts), "seq", 0)
    write("simulated-beads", patients(3, A=12, B=12).on_platform(3, dead=0.15), "bead")
    write("simulated-new", patients(4, A=6, B=6, C=6).on_platform(4, dead=0.15), "new")
    write_assay()
    write_blood()


if __name__ == "__main__":
    main()
