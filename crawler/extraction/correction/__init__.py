"""Learning a field again from a value that the user points at."""
