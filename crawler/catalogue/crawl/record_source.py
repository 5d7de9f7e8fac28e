"""One list and its next pages as the source of records. No other link is followed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from crawler.catalogue.crawl.list_follower import ListFollower, ListPosition
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.lists import ListPage, as_html, stated_records, with_next_page
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.record_addresses import (
    cells_of,
    is_row_address,
    key_columns,
    plain_addresses,
    row_address,
)
from crawler.documents.page import Page
from crawler.documents.urls import leads_home, product_identity, site_of
from crawler.engine.absences import announced_absence, caption_of
from crawler.engine.saved_rules import SavedRules
from crawler.errors import InputError
from crawler.extraction.changes import record_name
from crawler.extraction.induction.attempts import is_in_text
from crawler.extraction.list_rows import row_pages
from crawler.navigation.link_text import forbids_following
from crawler.navigation.pagination import has_scripted_next
from crawler.navigation.results.record_list import is_about_one_item, record_links, says_it_is_empty
from crawler.navigation.results.record_rows import build_of, record_rows
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.reader.listing import ListedItem
from crawler.store.work import WorkItem
from crawler.wording import counted

_MOST_OF_ONE_NAME = 30
_NAMES_TO_SEEK = 1000
_MOSTLY = 0.8


class _Row(NamedTuple):
    """An item of the list. It has a link, or its row is its page, or both."""

    url: str
    page: Page | None = None

    @property
    def key(self) -> str:
        """The same wherever the list repeats the row."""
        if self.url or self.page is None:
            return product_identity(self.url)
        return blake2b(self.page.text.encode(errors="replace"), digest_size=10).hexdigest()


class RecordSource(ListFollower):
    """Reads a page of the list at a step. Without `details`, each row is queued as its own page."""

    def __init__(self, shop: Shop, *, details: bool) -> None:
        super().__init__(shop)
        self._details = details
        self._start = product_address(shop.url)
        name = f"{shop.writer.subject.name}-key"
        self._key = SavedRules(shop.run, shop.site, name, _columns_in, lambda one: {"key": one})

    async def advance(self) -> Sequence[Opened] | None:
        shop, state = self._shop, self._shop.state
        if not state.start_url:
            await self._begin()
        elif pending := shop.queue.first(AddressKind.LINK, 1):
            for opened in await self._open_all(pending):
                page = as_html(opened.page)
                self._take(opened._replace(page=page), self._rows_on(page))
        else:
            state.is_complete, state.last_gap = not state.gap, state.gap
            return None
        shop.save()
        return ()

    async def _begin(self) -> None:
        shop, state = self._shop, self._shop.state
        stored = shop.writer.listings.newest(1)
        start = await shop.open(self._start)
        if leads_home(shop.url, start.page.url):
            raise FetchError(Outcome.FAILED, f"{shop.url} leads to the front page")
        state.example = next((one.url for one in stored if not is_row_address(one.url)), "")
        rows = self._first_rows(start.page)
        if not rows and start.page.runs_scripts and shop.loader.render == "auto":
            with suppress(FetchError):
                start = Opened(self._start, *await shop.loader.load(shop.url, render=True))
                rows = self._first_rows(start.page)
        if not rows and not (stored and says_it_is_empty(start.page)):
            raise FetchError(Outcome.FAILED, self._what_is_shown(start.page))
        if start.was_drawn:
            shop.loader.use_browser()
        self._take(start, rows)

    def _first_rows(self, page: Page) -> list[_Row]:
        state = self._shop.state
        if not state.example and is_about_one_item(page):
            return []
        if not (rows := self._rows_on(page)) and state.example and self._may_have_moved(page):
            state.example = ""  # The records have moved to other addresses.
            return self._rows_on(page)
        return rows

    def _may_have_moved(self, page: Page) -> bool:
        """Return False if the page's other lists may be all that is left beside an empty one."""
        if self._shop.writer.wrappers.is_learning:
            return True
        names = (record_name(one.data) for one in self._shop.writer.listings.newest(_NAMES_TO_SEEK))
        return any(name in page.text for name in names if name)

    def _what_is_shown(self, page: Page) -> str:
        """Return why the page gives no list, with what it has instead."""
        if absence := announced_absence(page, self._shop.url):
            return absence.detail
        seen = f'it shows no list: the page "{caption_of(page)}" has'
        if is_about_one_item(page):
            return f"{seen} the details of one item. Give the address of the list that leads to it"
        if self._details and (rows := record_rows(page, [])):
            advice = "Add -a details=no to take the records from them"
            return f"{seen} {counted(len(rows), 'row')} that lead to no pages. {advice}"
        if says_it_is_empty(page):
            return f"{seen} a notice that nothing was found"
        words, links = counted(len(page.text.split()), "word"), counted(len(page.links), "link")
        return f"{seen} {words} and {links}, and no rows that are built alike"

    def _rows_on(self, page: Page) -> list[_Row]:
        state = self._shop.state
        links = record_links(page, state.example)
        urls = plain_addresses(links)
        if self._details:
            return list(map(_Row, urls))
        elements = record_rows(page, links, state.build)
        if elements:
            state.build = state.build or build_of(elements[len(elements) // 2])
        own = set(elements)
        linked = {
            row: url
            for link, url in zip(links, urls, strict=True)
            for row in (link.element, *link.element.iterancestors())
            if row in own
        }
        if len(set(linked.values())) < _MOSTLY * len(linked):
            linked = {}  # What several rows lead to, such as their court, names none of them.
        return [
            _Row(linked.get(element, ""), row)
            for element in elements
            for row in row_pages(page, [element])
            if row.text
        ]

    def _take(self, opened: Opened, rows: list[_Row]) -> None:
        """Queue the page's new rows and its next page. They commit together, or not at all."""
        shop, state, (address, page, info, *_) = self._shop, self._shop.state, opened
        start_url = state.start_url or page.url
        found = self._paged(page, rows, start_url)
        if not self._may_follow(page, found):
            found, rows = ListPage(()), [] if self._details else rows
        by_key = {row.key: row for row in reversed(rows)}
        unseen = shop.queue.unseen(self._start.key, by_key)
        new = [by_key[key] for key in dict.fromkeys(row.key for row in rows) if key in unseen]
        items = [
            product_address(url, _data_of(row, info.fetched_at))
            for url, row in self._addressed(self._on_the_site(new, rows, start_url))
        ]
        with shop.run.store.unit_of_work():
            self._go_on(address, found, list(by_key), has_new_items=True)
            shop.queue.add(items)
            if state.start_url:
                shop.queue.settle(address.key, Outcome.FOUND)
            state.start_url, state.products = start_url, state.products + len(items)
            state.used = ["its items' pages" if self._details else "its rows"]
            shop.note_size(found.total, is_of_products=False)
            shop.save()

    def _may_follow(self, page: Page, found: ListPage) -> bool:
        """Return False, and note the gap, if the page forbids following links that are needed."""
        if not (
            self._obeys_robots and (self._details or found.next_url) and forbids_following(page)
        ):
            return True
        problem = f"{page.url} asks that its links not be followed"
        if self._details and not self._shop.state.start_url:
            raise FetchError(Outcome.BLOCKED, problem)
        self._shop.note_gap(problem)
        return False

    def _paged(self, page: Page, rows: list[_Row], start_url: str) -> ListPage:
        """Return the list's size and its next page."""
        if not rows:
            return ListPage(())
        is_next = bool(self._shop.state.start_url)
        items = [ListedItem(row.url, None, None, None) for row in rows]
        site, total = site_of(start_url), stated_records(page)
        found = with_next_page(
            page, items, lambda url: site_of(url) == site, total, is_next=is_next
        )
        if not (is_next or found.next_url) and has_scripted_next(page):
            self._shop.note_gap(
                "its next page needs a form or a script, so only the first was read"
            )
        return found

    def _on_the_site(self, new: list[_Row], rows: list[_Row], start_url: str) -> list[_Row]:
        """Leave out the rows that lead to another site than most do, as an advert does."""
        state = self._shop.state
        if urls := [row.url for row in rows if row.url]:
            site, count = Counter(map(site_of, urls)).most_common(1)[0]
            if not state.example and count > len(urls) / 2:
                own = [url for url in urls if site_of(url) == site]
                state.example = own[len(own) // 2]  # Adverts stand at the ends.
        sites = {site_of(start_url), site_of(state.example)}
        kept = [row for row in new if row.page or site_of(row.url) in sites]
        state.elsewhere += len(new) - len(kept)
        return kept

    def _addressed(self, rows: list[_Row]) -> Iterator[tuple[str, _Row]]:
        """Yield each row with the address that it is known by, in the list's order."""
        cells = {row: cells_of(row.page) for row in rows if row.page and not row.url}
        key = self._key_for([cells_of(row.page) for row in rows if row.page]) if cells else []
        by_name = defaultdict(list)
        for row, own in cells.items():
            by_name[" ".join(filter(None, map(own.get, key))) or row.key].append(row)
        urls: dict[_Row, str] = {}
        for name, same in by_name.items():
            urls.update(self._with_stored_addresses(name, same))
        return ((row.url or urls[row], row) for row in rows)

    def _key_for(self, rows: Sequence[dict[str, str]]) -> list[str]:
        """Return the columns that name a row. They stay for as long as the list has them."""
        key = self._key.value or []
        is_first_page = not self._shop.state.start_url
        if not key or (is_first_page and not any(name in row for row in rows for name in key)):
            self._key.adopt(key := key_columns(rows))
        return key

    def _with_stored_addresses(self, name: str, rows: list[_Row]) -> Iterator[tuple[_Row, str]]:
        """Give each row of one name the address of the stored record that is most like it."""
        shop = self._shop
        free: dict[str, Sequence[Any]] = {}  # by address, the stored values
        for number in range(1, _MOST_OF_ONE_NAME + 1):
            url = row_address(shop.url, name, number)
            stored = shop.writer.listings.at(url)
            if not shop.queue.listed([product_identity(url)]):
                free[url] = [value for one in stored for value in one.data.values() if value]
            if not stored and len(free) >= len(rows):
                break
        pairs = [(row, url) for row in rows for url in free]
        pairs.sort(key=lambda pair: -_shared_values(pair[0], free[pair[1]]))
        waiting = dict.fromkeys(rows)
        for row, url in pairs:
            if row in waiting and url in free:
                del waiting[row], free[url]
                yield row, url
        yield from ((row, row_address(shop.url, row.key)) for row in waiting)

    def _end(
        self, last: WorkItem, progress: ListPosition, found: ListPage, *, has_grown: bool
    ) -> None:
        if gap := progress.gap_at(last.url, "items", has_grown=has_grown):
            self._shop.note_gap(gap)


def _data_of(row: _Row, fetched_at: float) -> dict[str, Any]:
    return {"html": row.page.html, "at": fetched_at} if row.page else {}


def _shared_values(row: _Row, values: Sequence[Any]) -> int:
    text = row.page.text if row.page else ""
    digits = text.replace(",", "")
    return sum(is_in_text(str(one), text) or is_in_text(str(one), digits) for one in values)


def _columns_in(content: Any) -> list[str]:
    key = content.get("key") if isinstance(content, dict) else None
    if not isinstance(key, list) or not all(isinstance(name, str) for name in key):
        raise InputError('It needs "key", a list of the headings of the columns that name a row.')
    return key
