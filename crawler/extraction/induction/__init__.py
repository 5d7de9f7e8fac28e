"""Learning a wrapper from samples."""
