"""The method, free of Orange and Qt. doc/scripting.md describes these names."""

from .chance import false_discovery_rates
from .cross_validation import panel_sizes
from .panels import Recipe
from .prediction import NoGenesInCommon, Prediction
from .predictor import Gene, Predictor
from .predictor_set import PredictorSet, load
from .scores import Scores, area_scores, score
from .simulation import simulate
from .study import Study
from .training import Trainer, train
from .treatment import Treatment, recognise
from .widths import Width

__all__ = [
    "Gene",
    "NoGenesInCommon",
    "Prediction",
    "Predictor",
    "PredictorSet",
    "Recipe",
    "Scores",
    "Study",
    "Trainer",
    "Treatment",
    "Width",
    "area_scores",
    "false_discovery_rates",
    "load",
    "panel_sizes",
    "recognise",
    "score",
    "simulate",
    "train",
]
