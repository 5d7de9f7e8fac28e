"""A field's text as a clean, typed value, or None when it fails the field's check."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from crawler.documents.node_text import clean as tidy
from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.products.reader.labels import field_named
from crawler.text.codes import to_gtin
from crawler.text.isbn import to_isbn13
from crawler.text.money import to_price
from crawler.text.phrases import Phrases

Cleaners = Mapping[str, tuple[Callable[[str], Any], int]]

BUY = Phrases("stock", "buy")
HOME = Phrases("pages", "home")
DISPATCH = Phrases("stock", "dispatch")
# In this order, so that "not in stock" is met before "in stock".
STOCK_TERMS = (
    *("Discontinued", "PreOrder", "BackOrder", "OutOfStock", "LimitedAvailability", "InStock"),
)
_STOCK_WORDS = {term: Phrases("stock", term) for term in STOCK_TERMS}
_MAY_BE_BACKORDERED = Phrases("stock", "may_be_backordered")
_NEGATION = Phrases("stock", "negation")
_SCHEMA_TERMS = {
    term.lower(): term
    for term in (
        *_STOCK_WORDS,
        *("InStoreOnly", "MadeToOrder", "OnlineOnly", "PreSale", "Reserved", "SoldOut"),
    )
} | {"oos": "OutOfStock"}
_STOCK_CLASSES = {
    **dict.fromkeys(("InStock", "LimitedAvailability", "OnlineOnly", "InStoreOnly"), "InStock"),
    **dict.fromkeys(("OutOfStock", "SoldOut", "Discontinued", "Reserved"), "OutOfStock"),
    **dict.fromkeys(("PreOrder", "PreSale"), "PreOrder"),
    **dict.fromkeys(("BackOrder", "MadeToOrder"), "BackOrder"),
}
_NO_VALUE = Phrases("pages", "no_value")
_CODE = re.compile(r"#? ?((?=.*\w)\S{2,64}|(?=.*\d)[\w./-]+(?: [A-Z\d./-]+){1,3})")
_SHORTEST_DESCRIPTION = 8
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_NO_PHOTO = re.compile(
    r"(?<![a-z])(?:place-?holder|no[-_]?(?:image|img|photo|pic|picture|cover)|(?:image|photo|cover)"
    r"[-_]?(?:not[-_]?(?:found|available)|unavailable|missing|coming)|coming[-_]?soon|no_selection"
    r"|default[-_]?(?:image|product|cover|photo)|product[-_]?default|[a-z]{2}-default-)"
    r"|/(?:default|blank|empty|missing|spacer|(?:\w+-)?pixel|transparent|load(?:ing|er)|spinner"
    r"|1x1)\.\w+$"
)


def clean(field: str, value: str | Sequence[str], cleaners: Cleaners | None = None) -> Any:
    """The typed value of a field. A field that has no cleaner only loses its edges."""
    texts = texts_of(field, value)
    if not texts or field not in (cleaners := cleaners or CLEANERS):
        return texts[0] if texts and isinstance(value, str) else texts or None
    cleaner, longest = cleaners[field]
    return cleaner(texts[0]) if len(texts[0]) <= longest else None


def texts_of(field: str, value: str | Sequence[str]) -> list[str]:
    """The value's texts without the field's label, and without those that stand for no value."""
    trimmed = (_trimmed(field, text) for text in ([value] if isinstance(value, str) else value))
    # "Unknown" is a title, and "Not available" an availability.
    is_literal = field in ("title", "availability")
    return [text for text in trimmed if text and (is_literal or not is_placeholder(text))]


def is_placeholder(text: str) -> bool:
    """Whether the text stands for no value, as "N/A" does."""
    text = text.strip(EDGES + "-–—")
    return not text or (len(text) < LONGEST_LABEL and _NO_VALUE.is_all_of(text))


@lru_cache(maxsize=4096)
def stock_term(text: str) -> str | None:
    """The schema.org term for a shop's words on its stock, or for the term's own URL."""
    if term := _SCHEMA_TERMS.get(re.sub(r"^.*[/:]|[_-]", "", text).lower()):
        return term
    # The first sentence that tells counts: "In stock. Pre-order the sequel".
    for sentence in map(_MAY_BE_BACKORDERED.removed_from, re.split(r"[.!] (?![a-z])", text)):
        for term, words in _STOCK_WORDS.items():
            if found := words.search(sentence):
                clause = re.split(r"[,;:(–]| - ", sentence.partition(found)[0])[-1]
                is_denied = any(map(_NEGATION.is_all_of, clause.split()[-3:]))
                return "OutOfStock" if is_denied and term == "InStock" else term
    return None


def stock_class(term: str | None) -> str | None:
    """What the term comes to for a buyer: InStock, OutOfStock, PreOrder or BackOrder."""
    return _STOCK_CLASSES.get(term or "")


def as_gtin(text: str) -> str | None:
    """A stated GTIN's digits. As a number in JSON, a UPC has lost its leading zero."""
    if len(text) == 11 and text.isdigit():
        text = f"0{text}"
    return to_gtin(text) or to_isbn13(text)


def _trimmed(field: str, text: str) -> str:
    label, colon, rest = text.partition(":")
    # "Title: A Novel" may well be a title.
    if colon and field != "title" and len(label) <= LONGEST_LABEL:
        text = rest if (field_named(label) or ("",))[0] == field else text
    return tidy(text) if field == "image" else tidy(text).strip(EDGES)


def _availability(text: str) -> str | None:
    return stock_term(text) or ("InStock" if DISPATCH.search(text) or BUY.search(text) else None)


def _code(text: str) -> str | None:
    code = _CODE.fullmatch(
        re.sub(
            r"^(?:sku|mpn):", "", text if "(" in text[1:] else text.strip("()[]〈〉【】「」（）")
        )
    )
    return code[1] if code and "{{" not in text and set(code[1]) != {"0"} else None


def _brand(text: str) -> str | None:
    name = text.partition(" | ")[0]
    return name if any(map(str.isalpha, name)) and not name.startswith("http") else None


def _image(text: str) -> str | None:
    is_photo = text.startswith("http") and not _NO_PHOTO.search(text.partition("?")[0].lower())
    return text if is_photo else None


def _description(text: str) -> str | None:
    words = tidy(_TAG.sub(" ", text))
    return words if len(words) >= _SHORTEST_DESCRIPTION and not words.startswith("{") else None


def _category(text: str) -> str | None:
    """The last step of a path such as "Home > Kitchen > Kettles"."""
    if text.startswith("http"):
        return None
    name = re.split(r" ?[>›»/] ?" if text.count("/") > 1 else r" ?[>›»] ?| / ", text)[-1]
    return name if any(map(str.isalpha, name)) and not HOME.is_all_of(name) else None


# For each field: what cleans it, and the longest text that can be its value.
CLEANERS: Cleaners = {
    "title": (str, 500),
    "brand": (_brand, 80),
    "sku": (_code, 70),
    "mpn": (_code, 70),
    "gtin": (as_gtin, 30),
    "price": (to_price, 80),
    "list_price": (to_price, 80),
    "availability": (_availability, 300),
    "image": (_image, 2000),
    "description": (_description, 20_000),
    "category": (_category, 200),
}
