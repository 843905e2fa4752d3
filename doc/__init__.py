"""The manual; its widget pages are the F1 help."""
