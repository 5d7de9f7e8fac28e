"""Cheap signs that a page has a detail which the pages that taught its wrapper all lacked.

A shop's first pages may be its books, with no brand and no picture. The reader is slow, so it is
asked for such a field only where the page's source has a sign of it.
"""

from __future__ import annotations

import re
from html import escape

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings
from crawler.products.fields import clean
from crawler.text.phrases import word_pattern

# A side box may be headed "Brand" too, but without a colon or a cell of its own.
# As one pattern, the two take several times as long.
_BRAND_LABEL = word_pattern("label_parts", r">\s{0,40}+(?!<)@brand\s?(?::|</t[dh]>|</dt>)")
_BRAND_KEY = re.compile(r""""brand"(?::\s?["{]|\s?/?>)""", re.IGNORECASE)


def untaught_details(page: Page, readings: Readings) -> list[str]:
    """Return the details that the wrapper has no rule for, and that the page seems to show."""
    names = []
    html = page.html
    if "brand" not in readings and (_BRAND_LABEL().search(html) or _BRAND_KEY.search(html)):
        names.append("brand")
    title = readings["title"].value if "title" in readings else None
    if "image" not in readings and title and _has_picture_of(str(title), page):
        names.append("image")
    return names


def _has_picture_of(title: str, page: Page) -> bool:
    if f'alt="{escape(title[:12], quote=False)}' not in page.html:
        return False
    captioned = (image for image in page.root.iter("img") if image.get("alt") == title)
    return any(clean("image", page.absolute(one.get("src", "")) or "") for one in captioned)
