"""The offers and variants that a page's structured data states."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from crawler.documents.structured import Item, items_in, members, texts_in
from crawler.products.fields import clean
from crawler.products.reader.stated_prices import is_for_anyone, specifications, stated_prices
from crawler.products.reader.statements import Statement
from crawler.products.reader.values import as_gtin, stock_term
from crawler.text.codes import code_key
from crawler.text.currencies import CODES, minor_units, named_by
from crawler.text.money import Notation, parse_price, rounded
from crawler.text.packs import NEW, condition_among, condition_in, is_condition

GTIN_PROPERTIES = ("isbn", "gtin13", "gtin12", "gtin14", "gtin8", "gtin", "ean", "upc")
VARIANT_IN_URL = re.compile(r"[?&](?:variant|variation_id|sku)=([\w.-]+)")

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z]|condition)")
_ONLY_IF = re.compile(r"Threshold|eligibleTransactionVolume|orderValue|validForMemberTier")
_MOST_OFFERS = 500


class Offer(NamedTuple):
    """One way to buy the product or one of its variants."""

    condition: str = NEW  # or "used" or "refurbished"
    seller: str | None = None
    price: Decimal | None = None
    shipping: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    list_price: Decimal | None = None
    # The name or code of the variant that it is for, on a page that has several.
    variant: str | None = None
    # The copy's own number and address, where it has them.
    id: str | None = None
    url: str | None = None


class Variant(NamedTuple):
    """One format, size or colour of the page's product, and its offer new."""

    name: str | None = None
    gtin: str | None = None
    sku: str | None = None
    mpn: str | None = None
    price: Decimal | None = None
    list_price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    image: str | None = None
    # The shop's own number for it, as addresses and forms give it.
    id: str | None = None
    source: str = "json_ld"
    shipping: Decimal | None = None

    @property
    def offer(self) -> Offer:
        return Offer(
            NEW,
            None,
            self.price,
            self.shipping,
            self.currency,
            self.availability,
            self.list_price,
            self.name,
        )

    @property
    def is_identified(self) -> bool:
        """Whether it can be told from the others: by a code, an id, or a name with a price."""
        return bool(self.keys or self.id or (self.name and self.price))

    @property
    def keys(self) -> set[str]:
        return {code_key(code) for code in (self.gtin, self.sku, self.mpn) if code}


def offers_of(offers: Collection[Offer], fields: Mapping[str, Any]) -> list[Offer]:
    """Return the offers for the item with these fields, and not those for another variant."""
    own = (None, fields["variant"], fields["gtin"])
    found = [one for one in offers if one.variant in own]
    if found or fields["variant"] or fields["price"]:
        return found
    # No variant is meant, as where all of them are used. Another barcode is still another item.
    copies = (one for one in offers if one.condition != NEW)
    return [one for one in copies if not (fields["gtin"] and as_gtin(one.variant or ""))]


class OfferReader:
    """Reads stated offers. Owns the amounts that the page shows, which settle what 1.299 means."""

    def __init__(self, shown: Collection[Decimal]) -> None:
        self._shown = shown
        # How the markup wrote each amount, which is what a wrapper is taught to find.
        self.written: dict[Decimal, str] = {}

    def offers(self, item: Item) -> list[Offer]:
        """Return the item's offers, and the used copies of its editions, each with its barcode."""
        found = [offer for _, offer in self._offered(item)]
        for part in _parts_of(item):
            copies = (offer for _, offer in self._offered(part) if offer.condition != NEW)
            found += [one._replace(variant=_gtin_in(Statement("", part))) for one in copies]
        return found

    def variants(self, statement: Statement) -> list[Variant]:
        item, source = statement.item, statement.source
        parts = _parts_of(item)
        if not parts:
            return self._coded_offers(item, source)
        found = [self._variant(part, self.offers(part), source) for part in parts]
        offers = [offer for _, offer in self._offered(item)]
        own = self._variant(item | {"url": None, "@id": None}, offers, source)
        if own.gtin and all(own.keys.isdisjoint(one.keys) for one in found):
            # The page is one edition's, and names others. Those with no offer are sold elsewhere.
            found = [own, *(one for one in found if one.price or one.availability)]
        return [one for one in found if one.is_identified]

    def _coded_offers(self, item: Item, source: str) -> list[Variant]:
        """Return the offers that have their own codes as variants, unless each is a seller's."""
        found, sellers = [], set()
        for raw, offer in self._offered(item):
            described = raw | next(iter(items_in(raw.get("itemOffered"))), {})
            variant = self._variant(described, [offer], source)
            if offer.condition == NEW and (variant.keys or variant.id):
                found.append(variant)
                sellers.add(offer.seller)
        is_one_item = len(sellers) == len(found) > 1 and len({one.gtin for one in found}) == 1
        return [] if is_one_item else found

    def lowest_price(self, item: Item) -> Decimal | None:
        """Return the foot of a range of new items' prices."""
        new = (one for one in items_in(item.get("offers")) if stated_condition(one) == NEW)
        ranges = (offer.get("lowPrice") for offer in new)
        return next(filter(None, (self.amount(low, None) for low in ranges)), None)

    def amount(self, value: Any, currency: str | None) -> Decimal | None:
        text = next(iter(texts_in(value)), "")
        if amount := self._parsed(text, currency):
            self.written.setdefault(amount, text)
        return amount

    def _parsed(self, text: str, currency: str | None) -> Decimal | None:
        if (stated := parse_price(text, Notation.MACHINE, currency)) is None:
            return None
        amount, places = rounded(stated, currency), minor_units(currency)
        # Careless themes fill their markup with the text that the page shows.
        as_shown = parse_price(text) if text[-4:-3] == "." else None
        if as_shown and amount not in self._shown and (as_shown in self._shown or places == 0):
            return as_shown
        whole = amount.quantize(Decimal(1), ROUND_HALF_UP)
        return (whole if places == 0 and whole in self._shown else amount) or None

    def _offered(self, item: Item) -> Iterator[tuple[Item, Offer]]:
        # Open Graph, and careless microdata, put an offer's properties on the product itself.
        outer = items_in(item.get("offers"))[:_MOST_OFFERS]
        if not outer and {"price", "availability"} & item.keys():
            outer = [item]
        for group in outer:
            for raw in items_in(group.get("offers"))[:_MOST_OFFERS] or [group]:
                if is_for_anyone(raw):
                    inherited = {
                        name: holder[name]
                        for holder in (item, group)
                        for name in ("itemCondition", "priceCurrency", "shippingDetails")
                        if name in holder
                    }
                    yield raw, self._offer(inherited | raw)

    def _offer(self, raw: Item) -> Offer:
        currency = _currency(raw, *specifications(raw))
        stated, listed = stated_prices(raw)
        said, condition = Statement("", raw), stated_condition(raw)
        if condition != NEW:  # Of a range of used copies, the cheapest is on offer.
            stated.append(raw.get("lowPrice"))
        price, list_price = (self._first_amount(one, currency) for one in (stated, listed))
        return Offer(
            condition,
            next(iter(texts_in(raw.get("seller") or raw.get("offeredBy"))), None),
            price,
            self._shipping(raw, currency),
            currency,
            _stated_stock(raw),
            None if list_price == price else list_price,
            id=clean("sku", said.texts("sku", "serialNumber", "identifier")),
            url=next(iter(said.texts("url")), None),
        )

    def _shipping(self, raw: Item, currency: str | None) -> Decimal | None:
        """Return the lowest rate to the first destination, unless a rate has a condition."""
        details = [
            one
            for one in items_in(raw.get("shippingDetails"))[:_MOST_OFFERS]
            if str(one.get("doesNotShip")).lower() != "true"
        ]
        costs = []
        for one in details:
            if one.get("shippingDestination") != details[0].get("shippingDestination"):
                continue
            if _ONLY_IF.search(str(one)):
                return None
            costs += [self._rate(rate, currency) for rate in items_in(one.get("shippingRate"))]
        return min((cost for cost in costs if cost is not None), default=None)

    def _rate(self, rate: Item, currency: str | None) -> Decimal | None:
        value, own = (" ".join(texts_in(rate.get(name))) for name in ("value", "currency"))
        if re.fullmatch(r"0+(?:[.,]0+)?", value):
            return Decimal(0)
        return (
            None if own and currency and own.upper() != currency else self.amount(value, currency)
        )

    def _first_amount(self, values: Iterable[Any], currency: str | None) -> Decimal | None:
        return next(filter(None, (self.amount(value, currency) for value in values)), None)

    def _variant(self, part: Item, offers: list[Offer], source: str) -> Variant:
        offer = next((one for one in offers if one.condition == NEW), None)
        offer = offer or Offer(availability="OutOfStock" if offers else None)
        said = Statement(source, next(iter(items_in(part.get("offers"))), {}) | part)
        number = VARIANT_IN_URL.search(" ".join(said.texts("url", "@id")))
        return Variant(
            _variant_name(said),
            _gtin_in(said),
            clean("sku", said.texts("sku")),
            clean("mpn", said.texts("mpn")),
            offer.price,
            offer.list_price,
            offer.currency,
            offer.availability,
            next(iter(image_addresses(part.get("image"))), None),
            number[1] if number else None,
            source,
            offer.shipping,
        )


def _parts_of(item: Item) -> list[Item]:
    parts = item.get("hasVariant") or item.get("workExample") or item.get("model")
    return items_in(parts)[:_MOST_OFFERS]


def _gtin_in(said: Statement) -> str | None:
    gtins = (as_gtin(text) for name in GTIN_PROPERTIES for text in said.texts(name))
    return next(filter(None, gtins), None)


def stated_condition(raw: Item) -> str:
    """Return the offer's condition. Its name counts first: themes state "new" for everything."""
    terms = (term.rpartition("/")[2] for term in _terms(raw.get("itemCondition")))
    stated = condition_in(_WORD_START.sub(" ", " ".join(terms)), is_labelled=True)
    name = next(iter(texts_in(raw.get("name"))), "")
    named = condition_among(name) if is_condition(name) else None
    return named or stated or NEW


def _stated_stock(raw: Item) -> str | None:
    stock = next(filter(None, map(stock_term, _terms(raw.get("availability")))), None)
    # A template that has no price to state has no stock to state either.
    is_unfilled = texts_in(raw.get("price")) in (["0"], ["0.0"], ["0.00"])
    return None if is_unfilled and stock == "InStock" else stock


def _variant_name(said: Statement) -> str | None:
    """Return a book's format, or the options, or else the name, which may repeat the product's."""
    if formats := said.texts("bookFormat"):
        return formats[0].rpartition("/")[2]
    options = [text for name in ("size", "color") for text in said.texts(name)[:1]]
    name = next(iter(said.texts("name")), "")
    if options and not all(option in name for option in options):
        return " / ".join(options)
    return name or None


def image_addresses(value: Any) -> list[str]:
    images = (
        one.get("url") or one.get("contentUrl") if isinstance(one, dict) else one
        for one in members(value)
    )
    return [text for image in images for text in texts_in(image)[:1]]


def _terms(value: Any) -> list[str]:
    return texts_in(
        [one.get("@id") or one if isinstance(one, dict) else one for one in members(value)]
    )


def _currency(*holders: Item) -> str | None:
    texts = (text for holder in holders for text in texts_in(holder.get("priceCurrency")))
    return next((text.upper() if text.upper() in CODES else named_by(text) for text in texts), None)
