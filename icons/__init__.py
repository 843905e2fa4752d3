"""Widget icons."""
