"""A field's text as a clean, typed value, or None when it fails the field's check."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from crawler.documents.page import squeeze
from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.subjects.books.labels import field_named
from crawler.subjects.books.people import split_authors
from crawler.subjects.products.terms import FORMAT, to_availability
from crawler.text.dates import year_in
from crawler.text.isbn import find_isbns
from crawler.text.money import to_price

PAGE_COUNT = re.compile(
    r"(?<![\d.,])(\d{1,2}[., ]\d{3}|\d{1,5}) ?(?:(?:pages|pp|p|seiten|s|páginas|págs|pagine"
    r"|pagina['’]s|blz|stron|strony|str|страниц[аы]?|стр|с|sidor|sider|sivua|stran)\b|ページ|頁)",
    re.I,
)

_BARE_COUNT = re.compile(r"(?:\D* )?(\d{1,2}[., ]\d{3}|\d{1,5})(?: \([^()]*\)| [^\W\d]+\.?)?")
_AFTER_PUBLISHER = re.compile(
    r"\s*(?:;[^;]*(?:\d|\b[Eé]dition|Auflage).*"
    r"|\([^()]*\b(?:1[5-9]|20)\d\d\b[^()]*\)|,[^,]{0,20}(?<!\d)(?:1[5-9]|20)\d\d(?: ?г|\])?\.?)$"
)
# Libraries write "London : Faber, c2017."
PLACE = re.compile(r"^[^:\d]{2,40} : (?=\D)")
_ONLY_A_YEAR = re.compile(r"\[?[c©]?\d+\??\]?\.?")
_OTHER_FACT = re.compile(r"\bISBN\b|\d (?:pages|pp)\b", re.I)
# Catalogues count volumes and discs, and measure height, in the row of the pages.
_OTHER_UNIT = r" ?(?:v\b|vols?\b|volumes?|online|[cm]m\b|(?:audio|sound) |discs?\b|CDs?\b|Bd\b)"
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SCHEMA_URL = re.compile(r"^(?:https?://schema\.org/|schema:)")
_PLACEHOLDERS = frozenset({"", "-", "–", "—", "n/a", "none", "null", "unknown", "not available"})
_LONGEST = {
    "title": 500,
    "authors": 2000,
    "publisher": 120,
    "year": 160,
    "pages": 120,
    "price": 80,
    "availability": 300,
    "format": 60,
}


def clean(field: str, value: str | Sequence[str]) -> Any:
    """The typed value of a book's field. Any other field's value only loses its edges."""
    trimmed = (_trimmed(field, text) for text in ([value] if isinstance(value, str) else value))
    # "Unknown" is a title, and "Not available" an availability.
    blanks = ("",) if field in ("title", "availability") else _PLACEHOLDERS
    texts = [text for text in trimmed if text.lower() not in blanks]
    if not texts or len(texts[0]) > _LONGEST.get(field, len(texts[0])):
        return None
    if field == "authors":
        return list(dict.fromkeys(name for text in texts for name in split_authors(text))) or None
    if cleaner := _CLEANERS.get(field):
        return cleaner(texts[0])
    return texts[0] if isinstance(value, str) else texts


def is_placeholder(text: str) -> bool:
    """Whether the text stands for no value, as "N/A" does."""
    return text.strip(EDGES).lower() in _PLACEHOLDERS


def _trimmed(field: str, text: str) -> str:
    label, colon, rest = text.partition(":")
    # "Title: A Novel" may well be a title.
    if colon and field != "title" and len(label) <= LONGEST_LABEL:
        text = rest if (field_named(label) or ("",))[0] == field else text
    return squeeze(text).strip(EDGES)


def _isbn13(text: str) -> str | None:
    isbns = find_isbns(text) or find_isbns(unicodedata.normalize("NFKC", text))
    return isbns[0] if len(isbns) == 1 else None


def _publisher(text: str) -> str | None:
    name = _AFTER_PUBLISHER.sub("", PLACE.sub("", text))
    # Where a run-on line lacks the publisher, the next facts move into its place.
    return (
        name if name and not _ONLY_A_YEAR.fullmatch(name) and not _OTHER_FACT.search(name) else None
    )


def _pages(text: str) -> int | None:
    text = unicodedata.normalize("NFKC", text)
    count = PAGE_COUNT.search(text) or _BARE_COUNT.fullmatch(text)
    return (int(re.sub(r"\D", "", count[1])) or None) if count else None


def checked_pages(number: int, text: str) -> int | None:
    """The number that a rule cut from the text, unless the text says that it counts no pages."""
    counts = [_pages(count[0]) for count in PAGE_COUNT.finditer(text)]
    if number in counts:
        return number
    if re.search(rf"(?<![\d.,]){number}{_OTHER_UNIT}", text):
        return counts[0] if counts else None
    return number


def _price(text: str) -> float | None:
    return float(amount) if (amount := to_price(text)) else None


def _format(text: str) -> str | None:
    name = _SCHEMA_URL.sub("", text).removesuffix("Format")
    name = (end[1] if (end := _BRACKETED.fullmatch(name)) else name).strip()
    # Sizes and page counts share the row with the binding, or stand there alone.
    if re.search(r"\b\d", name):
        return known[0] if (known := FORMAT.search(name)) else None
    return name if any(map(str.isalpha, name)) else None


_CLEANERS: dict[str, Callable[[str], Any]] = {
    "isbn13": _isbn13,
    "publisher": _publisher,
    "year": year_in,
    "pages": _pages,
    "price": _price,
    "availability": to_availability,
    "format": _format,
}
