"""Books: reading their pages with no samples, and checking their records."""
