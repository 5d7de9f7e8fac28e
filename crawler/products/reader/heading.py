"""The product's title, and the line that shows it. Nearness to it counts for other fields."""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile
from typing import NamedTuple

from crawler.documents.lines import HEADINGS, Line, Piece, enclosing, joined, names_of
from crawler.documents.page import Page
from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.documents.structured import meta_tags
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.statements import Statement, are_alike
from crawler.products.reader.values import field_named
from crawler.text.codes import find_isbns
from crawler.text.keys import fold

_TITLE_BREAK = re.compile(r" [|–—·•-] |: | :: | by |｜")
_ADDITION = re.compile(
    r"sub-?title|sub-?head|untertitel|sous-titre|author|byline|badge|format|binding|sku|article",
    re.I,
)
_BADGE = re.compile(r"(?<![a-z])(?:badge|label|flag|ribbon|sticker)(?![a-z])", re.I)
_SHOP = re.compile(r"logo|site-?(?:title|name)|(?:navbar|header)[-_]+brand|^brand$", re.I)
_BY = re.compile(r"(?:by|von|par|door|av) \S")
_BORNE_OUT = {"as stated", "opens the page title", "like the page title"}
_SUPPORT = _BORNE_OUT | {"main heading", "in the page title", "before a byline"}
_LONGEST_TITLE = 500


class Heading(NamedTuple):
    position: int
    title: str
    # What else its line holds: a subtitle, a format or a byline.
    rest: list[Piece]


def find_heading(
    page: Page, lines: list[Line], stated: list[Statement], not_titles: Collection[str]
) -> tuple[Heading | None, list[Candidate]]:
    """Return the line most likely to be the title, and all candidates for the title.

    `not_titles` are texts known to belong to the shop's template.
    """
    said = [
        Candidate("title", name, name, one.source, facts({"as stated": one.source == "meta"}))
        for one in stated
        for name in one.texts("name")[:1]
        if name not in not_titles
    ]
    shown = list(_Headings(page, [one.value for one in said]).among(lines, not_titles))
    if any(map(_is_confirmed, (candidate for _, candidate in shown))):
        shown = [
            (heading, one if _is_confirmed(one) else one.given("outranked by the main heading"))
            for heading, one in shown
        ]
    elif any({"heading", "opens the page title"} <= set(one.evidence) for _, one in shown):
        shown = [
            (heading, one.given_if({"not borne out": "main heading" in one.evidence}))
            for heading, one in shown
        ]
    best = max(shown, key=lambda pair: pair[1].score, default=None)
    # Beside a stated name, even a poor heading tells where the product stands.
    heading = best[0] if best and best[1].score > 0 else None
    return heading, [*(candidate for _, candidate in shown), *said]


def _is_confirmed(candidate: Candidate) -> bool:
    """Return whether it is an `h1` that the page's title or markup bears out."""
    evidence = set(candidate.evidence)
    return (
        "main heading" in evidence
        and "the shop's name" not in evidence
        and bool(evidence & _BORNE_OUT)
    )


class _Headings:
    """Owns the names that a page gives itself, and weighs its lines against them."""

    def __init__(self, page: Page, stated: list[str]) -> None:
        self.page = page
        # Once an `h1` is borne out, no lesser line can win.
        self._is_settled = False
        metas = dict(meta_tags(page))
        self.shop = fold(metas.get("og:site_name", ""))
        self.stated = [fold(name) for name in stated]
        titles = list(filter(None, (metas.get("og:title"), page.title)))
        self.titles = [fold(title) for title in titles]
        self.parts = {fold(part) for title in titles for part in _TITLE_BREAK.split(title)}
        self.first_part = _TITLE_BREAK.split(page.title)[0]
        self.starts = {
            name[:3].lower() for title in (*titles, *stated) for name in _TITLE_BREAK.split(title)
        }

    def among(
        self, lines: list[Line], not_titles: Collection[str]
    ) -> Iterator[tuple[Heading, Candidate]]:
        has_h1 = False
        for position, line in enumerate(lines):
            below = lines[position + 1].text if position + 1 < len(lines) else ""
            has_byline = bool(_BY.match(below))
            if not (line.block.tag in HEADINGS or has_byline or self._may_be_title(line)):
                continue
            if self._is_settled and enclosing(line.block, "h1") is None:
                continue
            heading = self._whole(lines, position)
            if {line.text, heading.title} & set(not_titles) or not _is_title_like(line, heading):
                continue
            is_h1 = enclosing(line.block, "h1") is not None
            evidence = self._evidence(line, fold(heading.title), is_h1) + facts(
                {
                    "before a byline": has_byline and _stands_out(line),
                    "a later heading": is_h1 and has_h1,
                }
            )
            has_h1 |= is_h1 and "the shop's name" not in evidence
            if not _SUPPORT.isdisjoint(evidence):
                candidate = Candidate("title", heading.title, heading.title, "text", evidence)
                self._is_settled |= _is_confirmed(candidate)
                yield heading, candidate

    def _whole(self, lines: list[Line], position: int) -> Heading:
        """Return the heading. Two lines of one `h1` are joined if the page's title joins them."""
        heading = _taken_apart(lines[position], position)
        holder = enclosing(lines[position].block, "h1")
        for line in lines[position + 1 : position + 2] if holder is not None else ():
            both = f"{heading.title} {line.text}"
            is_named = any(fold(both) in name for name in (*self.stated, *self.titles))
            if is_named and enclosing(line.block, "h1") is holder and not _BY.match(line.text):
                return Heading(position + 1, both, [])
        return heading

    def _may_be_title(self, line: Line) -> bool:
        parent = line.block.getparent()
        return line.text[:3].lower() in self.starts or (parent is not None and parent.tag == "h1")

    def _evidence(self, line: Line, title: str, is_h1: bool) -> tuple[str, ...]:
        is_heading = (
            enclosing(line.block, *HEADINGS) is not None or "title" in names_of(line.block).lower()
        )
        opens = any(f"{name} ".startswith(f"{title} ") for name in self.titles)
        is_part = title in self.parts
        # "Shop - Emma" opens with the shop, and a long heading is seldom there by chance.
        is_inside = is_part or (len(title) > 12 and any(title in name for name in self.titles))
        link = enclosing(line.pieces[0].element, "a")
        return facts(
            {
                "main heading": is_h1,
                "heading": is_heading and not is_h1,
                "plain line": not is_heading,
                "as stated": title in self.stated,
                "opens the page title": opens,
                "a fragment": opens and not is_part and 4 * len(title) < len(self.first_part),
                "in the page title": is_inside and not opens,
                "like the page title": is_h1 and self._is_like_a_title(title, opens=opens),
                "a link": link is not None and not is_h1,
                "hidden": line.block.get("hidden") is not None
                or "hid" in line.block.get("class", ""),
                "the shop's name": self._names_shop(line, title),
            }
        )

    def _is_like_a_title(self, title: str, *, opens: bool) -> bool:
        """Return whether it is like the page's title, and is not the shop's name at its end."""
        is_tail = title in self.parts and not opens and len(title.split()) < 3
        return not is_tail and any(are_alike(title, name) for name in (*self.stated, *self.titles))

    def _names_shop(self, line: Line, title: str) -> bool:
        link = enclosing(line.pieces[0].element, "a")
        if link is not None and link.get("href") is not None:
            href, page = link.get("href", ""), self.page
            if href == "/" or page.url != page.absolute(href) == (page.absolute("/") or ""):
                return True
        return title == self.shop or bool(_SHOP.search(names_of(line.block)))


def _is_title_like(line: Line, heading: Heading) -> bool:
    if not heading.title or len(heading.title) > _LONGEST_TITLE or find_isbns(heading.title):
        return False
    if line.block.tag in ("button", "input"):
        return False
    return line.block.tag == "h1" or not field_named(line.text[: LONGEST_LABEL + 1])


def _stands_out(line: Line) -> bool:
    return enclosing(line.block, *HEADINGS) is not None or all(
        enclosing(piece.element, "b", "strong") is not None
        or "title" in names_of(piece.element).lower()
        for piece in line.pieces
        if piece.text.strip()
    )


def _taken_apart(line: Line, position: int) -> Heading:
    first, pieces = line.pieces[0].element, line.pieces
    if first is not line.block and _BADGE.search(names_of(first)):
        after = dropwhile(lambda piece: piece.element is first or piece.text.isspace(), pieces)
        pieces = list(after) or pieces
    end = next((at for at in range(1, len(pieces)) if _ends_title(pieces, at)), len(pieces))
    return Heading(position, joined(pieces[:end]).strip(EDGES), pieces[end:])


def _ends_title(pieces: list[Piece], at: int) -> bool:
    """Return whether a subtitle or byline starts here, in an element of its own."""
    piece = pieces[at]
    if piece.element is pieces[0].element or piece.element is pieces[0].element.getparent():
        return piece.text.strip() == "by"
    is_byline = _BY.match(f"{piece.text.strip()} …") and piece.element.tag not in ("em", "i")
    return bool(
        is_byline or piece.element.tag == "small" or _ADDITION.search(names_of(piece.element))
    )
