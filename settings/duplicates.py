"""Duplicate URLs and near-duplicate pages."""

# Learn which parts of a site's URLs do not matter, and skip URLs that differ only in those.
URL_RULES_ENABLED = True
# A rule is trusted once it has held for this many different pages, and failed for none.
URL_RULE_SUPPORT = 3
# One in this many URLs that a rule would skip is fetched all the same, to check the rule.
URL_RULE_CHECK_EVERY = 15
