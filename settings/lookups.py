"""The `bookstore` and `lookup` spiders."""

# The shops to use when `-a site` is absent. With none, `bookstore` crawls the bundled shop.
SITES: list[str] = []

# Pages to learn a wrapper from. The paper finds that 20 to 25 suffice.
LEARNING_PAGES = 25
# Results of one search to open before the input counts as a mismatch.
RESULTS_TO_OPEN = 5
# Result pages to read while their links mention the query. With `match=all` the second limit holds.
RESULT_PAGES = 20
RESULT_PAGES_MATCH_ALL = 1000
# Go straight to a detail page that the store knows, or whose URL follows from the key.
SKIP_SEARCHES = True
# Pages to visit in search of a site's search form.
FORM_SEARCH_PAGES = 12
# Megabytes of each site's product pages to keep, compressed, for `scrapy correct`. 0 keeps none.
KEPT_PAGES_MB = 100.0

# Looks for used copies and other sellers on every page, at several times the CPU. Without it they
# are read on each page that shows a sign of them.
READ_ALL_OFFERS = False
