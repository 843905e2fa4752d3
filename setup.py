import re
from pathlib import Path

from markdown_it import MarkdownIt
from setuptools import find_namespace_packages, setup

PACKAGE = "orangecontrib.gaussian_kernels"
# Top-level folders that ship inside the package.
MAPPED = {f"{PACKAGE}.icons": "icons", f"{PACKAGE}.doc": "doc"}
PAGE = """<!DOCTYPE html><meta charset="utf-8"><title>Gaussian Kernels</title>
<style>body {{ font: 15px/1.5 sans-serif; max-width: 60em; margin: 1em auto; padding: 0 1em }}
img {{ max-width: 100% }} td, th {{ padding: 2px 10px; text-align: left }}</style>
<div id="{anchor}">{body}</div>"""


def write_help() -> None:
    """Orange's F1 help needs HTML, and finds the widgets' pages under id="widgets"."""
    for page in Path(__file__).with_name("doc").rglob("*.md"):
        body = MarkdownIt("js-default").render(page.read_text(encoding="utf-8"))
        anchor = "widgets" if page.stem == "index" else "page"
        html = PAGE.format(anchor=anchor, body=re.sub(r'\.md(["#])', r".html\1", body))
        page.with_suffix(".html").write_text(html, encoding="utf-8")


write_help()
setup(
    name="Orange3-GaussianKernels",
    version="0.3.0",
    description="Find marker genes, keep them as predictors and classify samples in Orange.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "gene expression", "classification"],
    python_requires=">=3.13",
    packages=[*find_namespace_packages(include=[f"{PACKAGE}*"]), *MAPPED],
    package_dir=MAPPED,
    package_data={
        "": [
            "*.svg",
            "*.ows",
            "*.gz",
            "*.csv",
            "*.zip",
            "*.md",
            "*.html",
            "widgets/*",
            "images/*.png",
        ]
    },
    install_requires=[
        "Orange3>=3.41",
        "anndata>=0.14",
        "h5py>=3.12",
        "numpy>=2.2",
        "scipy>=1.15",
        "matplotlib>=3.9",
        "pandas>=2.3",
        "openpyxl>=3.1",
        "xlrd>=2",
        "beautifulsoup4>=4.12",
        "rdata>=1.1",
        "requests>=2.31",
        "urllib3>=2",
        "scikit-learn>=1.6",
        "threadpoolctl>=3.1",
    ],
    extras_require={
        "test": [
            "PyQt6",
            "PyQt6-WebEngine",
            "pytest",
            "hypothesis",
            "ruff",
            "mypy",
            "uv",
            "dask[distributed]",
        ],
        "dask": ["dask[distributed]"],
        "benchmark": ["KDEpy", "numba>=0.68", "scanpy", "illico", "celltypist", "singler"],
    },
    entry_points={
        "orange.widgets": [f"Gaussian Kernels = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"gaussian-kernels = {PACKAGE}.tutorials"],
        "orange.canvas.drophandler": [
            f"Expression Data = {PACKAGE}.widgets.owexpressiondata:DropHandler"
        ],
        "orange.canvas.help": [f"html-index = {PACKAGE}.widgets:WIDGET_HELP_PATH"],
    },
)
