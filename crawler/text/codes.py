"""Products' codes: checking, converting and finding GTINs and ISBNs, and any code as a key."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle
from operator import mul

from crawler.text.keys import as_key

_LENGTHS = (8, 12, 13, 14)
_GTIN_IN_TEXT = re.compile(r"(?<![\w.,-])(?:\d{12,14}|97[89](?:-?\d){10})(?![\w-])")
# The seventh digit says where the noughts were left out. Each UPC has one short form at most.
_UPC_E = re.compile(r"0(?!00)(?:\d{5}[012]|\d\d[3-9]\d\d3|\d{3}[1-9]\d4|\d{4}[1-9][5-9])\d")
# What GS1 leaves to each company or region, as the start of 14 digits.
_RESTRICTED = re.compile(
    r"""9                               # a case of variable measure
      | 0{6}[02]                        # a GTIN-8 within a company
      | \d(?:02|04|2)                   # in-store numbers, and goods sold by weight
      | \d(?:05|98[0-4]|99)             # coupons and refund receipts
      | 0000[1-7]\d{3}0000[5-9]         # a UPC-E within a company
    """,
    re.VERBOSE,
)
_GAPS = re.compile(r"[\s\-\u2010-\u2015\u200b-\u200f]")
_DASHES = r"\-\u2010-\u2015\u2212"
_DASH = f"[{_DASHES}]"
_GAP = rf"[{_DASHES} \u00a0\u2009\u202f]"
_LABEL = re.compile(rf"(?:urn:)?(?:e?-?isbn|ean)(?:{_GAP}?1[03](?![0-9]{{8}}[0-9x]?$))?\W*", re.I)
_PUNCTUATION = re.compile(rf"[{_DASHES}\s\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_COMPACT = re.compile(r"97[89][0-9]{10}|[0-9]{9}[0-9X]")
_HYPHENATED_13 = re.compile(rf"97[89](?:{_DASH}?[0-9]){{10}}")
# Starting on a digit lets the regular expression skip the words of a page quickly.
_ISBN_IN_TEXT = re.compile(
    rf"""[0-9]
    # No digit comes before it, except in "ISBN13", "ISBN-13" and "%20".
    (?: (?<![0-9]{{2}}) | (?<=[Nn]1[03].|%20.) | (?<=[Nn][- ]1[03].) )
    (?:
          (?<=9) 7[89] (?:{_GAP}?[0-9]){{10}}
        | [0-9]{{8}} [0-9Xx]
        | (?:{_DASH}?[0-9]){{8}} {_DASH} [0-9Xx]  # A telephone number does not end on one digit.
        | [0-9]{{0,4}} [ ] [0-9]{{2,7}} [ ] [0-9]{{1,6}} [ ] [0-9Xx] \b
    ) (?![0-9])""",
    re.VERBOSE,
)


@lru_cache(maxsize=256)  # A page's code is checked by many steps.
def check_digit(stem: str) -> str:
    """The digit that ends a GTIN, and so an ISBN-13."""
    return str(-sum(map(mul, map(int, reversed(stem)), cycle((3, 1)))) % 10)


def find_gtins(text: str) -> list[str]:
    """The valid UPCs, EANs and ISBN-13s in running text, each once, in order."""
    return list(dict.fromkeys(filter(None, map(to_gtin, _GTIN_IN_TEXT.findall(text)))))


def gtin_spellings(gtin: str) -> dict[str, str]:
    """The GTIN at its shortest length, and padded with noughts as some shops store it."""
    digits = (_upc_a(gtin) or gtin).lstrip("0")
    shortest, *longer = (digits.zfill(size) for size in _LENGTHS if size >= len(digits))
    padded = {f"gtin{len(shortest)}_as_{len(one)}": one for one in longer if len(one) > 12}
    short = {"upc_e": upc_e} if (upc_e := to_upc_e(gtin)) else {}
    return {f"gtin{len(shortest)}": shortest, **padded, **short}


def is_worldwide(code: str) -> bool:
    """Return True for a valid GTIN or ISBN that means the same item in every shop."""
    if not (to_gtin(code) or to_isbn13(code)):
        return False
    return not _RESTRICTED.match(code_key(code).zfill(14))


def to_upc_e(gtin: str) -> str | None:
    """Return the eight digits that stand for a UPC on a small package, if it has them."""
    upc = _upc_a(gtin) or gtin.lstrip("0").zfill(12)
    stems = (upc[:3] + upc[8:11] + upc[3], f"{upc[:4]}{upc[9:11]}3", f"{upc[:5]}{upc[10]}4")
    shortened = (stem + upc[-1] for stem in (*stems, upc[:6] + upc[10]))
    return next((short for short in shortened if _upc_a(short) == upc), None)


def _upc_a(digits: str) -> str | None:
    """Return the UPC-A that a UPC-E stands for.

    Over half of all UPC-Es are valid as EAN-8 too. But they start with 0, and GS1 gives no product
    such an EAN-8.
    """
    short = digits.lstrip("0").zfill(8)
    if not _UPC_E.fullmatch(short):
        return None
    if short[6] in "012":
        stem = f"{short[:3]}{short[6]}0000{short[3:6]}"
    elif short[6] in "34":
        cut = int(short[6]) + 1
        stem = f"{short[:cut]}00000{short[cut:6]}"
    else:
        stem = f"{short[:6]}0000{short[6]}"
    return stem + short[7] if check_digit(stem) == short[7] else None


def to_gtin(text: str) -> str | None:
    """The digits of a text that is one valid GTIN-8, UPC-E, UPC, EAN or GTIN-14."""
    digits = _GAPS.sub("", unicodedata.normalize("NFKC", text))
    is_number = len(digits) in _LENGTHS and digits.isascii() and digits.isdigit()
    # Placeholders such as 0000000000000 pass the check.
    if not is_number or len(set(digits)) == 1:
        return None
    is_valid = check_digit(digits[:-1]) == digits[-1] or (len(digits) == 8 and _upc_a(digits))
    return digits if is_valid else None


def compact(text: str) -> str:
    """The text without an `ISBN` label, hyphens and spaces. It may or may not be an ISBN."""
    text = unicodedata.normalize("NFKC", text).strip()
    if label := _LABEL.match(text):
        text = text[label.end() :]
    return _PUNCTUATION.sub("", text).upper()


def to_isbn13(text: str) -> str | None:
    """The ISBN-13 of a text that is one valid ISBN, in any spelling."""
    digits = text if _COMPACT.fullmatch(text) else compact(text)
    if not _COMPACT.fullmatch(digits):
        return None
    if len(digits) == 13:
        return digits if check_digit(digits[:12]) == digits[12] else None
    # Placeholders such as 0000000000 happen to pass the check.
    if _check10(digits) != digits[9] or len(set(digits)) == 1:
        return None
    stem = "978" + digits[:9]
    return stem + check_digit(stem)


def to_isbn10(isbn13: str) -> str | None:
    """The older form, which only ISBNs that start with 978 have."""
    return isbn13[3:12] + _check10(isbn13[3:]) if isbn13.startswith("978") else None


def isbn_spellings(isbn13: str) -> dict[str, str]:
    """The ways in which a shop may write this ISBN, by name."""
    found = {"isbn13": isbn13}
    if isbn10 := to_isbn10(isbn13):
        found["isbn10"] = isbn10
    found["hyphenated"] = _hyphenated(isbn13)
    return found


def find_isbns(text: str) -> list[str]:
    """The valid ISBNs in running text or a URL, as ISBN-13, each once, in order."""
    return list(dict.fromkeys(isbn13 for _, isbn13 in written_isbns(text)))


def written_isbns(text: str) -> Iterator[tuple[str, str]]:
    """Each valid ISBN in the text: as it is written there, and as ISBN-13."""
    position = 0
    while match := _ISBN_IN_TEXT.search(text, position):
        if isbn13 := to_isbn13(match[0]):
            yield match[0], isbn13
        # A near miss may overlap a real ISBN, but the tail of a wrong ISBN-13 is no ISBN-10.
        is_whole = isbn13 or _HYPHENATED_13.fullmatch(match[0])
        position = match.end() if is_whole else match.start() + 1


@lru_cache(maxsize=4096)
def _hyphenated(isbn13: str) -> str:
    from stdnum import isbn

    return str(isbn.format(isbn13))


def _check10(digits: str) -> str:
    return "0123456789X"[sum(map(mul, map(int, digits[:9]), range(1, 10))) % 11]


@lru_cache(maxsize=4096)
def code_key(code: str) -> str:
    """One text for all spellings of a code. A UPC or an ISBN-10 becomes its 13-digit GTIN."""
    if gtin := to_isbn13(code) or to_gtin(code):
        digits = (_upc_a(gtin) or gtin).lstrip("0")
        return digits.zfill(8 if len(digits) <= 8 else 13)
    return as_key(code)
