"""What was learned about a site, as JSON. The store keeps every version, and a file mirrors the
newest, which the user may edit."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from sqlalchemy import Row, select

from crawler.errors import InputError
from crawler.files import replacing
from crawler.store.database import Store, StoreError
from crawler.store.tables.sites import documents

T = TypeVar("T")


@dataclass(frozen=True)
class Version(Generic[T]):
    value: T
    edited: bool
    origin: Mapping[str, Any]
    created_at: float


class RuleFile(Generic[T]):
    """`parse` turns the JSON into its object, or raises InputError."""

    def __init__(self, store: Store, site: str, name: str, parse: Callable[[Any], T]) -> None:
        self._store = store
        self._identity = {"site": site, "name": name}
        self._parse = parse
        self.path = store.folder / "sites" / _file_name(site) / f"{_file_name(name)}.json"

    def load(self) -> Version[T] | None:
        """The version in force. An edit to the file wins, and is taken into the store."""
        # The file first: another process saves to the store first, so its file is never an edit.
        content = self._read_file() if (has_file := self.path.exists()) else None
        versions = self._versions()
        if has_file and self._is_edit(content, versions):
            value = self._parsed(content)
            origin = versions[0].origin if versions else {}
            return Version(value, True, origin, self._insert(content, origin, edited=True))
        if not versions:
            return None
        newest = versions[0]
        if content != newest.content:
            _write_json(self.path, newest.content)
        value = self._parsed(newest.content)
        return Version(value, newest.edited, newest.origin, newest.created_at)

    def history(self) -> list[Version[T]]:
        """Return every version that the store has, the newest first."""
        return [
            Version(self._parsed(one.content), one.edited, one.origin, one.created_at)
            for one in self._versions()
        ]

    def save(self, content: Mapping[str, Any], *, edited: bool = False, **origin: Any) -> float:
        """Put a new version in force, and return its time. The last stays as `.previous.json`.

        `edited` says that it still holds an edit of the user's, which no crawl may replace.
        """
        if self.path.exists():
            _write_json(self.path.with_suffix(".previous.json"), self._read_file())
        created_at = self._insert(content, origin, edited=edited)
        _write_json(self.path, content)
        return created_at

    def _is_edit(self, content: Any, versions: Sequence[Row[Any]]) -> bool:
        if all(content != version.content for version in versions):
            return True
        # An older version is a mirror that fell behind, unless the user has put it back since.
        newest = versions[0]
        return bool(content != newest.content and self.path.stat().st_mtime > newest.created_at)

    def _versions(self) -> Sequence[Row[Any]]:
        query = select(documents).filter_by(**self._identity).order_by(documents.c.id.desc())
        return self._store.read(query)

    def _insert(self, content: Any, origin: Mapping[str, Any], *, edited: bool) -> float:
        now = time.time()
        row = {"content": content, "origin": origin, "edited": edited, "created_at": now}
        self._store.execute(documents.insert(), self._identity | row)
        return now

    def _read_file(self) -> Any:
        try:
            return json.loads(self.path.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(
                f"Cannot read {self.path} ({error}): correct it, or delete it to undo the edit."
            ) from error

    def _parsed(self, content: Any) -> T:
        try:
            return self._parse(content)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text).strip(".") or "_"


def _write_json(path: Path, content: Any) -> None:
    try:
        with replacing(path) as file:
            file.write(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error
