"""Checking a match by code, since a list or a shop may give a code to the wrong product."""

from __future__ import annotations

from collections.abc import Mapping

from rapidfuzz import fuzz

from crawler.matching.description import Description
from crawler.matching.matcher import Matcher
from crawler.matching.verdict import MatchStatus
from crawler.text.keys import fold

CODE_ONLY = "the code is the same, but the titles are not alike"
# Titles that are this alike need no weighing, which a long list could not afford for every line.
_ALIKE = 70


def titles_contradict(item: Mapping[str, str], title: str | None) -> bool:
    """Return whether a product that shows the item's code has the title of something else."""
    own = item.get("title")
    if not (own and title) or fuzz.token_set_ratio(fold(own), fold(title)) >= _ALIKE:
        return False
    line = Description.of(item)
    product = Description(title, gtin=line.gtin, mpn=line.mpn, sku=line.sku)
    return Matcher([line]).judge(line, [product]).status is not MatchStatus.MATCHED
