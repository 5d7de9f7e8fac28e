"""The catalogue crawl: lists a shop's products from its JSON, sitemaps or list pages."""
