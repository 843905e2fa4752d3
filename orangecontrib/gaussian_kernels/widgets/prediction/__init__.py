"""The parts of the Prediction widget."""
