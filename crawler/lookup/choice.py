"""Which of the products that a look-up has seen is a line's item, where no code says so."""

from __future__ import annotations

import asyncio
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.engine.concurrency import portions
from crawler.extraction.subject import PRODUCTS, Pairing, Task, is_address
from crawler.matching.books import names_author
from crawler.matching.description import Description
from crawler.matching.matcher import Matcher, is_same_thing
from crawler.matching.shared_codes import doubt_by_title
from crawler.matching.verdict import MatchStatus, Verdict
from crawler.products.identity import Identity, Likeness, ReadFrom, likeness
from crawler.products.reader.books import read_book
from crawler.products.reader.drop_downs import plain_options
from crawler.store.pairings import PINNED, PairState
from crawler.text.keys import as_key

# A card says little, so an unlikely one may still be the item. For the best card, and the next.
_WORTH_OPENING = (0.08, 0.25)
_WORTH_OFFERING = 0.01  # as an alternative
_LINES_PER_READ = 500
_NAMES_VARIANT = re.compile(r"[?&][^=&]*(?:varia|attribute|option|sku|size|colou?r)[^=&]*=", re.I)
_WHICH_VARIANT = "its page has several variants, and it is unclear which you mean"
_NO_SUCH_VARIANT = "its page has several variants, but none is the same as yours"
_LIKE_REJECTED = "you rejected a product of this name at another address"


class SeenProduct(NamedTuple):
    """A card in a list, or one variant on a page that was read."""

    url: str
    description: Description
    is_card: bool = False
    is_option: bool = False  # Its variant is only a choice on a page that has one offer.

    @property
    def variant(self) -> str | None:
        """The name by which the page's record is read."""
        return None if self.is_option else self.description.variant or None

    @property
    def identity(self) -> Identity:
        record = {**self.description._asdict(), "url": self.url, "variant": self.variant}
        record["condition"] = record["condition"] or None
        return Identity.of(PRODUCTS, record, ReadFrom.PAGE)


class ShopMatcher:
    """Matches the user's list at one shop. Owns the products that its lists have shown."""

    def __init__(self, items: Callable[[], Iterable[Mapping[str, str]]]) -> None:
        self._items = items
        self._products: list[SeenProduct] = []
        self._known: set[SeenProduct] = set()
        self._by_title: dict[str, list[SeenProduct]] = {}
        self._variant_prices: dict[str, dict[str, float | None]] = {}
        self._loading = asyncio.Lock()
        self._matcher: Matcher | None = None

    @property
    def matcher(self) -> Matcher:
        assert self._matcher is not None, "Await `load` first."
        return self._matcher

    async def load(self) -> None:
        """Index the user's list once, in a thread. A list of codes never needs that."""
        async with self._loading:
            if self._matcher is None:
                items: list[Mapping[str, str]] = []
                for portion in portions(self._items(), _LINES_PER_READ):
                    items += portion
                    await asyncio.sleep(0)  # The store is read on the event loop.
                self._matcher = await asyncio.to_thread(self._indexed, items)

    def _indexed(self, items: Sequence[Mapping[str, str]]) -> Matcher:
        descriptions = list(map(Description.of, items))
        for item, one in zip(items, descriptions, strict=True):
            if "variant" in item:
                self._variant_prices.setdefault(one.title, {})[one.variant] = one.price
        return Matcher(descriptions)

    def has_one_price(self, item: Description) -> bool:
        """Return whether the list has several variants of the item, and all at its price."""
        prices = self._variant_prices.get(item.title, {})
        return len(prices) > 1 and set(prices.values()) == {item.price or 0}

    async def queries(self, task: Task) -> list[str]:
        """Return the searches that may find a product by its words or its other codes."""
        if not task.is_described:
            return []
        await self.load()
        queries = [*self.matcher.queries(Description.of(task.item)), task.item.get("sku", "")]
        return [one for one in dict.fromkeys(queries) if one and as_key(one) != task.key]

    def add(self, products: Iterable[SeenProduct]) -> None:
        new = [one for one in dict.fromkeys(products) if one not in self._known]
        self._known.update(new)
        self._products += new
        for product in new:
            self._by_title.setdefault(as_key(product.description.title), []).append(product)
        self.matcher.add(one.description for one in new)

    def likeliest(self, task: Task) -> list[SeenProduct]:
        """Return the best of all that the shop has shown, with others of the same titles."""
        candidates = self.matcher.judge(Description.of(task.item)).candidates
        titles = dict.fromkeys(as_key(one.description.title) for one in candidates)
        return [product for title in titles for product in self._by_title[title]]


class Choice:
    """Owns the products that one look-up has seen, and chooses among them."""

    def __init__(self, task: Task, shop: ShopMatcher, *, wants_copies: bool = False) -> None:
        self.wants_copies = wants_copies
        self.has_seen_barcode = self.has_seen_part_number = False
        self._task = task
        self._shop = shop
        self._item = Description.of(task.item)
        self._products: list[SeenProduct] = []
        self._opened: set[str] = set()
        self._verdict: Verdict | None = None
        # The user's decision, or an earlier run's match. It needs no judging.
        self._settled: tuple[str, Pairing] | None = None

    @property
    def is_matched(self) -> bool:
        best = self.best()
        return best is not None and best[1]["status"] == MatchStatus.MATCHED

    @property
    def is_settled(self) -> bool:
        return self._settled is not None

    def add(self, products: Sequence[SeenProduct]) -> None:
        self._shop.add(one for one in products if one.is_card)
        for product in products:
            is_outdated = product.is_card and product_identity(product.url) in self._opened
            if not (is_outdated or product in self._products or is_rejected(self._task, product)):
                self._products.append(product)
                self._verdict = None

    def note_opened(self, url: str) -> None:
        """Drop the cards of a page that was asked for. The page itself says more, or is gone."""
        self._opened.add(page := product_identity(url))
        self._products = [
            one for one in self._products if not one.is_card or product_identity(one.url) != page
        ]
        self._verdict = None

    def read(self, page: Page) -> bool:
        """Take in the products on a product's page. Return whether one of them may be the item."""
        self.note_opened(page.url)
        products = products_on(page, self._item)
        self.has_seen_barcode |= any(one.description.gtin for one in products)
        self.has_seen_part_number |= any(one.description.mpn for one in products)
        if self._is_as_before(products):
            return True
        if self._task.pinned:
            allowed = [one for one in products if not is_rejected(self._task, one)]
            self._settled = self._pinned_variant(allowed) if allowed else None
            return self.is_settled
        self.add(self._as_option(page, products) or products)
        own = [one.description for one in self._products if one.url == page.url]
        return self._shop.matcher.judge(self._item, own).status is not MatchStatus.NONE

    def next_to_open(self) -> str | None:
        """Return the card that may be better than any page so far, or has the best one's title."""
        if self.is_settled or not (candidates := self._judge().candidates):
            return None
        for candidate, least in zip(candidates, _WORTH_OPENING, strict=False):
            product = self._products[candidate.position]
            is_likely = candidate.confidence >= least and not candidate.is_ruled_out
            if product.is_card and is_likely:
                return product.url
        if self._judge().status is MatchStatus.NONE:
            return None
        title = as_key(candidates[0].description.title)
        cards = (one for one in self._products if one.is_card)
        return next((one.url for one in cards if self._is_copy_card(one, title)), None)

    def best(self) -> tuple[str, Pairing] | None:
        """Return the page that is the item or may be, and why."""
        if self._settled:
            return self._settled
        verdict = self._judge()
        if verdict.status is MatchStatus.NONE:
            return None
        first, *others = (
            self._products[one.position]
            for one in verdict.candidates
            if one.confidence >= _WORTH_OFFERING or one is verdict.candidates[0]
        )
        if first.is_card:
            return None
        if self._is_like_rejected(first):
            verdict = verdict._replace(status=MatchStatus.REVIEW, reason=_LIKE_REJECTED)
        pairing, earlier = self._pairing(first, verdict, others), self._task.pairing
        if earlier and not self._task.stored and verdict.status is MatchStatus.MATCHED:
            pairing = {**earlier, "variant": pairing["variant"]}  # What was confirmed has moved.
        return first.url, pairing

    def pairings(self, *, with_copies: bool) -> dict[str, Pairing]:
        """Return by address the best page and its other offers, or all its copies.

        A copy is any that would be matched if alone.
        """
        found = dict([best]) if (best := self.best()) else {}
        if not (best and self.is_matched):
            return found
        for product in self._products if with_copies else self._twins():
            if not (product.is_card or product.url in found or self._is_like_rejected(product)):
                verdict = self._shop.matcher.judge(self._item, [product.description])
                if verdict.status is MatchStatus.MATCHED:
                    found[product.url] = self._pairing(product, verdict, ())
        return found

    def _as_option(self, page: Page, products: Sequence[SeenProduct]) -> list[SeenProduct]:
        """Return the page's one product as the line's variant, if a buyer can choose that.

        A script may change the price with the choice, so the user's own must not depend on it.
        """
        shown, item = products[0].description, self._item
        if len(products) > 1 or shown.variant or not self._shop.has_one_price(item):
            return []
        options = [Description(item.title, name) for name in plain_options(page)]
        wanted = (Description(item.title, part) for part in item.variant.split(" / "))
        if not all(any(is_same_thing(part, one) for one in options) for part in wanted):
            return []
        return [SeenProduct(page.url, shown._replace(variant=item.variant), is_option=True)]

    def _twins(self) -> list[SeenProduct]:
        """Return the products that differ from the best only as two offers of one thing do."""

        def plain(product: SeenProduct) -> Description:
            return product.description._replace(price=None, sku="", description="")

        if self.is_settled or self._task.pairing:
            return []
        best = plain(self._products[self._judge().candidates[0].position])
        return [one for one in self._products if plain(one) == best and not best.variant]

    def _judge(self) -> Verdict:
        if self._verdict is None:
            descriptions = [one.description for one in self._products]
            self._verdict = self._shop.matcher.judge(self._item, descriptions)
        return self._verdict

    def _is_copy_card(self, card: SeenProduct, title: str) -> bool:
        if as_key(card.description.title) == title:
            return True
        judge = self._shop.matcher.judge
        return (
            self.wants_copies and judge(self._item, [card.description]).status != MatchStatus.NONE
        )

    def _is_as_before(self, products: Sequence[SeenProduct]) -> bool:
        """Keep an earlier match for as long as its listing is the same product."""
        stored, earlier = self._task.stored, self._task.pairing
        if not (stored and earlier) or self.wants_copies:
            return False
        old = Identity.of(PRODUCTS, stored, ReadFrom.PAGE)
        for product in products:
            new = product.identity
            is_reworded = as_key(product.description.title) != as_key(stored.get("title") or "")
            if is_reworded and not earlier["decision"]:
                continue  # The matcher has not seen these words.
            if old.page == new.page and likeness(old, new, is_expected=True) is Likeness.SAME:
                self._settled = product.url, {**earlier, "variant": product.variant}
                return True
        return False

    def _pinned_variant(self, products: Sequence[SeenProduct]) -> tuple[str, Pairing]:
        """Choose among the variants of a pinned page. The first is the one that it shows."""
        shown = products[0]
        verdict, fitting = self._fitting_variants(products)
        prices = {one.description.price for one in products}
        # A line that is only an address means what that address shows.
        is_unclear = self._item.variant or (len(prices) > 1 and not is_address(self._task.key))
        matters_which = len(products) > 1 and is_unclear
        if verdict.status is MatchStatus.MATCHED or len(fitting) == 1:
            shown = fitting[0]
        elif matters_which and not _NAMES_VARIANT.search(self._task.pinned):
            first, *others = fitting or sorted(products, key=self._price_gap)
            reason = _WHICH_VARIANT if fitting else _NO_SUCH_VARIANT
            doubt = Verdict(MatchStatus.REVIEW, verdict.confidence, reason)
            return first.url, self._pairing(first, doubt, others)
        pairing = self._pairing(shown, Verdict(MatchStatus.MATCHED, 1, PINNED), ())
        return shown.url, {**pairing, "decision": PairState.CONFIRMED.value}

    def _fitting_variants(
        self, products: Sequence[SeenProduct]
    ) -> tuple[Verdict, list[SeenProduct]]:
        """Return the variants that nothing rules out, whatever the shop calls their product."""
        item = self._item._replace(gtin="", mpn="")
        if item.variant:
            item = item._replace(title=products[0].description.title, brand="")
        verdict = self._shop.matcher.judge(item, [one.description for one in products])
        fitting = [products[one.position] for one in verdict.candidates if not one.is_ruled_out]
        return verdict, list(filter(self._has_code_of, products)) or fitting

    def _price_gap(self, product: SeenProduct) -> float:
        mine, theirs = self._item.price, product.description.price
        return abs(mine - theirs) if mine and theirs else math.inf

    def _has_code_of(self, product: SeenProduct) -> bool:
        return bool(self._item.gtin) and self._item.gtin == product.description.gtin

    def _is_like_rejected(self, product: SeenProduct) -> bool:
        names = (Description.of(record).name for record in self._task.rejected)
        own = product.description._replace(variant=product.variant or "")
        return as_key(own.name) in map(as_key, names)

    def _pairing(
        self, product: SeenProduct, verdict: Verdict, others: Sequence[SeenProduct]
    ) -> Pairing:
        # Two lists may show one product on cards that differ a little.
        offered = list(dict.fromkeys((one.description.name, one.url) for one in others))
        return Pairing(
            key=self._task.key,
            variant=product.variant,
            status=verdict.status.value,
            confidence=round(verdict.confidence, 2),
            reason=verdict.reason,
            alternatives=[{"title": title, "url": url} for title, url in offered[:2]],
            decision=None,
        )


def products_on(page: Page, item: Description) -> list[SeenProduct]:
    """Return each variant that the page sells, with the one that it shows first."""
    product = read_book(page)
    fields: dict[str, Any] = dict(product.fields)
    if item.authors and not fields["authors"] and names_author(own_text(page), item.authors[0]):
        fields["authors"] = item.authors[:1]
    shown = Description.of(fields)
    if item.authors and not item.format:  # Any format is the book.
        return [SeenProduct(page.url, shown)]
    variants = (
        Description.of(fields | one._asdict() | {"variant": one.name, "isbn13": None})
        for one in product.variants
        if one.name and one.name != fields["variant"]
    )
    return [SeenProduct(page.url, one) for one in (shown, *variants)]


def is_disputed(task: Task, product: SeenProduct) -> bool:
    """Return whether the user, or the line's title, speaks against a product with its code."""
    if is_rejected(task, product):
        return True
    is_confirmed = task.pairing is not None and task.pairing["decision"] is not None
    return not is_confirmed and bool(doubt_by_title(task.item, *product.description[:2]))


def is_rejected(task: Task, product: SeenProduct) -> bool:
    """Return whether the user has said that this product is not the task's item."""
    for record in task.rejected:
        old, new = Identity.of(PRODUCTS, record, ReadFrom.PAGE), product.identity
        if product.is_card:  # Its page may have other variants.
            if old.page == new.page and not old.variant:
                return True
        elif old.variant == new.variant and likeness(old, new) is Likeness.SAME:
            return True
    return False
