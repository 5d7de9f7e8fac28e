"""A shop's list pages as the source of its catalogue."""

from __future__ import annotations

from collections.abc import Sequence

from crawler.catalogue.addresses import digest_of, plain_list
from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.json_source import JsonSource
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.leads import LeadRank, empty_search, leads_on
from crawler.catalogue.lists import ListPage, read_list_page
from crawler.catalogue.queries import AddressKind
from crawler.documents.urls import canonical_url, product_identity, url_template
from crawler.engine.concurrency import for_each
from crawler.navigation.link_text import forbids_following
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page
from crawler.products.reader.listing import ListedItem
from crawler.products.record import record_of
from crawler.store.work import WorkItem

NAME = "its list pages"
# Pages in a row with no new product, after which the other links are left: at the least, once
# one list has shown every product, and among the links that are unlikely to be lists.
_PATIENCE = 60
_PATIENCE_AFTER_ALL = 25
_PATIENCE_WITH_UNLIKELY = 8
_MOST_PATTERNS = 50


class ListSource:
    """Reads a few pages at a step, the likeliest lists first. `json` may take over a drawn list.

    Without `details`, a product's record is what its list shows.
    """

    def __init__(self, shop: Shop, json: JsonSource | None, *, details: bool) -> None:
        self._shop = shop
        self._json = json
        self._details = details
        self._obeys_robots = shop.run.crawler.settings.getbool("ROBOTSTXT_OBEY")

    async def begin(self, start: Opened) -> Sequence[Opened]:
        self._shop.state.notes = {"barren": 0, "unlikely": 0, "all": 0, "lists": 0, "patterns": []}
        await self._read(
            start._replace(address=_link(start.page.url, LeadRank.MENU)), is_start=True
        )
        if self._shop.extent.is_whole_shop:
            self._shop.state.notes["last_resort"] = empty_search(start.page, self._shop.extent)
        own = {plain_list(start.page.url), start.address.url}
        links = {link.key: link for link in (_link(url, LeadRank.MENU) for url in own)}
        self._shop.queue.put(links.values(), Outcome.FOUND)
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop = self._shop
        if self._json and await self._json.advance() is not None:
            return ()
        # Until a list has been found, any one page may change the order of the others.
        at_once = shop.at_once if shop.state.products and not shop.loader.uses_browser else 1
        pending = shop.queue.first(AddressKind.LINK, at_once)
        if not pending or self._gives_up_at(pending[0].rank):
            if shop.state.notes["lists"] or not (url := shop.state.notes.pop("last_resort", None)):
                return None
            shop.queue.add([_link(url, LeadRank.NEXT_PAGE, is_empty_search=True)])
            return ()
        pending = [one for one in pending if one.rank == pending[0].rank]
        answers: dict[str, Opened] = {}

        async def fetch(address: WorkItem) -> None:
            try:
                answers[address.key] = await shop.open(
                    address, may_be_login="seen" not in address.data
                )
            except FetchError as error:
                self._failed(address, error)

        await for_each(pending, fetch, shop.at_once)
        shop.state.notes["unlikely" if pending[0].rank == LeadRank.UNLIKELY else "barren"] += len(
            pending
        )
        products = [await self._take(answers[one.key]) for one in pending if one.key in answers]
        return [one for one in products if one]

    def has_listed_all(self) -> bool:
        if not self._shop.state.notes["lists"]:
            self._shop.note_gap("it shows selections of products, but no categories")
        return True

    def _gives_up_at(self, rank: int) -> bool:
        state, notes = self._shop.state, self._shop.state.notes
        if rank == LeadRank.NEXT_PAGE:
            return False
        # A list of everything had no prices, and each of its items has turned out to be a product.
        if 0 < notes.get("all_cards", 0) <= state.products and rank > LeadRank.CARD:
            return True
        if 0 < state.products <= notes["all"]:
            is_past_menu = rank > LeadRank.MENU
            return is_past_menu or (state.is_whole_shop and notes["barren"] >= _PATIENCE_AFTER_ALL)
        if rank == LeadRank.UNLIKELY:
            return bool(notes["unlikely"] >= _PATIENCE_WITH_UNLIKELY)
        if rank > LeadRank.MENU and notes["barren"] >= max(_PATIENCE, state.products // 2):
            self._shop.note_gap(
                f"links were left after {notes['barren']:,} pages with no new product"
            )
            return True
        return False

    def _failed(self, address: WorkItem, error: FetchError) -> None:
        """A dead or forbidden link is no loss, unless it is known to be a list."""
        shop, is_next = self._shop, "seen" in address.data
        if is_next and address.data["is_guess"] and error.is_gone:
            self._go_on(address, ListPage(()), is_fruitful=False)
        elif is_next or (
            not error.is_gone
            and (
                url_template(address.url) in shop.state.notes["patterns"]
                or (error.outcome is Outcome.FAILED and address.rank < LeadRank.OTHER)
            )
        ):
            shop.note_gap(f"{address.url} could not be read ({error.detail})")
            shop.settle_failure(address, error)
            return
        shop.queue.settle(address.key, Outcome.NOT_FOUND, error.detail)

    async def _take(self, opened: Opened) -> Opened | None:
        """Read a page as a list, or return it if it is a new product's."""
        shop, page, address = self._shop, opened.page, opened.address
        is_next, is_item = "seen" in address.data, "of_a_category" in address.data
        if is_next or not is_product_page(page):
            if is_next or address.data.get("of_the_start") or shop.extent.holds(page.url):
                await self._read(opened)
        # Of a category, only what its lists show is a part.
        elif (
            self._details
            and shop.extent.is_on_site(page.url)
            and (shop.extent.is_whole_shop or is_item)
        ):
            product = product_address(Listed(address.url))
            if shop.list_products([product], NAME):
                shop.state.notes |= {"barren": 0, "unlikely": 0}
                shop.state.notes["lists"] += bool(address.data.get("of_a_category"))
                return opened._replace(address=product)
            return None
        shop.queue.settle(address.key, Outcome.FOUND)
        return None

    async def _read(self, opened: Opened, *, is_start: bool = False) -> None:
        shop, notes, (address, page, *_) = self._shop, self._shop.state.notes, opened
        before, is_next = shop.state.products, "seen" in address.data
        # Like a front page, an empty search shows either everything or a mere selection.
        is_broad = is_start or "is_empty_search" in address.data
        found = read_list_page(page, shop.extent, is_start=is_broad, is_next=is_next)
        shop.state.stated = max(shop.state.stated, found.total or 0)
        if self._obeys_robots and forbids_following(page):
            if found.is_priced or is_start:
                shop.note_gap(f"{page.url} asks that its links not be followed")
            return
        # What a blog or a calendar links to is as unlikely as itself.
        least = address.rank if address.rank == LeadRank.UNLIKELY and not found.is_priced else 0
        if self._json and not is_start and await self._json.follow(opened, found.items):
            notes["lists"] += not found.is_selection
        else:
            self._queue_items(opened, found, max(least, LeadRank.CARD), is_start=is_start)
            if not least:
                self._go_on(address, found, is_fruitful=shop.state.products > before)
        if shop.state.products > before:
            notes |= {"barren": 0, "unlikely": 0}
            if not (is_start or is_next):
                notes["patterns"] = sorted({url_template(address.url), *notes["patterns"]})[
                    :_MOST_PATTERNS
                ]
        leads = leads_on(
            page, shop.extent, notes["patterns"], is_start=is_start, has_items=found.is_priced
        )
        shop.queue.add(_link(url, max(least, rank)) for url, rank in leads.items())

    def _queue_items(self, opened: Opened, found: ListPage, rank: int, *, is_start: bool) -> None:
        shop = self._shop
        if not found.is_priced:  # They may be products, articles or categories. Their pages tell.
            facts = {"of_a_category": not found.is_selection, "of_the_start": is_start}
            shop.queue.add(_link(item.url, rank, **facts) for item in found.items)
        elif found.is_selection:
            shop.suggest(self._product(item, opened) for item in found.items)
        else:
            shop.list_products((self._product(item, opened) for item in found.items), NAME)

    def _product(self, item: ListedItem, opened: Opened) -> WorkItem:
        if self._details:
            return product_address(Listed(item.url))._replace(data={"title": item.title})
        price = item.price and f"{item.price:f}"
        record = record_of({"title": item.title, "price": price, "currency": item.currency})
        return product_address(Listed(item.url, [record]), opened.info, ReadFrom.LIST)

    def _go_on(self, address: WorkItem, found: ListPage, *, is_fruitful: bool) -> None:
        """Queue the list's next page, or note that it has ended."""
        shop, notes, before = self._shop, self._shop.state.notes, address.data
        digest = digest_of(item.url for item in found.items)
        is_new = bool(found.items) and digest not in (before.get("first"), before.get("last"))
        seen = before.get("seen", 0) + len(found.items) * is_new
        known = {
            "total": found.total,
            "is_all": found.may_hold_everything,
            "is_priced": found.is_priced,
            "first": digest,
            **before,
        }
        if is_new and found.next_url:
            known |= {
                "seen": seen,
                "last": digest,
                "is_guess": found.next_is_guess,
                "must_go_on": found.must_go_on,
            }
            rank = LeadRank.NEXT_PAGE if is_fruitful else LeadRank.OLD_NEXT_PAGE
            key = f"next {canonical_url(found.next_url)}"
            shop.queue.add([WorkItem(key, found.next_url, AddressKind.LINK, rank, known)])
        elif not known["is_priced"] or found.is_selection:
            if known["is_all"] and is_new and seen >= (known["total"] or 0):
                notes["all_cards"] = seen
        elif not is_new and before.get("must_go_on") and seen != known["total"]:
            shop.note_gap(f"a list should go on at {address.url}, and does not")
        elif seen < (known["total"] or 0):
            shop.note_gap(
                f"the list at {address.url} gave {seen:,} of its {known['total']:,} products"
            )
        else:
            notes["lists"] += 1
            notes["all"] = max(notes["all"], seen * known["is_all"])


def _link(url: str, rank: int, **data: object) -> WorkItem:
    return WorkItem(product_identity(url), url, AddressKind.LINK, int(rank), data)
