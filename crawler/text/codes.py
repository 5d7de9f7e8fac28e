"""Products' codes: GTINs of any length, and the shops' and makers' own."""

import re
import unicodedata
from itertools import cycle
from operator import mul

_LENGTHS = (8, 12, 13, 14)
_IN_TEXT = re.compile(r"(?<![\w.,-])(?:\d{12,14}|97[89](?:-?\d){10})(?![\w-])")
_GAPS = re.compile(r"[\s\-\u2010-\u2015\u200b-\u200f]")


def check_digit(stem: str) -> str:
    """The digit that ends a GTIN, and so an ISBN-13."""
    return str(-sum(map(mul, map(int, reversed(stem)), cycle((3, 1)))) % 10)


def find_gtins(text: str) -> list[str]:
    """The valid UPCs, EANs and ISBN-13s in running text, each once, in order."""
    return list(dict.fromkeys(filter(None, map(to_gtin, _IN_TEXT.findall(text)))))


def gtin_spellings(gtin: str) -> dict[str, str]:
    """The GTIN at its shortest length, and padded with noughts as some shops store it."""
    digits = gtin.lstrip("0")
    shortest, *longer = (digits.zfill(size) for size in _LENGTHS if size >= len(digits))
    padded = {f"gtin{len(shortest)}_as_{len(one)}": one for one in longer if len(one) > 12}
    return {f"gtin{len(shortest)}": shortest, **padded}


def to_gtin(text: str) -> str | None:
    """The digits of a text that is one valid GTIN-8, UPC, EAN or GTIN-14."""
    digits = _GAPS.sub("", unicodedata.normalize("NFKC", text))
    is_number = len(digits) in _LENGTHS and digits.isascii() and digits.isdigit()
    # Placeholders such as 0000000000000 pass the check.
    is_valid = is_number and check_digit(digits[:-1]) == digits[-1] and len(set(digits)) > 1
    return digits if is_valid else None
