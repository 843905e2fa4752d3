"""Keep every test off the screen, off the network and out of the user's settings."""

import os
import tempfile
from pathlib import Path

from hypothesis import settings

_home = tempfile.TemporaryDirectory(prefix="gaussian-kernels-tests-")
for _name in ("CONFIG", "DATA", "CACHE"):
    os.environ[f"XDG_{_name}_HOME"] = str(Path(_home.name, _name.lower()))
os.environ["QT_QPA_PLATFORM"] = "offscreen"

_settings = Path(os.environ["XDG_CONFIG_HOME"], "biolab.si", "Orange.ini")
_settings.parent.mkdir(parents=True)
_settings.write_text(
    "[startup]\ncheck-updates=false\n"
    "[notifications]\ncheck-notifications=false\n"
    "[reporting]\nsend-statistics=false\n"
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
