"""A long list, read one screenful at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, func, select

from crawler.store.database import Store

ROWS = 50


@dataclass(frozen=True, slots=True)
class Screenful:
    rows: Sequence[Any]
    total: int
    number: int  # from 1

    @property
    def last(self) -> int:
        return max(1, -(-self.total // ROWS))


def paginate(
    store: Store,
    query: Select[*tuple[Any, ...]],
    number: int,
    total: int | None = None,
    size: int = ROWS,
) -> Screenful:
    """Read the screenful with this number. A number past either end gives that end."""
    if total is None:
        total = store.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    number = within(number, total)
    rows = store.read(query.limit(size).offset((number - 1) * ROWS)) if total else ()
    return Screenful(rows, total, number)


def screenful_of(rows: Sequence[Any], number: int) -> Screenful:
    number = within(number, len(rows))
    return Screenful(rows[(number - 1) * ROWS : number * ROWS], len(rows), number)


def within(number: int, total: int) -> int:
    """Return the nearest screenful's number that exists for so many rows."""
    return min(max(number, 1), Screenful((), total, 1).last)
