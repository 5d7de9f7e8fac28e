"""What a page of a shop's list says: its products, its next page and its size."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from crawler.catalogue.addresses import Extent
from crawler.catalogue.paging import next_by_number
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page, text_of
from crawler.documents.urls import product_identity
from crawler.navigation.pagination import next_link, says_load_more
from crawler.navigation.side_effects import has_side_effects
from crawler.products.reader.listing import ListedItem, listed_items
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

ALL_PRODUCTS = Phrases("catalogue", "all_products")
_SELECTION = Phrases("catalogue", "selection")
_TOTAL = re.compile(
    r"\b(?:of|von|sur|de|di|van|all) (\d{1,3}(?:[,.]\d{3})+|\d{1,7}) "
    r"(?:results|products|items?|produ\w+|artikel|ergebniss\w*|résultats|resulta\w+|articles)\b",
    re.I,
)
_WHOLE_PAGE = re.compile(r"<(?:html|title|body)\b", re.I)


@dataclass(frozen=True)
class ListPage:
    items: Sequence[ListedItem]
    next_url: str | None = None
    # No link names the next page. With `must_go_on`, a button shows that there is one.
    next_is_guess: bool = False
    must_go_on: bool = False
    total: int | None = None
    # Bestsellers and the like, which say nothing of how far the shop goes.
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
    page = _as_html(page) if is_next else page
    is_main = bool(items := items_on(page))
    if not is_main and (is_next or (is_start and extent.is_whole_shop)):
        items = items_on(page, suggestions=True)
    if not (items := [item for item in items if extent.is_on_site(item.url)]):
        return ListPage(())
    if not is_main and not is_next:
        return ListPage(items, is_selection=True)
    link = next_link(page)
    url = link.url if link and extent.is_on_site(link.url) else None
    if url and product_identity(url) in {product_identity(item.url) for item in items}:
        url = None  # A book called "Next", or a card's "more".
    has_button = not url and any(says_load_more(text_of(one)) for one in page.root.iter("button"))
    is_guess = has_button or (not url and is_next and not _WHOLE_PAGE.search(page.html))
    if is_guess:
        url = next_by_number(page.url, len(items))
    stated = _TOTAL.search(page.text)
    total = int(re.sub(r"\D", "", stated[1])) if stated else None
    about = [words_in(page.heading), words_in(page.url.split("/", 3)[-1])]
    is_named_all = any(map(ALL_PRODUCTS.search, about))
    is_bounded = bool(url or is_next or total or is_named_all or not extent.is_whole_shop)
    return ListPage(
        items,
        url,
        next_is_guess=is_guess,
        must_go_on=has_button or not is_guess,
        total=total,
        is_selection=not is_bounded and (is_start or any(map(_SELECTION.search, about))),
        may_hold_everything=is_named_all or (is_start and is_bounded),
    )


def _as_html(page: Page) -> Page:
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
