"""A page as lines of text, with the site's frame taken off."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, compress
from weakref import WeakKeyDictionary

from lxml import etree

from crawler.documents.asides import ADVERT, aside_opened_by
from crawler.documents.page import Element, Page

_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "cite", "code", "em", "font", "i", "img", "ins", "mark", "q", "s"}
    | {"small", "span", "strong", "sub", "sup", "time", "u", "wbr"}
)
_INLINE_FRAME = frozenset({"ad", "advert", "advertisement", "sponsored", "clock"})
_UNREAD = frozenset(
    {"head", "script", "style", "noscript", "template", "svg", "iframe", "select", "button", "nav"}
)
_FRAME_TAGS = frozenset({"aside", "footer", "header", "dialog"})
_FRAME_WORD = re.compile(
    r"""ads? | adv | advert(?:s|isement|ising)? | adsbygoogle | adslot | sponsor(?:ed)? | promo
    | banner | anzeige | werbung | publicidad | nav(?:bar|igation)? | menu | breadcrumbs? | sidebar
    | complementary | footer | contentinfo | masthead | topbar | cookies? | consent | modal | popup
    | dialog | newsletter | shar(?:e|ing) | social | related | recommend(?:ed|ations) | trending
    | popular | clock""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_NOTICE = 250  # characters
_NAMING = ("class", "id", "role")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
# `has-sidebar` and `category-social` describe the content, and are not the frame's own names.
_DESCRIPTIVE = re.compile(r"(?:has|with|no|is|tag|category)[-_]", re.IGNORECASE)


@dataclass(slots=True)
class OutlineLine:
    text: str
    linked: int  # how many of its characters are in links
    holder: Element

    @property
    def is_link(self) -> bool:
        return self.linked * 2 >= len(self.text)


# An element that is named like a part of the frame, between its first line and the one after it.
_Suspect = tuple[int, int, Element]

_own_lines: WeakKeyDictionary[Page, list[OutlineLine]] = WeakKeyDictionary()


def own_lines(page: Page) -> list[OutlineLine]:
    if page not in _own_lines:
        _own_lines[page] = _without_frame(*_read(page.root))
    return _own_lines[page]


def _read(root: Element) -> tuple[list[OutlineLine], list[_Suspect]]:
    """This loop runs for every element of every page, which is why it calls so little."""
    lines: list[OutlineLine] = []
    suspects: list[_Suspect] = []
    pieces: list[str] = []
    linked = links_open = 0
    blocks = [(0, root)]
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = element.tag
        starts = event == "start"
        text = element.text if starts else element.tail
        if tag in _INLINE:
            links_open += (1 if starts else -1) if tag == "a" else 0
            if starts and element.get("class") in _INLINE_FRAME:
                walk.skip_subtree()
                text = None
        elif tag in _UNREAD:
            if starts:
                walk.skip_subtree()
                text = " "
        elif starts or event == "end":
            if pieces:
                lines.append(OutlineLine(" ".join("".join(pieces).split()), linked, blocks[-1][1]))
                pieces, linked = [], 0
            if starts:
                blocks.append((len(lines), element))
            elif (start := blocks.pop()[0]) < len(lines) and _is_named_as_frame(element):
                suspects.append((start, len(lines), element))
        if text and (pieces or not text.isspace()):
            pieces.append(text)
            if links_open:
                linked += len(text.strip())
    return lines, suspects


def _without_frame(lines: list[OutlineLine], suspects: list[_Suspect]) -> list[OutlineLine]:
    plain = [0, *accumulate([max(0, len(line.text) - line.linked) for line in lines])]
    aside: set[Element] = set()
    for line in lines:
        if line.holder not in aside:
            aside |= aside_opened_by(line.holder, line.text)
    is_own = [line.holder not in aside and not ADVERT.match(line.text) for line in lines]
    # Boxes of one kind are judged together: on a site of small ads, each result is an `ad`.
    sizes: Counter[object] = Counter()
    for start, end, element in suspects:
        sizes[_kind(element)] += plain[end] - plain[start]
    for start, end, element in suspects:
        if not _holds_content(element, sizes[_kind(element)], plain[-1]):
            is_own[start:end] = [False] * (end - start)
    return list(compress(lines, is_own)) or lines


def _kind(element: Element) -> object:
    return element.getparent(), element.tag, element.get("class")


def _is_named_as_frame(element: Element) -> bool:
    if element.tag in _FRAME_TAGS:
        return True
    names = [value for name, value in element.items() if name in _NAMING]
    return any(map(_has_frame_word, names)) if names else False


@lru_cache(maxsize=8192)
def _has_frame_word(attribute: str) -> bool:
    names = attribute.split()
    words = _NAME_WORD.findall(" ".join(name for name in names if not _DESCRIPTIVE.match(name)))
    return any(map(_FRAME_WORD.fullmatch, words))


def _holds_content(element: Element, size: int, page_size: int) -> bool:
    """Names mislead: a box called `sidebar-layout` may hold the whole page."""
    share = size / (page_size or 1)
    is_most = share > 0.5 and size > _LONGEST_NOTICE
    if element.tag == "header":
        return next(element.iterancestors("article", "main"), None) is not None or is_most
    if element.tag in ("html", "body", "main") or next(element.iter("main"), None) is not None:
        return True
    if element.tag in _FRAME_TAGS or element.get("role"):
        return is_most and share > 0.9
    return is_most or (share > 0.1 and next(element.iter("h1"), None) is not None)
