"""What each URL of a run served."""

from collections.abc import Iterator

from sqlalchemy import select

from crawler.store.database import Store
from crawler.store.tables.duplicates import sightings


class Sightings:
    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._insert = sightings.insert()

    def add(self, site: str, url: str, digest: str, declared: str | None) -> None:
        row = {"run": self._run, "site": site, "url": url, "digest": digest, "declared": declared}
        self._store.write(self._insert, row)

    def of(self, site: str) -> Iterator[tuple[str, str, str | None]]:
        query = select(sightings).filter_by(run=self._run, site=site).order_by(sightings.c.id)
        return ((row.url, row.digest, row.declared) for row in self._store.stream(query))
