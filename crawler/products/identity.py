"""Whether a reading is of a stored listing, or of another.

A code, a title and an address describe a listing, and any one of them may change. So they are
weighed together.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from hashlib import blake2b
from typing import Any, NamedTuple

from crawler.documents.urls import parameters_of, path_and_query, product_identity, steps_of
from crawler.extraction.changes import shown_fields
from crawler.extraction.subject import PRODUCTS
from crawler.text.codes import code_key, to_isbn13
from crawler.text.keys import as_key, words
from crawler.text.packs import is_second_hand

PAGE_KEY_START, _ENDING, _CATALOGUE = "at ", "named ", "in "
_QUERY_TEXT = re.compile(r"[?&][^=&]*=(?!\d+(?:&|$))[^&]*")  # a parameter that is no number
_PERCENTAGE = re.compile(r"\d+\s*%")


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

    record: Mapping[str, Any]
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
            return cls(record, text(subject.removeprefix("by-")), ReadFrom(source), False)
        gtin, sku, mpn = map(code_key, (text("gtin") or text("isbn13"), text("sku"), text("mpn")))
        variant = as_key(text("variant"))
        return cls(record, text("title"), ReadFrom(source), True, gtin, sku, mpn, variant)

    @property
    def url(self) -> str:
        return str(self.record["url"])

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
    def is_known_by_address(self) -> bool:
        """Whether it is a list's record, which has no code and no field that must name it."""
        return not (self.is_product or self.title)

    @property
    def lasting_name(self) -> str:
        """What such a record's addresses share, whatever a list adds to its links."""
        if not has_own_number(self.url):
            return self.page
        values = repr(sorted(shown_fields(self.record).items())).encode(errors="replace")
        return f"{self.page.partition('?')[0]} {blake2b(values, digest_size=8).hexdigest()}"

    @property
    def index_keys(self) -> list[str]:
        """The keys under which the store finds the listings that this may be."""
        if self.is_known_by_address:
            return [page_key(self.url), _ENDING + self.lasting_name]
        ending = "" if self.title and not self.is_product else self.ending[:200]
        moved = f"{_ENDING}{as_key(self.title)[:100]} {ending}"
        return [page_key(self.url), *(self.codes or [moved])]


def page_key(url: str) -> str:
    """Return the key of the listings that have been read at this address."""
    return PAGE_KEY_START + product_identity(url)


def has_own_number(url: str) -> bool:
    """Return whether the path ends in the item's number, so that its query names no other item."""
    is_numbered = _has_number(set(steps_of(url)[-1:]))
    return is_numbered and not any(name.lower().endswith("id") for name in parameters_of(url))


def catalogue_key(start: str) -> str:
    """Return the key of the listings that a catalogue crawl from this address has listed."""
    return _CATALOGUE + product_identity(start)


def likeness(
    old: Identity, new: Identity, *, is_expected: bool = False, both_answer: bool = False
) -> Likeness:
    """Judge a new reading. It `is_expected` if the listing's own address or key has led to it.

    Two pages that `both_answer` in one crawl are no move. They are one listing only if they agree.
    """
    if both_answer and old.page != new.page and not _show_the_same(old, new):
        return Likeness.OTHER
    if _are_two_copies(old, new):
        return Likeness.OTHER
    verdict = _by_variant(old, new) or _by_the_rest(old, new, is_expected)
    # A shop's JSON and its pages may give one variant different codes and names.
    is_same_product = old.page == new.page and _same_title(old, new)
    if verdict is Likeness.OTHER and old.source != new.source and is_same_product:
        return Likeness.UNSURE
    return verdict


def _are_two_copies(old: Identity, new: Identity) -> bool:
    """Return whether these are two used copies, which differ only in their page or SKU."""
    is_used = any(is_second_hand(one.record.get("condition")) for one in (old, new))
    if not (old.is_product and is_used) or old.page == new.page:
        return False
    return not (_agree(old.sku, new.sku) and old.sku != old.gtin)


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
        is_same = same_page or _titles_fit(old, new, is_expected)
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
    return same_page or _same_title(old, new) or sum(differences) <= 1


def _by_title(old: Identity, new: Identity, is_expected: bool) -> Likeness:
    """Judge two readings that have no kind of code in common."""
    if old.page != new.page:
        return Likeness.SAME if _is_same_elsewhere(old, new, is_expected) else Likeness.OTHER
    if old.title and not new.title:
        return Likeness.UNSURE
    cards = (old.source, new.source).count(ReadFrom.LIST)
    if cards == 1 or not _titles_differ(old, new):
        return Likeness.SAME
    # Cards with no links all have their list's address.
    return _by_rewording(old.title, new.title) if old.is_product and not cards else Likeness.OTHER


def _is_same_elsewhere(old: Identity, new: Identity, is_expected: bool) -> bool:
    if old.is_known_by_address and new.is_known_by_address:
        has_moved = is_expected and (_show_the_same(old, new) or _share_numbers(old, new))
        return has_moved or old.lasting_name == new.lasting_name
    return _same_title(old, new) and (is_expected or _may_have_moved(old, new))


def _by_rewording(old: str, new: str) -> Likeness:
    """Judge a new title at the same address. Another number is another model or size."""
    before, after = (set(words(_PERCENTAGE.sub("", title))) for title in (old, new))
    shared = before & after
    if not shared or _has_number(before ^ after):
        return Likeness.OTHER
    return Likeness.SAME if 2 * len(shared) > min(len(before), len(after)) else Likeness.UNSURE


def _may_have_moved(old: Identity, new: Identity) -> bool:
    """Return whether more than their title joins two pages."""
    if old.is_product:
        return old.ending == new.ending and not _pictures_differ(old, new)
    # A search may add its words to the links of its results.
    is_same_but_for_words = _QUERY_TEXT.sub("", old.page) == _QUERY_TEXT.sub("", new.page)
    return old.ending == new.ending or (is_same_but_for_words and _show_the_same(old, new))


def _share_numbers(old: Identity, new: Identity) -> bool:
    """Return whether only the words of the address are new, as after a change of its title."""
    before, after = (re.findall(r"\d+", path_and_query(one.url)) for one in (old, new))
    return bool(before) and before == after and steps_of(old.url)[:-1] == steps_of(new.url)[:-1]


def _show_the_same(old: Identity, new: Identity) -> bool:
    if not old.is_product:
        return all(old.record.get(name) == one for name, one in shown_fields(new.record).items())
    if _agree(old.record.get("price"), new.record.get("price")) is False:
        return False
    return bool(new.codes) or not _pictures_differ(old, new)


def _pictures_differ(old: Identity, new: Identity) -> bool:
    """Compare their files' names. A card or JSON may name another size of the same picture."""
    before, after = (steps_of(one.record.get("image") or "")[-1:] for one in (old, new))
    return old.source == new.source and bool(before and after) and before != after


def _titles_fit(old: Identity, new: Identity, is_expected: bool) -> bool:
    """Return whether the titles agree. At a new address they must be equal: SKUs get reused."""
    if is_expected or old.source != new.source or not (old.title and new.title):
        return not _titles_differ(old, new)
    return _same_title(old, new)


def _agree(old: object, new: object) -> bool | None:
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
    return _has_number(before ^ after)


def _has_number(some_words: set[str]) -> bool:
    return any(sign.isdigit() for word in some_words for sign in word)
