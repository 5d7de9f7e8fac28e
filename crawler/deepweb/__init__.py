"""Judging sites, and exploring them for search forms."""
