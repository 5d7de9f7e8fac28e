"""Finds the rows of a page's list or table, for records that are read from the list itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from crawler.documents.lines import enclosing
from crawler.documents.page import Element, Link, Page, text_of
from crawler.navigation.results.cards import ROW_TAGS, cards_of
from crawler.navigation.results.regions import Region, Regions

_FEWEST_ROWS = 3
_SAMPLE = 8  # The first rows are enough to judge a list by.
_MOST_TEXTS = 12  # of a row, that count


def record_rows(page: Page, links: Sequence[Link], build: str = "") -> list[Element]:
    """Return the rows of the page's list or table, also those that have none of its `links`.

    `build` is the `build_of` a row of the list's earlier pages. One such row is then enough.
    """
    regions = Regions(page)
    groups = _alike_rows(page, regions)
    inside = {one for link in links for one in link.element.iterancestors()}
    linked = _linked_rows(groups, links, inside)
    if build and linked and build_of(linked[0]) == build:
        return linked
    others = [
        rows for rows in groups if not _are_inside(rows, linked) and _may_be_list(rows, build)
    ]
    best = max(others, key=lambda rows: _volume(rows, regions), default=[])
    if inside.intersection(best):  # Only some of its rows have links.
        beside = [row for row in best if row.getparent() in inside]
        return linked if len(beside) < 2 * len(linked) else beside
    least = 0 if build else 3 * max(_volume(linked, regions), len(links))
    return best if _volume(best, regions) > least else linked


def build_of(row: Element) -> str:
    """Return what the rows of one list share on all of its pages."""
    if row.tag == "tr":
        return f"tr {len(row)}"
    return " ".join(str(one.tag) for one in (row, *islice(row.iterchildren("*"), 1)))


def _alike_rows(page: Page, regions: Regions) -> list[list[Element]]:
    by_path: defaultdict[int, list[Element]] = defaultdict(list)
    for row in page.root.iter("div", *ROW_TAGS):
        place = regions.of(row)
        if place.region is not Region.TEMPLATE and _may_be_row(row):
            by_path[place.path].append(row)
    return list(map(_without_other_tables, by_path.values()))


def _linked_rows(
    groups: Sequence[list[Element]], links: Sequence[Link], inside: set[Element]
) -> list[Element]:
    """Return the rows of the links, and those that stand beside them."""
    cards = cards_of(links) if links else []
    best = max(groups, key=lambda rows: len(set(cards).intersection(rows)), default=[])
    if 2 * len(set(cards).intersection(best)) <= len(cards):
        return cards
    holders = {one for card in cards for one in card.iterancestors()}
    rows = [row for row in best if row.getparent() in inside and row not in holders]
    known = set(rows)
    odd = [card for card in cards if known.isdisjoint((card, *card.iterancestors()))]
    return [*odd, *rows]


def _may_be_list(rows: Sequence[Element], build: str) -> bool:
    if build:
        return build in map(build_of, rows[:_SAMPLE])
    return len(rows) >= _FEWEST_ROWS or (
        rows[0].tag == "tr" and bool(_headings(enclosing(rows[0], "table")))
    )


def _may_be_row(row: Element) -> bool:
    """Return False for a table's heading, and for a row that only lays out the page."""
    if row.tag == "tr":
        return row.find("td") is not None and row.find("td//table//td[2]") is None
    return row.find(".//h1") is None


def _texts_in(row: Element) -> int:
    return len(list(islice(filter(str.strip, row.itertext()), _MOST_TEXTS)))


def _volume(rows: Sequence[Element], regions: Regions) -> float:
    """Return about how many values the rows hold. A list of single words is a menu."""
    if not rows:
        return 0
    parts = sorted(_texts_in(row) for row in rows[:_SAMPLE])
    usual = parts[len(parts) // 2]
    is_beside = regions.of(rows[len(rows) // 2]).region <= Region.MARGIN
    is_varied = len({text_of(row) for row in rows[:_SAMPLE]}) > len(parts) / 2
    fewest = 2 if rows[0].find(".//a") is None else 3  # A filter has a link and a count.
    if (usual < fewest and rows[0].tag != "tr") or not is_varied:
        return 0
    return len(rows) * usual * (0.2 if is_beside else 1) * (1.5 if rows[0].tag == "tr" else 1)


def _are_inside(rows: Sequence[Element], outer: Sequence[Element]) -> bool:
    return not set(outer).isdisjoint(rows[0].iterancestors())


def _without_other_tables(rows: list[Element]) -> list[Element]:
    """Return the rows of the longest table, and of those that have the same headings."""
    if rows[0].tag != "tr":
        return rows
    tables = [enclosing(row, "table") for row in rows]
    sizes = Counter(tables)
    heads = {table: _headings(table) for table in sizes}
    longest = sizes.most_common(1)[0][0]
    return [row for row, table in zip(rows, tables, strict=True) if heads[table] == heads[longest]]


def _headings(table: Element | None) -> list[str]:
    first = None if table is None else next(table.iter("tr"), None)
    return [] if first is None or first.find("td") is not None else list(map(text_of, first))
