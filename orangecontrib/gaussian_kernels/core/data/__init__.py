"""The matrix, its treatment, its classes and their folds."""
