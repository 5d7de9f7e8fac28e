"""A page's own content, without the site's frame, and a digest that ignores clocks and counters."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, compress, takewhile

from lxml import etree

from crawler.documents.page import Element, Page, once_per_page, text_of
from crawler.text.clocks import steady
from crawler.text.phrases import Phrases, word_pattern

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

# An element that is named like a part of the frame, between its first line and the one after it.
_FrameBox = tuple[int, int, Element]

_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6"))
_LONGEST_HEADING = 70
_SUGGESTS = Phrases("regions", "suggestions_heading")
_ADVERT = word_pattern("regions", r"@advert\s*(?::|$)")
_LONGEST_ADVERT = 400


def own_text(page: Page) -> str:
    """The visible text without menus, sidebars, footers and adverts. A page is read only once."""
    return " ".join([line.text for line in own_lines(page)])


@once_per_page
def content_digest(page: Page) -> str:
    """Return a digest that stays the same while only the frame, clocks and counters change."""
    lines = [line.text if _is_datum(line) else steady(line.text) for line in own_lines(page)]
    text = "\n".join([steady(page.title), *lines])
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _is_datum(line: OutlineLine) -> bool:
    """Return whether the line is a short table cell. A time there is data, and no clock."""
    return len(line.text) <= len("00:00:00.000") and line.holder.tag == "td"


@dataclass(slots=True)
class OutlineLine:
    text: str
    linked: int  # how many of its characters are in links
    holder: Element

    @property
    def is_link(self) -> bool:
        return self.linked * 2 >= len(self.text)


@once_per_page
def own_lines(page: Page) -> list[OutlineLine]:
    """Return the lines of text, without menus, sidebars, footers and adverts."""
    return _without_frame(*_read(page.root))


def _read(root: Element) -> tuple[list[OutlineLine], list[_FrameBox]]:
    """Return all lines, and the boxes that may be frame. It runs for every element of a page."""
    lines = _Lines(root)
    pieces = lines.pieces
    links_open = 0
    walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walk:
        tag = element.tag
        starts = event == "start"
        text = element.text if starts else element.tail
        if tag in _INLINE:
            if tag == "a":
                links_open += 1 if starts else -1
            if starts and element.get("class") in _INLINE_FRAME:
                walk.skip_subtree()
                text = None
        elif tag not in _UNREAD:
            lines.pass_edge(event, element)
        elif starts:
            walk.skip_subtree()
            text = " "
        if text and (pieces or not text.isspace()):
            pieces.append(text)
            if links_open:
                lines.linked += len(text.strip())
    return lines.finished, lines.frame_boxes


class _Lines:
    """The lines of a page so far, and the one that is being put together."""

    def __init__(self, root: Element) -> None:
        self.finished: list[OutlineLine] = []
        self.frame_boxes: list[_FrameBox] = []
        self.pieces: list[str] = []
        self.linked = 0
        self._open_blocks = [(0, root)]

    def pass_edge(self, event: str, block: Element) -> None:
        """End the line where a block starts or ends."""
        if event not in ("start", "end"):
            return
        if self.pieces:
            text = " ".join("".join(self.pieces).split())
            self.finished.append(OutlineLine(text, self.linked, self._open_blocks[-1][1]))
            self.pieces.clear()
            self.linked = 0
        count = len(self.finished)
        if event == "start":
            self._open_blocks.append((count, block))
        elif (start := self._open_blocks.pop()[0]) < count and _is_named_as_frame(block):
            self.frame_boxes.append((start, count, block))


def _without_frame(lines: list[OutlineLine], frame_boxes: list[_FrameBox]) -> list[OutlineLine]:
    plain = [0, *accumulate([max(0, len(line.text) - line.linked) for line in lines])]
    aside: set[Element] = set()
    for line in lines:
        if line.holder not in aside:
            aside |= _aside_opened_by(line.holder, line.text)
    is_own = [line.holder not in aside and not _ADVERT().match(line.text) for line in lines]
    # Boxes of one kind are judged together: on a site of small ads, each result is an `ad`.
    sizes: Counter[object] = Counter()
    for start, end, element in frame_boxes:
        sizes[_kind(element)] += plain[end] - plain[start]
    for start, end, element in frame_boxes:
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
    """Return whether a box with a name such as `sidebar-layout` holds the page's content."""
    share = size / (page_size or 1)
    is_most = share > 0.5 and size > _LONGEST_NOTICE
    if element.tag == "header":
        return next(element.iterancestors("article", "main"), None) is not None or is_most
    if element.tag in ("html", "body", "main") or next(element.iter("main"), None) is not None:
        return True
    if element.tag in _FRAME_TAGS or element.get("role"):
        return is_most and share > 0.9
    return is_most or (share > 0.1 and next(element.iter("h1"), None) is not None)


def _aside_opened_by(holder: Element, text: str) -> set[Element]:
    """Return the elements of the advert or the suggestions that this line announces, if any."""
    if len(text) > _LONGEST_HEADING:
        return set()
    if holder.tag in _HEADINGS and _SUGGESTS.search(text):
        return _suggestions(holder)
    return _advert(holder, text) if _ADVERT().fullmatch(text) else set()


def _advert(holder: Element, label: str) -> set[Element]:
    box = holder if text_of(holder) != label else holder.getparent()
    if box is None or box.tag not in ("div", "section", "figure", "li", "p"):
        return set()
    text = text_of(box)
    is_advert = text.startswith(label) and len(text) <= _LONGEST_ADVERT
    return set(box.iter("*")) if is_advert and box.find(".//h1") is None else set()


def _suggestions(heading: Element) -> set[Element]:
    top = heading
    while top.getnext() is None and (parent := top.getparent()) is not None and len(parent) == 1:
        top = parent
    siblings = top.itersiblings("*")
    first = next(siblings, None)
    if first is None or next(first.iter("a"), None) is None:
        return set()
    # The items may stand in one list, or each in a box of one class.
    names = first.get("class")
    boxes = [first, *takewhile(lambda box: names and box.get("class") == names, siblings)]
    return {heading, *(element for box in boxes for element in box.iter("*"))}
