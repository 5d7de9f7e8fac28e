"""Says which part of a page an element is in: the site's template, a promotion, or the content."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from itertools import count, islice, takewhile
from typing import NamedTuple

from crawler.documents.lines import HEADINGS
from crawler.documents.page import Element, Page, text_of
from crawler.documents.urls import local_part
from crawler.navigation.links import SEARCH
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases


class Region(IntEnum):
    """Ordered by how likely results are to be there."""

    PROMOTION = 0
    TEMPLATE = 1
    # Named like a side column or a widget, which some sites put their content in.
    MARGIN = 2
    UNKNOWN = 3
    CONTENT = 4
    RESULTS = 5


class Place(NamedTuple):
    region: Region
    # The same number for elements that one template would have made, such as the rows of a list.
    path: int


RESULTS_WORDS = Phrases("regions", "results_heading")
_PROMOTION_WORDS = Phrases("regions", "promotion_heading")
_FILTER_HEADING = Phrases("regions", "filter_heading")
# The first that fits counts.
_REGION_NAMES = {
    Region.PROMOTION: Phrases("regions", "promotion_name"),
    Region.TEMPLATE: Phrases("regions", "template_name"),
    Region.RESULTS: Phrases("regions", "results_name"),
    Region.MARGIN: Phrases("regions", "margin_name"),
    Region.CONTENT: Phrases("regions", "content_name"),
}
# Classes that describe the layout or one row's state, such as `has-sidebar` or `product_cat-menu`.
_MODIFIER = re.compile(
    r"(?:has|with|without|no|not|is|layout|product_cat|product_tag|tag|category)[-_]"
)
_ROW_STATE = re.compile(r"\d+|odd|even|first|last|alt(?:ernat\w*)?|active", re.IGNORECASE)
_TEMPLATE_TAGS = ("nav", "aside", "footer", "header", "thead", "dialog", "template")
_TEMPLATE_ROLES = ("navigation", "banner", "contentinfo", "complementary", "menu", "dialog")
_MENU_TAGS = frozenset(("a", "li", "span"))
_MOST_KINDS = 50
_GRID_PICTURES = 12
_ROW_TAGS = ("li", "tr", "td", "article", "dd", "dt")


class Regions:
    """Places a page's elements. Owns the places found, so that each ancestor is looked at once."""

    def __init__(self, page: Page, query: str | None = None) -> None:
        self._places = {page.root: Place(Region.UNKNOWN, 0)}
        self._paths: dict[tuple[int, str], list[tuple[frozenset[str], int]]] = {}
        self._numbers = count(1)
        self._headed = _headed_sections(page, words_in(query))
        # What holds the page's own heading is no sidebar, even with a class like `sidebar-left`.
        self._wrappers = {
            wrapper
            for heading in page.elements["h1"]
            if not is_linked(heading)
            for wrapper in heading.iterancestors("div", "section", "form", "table", "td")
        }

    def of(self, element: Element) -> Place:
        unplaced = []
        current: Element | None = element
        while current is not None and current not in self._places:
            unplaced.append(current)
            current = current.getparent()
        place = Place(Region.UNKNOWN, 0) if current is None else self._places[current]
        for inner in reversed(unplaced):
            place = self._places[inner] = self._within(place, inner)
        return place

    def _within(self, outer: Place, element: Element) -> Place:
        get, tag = element.get, str(element.tag)
        if outer.region is Region.TEMPLATE and tag in _MENU_TAGS:
            return outer
        marks, own = _read(tag, get("class"), get("id"), get("role"))
        if own < Region.UNKNOWN and element in self._wrappers:
            own = Region.UNKNOWN
        elif own is Region.TEMPLATE and tag in ("div", "section") and _holds_grid(element):
            own = Region.MARGIN
        if own > Region.TEMPLATE:
            own = self._headed.get(element, own)
        path = self._path(outer.path, tag, marks)
        if own is Region.UNKNOWN:
            return Place(outer.region, path)
        return Place(_nested(outer.region, own, element), path)

    def _path(self, outer: int, tag: str, marks: frozenset[str]) -> int:
        """Return one number for all the elements of a tag, in one place, that share a class."""
        known = self._paths.setdefault((outer, tag), [])
        for others, path in known[:_MOST_KINDS]:
            if not marks.isdisjoint(others):
                return path
        known.append((marks, next(self._numbers)))
        return known[-1][1]


def _holds_grid(element: Element) -> bool:
    """Return whether it has too many pictures for a menu, whatever it is called."""
    return next(islice(element.iter("img"), _GRID_PICTURES, None), None) is not None


def _nested(outer: Region, own: Region, element: Element) -> Region:
    if element.tag == "main":
        return Region.CONTENT
    if outer is Region.PROMOTION:
        return outer
    if outer is Region.TEMPLATE and next(element.iterancestors("header", "nav"), None) is not None:
        return outer  # A search box's own "results" are suggestions.
    if own in (Region.CONTENT, Region.MARGIN):
        return outer if outer in (Region.TEMPLATE, Region.RESULTS) else own
    if element.tag in ("header", "footer") and own is Region.TEMPLATE:
        in_row = next(element.iterancestors("article", "li"), None) is not None
        return outer if in_row or outer is Region.RESULTS else own
    return own


@lru_cache(maxsize=8192)
def _read(
    tag: str, classes: str | None, id_: str | None, role: str | None
) -> tuple[frozenset[str], Region]:
    """Return the marks that the element shares with its like, and the region that it opens."""
    tokens = [token for token in (classes or "").split() if not _MODIFIER.match(token)]
    marks = _marks_of(tag, tokens, id_)
    if tag in _TEMPLATE_TAGS or role in _TEMPLATE_ROLES:
        return marks, Region.TEMPLATE
    if tag == "main" or role == "main":
        return marks, Region.CONTENT
    # A row's classes describe the product: a result may well be "featured" or a "bestseller".
    if tag in ("body", "li", "article", "tr", "a"):
        return marks, Region.UNKNOWN
    return marks, _region_named([words_in(name) for name in (*tokens, id_) if name])


def _marks_of(tag: str, classes: list[str], id_: str | None) -> frozenset[str]:
    """Return the names by which the element's like are known, without a row's number or state."""
    if tag in _ROW_TAGS:
        return frozenset([""])
    plain_id = id_ if id_ and not any(map(str.isdigit, id_)) else ""
    return frozenset(_ROW_STATE.sub("", name) for name in classes or [plain_id])


def _region_named(names: list[str]) -> Region:
    for region, phrases in _REGION_NAMES.items():
        if any(map(phrases.search, names)):
            return region
    return Region.UNKNOWN


@lru_cache(maxsize=1024)
def _announced(heading: str) -> Region:
    words = words_in(heading)
    if _FILTER_HEADING.search(words):
        return Region.MARGIN
    if RESULTS_WORDS.search(words):
        return Region.RESULTS
    short = len(words) < 60
    return Region.PROMOTION if short and _PROMOTION_WORDS.search(words) else Region.UNKNOWN


def _headed_sections(page: Page, query: str) -> dict[Element, Region]:
    """Return the elements that follow a heading such as "Bestsellers", up to the next heading."""
    sections: dict[Element, Region] = {}
    for heading in page.root.iter(*HEADINGS):
        if is_linked(heading):
            continue
        text = text_of(heading)
        echoes = query and heading.tag in ("h1", "h2") and f" {query} " in f" {words_in(text)} "
        if (region := Region.RESULTS if echoes else _announced(text)) is Region.UNKNOWN:
            continue
        if region is Region.PROMOTION and heading.tag == "h1":
            continue  # The page is the list of bestsellers.
        body = _elements_under(heading)
        if region is Region.MARGIN:
            body = list(takewhile(lambda e: e.find(".//img") is None, body))
        # Without a list under it, "Popular Science" is the title of one result.
        if (region is Region.RESULTS and _is_alone(heading)) or _holds_list(body):
            sections.update(dict.fromkeys(body, region))
    return sections


def _elements_under(heading: Element) -> list[Element]:
    """Return what follows the heading, or the box that only wraps it, up to the next one."""
    start = heading
    for wrapper in islice(heading.iterancestors(), 3):
        if len(wrapper) > 2 or next(wrapper.iter("a", "input", "select"), None) is not None:
            break
        start = wrapper
    return list(takewhile(lambda one: not _opens_section(one), start.itersiblings("*")))


def _opens_section(element: Element) -> bool:
    """Return whether it is a heading that is no link, or only wraps one."""
    heading = element if len(element) > 2 else next(element.iter(*HEADINGS), element)
    return heading.tag in HEADINGS and not is_linked(element)


def _is_alone(heading: Element) -> bool:
    """Return whether the heading is not in one of several rows that are built alike."""
    parent = heading.getparent()
    if heading.tag == "h1" or parent is None:
        return True
    neighbours = (parent.getprevious(), parent.getnext())
    return not any(
        row is not None and row.items() == parent.items() and row.find(str(heading.tag)) is not None
        for row in neighbours
    )


def _holds_list(elements: list[Element]) -> bool:
    hrefs = {a.get("href") for element in elements for a in islice(element.iter("a"), 9)}
    return len(hrefs) > 2 or any(element.tag in ("ul", "ol") for element in elements)


def is_about_results(heading: str) -> bool:
    """Return whether a page with this heading shows a search or its results."""
    words = words_in(heading)
    return bool(RESULTS_WORDS.search(words) or SEARCH.is_all_of(words))


def speaks_of_search(page: Page) -> bool:
    """Return whether the page's title, heading or address speaks of a search or of results."""
    about = words_in(page.title, page.heading, local_part(page.url))
    return bool(SEARCH.search(about) or RESULTS_WORDS.search(about))


def is_linked(heading: Element) -> bool:
    """Return whether the heading is a link, and so an item's title whatever its words."""
    links = next(heading.iter("a"), None), next(heading.iterancestors("a"), None)
    return links != (None, None)
