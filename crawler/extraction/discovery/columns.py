"""From pages of one template to a wrapper with named, typed columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import mean, median

from crawler.documents.page import Page
from crawler.extraction.discovery.choosing import repeated, worth
from crawler.extraction.discovery.fitting import rules_for
from crawler.extraction.discovery.labelled import labelled_columns
from crawler.extraction.discovery.markup import markup_columns, page_title_column
from crawler.extraction.discovery.naming import (
    name_by_class,
    name_by_surroundings,
    own_name,
    unique_name,
)
from crawler.extraction.discovery.places import heading_column, place_columns, text_column
from crawler.extraction.discovery.site import TITLE_NAME, Column, Origin, Site
from crawler.extraction.discovery.splitting import typed_parts, unit_of
from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.learner import Induction, landmarks
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import Rule, Trim
from crawler.extraction.typed_fields import currency_field, typed_field
from crawler.extraction.wrapper import Field, Wrapper
from crawler.text.keys import as_key, words_in

MAX_COLUMNS = 40
MOST_PAGES = 25
_FEW_COLUMNS = 10
_PROSE = 100
_SHAPES = {
    "email": re.compile(r"\S+@\S+\.\w+"),
    "location": re.compile(r"[A-Z][\w .'-]{2,30}, [A-Z]{2},?(?: [\d-]{5,10})?"),
    "code": re.compile(r"(?=\D*\d)[A-Z\d][A-Z\d./_-]{4,24}"),
}
_NAMES_OF_TEXTS = ("description", "summary", "title", "name")
_NAMERS = (Origin.HEADING, Origin.LABEL, Origin.MARKUP, Origin.CAPTION, Origin.PLACE)
# A column that only its place speaks for needs this worth to be a second `price` or `text`.
_WORTH_A_NUMBER = 2.6


def discover(pages: Sequence[Page]) -> Induction:
    """Learn a wrapper for what varies between pages of one template."""
    pages = list({page.html: page for page in pages}.values())[:MOST_PAGES]
    if len(pages) < 2:
        reason = "fields are found by comparing pages, and that takes two or more that differ"
        return Induction(Wrapper({}), {"any field": reason})
    site = Site(pages)
    finder = Finder(pages, ())
    rules_of = cache(lambda column: rules_for(column, pages, finder))
    scores = {column: worth(site, column) for column in _all_columns(site)}
    fields: dict[Column, Field] = {}
    for column in sorted(filter(scores.__getitem__, scores), key=lambda one: -scores[one]):
        if twin := repeated(site, column, list(fields)):
            _take_name(site, twin, column)
        elif rules := rules_of(column.whole or column):
            field = _field(column, rules, pages)
            if field.present:
                fields[column] = field
        if len(fields) == MAX_COLUMNS:
            break
    named = _named(site, fields, scores)
    if not named:
        return Induction(Wrapper({}), {"any field": "the pages share no place whose text varies"})
    return Induction(Wrapper(named, landmarks(list(named.values())[:8], pages)), {})


def _all_columns(site: Site) -> list[Column]:
    heading, text, page_title = heading_column(site), text_column(site), page_title_column(site)
    cells = text.cells.values() if text else []
    boxes = {cell.node.element for cell in cells if cell.node.element is not None}
    labelled, taken = labelled_columns(site, boxes)
    if site.are_rows and _is_among(heading, labelled):
        heading = None  # The table's column has a better name, and a type.
    columns = [heading, *labelled, *markup_columns(site), text, *place_columns(site, taken, boxes)]
    parts = []
    for column in filter(None, columns):
        column.name = column.name or own_name(site, column)
        if column is text:
            column.name = column.name or name_by_surroundings(site, column) or "description"
        parts += typed_parts(column)
    if page_title and heading:
        # It adds only what it runs together with the heading.
        return [*parts, *typed_parts(page_title)[1:]]
    return (
        [*parts, replace(page_title, origin=Origin.HEADING, name="title")] if page_title else parts
    )


def _is_among(column: Column | None, others: Sequence[Column]) -> bool:
    return column is not None and any(one.texts == column.texts for one in others)


def _take_name(site: Site, kept: Column, repeat: Column) -> None:
    """Give a column the better name of one that repeats it."""
    if kept.origin is Origin.HEADING:
        is_apt = site.are_rows or bool(TITLE_NAME.search(words_in(repeat.name)))
        is_better = repeat.origin is Origin.LABEL and is_apt
    else:
        is_better = not kept.name or _NAMERS.index(repeat.origin) < _NAMERS.index(kept.origin)
    if is_better and repeat.name and repeat.kind is kept.kind:
        kept.name = repeat.name


def _field(column: Column, rules: Sequence[Rule], pages: Sequence[Page]) -> Field:
    cuts = {name: mark for name, mark in vars(column.cut).items() if mark}

    def with_cuts(trim: Trim) -> Trim:
        return replace(replace(trim, **cuts), before=trim.before + column.cut.before)

    is_list = column.many or bool(column.cut.split and not column.cut.part)
    chain = tuple(Rule(rule.source, with_cuts(rule.trim)) for rule in rules)
    form = column.form
    if column.kind is Kind.URL:
        form = next(iter(column.cells)).absolute("/") or ""
    elif column.kind is Kind.ISBN:
        form = "isbn10" if all(len(as_key(text)) == 10 for text in column.texts) else "isbn13"
    found = len(column.cells)
    field = Field(chain, column.kind, form, is_list, matched=found, samples=found)
    field = typed_field(column.name, field, pages)
    confidence = round(min(field.present * len(pages), found) / (found + 1), 2)
    return replace(field, form=column.form or field.form, confidence=confidence)


def _named(
    site: Site, fields: dict[Column, Field], scores: dict[Column, float]
) -> dict[str, Field]:
    """Name the fields, add their amounts' currencies, and put them in order."""
    names = _names(site, list(fields), scores)
    named = {name: (column, fields[column]) for name, column in names.items()}
    for name, (column, field) in list(named.items()):
        currency_name = f"{name}_currency"
        if currency_name not in named and (currency := currency_field(field, site.pages)):
            named[currency_name] = column, currency
    while len(named) > MAX_COLUMNS:
        weakest = min((column for column, _ in named.values()), key=scores.__getitem__)
        named = {name: pair for name, pair in named.items() if pair[0] is not weakest}
    as_found = sorted(named, key=lambda name: list(scores).index(named[name][0]))
    order = sorted(as_found, key=lambda name: _rank(site, named[name][0], scores))
    return {name: named[name][1] for name in order}


def _names(site: Site, columns: Sequence[Column], scores: dict[Column, float]) -> dict[str, Column]:
    """Give each column a name of its own. The most telling have the first choice."""
    named: dict[str, Column] = {}
    labels = {column.name for column in columns if column.origin is Origin.LABEL}
    for column in sorted(columns, key=lambda one: one.origin is Origin.PLACE):
        name = column.name if _suits(column) else _plain_name(site, column)
        if column.origin is Origin.HEADING and name in labels:
            name = "heading"  # The page itself calls another value its title.
        is_weak = column.kind is Kind.PRICE or scores[column] < _WORTH_A_NUMBER
        is_second = name in named and column.origin is Origin.PLACE
        if not (is_weak and is_second and len(named) > _FEW_COLUMNS):
            named[unique_name(name, named)] = column
    return named


def _suits(column: Column) -> bool:
    """Return whether it has a name that may be right. A date in a `description` box is none."""
    is_borrowed = column.origin is Origin.PLACE and column.name in _NAMES_OF_TEXTS
    return bool(column.name) and not (is_borrowed and column.kind is not Kind.TEXT)


def _rank(site: Site, column: Column, scores: dict[Column, float]) -> tuple[int, float]:
    """Sort the title first, then the telling columns and the others, each in the page's order."""
    line = median(cell.line for cell in column.cells.values())
    if site.are_rows and column.origin in (Origin.LABEL, Origin.HEADING):
        return 0, line
    if column.origin is Origin.HEADING:
        return 0, 0
    is_long = column.kind is Kind.URL or mean(map(len, column.texts)) > _PROSE
    return 1 if scores[column] >= 3 and not is_long else 2, line


def _plain_name(site: Site, column: Column) -> str:
    if column.kind not in (Kind.TEXT, Kind.NUMBER):
        return "link" if column.kind is Kind.URL else str(column.kind)
    for name, shape in _SHAPES.items():
        if mean(bool(shape.fullmatch(text)) for text in column.texts) > 0.7:
            return name
    if all(site.heading_text(page).startswith(one.text) for page, one in column.cells.items()):
        return "name"
    if mean(map(len, column.texts)) > _PROSE:
        return name_by_surroundings(site, column) or "description"
    unit = unit_of(column) if column.kind is Kind.NUMBER else ""
    return (
        unit
        or name_by_surroundings(site, column)
        or name_by_class(site, column)
        or column.kind.value
    )
