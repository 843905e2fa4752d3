"""Gene names, and how one table finds the genes of another."""
