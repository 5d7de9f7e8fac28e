"""Correcting one field of a site's wrapper, from a value that the user points out on one page."""
