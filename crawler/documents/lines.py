"""A page as the lines that a reader sees, without its menus and what it says of other items."""

import re
from functools import lru_cache
from typing import NamedTuple

from crawler.documents.page import Element, Page, once_per_page, text_of
from crawler.documents.visible import clean
from crawler.text.phrases import Phrases

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "img"}
    | {"ins", "label", "link", "mark", "meta", "nobr", "s", "small", "span", "strike", "strong"}
    | {"sub", "sup", "time", "u", "wbr"}
)
_UNREAD = frozenset(
    {"head", "noscript", "script", "select", "style", "svg", "template", "textarea", "title"}
)
_NOTED = frozenset({"img", "input"})
_ELSEWHERE_NAME = re.compile(
    r"related|recommend|up-?sell|cross-?sell|similar|suggest|also[-_]?(?:bought|like|viewed)"
    r"|best-?sellers|recently|other[-_]?(?:edition|format|book|product)|sponsored|bread-?crumb"
    r"|mini[-_]?(?:cart|basket)|cart[-_]drawer|(?:site|page|nav)[-_]?footer|^footer$|mega-?menu"
    r"|(?<![a-z])(?:reviews|comments)(?![a-z])"
)
_ELSEWHERE_HEADING = Phrases("pages", "elsewhere")
_WATCHED = _UNREAD | _NOTED | {*HEADINGS, "dt", "footer", "header", "nav", "ul"}
_CAPTIONS = frozenset({*HEADINGS, "caption", "legend", "summary"})
_LONGEST_CAPTION = 70


class Piece(NamedTuple):
    """A run of text between two tags, and the element that holds it."""

    text: str
    element: Element


class Line(NamedTuple):
    pieces: list[Piece]
    block: Element
    text: str


class Layout(NamedTuple):
    lines: list[Line]
    # Each with the number of the line that it stands in or before.
    images: list[tuple[int, Element]]
    inputs: list[tuple[int, Element]]
    # Breadcrumbs, which are no part of the lines.
    trails: list[Element]


def joined(pieces: list[Piece]) -> str:
    return clean(pieces[0].text if len(pieces) == 1 else "".join([one.text for one in pieces]))


def enclosing(element: Element, *tags: str) -> Element | None:
    """Return the element or its nearest ancestor that has one of the tags."""
    return element if element.tag in tags else next(element.iterancestors(*tags), None)


def names_of(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}".strip()


@once_per_page
def layout_of(page: Page) -> Layout:
    return _Walk(page).layout()


def visible_lines(page: Page) -> list[Line]:
    """Return the lines about the page's own subject, in order."""
    return layout_of(page).lines


class _Walk:
    """One pass over a page. Owns the line being put together, and the section being skipped."""

    def __init__(self, page: Page) -> None:
        self.root = page.root
        # What holds the heading is the page's own, whatever its class says ("has-related").
        marks = (*page.elements["h1"], *page.elements["main"])
        self.around_heading = {one for mark in marks for one in (mark, *mark.iterancestors())}
        self.around_heading.update(page.root.iterchildren("body"))
        self.found = Layout([], [], [], [])
        self.pieces: list[Piece] = []
        # After "Other editions": the element whose rest is skipped, and the tags that end the skip.
        self.skipped: Element | None = None
        self.resume_at: tuple[str, ...] = ()

    def layout(self) -> Layout:
        stack = [(self.root, self.root, iter(self.root))]
        while stack:
            parent, block, children = stack[-1]
            for child in children:
                tag = child.tag
                if not self.enters(child, tag):
                    self.pass_over(child, block, parent)
                    continue
                inner = block if tag in _INLINE else child
                if self.pieces and inner is child:
                    self.end_line(block)
                if (text := child.text) and (self.pieces or not text.isspace()):
                    self.add(text, child)
                if len(child):
                    stack.append((child, inner, iter(child)))
                    break
                self.leave(child, inner, parent)
            else:
                self.leave(stack.pop()[0], block, stack[-1][0] if stack else parent)
        return self.found

    def enters(self, element: Element, tag: object) -> bool:
        if tag not in _WATCHED:
            if not isinstance(tag, str):
                return False
        elif (verdict := self.verdict_by_tag(element, tag)) is not None:
            return verdict
        names, identifier = element.get("class"), element.get("id")
        if (names and _names_elsewhere(names)) or (identifier and _names_elsewhere(identifier)):
            if "crumb" in names_of(element).lower():
                self.found.trails.append(element)
            return element in self.around_heading
        return True

    def pass_over(self, element: Element, block: Element, parent: Element) -> None:
        if element.tag in _NOTED:
            self.note(element, block)
        if text := element.tail:
            self.add(text, parent)

    def verdict_by_tag(self, element: Element, tag: object) -> bool | None:
        if tag in _UNREAD or tag in _NOTED:
            return False
        # A heading that is a link is the title of one of the other items.
        if tag in self.resume_at and next(element.iter("a"), enclosing(element, "a")) is None:
            self.skipped = None
        if element in self.around_heading:
            return True
        if (
            tag == "nav"
            and "crumb" in f"{element.values()}{[one.values() for one in element]}".lower()
        ):
            self.found.trails.append(element)
        return False if _is_frame(element) else None

    def leave(self, element: Element, block: Element, parent: Element) -> None:
        if self.pieces and element is block:
            self.end_line(block)
        if element is self.skipped:
            self.skipped = None
        if (text := element.tail) and (self.pieces or not text.isspace()):
            self.add(text, parent)

    def note(self, element: Element, block: Element) -> None:
        """Keep the place of a picture or an input. A button's words are a line of their own."""
        if self.skipped is not None:
            return
        is_image = element.tag == "img"
        kept = self.found.images if is_image else self.found.inputs
        kept.append((len(self.found.lines), element))
        if not is_image and element.get("type") in ("submit", "button", "image"):
            self.end_line(block)
            self.add(element.get("alt") or element.get("value") or " ", element)
            self.end_line(element)

    def add(self, text: str, element: Element) -> None:
        if self.skipped is None and (self.pieces or not text.isspace()):
            self.pieces.append(Piece(text, element))

    def end_line(self, block: Element) -> None:
        if not self.pieces:
            return
        line = Line(self.pieces, block, joined(self.pieces))
        self.pieces = []
        if not line.text:
            return
        if not _introduces_other_items(line):
            self.found.lines.append(line)
        elif len(line.text) < _LONGEST_CAPTION and not line.text.partition(":")[2]:
            self.skip_section(line)

    def skip_section(self, caption: Line) -> None:
        holder = caption.block
        while (parent := holder.getparent()) is not None and _holds_only(holder, caption):
            holder = parent
        self.skipped = holder
        tag = str(caption.block.tag)
        self.resume_at = HEADINGS[: HEADINGS.index(tag) + 1] if tag in HEADINGS else HEADINGS
        if tag == "dt":
            self.resume_at = ("dt",)


def _is_frame(element: Element) -> bool:
    """Return whether this is one of the site's menus, or its header or footer."""
    if element.tag == "ul":
        return "menu" in element.get("class", "")
    if element.tag == "footer" or (element.tag == "header" and element.find(".//nav") is not None):
        is_in_content = enclosing(element, "article", "blockquote", "main") is not None
        return not is_in_content and not _has_trail(element)
    return element.tag == "nav"


def _has_trail(header: Element) -> bool:
    return any("crumb" in str(nav.values()).lower() for nav in header.iter("nav"))


@lru_cache(maxsize=8192)
def _names_elsewhere(names: str) -> bool:
    return bool(_ELSEWHERE_NAME.search(names.lower()))


def _introduces_other_items(line: Line) -> bool:
    caption, colon, _ = line.text.partition(":")
    if len(caption) > _LONGEST_CAPTION or line.block.tag == "h1":
        return False
    first = line.pieces[0].element
    is_caption = colon or line.block.tag in _CAPTIONS or line.block.tag in ("dt", "th")
    if not (is_caption or first.tag in ("b", "strong") or "title" in first.get("class", "")):
        return False
    return first.tag != "a" and _means_elsewhere(caption)


@lru_cache(maxsize=4096)
def _means_elsewhere(caption: str) -> bool:
    return bool(_ELSEWHERE_HEADING.search(caption))


def _holds_only(element: Element, line: Line) -> bool:
    """Return whether there is nothing here but the caption, and perhaps a "See all" link."""
    return len(element) <= 4 and len(text_of(element)) <= len(line.text) + len("See all titles")
