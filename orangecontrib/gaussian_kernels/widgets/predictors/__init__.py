"""The parts of the Class Predictors widget."""
