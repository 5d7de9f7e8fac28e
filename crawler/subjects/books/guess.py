"""What one page says about its book, read with no samples. Blank beats wrong."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from crawler.documents.lines import Line, Piece, enclosing, joined, names_of, visible_lines
from crawler.documents.page import Page
from crawler.documents.rows import EDGES, LabelledRow, labelled_rows, without_lists
from crawler.subjects.books.evidence import own_isbn_text
from crawler.subjects.books.heading import Heading, find_heading
from crawler.subjects.books.labels import field_named
from crawler.subjects.books.people import BY, split_authors
from crawler.subjects.books.structured import Statement, statements
from crawler.subjects.books.values import PAGE_COUNT, PLACE, clean
from crawler.subjects.products.hidden import is_hidden
from crawler.subjects.products.prices import price_over, shown_price
from crawler.subjects.products.terms import FORMAT, to_availability

Value = str | list[str]
Guesses = Iterator[tuple[str, Value]]

_FIELD_IN_NAME = re.compile(
    r"(?<![a-z])(?:(?P<authors>authors?|byline|contributors?|auteurs?|autor(?:e|es|en)?)"
    r"|(?P<publisher>publisher|verlag|editeur|editore))(?![a-z])(?![-_]*(?:bio|desc|info|note))"
)
_STOCK_NAME = re.compile(r"stock|avail|lieferbar|dispo|voorraad|lager", re.I)
_AUTHOR_MARK = re.compile(
    r"[(（【\[](?:author|autor|auteur|autore|著)\w?[)）】\]]|[/／ ]著\b", re.I
)
# A label that runs into its date: "Erschienen am 12.03.2019".
_DATED = re.compile(r"([^\W\d]{4,}(?: on| am| le)?) (?:\w+\.? )?\d")
_PUBLISHED_BY = re.compile(
    r"(?:^|[·•|] )Published by ([^·•|\d]{2,60}?)(?:$| [·•|]|,? (?:in )?\d{4})"
)
_CITED = re.compile(r"(?:[^:\d]{2,30}: )?([^:\d]{2,60}), (\d{4})\. (?=\d|ISBN)")
_DATE_ALONE = re.compile(r"(?:\d\d?\.? )?[^\W\d]{3,9}\.? (?:\d\d?, )?\d{4}")
# How many lines from the heading a byline may stand, and a vague label from it or from the ISBN.
_BYLINE_REACH = 4
_VAGUE_LABEL_REACH = 24
_LONGEST_FACT = 100


def guess_fields(
    page: Page, *, not_titles: Collection[str] = (), misstated: Collection[str] = ()
) -> dict[str, Value]:
    """The fields that the page names plainly, as it writes them.

    `not_titles` are headings known to belong to the shop's template, and `misstated` the fields
    that its markup is known to get wrong.
    """
    lines, stated = visible_lines(page), statements(page)
    lines = [line for line in lines if line.text not in not_titles]
    heading = find_heading(page, lines, [name for said in stated for name in said.get("title", [])])
    start = heading.position + 1 if heading else 0
    rows = labelled_rows(lines, field_named)
    plain, vague = _by_trust(rows, start)
    guesses = chain(
        _from_rows(plain),
        _from_heading(heading),
        _from_statements(stated, misstated),
        _from_bylines(lines, heading, page.title),
        _from_rows(vague),
        [("price", shown_price(lines[start:]) or "")],
        _from_loose_lines(_unlabelled(lines, start, rows)),
        _from_shared_rows(plain + vague),
        _from_imprints(lines[start:]),
    )
    found: dict[str, Value] = {}
    if isbn := own_isbn_text(page):
        found["isbn13"] = isbn
    for field, value in guesses:
        is_refuted = field == "isbn13" or (field == "title" and value in tuple(not_titles))
        is_news = field not in found or (field == "authors" and _goes_on(value, found[field]))
        if is_news and not is_refuted and clean(field, value):
            found[field] = value
    if any("price" in said for said in stated) and "price" in found:
        found["price"] = price_over(str(found["price"]), lines[start:]) or found["price"]
    if "title" in found and "authors" in found:
        found["title"] = _without_credit(str(found["title"]), found["authors"][0])
    return found


def _goes_on(names: Value, first: Value) -> bool:
    """Markup often has room for one author, where the byline names them all."""
    return len(first) == 1 < len(names) and names[0] == first[0]


def _unlabelled(lines: list[Line], start: int, rows: list[LabelledRow]) -> list[Line]:
    labels, values = {row.position for row in rows}, {row.lines[0][0] for row in rows}
    return [
        line
        for position, line in enumerate(lines[start:], start)
        if position not in labels and line.pieces[0] not in values
    ]


def _without_credit(title: str, author: str) -> str:
    """Libraries write "Emma / Jane Austen.", and some shops "Emma by Jane Austen"."""
    proper, _, credit = title.partition(" / ")
    if any(word in credit for word in re.findall(r"\w{3,}", author)):
        return proper
    credited = re.fullmatch(
        rf"(.+?),? (?:by|von|[-–—|]) {re.escape(author)}(?:(?:,| &| and) .*)?", title
    )
    return credited[1] if credited else title


def _by_trust(rows: list[LabelledRow], start: int) -> tuple[list[LabelledRow], list[LabelledRow]]:
    """The rows with plain labels and those with vague ones, each nearest to the ISBN first."""
    anchor = next((row.position for row in rows if row.field == "isbn13"), start)
    rows = sorted(without_lists(rows), key=lambda row: abs(row.position - anchor))
    near = [
        row
        for row in rows
        if min(abs(row.position - anchor), abs(row.position - start)) <= _VAGUE_LABEL_REACH
    ]
    return [row for row in rows if row.rank == 0], [row for row in near if row.rank > 0]


def _from_heading(heading: Heading | None) -> Guesses:
    if heading:
        yield "title", heading.title
        yield "format", heading.format or ""
        yield "authors", _names([heading.byline])


def _from_rows(rows: list[LabelledRow]) -> Guesses:
    for row in rows:
        if row.field == "authors":
            yield "authors", _names(row.lines)
        elif row.field == "pages" and row.rank > 0:
            # "Description" and "Length" mostly head something else.
            yield "pages", row.text if row.text.isdigit() or PAGE_COUNT.search(row.text) else ""
        elif row.field not in ("publisher", "format"):
            yield row.field, row.text
        # "Format" is as often the size of the page.
        elif row.field == "publisher" or row.rank == 0 or FORMAT.search(row.text):
            yield row.field, clean(row.field, row.text) or ""


def _from_shared_rows(rows: list[LabelledRow]) -> Guesses:
    """Rows that hold a second field: "Publisher: Vintage (2009)", "Format: Paperback, 320 pp"."""
    for row in rows:
        if row.field == "publisher" and (name := clean("publisher", row.text)):
            yield "year", str(clean("year", row.text.rpartition(name)[2]) or "")
        elif row.field == "year" and PLACE.match(row.text):
            yield "publisher", clean("publisher", row.text) or ""
        elif row.field in ("format", "year") and (count := PAGE_COUNT.search(row.text)):
            yield "pages", count[1]


def _from_statements(stated: list[Statement], misstated: Collection[str]) -> Guesses:
    for statement in stated:
        for field, texts in statement.items():
            if field not in misstated:
                yield field, texts if field == "authors" else texts[0]


def _from_bylines(lines: list[Line], heading: Heading | None, page_title: str) -> Guesses:
    if heading is None:
        return
    below = lines[heading.position + 1 : heading.position + 1 + _BYLINE_REACH]
    for line in below + lines[max(heading.position - 1, 0) : heading.position]:
        if len(line.text) > 3 * _LONGEST_FACT:
            continue
        by = BY.match(line.text)
        if _AUTHOR_MARK.search(line.text) or (by and _reads_as_names(line.text[by.end() :])):
            yield "authors", _names([line.pieces])
        values = [piece for piece in line.pieces if not piece.text.rstrip().endswith(":")]
        for field in ("authors", "publisher"):
            if pieces := [piece for piece in values if _named_field(piece, line) == field]:
                yield field, _names([pieces]) if field == "authors" else joined(pieces).strip(EDGES)
    # With nothing to mark it, the byline is the line whose name the page's title credits.
    credit = page_title.partition(heading.title)[2].lstrip(EDGES + "-–—")
    if by := BY.match(credit):
        for line in below:
            if _reads_as_names(line.text) and credit[by.end() :].startswith(
                line.text.split(",")[0]
            ):
                yield "authors", _names([line.pieces])


def _reads_as_names(text: str) -> bool:
    """Not "By the winner of the Booker Prize"."""
    names = split_authors(text)
    return bool(names) and names[0][0].isupper() and len(names[0].split()) <= 5


def _named_field(piece: Piece, line: Line) -> str | None:
    """The field that a class around the piece names, or the address that it links to."""
    for holder in (piece.element, piece.element.getparent(), line.block):
        if holder is None:
            continue
        folder = holder.get("href", "").rstrip("/").rpartition("/")[0].rpartition("/")[2]
        if match := _FIELD_IN_NAME.search(f"{names_of(holder)} {folder}".lower()):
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
    """Facts that need no label: "In stock", "Paperback, 320 pages"."""
    facts = [line for line in lines if len(line.text) <= _LONGEST_FACT and not _is_control(line)]
    for line in sorted(facts, key=lambda line: not _is_marked_as_stock(line)):
        if (_is_marked_as_stock(line) or _is_terse(line.text)) and to_availability(line.text):
            yield "availability", "" if is_hidden(line) else line.text
    for line in facts:
        if (dated := _DATED.match(line.text)) and (field_named(dated[1]) or ("",))[0] == "year":
            yield "year", line.text
        parts = [part.strip(EDGES + ".") for part in re.split(r"[·•|]|[,:;.] ", line.text)]
        count = next(filter(None, map(PAGE_COUNT.fullmatch, parts)), None)
        if count:
            yield "pages", count[1]
        if known := next(
            filter(None, map(FORMAT.fullmatch, parts if count else [line.text])), None
        ):
            yield "format", known[0]


def _from_imprints(lines: list[Line]) -> Guesses:
    """Run-on lines: "Published by Faber | May 3, 2011 | 320 pages", "Faber, 2011. 320 pp."."""
    for line in lines:
        if len(line.text) > 2 * _LONGEST_FACT:
            continue
        published = _PUBLISHED_BY.search(line.text)
        if published:
            yield "publisher", published[1]
        if published or PAGE_COUNT.search(line.text) or "ISBN" in line.text:
            if cited := _CITED.match(line.text):
                yield "publisher", cited[1]
                yield "year", cited[2]
            for part in re.split(r" ?[·•|] ?", line.text):
                yield "year", part if _DATE_ALONE.fullmatch(part) else ""


def _is_control(line: Line) -> bool:
    words = (piece for piece in line.pieces if piece.text.strip())
    return all(enclosing(piece.element, "a", "button", "label") is not None for piece in words)


def _is_marked_as_stock(line: Line) -> bool:
    return bool(_STOCK_NAME.search(f"{names_of(line.block)} {names_of(line.pieces[0].element)}"))


def _is_terse(text: str) -> bool:
    words = re.split(r"[.,(–\d]", text.lstrip("0123456789"))[0].lower().split()
    return len(words) <= 3 and "also" not in words
