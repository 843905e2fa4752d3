"""Orange's tables, to and from the core."""
