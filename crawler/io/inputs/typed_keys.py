"""A key as a person typed it or a spreadsheet left it: repaired, or explained."""

import re
from functools import lru_cache
from typing import NamedTuple

from crawler.text.codes import code_key, compact, find_isbns, to_gtin, to_isbn13
from crawler.text.keys import as_key

_SCIENTIFIC = re.compile(r"([0-9])(?:[.,]([0-9]+))?E\+?([0-9]{1,2})", re.I)
_NUMBER = re.compile(r"([0-9]+|[0-9]{1,3}(?:[,.'’ ][0-9]{3})+)(?:[.,]00?)?")
_SHORT = re.compile(r"[0-9]{6,8}[0-9X]")
# A scanner appends the small second barcode, which holds a price or an issue.
_WITH_ADD_ON = re.compile(r"(97[89][0-9]{10})(?:[0-9]{5}|[0-9]{2})")
_ROUNDED = "a spreadsheet rounded this number; format the column as text and enter it again"
_MISTYPED = "the check digit is wrong, so a digit was mistyped"
TOTAL = "this is a row of totals, not a product"
_LONGEST_CODE = 64
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?tota(?:ls?|le|al)|sum(?:me)?|gesamt(?:summe)?|合計):?", re.I
)
_DIGITS = re.compile(r"[0-9]+X?")


class TypedKey(NamedTuple):
    """The key to look up, or None; and why it is invalid, or how it was repaired."""

    key: str | None
    note: str = ""


def read_query(text: str) -> TypedKey:
    if key := as_key(text):
        return TypedKey(key)
    return TypedKey(None, "it has no letter or digit" if text else "the key's cell is empty")


def read_isbn(text: str) -> TypedKey:
    typed = _read_isbn(text)
    if typed.key and typed.key.startswith("9790"):
        return TypedKey(None, "979-0 is an ISMN, the number of printed music, not an ISBN")
    return typed


@lru_cache(maxsize=16)  # A row's code is read for its key, and again for its item.
def read_code(text: str, *, is_gtin: bool) -> TypedKey:
    """Read a GTIN, SKU or part number. With `is_gtin`, its column or list is one of barcodes."""
    digits = plain_digits(text.strip("'[]"))
    if (number := _SCIENTIFIC.fullmatch(digits)) and ("+" in digits or number[2]):
        return TypedKey(None, _ROUNDED)
    if barcode := _read_barcode(digits, is_gtin=is_gtin):
        return barcode
    if is_total(text):
        return TypedKey(None, TOTAL)
    if len(text) > _LONGEST_CODE:
        return TypedKey(None, f"a code has at most {_LONGEST_CODE} characters")
    if not (key := code_key(digits if digits.isdecimal() and text.endswith(".0") else text)):
        return TypedKey(None, "it has no letter or digit" if text else "the code's cell is empty")
    return TypedKey(key)


def is_total(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text))


def _read_barcode(digits: str, *, is_gtin: bool) -> TypedKey | None:
    """Read a barcode, whole or damaged. Return None for what may be another kind of code."""
    if is_gtin and len(digits) == 10 and to_isbn13(digits) and to_gtin(f"00{digits}"):
        return TypedKey(
            None, "this is an ISBN-10 or a UPC without its zeros: give all 12 or 13 digits"
        )
    if gtin := to_gtin(digits) or to_isbn13(digits) or _without_add_on(digits):
        return TypedKey(code_key(gtin))
    if not digits.isdecimal():
        return None
    if whole := _with_leading_zeros(digits, is_gtin=is_gtin):
        return TypedKey(code_key(whole), f"read as {whole}: a leading zero had been dropped")
    if is_gtin and len(digits) in (12, 13, 14):
        return TypedKey(None, _ROUNDED if digits.endswith("000000") else _MISTYPED)
    return None


def _with_leading_zeros(digits: str, *, is_gtin: bool) -> str | None:
    # One in ten numbers passes the check, so only a UPC's length is reason enough by itself.
    if not (len(digits) == 11 or (is_gtin and 7 <= len(digits) <= 10)):
        return None
    if gtin := to_gtin(digits.zfill(8 if len(digits) < 8 else 12)):
        return gtin
    return f"0{digits}" if len(digits) == 9 and to_isbn13(f"0{digits}") else None


def _without_add_on(text: str) -> str | None:
    scanned = _WITH_ADD_ON.fullmatch(compact(text).replace("+", ""))
    return to_isbn13(scanned[1]) if scanned else None


def _read_isbn(text: str) -> TypedKey:
    if isbn13 := to_isbn13(text):
        return TypedKey(isbn13)
    digits = plain_digits(text.strip("'[]"))
    if isbn13 := to_isbn13(digits) or _without_add_on(digits):
        return TypedKey(isbn13)
    if _SHORT.fullmatch(digits) and (isbn13 := to_isbn13(digits.zfill(10))):
        return TypedKey(isbn13, f"read as {digits.zfill(10)}: a leading zero had been dropped")
    if found := find_isbns(text):
        return TypedKey(found[0], f"the first of {len(found)} ISBNs was used" if found[1:] else "")
    return TypedKey(None, _fault(digits))


def looks_like_isbn(text: str) -> bool:
    """Whether the text was meant as an ISBN, valid or not."""
    digits = compact(plain_digits(text.strip("'[]")))
    return bool(_SCIENTIFIC.fullmatch(digits) or (_DIGITS.fullmatch(digits) and len(digits) >= 9))


def plain_digits(text: str) -> str:
    """Undo a number format, provided that it kept every digit."""
    if number := _NUMBER.fullmatch(text):
        return re.sub(r"\D", "", number[1])
    if (number := _SCIENTIFIC.fullmatch(text)) and len(number[2] or "") == int(number[3]):
        return number[1] + (number[2] or "")
    return text.upper()


def _fault(text: str) -> str:
    digits = compact(text)
    if not digits:
        return "the ISBN cell is empty"
    if _SCIENTIFIC.fullmatch(digits) or re.fullmatch(r"97[89][0-9]{4}0{6}", digits):
        return _ROUNDED
    if not _DIGITS.fullmatch(digits):
        return "this is not an ISBN"
    if len(digits) not in (10, 13):
        return f"an ISBN has 10 or 13 digits, and this has {len(digits)}"
    if len(digits) == 13 and not digits.startswith(("978", "979")):
        return "an ISBN-13 starts with 978 or 979"
    if len(set(digits)) == 1:
        return "this is a placeholder, not an ISBN"
    return _MISTYPED
