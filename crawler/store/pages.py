"""The latest state of each page that a focused crawl has fetched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from crawler.store.database import Store
from crawler.store.tables.pages import pages, rubrics

ITEM_FIELDS = ("url", "title", "score", "keywords", "depth", "duplicate_of")


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredPage:
    """A row of `pages`."""

    key: str
    url: str
    site: str
    run: int
    title: str
    text: str
    score: float
    keywords: list[str]
    depth: int
    digest: str
    size: int
    fetched_at: float
    duplicate_of: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    gone: bool = False
    record: Mapping[str, Any] | None = None


class Pages:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._upsert = store.upsert(pages)

    def save(self, page: StoredPage) -> None:
        self._store.write(self._upsert, {name: getattr(page, name) for name in page.__slots__})

    def get(self, key: str) -> StoredPage | None:
        rows = self._store.read(select(pages).where(pages.c.key == key))
        return StoredPage(**rows[0]._asdict()) if rows else None


def record_columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """Rename a wrapper's fields that a page has too: `title` becomes `record_title`."""
    return {f"record_{name}" if name in ITEM_FIELDS else name: record[name] for name in record}


def all_pages(store: Store) -> Iterator[dict[str, Any]]:
    """Yield the pages, the best first."""
    query = select(*(pages.c[name] for name in ITEM_FIELDS), pages.c.record).where(~pages.c.gone)
    for *values, record in store.stream(query.order_by(pages.c.score.desc(), pages.c.key)):
        yield dict(zip(ITEM_FIELDS, values, strict=True)) | record_columns(record or {})


def site_totals(store: Store, run: int) -> Sequence[Row[Any]]:
    """Return each site's counts of pages, duplicates and records, and its mean and best score."""
    query = select(
        pages.c.site,
        (count := func.count().label("pages")),
        func.count(pages.c.duplicate_of).label("duplicates"),
        func.count(pages.c.record).label("records"),
        func.avg(pages.c.score).label("mean"),
        func.max(pages.c.score).label("best"),
    )
    by_site = query.where(pages.c.run == run).group_by(pages.c.site)
    return store.read(by_site.order_by(count.desc(), pages.c.site))


def save_rubric(store: Store, run: int, content: Mapping[str, Any]) -> None:
    store.write(store.upsert(rubrics), {"run": run, "content": content})


def rubric_of(store: Store, run: int) -> dict[str, Any] | None:
    """Return the run's rubric as JSON, for `Rubric.from_json`."""
    content: dict[str, Any] | None = store.scalar(
        select(rubrics.c.content).where(rubrics.c.run == run)
    )
    return content
