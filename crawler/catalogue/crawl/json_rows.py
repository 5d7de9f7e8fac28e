"""Reading the products that came from a shop's JSON there again."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.paging import next_url
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.engine.page_loader import page_and_fetch
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.engine.run import Run
from crawler.engine.saved_rules import SavedRules
from crawler.extraction.subject import Task
from crawler.network.errors import FetchError
from crawler.store.listings import FetchInfo

ACCEPT_JSON = {"Accept": "application/json"}


def saved_api(run: Run, site: str) -> SavedRules[ShopApi]:
    return SavedRules(run, site, "products-api", ShopApi.from_json, ShopApi.to_json)


class JsonRows:
    """A Revisitor's source of rows. Owns what it has read of the shop's list so far."""

    def __init__(self, writer: RecordWriter) -> None:
        self._loader = writer.loader
        self._api = saved_api(writer.run, writer.site).value
        self._next_url = self._api.list_url if self._api else ""
        self._listed: dict[str, tuple[Listed, float]] = {}
        self._paging = asyncio.Lock()

    async def __call__(self, task: Task, url: str) -> ItemRows | None:
        """Return the product's rows, or None if only its page can tell."""
        if self._api is None:
            return None
        with suppress(FetchError, UnreadableJsonError):
            if item_url := self._api.json_of(url):
                answer, at = await self._answer(item_url)
                listed = self._api.product_in(answer, url)
            else:
                listed, at = await self._in_list(self._api, product_identity(url))
            if listed and listed.records:
                return ItemRows(url, listed.records, task, FetchInfo(at, 0))
        return None

    async def _in_list(self, api: ShopApi, page: str) -> tuple[Listed | None, float]:
        """Read on in the list until the product has come."""
        async with self._paging:
            while self._next_url and page not in self._listed:
                url, self._next_url, before = self._next_url, "", len(self._listed)
                answer, at = await self._answer(url)
                products = api.products_in(answer)
                self._listed |= {product_identity(one.url): (one, at) for one in products}
                if len(self._listed) > before:
                    self._next_url = next_url(answer, parse_json(answer.html), len(products))
        return self._listed.get(page, (None, 0))

    async def _answer(self, url: str) -> tuple[Page, float]:
        answer, fetch = page_and_fetch(await self._loader.file(url, headers=ACCEPT_JSON))
        return answer, fetch.fetched_at
