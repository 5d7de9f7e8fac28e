"""Candidates for a book's authors and publisher in the lines around its title."""

import re
from collections.abc import Iterator

from crawler.documents.lines import Line, Piece, enclosing, joined, names_of
from crawler.documents.rows import EDGES
from crawler.products.reader.evidence import Candidate, raw
from crawler.products.reader.people import BY, split_authors
from crawler.products.reader.view import View
from crawler.text.keys import fold
from crawler.text.phrases import word_pattern

_FIELD_IN_NAME = re.compile(
    r"(?<![a-z])(?:(?P<authors>authors?|byline|contributors?|auteurs?|autor(?:e|es|en)?)"
    r"|(?P<publisher>publisher|verlag|editeur|editore))(?![a-z])(?![-_]*(?:bio|desc|info|note))"
)
_AUTHOR_MARK = word_pattern("people", r"[(（【\[]@author\w?[)）】\]]|[/／ ]@author_mark\b")
# With a capital, "Von" and "Par" may open any sentence.
_OPENS_WITH_BY = word_pattern("people", "(?:(?i:@never_in_name)|@by) ", re.NOFLAG)
_NO_NAME = re.compile(r"pop-?(?:over|up)|tool-?tip|follow|modal|dropdown")
# How many lines from the heading a byline may stand, and one that opens the description.
_REACH = 4
_DESCRIPTION_REACH = 40
_LONGEST_BYLINE = 300


def byline_candidates(view: View) -> Iterator[Candidate]:
    yield from _in_records(view)
    if (heading := view.heading) is None:
        return
    if BY().match(joined(heading.rest)):
        yield raw("authors", names_in([heading.rest]), "text", "byline", "loose fact")
    at = heading.position
    near = [*view.lines[at + 1 : at + 1 + _REACH], *view.lines[max(at - 1, 0) : at]]
    found = [
        one for line in near if len(line.text) <= _LONGEST_BYLINE for one in _in_line(line, view)
    ]
    # The first line that tells counts: the next may be a reviewer's or a series' author.
    yield from {one.field: one for one in reversed(found) if one.text}.values()
    # With nothing to mark it, the byline is the line whose name the page's title credits.
    credit = view.page.title.partition(heading.title)[2].lstrip(EDGES + "-–—")
    if by := BY().match(credit):
        for line in near[:_REACH]:
            if _reads_as_names(line.text) and credit[by.end() :].startswith(
                " ".join(line.text.split(",")[0].split()[:2])
            ):
                yield raw("authors", names_in([line.pieces]), "text", "byline")
    yield from _opening_description(view, at)


def _opening_description(view: View, at: int) -> Iterator[Candidate]:
    """Yield the first paragraph further down that is nothing but a byline."""
    for line in view.lines[at + 1 + _REACH : at + _DESCRIPTION_REACH]:
        by = _OPENS_WITH_BY().match(line.text)
        if (
            by
            and line.block.tag == "p"
            and _is_whole_byline(line.text[by.end() :])
            and not view.is_in_card(line.block)
        ):
            yield raw("authors", names_in([line.pieces]), "text", "loose fact")
            break


def _in_records(view: View) -> Iterator[Candidate]:
    """Yield authors as libraries write them: "Emma / Jane Austen", "Jane Austen (Author)"."""
    titles = [row.text for row in view.rows if row.field == "title"][:1]
    for title in titles or ([view.heading.title] if view.heading else []):
        credit = title.partition(" / ")[2].partition(" ; ")[0].rstrip(".")
        if _is_whole_byline(BY().sub("", credit, count=1) if BY().match(credit) else credit):
            yield raw("authors", split_authors(credit), "text", "loose fact")
    for _, line in view.nearby:
        is_marked = len(line.text) <= _LONGEST_BYLINE and _AUTHOR_MARK().search(line.text)
        if is_marked and line.block.tag in ("dd", "td", "li") and not view.is_in_card(line.block):
            yield raw("authors", names_in([line.pieces]), "text", "loose fact")
            return


def names_in(lines: list[list[Piece]]) -> list[str]:
    """Return the names in these runs of text. Links part names that no punctuation parts."""
    names = []
    for pieces in lines:
        text, last_link = "", None
        for piece in pieces if len(pieces) == 1 else filter(_may_be_name, pieces):
            link = enclosing(piece.element, "a")
            if link is not None and link is not last_link and piece.text.strip():
                text += "" if last_link is None else ";"
                last_link = link
            text += piece.text
        names += split_authors(text)
    return names


def is_same_author(one: list[str], other: list[str]) -> bool:
    """Return whether two lists start with one person, however the name is ordered or shortened."""
    words, others = (
        {word for word in fold(names[0]).split() if len(word) > 1} for names in (one, other)
    )
    return words <= others or others <= words


def _in_line(line: Line, view: View) -> Iterator[Candidate]:
    shown = [piece for piece in line.pieces if not view.is_hidden(piece.element)]
    by = BY().match(line.text)
    if _AUTHOR_MARK().search(line.text) or (by and _reads_as_names(joined(shown)[by.end() :])):
        yield raw("authors", names_in([shown]), "text", "byline")
    values = [piece for piece in shown if not piece.text.rstrip().endswith(":")]
    for field in ("authors", "publisher"):
        if pieces := [piece for piece in values if _named_field(piece, line) == field]:
            text = names_in([pieces]) if field == "authors" else joined(pieces).strip(EDGES)
            yield raw(field, text, "text", "named in markup")


def _may_be_name(piece: Piece) -> bool:
    holders = (piece.element, *list(piece.element.iterancestors())[:2])
    inline = (one for one in holders if one.tag in ("a", "span", "i", "small", "button"))
    return not any(
        _NO_NAME.search(f"{names_of(one)} {one.get('role')}") and one.tag != "a" for one in inline
    )


def _reads_as_names(text: str) -> bool:
    """Return whether the text lists names, unlike "the winner of the Booker Prize"."""
    names = split_authors(text)
    return bool(names) and not names[0][0].islower() and len(names[0].split()) <= 5


def _is_whole_byline(text: str) -> bool:
    words = [word for name in split_authors(text) for word in name.split()]
    return (
        len(text) < 80
        and len(words) > 1
        and sum(word[0].islower() for word in words) <= len(words) // 3
    )


def _named_field(piece: Piece, line: Line) -> str | None:
    """Return the field that a class around the piece names, or the address that it links to."""
    for holder in (piece.element, piece.element.getparent(), line.block):
        if holder is None:
            continue
        path, _, query = holder.get("href", "").partition("?")
        folder = path.rstrip("/").rpartition("/")[0].rpartition("/")[2]
        if match := _FIELD_IN_NAME.search(
            f"{names_of(holder)} {folder} {query.partition('=')[0]}".lower()
        ):
            return match.lastgroup
    return None
