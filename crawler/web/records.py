"""Records by item, and an item's prices across shops and over time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from flask import Blueprint, abort, g, render_template, request

from crawler.extraction.subject import BOOKS, PRODUCTS
from crawler.products.quotes import Quote
from crawler.search.entries import record_title
from crawler.store.changes import changes_of
from crawler.store.database import AnyRow
from crawler.text.packs import NEW
from crawler.watches.comparison import ShopAnswer, Status
from crawler.watches.items import ComparedItem, compare_items, item_name
from crawler.watches.queries.offers import listings_named, shop_answers
from crawler.watches.queries.watches import find_watch
from crawler.web.charts import Chart, Price, price_chart
from crawler.web.display import shop_name
from crawler.web.queries.overview import bookmarks_of
from crawler.web.queries.records import (
    has_page_records,
    item_list,
    listings_at,
    price_history,
    record_sets,
)
from crawler.web.visit import argument, page_number, store

pages = Blueprint("records", __name__)

_CHANGES_SHOWN = 50


@pages.get("/records")
def listing() -> str:
    known, site = record_sets(store()), argument("site")
    subjects = sorted({one.subject for one in known}, key=_products_first)
    at_site = [one.subject for one in known if site in (None, one.site)]
    subject = _asked_subject() or min(at_site, key=_products_first, default=PRODUCTS)
    found = item_list(store(), subject, site, page_number())
    return render_template(
        "records.html",
        subjects=subjects,
        subject=subject,
        sites=[one.site for one in known if one.subject == subject],
        site=site,
        found=found,
        items=compare_items(store(), _one_of_each_item(found.rows)) if subject == PRODUCTS else [],
        has_catalogue=not known and has_page_records(store()),
    )


@pages.get("/record")
def one() -> str:
    """Show an item at every shop or, if it is no product, each site's record of it."""
    records, item = _asked_for(), None
    first = records[0]
    if first.subject == PRODUCTS:
        item = _compared(first)
        records = [one for one in item.listings if one.id not in item.doubted]
    changes = [
        {**change, "site": record.site}
        for record in records
        for change in changes_of(store(), record.url, record.id)
    ]
    changes.sort(key=lambda change: change["seen_at"], reverse=True)
    own = item.line.line.item if item and item.line else {}
    return render_template(
        "item.html" if item else "record.html",
        title=own.get("title") or record_title(first.subject, first.key, first.data),
        own=own,
        item=item,
        records=records,
        charts=_price_charts(item) if item else {},
        changes=changes[:_CHANGES_SHOWN],
        bookmarks=bookmarks_of(store(), item.listings if item else records),
    )


def _compared(listing: AnyRow) -> ComparedItem:
    """Compare the item as the request's watch does, and use that watch's names for the shops."""
    place = argument("watch") or "", request.args.get("line", 0, type=int)
    [item] = compare_items(store(), [listing], place)
    if watch := find_watch(store(), item.watch or ""):
        g.shop_names = {shop.site: shop.name for shop in watch.shops}  # for `shop_name`
    return item


def _one_of_each_item(listings: Sequence[AnyRow]) -> list[AnyRow]:
    firsts: dict[str, AnyRow] = {}
    for row in listings:
        firsts.setdefault(item_name(row), row)
    return list(firsts.values())


def _asked_for() -> Sequence[AnyRow]:
    """Return the listings of the `key`, all of one subject, with the one that is meant first.

    The page `at` and the `variant` tell which that is where the key does not.
    """
    key, at, variant = argument("key") or "", argument("at"), argument("variant")
    found = listings_named(store(), [key])
    if not found and at:
        found = listings_at(store(), at)
    subjects = (row.subject for row in found)
    subject = _asked_subject() or min(subjects, key=_products_first, default=None)
    chosen = [row for row in found if row.subject == subject] or abort(404)
    # The key also leads to listings that are in doubt, and to those that the user has rejected.
    answers = shop_answers(store(), [key]).get(key, {}).values()
    sure = {one.listing for one in answers if one.status is not Status.TO_REVIEW}

    def rank(row: AnyRow) -> tuple[bool, bool, bool]:
        is_other_variant = bool(at) and row.data.get("variant") != variant
        return row.url != at, is_other_variant, row.id not in sure

    return sorted(chosen, key=rank)


def _asked_subject() -> str | None:
    """Return the `subject` argument. A search result may be a book, which is a product."""
    subject = argument("subject")
    return PRODUCTS if subject == BOOKS else subject


def _products_first(subject: str) -> tuple[bool, str]:
    return subject != PRODUCTS, subject


def _price_charts(item: ComparedItem) -> dict[str, Chart]:
    """Return a chart for each currency in which some shop has been seen twice."""
    histories: dict[str, dict[str, list[Price]]] = defaultdict(dict)
    records = {record.id: record for record in item.listings}
    for site, answer in {**item.offers.answers, **item.unwatched}.items():
        if answer.listing in records and answer.status is not Status.TO_REVIEW:
            for currency, line in _price_lines(item, answer, records[answer.listing]).items():
                histories[currency][shop_name(site)] = line
    mine = {item.currency or "": float(item.line.mine)} if item.line and item.line.mine else {}
    return {
        currency: price_chart(shops, mine.get(currency))
        for currency, shops in histories.items()
        if any(len(line) > 1 for line in shops.values())
    }


def _price_lines(item: ComparedItem, answer: ShopAnswer, record: AnyRow) -> dict[str, list[Price]]:
    """Return one shop's compared prices by currency, up to the time when it was last seen."""
    lines: dict[str, list[Price]] = defaultdict(list)
    current: list[Price] = []
    for seen_at, offer in _offers_over_time(item, record):
        price, currency = item.compared_price(answer, offer)
        before, current = current, lines[currency or ""] if price else []
        if before and before is not current:
            before.append((seen_at, None))
        if price:
            current.append((seen_at, float(price)))
    if current and record.fetched_at > current[-1][0] + 1:
        current.append((record.fetched_at, current[-1][1]))
    return lines


def _offers_over_time(item: ComparedItem, record: AnyRow) -> list[tuple[float, Quote]]:
    """Return the history of the listing or, for an item that is wanted used, of its copies."""
    if item.line is None or item.line.terms.condition == NEW:
        return price_history(store(), [record.id], None)
    copies = listings_named(store(), [item.line.line.key or ""])
    ids = {record.id, *(copy.id for copy in copies if copy.site == record.site)}
    return price_history(store(), ids, item.line.terms.condition)
