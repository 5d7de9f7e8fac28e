"""What the shops offer today."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import select

from crawler.extraction.subject import Task
from crawler.outcomes import FAILURES
from crawler.store.database import AnyRow, Store
from crawler.store.tables.lookups import records
from crawler.store.tables.prices import misses
from crawler.watches.comparison import Answers, ShopAnswer, Status, answer_in
from crawler.watches.offers import offers_in
from crawler.watches.watch import Line

OFFER_FIELDS = ("condition", "seller", "price", "shipping", "currency", "availability")
_KEYS_PER_READ = 500


def all_offers(store: Store) -> Iterator[dict[str, Any]]:
    """Each way to buy each item that is still listed: new or used, and from any seller."""
    query = select(*records.c["key", "site", "url", "data", "offers"]).where(~records.c.gone)
    for key, site, url, data, stated in store.stream(query.order_by(*records.primary_key)):
        for offer in offers_in(data, stated):
            yield {"key": key, "site": site, "url": url} | {n: offer.get(n) for n in OFFER_FIELDS}


def shop_answers(store: Store, keys: Collection[str], sites: Collection[str] = ()) -> Answers:
    """What these sites, or all that were asked, last said of each item."""
    answers: dict[str, dict[str, ShopAnswer]] = defaultdict(dict)
    wanted = list(keys)
    for start in range(0, len(wanted), _KEYS_PER_READ):
        portion = wanted[start : start + _KEYS_PER_READ]
        found = select(*records.c["key", "site", "data", "offers", "fetched_at", "gone"])
        found = found.where(records.c.key.in_(portion)).order_by(records.c.fetched_at)
        for key, site, data, stated, fetched_at, gone in store.read(found):
            if not sites or site in sites:
                answers[key][site] = answer_in(data, stated, fetched_at, gone=gone)
        for miss in store.read(select(misses).where(misses.c.key.in_(portion))):
            if not sites or miss.site in sites:
                answers[miss.key][miss.site] = _after(miss, answers[miss.key].get(miss.site))
    return dict(answers)


def with_titles(store: Store, lines: Iterable[Line], answers: Answers) -> Answers:
    """The answers, with those to lines that a look-up found by title and stored by ISBN."""
    titled = {line.query: line.key for line in lines if Task(line.key, "").by_title}
    query = select(*records.c["site", "data", "offers", "fetched_at", "gone"])
    merged = {key: dict(by_site) for key, by_site in answers.items()}
    for site, data, stated, fetched_at, gone in store.stream(query) if titled else ():
        if key := titled.get(data.get("query")):
            known = merged.setdefault(key, {}).get(site)
            if known is None or (known.seen_at or 0) < fetched_at:
                merged[key][site] = answer_in(data, stated, fetched_at, gone=gone)
    return merged


def _after(miss: AnyRow, earlier: ShopAnswer | None) -> ShopAnswer:
    has_failed = miss.outcome in FAILURES
    if earlier is None:
        return ShopAnswer(Status.UNREACHABLE if has_failed else Status.LACKS_IT)
    if miss.asked_at <= (earlier.seen_at or 0):
        return earlier
    return earlier._replace(status=Status.UNREACHABLE if has_failed else Status.GONE)
