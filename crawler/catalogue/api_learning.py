"""Compares a shop's JSON with its pages, to learn an unknown API and to check an engine's."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from crawler.catalogue.api import NEEDS_PAGE, SLOT, URL, ShopApi
from crawler.catalogue.json_induction import (
    FIELDS,
    JsonExample,
    agree,
    learn_fields,
    untaught_cases,
)
from crawler.catalogue.json_values import lists_in, unlike_one_another, values_in
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page
from crawler.extraction.json_paths import literal, selected
from crawler.extraction.rules import Language, RuleScope, Source
from crawler.extraction.wrapper import Field, Wrapper
from crawler.products.fields import OFFER_FIELDS
from crawler.products.reader.books import read_book
from crawler.products.reader.statements import are_alike
from crawler.products.record import Record, keys_of
from crawler.text.keys import as_key

NAME = "the JSON that its pages load"
_FEWEST_PAGES, _MOST_PAGES = 3, 6  # to compare with the JSON
_MOST_ROWS = 120
_MOST_VALUES_IN_URL = 6


class ListCall(NamedTuple):
    """The call whose answer a page drew as its list."""

    answer: Page
    # Reads each row's `url`, and nothing else.
    wrapper: Wrapper


class SampleProduct(NamedTuple):
    url: str  # as its list links to it
    page: Page
    shown: Mapping[str, Any]
    calls: Sequence[Page]


def find_list_call(calls: Sequence[Page], titles: Mapping[str, str]) -> ListCall | None:
    """Return the call that gave the list's items. `titles` has each one's title by its address."""
    urls = {as_key(title): url for url, title in titles.items()}
    for answer in calls:
        for path, rows in lists_in(_data(answer)):
            pairs = [
                (row, url)
                for row in rows[:_MOST_ROWS]
                if (url := next(filter(None, (urls.get(as_key(one)) for one in _texts(row))), None))
            ]
            if len(pairs) >= max(2, len(urls) / 2) and (expression := _url_expression(pairs)):
                field = Field.from_json({"jmespath": expression, "kind": "url"})
                return ListCall(answer, Wrapper({URL: field}, rows=Source(path, Language.JMESPATH)))
    return None


def rows_by_url(answer: Page, wrapper: Wrapper) -> dict[str, Mapping[str, Any]]:
    """Return each product's whole object in a list's answer."""
    outermost = wrapper.groups or wrapper.rows
    assert outermost is not None
    path = wrapper.fields[URL].rules[0].source.path
    return {
        url: row
        for row in selected(outermost.path, _data(answer))
        for address in selected(path, row)
        if isinstance(row, dict) and (url := answer.absolute(str(address)))
    }


def learn_api(call: ListCall | None, products: Sequence[SampleProduct]) -> ShopApi:
    """Return the rules that read what the drawn pages show.

    A list that lacks some of it gives only addresses, if each product has an answer with more.
    """
    page_url, item_url, answers = _item_calls(products)
    examples = [
        JsonExample(data, one.page, one.shown) for data, one in zip(answers, products, strict=False)
    ]
    items = _fields(examples)
    lists = None
    if call:
        rows = rows_by_url(call.answer, call.wrapper)
        fields = _fields([JsonExample(rows[one.url], one.page, one.shown) for one in products])
        fields = {} if items.keys() - fields.keys() - {NEEDS_PAGE} else fields
        lists = Wrapper({**call.wrapper.fields, **fields}, rows=call.wrapper.rows)
    wrapper = Wrapper(items, rows=Source("@", Language.JMESPATH)) if items else None
    slots = (page_url, item_url) if items else ("", "")
    return ShopApi(NAME, lists, wrapper, *slots, call.answer.url if call else "")


def _fields(examples: Sequence[JsonExample]) -> dict[str, Field]:
    """Return no field unless the rules read the title, and any price, stock and code that show."""
    fields = learn_fields(examples)

    def lacks(*names: str) -> bool:
        shown = sum(any(one.shown.get(name) for name in names) for one in examples)
        return shown > len(examples) / 2 and not fields.keys() & set(names)

    if "title" not in fields or lacks("price") or lacks("availability") or lacks("gtin", "sku"):
        return {}
    if cases := untaught_cases(examples, fields.get("price")):
        fields[NEEDS_PAGE] = Field.from_json({"jmespath": cases})
    return fields


def _item_calls(products: Sequence[SampleProduct]) -> tuple[str, str, list[Mapping[str, Any]]]:
    """Return how a product's page and its own JSON are addressed, and each product's answer."""
    found = [dict(_own_calls(product)) for product in products]
    for templates in found[0] if len(found) > 1 else ():
        if all(templates in calls for calls in found):
            return *templates, [calls[templates] for calls in found]
    return "", "", []


def _own_calls(product: SampleProduct) -> Iterator[tuple[tuple[str, str], Mapping[str, Any]]]:
    title = as_key(product.shown.get("title") or "")
    for answer in product.calls:
        data = _data(answer)
        data = data[0] if isinstance(data, list) and len(data) == 1 else data
        if isinstance(data, dict) and any(as_key(text) == title for text in _texts(data)):
            for name in re.split(r"[/?&#=]|\.html?$", product.url.split("/", 3)[-1]):
                page_url, item_url = (_with_slot(url, name) for url in (product.url, answer.url))
                if page_url and item_url:
                    yield (page_url, item_url), data


def _url_expression(pairs: Sequence[tuple[Mapping[str, Any], str]]) -> str | None:
    """Return the expression that makes the address of a row's page from the row's values."""
    for row, url in pairs[:3]:
        values = {
            path: str(value)
            for path, value in values_in(row)
            if type(value) in (str, int) and _place_of(str(value), url)
        }
        paths = sorted(values, key=lambda path: -len(values[path]))[:_MOST_VALUES_IN_URL]
        for chosen in (one for count in (1, 2, 3) for one in combinations(paths, count)):
            expression = _joined(url, {path: values[path] for path in chosen})
            if sum(selected(expression, one) == [own] for one, own in pairs) >= 0.8 * len(pairs):
                return expression
    return None


def _joined(url: str, values: Mapping[str, str]) -> str:
    places = sorted((_place_of(value, url) or (0, 0), path) for path, value in values.items())
    parts, at = [], 0
    for (start, end), path in places:
        parts += [literal(url[at:start]), f"to_string({path})"]
        at = end
    parts = [part for part in (*parts, literal(url[at:])) if part != "''"]
    # A row that lacks a value, such as a banner, has no address.
    return f"{' && '.join(values)} && join('', [{', '.join(parts)}]) || ''"


def _place_of(text: str, url: str) -> tuple[int, int] | None:
    """Return where the text last stands in the address as whole words."""
    places = [
        one.span() for one in re.finditer(rf"(?<![^\W_](?=\w)){re.escape(text)}(?![^\W_])", url)
    ]
    return places[-1] if places and text else None


def _with_slot(url: str, name: str) -> str | None:
    place = _place_of(name, url)
    return place and f"{url[: place[0]]}{SLOT}{url[place[1] :]}"


def _texts(data: Mapping[str, Any]) -> Iterator[str]:
    return (value for _, value in values_in(data) if isinstance(value, str) and len(value) < 500)


def _data(answer: Page) -> Any:
    with suppress(UnreadableJsonError):
        return parse_json(answer.html)
    return None


def pages_to_check(
    answer: Page, wrapper: Wrapper, among: Collection[str] | None = None
) -> list[str]:
    """Return the addresses of a few products that are unlike one another."""
    rows = {
        url: row
        for url, row in rows_by_url(answer, wrapper).items()
        if among is None or url in among
    }
    urls = list(rows)
    chosen = unlike_one_another(
        [dict(values_in(row)) for row in rows.values()], _FEWEST_PAGES, _MOST_PAGES
    )
    return [urls[place] for place in chosen]


def checked_api(
    api: ShopApi, answer: Page, products: Sequence[SampleProduct]
) -> tuple[ShopApi, str]:
    """Return the rules with what the pages add, or rules for the addresses alone and the reason."""
    lists = api.lists
    assert lists is not None
    # A product with variants can be compared too, by its lowest price.
    values = {name: field for name, field in lists.fields.items() if name != NEEDS_PAGE}
    listed = replace(api, lists=replace(lists, fields=values)).products_in(answer)
    records = {one.url: one.records or [] for one in listed}
    if objection := objection_to([(records[one.url], one.page) for one in products]):
        return api.for_addresses(), objection
    rows = rows_by_url(answer, lists)
    examples = [JsonExample(rows[one.url], one.page, one.shown) for one in products]
    # A variant's codes and prices are not the product's, so only the engine's own rules read them.
    lacking = [name for name in FIELDS if name not in (*lists.fields, "gtin", "mpn", "list_price")]
    learned = learn_fields(examples, lacking)
    if lists.groups:
        learned = {name: _for_the_group(field) for name, field in learned.items()}
    if api.variants and "currency" in learned:
        api = replace(api, variants=_with_fields(api.variants, {"currency": learned["currency"]}))
    return replace(api, lists=_with_fields(lists, learned)), ""


def objection_to(products: Sequence[tuple[list[Record], Page]]) -> str:
    """Return how the JSON's records differ from their products' pages, or "" if they agree."""
    pairs = [
        (record, read_book(page, next(iter(keys_of(record)), None)).fields)
        for records, page in products
        for record in _comparable(records, page)
    ]
    if not any(shown["price"] or not record["price"] for record, shown in pairs):
        return "could not be checked against any product's page"
    for record, shown in pairs:
        if name := _differing_field(record, shown):
            return f"has another {name} than the page of {record['title']}"
    if all(not keys_of(record) and keys_of(shown) for record, shown in pairs):
        return "lacks the codes that the pages show"
    return ""


def _comparable(records: list[Record], page: Page) -> list[Record]:
    """Return the records that the page shows, which may be just one of the variants."""
    keys = set(read_book(page).keys)
    named = [record for record in records if keys.intersection(keys_of(record))]
    price = read_book(page).fields["price"]
    alike = [
        one for one in records if price and one["price"] and agree("price", one["price"], price)
    ]
    if len(named) > 1 and not read_book(page).variants:
        named = []
    return named[:_MOST_PAGES] or (alike or records)[:1]


def _differing_field(record: Record, shown: Mapping[str, Any]) -> str | None:
    if not are_alike(record["title"] or "", shown["title"] or ""):
        return "title"
    stated = (
        name for name in OFFER_FIELDS if name != "list_price" and record[name] and shown[name]
    )
    return next((name for name in stated if not agree(name, record[name], shown[name])), None)


def _with_fields(wrapper: Wrapper, more: Mapping[str, Field]) -> Wrapper:
    return replace(wrapper, fields={**wrapper.fields, **more})


def _for_the_group(field: Field) -> Field:
    rules = (
        replace(rule, source=replace(rule.source, scope=RuleScope.GROUP)) for rule in field.rules
    )
    return replace(field, rules=tuple(rules))
