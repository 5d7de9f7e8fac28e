"""The classes that a Scrapy setting names, and `compat`."""
