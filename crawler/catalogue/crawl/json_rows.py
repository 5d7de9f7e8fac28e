"""Reading single products from a shop's JSON: their variants, and stored listings again."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from scrapy.http import Response

from crawler.catalogue.api import STEERING, Listed, ShopApi, records_in
from crawler.catalogue.api_learning import objection_to
from crawler.catalogue.paging import next_by_number, next_url
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.urls import product_identity
from crawler.engine.page_loader import page_and_fetch
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.engine.run import Run
from crawler.engine.saved_rules import SavedRules
from crawler.extraction.subject import Task
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.fields import OFFER_FIELDS
from crawler.products.reader.books import read_book
from crawler.products.record import Record
from crawler.store.listings import FetchInfo
from crawler.text.codes import code_key

_ACCEPT_JSON = {"Accept": "application/json"}
# Shopify's answers name their currency only in this cookie.
_CURRENCY_COOKIE = re.compile(rb"cart_currency=([A-Z]{3})\b")
_VARIANTS_PER_PAGE = 100
_MOST_VARIANTS = 3000
_PAGES_TO_CONFIRM = 3


def saved_api(run: Run, site: str) -> SavedRules[ShopApi]:
    return SavedRules(run, site, "products-api", ShopApi.from_json, ShopApi.to_json)


def other_currency(api: ShopApi, response: Response) -> str | None:
    """Return the answer's currency, if it says that this is not the one that the rules assume."""
    cookies = map(_CURRENCY_COOKIE.match, response.headers.getlist("Set-Cookie"))
    codes = (cookie[1].decode() for cookie in cookies if cookie and api.assumed_currency)
    return next((code for code in codes if code != api.assumed_currency), None)


async def fetch_json(
    fetch: Callable[..., Awaitable[Response]], api: ShopApi | None, url: str
) -> Response:
    """Ask for JSON in the shop's currency. Raises FetchError if it comes in another."""
    response = await fetch(api.in_currency(url) if api else url, headers=_ACCEPT_JSON)
    if api and (code := other_currency(api, response)):
        raise FetchError(Outcome.FAILED, f"its prices are in {code}, not {api.assumed_currency}")
    return response


async def with_variants(
    fetch: Callable[[str], Awaitable[Response]], api: ShopApi, listed: Listed
) -> tuple[Listed, FetchInfo]:
    """Return the product with the records from its variants' JSON. Raises UnreadableJsonError."""
    url = api.variants_url(listed)
    assert url is not None
    assert api.variants is not None
    own = (*STEERING, *OFFER_FIELDS)
    shared = {name: text for name, text in (listed.row or {}).items() if name not in own}
    rows: list[dict[str, Any]] = []
    while len(rows) < _MOST_VARIANTS:
        answer, info = page_and_fetch(await fetch(url))
        found = api.variants.extract_rows(answer)
        rows += [shared | {name: text for name, text in row.items() if text} for row in found]
        if not rows:
            raise UnreadableJsonError("it lists no variants")
        if not listed.row or len(found) < _VARIANTS_PER_PAGE:
            return Listed(listed.url, records_in(rows)), info
        url = next_by_number(url, len(found))
    raise UnreadableJsonError(f"it lists more than {_MOST_VARIANTS:,} variants")


class JsonRows:
    """A Revisitor's source of rows. Owns what it has read of the shop's list so far."""

    def __init__(self, writer: RecordWriter) -> None:
        self._loader = writer.loader
        saved = saved_api(writer.run, writer.site)
        self._api = saved.value
        self._next_url = self._api.list_url if self._api else ""
        self._listed: dict[str, tuple[Listed, FetchInfo]] = {}
        self._is_currency_sure = saved.edited or not (self._api and self._api.assumed_currency)
        self._checks_left = _PAGES_TO_CONFIRM
        self._lock = asyncio.Lock()

    async def __call__(self, task: Task, url: str) -> ItemRows | None:
        """Return the product's rows, or None if only its page can tell."""
        if self._api is None or not (self._is_currency_sure or self._checks_left):
            return None
        with suppress(FetchError, UnreadableJsonError):
            listed, info = await self._product(self._api, task, url)
            if listed and listed.records and await self._confirms(self._api, url, listed.records):
                return ItemRows(url, listed.records, task, FetchInfo(info.fetched_at, 0))
        return None

    async def _product(self, api: ShopApi, task: Task, url: str) -> tuple[Listed | None, FetchInfo]:
        if item_url := api.json_of(url):
            answer, info = page_and_fetch(await self._fetch(item_url))
            return api.product_in(answer, url), info
        if _has_own_barcode(task.stored or {}) and api.variants_url(Listed(url)):
            return await with_variants(self._fetch, api, Listed(url))
        page = product_identity(url)
        async with self._lock:
            await self._read_list_until(api, page)
            listed, info = self._listed.get(page, (None, FetchInfo(0, 0)))
            if listed and listed.row and api.variants:  # One answer serves all of its listings.
                listed, info = self._listed[page] = await with_variants(self._fetch, api, listed)
        return listed, info

    async def _read_list_until(self, api: ShopApi, page: str) -> None:
        while self._next_url and page not in self._listed:
            url, self._next_url, before = self._next_url, "", len(self._listed)
            answer, info = page_and_fetch(await self._fetch(url))
            products = api.products_in(answer)
            self._listed |= {product_identity(one.url): (one, info) for one in products}
            if len(self._listed) > before:
                self._next_url = next_url(answer, parse_json(answer.html), len(products))

    async def _confirms(self, api: ShopApi, url: str, records: list[Record]) -> bool:
        """Return whether a page of this run has shown the JSON's price in the assumed currency."""
        async with self._lock:
            if self._checks_left and not self._is_currency_sure:
                self._checks_left -= 1
                page = (await self._loader.load(api.in_currency(url))).page
                is_same = read_book(page).fields["currency"] == api.assumed_currency
                self._is_currency_sure = is_same and not objection_to([(records, page)])
        return self._is_currency_sure

    async def _fetch(self, url: str) -> Response:
        return await fetch_json(self._loader.file, self._api, url)


def _has_own_barcode(stored: Mapping[str, Any]) -> bool:
    """Return whether the record has a barcode that is not its SKU, and so is in no list."""
    gtin, sku = (code_key(stored.get(name) or "") for name in ("gtin", "sku"))
    return bool(gtin) and gtin != sku
