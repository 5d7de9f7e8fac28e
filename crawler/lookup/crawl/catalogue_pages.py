"""Finds a line's item among a catalogue's products, as a look-up does among a search's results."""

from __future__ import annotations

import re
import zlib
from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import unquote

from crawler.catalogue.crawl.shop import Shop
from crawler.documents.page import Page
from crawler.documents.urls import product_identity, steps_of
from crawler.engine.concurrency import for_each
from crawler.engine.page_loader import Loaded
from crawler.engine.record_writer import ItemRows
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.choice import Choice, SeenProduct, products_on
from crawler.lookup.crawl.task_runner import TaskRunner, paired
from crawler.lookup.key_lookup import KeyLookup, Purpose, Step
from crawler.lookup.results import is_book_line
from crawler.lookup.wanted import WantedKeys
from crawler.matching.description import Description
from crawler.navigation.forms.recipe import Recipe
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem

Hit = ItemPage | ItemRows
TakeHits = Callable[[Sequence[Hit]], Awaitable[None]]
_FILE_ENDING = re.compile(r"\.\w{3,4}$")
_WORD = re.compile(r"[^\W\d_]{2,}")


class CataloguePages:
    """Owns what one reading of a catalogue has shown: its cards, and the pages that may be needed.

    `untitled` are the products that only their pages can name.
    """

    def __init__(self, shop: Shop, runner: TaskRunner, recipe: Recipe) -> None:
        self.untitled: list[WorkItem] = []
        self._shop = shop
        self._runner = runner
        self._recipe = recipe
        self._in_json: dict[str, WorkItem] = {}  # by address
        self._kept: dict[str, tuple[str, bytes, FetchInfo]] = {}  # Thousands may wait, so packed.

    def note_listed(self, address: WorkItem) -> None:
        """Note what a list, the shop's JSON or else its address says of a product."""
        records = address.data.get("records")
        if records or address.data.get("row"):
            self._in_json[address.url] = address
        if not (records or address.data.get(TITLE)):
            self.untitled.append(address)
        cards = records or [{TITLE: address.data.get(TITLE) or _words_of_address(address.url)}]
        self._runner.shop.add(
            SeenProduct(address.url, Description.of(card), is_card=True)
            for card in cards
            if card.get(TITLE)
        )

    def note_page(self, address: WorkItem, page: Page, fetch: FetchInfo) -> None:
        packed = zlib.compress(page.html.encode(errors="replace"), level=1)
        self._kept[address.key] = self._kept[product_identity(page.url)] = page.url, packed, fetch
        products = products_on(page, Description())
        self._runner.shop.add(one._replace(is_card=True) for one in products)

    async def verified(self, task: Task, loaded: Loaded) -> list[ItemPage]:
        """Return the page if it really has the task's code."""
        lookup = self._lookup(task, [Step(Purpose.SHORTCUT, loaded.page.url)])
        return await self._runner.probe(lookup, lambda url: loaded, trusts_wrapper=True)

    async def copies(self, task: Task, urls: Sequence[str]) -> list[ItemPage]:
        lookup = self._lookup(task, [Step(Purpose.RESULT, url) for url in urls])
        lookup.progress.seeks_copies = True
        return await self._runner.probe(lookup, self._at_hand, trusts_wrapper=True)

    async def match_again(self, task: Task, take_hits: TakeHits) -> None:
        """Hand over the page that an earlier run has matched, if it still is that product."""
        assert task.stored is not None
        lookup = self._lookup(task, [Step(Purpose.SHORTCUT, task.stored["url"])])
        hits = await self._runner.probe(lookup, trusts_wrapper=True)
        if hits and lookup.progress.choice and lookup.progress.choice.is_settled:
            await take_hits(hits)

    async def match_all(
        self, wanted: WantedKeys, take_hits: TakeHits, *, is_last: bool
    ) -> dict[str, Sequence[Hit]]:
        """Hand over what is matched by its description, and return by key what only may be."""
        doubtful = {}

        async def match(task: Task) -> None:
            lookup, hits = await self._like(task)
            wanted.shows_barcodes |= lookup.evidence.has_seen_barcode
            if choice := lookup.progress.choice:
                wanted.shows_part_numbers |= choice.has_seen_part_number
            wanted.failures.pop(task.key, None)
            has_unread = self.untitled or lookup.progress.with_code
            if lookup.progress.seeks_copies and has_unread and not is_last:
                return  # Other copies may be on the pages that are read next.
            if hits and hits[0].task.is_doubtful:
                doubtful[task.key] = hits
            elif hits:
                wanted.matched += len(wanted.take([task.key]))
                await take_hits(hits)
            elif lookup.failure:
                wanted.failures[task.key] = lookup.failure

        await for_each(wanted.described(), match, self._shop.at_once)
        return doubtful

    async def _like(self, task: Task) -> tuple[KeyLookup, Sequence[Hit]]:
        """Open the likeliest products, and return what is or may be the described item."""
        lookup, cards = self._lookup(task, []), self._runner.shop.likeliest(task)
        choice = await self._runner.begin(lookup, cards)
        assert choice is not None
        if (url := choice.next_to_open()) is None:
            return lookup, []
        if not is_book_line(task) and (rows := await self._rows_like(task, url, cards)):
            return lookup, [rows]
        lookup.steps = [Step(Purpose.RESULT, url)]
        return lookup, await self._runner.probe(lookup, self._at_hand, trusts_wrapper=True)

    async def _rows_like(
        self, task: Task, url: str, cards: Sequence[SeenProduct]
    ) -> ItemRows | None:
        """Choose among a product's variants by its JSON, which may have more than its page."""
        if (address := self._in_json.get(url)) is None:
            return None
        address = self._in_json[url] = await self._shop.with_own_json(
            address, barcodes=bool(task.code)
        )
        records = address.data.get("records", ())
        if not (self._shop.loader.uses_browser or any(one["variant"] for one in records)):
            return None
        choice = Choice(task, self._runner.shop)
        choice.add([card for card in cards if card.url != url])
        choice.add([SeenProduct(url, Description.of(record)) for record in records])
        if (best := choice.best()) is None:
            return None
        record = next(one for one in records if (one["variant"] or None) == best[1]["variant"])
        return ItemRows(url, [record], paired(task, best[1]), FetchInfo(address.data["at"], 0))

    def _lookup(self, task: Task, steps: list[Step]) -> KeyLookup:
        return KeyLookup(self._shop.site, task, self._recipe, steps)

    def _at_hand(self, url: str) -> Loaded | None:
        if kept := self._kept.get(product_identity(url)):
            return Loaded(Page(kept[0], zlib.decompress(kept[1]).decode()), kept[2])
        return None


def _words_of_address(url: str) -> str:
    """Return the name in an address such as /p/trail-stove-2.html, if it has one."""
    steps = (_FILE_ENDING.sub("", unquote(step)) for step in reversed(steps_of(url)[-2:]))
    name = next((step for step in steps if len(_WORD.findall(step)) > 1), "")
    return re.sub(r"[-_+]", " ", name)
