"""Finds a page's search forms, and says what a browser would send for them."""
