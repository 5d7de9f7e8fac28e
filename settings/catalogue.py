"""The `catalogue` spider, and look-ups that go through a shop's catalogue."""

# The sources that may be used. They are tried in this order, whatever the order here.
CATALOGUE_SOURCES = ["json", "sitemap", "lists"]
# Pages that a look-up reads in a shop's catalogue, apart from those that hint at one of its keys.
CATALOGUE_LOOKUP_PAGES = 2000
