"""What the words of a product's name mean, from `wordlists/matching.toml`."""

from __future__ import annotations

import re
import unicodedata
from enum import IntEnum, auto
from functools import cache

from crawler.text.phrases import listed, word_lists

_SIGNS = str.maketrans(
    dict.fromkeys("™®©℠\\")
    | dict.fromkeys("″“”", '"')
    | dict.fromkeys("’′´`", "'")
    | {"×": "x", "–": " - ", "—": " - ", "‑": "-", "½": " 1/2", "¼": " 1/4", "¾": " 3/4"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])'(?=[^\W\d])")
_THOUSANDS = re.compile(
    r"(?<![\d.,])([1-9]\d?)(?:,(\d{3})(?![\d,])|[. ](\d{3})(?= ?(?:m?g|ml|mm|mah|w)\b))"
)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{1,3}(?![\d,]))")


class Role(IntEnum):
    """What a word does in a product's name."""

    WORD = auto()  # any that the lists do not have, such as a brand or a model's name
    CODE = auto()  # a model number
    NUMBER = auto()
    FIGURE = auto()  # a technical one, such as "1080p"
    FILLER = auto()
    MADE_FOR = auto()
    COMES_WITH = auto()
    DESCRIPTIVE = auto()
    KIND = auto()
    ACCESSORY = auto()
    EDITION = auto()
    COLOUR = auto()
    SIZE = auto()
    AUDIENCE = auto()


# A word that two lists have takes the later role.
_SINGLE_WORDS = {
    "filler": Role.FILLER,
    "descriptive": Role.DESCRIPTIVE,
    "kind_words": Role.KIND,
    "made_for": Role.MADE_FOR,
    "comes_with": Role.COMES_WITH,
    "edition_words": Role.EDITION,
}
_SYNONYMS = {
    "numbers": Role.NUMBER,
    "kinds": Role.KIND,
    "accessories": Role.ACCESSORY,
    "editions": Role.EDITION,
    "colours": Role.COLOUR,
    "sizes": Role.SIZE,
    "audiences": Role.AUDIENCE,
}


def plain(text: str) -> str:
    """Return the text without case or accents, and with one way to write signs and numbers."""
    if not text.isascii() or "\\" in text:
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_SIGNS)))
    text = text.casefold()
    if "'" in text:
        text = _APOSTROPHE.sub("", text).replace("''", '"')
    return _DECIMAL_COMMA.sub(".", _THOUSANDS.sub(r"\1\2\3", text))


def entries(line: str) -> list[str]:
    """Return the entries of one line of the word lists, as `plain` spells them."""
    return [plain(entry) for entry in listed({"": line})]


@cache
def meanings() -> dict[str, tuple[Role, str]]:
    """Return the role of each listed word or phrase, and the one name for its synonyms."""
    lists = word_lists("matching")
    found: dict[str, tuple[Role, str]] = {}
    for name, role in _SINGLE_WORDS.items():
        found |= {word: (role, word) for line in lists[name].values() for word in entries(line)}
    for name, role in _SYNONYMS.items():
        found |= {word: (role, key) for key, line in lists[name].items() for word in entries(line)}
    # An unlisted "sock" has the key of the listed "socks".
    for word, (role, key) in found.items():
        if role is Role.KIND:
            found[word] = role, singular(key)
    plurals = {f"{word}s": meaning for word, meaning in found.items() if len(word) > 2}
    return plurals | found


@cache
def phrase_starts() -> frozenset[str]:
    """Return the first words of the listed phrases that have several."""
    return frozenset(phrase.split()[0] for phrase in meanings() if " " in phrase)


@cache
def colour_codes() -> dict[str, list[str]]:
    """Return how a model number may end, for each colour."""
    return {key: entries(line) for key, line in word_lists("matching")["colour_codes"].items()}


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") else word
