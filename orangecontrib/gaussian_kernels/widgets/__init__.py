"""The Gaussian Kernels category of Orange's toolbox."""

from importlib.resources import files


def icon_path(name: str) -> str:
    # Absolute, because the icons lie outside the package in an editable install.
    return str(files("orangecontrib.gaussian_kernels.icons") / f"{name}.svg")


NAME = "Gaussian Kernels"
DESCRIPTION = "Marker genes, class predictors and explained calls."
ICON = icon_path("GaussianKernels")
BACKGROUND = "#CDE8D5"
WIDGET_HELP_PATH = ((str(files("orangecontrib.gaussian_kernels.doc") / "index.html"), None),)
