"""The page on which a user confirms, rejects or pins a watch's matches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from crawler.errors import InputError
from crawler.matching.description import Description
from crawler.matching.differences import Differences, TitlePart, differences
from crawler.matching.like_for_like import LikePrice
from crawler.store.pagination import ROWS, Screenful, screenful_of
from crawler.store.pairings import PairState, rejected_records
from crawler.watches.comparison import ComparedLine, price_like_mine
from crawler.watches.queries.offers import listings_named
from crawler.watches.queries.watches import key_of_line
from crawler.watches.review import NONE, PINNED, Decision, LineMatch, decide, watch_matches
from crawler.watches.watch import Watch
from crawler.web.comparison import Sheet, sheets
from crawler.web.display import match_id, match_link
from crawler.web.schedule import times_of
from crawler.web.visit import Notice, Undo, argument, go_to, page_number, store, typed
from crawler.web.watches import asked_watch

pages = Blueprint("review", __name__)

_FILTERS = ("show", "site", "q")
_WITHOUT_PRODUCT = (NONE, PINNED, PairState.REJECTED)


class ShownMatch(NamedTuple):
    match: LineMatch
    compared: ComparedLine
    has_product: bool
    sides: Differences
    like: LikePrice | None  # the shop's price on the line's terms
    rejected: Sequence[Mapping[str, Any]]  # the records that the user has said it is not


@pages.get("/watch/review")
def listing() -> str:
    watch = asked_watch(argument("name"))
    times = times_of(store(), watch)
    sheet = sheets().of_watch(store(), watch)
    matches = _filtered(sheet.matches)
    counts = Counter(one.status for one in matches)
    found = _screenful(_of_status(matches))
    return render_template(
        "review.html",
        watch=watch,
        times=times,
        has_matches=bool(sheet.matches),
        counts=counts,
        currency=sheet.comparison.exchange.currency,
        found=replace(found, rows=_shown(sheet, found.rows)),
    )


@pages.post("/watch/review")
def change() -> Response:
    """Save a decision, and lead on to the next match. An undo or a refusal leads to its own."""
    watch, site = asked_watch(argument("name")), typed("site")
    number, action = request.form.get("line", 0, type=int), typed("do") or Decision.PIN
    decision = Decision(action) if action in tuple(Decision) else abort(400)
    filters: dict[str, Any] = {name: argument(name) for name in _FILTERS}
    own = match_link(watch.name, number, site, **filters)
    following = _after(
        _of_status(_filtered(sheets().of_watch(store(), watch).matches)), number, site
    )
    try:
        key = _key_as_shown(watch, number, site, decision)
        with sheets().deciding(store(), watch, key):
            done = decide(store(), watch, number, site, decision, typed("url"))
    except InputError as error:
        return go_to(own, Notice(str(error), is_bad=True))
    if decision is Decision.UNDO:
        return go_to(own, Notice(done))
    fields = {"line": str(number), "site": site, "key": key, "do": Decision.UNDO}
    undo = Undo(url_for(".change", name=watch.name, **filters), fields)
    if following:
        own = match_link(watch.name, following.line.line, following.shop.site, **filters)
    return go_to(own, Notice(done, undo))


def _key_as_shown(watch: Watch, number: int, site: str, decision: Decision) -> str:
    """Return the line's key, unless a new list or a check has changed what the page showed."""
    key = key_of_line(store(), watch, number)
    is_same = key == typed("key")
    if decision in (Decision.CONFIRM, Decision.REJECT):
        own = (one for one in watch_matches(store(), watch, key) if one.shop.site == site)
        is_same = is_same and any(one.answer.listing == typed("listing") for one in own)
    if not is_same:
        raise InputError(f"Line {number} has changed since it was shown, so nothing was done.")
    return key


def _filtered(matches: Sequence[LineMatch]) -> Sequence[LineMatch]:
    if site := argument("site"):
        matches = [one for one in matches if one.shop.site == site]
    for word in (argument("q") or "").casefold().split():
        matches = [one for one in matches if word in _text_of(one)]
    return matches


def _of_status(matches: Sequence[LineMatch]) -> Sequence[LineMatch]:
    status = argument("show")
    return [one for one in matches if one.status == status] if status else matches


def _text_of(match: LineMatch) -> str:
    texts = (match.line.item.get("title"), match.answer.title, *match.line.cells)
    return " ".join(filter(None, texts)).casefold()


def _screenful(matches: Sequence[LineMatch]) -> Screenful:
    """Return the page that is asked for, or else the one that has the match `at`."""
    number = page_number()
    if (at := argument("at")) and not argument("page"):
        ids = (match_id(one.line.line, one.shop.site) for one in matches)
        number = next((position for position, one in enumerate(ids) if one == at), 0) // ROWS + 1
    return screenful_of(matches, number)


def _after(matches: Sequence[LineMatch], number: int, site: str) -> LineMatch | None:
    """Return the match after this one or, after the last, the first."""
    for position, match in enumerate(matches):
        if (match.line.line, match.shop.site) == (number, site):
            return matches[(position + 1) % len(matches)]
    return None


def _shown(sheet: Sheet, matches: Sequence[LineMatch]) -> list[ShownMatch]:
    ids = {one.answer.listing for one in matches if one.answer.listing}
    records = {row.id: row.data for row in listings_named(store(), ids)}
    lines = {one.line.line: one for one in sheet.lines}
    sites = {one.shop.site for one in matches if one.status == PairState.REJECTED}
    rejected = {site: rejected_records(store(), site) for site in sites}
    shown = []
    for match in matches:
        line, answer = lines[match.line.line], match.answer
        record = None if match.status in _WITHOUT_PRODUCT else records.get(answer.listing)
        like = price_like_mine(line.terms, answer, sheet.comparison.exchange, line.mine)
        refused = rejected.get(match.shop.site, {}).get(match.line.key or "", ())
        shown.append(ShownMatch(match, line, bool(record), _sides(match, record), like, refused))
    return shown


def _sides(match: LineMatch, record: Mapping[str, Any] | None) -> Differences:
    """Return both names. Nothing is marked unless both sides have a title."""
    item, product = Description.of(match.line.item), Description.of(record or {})
    if item.title and product.title:
        return differences(item, product)
    mine = item.name if item.title else match.line.query
    return Differences([TitlePart(mine, False)], [TitlePart(product.name, False)], [])
