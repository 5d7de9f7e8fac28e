"""The `deepweb` spider. See docs/focused.md."""

# A crawl of the web never ends by itself. `-a max_pages` overrides this.
DEEPWEB_MAX_PAGES = 1000
# The least score, from 0 to 1, of a site on the topic. Raise it for fewer wrong sites.
DEEPWEB_LEAST_SCORE = 0.5
# A site's budget. A form that lies deeper than this is one that visitors do not find either.
DEEPWEB_SITE_PAGES = 20
# After this many pages in a row with nothing new, a site waits until no other is left.
DEEPWEB_PATIENCE = 6
# With fewer promising sites in the queues than this, the crawl searches in reverse.
DEEPWEB_FEW_CANDIDATES = 10
# Each site is read one page at a time. More sites at once is faster, and less choosy.
DEEPWEB_SITES_AT_ONCE = 8
