"""A line and a product side by side: which words and model numbers each finds in the other."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property

from rapidfuzz.distance import OSA

from crawler.matching.names import ParsedName, Term
from crawler.matching.vocabulary import Role, colour_codes

NEARLY_ALL_WORDS = 0.8
_SHORTEST_STEM = 4
_LONG_CODE = 7
_START_OF_BRAND = 5
_SHORTEST_IN_DETAILS = 5
_SHORTEST_MISSPELLED = 6


class Found(IntEnum):
    """How well one side's model number is found on the other."""

    NO = 0
    IN_DESCRIPTION = 1
    AS_PART = 2  # of a longer one
    BUT_FOR_COLOUR = 3  # "EX55BK" for "EX55" in black
    WHOLE = 4


class Side:
    """One name, as seen from the other of its pair."""

    def __init__(self, name: ParsedName, other: ParsedName, *, is_line: bool) -> None:
        self.name, self.other, self.is_line = name, other, is_line
        terms = name.terms
        self.codes = {code: self._found(code) for code in name.codes}
        self.missing = [
            term
            for term in terms
            if term.key not in other.keys
            and self.codes.get(term, Found.NO) < Found.AS_PART
            and not _is_spelled_in(other, term, name)
        ]
        self.shared = [term for term in terms if term not in self.missing]
        self.missing_quantities = [
            quantity
            for quantity in name.quantities
            if not (any(map(quantity.equals, other.quantities)) or quantity.number in other.keys)
        ]

    def lacking(self, *roles: Role) -> list[Term]:
        """Return the terms of these roles that the other side does not have."""
        return [term for term in self.missing if term.role in roles]

    def lacking_own(self, role: Role) -> list[Term]:
        """Return the same, without the terms of what it is made for or comes with."""
        return [term for term in self.missing if term.role is role and not term.after]

    @cached_property
    def unexplained(self) -> list[Term]:
        """The words of the name itself that are not even in the other side's description."""
        words = self.lacking(Role.WORD, Role.KIND)
        return [term for term in words if not term.after and not self.is_in_details(term.text)]

    @cached_property
    def says_more(self) -> bool:
        """Whether it adds more than descriptive words, or a kind where the other names none."""
        harmless = [Role.DESCRIPTIVE]
        if all(term.role is not Role.KIND for term in self.other.terms):
            harmless.append(Role.KIND)
        return bool(self.missing_quantities) or len(self.lacking(*harmless)) < len(self.missing)

    def key_before(self, term: Term) -> str:
        position = self.name.terms.index(term)
        return self.name.terms[position - 1].key if position else ""

    def follows_shared(self, term: Term) -> bool:
        return self.key_before(term) in (one.key for one in self.shared)

    def in_order(self, own: str, others: str) -> tuple[str, str]:
        """Return this side's value and the other's, the line's first."""
        return (own, others) if self.is_line else (others, own)

    @cached_property
    def lone_codes(self) -> list[Term]:
        """Its own model numbers that the other side has in no form."""
        return [code for code, found in self.codes.items() if not found and not code.after]

    def is_in_details(self, word: str) -> bool:
        return len(word) > 2 and f" {word}" in self.other.details

    def _found(self, code: Term) -> Found:
        other, text = self.other, code.text
        if other.spelling.has_word(text) or other.labels.has_word(text):
            return Found.WHOLE
        if any(map(other.spelling.has_word, _with_neighbours(self.name.terms, code))):
            return Found.WHOLE  # "STR DG820" for "STRDG820"
        if self._differs_by_colour_code(text):
            return Found.BUT_FOR_COLOUR
        if other.spelling.has_part(text) or other.labels.has_part(text):
            return Found.AS_PART
        is_in_details = len(text) >= _SHORTEST_IN_DETAILS and text in other.joined_details
        return Found.IN_DESCRIPTION if is_in_details else Found.NO

    def _differs_by_colour_code(self, code: str) -> bool:
        spelling, endings = self.other.spelling, colour_codes()
        if code[:_SHORTEST_STEM] not in spelling.joined:
            return False
        for colour in endings.keys() & (self.name.keys | self.other.keys):
            for stem in {code.removesuffix(ending) for ending in endings[colour]}:
                spellings = (stem + ending for ending in ("", *endings[colour]))
                if len(stem) >= _SHORTEST_STEM and any(map(spelling.has_word, spellings)):
                    return True
        return False


class Pair:
    def __init__(self, item: ParsedName, product: ParsedName) -> None:
        self.mine = Side(item, product, is_line=True)
        self.theirs = Side(product, item, is_line=False)
        self.sides = self.mine, self.theirs

    def codes_found(self, least: Found) -> list[Term]:
        """Return the model numbers that are found so well, but not what a product is made for."""
        return [
            code
            for side in self.sides
            for code, found in side.codes.items()
            if found >= least and code.after is not Role.MADE_FOR
        ]

    @cached_property
    def shared_code(self) -> Term | None:
        """The longest model number that both have."""
        shared = [one for one in self.codes_found(Found.BUT_FOR_COLOUR) if not self._is_brand(one)]
        return max(shared, key=lambda code: len(code.text), default=None)

    @cached_property
    def parts_found(self) -> set[str]:
        """The model numbers that the other side has, at least as a part of a longer one."""
        return {code.text for code in self.codes_found(Found.AS_PART) if not self._is_brand(code)}

    def _is_brand(self, code: Term) -> bool:
        """Return True for a brand that looks like a model number, such as "WD-40"."""
        names = [side.name for side in self.sides]
        opens_both = all(name.spelling.joined.startswith(code.text) for name in names)
        is_stated = any(name.brand == code.text for name in names)
        return is_stated or (opens_both and len(code.text) <= _SHORTEST_STEM)

    @property
    def has_long_code(self) -> bool:
        """Whether they share a code that is too long to be the name of a family of products."""
        return self.shared_code is not None and len(self.shared_code.text) >= _LONG_CODE

    @cached_property
    def has_same_brand(self) -> bool:
        """A list's brand is often the user's own shop, so either side's will do."""
        for side in self.sides:
            brand, other = side.name.brand, side.other
            if brand and (other.spelling.has_part(brand) or other.labels.has_part(brand)):
                return True
        mine, theirs = (side.name.brand[:_START_OF_BRAND] for side in self.sides)
        return len(mine) == _START_OF_BRAND and mine == theirs

    @cached_property
    def price_ratio(self) -> float:
        """How many times the lower price for one item the higher is, or 0 if that is not known."""
        one, other = (side.name for side in self.sides)
        currencies = {one.source.currency, other.source.currency} - {""}
        if not (one.source.price and other.source.price) or len(currencies) > 1:
            return 0
        ratio = one.price_for_one / other.price_for_one
        return max(ratio, 1 / ratio)

    @property
    def has_same_words(self) -> bool:
        return not (self.mine.says_more or self.theirs.says_more)

    @property
    def has_same_sku(self) -> bool:
        """Two shops' SKUs may be equal by chance, but not also their products' names."""
        mine, theirs = (side.name.source.sku.casefold() for side in self.sides)
        return bool(mine) and mine == theirs and self.overlap >= NEARLY_ALL_WORDS

    @cached_property
    def overlap(self) -> float:
        """The share of the shorter name's terms that the other has."""
        named = [side for side in self.sides if side.name.terms]
        return max((len(side.shared) / len(side.name.terms) for side in named), default=0)


def _is_spelled_in(other: ParsedName, term: Term, name: ParsedName) -> bool:
    """Return whether the other has a term of this name, though not as a word of its own."""
    if other.labels.has_word(term.text):
        return True
    if term.role is Role.NUMBER and term.key.replace(".", "").isdigit():
        if any(term.key == quantity.number for quantity in other.quantities):
            return True
    elif other.spelling.has_part(term.text):
        return True
    if term.text in other.spelling.joined:  # The other may write several words as one.
        longer = (
            one.text for one in other.terms if term.text in one.text and one.key not in name.keys
        )
        joined = _with_neighbours(name.terms, term)
        if any(map(name.spelling.has_word, longer)) or any(map(other.spelling.has_part, joined)):
            return True
    return term.role is Role.WORD and _is_misspelled_in(other, term.key)


def _with_neighbours(terms: list[Term], term: Term) -> list[str]:
    """Return the term run together with the one before it, and with the one after."""
    if term not in terms:
        return []
    at = terms.index(term)
    before = [one.text + term.text for one in terms[max(at - 1, 0) : at]]
    return before + [term.text + one.text for one in terms[at + 1 : at + 2]]


def _is_misspelled_in(other: ParsedName, word: str) -> bool:
    return len(word) >= _SHORTEST_MISSPELLED and any(
        key[0] == word[0] and key.isalpha() and OSA.distance(key, word, score_cutoff=1) <= 1
        for key in other.keys
    )
