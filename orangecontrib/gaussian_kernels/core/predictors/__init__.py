"""Predictors: choosing their genes, what they keep, and their file."""
