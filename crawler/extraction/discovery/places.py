"""Columns with no label: the heading, the running text, and each place whose text varies."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import takewhile
from statistics import mean
from typing import NamedTuple

from crawler.documents.lines import HEADINGS, Line, Piece, enclosing, names_of
from crawler.documents.page import Element, Page
from crawler.documents.visible import node_text
from crawler.extraction.discovery.naming import is_named_as_field
from crawler.extraction.discovery.site import (
    Cell,
    Column,
    Origin,
    Site,
    bare,
    cell_of,
    holder_of,
    is_inside,
    worded,
)
from crawler.extraction.induction.hits import Node
from crawler.text.numbers import has_currency, is_number

_PROSE = 100  # characters in a line
_MOST_POSITIONS = 6
_MOST_SHARED_LINES = 3  # in a running text, such as its headings
_MOST_MEMBERS = 60
_REMARK = re.compile(r"[(\[].*|[-–—|·•] .*")


class _Spot(NamedTuple):
    """A text that may be a value."""

    cell: Cell
    element: Element
    order: int
    after: str  # the nearest text before it that every page has


_Group = dict[Page, list[_Spot]]


def heading_column(site: Site) -> Column | None:
    """Return the item's name: its heading, without a remark in brackets that is set apart."""
    cells = {}
    for page, at in site.heading.items():
        if at is not None and (pieces := worded(site.lines[page][at].pieces)):
            text = site.lines[page][at].text
            if len(pieces) > 1 and _is_named_by_its_start(site, pieces, text):
                pieces, text = pieces[:1], bare(pieces[0].text).rstrip(" ([-–—")
            cells[page] = cell_of(pieces, bare(text), at)
    column = Column(cells, Origin.HEADING, "title")
    return column if len(cells) > len(site.pages) / 2 and column.variety > 1 else None


def _is_named_by_its_start(site: Site, pieces: Sequence[Piece], text: str) -> bool:
    rest = text.partition(bare(pieces[0].text).rstrip(" ([-–—"))[2].strip()
    is_rows_link = site.are_rows and enclosing(pieces[0].element, *HEADINGS) is None
    return bool(_REMARK.fullmatch(rest)) or pieces[-1].element.tag == "small" or is_rows_link


def text_column(site: Site) -> Column | None:
    """Return the innermost box that holds most of each page's running text, but no heading."""
    found: defaultdict[int, dict[Page, tuple[float, Element, int]]] = defaultdict(dict)
    for page in site.pages:
        for share, box, start in _boxes_of_prose(site, page):
            found[site.path(box)].setdefault(page, (share, box, start))

    def worth(boxes: dict[Page, tuple[float, Element, int]]) -> float:
        depth = sum(1 for _ in next(iter(boxes.values()))[1].iterancestors())
        return sum(share for share, _, _ in boxes.values()) / len(site.pages) + 0.04 * depth

    usual = [boxes for boxes in found.values() if len(boxes) > 0.6 * len(site.pages)]
    cells = {
        page: Cell((bare(node_text(box)),), Node(node_text(box), box), start)
        for page, (_, box, start) in max(usual, key=worth, default={}).items()
    }
    return Column(cells, Origin.PLACE) if cells else None


def _boxes_of_prose(site: Site, page: Page) -> Iterator[tuple[float, Element, int]]:
    """Yield each box with its share of the running text and its first line, the fullest first."""
    sizes: Counter[Element] = Counter()
    shared: Counter[Element] = Counter()
    starts: dict[Element, int] = {}
    for at, line in enumerate(site.lines[page]):
        if site.is_shared(line.text):
            shared.update(line.block.iterancestors())
        elif _is_prose(line) and not site.is_aside(line.block):
            for box in (line.block, *line.block.iterancestors()):
                sizes[box] += len(line.text)
                starts.setdefault(box, at)
    for box, size in sizes.most_common():
        is_layout = box in site.around_heading or box.tag in ("html", "body", "main")
        if not is_layout and shared[box] <= _MOST_SHARED_LINES:
            yield size / sizes[page.root], box, starts[box]


def place_columns(site: Site, taken: Collection[Piece], texts: Collection[Element]) -> list[Column]:
    """Return a column for each place of the template whose text varies."""
    groups: defaultdict[Hashable, _Group] = defaultdict(dict)
    for page in site.pages:
        for spot in _without_other_items(site, list(_spots(site, page, taken, texts))):
            groups[site.path(spot.element), spot.cell.node.step].setdefault(page, []).append(spot)

    def names(spot: _Spot) -> Hashable:
        own = [spot.element, *spot.element.iterancestors()][:3]
        usual = filter(site.is_usual_name, " ".join(map(names_of, own)).split())
        return spot.element.get("itemprop"), frozenset(usual)

    tests = (names, lambda spot: spot.after)
    found = (cells for group in groups.values() for cells in _told_apart(site, group, tests))
    columns = (Column(cells, Origin.PLACE) for cells in found)
    return [column for column in columns if column.variety > 1]


def _is_prose(line: Line) -> bool:
    return len(line.text) >= _PROSE and any(
        len(piece.text) >= _PROSE / 2 and piece.element.tag != "a" for piece in line.pieces
    )


def _spots(
    site: Site, page: Page, taken: Collection[Piece], texts: Collection[Element]
) -> Iterator[_Spot]:
    after, order = "", 0
    for at, line in enumerate(site.lines[page]):
        for pieces, text in _units(line):
            order += 1
            element = pieces[0].element
            if site.is_shared(text, 1) or any(piece in taken for piece in pieces):
                after = text if site.is_shared(text) else after
                continue
            is_in_text = is_inside(element, texts)
            if site.is_aside(element) or (is_in_text and not is_named_as_field(element)):
                continue
            cell = cell_of(pieces, text, at)
            assert cell.node.element is not None
            yield _Spot(cell, cell.node.element, order, after)


def _units(line: Line) -> Iterator[tuple[list[Piece], str]]:
    """Yield the line's pieces one by one, but a sentence or an amount whole."""
    pieces = worded(line.pieces)
    if not pieces or enclosing(pieces[0].element, "button", "input", "label") is not None:
        return
    if _is_prose(line):
        yield pieces, bare(line.text)
        return
    done = None
    for piece in pieces:
        amount = _amount_around(piece.element, line.block) if len(line.pieces) > 1 else None
        if amount is None:
            yield [piece], bare(piece.text)
        elif amount is not done:
            yield [piece, Piece("", amount)], node_text(amount)
        done = amount


def _amount_around(element: Element, block: Element) -> Element | None:
    """Return the element that is one amount, of which this one is the sign or some digits."""
    for holder in (element, *element.iterancestors())[:3]:
        text = node_text(holder, price=True) if 0 < len(holder) < 5 else ""
        if len(text) < 20 and is_number(text) and has_currency(text):
            return holder
        if holder is block:
            break
    return None


def _without_other_items(site: Site, spots: Sequence[_Spot]) -> list[_Spot]:
    """Drop what stands in a run of boxes that are built alike: cards, or a table's rows."""
    contents: defaultdict[Element, list[int]] = defaultdict(list)
    for spot in spots:
        boxes = (spot.element, *spot.element.iterancestors())
        for box in takewhile(lambda box: box not in site.around_heading, boxes):
            contents[box].append(site.path(spot.element))
    runs = Counter(
        (box.getparent(), site.path(box), frozenset(paths))
        for box, paths in contents.items()
        if _may_be_an_item(box, paths)
    )
    repeated = {(parent, path) for (parent, path, _), count in runs.items() if count > 1}
    items = {box for box in contents if (box.getparent(), site.path(box)) in repeated}
    return [spot for spot in spots if not is_inside(spot.element, items)]


def _may_be_an_item(box: Element, paths: Sequence[int]) -> bool:
    is_card = box.find(".//img") is not None and next(box.iter("a"), None) is not None
    return len(set(paths)) > 1 or is_card or (box.tag == "tr" and len(paths) > 1)


def _told_apart(
    site: Site, group: _Group, tests: Sequence[Callable[[_Spot], Hashable]]
) -> Iterator[dict[Page, Cell]]:
    """Yield the columns among texts in one place: one, a list, or several that `tests` part."""
    if len(group) < max(2, 0.25 * len(site.pages)):
        return
    if all(len(spots) == 1 for spots in group.values()):
        yield {page: spots[0].cell for page, spots in group.items()}
        return
    for at, test in enumerate(tests):
        if mean(len(set(map(test, spots))) > 1 for spots in group.values()) > 0.3:
            parts: defaultdict[Hashable, _Group] = defaultdict(dict)
            for page, spots in group.items():
                for spot in spots:
                    parts[test(spot)].setdefault(page, []).append(spot)
            for part in parts.values():
                yield from _told_apart(site, part, tests[at + 1 :])
            return
    yield from _by_position(site, group)


def _by_position(site: Site, group: _Group) -> Iterator[dict[Page, Cell]]:
    """Yield one list, or a column for each position if the pages have equally many texts."""
    usual, pages = Counter(map(len, group.values())).most_common(1)[0]
    is_regular = pages >= 0.8 * len(group) and usual <= _MOST_POSITIONS
    if all(map(_is_list, group.values())) and (usual == 1 or not is_regular or _mix(group)):
        yield {page: _listed(spots) for page, spots in group.items()}
    elif is_regular:
        for at in range(usual):
            yield {page: spots[at].cell for page, spots in group.items() if len(spots) == usual}
    else:
        yield from _first_if_by_heading(site, group)


def _listed(spots: Sequence[_Spot]) -> Cell:
    return spots[0].cell._replace(values=tuple(dict.fromkeys(spot.cell.text for spot in spots)))


def _is_list(spots: Sequence[_Spot]) -> bool:
    """Return whether the texts follow one another, each in an element of its own."""
    elements = [spot.element for spot in spots]
    is_run = spots[-1].order - spots[0].order <= len(spots)
    are_cells = len(spots) > 1 and holder_of(elements).tag in ("tr", "table", "tbody")
    is_apart = len(set(elements)) == len(spots) <= _MOST_MEMBERS
    return is_run and is_apart and not are_cells and elements[0].tag not in HEADINGS


def _mix(group: _Group) -> bool:
    """Return whether values change places between pages, as tags do and fields do not."""
    places: defaultdict[str, set[int]] = defaultdict(set)
    for spots in group.values():
        for at, spot in enumerate(spots):
            places[spot.cell.text].add(at)
    return any(len(found) > 1 and not text.isdigit() for text, found in places.items())


def _first_if_by_heading(site: Site, group: _Group) -> Iterator[dict[Page, Cell]]:
    """Yield the first text of each page, if it always comes at once after the heading."""
    distances = Counter(site.distance(page, spots[0].cell.line) for page, spots in group.items())
    distance, pages = distances.most_common(1)[0]
    if pages >= 0.8 * len(group) and 0 <= distance <= 4:
        yield {page: spots[0].cell for page, spots in group.items()}
