"""wrapsmith: a Scrapy crawler that learns sites by itself."""
