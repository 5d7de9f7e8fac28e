"""Correcting a field of a site's wrapper, with the records that it has read, and undoing that."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import quote

from sqlalchemy import func, select

from crawler.documents.page import Page
from crawler.engine.child_process import crawl_command
from crawler.engine.record_checks import task_of
from crawler.errors import InputError
from crawler.extraction.correction.learning import Pointer, StoredItem, learn_field, with_field
from crawler.extraction.correction.values import correctable_fields
from crawler.extraction.induction.attempts import MAX_UNLABELLED
from crawler.extraction.subject import PRODUCTS
from crawler.extraction.teacher import UNCORRECTED
from crawler.extraction.wrapper import Field, Wrapper
from crawler.io.inputs.addresses import split_addresses
from crawler.io.outputs.terminal import program_name
from crawler.products.identity import ReadFrom
from crawler.products.subject import subject_named
from crawler.store.database import AnyRow, Store
from crawler.store.listing_updates import OfferObserver
from crawler.store.listings import Listings
from crawler.store.record_names import listings_named
from crawler.store.rule_files import RuleFile, Version
from crawler.store.shops import saved_render
from crawler.store.tables.listings import listings
from crawler.store.tables.runs import runs
from crawler.text.keys import as_key
from crawler.wording import counted

_SPIDERS_WITHOUT_RECORDS = ("focused", "deepweb")
_NEWEST = 500  # records, from which the pages to download beside a missing one are chosen
_SOURCES = {ReadFrom.JSON: "the shop's JSON", ReadFrom.LIST: "a list of products"}


class MissingPageError(InputError):
    """A record cannot be corrected until a crawl has stored its page."""

    def __init__(self, listing: AnyRow, spider: str, arguments: dict[str, str]) -> None:
        self.listing, self.spider, self.arguments = listing, spider, arguments
        self.cause = "The page of this record is not stored."
        if source := _SOURCES.get(listing.source):
            self.cause = f"This record was read from {source}, so its page is not stored."
        super().__init__(
            f"{self.cause} Download the page with the command below, and then correct it again. "
            "The setting KEPT_PAGES_MB must leave room for it.\n"
            f"{program_name()} {shlex.join(crawl_command(spider, arguments))}"
        )


class Difference(NamedTuple):
    key: str
    url: str
    title: Any
    field: str
    old: Any
    new: Any


@dataclass
class Revision:
    """A field's new rules, and the changes that they make to the site's records."""

    name: str
    wrapper: Wrapper
    # All corrections of the wrapper after this one, the oldest first.
    log: list[dict[str, Any]]
    differences: list[Difference] = field(default_factory=list)
    updates: dict[str, dict[str, Any]] = field(default_factory=dict)  # by listing
    pages_read: int = 0
    pages_kept: int = 0
    # The keys of the pages on which the new rules find nothing, and an earlier one does.
    by_earlier_rule: list[str] = field(default_factory=list)
    uncorrected: int = 0  # records that have no page

    @property
    def changed(self) -> list[Difference]:
        """The differences in the field itself, without those that follow from them."""
        return [one for one in self.differences if one.field == self.name]

    def cautions(self) -> Iterator[str]:
        """Yield a sentence on each kind of record that the user should look at."""
        if blank := sum(one.new is None for one in self.changed):
            yield f"On {counted(blank, 'page')} the rule finds nothing, so {self.name} is blank."
        if self.by_earlier_rule:
            yield (
                f"On {counted(len(self.by_earlier_rule), 'page')}, such as "
                f"{self.by_earlier_rule[0]}, the new rule finds nothing, so the old rule is used."
            )
        if self.uncorrected:
            yield (
                f"Not yet corrected, with no stored page: {counted(self.uncorrected, 'record')}. "
                f"Each is marked {UNCORRECTED!r}. The next crawl corrects it, and raises no alert."
            )


class Corrector:
    """Corrects the wrapper of one site and subject, starting from its current version."""

    def __init__(self, store: Store, site: str, subject: str) -> None:
        self.site = site
        self.subject = subject_named(subject)
        self._store = store
        self._listings = Listings(store, site, subject)
        self._pages = self._listings.pages
        self._file = RuleFile(store, site, f"{subject}-wrapper", Wrapper.from_json)
        # A shop that was only read from its JSON or its lists has no wrapper, and no stored page.
        self.version = self._file.load() or Version(Wrapper({}), False, {}, 0)
        self.wrapper = self.version.value
        self.log: list[dict[str, Any]] = list(self.version.origin.get("corrections", ()))

    def item(self, name: str) -> tuple[AnyRow, StoredItem]:
        """Return the listing that has this id, key or address, with its stored page.

        Raises MissingPageError, which names the crawl that stores the page.
        """
        if not (found := listings_named(self._store, self.site, name).get(self.subject.name)):
            raise InputError(f"{self.site} has no such record: {name[:200]!r}.")
        listing = self._listings.with_ids([found])[found]
        # A page may be stored with only one of its variants.
        variants = [one.id for one in self._listings.at(listing.url) if one.url == listing.url]
        for _, page in chain(self._pages.read([found]), self._pages.read(variants)):
            return listing, self._stored_item(listing, page)
        raise MissingPageError(listing, *self._crawl_for_page(listing))

    def count_uncorrected(self) -> int:
        """Return how many records still wait for a crawl to read them by the corrected rules."""
        query = select(func.count()).where(
            listings.c.site == self.site,
            listings.c.subject == self.subject.name,
            ~listings.c.gone,
            listings.c.data[UNCORRECTED].as_string().is_not(None),
        )
        return int(self._store.scalar(query))

    def fields(self, item: StoredItem) -> list[str]:
        return correctable_fields(self.subject, self.wrapper, item.record)

    def correction(
        self, name: str, listing: AnyRow, pointer: Pointer, most: int | None = None
    ) -> Revision:
        """Return what the correction would do, as seen on `most` pages. Nothing is changed."""
        name, keys = self._field_named(name, self.fields(pointer.item)), self._pages.ids()
        key = listing.id
        earlier = {entry["listing"] for entry in self.log if entry["field"] == name} - {key}
        others = _spread([one for one in keys if one != key and one not in earlier], MAX_UNLABELLED)
        learned, new_rules = learn_field(
            self.subject,
            self.wrapper,
            name,
            pointer,
            [item for _, item in self.items(others)],
            [item for _, item in self.items(sorted(earlier))],
        )
        old = self.wrapper.fields.get(name)
        entry = {
            "field": name,
            "key": listing.key,
            "listing": key,
            "value": pointer.text,
            "at": time.time(),
        }
        entry |= {"before": old and old.to_json(), "after": learned.to_json()}
        revision = Revision(name, with_field(self.wrapper, name, learned), [*self.log, entry])
        read = list(dict.fromkeys([key, *_spread(keys, most or len(keys))]))
        self._reread(revision, read, replace(learned, rules=learned.rules[:new_rules]))
        revision.pages_kept = len(keys)
        return revision

    def undoing(self, name: str) -> Revision:
        """Return what taking back the field's last correction would do. Nothing is changed."""
        name = self._plain_name(name)
        if not (own := [entry for entry in self.log if entry["field"] == name]):
            raise InputError(f"{self.site} has no correction of {name!r} to undo.")
        before = own[-1]["before"] and Field.from_json(own[-1]["before"])
        log = [entry for entry in self.log if entry is not own[-1]]
        revision = Revision(name, with_field(self.wrapper, name, before), log)
        self._reread(revision, self._pages.ids(), None)
        revision.pages_kept = revision.pages_read
        return revision

    def apply(self, revision: Revision, observer: OfferObserver | None) -> None:
        """Save the new rules and the corrected records, in one transaction."""
        assert revision.pages_read >= revision.pages_kept, "A preview reads only some pages."
        _check_no_crawl(self._store)
        if (now := self._file.load()) is None or now.created_at != self.version.created_at:
            raise InputError(f"The wrapper of {self.site} has just changed. Try again.")
        records = Listings(self._store, self.site, self.subject.name, observer=observer)
        for listing, fields in revision.updates.items():
            records.correct(listing, fields)
        origin = {**self.version.origin, "corrections": revision.log, "reason": "corrected"}
        self._file.save(revision.wrapper.to_json(), edited=self.version.edited, **origin)

    def items(self, ids: Sequence[str]) -> Iterator[tuple[AnyRow, StoredItem]]:
        for listing, page in self._pages.read(ids):
            yield listing, self._stored_item(listing, page)

    def _stored_item(self, listing: AnyRow, page: Page) -> StoredItem:
        # With the code that a refresh will read it by.
        return StoredItem(page, listing.data, task_of(self.subject, self.wrapper, listing).code)

    def _crawl_for_page(self, listing: AnyRow) -> tuple[str, dict[str, str]]:
        """Return the spider and the arguments of a crawl that stores the listing's page."""
        if self.subject.name != PRODUCTS:
            return "refresh", {"all": "yes"}
        # One page fits many rules, so a correction needs some other pages to choose among them.
        others = [one.url for one in self._listings.newest(_NEWEST) if one.source != ReadFrom.PAGE]
        urls = dict.fromkeys([listing.url, *_spread(others, MAX_UNLABELLED)])
        listed = ",".join(map(_as_one_address, urls))
        return "products", {"urls": listed, "render": saved_render(self._store, self.site)}

    def _plain_name(self, name: str) -> str:
        plain = name.strip().lower().replace(" ", "_").replace("-", "_")
        if not self.subject.self_teaching:
            return name
        return "authors" if plain == "author" else plain

    def _field_named(self, name: str, known: Sequence[str]) -> str:
        wanted = as_key(self._plain_name(name))
        if alike := [one for one in known if as_key(one) == wanted]:
            return name if name in alike else alike[0]
        close = get_close_matches(name, known, n=1)
        advice = f"did you mean {close[0]}?" if close else f"choose one of {', '.join(known)}."
        raise InputError(f"{name!r} is no field that can be corrected: {advice}")

    def _reread(self, revision: Revision, keys: Sequence[str], new: Field | None) -> None:
        whole = revision.wrapper.fields.get(revision.name)
        for listing, item in self.items(keys):
            revision.pages_read += 1
            stored, fields = item.record, self._differing(item, revision)
            place = listing.key, stored["url"], stored.get("title")
            revision.differences += [
                Difference(*place, one, stored.get(one), value) for one, value in fields.items()
            ]
            if fields:
                revision.updates[listing.id] = fields
            if new and not new.read(item.page).value and whole and whole.read(item.page).value:
                revision.by_earlier_rule.append(listing.key)
        self._mark_records_without_pages(revision)

    def _differing(self, item: StoredItem, revision: Revision) -> dict[str, Any]:
        """Return the field's new value, and those that follow from it, where they differ."""
        after, name = item.read_with(self.subject, revision.wrapper), revision.name
        values = {name: None, **after}
        fields = {one: value for one, value in values.items() if value != item.record.get(one)}
        if fields.keys() - {name}:
            before = item.read_with(self.subject, self.wrapper)
            return {
                one: new for one, new in fields.items() if one == name or new != before.get(one)
            }
        return fields

    def _mark_records_without_pages(self, revision: Revision) -> None:
        name, history = revision.name, self._file.history()
        rules = [_rules(one.value, name) == _rules(revision.wrapper, name) for one in history]
        for key, record, fetched_at in self._pages.listings_without():
            marks = record.get(UNCORRECTED, [])
            # A marked record is right again if an undo brings back the rule that read it.
            then = (
                same
                for same, one in zip(rules, history, strict=True)
                if one.created_at <= fetched_at
            )
            is_right = name in marks and next(then, rules[-1])
            revision.uncorrected += not is_right
            if is_right or name not in marks:
                others = [one for one in marks if one != name]
                revision.updates[key] = {UNCORRECTED: others if is_right else [*others, name]}


def _as_one_address(url: str) -> str:
    """Escape a site's address where a list would split it, so that it cannot name another host."""
    return url if split_addresses(url) == [url] else re.sub(r"[,\s]", lambda m: quote(m[0]), url)


def _check_no_crawl(store: Store) -> None:
    """Refuse while a crawl runs. It keeps the old rule, so its values would look like changes."""
    reading = runs.c.state == "unfinished", runs.c.spider.not_in(_SPIDERS_WITHOUT_RECORDS)
    for run in store.read(select(runs).where(*reading)):
        if store.is_job_locked(run.job):
            raise InputError(f"Run {run.id} is reading records now. Wait for it, or stop it.")


def _rules(wrapper: Wrapper, name: str) -> object:
    own = wrapper.fields.get(name)
    return own and (own.rules, own.pinned)


def _spread(keys: Sequence[str], count: int) -> list[str]:
    """Return that many keys from all over the list, because neighbours are often alike."""
    count = min(count, len(keys))
    return [keys[number * len(keys) // count] for number in range(count)]
