"""The field that a label names, and the value in a field's text: None if it cannot be one."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from crawler.documents.rows import EDGES, LONGEST_LABEL
from crawler.documents.visible import clean as tidy
from crawler.text.codes import find_isbns, to_gtin, to_isbn13
from crawler.text.keys import fold
from crawler.text.phrases import Phrases, listed, word_lists, word_pattern

BUY = Phrases("stock", "buy")
SECOND_HAND = Phrases("packs", "used", "refurbished", "first_grade")
HOME = Phrases("pages", "home")
_NO_CATEGORY = Phrases("pages", "home", "search", "results")
DISPATCH = Phrases("stock", "dispatch")
# In this order, so that "not in stock" is met before "in stock".
STOCK_TERMS = (
    *("Discontinued", "PreOrder", "BackOrder", "OutOfStock", "LimitedAvailability", "InStock"),
)
_STOCK_WORDS = {term: Phrases("stock", term) for term in STOCK_TERMS}
_NOT_TODAYS_STOCK = Phrases("stock", "may_be_backordered", "says_nothing")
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
_ONE_WORD_LABEL = re.compile(r" ([A-Z]\w+): ")
_CLOSING_ROWS = ("availability", "sku", "mpn")
_LONGEST_ROWS = 100
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_NO_PHOTO = re.compile(
    r"(?<![a-z])(?:place-?holder|no[-_]?(?:image|img|photo|pic|picture|cover)|(?:image|photo|cover)"
    r"[-_]?(?:not[-_]?(?:found|available)|unavailable|missing|coming)|coming[-_]?soon|no_selection"
    r"|default[-_]?(?:image|product|cover|photo)|product[-_]?default|[a-z]{2}-default-)"
    r"|/(?:default|blank|empty|missing|spacer|(?:\w+-)?pixel|transparent|load(?:ing|er)|spinner"
    r"|1x1)\.\w+$"
)
FORMAT = Phrases("books", "format")
PAGE_COUNT = word_pattern(
    "books", r"(?<![\d.,])(\d{1,2}[., ]\d{3}|\d{1,5}) ?(?:@pages\b|@pages_unspaced)"
)
_BARE_COUNT = re.compile(r"(?:\D* )?(\d{1,2}[., ]\d{3}|\d{1,5})(?: \([^()]*\)| [^\W\d]+\.?)?")
_AFTER_PUBLISHER = word_pattern(
    "books",
    r"\s*(?:;[^;]*(?:\d|@edition).*|\([^()]*\b(?:1[5-9]|20)\d\d\b[^()]*\)"
    r"|,[^,]{0,20}(?<!\d)(?:1[5-9]|20)\d\d(?: ?@year|\??\])?\.?)$",
)
_PUBLISHED_BY = word_pattern("books", "^@published_by ")
_COMPANY = word_pattern("books", r"([ ,]@company\.?), .*")
# Libraries write "London : Faber, c2017."
PLACE = re.compile(r"^(?:[^:\d]{2,60} : |[^:\d]{2,30}: |: )(?=\D)")
_DATE = re.compile(r"(?:\w+\.? )?[\[c©]*(?:1[5-9]|20)\d\d\W*")
_ONLY_A_YEAR = re.compile(r"\[?[c©]?\d+\??\]?\.?")
_OTHER_FACT = word_pattern("books", r"\bISBN\b|\d @pages(?<=\w\w)\b")
# Catalogues count volumes and discs, and measure height, in the row of the pages.
_OTHER_UNIT = word_pattern("books", r"(?<![\d.,])(\d+) ?@other_unit\b")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_SCHEMA_URL = re.compile(r"^(?:https?://schema\.org/|schema:)")
_BRACKETED_END = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_EDITION_NOTE = Phrases("books", "edition_note")
_CREDIT = word_pattern("people", r" ; |\b@by ", re.NOFLAG)
_BEFORE_AUTHOR = word_pattern("people", r"(.+?),? (?:@by|[-–—|]) ", re.NOFLAG)
_MORE_AUTHORS = word_pattern("people", r"(?:(?:,| &| @and) .*)?", re.NOFLAG)
_BEFORE_TITLE = word_pattern("books", "^@before_title: ")
PLAIN, VAGUE = 0, 1
DIGITAL = Phrases("books", "digital")
_PLURAL = word_pattern("label_parts", r"\(@plural\)")
_FILLER = word_pattern("label_parts", "^@opening | @ending$")
# "Paperback ISBN", "ISBN (print)", "eISBN-13".
_ISBN = re.compile(r"\be? ?isbns?(?: ?1[03])?\b")
_OF_AN_EDITION = Phrases("label_parts", "of_an_edition")
# A word for a time with one for publishing, in any order: "Publishing Year", "Année d'édition".
_TIME = Phrases("label_parts", "time")
_PUBLISHING = Phrases("label_parts", "publishing")
_OF_OTHERS = Phrases("label_parts", "of_others")
_MOST_WORDS = 8


def is_placeholder(text: str) -> bool:
    """Return whether the text stands for no value, as "N/A" does."""
    text = text.strip(EDGES + "-–—")
    return not text or (len(text) < LONGEST_LABEL and _NO_VALUE.is_all_of(text))


@lru_cache(maxsize=4096)
def stock_term(text: str) -> str | None:
    """Return the schema.org term for a shop's words on its stock, or for the term's own URL."""
    if term := _SCHEMA_TERMS.get(re.sub(r"^.*[/:]|[_-]", "", text).lower()):
        return term
    # The first sentence that tells counts: "In stock. Pre-order the sequel".
    for sentence in map(_NOT_TODAYS_STOCK.removed_from, re.split(r"[.!] (?![a-z])", text)):
        for term, words in _STOCK_WORDS.items():
            if found := words.search(sentence):
                clause = re.split(r"[,;:(–]| - ", sentence.partition(found)[0])[-1]
                is_denied = any(map(_NEGATION.is_all_of, clause.split()[-3:]))
                return "OutOfStock" if is_denied and term == "InStock" else term
    return None


def stock_class(term: str | None) -> str | None:
    """Return what the term comes to for a buyer: InStock, OutOfStock, PreOrder or BackOrder."""
    return _STOCK_CLASSES.get(term or "")


def as_gtin(text: str) -> str | None:
    """Return a stated GTIN's digits. As a number in JSON, a UPC has lost its leading zero."""
    if len(text) == 11 and text.isdigit():
        text = f"0{text}"
    return to_gtin(text) or to_isbn13(text)


def barcode_in(text: str) -> str | None:
    """Return the GTIN that a text is, or its one ISBN, as in "0-306-40615-2 (pbk.)"."""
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
    while label := _closing_label(words):
        words = words[: label.start()]
    return words if len(words) >= _SHORTEST_DESCRIPTION and not words.startswith("{") else None


def _closing_label(text: str) -> re.Match[str] | None:
    """Find the rows of stock and codes that some shops put at the end of the description's box."""
    labels = _ONE_WORD_LABEL.finditer(text, max(len(text) - _LONGEST_ROWS, 0))
    return next((label for label in labels if names_field(label[1], *_CLOSING_ROWS)), None)


def as_category(text: str) -> str | None:
    """Return the last step of a path such as "Home > Kitchen > Kettles"."""
    if text.startswith("http"):
        return None
    name = re.split(r" ?[>›»/] ?" if text.count("/") > 1 else r" ?[>›»] ?| / ", text)[-1]
    return name if any(map(str.isalpha, name)) and not _NO_CATEGORY.is_all_of(name) else None


def title_and_format(heading: str, authors: Sequence[str]) -> tuple[str, str | None]:
    """Split "Emma (Paperback)" into a title and a format. "(Paperback Classics)" stays."""
    title, book_format = _without_credit(heading, authors), None
    while (end := _BRACKETED_END.search(title)) and end.start():
        if any(map(str.isalnum, _EDITION_NOTE.removed_from(FORMAT.removed_from(end[1])))):
            break
        if book_format is None and FORMAT.search(end[1]):
            book_format = end[1].strip()
        title = title[: end.start()]
    return title.strip(EDGES), book_format


def _without_credit(title: str, authors: Sequence[str]) -> str:
    """Drop the author from a title such as "Emma / Jane Austen." or "Emma by Jane Austen"."""
    title = _BEFORE_TITLE().sub("", title)
    proper, _, credit = title.partition(" / ")
    words = re.findall(r"\w{3,}", authors[0]) if authors else []
    if any(word in credit for word in words) or _CREDIT().search(credit):
        return proper
    before, author, after = title.rpartition(authors[0]) if authors else ("", "", "")
    credited = author and _MORE_AUTHORS().fullmatch(after) and _BEFORE_AUTHOR().fullmatch(before)
    return credited[1] if credited else title


def isbn_in(text: str) -> str | None:
    isbns = find_isbns(text) or find_isbns(unicodedata.normalize("NFKC", text))
    return isbns[0] if len(isbns) == 1 else None


def _before_other_facts(text: str) -> str:
    """Return the publisher in a text such as "Teasel Press / 2008 / Paperback"."""
    parts = re.split(r"( [/|·•–;-] |, )", text)
    for at in range(2, len(parts), 2):
        part = parts[at]
        if (
            " : " in part
            or _DATE.fullmatch(part)
            or FORMAT.is_all_of(part)
            or PAGE_COUNT().fullmatch(part)
        ):
            return "".join(parts[: at - 1])
    return text


def as_publisher(text: str) -> str | None:
    name = _before_other_facts(_AFTER_PUBLISHER().sub("", PLACE.sub("", text)))
    name = _PUBLISHED_BY().sub("", name)
    name = _COMPANY().sub(r"\1", name)  # The place follows.
    # Catalogues end each part with a stop, as in "Penguin., 1986". "Co." keeps its own.
    name = re.sub(r"(?<=[a-z]{4})\.$", "", name) if name != text else name
    name = supplied[1] if (supplied := _BRACKETED.fullmatch(name)) else name
    # Where a run-on line lacks the publisher, the next facts move into its place.
    is_other_fact = _ONLY_A_YEAR.fullmatch(name) or _OTHER_FACT().search(name)
    return None if is_other_fact or is_placeholder(name) else name


def as_pages(text: str) -> int | None:
    text = unicodedata.normalize("NFKC", text)
    count = PAGE_COUNT().search(text) or _BARE_COUNT.fullmatch(text)
    return (int(re.sub(r"\D", "", count[1])) or None) if count else None


def checked_pages(number: int, text: str) -> int | None:
    """The number that a rule cut from the text, unless the text says that it counts no pages."""
    counts = [as_pages(count[0]) for count in PAGE_COUNT().finditer(text)]
    if number in counts:
        return number
    if str(number) in _OTHER_UNIT().findall(text):
        return counts[0] if counts else None
    return number


def as_format(text: str) -> str | None:
    name = _SCHEMA_URL.sub("", text).removesuffix("Format")
    name = (end[1] if (end := _BRACKETED.fullmatch(name)) else name).strip()
    # Sizes and page counts share the row with the binding, or stand there alone.
    if re.search(r"\b\d", name):
        return FORMAT.search(name) or None
    return name if any(map(str.isalpha, name)) else None


@lru_cache(maxsize=8192)
def field_named(label: str) -> tuple[str, int] | None:
    """Return the field that a label names, and whether it does so plainly or vaguely."""
    if len(label.split()) > _MOST_WORDS or label[:1].isdigit():
        return None
    text = label.lower().replace("（", "(").replace("）", ")")
    text = _PLURAL().sub("", text) if "(" in text else text
    words, fields = fold(text), _fields()
    if named := fields.get(words):
        return named
    # Of a row for several things, such as "Umfang/Format", the first comes first.
    first = fold(re.split("[/／]", text)[0]) if "/" in text or "／" in text else words
    if named := fields.get(_FILLER().sub("", first)):
        return named[0], VAGUE
    return _field_in_phrase(words)


def names_field(label: str, *fields: str) -> bool:
    """Return whether the label names one of these fields."""
    named = field_named(label) if len(label) <= 2 * LONGEST_LABEL else None
    return named is not None and named[0] in fields


def _field_in_phrase(words: str) -> tuple[str, int] | None:
    """Return the field that a label names among other words."""
    # A shop may add its name: "Acme item number", "Numero oggetto Acme".
    rests = (words.partition(" ")[2], words.rpartition(" ")[0])
    if any(" " in rest and _fields().get(rest) == ("sku", PLAIN) for rest in rests):
        return None if _OF_OTHERS.search(words) else ("sku", VAGUE)
    if "isbn" in words and _ISBN.search(words):
        rest = _OF_AN_EDITION.removed_from(_ISBN.sub("", words))
        return (
            None if DIGITAL.removed_from(FORMAT.removed_from(rest)).strip() else ("isbn13", PLAIN)
        )
    is_date = _PUBLISHING.search(words) and _TIME.search(words) and not re.search(r"\d", words)
    return ("year", VAGUE) if is_date and len(words.split()) <= 4 else None


@cache
def _fields() -> dict[str, tuple[str, int]]:
    return {
        fold(label): (field, PLAIN if rank == "plain" else VAGUE)
        for field, ranks in word_lists("labels").items()
        for rank, by_language in ranks.items()
        for label in listed(by_language)
    }
