"""The user's decisions on which listing an item is. They apply to every watch and crawl."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, literal, select

from crawler.documents.urls import product_identity
from crawler.matching.shared_codes import doubt_by_description
from crawler.outcomes import NO_MATCH, Outcome
from crawler.store.database import Store
from crawler.store.listing_updates import OfferUpdate
from crawler.store.pairings import DECIDED, IS_ACCEPTED, PINNED, PairState, forget_pairings, linked
from crawler.store.tables.listings import listing_keys, listings, misses, pairings, pins
from crawler.store.tables.watches import copy_matches, matches

SAME_CODE = "the code is the same"
REJECTED = f"{NO_MATCH}: you rejected the product that was found"


def confirm(store: Store, key: str, site: str, listing: str, *, is_news: bool) -> None:
    """Note that the item is this listing. If that `is_news`, forget its earlier offer."""

    def save(connection: Connection) -> None:
        _decide(store, connection, key, site, listing, PairState.CONFIRMED)
        if is_news:
            _forget_offers(connection, key, site)

    store.transact(save)


def reject(store: Store, key: str, site: str, listing: str) -> None:
    """Note that the item is not this listing. The next check looks for another."""

    def save(connection: Connection) -> None:
        connection.execute(pins.delete().filter_by(watch=DECIDED, key=key, site=site))
        _decide(store, connection, key, site, listing, PairState.REJECTED)
        _forget_offers(connection, key, site)
        others = linked(listings.c.id).where(listing_keys.c.key == key, listing_keys.c.site == site)
        if not connection.scalar(others.where(IS_ACCEPTED, ~listings.c.gone)):
            miss = {"outcome": Outcome.MISMATCH.value, "detail": REJECTED, "asked_at": 0}
            connection.execute(misses.insert().values(key=key, site=site, **miss))

    store.transact(save)


def pin(store: Store, key: str, site: str, url: str) -> None:
    """Note that the item is at this address, and so at no other. The next check reads it."""

    def save(connection: Connection) -> None:
        row = {"watch": DECIDED, "key": key, "site": site, "url": url}
        connection.execute(store.upsert(pins), row)
        known = linked(*listings.c["id", "url"])
        known = known.where(listing_keys.c.key == key, listing_keys.c.site == site)
        for listing, address in connection.execute(known).all():
            if product_identity(address) != product_identity(url):
                _decide(store, connection, key, site, listing, PairState.REJECTED)
            else:  # The address may name another of its variants.
                place = {"key": key, "site": site, "listing": listing}
                for table in (pairings, listing_keys):
                    connection.execute(table.delete().filter_by(**place))
        _forget_offers(connection, key, site)

    store.transact(save)


def undo(store: Store, key: str, site: str) -> bool:
    """Take back every decision on the item at the shop. Return False if there was none."""

    def save(connection: Connection) -> bool:
        place = {"key": key, "site": site}
        decided = pairings.update().filter_by(**place).where(pairings.c.decision.is_not(None))
        count = connection.execute(pins.delete().filter_by(watch=DECIDED, **place)).rowcount
        count += connection.execute(decided.values(decision=None)).rowcount
        if count:
            connection.execute(pairings.delete().filter_by(**place, reason=SAME_CODE))
            forget_pinned(connection, key, site)
        return bool(count)

    return store.transact(save)


def doubt_reworded(
    connection: Connection,
    site: str,
    updates: Sequence[OfferUpdate],
    items: Mapping[str, Mapping[str, str]],
) -> list[str]:
    """Send an automatic match to review if the listing's new title no longer fits its item.

    Return those items' keys. The user's own decisions stay.
    """
    doubted = []
    for update in updates:
        if not any(change.field == "title" for change in update.changes):
            continue
        place = {"site": site, "listing": update.listing}
        query = select(pairings.c.key).filter_by(
            **place, decision=None, status=PairState.MATCHED.value
        )
        for key in connection.scalars(query).all():
            is_open = key in items and key != update.asked  # A look-up has judged the new title.
            if is_open and (doubt := doubt_by_description(items[key], update.record)):
                reason = f"the shop has changed its title, and {doubt}"
                review = {"status": PairState.REVIEW.value, "confidence": None, "reason": reason}
                connection.execute(pairings.update().filter_by(**place, key=key).values(**review))
                _forget_offers(connection, key, site)
                doubted.append(key)
    return doubted


def forget_pinned(connection: Connection, key: str, site: str) -> None:
    """Unlink the item from the listing of a pin that has been removed or changed."""
    forget_pairings(connection, site, [key], pairings.c.reason == PINNED)
    _forget_offers(connection, key, site)


def decided_places(store: Store, sites: Collection[str]) -> dict[tuple[str, str], str | None]:
    """Return the keys and sites on which the user has decided, each with its pin or None."""
    decided = select(*pairings.c["key", "site"], literal(None).label("url"))
    decided = decided.where(pairings.c.decision.is_not(None), pairings.c.site.in_(sites))
    pinned = select(*pins.c["key", "site", "url"]).filter_by(watch=DECIDED)
    rows = (*store.read(decided), *store.read(pinned.where(pins.c.site.in_(sites))))
    return {(key, site): url for key, site, url in rows}


def carry_decisions(store: Store, new_keys: Mapping[str, str]) -> None:
    """Give the decisions on each old key to its new one, for a line that has been edited."""

    def copy(connection: Connection) -> None:
        decided = select(pairings).where(pairings.c.decision.is_not(None))
        rows = [row._asdict() for row in connection.execute(decided) if row.key in new_keys]
        for row in rows:
            link = {name: row[name] for name in ("site", "listing")} | {"noted_at": 0}
            for table, values in ((pairings, row), (listing_keys, link)):
                insert = store.insert(table).on_conflict_do_nothing()
                connection.execute(insert, values | {"key": new_keys[row["key"]]})
        for old in connection.execute(select(pins).filter_by(watch=DECIDED)).all():
            if old.key in new_keys:
                insert = store.insert(pins).on_conflict_do_nothing()
                connection.execute(insert, old._asdict() | {"key": new_keys[old.key]})

    store.transact(copy)


def _decide(
    store: Store, connection: Connection, key: str, site: str, listing: str, decision: PairState
) -> None:
    by_code = {"status": PairState.MATCHED.value, "reason": SAME_CODE, "alternatives": []}
    insert = store.insert(pairings).values(
        key=key, site=site, listing=listing, decision=decision.value, **by_code
    )
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=pairings.primary_key, set_={"decision": decision.value}
        )
    )


def _forget_offers(connection: Connection, key: str, site: str) -> None:
    """Forget the item's last offers, so that another listing's price raises no alert."""
    for table in (matches, copy_matches, misses):
        connection.execute(table.delete().filter_by(key=key, site=site))
