"""All that a page has for sale: its variants and offers, and the variant that is meant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from crawler.documents.page import Element, text_of
from crawler.subjects.products.amounts import ShownAmount
from crawler.subjects.products.cards import is_alike
from crawler.subjects.products.currency import currency_of_sign
from crawler.subjects.products.offers import NEW, Offer, OfferReader, Variant
from crawler.subjects.products.shown_prices import shown_amounts
from crawler.subjects.products.state import StateReader
from crawler.subjects.products.values import stock_class, stock_term
from crawler.subjects.products.view import View
from crawler.text.codes import find_gtins
from crawler.text.phrases import Phrases
from crawler.text.product_keys import code_key

_CONDITIONS = {name: Phrases("prices", name) for name in ("refurbished", "used", NEW)}
_SHIPPING, _SELLER = Phrases("prices", "shipping"), Phrases("prices", "seller")
_FORMAT = Phrases("books", "format")
_LONGEST_ROW = 250
# A page with this many lines that never says "used" does not sell used goods.
_WHOLE_PAGE = 30


class Shelf:
    """Owns a page's amounts, offers and variants. `key` is the code that was asked for, if any."""

    def __init__(self, view: View, key: str | None) -> None:
        self._view = view
        self.amounts = shown_amounts(view)
        shown = {amount.value for amount in self.amounts if not amount.is_anothers}
        reader = OfferReader(shown)
        self.written = reader.written
        self.statements = list(view.statements)
        self.stated = [
            (one.source, offer) for one in self.statements for offer in reader.offers(one.item)
        ]
        prices = [offer.price for _, offer in self.stated if offer.price]
        state = StateReader(view, {*shown, *prices})
        if embedded := state.product(by_name=not prices):
            self.statements.append(embedded)
            self.stated += [(embedded.source, offer) for offer in reader.offers(embedded.item)]
        self._correct_conditions()
        lows = ((one.source, reader.lowest_price(one.item)) for one in self.statements)
        self.lowest_prices = [(source, low) for source, low in lows if low and low not in prices]
        own = [code for one in view.statements for code in one.texts("sku")]
        stated = [variant for one in view.statements for variant in reader.variants(one)]
        own += [code for variant in stated for code in variant.keys]
        self.variants = _merged([*stated, *state.variants(own), *self._shown_variants()])
        asked = [variant for variant in self.variants if key in variant.keys]
        self.is_asked = bool(asked) and len(self.variants) > 1
        chosen = next(filter(None, map(self._with_id, state.chosen_ids())), [])
        # The variants that may be the one meant.
        self.pool = asked or chosen or self.variants
        # Whether what the page shows is about the variant asked for, and not about another.
        self.shows_asked = chosen[0] in asked if chosen else self._shows_only(asked)
        if not any(variant.price for variant in asked):
            codes = (row.text for row in view.rows if row.field in ("isbn13", "gtin", "sku"))
            self.shows_asked |= code_key(next(codes, "")) == key

    @property
    def terms(self) -> list[tuple[str, Offer]]:
        """By source, the offers of the variants that may be meant, and then all stated offers."""
        return [*((variant.source, variant.offer) for variant in self.pool), *self.stated]

    def variant_at(self, price: Decimal | None) -> Variant | None:
        """The variant that is meant, once the price is known."""
        priced = [one for one in self.pool if price is not None and one.price == price]
        matches = priced or (self.pool if self.is_asked or len(self.pool) == 1 else [])
        return min(
            matches, key=lambda one: stock_class(one.availability) != "InStock", default=None
        )

    @cached_property
    def offers(self) -> list[Offer]:
        """Each offer once, from the source that has the most."""
        by_source: dict[str, list[Offer]] = {"text": list(self._shown_offers())}
        for source, offer in self.stated:
            by_source.setdefault(source, []).extend([offer] if offer.price else [])
        found = sorted(by_source.values(), key=len)[-1].copy()
        if len(self.variants) > 1:
            found = [offer for offer in found if offer.condition != NEW]
            found[:0] = [variant.offer for variant in self.variants if variant.price]
        known = {(offer.condition, offer.price) for offer in found}
        more = [
            one
            for offers in by_source.values()
            for one in offers
            if one.condition != NEW and (one.condition, one.price) not in known
        ]
        return list(dict.fromkeys([*found, *more]))

    @cached_property
    def is_used_itself(self) -> bool:
        """Whether a row says that the page's one item is second-hand."""
        rows = [
            row.text
            for row in self._view.rows
            if row.field == "condition"
            and self._view.remoteness(row.position) < 40
            and not self._view.is_in_card(row.element)
        ]
        return bool(rows) and all(_condition_in(text) not in (None, NEW) for text in rows)

    def _shows_only(self, asked: list[Variant]) -> bool:
        best = max(self.amounts, key=lambda amount: amount.score, default=None)
        at_its_price = [one for one in self.variants if best and one.price == best.value]
        return (
            best is not None
            and best.score > 0
            and not best.evidence & {"a lowest price", "a range's foot"}
            and at_its_price == asked
        )

    def _with_id(self, number: str) -> list[Variant]:
        return [variant for variant in self.variants if number in (variant.id, variant.sku)]

    def _correct_conditions(self) -> None:
        """Many themes copy "UsedCondition" from an example. A shop must tell its buyers, too."""
        lines = self._view.lines
        if (
            self.stated
            and len(lines) >= _WHOLE_PAGE
            and any(one.condition != NEW for _, one in self.stated)
        ):
            is_single = len({one.price for _, one in self.stated}) == 1
            says_used = any(
                _condition_in(line.text[:_LONGEST_ROW]) not in (None, NEW)
                for _, line in self._view.nearby
            )
            if (
                is_single
                and not says_used
                and not any(row.field == "condition" for row in self._view.rows)
            ):
                self.stated = [(source, one._replace(condition=NEW)) for source, one in self.stated]
        if self.is_used_itself:
            for amount in self.amounts:
                amount.evidence |= {"used"} if amount.score > 0 else set()
            self.stated = [
                (source, one._replace(condition="used") if one.condition == NEW else one)
                for source, one in self.stated
            ]

    @cached_property
    def _entries(self) -> dict[Element, list[ShownAmount]]:
        """The rows and tiles that stand beside their like, with the amounts in each."""
        entries: dict[Element, list[ShownAmount]] = {}
        own = [one for one in self.amounts if not one.is_anothers]
        for amount in own:
            for holder in self._view.holders(amount.element)[:5]:
                entries.setdefault(holder, []).append(amount)
        return {
            entry: held
            for entry, held in entries.items()
            if entry.tag not in ("td", "span", "dd")
            and any(
                other in entries and is_alike(entry, other)
                for other in (entry.getprevious(), entry.getnext())
                if other is not None
            )
            and len(text_of(entry)) <= _LONGEST_ROW
        }

    def _shown_variants(self) -> list[Variant]:
        found = []
        for entry, held in self._entries.items() if self._view.heading else ():
            text = " ".join(" ".join(map(str, entry.itertext())).split())
            codes, price = find_gtins(text), _price_among(held)
            if len(codes) == 1 and price and not any(map(self._view.leads_away, entry.iter("a"))):
                currency = currency_of_sign(price.sign, self._view.page)
                found.append(
                    Variant(
                        _FORMAT.search(text) or None,
                        codes[0],
                        price=price.value,
                        currency=currency,
                        availability=stock_term(text),
                        source="row",
                    )
                )
        return found if len({variant.gtin for variant in found}) > 1 else []

    def _shown_offers(self) -> Iterator[Offer]:
        page, seen = self._view.page, set()
        for entry, held in self._entries.items():
            parts = [" ".join(str(part).split()) for part in entry.itertext()]
            text = " ".join(filter(None, parts))
            costs = [
                one
                for one in held
                if _SHIPPING.search(one.before[-25:])
                or _SHIPPING.opens(one.after)
                or one.before.endswith("+")
            ]
            price = _price_among([one for one in held if one not in costs], used=True)
            if price and id(price) not in seen and (condition := _condition_in(text)):
                seen.add(id(price))
                seller = _seller_in(list(filter(None, parts)))
                shipping = next((one.value for one in costs), None)
                yield Offer(
                    condition,
                    seller,
                    price.value,
                    shipping,
                    currency_of_sign(price.sign, page),
                    stock_term(text),
                )
        for one in self.amounts:
            if id(one) not in seen and one.evidence & {
                "used",
                "in a card",
                "worded as another price",
                "hidden",
            } == {"used"}:
                condition = _condition_in(f"{one.before} {one.after}")
                yield Offer(
                    condition if condition == "refurbished" else "used",
                    None,
                    one.value,
                    None,
                    currency_of_sign(one.sign, page),
                )


def _price_among(held: list[ShownAmount], *, used: bool = False) -> ShownAmount | None:
    own = [
        one
        for one in held
        if not one.is_disowned
        or (used and "used" in one.evidence and "struck out" not in one.evidence)
    ]
    return own[0] if len({one.value for one in own}) == 1 else None


def _condition_in(text: str) -> str | None:
    return next((name for name, words in _CONDITIONS.items() if words.search(text)), None)


def _seller_in(parts: list[str]) -> str | None:
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if label := _SELLER.search(part):
            return (
                re.split(r" [|·–-] |[,(]", part.partition(label)[2].strip(": ") or following)[
                    0
                ].strip()
                or None
            )
    return None


def _merged(variants: list[Variant]) -> list[Variant]:
    """Each variant once. What one source leaves out, another may give."""
    merged: list[Variant] = []
    index: dict[str, list[int]] = {}
    for variant in variants:
        marks = [*sorted(variant.keys), *([f"#{variant.id}"] if variant.id else [])]
        places = (place for mark in marks for place in index.get(mark, ())[:5])
        place = next((one for one in places if _may_be_one(merged[one], variant)), len(merged))
        if place == len(merged):
            merged.append(variant)
        else:
            merged[place] = Variant._make(
                old or new for old, new in zip(merged[place], variant, strict=True)
            )
        for mark in marks:
            index.setdefault(mark, []).append(place)
    return merged


def _may_be_one(one: Variant, other: Variant) -> bool:
    """Variants may share a code, such as their maker's part number."""
    pairs = (
        (one.id, other.id),
        (one.sku, other.sku),
        (one.gtin and one.gtin.zfill(14), other.gtin and other.gtin.zfill(14)),
    )
    return all(not mine or not theirs or mine == theirs for mine, theirs in pairs)
