"""Wrappers: learning them from samples, applying them and repairing them."""
