"""Set up a private Python environment in this folder, then open the example or run the tests.

python3 run.py        open Orange on the example; with no display, print its calls
python3 run.py test   run the tests
python3 run.py lint   run ruff and mypy
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
EXAMPLE = ROOT / "orangecontrib/gaussian_kernels/tutorials/710-predict-tumour-types.ows"
VERSION = (ROOT / ".python-version").read_text().strip()
NO_PYTHON = (
    f"Orange's libraries need Python {VERSION}, which was not found and could not be fetched. "
    "Install it from https://www.python.org/downloads/ or with your package manager, then run "
    "this again."
)


def call(*command: object, failure: str | None = None) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(failure or status)


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def environment() -> Path:
    """The environment's Python. It is set up again only when the requirements change."""
    folder, tools = ROOT / ".venv", ROOT / ".venv-uv"
    wanted = hashlib.sha256(f"{VERSION} {ROOT}".encode() + (ROOT / "setup.py").read_bytes())
    stamp = folder / "requirements.sha256"
    if not (stamp.exists() and stamp.read_text() == wanted.hexdigest()):
        print("Installing Orange and the add-on into .venv (about 2 GB) ...", flush=True)
        # A copied interpreter would lose its own libraries.
        venv.create(tools, clear=True, with_pip=True, symlinks=os.name != "nt")
        call(python_in(tools), "-m", "pip", "install", "--quiet", "uv")
        uv = (python_in(tools), "-m", "uv", "--quiet")
        call(*uv, "venv", "--clear", "--python", VERSION, folder, failure=NO_PYTHON)
        call(*uv, "pip", "install", "--python", folder, "--editable", ".[test]")
        stamp.write_text(wanted.hexdigest())
    return python_in(folder)


def has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM") == "offscreen":
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def main(arguments: list[str]) -> None:
    if arguments[:1] not in ([], ["test"], ["lint"]):
        sys.exit(__doc__)
    python = environment()
    if arguments[:1] == ["test"]:
        call(python, "-m", "pytest", *arguments[1:])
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
