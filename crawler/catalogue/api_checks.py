"""Checks an engine's JSON against a few of its products' pages, before its values are trusted."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.catalogue.api import ShopApi
from crawler.catalogue.api_learning import SampleProduct, rows_by_url
from crawler.catalogue.json_induction import FIELDS, JsonExample, agree, learn_fields
from crawler.catalogue.json_values import unlike_one_another, values_in
from crawler.documents.page import Page
from crawler.extraction.rules import RuleScope
from crawler.extraction.wrapper import Field, Wrapper
from crawler.products.fields import OFFER_FIELDS
from crawler.products.reader.books import read_book
from crawler.products.reader.statements import are_alike
from crawler.products.record import Record, keys_of

_FEWEST, _MOST = 3, 6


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
    chosen = unlike_one_another([dict(values_in(row)) for row in rows.values()], _FEWEST, _MOST)
    return [urls[place] for place in chosen]


def checked_api(
    api: ShopApi, answer: Page, products: Sequence[SampleProduct]
) -> tuple[ShopApi, str]:
    """Return the rules with what the pages add, or rules for the addresses alone and the reason."""
    assert api.lists is not None
    records = {one.url: one.records or [] for one in api.products_in(answer)}
    pairs = [
        (record, read_book(product.page, next(iter(keys_of(record)), None)).fields)
        for product in products
        for record in _comparable(records[product.url], product.page)
    ]
    if objection := _objection(pairs):
        return api.for_addresses(), objection
    rows = rows_by_url(answer, api.lists)
    examples = [JsonExample(rows[one.url], one.page, one.shown) for one in products]
    # A variant's codes and prices are not the product's, so only the engine's own rules read them.
    lacking = [
        name for name in FIELDS if name not in (*api.lists.fields, "gtin", "mpn", "list_price")
    ]
    learned = learn_fields(examples, lacking)
    if api.lists.groups:
        learned = {name: _for_the_group(field) for name, field in learned.items()}
    return replace(api, lists=replace(api.lists, fields={**api.lists.fields, **learned})), ""


def _comparable(records: list[Record], page: Page) -> list[Record]:
    """Return the records of which the page speaks: it may show just one of the variants."""
    keys = set(read_book(page).keys)
    named = [record for record in records if keys.intersection(keys_of(record))]
    price = read_book(page).fields["price"]
    alike = [
        one for one in records if price and one["price"] and agree("price", one["price"], price)
    ]
    if len(named) > 1 and not read_book(page).variants:
        named = []
    return named[:_MOST] or (alike or records)[:1]


def _objection(pairs: Sequence[tuple[Record, Mapping[str, Any]]]) -> str:
    if not any(shown["price"] or not record["price"] for record, shown in pairs):
        return "could not be checked against any product's page"
    for record, shown in pairs:
        if not are_alike(record["title"] or "", shown["title"] or ""):
            return f"has another title than the page of {record['title']}"
        for name in OFFER_FIELDS:
            if (
                name != "list_price"
                and record[name]
                and shown[name]
                and not agree(name, record[name], shown[name])
            ):
                return f"has another {name} than the page of {record['title']}"
    if all(not keys_of(record) and keys_of(shown) for record, shown in pairs):
        return "lacks the codes that the pages show"
    return ""


def _for_the_group(field: Field) -> Field:
    rules = (
        replace(rule, source=replace(rule.source, scope=RuleScope.GROUP)) for rule in field.rules
    )
    return replace(field, rules=tuple(rules))
