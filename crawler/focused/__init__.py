"""Crawling by topic: how links are ranked and pages are scored."""
