"""Recognises pages that leave their content for a script to draw."""

from __future__ import annotations

import re

from crawler.documents.page import Element, Page, text_of
from crawler.navigation.forms.controls import identity
from crawler.navigation.page_types.blocking_pages import is_blank, is_captcha
from crawler.navigation.page_types.items import has_item_facts
from crawler.navigation.page_types.notices import says_no_results
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import HEADINGS, RESULTS_WORDS
from crawler.navigation.words import SEARCH, words_in

_SMALL_PAGE = 1500
_MOUNT_POINT = re.compile(
    r"\b(?:root|app|application|next|nuxt)\b|result|\bhits\b|^(?:main|content)$"
)
_RESULT_HOLDER = re.compile(r"result|\bhits\b|treffer|ergebnis|product (?:list|grid)|^products$")
_NOT_THE_LIST = re.compile(
    "suggest|complete|predict|ahead|live|instant|quick|dropdown|count|poll|ajax search"
)
_FETCHES = re.compile(r"fetch\(|XMLHttpRequest|\.ajax\(|getJSON|axios|innerHTML")
_PLACEHOLDER = re.compile(
    r"(?:loading|searching|please wait|lädt|wird geladen|laden|chargement|cargando|caricamento"
    r"|carregando|загрузка|読み込み中|検索中|.*javascript).{0,60}|\W*",
    re.IGNORECASE,
)


def needs_browser(page: Page) -> bool:
    """Whether a script is left to draw the page, or its list of results."""
    if not any(_runs(script) for script in page.root.iter("script")):
        return False
    if is_blank(page) and _PLACEHOLDER.fullmatch(page.text):
        return not is_captcha(page)
    is_shell = len(page.text) < 200
    about = words_in(page.title, page.heading, page.url.split("/", 3)[-1])
    if not (is_shell or "?" in page.url or SEARCH.search(about) or RESULTS_WORDS.search(about)):
        return False
    named = _MOUNT_POINT if is_shell else _RESULT_HOLDER
    # A small page's own script that fetches something tells which element it will fill.
    inline = (script.text or "" for script in page.root.iter("script"))
    code = " ".join(filter(_FETCHES.search, inline)) if len(page.text) < _SMALL_PAGE else ""
    waiting = any(
        _awaits_content(element, named, code)
        for element in page.root.iter("div", "ul", "ol", "section", "main", "tbody", "table")
    )
    if not waiting or says_no_results(page) or has_item_facts(page):
        return False
    return result_list(page) is None


def _runs(script: Element) -> bool:
    kind = script.get("type", "").lower()
    return kind in ("", "module") or "javascript" in kind


def _awaits_content(element: Element, named: re.Pattern[str], code: str) -> bool:
    if len(element) > 3 or not (element.get("id") or element.get("class")):
        return False
    names = identity(element)
    filled = re.search(rf"""["'#]{re.escape(element.get("id", "#"))}["']""", code) if code else None
    previous = element.getprevious()
    announced = (
        previous is not None
        and previous.tag in HEADINGS
        and RESULTS_WORDS.search(words_in(text_of(previous)))
    )
    if not (named.search(names) or filled or announced) or _NOT_THE_LIST.search(names):
        return False
    if next(element.iterancestors("header", "nav", "footer", "aside"), None) is not None:
        return False
    return bool(_PLACEHOLDER.fullmatch(text_of(element)))
