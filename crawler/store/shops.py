"""What lasts of a shop from one run to the next, apart from its rules and its listings."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import bindparam, select

from crawler.documents.urls import product_identity
from crawler.products.identity import ReadFrom
from crawler.store.database import Store
from crawler.store.tables.shops import product_pages, shops

_LAST_ADDRESS = (
    select(product_pages.c.url)
    .filter_by(site=bindparam("site"), key=bindparam("key"))
    .order_by(product_pages.c.seen_at.desc())
    .limit(1)
)
_FORGET = product_pages.delete().filter_by(site=bindparam("of_site"), key=bindparam("of_key"))


def saved_render(store: Store, site: str) -> str:
    """Return whether the shop's pages need a browser: auto, always or never."""
    return str(store.scalar(select(shops.c.render).filter_by(site=site)) or "auto")


def save_render(store: Store, site: str, render: str) -> None:
    store.write(store.upsert(shops), {"site": site, "render": render})


class IndexEntry(NamedTuple):
    """The codes that one product had when it was last read."""

    keys: list[str]
    seen_at: float = 0
    source: ReadFrom | None = None


class ProductPages:
    """The index of one shop: which codes each of its product pages had when it was last read."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._upsert = store.upsert(product_pages)

    def note(self, url: str, keys: Collection[str], source: ReadFrom, at: float) -> None:
        page = product_identity(url)
        row = {"site": self._site, "page": page, "url": url, "source": source.value, "seen_at": at}
        self._store.write(self._upsert, *(row | {"key": key} for key in keys or [""]))

    def forget(self, key: str) -> None:
        """Drop a code that is no longer at its address."""
        self._store.write(_FORGET, {"of_site": self._site, "of_key": key})

    def address(self, key: str) -> str | None:
        """Return where the code was last seen, as of the last commit."""
        rows = self._store.read_committed(_LAST_ADDRESS, {"site": self._site, "key": key})
        return rows[0].url if rows else None

    def last_readings(self, pages: Collection[str]) -> dict[str, IndexEntry]:
        """Return the last reading of each of these pages that has one."""
        query = select(product_pages).filter_by(site=self._site)
        rows = self._store.read(query.where(product_pages.c.page.in_(list(pages))))
        latest: dict[str, IndexEntry] = {}
        for row in sorted(rows, key=lambda row: -row.seen_at):
            entry = latest.setdefault(row.page, IndexEntry([], row.seen_at, ReadFrom(row.source)))
            if row.key and row.seen_at == entry.seen_at:
                entry.keys.append(row.key)
        return latest

    def __bool__(self) -> bool:
        query = select(product_pages.c.key).filter_by(site=self._site)
        return bool(self._store.read(query.limit(1)))
