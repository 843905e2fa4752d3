"""The example data that ship with the add-on."""

from pathlib import Path

# A workflow names an example by its key, which is the same on every machine.
EXAMPLES = {
    "example:khan-training": "Example: Khan training",
    "example:khan-test": "Example: Khan test",
    "example:simulated-array": "Simulated: array study",
    "example:simulated-rnaseq": "Simulated: RNA-seq study",
    "example:simulated-beads": "Simulated: bead array study",
    "example:simulated-new": "Simulated: new samples",
    "example:simulated-qpcr-batch": "Simulated: qPCR batch",
    "example:simulated-qpcr-patients": "Simulated: qPCR patients",
    "example:simulated-blood": "Simulated: blood cells",
}


def example_path(key: str) -> Path:
    return Path(__file__).with_name(f"{key.removeprefix('example:')}.gct.gz")


MARKERS = {
    f"{organism}-{tissue}": f"{organism.title()} {tissue} cells"
    for organism in ("human", "mouse")
    for tissue in ("immune", "lung", "brain")
}


def markers_path(key: str) -> Path:
    """A signature of cell types, by its key in MARKERS."""
    return Path(__file__).with_name(f"markers-{key}.csv")
