"""What was learned about each site: its rule files, and what its wrappers read from its pages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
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
    """The current version of one rule file. If an edit is broken, it is the stored version."""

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
        """The repair that a crawl wrote beside the user's edit, unless the user has copied it."""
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
    # The user has edited it, so its figures compare it with the records from before the edit.
    is_edited: bool
    correction: dict[str, Any] | None

    @property
    def is_measured(self) -> bool:
        """Whether it has figures to show. Those of a correction come from a single page."""
        return bool(self.field.samples) and (self.is_edited or not self.correction)


class ExampleItem(NamedTuple):
    key: str
    url: str
    record: Mapping[str, Any]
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
        shown = {}
        for name, field in self._wrapper.fields.items():
            learned = self._as_learned(name, field, log.get(name))
            figures = learned or self._measured(name, field)
            shown[name] = ShownField(figures, learned is None, log.get(name))
        return shown

    @cached_property
    def example(self) -> ExampleItem | None:
        """One item's record: as its page reads now or, with no page, as it was stored."""
        if self._readings:
            listing, record = max(self._readings, key=lambda one: _filled(one.listing.data))
            return ExampleItem(listing.id, listing.url, record, has_page=True)
        for listing in Listings(self.store, self.site, self.subject).newest(1):
            names = [name for name, shown in self.fields.items() if not shown.is_edited]
            record = {name: listing.data.get(name) for name in (*names, "currency")}
            return ExampleItem(listing.id, listing.url, record, has_page=False)
        return None

    @cached_property
    def correctable(self) -> list[str]:
        return [name for _, item in self._items[:1] for name in self._corrector.fields(item)]

    @property
    def uncorrected(self) -> int:
        return 0 if self.file.problem else self._corrector.count_uncorrected()

    @cached_property
    def _wrapper(self) -> Wrapper:
        return Wrapper.from_json(self.file.version.value)

    @cached_property
    def _history(self) -> list[Version[Wrapper]]:
        return RuleFile(self.store, self.site, self.file.name, Wrapper.from_json).history()

    @cached_property
    def _corrector(self) -> Corrector:
        return Corrector(self.store, self.site, self.subject)

    @cached_property
    def _items(self) -> Sequence[tuple[AnyRow, StoredItem]]:
        keys = ListingPages(self.store, self.site, self.subject).ids(_PAGES_TRIED)
        return [] if self.file.problem or not keys else list(self._corrector.items(keys))

    @cached_property
    def _readings(self) -> list[_Reading]:
        try:
            return [
                _Reading(listing, item.read_with(self._corrector.subject, self._wrapper))
                for listing, item in self._items
            ]
        except InputError as error:  # Some faults of an XPath show only on a page.
            self.file.problem = str(error)
            return []

    def _as_learned(
        self, name: str, field: Field, correction: dict[str, Any] | None
    ) -> Field | None:
        """Return the field with the figures that it was learned with, or None if it is edited.

        The figures in an edited file prove nothing: they may have been copied with another rule.
        """
        if not self.file.version.edited:
            return field
        earlier = [one.value.fields.get(name) for one in self._history if not one.edited]
        if correction:
            earlier.insert(0, Field.from_json(correction["after"]))
        same = (one for one in earlier if one and _rules(one) == _rules(field))
        return next((replace(one, pinned=field.pinned) for one in same), None)

    def _measured(self, name: str, field: Field) -> Field:
        """Compare an edited field with the records. Those that it has read itself prove nothing."""
        with_this_rule = takewhile(
            lambda one: _rules(one.value.fields.get(name)) == _rules(field), self._history
        )
        edited_at = min((one.created_at for one in with_this_rule), default=0)
        pages = {listing.id: item.page for listing, item in self._items}
        agreed = [
            # The reader may fill in a value that the rule has missed.
            record.get(name) == listing.data.get(name) and bool(field.read(pages[listing.id]).value)
            for listing, record in self._readings
            if listing.fetched_at < edited_at and (record.get(name) or listing.data.get(name))
        ]
        share = sum(agreed) / max(len(agreed), 1)
        return replace(field, confidence=share, matched=sum(agreed), samples=len(agreed))


class _Reading(NamedTuple):
    """A stored listing, and the record that the present wrapper reads from its page."""

    listing: AnyRow
    record: dict[str, Any]


def _rules(field: Field | None) -> object:
    """Return all that decides what a field reads."""
    return field and (field.rules, field.kind, field.form, field.many, field.typed, field.words)


def _filled(record: Mapping[str, Any]) -> int:
    return sum(map(bool, record.values()))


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
