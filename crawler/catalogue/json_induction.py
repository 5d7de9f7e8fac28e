"""Learns rules over a shop's JSON from what the pages of the same products show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

from crawler.catalogue.json_values import PRICE_NAME, STOCK_NAME, Values, as_number, values_in
from crawler.documents.page import Page
from crawler.extraction.json_paths import literal
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import PagePart
from crawler.extraction.target import name_words
from crawler.extraction.wrapper import Field
from crawler.products.fields import FIELD_SPECS, MONEY_FIELDS, is_same_value, names_where
from crawler.products.reader.statements import are_alike
from crawler.products.reader.values import stock_term
from crawler.products.record import value_of
from crawler.text.keys import as_key, words_in
from crawler.text.money import rounded
from crawler.text.phrases import Phrases

FIELDS = names_where(lambda spec: (spec.kind or spec.is_offer) and not spec.derived_from)
_SCALES = (1, 0.01, 0.001, 0.0001, 0.000001)
_REDUCTION = Phrases("catalogue", "reduction")
_CHOICES = Phrases("catalogue", "variants")
_SOLD_OUT = Phrases("catalogue", "sold_out")
_MOST_AMOUNTS = 8


class JsonExample(NamedTuple):
    """A product's object in the JSON, and what the reader found on that product's page."""

    data: Mapping[str, Any]
    page: Page
    shown: Mapping[str, Any]


def learn_fields(
    examples: Sequence[JsonExample], names: Sequence[str] = FIELDS
) -> dict[str, Field]:
    """Return a field for each name that a rule reads as the pages show it, never otherwise."""
    rows = [dict(values_in(one.data)) for one in examples]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    fields = {}
    for name in names:
        if any(one.shown.get(name) for one in examples):
            candidates = [
                Field.from_json(rule) for rule in _candidates(name, paths, rows, examples)
            ]
            support = [_support(name, field, examples) for field in candidates]
            shown = sum(bool(one.shown.get(name)) for one in examples)
            # A page may have found its stock or its price elsewhere, so those must always agree.
            enough = shown if name in ("price", "availability") else min(2, shown)
            if max(support, default=0) >= enough:
                fields[name] = candidates[support.index(max(support))]
    return fields


def untaught_cases(examples: Sequence[JsonExample], price: Field | None) -> str:
    """Return an expression that is true of a product whose offer may be unlike every example's."""
    rows = [dict(values_in(one.data)) for one in examples]
    paths = list(dict.fromkeys(path for row in rows for path in row))
    cases = []
    for path in paths:
        if _REDUCTION.search(words_in(path)) and not any(_is_set(row.get(path)) for row in rows):
            cases.append(f"({path} && to_number({path}) != `0`)")
        if _CHOICES.search(words_in(holder := path.partition("[")[0])) and "(" not in holder:
            cases.append(f"{holder}[1]")
    if price:
        cases += _equal_amounts(price, paths, rows)
    return f"!!({' || '.join(dict.fromkeys(cases))})" if cases else ""


def _equal_amounts(price: Field, paths: list[str], rows: Sequence[Values]) -> Iterator[str]:
    """Yield a test for each amount that equals the price in every example, and may not always."""
    used = " ".join(rule.source.path for rule in price.rules)
    for one, other in combinations(_amount_paths(paths, rows), 2):
        if used in (one, other) and all(row.get(one) == row.get(other) for row in rows):
            yield f"{one} != {other}"


def _is_called(path: str, name: str) -> bool:
    """Return whether the path has the field's name. For a title, `name` and `label` count."""
    return bool(
        name_words(path) & (name_words(name) | ({"name", "label"} if name == "title" else set()))
    )


def _is_set(value: Any) -> bool:
    return bool(value) and as_number(value) != 0


def _candidates(
    name: str, paths: list[str], rows: list[dict[str, Any]], examples: Sequence[JsonExample]
) -> Iterator[dict[str, Any]]:
    """Yield fields in the file's format, the likeliest first."""
    paths = sorted(paths, key=lambda path: (not _is_called(path, name), "[0]." in path, len(path)))
    if name in MONEY_FIELDS:
        yield from _amount_rules(_amount_paths(paths, rows))
    elif name == "availability":
        yield from _stock_rules(paths, rows, examples)
    else:
        for path in _paths_that_show(name, paths, rows, examples):
            is_html = any(re.search(r"</?\w+[ />]|&#?\w+;", str(row.get(path))) for row in rows)
            kind = {"kind": "url"} if name == "image" else {"html": is_html}
            yield {"jmespath": path, "many": name == "authors", **kind}
    if name == "currency":
        currency = next(one.shown[name] for one in examples if one.shown.get(name))
        yield {"jmespath": literal(currency)}


def _paths_that_show(
    name: str, paths: list[str], rows: list[dict[str, Any]], examples: Sequence[JsonExample]
) -> list[str]:
    """Return the paths whose text somewhere overlaps the page's value, which few of them do."""

    def overlaps(value: Any, shown: Any) -> bool:
        own, other = (
            as_key(str(one[0] if isinstance(one, list) else one)) for one in (value, shown)
        )
        return bool(own) and (own[-40:] in other or other[:40] in own)

    pairs = [
        (row, one.shown[name])
        for row, one in zip(rows, examples, strict=True)
        if one.shown.get(name)
    ]
    return [
        path
        for path in paths
        if any(row.get(path) and overlaps(row[path], shown) for row, shown in pairs)
    ]


def _amount_paths(paths: list[str], rows: Sequence[Values]) -> list[str]:
    numeric = [path for path in paths if any(as_number(row.get(path)) for row in rows)]
    named = [
        path
        for path in numeric
        if PRICE_NAME.search(words_in(path)) or _REDUCTION.search(words_in(path))
    ]
    return (named or numeric)[:_MOST_AMOUNTS]


def _amount_rules(paths: list[str]) -> Iterator[dict[str, Any]]:
    """Yield each path in each unit, and then each with a sale's price before it."""
    chains: list[tuple[str, ...]] = [(path,) for path in paths]
    for chain in [*chains, *permutations(paths, 2)]:
        for scale in _SCALES:
            *sale, usual = chain
            tried = [f"to_number({path}) != `0` && {path} || ''" for path in sale] + [usual]
            yield {"kind": "price", "rules": [{"jmespath": path, "scale": scale} for path in tried]}


def _stock_rules(
    paths: list[str], rows: list[dict[str, Any]], examples: Sequence[JsonExample]
) -> Iterator[dict[str, Any]]:
    for path in filter(lambda path: STOCK_NAME.search(words_in(path)), paths):
        values = [row.get(path) for row in rows]
        yes, no = ("false", "true") if _SOLD_OUT.search(words_in(path)) else ("true", "false")
        meanings = {yes: "InStock", no: "OutOfStock"}
        if all(isinstance(value, bool) for value in values):
            yield {"jmespath": path, "map": meanings}
        elif all(as_number(value) is not None for value in values):
            yield {"jmespath": f"to_number({path}) > `0`", "map": meanings}
        elif all(isinstance(value, str) for value in values):
            yield {"jmespath": path}
            terms = (stock_term(one.shown.get("availability") or "") for one in examples)
            yield {"jmespath": path, "map": {v: t for v, t in zip(values, terms, strict=True) if t}}


def _support(name: str, field: Field, examples: Sequence[JsonExample]) -> int:
    """Return on how many pages the field reads what is shown, or 0 if it ever reads otherwise."""
    count = 0
    for data, page, shown in examples:
        text = field.read(PagePart(page, data, PagePart(page))).value
        value = value_of(name, text) if text else None
        if name == "list_price" and value and value <= (shown.get("price") or 0):
            value = None
        if value and shown.get(name):
            if not agree(name, value, shown[name]):
                return 0
            count += 1
        elif value and name == "list_price":
            return 0
    return count


def agree(name: str, value: Any, shown: Any) -> bool:
    """Return whether a value from the JSON is the one that the page shows."""
    if name == "description":  # A page may shorten it.
        return are_alike(value, shown)
    if name == "authors":  # Either may name only the first.
        return is_same_value(name, shown[:1], value)
    if name in MONEY_FIELDS:
        return shown in (value, rounded(value, None))
    is_text = FIELD_SPECS[name].kind is Kind.TEXT and name != "availability"
    is_slug = is_text and (" " in str(value)) != (" " in str(shown))
    return is_same_value(name, shown, value) and not is_slug
