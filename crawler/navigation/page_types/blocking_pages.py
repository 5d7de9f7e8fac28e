"""Recognises pages that stand between a visitor and the content: bot checks and logins."""

from __future__ import annotations

import re
from itertools import islice

from crawler.documents.page import Page
from crawler.navigation.forms.controls import identity, is_text_box, type_of
from crawler.navigation.page_types.items import has_item_facts
from crawler.navigation.page_types.notices import is_shown, says_no_results
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import Region
from crawler.text.phrases import Phrases

# A wall has little to say. Longer pages count only if they announce it in the title or heading.
_BRIEF = 1500
_NEARLY_EMPTY = 300
_MANY_LINKS = 60
_CHALLENGE = Phrases("notices", "bot_check")
_WALL_TITLE = Phrases("notices", "bot_check_title")
_WIDGET = re.compile(
    r"captcha|cf-turnstile|cf[-_]chl|challenge-form|_incapsula_resource|awswaf|anubis_challenge",
    re.IGNORECASE,
)
_LOGIN = Phrases("notices", "login")


def wall_of(page: Page) -> str | None:
    """Return, in words for the user, what the site shows in place of the page, if anything."""
    if is_captcha(page):
        return "the site answered with a captcha"
    if is_login_wall(page):
        return "the site asks for a login; see the setting COOKIES_FILE"
    return None


def _announcements(page: Page) -> list[str]:
    return [part.lower().strip(" .!…?") for part in (*page.title.split(" | "), page.heading)]


def is_captcha(page: Page) -> bool:
    """Whether the page is a bot check or a block notice in place of what was asked for."""
    announced = any(_WALL_TITLE.search(s) or _CHALLENGE.search(s) for s in _announcements(page))
    if not announced and next(islice(page.root.iter("a"), _MANY_LINKS, None), None) is not None:
        return False
    brief = len(page.text) < _BRIEF
    asks = announced or (brief and bool(_CHALLENGE.search(page.text.lower())))
    if (asks or len(page.text) < _NEARLY_EMPTY) and _has_widget(page):
        return not _guards_another_form(page) and not _has_content(page)
    # With no widget, the words may be a book's title or an echoed query.
    return asks and brief and not _has_content(page) and not _is_for_sale(page)


def _has_content(page: Page) -> bool:
    if has_item_facts(page) or says_no_results(page):
        return True
    found = result_list(page)
    return found is not None and (found.region is Region.RESULTS or found.score >= 4)


def _is_for_sale(page: Page) -> bool:
    return bool(re.search(r"[$€£¥] ?\d|\d ?[€£円]", page.text))


def _has_widget(page: Page) -> bool:
    for element in page.root.iter("div", "form", "input", "img", "iframe", "script"):
        names = " ".join(element.get(name, "") for name in ("id", "class", "name", "src", "action"))
        # Sites load a captcha's script on every page, so alone it counts only on a blank one.
        if _WIDGET.search(names) and (element.tag != "script" or is_blank(page)):
            return True
    return False


def is_blank(page: Page) -> bool:
    return len(page.text) < 60 and next(page.root.iter("a", "form", "frame", "h1"), None) is None


def _guards_another_form(page: Page) -> bool:
    """Whether the captcha belongs to a review, contact, newsletter or login form."""
    return any(
        type_of(control) in ("password", "email", "textarea")
        and not _WIDGET.search(identity(control))
        for control in page.root.iter("input", "textarea")
    )


def is_login_wall(page: Page) -> bool:
    """Whether signing in is what the page is for, and not merely offered in a corner."""
    passwords = [box for box in page.root.iter("input") if type_of(box) == "password"]
    if not any(map(is_shown, passwords)) or has_item_facts(page):
        return False
    if any(_LOGIN.search(part) for part in _announcements(page)):
        return True
    other_boxes = sum(map(is_text_box, page.root.iter("input"))) > 1
    bare = len(page.text) < 400 and not other_boxes
    return bare and not says_no_results(page) and result_list(page) is None
