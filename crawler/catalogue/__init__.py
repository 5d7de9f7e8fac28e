"""Finding all that a shop sells: its JSON, its sitemaps and its lists."""
