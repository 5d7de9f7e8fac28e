"""A shop's JSON as the source of its catalogue: an engine's API, or one that its pages call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from scrapy.http import Response

from crawler.catalogue.addresses import digest_of
from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.api_checks import checked_api, pages_to_check
from crawler.catalogue.api_learning import SampleProduct, find_list_call, learn_api
from crawler.catalogue.crawl.json_rows import saved_api
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.engines import Endpoint, engine_endpoints
from crawler.catalogue.lists import items_on
from crawler.catalogue.paging import lists_everything, next_url, stated_total
from crawler.catalogue.queries import AddressKind
from crawler.documents.json_data import UnreadableJsonError, parse_json
from crawler.documents.urls import canonical_url
from crawler.engine.concurrency import for_each
from crawler.engine.page_loader import page_and_fetch
from crawler.network.errors import FetchError, StatusError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.reader.listing import ListedItem
from crawler.store.work import WorkItem

_ATTEMPTS = 2
_PAGES_WITH_NO_LIST_CALL = 4
_REFUSALS = (400, 404, 422)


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
        address = pending[0]
        try:
            self._take(address, await self._shop.json(address.url))
        except (FetchError, UnreadableJsonError) as error:
            # Many an API refuses the page after its last.
            is_refused = isinstance(error, StatusError) and error.status in _REFUSALS
            if is_refused and address.data.get("may_be_past_the_end"):
                self._end(address)
            else:
                self._shop.tell(f"{address.url} could not be read: {error}")
                self._shop.note_gap(f"{address.url} could not be read")
        self._shop.queue.settle(address.key, Outcome.FOUND)
        return ()

    def has_listed_all(self) -> bool:
        return bool(self._shop.state.notes.get("has_ended"))

    async def follow(self, drawn: Opened, items: Sequence[ListedItem]) -> bool:
        """Go on in JSON with a list that the browser drew. Return whether that could be done."""
        shop = self._shop
        if not (drawn.was_drawn and items):
            return False
        call = find_list_call(drawn.calls, {item.url: item.title or "" for item in items})
        response = await self._plainly(call.answer.url) if call else None
        call = call if response else None
        if shop.api is None and drawn.calls and shop.state.api_attempts < _ATTEMPTS:
            shop.state.api_attempts += 1
            urls = [item.url for item in items[:_PAGES_WITH_NO_LIST_CALL]]
            urls = pages_to_check(call.answer, call.wrapper) if call else urls
            if len(products := await self._read_pages(urls)) > 1:
                await self._adopt_learned(learn_api(call, [one for one, _ in products]), urls[0])
        if not (call and response and shop.api and shop.api.lists):
            return False
        if shop.api.lists.rows != call.wrapper.rows or not shop.api.urls_in(call.answer):
            return False
        is_all = lists_everything(response.url) or not shop.extent.is_whole_shop
        with suppress(UnreadableJsonError):
            self._take(_address(response.url, is_all=is_all), response)
            return True
        return False

    async def _adopt_learned(self, api: ShopApi, url: str) -> None:
        if (item_url := api.json_of(url)) and not await self._plainly(item_url):
            api = ShopApi(api.name, api.lists, list_url=api.list_url)
        self._adopt(api)

    async def _try(self, endpoint: Endpoint) -> Sequence[Opened] | None:
        """Take up the engine's list if it answers, and return the pages that it was checked on."""
        if (response := await self._plainly(endpoint.url)) is None:
            return None
        answer, api = page_and_fetch(response)[0], endpoint.api
        assert api.lists is not None
        if not api.products_in(answer):
            return None
        inside = api.products_in(answer, self._shop.extent)
        usable = [one.url for one in inside or api.products_in(answer) if one.records]
        products = await self._read_pages(pages_to_check(answer, api.lists, usable))
        api, objection = checked_api(api, answer, [product for product, _ in products])
        if objection and usable:
            self._shop.tell(f"{api.name} {objection}, so each product's page is read")
        self._adopt(replace(api, list_url=endpoint.url))
        self._take(_address(endpoint.url, is_all=True, is_documented=True), response)
        to_read = {one.url for one in self._listed(response) if not one.records}
        return [opened for _, opened in products if opened.address.url in to_read]

    async def _plainly(self, url: str) -> Response | None:
        """Return the answer, if the address gives JSON to a request with no browser."""
        try:
            response = await self._shop.json(url)
            parse_json(page_and_fetch(response)[0].html)
        except (FetchError, UnreadableJsonError):
            return None
        return response

    async def _read_pages(self, urls: Sequence[str]) -> list[tuple[SampleProduct, Opened]]:
        found = {}

        async def read(url: str) -> None:
            with suppress(FetchError):
                opened = await self._shop.open(product_address(Listed(url)))
                if is_product_page(page := opened.page, is_expected=True):
                    found[url] = (
                        SampleProduct(url, page, read_book(page).fields, opened.calls),
                        opened,
                    )

        await for_each(filter(self._shop.extent.is_on_site, urls), read, self._shop.at_once)
        return [found[url] for url in urls if url in found]

    def _adopt(self, api: ShopApi) -> None:
        if not (api.lists or api.items):
            return
        if self._saved.edited and self._saved.value:
            api = self._saved.value
        elif not self._saved.value or self._saved.value.to_json() != api.to_json():
            self._saved.adopt(api, reason="learned")
        self._shop.api = api if self._trusts_values else api.for_addresses()
        self._shop.state.api = self._shop.api.to_json()

    def _listed(self, response: Response) -> list[Listed]:
        assert self._shop.api is not None
        listed = self._shop.api.products_in(page_and_fetch(response)[0], self._shop.extent)
        return [one for one in listed if self._shop.extent.is_on_site(one.url)]

    def _take(self, address: WorkItem, response: Response) -> None:
        """Queue the answer's products, and the next page unless the list has ended."""
        shop, (answer, info) = self._shop, page_and_fetch(response)
        assert shop.api is not None
        data, before = parse_json(answer.html), address.data
        urls = shop.api.urls_in(answer)
        digest = digest_of(urls)
        total = stated_total(data, _headers(response), len(urls)) or before.get("total")
        if not urls and not shop.api.is_empty_list(answer):
            raise UnreadableJsonError("it is no list of products")
        if not urls:
            return self._end(address)
        if digest in (before.get("first"), before.get("last")):  # It ignores the page's number.
            return shop.note_gap(f"{address.url} repeats an earlier page")
        products = (product_address(one, info, ReadFrom.JSON) for one in self._listed(response))
        shop.list_products(products, shop.api.name)
        shop.state.stated = max(shop.state.stated, total or 0)
        seen = before.get("seen", 0) + len(urls)
        facts = {
            **before,
            "seen": seen,
            "total": total,
            "last": digest,
            "first": before.get("first", digest),
        }
        following = next_url(answer, data, len(urls))
        if not following or (total is not None and seen == total):
            return self._end(address._replace(data=facts))
        is_short = len(urls) < before.get("size", 0)
        facts |= {
            "size": len(urls),
            "may_be_past_the_end": is_short or not before.get("is_documented"),
        }
        return shop.queue.add([_address(following, **facts)])

    def _end(self, last: WorkItem) -> None:
        seen, total = last.data.get("seen", 0), last.data.get("total")
        if total and seen < total:
            self._shop.note_gap(f"its JSON gave {seen:,} of the {total:,} products that it states")
        elif last.data["is_all"]:
            self._shop.state.notes["has_ended"] = True


def _address(url: str, **facts: object) -> WorkItem:
    return WorkItem(f"json {canonical_url(url)}", url, AddressKind.JSON, data=facts)


def _headers(response: Response) -> Mapping[str, str]:
    return {
        name.decode("latin-1").lower(): values[-1].decode("latin-1")
        for name, values in response.headers.items()
        if values
    }
