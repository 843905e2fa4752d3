"""The one pipeline from new samples to calls."""
