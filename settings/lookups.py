"""The `bookstore` and `lookup` spiders."""

# The shops to use when `-a site` is absent. With none, `bookstore` crawls the bundled shop.
SITES: list[str] = []

# Pages to learn a wrapper from. The paper finds that 20 to 25 suffice.
LEARNING_PAGES = 25
# Results of one search to open before the input counts as a mismatch.
RESULTS_TO_OPEN = 5
# Result pages of one search to read. With `match=all` the second limit holds.
RESULT_PAGES = 3
RESULT_PAGES_MATCH_ALL = 1000
# Pages to visit in search of a site's search form.
FORM_SEARCH_PAGES = 12
