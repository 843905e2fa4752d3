"""A real qPCR cohort as raw Ct, called by predictors from each study of its task."""

from pathlib import Path

import numpy as np

from orangecontrib.gaussian_kernels import core

from .assay import figures
from .common import table
from .studies import tasks


def main(folder):
    assay, rows = np.load(Path(folder, "assays", "tb_qpcr", "GSE74092.npz")), []
    for old in dict(tasks(Path(folder, "studies")))["tb_active_control"]:
        for name, allowed in (("the assay's genes", list(assay["genes"])), ("all genes", None)):
            predictors = core.train(old.X, old.y, old.genes, allowed=allowed)
            result = predictors.predict(assay["X"], assay["genes"], values="ct")
            rows.append([old.name, name, *figures(assay["y"], [result])])
    table(["Trained on", "Chosen among", "Error", "Called", "Called wrongly"], rows)
