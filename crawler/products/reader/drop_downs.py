"""The variants and the used copies that a page has only as the options of a drop-down list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.documents.page import Element, Page, text_of
from crawler.products.reader.amount_evidence import evidence_on
from crawler.products.reader.amounts import ShownAmount, likeliest_price
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offers import Offer, Variant
from crawler.products.reader.shown_prices import shown_amounts
from crawler.products.reader.values import stock_term
from crawler.products.reader.view import View, is_disabled
from crawler.text.money import find_prices
from crawler.text.packs import condition_among, condition_in, is_second_hand
from crawler.text.phrases import Phrases

_OPTION = Phrases("columns", "option")
_MOST_OPTIONS = 200
_LONGEST_OPTION = 100
_LOWEST = {"a lowest price", "a range's foot"}
_NOT_THE_PRICE = {"worded as another price", "struck out", "a list price", "a lowest price"}
# The values of an option that only says "Choose".
_NO_CHOICE = ("", "0", "-1")
_AROUND_NAME = " -–—:,|([@"


class DropDowns:
    """Owns the one amount in each option of a page's drop-down lists."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._amounts = {
            select: amounts
            for select in view.page.elements["select"]
            if (amounts := list(filter(None, map(_amount_in, _options(select)))))[1:]
        }

    def copies(self) -> list[Offer]:
        """Return the options of the first list in which they name a condition and a price."""
        for select, amounts in self._amounts.items():
            found = [
                self._variant(one).offer._replace(condition=condition, variant=None)
                for one in amounts
                if (condition := condition_in(one.before))
            ]
            conditions = (condition_among(text_of(one)) for one in _options(select))
            if len(found) > 1 and any(map(is_second_hand, conditions)):
                return found
        return []

    def variants(self, shown: Sequence[ShownAmount]) -> list[Variant]:
        """Return the options of the page's one list of sizes or colours, if each has its price."""
        lists = list(_option_lists(self._view)) if self._amounts else []
        # With two lists, no option of either is a whole variant.
        if len(lists) != 1 or lists[0] not in self._amounts:
            return []
        amounts = [one for one in self._amounts[lists[0]] if self._is_whole_price(one)]
        unpriced = set(_options(lists[0])).difference(one.element for one in amounts)
        # Beside an option that has no amount, those of the others are surcharges.
        if len(amounts) < 2 or any(map(_can_be_bought, unpriced)):
            return []
        # A list of extras or of surcharges does not start at the product's own price.
        chosen = [one.value for one in amounts if one.element.get("selected") is not None]
        starts = chosen or (amounts[0].value, min(one.value for one in amounts))
        price = likeliest_price(shown)
        return list(map(self._variant, amounts)) if price and price.value in starts else []

    def _is_whole_price(self, amount: ShownAmount) -> bool:
        is_difference = amount.before.rstrip().endswith("+") or amount.before.endswith(("-", "−"))
        is_named = bool(amount.before.rstrip(_AROUND_NAME))
        is_other = is_difference or _NOT_THE_PRICE & evidence_on(amount, self._view)
        return is_named and not is_other

    def _variant(self, amount: ShownAmount) -> Variant:
        return Variant(
            amount.before.rstrip(_AROUND_NAME),
            price=amount.value,
            currency=currency_of_sign(amount.sign, self._view.page),
            availability="OutOfStock" if is_disabled(amount.element) else stock_term(amount.after),
            source="row",
        )


def plain_options(page: Page) -> list[str]:
    """Return the sizes and colours that can be chosen, if the page gives them all one price."""
    if not page.elements["select"]:
        return []
    view = View(page)
    options = [one for select in _option_lists(view) for one in _options(select)]
    texts = [text_of(one)[:_LONGEST_OPTION] for one in options]
    names_price = any("price" in name for one in options for name in one.attrib)
    if names_price or any(map(find_prices, texts)):
        return []
    if any(_LOWEST & one.evidence for one in shown_amounts(view) if not one.is_other_products):
        return []
    return [text for text, one in zip(texts, options, strict=True) if not is_disabled(one)]


def _option_lists(view: View) -> Iterator[Element]:
    labels = {one.get("for", "?"): one for one in view.page.root.iter("label")}
    for select in view.page.elements["select"]:
        named_by = (labels.get(select.get("id", "")), next(select.iter("option"), None))
        names = [select.get(name, "") for name in ("name", "id", "aria-label")]
        names += [text_of(one) for one in named_by if one is not None]
        is_named = _OPTION.search(" ".join(names).replace("_", " "))
        if is_named and not (view.is_in_card(select) or view.is_hidden(select)):
            yield select


def _options(select: Element) -> list[Element]:
    return list(islice(select.iter("option"), _MOST_OPTIONS))


def _amount_in(option: Element) -> ShownAmount | None:
    text = text_of(option) if len(option) else " ".join((option.text or "").split())
    prices = find_prices(text) if len(text) <= _LONGEST_OPTION else []
    if len(prices) != 1:
        return None
    _, _, sign, start, end = price = prices[0]
    before, after = text[:start], text[end:].strip()
    return ShownAmount(price.value, sign, text[start:end], 0, option, before, after)


def _can_be_bought(option: Element) -> bool:
    is_prompt = option.getprevious() is None and option.get("value", "") in _NO_CHOICE
    return not is_disabled(option) and not (is_prompt and _amount_in(option) is None)
