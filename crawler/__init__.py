"""wrapsmith: a Scrapy crawler that learns sites by itself."""

__version__ = "0.1.0"
