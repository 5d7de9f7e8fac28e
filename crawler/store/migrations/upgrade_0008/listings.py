"""Records become listings with an id of ours, and a watch's items are matched with those."""

from __future__ import annotations

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import sqlalchemy as sa

from crawler.documents.urls import product_identity
from crawler.products.identity import Identity, catalogue_key, page_key
from crawler.products.quotes import offer_of
from crawler.store.migrations.upgrade_0008 import UpgradedStore
from crawler.text.keys import as_key

_OFFER = ("price", "currency", "availability")
OldKey = tuple[str, str]  # a record's subject and key


def upgrade(store: UpgradedStore) -> None:
    for site in {*store.distinct("records", "site"), *store.distinct("standings", "site")}:
        _Site(store, site).migrate()
    _name_page_sources(store)
    store.execute(store.tables["misses"].delete().filter_by(outcome="gone"))


class _Site:
    """Owns the ids that one site's records have been given."""

    def __init__(self, store: UpgradedStore, site: str) -> None:
        self._store = store
        self._tables = store.tables
        self._rows = partial(store.rows, site=site)
        self._site = site
        self._ids: dict[OldKey, str] = {}
        self._records: dict[str, list[Any]] = defaultdict(list)  # by id, the best first
        self._standings = self._rows("standings").all()

    def migrate(self) -> None:
        self._group_records()
        self._copy_listings()
        self._copy_pages()
        self._store.insert("observations", self._observations())
        self._copy_standings()
        self._update_corrections()
        self._link_changes()

    def _group_records(self) -> None:
        """Give one id to the records of one thing, which several crawls or keys have stored."""
        known: dict[tuple[str, ...], str] = {}
        best_first = sorted(
            self._rows("records"), key=lambda one: ("uncorrected" in one.data, -one.fetched_at)
        )
        for record in best_first:
            names: list[tuple[str, ...]] = [(_subject(record), record.key)]
            if _subject(record) == "products":
                identity = Identity.of("products", record.data | {"url": record.url}, "page")
                names.append((identity.page, *(identity.codes[:1] or [as_key(identity.title)]), ""))
            listing = next(filter(None, map(known.get, names)), secrets.token_hex(8))
            known |= dict.fromkeys(names, listing)
            self._ids[record.subject, record.key] = listing
            self._records[listing].append(record)

    def _copy_listings(self) -> None:
        sources = {
            row.page: row.source
            for row in self._rows("product_pages", "seen_at")
            if row.source != "passed by"
        }
        histories = {(row.subject, row.key): row.history for row in self._rows("visits")}
        titles = self._title_keys()
        watched = {row.key for row in self._standings}
        listings, keys, visits = (list[dict[str, Any]]() for _ in range(3))
        for listing, records in self._records.items():
            best = records[0]
            source = sources.get(product_identity(best.url), "page")
            is_from_page = source == "drawn page" or (best.subject != "products" and best.size)
            row = self._listing_row(listing, records, "page" if is_from_page else source)
            row["watch_only"] = all(
                one.key in watched and not self._was_exported(one) for one in records
            )
            if history := histories.get((best.subject, best.key)):
                row["checked_at"] = max(best.fetched_at, history["visited_at"])
                place = {"key": listing, "subject": row["subject"], "site": self._site}
                visits.append(place | {"history": history | {"digest": "0.0"}})
            listings.append(row)
            place = {"site": self._site, "listing": listing, "noted_at": best.fetched_at}
            keys += ({"key": key, **place} for key in _keys_of(row, records, titles))
        old_visits = self._tables["visits"]
        self._store.execute(
            old_visits.delete().filter_by(site=self._site).where(old_visits.c.subject != "")
        )
        for table, rows in (("listings", listings), ("listing_keys", keys), ("visits", visits)):
            self._store.insert(table, rows)
        self._forget_overruled_misses()

    def _listing_row(self, listing: str, records: list[Any], source: str) -> dict[str, Any]:
        best = records[0]
        data = dict(best.data)
        for other in records[1:]:
            data |= {
                name: one for name, one in other.data.items() if name not in (*data, "uncorrected")
            }
        codes = [one.key for one in records if ":" not in one.key and "/" not in one.key]
        return dict(best._asdict()) | {
            "id": listing,
            "subject": _subject(best),
            "key": next(iter(codes), best.key),
            "data": data,
            "source": source,
            "first_seen_at": min(one.fetched_at for one in records),
            "checked_at": best.fetched_at,
            "changed_at": 0,
            "failure": None,
        }

    def _title_keys(self) -> dict[str, str]:
        """Return the key of each line that was looked up by its title, by its query."""
        inputs = self._tables["inputs"]
        query = sa.select(*inputs.c["query", "key"]).where(inputs.c.key.startswith("title:"))
        return {row.query: row.key for row in self._store.execute(query)}

    def _was_exported(self, record: Any) -> bool:
        query = sa.select(self._tables["items"].c.id).filter_by(key=f"{record.key} {self._site}")
        return self._store.execute(query.limit(1)).first() is not None

    def _forget_overruled_misses(self) -> None:
        misses, records = self._tables["misses"], self._tables["records"]
        later = sa.select(records.c.key).filter_by(site=misses.c.site, key=misses.c.key)
        later = later.where(records.c.fetched_at >= misses.c.asked_at)
        self._store.execute(misses.delete().filter_by(site=self._site).where(later.exists()))

    def _copy_pages(self) -> None:
        best = {(own[0].subject, own[0].key): listing for listing, own in self._records.items()}
        pages = (
            {"listing": listing, "url": row.url, "size": row.size, "html": row.html}
            for row in self._rows("record_pages")
            if (listing := best.get((row.subject, row.key)))
        )
        self._store.insert("listing_pages", pages)

    def _observations(self) -> Iterator[dict[str, Any]]:
        last_offers: dict[str, dict[str, Any]] = {}
        by_address = {product_identity(own[0].url): one for one, own in self._records.items()}
        for row in self._rows("old_observations", "id"):
            # A card's record gave way to its page's, and left its history behind.
            listing = self._ids.get((row.subject, row.key))
            listing = listing or by_address.get(product_identity(row.url))
            offer = {name: getattr(row, name) for name in _OFFER}
            if listing and last_offers.get(listing) != offer:
                last_offers[listing] = offer
                yield offer | {
                    "id": row.id,
                    "listing": listing,
                    "url": row.url,
                    "seen_at": row.seen_at,
                }

    def _listing_with(self, key: str) -> str | None:
        return self._ids.get(("books", key)) or self._ids.get(("products", key))

    def _copy_standings(self) -> None:
        matches = []
        for row in self._standings:
            listing = self._listing_with(row.key)
            match = row._asdict() | {"listing": listing, "highest": None, "lowest": None}
            match["state"] = "doubted" if match.pop("doubted") else "settled"
            records = self._records.get(listing or "", [])
            # The watch may have heard last from the wrapper that a correction has overruled.
            if any("uncorrected" in one.data for one in records[1:]) and not records[0].gone:
                offer = offer_of(records[0].data)
                match["price"] = f"{offer.price:f}" if offer and offer.price else match["price"]
            if listing or row.availability == "Gone":
                matches.append(match)
        self._store.insert("matches", matches)

    def _link_changes(self) -> None:
        changes, ids = self._tables["changes"], {key: one for (_, key), one in self._ids.items()}
        key, site = (changes.c.data[name].as_string() for name in ("key", "site"))
        rows = self._store.execute(sa.select(changes.c.id, key).where(site == self._site))
        if links := [{"of_id": number, "listing": ids[key]} for number, key in rows if key in ids]:
            self._store.execute(changes.update().filter_by(id=sa.bindparam("of_id")), links)

    def _update_corrections(self) -> None:
        for row in self._rows("documents").all():
            if log := row.origin.get("corrections"):
                subject = row.name.removesuffix("-wrapper")
                for entry in log:
                    own = self._ids.get((subject, entry["key"]))
                    entry["listing"] = own or self._listing_with(entry["key"]) or ""
                self._store.update("documents", {"origin": row.origin}, id=row.id)


def _subject(record: Any) -> str:
    return "products" if record.subject == "books" else str(record.subject)


def _keys_of(listing: Mapping[str, Any], records: list[Any], titles: Mapping[str, str]) -> set[str]:
    record = listing["data"] | {"url": listing["url"]}
    keys = {*Identity.of(listing["subject"], record, listing["source"]).index_keys}
    for one in records:
        query = str(one.data.get("query", ""))
        keys |= {one.key, page_key(one.url), titles.get(query, one.key)}
        if "://" in query and "://" not in one.key:
            keys.add(catalogue_key(query))
    return keys


def _name_page_sources(store: UpgradedStore) -> None:
    """Say only whether a page's codes were read on it, in JSON or on a card."""
    pages = store.tables["product_pages"]
    other = pages.alias()
    same = (other.c[name] == pages.c[name] for name in ("site", "page", "key"))
    has_twin = sa.select(other.c.key).where(*same, other.c.source == "page").exists()
    for source in ("drawn page", "passed by"):
        store.execute(pages.delete().filter_by(source=source).where(has_twin))
        store.update("product_pages", {"source": "page"}, source=source)
