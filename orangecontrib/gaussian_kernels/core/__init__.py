"""The method, free of Orange and Qt. doc/scripting.md describes these names."""

from .calling.matching import NoGenesInCommon
from .calling.predictor_set import PredictorSet, load
from .calling.result import Prediction
from .calling.withholding import Doubt
from .data.treatment import Treatment, recognise
from .predictors.choosing import Recipe
from .predictors.predictor import Gene, Predictor
from .scoring.chance import false_discovery_rates
from .scoring.scores import Scores, area_scores, score
from .scoring.study import Study
from .scoring.widths import Width
from .simulation import simulate
from .training.study_check import StudyWarning
from .training.trainer import Trainer, train
from .training.updating import Update, update
from .validation.cross_validation import panel_sizes

__all__ = [
    "Doubt",
    "Gene",
    "NoGenesInCommon",
    "Prediction",
    "Predictor",
    "PredictorSet",
    "Recipe",
    "Scores",
    "Study",
    "StudyWarning",
    "Trainer",
    "Treatment",
    "Update",
    "Width",
    "area_scores",
    "false_discovery_rates",
    "load",
    "panel_sizes",
    "recognise",
    "score",
    "simulate",
    "train",
    "update",
]
