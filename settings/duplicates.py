"""Duplicate URLs and near-duplicate pages."""

# Learn which parts of a site's URLs do not matter, and skip URLs that differ only in those.
URL_RULES_ENABLED = True
# A rule is trusted once it has held for this many different pages, and failed for none.
URL_RULE_SUPPORT = 3
# One in this many URLs that a rule would skip is fetched all the same, to check the rule.
URL_RULE_CHECK_EVERY = 15

# Mark pages whose content the run already has. Keyed records are never duplicates.
DUPLICATES_ENABLED = True
# "default" compares the pages' own content. "paper" compares all their words, menus included,
# and so both misses copies and merges different items.
DUPLICATES_METHOD = "default"
# The Jaccard similarity from which a page is a near-duplicate. None is the method's own: 0.6 of
# the five-word runs, which is about one word in twenty changed, or the paper's 0.9 of the words.
DUPLICATES_THRESHOLD = None
# Near-duplicates are always in the store, with `duplicate_of`. This puts them in the feed too.
DUPLICATES_IN_FEED = False

# Add every response to this web archive, such as crawl.warc.gz.
WARC_FILE = None
