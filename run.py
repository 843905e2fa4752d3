"""Set up a private Python environment in this folder, then open the example or run the tests.

python3 run.py                   open Orange on the example; with no display, print its calls
python3 run.py test              run the tests on current libraries and PyQt6
python3 run.py test --installer  run them on the older libraries and PyQt5 of Orange's installers
python3 run.py lint              run ruff and mypy
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
EXAMPLE = ROOT / "orangecontrib/gaussian_kernels/tutorials/710-predict-tumour-types.ows"

CURRENT = ["PyQt6", "PyQt6-WebEngine"]
# PyQt5 5.15.13 crashes Orange's canvas at start.
INSTALLER = [
    *("PyQt5==5.15.11", "PyQtWebEngine", "pyqtgraph==0.13.*"),
    *("numpy==2.1.*", "scipy==1.13.*", "scikit-learn==1.5.*", "pandas==2.2.*"),
]


def call(*command: object) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)


def environment(name: str, packages: list[str]) -> Path:
    """The environment's Python. It is set up again only when the requirements change."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = hashlib.sha256(repr((packages, ROOT)).encode() + (ROOT / "setup.py").read_bytes())
    stamp = folder / "requirements.sha256"
    if not (stamp.exists() and stamp.read_text() == wanted.hexdigest()):
        print(f"Installing Orange and the add-on into {name} (about 2 GB) ...", flush=True)
        venv.create(folder, with_pip=True)
        call(python, "-m", "pip", "install", "--quiet", "uv")
        call(
            python,
            "-m",
            "uv",
            "pip",
            "install",
            "--quiet",
            "--python",
            python,
            "-e",
            ".[test]",
            *packages,
        )
        stamp.write_text(wanted.hexdigest())
    return python


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Python 3.11 or later is needed.")
    if arguments[:1] not in ([], ["test"], ["lint"]):
        sys.exit(__doc__)
    older = "--installer" in arguments
    python = environment(".venv-installer", INSTALLER) if older else environment(".venv", CURRENT)
    if arguments[:1] == ["test"]:
        call(python, "-m", "pytest", *(a for a in arguments[1:] if a != "--installer"))
    elif arguments:
        call(python, "-m", "ruff", "check", ".")
        call(python, "-m", "ruff", "format", "--check", ".")
        call(python, "-m", "mypy")
    elif has_display():
        call(python, "-m", "Orange.canvas", "--no-welcome", "--no-splash", EXAMPLE)
    else:
        call(python, "-m", "scripts.workflow")


if __name__ == "__main__":
    main(sys.argv[1:])
