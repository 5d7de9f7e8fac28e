"""What lasts of a shop from one run to the next, apart from its rules and its listings."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sqlalchemy import select

from crawler.documents.urls import product_identity
from crawler.products.identity import ReadFrom
from crawler.store.database import AnyRow, Store
from crawler.store.tables.shops import product_pages, shops


def saved_render(store: Store, site: str) -> str:
    """Return whether the shop's pages need a browser: auto, always or never."""
    return str(store.scalar(select(shops.c.render).filter_by(site=site)) or "auto")


def save_render(store: Store, site: str, render: str) -> None:
    store.write(store.upsert(shops), {"site": site, "render": render})


class ProductPages:
    """Which codes each of one shop's product pages had."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._upsert = store.upsert(product_pages)

    def note(self, url: str, keys: Collection[str], source: ReadFrom, at: float) -> None:
        page = product_identity(url)
        row = {"site": self._site, "page": page, "url": url, "source": source.value, "seen_at": at}
        self._store.write(self._upsert, *(row | {"key": key} for key in keys or [""]))

    def with_keys(self, keys: Collection[str]) -> Sequence[AnyRow]:
        """Return the rows of the pages that had these codes, the latest seen last."""
        query = select(product_pages).where(
            product_pages.c.site == self._site, product_pages.c.key.in_(list(keys))
        )
        return sorted(self._store.read(query), key=lambda row: row.seen_at)

    def __bool__(self) -> bool:
        query = select(product_pages.c.key).filter_by(site=self._site)
        return bool(self._store.read(query.limit(1)))

    def of_pages(self, pages: Collection[str]) -> Sequence[AnyRow]:
        query = select(product_pages).where(
            product_pages.c.site == self._site, product_pages.c.page.in_(list(pages))
        )
        return self._store.read(query)
