"""Text as words, and words as stems, in any script and without knowing the language."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))
# `\w` leaves out the vowel signs of Hebrew, Arabic, Indic and South-East Asian scripts.
_MARKS = "".join(
    sign for sign in map(chr, range(0x300, 0x1800)) if unicodedata.category(sign)[0] == "M"
)
_WORD = re.compile(rf"\w[\w{_MARKS}]*")
# Hints on breaking and joining are not part of the spelling. NFKC would turn ™ into letters.
_UNSPOKEN = re.compile("[\u00ad\u200c\u200d\u2060™]")

_HAN, _HIRAGANA, _KATAKANA = "々\u3400-\u9fff", "\u3041-\u309f", "\u30a1-\u30ff"
_UNSPACED = re.compile("([々\u3041-\u30ff\u3400-\u9fff]+)")
_ONE_SCRIPT = re.compile(f"([{_HAN}]+)|[{_HIRAGANA}]+|[{_KATAKANA}]+")
_KANA = re.compile(f"[{_HIRAGANA}{_KATAKANA}]")

_STEMMERS = {
    "LATIN": Stemmer("english", 0),
    "CYRILLIC": Stemmer("russian", 0),
    "GREEK": Stemmer("greek", 0),
    "ARABIC": Stemmer("arabic", 0),
    "DEVANAGARI": Stemmer("hindi", 0),
}
# Letters that Unicode does not take apart, as they are typed without their key.
PLAIN_LETTERS = dict(zip("łøđðħŧıæœþß", [*"loddhti", "ae", "oe", "th", "ss"], strict=True))
_TO_PLAIN = str.maketrans(PLAIN_LETTERS)
_ACCENT = re.compile("[\u0300-\u036f]")
# Endings of number and case in other Latin-script languages, which English stemming leaves.
# Short words keep theirs, so that "corner" is not "corn" and "party" is not "part".
_ENDING = re.compile(r"(?:(?<=\w{4})(?:en|[aou])|(?<=\w{5})(?:ach|er(?:na?)?|ow)|(?<=\w{6})i)$")
_PLURAL_IN_I = re.compile(r"(?:(?<=\w{5})am|(?<=\w{4}))i$")

# A longer run without a space is data, not a word, and must not fill the caches.
_LONGEST_CACHED = 64


def tokens(text: str) -> list[str]:
    """The lower-cased words of `text`, in order."""
    words: list[str] = []
    for chunk in chunks(text):
        if chunk.isascii():
            words.append(chunk.lower())
        else:
            words += chunk_tokens(chunk)
    return words


def chunks(text: str) -> list[str]:
    """The text cut at white space and ASCII signs. On bytes that is far faster than a pattern."""
    return text.encode(errors="replace").translate(_SIGNS_TO_SPACES).decode().split()


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What the forms of one word share. It is for comparing, not for showing."""
    word = word.lower()
    script = unicodedata.name(word[:1] or " ", "").partition(" ")[0]
    if script not in _STEMMERS:
        return word
    if script != "LATIN":
        return str(_STEMMERS[script].stemWord(word)) or word
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold())).translate(_TO_PLAIN)
    return _ENDING.sub("", _STEMMERS[script].stemWord(_PLURAL_IN_I.sub("", bare)))


def chunk_tokens(chunk: str) -> tuple[str, ...]:
    """The lower-cased words in one of `chunks`."""
    if chunk.isascii():
        return (chunk.lower(),)
    return _split(chunk) if len(chunk) > _LONGEST_CACHED else _split_cached(chunk)


def _split(chunk: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFKC", _UNSPOKEN.sub("", chunk))
    words: list[str] = []
    for word in _WORD.findall(plain.replace("İ", "i").lower().replace("_", " ")):
        for index, part in enumerate(_UNSPACED.split(word)):
            words += _segment(part) if index % 2 else [part]
    return tuple(filter(None, words))


_split_cached = lru_cache(maxsize=1 << 16)(_split)


def _segment(run: str) -> list[str]:
    """The words in a run of Chinese or Japanese, which are written without spaces."""
    if _is_japanese(run):
        return [
            word
            for match in _ONE_SCRIPT.finditer(run)
            for word in (_kanji_words(match[0]) if match[1] else [match[0]])
        ]
    if len(run) <= 2:
        return [run]
    import rjieba

    return list(rjieba.cut(run))


def _is_japanese(run: str) -> bool:
    """Return whether the run has kana, or a form of a character that only Japan uses."""

    def fits(charset: str) -> bool:
        return b"?" not in run.encode(charset, "replace")

    return bool(_KANA.search(run)) or (fits("shift_jis") and not (fits("gb2312") or fits("big5")))


def _kanji_words(kanji: str) -> list[str]:
    """A change of script ends a Japanese word, and long compounds are mostly made of pairs."""
    return [kanji] if len(kanji) <= 3 else [kanji[at : at + 2] for at in range(0, len(kanji), 2)]
