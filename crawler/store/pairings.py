"""Which listing a list's item is at a shop: what the matcher found, and what the user decided."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, select

from crawler.extraction.subject import Pairing
from crawler.store.database import Store
from crawler.store.tables.listings import listing_keys, listings, pairings, pins
from crawler.text.packs import NEW

PINNED = "you gave its address"
# In `pins`, in place of a watch's name: the user's decision, which holds for every list.
DECIDED = ""


class PairState(StrEnum):
    """The matcher's verdict on an item and a listing, or else the user's."""

    REVIEW = "review"
    MATCHED = "matched"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


# A listing that shows the item's code needs no row in `pairings`.
STATE = func.coalesce(pairings.c.decision, pairings.c.status, PairState.MATCHED.value)
IS_ACCEPTED = STATE.in_([PairState.MATCHED.value, PairState.CONFIRMED.value])
IS_CONFIRMED = pairings.c.decision == PairState.CONFIRMED.value
BEST_LAST = (
    listings.c.gone.desc(),
    case((IS_CONFIRMED, 2), (IS_ACCEPTED, 1), else_=0),
    # Where a shop has a page for each copy, the new one stands for the item.
    func.coalesce(listings.c.data["condition"].as_string(), NEW) == NEW,
    listing_keys.c.noted_at,
    listings.c.id,
)
PAIRING_COLUMNS = (STATE.label("state"), *pairings.c["confidence", "reason", "alternatives"])


def its_pairing(key: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that joins a listing with its pairing for this key."""
    own = pairings.c
    return and_(own.key == key, own.site == listings.c.site, own.listing == listings.c.id)


def linked(*columns: Any) -> Select[*tuple[Any, ...]]:
    """Return the query for each key's listings, with their pairings, the best last."""
    tables = listing_keys.join(listings, listings.c.id == listing_keys.c.listing)
    tables = tables.outerjoin(pairings, its_pairing(listing_keys.c.key))
    return select(*columns).select_from(tables).order_by(*BEST_LAST)


def save_pairings(
    store: Store, connection: Connection, site: str, found: Mapping[tuple[str, str], Pairing]
) -> None:
    """Save pairings, by key and listing. An earlier doubt ends, and a decision stays."""
    forget_pairings(connection, site, {key for key, _ in found}, _is_open_review(), spared=found)
    insert = store.insert(pairings)
    # What the user has decided on stays as it was, so that the decision can be undone.
    is_open = pairings.c.decision.is_(None)
    changes: dict[str, Any] = {
        name: case((is_open, insert.excluded[name]), else_=pairings.c[name])
        for name in ("status", "confidence", "reason", "alternatives")
    }
    changes["decision"] = func.coalesce(insert.excluded.decision, pairings.c.decision)
    rows = [
        {"key": key, "site": site, "listing": listing}
        | {name: value for name, value in pairing.items() if name in changes}
        for (key, listing), pairing in found.items()
    ]
    connection.execute(
        insert.on_conflict_do_update(index_elements=pairings.primary_key, set_=changes), rows
    )


def forget_reviews(connection: Connection, site: str, keys: Collection[str]) -> None:
    """Forget the undecided doubts about these items, whose last look-up saw nothing likely."""
    forget_pairings(connection, site, keys, _is_open_review())


def forget_pairings(
    connection: Connection,
    site: str,
    keys: Collection[str],
    condition: ColumnElement[bool],
    spared: Collection[tuple[str, str]] = (),
) -> None:
    """Part these items from the listings whose pairing meets the condition."""
    query = select(*pairings.c["key", "listing"]).filter_by(site=site)
    for key, listing in connection.execute(query.where(pairings.c.key.in_(keys), condition)).all():
        for table in (pairings, listing_keys) if (key, listing) not in spared else ():
            connection.execute(table.delete().filter_by(key=key, site=site, listing=listing))


def decided_pins(store: Store, site: str) -> dict[str, str]:
    """Return, by key, the addresses that the user has pinned at the shop."""
    query = select(*pins.c["key", "url"]).filter_by(watch=DECIDED, site=site)
    return {row.key: row.url for row in store.read(query)}


def rejected_records(store: Store, site: str) -> dict[str, Sequence[Mapping[str, Any]]]:
    """Return, by key, the records of the listings that the user has said are not the item."""
    query = select(pairings.c.key, listings.c.data).join(
        listings, listings.c.id == pairings.c.listing
    )
    query = query.where(pairings.c.site == site, pairings.c.decision == PairState.REJECTED.value)
    records: dict[str, Any] = {}
    for key, record in store.read(query):
        names = ("url", "title", "variant", "gtin", "sku", "mpn", "condition")
        records.setdefault(key, []).append({name: record.get(name) for name in names})
    return records


def _is_open_review() -> ColumnElement[bool]:
    return and_(pairings.c.decision.is_(None), pairings.c.status == PairState.REVIEW.value)
