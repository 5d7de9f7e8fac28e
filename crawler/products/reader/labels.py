"""The field that a row's label names."""

import re
from functools import cache, lru_cache

from crawler.text.keys import fold
from crawler.text.phrases import Phrases, listed, word_lists

PLAIN, VAGUE = 0, 1

_FORMAT, _DIGITAL = Phrases("books", "format"), Phrases("books", "digital")
_PLURAL = re.compile(r"\((?:s|e|es|en|n|i|in|zy|er|ы)\)")
# Words that leave a label's meaning as it is: "Book Author", "Nom de l'éditeur".
_FILLER = re.compile(
    r"^(?:book|main|primary|product|name of|nom de l|nombre del?) "
    r"| (?:names?|principale?|du livre|del libro|de l edition imprimee)$"
)
# "Paperback ISBN", "ISBN (print)", "eISBN-13".
_ISBN = re.compile(r"\be? ?isbns?(?: ?1[03])?\b")
_OF_AN_EDITION = re.compile(r"\b(?:print\w*|paper|cloth|hbk|pbk|[hp]b|edition|version|format)\b")
# A word for a time with one for publishing, in any order: "Publishing Year", "Année d'édition".
_TIME = re.compile(r"\b(?:year|date|annee|ann?o|fecha|data)\b|jahr|jaar|datum")
_PUBLISHING = re.compile(r"publi[csk]|\bedi[tcz]|release|erschein|veroffentlich|uitg[ai]|parution")
_ANOTHERS = re.compile(r"(?:manufact|mf|maker|supplier|vendor|original|old|previous|related|oem)")
_MOST_WORDS = 8


@lru_cache(maxsize=8192)
def field_named(label: str) -> tuple[str, int] | None:
    """The field that a label names, and whether it does so plainly or vaguely."""
    if len(label.split()) > _MOST_WORDS or label[:1].isdigit():
        return None
    text = label.lower().replace("（", "(").replace("）", ")")
    text = _PLURAL.sub("", text) if "(" in text else text
    words, fields = fold(text), _fields()
    if named := fields.get(words):
        return named
    # Of a row for several things, such as "Umfang/Format", the first comes first.
    first = fold(re.split("[/／]", text)[0]) if "/" in text or "／" in text else words
    if named := fields.get(_FILLER.sub("", first)):
        return named[0], VAGUE
    # A shop may put its name first: "Acme item number".
    rest = words.partition(" ")[2]
    if " " in rest and fields.get(rest) == ("sku", PLAIN) and not _ANOTHERS.match(words):
        return "sku", VAGUE
    if "isbn" in words and _ISBN.search(words):
        rest = _OF_AN_EDITION.sub("", _ISBN.sub("", words))
        return (
            None if _DIGITAL.removed_from(_FORMAT.removed_from(rest)).strip() else ("isbn13", PLAIN)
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
