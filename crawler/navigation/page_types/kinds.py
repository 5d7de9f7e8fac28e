"""What kind of page a search or a link has led to."""

from __future__ import annotations

from enum import StrEnum
from urllib.parse import parse_qsl, urlsplit

from crawler.documents.page import Page
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.page_types.items import declares_item, has_item_facts, labelled_facts
from crawler.navigation.page_types.needs_rendering import needs_browser
from crawler.navigation.page_types.notices import is_not_found, says_no_results
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import RESULTS_WORDS, Region
from crawler.navigation.results.targets import is_query_name
from crawler.navigation.words import SEARCH, words_in

# The score of several titled links in a page's content, such as a category's products.
_PLAINLY_A_LIST = 5


class PageKind(StrEnum):
    RESULTS = "results"
    EMPTY = "empty"
    DETAIL = "detail"
    NOT_FOUND = "not_found"
    CAPTCHA = "captcha"
    LOGIN = "login"
    OTHER = "other"


def kind_of(page: Page, query: str | None = None) -> PageKind:
    """`query` is what was searched for, if the page is the answer to a search."""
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
    if asked and (at_search or not has_item_facts(page)):
        return True
    return query is not None and at_search and not has_item_facts(page)


def _kind_by_content(page: Page, query: str | None) -> PageKind:
    if declares_item(page):
        return PageKind.DETAIL
    # Without the query: on an item's own page it is the heading, and would announce results.
    found = result_list(page)
    if found and found.region is Region.RESULTS:
        return PageKind.RESULTS
    if has_item_facts(page):
        return PageKind.DETAIL
    if found and len(found.links) > 2 and next_link(page):
        return PageKind.RESULTS
    if labelled_facts(page) >= 3:
        return PageKind.DETAIL
    if says_no_results(page):
        return PageKind.EMPTY
    is_list = result_list(page, query) if query else found and found.score >= _PLAINLY_A_LIST
    return PageKind.RESULTS if is_list else PageKind.OTHER
