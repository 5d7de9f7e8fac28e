"""The deep-web crawl."""
