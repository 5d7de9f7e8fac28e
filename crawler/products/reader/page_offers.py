"""All that a page has for sale: its variants and offers, and the variant that is meant."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from functools import cached_property

from crawler.documents.rows import LabelledRow
from crawler.products.reader.offers import NEW, Offer, OfferReader, Variant
from crawler.products.reader.shown_offers import PriceBoxes, ShownOffers, condition_in
from crawler.products.reader.shown_prices import shown_amounts
from crawler.products.reader.state import StateReader
from crawler.products.reader.statements import Statement
from crawler.products.reader.values import stock_class
from crawler.products.reader.view import View
from crawler.text.codes import code_key
from crawler.text.keys import as_key, words

# A page with this many lines that never says "used" does not sell used goods.
_WHOLE_PAGE = 30
_NEAR = 40


class PageOffers:
    """Owns a page's amounts, offers and variants. `key` and `name` ask for one of the variants."""

    def __init__(self, view: View, key: str | None, name: str | None) -> None:
        self._view = view
        self.amounts = shown_amounts(view)
        self._shown = ShownOffers(view, self.amounts)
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
        self._correct_conditions()
        lows = ((one.source, reader.lowest_price(one.item)) for one in self.statements)
        self.lowest_prices = [(source, low) for source, low in lows if low and low not in prices]
        self.variants = self._all_variants(reader, state)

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
        """The variant that is meant, once the price is known."""
        priced = [one for one in self.possible if price is not None and one.price == price]
        matches = priced or (self.possible if self.is_asked or len(self.possible) == 1 else [])
        return min(
            matches, key=lambda one: stock_class(one.availability) != "InStock", default=None
        )

    @cached_property
    def offers(self) -> list[Offer]:
        """Each offer once, from the source that has the most."""
        by_source: dict[str, list[Offer]] = {"text": list(self._shown.offers())}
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
        return _with_distinct_names(list(map(self.boxes.priced, _merged(found))))

    def _with_id(self, number: str) -> list[Variant]:
        return [variant for variant in self.variants if number in (variant.id, variant.sku)]

    def _shows(self, asked: list[Variant], chosen: list[Variant]) -> bool:
        """Whether the page has the variant chosen, or shows its code or its own price."""
        if not asked[0].price:
            codes = (row.text for row in self._view.rows if row.field in ("isbn13", "gtin", "sku"))
            if code_key(next(codes, "")) in asked[0].keys:
                return True
        if chosen:
            return chosen[0] in asked
        best = max(self.amounts, key=lambda amount: amount.score, default=None)
        if best is None or best.score <= 0 or best.evidence & {"a lowest price", "a range's foot"}:
            return False
        return [one for one in self.variants if one.price == best.value] == asked

    def _correct_conditions(self) -> None:
        rows = [row for row in self._view.rows if row.field == "condition"]
        if self._is_used_itself(rows):
            for amount in self.amounts:
                amount.evidence.update(["used"] if amount.score > 0 else [])
            self._restate(NEW, "used")
        elif not rows and self._is_used_by_mistake():
            self._restate("used", NEW)

    def _is_used_itself(self, rows: list[LabelledRow]) -> bool:
        """Whether a row says that the page's one item is second-hand."""
        view = self._view
        own = [
            row.text
            for row in rows
            if view.remoteness(row.position) < _NEAR and not view.is_in_card(row.element)
        ]
        return bool(own) and all(map(_is_second_hand, own)) and "NewCondition" not in view.page.html

    def _is_used_by_mistake(self) -> bool:
        """Many themes copy "UsedCondition" from an example. A shop must tell its buyers, too."""
        return (
            any(offer.condition == "used" for _, offer in self.stated)
            and len({offer.price for _, offer in self.stated}) == 1
            and len(self._view.lines) >= _WHOLE_PAGE
            and not any(_is_second_hand(line.text) for _, line in self._view.nearby)
        )

    def _restate(self, old: str, new: str) -> None:
        self.stated = [
            (source, offer._replace(condition=new) if offer.condition == old else offer)
            for source, offer in self.stated
        ]


def _asked(variants: list[Variant], key: str | None, name: str | None) -> list[Variant]:
    """The variants with this code. Unless that is just one, the name decides."""
    coded = [one for one in variants if key in one.keys]
    if len(coded) == 1 or not name:
        return coded
    among = coded or variants
    named = [one for one in among if one.name == name]
    # A shop's JSON and its page may differ in case, or in the order of the options.
    alike = [one for one in among if sorted(words(one.name or "")) == sorted(words(name))]
    return named or (alike if len(alike) == 1 else coded)


def _without_title(name: str | None, titles: list[str]) -> str | None:
    """ "Heron Kettle - Large" is the variant "Large"."""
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


def _is_second_hand(text: str) -> bool:
    return condition_in(text) not in (None, NEW)


def _merged(variants: list[Variant]) -> list[Variant]:
    """Each variant once. What one source leaves out, another may give."""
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
                old or new for old, new in zip(merged[place], variant, strict=True)
            )
        for mark in marks:
            index.setdefault(mark, []).append(place)
    return merged


def _marks_of(variant: Variant) -> list[str]:
    """What two sources may have in common for one variant."""
    marks = sorted(variant.keys)
    if variant.id:
        marks.append(f"#{variant.id}")
    if variant.name:
        marks.append(f"={as_key(variant.name)}")
    return marks


def _may_be_one(one: Variant, other: Variant) -> bool:
    """Variants may share a code, such as their maker's part number, and they may share a name."""
    has_common_code = one.keys & other.keys or (one.id and one.id == other.id)
    if not has_common_code and (one.source == other.source or (one.keys and other.keys)):
        return one == other
    pairs = (
        (one.id, other.id),
        (one.sku, other.sku),
        (one.gtin and one.gtin.zfill(14), other.gtin and other.gtin.zfill(14)),
    )
    return all(not mine or not theirs or mine == theirs for mine, theirs in pairs)
