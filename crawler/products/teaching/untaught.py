"""Fields that a page has, and that the pages which taught its wrapper all lacked.

A shop's first pages may be its books, with no brand and no picture. The reader is slow, so it is
asked for such a field only where the page's source has a sign of it that is not the template's.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from html import escape

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings
from crawler.products.fields import clean
from crawler.products.offer_source import OfferSource
from crawler.text.codes import find_gtins
from crawler.text.phrases import word_pattern

# By field, what the source shows at each place that may hold its value.
Signs = Mapping[str, tuple[Hashable, ...]]

# A side box may be headed "Brand" too, but without a colon or a cell of its own.
# As one pattern, the two take several times as long.
_BRAND_LABEL = word_pattern("label_parts", r">\s{0,40}+(?!<)@brand\s?(?::|</t[dh]>|</dt>)")
_BRAND_KEY = re.compile(r""""brand"(?::\s?(?=["{])|\s?/?>)""", re.IGNORECASE)
_NEXT_VALUE = re.compile(r'"[^"]{0,80}|\{[^}]{0,200}|(?:\s|<[^<>]*+>){0,200}+([^<]{0,80})')
_NUMBER = re.compile(r"\d+")
_LONG_NUMBER = re.compile(r"[0-9][0-9-]{11,}")
# In characters of the source.
_LONGEST_TAG, _BEFORE_CODE = 200, 16
# After so many different signs in vain, the places are taken to be the template's.
_MOST_IN_VAIN = 25
_MOST_KEPT = 1000


def signs_of_untaught(page: Page, readings: Readings) -> Signs:
    """Return the signs of the fields that the wrapper has no rule for."""
    signs: dict[str, tuple[Hashable, ...]] = {}
    source = OfferSource.of(page, readings)
    title = readings["title"].value if "title" in readings else None
    if "brand" not in readings:
        signs["brand"] = tuple(_brands_in(page.html))
    if "image" not in readings and title:
        signs["image"] = _pictures_of(str(title), page)
    if "availability" not in readings and (words := source.stock_words()):
        signs["availability"] = (*words, source.signature)
    if "price" not in readings and (amounts := source.amounts()):
        signs["price"] = (*amounts, source.signature)
    if "gtin" not in readings and "isbn13" not in readings:
        signs["gtin"] = signs["isbn13"] = tuple(_barcode_labels(page.html))
    return {name: sign for name, sign in signs.items() if sign}


class SignHistory:
    """Owns what the reader has found behind each sign on one shop's pages."""

    def __init__(self) -> None:
        self._has_value: dict[Hashable, bool] = {}
        self._in_vain: Counter[Hashable] = Counter()

    def is_worth_reading(self, signs: Signs) -> bool:
        return any(self._has_value.get(self._key(name, sign), True) for name, sign in signs.items())

    def note(self, signs: Signs, found: Collection[str]) -> None:
        """Remember the signs of a page on which the reader has found these fields."""
        for name, sign in signs.items():
            key, places = self._key(name, sign), (name, len(sign))
            if name in found:
                self._in_vain[places] = -_MOST_KEPT
            elif key not in self._has_value:
                self._in_vain[places] += 1
            if key in self._has_value or len(self._has_value) < _MOST_KEPT:
                self._has_value[key] = name in found or self._has_value.get(key, False)

    def _key(self, name: str, sign: tuple[Hashable, ...]) -> Hashable:
        """Return the sign's key. If signs keep changing and lead to nothing, it is their count."""
        places = name, len(sign)
        is_detail = name not in ("price", "availability")
        return places if is_detail and self._in_vain[places] >= _MOST_IN_VAIN else (name, sign)


def _brands_in(html: str) -> Iterator[str]:
    for label in (*_BRAND_LABEL().finditer(html), *_BRAND_KEY.finditer(html)):
        if label[0].startswith('"') and label[0].endswith(">"):
            # The value may be in an earlier attribute of this tag.
            yield html[max(label.start() - _LONGEST_TAG, 0) : label.start()].rpartition("<")[2]
        if value := _NEXT_VALUE.match(html, label.end()):
            yield value[1] or value[0]


def _pictures_of(title: str, page: Page) -> tuple[str, ...]:
    if f'alt="{escape(title[:12], quote=False)}' not in page.html:
        return ()
    captioned = (image for image in page.root.iter("img") if image.get("alt") == title)
    addresses = (clean("image", page.absolute(one.get("src", "")) or "") for one in captioned)
    return tuple(filter(None, addresses))


def _barcode_labels(html: str) -> list[str]:
    """Return what stands before each barcode, which tells one from a time or another number."""
    labels: dict[str, str] = {}
    for number in _LONG_NUMBER.finditer(html):
        start, end = number.span()
        for code in find_gtins(html[max(start - 1, 0) : end + 1]):
            labels.setdefault(code, _NUMBER.sub("", html[max(start - _BEFORE_CODE, 0) : start]))
    return list(labels.values())
