"""Columns from what a page tells machines, and from its breadcrumbs, pictures and links."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import filterfalse

from crawler.documents.lines import enclosing, layout_of
from crawler.documents.page import Element, Page
from crawler.documents.visible import clean, node_text
from crawler.extraction.discovery.naming import name_of_path, snake_case
from crawler.extraction.discovery.site import Cell, Column, Origin, Site, numbered
from crawler.extraction.induction.hits import Node
from crawler.extraction.json_paths import SURROUNDINGS, all_paths, values_at
from crawler.extraction.kinds import HTML, Kind
from crawler.extraction.rules import Language, Source, Trim
from crawler.text.keys import fold
from crawler.text.phrases import Phrases

_OWN_LINK = Phrases("fields", "own_link")
# JSON-LD about other things, or about the page as a document.
_ELSEWHERE = re.compile(
    r"\.(?:reviews?|comment\w*|video|related\w*|is\w+(?:Of|To|On)|offers\.url|itemList\w*\.url|mainEntityOfPage|logo"
    r"|potentialAction|breadcrumb|interactionStatistic|wordCount|thumbnailUrl|sameAs|speakable"
    r"|image\.(?!url$)\w+|author\.\w+|publisher\.\w+|recipeInstructions\.(?:url|image))\b|^\w+\.url$"
)
# These say what a number beside them means, so they count even if they never vary.
_UNIT = re.compile(r"[cC]urrency$|unitText$")
_META_TAGS = {
    "og:image": "image",
    "article:published_time": "date_published",
    "article:section": "section",
}
_TAG = re.compile(r"</(?:p|li|div|b|strong|h\d)>|<br")
_DOCUMENT = re.compile(r"\.(pdf|docx?|rtf|odt|xlsx?|csv|epub|zip)(?:$|[?#])", re.IGNORECASE)
_TITLE_MARK = re.compile(r"( [-–—|·•»]+ |: )")
_STATED = "//body//*[@itemprop][@content] | //body//time[@datetime]"
_SMALLEST_PICTURE = 50

_Cells = defaultdict[Hashable, dict[Page, Cell]]


def markup_columns(site: Site) -> list[Column]:
    found = (*_json_ld(site), *_meta(site), *_stated(site), *_category(site), *_links(site))
    columns = [
        column
        for column in (*found, *_picture(site))
        if len(column.cells) >= max(2, 0.25 * len(site.pages))
        and (column.variety > 1 or _UNIT.search(str(column.source)))
    ]
    images = [column for column in columns if column.name == "image"]
    return [column for column in columns if column not in images[1:]]


def page_title_column(site: Site) -> Column | None:
    """Return what the pages' titles say, without the site's name at either end."""
    parts = {page: _TITLE_MARK.split(page.title) for page in site.pages if page.title}
    counts = Counter(part for found in parts.values() for part in set(found[::2]))
    cells = {}
    for page, found in parts.items():
        own = [at for at in range(0, len(found), 2) if counts[found[at]] < 0.8 * len(parts)]
        if own:
            text = clean("".join(found[own[0] : own[-1] + 1]))
            cells[page] = Cell((text,), Node(page.title, next(page.root.iter("title"))))
    column = Column(cells, Origin.PLACE)
    return column if len(cells) > len(site.pages) / 2 and column.variety > 1 else None


def _json_ld(site: Site) -> Iterator[Column]:
    paths = dict.fromkeys(path for page in site.pages for path, _ in all_paths(page))
    columns: defaultdict[str, list[Column]] = defaultdict(list)
    for path in filterfalse(_ELSEWHERE.search, paths):
        columns[path.partition(".")[0]].append(_column_at(site, path))

    def worth(thing: str) -> float:
        size = sum(len(column.cells) for column in columns[thing] if column.variety > 1)
        is_vague = thing in SURROUNDINGS or thing.endswith(("Article", "BlogPosting"))
        return size / 3 if is_vague else size

    things = [thing for thing in columns if not thing.endswith(("List", "Site", "Object", "Page"))]
    if things:
        # Of a step's `name` and its `text`, the longer is the step.
        longest = sorted(columns[max(things, key=worth)], key=lambda one: len("".join(one.texts)))
        yield from {column.name: column for column in longest}.values()


def _column_at(site: Site, path: str) -> Column:
    name, cells = name_of_path(path), {}
    for page in site.pages:
        if values := tuple(dict.fromkeys(values_at(page, path))):
            values = values[:1] if name == "image" else values
            cells[page] = Cell(values, Node("", None, path), site.heading[page] or 0)
    column = Column(cells, Origin.MARKUP, name, source=Source(path, Language.JSON_LD))
    if any(map(_TAG.search, column.texts)):
        column.form = HTML
    elif cells and all("//schema.org/" in text for text in column.texts):
        column.cut = Trim(after_last="/")
    return column


def _meta(site: Site) -> Iterator[Column]:
    for tag, name in _META_TAGS.items():
        source = Source(f"//meta[@property='{tag}' or @name='{tag}']/@content")
        kind = Kind.URL if name == "image" else Kind.TEXT
        cells = {
            page: Cell((text,), Node(text, None))
            for page in site.pages
            if (text := next(source.texts(page, kind), ""))
        }
        yield Column(cells, Origin.MARKUP, name, kind, source=source)


def _stated(site: Site) -> Iterator[Column]:
    """Yield the values that microdata and `time` elements give in an attribute."""
    found: _Cells = defaultdict(dict)
    for page in site.pages:
        shown: dict[Element | None, int] = {}
        for at, piece in numbered(site.lines[page]):
            for element in (piece.element, *piece.element.iterancestors())[:3]:
                shown.setdefault(element, at)
        elements = [one for one in page.root.xpath(_STATED) if not site.is_aside(one)]
        keys = [(site.path(one), one.get("itemprop", "")) for one in elements]
        counts = Counter(keys)
        for key, element in zip(keys, elements, strict=True):
            attribute = "content" if element.get("content") else "datetime"
            line = shown.get(element, shown.get(element.getparent()))
            if (
                counts[key] == 1
                and line is not None
                and (text := clean(element.get(attribute, "")))
            ):
                found[key][page] = Cell((text,), Node(text, element, f"@{attribute}"), line)
    return (Column(cells, Origin.MARKUP) for cells in found.values())


def _category(site: Site) -> Iterator[Column]:
    """Yield the last breadcrumb before the item's own name."""
    cells = {}
    for page, at in site.heading.items():
        heading = fold(site.heading_text(page))
        for trail in layout_of(page).trails[:1]:
            links = [(node_text(link), link) for link in trail.iter("a")]
            crumbs = [(text, link) for text, link in links if text and fold(text) not in heading]
            for text, link in crumbs[1:][-1:]:
                cells[page] = Cell((text,), Node(text, link), at or 0)
    yield Column(cells, Origin.MARKUP, "category")


def _links(site: Site) -> Iterator[Column]:
    """Yield the links to the record's documents and its website."""
    found: _Cells = defaultdict(dict)
    for page, lines in site.lines.items():
        for at, piece in numbered(lines):
            link = enclosing(piece.element, "a")
            href = "#" if link is None or site.is_aside(link) else link.get("href", "#")
            if href.startswith("#") or not (address := page.absolute(href)):
                continue
            if name := _link_name(site, piece.text, address):
                found[name].setdefault(page, Cell((address,), Node(address, link, "@href"), at))
    return (Column(cells, Origin.MARKUP, str(name), Kind.URL) for name, cells in found.items())


def _link_name(site: Site, text: str, address: str) -> str:
    if document := _DOCUMENT.search(address):
        return f"{document[1].lower()}_url"
    if site.is_shared(text, 0.5) and len(text.split()) <= 3 and (own := _OWN_LINK.search(text)):
        return f"{snake_case(own)}_url"
    return ""


def _picture(site: Site) -> Iterator[Column]:
    """Yield the picture nearest to the heading that is another on nearly every page."""
    found: _Cells = defaultdict(dict)
    for page in site.pages:
        for at, image in layout_of(page).images:
            attribute = "data-src" if image.get("data-src") else "src"
            address = page.absolute(image.get(attribute) or "data:")
            if address and not site.is_aside(image) and not _is_small(image):
                cell = Cell((address,), Node(address, image, f"@{attribute}"), at)
                found[site.path(image)].setdefault(page, cell)

    def distance(column: Column) -> float:
        distances = [abs(site.distance(page, cell.line)) for page, cell in column.cells.items()]
        return sum(distances) / len(distances)

    columns = [Column(cells, Origin.MARKUP, "image", Kind.URL) for cells in found.values()]
    near = [one for one in columns if one.variety > 0.6 * len(site.pages) and distance(one) < 6]
    yield from sorted(near, key=distance)[:1]


def _is_small(image: Element) -> bool:
    sizes = (image.get(side, "") for side in ("width", "height"))
    return any(
        size.isdecimal() and len(size) < 3 and int(size) < _SMALLEST_PICTURE for size in sizes
    )
