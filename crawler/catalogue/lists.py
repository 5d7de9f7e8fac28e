"""What a page of a shop's list says: its products, its next page and its size."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from crawler.catalogue.addresses import Extent
from crawler.catalogue.paging import next_by_number
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.lines import layout_of
from crawler.documents.page import Element, Page, text_of
from crawler.documents.structured import items_in, types_of
from crawler.documents.urls import is_home_page, local_part, parameters_of, product_identity
from crawler.navigation.links import written_address
from crawler.navigation.pagination import next_link, says_load_more
from crawler.navigation.side_effects import has_side_effects
from crawler.products.reader.listing import ListedItem, listed_items
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases, word_pattern

ALL_PRODUCTS = Phrases("catalogue", "all_products")
_SELECTION = Phrases("catalogue", "selection")
_NUMBER = r"(\d{1,3}(?:[,.]\d{3})+|\d{1,7})\b"
_TOTAL = word_pattern("catalogue", rf"\b(?:@of|@all) {_NUMBER} @things\b")
_BARE_TOTAL = word_pattern(
    "catalogue", rf"(?:@there_are |\()?{_NUMBER} @things(?:\(s\)| @found)?[.)]?"
)
_RANGE = word_pattern(
    "catalogue", rf"(?<![\d:.])\d+ ?(?:[-–]|@to) ?\d+ (?:\w+ )?@of {_NUMBER}(?! @pages)"
)
# A number in one of these is a basket's, a filter's or another list's.
_ELSEWHERE = ("a", "button", "option", "label", "li", "header", "footer", "aside", "script")
_BASKET = re.compile(r"cart|basket|bag\b|wish|compare", re.I)
_PAGER = re.compile(r"pagin|pager|paging", re.I)
_SLIDES = re.compile(r"carousel|slide|swiper|slick", re.I)
_WHOLE_PAGE = re.compile(r"<(?:html|title|body)\b", re.I)


@dataclass(frozen=True)
class ListPage:
    items: Sequence[ListedItem]
    next_url: str | None = None
    # No link names the next page. With `must_go_on`, a button or a pager shows that there is one.
    next_is_guess: bool = False
    must_go_on: bool = False
    total: int | None = None
    # Bestsellers and the like, which do not tell how many products the shop has.
    is_selection: bool = False
    may_hold_everything: bool = False

    @property
    def is_priced(self) -> bool:
        return sum(item.price is not None for item in self.items) > len(self.items) / 3


def items_on(page: Page, *, suggestions: bool = False) -> list[ListedItem]:
    """Return the main list's items, each product once. With `suggestions`, any list will do."""
    items = listed_items(page, suggestions=suggestions)
    safe = (item for item in items if not has_side_effects(item.url, page))
    return list({product_identity(item.url): item for item in safe}.values())


def read_list_page(
    page: Page, extent: Extent, *, is_start: bool, is_next: bool = False
) -> ListPage:
    """Read a list's page. One that `is_next` may be the bare rows that "load more" fetches."""
    page = as_html(page) if is_next else page
    is_main = bool(items := items_on(page))
    if not is_main and (is_next or (is_start and extent.is_whole_shop)):
        items = items_on(page, suggestions=True)
    if not (items := [item for item in items if extent.is_in_shop(item.url)]):
        return ListPage(())
    if not is_main and not is_next:
        return ListPage(items, is_selection=True)
    found = with_next_page(page, items, extent.is_in_shop, _stated_total(page), is_next=is_next)
    about = [words_in(page.heading), words_in(local_part(page.url))]
    is_named_all = any(map(ALL_PRODUCTS.search, about))
    is_bounded = any((found.next_url, found.total, is_next, is_named_all, not extent.is_whole_shop))
    return replace(
        found,
        is_selection=not is_bounded and (is_start or any(map(_SELECTION.search, about))),
        may_hold_everything=is_named_all or (is_start and is_bounded),
    )


def with_next_page(
    page: Page,
    items: Sequence[ListedItem],
    may_follow: Callable[[str], bool],
    total: int | None,
    *,
    is_next: bool,
) -> ListPage:
    """Return the list with its next page, which is guessed if no link names it."""
    link = next_link(page)
    # A book called "Next", or a card's "more", is no next page.
    own = {product_identity(item.url) for item in items}
    if link and may_follow(link.url) and product_identity(link.url) not in own:
        return ListPage(items, link.url, must_go_on=True, total=total)
    guess = next_by_number(page.url, len(items))
    has_button = any(says_load_more(text_of(one)) for one in page.root.iter("button"))
    must_go_on = has_button or parameters_of(guess).get("page") in _scripted_pager(page)
    is_bare_rows = is_next and not _WHOLE_PAGE.search(page.html)
    if must_go_on or is_bare_rows or len(items) < (total or 0):
        return ListPage(items, guess, next_is_guess=True, must_go_on=must_go_on, total=total)
    return ListPage(items, total=total)


def _stated_total(page: Page) -> int | None:
    """Return the number in "20 of 34 products", or in a lone "34 products"."""
    if stated := _TOTAL().search(page.text):
        numbers = {stated[1]}
    elif is_home_page(page.url):  # It may count the whole shop beside a few bestsellers.
        return None
    else:
        small = (one for one in page.root.iter("*") if not any(map(len, one)))
        counts = ((one, _BARE_TOTAL().fullmatch(text_of(one))) for one in small)
        numbers = {count[1] for one, count in counts if count and not _is_elsewhere(one)}
    return int(re.sub(r"\D", "", numbers.pop())) if len(numbers) == 1 else None


def stated_records(page: Page) -> int | None:
    """Return the number in "1 to 20 of 340", whatever the list calls its things."""
    stated = _RANGE().search(page.text)
    return int(re.sub(r"\D", "", stated[1])) if stated else _stated_total(page)


def _is_elsewhere(element: Element) -> bool:
    is_basket = _BASKET.search(_names_around(element, 3))
    return bool(is_basket) or any(
        one.tag in _ELSEWHERE for one in (element, *element.iterancestors())
    )


def _scripted_pager(page: Page) -> list[str]:
    """Return the numbers in a pager whose links have no addresses, as a script turns it."""
    numbered = (one for one in page.root.iter("a", "button") if text_of(one).isdecimal())
    pager = [
        control
        for control in numbered
        if _PAGER.search(names := _names_around(control, 4)) and not _SLIDES.search(names)
    ]
    return [] if any(map(written_address, pager)) else list(map(text_of, pager))


def breadcrumb_urls(page: Page) -> list[str]:
    """Return the addresses of the categories that a product's page places itself in."""
    addresses = [link.get("href") for trail in layout_of(page).trails for link in trail.iter("a")]
    for trail in (one for one in page.json_ld if "BreadcrumbList" in types_of(one)):
        targets = (step.get("item") for step in items_in(trail.get("itemListElement")))
        addresses += [one.get("@id") if isinstance(one, dict) else one for one in targets]
    return [url for one in addresses if isinstance(one, str) and (url := page.absolute(one))]


def _names_around(element: Element, levels: int) -> str:
    """Return the classes and labels of the element and of its nearest ancestors but the body."""
    around = (
        one for one in (element, *islice(element.iterancestors(), levels)) if one.tag != "body"
    )
    return " ".join(one.get(name, "") for one in around for name in ("class", "id", "aria-label"))


def as_html(page: Page) -> Page:
    """Return the page, or the markup inside an answer in JSON."""
    if page.html.lstrip().startswith("{"):
        with suppress(UnreadableJsonError):
            return Page(page.url, "".join(_markup_in(parse_json(page.html))) or "<p>")
    return page


def _markup_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _markup_in(value)
    elif isinstance(data, str) and "</" in data:
        yield data.encode(errors="ignore").decode()
