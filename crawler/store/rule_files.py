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
from crawler.extraction.subject import BOOKS, PRODUCTS
from crawler.files import replacing
from crawler.store.database import Store, StoreError
from crawler.store.tables.shops import documents

T = TypeVar("T")


@dataclass(frozen=True)
class Version(Generic[T]):
    value: T
    edited: bool
    origin: Mapping[str, Any]
    created_at: float


class RuleFile(Generic[T]):
    """`parse` turns the JSON into its object, or raises InputError.

    A shop has one wrapper and one search for its products, books among them. Each crawl mirrors
    them under its own `label`, and an edit to either file wins.
    """

    def __init__(
        self, store: Store, site: str, name: str, parse: Callable[[Any], T], label: str = ""
    ) -> None:
        self._store = store
        self._identity = {"site": site, "name": name}
        self._parse = parse
        subject, _, kind = name.partition("-")
        is_shared = subject == PRODUCTS and not kind.startswith("api")
        labels = (PRODUCTS, BOOKS) if is_shared else (subject,)
        folder = store.folder / "sites" / file_name(site)
        self._paths = {one: folder / f"{file_name(f'{one}-{kind}')}.json" for one in labels}
        self._label = label if label in labels else ""
        self._last_label = subject

    @property
    def path(self) -> Path:
        """The file to name to the user."""
        existing = (label for label, path in self._paths.items() if path.exists())
        return self._paths[self._label or next(existing, self._last_label)]

    def load(self) -> Version[T] | None:
        """Return the version in force. An edit to the file wins, and is saved in the store."""
        # The files first: another process saves to the store first, so its file is never an edit.
        files = {path: _read_json(path) for path in self._mirrors() if path.exists()}
        versions = self._versions()
        origin = versions[0].origin if versions else {}
        self._last_label = origin.get("label", self._last_label)
        if edits := [path for path in files if _is_edit(path, files[path], versions)]:
            latest = max(edits, key=lambda path: path.stat().st_mtime)
            value = self._parsed(files[latest], latest)
            created_at = self._insert(files[latest], origin, edited=True)
            self._mirror(files[latest], files, keeps_previous=True)
            return Version(value, True, origin, created_at)
        if not versions:
            return None
        newest = versions[0]
        self._mirror(newest.content, files, keeps_previous=False)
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
        files = {path: _read_json(path) for path in self._mirrors() if path.exists()}
        if self._label:
            origin["label"] = self._label
        created_at = self._insert(content, origin, edited=edited)
        self._mirror(content, files, keeps_previous=True)
        return created_at

    def _mirrors(self) -> list[Path]:
        own = self.path
        return [path for path in self._paths.values() if path == own or path.exists()]

    def _mirror(self, content: Any, files: Mapping[Path, Any], *, keeps_previous: bool) -> None:
        """Write the content to each file that lacks it. `files` is what they hold now."""
        for path in self._mirrors():
            if path in files and files[path] == content:
                continue
            if keeps_previous and path in files:
                _write_json(path.with_suffix(".previous.json"), files[path])
            _write_json(path, content)

    def _versions(self) -> Sequence[Row[Any]]:
        query = select(documents).filter_by(**self._identity).order_by(documents.c.id.desc())
        return self._store.read(query)

    def _insert(self, content: Any, origin: Mapping[str, Any], *, edited: bool) -> float:
        now = time.time()
        row = {"content": content, "origin": origin, "edited": edited, "created_at": now}
        self._store.execute(documents.insert(), self._identity | row)
        return now

    def _parsed(self, content: Any, path: Path | None = None) -> T:
        try:
            return self._parse(content)
        except InputError as error:
            raise InputError(f"{path or self.path}: {error}") from error


def _is_edit(path: Path, content: Any, versions: Sequence[Row[Any]]) -> bool:
    if all(content != version.content for version in versions):
        return True
    # An older version is a mirror that fell behind, unless the user has put it back since.
    newest = versions[0]
    return bool(content != newest.content and path.stat().st_mtime > newest.created_at)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"Cannot read {path} ({error}): correct it, or delete it to undo the edit."
        ) from error


def file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text).strip(".") or "_"


def _write_json(path: Path, content: Any) -> None:
    try:
        with replacing(path) as file:
            file.write(json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error
