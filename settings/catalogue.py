"""The `catalogue` spider, and look-ups that go through a shop's catalogue."""

# The sources that may be used. They are tried in this order, whatever the order here.
CATALOGUE_SOURCES = ["json", "sitemap", "lists"]
