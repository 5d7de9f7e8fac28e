"""Scores what a link says about the page behind it."""

from __future__ import annotations

from collections.abc import Iterable

from crawler.documents.page import Element, Link, Page, text_of
from crawler.text.topic import Phrase, Topic, stems, url_text

_ANCHOR, _URL, _SURROUNDINGS = 0.5, 0.3, 0.2
_NEAR_CHARACTERS = 100
_MAX_ANCHOR = 200
_US = ("robots", "wrapsmith", "*")
_BLURB_TAGS = frozenset(("p", "span", "div", "td", "dd", "small", "em"))


def link_score(link: Link, keywords: Topic | str | Iterable[str]) -> float:
    """From 0 to 1, by the keywords in the link's anchor, its URL and the text around it."""
    topic = keywords if isinstance(keywords, Topic) else Topic(keywords)
    named = name_score(topic, stems(anchor_text(link.element)), stems(url_text(link.url)))
    return named + surroundings_score(topic, link.element)


def name_score(topic: Topic, anchor: Phrase, url: Phrase) -> float:
    return _ANCHOR * topic.match(anchor) + _URL * topic.match(url)


def surroundings_score(topic: Topic, anchor: Element) -> float:
    text = _surroundings(anchor)
    return _SURROUNDINGS * topic.match(stems(text)) if text else 0


def anchor_text(anchor: Element) -> str:
    text = text_of(anchor) if len(anchor) else anchor.text
    if not text or text.isspace():
        text = " ".join(e.get("alt") or e.get("title") or "" for e in anchor.iter("*"))
    return text[:_MAX_ANCHOR]


def forbids_following(page: Page) -> bool:
    """Return whether a robots tag or an `X-Robots-Tag` header says to leave the links alone."""
    tags = (meta for meta in page.elements["meta"] if meta.get("name", "").lower() in _US)
    return any(map(_says_nofollow, (*page.robots_tags, *(tag.get("content", "") for tag in tags))))


def _says_nofollow(directives: str) -> bool:
    """Read a list such as `noindex, nofollow`. What follows `otherbot:` is for that crawler."""
    is_for_us = True
    for directive in directives.lower().split(","):
        name, colon, rest = directive.strip().partition(":")
        if colon and name.startswith(("max-", "unavailable_after")):
            continue
        if colon and " " not in name:
            is_for_us = name in _US
        if is_for_us and {"nofollow", "none"} & set((rest if colon else name).split()):
            return True
    return False


def _surroundings(anchor: Element) -> str:
    """The rest of the link's sentence or, for a link that stands alone, the blurb after it."""
    parent, previous = anchor.getparent(), anchor.getprevious()
    if parent is None:
        return ""
    before = (parent.text if previous is None else previous.tail) or ""
    after = anchor.tail or ""
    if sentence := f"{before[-_NEAR_CHARACTERS:]} {after[:_NEAR_CHARACTERS]}".strip():
        return sentence
    if (blurb := anchor.getnext()) is None:
        blurb = parent.getnext()
    if blurb is None or blurb.tag not in _BLURB_TAGS or next(blurb.iter("a"), None) is not None:
        return ""
    return text_of(blurb)[: 2 * _NEAR_CHARACTERS]
