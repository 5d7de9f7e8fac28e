"""The lists that users upload or paste, and how their columns are shown before a crawl."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from flask import abort, request

from crawler.errors import InputError, WrapsmithError
from crawler.files import replacing
from crawler.io.inputs.lists import InputList
from crawler.io.inputs.readings import list_readings
from crawler.io.inputs.roles import role_words
from crawler.watches.exchange import typed_amount
from crawler.web.guards import LARGEST_UPLOAD
from crawler.web.visit import folder

_PASTED = "pasted list.txt"
_ID = re.compile(r"[0-9a-f]{20}")
_LONGEST_NAME = 60
_ROWS_SAMPLED = 200
_CODE_ROLES = frozenset({"isbn", "barcode", "code", "mpn", "sku", "author", "authors"})
_ROLE_LABELS = {
    "isbn": "ISBN to look up",
    "barcode": "Code to look up",
    "code": "Code to look up",
}


class Upload(NamedTuple):
    """A list in the state folder. It stays there, so that its run can be continued."""

    path: Path

    @property
    def id(self) -> str:
        return self.path.parent.name

    @property
    def title(self) -> str:
        return "" if self.path.name == _PASTED else self.path.stem

    def readings(self) -> list[InputList]:
        """Return the likeliest way to read it as keys to search for, as addresses, or both."""
        readings: dict[bool, InputList] = {}
        with self.named():
            for reading in list_readings(str(self.path)):
                readings.setdefault(reading.has_only_addresses, reading)
        # Titles with no code beside them are mostly the names of those pages.
        if len(readings) > 1 and _CODE_ROLES.isdisjoint(readings[False].roles):
            return [readings[True], readings[False]]
        return list(readings.values())

    def names_its_shops(self) -> bool:
        """Return True for a sheet with columns of rivals' pages, which needs no other shop."""
        reading, *others = self.readings()
        return "rival" in reading.roles and not others

    @contextmanager
    def named(self) -> Iterator[None]:
        """Let an error call the list as the user does, and not by its place in the state folder."""
        try:
            yield
        except InputError as error:
            if error.argument == str(self.path):
                error.argument = self.path.name if self.title else "Your list"
            raise


def receive_list() -> Upload:
    """Keep the form's file or text, if it can be read as a list."""
    file = request.files.get("file")
    if file and file.filename:
        name, content = _file_name(file.filename), file.read()
    else:
        name, content = _PASTED, request.form.get("text", "").encode()
    if len(content) > LARGEST_UPLOAD:
        abort(413)
    if not content.strip():
        raise InputError(
            "Choose a file, or paste a list." if name == _PASTED else f"{name} is empty."
        )
    digest = hashlib.sha256(name.encode() + b"\0" + content).hexdigest()[:20]
    upload = Upload(_lists() / digest / name)
    if upload.path.exists():
        return upload
    try:
        with replacing(upload.path) as saved:
            saved.write(content)
    except OSError as error:
        raise WrapsmithError(f"Cannot keep the list: {error.strerror}.") from error
    try:
        upload.readings()
    except InputError:
        upload.path.unlink()
        upload.path.parent.rmdir()
        raise
    return upload


def upload_with(identifier: str) -> Upload:
    files = (_lists() / identifier).glob("[!.]*") if _ID.fullmatch(identifier) else iter(())
    if (path := next(files, None)) is None:
        raise InputError("That list is no longer here. Upload it again.")
    return Upload(path)


def upload_at(argument: str) -> Upload | None:
    """Return the upload that a run's argument names, if it names one."""
    path = Path(argument)
    return Upload(path) if path.parent.parent == _lists() and path.exists() else None


def role_labels(found: InputList) -> list[str]:
    """Say what each column serves for, or nothing if it is only kept."""
    words = (_ROLE_LABELS.get(role) or role_words(role) for role in found.roles)
    return [label[:1].upper() + label[1:] for label in words]


def likely_column(found: InputList, role: str) -> str:
    """Return the column whose name and cells say that it is the user's `price` or `cost`."""
    if role in found.roles:
        position = found.roles.index(role)
        for row in found.rows[:_ROWS_SAMPLED]:
            with suppress(ValueError):
                if typed_amount(row.cells[position]):
                    return found.columns[position]
    return ""


def _lists() -> Path:
    return folder().resolve() / "lists"


def _file_name(given: str) -> str:
    name = re.sub(r"[^\w .()&'’-]", "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    return name[-_LONGEST_NAME:].lstrip(". ") or "list"
