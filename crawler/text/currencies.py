"""Currencies: their ISO 4217 codes, their signs and their minor units."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlsplit

from babel.core import get_global
from babel.numbers import get_currency_precision, get_territory_currencies

# Saved pages outlive their currencies.
_WITHDRAWN_SINCE = (2020,)
CODES = frozenset(
    code
    for history in get_global("territory_currencies").values()
    for code, _, end, is_tender in history
    if is_tender and (end is None or tuple(end) > _WITHDRAWN_SINCE)
)

# A sign, then the currencies that use it. One that stands alone, or before "|", is the default.
_SIGNS = """
    € EUR, euro EUR, euros EUR, Euro EUR, Euros EUR, EURO EUR, 円 JPY, 원 KRW, ₩ KRW, ￦ KRW,
    US$ USD, U$S USD, C$ CAD, CA$ CAD, CAD$ CAD, CDN$ CAD, Can$ CAD, A$ AUD, AU$ AUD, AUD$ AUD,
    NZ$ NZD, HK$ HKD, S$ SGD, SG$ SGD, NT$ TWD, MX$ MXN, Mex$ MXN, R$ BRL, RD$ DOP, E£ EGP,
    zł PLN, Kč CZK, Ft HUF, лв BGN, SFr CHF, ₽ RUB, ₴ UAH, грн UAH, ₸ KZT,
    тг KZT, б.р. BYN, ₾ GEL, ֏ AMD,
    ₼ AZN, ₺ TRY, TL TRY, ₹ INR, ₪ ILS, ₫ VND, đ VND, VNĐ VND, ฿ THB, บาท THB, ₱ PHP, ₦ NGN, ₵ GHS,
    GH₵ GHS, ৳ BDT, ₡ CRC, ₲ PYG, Rp IDR, KSh KES, Ksh KES, RMB CNY, дин RSD, ден MKD,
    ر.س SAR, د.إ AED, د.ك KWD, د.ب BHD, ر.ع OMR, ر.ق QAR, د.ا JOD, د.ت TND, ج.م EGP, د.م MAD,
    L.E EGP,
    £ GBP | EGP GIP, ￡ GBP, lei RON | MDL, Lei RON | MDL, руб RUB | BYN, р. RUB | BYN,
    Fr. CHF | XOF XAF, FCFA | XOF XAF, CFA | XOF XAF,
    Rs INR | PKR LKR NPR MUR, ¥ JPY | CNY, ￥ JPY | CNY, 元 CNY | TWD HKD,
    kr | SEK NOK DKK ISK, Kr | SEK NOK DKK ISK, :- | SEK NOK DKK ISK,
    $ USD | CAD AUD NZD SGD HKD TWD MXN ARS CLP UYU COP DOP JMD TTD BBD BSD BZD FJD NAD XCD"""
# These are mostly words, initials or parts of a model's name.
_DOUBTFUL_SIGNS = """
    R ZAR, RM MYR, S/ PEN, SR SAR, KD KWD, BD BHD, QR QAR, JD JOD, DT TND, DH MAD, Dhs AED, LE EGP,
    Tk BDT, KM BAM, kn HRK, Kn HRK, Q GTQ, Bs BOB, din RSD, Р RUB, р RUB"""
_WORDS = frozenset({"ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "MAD", "MOP", "SOS", "TOP", "TMT"})
# Where a language is at home, for a page that names no country.
_HOMES = {"sv": "se", "da": "dk", "nb": "no", "nn": "no", "no": "no", "is": "is", "zh": "cn"}


class Places(NamedTuple):
    """What tells the currencies that share a sign apart, the weightiest first."""

    country: str = ""
    region: str = ""
    language: str = ""

    @classmethod
    def of(cls, url: str, language_tag: str) -> "Places":
        """Return what a page's address and its `lang` tell."""
        host = urlsplit(url).hostname or ""
        # A bare .co is mostly a fashionable name, and Colombian shops use .com.co.
        country = "" if host.endswith(".co") and ".com." not in host else host.rpartition(".")[2]
        language, _, region = language_tag.lower().replace("_", "-").partition("-")
        return cls(country, region, language)


def _table(text: str) -> dict[str, tuple[str | None, list[str]]]:
    rows = (row.partition("|") for row in text.split(","))
    return {
        first.split()[0]: (next(iter(first.split()[1:]), None), others.split())
        for first, _, others in rows
    }


def _pattern(signs: Iterable[str]) -> str:
    def is_letter(character: str) -> bool:
        return character.isalpha() and character < "\u0e00"

    def rank(sign: str) -> tuple[int, str]:
        """The longest come first. Those that end alike share one test, which compiles faster."""
        return -len(sign), r"(?![^\W\d])" if is_letter(sign[-1]) else ""

    def choices_among(some: Iterable[str]) -> list[str]:
        groups = groupby(some, key=rank)
        return [f"(?:{'|'.join(map(re.escape, group))}){end}" for (_, end), group in groups]

    ordered = sorted(sorted(signs), key=rank)
    words = choices_among(sign for sign in ordered if is_letter(sign[0]))
    symbols = choices_among(sign for sign in ordered if not is_letter(sign[0]))
    starts = re.escape("".join(sorted({sign[0] for sign in ordered})))
    choices = "|".join([rf"(?<![^\W\d])(?:{'|'.join(words)})", *symbols])
    return f"(?=[{starts}])(?:{choices})"


_SURE, _DOUBTFUL = _table(_SIGNS), _table(_DOUBTFUL_SIGNS)
_USERS = _SURE | _DOUBTFUL | _table(",".join(f"{code} {code}" for code in CODES))
# "CA $24.99" is as common as "CA$24.99".
_SPACED = [f"{sign[:-1]} $" for sign in _SURE if sign.endswith("$") and len(sign) > 2]
_WITH_DOLLAR = [f"{code}{gap}$" for code in ("USD", *_SURE["$"][1]) for gap in ("", " ")]
SIGN = rf"(?:^[ACRS] \$|{_pattern([*_SURE, *_SPACED, *_WITH_DOLLAR, *(CODES - _WORDS)])})"
DOUBTFUL_SIGN = _pattern([*_DOUBTFUL, *_WORDS])


def _users(sign: str) -> tuple[str | None, list[str]]:
    sign = sign.replace(" ", "")
    return _USERS.get(sign) or _USERS.get(sign.removesuffix("$"), (None, []))


def named_by(sign: str) -> str | None:
    """The one currency that has this sign or code, if only one has."""
    usual, others = _users(sign)
    return None if others else usual


def code_of(sign: str, declared: str | None, places: Places) -> str | None:
    """The currency that a sign means on a page that declares this one and is from these places."""
    usual, others = _users(sign)
    if not others:
        return usual
    # Dozens of small currencies are dollars, pounds or francs. The euro is none of them.
    if declared and not any(declared == one or declared in more for one, more in _SURE.values()):
        return declared
    countries = (places.country, places.region, _HOMES.get(places.language, ""))
    guesses = (declared, *map(_currency_in, countries))
    return next((code for code in guesses if code and code in (usual, *others)), usual)


@cache
def minor_units(code: str | None) -> int:
    """How many decimals the currency's amounts have."""
    return get_currency_precision(code) if code else 2


@cache
def _currency_in(country: str) -> str | None:
    return next(iter(get_territory_currencies(country)), None)
