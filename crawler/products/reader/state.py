"""The product and its variants as the page's scripts and data attributes hold them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

from lxml import etree

from crawler.documents.json_data import objects_with, parsed, scripts_of, values_after
from crawler.documents.page import Element, text_of
from crawler.documents.structured import Item, items_in, json_text, texts_in
from crawler.products.fields import FIELD_SPECS, MONEY_FIELDS, clean
from crawler.products.reader.offers import VARIANT_IN_URL, OfferReader, Variant
from crawler.products.reader.statements import Statement
from crawler.products.reader.values import as_gtin, stock_term
from crawler.products.reader.view import View, is_disabled
from crawler.text.codes import code_key
from crawler.text.currencies import CODES

_ID_KEYS = ("variationid", "variantid", "id")
_AMOUNT_KEYS = ("amount", "value", "withtax", "withouttax", "gross", "sales", "current")
_VARIANT_LIST = re.compile(r"""ari(?:ants|ations)["']?\s*[:=]\s*(?=[\[{])""")
# Magento keeps each of its variants' properties in a table of its own.
_TABLES = re.compile(r'Config":(?:(?<="jsonConfig":)|(?<="spConfig":))\s*')
# BigCommerce's state has no name to find it by.
_OWN_STATE = re.compile(r'product_attributes":\s*')
_HOLDERS = etree.XPath(
    "/descendant::*/@*[contains(., 'rice') and (starts-with(., '[{') or starts-with(., '{'))]"
)
_HOLDER_NAME = re.compile(r"varia|combination|format|edition|option|skus|offers")
_JSON_ATTRIBUTE = re.compile(r"""=(["'])[\[{]""")
_TAGGED = etree.XPath(
    "/descendant::*[@data-price]"
    "[@data-sku or @data-isbn or @data-ean or @data-gtin or @data-barcode]"
)
_COUNTS_CENTS = {"compareatprice", "publictitle", "requiresshipping"}
_OPTION_TAGS = ("option", "input", "li", "tr", "label")
_MOST_VARIANTS = 500
_MOST_HOLDERS = 200


class StateReader:
    """Reads embedded state. Owns the amounts that the page shows, which tell cents from units."""

    def __init__(self, view: View, shown: Collection[Decimal]) -> None:
        self._view = view
        self._scripts = scripts_of(view.page)
        self._shown = shown
        self._amounts = OfferReader(shown)

    def variants(self, own_codes: Collection[str]) -> list[Variant]:
        """The variants of the page's own product. Scripts also hold those of other products."""
        found = [variant for table in self._attribute_tables() for variant in self._variants(table)]
        marks = {*map(code_key, own_codes), *self.chosen_ids()}
        distinct = {repr(table[:2]): table for table in self._script_tables()}
        tables = list(filter(None, map(self._variants, distinct.values())))
        is_only = len({tuple(one.sku or one.gtin for one in table) for table in tables}) == 1
        for table in tables:
            is_shown = is_only and any(one.price in self._shown for one in table)
            if is_shown or any(self._is_marked(one, marks) for one in table):
                found += table
        return found

    def _is_marked(self, variant: Variant, marks: set[str]) -> bool:
        """Return whether the variant has one of the page's own codes, or its title."""
        has_title = bool(self._view.title) and self._view.title in (variant.name or "")
        return has_title or not marks.isdisjoint({*variant.keys, variant.id})

    def product(self, *, by_name: bool) -> Statement | None:
        """Return the state of the page's own product. Looking for it `by_name` is slow."""
        view = self._view
        title = view.heading.title if view.heading and by_name else ""
        named = (
            raw
            for raw in (objects_with(title, self._scripts) if title else ())
            if title in map(_plain_keys(raw).get, ("name", "title", "productname", "displayname"))
        )
        for raw in chain(values_after(_OWN_STATE, self._scripts), named):
            for own in self._variants([raw], coded=False):
                if own.price:
                    offer = {"price": f"{own.price:f}", "priceCurrency": own.currency}
                    codes = {"sku": own.sku, "gtin": own.gtin, "mpn": own.mpn}
                    return Statement("state", {**offer, **codes, "availability": own.availability})
        return None

    def chosen_ids(self) -> list[str]:
        """Return the numbers by which the page's address and its buy form name a variant."""
        inputs = (element for _, element in self._view.layout.inputs)
        named = [
            one.get("value", "")
            for one in inputs
            if one.get("name") in ("id", "variation_id")
            and one.get("type") == "hidden"
            and not self._view.is_in_card(one)
        ]
        return [*VARIANT_IN_URL.findall(self._view.page.url), *named[:1]]

    def _attribute_tables(self) -> Iterator[list[Item]]:
        page = self._view.page
        for value in _HOLDERS(page.root)[:_MOST_HOLDERS] if _may_hold_variants(page.html) else ():
            if self._is_own(value.getparent()):
                yield _table_in(
                    parsed(str(value)), is_named=bool(_HOLDER_NAME.search(value.attrname))
                )
        if "data-price=" in page.html:
            tagged = [one for one in _TAGGED(page.root)[:_MOST_VARIANTS] if self._is_own(one)]
            # Options stand side by side. A lone one may be a suggestion's button.
            if len(tagged) > 1 and (
                all(one.tag in _OPTION_TAGS for one in tagged)
                or len({one.getparent() for one in tagged}) == 1
            ):
                yield list(map(_as_state, tagged))

    def _is_own(self, element: Element) -> bool:
        names = " ".join(one.get("class", "") for one in self._view.holders(element))
        return not (
            re.search("related|up-?sell|recommend", names) or self._view.is_in_card(element)
        )

    def _script_tables(self) -> Iterator[list[Item]]:
        for value in values_after(_VARIANT_LIST, self._scripts):
            if isinstance(value, dict):  # A GraphQL connection.
                value = value.get("nodes") or [
                    edge.get("node") for edge in items_in(value.get("edges"))
                ]
            yield items_in(value)
        for config in items_in(list(values_after(_TABLES, self._scripts))):
            yield _joined_tables(config)

    def _variants(self, table: list[Item], *, coded: bool = True) -> list[Variant]:
        raws = [_plain_keys(raw) for raw in items_in(table[:_MOST_VARIANTS])]
        scale = self._scale(raws)
        found = [self._variant(raw, scale) for raw in raws]
        return [
            one for one in found if not coded or one.keys or (one.price and (one.id or one.name))
        ]

    def _scale(self, raws: list[Item]) -> int:
        """Return 100 if the prices are in cents, and else 1."""
        values = [_amount_in(_first(raw, "price")) for raw in raws]
        if not all(str(value).isdigit() for value in values):
            return 1
        prices = list(filter(None, (self._amounts.amount(value, None) for value in values)))
        if any(price / 100 in self._shown for price in prices):
            return 100
        is_shown = any(price in self._shown for price in prices)
        return 100 if not is_shown and any(_COUNTS_CENTS & raw.keys() for raw in raws) else 1

    def _variant(self, raw: Item, scale: int) -> Variant:
        price = _first(raw, "price")
        holders = (raw, *map(_plain_keys, items_in(price)))
        currency = next(
            (code for one in holders if (code := json_text(_first(one, "currency"))) in CODES), None
        )
        amounts = (
            self._amounts.amount(_amount_in(_first(raw, key)), currency) for key in MONEY_FIELDS
        )
        price, list_price = (amount and amount / scale for amount in amounts)
        gtins = (as_gtin(json_text(raw.get(key))) for key in FIELD_SPECS["gtin"].json_names)
        return Variant(
            _name_in(raw),
            next(filter(None, gtins), None),
            clean("sku", json_text(_first(raw, "sku"))),
            clean("mpn", json_text(_first(raw, "mpn"))),
            price or None,
            list_price or None,
            currency,
            _availability(raw),
            id=json_text(_first(raw, "id")).rpartition("/")[2] or None,
            source="state",
        )


def _may_hold_variants(html: str) -> bool:
    """Return whether an attribute's JSON may hold variants. The source is quicker than the tree."""
    for start in _JSON_ATTRIBUTE.finditer(html):
        value = html[start.end() : html.find(start[1], start.end())]
        before = html[max(start.start() - 40, 0) : start.start()].lower()
        name = before.rsplit(None, 1)[-1:]
        if "rice" in value and ("varia" in value or any(map(_HOLDER_NAME.search, name))):
            return True
    return False


def _table_in(data: Any, *, is_named: bool) -> list[Item]:
    """The variants in an attribute: all of it if its name says so, or else its `variants`."""
    if isinstance(data, dict) and (inner := data.get("variants") or data.get("variations")):
        data, is_named = inner, True
    return items_in(list(data.values()) if isinstance(data, dict) else data) if is_named else []


def _as_state(element: Element) -> Item:
    data: Item = {name.removeprefix("data-"): value for name, value in element.items()}
    name = text_of(element)[:80] if element.tag in ("option", "label", "button") else None
    stock: Item = {"availability": name} if name and stock_term(name) else {}
    if is_disabled(element):
        stock = {"available": False}
    return stock | data | {"name": data.get("format") or name, "id": data.get("value")}


def _plain_keys(raw: Item) -> Item:
    return {key.replace("_", "").replace("-", "").lower(): value for key, value in raw.items()}


def _first(raw: Item, field: str) -> Any:
    keys = _ID_KEYS if field == "id" else FIELD_SPECS[field].json_names
    return next((raw[key] for key in keys if raw.get(key) not in (None, "", [])), None)


def _name_in(raw: Item) -> str | None:
    """Return a variant's name, which may be a table of its options."""
    name = _first(raw, "variant")
    options = name.values() if isinstance(name, dict) else [name]
    return " / ".join(filter(None, map(json_text, options))) or None


def _joined_tables(config: Item) -> list[Item]:
    """Return the variants of a state that has a table for each of their properties."""
    codes, prices = config.get("sku"), config.get("optionPrices")
    attributes = config.get("attributes")
    labels: defaultdict[str, list[str]] = defaultdict(list)
    for attribute in items_in(
        list(attributes.values()) if isinstance(attributes, dict) else attributes
    ):
        for option in items_in(attribute.get("options")):
            for key in texts_in(option.get("products")):
                labels[key].append(json_text(option.get("label")))
    if not isinstance(prices, dict):
        return []
    codes = codes if isinstance(codes, dict) else {}
    return [
        price | {"sku": codes.get(key), "id": key, "name": " / ".join(labels[key])}
        for key in codes or list(labels)
        for price in items_in(prices.get(key))
    ]


def _amount_in(value: Any) -> Any:
    for _ in range(3):
        if isinstance(value, dict):
            plain = _plain_keys(value)
            value = next((plain[key] for key in _AMOUNT_KEYS if plain.get(key)), None)
    return value


def _availability(raw: Item) -> str | None:
    message = re.sub(r"<[^<>]*>", " ", json_text(raw.get("availabilityhtml")))
    stated = json_text(_first(raw, "availability"))
    if term := stock_term(message.strip()) or stock_term(stated):
        return term
    if stated.lower() in ("false", "0"):
        return "OutOfStock"
    return "InStock" if stated.lower() == "true" or stated.isdigit() else None
