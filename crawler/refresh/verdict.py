"""How a revisit ended, and the endings that a page announces whatever its status."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.documents.urls import leads_home
from crawler.navigation.page_types.blocking_pages import is_captcha, is_login_wall
from crawler.navigation.page_types.notices import is_not_found

_OUT_OF_ORDER = re.compile(
    r"(?:under|down for|closed for|scheduled) maintenance|maintenance mode|be (?:right )?back"
    r"|temporarily (?:unavailable|down|offline)|(?:service unavailable|internal server error)$",
    re.I,
)
_LONGEST_NOTICE = 600  # characters


class Ending(StrEnum):
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    NOT_MODIFIED = "not_modified"  # unchanged, and the site said so with a 304
    GONE = "gone"
    NEW = "new"  # a bookmark's first copy
    BLOCKED = "blocked"
    FAILED = "failed"
    DEFERRED = "deferred"  # due, but beyond the budget
    PENDING = "pending"


class Absence(NamedTuple):
    """Why there is nothing to compare the stored copy with."""

    ending: Ending
    detail: str = ""


def announced_absence(page: Page, asked_url: str) -> Absence | None:
    if is_captcha(page):
        return Absence(Ending.BLOCKED, "the site answered with a captcha")
    if is_login_wall(page):
        return Absence(Ending.BLOCKED, "the site asks for a login; see the setting COOKIES_FILE")
    is_notice = len(page.text) < _LONGEST_NOTICE
    if is_notice and any(map(_OUT_OF_ORDER.search, (page.title, page.heading))):
        return Absence(Ending.FAILED, "the site says that it is out of order")
    if is_not_found(page):
        return Absence(Ending.GONE, "the page says that it does not exist")
    if leads_home(asked_url, page.url):
        return Absence(Ending.GONE, "it leads to the home page")
    return None
