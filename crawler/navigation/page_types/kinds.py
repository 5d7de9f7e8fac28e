"""Says what kind of page a search or a link has led to."""

from __future__ import annotations

from enum import StrEnum
from urllib.parse import parse_qsl, urlsplit

from crawler.documents.page import Page
from crawler.navigation.links import SEARCH, is_query_name
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall, needs_browser
from crawler.navigation.page_types.items import (
    declares_item,
    has_item_facts,
    has_own_heading,
    labelled_facts,
)
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.regions import RESULTS_WORDS, Region
from crawler.navigation.results.targets import is_entry
from crawler.text.keys import words_in

# The score of several titled links in a page's content, such as a category's products.
_PLAINLY_A_LIST = 5
# More priced cards than an item's page has beside its own facts.
A_GRID = 12


class PageKind(StrEnum):
    RESULTS = "results"
    EMPTY = "empty"
    DETAIL = "detail"
    NOT_FOUND = "not_found"
    CAPTCHA = "captcha"
    LOGIN = "login"
    OTHER = "other"


def kind_of(page: Page, query: str | None = None) -> PageKind:
    """Return the page's kind. `query` is what was searched for, if the page answers a search."""
    if is_captcha(page):
        return PageKind.CAPTCHA
    if is_login_wall(page):
        return PageKind.LOGIN
    if _answers_a_search(page, query):
        if result_list(page, query):
            return PageKind.RESULTS
        if says_no_results(page):
            return PageKind.EMPTY
        if is_not_found(page):
            return PageKind.NOT_FOUND
        if has_item_facts(page) or (labelled_facts(page) >= 3 and not announces_results(page)):
            return PageKind.DETAIL
        return PageKind.OTHER if needs_browser(page) else PageKind.EMPTY
    if is_not_found(page):
        return PageKind.NOT_FOUND
    return _kind_by_content(page, query)


def is_notice(page: Page) -> bool:
    """Return whether the page is a wall, or says that there is nothing.

    Most pages have no sign of that, and are spared the search for their main list.
    """
    has_sign = (
        is_captcha(page)
        or is_login_wall(page)
        or is_not_found(page)
        or _answers_a_search(page, None)
        or (not declares_item(page) and says_no_results(page))
    )
    return has_sign and kind_of(page) not in (PageKind.DETAIL, PageKind.OTHER, PageKind.RESULTS)


def announces_results(page: Page) -> bool:
    return bool(RESULTS_WORDS.search(words_in(page.title, page.heading)))


def _answers_a_search(page: Page, query: str | None) -> bool:
    if declares_item(page):
        return False
    if announces_results(page) and not has_item_facts(page):
        return True
    address = urlsplit(page.url)
    asked = any(is_query_name(name) and words_in(v) for name, v in parse_qsl(address.query))
    at_search = bool(SEARCH.search(words_in(address.path.rstrip("/").rpartition("/")[2])))
    if not has_item_facts(page):
        return asked or (at_search and query is not None)
    if asked and at_search:
        return True
    # The facts may be a single hit's, or the query's echo. Links to items carry the query too.
    return (asked or at_search) and not has_own_heading(page) and _shows_answer(page, query)


def _shows_answer(page: Page, query: str | None) -> bool:
    if found := result_list(page, query):
        return query is not None and is_entry(page, found.links[0], [query])
    return says_no_results(page)


def _kind_by_content(page: Page, query: str | None) -> PageKind:
    if declares_item(page):
        return PageKind.DETAIL
    # Without the query: on an item's own page it is the heading, and would announce results.
    found = result_list(page)
    if found and found.region <= Region.MARGIN and len(found.links) < A_GRID:
        found = None
    if kind := _list_or_item(page, found):
        return kind
    if says_no_results(page):
        return PageKind.EMPTY
    if query:
        is_list = result_list(page, query) is not None
    else:
        is_list = found is not None and len(found.links) > 3 and found.score >= _PLAINLY_A_LIST
    return PageKind.RESULTS if is_list else PageKind.OTHER


def _list_or_item(page: Page, found: ResultList | None) -> PageKind | None:
    """Weigh the page's main list against its facts about one item. None if neither is clear."""
    size = len(found.links) if found else 0
    if found and found.region is Region.RESULTS and (size > 1 or not has_item_facts(page)):
        return PageKind.RESULTS
    is_grid = found is not None and found.is_priced and size >= A_GRID
    if has_item_facts(page) and not (is_grid and next_link(page)):
        return PageKind.DETAIL
    if size > 2 and next_link(page):
        return PageKind.RESULTS
    # Filters and counts have labels too.
    enough_facts = 8 if is_grid else 3
    return PageKind.DETAIL if labelled_facts(page) >= enough_facts else None
