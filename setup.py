from pathlib import Path

from setuptools import find_namespace_packages, setup

PACKAGE = "orangecontrib.gaussian_kernels"
# Top-level folders that ship inside the package.
MAPPED = {f"{PACKAGE}.icons": "icons", f"{PACKAGE}.doc": "doc"}

setup(
    name="Orange3-GaussianKernels",
    version="0.1.0",
    description="Find marker genes, keep them as predictors and classify samples in Orange.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "gene expression", "classification"],
    python_requires=">=3.11",
    packages=[*find_namespace_packages(include=[f"{PACKAGE}*"]), *MAPPED],
    package_dir=MAPPED,
    package_data={
        "": ["*.svg", "*.ows", "*.gz", "*.md", "*.html", "widgets/*.html", "images/*.png"]
    },
    install_requires=[
        "Orange3>=3.40",
        "numpy>=2.0",
        "scipy>=1.13",
        "pandas>=2.2",
        "scikit-learn>=1.5",
        "threadpoolctl>=3.1",
    ],
    extras_require={
        "h5ad": ["anndata>=0.11"],
        "test": ["pytest", "hypothesis", "ruff", "mypy", "anndata>=0.11", "build", "commonmark"],
        "benchmark": ["KDEpy", "scanpy", "illico", "celltypist"],
    },
    entry_points={
        "orange.widgets": [f"Gaussian Kernels = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"gaussian-kernels = {PACKAGE}.tutorials"],
        "orange.canvas.help": [f"html-index = {PACKAGE}.widgets:WIDGET_HELP_PATH"],
    },
)
