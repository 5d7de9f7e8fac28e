"""What sort of value a field holds: how it is found in a text, checked, written and compared."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ada_url import join_url
from rapidfuzz import fuzz

from crawler.text.codes import find_isbns, to_isbn10, to_isbn13, written_isbns
from crawler.text.dates import YEAR, date_form, dates, is_date
from crawler.text.keys import fold
from crawler.text.numbers import (
    Amount,
    amounts,
    has_currency,
    is_number,
    number_form,
    write_amount,
)

_IDENTIFIER = re.compile(r"(?!(?i:n/?a|none|null|unknown)$)(?=.*\w)(?:\S{1,64}|(?=.*\d).{1,24})")
_CODE = re.compile(r"(?=.*\d)(?:[A-Z\d][A-Z\d./_-]{5,}|[a-z]{0,3}[a-f\d-]{7,})")
_URL = re.compile(r"https?://\S+|\.{0,2}/\S+|[^\s:]+\.(?:jpe?g|png|gif|webp|avif|svg|pdf|html?)")
_PRICE_NAME = re.compile(r"price|cost|msrp|preis|prix|precio|prezzo|prijs")
_YEAR_NAME = re.compile(r"year|date|publi|release|jahr|ann[eo]|\bano\b")
_CODE_NAME = re.compile(
    r"\b(?:sku|id|upc|ean|gtin|mpn|asin|zip|(?:post|bar)?code|ref|reference|serial"
    r"|(?:part|model|item|article|product|order) (?:no|nr|number))\d*\b"
)


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    PRICE = "price"
    YEAR = "year"
    DATE = "date"
    IDENTIFIER = "identifier"
    ISBN = "isbn"
    URL = "url"


# Values of these kinds can be told from the words around them, so they need no trimming.
SELF_DELIMITING = frozenset({Kind.NUMBER, Kind.PRICE, Kind.YEAR, Kind.DATE, Kind.ISBN})


@dataclass(frozen=True)
class ValueType:
    kind: Kind = Kind.TEXT
    # How the samples wrote it: "$1,234.50", "YYYY-MM-DD", "isbn13" or a site's root.
    form: str = ""

    def find(self, text: str, *, day_first: bool = False) -> list[str]:
        """The values in the text that pass this kind's check, written in the samples' form."""
        match self.kind:
            case Kind.TEXT:
                return [text] if text else []
            case Kind.NUMBER | Kind.PRICE:
                return [write_amount(amount, self.form) for amount in self._amounts(text)]
            case Kind.YEAR:
                return YEAR.findall(text)
            case Kind.DATE:
                return [found.written(self.form) for found in dates(text, day_first=day_first)]
            case Kind.ISBN:
                return [self._isbn(*found) for found in written_isbns(text)]
            case Kind.IDENTIFIER:
                codes = filter(_IDENTIFIER.fullmatch, re.split(r"[;,] | \| ", text))
                return [re.sub(r"[\W_]", "", code) if self.form else code for code in codes]
            case Kind.URL if _URL.fullmatch(text):
                # A saved page may not know its own address. The samples do.
                return [text if text.startswith("http") else _joined(self.form, text)]
        return []

    def key(self, value: str) -> str:
        """Equal for two spellings of one value, and "" for no value of this kind."""
        match self.kind:
            case Kind.NUMBER | Kind.PRICE:
                keys = [amount.key for amount in self._amounts(value)]
            case Kind.YEAR:
                keys = YEAR.findall(value)
            case Kind.DATE:
                day_first = self.form.startswith("D")
                keys = [str(found.day) for found in dates(value, day_first=day_first)]
            case Kind.ISBN:
                keys = find_isbns(value)
            case Kind.IDENTIFIER:
                keys = [fold(value).replace(" ", "")]
            case Kind.URL:
                keys = [re.sub(r"^https?://", "", value).rstrip("/")]
            case _:
                keys = [fold(value) or value]
        return keys[0] if keys else ""

    def are_equal(self, values: Sequence[str], others: Sequence[str]) -> bool:
        """Whether both have the same values in the same order, apart from case and punctuation."""
        return len(values) == len(others) and all(
            self.similarity(one, other) >= SAME for one, other in zip(values, others, strict=True)
        )

    def similarity(self, wanted: str, found: str) -> float:
        """1 for the same value. Only text can be nearly right: a number that is close is wrong."""
        if wanted == found:
            return 1.0
        one, other = self.key(wanted), self.key(found)
        if not one or not other:
            return 0.0
        if one == other:
            exact = self.kind is not Kind.TEXT or wanted.casefold() == found.casefold()
            return 1.0 if exact else SAME
        if self.kind is not Kind.TEXT:
            return 0.0
        # Another shop's title: "Game Over (Sisterhood #17)" for "Game Over".
        if (main := _main_part(wanted)) != wanted and fold(main) == fold(_main_part(found)):
            return max(RESPELLED, _text_similarity(one, other))
        return _text_similarity(one, other)

    def _amounts(self, text: str) -> list[Amount]:
        if self.kind is Kind.NUMBER:
            return amounts(text, dot_groups=".5" not in self.form)
        found = amounts(text, dot_groups=True)
        return [amount for amount in found if amount.currency] or found

    def _isbn(self, written: str, isbn13: str) -> str:
        if self.form == "isbn10":
            return to_isbn10(isbn13) or isbn13
        return isbn13 if self.form else written


# The same words, whatever the punctuation; another spelling; the least that counts as a match.
SAME, RESPELLED, RELATED = 0.97, 0.75, 0.4


def _main_part(text: str) -> str:
    return re.split(r"(?<=.{4})(?:: | \(| \[| [-–—] )", text, maxsplit=1)[0]


def _text_similarity(one: str, other: str) -> float:
    if re.sub(r"\D", "", one) == re.sub(r"\D", "", other):
        ratio = max(fuzz.ratio(one, other), fuzz.token_sort_ratio(one, other)) / 100
        if ratio >= 0.85:
            return 0.9 * ratio
    # A subtitle, a series or "Inc." on one side only.
    words, others = set(one.split()), set(other.split())
    shared = sum(map(len, words & others))
    least, most = sorted((sum(map(len, words)), sum(map(len, others))))
    if shared >= max(3, 0.6 * least) and shared >= 0.12 * most:
        return RELATED + 0.3 * shared / most
    return 0.0


def infer_type(name: str, samples: Sequence[str], kind: Kind | None = None) -> ValueType:
    kind = Kind(kind) if kind else _infer_kind(fold(name), samples)
    form = ""
    if kind in (Kind.NUMBER, Kind.PRICE):
        form = number_form(samples, dot_groups=kind is Kind.PRICE)
    elif kind is Kind.DATE:
        form = date_form(samples)
    elif kind is Kind.ISBN and _most(samples, str.isalnum):
        form = "isbn10" if _most(samples, lambda sample: len(sample) == 10) else "isbn13"
    elif kind is Kind.URL:
        form = min(filter(None, (_joined(sample, "/", "") for sample in samples)), default="")
    return ValueType(kind, form)


def _infer_kind(name: str, samples: Sequence[str]) -> Kind:
    if _most(samples, _URL.fullmatch):
        return Kind.URL
    # One in eleven ten-digit numbers is an ISBN by chance, and a shop's EANs are not all books.
    if ("isbn" in name or (len(samples) > 2 and not _CODE_NAME.search(name))) and _most(
        samples, lambda sample: sample[:1].isdigit() and to_isbn13(sample)
    ):
        return Kind.ISBN
    if _most(samples, is_date):
        return Kind.DATE
    if _CODE_NAME.search(name) and _most(samples, _IDENTIFIER.fullmatch):
        return Kind.IDENTIFIER
    if _most(samples, lambda sample: is_number(sample) and not re.match(r"0\d|\d{8}", sample)):
        return _kind_of_numbers(name, samples)
    return Kind.IDENTIFIER if all(map(_CODE.fullmatch, samples)) else Kind.TEXT


def _kind_of_numbers(name: str, samples: Sequence[str]) -> Kind:
    if _PRICE_NAME.search(name) or _most(samples, has_currency):
        return Kind.PRICE
    if _YEAR_NAME.search(name) and _most(samples, YEAR.fullmatch):
        return Kind.YEAR
    return Kind.TEXT if re.search(r"title|name", name) else Kind.NUMBER


def _joined(base: str, href: str, otherwise: str | None = None) -> str:
    try:
        return join_url(base, href)
    except ValueError:
        return href if otherwise is None else otherwise


def _most(samples: Sequence[str], test: Callable[[str], object]) -> bool:
    return sum(bool(test(sample)) for sample in samples) > 0.7 * len(samples)
