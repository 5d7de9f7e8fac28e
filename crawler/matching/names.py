"""A product's name, taken apart into its words, model numbers, quantities and sizes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from crawler.matching.description import Description
from crawler.matching.measures import Quantity, Size, take_quantities, take_sizes, with_size_labels
from crawler.matching.vocabulary import Role, entries, meanings, phrase_starts, plain, singular
from crawler.text.packs import NEW, condition_in, pack_size_in
from crawler.text.phrases import Phrases, word_lists

_SLOGANS = Phrases("matching", "slogans")
# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
PIECE = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|\d+")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:[-./_][^\W_{_UNSPACED}]+)*|[,;|(+]| - ")
_BREAKS = frozenset((",", ";", "|", "(", " - "))
_PLUS = re.compile(r"(?<=\w)\+(?!\w)")
_SHORT_NUMBER = re.compile(
    r"(?:v|x|mk|gen|no?\.|no)?(\d{1,3}(?:\.\d{1,2})?)(?:st|nd|rd|th|er|x|pk)?"
)
_NUMBER_AND_WORD = re.compile(
    r"(\d{1,4})-([^\W\d]{4,})|(\d{1,4})(pack|pcs?|ct|stk)|([a-z]{5,})-(\d)"
)
_YEAR = re.compile(r"(?<![\w./-])20[12]\d(?![\w./-])")
_MODEL_YEAR = re.compile(
    r"(?:\bmodel\w* |\(|- |, )(20[12]\d)(?=$|[),]| [-|(]| model)|\b(20[12]\d) (?:model|version)"
)
_PLAIN_NUMBER = re.compile(r"20[12]\d|\d\d00|\d\d000")
_LONG_CODE = re.compile(r"\b\d+[A-Z]{2,}\d+[A-Z]*\b(?<![LG]X\d)(?<![LG]X\d\d)")
# Capitals that cannot be spoken, after a title that is not in capitals: "Soft Case - LCSCSJ".
_ENDS_IN_LETTER_CODE = re.compile(r"[a-z].* (?=[A-Z]*[B-DF-HJ-NP-TV-XZ]{4})[A-Z]{5,}$")
_CODE_IN_TEXT = re.compile(r"\b(?=[a-z-]*\d)[a-z\d][a-z\d-]{7,}")
_SIGNS = re.compile(r"[\W_]+")
_DIGIT = re.compile(r"\d")
_SHORTEST_CODE = 4
_READ_OF_DESCRIPTION = 1000


class Term(NamedTuple):
    """One word of a name."""

    text: str  # its letters and digits
    key: str  # the same for its plural and its synonyms
    role: Role
    after: Role | None  # MADE_FOR or COMES_WITH, if it follows such a word
    written: str
    is_attached: bool = False  # to the term before it, with no sign or filler between them


class Spelling:
    """A text in which a word is found however it is spaced: "PDP-5020FD" has "pdp5020fd"."""

    __slots__ = ("_piece_ends", "_word_ends", "joined")

    def __init__(self, text: str) -> None:
        self.joined = ""
        self._piece_ends, self._word_ends = {0}, {0}
        for word in _WORD.findall(text):
            for piece in (word,) if word.isalpha() else PIECE.findall(word):
                self.joined += piece
                self._piece_ends.add(len(self.joined))
            self._word_ends.add(len(self.joined))

    def has_word(self, text: str) -> bool:
        """Return whether whole words spell the text."""
        return text in self.joined and self._has(text, self._word_ends)

    def has_part(self, text: str) -> bool:
        """Return whether whole runs of letters or digits spell it: "SDR-H60S" has "sdrh60"."""
        return text in self.joined and self._has(text, self._piece_ends)

    def _has(self, text: str, ends: set[int]) -> bool:
        start = self.joined.find(text)
        while start >= 0 and not (start in ends and start + len(text) in ends):
            start = self.joined.find(text, start + 1)
        return start >= 0


class ParsedName:
    """All that is compared of one description."""

    def __init__(self, source: Description) -> None:
        self.source = source
        text = plain(source.title)
        if source.name != source.title:
            text += " - " + with_size_labels(plain(source.variant))
        text = _PLUS.sub(" plus ", _SLOGANS.pattern.sub(" , ", text))
        self.mpn = compact(source.mpn)
        self.brand = compact(source.brand)
        self.variant = compact(source.variant)
        self.spelling = Spelling(text)
        self.pack_size = source.pack_size or pack_size_in(_LONG_CODE.sub("", source.name)) or 1
        self.years = set(_YEAR.findall(text))
        if self.years:
            text = _MODEL_YEAR.sub(" , ", text)
        text, self.sizes = take_sizes(text)
        text, self.quantities = take_quantities(text)
        terms = _with_letter_code(list(_terms(text)), source.name)
        self.colours = _plain_colours(terms)
        self.sizes += _sizes_in_words(terms, text)
        self.terms = _without_repeats(terms, str(self.pack_size) if self.pack_size > 1 else "")
        self.keys = {term.key for term in self.terms}
        self.sorted_text = " ".join(sorted(self.keys))
        self.codes = [term for term in self.terms if term.role is Role.CODE]
        if len(self.mpn) >= _SHORTEST_CODE and self.mpn not in self.keys:
            self.codes.append(Term(self.mpn, self.mpn, Role.CODE, None, source.mpn))

    def own(self, role: Role) -> list[Term]:
        """Return the terms of this role, but not those of what comes with the product."""
        return [one for one in self.terms if one.role is role and one.after is not Role.COMES_WITH]

    def describes(self, quantity: Quantity) -> bool:
        """Return whether the description has this quantity, and no other of its measure."""
        alike = [one for one in self._described if one.measures & quantity.measures]
        return bool(alike) and all(map(quantity.equals, alike))

    @property
    def price_for_one(self) -> float:
        """The price of one item of the pack, or 0 if that is not known."""
        return (self.source.price or 0) / self.pack_size

    @cached_property
    def _described(self) -> list[Quantity]:
        return take_quantities(self.details)[1]

    @cached_property
    def condition(self) -> str:
        stated = condition_in(self.source.condition, is_labelled=True)
        return stated or condition_in(self.source.name) or NEW

    @cached_property
    def labels(self) -> Spelling:
        """The values that a title may repeat or leave out."""
        source = self.source
        return Spelling(plain(f"{source.brand} , {source.mpn} , {source.sku}"))

    @cached_property
    def details(self) -> str:
        """The start of the description, after a space."""
        return " " + plain(self.source.description[:_READ_OF_DESCRIPTION])

    @cached_property
    def described_codes(self) -> set[str]:
        return {code.replace("-", "") for code in _CODE_IN_TEXT.findall(self.details)}

    @cached_property
    def joined_details(self) -> str:
        return _SIGNS.sub("", self.details)


@lru_cache(maxsize=8192)
def parsed(source: Description) -> ParsedName:
    return ParsedName(source)


def compact(text: str) -> str:
    """Return the letters and digits alone."""
    return _SIGNS.sub("", plain(text)) if text else ""


def _terms(text: str) -> Iterator[Term]:
    words, known = _words(text), meanings()
    position, after, is_attached = 0, None, False
    while position < len(words):
        word = _phrase_at(words, position)
        position += word.count(" ") + 1 if word != " - " else 1
        role, key = known.get(word) or _unlisted(word)
        if word in _BREAKS or word == "+":
            role, after = Role.FILLER, Role.COMES_WITH if word == "+" else None
        elif role in (Role.MADE_FOR, Role.COMES_WITH):
            after = role
        elif role is not Role.FILLER:
            joined = word if word.isalnum() else "".join(PIECE.findall(word))
            yield Term(joined, key, role, after, word, is_attached)
        is_attached = role is not Role.FILLER


def _words(text: str) -> list[str]:
    """Split the text. Signs hold a model number together, and part other words."""
    words: list[str] = []
    for word in _WORD.findall(text):
        if word.isalpha() or word in _BREAKS or word == "+":
            words.append(word)
        elif not _DIGIT.search(word):
            words += PIECE.findall(word)
        elif both := _NUMBER_AND_WORD.fullmatch(word):
            words += filter(None, both.groups())
        else:
            words.append(word)
    return words


def _phrase_at(words: list[str], position: int) -> str:
    if words[position] in phrase_starts():
        for length in (3, 2):
            if (phrase := " ".join(words[position : position + length])) in meanings():
                return phrase
    return words[position]


def _unlisted(word: str) -> tuple[Role, str]:
    if word.isalpha():
        return Role.WORD, singular(word)
    if number := _SHORT_NUMBER.fullmatch(word):
        return Role.NUMBER, f"{float(number[1]):g}"
    joined = "".join(PIECE.findall(word))
    if _figure_pattern().fullmatch(word):
        return Role.FIGURE, joined
    is_code = len(joined) >= _SHORTEST_CODE and not _PLAIN_NUMBER.fullmatch(word)
    return Role.CODE if is_code else Role.NUMBER, joined


@cache
def _figure_pattern() -> re.Pattern[str]:
    """Return the pattern for "1080p", "11-46t", "29x2.3", "f/1.8", "ddr4" and their like."""
    units = "|".join(entries(word_lists("matching")["figures"]["any"]))
    number = r"\d{1,4}(?:\.\d{1,2})?"
    return re.compile(
        rf"{number}(?:-\d\d)?-?(?:{units})|\d\d?(?:\.\d\d?)?[-/]\d\d?(?:\.\d\d?)?|{number}x{number}"
        r"|f/?\d\d?\.\d(?:-\d\.\d)?\w?|f/\d[\w.-]*|(?:g?ddr|usb|sata|pcie|cat|ipx|mp)-?\d(?:\.\d)?\w?"
    )


def _with_letter_code(terms: list[Term], name: str) -> list[Term]:
    if terms and terms[-1].role is Role.WORD and _ENDS_IN_LETTER_CODE.search(name):
        terms[-1] = terms[-1]._replace(key=terms[-1].text, role=Role.CODE)
    return terms


def _sizes_in_words(terms: list[Term], text: str) -> list[Size]:
    """Return the sizes that are written out. "Small/Medium" is one size, as "S/M" is."""
    sizes = [Size(term.written, term.key) for term in terms if term.role is Role.SIZE]
    both = "/".join(size.written for size in sizes)
    if len(sizes) == 2 and both in text.replace("-", " "):
        return [Size(both, "/".join(size.value for size in sizes))]
    return sizes


def _plain_colours(terms: list[Term]) -> list[Term]:
    """Return the colours that do not start a name, as the first of "Black Diamond, Black" does."""
    return [
        term
        for term, after in zip_longest(terms, terms[1:])
        if term.role is Role.COLOUR
        and not (after and after.role is Role.WORD and after.is_attached)
    ]


def _without_repeats(terms: list[Term], pack_size: str) -> list[Term]:
    """Keep each term once, and drop those that are compared as a size or as the pack's size."""
    first: dict[str, Term] = {}
    for term in terms:
        if term.role is not Role.SIZE and term.key != pack_size:
            first.setdefault(term.key, term)
    return list(first.values())
