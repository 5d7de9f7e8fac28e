"""Revisits: what is due, and what has changed."""
