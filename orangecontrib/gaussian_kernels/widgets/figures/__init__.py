"""Figures and pages for print. Their size never depends on a window."""
