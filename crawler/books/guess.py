"""What one page says about its book, read with no samples. Blank beats wrong."""

import re
from collections.abc import Iterator
from itertools import chain

from crawler.books.evidence import own_isbn_text
from crawler.books.isbn import find_isbns
from crawler.books.labels import field_named
from crawler.books.lines import HEADINGS, Line, Piece, enclosing, joined, names_of, own_lines
from crawler.books.people import BY, split_authors
from crawler.books.prices import shown_price
from crawler.books.rows import EDGES, Row, labelled_rows
from crawler.books.structured import statements
from crawler.books.terms import FORMAT, to_availability
from crawler.books.values import PAGE_COUNT, clean, split_format
from crawler.page import Page

Value = str | list[str]
Guesses = Iterator[tuple[str, Value]]

_FIELD_IN_NAME = re.compile(
    r"(?<![a-z])(?:(?P<authors>authors?|byline|contributors?|auteurs?|autor(?:e|es|en)?)"
    r"|(?P<publisher>publisher|verlag|editeur|editorial|editore))(?![a-z])(?![-_]*(?:bio|desc|info))"
)
_STOCK_NAME = re.compile(r"stock|avail|lieferbar|dispo|voorraad|lager", re.I)
_AUTHOR_MARK = re.compile(
    r"[(（【\[](?:author|autor|auteur|autore|著)\w?[)）】\]]|[/／ ]著\b", re.I
)
_TITLE_BREAK = re.compile(r" [|–—-] |: | by |｜")
# How many lines after the heading a byline may stand.
_BYLINE_REACH = 4
_LONGEST_FACT = 100


def guess_fields(page: Page) -> dict[str, Value]:
    """The fields that the page names plainly, as it writes them."""
    lines = own_lines(page)
    rows = sorted(labelled_rows(lines), key=lambda row: row.rank)
    heading = _heading_index(page, lines)
    below = lines if heading is None else lines[heading + 1 :]
    guesses = chain(
        _from_heading(page, None if heading is None else lines[heading]),
        _from_rows([row for row in rows if row.rank == 0]),
        _from_statements(page),
        _from_bylines([] if heading is None else below[:_BYLINE_REACH]),
        _from_rows([row for row in rows if row.rank > 0]),
        _from_loose_lines(below),
        _from_shared_rows(rows),
    )
    found: dict[str, Value] = {}
    if isbn := own_isbn_text(page):
        found["isbn13"] = isbn
    for field, value in guesses:
        if field not in found and field != "isbn13" and clean(field, value):
            found[field] = value
    return found


def _heading_index(page: Page, lines: list[Line]) -> int | None:
    """The line that names the book: a heading that the page's title or its markup repeats."""
    names = [name for statement in statements(page) for name in statement.get("title", [])]
    names += [
        meta.get("content", "")
        for meta in page.root.iter("meta")
        if meta.get("property") == "og:title"
    ]
    scores = {
        index: _heading_score(line, page, [name.casefold() for name in (*names, page.title)])
        for index, line in enumerate(lines)
        if _is_heading(line)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] > 0 else None


def _is_heading(line: Line) -> bool:
    if enclosing(line.block, *HEADINGS) is None and "title" not in names_of(line.block).lower():
        return False
    return not field_named(line.text[:_LONGEST_FACT]) or line.block.tag == "h1"


def _heading_score(line: Line, page: Page, names: list[str]) -> int:
    if find_isbns(line.text) or _leads_home(line, page):
        return 0
    start = line.pieces[0].text.strip().casefold()
    text = split_format(line.text)[0].casefold()
    is_h1 = enclosing(line.block, "h1") is not None
    # Titles mostly put the book first and the shop last.
    if any(name.startswith(text) or (len(start) > 3 and name.startswith(start)) for name in names):
        return 4 + is_h1
    return 2 * any(text in _TITLE_BREAK.split(name) for name in names) + is_h1


def _leads_home(line: Line, page: Page) -> bool:
    link = enclosing(line.pieces[0].element, "a")
    if link is not None and page.absolute(link.get("href", "")) == page.absolute("/") != page.url:
        return True
    return "logo" in names_of(line.block).lower()


def _from_heading(page: Page, heading: Line | None) -> Guesses:
    if heading is None:
        return
    title, book_format = split_format(heading.text)
    first, rest = joined(heading.pieces[:1]), joined(heading.pieces[1:])
    if (
        BY.match(rest)
        and rest[0].islower()
        and not heading.pieces[1].text.isspace() | (heading.pieces[1].element.tag in ("em", "i"))
    ):
        title = first
        yield "authors", _names([heading.pieces[1:]])
    yield "title", title
    if book_format:
        yield "format", book_format


def _from_rows(rows: list[Row]) -> Guesses:
    for row in rows:
        if row.field == "authors":
            yield "authors", _names(row.lines)
        elif row.field == "format" and row.rank > 0:
            # "Format" is as often the size of the page.
            if known := FORMAT.search(row.text):
                yield "format", known[0] if re.search(r"\d", row.text) else row.text
        elif row.field == "publisher":
            yield "publisher", clean("publisher", row.text) or ""
        else:
            yield row.field, row.text


def _from_shared_rows(rows: list[Row]) -> Guesses:
    """Rows that hold a second field: "Publisher: Vintage (2009)"."""
    for row in rows:
        if row.field == "publisher" and (name := clean("publisher", row.text)):
            if year := clean("year", row.text.removeprefix(name)):
                yield "year", str(year)
        elif row.field == "year" and (count := PAGE_COUNT.search(row.text)):
            yield "pages", count[1]


def _from_statements(page: Page) -> Guesses:
    for statement in statements(page):
        for field, texts in statement.items():
            yield field, texts if field == "authors" else texts[0]


def _from_bylines(lines: list[Line]) -> Guesses:
    for line in lines:
        if len(line.text) > 3 * _LONGEST_FACT:
            continue
        by = BY.match(line.text)
        if _AUTHOR_MARK.search(line.text) or (by and _reads_as_names(line.text[by.end() :])):
            yield "authors", _names([line.pieces])
        for field in ("authors", "publisher"):
            if pieces := [piece for piece in line.pieces if _named_field(piece, line) == field]:
                yield field, _names([pieces]) if field == "authors" else joined(pieces).strip(EDGES)


def _reads_as_names(text: str) -> bool:
    """Not "By the winner of the Booker Prize"."""
    names = split_authors(text)
    return bool(names) and names[0][0].isupper() and len(names[0].split()) <= 5


def _named_field(piece: Piece, line: Line) -> str | None:
    """The field that the class of the piece's element, or of one around it, names."""
    for holder in (piece.element, piece.element.getparent(), line.block):
        if holder is not None and (match := _FIELD_IN_NAME.search(names_of(holder).lower())):
            return match.lastgroup
    return None


def _names(lines: list[list[Piece]]) -> list[str]:
    """Links part names that no punctuation parts."""
    names = []
    for pieces in lines:
        text, last_link = "", None
        for piece in pieces:
            link = enclosing(piece.element, "a")
            if link is not None and link is not last_link and piece.text.strip():
                text += "" if last_link is None else ";"
                last_link = link
            text += piece.text
        names += split_authors(text)
    return names


def _from_loose_lines(lines: list[Line]) -> Guesses:
    """Facts that need no label: "£9.99", "In stock", "Paperback, 320 pages"."""
    if price := shown_price(lines):
        yield "price", price
    facts = [line for line in lines if len(line.text) <= _LONGEST_FACT and not _is_control(line)]
    for line in sorted(facts, key=lambda line: not _is_marked_as_stock(line)):
        if to_availability(line.text) and (_is_marked_as_stock(line) or _is_terse(line.text)):
            yield "availability", line.text
    for line in facts:
        count, known = PAGE_COUNT.search(line.text), FORMAT.match(line.text)
        if count and (known or _is_terse(line.text) or re.search(r"[·•|]", line.text)):
            yield "pages", count[1]
        if known and (count or known[0] == line.text):
            yield "format", known[0]


def _is_control(line: Line) -> bool:
    return all(
        enclosing(piece.element, "a", "button") is not None
        for piece in line.pieces
        if piece.text.strip()
    )


def _is_marked_as_stock(line: Line) -> bool:
    return bool(_STOCK_NAME.search(f"{names_of(line.block)} {names_of(line.pieces[0].element)}"))


def _is_terse(text: str) -> bool:
    return len(re.split(r"[.,(–]", text)[0].split()) <= 3 and not text.lower().startswith("also")
