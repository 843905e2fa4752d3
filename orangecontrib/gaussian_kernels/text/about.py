"""How the software and its method are named in reports."""

from importlib.metadata import version

SOFTWARE = f"Orange3-GaussianKernels {version('Orange3-GaussianKernels')}"
CITATION = (
    "Molmine's description of the Gaussian kernels method in J-Express (Dysvik and Jonassen "
    "2001, Bioinformatics 17:369-370)"
)
