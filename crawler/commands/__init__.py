"""Scrapy commands. Scrapy imports all of them at every start, so each imports its work late."""
