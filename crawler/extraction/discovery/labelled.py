"""Columns from labelled rows. A label is a short text that the pages share, set before a value."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from crawler.documents.lines import HEADINGS, Line, Piece, enclosing, joined
from crawler.documents.page import Element, Page
from crawler.documents.rows import (
    EDGES,
    LONGEST_LABEL,
    LabelledRow,
    Labels,
    labelled_rows,
    without_lists,
)
from crawler.documents.visible import clean, node_text
from crawler.extraction.discovery.naming import is_named_as_field, snake_case
from crawler.extraction.discovery.site import (
    NOT_DATA,
    Cell,
    Column,
    Origin,
    Site,
    bare,
    cell_of,
    holder_of,
    is_inside,
    node_of,
    numbered,
    worded,
)
from crawler.extraction.induction.hits import Node
from crawler.extraction.induction.labels import Label
from crawler.text.keys import fold
from crawler.text.numbers import has_currency, is_number
from crawler.text.phrases import Phrases

_ADDITION = Phrases("fields", "addition")
_LEADING = re.compile(r"(?:^|(?<=[|·•;,])|(?<=\.\s))([^:：|·•;,]{2,32})[:：](?!//|\d\d\b)")
# The share of the pages that must have a label: one that is plainly marked, and any other.
_MARKED, _UNMARKED = 0.12, 0.6
_MOST_LABEL_WORDS = 5
_LONGEST_ADDRESS = 120


def labelled_columns(site: Site, texts: Collection[Element]) -> tuple[list[Column], set[Piece]]:
    """Return a column for each label, and the pieces that labels and their values take up.

    `texts` hold running text, whose writers use labels of their own.
    """
    labels = _labels(site)

    def field_named(text: str) -> tuple[str, int] | None:
        return (_key(text), 0) if len(text) <= LONGEST_LABEL and _key(text) in labels else None

    found: defaultdict[str, list[tuple[Page, LabelledRow]]] = defaultdict(list)
    for page, lines in site.lines.items():
        for row in without_lists(_rows(lines, field_named)):
            found[row.field].append((page, row))
    columns: list[Column] = []
    taken: set[Piece] = set()
    for key, every in found.items():
        rows = _one_a_page(site, every)
        if (own := _columns_of(site, rows, labels[key], texts)) is not None:
            columns += own
            taken.update(piece for page, row in rows.items() for piece in _taken(site, page, row))
    return _without_constants(site, columns), taken


def _columns_of(
    site: Site, rows: Mapping[Page, LabelledRow], origin: Origin, texts: Collection[Element]
) -> list[Column] | None:
    """Return the label's columns, which an advert has none of. Return None if it is no label."""
    element = next(iter(rows.values())).element
    if len(rows) < max(2, (0.7 if is_inside(element, texts) else _MARKED) * len(site.pages)):
        return None
    in_heading = [page for page, row in rows.items() if row.position == site.heading[page]]
    if len(rows) / 2 < len(in_heading) < len(site.pages):
        return None  # It is how some titles start, as in "Workshop: Bookbinding".
    label = Counter(row.label for row in rows.values()).most_common(1)[0][0]
    if not site.are_rows and (NOT_DATA.search(label) or site.is_aside(element, plainly=True)):
        return []
    cells = {page: cell for page, row in rows.items() if (cell := _cell(site, page, row))}
    if len(cells) <= len(rows) / 2:
        return None
    return _by_line(Column(cells, origin, snake_case(label)), rows)


def _rows(lines: list[Line], field_named: Labels) -> list[LabelledRow]:
    """Return the labelled rows, and those of a label whose line is followed by a bare text."""
    rows = {(row.position, row.field): row for row in labelled_rows(lines, field_named)}
    for at, (label, value) in enumerate(pairwise(lines)):
        if (named := field_named(label.text)) and not field_named(value.text):
            is_bare = value.block is label.block.getparent()
            if is_bare or ((at, named[0]) not in rows and _fill_a_box(label, value)):
                rows[at, named[0]] = LabelledRow(*named, bare(label.text), at, [value.pieces])
    return [row for _, row in sorted(rows.items()) if worded(row.lines[0])]


def _fill_a_box(label: Line, value: Line) -> bool:
    box = holder_of([label.block, value.block])
    return len(box) < 4 and node_text(box) == f"{label.text} {value.text}"


def _one_a_page(site: Site, rows: Sequence[tuple[Page, LabelledRow]]) -> dict[Page, LabelledRow]:
    """Choose one row a page. If a label has several places, take the one that varies most."""
    values: defaultdict[int, set[str]] = defaultdict(set)
    places = [site.path(site.lines[page][row.position].block) for page, row in rows]
    for place, (_, row) in zip(places, rows, strict=True):
        values[place].add(row.text)
    chosen: dict[Page, LabelledRow] = {}
    for at in sorted(range(len(rows)), key=lambda at: -len(values[places[at]])):
        chosen.setdefault(*rows[at])
    return {page: chosen[page] for page in site.pages if page in chosen}


def _by_line(column: Column, rows: Mapping[Page, LabelledRow]) -> list[Column]:
    """Make a column of each line of a value that always has two or three, as an address has."""
    sizes = {len(row.lines) for row in rows.values()}
    if column.many or sizes not in ({2}, {3}) or max(map(len, column.texts)) > _LONGEST_ADDRESS:
        return [column]
    parts = [Column({}, column.origin, column.name) for _ in range(min(sizes))]
    for page, row in rows.items():
        for part, line in zip(parts, row.lines, strict=True):
            if len(pieces := worded(line)) != 1:
                return [column]
            part.cells[page] = cell_of(pieces, bare(pieces[0].text), row.position)
    return parts


def _key(label: str) -> str:
    """Return the same for `Author:`, `Authors` and `Author(s)`."""
    return re.sub(r"(?<=\w{3}) ?s$", "", fold(label)) + "%" * label.count("%")


def _labels(site: Site) -> dict[str, Origin]:
    marked: Counter[str] = Counter()
    every: Counter[str] = Counter()
    for lines in site.lines.values():
        found = set(_labels_among([piece for _, piece in numbered(lines)]))
        marked.update({_key(text) for text, is_marked in found if is_marked})
        every.update({_key(text) for text, _ in found})
    total = len(site.pages)
    return {
        key: Origin.LABEL if 2 * marked[key] >= count else Origin.CAPTION
        for key, count in every.items()
        if (marked[key] >= max(2, _MARKED * total) or count >= max(2, _UNMARKED * total))
        and (any(map(str.isalpha, key)) or site.are_rows)
        and (site.are_rows or len(key.split()) <= _MOST_LABEL_WORDS)
    }


def _labels_among(pieces: Sequence[Piece]) -> Iterator[tuple[str, bool]]:
    """Yield what may be labels, and whether a colon or a tag marks each as one."""
    awaiting: Element | None = None  # the label whose value comes next
    for piece, following in pairwise([*pieces, *pieces[-1:]]):
        text, element = clean(piece.text), piece.element
        is_marked = _is_marked(piece)
        is_value = awaiting is not None and not is_marked and not _are_alike(awaiting, element)
        awaiting = None
        if is_value:
            continue
        yield from ((label, True) for label in _LEADING.findall(text[:300]))
        if len(text) <= LONGEST_LABEL and (is_marked or _stands_as_label(piece, following)):
            is_section = not is_marked and element.tag in HEADINGS and following.element.tag != "a"
            awaiting = None if is_section else element
            yield text, is_marked or _heads_a_pair(element)


def _is_marked(piece: Piece) -> bool:
    element = piece.element
    return (
        piece.text.rstrip().endswith((":", "："))
        or (element.tail or "").lstrip().startswith(":")
        or enclosing(element, "th", "dt") is not None
        or element.get("class", "").lower().endswith("label")
    )


def _heads_a_pair(element: Element) -> bool:
    """Return whether it fills a cell of a table that has pairs of a label and a value."""
    cell = element if element.tag == "td" else element.getparent()
    row = cell.getparent() if cell is not None and cell.tag == "td" else None
    return element.tag == "label" or (row is not None and len(row) in (2, 4))


def _are_alike(one: Element, other: Element) -> bool:
    return one.tag == other.tag and (
        one.tag in ("th", "dt", "b", "strong") or one.get("class", "?") == other.get("class")
    )


def _stands_as_label(piece: Piece, following: Piece) -> bool:
    """Return whether the piece is set off, or opens a box that holds one more thing."""
    element = piece.element
    if enclosing(element, "a", "button", "h1", "input") is not None or ":" in piece.text:
        return False
    if element.tag in HEADINGS or Label(clean(piece.text), element, not len(element)).is_marked:
        return True
    if following.element is element or re.search(r"\d", piece.text):
        return False
    box = holder_of([element, following.element])
    return node_text(box) in (
        joined([piece, Piece(" ", box), following]),
        joined([piece, following]),
    )


def _cell(site: Site, page: Page, row: LabelledRow) -> Cell | None:
    """Return the row's value: one text, or a list. A box with more structure is no value."""
    lines = [pieces for line in row.lines if (pieces := _without_extras(site, line))]
    pieces = worded(list(chain(*lines)))
    if not pieces or enclosing(pieces[0].element, "button", "input") is not None:
        return None
    members = [piece for piece in pieces if not _ADDITION.is_all_of(bare(piece.text))]
    if len(members) > 1 and _are_members(site, members):
        values = tuple(dict.fromkeys(bare(piece.text) for piece in members))
        return Cell(values, node_of(members[0]), row.position)
    holder = holder_of([piece.element for piece in pieces])
    label = site.lines[page][row.position].block
    if len(lines) == 1 or holder.tag in ("dl", "tr") or holder is label:
        return cell_of(worded(lines[0]), joined(lines[0]).strip(EDGES).rstrip(" (["), row.position)
    if not _is_one_text(site, holder, lines):
        return None
    return Cell((bare(node_text(holder)),), Node(node_text(holder), holder), row.position)


def _is_one_text(site: Site, holder: Element, lines: Sequence[list[Piece]]) -> bool:
    if next(holder.iterdescendants("table", "dl", "img", "form", *HEADINGS), None) is not None:
        return False
    links = sum(worded(line)[0].element.tag == "a" for line in lines)
    return links < 2 and not any(site.is_shared(joined(line)) for line in lines)


def _without_extras(site: Site, line: list[Piece]) -> list[Piece]:
    """Cut off the links that follow a value on every page, and a remark after an amount."""
    pieces = worded(line)
    if len(pieces) < 2:
        return line if pieces else []
    first = bare(pieces[0].text)
    rest = joined(line[line.index(pieces[0]) + 1 :])
    if is_number(first) and has_currency(first) and (len(rest.split()) > 3 or "%" in rest):
        return pieces[:1]
    for piece in pieces[1:]:
        is_link = piece.element.tag == "a" and site.path(piece.element) != site.path(
            pieces[0].element
        )
        if is_link and site.is_shared(piece.text, 0.5):
            kept = line[: line.index(piece)]
            return kept[: kept.index(worded(kept)[-1]) + 1]
    return line


def _are_members(site: Site, pieces: Sequence[Piece]) -> bool:
    """Return whether each piece has an element of its own, and all of those are alike."""
    elements = {piece.element for piece in pieces}
    marks = {(site.path(one), one.get("itemprop")) for one in elements}
    return len(elements) == len(pieces) and len(marks) == 1 and pieces[0].element.tag != "p"


def _taken(site: Site, page: Page, row: LabelledRow) -> Iterator[Piece]:
    """Yield the page's pieces that hold the row, but for the named parts of a longer value."""
    value = worded(list(chain(*row.lines)))
    if len(value) > 1 and not _are_members(site, value):
        value = [piece for piece in value if not is_named_as_field(piece.element)]
    yield from value
    # A value's piece may be only the end of the page's, after the label.
    for piece in site.lines[page][row.position].pieces:
        holds = (one.element is piece.element and one.text in piece.text for one in value)
        if bare(piece.text) == row.label or any(holds):
            yield piece


def _without_constants(site: Site, columns: Sequence[Column]) -> list[Column]:
    """Drop what is the same on every page, unless it stands among rows that vary.

    A list is often sorted, so its first pages may all have one court or one make.
    """

    def place(column: Column) -> int:
        page, cell = next(iter(column.cells.items()))
        return site.path(site.lines[page][cell.line].block)

    varying = Counter(place(column) for column in columns if column.variety > 1)

    def may_vary(column: Column) -> bool:
        is_short = len(column.texts[0].split()) <= _MOST_LABEL_WORDS
        return column.origin is Origin.LABEL and is_short and varying[place(column)] > 1

    return [one for one in columns if one.variety > 1 or site.are_rows or may_vary(one)]
