"""What sort of value a field holds: how it is found in a text, checked, written and compared."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from ada_url import join_url
from rapidfuzz import fuzz

from crawler.documents.page import Page
from crawler.documents.visible import node_text
from crawler.text.codes import find_isbns, to_isbn10, to_isbn13, written_isbns
from crawler.text.currencies import CODES, Places, code_of
from crawler.text.dates import YEAR, date_form, dates, is_date, iso_dates, without_closing_date
from crawler.text.keys import fold
from crawler.text.numbers import (
    Amount,
    amounts,
    has_currency,
    is_number,
    number_form,
    phone_numbers,
    words_beside,
    write_amount,
)
from crawler.text.phrases import Phrases

_IDENTIFIER = re.compile(r"(?!(?i:n/?a|none|null|unknown)$)(?=.*\w)(?:\S{1,64}|(?=.*\d).{1,24})")
_CODE = re.compile(r"(?=.*\d)(?:[A-Z\d][A-Z\d./_-]{5,}|[a-z]{0,3}[a-f\d-]{7,})")
_URL = re.compile(r"https?://\S+|\.{0,2}/\S+|[^\s:]+\.(?:jpe?g|png|gif|webp|avif|svg|pdf|html?)")
_PRICE_NAME = re.compile(r"price|cost|msrp|preis|prix|precio|prezzo|prijs")
_YEAR_NAME = re.compile(r"year|date|publi|release|jahr|ann[eo]|\bano\b")
_CODE_NAME = re.compile(
    r"\b(?:sku|id|upc|ean|gtin|mpn|asin|zip|(?:post|bar)?code|ref|reference|serial"
    r"|(?:part|model|item|article|product|order) (?:no|nr|number))\d*\b"
)
_MOST_NUMBERS = 30
# A JSON number keeps no more.
_MOST_DIGITS = 15
NO_VALUE = Phrases("fields", "no_value")
# The form of a typed text that has no date in it. A date at its end is the next field's.
UNDATED = "undated"
# The form of a typed text that structured data gives with its tags.
HTML = "html"


class Kind(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    PRICE = "price"
    YEAR = "year"
    DATE = "date"
    IDENTIFIER = "identifier"
    ISBN = "isbn"
    URL = "url"
    CURRENCY = "currency"
    PHONE = "phone"


# Values of these kinds can be told from the words around them, so they need no trimming.
SELF_DELIMITING = frozenset({Kind.NUMBER, Kind.PRICE, Kind.YEAR, Kind.DATE, Kind.ISBN})


class Numeral(str):
    """A number that a typed field has read. It is compared as text, and exported as a number."""

    __slots__ = ()


def exported(value: str | list[str] | None) -> object:
    """Return a field's value as a record has it: a number, a text, a list of those, or None."""
    if isinstance(value, list):
        return list(map(exported, value))
    if isinstance(value, Numeral):
        return float(value) if "." in value else int(value)
    return value


@dataclass(frozen=True)
class ValueType:
    """Finds the values of one kind in a text, and compares them."""

    kind: Kind = Kind.TEXT
    # How the samples wrote it: "$1,234.50", "YYYY-MM-DD", "isbn13" or a site's root.
    form: str = ""

    def find(self, text: str, *, day_first: bool = False) -> list[str]:
        """The values in the text that pass this kind's check, written in the samples' form."""
        match self.kind:
            case Kind.TEXT:
                return [text] if text else []
            case Kind.NUMBER | Kind.PRICE:
                return [write_amount(amount, self.form) for amount in self.amounts_in(text)]
            case Kind.YEAR:
                return YEAR.findall(text)
            case Kind.DATE:
                return [found.written(self.form) for found in dates(text, day_first=day_first)]
            case Kind.ISBN:
                return [self._isbn(*found) for found in written_isbns(text)]
            case Kind.PHONE:
                return phone_numbers(text)
            case Kind.IDENTIFIER:
                return self._codes(text)
            case Kind.URL if _URL.fullmatch(text):
                # A saved page may not know its own address. The samples do.
                return [text if text.startswith("http") else _joined(self.form, text)]
        return []

    def key(self, value: str) -> str:
        """Return one text for all spellings of a value, or "" if it is not of this kind."""
        match self.kind:
            case Kind.NUMBER | Kind.PRICE:
                keys = [amount.key for amount in self.amounts_in(value)]
            case Kind.YEAR:
                keys = YEAR.findall(value)
            case Kind.DATE:
                day_first = self.form.startswith("D")
                keys = [str(found.day) for found in dates(value, day_first=day_first)]
            case Kind.ISBN:
                keys = find_isbns(value)
            case Kind.IDENTIFIER | Kind.PHONE:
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

    @lru_cache(maxsize=2048)  # noqa: B019  Many rules on trial give the same text.
    def similarity(self, wanted: str, found: str) -> float:
        """Return 1 for the same value, and less for a similar text. Other numbers get 0."""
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

    def amounts_in(self, text: str) -> list[Amount]:
        if self.kind is Kind.NUMBER:
            return amounts(text, dot_groups=".5" not in self.form)
        found = amounts(text, dot_groups=True)
        return [amount for amount in found if amount.currency] or found

    def _codes(self, text: str) -> list[str]:
        codes = filter(_IDENTIFIER.fullmatch, re.split(r"[;,] | \| ", text))
        return [re.sub(r"[\W_]", "", code) if self.form else code for code in codes]

    def _isbn(self, written: str, isbn13: str) -> str:
        if self.form == "isbn10":
            return to_isbn10(isbn13) or isbn13
        return isbn13 if self.form else written


@dataclass(frozen=True)
class StrictType(ValueType):
    """The type of a typed field. It refuses what does not fit, and writes values in one way.

    Its `form` says how the site writes them: `1234.5` or `1234,5`, `DD/MM/YYYY` or `MM/DD/YYYY`,
    or the currency that `$` stands for.
    """

    # The words that may stand beside a number, such as its unit.
    words: frozenset[str] = frozenset()

    def find(self, text: str, *, day_first: bool = False) -> list[str]:
        """Return the values in the text, with "" in the place of each that does not fit."""
        if NO_VALUE.is_all_of(text):
            return []
        match self.kind:
            case Kind.NUMBER | Kind.PRICE | Kind.CURRENCY:
                return self._numbers(text)
            case Kind.YEAR:
                return list(map(Numeral, YEAR.findall(text)))
            case Kind.DATE:
                order = "D" if day_first else self.form[:1]
                return iso_dates(text, day_first={"D": True, "M": False}.get(order))
            case Kind.IDENTIFIER:
                return [code for code in super().find(text) if re.search(r"\d", code)]
            case Kind.TEXT if self.form == UNDATED:
                return super().find(without_closing_date(text))
            case Kind.TEXT if self.form == HTML:
                return super().find(node_text(Page("", f"<body>{text}").root))
        return super().find(text)

    def key(self, value: str) -> str:
        if self.kind is Kind.DATE:
            return next(iter(self.find(value)), "")
        # A stored number has a decimal point, whatever the site writes.
        if self.kind in (Kind.NUMBER, Kind.PRICE) and re.fullmatch(r"-?\d+\.\d+", value):
            return amounts(value, dot_groups=False)[0].key
        return super().key(value)

    def words_around(self, text: str) -> list[frozenset[str]]:
        """Return the words that stand beside each of the text's numbers."""
        return [words_beside(text, amount) for amount in self.amounts_in(text)[:_MOST_NUMBERS]]

    def _numbers(self, text: str) -> list[str]:
        if self.kind is Kind.CURRENCY and text in CODES:
            return [text]
        return [
            self._written(amount, text) if words <= self.words else ""
            for amount, words in zip(self.amounts_in(text), self.words_around(text), strict=False)
        ]

    def _written(self, amount: Amount, text: str) -> str:
        if amount.currency and text.startswith("%", amount.end):
            return ""  # The page has run "$120" and "10% off" together.
        if self.kind is Kind.CURRENCY:
            code = code_of(amount.currency, self.form or None, Places())
            return code if code and amount.currency else ""
        if len(amount.whole) > _MOST_DIGITS:
            return ""
        if self.form == "1234,5" and re.fullmatch(r"\d+,\d{3}", text[amount.start : amount.end]):
            return Numeral(amount.value / 1000)
        fraction = amount.fraction or ("0" if self.form.endswith("5") else "")
        whole = amount.whole or "0"
        return Numeral(f"{whole}.{fraction}" if fraction else whole)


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
