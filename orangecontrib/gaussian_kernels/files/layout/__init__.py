"""Which cells of a plain table are names, values and annotations."""
