"""The path that every crawl shares: the run, loading a page, and writing a record."""
