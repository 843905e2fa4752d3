"""Made-up studies that several test modules share."""

import numpy as np

from orangecontrib.gaussian_kernels import core

UNLIKE, TOO_FEW, OFF_SCALE = "unlike any class", "too few genes", "does not fit the training scale"


def study(seed, **options):
    return core.simulate(
        **{"classes": 3, "genes": 600, "markers": {"high": 90}, "seed": seed} | options
    )


def trained(data, *size, **options):
    return core.train(data.X, data.y, data.genes, *size, **options)


def called(predictors, data, **options):
    return predictors.predict(data.X, data.genes, **options)


def error(predictors, data, **options):
    return np.mean(called(predictors, data, **options).winner != data.y)


def wrong_calls(result, truth):
    return int(np.sum(result.called & (result.winner != truth)))


def two_classes(genes=10, gap=5):
    y = np.repeat(["A", "B"], 15)
    X = np.random.default_rng(0).normal(size=(30, genes)) + gap * (y == "B")[:, None]
    names = [f"g{i}" for i in range(genes)]
    return core.train(X, y, names, genes), X, y, names


OLD, NEW = study(0), study(1)
PREDICTORS = trained(OLD, 10)
LARGE = trained(OLD)
