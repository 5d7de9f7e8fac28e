"""What was learned about each site: its rule files, and what its wrappers read from its pages."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, abort, render_template

from crawler.engine.corrections import Corrector
from crawler.errors import InputError
from crawler.extraction.correction.learning import StoredItem
from crawler.extraction.rule_format import rule_to_json
from crawler.extraction.wrapper import Field, Wrapper
from crawler.store.database import AnyRow, Store
from crawler.store.listing_pages import ListingPages
from crawler.store.listings import Listings
from crawler.store.rule_files import RuleFile, Version
from crawler.web.queries.overview import documents_in_force, site_list
from crawler.web.queries.records import record_sets
from crawler.web.visit import argument, page_number, store

_PAGES_TRIED = 8


class ShownFile:
    """Owns the version in force of one rule file. A broken edit leaves the stored one."""

    def __init__(self, store: Store, row: AnyRow) -> None:
        self.name: str = row.name
        self.problem = ""
        self.version = Version(row.content, row.edited, row.origin, row.created_at)
        file = RuleFile(store, row.site, row.name, self._checked)
        try:
            self.version = file.load() or self.version
        except InputError as error:
            self.problem = str(error)
        self.path = file.path

    @property
    def proposal(self) -> Path | None:
        """The repair that a crawl wrote beside the user's edit, unless they have taken it over."""
        path = self.path.with_suffix(".proposed.json")
        with suppress(OSError):
            return path if path.read_bytes() != self.path.read_bytes() else None
        return None

    def _checked(self, content: Any) -> Any:
        if self.name.endswith("-wrapper"):
            Wrapper.from_json(content)
        elif not isinstance(content, dict):
            raise InputError("It must be a JSON object.")
        return content


class ShownField(NamedTuple):
    field: Field
    # Its rules are the user's, so its figures compare it with the stored records.
    is_edited: bool
    correction: dict[str, Any] | None


class ExampleItem(NamedTuple):
    key: str
    url: str
    values: dict[str, Any]
    has_page: bool


@dataclass
class ShownWrapper:
    """Owns a few of the site's stored pages, which are read only if they are needed."""

    store: Store
    site: str
    file: ShownFile

    @property
    def subject(self) -> str:
        return self.file.name.removesuffix("-wrapper")

    @cached_property
    def fields(self) -> dict[str, ShownField]:
        log = {one["field"]: one for one in self.file.version.origin.get("corrections", ())}
        learned = [Field.from_json(one["after"]) for one in log.values()]
        if self.file.version.edited:
            history = RuleFile(self.store, self.site, self.file.name, Wrapper.from_json).history()
            learned += [f for one in history if not one.edited for f in one.value.fields.values()]
        known = [_rules(field) for field in learned]
        shown = {}
        for name, field in self._wrapper.fields.items():
            is_edited = self.file.version.edited and _rules(field) not in known
            measured = self._measured(name, field) if is_edited else field
            shown[name] = ShownField(measured, is_edited, log.get(name))
        return shown

    @cached_property
    def example(self) -> ExampleItem | None:
        """The values of one item: as its page reads now or, with no page, as they were stored."""
        for listing, item in sorted(self._items, key=lambda one: -_filled(one[1]))[:1]:
            values = {name: _read(field, item) for name, field in self._wrapper.fields.items()}
            return ExampleItem(listing.id, item.page.url, values, True)
        for listing in Listings(self.store, self.site, self.subject).newest(1):
            key, record = listing.id, listing.data
            names = (name for name, shown in self.fields.items() if not shown.is_edited)
            return ExampleItem(
                key, record["url"], {name: record.get(name) for name in names}, False
            )
        return None

    @cached_property
    def correctable(self) -> list[str]:
        return [name for _, item in self._items[:1] for name in self._corrector.fields(item)]

    @cached_property
    def _wrapper(self) -> Wrapper:
        return Wrapper.from_json(self.file.version.value)

    @cached_property
    def _corrector(self) -> Corrector:
        return Corrector(self.store, self.site, self.subject)

    @cached_property
    def _items(self) -> Sequence[tuple[AnyRow, StoredItem]]:
        keys = ListingPages(self.store, self.site, self.subject).ids(_PAGES_TRIED)
        return [] if self.file.problem or not keys else list(self._corrector.items(keys))

    @cached_property
    def _records(self) -> list[tuple[StoredItem, dict[str, Any]]]:
        subject, wrapper = self._corrector.subject, self._wrapper
        try:
            return [(item, item.read_with(subject, wrapper)) for _, item in self._items]
        except InputError as error:  # Some faults of an XPath show only on a page.
            self.file.problem = str(error)
            return []

    def _measured(self, name: str, field: Field) -> Field:
        agreed = [
            record.get(name) == item.record.get(name) and bool(_read(field, item))
            for item, record in (self._records if self._items else ())
            if record.get(name) or item.record.get(name)
        ]
        share = sum(agreed) / max(len(agreed), 1)
        return replace(field, confidence=share, matched=sum(agreed), samples=len(agreed))


def _rules(field: Field) -> object:
    return field.rules, field.kind, field.form, field.many


def _filled(item: StoredItem) -> int:
    return sum(map(bool, item.record.values()))


def _read(field: Field, item: StoredItem) -> Any:
    with suppress(InputError):
        return field.read(item.page).value
    return None


pages = Blueprint("sites", __name__)


@pages.get("/sites")
def listing() -> str:
    found = site_list(store(), page_number())
    files = {row.site: _files(row.site) for row in found.rows}
    wrappers = {site: _wrappers(site, own) for site, own in files.items()}
    return render_template(
        "sites.html", found=found, files=files, wrappers=wrappers, record_sets=record_sets(store())
    )


@pages.get("/site")
def one() -> str:
    site = argument("name") or ""
    if not (files := _files(site)):
        abort(404)
    return render_template(
        "site.html",
        site=site,
        wrappers=_wrappers(site, files),
        searches=[file for file in files if file.name.endswith("-search")],
        rulebooks=[file for file in files if file.name == "url-rules"],
        spelled_out=rule_to_json,
    )


def _files(site: str) -> list[ShownFile]:
    rows = documents_in_force(store(), [site])
    return [ShownFile(store(), row) for row in rows if not row.name.endswith(".proposed")]


def _wrappers(site: str, files: list[ShownFile]) -> list[ShownWrapper]:
    return [ShownWrapper(store(), site, file) for file in files if file.name.endswith("-wrapper")]
