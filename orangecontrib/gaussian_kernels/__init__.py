"""Marker genes, class predictors and explained calls by Gaussian kernels."""
