"""The search forms that deep-web crawls have found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import func, select

from crawler.store.database import Store
from crawler.store.tables.deepweb import forms
from crawler.store.tables.runs import items

ITEM_FIELDS = ("site", "url", "action", "method", "field", "score")


class Forms:
    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._upsert = store.upsert(forms)

    def save(self, key: str, item: Mapping[str, Any]) -> None:
        self._store.write(self._upsert, {"key": key, "run": self._run, **item})

    def count(self) -> int:
        count: int = self._store.scalar(select(func.count()).where(items.c.run == self._run))
        return count


def all_forms(store: Store) -> Iterator[dict[str, Any]]:
    """The forms, with those of the sites that fit their topic best first."""
    query = select(*(forms.c[name] for name in ITEM_FIELDS))
    return (
        row._asdict() for row in store.stream(query.order_by(forms.c.score.desc(), forms.c.key))
    )
