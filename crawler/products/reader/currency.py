"""The ISO 4217 code of a price."""

import re
from functools import lru_cache

from crawler.documents.page import Page, once_per_page
from crawler.text.currencies import CODES, SIGN, Places, code_of, named_by
from crawler.text.money import any_spelling, find_prices

_SIGN = re.compile(SIGN)
_SIGN_AT_START = re.compile(f" ?({SIGN})")
_SIGN_AT_END = re.compile(f"({SIGN}) ?$")
_ONE_DIGIT = str.maketrans("23456789", "1" * 8)
_CODE_NEXT = re.compile(r"(?:\s|&nbsp;|<[^<>]{0,200}>){0,8}([A-Z]{3})\b")
_CODE = re.compile(rf"\b(?:{'|'.join(CODES)})\b")


def currency_of(price_text: str, page: Page) -> str | None:
    """Return the currency in the price's text, or else the one that the page states or shows."""
    signs = _signs_in(price_text.translate(_ONE_DIGIT))
    if code := next(filter(None, map(named_by, signs)), None):
        return code
    declared = declared_currency(page)
    if signs:
        declared = _code_after(price_text, page.html) or declared
        return code_of(signs[0], declared, places_of(page))
    return declared or _printed(price_text, page)


@lru_cache(maxsize=256)  # A site writes all its prices in a few shapes.
def _signs_in(text: str) -> tuple[str, ...]:
    amounts = find_prices(text, doubtful_signs=True)
    return (*(amount.currency for amount in amounts), *_SIGN.findall(text))


def currency_of_sign(sign: str, page: Page, declared: str | None = None) -> str | None:
    """Return the currency that a sign means on this page."""
    return named_by(sign) or code_of(sign, declared or declared_currency(page), places_of(page))


@once_per_page
def declared_currency(page: Page) -> str | None:
    """Return the `priceCurrency` or the like. Searching the source is faster than parsing."""
    html, position = page.html, 0
    while (position := html.find("urrency", position + 1)) > 0:
        if html.endswith(("priceC", "price:c", "Shopify.c"), 0, position):
            code = _CODE.search(html, max(position - 40, 0), position + 80)
            if code:
                return code[0]
    return None


def _code_after(price_text: str, html: str) -> str | None:
    """Return the code in an element of its own right after the amount, as in "$9.99 <small>CAD"."""
    digits = re.search(r"\d[\d.,]*", price_text)
    at = html.find(digits[0], max(html.find("<body"), 0)) if digits else -1
    code = _CODE_NEXT.match(html, at + len(digits[0])) if digits and at >= 0 else None
    return code[1] if code and code[1] in CODES else None


def _printed(price_text: str, page: Page) -> str | None:
    """Return the sign that the page shows next to this amount, in a node of its own."""
    text = page.text
    for amount in re.finditer(rf"(?<![\d.,]){any_spelling(price_text)}(?!\d)", text):
        before = _SIGN_AT_END.search(text, max(amount.start() - 5, 0), amount.start())
        if sign := before or _SIGN_AT_START.match(text, amount.end()):
            return code_of(sign[1], None, places_of(page))
    return None


def places_of(page: Page) -> Places:
    return Places.of(page.url, page.root.get("lang", ""))
