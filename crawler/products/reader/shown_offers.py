"""The offers and variants that a page shows as rows, tiles or a box for each variant."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from crawler.documents.page import Element, squeeze, text_of
from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offers import NEW, Offer, Variant
from crawler.products.reader.values import stock_term
from crawler.products.reader.view import View, is_alike
from crawler.text.codes import code_key, find_gtins
from crawler.text.phrases import Phrases

_CONDITIONS = {name: Phrases("prices", name) for name in ("refurbished", "used", NEW)}
_SHIPPING = Phrases("prices", "shipping")
_SELLER = Phrases("prices", "seller")
_FORMAT = Phrases("books", "format")
_NO_OFFER = {"worded as another price", "struck out", "hidden"}
_LONGEST_ROW = 250
_DEEPEST = 5
_BOX_DEPTH = 4
_LONGEST_ID = 80
# A shorter number may be a row's.
_FEWEST_DIGITS = 4


class ShownOffers:
    """Owns the rows and tiles that stand beside their like, with the amounts in each."""

    def __init__(self, view: View, amounts: list[ShownAmount]) -> None:
        self._view = view
        self._amounts = [amount for amount in amounts if not amount.is_other_products]
        holders: defaultdict[Element, list[ShownAmount]] = defaultdict(list)
        for amount in self._amounts:
            for holder in view.holders(amount.element)[:_DEEPEST]:
                holders[holder].append(amount)
        self._entries = {one: held for one, held in holders.items() if _is_entry(one, holders)}

    def variants(self) -> list[Variant]:
        """The entries that each have a barcode and a price, and lead to no other page."""
        found = []
        for entry, held in self._entries.items() if self._view.heading else ():
            text = " ".join(_texts_in(entry))
            codes, price = (
                find_gtins(text),
                _only_price([one for one in held if not one.is_ruled_out]),
            )
            if len(codes) == 1 and price and not any(map(self._view.leads_away, entry.iter("a"))):
                variant = Variant(_FORMAT.search(text) or None, codes[0], source="row")
                found.append(
                    variant._replace(
                        price=price.value,
                        currency=self._currency(price),
                        availability=stock_term(text),
                    )
                )
        return found if len({variant.gtin for variant in found}) > 1 else []

    def offers(self) -> Iterator[Offer]:
        """The entries that name a condition, and any other amount that is called a used price."""
        taken: list[ShownAmount] = []
        for entry, held in self._entries.items():
            texts = _texts_in(entry)
            text, costs = " ".join(texts), list(filter(_is_shipping, held))
            price = _only_price([one for one in held if one not in costs and _may_be_offered(one)])
            if price and price not in taken and (condition := condition_in(text)):
                taken.append(price)
                shipping = costs[0].value if costs else None
                yield Offer(
                    condition,
                    _seller_in(texts),
                    price.value,
                    shipping,
                    self._currency(price),
                    stock_term(text),
                )
        for one in self._amounts:
            if "used" in one.evidence and one.evidence.isdisjoint(_NO_OFFER) and one not in taken:
                is_refurbished = condition_in(f"{one.before} {one.after}") == "refurbished"
                condition = "refurbished" if is_refurbished else "used"
                yield Offer(condition, price=one.value, currency=self._currency(one))

    def _currency(self, amount: ShownAmount) -> str | None:
        return currency_of_sign(amount.sign, self._view.page)


def condition_in(text: str) -> str | None:
    return next((name for name, words in _CONDITIONS.items() if words.search(text)), None)


def _is_entry(element: Element, priced: Collection[Element]) -> bool:
    siblings = (one for one in (element.getprevious(), element.getnext()) if one is not None)
    return (
        element.tag not in ("td", "span", "dd")
        and any(other in priced and is_alike(element, other) for other in siblings)
        and len(text_of(element)) <= _LONGEST_ROW
    )


def _texts_in(entry: Element) -> list[str]:
    return [text for part in entry.itertext() if (text := squeeze(str(part)))]


def _is_shipping(amount: ShownAmount) -> bool:
    is_called_so = _SHIPPING.search(amount.before[-25:]) or _SHIPPING.opens(amount.after)
    return bool(is_called_so) or amount.before.endswith("+")


def _may_be_offered(amount: ShownAmount) -> bool:
    return not amount.is_ruled_out or amount.evidence & {"used", "struck out"} == {"used"}


def _only_price(amounts: list[ShownAmount]) -> ShownAmount | None:
    return amounts[0] if len({amount.value for amount in amounts}) == 1 else None


def _seller_in(texts: list[str]) -> str | None:
    for text, following in zip(texts, [*texts[1:], ""], strict=True):
        if label := _SELLER.search(text):
            name = text.partition(label)[2].strip(": ") or following
            return re.split(r" [|·–-] |[,(]", name)[0].strip() or None
    return None


class PriceBoxes:
    """Owns a page's amounts, by each code that may end their box's id: HK-L ends `price-HK-L`."""

    def __init__(self, view: View, amounts: Iterable[ShownAmount]) -> None:
        self._page = view.page
        self._amounts: dict[str, list[ShownAmount]] = {}
        for amount in (one for one in amounts if not one.is_other_products):
            names = (one.get("id", "") for one in view.holders(amount.element)[:_BOX_DEPTH])
            for key in {key for name in names for key in _endings(name)}:
                self._amounts.setdefault(key, []).append(amount)

    @property
    def codes(self) -> list[str]:
        return list(self._amounts)

    def of(self, variant: Variant) -> list[ShownAmount]:
        """The amounts in the box that is named after the variant, if there is one."""
        return next(filter(None, map(self._amounts.get, sorted(variant.keys))), [])

    def priced(self, variant: Variant) -> Variant:
        """The variant with its box's one price, unless it has a price already."""
        shown = [one for one in self.of(variant) if not one.is_ruled_out]
        if variant.price or len({one.value for one in shown}) != 1:
            return variant
        currency = variant.currency or currency_of_sign(shown[0].sign, self._page)
        return variant._replace(price=shown[0].value, currency=currency)


def _endings(name: str) -> list[str]:
    parts = re.finditer(r"[^\W_]+", name) if len(name) <= _LONGEST_ID else ()
    keys = (code_key(name[part.start() :]) for part in parts)
    return [key for key in keys if not key.isdigit() or len(key) >= _FEWEST_DIGITS]
