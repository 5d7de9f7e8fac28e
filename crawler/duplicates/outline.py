"""A page as lines of text, with the site's frame taken off."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate, compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lxml import etree

from crawler.page import Element, Page

_INLINE = frozenset(
    "a abbr b bdi cite code em font i img ins mark q s small span strong sub sup time u wbr".split()
)
_UNREAD = frozenset("head script style noscript template svg iframe select button nav".split())
_FRAME_TAGS = frozenset(("aside", "footer", "header", "dialog"))
_FRAME_WORDS = frozenset(
    """ad ads adv advert adverts advertisement advertising adsbygoogle adslot sponsor sponsored
    promo banner anzeige werbung publicidad nav navbar navigation menu breadcrumb breadcrumbs
    sidebar complementary footer contentinfo masthead topbar cookie cookies consent modal popup
    dialog newsletter share sharing social related recommended recommendations trending popular
    clock""".split()
)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# `has-sidebar` and `category-social` describe the content, and are not the frame's own names.
_DESCRIPTIVE = re.compile(r"(?:has|with|no|is|tag|category)[-_]", re.IGNORECASE)
_ADVERT = re.compile(r"(?i)(?:ad|advert|advertisement|sponsored(?: by)?|anzeige)\s*(?::|$)")


class Line(NamedTuple):
    text: str
    linked: int  # how many of its characters are in links
    holder: Element

    @property
    def is_link(self) -> bool:
        return self.linked * 2 >= len(self.text)


class _Box(NamedTuple):
    """An element that holds the lines from `start` up to `end`."""

    start: int
    end: int
    element: Element


_own_lines: WeakKeyDictionary[Page, list[Line]] = WeakKeyDictionary()


def own_lines(page: Page) -> list[Line]:
    if page not in _own_lines:
        _own_lines[page] = _without_frame(*_read(page.root))
    return _own_lines[page]


def _read(root: Element) -> tuple[list[Line], list[_Box]]:
    """This loop runs for every element of every page, which is why it calls so little."""
    lines: list[Line] = []
    boxes: list[_Box] = []
    pieces: list[str] = []
    linked = links_open = 0
    open_boxes = [(0, root)]
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = element.tag
        text = element.text if event == "start" else element.tail
        if tag in _UNREAD:
            if event == "start":
                walk.skip_subtree()
                text = " "
        elif tag == "a":
            links_open += 1 if event == "start" else -1
        elif tag not in _INLINE and event in ("start", "end"):
            if pieces:
                if line := " ".join("".join(pieces).split()):
                    lines.append(Line(line, linked, open_boxes[-1][1]))
                pieces, linked = [], 0
            if event == "start":
                open_boxes.append((len(lines), element))
            elif (start := open_boxes.pop()[0]) < len(lines):
                boxes.append(_Box(start, len(lines), element))
        if text and (pieces or not text.isspace()):
            pieces.append(text)
            if links_open:
                linked += len(text.strip())
    return lines, boxes


def _without_frame(lines: list[Line], boxes: list[_Box]) -> list[Line]:
    plain = [0, *accumulate(max(0, len(line.text) - line.linked) for line in lines)]
    is_own = [not _ADVERT.match(line.text) for line in lines]
    for start, end, element in boxes:
        if _is_named_as_frame(element) and not _holds_content(
            element, (plain[end] - plain[start]) / (plain[-1] or 1)
        ):
            is_own[start:end] = [False] * (end - start)
    return list(compress(lines, is_own)) or lines


def _is_named_as_frame(element: Element) -> bool:
    if element.tag in _FRAME_TAGS:
        return True
    get = element.get
    return _has_frame_word(get("class"), get("id"), get("role"))


@lru_cache(maxsize=8192)
def _has_frame_word(*attributes: str | None) -> bool:
    names = " ".join(filter(None, attributes)).split()
    words = _NAME_WORD.findall(" ".join(name for name in names if not _DESCRIPTIVE.match(name)))
    return not _FRAME_WORDS.isdisjoint(map(str.lower, words))


def _holds_content(element: Element, share: float) -> bool:
    """Names mislead: a box called `sidebar-layout` may hold the whole page."""
    if element.tag == "header":
        return next(element.iterancestors("article", "main"), None) is not None or share > 0.5
    if element.tag in ("html", "body", "main") or next(element.iter("main"), None) is not None:
        return True
    if element.tag in _FRAME_TAGS or element.get("role"):
        return share > 0.9
    return share > 0.5 or (share > 0.1 and next(element.iter("h1"), None) is not None)
