"""A copy of a page on which the ISBN stands only where the page states it as the book's own."""

import re
from copy import deepcopy
from typing import Any

from crawler.books.evidence import own_isbn_text
from crawler.books.isbn import find_isbns
from crawler.books.lines import own_lines
from crawler.books.rows import labelled_rows
from crawler.page import Element, Page

_IDENTIFIER = re.compile(r"isbn|ean|gtin|upc|sku|mpn|productid|identifier", re.I)


def without_echoes(page: Page) -> Page:
    """A rule learned here cannot read the search box, the heading or an address.

    Those repeat what was asked for, on the wrong page as on the right one.
    """
    copy = Page(page.url, page.html)
    copy.root = deepcopy(page.root)
    copy.json_ld = _scrubbed(page.json_ld)
    stating = _stating_elements(copy)
    for element in copy.root.iter("*"):
        is_marked = _IDENTIFIER.search(
            element.get("itemprop") or element.get("property") or element.get("name") or ""
        )
        if is_marked and element.tag != "input":
            continue
        for name, value in element.items():
            if find_isbns(value):
                element.attrib.pop(name, None)
        if element not in stating:
            _erase_isbns(element)
    return copy


def _stating_elements(page: Page) -> set[Element]:
    lines = own_lines(page)
    runs = [row.lines[0] for row in labelled_rows(lines) if row.field == "isbn13"]
    if not runs:
        shown = own_isbn_text(page)
        runs = [line.pieces for line in lines if line.text == shown]
    return {piece.element for run in runs for piece in run if piece.element.tag != "h1"}


def _erase_isbns(element: Element) -> None:
    if find_isbns(element.text or ""):
        element.text = ""
    for child in element:
        if find_isbns(child.tail or ""):
            child.tail = ""


def _scrubbed(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(member, key) for key, member in value.items()}
    if isinstance(value, list):
        return [_scrubbed(member, name) for member in value]
    return value if _IDENTIFIER.search(name) or not find_isbns(str(value)) else ""
