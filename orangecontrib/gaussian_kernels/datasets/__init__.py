"""The example data that ship with the add-on."""

from pathlib import Path

# A workflow names an example by its key, which is the same on every machine.
EXAMPLES = {
    "example:khan-training": "Example: Khan training",
    "example:khan-test": "Example: Khan test",
}


def example_path(key: str) -> Path:
    return Path(__file__).with_name(f"{key.removeprefix('example:')}.gct.gz")
