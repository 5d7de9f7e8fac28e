"""A watch's matches as the user reviews them, and the decisions that the user makes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.documents.urls import shop_of
from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address
from crawler.io.inputs.addresses import read_address
from crawler.matching.books import edition_conflicts
from crawler.matching.description import Description
from crawler.matching.shared_codes import doubt_by_title
from crawler.store.database import Store
from crawler.store.pairings import PairState
from crawler.text.keys import as_key
from crawler.watches.comparison import ComparedLine, ShopAnswer, Status
from crawler.watches.queries import decisions
from crawler.watches.queries.watches import key_of_line
from crawler.watches.sheet import compare_watch
from crawler.watches.watch import Watch, WatchedShop

NONE, PINNED = "none", "pinned"  # No listing was found; or its address is yet to be read.
_ORDER = (
    PairState.REVIEW,
    NONE,
    PairState.REJECTED,
    PINNED,
    PairState.MATCHED,
    PairState.CONFIRMED,
)


class Decision(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    PIN = "pin"
    UNDO = "undo"


class LineMatch(NamedTuple):
    """One line at one shop."""

    line: Seed
    shop: WatchedShop
    answer: ShopAnswer
    status: str  # one of _ORDER
    reason: str
    is_decided: bool

    def as_row(self) -> dict[str, Any]:
        item, answer = self.line.item, self.answer
        shown = answer if self.status != NONE else ShopAnswer(answer.status)
        return {
            "line": self.line.line,
            "site": self.shop.name,
            "status": str(self.status),
            "confidence": shown.pairing.confidence,
            "reason": self.reason,
            "title": item.get("title") or self.line.query,
            "variant": item.get("variant"),
            "match_title": shown.title,
            "match_variant": shown.variant,
            "match_price": shown.price,
            "match_currency": shown.currency,
            "match_url": shown.url,
            "alternatives": [f"{one['title']} {one['url']}" for one in shown.pairing.alternatives],
        }


def watch_matches(store: Store, watch: Watch, key: str | None = None) -> list[LineMatch]:
    """Return each line's match at each shop, or those of one key. The doubtful come first."""
    if not watch.has_matches:
        raise InputError(f"{watch.name} follows pages by their addresses, so nothing is matched.")
    return matches_in(
        store, watch, compare_watch(store, watch, keys=[key] if key else None).lines()
    )


def matches_in(store: Store, watch: Watch, lines: Iterable[ComparedLine]) -> list[LineMatch]:
    """Return the matches of lines that are compared already."""
    shops = {shop.site: shop for shop in watch.shops}
    decided = decisions.decided_places(store, list(shops))
    found = []
    for compared in lines:
        line = compared.line
        for site, answer in compared.offers.answers.items():
            place = line.key or "", site
            if not is_address(place[0]):
                status, reason = _status_of(answer, place in decided, decided.get(place))
                found.append(LineMatch(line, shops[site], answer, status, reason, place in decided))
    return sorted(found, key=_doubtful_first)


def decide(
    store: Store, watch: Watch, number: int, shop: str, decision: Decision, url: str = ""
) -> str:
    """Save the user's decision on a line at a shop. Return a sentence that says what was done."""
    own, key = _shop_named(watch, shop), key_of_line(store, watch, number)
    line = f"Line {number} at {own.name}"
    match = next((one for one in watch_matches(store, watch, key) if one.shop == own), None)
    if is_address(key):
        raise InputError(f"Line {number} is an address, so nothing is matched with it.")
    if decision is Decision.PIN:
        decisions.pin(store, key, own.site, _address_at(own, url))
        return f"{line} is pinned. The next check reads that page."
    if decision is Decision.UNDO:
        if not decisions.undo(store, key, own.site):
            raise InputError(f"{line} has no decision to undo.")
        return f"{line} is undecided again."
    if match is None or match.status in (NONE, PINNED, PairState.REJECTED):
        advice = "undo your decision, or give" if match and match.is_decided else "give"
        raise InputError(f"{line} has no product to {decision}: {advice} its address.")
    answer = match.answer
    assert answer.listing is not None
    name = " - ".join(filter(None, (answer.title, answer.variant)))
    if decision is Decision.REJECT:
        decisions.reject(store, key, own.site, answer.listing)
        return f"{line} is not {name}. The next check looks for another product."
    decisions.confirm(
        store, key, own.site, answer.listing, is_news=match.status == PairState.REVIEW
    )
    return f"{line} is {name}."


def edited_keys(old: Sequence[Seed], new: Sequence[Seed]) -> dict[str, str]:
    """Return the new key of each line that a new list has edited, by its old one."""
    old_keys, new_keys = {line.key for line in old}, {line.key for line in new}
    arrived: dict[tuple[str, str], dict[str, Seed]] = defaultdict(dict)
    for line in new:
        if line.key and line.key not in old_keys:
            for name in _names_of(line):
                arrived[name][line.key] = line
    edited = {}
    for line in old:
        if line.key and line.key not in new_keys:
            alike = (arrived[name] for name in _names_of(line) if len(arrived[name]) == 1)
            for key, same in next(alike, {}).items():
                # A SKU may have been given to another product.
                if not _is_another_product(line, same):
                    edited[line.key] = key
    return edited


def _is_another_product(old: Seed, new: Seed) -> bool:
    if edition_conflicts(Description.of(old.item), Description.of(new.item)):
        return True
    return bool(doubt_by_title(old.item, new.item.get("title"), new.item.get("variant")))


def _names_of(line: Seed) -> Iterator[tuple[str, str]]:
    """Yield the values that may survive an edit of the line, the most reliable first."""
    item, variant = line.item, line.item.get("variant", "")
    for name in ("sku", "gtin", "mpn", "title"):
        if text := item.get(name):
            yield name, as_key(text if name in ("sku", "gtin") else f"{text} {variant}")


def _status_of(answer: ShopAnswer, is_decided: bool, pinned: str | None) -> tuple[str, str]:
    pairing = answer.pairing
    if answer.status is Status.TO_REVIEW:
        return PairState.REVIEW, pairing.reason
    if answer.listing and answer.status not in (Status.GONE, Status.NO_MATCH):
        return pairing.state, pairing.reason or decisions.SAME_CODE
    if pinned and answer.status is Status.NOT_ASKED:
        return PINNED, f"the next check reads {pinned}"
    if is_decided and not (pinned or answer.listing):
        return PairState.REJECTED, decisions.REJECTED
    return NONE, (pairing.reason if not answer.listing else "") or answer.status.value


def _doubtful_first(match: LineMatch) -> tuple[int, float, int]:
    confidence = match.answer.pairing.confidence
    is_ranked = match.status == PairState.MATCHED and confidence is not None
    return _ORDER.index(match.status), confidence or 0 if is_ranked else 1, match.line.line


def _shop_named(watch: Watch, name: str) -> WatchedShop:
    site = shop_of(name if "://" in name else f"https://{name}")
    for shop in watch.shops:
        if name.casefold() == shop.name.casefold() or shop.site in (name, site):
            return shop
    names = ", ".join(shop.name for shop in watch.shops)
    raise InputError(f"{watch.name} has no shop {name!r}. It has {names}.")


def _address_at(shop: WatchedShop, url: str) -> str:
    address, note = read_address(url)
    if address is None:
        raise InputError(f"{url!r} cannot be pinned: {note}.")
    if shop_of(address) != shop.site:
        raise InputError(f"{address} is not a page of {shop.name}, which is at {shop.site}.")
    return address
