"""Text made ready for comparison. Each function ignores something else.

    fold           case, accents and all signs: for titles, names and labels
    words, as_key  case and signs, but not accents or the + of "S8+": for keys, which are stored
    run_together   case, spaces and hyphens: to find a key in an address, between other signs
    words_in       how a program joins words: for classes, parameters and short captions

Running text has its own splitter, `words.tokens`, which knows scripts that have no spaces.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote

# Some signs are part of a name: the Galaxy S8+ is not the S8, nor is C# the same as C.
_KEY_WORD = re.compile(r"(?:[^\W_]|[+#\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e])+")
_TRADE_MARKS = str.maketrans("", "", "™℠")
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)")
_LONGEST_NAMES = 1000


def fold(text: str) -> str:
    """Return the words alone, without case, accents or punctuation."""
    return _folded(text) if len(text) <= _LONGEST_NAMES else _folded.__wrapped__(text)


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(_WORD.findall(text.casefold()))


def words(text: str) -> list[str]:
    return _KEY_WORD.findall(unicodedata.normalize("NFKC", text.translate(_TRADE_MARKS)).casefold())


def as_key(text: str) -> str:
    return "".join(words(text))


def mentions(text: str, key: str) -> bool:
    """Return whether whole words of the text spell the key: "Casio EX-S8BK" is no EX-S8."""
    parts = words(text)
    joined = "".join(parts)
    if not key or key not in joined:
        return False
    boundaries = set(accumulate(map(len, parts), initial=0))
    return any(joined.startswith(key, at) and at + len(key) in boundaries for at in boundaries)


def run_together(text: str) -> str:
    """Return one spelling for a key in a URL and in text. Other signs keep fields apart."""
    return "".join(text.casefold().replace("-", "").replace("_", "").split())


def words_in(*texts: str | None) -> str:
    """Return the words of names and captions: `ctl00$txtSearch` as `ctl 00 txt search`."""
    return _split_names(" ".join(filter(None, texts))[:_LONGEST_NAMES])


@lru_cache(maxsize=8192)  # They are short, and the same on each page of a site.
def _split_names(text: str) -> str:
    return _WORD_BREAK.sub(" ", unquote(text)).lower().strip()
