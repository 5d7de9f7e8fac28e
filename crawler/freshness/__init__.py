"""Change detection and revisit times."""
