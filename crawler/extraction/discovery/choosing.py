"""Which columns are worth keeping, and which of them tell the most."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean, median

from crawler.documents.lines import enclosing, joined, names_of
from crawler.documents.page import Page
from crawler.extraction.discovery.naming import is_field_name, is_main_field_name
from crawler.extraction.discovery.site import Cell, Column, Origin, Site
from crawler.extraction.kinds import NO_VALUE, Kind
from crawler.text.clocks import steady
from crawler.text.dates import iso_dates
from crawler.text.keys import fold, words_in
from crawler.text.numbers import amounts
from crawler.text.phrases import Phrases

_FRAME, _CONTROL = Phrases("regions", "template_name"), Phrases("fields", "control_name")
_BY_ORIGIN = {
    Origin.HEADING: 10.0,
    Origin.LABEL: 3.0,
    Origin.CAPTION: 2.0,
    Origin.MARKUP: 2.9,
    Origin.PLACE: 0.8,
}
_BY_KIND = {Kind.PRICE: 1.0, Kind.DATE: 1.0, Kind.PHONE: 1.2}
_ENOUGH = 1.7
_NEAR = 12  # lines that vary
_PROSE = 100
_SUMMARIES = ("name", "headline", "description")
_ASIDE_HEADING = Phrases("fields", "aside_heading")


def worth(site: Site, column: Column) -> float:
    """Return how telling the column is, or 0 if it is none of the record's."""
    if not column.cells or _is_junk(site, column):
        return 0.0
    if site.are_rows:
        return _BY_ORIGIN[column.origin] + _ENOUGH
    distance = median(site.distance(page, cell.line) for page, cell in column.cells.items())
    score = _BY_ORIGIN[column.origin] + _BY_KIND.get(column.kind, 0)
    score += 1.5 * max(0, 1 - (distance / _NEAR / 2 if distance >= 0 else -distance / 6))
    in_title = _share(
        column, lambda page, cell: f" {fold(cell.values[0])} " in f" {fold(page.title)} "
    )
    score += 0.5 * in_title
    if column.origin is Origin.PLACE:
        score += 0.9 * bool(column.name) + 0.7 * (mean(map(len, column.texts)) > _PROSE)
    if column.origin in (Origin.PLACE, Origin.CAPTION) and not is_field_name(column.name):
        links = _share(column, lambda _, cell: _is_link(cell))
        score -= (0.2 if 0 <= distance <= _NEAR / 3 else 0.7) * (1 - in_title) * links
    if column.origin is Origin.LABEL:
        score += 0.4 * is_field_name(column.name)
    if column.variety == 1:
        # A sorted list may begin with one brand or one court, which is then no less a field.
        score = min(score, 3.4 if is_main_field_name(column.name) else 2)
    score *= 0.4 + 0.6 * len(column.cells) / len(site.pages)
    return score if score >= _ENOUGH or column.origin in (Origin.LABEL, Origin.MARKUP) else 0.0


def repeated(site: Site, column: Column, kept: Sequence[Column]) -> Column | None:
    """Return the kept column that this one only repeats, alone or with others."""
    for other in kept:
        if _are_the_same(site, column, other):
            return other
    is_weak = column.source is None or column.name in _SUMMARIES
    if column.origin is Origin.LABEL or column.kind not in (Kind.TEXT, Kind.NUMBER) or not is_weak:
        return None
    return _made_of(column, [one for one in kept if one is not column.whole and one.variety > 1])


def _made_of(column: Column, others: Sequence[Column]) -> Column | None:
    """Return a column whose value this one has with fixed words: "Overview of Plover College"."""
    rests: Counter[str] = Counter()
    parts: list[Column] = []
    for page, cell in column.cells.items():
        rest = f" {fold(cell.text)} "
        cells = [(one.cells[page], one) for one in others if page in one.cells]
        values = [(fold(text), one) for found, one in cells for text in found.values]
        for value, other in sorted(values, key=lambda pair: -len(pair[0])):
            if len(value) > 1 and f" {value} " in rest:
                rest = rest.replace(f" {value} ", " ")
                parts.append(other)
        rests[rest] += 1
    enough = max(2, 0.7 * len(column.cells))
    return parts[0] if min(len(parts), max(rests.values())) >= enough else None


def _are_the_same(site: Site, column: Column, other: Column) -> bool:
    if column.name == other.name and (column.source or other.source):
        return True  # Structured data and the page say one thing in two ways.
    shared = [page for page in column.cells if page in other.cells]
    same = [page for page in shared if _is_repeat(column, other, page)]
    if not same or len(shared) < 0.5 * len(column.cells):
        return False
    if column.origin is Origin.LABEL and other.origin is Origin.LABEL:
        # Two answers of yes or no, or two small numbers, may agree by chance.
        is_telling = len({column.cells[page].values for page in same}) > 2
        return len(same) == len(shared) and is_telling and not site.are_rows
    return len(same) >= 0.8 * len(shared)


def _is_repeat(column: Column, other: Column, page: Page) -> bool:
    own, others = _keys(column, page), _keys(other, page)
    if own <= others or column.cells[page].values == other.cells[page].values:
        return True
    # A teaser is the start of the text, and a paragraph a part of it.
    text, longer = fold(column.cells[page].text), fold(other.cells[page].text)
    return len(text) > _PROSE / 2 and column.kind is Kind.TEXT and text[:_PROSE] in longer


def _keys(column: Column, page: Page) -> set[str]:
    values = column.cells[page].values
    if column.kind is Kind.DATE:
        # Sorted, since the order of day and month is not settled yet.
        days = (day for value in values for day in iso_dates(value, day_first=True))
        return {" ".join(sorted(day.split("-"))) for day in days} or set(values)
    if column.kind in (Kind.NUMBER, Kind.PRICE, Kind.YEAR):
        return {one.key for value in values for one in amounts(value, dot_groups=True)[:1]} or set(
            values
        )
    return {fold(re.sub(r"<[^<>]*>", " ", value)) for value in values}


def _is_junk(site: Site, column: Column) -> bool:
    if all(map(NO_VALUE.is_all_of, column.texts)):
        return True
    if column.origin is Origin.HEADING or (site.are_rows and column.origin is Origin.LABEL):
        return False
    if column.element is not None and _is_clock(site, column):
        return True
    if column.origin is Origin.MARKUP:
        return False
    if _names_other_pages(site, column) or _is_stock_phrase(column) or _is_aside(column):
        return True
    return column.origin is not Origin.LABEL and _is_of_the_frame(site, column)


def _is_aside(column: Column) -> bool:
    """Return whether it is a longer text under a heading such as "Reviews" or "Latest news"."""
    is_long = column.many or mean(map(len, column.texts)) > _PROSE / 4
    return is_long and bool(_ASIDE_HEADING.search(words_in(column.name)))


def _is_of_the_frame(site: Site, column: Column) -> bool:
    is_link = _share(column, lambda _, cell: _is_link(cell)) > 0.5
    is_in_heading = _share(column, lambda page, cell: cell.line == site.heading[page]) > 0.5
    return (
        (column.variety == 1 and column.whole is not None)
        or (is_in_heading and column.many and not is_link)
        or (is_link and _are_calls_to_action(column))
        or _is_in_frame(site, column)
    )


def _is_stock_phrase(column: Column) -> bool:
    """Return whether nearly every page has the same sentence there, but for its numbers."""
    text, count = Counter(re.sub(r"\d+", "", text) for text in column.texts).most_common(1)[0]
    return column.kind is Kind.TEXT and len(text.split()) > 7 and count > 0.6 * len(column.texts)


def _is_clock(site: Site, column: Column) -> bool:
    """Return whether it tells the time or counts visitors. A date that differs is the item's."""
    days = {day for text in column.texts for day in iso_dates(text, day_first=True)}
    if len(days) > 2:
        return False

    def changes(page: Page, cell: Cell) -> bool:
        label = column.name.replace("_", " ") if column.origin is Origin.LABEL else ""
        line = joined(site.pieces_at(page, cell.line))
        texts = (f"{label} {cell.text}".strip(), line if len(line) < len(cell.text) + 25 else "")
        return any(steady(text) != text for text in texts)

    is_duration = column.origin is Origin.LABEL and not days and column.variety > 1
    if is_duration and all(re.fullmatch(r"[\d:.]+", one) and ":" in one for one in column.texts):
        return bool(re.search("server|current|now|local|generated", column.name))
    return max(map(len, column.texts)) < _PROSE and _share(column, changes) > 0.6


def _names_other_pages(site: Site, column: Column) -> bool:
    """Return whether it links to other items of the list, as "Next" and "See also" do."""
    headings = {page: fold(site.heading_text(page)) for page in site.pages}
    every = set(headings.values())

    folders = {_folder(page.url) for page in site.pages} - {""}

    def names_another(page: Page, cell: Cell) -> bool:
        link = None if cell.node.element is None else enclosing(cell.node.element, "a")
        if link is None or fold(cell.values[0]) == headings.get(page):
            return False
        address = page.absolute(link.get("href", "")) or page.url
        is_sibling = (
            _folder(address) in folders
            and re.split("[?#]", address)[0] != page.url.partition("?")[0]
        )
        is_unnamed = column.origin is not Origin.LABEL and not is_field_name(column.name)
        return (is_sibling and is_unnamed) or not every.isdisjoint(map(fold, cell.values))

    return not site.are_rows and _share(column, names_another) >= 0.3


def _folder(url: str) -> str:
    """Return the address without its last step, or "" at the top of a site."""
    folder = url.partition("?")[0].rstrip("/").rpartition("/")[0]
    return folder if folder.count("/") > 2 else ""


def _are_calls_to_action(column: Column) -> bool:
    """Return whether links share their words, as "See all 12 photos" do, or are headlines."""
    texts = set(column.texts)
    counts = Counter(word for text in texts for word in set(re.findall(r"[^\W\d]+", text)))
    are_worded_alike = sum(count >= max(2, 0.8 * len(texts)) for count in counts.values())
    if column.kind is Kind.DATE or column.kind is Kind.URL or "@" in column.texts[0]:
        return False
    return (
        are_worded_alike > (column.kind is Kind.TEXT) or mean(len(one.split()) for one in texts) > 5
    )


def _is_in_frame(site: Site, column: Column) -> bool:
    """Return whether it is hidden, or in a menu or a button. A sidebar may hold named fields."""
    if (element := column.element) is None or element.get("itemprop"):
        return False
    for box in (element, *element.iterancestors()):
        if box in site.around_heading or box.tag in ("body", "main"):
            break
        names = words_in(names_of(box))
        is_hidden = "display:none" in box.get("style", "").replace(" ", "")
        is_named = is_field_name(column.name) or column.kind in _BY_KIND
        if is_hidden or _CONTROL.search(names) or (_FRAME.search(names) and not is_named):
            return True
    return False


def _is_link(cell: Cell) -> bool:
    return cell.node.element is not None and enclosing(cell.node.element, "a") is not None


def _share(column: Column, test: Callable[[Page, Cell], object]) -> float:
    return mean(bool(test(page, cell)) for page, cell in column.cells.items())
