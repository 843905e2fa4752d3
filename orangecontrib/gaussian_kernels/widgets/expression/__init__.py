"""The parts of the Expression Data widget."""
