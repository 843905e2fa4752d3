"""The names, annotations and classes of samples."""
