"""The index of a run's pages, which finds the one that a new page is a near-duplicate of."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from crawler.duplicates.fingerprint import Fingerprint
from crawler.duplicates.methods import Method, Probe, number_for
from crawler.store.database import Store
from crawler.store.tables.duplicates import buckets, originals, url_digests
from crawler.store.tables.runs import runs

_CANDIDATES = 5


class Original(NamedTuple):
    """The earlier page that a page repeats."""

    name: str
    similarity: float


class Originals:
    """A run's own index of pages, so that its feed holds one copy of all that it has reached."""

    def __init__(self, store: Store, run: int, method: Method) -> None:
        self._store = store
        self._run = run
        self._method = method
        self._add_original = store.insert(originals).on_conflict_do_nothing()
        self._add_bucket = store.insert(buckets).on_conflict_do_nothing()
        closest = (
            select(buckets.c.original)
            .where(buckets.c.run == run, buckets.c.bucket.in_(bindparam("buckets", expanding=True)))
            .group_by(buckets.c.original)
            .order_by(func.count().desc(), buckets.c.original)
            .limit(_CANDIDATES)
        )
        self._candidates = select(originals).where(
            originals.c.run == run, originals.c.id.in_(closest)
        )

    def match_or_add(self, key: str, name: str, probe: Probe) -> Original | None:
        """The page's original. A page that has none becomes one, and is reported as `name`."""
        number = number_for(key.encode(errors="replace"))
        matches = [
            Original(row.name, self._similarity(probe, row.fingerprint))
            for row in self._store.read(self._candidates, {"buckets": probe.buckets})
            if row.id != number
        ]
        best = max(matches, key=lambda match: (match.similarity, match.name), default=None)
        if best and best.similarity >= self._method.threshold:
            return best
        self.add(key, name, probe)
        return None

    def add(self, key: str, name: str, probe: Probe) -> None:
        number = number_for(key.encode(errors="replace"))
        row = {"id": number, "name": name, "fingerprint": probe.fingerprint.to_bytes()}
        self._store.write(self._add_original, {"run": self._run, **row})
        rows = [{"run": self._run, "bucket": one, "original": number} for one in probe.buckets]
        self._store.write(self._add_bucket, *rows)

    def _similarity(self, probe: Probe, stored: bytes) -> float:
        return self._method.similarity(probe.fingerprint, Fingerprint.from_bytes(stored))


def forget_ended_runs(store: Store) -> None:
    """Delete the index and URL digests of each run that can no longer be continued."""
    ended = select(runs.c.id).where(runs.c.state != "unfinished")
    for table in (buckets, originals, url_digests):
        store.execute(table.delete().where(table.c.run.in_(ended)))


class UrlDigests:
    """What each URL of a run served, from which a continued run learns its URL rules again."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._insert = url_digests.insert()

    def add(self, site: str, url: str, digest: str, declared: str | None) -> None:
        row = {"run": self._run, "site": site, "url": url, "digest": digest, "declared": declared}
        self._store.write(self._insert, row)

    def of(self, site: str) -> Iterator[tuple[str, str, str | None]]:
        query = select(url_digests).filter_by(run=self._run, site=site).order_by(url_digests.c.id)
        return ((row.url, row.digest, row.declared) for row in self._store.stream(query))
