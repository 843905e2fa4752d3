"""Every figure for print, by the name that `saving.drawn` takes."""

from .curves import curves_figure, panel_figure
from .heat_map import calls_heat_map, training_heat_map
from .page import patient_page
from .paper import rendered, save
from .plots import composition_figure, error_figure, map_figure, spread_figure, validation_figure

__all__ = [
    "calls_heat_map",
    "composition_figure",
    "curves_figure",
    "error_figure",
    "map_figure",
    "panel_figure",
    "patient_page",
    "rendered",
    "save",
    "spread_figure",
    "training_heat_map",
    "validation_figure",
]
