"""A shop's JSON: the wrappers that read its answers, and the products in an answer."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from crawler.catalogue.addresses import Extent
from crawler.catalogue.paging import with_parameter
from crawler.documents.json_data import parse_json
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.json_paths import selected
from crawler.extraction.wrapper import Wrapper
from crawler.navigation.links import is_query_name
from crawler.products.record import Record, keys_of, record_of

FORMAT = 1
# Fields of a wrapper that steer the crawl, and are no part of a record.
STEERING = ("url", "needs_page", "category_urls", "variants_url")
URL, NEEDS_PAGE, CATEGORY_URLS, VARIANTS_URL = STEERING
SLOT = "{}"
_TEXTS = ("page_url", "item_url", "list_url", "currency")
_WRAPPERS = ("lists", "items", "variants")


class Listed(NamedTuple):
    """A product that a source names. Without `records`, only its own page can tell the rest."""

    url: str
    records: list[Record] | None = None
    # Its row in a list, if that names the address of variants that its page lacks.
    row: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class ShopApi:
    """Reads a shop's lists of products in JSON and, if it has one, its answer for one product."""

    name: str
    lists: Wrapper | None = None
    items: Wrapper | None = None
    # A product's page and its JSON, each with a SLOT for what names the product.
    page_url: str = ""
    item_url: str = ""
    list_url: str = ""  # the first page of the list that was read last
    # Reads what the list leaves out of a product's variants, at `item_url` or its `variants_url`.
    variants: Wrapper | None = None
    currency: str = ""  # that every request asks for

    def products_in(self, answer: Page, extent: Extent | None = None) -> list[Listed]:
        """Return a list's products, or those in the extent. Raises UnreadableJsonError."""
        assert self.lists is not None
        by_url: dict[str, list[dict[str, Any]]] = {}
        for row in self.lists.extract_rows(answer):
            categories = row.get(CATEGORY_URLS) or ()
            is_outside = extent and CATEGORY_URLS in row and not any(map(extent.holds, categories))
            if isinstance(url := row.get(URL), str) and not is_outside:
                by_url.setdefault(url, []).append(row)
        return [
            Listed(url, records_in(rows), rows[0] if rows[0].get(VARIANTS_URL) else None)
            for url, rows in by_url.items()
        ]

    def urls_in(self, answer: Page) -> list[str]:
        """Return the addresses of a list's products. Raises UnreadableJsonError."""
        return [one.url for one in self.for_addresses().products_in(answer)]

    def is_empty_list(self, answer: Page) -> bool:
        """Return whether the list is there and has no rows, unlike an error's answer."""
        source = self.lists and (self.lists.groups or self.lists.rows)
        return bool(
            source and selected(f"({source.path}) == `[]`", parse_json(answer.html)) == [True]
        )

    def for_addresses(self) -> ShopApi:
        """Return rules that leave every value to the products' pages."""
        if not self.lists:
            return ShopApi(self.name)
        fields = {
            name: one for name, one in self.lists.fields.items() if name in (URL, CATEGORY_URLS)
        }
        return ShopApi(self.name, replace(self.lists, fields=fields), currency=self.currency)

    def product_in(self, answer: Page, url: str) -> Listed | None:
        """Return the product of the page `url` from its own JSON. Raises UnreadableJsonError."""
        assert self.items is not None
        rows = [row for row in self.items.extract_rows(answer) if row.get("title")]
        return Listed(url, records_in(rows)) if rows else None

    def name_in(self, page_url: str) -> str | None:
        """Return what fills the slot of a product's page, if its JSON can be asked for."""
        before, _, after = self.page_url.partition(SLOT)
        found = re.fullmatch(f"{re.escape(before)}([^/?&#]+){re.escape(after)}", page_url)
        return found[1] if found else None

    def json_of(self, page_url: str) -> str | None:
        """Return the address of the JSON for the product of this page, if there is one."""
        return self._item_url_of(page_url) if self.items else None

    def variants_url(self, listed: Listed) -> str | None:
        """Return the address of the JSON for the product's variants, if there is one."""
        if not self.variants:
            return None
        return listed.row[VARIANTS_URL] if listed.row else self._item_url_of(listed.url)

    def _item_url_of(self, page_url: str) -> str | None:
        name = self.name_in(page_url)
        return name and self.item_url.replace(SLOT, name)

    def in_currency(self, url: str) -> str:
        return with_parameter(url, "currency", self.currency) if self.currency else url

    @property
    def assumed_currency(self) -> str:
        """The currency that the rules give every price, where the JSON itself names none."""
        for wrapper in filter(None, (self.lists, self.items)):
            field = wrapper.fields.get("currency")
            if field and (code := re.fullmatch("'([A-Z]{3})'", field.rules[0].source.path)):
                return code[1]
        return ""

    def search_for(self, code: str) -> str | None:
        """Return the address that searches the list, if the pages left a query in it empty."""
        pairs = parse_qsl(self.list_url.partition("?")[2], keep_blank_values=True)
        name = next((name for name, value in pairs if not value and is_query_name(name)), None)
        return name and with_parameter(self.list_url, name, code)

    @property
    def has_values(self) -> bool:
        return bool(self.lists and "title" in self.lists.fields)

    def to_json(self) -> dict[str, Any]:
        texts = {name: text for name in _TEXTS if (text := getattr(self, name))}
        rules = {name: one.to_json() for name in _WRAPPERS if (one := getattr(self, name))}
        return {"format": FORMAT, "name": self.name, **texts, **rules}

    @classmethod
    def from_json(cls, data: Any) -> ShopApi:
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f'The rules for a shop\'s JSON are an object with "format": {FORMAT}.')
        parts: dict[str, Any] = {name: str(data.get(name, "")) for name in _TEXTS}
        parts |= {name: Wrapper.from_json(data[name]) for name in _WRAPPERS if name in data}
        api = cls(str(data.get("name", "its JSON")), **parts)
        if api.items and not (SLOT in api.page_url and SLOT in api.item_url):
            raise InputError(f'"items" needs "page_url" and "item_url", each with {SLOT} in it.')
        return api


def records_in(rows: list[dict[str, Any]]) -> list[Record] | None:
    """Return a record for each variant that has its own code, and one for all the others."""
    if any(row.get(NEEDS_PAGE) == "true" or not row.get("title") for row in rows):
        return None
    by_key: dict[str, list[Record]] = {}
    for row in rows:
        record = record_of({name: text for name, text in row.items() if name not in STEERING})
        own_code = record["sku"] or record["gtin"]
        record["variant"] = (record["variant"] or own_code) if len(rows) > 1 else None
        by_key.setdefault(next(iter(keys_of(record)), ""), []).append(record)
    if any(len({one["price"] for one in alike}) > 1 for alike in by_key.values()):
        return None  # The page shows which of them is the product's price.
    return list(map(_joined, by_key.values()))


def _joined(alike: list[Record]) -> Record:
    """Return one record, with no variant name, for variants that no code tells apart."""
    best = min(alike, key=lambda one: one["availability"] != "InStock")
    return best | {"variant": None} if len(alike) > 1 else best
