"""What a page that came with status 200 says in place of the item that was asked for."""

from __future__ import annotations

import re
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, leads_home
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.navigation.page_types.notices import is_not_found
from crawler.outcomes import Outcome

_OUT_OF_ORDER = re.compile(
    r"(?:under|down for|closed for|scheduled) maintenance|maintenance mode|be (?:right )?back"
    r"|temporarily (?:unavailable|down|offline)|(?:service unavailable|internal server error)$",
    re.I,
)
_WITHDRAWN = re.compile(
    r"no longer (?:available|listed|sold)|been (?:removed|deleted|filled|withdrawn)|has expired",
    re.I,
)
_LONGEST_NOTICE, _LONGEST_CAPTION = 600, 60  # characters


class Absence(NamedTuple):
    """Why there is nothing to compare a stored copy with: it is gone, blocked or failed."""

    outcome: Outcome
    detail: str = ""
    # False for a redirect elsewhere, which a shop in trouble gives for every address.
    is_stated: bool = True


OTHER_ITEM = Absence(Outcome.GONE, "the page shows another item", is_stated=False)
OTHER_KIND = Absence(Outcome.NOT_FOUND, "the page is of another kind than the list's records")


def announced_absence(page: Page, asked_url: str) -> Absence | None:
    """Return the absence that the page announces, whatever was asked for."""
    is_notice = len(page.text) < _LONGEST_NOTICE
    if is_notice and any(map(_OUT_OF_ORDER.search, (page.title, page.heading))):
        return Absence(Outcome.FAILED, "the site says that it is out of order")
    if is_not_found(page):
        return Absence(Outcome.GONE, "the page says that it does not exist")
    if leads_home(asked_url, page.url):
        return Absence(Outcome.GONE, "it leads to the home page", is_stated=False)
    return None


def absence_of_item(page: Page, asked_url: str, *, in_any_text: bool = False) -> Absence:
    """Return what it means that a page shows no item at all. A notice may be `in_any_text`."""
    has_moved = canonical_url(page.url) != canonical_url(asked_url)
    if has_moved and kind_of(page) in (PageKind.RESULTS, PageKind.EMPTY, PageKind.DETAIL):
        return Absence(Outcome.GONE, "it leads to other items", is_stated=False)
    if _WITHDRAWN.search(page.text if in_any_text else f"{page.title} {page.heading}"):
        return Absence(Outcome.GONE, "the page says that the item was withdrawn")
    return Absence(Outcome.FAILED, "the page does not show its item")


def caption_of(page: Page) -> str:
    """Return a few words by which a user would know the page."""
    return (page.heading or page.title or page.text)[:_LONGEST_CAPTION]
