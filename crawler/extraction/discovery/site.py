"""Pages of one template side by side: which texts they share, and where each text stands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate, islice
from typing import NamedTuple

from crawler.documents.lines import HEADINGS, Line, Piece, enclosing, names_of, visible_lines
from crawler.documents.page import Element, Page
from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.documents.visible import clean, node_text
from crawler.extraction.induction.hits import Node
from crawler.extraction.kinds import Kind
from crawler.extraction.list_rows import is_row_page
from crawler.extraction.rules import Source, Trim
from crawler.text.keys import fold, words_in
from crawler.text.phrases import Phrases

NOT_DATA = Phrases("fields", "not_data")
TITLE_NAME = Phrases("fields", "title_name")
_PROMOTION = Phrases("regions", "promotion_name")
_STATE = re.compile(r"(?:has|with|no|is|tag|category)[-_]", re.IGNORECASE)
_MOST_LINES = 1500
# What this share of the pages has is the template's.
_SHARED = 0.8


class Origin(Enum):
    """What told that a column is one."""

    HEADING = auto()
    LABEL = auto()
    CAPTION = auto()  # a text before it that may be a label: a heading, or one with no colon
    MARKUP = auto()  # structured data, or a tag that says what it holds
    PLACE = auto()  # only that its text varies


class Cell(NamedTuple):
    """A column's values on one page, and the node of the first."""

    values: tuple[str, ...]
    node: Node
    line: int = 0

    @property
    def text(self) -> str:
        return "; ".join(self.values)


@dataclass(eq=False)
class Column:
    """What may become a field."""

    cells: dict[Page, Cell]
    origin: Origin
    name: str = ""
    kind: Kind = Kind.TEXT
    form: str = ""
    source: Source | None = None  # if it is known without induction
    # For a part of another column's text: that column, and the cut that gives the part.
    whole: Column | None = None
    cut: Trim = field(default_factory=Trim)

    @property
    def many(self) -> bool:
        return any(len(cell.values) > 1 for cell in self.cells.values())

    @property
    def texts(self) -> list[str]:
        return [value for cell in self.cells.values() for value in cell.values]

    @property
    def variety(self) -> int:
        return len({cell.values for cell in self.cells.values()})

    @property
    def element(self) -> Element | None:
        return next(iter(self.cells.values())).node.element


class Site:
    """Owns what has been worked out about the pages."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.are_rows = is_row_page(pages[0])
        self.lines = {page: visible_lines(page)[:_MOST_LINES] for page in pages}
        self._pages_with: Counter[str] = Counter()
        self._pages_with_name: Counter[str] = Counter()
        for page, lines in self.lines.items():
            texts = {bare(piece.text) for line in lines for piece in line.pieces}
            self._pages_with.update(texts | {bare(line.text) for line in lines})
            self._pages_with_name.update(set(" ".join(page.root.xpath("//@class|//@id")).split()))
        for lines in self.lines.values():
            lines[:] = map(self._with_whole_label, lines)
        self._paths: dict[Element, int] = {}
        self._path_numbers: dict[tuple[int, object, str], int] = {}
        self._aside: dict[Element, bool] = {}
        self._plainly_aside: dict[Element, bool] = {}
        self._own_before = {
            page: [0, *accumulate(not self.is_shared(line.text) for line in lines)]
            for page, lines in self.lines.items()
        }
        self.heading = {page: self._heading(page) for page in pages}
        self.around_heading: set[Element] = set()
        for page, at in self.heading.items():
            if at is not None:
                block = self.lines[page][at].block
                self.around_heading.update([block, *block.iterancestors()])

    def is_shared(self, text: str, share: float = _SHARED) -> bool:
        return self._pages_with[bare(text)] >= max(2, share * len(self.pages))

    def _with_whole_label(self, line: Line) -> Line:
        """Make one piece of a label that has several, as `Weight <small>(kg)</small>` has."""
        if len(line.pieces) == 1 or len(line.text) > LONGEST_LABEL or ":" in line.text[:-1]:
            return line
        is_label = line.block.tag in ("th", "dt", *HEADINGS[1:]) or line.text.endswith(":")
        if is_label and self.is_shared(line.text, 0.3):
            return line._replace(pieces=[Piece(line.text, line.block)])
        return line

    def is_usual_name(self, name: str) -> bool:
        """Return whether a class or an id is on several pages, unlike `post-1234`."""
        return self._pages_with_name[name] >= max(2, 0.25 * len(self.pages))

    def pieces_at(self, page: Page, line: int) -> list[Piece]:
        """Return a line's pieces. A picture may stand after the last line."""
        return [piece for one in self.lines[page][line : line + 1] for piece in one.pieces]

    def heading_text(self, page: Page) -> str:
        return "" if (at := self.heading[page]) is None else self.lines[page][at].text

    def distance(self, page: Page, line: int) -> int:
        """Return how many lines that vary lie between the heading and this one. Above is less."""
        before = self._own_before[page]
        return before[min(line, len(before) - 1)] - before[self.heading[page] or 0]

    def path(self, element: Element) -> int:
        """Return a number that is the same for elements in the same place of the template."""
        for one in self._unknown(element, self._paths):
            parent = one.getparent()
            step = (0 if parent is None else self._paths[parent], one.tag, self._name(one))
            self._paths[one] = self._path_numbers.setdefault(step, len(self._path_numbers) + 1)
        return self._paths[element]

    def is_aside(self, element: Element, *, plainly: bool = False) -> bool:
        """Return whether the element is in a box that is named as an advert or as other items.

        A name such as `featured` does not say so `plainly`.
        """
        known = self._plainly_aside if plainly else self._aside
        for one in self._unknown(element, known):
            parent = one.getparent()
            if parent is None or one in self.around_heading or one.tag in ("body", "main"):
                known[one] = False
                continue
            names = words_in(*(name for name in names_of(one).split() if not _STATE.match(name)))
            is_named = NOT_DATA.search(names) or (not plainly and _PROMOTION.search(names))
            known[one] = known[parent] or bool(is_named)
        return known[element]

    @staticmethod
    def _unknown(
        element: Element, known: dict[Element, int] | dict[Element, bool]
    ) -> list[Element]:
        """Return the element and its ancestors that are not yet known, the outermost first."""
        line: list[Element] = []
        current: Element | None = element
        while current is not None and current not in known:
            line.append(current)
            current = current.getparent()
        return line[::-1]

    def _name(self, element: Element) -> str:
        """Return one name of the element. Its others often tell a state, such as `sold-out`."""
        # A row's own classes tell its state: "odd", "featured".
        is_row = self.are_rows and len(list(islice(element.iterancestors(), 4))) < 4
        if element.tag in ("html", "body") or is_row:
            return ""
        names = [one for one in names_of(element).split() if one not in ("odd", "even", "alt")]
        always = _SHARED * len(self.pages)
        shared = (name for name in names if self._pages_with_name[name] >= always)
        return next(shared, "") or next(filter(self.is_usual_name, names), "")

    def _heading(self, page: Page) -> int | None:
        """Return the number of the line that names the page's item."""
        title, best, most = fold(page.title), None, 0.0
        for at, line in enumerate(self.lines[page]):
            if len(line.text) > 300 or self.is_shared(line.text, 1) or line.text.endswith(":"):
                continue
            heading = enclosing(line.block, *HEADINGS)
            score = 0.0 if heading is None else {"h1": 1.2, "h2": 0.4}.get(str(heading.tag), 0.3)
            longest = fold(max((piece.text for piece in line.pieces), key=len))
            if len(longest) > 2 and f" {longest} " in f" {title} ":
                score += 0.2 + 0.5 * len(longest) / len(title) + 0.3 * title.startswith(longest)
            if self.are_rows:
                score += _likeness_to_a_cards_name(page, line)
            if score > most + 0.05:
                best, most = at, score
        return best


def _likeness_to_a_cards_name(page: Page, line: Line) -> float:
    """Score the signs of a card's name: a link, a title's class, or its picture's text."""
    element = line.pieces[0].element
    names = words_in(*map(names_of, islice((element, *element.iterancestors()), 2)))
    is_caption = any(fold(one.get("alt", "")) == fold(line.text) for one in page.root.iter("img"))
    signs = (enclosing(element, "a") is not None, bool(TITLE_NAME.search(names)), is_caption)
    return 0.15 * sum(signs)


def bare(text: str) -> str:
    return clean(text).strip(EDGES)


def worded(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the pieces that are more than spaces and signs."""
    return [piece for piece in pieces if any(map(str.isalnum, piece.text))]


def node_of(piece: Piece) -> Node:
    """Return the element that the piece fills, or else the text node that holds it."""
    element, text = piece.element, clean(piece.text)
    if not len(element):
        return Node(node_text(element), element)
    for previous, own in [(None, element.text), *((child, child.tail) for child in element)]:
        if own and piece.text in own:
            return Node(clean(own), element, "text()", previous)
    return Node(text, element)


def is_inside(element: Element, boxes: Collection[Element]) -> bool:
    return any(one in boxes for one in (element, *element.iterancestors()))


def holder_of(elements: Sequence[Element]) -> Element:
    """Return the innermost element that holds them all."""
    shared = {elements[0], *elements[0].iterancestors()}
    holder = elements[0]
    for element in elements[1:]:
        found = next(one for one in (element, *element.iterancestors()) if one in shared)
        if found is not holder and found in holder.iterancestors():
            holder = found
    return holder


def cell_of(pieces: Sequence[Piece], text: str, line: int) -> Cell:
    """Return the cell whose one value is the text that these pieces make up."""
    if len(pieces) == 1:
        return Cell((text,), node_of(pieces[0]), line)
    holder = holder_of([piece.element for piece in pieces])
    return Cell((text,), Node(node_text(holder), holder), line)


def numbered(lines: Sequence[Line]) -> Iterator[tuple[int, Piece]]:
    """Yield each piece that has a word or a number, after the number of its line."""
    for at, line in enumerate(lines):
        for piece in worded(line.pieces):
            yield at, piece
