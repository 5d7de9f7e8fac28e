"""Whether a watch can see each of its shops' prices, and the alerts when that changes."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, select

from crawler.outcomes import FAILURES
from crawler.products.identity import page_key
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import misses
from crawler.store.tables.watches import alerts, watched_shops
from crawler.watches.events import Event
from crawler.watches.queries.alerts import alert_row
from crawler.watches.queries.watches import WatchedOffer, watched_offers
from crawler.watches.watch import Watch

_NO_PRICES = "its pages no longer show prices"


def review_shops(store: Store, watch: Watch, known_failures: Mapping[str, str]) -> None:
    """Raise `shop-failing` for each shop that has begun to fail, and `shop-recovered` after."""
    now = time.time()
    causes = {
        shop: known_failures.get(shop.site)
        or _cause_of_failure(list(watched_offers(store, watch, shop.site)))
        for shop in watch.shops
    }

    def review(connection: Connection) -> None:
        for shop, cause in causes.items():
            place = {"watch": watch.name, "site": shop.site}
            connection.execute(store.insert(watched_shops).values(place).on_conflict_do_nothing())
            query = select(watched_shops).filter_by(**place).with_for_update()
            before = connection.execute(query).one()
            since = (before.failing_since or now) if cause else None
            good_at = before.good_at if cause else now
            update = watched_shops.update().filter_by(**place)
            connection.execute(update.values(failure=cause, failing_since=since, good_at=good_at))
            if bool(cause) != bool(before.failure):
                event = Event.SHOP_FAILING if cause else Event.SHOP_RECOVERED
                row = alert_row(
                    watch, event, shop.site, shop.url, now, old=before.failure, new=cause
                )
                connection.execute(alerts.insert(), row)

    store.transact(review)


def failing_shops(store: Store, watch: str) -> Sequence[AnyRow]:
    """Return the `site`, `failure` and `failing_since` of the shops that the watch cannot see."""
    query = select(watched_shops).filter_by(watch=watch).where(watched_shops.c.failure.is_not(None))
    return store.read(query.order_by(watched_shops.c.site))


def last_good_check(store: Store, watch: Watch) -> float | None:
    """Return the time by which each of the watch's shops had last been checked without failing."""
    query = select(*watched_shops.c["site", "good_at"]).filter_by(watch=watch.name)
    times = {row.site: row.good_at for row in store.read(query) if row.good_at}
    if any(shop.site not in times for shop in watch.shops):
        return None
    return min(times.values(), default=None)


def catalogue_times(store: Store, watch: str) -> dict[str, float | None]:
    """Return when the catalogue of each shop that is not failing was last read for the watch."""
    query = select(*watched_shops.c["site", "listed_at"]).filter_by(watch=watch, failure=None)
    return {row.site: row.listed_at for row in store.read(query)}


def note_catalogue(
    store: Store, watch: str, site: str, failed: Sequence[AnyRow], lists: Collection[str]
) -> None:
    """Note that the shop's catalogue was read, but for the `failed` addresses, some of `lists`.

    What the first reading could not see is no news later. So its failed products are kept as
    misses, and if a list has failed for the first time, the next reading is the first again.
    """
    place, now = {"watch": watch, "site": site}, time.time()
    if store.scalar(select(watched_shops.c.listed_at).filter_by(**place)) is None:
        earlier = {row.key for row in store.read(select(misses.c.key).filter_by(site=site))}
        for row in failed:
            miss = {"key": page_key(row.url), "outcome": row.outcome, "detail": row.detail}
            store.write(store.upsert(misses), miss | {"site": site, "asked_at": now})
        if not earlier.issuperset(map(page_key, lists)):
            return
    insert = store.insert(watched_shops).values(**place, listed_at=now)
    store.execute(
        insert.on_conflict_do_update(
            index_elements=watched_shops.primary_key, set_={"listed_at": now}
        )
    )


def _cause_of_failure(offers: Sequence[WatchedOffer]) -> str | None:
    """Return the commonest cause if most listings fail or, with none, most look-ups."""
    if listed := [offer for offer in offers if offer.listing and not offer.is_gone]:
        causes = [one.failure or (_NO_PRICES if one.has_lost_price else None) for one in listed]
    else:
        causes = [one.miss_detail if one.miss in FAILURES else None for one in offers if one.miss]
    failures = Counter(filter(None, causes))
    return failures.most_common(1)[0][0] if 2 * failures.total() > len(causes) else None
