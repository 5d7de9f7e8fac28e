"""Names for columns: from a label, or else from the markup or the kind of value."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from crawler.documents.lines import HEADINGS, enclosing, names_of
from crawler.documents.page import Element, text_of
from crawler.extraction.discovery.site import Cell, Column, Site, bare, worded
from crawler.text.keys import fold, words_in
from crawler.text.phrases import Phrases

# A crawl gives every record the first four, and `extract` the last.
RESERVED_NAMES = ("url", "site", "query", "fetched_at")
_TAKEN = (*RESERVED_NAMES, "page", "match", "uncorrected")
_STYLING = Phrases("fields", "styling")
_TYPE_CLASS = Phrases("fields", "type_class")
_FIELD_NAME = Phrases("fields", "field_name")
_NAMING_ATTRIBUTES = ("itemprop", "data-label", "data-th", "data-field", "data-testid", "data-qa")
_GENERATED = re.compile(r"^(?:css|sc|jsx|svelte)-|[:\[/]|[a-z]\d+[a-z]+\d|^_")
# Keys of JSON-LD that need the key before them, and those that add nothing to it.
_VAGUE_KEY = re.compile(r"m(?:in|ax)Value|currency|unitText|description|identifier|image")
_EMPTY_KEYS = ("value", "name", "url", "text", "itemListElement")
_START = re.compile(r"[^\W\d][^\d:$£€]{2,24}(?= [\d$£€])")
_FOLDER = re.compile(r"(?<=/)\w{3,}(?=/)|(?<=[?&])\w{4,}(?==)")
_MOST_WORDS = 6


def snake_case(label: str) -> str:
    text = re.sub(r"\(s\)|['’]", "", label).replace("%", " percent ").replace("#", " number ")
    return "_".join(fold(text).split()[:_MOST_WORDS])


def name_of_path(path: str) -> str:
    """Return `base_salary_min_value` for `JobPosting.baseSalary.value.minValue`."""
    _, first, *rest = path.split(".")
    keys = [first, *(key for key in rest if key not in _EMPTY_KEYS)]
    return snake_case(words_in(*keys[-2 if _VAGUE_KEY.fullmatch(keys[-1]) else -1 :]))


def own_name(site: Site, column: Column) -> str:
    """Return what the page calls the value, in words beside it or in its markup, or ""."""
    cell = next(iter(column.cells.values()))
    names = [name for holder in _holders(cell) for name in _names_of(site, holder)]
    stated = (holder.get(name) for holder in _holders(cell) for name in _NAMING_ATTRIBUTES[:4])
    return (
        next(filter(is_field_name, names), "")
        or _words_beside(site, column)
        or snake_case(words_in(next(filter(None, stated), "")))
        or _folder_of_links(column)
    )


def _words_beside(site: Site, column: Column) -> str:
    """Return the words that always stand beside the value: "Closes 1 June", "159 Rank"."""
    starts = {start[0] if (start := _START.match(text)) else "" for text in column.texts}
    if len(starts) == 1 and is_field_name(start_words := starts.pop()):
        return snake_case(start_words)
    page, cell = next(iter(column.cells.items()))
    pieces = worded(site.pieces_at(page, cell.line))
    others = [piece for piece in pieces if bare(piece.text) != cell.text]
    if len(pieces) != 2 or len(others) != 1 or enclosing(others[0].element, "a") is not None:
        return ""
    text = bare(others[0].text)
    is_label = 1 < len(text) < 25 and site.is_shared(text) and not re.search(r"\d", text)
    return snake_case(text) if is_label else ""


def _folder_of_links(column: Column) -> str:
    """Return `employer` for values that link to `/employer/…`."""
    folders = []
    for cell in column.cells.values():
        link = None if cell.node.element is None else enclosing(cell.node.element, "a")
        steps = _FOLDER.findall("" if link is None else link.get("href", ""))
        folders.append({step for step in steps if _FIELD_NAME.is_all_of(words_in(step))})
    return snake_case(min(set.intersection(*folders), default=""))


def name_by_surroundings(site: Site, column: Column) -> str:
    """Return the heading just above the value, or a telling name of a box around it, or ""."""
    page, cell = next(iter(column.cells.items()))
    for line in site.lines[page][max(cell.line - 1, 0) : cell.line + 1]:
        if line.block.tag in HEADINGS and site.is_shared(line.text) and len(line.text) < 40:
            return snake_case(line.text)
    element = cell.node.element
    boxes = [] if element is None else list(element.iterancestors())[:3]
    names = (_names_of(site, box) for box in boxes if box not in site.around_heading)
    return next((name for found in names for name in found if is_field_name(name)), "")


def name_by_class(site: Site, column: Column) -> str:
    """Return any name that the value's own elements have, or ""."""
    every = _holders(next(iter(column.cells.values())))
    # Many classes on one element mostly style it.
    holders = (holder for holder in every if len(holder.get("class", "").split()) <= 2)
    return next((name for holder in holders for name in _names_of(site, holder)), "")


def is_field_name(name: str) -> bool:
    return bool(_FIELD_NAME.search(words_in(name)))


def is_main_field_name(name: str) -> bool:
    """Return whether each of the name's words is a common field's: `brand_name`."""
    return all(map(_FIELD_NAME.is_all_of, name.split("_")))


def is_named_as_field(element: Element) -> bool:
    return bool(element.get("itemprop")) or is_field_name(names_of(element))


def _holders(cell: Cell) -> Iterator[Element]:
    """Yield the value's element, and those around it that hold little else."""
    element = cell.node.element
    line = [] if element is None else [element, *element.iterancestors()][:3]
    for holder in line:
        is_more = len(text_of(holder).split()) > len(cell.text.split()) + 4
        if (is_more and holder is not element) or holder.tag in ("body", "main"):
            return
        yield holder


def unique_name(name: str, taken: Collection[str]) -> str:
    if name in _TAKEN or name.startswith("input_"):
        name = f"item_{name}"
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(one for one in (name, *numbered) if one not in taken)


def _names_of(site: Site, element: Element) -> Iterator[str]:
    if itemprop := element.get("itemprop", "").split():
        yield snake_case(words_in(itemprop[0]))
    given = [element.get(attribute, "") for attribute in _NAMING_ATTRIBUTES[1:]]
    # Of several classes, the last is mostly the most exact.
    marks = [*element.get("class", "").split()[::-1], element.get("id", "")]
    for mark in (*given, *filter(site.is_usual_name, marks)):
        mark = re.sub(r"__(?=[\w-]*[\dA-Z])[\w-]{5}$", "", mark)  # a build's hash
        if not (_GENERATED.search(mark) or _TYPE_CLASS.search(words_in(mark))):
            words = words_in(re.split(r"__|\$|--", mark)[-1]).split()
            meant = [one for one in words if not (one[0].isdigit() or _STYLING.is_all_of(one))]
            if len("".join(meant)) > 2 and re.search("[aeiouy]", "".join(meant)):
                yield snake_case(" ".join(dict.fromkeys(meant[-2:])))
