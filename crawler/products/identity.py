"""Whether a reading is of a stored listing, or of another.

A code, a title and an address describe a listing, and any one of them may change. So they are
weighed together.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from crawler.documents.urls import product_identity, steps_of
from crawler.extraction.subject import PRODUCTS
from crawler.text.codes import code_key, to_isbn13
from crawler.text.keys import as_key, words

PAGE_KEY_START, _ENDING, _CATALOGUE = "at ", "named ", "in "


class ReadFrom(StrEnum):
    """Where a record's values were read."""

    PAGE = "page"
    JSON = "json"
    LIST = "list"  # a card, which has no code and may shorten the title


class Likeness(Enum):
    SAME = auto()
    OTHER = auto()
    UNSURE = auto()


class Identity(NamedTuple):
    """What a record says of which thing it is about. Each text is empty if it says nothing."""

    url: str
    title: str
    source: ReadFrom
    is_product: bool = True
    gtin: str = ""
    sku: str = ""
    mpn: str = ""
    variant: str = ""
    # False if the codes may be those of all of the product's variants.
    has_own_code: bool = True

    @classmethod
    def of(cls, subject: str, record: Mapping[str, Any], source: str) -> Identity:
        def text(name: str) -> str:
            return str(record.get(name) or "")

        if subject != PRODUCTS:
            return cls(record["url"], text(subject.removeprefix("by-")), ReadFrom(source), False)
        gtin, sku, mpn = map(code_key, (text("gtin") or text("isbn13"), text("sku"), text("mpn")))
        variant = as_key(text("variant"))
        return cls(record["url"], text("title"), ReadFrom(source), True, gtin, sku, mpn, variant)

    @property
    def page(self) -> str:
        return product_identity(self.url)

    @property
    def codes(self) -> list[str]:
        """The most telling first."""
        return list(dict.fromkeys(filter(None, (self.gtin, self.sku, self.mpn))))

    @property
    def ending(self) -> str:
        """What stays of an address when its page moves to another folder."""
        steps = steps_of(self.url)
        numbers = re.findall(r"\d+", "/".join(steps[:-1]))
        return " ".join([*numbers, *steps[-1:], self.page.partition("?")[2]])

    @property
    def index_keys(self) -> list[str]:
        """The keys under which the store finds the listings that this may be."""
        moved = f"{_ENDING}{as_key(self.title)[:100]} {self.ending[:200]}"
        return [page_key(self.url), *(self.codes or [moved])]


def page_key(url: str) -> str:
    """Return the key of the listings that have been read at this address."""
    return PAGE_KEY_START + product_identity(url)


def catalogue_key(start: str) -> str:
    """Return the key of the listings that a catalogue crawl from this address has listed."""
    return _CATALOGUE + product_identity(start)


def likeness(old: Identity, new: Identity, *, is_expected: bool = False) -> Likeness:
    """Judge a new reading. It `is_expected` if the listing's own address or key has led to it."""
    verdict = _by_variant(old, new) or _by_the_rest(old, new, is_expected)
    # A shop's JSON and its pages may give one variant different codes and names.
    is_same_product = old.page == new.page and _same_title(old, new)
    if verdict is Likeness.OTHER and old.source != new.source and is_same_product:
        return Likeness.UNSURE
    return verdict


def _by_variant(old: Identity, new: Identity) -> Likeness | None:
    """Return the verdict if the variants settle it."""
    if old.variant == new.variant or ReadFrom.LIST in (old.source, new.source):
        return None
    same_code = _agree(old.gtin, new.gtin)
    if same_code is None:
        same_code = _agree(old.sku, new.sku)
    if old.variant and new.variant:
        return None if same_code and new.has_own_code else Likeness.OTHER
    if same_code is False:
        return Likeness.OTHER
    # The page no longer offers a choice, and does not say which variant is left.
    return Likeness.UNSURE if old.variant and not same_code else None


def _by_the_rest(old: Identity, new: Identity, is_expected: bool) -> Likeness:
    same_page = old.page == new.page
    same_code = _agree(old.sku, new.sku) if old.sku and new.sku else _agree(old.mpn, new.mpn)
    if old.gtin and new.gtin:
        is_same = _is_same_by_barcode(old, new, same_code, is_expected)
    elif same_code is None:
        return _by_title(old, new, is_expected)
    elif same_code:
        is_same = same_page or not _titles_differ(old, new)
    else:
        is_same = same_page and _same_title(old, new)
    return Likeness.SAME if is_same else Likeness.OTHER


def _is_same_by_barcode(
    old: Identity, new: Identity, same_code: bool | None, is_expected: bool
) -> bool:
    same_page = old.page == new.page
    if old.gtin != new.gtin:  # A barcode may be corrected, but another ISBN is another book.
        return bool(same_code) and same_page and _same_title(old, new) and not to_isbn13(old.gtin)
    differences = (same_code is False, _titles_differ(old, new), not is_expected)
    return same_page or sum(differences) <= 1


def _by_title(old: Identity, new: Identity, is_expected: bool) -> Likeness:
    """Judge two readings that have no kind of code in common."""
    if old.page == new.page:
        if old.title and not new.title:
            return Likeness.UNSURE
        has_one_card = (old.source is ReadFrom.LIST) != (new.source is ReadFrom.LIST)
        is_same = has_one_card or not _titles_differ(old, new)
    else:
        is_same = _same_title(old, new) and (is_expected or old.ending == new.ending)
    return Likeness.SAME if is_same else Likeness.OTHER


def _agree(old: str, new: str) -> bool | None:
    return old == new if old and new else None


def _same_title(old: Identity, new: Identity) -> bool:
    return bool(old.title) and as_key(old.title) == as_key(new.title)


def _titles_differ(old: Identity, new: Identity) -> bool:
    if not old.is_product:  # Its title is the key that the user looks it up by.
        return bool(old.title and new.title) and not _same_title(old, new)
    return names_another_product(old.title, new.title)


def names_another_product(old: str, new: str) -> bool:
    """Return False if a title is blank, or merely has words more or fewer that hold no number."""
    if not (old and new) or as_key(old) == as_key(new):
        return False
    before, after = set(words(old)), set(words(new))
    if not (before <= after or after <= before):
        return True
    return any(sign.isdigit() for word in before ^ after for sign in word)
