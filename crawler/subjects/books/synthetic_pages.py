"""Altered copies of a page, which teach the learner what the real samples cannot."""

import re
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from crawler.documents.lines import visible_lines
from crawler.documents.page import Element, Page, squeeze
from crawler.documents.rows import labelled_rows
from crawler.subjects.books.evidence import own_isbn_text
from crawler.subjects.books.labels import field_named
from crawler.subjects.products.hidden import hidden_stock_messages
from crawler.text.isbn import find_isbns

SOLD_OUT = "Unavailable"

_DEEPEST_VALUE = 20
_IN_STOCK = re.compile(r"in([-_]?)stock")
_IDENTIFIER = re.compile(r"isbn|ean|gtin|upc|sku|mpn|productid|identifier", re.I)


def without_echoes(page: Page) -> Page:
    """The page with the ISBN only where it is stated as the book's own.

    The search box, the heading and addresses repeat what was asked for, on a wrong page too.
    """
    copy = _copied(page)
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
            _rewrite(element, lambda text: "" if find_isbns(text) else text)
    return copy


def sold_out(page: Page, availability: str) -> Page | None:
    """The page as it might look with `SOLD_OUT` in place of its availability, if it shows that.

    When every sample is in stock, the words look like a label and their class like a landmark.
    """
    copy = _copied(page)
    pieces = (piece for line in visible_lines(copy) for piece in line.pieces)
    holders = {piece.element for piece in pieces if availability in squeeze(piece.text)}
    for holder in holders:
        _rewrite(holder, lambda text: squeeze(text).replace(availability, SOLD_OUT))
        for element in (holder, *holder.iterancestors()):
            if names := element.get("class"):
                element.set("class", _IN_STOCK.sub(r"out\1of\1stock", names))
    return copy if holders else None


def as_shown(page: Page) -> Page:
    """The page without the words of the stock messages that it hides."""
    copy = _copied(page)
    for element in hidden_stock_messages(copy):
        _rewrite(element, lambda _: "")
    return copy


def _copied(page: Page) -> Page:
    copy = Page(page.url, page.html)
    copy.root = deepcopy(page.root)
    copy.json_ld = page.json_ld
    return copy


def _stating_elements(page: Page) -> set[Element]:
    lines = visible_lines(page)
    runs = [row.lines[0] for row in labelled_rows(lines, field_named) if row.field == "isbn13"]
    if not runs:
        shown = own_isbn_text(page)
        runs = [line.pieces for line in lines if line.text == shown]
    return {piece.element for run in runs for piece in run if piece.element.tag != "h1"}


def _rewrite(element: Element, change: Callable[[str], str]) -> None:
    for node, side in ((element, "text"), *((child, "tail") for child in element)):
        if (text := getattr(node, side)) and (changed := change(text)) != text:
            # lxml reads control characters, but refuses to write them.
            setattr(node, side, "".join(filter(str.isprintable, changed)))


def _scrubbed(value: Any, name: str = "", depth: int = 0) -> Any:
    if depth > _DEEPEST_VALUE:
        return None
    if isinstance(value, dict):
        return {key: _scrubbed(member, key, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_scrubbed(member, name, depth + 1) for member in value]
    return value if _IDENTIFIER.search(name) or not find_isbns(str(value)) else ""
