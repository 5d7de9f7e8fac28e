"""Comparing keys apart from case, spacing and punctuation."""

import re
import unicodedata
from itertools import accumulate

# Some signs are part of a name: the Galaxy S8+ is not the S8, nor is C# the same as C.
_WORD = re.compile(r"(?:[^\W_]|[+#\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e])+")
_TRADE_MARKS = str.maketrans("", "", "™℠")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text.translate(_TRADE_MARKS)).casefold())


def as_key(text: str) -> str:
    return "".join(words(text))


def mentions(text: str, key: str) -> bool:
    """Whether whole words of the text spell the key: "Casio EX-S8BK" is no EX-S8."""
    parts = words(text)
    joined = "".join(parts)
    if not key or key not in joined:
        return False
    boundaries = set(accumulate(map(len, parts), initial=0))
    return any(joined.startswith(key, at) and at + len(key) in boundaries for at in boundaries)
