"""Numbers and prices as the web writes them, and as the samples wrote them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from crawler.text.currencies import DOUBTFUL_SIGN, SIGN, minor_units, named_by
from crawler.text.phrases import Phrases

_NUMBER = re.compile(
    r"(?P<sign>(?<!\S)[-−])?(?<!\d)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?P<mark>[,.'’ ])(?:\d\d,)*\d{3}(?:(?P=mark)\d{3})*(?!\d))"
    r"|(?P<plain>\d+|(?<![\w.])(?=\.\d)))"
    r"(?:[.,](?P<fraction>\d+))?"
)
_SIGN_BEFORE = re.compile(rf"({SIGN})\.? ?$")
_SIGN_AFTER = re.compile(rf"(?:[.,][-–—]{{1,2}})? ?({SIGN})")
_DOUBTFUL_BEFORE = re.compile(rf"({DOUBTFUL_SIGN})\.? ?$")
_DOUBTFUL_AFTER = re.compile(rf" ?({DOUBTFUL_SIGN})")
_DIGIT_NEXT = re.compile(r"\.? ?(?=\d)")
_WIDE_FORMS = str.maketrans("０１２３４５６７８９，．٫٬", "0123456789,..,")
_LONGEST_SIGN = 8
_LONGEST_KEPT = 200
_ALONE = re.compile(rf"((?:{SIGN})\.? ?)?{_NUMBER.pattern}( ?(?:{SIGN}))?")
_NEUTRAL, _ADDITION = Phrases("fields", "neutral"), Phrases("fields", "addition")
_YEARLY, _RANGE = Phrases("fields", "yearly"), Phrases("fields", "range")
_REMARK = re.compile(r"[,;(\[|·•]| ?\+ |\. ")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|[%+<>]|\d[\d.,]*")
_REACH = 120
_PHONE = re.compile(
    r"(?<![\w+])(?:\+ ?)?\(?\d[\d ()./–-]{5,22}\d(?: ?(?:x|ext\.?) ?\d{1,5})?(?!\w)"
)
_NO_PHONE = re.compile(
    r"\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4}|\d{5}-\d{4}|.*\d\.\d\d? ?[-–].*"
)


class Amount(NamedTuple):
    """Digits stay text, so that neither leading zeros nor precision are lost."""

    whole: str
    fraction: str
    currency: str  # the sign or code, as written
    # Its place in the text, with the sign.
    start: int
    end: int

    @property
    def value(self) -> Decimal:
        return Decimal(f"{self.whole or 0}.{self.fraction}")

    @property
    def key(self) -> str:
        return f"{self.whole.lstrip('0') or '0'}.{self.fraction.rstrip('0')}"


class _Style(NamedTuple):
    before: str
    thousands: str
    point: str
    places: int
    after: str


def is_number(text: str) -> bool:
    return _ALONE.fullmatch(text) is not None


def has_currency(text: str) -> bool:
    return re.search(SIGN, text) is not None


def amounts(text: str, *, dot_groups: bool, doubtful_signs: bool = False) -> list[Amount]:
    """Every number in the text, each with its own currency sign if it has one.

    `dot_groups` reads 1.024 as a thousand and twenty-four, unless the currency has thousandths.
    `doubtful_signs` also takes signs that are mostly something else, such as the rand's "R".
    """
    read = _amounts if len(text) <= _LONGEST_KEPT else _amounts.__wrapped__
    return list(read(text, dot_groups, doubtful_signs))


@lru_cache(maxsize=2048)  # Several steps read a page's price, and its template's numbers repeat.
def _amounts(text: str, dot_groups: bool, doubtful_signs: bool) -> list[Amount]:
    found: list[Amount] = []
    text = text if text.isascii() else text.translate(_WIDE_FORMS)
    for match in _NUMBER.finditer(text):
        sign, start, end = _sign_of(match, found[-1].end if found else 0, doubtful_signs)
        whole, fraction = match["grouped"] or match["plain"], match["fraction"] or ""
        mark = match["mark"]
        if (
            mark in (".", ",")
            and whole.count(mark) == 1
            and not fraction
            and ((mark == "." and not dot_groups) or minor_units(named_by(sign)) == 3)
        ):
            whole, fraction = whole.split(mark)
        elif mark:
            whole = re.sub(r"\D", "", whole)
        found.append(Amount(("-" if match["sign"] else "") + whole, fraction, sign, start, end))
    return found


def _sign_of(number: re.Match[str], free: int, doubtful: bool) -> tuple[str, int, int]:
    """The number's currency sign, and the span of both. Text before `free` is another number's."""
    text, (start, end) = number.string, number.span()
    reach = max(free, start - _LONGEST_SIGN)
    before, after = _SIGN_BEFORE.search(text, reach, start), _SIGN_AFTER.match(text, end)
    if doubtful and not (before or after):
        before, after = (
            _DOUBTFUL_BEFORE.search(text, reach, start),
            _DOUBTFUL_AFTER.match(text, end),
        )
    if after and _is_next_numbers(after, number, has_sign=bool(before)):
        after = None
    if before and after and after[1].isalpha() and named_by(after[1]):  # "$9.99 CAD"
        return after[1], before.start(), after.end()
    if before:
        return before[1], before.start(), end
    return (after[1], start, after.end()) if after else ("", start, end)


def _is_next_numbers(sign: re.Match[str], number: re.Match[str], *, has_sign: bool) -> bool:
    """A sign between two numbers is the second's, as in "2 $5", unless that has one behind it."""
    text = number.string
    if not (gap := _DIGIT_NEXT.match(text, sign.end())):
        return False
    following = _NUMBER.match(text, gap.end())
    has_own = following and _SIGN_AFTER.match(text, following.end())
    return has_sign or not (has_own or number["fraction"])


def words_beside(text: str, amount: Amount) -> frozenset[str]:
    """Return the words that say what the number is: all before it, and those up to a remark.

    They are in lower case and in the singular, and `#` stands for another number.
    """
    before = text[max(amount.start - _REACH, 0) : amount.start]
    after = _REMARK.split(text[amount.end : amount.end + _REACH], maxsplit=1)[0].lower()
    if addition := _ADDITION.pattern.search(after):
        after = after[: addition.start()]
    following = next(iter(amounts(after, dot_groups=True)), None)
    if following and following.currency and not _RANGE.search(after[: following.start]):
        after = after[: following.start]  # The next price is no part of this one.
    plain = _NEUTRAL.removed_from(_YEARLY.pattern.sub("year", f"{before} {after}".lower()))
    return frozenset(
        "#" if word[0].isdigit() else word.removesuffix("s") or word
        for word in _WORD_OR_NUMBER.findall(plain)
    )


def phone_numbers(text: str) -> list[str]:
    """Return the telephone numbers in the text, as it writes them."""
    return [
        number
        for number in _PHONE.findall(text)
        if 7 <= sum(map(str.isdigit, number)) <= 17 and not _NO_PHONE.fullmatch(number)
    ]


def number_form(samples: Sequence[str], *, dot_groups: bool) -> str:
    """The number 1234.5 as the samples would write it, such as `$1,234.50` or `1234`."""
    styles = [_style(sample, dot_groups) for sample in samples if is_number(sample)]
    if not styles:
        return ""
    before, thousands, point, _, after = (max(column) for column in zip(*styles, strict=True))
    places = min(style.places for style in styles)
    fraction = f"{point}{'5'.ljust(places, '0')}" if point else ""
    return f"{before}1{thousands}234{fraction}{after}"


def write_amount(amount: Amount, form: str) -> str:
    style = _style(form or "1234", True)
    whole, fraction = amount.whole, amount.fraction
    if style.thousands:
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", style.thousands, whole[-30:])
    if style.places > 1:
        fraction = fraction.ljust(style.places, "0")
    number = f"{whole}{style.point or '.'}{fraction}" if fraction else whole
    if not (style.before or style.after):
        return number
    # The page's own currency wins: the samples may come from a shop in another country.
    before, after = (
        side.replace(side.strip(), amount.currency) if side and amount.currency else side
        for side in (style.before, style.after)
    )
    return before + number + after


@cache
def _style(number: str, dot_groups: bool) -> _Style:
    match = _ALONE.fullmatch(number)
    if match is None:
        return _Style("", "", "", 0, "")
    before, after = match[1] or "", match.groups()[-1] or ""
    if match["fraction"]:
        point = number[match.start("fraction") - 1]
        return _Style(before, match["mark"] or "", point, len(match["fraction"]), after)
    if match["mark"] == "." and not dot_groups:
        return _Style(before, "", ".", 3, after)
    return _Style(before, match["mark"] or "", "", 0, after)
