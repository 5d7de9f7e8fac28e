"""The steps that carry a store's data over to revision 0008."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_ROWS_PER_INSERT = 500


class UpgradedStore:
    """A store that has both the old tables and the new. `folder` is its state folder."""

    def __init__(self, connection: sa.Connection, folder: Path | None) -> None:
        self.folder = folder
        self.execute = connection.execute
        metadata = sa.MetaData()
        metadata.reflect(connection)
        self.tables = metadata.tables

    def rows(self, table: str, *order: str, **where: Any) -> sa.Result[Any]:
        return self.execute(sa.select(self.tables[table]).filter_by(**where).order_by(*order))

    def distinct(self, table: str, column: str, **where: Any) -> Sequence[Any]:
        query = sa.select(self.tables[table].c[column]).filter_by(**where)
        return self.execute(query.distinct()).scalars().all()

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        remaining = iter(rows)
        while portion := list(islice(remaining, _ROWS_PER_INSERT)):
            self.execute(self.tables[table].insert(), portion)

    def update(self, table: str, values: Mapping[str, Any], **where: Any) -> None:
        self.execute(self.tables[table].update().filter_by(**where).values(values))
