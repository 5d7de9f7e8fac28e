"""The `focused` spider and its frontier."""

# The budget when `-a max_pages` is absent, so that a crawl of an endless site still ends.
FOCUSED_MAX_PAGES = 10_000
# "default", or "paper" for d·Kc + K·tl + m·(ac/wc).
PAGE_SCORER = "default"
# The paper gives no values for d, K and m. With these, the keyword count leads.
PAGE_SCORE_D = 1.0
PAGE_SCORE_K = 0.01
PAGE_SCORE_M = 0.1
# Read the sitemaps that a start site's robots.txt names.
FOCUSED_SITEMAPS = True
# A link under this share of the highest priority waits for a better one on a busy site,
# unless that site is slow. 0 keeps every site busy, and spends the budget on all alike.
FRONTIER_SHARE_OF_BEST = 0.5
# A folder with the sentence encoder of `-a meaning`, here and in `deepweb`. Without it, the model
# is looked for in the Hugging Face cache.
MEANING_MODEL_DIR = None
# The keywords of `PriorityMiddleware` in a spider of your own that has no `keywords` attribute.
PRIORITY_KEYWORDS = None
