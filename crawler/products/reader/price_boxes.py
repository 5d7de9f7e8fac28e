"""Prices that stand in a box for each variant, which a script shows when that one is chosen."""

import re
from collections.abc import Iterable

from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offers import Variant
from crawler.products.reader.view import View
from crawler.text.product_keys import code_key

_DEEPEST = 4
_LONGEST_ID = 80
# A shorter number may be a row's.
_FEWEST_DIGITS = 4


class PriceBoxes:
    """Owns a page's amounts, by each code that may end their box's id: HK-L ends `price-HK-L`."""

    def __init__(self, view: View, amounts: Iterable[ShownAmount]) -> None:
        self._page = view.page
        self._amounts: dict[str, list[ShownAmount]] = {}
        for amount in (one for one in amounts if not one.is_anothers):
            names = (one.get("id", "") for one in view.holders(amount.element)[:_DEEPEST])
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
        shown = [one for one in self.of(variant) if not one.is_disowned]
        if variant.price or len({one.value for one in shown}) != 1:
            return variant
        currency = variant.currency or currency_of_sign(shown[0].sign, self._page)
        return variant._replace(price=shown[0].value, currency=currency)


def _endings(name: str) -> list[str]:
    parts = re.finditer(r"[^\W_]+", name) if len(name) <= _LONGEST_ID else ()
    keys = (code_key(name[part.start() :]) for part in parts)
    return [key for key in keys if not key.isdigit() or len(key) >= _FEWEST_DIGITS]
