"""One row or tile in a page's list of offers: its condition, seller, price and stock."""

from __future__ import annotations

import re

from crawler.documents.lines import enclosing, joined
from crawler.documents.page import Element, squeeze, text_of
from crawler.products.reader.amounts import RULING_OUT, ShownAmount
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offers import Offer
from crawler.products.reader.shipping import SHIPPING, shipping_in
from crawler.products.reader.values import BUY, names_field, stock_term
from crawler.products.reader.view import View, is_disabled
from crawler.text.keys import as_key
from crawler.text.packs import (
    USED,
    condition_among,
    condition_in,
    is_condition,
)
from crawler.text.phrases import Phrases

SELLER = Phrases("offers", "seller")
SOLD = Phrases("offers", "sold")
_COPY = Phrases("offers", "copy")
_LINK = Phrases("offers", "link")
_FREE = Phrases("offers", "free")
_TOTAL = Phrases("offers", "total")
NOT_ASKED = RULING_OUT - {"used", "in a card", "one of a grid"} | {"a list price"}
_SELLER_NAME = re.compile(r"(?<!best)(?<!best-)seller|dealer|merchant")
_ID_NAME = re.compile(r"(?:data-)?(?:(?:copy|offer|listing|item|stock)[-_]?)?(?:id|sku)|data-copy")
_LONGEST_NAME = 60
DEEPEST = 5
LONGEST_ID = 80


class OfferEntry:
    """One row or tile that may be a copy. Owns its texts, and its cells by their headings."""

    def __init__(self, element: Element, amounts: list[ShownAmount], view: View) -> None:
        self._element = element
        self._amounts = amounts
        self._view = view
        self._texts = texts_in(element)
        self._cells = cells_by_heading(element)

    def condition(self) -> str | None:
        if cell := self._cell("condition"):
            return condition_in(cell, is_labelled=True) or USED
        is_called_used = any("used" in one.evidence for one in self._amounts)
        return condition_among(*self._texts) or (USED if is_called_used else None)

    def bare_grade(self) -> str | None:
        """Return the condition in a word such as "Fine", which counts only among used copies."""
        return next((condition_in(text) for text in self._texts if is_condition(text)), None)

    def seller(self) -> str | None:
        for heading, cell in self._cells.items():
            if SELLER.opens(heading):
                return next(iter(texts_in(cell)), None)
        for text, following in zip(self._texts, [*self._texts[1:], ""], strict=False):
            if SELLER.opens(text):
                name = text[len(SELLER.search(text)) :].strip(": ") or following
                return re.split(r" [|·–-] |[,(]", name)[0].strip()[:_LONGEST_NAME] or None
        named = (one for one in self._element.iterdescendants("*") if self._is_sellers(one))
        texts = (text for one in named for text in texts_in(one)[:1] if not text.endswith(":"))
        return next((text for text in texts if any(map(str.isalpha, text))), None)

    def is_sold(self) -> bool:
        return any(map(SOLD.is_all_of, self._texts)) or self._stock() == "OutOfStock"

    def offer(self, condition: str) -> Offer | None:
        """Return the offer, if the entry has one price and is about the page's own product."""
        amounts = [one for one in self._amounts if not self._is_shipping(one)]
        is_sold = self.is_sold()
        asked = [one for one in amounts if one.evidence.isdisjoint(NOT_ASKED)]
        used = [one for one in amounts if one.evidence & {"used", "struck out"} == {"used"}]
        price = only_price(asked or (amounts if is_sold else used))
        if price is None or self.names_another_product():
            return None
        return Offer(
            condition,
            self.seller(),
            price.value,
            shipping_in(self._lines(), price.value),
            currency_of_sign(price.sign, self._view.page),
            "OutOfStock" if is_sold else self._stock(),
            id=self._id(),
            url=self._url(),
        )

    def names_another_product(self) -> bool:
        """Return whether a link, a picture or a heading in the entry names another product."""
        seller, title = self.seller(), as_key(self._view.title)
        names = [text_of(one) for one in self._links()]
        if names:
            names += [one.get("alt", "") for one in self._element.iter("img")]
            names += [text_of(one) for one in self._element.iter("h2", "h3", "h4", "h5")]
        if any(map(_COPY.is_all_of, self._cells)):
            return False
        return not all(
            _is_no_name(name) or (seller and seller in name) or as_key(name) == title
            for name in filter(None, names)
        )

    def _links(self) -> list[Element]:
        # Further out, a link is one that the page forgot to close.
        outer = next((one for one in self._view.holders(self._element)[:2] if one.tag == "a"), None)
        links = self._element.iter("a") if outer is None else [outer]
        return [one for one in links if self._view.leads_away(one)]

    def _url(self) -> str | None:
        seller = self.seller()
        own = (one for one in self._links() if not seller or seller not in text_of(one))
        return next((one.get("href") for one in own if not BUY.search(text_of(one))), None)

    def _id(self) -> str | None:
        if cell := self._cell("sku"):
            return cell[:LONGEST_ID]
        fields = ((one.get("name", ""), one.get("value")) for one in self._element.iter("input"))
        named = (*sorted(self._element.items()), *fields)
        return next((value for name, value in named if value and _ID_NAME.fullmatch(name)), None)

    def _cell(self, field: str) -> str:
        """Return the text under the column's heading, or after the label, that names a field."""
        for heading, cell in self._cells.items():
            if names_field(heading, field):
                return text_of(cell)
        for text, following in zip(self._texts, [*self._texts[1:], ""], strict=False):
            label, _, value = text.partition(":")
            if names_field(label, field):
                return value.strip() or following
        return ""

    def _lines(self) -> list[str]:
        """Return the entry's lines. A cost under the heading "Shipping" gets that as its label."""
        for heading, cell in self._cells.items():
            if SHIPPING.search(heading):
                return [f"{heading}: {text_of(cell).lstrip('+ ')}"]
        places = [one.position for one in self._amounts]
        near = self._view.lines[max(places[0] - DEEPEST, 0) : places[-1] + DEEPEST]
        own = (one for one in near if self._element in self._view.holders(one.pieces[0].element))
        return [joined([one for one in line.pieces if not _is_of_stock(one.text)]) for line in own]

    def _stock(self) -> str | None:
        if term := next(filter(None, map(stock_term, filter(is_short, self._texts))), None):
            return term
        for control in self._element.iter("button", "input", "a"):
            if BUY.search(control.get("value", "")) or BUY.search(text_of(control)):
                return "OutOfStock" if is_disabled(control) else "InStock"
        return None

    def _is_shipping(self, amount: ShownAmount) -> bool:
        """Return whether the amount is for shipping. One before "+ delivery" is the price."""
        cell = enclosing(amount.element, "td")
        heading = next((text for text, one in self._cells.items() if one is cell), "")
        if heading and (SHIPPING.search(heading) or _TOTAL.search(heading)):
            return True
        is_labelled = SHIPPING.search(amount.before[-25:]) and not _FREE.search(amount.before)
        return bool(is_labelled) or SHIPPING.opens(amount.after) or amount.before.endswith("+")

    def _is_sellers(self, element: Element) -> bool:
        return bool(_SELLER_NAME.search(self._view.names(element)))


def cells_by_heading(row: Element) -> dict[str, Element]:
    table = enclosing(row, "table") if row.tag == "tr" else None
    first = row if table is None else next(table.iter("tr"))
    headings = [text_of(one) for one in first.iterchildren("th", "td")] if first is not row else []
    cells = list(row.iterchildren("th", "td"))
    if len(cells) != len(headings) or any(map(str.isdigit, "".join(headings))):
        return {}
    # "Condition | Good" is a labelled row, and heads nothing.
    return {} if any(map(is_condition, headings)) else dict(zip(headings, cells, strict=True))


def is_short(text: str) -> bool:
    return len(text) <= _LONGEST_NAME


def _is_of_stock(text: str) -> bool:
    is_named = stock_term(text) or SOLD.is_all_of(text.strip()) or BUY.search(text)
    return bool(is_named) and not SHIPPING.search(text)


def _is_no_name(text: str) -> bool:
    words = text.strip(" ›»>→…")
    is_number = not any(map(str.islower, words)) and any(map(str.isdigit, words))
    return bool(is_number or _LINK.is_all_of(words) or BUY.search(words) or is_condition(words))


def texts_in(entry: Element) -> list[str]:
    return [text for part in entry.itertext() if (text := squeeze(str(part)))]


def only_price(amounts: list[ShownAmount]) -> ShownAmount | None:
    return amounts[0] if len({amount.value for amount in amounts}) == 1 else None
