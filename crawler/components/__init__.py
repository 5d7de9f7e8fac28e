"""Scrapy parts: middlewares, the scheduler, exporters and extensions."""
