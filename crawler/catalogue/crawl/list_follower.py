"""Following a list from page to page, and telling whether it was read to its end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from crawler.catalogue.crawl.shop import Opened, Shop
from crawler.catalogue.leads import LeadRank
from crawler.catalogue.lists import ListPage
from crawler.catalogue.queries import AddressKind
from crawler.documents.urls import canonical_url
from crawler.engine.concurrency import for_each
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.store.work import WorkItem


class ListPosition(NamedTuple):
    """How far one list has been read. It is stored with the address of the list's next page."""

    name: str
    total: int | None  # as its first page states it
    is_all: bool  # It may hold everything.
    is_priced: bool
    seen: int = 0  # distinct items
    # What the last page said of the next.
    is_guess: bool = False
    must_go_on: bool = False

    def gap_at(self, url: str, things: str, *, has_grown: bool) -> str:
        """Return why a list that has ended at this page may not be whole, or ""."""
        if self.total and self.seen < self.total:
            return f"the list at {url} gave {self.seen:,} of its {self.total:,} {things}"
        if not has_grown and self.must_go_on and self.seen != self.total:
            return f"the list's next page {url} shows no new {things}"
        return ""


def is_next_page(address: WorkItem) -> bool:
    """Return whether the address has a ListPosition, and so continues a list."""
    return "seen" in address.data


class ListFollower(ABC):
    """Opens lists' pages and queues their next ones. A subclass says what their rows are."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._obeys_robots = shop.run.crawler.settings.getbool("ROBOTSTXT_OBEY")

    @abstractmethod
    def _end(
        self, last: WorkItem, progress: ListPosition, found: ListPage, *, has_grown: bool
    ) -> None:
        """Note a list that was read whole, or why it may not have been."""

    def _is_a_list(self, address: WorkItem, error: FetchError) -> bool:
        """Return whether a link that could not be read, and is no next page, may be a list."""
        return True

    async def _open_all(self, pending: Sequence[WorkItem]) -> list[Opened]:
        """Return those of the pages that could be had, in their order."""
        shop, answers = self._shop, dict[str, Opened]()

        async def fetch(address: WorkItem) -> None:
            try:
                answers[address.key] = await shop.open(
                    address, may_be_login=not is_next_page(address)
                )
            except FetchError as error:
                self._failed(address, error)

        await for_each(pending, fetch, shop.at_once)
        return [answers[one.key] for one in pending if one.key in answers]

    def _failed(self, address: WorkItem, error: FetchError) -> None:
        """Settle a page that could not be read. It leaves a gap only if it is a list."""
        shop, is_next = self._shop, is_next_page(address)
        if is_next and address.data["is_guess"] and error.is_gone:
            self._go_on(address, ListPage(()), (), has_new_items=False)
        elif is_next or (not error.is_gone and self._is_a_list(address, error)):
            if is_next and error.outcome is Outcome.BLOCKED:
                shop.state.blocked_pages.append(address.key)
            shop.note_gap(f"{address.url} could not be read ({error.detail})")
            shop.settle_failure(address, error)
            return
        shop.queue.settle(address.key, Outcome.NOT_FOUND, error.detail)

    def _go_on(
        self, address: WorkItem, found: ListPage, keys: Sequence[str], *, has_new_items: bool
    ) -> None:
        """Queue the list's next page, or note that it has ended. `keys` name this page's rows."""
        queue = self._shop.queue
        first = ListPosition(address.key, found.total, found.may_hold_everything, found.is_priced)
        progress = first._replace(
            **{name: address.data[name] for name in first._fields if name in address.data}
        )
        is_whole = not is_next_page(address) and not found.next_url
        new = len(keys) if is_whole else queue.count_new(progress.name, keys)
        progress = progress._replace(seen=progress.seen + new)
        has_all = found.next_is_guess and progress.seen == progress.total
        if not new or not found.next_url or has_all:
            self._end(address, progress, found, has_grown=new > 0)
            return
        progress = progress._replace(is_guess=found.next_is_guess, must_go_on=found.must_go_on)
        rank = LeadRank.NEXT_PAGE if has_new_items else LeadRank.OLD_NEXT_PAGE
        key = f"next {canonical_url(found.next_url)}"
        queue.add([WorkItem(key, found.next_url, AddressKind.LINK, rank, progress._asdict())])
