"""The refresh crawl."""
