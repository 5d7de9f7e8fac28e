"""The page that each listing was last read from, so that a field can be read again offline."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import listing_pages, listings

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LEVEL = 1
_PAGES_PER_READ = 50
_WITH_LISTING = listing_pages.join(listings, listings.c.id == listing_pages.c.listing)
HAS_PAGE = select(listing_pages.c.listing).filter_by(listing=listings.c.id).exists()
_OF_LISTINGS = listing_pages.c.listing.in_(bindparam("ids", expanding=True))
_DELETE = listing_pages.delete().where(_OF_LISTINGS)
_SIZES = select(*listing_pages.c["listing", "size"]).where(_OF_LISTINGS)


class PackedPage(NamedTuple):
    url: str
    html: bytes


def room_for_pages(settings: Mapping[Any, Any]) -> int:
    """Return the bytes that one site's pages of one subject may take."""
    given = settings["KEPT_PAGES_MB"]
    try:
        if (room := int(float(given) * 1e6)) >= 0:
            return room
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"KEPT_PAGES_MB must be a number of megabytes, 0 or more, not {given!r}.")


class ListingPages:
    """Owns the count of the bytes that a site's pages take. Past `room`, no new one is kept."""

    def __init__(self, store: Store, site: str, subject: str, room: int = 0) -> None:
        self._store = store
        self._here = (listings.c.site == site, listings.c.subject == subject)
        self._room = room
        self._upsert = store.upsert(listing_pages)
        used = select(func.sum(listing_pages.c.size)).select_from(_WITH_LISTING)
        self._used = int(store.scalar(used.where(*self._here)) or 0) if room else 0

    def packed(self, page: Page, listing: str | None) -> PackedPage | None:
        """Return the page as it would be kept for the listing, unless there is no room."""
        if self._used >= self._room and not (listing and self._has_page(listing)):
            return None
        return PackedPage(page.url, zstd.compress(page.html.encode(errors="replace"), _LEVEL))

    def replace(self, connection: Connection, pages: Mapping[str, PackedPage | None]) -> None:
        """Replace these listings' pages. An older one must not outlive the reading that it gave."""
        rows, lacking = [], []
        found = connection.execute(_SIZES, {"ids": list(pages)}) if pages else ()
        sizes = {row.listing: row.size for row in found}
        for listing, page in pages.items():
            self._used -= sizes.get(listing, 0)
            if page and (listing in sizes or self._used < self._room):
                rows.append({"listing": listing, **page._asdict(), "size": len(page.html)})
                self._used += len(page.html)
            elif listing in sizes:
                lacking.append(listing)
        if rows:
            connection.execute(self._upsert, rows)
        if lacking:
            connection.execute(_DELETE, {"ids": lacking})

    def wants(self, listing: str) -> bool:
        """Return whether the listing's page is not kept, and there is room for it."""
        return self._used < self._room and not self._has_page(listing)

    def _has_page(self, listing: str) -> bool:
        return bool(self._store.read_committed(_SIZES, {"ids": [listing]}))

    def ids(self, limit: int | None = None) -> list[str]:
        """Return the listings that have a page, in the order of their keys."""
        query = select(listings.c.id).where(*self._here, HAS_PAGE)
        query = query.order_by(listings.c.key, listings.c.url).limit(limit)
        return [row.id for row in self._store.read(query)]

    def read(self, ids: Sequence[str]) -> Iterator[tuple[AnyRow, Page]]:
        """Yield each of these listings that has a page, with that page, a few at a time."""
        query = select(listings, listing_pages.c.url.label("page_url"), listing_pages.c.html)
        query = query.select_from(_WITH_LISTING).order_by(listings.c.key, listings.c.url)
        for start in range(0, len(ids), _PAGES_PER_READ):
            wanted = listings.c.id.in_(ids[start : start + _PAGES_PER_READ])
            for row in self._store.read(query.where(wanted)):
                yield row, Page(row.page_url, zstd.decompress(row.html).decode())

    def listings_without(self) -> Iterator[AnyRow]:
        """Yield the id, the data and the fetch time of each listing that has no page."""
        query = select(*listings.c["id", "data", "fetched_at"])
        return self._store.stream(query.where(*self._here, ~HAS_PAGE))


def trim_pages(store: Store, room: int) -> int:
    """Remove the pages past each site's room, those of gone items first. Return their number."""
    order = listings.c.gone, listings.c.fetched_at.desc(), listings.c.key, listings.c.id
    place = list(listings.c["site", "subject"])
    used = func.sum(listing_pages.c.size).over(partition_by=place, order_by=order)
    ranked = select(listings.c.id, (used - listing_pages.c.size).label("before"))
    pages = ranked.select_from(_WITH_LISTING).subquery()
    surplus = select(pages.c.id).where(pages.c.before >= room)
    return store.execute(listing_pages.delete().where(listing_pages.c.listing.in_(surplus)))
