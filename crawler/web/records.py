"""Records by item, and a book's prices across shops and over time."""

from __future__ import annotations

from collections.abc import Sequence

from flask import Blueprint, abort, render_template

from crawler.extraction.teacher import is_sold_out
from crawler.search.entries import record_title
from crawler.store.catalogue import has_page_records, item_list, price_history, records_of, shelves
from crawler.store.changes import changes_of
from crawler.store.database import AnyRow
from crawler.store.overview import bookmarked_among
from crawler.subjects.subject import BOOKS
from crawler.web.charts import Chart, Point, price_chart
from crawler.web.visit import argument, page_number, store

pages = Blueprint("records", __name__)

_CHANGES_SHOWN = 50


@pages.get("/records")
def listing() -> str:
    known = shelves(store())
    subjects = sorted({shelf.subject for shelf in known}, key=lambda name: (name != BOOKS, name))
    subject, site = argument("subject") or next(iter(subjects), BOOKS), argument("site")
    return render_template(
        "records.html",
        subjects=subjects,
        subject=subject,
        sites=[shelf.site for shelf in known if shelf.subject == subject],
        site=site,
        found=item_list(store(), subject, site, page_number()),
        cheapest=_cheapest,
        has_catalogue=not known and has_page_records(store()),
    )


@pages.get("/record")
def one() -> str:
    subject, key = argument("subject") or BOOKS, argument("key") or ""
    if not (offers := records_of(store(), subject, key)):
        abort(404)
    changes = [
        {**change, "site": offer.site}
        for offer in offers
        for change in changes_of(store(), offer.url)
    ]
    changes.sort(key=lambda change: change["seen_at"], reverse=True)
    return render_template(
        "book.html" if subject == BOOKS else "record.html",
        title=record_title(subject, key, offers[0].data),
        key=key,
        offers=sorted(offers, key=_by_price) if subject == BOOKS else offers,
        cheapest=_cheapest(offers) if subject == BOOKS else [],
        charts=_price_charts(offers) if subject == BOOKS else {},
        changes=changes[:_CHANGES_SHOWN],
        bookmarked=bookmarked_among(store(), [offer.url for offer in offers]),
    )


def _by_price(offer: AnyRow) -> tuple[bool, bool, bool, str, float]:
    """The sort key of an offer: what can be bought comes first, and then the cheapest."""
    price, currency = offer.data.get("price"), offer.data.get("currency") or ""
    return offer.gone, price is None, is_sold_out(offer.data), currency, price or 0


def _cheapest(offers: Sequence[AnyRow]) -> list[AnyRow]:
    """The cheapest offer in each currency, since prices in different ones cannot be compared."""
    best: dict[str | None, AnyRow] = {}
    for offer in sorted(offers, key=_by_price):
        if not offer.gone and offer.data.get("price") is not None:
            best.setdefault(offer.data.get("currency"), offer)
    return list(best.values())


def _price_charts(offers: Sequence[AnyRow]) -> dict[str, Chart]:
    """A chart for each currency in which some shop's price has been seen twice."""
    histories: dict[str, dict[str, list[Point]]] = {}
    for offer in offers:
        for currency, history in price_history(store(), offer).items():
            histories.setdefault(currency, {})[offer.site] = history
    return {
        currency: price_chart(shops)
        for currency, shops in histories.items()
        if any(len(history) > 1 for history in shops.values())
    }
