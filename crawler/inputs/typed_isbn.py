"""An ISBN as a person typed it or a spreadsheet left it: repaired, or explained."""

import re
from typing import NamedTuple

from crawler.text.isbn import compact, find_isbns, to_isbn13

_SCIENTIFIC = re.compile(r"([0-9])(?:[.,]([0-9]+))?E\+?([0-9]{1,2})", re.I)
_NUMBER = re.compile(r"([0-9]+|[0-9]{1,3}(?:[,.'’ ][0-9]{3})+)(?:[.,]00?)?")
_SHORT = re.compile(r"[0-9]{6,8}[0-9X]")
_DIGITS = re.compile(r"[0-9]+X?")


class TypedIsbn(NamedTuple):
    isbn13: str | None
    note: str = ""


def read_isbn(text: str) -> TypedIsbn:
    if isbn13 := to_isbn13(text):
        return TypedIsbn(isbn13)
    digits = _plain_digits(text.strip("'[]"))
    if isbn13 := to_isbn13(digits):
        return TypedIsbn(isbn13)
    if _SHORT.fullmatch(digits) and (isbn13 := to_isbn13(digits.zfill(10))):
        return TypedIsbn(isbn13, f"read as {digits.zfill(10)}: a leading zero had been dropped")
    if found := find_isbns(text):
        return TypedIsbn(found[0], f"the first of {len(found)} ISBNs was used" if found[1:] else "")
    return TypedIsbn(None, _fault(digits))


def looks_like_isbn(text: str) -> bool:
    """Whether the text was meant as an ISBN, valid or not."""
    digits = compact(_plain_digits(text.strip("'[]")))
    return bool(_SCIENTIFIC.fullmatch(digits) or (_DIGITS.fullmatch(digits) and len(digits) >= 9))


def _plain_digits(text: str) -> str:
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
        return "a spreadsheet rounded this number; format the column as text and enter it again"
    if not _DIGITS.fullmatch(digits):
        return "this is not an ISBN"
    if len(digits) not in (10, 13):
        return f"an ISBN has 10 or 13 digits, and this has {len(digits)}"
    if len(digits) == 13 and not digits.startswith(("978", "979")):
        return "an ISBN-13 starts with 978 or 979"
    if len(set(digits)) == 1:
        return "this is a placeholder, not an ISBN"
    return "the check digit is wrong, so a digit was mistyped"
