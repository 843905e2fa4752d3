"""Widths, curves, scores and how often chance gives them."""
