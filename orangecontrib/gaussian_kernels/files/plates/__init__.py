"""Tables with a line for each well, or for each sample and gene."""
