"""Checking a match, since a code may be given to the wrong product, and a page to another."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from crawler.matching.description import Description
from crawler.matching.matcher import Matcher
from crawler.matching.verdict import MatchStatus
from crawler.text.keys import as_key


def doubt_by_title(item: Mapping[str, str], title: str | None, variant: str | None = None) -> str:
    """Return why a product that shows the item's code may be something else, or else ""."""
    if not (item.get("title") and title):
        return ""
    line = Description.of(item)
    product = Description(title, variant or "", gtin=line.gtin, mpn=line.mpn, sku=line.sku)
    if as_key(line.name) == as_key(product.name):
        return ""
    verdict = Matcher([line]).judge(line, [product])
    if verdict.status is MatchStatus.MATCHED:
        return ""
    return verdict.reason if line.gtin else "the same code, but the titles disagree"


def doubt_by_description(item: Mapping[str, str], record: Mapping[str, Any]) -> str:
    """Return why the record may not be the item's, or else ""."""
    line = Description.of(item)
    verdict = Matcher([line]).judge(line, [Description.of(record)])
    return "" if verdict.status is MatchStatus.MATCHED else verdict.reason
