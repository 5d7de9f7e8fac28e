"""What marks a page as the record of one item: the codes and prices that it carries."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from crawler.documents.page import Page
from crawler.text.money import find_prices

_PROPERTIES = re.compile(r"(?i)(?:.*:)?(?:sku|mpn|gtin\d*|isbn|productid|retailer_item_id|doi)")
_PRODUCT_TYPES = re.compile(r"Product|Book|Vehicle|\bCar\b|JobPosting")
_ARTICLE_TYPES = re.compile(r"[Aa]rticle|BlogPosting")
_LABELLED = re.compile(
    r"""\b(?: isbn(?:-?1[03])? | ean | upc | gtin | asin | sku | mpn | vin
            | (?:item|model|part|product|article|catalog(?:ue)?|serial|stock|job|ref(?:erence)?)
              \.?\ ?(?:number|no|code|id|\#) | art(?:ikel)?\.?-?(?:nr|nummer)
        )(?![a-z]) [\s:.\#]* ((?=[\w.-]{0,30}\d) \w[\w.-]{0,30}\w | \d)
      | \b(97[89](?:-?\d){10})\b""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_PRICE_LINE = 40


def declared_identifiers(page: Page) -> set[str]:
    """Codes in the page's JSON-LD and meta tags, and the name of what it declares as a product."""
    found = {code for item in page.json_ld for code in _codes(item)}
    for meta in page.root.iter("meta"):
        name = meta.get("itemprop") or meta.get("property") or meta.get("name") or ""
        content = meta.get("content")
        is_code = _PROPERTIES.fullmatch(name) or (name, content) == ("og:type", "product")
        # A newspaper's articles are part of its subscription, which has a product code.
        if content and is_code and not meta.xpath("ancestor::*[@itemprop='isPartOf']"):
            found.add(content)
    return found


def is_declared_an_article(page: Page) -> bool:
    kinds = [item.get("@type") for item in page.json_ld]
    kinds += [m.get("content") for m in page.root.iter("meta") if m.get("property") == "og:type"]
    return bool(_ARTICLE_TYPES.search(str(kinds)))


def written_identifiers(text: str) -> set[str]:
    return {(match[1] or match[2]).replace("-", "").lower() for match in _LABELLED.finditer(text)}


def prices_in(lines: Iterable[str]) -> set[str]:
    """The prices that stand alone. One in a sentence does not make an article a record."""
    short = (line for line in lines if len(line) <= _LONGEST_PRICE_LINE)
    return {line[price.start : price.end] for line in short for price in find_prices(line)}


def _codes(item: dict[str, Any]) -> Iterator[str]:
    if _PRODUCT_TYPES.search(str(item.get("@type"))):
        yield f"{item.get('name') or item.get('title')} {item.get('color', '')}"
    offers = item.get("offers")
    for holder in (item, *(offers if isinstance(offers, list) else [offers])):
        if isinstance(holder, dict):
            yield from (str(holder[name]) for name in holder if _PROPERTIES.fullmatch(name))
