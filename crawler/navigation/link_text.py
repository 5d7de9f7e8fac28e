"""What a link says about the page behind it."""

from __future__ import annotations

from collections.abc import Iterable

from crawler.documents.page import Element, Link, Page, text_of
from crawler.text.topic import Phrase, Topic, stems, url_text

_ANCHOR, _URL, _SURROUNDINGS = 0.5, 0.3, 0.2
_NEAR_CHARACTERS = 100
_MAX_ANCHOR = 200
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
    """Whether the page's robots tag asks crawlers to leave its links alone."""
    return any(
        {"nofollow", "none"} & set(meta.get("content", "").lower().replace(",", " ").split())
        for meta in page.root.iter("meta")
        if meta.get("name", "").lower() == "robots"
    )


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
