"""Nested cross-validation of panel size, width and election."""
