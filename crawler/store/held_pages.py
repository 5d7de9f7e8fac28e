"""Detail pages that wait in the store until their site's wrapper is learned or repaired."""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import NamedTuple
from weakref import WeakValueDictionary

from sqlalchemy import bindparam, select

from crawler.documents.page import Page
from crawler.extraction.subject import Task
from crawler.extraction.teacher import Example
from crawler.store.database import Store
from crawler.store.listings import FetchInfo
from crawler.store.tables.runs import held_pages

# The last pages to be held, by whichever site, stay parsed: a reading costs ten times a parse.
_recent: deque[Page] = deque(maxlen=64)


class ItemPage(NamedTuple):
    """An item's page, with the task that led to it."""

    page: Page
    task: Task
    fetch: FetchInfo

    @property
    def url(self) -> str:
        return self.page.url

    @property
    def name(self) -> str:
        return self.task.name or self.page.url

    @property
    def example(self) -> Example:
        return self.task.example(self.page)


class HeldPages:
    """Owns the pages that one site holds in one run."""

    def __init__(self, store: Store, run: int, site: str) -> None:
        self._store = store
        self._identity = {"run": run, "site": site}
        self._here = (held_pages.c.run == run, held_pages.c.site == site)
        self._upsert = store.upsert(held_pages)
        self._delete = held_pages.delete().where(
            *self._here, held_pages.c.key == bindparam("of_key")
        )
        rows = self._store.read(select(held_pages.c.key).where(*self._here))
        self._in_memory: WeakValueDictionary[str, Page] = WeakValueDictionary()
        self.names = {row.key for row in rows}

    def add(self, match: ItemPage) -> None:
        page, task, fetch = match
        html = zlib.compress(page.html.encode(errors="replace"), level=1)
        context = {"task": task.to_json(), "fetch": asdict(fetch)}
        row = {"key": match.name, "url": page.url, "html": html, "context": context}
        self._store.write(self._upsert, self._identity | row)
        self.names.add(match.name)
        self._in_memory[match.name] = page
        _recent.append(page)

    def remove(self, name: str) -> None:
        if name in self.names:
            self._store.write(self._delete, {"of_key": name})
            self.names.remove(name)
            with suppress(KeyError, ValueError):
                _recent.remove(self._in_memory.pop(name))

    def named(self, names: Collection[str]) -> Iterator[ItemPage]:
        for name in sorted(names):
            for row in self._store.read(
                select(held_pages).where(*self._here, held_pages.c.key == name)
            ):
                page = self._in_memory.get(name) or Page(
                    row.url, zlib.decompress(row.html).decode()
                )
                task, fetch = Task(**row.context["task"]), FetchInfo(**row.context["fetch"])
                yield ItemPage(page, task, fetch)

    def __iter__(self) -> Iterator[ItemPage]:
        return self.named(self.names)

    def __len__(self) -> int:
        return len(self.names)


def discard_held_pages(store: Store, run: int) -> None:
    store.execute(held_pages.delete().filter_by(run=run))
