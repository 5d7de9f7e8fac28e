"""Texts as sets, their Jaccard similarity, and the LSH bands that find similar ones."""

import math
import re
from array import array
from collections.abc import Iterable, Set
from hashlib import blake2b
from string import punctuation

from rensa import RMinHash

BANDS = 16
_WORDS_PER_SHINGLE = 5
_PUNCTUATION = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
_TYPOGRAPHY = re.compile("[\u00a1\u00ab\u00bb\u00bf\u2010-\u2027\u3000-\u303f\uff01-\uff0f]")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_LEAST_CHANCE_PER_BAND = 0.2  # so that 97% of the pairs at the threshold share a band


def words_of(text: str) -> list[bytes]:
    if not text.isascii():
        text = " ".join(_UNSPACED.split(_TYPOGRAPHY.sub(" ", text)))
    return text.lower().encode(errors="replace").translate(_PUNCTUATION).split()


def shingles_of(words: list[bytes]) -> list[bytes]:
    """Each run of five words. A shorter text is one shingle."""
    runs = zip(*(words[start:] for start in range(_WORDS_PER_SHINGLE)), strict=False)
    return list(map(b" ".join, runs)) or [b" ".join(words)]


def jaccard(one: Set[bytes], other: Set[bytes]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def bands_of(members: Iterable[bytes], threshold: float) -> list[bytes]:
    """The LSH bands, of which two sets that are at least this similar most likely share one."""
    rows = math.log(_LEAST_CHANCE_PER_BAND) / math.log(min(threshold, 0.85))
    size = max(1, int(rows))
    minhash = RMinHash(num_perm=BANDS * size, seed=1)
    minhash.update(members)
    values = minhash.digest()
    return [
        array("Q", [band, *values[band * size : (band + 1) * size]]).tobytes()
        for band in range(BANDS)
    ]


def number_for(data: bytes) -> int:
    """A hash that fits a database's BIGINT."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
