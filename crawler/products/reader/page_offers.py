"""All that a page has for sale: its variants and offers, and the variant that is meant."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property

from crawler.documents.lines import enclosing
from crawler.documents.page import Element
from crawler.products.reader.amounts import likeliest_price
from crawler.products.reader.copies import (
    completed,
    is_called_new,
    never_says_used,
    own_condition,
    without_copies,
)
from crawler.products.reader.drop_downs import DropDowns
from crawler.products.reader.offer_entry import SOLD
from crawler.products.reader.offers import Offer, OfferReader, Variant
from crawler.products.reader.shipping import LINES_AFTER, LINES_BEFORE, shipping_in
from crawler.products.reader.shown_offers import PriceBoxes, ShownOffers
from crawler.products.reader.shown_prices import shown_amounts
from crawler.products.reader.state import StateReader
from crawler.products.reader.statements import Statement
from crawler.products.reader.values import stock_class
from crawler.products.reader.view import View
from crawler.text.codes import code_key
from crawler.text.keys import as_key, words
from crawler.text.packs import NEW, USED


class PageOffers:
    """Owns a page's amounts, offers and variants. `key` and `name` ask for one of the variants."""

    def __init__(self, view: View, key: str | None, name: str | None) -> None:
        self._view = view
        self.amounts = shown_amounts(view)
        self._shown = ShownOffers(view, self.amounts)
        self._drop_downs = DropDowns(view)
        self._option_copies = self._drop_downs.copies()
        self.boxes = PriceBoxes(view, self.amounts)
        self.statements = list(view.statements)
        # Each offer that markup states, with its source.
        self.stated: list[tuple[str, Offer]] = []
        shown = {amount.value for amount in self.amounts if not amount.is_other_products}
        reader = OfferReader(shown)
        self.written = reader.written
        self._add_offers(reader, view.statements)
        prices = {offer.price for _, offer in self.stated if offer.price}
        state = StateReader(view, shown | prices)
        if embedded := state.product(by_name=not prices):
            self.statements.append(embedded)
            self._add_offers(reader, [embedded])
        # The condition of the page's one item, unless that is new.
        self.condition = own_condition(view, self._shown, prices)
        variants = self._all_variants(reader, state)
        self.variants, self._variant_copies = without_copies(variants, self.condition)
        self._shown_offers = self._shown.offers(self._option_copies)
        self._correct_conditions()
        lows = ((one.source, reader.lowest_price(one.item)) for one in self.statements)
        self.lowest_prices = [
            (source, low)
            for source, low in lows
            if low and low not in prices and not self.condition
        ]

        asked = _asked(self.variants, key, name)
        chosen = next(filter(None, map(self._with_id, state.chosen_ids())), [])
        self.is_asked = bool(asked) and len(self.variants) > 1
        # Whether what the page shows is about another variant than the one asked for.
        self.shows_another = self.is_asked and not self._shows(asked, chosen)
        # The variants that may be the one meant.
        self.possible = asked or chosen or self.variants

    @property
    def sourced(self) -> list[tuple[str, Offer]]:
        """By source, the offers of the variants that may be meant, and then all stated offers."""
        return [*((variant.source, variant.offer) for variant in self.possible), *self.stated]

    def variant_at(self, price: Decimal | None) -> Variant | None:
        """Return the variant that is meant, once the price is known."""
        priced = [one for one in self.possible if price is not None and one.price == price]
        matches = priced or (self.possible if self.is_asked or len(self.possible) == 1 else [])
        return min(
            matches, key=lambda one: stock_class(one.availability) != "InStock", default=None
        )

    @cached_property
    def offers(self) -> list[Offer]:
        """Each offer once, from the source that has the most."""
        by_source: dict[str, list[Offer]] = {"text": self._shown_offers}
        # New items that differ only in their code are one offer. Used ones are each a copy.
        distinct = {
            (source, one[:-2] if one.condition == NEW else one): one for source, one in self.stated
        }
        for (source, _), offer in distinct.items():
            by_source.setdefault(source, []).extend([offer] if offer.price else [])
        found = sorted(by_source.values(), key=len)[-1]
        if len(self.variants) > 1:
            found = [offer for offer in found if offer.condition != NEW]
            found[:0] = [variant.offer for variant in self.variants if variant.price]
        if self._variant_copies:
            known = set(map(_kind_of, self._variant_copies))
            found = [*(one for one in found if _kind_of(one) not in known), *self._variant_copies]
        return _joined(found, list(by_source.values()))

    @cached_property
    def used_lines(self) -> set[int]:
        """The numbers of the lines in the rows of used copies, which say nothing of new stock."""
        view = self._view
        used = {entry for entry, offer in self._shown.copies.items() if offer.condition != NEW}
        return {
            position
            for position, line in (enumerate(view.lines) if used else ())
            if not used.isdisjoint(view.holders(line.pieces[-1].element))
        }

    def with_own_offer(self, own: Offer) -> list[Offer]:
        """Return all offers, with what the page says beside the price of its `own`."""
        offers = list(self.offers)
        if self.is_one_copy:
            own = own._replace(condition=offers[0].condition, price=offers[0].price)
        if not own.price:
            return offers
        lines = self._lines_beside(own.price)
        own = own._replace(shipping=shipping_in(lines, own.price))
        places = [
            place
            for place, one in enumerate(offers)
            if _kind_of(one) == _kind_of(own) and one.variant in (None, own.variant)
        ]
        if not places:
            return [own._replace(variant=None), *offers]
        offer = completed(offers[places[0]], [own._replace(variant=None)])
        if own.condition == NEW and own.availability and len(places) == 1:
            offer = offer._replace(availability=own.availability)
        offers[places[0]] = offer
        if self.is_one_copy and any(map(SOLD.is_all_of, lines)):
            offers[0] = offers[0]._replace(availability="OutOfStock")
        return offers

    @property
    def is_one_copy(self) -> bool:
        """Whether the page is that of one used copy, so that its words on stock are that copy's."""
        is_own = self.condition or any(one.condition != NEW for _, one in self.stated)
        return bool(is_own) and [one.condition != NEW for one in self.offers] == [True]

    def _lines_beside(self, price: Decimal) -> list[str]:
        view = self._view
        same = (one for one in self.amounts if one.value == price and not one.is_other_products)
        amount = max(same, key=lambda one: one.score, default=None)
        if amount is None or self._shown.is_in_copy(amount.element):
            return []
        title = view.heading.position if view.heading else 0
        start = max(amount.position - LINES_BEFORE, min(title + 1, amount.position))
        lines = view.lines[start : amount.position + LINES_AFTER]
        return [line.text for line in lines if self._is_own(line.pieces[-1].element)]

    def _is_own(self, element: Element) -> bool:
        is_elsewhere = self._view.is_in_card(element) or enclosing(element, "footer") is not None
        return not (
            is_elsewhere or self._view.is_hidden(element) or self._shown.is_in_copy(element)
        )

    def _add_offers(self, reader: OfferReader, statements: list[Statement]) -> None:
        self.stated += [
            (one.source, offer) for one in statements for offer in reader.offers(one.item)
        ]

    def _all_variants(self, reader: OfferReader, state: StateReader) -> list[Variant]:
        stated = [variant for one in self._view.statements for variant in reader.variants(one)]
        codes = [code for one in self._view.statements for code in one.texts("sku")]
        codes += [code for variant in stated for code in variant.keys]
        scripted = state.variants([*codes, *self.boxes.codes])
        titles = [text for one in self._view.statements for text in one.texts("name")[:1]]
        if self._view.heading:
            titles.append(self._view.heading.title)
        found = [
            one._replace(name=_without_title(one.name, titles))
            for one in (*stated, *scripted, *self._shown.variants())
        ]
        priced = list(map(self.boxes.priced, _merged(found)))
        shown = priced or self._shown.parts() or self._drop_downs.variants(self.amounts)
        return _with_distinct_names(shown)

    def _with_id(self, number: str) -> list[Variant]:
        return [variant for variant in self.variants if number in (variant.id, variant.sku)]

    def _shows(self, asked: list[Variant], chosen: list[Variant]) -> bool:
        """Return whether the page has the variant chosen, or shows its code or its own price."""
        if not asked[0].price:
            codes = (row.text for row in self._view.rows if row.field in ("isbn13", "gtin", "sku"))
            if code_key(next(codes, "")) in asked[0].keys:
                return True
        if chosen:
            return chosen[0] in asked
        best = likeliest_price(self.amounts)
        if best is None or best.evidence & {"a lowest price", "a range's foot"}:
            return False
        return [one for one in self.variants if one.price == best.value] == asked

    def _correct_conditions(self) -> None:
        """Mark as used each amount and stated offer that another source shows to be a copy's."""
        if self.condition:
            self._take_as_copy(self.condition)
        elif self._is_used_by_mistake():
            self._restate({one.price: NEW for _, one in self.stated}, USED)
        listed = [*self._shown.copies.values(), *self._option_copies, *self._variant_copies]
        new = self._new_prices(listed)
        used = {
            one.price: one.condition
            for one in (*(offer for _, offer in self.stated), *listed)
            if one.condition != NEW and one.price not in new
        }
        self._restate(used, NEW)
        for amount in self.amounts:
            if amount.value in used:
                amount.evidence.add("used")

    def _new_prices(self, listed: list[Offer]) -> set[Decimal | None]:
        """Return the prices that the page plainly calls new, though a copy may cost the same."""
        new = {one.price for one in listed if one.condition == NEW}
        new |= {one.value for one in self.amounts if is_called_new(one)}
        if self._variant_copies:
            new |= {one.price for one in self.variants}
        elif "NewCondition" in self._view.page.html:
            new |= {one.price for _, one in self.stated if one.condition == NEW}
        return new | {None}

    def _take_as_copy(self, condition: str) -> None:
        """Make the page's price that of a used copy, and rule out its other amounts."""
        amounts = [one for one in self.amounts if not is_called_new(one)]
        best = likeliest_price(amounts)
        stated = {one.price for _, one in self.stated if one.price}
        self._restate(dict.fromkeys(stated, condition), NEW)
        known = stated | {one.price for one in (*self._shown_offers, *self._variant_copies)}
        if best and not stated and best.value not in known:
            self._shown_offers.insert(0, Offer(condition, price=best.value))
        for amount in amounts:
            if not amount.is_ruled_out:
                amount.evidence.add("used")

    def _is_used_by_mistake(self) -> bool:
        return (
            any(offer.condition == USED for _, offer in self.stated)
            and len({offer.price for _, offer in self.stated}) == 1
            and never_says_used(self._view)
        )

    def _restate(self, conditions: Mapping[Decimal | None, str], old: str) -> None:
        """Give the stated offers of the `old` condition the one that goes with their price."""
        for place, (source, offer) in enumerate(self.stated):
            if offer.condition == old and offer.price in conditions:
                self.stated[place] = source, offer._replace(condition=conditions[offer.price])


def _kind_of(offer: Offer) -> tuple[bool, Decimal | None]:
    return offer.condition == NEW, offer.price


def _joined(found: list[Offer], sources: list[list[Offer]]) -> list[Offer]:
    """Add the used copies that only another source has, and what the sources add to an offer."""
    said: defaultdict[tuple[bool, Decimal | None], list[Offer]] = defaultdict(list)
    for offers in sources:
        known, counts = set(map(_kind_of, found)), Counter(map(_kind_of, offers))
        found = [
            *found,
            *(one for one in offers if one.condition != NEW and _kind_of(one) not in known),
        ]
        for offer in offers:
            if counts[_kind_of(offer)] == 1:
                said[_kind_of(offer)].append(offer)
    counts = Counter(map(_kind_of, found))
    return [
        completed(one, said[_kind_of(one)]) if counts[_kind_of(one)] == 1 else one for one in found
    ]


def _asked(variants: list[Variant], key: str | None, name: str | None) -> list[Variant]:
    """Return the variants with this code. Unless that is just one, the name decides."""
    coded = [one for one in variants if key in one.keys]
    if len(coded) == 1 or not name:
        return coded
    among = coded or variants
    named = [one for one in among if one.name == name]
    # A shop's JSON and its page may differ in case, or in the order of the options.
    alike = [one for one in among if sorted(words(one.name or "")) == sorted(words(name))]
    return named or (alike if len(alike) == 1 else coded)


def _without_title(name: str | None, titles: list[str]) -> str | None:
    """Return a variant's name without the title: "Large" for "Heron Kettle - Large"."""
    for title in sorted(filter(None, titles), key=len, reverse=True):
        rest = (name or "")[len(title) :]
        if name and name.casefold().startswith(title.casefold()) and not rest[:1].isalnum():
            rest = rest.lstrip(" -–—:,|/")
            is_bracketed = rest.startswith("(") and rest.endswith(")") and rest.count("(") == 1
            return (rest[1:-1] if is_bracketed else rest) or None
    return name


def _with_distinct_names(variants: list[Variant]) -> list[Variant]:
    """Give each of several variants a name of its own: where it has none, its code."""
    names = Counter(one.name for one in variants)
    codes = Counter(code for one in variants for code in {one.sku, one.gtin, one.mpn, one.id})
    named = []
    for one in variants:
        own = (code for code in (one.sku, one.gtin, one.mpn, one.id) if code and codes[code] == 1)
        if (one.name is None or names[one.name] > 1) and (code := next(own, None)):
            one = one._replace(name=f"{one.name} ({code})" if one.name else code)
        named.append(one)
    return named


def _merged(variants: list[Variant]) -> list[Variant]:
    """Return each variant once, with what all of the sources say of it."""
    merged: list[Variant] = []
    index: dict[str, list[int]] = {}
    for variant in variants:
        marks = _marks_of(variant)
        places = (place for mark in marks for place in index.get(mark, ())[:5])
        place = next((one for one in places if _may_be_one(merged[one], variant)), len(merged))
        if place == len(merged):
            merged.append(variant)
        else:
            merged[place] = Variant._make(
                new if old is None else old for old, new in zip(merged[place], variant, strict=True)
            )
        for mark in marks:
            index.setdefault(mark, []).append(place)
    return merged


def _marks_of(variant: Variant) -> list[str]:
    """Return what two sources may have in common for one variant."""
    marks = sorted(variant.keys)
    if variant.id:
        marks.append(f"#{variant.id}")
    if variant.name:
        marks.append(f"={as_key(variant.name)}")
    return marks


def _may_be_one(one: Variant, other: Variant) -> bool:
    """Return whether two sources mean one variant. Two variants may share a name or a code."""
    has_common_code = one.keys & other.keys or (one.id and one.id == other.id)
    if not has_common_code and (one.source == other.source or (one.keys and other.keys)):
        return one == other
    pairs = (
        (one.id, other.id),
        (one.sku, other.sku),
        (one.gtin and one.gtin.zfill(14), other.gtin and other.gtin.zfill(14)),
    )
    return all(not mine or not theirs or mine == theirs for mine, theirs in pairs)
