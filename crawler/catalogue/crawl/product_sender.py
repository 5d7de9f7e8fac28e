"""Turns a shop's products into items, and commits each record with its page's done mark."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy.exceptions import DropItem

from crawler.catalogue.crawl.shop import Shop
from crawler.catalogue.product_pages import variant_keys
from crawler.catalogue.queries import ShopAddress
from crawler.documents.page import Page
from crawler.documents.urls import product_identity, steps_of
from crawler.engine.items import Item
from crawler.engine.wrapper_keeper import (
    NoWrapperYet,
    OtherItemsPage,
    UnreadablePage,
    WrapperKeeper,
)
from crawler.extraction.teacher import UNCORRECTED
from crawler.products.offer_source import has_choices
from crawler.products.reader.books import read_book
from crawler.products.record import Record, keys_of
from crawler.store.held_pages import MatchedPage
from crawler.store.product_pages import ProductPages, ReadFrom
from crawler.store.records import FetchInfo
from crawler.text.keys import as_key
from crawler.watches.offers import Stated
from crawler.wording import iso_time


class ProductSender:
    """Sends one item for each product or variant, however many addresses lead to it."""

    def __init__(self, shop: Shop, wrappers: WrapperKeeper) -> None:
        self._shop = shop
        self._wrappers = wrappers
        self._pages = ProductPages(shop.run.store, shop.site)
        self._has_cards = self._pages.has_any([ReadFrom.LIST])
        self._on_their_way: dict[str, Mapping[str, Any]] = {}

    async def send_records(self, address: ShopAddress, done: Callable[[], None]) -> str:
        """Send the records that came with the address. Return why one was not stored, if so."""
        data, failure = address.data, ""
        source, info = ReadFrom(data["source"]), FetchInfo(data["at"], 0)
        for number, record in enumerate(data["records"], 1):
            settle = done if number == len(data["records"]) else None
            if source is ReadFrom.LIST:
                key = self._card_key(address.url, record)
            else:
                key = self._own_key(next(iter(keys_of(record)), ""), address.url, record)
            failure = await self._send(key, address.url, record, info, source, settle) or failure
        return failure

    async def send_page(
        self,
        match: MatchedPage,
        done: Callable[[], None],
        *,
        was_held: bool,
        lesson: Sequence[str] = (),
    ) -> str:
        """Send the page once for each of its variants. Return why one was not stored, if so."""
        (page, task, info), failure = match, ""
        source = ReadFrom.DRAWN_PAGE if self._shop.survey.renders else ReadFrom.PAGE
        variants = self._variants(page) or [""]
        for number, variant in enumerate(variants, 1):
            code, title = self._code_and_title(page)
            key = self._own_key(variant or code, _own_url(page), {"title": title})
            context = {
                "page": page,
                "site": self._shop.site,
                "task": replace(task, key=variant).to_json(),
                "was_held": was_held,
                "lesson": list(lesson) if number == 1 else [],
            }
            settle = done if number == len(variants) else None
            failure = (
                await self._send(key, page.url, {}, info, source, settle, title, **context)
                or failure
            )
        return failure

    def _variants(self, page: Page) -> list[str]:
        """The reader is slow, so it is spared a page that the wrapper reads as one plain offer."""
        price = self._wrappers.read(page).get("price")
        is_plain = price and price.value and not has_choices(page.html, price.raw)
        return [] if is_plain else variant_keys(page)

    def _code_and_title(self, page: Page) -> tuple[str, str]:
        if readings := self._wrappers.read(page):
            title = readings["title"].value if "title" in readings else ""
            code = self._wrappers.subject.key_in(readings, self._key_from_json(page))
            return code or "", str(title or "")
        fields = read_book(page).fields
        return next(iter(keys_of(fields)), ""), fields["title"] or ""

    def _key_from_json(self, page: Page) -> str | None:
        """A pin makes the crawl read pages whose records the JSON keyed by another code."""
        known = self._pages.of_pages([product_identity(page.url)]) if self._wrappers.pinned else ()
        return next((row.key for row in known if self._wrappers.records.get(row.key)), None)

    def _own_key(self, code: str, url: str, record: Mapping[str, Any]) -> str:
        """Return the code, unless the product has none or another product has the same."""
        identity, namesake = product_identity(url), self._sent_as(code)
        if namesake is None or product_identity(namesake["url"]) == identity:
            return code or identity
        is_alias = as_key(namesake["title"] or "") == as_key(record["title"] or "")
        return code if is_alias else f"{code} {identity}"

    def _card_key(self, url: str, record: Record) -> str:
        """A card has no code. Categories may each put their own path before a product's name."""
        steps = steps_of(url)
        if "?" in url or not steps:
            return product_identity(url)
        return f"{steps[-1]} {record['title']} {record['price']}"

    def _sent_as(self, key: str) -> Mapping[str, Any] | None:
        if f"{key} {self._shop.site}" in self._shop.run.items:
            return self._wrappers.records.get(key)
        return self._on_their_way.get(key)

    async def _send(
        self,
        key: str,
        url: str,
        fields: Record,
        info: FetchInfo,
        source: ReadFrom,
        done: Callable[[], None] | None,
        title: str = "",
        **context: Any,
    ) -> str:
        shop, failure = self._shop, ""
        origin = {"query": shop.url, "site": shop.site, "url": url}

        def commit(record: Item) -> None:
            offers = None
            if page := context.get("page"):
                offers = self._wrappers.offers(page, context["task"]["key"] or None)
            self._save(key, origin | record, info, source, offers, page)
            if done:
                done()

        shop.stop_if_closing()
        if key not in self._on_their_way and f"{key} {shop.site}" not in shop.run.items:
            self._on_their_way[key] = {"url": url, "title": fields.get("title") or title}
            item = origin | fields | {"fetched_at": iso_time(info.fetched_at)}
            try:
                reason = await shop.run.items.send(
                    f"{key} {shop.site}", item, commit=commit, **context
                )
            finally:
                del self._on_their_way[key]
            if reason is None:
                return ""
            if isinstance(reason, NoWrapperYet | OtherItemsPage | UnreadablePage):
                failure = "no rule could be learned that reads the page"
            elif not isinstance(reason, DropItem):
                failure = f"unexpected error: {reason!r}"
        if done:
            done()
        return failure

    def _save(
        self,
        key: str,
        record: Item,
        info: FetchInfo,
        source: ReadFrom,
        offers: Stated,
        page: Page | None,
    ) -> None:
        """Save the record. What a card shows never takes the place of a fuller record."""
        identity, records = product_identity(record["url"]), self._wrappers.records
        if source is ReadFrom.LIST:
            if any(
                row.source not in (source, ReadFrom.PASSED_BY)
                for row in self._pages.of_pages([identity])
            ):
                return
            key = identity
            if doubtful := [name for name in self._wrappers.pinned if name in record]:
                if records.get(key):
                    return
                record = record | {UNCORRECTED: doubtful}
        elif self._has_cards and key != identity:
            records.remove(identity)
        records.save(key, record, info, offers=offers, page=page)
        self._pages.note(identity, record["url"], keys_of(record), source, info.fetched_at)


def _own_url(page: Page) -> str:
    """Return the canonical address, unless it is one that careless themes give every page."""
    canonical = page.canonical_link
    is_own = (
        canonical and steps_of(canonical)[-1:] == steps_of(page.url)[-1:] and "?" not in page.url
    )
    return canonical if canonical and is_own else page.url
