"""Revisits the records that a catalogue crawl took from JSON, from lists or in the browser."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.shop import json_request
from crawler.catalogue.paging import next_url
from crawler.catalogue.product_pages import record_on_page
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.engine.saved_rules import saved_api
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.network.errors import FetchError
from crawler.products.fields import OFFER_FIELDS
from crawler.products.record import Record, keys_of
from crawler.refresh.crawl.fetch import fetch_again
from crawler.refresh.verdict import Absence, Ending, announced_absence
from crawler.store.product_pages import ProductPages, ReadFrom
from crawler.store.records import FetchInfo


class Relisted(NamedTuple):
    fields: Record
    fetch: FetchInfo
    page: Page | None = None


class ListedRecords:
    """Reads such a record where it was read before. Owns the offers of the JSON list so far.

    Most have no wrapper behind them, and a page words a description otherwise than the JSON does.
    So only the offer is compared.
    """

    def __init__(self, run: Run, fetcher: Fetcher, site: str) -> None:
        self._fetcher = fetcher
        self._pages = ProductPages(run.store, site)
        self._has_any = self._pages.has_any([ReadFrom.DRAWN_PAGE, ReadFrom.JSON, ReadFrom.LIST])
        self._api = saved_api(run, site).value if self._has_any else None
        self._next_url = self._api.list_url if self._api else ""
        self._offers: dict[tuple[str, str], Relisted] = {}
        self._listed: set[str] = set()
        self._paging = asyncio.Lock()

    def source_of(self, url: str) -> ReadFrom:
        known = self._pages.of_pages([product_identity(url)]) if self._has_any else ()
        rows = [row for row in known if row.source != ReadFrom.PASSED_BY]
        return ReadFrom(max(rows, key=lambda row: row.seen_at).source) if rows else ReadFrom.PAGE

    async def read(
        self, stored: Mapping[str, Any], source: ReadFrom, *, needs_page: bool
    ) -> Relisted | Absence:
        if source is ReadFrom.JSON and not needs_page:
            with suppress(FetchError, UnreadableJsonError):
                await self._ask_for(stored["url"])
            if found := self._offers.pop(_name(stored["url"], stored), None):
                return found
        return await self._read_page(stored, source)

    async def _ask_for(self, url: str) -> None:
        """Ask for the product's own JSON, or else read on in the list until it has come."""
        if not (api := self._api):
            return
        if item_url := api.json_of(url):
            answer, info = await self._fetcher.fetch(json_request(item_url))
            self._note(api.product_in(answer, url) or Listed(url), info)
            return
        async with self._paging:
            while self._next_url and product_identity(url) not in self._listed:
                asked, self._next_url, before = self._next_url, "", len(self._listed)
                answer, info = await self._fetcher.fetch(json_request(asked))
                for listed in (products := api.products_in(answer)):
                    self._note(listed, info)
                if len(self._listed) > before:
                    self._next_url = next_url(answer, parse_json(answer.html), len(products))

    def _note(self, listed: Listed, info: FetchInfo) -> None:
        self._listed.add(product_identity(listed.url))
        for record in listed.records or ():
            offer = {name: record[name] for name in OFFER_FIELDS}
            self._offers[_name(listed.url, record)] = Relisted(offer, FetchInfo(info.fetched_at, 0))

    async def _read_page(self, stored: Mapping[str, Any], source: ReadFrom) -> Relisted | Absence:
        is_drawn = source is ReadFrom.DRAWN_PAGE
        answer = await fetch_again(self._fetcher, stored["url"], render=is_drawn)
        page = None if is_drawn or isinstance(answer, Absence) else answer.page
        if page and needs_browser(page):
            answer = await fetch_again(self._fetcher, stored["url"], render=True)
        if isinstance(answer, Absence):
            return answer
        assert answer.page is not None
        if (record := record_on_page(answer.page, stored)) is None:
            unclear = Absence(Ending.FAILED, "the page does not show its item")
            return announced_absence(answer.page, stored["url"]) or unclear
        names = ("price", "currency") if source is ReadFrom.LIST else OFFER_FIELDS
        return Relisted(
            {name: record[name] for name in names},
            FetchInfo(answer.fetch.fetched_at, answer.fetch.size),
            answer.page,
        )


def _name(url: str, record: Mapping[str, Any]) -> tuple[str, str]:
    return product_identity(url), next(iter(keys_of(record)), "")
