"""The ISO 4217 code of a price."""

import re
from urllib.parse import urlsplit

from crawler.documents.page import Page

_CODES = (
    "AED|ARS|AUD|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KRW|MXN"
    "|MYR|NOK|NZD|PEN|PHP|PKR|PLN|RON|RSD|RUB|SEK|SGD|THB|TRY|TWD|UAH|USD|UYU|VND|ZAR"
)
_SIGNS = {
    "€": "EUR",
    "euro": "EUR",
    "euros": "EUR",
    "£": "GBP",
    "円": "JPY",
    "元": "CNY",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "CDN$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "NT$": "TWD",
    "MX$": "MXN",
    "R$": "BRL",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "lei": "RON",
    "лв": "BGN",
    "Fr.": "CHF",
    "₽": "RUB",
    "руб": "RUB",
    "р.": "RUB",
    "₴": "UAH",
    "грн": "UAH",
    "₺": "TRY",
    "TL": "TRY",
    "₹": "INR",
    "Rs": "INR",
    "₩": "KRW",
    "₪": "ILS",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
}
_CROWNS = {"se": "SEK", "sv": "SEK", "dk": "DKK", "da": "DKK", "is": "ISK"} | dict.fromkeys(
    ("no", "nb", "nn"), "NOK"
)
_YEN = {"": "JPY", "cn": "CNY", "zh": "CNY"}
# Signs that several currencies share, by country or language. "" is the default.
_SHARED_SIGNS = {
    "$": {"": "USD", "ca": "CAD", "au": "AUD", "nz": "NZD", "sg": "SGD", "hk": "HKD", "tw": "TWD"}
    | {"mx": "MXN", "ar": "ARS", "cl": "CLP", "uy": "UYU", "co": "COP"},
    "kr": _CROWNS,
    ":-": _CROWNS,
    "¥": _YEN,
    "￥": _YEN,
}


def _pattern(sign: str) -> str:
    before = r"(?<![^\W\d])" if sign[0].isalpha() and sign[0] < "\u3000" else ""
    after = r"(?![^\W\d])" if sign[-1].isalpha() and sign[-1] < "\u3000" else ""
    return before + re.escape(sign) + after


SIGN = "|".join([rf"(?<![A-Z])(?:{_CODES})(?![A-Z])", *map(_pattern, _SIGNS | _SHARED_SIGNS)])
_SIGN = re.compile(SIGN)
_SIGN_AT_START = re.compile(f" ?({SIGN})")
_SIGN_AT_END = re.compile(f"({SIGN}) ?$")
_PLAIN_AMOUNT = re.compile(r"(\d{1,9})(?:\.(\d\d?))?")
_CODE = re.compile(rf"\b(?:{_CODES})\b")


def currency_of(price_text: str, page: Page) -> str | None:
    """From the price's own text, else from what the page declares or prints beside its prices."""
    signs = _SIGN.findall(price_text)
    if code := next(filter(None, map(_named, signs)), None):
        return code
    declared = _declared(page)
    if signs:
        return _resolved(signs[0], declared, page)
    return declared or _printed(price_text, page)


def _declared(page: Page) -> str | None:
    """`priceCurrency` and its kin, in any syntax. Searching the source saves parsing them all."""
    html, position = page.html, 0
    while (position := html.find("urrency", position + 1)) > 0:
        if html.endswith(("priceC", "price:c"), 0, position):
            code = _CODE.search(html, max(position - 40, 0), position + 80)
            if code:
                return code[0]
    return None


def _printed(price_text: str, page: Page) -> str | None:
    """The sign that the page shows next to this amount, in a node of its own."""
    text = page.text
    for amount in re.finditer(rf"(?<![\d.,]){any_spelling(price_text)}(?!\d)", text):
        before = _SIGN_AT_END.search(text, max(amount.start() - 5, 0), amount.start())
        if sign := before or _SIGN_AT_START.match(text, amount.end()):
            return _named(sign[1]) or _resolved(sign[1], None, page)
    return None


def any_spelling(amount: str) -> str:
    """Markup says 1249.5 where the reader sees 1.249,50."""
    if not (plain := _PLAIN_AMOUNT.fullmatch(amount)):
        return re.escape(amount)
    whole = f"{int(plain[1]):,}".replace(",", "[ .,'’]?")
    cents = (plain[2] or "").rstrip("0")
    return f"{whole}[.,]{cents}0?" if cents else f"{whole}(?:[.,](?:00|[-–]))?"


def _named(sign: str) -> str | None:
    return None if sign in _SHARED_SIGNS else _SIGNS.get(sign, sign)


def _resolved(sign: str, declared: str | None, page: Page) -> str | None:
    by_place = _SHARED_SIGNS[sign]
    if declared in by_place.values():
        return declared
    host = urlsplit(page.url).hostname or ""
    # A bare .co is mostly a fashionable name, and Colombian shops use .com.co.
    country = "" if host.endswith(".co") and ".com." not in host else host.rpartition(".")[2]
    language, _, region = page.root.get("lang", "").lower().replace("_", "-").partition("-")
    # As languages, "ca" and "ar" are Catalan and Arabic, which say nothing about dollars.
    places = (country, region, "" if sign == "$" else language)
    return next(
        (by_place[place] for place in places if place and place in by_place), by_place.get("")
    )
