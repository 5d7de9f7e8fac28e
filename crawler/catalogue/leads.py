"""Ranks a page's links by how likely each is to be a list of products that is new."""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum

from crawler.catalogue.addresses import Extent, plain_list
from crawler.catalogue.engines import engine_endpoints
from crawler.catalogue.lists import ALL_PRODUCTS, read_list_page
from crawler.documents.page import Page
from crawler.documents.urls import (
    local_part,
    may_be_endless,
    parameters_of,
    split_address,
    steps_of,
    url_template,
    without_anchor,
)
from crawler.navigation.forms.discovery import recipes
from crawler.navigation.links import SEARCH, is_query_name
from crawler.navigation.side_effects import is_worth_a_request
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_CATEGORY = Phrases("catalogue", "category")
# Matched against a whole step of the path, so that `contact-lenses` may be a category.
_NO_LIST = Phrases("catalogue", "no_list")


class LeadRank(IntEnum):
    """The order in which a shop's pages are visited."""

    NEXT_PAGE = 0
    ALL_PRODUCTS = 1
    MENU = 2  # a link of the start page
    CARD = 3  # an item of a list that shows no prices
    CATEGORY = 4
    OLD_NEXT_PAGE = 5  # after a page that had nothing new
    OTHER = 6
    UNLIKELY = 7


def leads_on(
    page: Page, extent: Extent, list_patterns: Collection[str], *, is_start: bool, has_items: bool
) -> dict[str, LeadRank]:
    """Return the links to follow. Sort orders, filters and page sizes lead to the plain list."""
    leads: dict[str, LeadRank] = {}
    here = plain_list(page.url)
    for link in page.links:
        if not (extent.holds(link.url) and is_worth_a_request(link.url, page)):
            continue
        if (url := plain_list(without_anchor(link.url))) == here or _is_search(url):
            continue
        if _is_unlikely(url) or (has_items and _narrows(url, here)):
            rank = LeadRank.UNLIKELY
        elif any(ALL_PRODUCTS.search(words_in(one)) for one in (link.text, local_part(url))):
            rank = LeadRank.ALL_PRODUCTS if is_start else LeadRank.CATEGORY
        elif is_start:
            rank = LeadRank.MENU
        elif url_template(url) in list_patterns or _CATEGORY.search(words_in(local_part(url))):
            rank = LeadRank.CATEGORY
        else:
            rank = LeadRank.OTHER
        leads[url] = min(rank, leads.get(url, rank))
    return leads


def empty_search(page: Page, extent: Extent) -> str | None:
    """Return the address of a search for nothing, which many catalogues answer with everything."""
    plain = (one for one in recipes(page) if one.method == "GET" and not one.box)
    addresses = (recipe.submission("").url for recipe in plain)
    return next(filter(extent.is_in_shop, addresses), None)


def shows_a_catalogue(page: Page) -> bool:
    """Return whether a start page shows an engine with JSON, categories or a long list."""
    extent = Extent(page.url, is_whole_shop=True)
    own = (link for link in page.links if extent.holds(link.url))
    names = (words_in(text) for link in own for text in (link.text, local_part(link.url)))
    if any(ALL_PRODUCTS.search(name) or _CATEGORY.search(name) for name in names):
        return True
    return (
        any(engine_endpoints(page, extent))
        or read_list_page(page, extent, is_start=True).may_hold_everything
    )


def _is_search(url: str) -> bool:
    asked = parameters_of(url)
    names = [*steps_of(url)[-1:], *asked.values()]
    return any(map(is_query_name, asked)) or any(SEARCH.is_all_of(words_in(one)) for one in names)


def _is_unlikely(url: str) -> bool:
    steps = [step.partition(".")[0] for step in steps_of(url)]
    names = [*steps[: 1 + (steps[:1] == ["pages"])], *parameters_of(url).values()]
    is_endless = may_be_endless(url) and not _CATEGORY.search(words_in(local_part(url)))
    return is_endless or any(_NO_LIST.is_all_of(words_in(name)) for name in names)


def _narrows(url: str, here: str) -> bool:
    """Return whether the link is this list's address with more parameters, and so a filter."""
    own, asked = parameters_of(here), parameters_of(url)
    added = words_in(*(asked.keys() - own.keys()))
    is_same_list = split_address(url)[0] == split_address(here)[0] and own.items() <= asked.items()
    return is_same_list and not _CATEGORY.search(added)
