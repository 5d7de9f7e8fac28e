"""The line of a page that names its book."""

import re
from itertools import dropwhile, pairwise
from typing import NamedTuple

from crawler.documents.lines import HEADINGS, Line, Piece, enclosing, joined, names_of
from crawler.documents.page import Page
from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.subjects.books.labels import field_named
from crawler.subjects.books.people import BY
from crawler.subjects.products.terms import FORMAT
from crawler.text.isbn import find_isbns
from crawler.text.phrases import any_of

_TITLE_BREAK = re.compile(r" [|–—-] |: | by |｜")
_BRACKETED_END = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_EDITION_NOTE = any_of("(?:un)?abridged, audio, cd, mp3, import, large print, bargain price")
_ADDITION = re.compile(
    r"sub-?title|sub-?head|untertitel|sous-titre|author|byline|badge|format|binding", re.I
)
_BADGE = re.compile(r"(?<![a-z])(?:badge|label|flag|ribbon|sticker)(?![a-z])", re.I)


class Heading(NamedTuple):
    position: int
    title: str
    format: str | None
    byline: list[Piece]


def find_heading(page: Page, lines: list[Line], stated_titles: list[str]) -> Heading | None:
    """A heading that the page's title or markup repeats, else its first `h1`."""
    metas = (meta for meta in page.root.iter("meta") if meta.get("property") == "og:title")
    names = [*stated_titles, *(meta.get("content", "") for meta in metas), page.title]
    names = [name.casefold() for name in names]
    headings = [
        _taken_apart(line, position)
        for position, line in enumerate(lines)
        if _is_heading(line) and not find_isbns(line.text) and not _names_shop(line, page)
    ]
    scored = [(_score(heading, lines[heading.position], names), heading) for heading in headings]
    score, best = max(scored, key=lambda pair: pair[0], default=(0, None))
    if score:
        return best
    starts = {*names, *(_TITLE_BREAK.split(name)[0] for name in names)}
    # Older shops set the title in a plain cell, which only the page's title gives away.
    for position, line in enumerate(lines):
        is_link = enclosing(line.pieces[0].element, "a") is not None
        if line.text.casefold() in starts and not is_link and not find_isbns(line.text):
            return _taken_apart(line, position)
    # Where the page's title is the shop's name, a byline shows which bold line is the book's.
    for position, (line, below) in enumerate(pairwise(lines)):
        if below.text.lower().startswith(("by ", "von ")) and _stands_out(line):
            return _taken_apart(line, position)
    # The page's title may go on in the shop's own words: "Emma a book by Jane Austen".
    openers = [
        (len(line.text), -position)
        for position, line in enumerate(lines)
        if names[-1].startswith(f"{line.text.casefold()} ")
        and enclosing(line.pieces[0].element, "a", "button") is None
        and not field_named(line.text[: LONGEST_LABEL + 1])
        and not find_isbns(line.text)
    ]
    return _taken_apart(lines[at := -max(openers)[1]], at) if openers else None


def _stands_out(line: Line) -> bool:
    return all(
        enclosing(piece.element, "b", "strong") is not None
        or "title" in names_of(piece.element).lower()
        for piece in line.pieces
        if piece.text.strip()
    )


def _is_heading(line: Line) -> bool:
    if enclosing(line.block, *HEADINGS) is None and "title" not in names_of(line.block).lower():
        return False
    return line.block.tag == "h1" or not field_named(line.text[: LONGEST_LABEL + 1])


def _names_shop(line: Line, page: Page) -> bool:
    link = enclosing(line.pieces[0].element, "a")
    if link is not None and page.absolute(link.get("href", "")) == page.absolute("/") != page.url:
        return True
    return bool(re.search(r"logo|site-?(?:title|name)|brand", names_of(line.block), re.I))


def _score(heading: Heading, line: Line, names: list[str]) -> int:
    title = heading.title.casefold()
    is_h1 = enclosing(line.block, "h1") is not None
    if not title:
        return 0
    # A page's title mostly puts the book first and the shop last.
    if any(name.startswith(title) for name in names):
        return 4 + 2 * is_h1 + (title in names[:-1])
    return 2 * any(title in _TITLE_BREAK.split(name) for name in names) + is_h1


def _taken_apart(line: Line, position: int) -> Heading:
    first = line.pieces[0].element
    if first is not line.block and _BADGE.search(names_of(first)):
        after = dropwhile(lambda piece: piece.element is first or piece.text.isspace(), line.pieces)
        line = line._replace(pieces=list(after) or line.pieces)
    end = next((at for at in range(1, len(line.pieces)) if _ends_title(line, at)), len(line.pieces))
    title, rest = joined(line.pieces[:end]), line.pieces[end:]
    byline = rest if BY.match(joined(rest)) else []
    return Heading(position, _without_format(title)[0], _without_format(line.text)[1], byline)


def _ends_title(line: Line, at: int) -> bool:
    """Whether a subtitle or byline starts here, in an element of its own."""
    piece = line.pieces[at]
    if piece.element is line.pieces[0].element:
        return piece.text.strip() == "by"
    text = piece.text.lstrip()
    is_byline = text[:1].islower() and BY.match(text) and piece.element.tag not in ("em", "i")
    return bool(
        is_byline or piece.element.tag == "small" or _ADDITION.search(names_of(piece.element))
    )


def _without_format(title: str) -> tuple[str, str | None]:
    """ "Emma (Paperback)" is a title and a format. "Emma (Paperback Classics)" is a title."""
    book_format = None
    while (end := _BRACKETED_END.search(title)) and end.start():
        if any(map(str.isalnum, _EDITION_NOTE.sub("", FORMAT.sub("", end[1])))):
            break
        if book_format is None and FORMAT.search(end[1]):
            book_format = end[1].strip()
        title = title[: end.start()]
    return title.strip(EDGES), book_format
