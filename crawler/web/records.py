"""Records by item, and an item's prices across shops and over time."""

from __future__ import annotations

from collections.abc import Sequence

from flask import Blueprint, abort, render_template

from crawler.extraction.subject import BOOKS, PRODUCTS
from crawler.search.entries import record_title
from crawler.store.changes import changes_of
from crawler.store.database import AnyRow
from crawler.web.best_prices import as_items, compare_items
from crawler.web.charts import Chart, Price, price_chart
from crawler.web.display import shop_name
from crawler.web.queries.overview import bookmarked_among
from crawler.web.queries.records import (
    has_page_records,
    item_list,
    key_at,
    price_history,
    record_sets,
    records_of,
)
from crawler.web.visit import argument, page_number, store

pages = Blueprint("records", __name__)

_CHANGES_SHOWN = 50


@pages.get("/records")
def listing() -> str:
    known = record_sets(store())
    subjects = sorted({one.subject for one in known}, key=_priced_first)
    site = argument("site")
    usual = (one for one in subjects if not site or (site, one) in (row[:2] for row in known))
    subject = _stored_subject(argument("subject")) or next(usual, PRODUCTS)
    found = item_list(store(), subject, site, page_number())
    items = [item for records in found.rows for item in as_items(records)]
    return render_template(
        "records.html",
        subjects=subjects,
        subject=subject,
        sites=[one.site for one in known if one.subject == subject],
        site=site,
        found=found,
        are_books=bool(items) and all(item[0].data.get("isbn13") for item in items),
        compared=subject == PRODUCTS
        and list(zip(items, compare_items(store(), items), strict=True)),
        has_catalogue=not known and has_page_records(store()),
    )


@pages.get("/record")
def one() -> str:
    subject, offers = _of_one_kind(_asked_for(), argument("subject"))
    key = offers[0].key
    changes = [
        {**change, "site": offer.site}
        for offer in offers
        for change in changes_of(store(), offer.url, offer.id)
    ]
    changes.sort(key=lambda change: change["seen_at"], reverse=True)
    shared = {
        "title": record_title(subject, key, offers[0].data),
        "offers": offers,
        "changes": changes[:_CHANGES_SHOWN],
        "bookmarked": bookmarked_among(store(), [offer.url for offer in offers]),
    }
    if subject != PRODUCTS:
        return render_template("record.html", **shared)
    [item] = compare_items(store(), [offers])
    return render_template("item.html", item=item, charts=_price_charts(offers), **shared)


def _asked_for() -> Sequence[AnyRow]:
    """The records of the `key`. The page `at` tells which item is meant where the key does not.

    A book that was found by its title, for one, is stored by its ISBN.
    """
    at = argument("at")
    found = records_of(store(), argument("key") or "")
    if not found and at and (key := key_at(store(), at)):
        found = records_of(store(), key)
    items = as_items(found) or abort(404)
    return next((item for item in items if any(row.url == at for row in item)), items[0])


def _of_one_kind(found: Sequence[AnyRow], subject: str | None) -> tuple[str, list[AnyRow]]:
    """The records of this subject, or else of any."""
    subjects = sorted({row.subject for row in found}, key=_priced_first)
    subject = _stored_subject(subject) or next(iter(subjects), PRODUCTS)
    return subject, [row for row in found if row.subject == subject] or abort(404)


def _stored_subject(subject: str | None) -> str | None:
    """A search result may call itself a book, which the store keeps as a product."""
    return PRODUCTS if subject == BOOKS else subject


def _priced_first(subject: str) -> tuple[bool, str]:
    return subject != PRODUCTS, subject


def _price_charts(offers: Sequence[AnyRow]) -> dict[str, Chart]:
    """A chart for each currency in which some shop has been seen twice."""
    histories: dict[str, dict[str, list[Price]]] = {}
    for offer in offers:
        for currency, history in price_history(store(), offer).items():
            line = histories.setdefault(currency, {}).setdefault(shop_name(offer.site), [])
            line[:] = sorted([*line, *history], key=lambda point: point[0])
    return {
        currency: price_chart(shops)
        for currency, shops in histories.items()
        if any(len(line) > 1 for line in shops.values())
    }
