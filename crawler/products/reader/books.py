"""Reading a book's page with no samples: a product's fields, and those of a book."""

import re
from collections.abc import Iterator

from crawler.documents.lines import Line, Piece, joined
from crawler.documents.page import Page
from crawler.documents.rows import EDGES, LabelledRow, without_lists
from crawler.products.fields import BOOK_FIELDS, PRODUCT_FIELDS, clean
from crawler.products.reader.bylines import byline_candidates, is_same_author, names_in
from crawler.products.reader.evidence import Candidate, Text, facts, raw
from crawler.products.reader.reader import Product, ProductReader
from crawler.products.reader.statements import are_alike
from crawler.products.reader.values import (
    FORMAT,
    PAGE_COUNT,
    PLACE,
    VAGUE,
    names_field,
    title_and_format,
)
from crawler.products.record import is_book
from crawler.text.codes import to_isbn13
from crawler.text.phrases import word_pattern

_PROPERTIES = {
    "authors": ("author", "creator"),
    "publisher": ("publisher",),
    "year": ("datePublished", "releaseDate", "copyrightYear"),
    "pages": ("numberOfPages",),
    "format": ("bookFormat",),
}
# A label that runs into its date: "Erschienen am 12.03.2019".
_DATED = word_pattern("books", r"([^\W\d]{4,}(?: @on)?) (?:\w+\.? )?\d")
_PUBLISHED_BY = word_pattern(
    "books", r"(?:^|[·•|] )@published_by ([^·•|\d]{2,60}?)(?:$| [·•|]|,? (?:@on )?\d{4})"
)
_CITED = re.compile(r"(?:[^:\d]{2,30}: )?([^:\d]{2,60}), (\d{4})\. (?=\d|ISBN)")
# The year may be written "c2017", "[2014?]", "cop. 2014" or "[2015], ©2014".
_IMPRINT = re.compile(
    r"[^:\d]{2,60} : ([^:;\d]{2,60})(?: ; [^\d]{2,120})?, \[?(?:[cp©℗] ?|[^\W\d]{2,9}\.? )?(\d{4})"
    r"[\]?.-]*(?:,? \[?[cp©℗] ?\d{4}[\].]*)?"
)
_DATE_ALONE = re.compile(r"(?:\d\d?\.? )?[^\W\d]{3,9}\.? (?:\d\d?, )?\d{4}")
# How many lines from the heading or from the ISBN a vague label may stand.
_VAGUE_LABEL_REACH = 24
_LONGEST_FACT = 100
_MOST_ROWS = 200


def read_book(page: Page, code: str | None = None, variant: str | None = None) -> Product:
    """As `read_product`, with a book's fields too. `variant` is the name of the one to read."""
    return BookReader.read(page, code, variant)


class BookReader(ProductReader):
    fields = (*PRODUCT_FIELDS, "isbn13", *_PROPERTIES)
    sameness = {
        **ProductReader.sameness,
        **dict.fromkeys(("publisher", "format"), are_alike),
        "authors": is_same_author,
    }

    def is_product(self) -> bool:
        return super().is_product() or is_book({name: self.value(name) for name in BOOK_FIELDS})

    def described(self) -> Iterator[Candidate]:
        rows = [row for row in self.view.rows if row.field in (*_PROPERTIES, "isbn13")][:_MOST_ROWS]
        self.weigh(self._isbns())
        self.weigh([*self._stated(), *self._from_rows(rows), *byline_candidates(self.view)])
        self.weigh(self._loose_facts())
        self.weigh(self._fuller_bylines())
        for one in super().described():
            yield from self._title(one) if one.field == "title" else [one]
            if (one.field, one.source) == ("brand", "row") and self.value("isbn13"):
                yield raw("publisher", one.text, one.source, *one.evidence, "as the brand")

    def _isbns(self) -> Iterator[Candidate]:
        for one in self.candidates("gtin"):
            if isbn13 := to_isbn13(
                one.value.removeprefix("0") if len(one.value) == 14 else one.value
            ):
                yield one._replace(field="isbn13", value=isbn13)

    def _stated(self) -> Iterator[Candidate]:
        for said in self.offered.statements:
            # A work with one edition says the rest in that edition.
            editions = said.item.get("workExample")
            if isinstance(editions, list) and len(editions) == 1 and isinstance(editions[0], dict):
                said = said._replace(item=said.item | editions[0])
            for field, properties in _PROPERTIES.items():
                if texts := said.texts(*properties):
                    yield raw(field, texts if field == "authors" else texts[0], said.source)
        if self.variant and (name := FORMAT.search(self.variant.name or "")):
            yield raw(
                "format", name, self.variant.source, *facts({"asked for": self.offered.is_asked})
            )

    def _from_rows(self, rows: list[LabelledRow]) -> Iterator[Candidate]:
        view = self.view
        start = view.heading.position if view.heading else 0
        anchor = next((row.position for row in rows if row.field == "isbn13"), start)
        met: set[tuple[str, int]] = set()
        for row in sorted(without_lists(rows), key=lambda row: abs(row.position - anchor)):
            distance = min(abs(row.position - anchor), abs(row.position - start))
            if row.field == "isbn13" or view.is_in_card(row.element) or view.labels_control(row):
                continue
            evidence = facts(
                {
                    "vague label": row.rank == VAGUE,
                    "far away": row.rank == VAGUE and distance > _VAGUE_LABEL_REACH,
                }
            )
            for field, text in _values_in(row):
                if clean(field, text):
                    more = facts(
                        {
                            "nearest row": (field, row.rank) not in met and field == row.field,
                            "part of a row": field != row.field and row.rank != VAGUE,
                        }
                    )
                    met.add((field, row.rank if field == row.field else -1))
                    yield raw(field, text, "row", *evidence, *more)

    def _loose_facts(self) -> Iterator[Candidate]:
        """Facts that need no label, such as "Paperback, 320 pages". The first of each counts."""
        view, met = self.view, set[str]()
        values = {row.lines[0][0] for row in view.rows}
        labels = {row.position for row in view.rows}
        found = _facts_in_heading(view.heading.rest) if view.heading else []
        for position, line in enumerate(view.lines):
            if view.offset(position) > 0 and len(line.text) <= 2 * _LONGEST_FACT:
                is_free = position not in labels and line.pieces[0] not in values
                new = [*_imprint_in(line.text), *(_facts_in(line) if is_free else ())]
                if new and not view.is_in_card(line.block) and not view.is_control(line):
                    found += new
        for field, text in found:
            if field not in met and clean(field, text):
                met.add(field)
                yield raw(field, text, "text", "loose fact")

    def _fuller_bylines(self) -> Iterator[Candidate]:
        """Markup often has room for one author, where the byline names them all."""
        best = self.value("authors")
        for one in list(self.candidates("authors")):
            if (
                best
                and len(best) == 1 < len(one.value)
                and one.value[0] == best[0]
                and one.source == "text"
            ):
                yield one.given("names more authors")

    def _title(self, candidate: Candidate) -> Iterator[Candidate]:
        title, book_format = title_and_format(str(candidate.text), self.value("authors") or [])
        yield candidate._replace(value=title, text=title)
        if book_format and candidate.score > 1:
            yield raw("format", book_format, "text", "loose fact", "named in markup")


def _values_in(row: LabelledRow) -> Iterator[tuple[str, Text]]:
    """Yield a row's value, and a second field in it: "Vintage (2009)", "Paperback, 320 pages"."""
    text = row.text
    if row.field == "authors":
        yield "authors", names_in(row.lines)
    elif row.field == "publisher" and (name := clean("publisher", text)):
        yield "publisher", name
        yield "year", str(clean("year", text.rpartition(name)[2]) or "")
    elif row.field == "year":
        yield "year", " ".join(map(joined, row.lines[:2]))
        yield "publisher", (clean("publisher", text) or "") if PLACE.match(text) else ""
    yield from _extent_in(row)


def _extent_in(row: LabelledRow) -> Iterator[tuple[str, Text]]:
    """Yield the row's page count or format. Under a vague label, the value must look like one."""
    text, is_vague = row.text, row.rank == VAGUE
    count = PAGE_COUNT().search(text)
    if row.field == "pages" and (not is_vague or text.isdigit() or count):
        yield "pages", text
    elif row.field == "format" and (not is_vague or FORMAT.search(text)):
        yield "format", clean("format", text) or ""
    if count and row.field in ("format", "year"):
        yield "pages", count[1]


def _facts_in_heading(rest: list[Piece]) -> list[tuple[str, str]]:
    """Return the format and date after the title, as in "Hardcover – 30 Jan. 2020"."""
    parts = re.split(r" [–|] ", " ".join("".join(piece.text for piece in rest).split()).strip("()"))
    found = [("format", parts[0])] if FORMAT.is_all_of(parts[0]) else []
    return found + [("year", part) for part in parts[1:] if _DATE_ALONE.fullmatch(part)]


def _facts_in(line: Line) -> Iterator[tuple[str, str]]:
    text = line.text
    if len(text) > _LONGEST_FACT:
        return
    if (dated := _DATED().match(text)) and names_field(dated[1], "year"):
        yield "year", text
    parts = [text]
    if PAGE_COUNT().search(text):
        parts = [part.strip(EDGES + ".") for part in re.split(r"[·•|]|[,:;.] ", text)]
        parts += [piece.text.strip() for piece in line.pieces]
        yield from (
            ("pages", count[1]) for part in parts if (count := PAGE_COUNT().fullmatch(part))
        )
    yield from (("format", part) for part in parts if len(part) < 30 and FORMAT.is_all_of(part))


def _imprint_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the publisher and year in a line such as "Published by Faber · May 3, 2011"."""
    if " : " in text and (imprint := _IMPRINT.fullmatch(text)):
        yield from (("publisher", imprint[1]), ("year", imprint[2]))
    if published := _PUBLISHED_BY().search(text):
        yield "publisher", published[1]
    if published or "ISBN" in text or PAGE_COUNT().search(text):
        if cited := _CITED.match(text):
            yield from (("publisher", cited[1]), ("year", cited[2]))
        parts = re.split(r" ?[·•|] ?", text)
        yield from (("year", part) for part in parts if _DATE_ALONE.fullmatch(part))
