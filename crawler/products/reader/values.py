"""Turns the text of a product's field into its value, or into None if it cannot be one."""

import re
from functools import lru_cache

from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.documents.visible import clean as tidy
from crawler.text.codes import to_gtin
from crawler.text.isbn import find_isbns, to_isbn13
from crawler.text.phrases import Phrases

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


def barcode_in(text: str) -> str | None:
    """The GTIN that a text is, or its one ISBN, as in "0-306-40615-2 (pbk.)"."""
    isbns = find_isbns(text)
    return as_gtin(text) or (isbns[0] if len(isbns) == 1 else None)


def as_availability(text: str) -> str | None:
    return stock_term(text) or ("InStock" if DISPATCH.search(text) or BUY.search(text) else None)


def as_code(text: str) -> str | None:
    code = _CODE.fullmatch(
        re.sub(
            r"^(?:sku|mpn):", "", text if "(" in text[1:] else text.strip("()[]〈〉【】「」（）")
        )
    )
    return code[1] if code and "{{" not in text and set(code[1]) != {"0"} else None


def as_brand(text: str) -> str | None:
    name = text.partition(" | ")[0]
    return name if any(map(str.isalpha, name)) and not name.startswith("http") else None


def as_image(text: str) -> str | None:
    is_photo = text.startswith("http") and not _NO_PHOTO.search(text.partition("?")[0].lower())
    return text if is_photo else None


def as_description(text: str) -> str | None:
    words = tidy(_TAG.sub(" ", text))
    return words if len(words) >= _SHORTEST_DESCRIPTION and not words.startswith("{") else None


def as_category(text: str) -> str | None:
    """The last step of a path such as "Home > Kitchen > Kettles"."""
    if text.startswith("http"):
        return None
    name = re.split(r" ?[>›»/] ?" if text.count("/") > 1 else r" ?[>›»] ?| / ", text)[-1]
    return name if any(map(str.isalpha, name)) and not HOME.is_all_of(name) else None
