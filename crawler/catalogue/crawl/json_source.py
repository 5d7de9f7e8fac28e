"""A shop's JSON as the source of its catalogue: its lists, or else its numbered products."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from scrapy.http import Response

from crawler.catalogue.addresses import digest_of
from crawler.catalogue.api import SLOT, Listed, ShopApi
from crawler.catalogue.api_learning import (
    ListCall,
    SampleProduct,
    checked_api,
    find_list_call,
    learn_api,
    pages_to_check,
)
from crawler.catalogue.crawl.json_rows import other_currency, saved_api
from crawler.catalogue.crawl.shop import Opened, Shop, json_address, listed_address, product_address
from crawler.catalogue.engines import Endpoint, engine_endpoints
from crawler.catalogue.lists import items_on
from crawler.catalogue.paging import lists_everything, next_url, stated_total
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.state import NumbersState
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.engine.concurrency import for_each
from crawler.engine.page_loader import page_and_fetch
from crawler.network.errors import FetchError, StatusError
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.reader.listing import ListedItem
from crawler.store.work import WorkItem

_ATTEMPTS = 2
_PAGES_WITH_NO_LIST_CALL = 4
_REFUSALS = (400, 404, 422)
# A list is left after so many pages in a row with nothing new, or so many whole readings.
_MOST_OLD_PAGES = 3
_MOST_READINGS = 25
# A walk through the products' numbers ends after a step that finds none.
_STEP = 20
_KNOWN = 200


class _ApiPosition(NamedTuple):
    """How far one list has been read. It is stored with the address of the list's next page."""

    is_all: bool  # The list holds all that the crawl covers.
    is_documented: bool = False
    start: str = ""  # the first page's address
    total: int | None = None  # as the list states it
    seen: int = 0  # distinct products
    # A list whose order changes between pages is read again, for the products that it skipped.
    reading: int = 1
    rows: int = 0  # in this reading
    old_rows: int = 0  # in the pages in a row that had nothing new
    size: int = 0  # of the last page
    # The digests of the first page and the last.
    first: str = ""
    last: str = ""
    may_be_past_the_end: bool = False

    def at(self, url: str) -> WorkItem:
        address = json_address(url)
        return address._replace(key=f"{address.key} {self.reading}", data=self._asdict())


class JsonSource:
    """Reads one page of a list at a step. Without `trusts_values`, it takes only addresses."""

    def __init__(self, shop: Shop, *, trusts_values: bool) -> None:
        self._shop = shop
        self._trusts_values = trusts_values
        self._saved = saved_api(shop.run, shop.site)

    async def begin(self, start: Opened) -> Sequence[Opened]:
        for endpoint in engine_endpoints(start.page, self._shop.extent):
            if (opened := await self._try(endpoint)) is not None:
                return opened
        await self.follow(start, items_on(start.page, suggestions=self._shop.extent.is_whole_shop))
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        if not (pending := self._shop.queue.first(AddressKind.JSON, 1)):
            return None
        address, progress = pending[0], _ApiPosition(**pending[0].data)
        try:
            self._take(progress, await self._shop.json(address.url))
        except (FetchError, UnreadableJsonError) as error:
            # Many an API refuses the page after its last.
            is_refused = isinstance(error, StatusError) and error.status in _REFUSALS
            if is_refused and progress.may_be_past_the_end:
                self._end(progress)
            else:
                self._shop.note_gap(f"{address.url} could not be read ({error})")
        self._shop.queue.settle(address.key, Outcome.FOUND)
        return ()

    def has_listed_all(self) -> bool:
        return self._shop.state.json.has_ended

    async def follow(self, drawn: Opened, items: Sequence[ListedItem]) -> bool:
        """Go on in JSON with a list that the browser drew. Return whether that could be done."""
        shop = self._shop
        if not (drawn.was_drawn and items):
            return False
        call = find_list_call(drawn.calls, {item.url: item.title or "" for item in items})
        response = await self._without_browser(call.answer.url) if call else None
        if shop.api is None and drawn.calls and shop.state.api_attempts < _ATTEMPTS:
            shop.state.api_attempts += 1
            await self._learn(call if response else None, items)
        if not (call and response and self._reads(call)):
            return False
        is_all = lists_everything(response.url) or not shop.extent.is_whole_shop
        with suppress(UnreadableJsonError):
            self._take(_ApiPosition(is_all), response)
            return True
        return False

    def _reads(self, call: ListCall) -> bool:
        api = self._shop.api
        return bool(
            api and api.lists and api.lists.rows == call.wrapper.rows and api.urls_in(call.answer)
        )

    async def _learn(self, call: ListCall | None, items: Sequence[ListedItem]) -> None:
        """Learn the API from a few drawn products' pages, and from the list's call if any."""
        if call:
            urls = pages_to_check(call.answer, call.wrapper)
        else:
            urls = [item.url for item in items[:_PAGES_WITH_NO_LIST_CALL]]
        if len(products := await self._read_pages(urls)) < 2:
            return
        api = learn_api(call, [product for product, _ in products])
        if (item_url := api.json_of(urls[0])) and not await self._without_browser(item_url):
            api = ShopApi(api.name, api.lists, list_url=api.list_url)
        self._adopt(api)

    async def _try(self, endpoint: Endpoint) -> Sequence[Opened] | None:
        """Use the engine's list if it answers, and return the pages that it was checked on."""
        api = replace(endpoint.api, list_url=endpoint.url)
        if endpoint.takes_currency and (saved := self._saved.value):
            api = replace(api, currency=saved.currency or saved.assumed_currency)
        response = await self._without_browser(api.in_currency(endpoint.url))
        if response is None or not api.urls_in(answer := page_and_fetch(response)[0]):
            return None
        api, pages = await self._checked(api, answer)
        if endpoint.takes_currency:
            api = replace(api, currency=api.currency or api.assumed_currency)
        self._adopt(replace(api, list_url=endpoint.url), response)
        self._take(_ApiPosition(is_all=True, is_documented=True), response)
        to_read = {one.url for one in self._listed(answer) if not (one.records or one.row)}
        return [opened for opened in pages if opened.address.url in to_read]

    async def _checked(self, api: ShopApi, answer: Page) -> tuple[ShopApi, list[Opened]]:
        """Return the rules that a few products' pages confirm, and those pages."""
        assert api.lists is not None
        listed = api.products_in(answer, self._shop.extent) or api.products_in(answer)
        usable = [one.url for one in listed if one.records]
        urls = pages_to_check(answer, api.lists, usable or [one.url for one in listed])
        products = await self._read_pages(urls, api.in_currency)
        api, objection = checked_api(api, answer, [product for product, _ in products])
        if objection and usable:
            self._shop.log(f"{api.name} {objection}, so each product's page is read")
        return api, [opened for _, opened in products]

    async def _without_browser(self, url: str) -> Response | None:
        """Return the answer, if the address gives JSON to a request with no browser."""
        try:
            response = await self._shop.json(url)
            parse_json(page_and_fetch(response)[0].html)
        except (FetchError, UnreadableJsonError):
            return None
        return response

    async def _read_pages(
        self, urls: Sequence[str], asked_as: Callable[[str], str] = str
    ) -> list[tuple[SampleProduct, Opened]]:
        found = {}

        async def read(url: str) -> None:
            with suppress(FetchError):
                opened = await self._shop.open(product_address(asked_as(url)))
                if is_product_page(page := opened.page, is_expected=True):
                    found[url] = (
                        SampleProduct(url, page, read_book(page).fields, opened.calls),
                        opened,
                    )

        await for_each(filter(self._shop.extent.is_in_shop, urls), read, self._shop.at_once)
        return [found[url] for url in urls if url in found]

    def _adopt(self, api: ShopApi, first_answer: Response | None = None) -> None:
        if not (api.lists or api.items):
            return
        if self._saved.edited and self._saved.value:
            api = self._saved.value
        elif not self._saved.value or self._saved.value.to_json() != api.to_json():
            self._saved.adopt(api, reason="learned")
        is_sound = not (first_answer and other_currency(api, first_answer))
        self._shop.api = api if self._trusts_values and is_sound else api.for_addresses()
        self._shop.state.api = self._shop.api.to_json()

    def _listed(self, answer: Page) -> list[Listed]:
        api, extent = self._shop.api, self._shop.extent
        assert api is not None
        return [one for one in api.products_in(answer, extent) if extent.is_in_shop(one.url)]

    def _take(self, before: _ApiPosition, response: Response) -> None:
        """Queue the answer's products, and the next page unless the list has ended."""
        shop, (answer, info) = self._shop, page_and_fetch(response)
        assert shop.api is not None
        data, urls = parse_json(answer.html), shop.api.urls_in(answer)
        if not urls and not shop.api.is_empty_list(answer):
            raise UnreadableJsonError("it is no list of products")
        if not urls:
            return self._end(before)
        if before.reading == 1 and digest_of(urls) in (before.first, before.last):
            return shop.note_gap(f"{answer.url} repeats an earlier page")
        listed = self._listed(answer)
        shop.list_products((listed_address(one, info) for one in listed), shop.api.name)
        total = stated_total(data, _headers(response), len(urls)) or before.total
        shop.note_size(total, is_of_products=shop.extent.is_whole_shop and len(listed) == len(urls))
        progress = self._counted(
            before._replace(start=before.start or answer.url, total=total), urls
        )
        return self._go_on(progress, next_url(answer, data, len(urls)))

    def _counted(self, before: _ApiPosition, urls: Sequence[str]) -> _ApiPosition:
        """Return the progress after a page with these products."""
        new = self._shop.queue.count_new(before.start, map(product_identity, urls))
        if not before.seen:  # Two of the shop's pages may load the same list.
            new = len(urls)
        return before._replace(
            seen=before.seen + new,
            rows=before.rows + len(urls),
            old_rows=0 if new else before.old_rows + len(urls),
            size=len(urls),
            first=before.first or digest_of(urls),
            last=digest_of(urls),
            may_be_past_the_end=len(urls) < before.size or not before.is_documented,
        )

    def _go_on(self, progress: _ApiPosition, following: str) -> None:
        shop, total = self._shop, progress.total or 0
        has_skipped = progress.seen < total <= progress.rows
        is_worth_more = (
            progress.old_rows < _MOST_OLD_PAGES * total and progress.reading < _MOST_READINGS
        )
        if progress.reading == 1 and progress.old_rows >= _MOST_OLD_PAGES * progress.size:
            shop.note_gap(f"the list at {progress.start} gives the same products again and again")
        elif has_skipped and is_worth_more:
            again = progress._replace(
                reading=progress.reading + 1, rows=0, may_be_past_the_end=False
            )
            shop.queue.add([again.at(progress.start)])
        elif following and not has_skipped and progress.seen != total:
            shop.queue.add([progress.at(following)])
        else:
            self._end(progress)

    def _end(self, progress: _ApiPosition) -> None:
        seen, total = progress.seen, progress.total
        if total and seen < total:
            self._shop.note_gap(f"its JSON gave {seen:,} of the {total:,} products that it states")
        elif progress.is_all:
            self._shop.state.json.has_ended = True


def _headers(response: Response) -> Mapping[str, str]:
    return {
        name.decode("latin-1").lower(): values[-1].decode("latin-1")
        for name, values in response.headers.items()
        if values
    }


class NumberedSource:
    """Asks the shop's JSON for the numbers above and below those of the products that it listed."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def begin(self, start: Opened) -> Sequence[Opened]:
        shop, api = self._shop, self._shop.api
        if not (api and api.items and shop.extent.is_whole_shop):
            return ()
        names = [
            api.name_in(product.url) or ""
            for outcome in (Outcome.FOUND, Outcome.PENDING)
            for product in shop.queue.first(AddressKind.PRODUCT, _KNOWN, outcome)
        ]
        numbers = [int(name) for name in names if name.isdecimal() and len(name) < 10]
        # Numbers that lie far apart would mostly miss.
        if len(numbers) > len(names) / 2 and max(numbers) - min(numbers) < _STEP * len(numbers):
            shop.state.numbers = NumbersState(
                [[min(numbers), 1], [min(numbers) - 1, -1]], max(numbers)
            )
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop, own = self._shop, self._shop.state.numbers
        if not own.walks or not (api := shop.api):
            return None
        (first, direction), *others = own.walks
        numbers = [n for n in range(first, first + direction * _STEP, direction) if n > 0]
        has_found = await self._ask(api, [api.page_url.replace(SLOT, str(n)) for n in numbers])
        goes_on = has_found or (direction > 0 and first < own.highest)
        own.walks = [[first + direction * _STEP, direction], *others] if goes_on else others
        shop.state.gap = (
            f"its products were asked for by number, until {_STEP} in a row were missing"
        )
        return ()

    async def _ask(self, api: ShopApi, urls: Sequence[str]) -> bool:
        """List those of the products that exist, and return whether any does."""
        shop = self._shop
        known = shop.queue.listed([product_identity(url) for url in urls])
        found = {}

        async def ask(url: str) -> None:
            with suppress(FetchError, UnreadableJsonError):
                listed, info = await shop.item(url)
                if listed:
                    found[url] = listed_address(listed, info)

        await for_each(
            (url for url in urls if product_identity(url) not in known), ask, shop.at_once
        )
        shop.list_products((found[url] for url in urls if url in found), api.name)
        return bool(found or known)

    def has_listed_all(self) -> bool:
        return False
