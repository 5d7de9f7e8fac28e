"""The map from a shop's codes to its pages, which lasts from one run to the next."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from enum import StrEnum

from sqlalchemy import select

from crawler.store.database import AnyRow, Store
from crawler.store.tables.catalogues import product_pages as table


class ReadFrom(StrEnum):
    """Where a product's values were read."""

    PAGE = "page"
    DRAWN_PAGE = "drawn page"
    JSON = "json"
    LIST = "list"
    # A look-up passed by the page for another key, and stored no record of it.
    PASSED_BY = "passed by"


class ProductPages:
    """Which codes each of one shop's product pages had."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._upsert = store.upsert(table)

    def note(self, page: str, url: str, keys: Collection[str], source: ReadFrom, at: float) -> None:
        row = {"site": self._site, "page": page, "url": url, "source": source.value, "seen_at": at}
        self._store.write(self._upsert, *(row | {"key": key} for key in keys or [""]))

    def with_keys(self, keys: Collection[str]) -> Sequence[AnyRow]:
        """Return the rows of the pages that had these codes, the latest seen last."""
        query = select(table).where(table.c.site == self._site, table.c.key.in_(list(keys)))
        return sorted(self._store.read(query), key=lambda row: row.seen_at)

    def has_any(self, sources: Collection[ReadFrom]) -> bool:
        wanted = table.c.source.in_([source.value for source in sources])
        return bool(
            self._store.read(select(table.c.key).filter_by(site=self._site).where(wanted).limit(1))
        )

    def of_pages(self, pages: Collection[str]) -> Sequence[AnyRow]:
        query = select(table).where(table.c.site == self._site, table.c.page.in_(list(pages)))
        return self._store.read(query)
