"""Compares a catalogue's products with the keys that a look-up wants."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from crawler.catalogue.crawl.shop import UNSURE, Opened, Shop
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.wanted import WantedTasks
from crawler.documents.page import Page
from crawler.engine.record_writer import ItemRows
from crawler.extraction.subject import Task
from crawler.lookup.titles import TitleCandidate, best_candidates, why_ambiguous
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.record import Record, keys_of
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.shops import ProductPages
from crawler.store.work import WorkItem
from crawler.text.codes import to_gtin
from crawler.wording import counted

_PER_READ = 500
_DAY = 86_400
Found = ItemPage | ItemRows


class CatalogueMatcher:
    """Owns the evidence that the products have given for and against each key."""

    def __init__(self, shop: Shop, wanted: WantedTasks) -> None:
        self._shop = shop
        self._wanted = wanted
        self._pages = ProductPages(shop.run.store, shop.site)
        days = shop.run.crawler.settings.getfloat("CATALOGUE_MAP_DAYS")
        self._fresh_after = time.time() - days * _DAY
        self._candidates: dict[str, dict[TitleCandidate, ItemPage]] = defaultdict(dict)
        self._coded: Counter[bool] = Counter()  # products with a code, by whether it is a GTIN
        self._unverified: dict[str, str] = {}  # by key, a page that hints at it and has no code

    def hinted(self) -> Iterator[WorkItem]:
        """Yield the newly listed products that may be wanted. Put off or rule out the others."""
        queue, wanted = self._shop.queue, self._wanted
        for addresses in queue.portions(AddressKind.PRODUCT, _PER_READ):
            known = self._known_keys([address.key for address in addresses])
            for address in addresses:
                records = address.data.get("records", ())
                title = records[0]["title"] if records else address.data.get("title")
                keys = [key for one in records for key in keys_of(one)] + known.get(address.key, [])
                if any(key in wanted.by_key for key in keys):
                    yield address
                elif address.key in known:
                    self._rule_out(address, keys)
                elif wanted.hinted_at(address.url, title or ""):
                    yield address
                elif self._has_all_codes(records):
                    self._rule_out(address, keys)
                else:
                    queue.put_off(address.key)

    async def look_at(self, address: WorkItem, opened: Opened | None = None) -> list[Found]:
        """Return the wanted keys that the product has. A title waits for `best_titles`."""
        shop = self._shop
        try:
            address = address if opened else await shop.with_own_json(address)
            records = address.data.get("records", ())
            # A plain page costs one request and says more than the JSON. A drawn one costs many.
            is_drawn = shop.loader.uses_browser or bool(shop.api and shop.api.items)
            if is_drawn and self._has_all_codes(records) and not self._wanted.has_titles:
                self._rule_out(address, [key for one in records for key in keys_of(one)])
                return self._in_records(address)
            _, page, info, *_ = opened or await shop.open(address)
            if not is_product_page(page, is_expected=address.data != UNSURE):
                shop.pass_over(address, page)
                return []
        except FetchError as error:
            shop.settle_failure(address, error)
            return []
        return self._on_page(address, page, info) + self._in_records(address)

    def best_titles(self) -> Iterator[ItemPage]:
        """Yield the page of each title that one book has matched better than any other."""
        for key, pages in list(self._candidates.items()):
            if len(best := best_candidates(list(pages))) == 1 and (task := self._wanted.take(key)):
                del self._candidates[key]
                yield pages[best[0]]._replace(task=replace(task, match=best[0].match))

    def verdict(self, task: Task, doubt: str) -> tuple[Outcome, str]:
        """Return the outcome of a key that was not found. `doubt` says what went unseen."""
        products = counted(self._shop.state.products, "product")
        if rivals := self._candidates.get(task.key):
            return Outcome.MISMATCH, why_ambiguous(best_candidates(list(rivals)))
        if url := self._unverified.get(task.key):
            return Outcome.FAILED, f"{url} may be the item, but shows no key to verify"
        if doubt:
            return Outcome.FAILED, doubt
        if task.code and not (self._coded[True] if to_gtin(task.key) else self._coded):
            return Outcome.FAILED, f"none of the catalogue's {products} shows such a code"
        return Outcome.NOT_FOUND, f"the whole catalogue was seen: {products}"

    def _on_page(self, address: WorkItem, page: Page, info: FetchInfo) -> list[Found]:
        product, wanted = read_book(page), self._wanted
        keys = sorted(product.keys)
        self._rule_out(address, keys)
        self._pages.note(address.url, keys, ReadFrom.PAGE, info.fetched_at)
        for task in wanted.hinted_at(page.url, product.fields["title"] or ""):
            if task.by_title:
                isbn = product.fields["isbn13"]
                if candidate := TitleCandidate.of(task, page, product.fields, isbn):
                    # Without its parsed tree, since many may wait.
                    plain = Page(page.url, page.html)
                    self._candidates[task.key][candidate] = ItemPage(plain, task, info)
            elif not keys:
                self._unverified[task.key] = page.url
        return [ItemPage(page, task, info) for task in filter(None, map(wanted.take, keys))]

    def _in_records(self, address: WorkItem) -> list[Found]:
        matches: list[Found] = []
        for record in address.data.get("records", ()):
            keys, info = keys_of(record), FetchInfo(address.data["at"], 0)
            for task in filter(None, map(self._wanted.take, keys)):
                self._pages.note(address.url, keys, ReadFrom.JSON, info.fetched_at)
                matches.append(ItemRows(address.url, [record], task, info))
        return matches

    def _known_keys(self, pages: Collection[str]) -> dict[str, list[str]]:
        """Return the codes that these pages showed lately. Their titles are not kept."""
        known: dict[str, list[str]] = {}
        for row in () if self._wanted.has_titles else self._pages.of_pages(pages):
            if row.seen_at > self._fresh_after and row.source == ReadFrom.PAGE:
                known.setdefault(row.page, []).append(row.key)
        return known

    def _has_all_codes(self, records: Sequence[Record]) -> bool:
        """Return whether the JSON can stand for the page, which may have a barcode more."""
        needs_gtin = self._wanted.has_gtins
        return bool(records) and all(one["gtin"] if needs_gtin else keys_of(one) for one in records)

    def _rule_out(self, address: WorkItem, keys: Collection[str]) -> None:
        self._coded.update({bool(to_gtin(key)) for key in keys if key})
        self._shop.queue.settle(address.key, Outcome.FOUND)
