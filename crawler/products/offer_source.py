"""Cheap signs in a page's source that its offer is more than a wrapper's rules can read.

The reader takes many times as long as a wrapper, so these signs decide when it is asked.
"""

from __future__ import annotations

import re
from collections.abc import Hashable
from decimal import Decimal
from functools import cached_property, lru_cache
from html import unescape

from crawler.documents.page import Page, squeeze
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Reading
from crawler.products.reader.offer_entry import SELLER
from crawler.products.reader.shipping import LINES_AFTER, LINES_BEFORE, shipping_in
from crawler.products.reader.values import SECOND_HAND, STOCK_TERMS, names_field
from crawler.text.money import find_prices
from crawler.text.packs import NEW, condition_among, condition_in, is_second_hand
from crawler.text.phrases import Phrases

BLANK = Reading(None, "")

# Signs in a page's source that it sells several variants, or copies in several conditions.
# They are listed under a part that they share, so that most pages take few searches.
_CHOICES = {
    "ariant": ("hasVariant", "isVariantOf", '"variants"', "variants = [", "data-variants="),
    "variations": ("variations=", "variations = ["),
    "edCondition": ("UsedCondition", "RefurbishedCondition"),
    "workExample": ("workExample",),
    '"optionPrices"': ('"optionPrices"',),
    "data-": ("data-formats=", "data-isbn=", "data-ean="),
}
_OFFERS = ('"Offer"', 'org/Offer"')
_PRICED_OPTION = re.compile(r"<(?:option|input|label)\b[^<>]{0,300}\bdata-price=")
_STRUCK = re.compile(
    r"<(?:del|s|strike)[ >]|line-through|(?:old|was|compare)[-_]?(?:at[-_])?price"
    r"|price[-_]+(?:old|was)"
)
_AMOUNT = re.compile(r"\d[\d.,]+\d")
_AMOUNT_END = re.compile(r"[.,]\d\d\d?(?!\d|[.,]\d)")
_CONDITIONS = Phrases("prices", "other", "condition_of_sale", "from", "before_tax", "former")
_ANY_SIGN = Phrases("packs", "used", "refurbished", "grade", "condition", "label", "offers.seller")
_UNAVAILABLE = Phrases("stock", *(term for term in STOCK_TERMS if term != "InStock"), "notify")
_STATED_TERMS = (
    *("OutOfStock", "SoldOut", "Discontinued", "PreOrder", "PreSale", "BackOrder"),
    *(f"content={quote}{term}" for quote in "\"'" for term in ("out of stock", "oos")),
)
_AVAILABLE = Phrases("stock", "InStock")
# Skipping to each "<" is several times as fast as `.*?`.
_CODE = r"(script|style|svg)\b[^<]*+(?:<(?!/\1>)[^<]*+)*+(?:</\1>|\Z)"
_UNSEEN = re.compile(rf"<(?:{_CODE}|[^<>]*+(?:>|\Z))")
_CUT_TAG = re.compile(r"[^<>]*+>")
_HIDING = re.compile(r"hidden|display: ?none|d-none|disabled")
# In characters of the source: the price's label, what is beside it, and what is near it.
_LABEL, _BESIDE = 150, 500
_BEFORE, _AFTER = 1500, 6000
# How many of the places that repeat the price are looked at.
_PLACES = 4
_MOST_LINKS = 8
# How far after the price a list of copies may start, in characters of the source.
_MAIN_PART = 40_000
# How many lines a table's row may have.
_COLUMNS = 8
_LONGEST_LINE = 200
_SEAM = "\0"
_SCRIPT = re.compile(f"<{_CODE}")
_INLINE_TAGS = re.compile(r"</?(?:a|b|bdi|em|font|i|label|small|span|strong|sup)\b[^<>]*+>")
_TAGS = re.compile(r"<[^<>]*+>(?:[\s\0]*+<[^<>]*+>)*+")
_BLANKS = f"{_SEAM} \t\r\n"
_PRICE = re.compile(r"\d[.,]\d\d\b|[$£€¥]")
_STATED_USED = re.compile(r'ondition"[^<>{}]{0,20}?["/](?i:used|refurbished|damaged)')


def has_choices(html: str, price: str) -> bool:
    """Return whether a page's source has a sign of several variants, or of used copies."""
    if any(sign in html for part, signs in _CHOICES.items() if part in html for sign in signs):
        return True
    if 'Offer"' in html and any(html.count(sign) > 1 for sign in _OFFERS):
        return True
    if "data-price=" in html and _PRICED_OPTION.search(html):
        return True
    return bool(SECOND_HAND.search(_beside(html, _place_of(price, html, _body_of(html)))))


class OfferSource:
    """The source of a page around its title and the price that the wrapper read."""

    def __init__(self, html: str, title: str, price_text: str) -> None:
        self._html = html
        self._price_text = price_text
        body = _body_of(html)
        headings = (html.find(sign, body) for sign in ("<h1", f">{title}"))
        self._title_at = next((at for at in headings if at >= 0), body)
        places = (_place_of(self._price_text, html, start) for start in (self._title_at, body))
        self._price_at = next((at for at in places if at >= 0), -1)

    @classmethod
    def of(cls, page: Page, readings: Readings) -> OfferSource:
        """Return the one that the page keeps, since several steps ask for the same signs."""
        title = str(readings.get("title", BLANK).value or "\0")[:20]
        price_text = readings.get("price", BLANK).raw
        if (key := (cls, title, price_text)) not in page.results:
            page.results[key] = cls(page.html, title, price_text)
        source: OfferSource = page.results[key]
        return source

    @cached_property
    def signature(self) -> Hashable:
        """A value that is the same for two pages whose offers differ only in numbers."""
        beside = _beside(self._html, self._price_at)
        return (
            self._amounts_around(),
            _phrases_in(_CONDITIONS, _shown_text(_beside(self._html, self._price_at, _LABEL))),
            _phrases_in(_UNAVAILABLE, self._text),
            _phrases_in(_AVAILABLE, self._text),
            _stated_unavailable(self._html),
            len(_HIDING.findall(beside)),
            # What is sold out loses its buy button, or has it disabled.
            (self._html.count("<form"), self._html.count("disabled")),
        )

    def has_choices(self) -> bool:
        return has_choices(self._html, self._price_text)

    def has_copies(self) -> bool:
        """Return whether the page's main part labels a condition, or has used prices or sellers."""
        if _STATED_USED.search(self._html):
            return True
        lines, sellers = self._lines, 0
        for place, line in enumerate(lines):
            signs = _signs_in(line)
            if not signs:
                continue
            if "label" in signs and _is_graded(lines[place : place + _COLUMNS]):
                return True
            near = " ".join(lines[max(place - _COLUMNS, 0) : place + _COLUMNS])
            if signs - {"label"} and _PRICE.search(near):
                sellers += "seller" in signs
                if "used" in signs or "sellers" in signs or sellers > 1:
                    return True
        return False

    def has_shipping(self, price: Decimal | None) -> bool:
        """Return whether markup, or the words beside the price, state a cost of shipping."""
        if not price:
            return False
        if "shippingRate" in self._html:
            return True
        digits, lines = _AMOUNT.search(self._price_text), self._lines
        places = [at for at, line in enumerate(lines) if digits and digits[0] in line] or [0]
        for place in places[:_PLACES]:
            beside = lines[max(place - LINES_BEFORE, 0) : place + LINES_AFTER]
            texts = [" ".join(line.replace(_SEAM, " ").split()) for line in beside]
            if shipping_in(texts, price) is not None:
                return True
        return False

    def amounts(self) -> list[Decimal]:
        return [one.value for one in find_prices(self._text)]

    def may_be_reduced(self) -> bool:
        return bool(_STRUCK.search(_beside(self._html, self._price_at)))

    def stock_words(self) -> list[str]:
        """Return each phrase on stock with the word before it, which may be "not"."""
        text, words = self._text, sorted(_stated_unavailable(self._html))
        for found in (*_UNAVAILABLE.pattern.finditer(text), *_AVAILABLE.pattern.finditer(text)):
            before = text[: found.start()].rstrip().rpartition(" ")[2]
            words.append(re.sub(r"\d+", "", f"{before} {found[0]}"))
        return words

    def is_beside_price(self, amount: str) -> bool:
        """Return whether the amount stands close to the price, with no link between them."""
        at = _place_of(amount, self._html, max(self._price_at - _BESIDE, 0))
        start, end = sorted((at, self._price_at))
        return start >= 0 and end - start <= _BESIDE and "<a " not in self._html[start:end]

    def links_before(self, text: str) -> int:
        """Count the links from the title to the text. Another product's card starts with one."""
        at = self._html.find(text[:20], self._title_at) if text else -1
        return min(self._html.count("<a ", self._title_at, at), _MOST_LINKS) if at >= 0 else -1

    @cached_property
    def _text(self) -> str:
        """The words near the title and the price."""
        start, end = max(self._title_at - _BEFORE, 0), self._title_at + _AFTER
        source = self._html[start:end]
        if self._price_at >= 0:
            source += self._html[max(self._price_at - _BEFORE, end) : self._price_at + _AFTER]
        return _shown_text(source)

    @cached_property
    def _lines(self) -> list[str]:
        """The short lines from the title to the footer, with a mark where an inline tag was."""
        html, start = self._html, self._title_at
        footer = html.rfind("<footer", max(start, self._price_at))
        end = min(max(start, self._price_at) + _MAIN_PART, footer if footer > 0 else len(html))
        source = _INLINE_TAGS.sub(_SEAM, _SCRIPT.sub("", html[start:end]))
        lines = (text.strip(_BLANKS) for text in _TAGS.split(source))
        return [line for line in map(_as_line, filter(None, lines)) if len(line) <= _LONGEST_LINE]

    def _amounts_around(self) -> tuple[int, ...]:
        """Count the amounts near each place of the price. A sale may change nothing else."""
        counts: list[int] = []
        at = _place_of(self._price_text, self._html, 0)
        while at >= 0 and len(counts) < _PLACES:
            counts.append(len(_AMOUNT_END.findall(_beside(self._html, at))))
            at = _place_of(self._price_text, self._html, at + _BESIDE)
        return tuple(counts)


def _stated_unavailable(html: str) -> frozenset[str]:
    """Return the markup's words for an item that cannot be had. One pattern for all is slower."""
    return frozenset(filter(html.__contains__, _STATED_TERMS))


def _as_line(source: str) -> str:
    return " ".join(unescape(source).split())


@lru_cache(maxsize=4096)
def _signs_in(line: str) -> frozenset[str]:
    """Return what a line says of copies. Most lines are the template's, so answers are kept."""
    if not _ANY_SIGN.search(line):
        return frozenset()
    parts = [part.strip() for part in line.split(_SEAM)]
    signs = {
        "label": any(names_field(part.partition(":")[0], "condition") for part in parts),
        "used": is_second_hand(condition_among(*parts)),
        "seller": any(map(SELLER.opens, parts)),
        "sellers": SELLER.is_all_of(line),  # the heading of a column
    }
    return frozenset(name for name, holds in signs.items() if holds)


def _is_graded(lines: list[str]) -> bool:
    """Return whether a used item's condition follows the label, in its line or in a near one."""
    own = condition_in(" ".join(lines[:2]).replace(_SEAM, " "), is_labelled=True)
    return own != NEW if own else any(is_second_hand(condition_in(line)) for line in lines[2:])


def _body_of(html: str) -> int:
    return max(html.find("<body"), 0)


def _place_of(amount: str, html: str, start: int) -> int:
    digits = _AMOUNT.search(amount)
    return html.find(digits[0], start) if digits else -1


def _beside(html: str, at: int, reach: int = _BESIDE) -> str:
    return html[max(at - reach, 0) : at + reach] if at >= 0 else ""


def _shown_text(source: str) -> str:
    if cut := _CUT_TAG.match(source):
        source = source[cut.end() :]
    return squeeze(unescape(_UNSEEN.sub(" ", source))).lower()


def _phrases_in(phrases: Phrases, text: str) -> frozenset[str]:
    return frozenset(re.sub(r"\d+", "", found[0]) for found in phrases.pattern.finditer(text))
