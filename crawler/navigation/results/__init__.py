"""Reads the main list of a category or result page."""
