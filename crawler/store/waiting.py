"""Detail pages that wait in the store until their site's wrapper is learned or repaired."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import bindparam, select

from crawler.documents.page import Page
from crawler.store.database import Store
from crawler.store.tables.lookups import waiting


class WaitingPages:
    def __init__(self, store: Store, run: int, site: str) -> None:
        self._store = store
        self._identity = {"run": run, "site": site}
        self._here = (waiting.c.run == run, waiting.c.site == site)
        self._upsert = store.upsert(waiting)
        self._delete = waiting.delete().where(*self._here, waiting.c.key == bindparam("of_key"))

    def add(self, key: str, page: Page, context: Mapping[str, Any]) -> None:
        html = zlib.compress(page.html.encode(errors="replace"), level=1)
        row = {**self._identity, "key": key, "url": page.url, "html": html, "context": context}
        self._store.write(self._upsert, row)

    def remove(self, key: str) -> None:
        self._store.write(self._delete, {"of_key": key})

    def clear(self) -> None:
        self._store.execute(waiting.delete().where(*self._here))

    def keys(self) -> list[str]:
        query = select(waiting.c.key).where(*self._here).order_by(waiting.c.key)
        return [row.key for row in self._store.read(query)]

    def __iter__(self) -> Iterator[tuple[Page, dict[str, Any]]]:
        for key in self.keys():
            for row in self._store.read(select(waiting).where(*self._here, waiting.c.key == key)):
                yield Page(row.url, zlib.decompress(row.html).decode()), row.context
