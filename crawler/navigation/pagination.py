"""Finds the link to the next page of a list."""

from __future__ import annotations

import re
from heapq import nlargest
from itertools import islice
from urllib.parse import parse_qsl, unquote_plus

from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import local_part, split_address
from crawler.navigation.forms.controls import is_token
from crawler.navigation.links import is_query_name, written_address
from crawler.navigation.side_effects import has_side_effects
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_NEXT = Phrases("links", "next")
_MORE = Phrases("links", "load_more")
_FILLER = Phrases("links", "beside_next")
_OLDER = Phrases("links", "older")
_BACK = Phrases("links", "not_next")
_ARROW = re.compile("[-=]?[>›＞⟩〉❭❯→⇒⇨⇾⟶➔➜➝➞➡⮕▶►▸▹⏵]\ufe0f?")
_DOUBLE_ARROW = re.compile("[>›＞] ?[>›＞]|[»≫]")
_FORWARD_ICON = re.compile(r"next|(?:chevron|angle|arrow|caret)[-_]?(?:right|forward)", re.I)
_PAGER = re.compile(r"pagin|pager|paging|page[-_ ]?(?:nav|num|link|list)|pages\b|seiten", re.I)
_NOT_A_PAGER = re.compile(r"carousel|slide|swiper|slick|calendar|month|lightbox|disabled", re.I)
_PAGED = re.compile(
    r"page|seite|pagina|offset|(?:start|cursor|next|after|from)\w*=|(?:\b|_)pg?n?[=\d]", re.I
)
_PAGE_NUMBER = re.compile(r"(?:page|paged|seite|pagina|[/?&_-]pg?)[-_=/]?(\d{1,6})(?!\d)", re.I)
_PAGE_STEP = re.compile(r"(?:/|_|-)(?:page|seite|pagina|pg)[-_/]?\d{1,6}(?:/|\.\w+)?$", re.I)
_CURRENT = re.compile(r"current|(?<!in)active|selected", re.I)
_ENOUGH = 3
_MOST_TRIED = 8


def next_link(page: Page, query: str | None = None) -> Link | None:
    """Return the link that a crawl follows to the next page: the labelled one, or else a guess.

    `query` is what was searched for. A link that has lost it ends the list.
    """
    return labelled_next_link(page, query) or inferred_next_link(page, query)


def labelled_next_link(page: Page, query: str | None = None) -> Link | None:
    """Return the link or button that says "next" or "load more", in words or by an arrow."""
    scored = []
    for element in page.root.iter("a", "button"):
        address = written_address(element)
        if address and (label := _label_points(element)) and (url := page.absolute(address)):
            scored.append((label + _setting_points(page, element, url), Link(url, element)))
    best = nlargest(_MOST_TRIED, scored, key=lambda pair: pair[0])
    links = (link for points, link in best if points >= _ENOUGH)
    return next((link for link in links if _leads_on(page, link.url, query)), None)


def inferred_next_link(page: Page, query: str | None = None) -> Link | None:
    """Return the next page by the pager's numbers, by "older posts", or by the page's head."""
    found, declared, is_last = [], [], False
    for element in page.root.iter("a", "link"):
        text = text_of(element)
        if number := _number(text):
            is_last |= _number(_text_beside(element, after=True)) == number + 1
            is_next = _number(_text_beside(element, after=False)) == number - 1
        else:
            is_next = bool(_OLDER.search(text.lower()))
        is_declared = element.tag == "link" and _declares_next(element)
        if (is_next or is_declared) and (url := page.absolute(element.get("href", ""))):
            if is_next and _setting_points(page, element, url) > 0:
                found.append(Link(url, element))
            elif is_declared and _PAGED.search(url):
                declared.append(Link(url, element))
    # Some sites declare a next page even where the pager ends with the current one.
    links = found[:_MOST_TRIED] if is_last else found[:_MOST_TRIED] + declared[:1]
    return next((link for link in links if _leads_on(page, link.url, query)), None)


def turns_the_page(link: Link) -> bool:
    """Return whether the link is one of a pager's: a number, a word or an arrow."""
    if len(link.text) > 15:
        return False
    around = islice(link.element.iterancestors(), 3)
    in_pager = any(_PAGER.search(one.get("class", "")) for one in around if one.tag != "body")
    is_step = _number(link.text) is not None or _label_points(link.element) > 0
    return bool(_PAGE_STEP.search(split_address(link.url)[0])) or (in_pager and is_step)


def has_scripted_next(page: Page) -> bool:
    """Return whether a "next" that has no address turns the page, by a form or a script."""
    for control in page.root.iter("a", "button", "input"):
        words = words_in(control.get("value") if control.tag == "input" else text_of(control)[:40])
        is_off = control.get("disabled") is not None or written_address(control)
        acts = control.tag != "a" or control.get("onclick") or "(" in control.get("href", "")
        if (
            acts
            and _says_only_next(words)
            and not is_off
            and _setting_points(page, control, "") >= 0
        ):
            return True
    return False


def says_load_more(text: str) -> bool:
    return bool(_MORE.search(words_in(text)))


def _label_points(element: Element) -> float:
    """Score how clearly the link's words, or else its signs, say "next"."""
    if len(text := text_of(element)) > 40:
        return 0
    inner = list(islice(element.iter("*"), 4))
    labels = (e.get(name) for e in inner for name in ("aria-label", "title", "alt"))
    said = [words_in(text), *map(words_in, filter(None, labels))]
    if any(map(_says_only_next, said)):
        # The bare word needs some support, since a book may be called "Next".
        is_bare_word = text and text.lower() == said[0] and " " not in text
        return (2.5 if is_bare_word else 3) + _declares_next(element)
    if _BACK.search(f"{' '.join(said)} {words_in(element.get('class'))}"):
        return 0
    if _MORE.search(said[0]):
        return 2 if _PAGED.search(written_address(element) or "") else 0
    return _sign_points(element, text, inner)


def _says_only_next(words: str) -> bool:
    return bool(_NEXT.search(words)) and not _FILLER.removed_from(_NEXT.removed_from(words)).strip()


def _declares_next(element: Element) -> bool:
    return "next" in element.get("rel", "").lower().split()


def _sign_points(element: Element, text: str, inner: list[Element]) -> float:
    """Score a link that has no known word, by its arrow, its icon and its class."""
    around = (*inner, *islice(element.iterancestors(), 1))
    names = " ".join(
        f"{e.get('src', '')[-25:]} {e.get('class', '')} {e.get('id', '')}" for e in around
    )
    is_declared = _declares_next(element)
    is_marked = is_declared or "next" in names.lower()
    if words_in(text) and not (is_declared and _number(text)):
        # It may be a word of a language that is not listed, or "Next article".
        return 1.5 if is_marked and not _number(text) else 0
    if is_marked or _ARROW.fullmatch(text):
        return 2 + is_declared
    has_sign = _DOUBLE_ARROW.fullmatch(text) if text else _FORWARD_ICON.search(names)
    return 1.5 if has_sign else 0


def _setting_points(page: Page, element: Element, url: str) -> float:
    """Score a point for standing in a pager, and one for an address that turns a page."""
    around = (element, *islice(element.iterancestors(), 4))
    names = " ".join(e.get(name, "") for e in around for name in ("class", "id", "aria-label"))
    if (
        _NOT_A_PAGER.search(names + element.get("title", ""))
        or element.get("aria-disabled") == "true"
    ):
        return -_ENOUGH
    row = _cell(element).getparent()
    links = () if row is None else islice(row.iter("a"), 30)
    in_pager = _PAGER.search(names) or any(_number(text_of(a)) for a in links)
    turns = _PAGED.search(local_part(url)) or url.startswith(f"{page.url.partition('?')[0]}?")
    return bool(in_pager) + bool(turns)


def _leads_on(page: Page, url: str, query: str | None) -> bool:
    if _address(url) == _address(page.url) or has_side_effects(url, page):
        return False
    if not re.search(r"[\d?]", local_part(url)):
        return False
    # On the last page, some pagers wrap around to the first.
    if _page_number(url) == 1 < _page_number(page.url):
        return False
    return _keeps_query(page, url, query)


def _keeps_query(page: Page, url: str, query: str | None) -> bool:
    """Return whether the link stays within the search that the page answers, if any."""
    here = dict(_address(page.url)[1])
    asked = query or next((value for name, value in here.items() if _is_query(name, value)), "")
    if not _holds(page.url, asked) or _holds(url, asked):
        return True
    # A site that keeps the search in its session leaves it out of all the pager's links.
    numbered = [link.url for link in page.links if _number(link.text) and _PAGED.search(link.url)]
    has_search_id = any(n not in here and not _PAGED.search(f"{n}=") for n, _ in _address(url)[1])
    return not any(_holds(other, asked) for other in numbered) and bool(numbered or has_search_id)


def _is_query(name: str, value: str) -> bool:
    return is_query_name(name) and not is_token(name, value)


def _holds(url: str, query: str) -> bool:
    return f" {words_in(query.lower())} " in f" {words_in(unquote_plus(url).lower())} "


def _address(url: str) -> tuple[str, list[tuple[str, str]]]:
    path, parameters = split_address(url)
    return path.partition(";")[0], sorted(parse_qsl(parameters))


def _page_number(url: str) -> int:
    return max(map(int, _PAGE_NUMBER.findall(url)), default=0)


def _number(text: str) -> int | None:
    digits = text.strip(" []()|·-").removeprefix("Page ")
    return int(digits) if digits.isdecimal() and len(digits) < 7 else None


def _cell(element: Element) -> Element:
    """Return the largest element that holds nothing but this one, such as a pager's <li>."""
    while (parent := element.getparent()) is not None and parent.tag != "tr":
        is_alone = element.getprevious() is None and element.getnext() is None
        if not is_alone or text_of(parent) != text_of(element):
            break
        element = parent
    return element


def _text_beside(anchor: Element, *, after: bool) -> str:
    """Return the nearest word on one side of a link, unless it is a link to another page."""
    cell = _cell(anchor)
    other = next(filter(_has_word, islice(cell.itersiblings("*", preceding=not after), 3)), None)
    previous, parent = cell.getprevious(), cell.getparent()
    before = previous.tail if previous is not None else None if parent is None else parent.text
    if words := re.findall(r"\w+", (cell.tail if after else before) or ""):
        return str(words[0 if after else -1])
    if other is None:
        return ""
    is_link = any(a.get("href", "#") != "#" for a in other.iter("a"))
    is_marked = any(
        e.get("aria-current") or _CURRENT.search(e.get("class", "")) for e in other.iter("*")
    )
    return text_of(other) if is_marked or not is_link else ""


def _has_word(element: Element) -> bool:
    return any(map(str.isalnum, text_of(element)))
