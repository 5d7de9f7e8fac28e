"""The variants that a page has only as the options of a drop-down list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.documents.lines import enclosing
from crawler.documents.page import Element, Page, text_of
from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offers import Variant
from crawler.products.reader.shown_prices import shown_amounts
from crawler.products.reader.values import stock_term
from crawler.products.reader.view import View, is_disabled
from crawler.text.money import find_prices
from crawler.text.phrases import Phrases

_OPTION = Phrases("columns", "option")
_MOST_OPTIONS = 200
_LONGEST_OPTION = 100
_LOWEST = {"a lowest price", "a range's foot"}
_AROUND_NAME = " -–—:,|([@"


def priced_options(view: View, amounts: Sequence[ShownAmount]) -> list[Variant]:
    """Return the options of the page's one list of sizes or colours, if each names its price."""
    lists = list(_option_lists(view))
    if len(lists) != 1:  # With two lists, no option of either is a whole variant.
        return []
    options = list(islice(lists[0].iter("option"), _MOST_OPTIONS))
    found = [_variant(view, option) for option in options]
    # The first may only say "Choose", and what is sold out may have no price.
    if not all(found[at] or is_disabled(options[at]) for at in range(1, len(options))):
        return []
    variants = [one for one in found if one]
    # A list of extras or of ways to deliver does not have the product's own price.
    shown = {
        one.value
        for one in amounts
        if not (one.is_ruled_out or one.is_other_products)
        and enclosing(one.element, "select") is None
    }
    return variants if len(variants) > 1 and any(one.price in shown for one in variants) else []


def plain_options(page: Page) -> list[str]:
    """Return the sizes and colours that can be chosen, if the page gives them all one price."""
    if "<select" not in page.html.lower():
        return []
    view = View(page)
    options = [
        one
        for select in _option_lists(view)
        for one in islice(select.iter("option"), _MOST_OPTIONS)
    ]
    texts = [text_of(one)[:_LONGEST_OPTION] for one in options]
    names_price = any("price" in name for one in options for name in one.attrib)
    if names_price or any(map(find_prices, texts)):
        return []
    if any(
        not _LOWEST.isdisjoint(one.evidence)
        for one in shown_amounts(view)
        if not one.is_other_products
    ):
        return []
    return [text for text, one in zip(texts, options, strict=True) if not is_disabled(one)]


def _option_lists(view: View) -> Iterator[Element]:
    root = view.page.root
    for select in root.iter("select"):
        if view.is_in_card(select) or view.is_hidden(select):
            continue
        own = (one for one in root.iter("label") if one.get("for", "?") == select.get("id"))
        names = [select.get(name, "") for name in ("name", "id", "aria-label")]
        names += [text_of(one) for one in (*islice(own, 1), *islice(select.iter("option"), 1))]
        if _OPTION.search(" ".join(names).replace("_", " ")):
            yield select


def _variant(view: View, option: Element) -> Variant | None:
    text = text_of(option)
    prices = find_prices(text) if len(text) <= _LONGEST_OPTION else []
    if len(prices) != 1:
        return None
    before = text[: prices[0].start]
    is_difference = before.rstrip().endswith("+") or before.endswith(("-", "−"))
    if is_difference or not (name := before.rstrip(_AROUND_NAME)):
        return None
    return Variant(
        name,
        price=prices[0].value,
        currency=currency_of_sign(prices[0].currency, view.page),
        availability="OutOfStock" if is_disabled(option) else stock_term(text[prices[0].end :]),
        source="row",
    )
