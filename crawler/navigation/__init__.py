"""Finds the way through a site: search forms, result links, pagination, kind of page."""
