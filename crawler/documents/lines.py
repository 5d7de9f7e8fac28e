"""A page as the lines that a reader sees, without its menus and what it says of other books."""

import re
from functools import lru_cache
from typing import NamedTuple

from crawler.documents.page import Element, Page, squeeze, text_of
from crawler.text.phrases import any_of

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "img"}
    | {"ins", "label", "link", "mark", "meta", "nobr", "s", "small", "span", "strike", "strong"}
    | {"sub", "sup", "time", "u", "wbr"}
)
_UNREAD = frozenset(
    {"head", "nav", "noscript", "script", "select", "style", "svg", "template", "textarea", "title"}
)
_ELSEWHERE_NAME = re.compile(
    r"related|recommend|up-?sell|cross-?sell|similar|suggest|also[-_]?(?:bought|like|viewed)"
    r"|best-?sellers|recently|other[-_]?(?:edition|format|book|product)|accessories|breadcrumb"
    r"|mini[-_]?(?:cart|basket)|(?:site|page)[-_]footer|^footer$|(?<![a-z])(?:reviews|comments)(?![a-z])",
    re.I,
)
_ELSEWHERE_HEADING = any_of(
    r"""(?:other|more|all|alternative|previous|newer) (?:available )?(?:editions?|formats?),
    (?:other|more|related|similar) (?:books|products|titles|items), more (?:by|from),
    also (?:bought|viewed|like|enjoy|by|available (?:as|in)), best ?sellers(?! rank),
    recommendations, we (?:also )?recommend, recommended (?:for|books|titles|products),
    bought together, recently viewed, (?:andere|weitere) (?:ausgaben|formate|bücher|titel),
    kauften auch, auch (?:gekauft|gefallen|interessieren), ähnliche \w+, empfehlungen,
    autres? (?:éditions?|formats?|livres), même (?:auteur|collection), (?:également|aussi) acheté,
    aimerez aussi, otr[ao]s (?:ediciones|formatos|libros), también (?:compraron|te puede),
    relacionados, outras edições, altr[ei] (?:edizioni|formati|libri), (?:acquistato|comprato)
    anche, correlati, stesso autore, andere (?:edities|uitvoeringen|boeken), (?:kochten|bekeken)
    ook, gerelateerde, inne (?:wydania|książki), kupili (?:także|również), podobne, polecamy,
    другие (?:издания|книги), также покупают, похожие, рекомендуем, andra (?:utgåvor|format),
    andre (?:utgaver|udgaver|formater), (?:köpte|kjøpte|købte) (?:också|även|også),
    muut painokset, 関連(?:商品|書籍), おすすめ, こんな(?:商品|本)も, 他の版"""
)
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


def joined(pieces: list[Piece]) -> str:
    return squeeze("".join(piece.text for piece in pieces))


def enclosing(element: Element, *tags: str) -> Element | None:
    """The element or its nearest ancestor that has one of the tags."""
    return element if element.tag in tags else next(element.iterancestors(*tags), None)


def names_of(element: Element) -> str:
    return f"{element.get('class', '')} {element.get('id', '')}".strip()


@lru_cache(maxsize=2)
def visible_lines(page: Page) -> list[Line]:
    """The lines about the page's own subject, in order. Several readers ask in a row."""
    return _Reader(page).read()


class _Reader:
    def __init__(self, page: Page) -> None:
        self.root = page.root
        # What holds the heading is the page's own, whatever its class says ("has-related").
        self.spine = {
            element for h1 in page.root.iter("h1") for element in (h1, *h1.iterancestors())
        }
        self.spine.update(page.root.iter("html", "body", "main"))
        self.lines: list[Line] = []
        self.pieces: list[Piece] = []
        # After "Other editions": the element whose rest is skipped, and the tags that end the skip.
        self.skipped: Element | None = None
        self.resume_at: tuple[str, ...] = ()

    def read(self) -> list[Line]:
        stack = [(self.root, self.root, iter(self.root))]
        while stack:
            parent, block, children = stack[-1]
            child = next(children, None)
            if child is None:
                stack.pop()
                if parent is block:
                    self.end_line(block)
                if parent is self.skipped:
                    self.skipped = None
                if stack:
                    self.add(parent.tail, stack[-1][0])
            elif self.is_own(child):
                if child.tag not in _INLINE:
                    self.end_line(block)
                    block = child
                self.add(child.text, child)
                stack.append((child, block, iter(child)))
            else:
                self.add(child.tail, parent)
        return self.lines

    def is_own(self, element: Element) -> bool:
        tag = element.tag
        if not isinstance(tag, str) or tag in _UNREAD:
            return False
        # A heading that is a link is the title of one of the other books.
        if tag in self.resume_at and next(element.iter("a"), enclosing(element, "a")) is None:
            self.skipped = None
        if element in self.spine:
            return True
        if tag == "footer" and enclosing(element, "article", "main") is None:
            return False
        return not (_names_elsewhere(element.get("class")) or _names_elsewhere(element.get("id")))

    def add(self, text: str | None, element: Element) -> None:
        if text and self.skipped is None and (self.pieces or not text.isspace()):
            self.pieces.append(Piece(text, element))

    def end_line(self, block: Element) -> None:
        if not self.pieces:
            return
        line = Line(self.pieces, block, joined(self.pieces))
        self.pieces = []
        if not _introduces_other_books(line):
            self.lines.append(line)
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


@lru_cache(maxsize=4096)
def _names_elsewhere(names: str | None) -> bool:
    return bool(names and _ELSEWHERE_NAME.search(names))


def _introduces_other_books(line: Line) -> bool:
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
    """Whether there is nothing here but the caption, and perhaps a "See all" link."""
    return len(element) <= 4 and len(text_of(element)) <= len(line.text) + len("See all titles")
