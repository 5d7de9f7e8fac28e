"""A parsed page: its URL, its text, its own content and its structured data."""
