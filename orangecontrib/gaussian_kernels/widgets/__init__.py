"""The Gaussian Kernels category of Orange's toolbox."""

from importlib.resources import files
from pathlib import Path

ICONS = Path(str(files("orangecontrib.gaussian_kernels.icons"))).resolve()


def icon_path(name: str) -> str:
    """From this package, as Orange recolours no other icons for dark mode.

    The way there differs between an editable install and a wheel.
    """
    here = Path(__file__).resolve().parent
    return (ICONS / f"{name}.svg").relative_to(here, walk_up=True).as_posix()


NAME = "Gaussian Kernels"
DESCRIPTION = "Marker genes, class predictors and explained calls."
ICON = str(ICONS / "GaussianKernels.svg")  # keeps its colours, since BACKGROUND is always light
BACKGROUND = "#CDE8D5"
WIDGET_HELP_PATH = ((str(files("orangecontrib.gaussian_kernels.doc") / "index.html"), None),)
