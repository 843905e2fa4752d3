"""python -m benchmarks DATA_FOLDER [part ...] prints the tables of doc/measurements.md."""

import argparse
import importlib
import os
import warnings

ON_REAL_DATA = ("accuracy", "transfer", "several", "assay", "qpcr", "signatures", "chance", "speed")
ON_REAL_DATA += ("refit",)
PARTS = (*ON_REAL_DATA, "classes", "atlas", "interface", "reading")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the folder that holds data/ and studies/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    warnings.simplefilter("ignore")
    for part in arguments.parts or PARTS:
        print(f"\n## {part}")
        main = importlib.import_module(f"benchmarks.{part}").main
        main(arguments.folder) if part in ON_REAL_DATA else main()
